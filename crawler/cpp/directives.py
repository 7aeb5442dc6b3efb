"""The includes of a C or C++ text, and the preprocessor conditions that they stand under."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from operator import itemgetter
from sys import maxsize

from crawler.cpp.conditions import CONDITIONALS, Branch, with_branches
from crawler.cpp.guards import include_guards
from crawler.cpp.lexer import directives_in

_HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')
_MODULE_NAME = re.compile(r"([\w.]*+)\s*+(?::\s*+([\w.]++))?\s*+(?:\[\[[^;]*)?;")


class Form(Enum):
    """How a directive names what it includes."""

    QUOTES = auto()
    BRACKETS = auto()
    MODULE = auto()
    """`import geo;`. A partition is spelled in full, as `geo:units`."""
    MACRO = auto()
    """`#include CONFIG_HEADER`, where the text does not settle what the macro stands for."""


@dataclass(frozen=True, slots=True)
class IncludeDirective:
    """An `#include`, `#include_next`, `#import` or C++20 `import`."""

    line: int
    last_line: int
    """Later than `line` where a backslash or a comment carries the directive on."""
    spelled: str
    form: Form
    condition: str | None
    keyword: str = "#include"
    """Or `#include_next`, `#import` or `import`."""


@dataclass(frozen=True, slots=True)
class Region:
    """One branch of an `#if`: the lines after its directive, up to the one that ends it."""

    first: int
    last: int
    condition: str | None
    """With those of the branches around it. None if it is always taken, or never."""
    is_dead: bool
    """It is never taken, as under `#if 0`."""


@dataclass(frozen=True)
class Directives:
    """What the preprocessor would make of one text, without knowing any macro."""

    includes: tuple[IncludeDirective, ...]
    """In order, less those in a branch that is never taken, such as `#if 0`."""
    regions: tuple[Region, ...]
    """Each branch of each `#if`, by first line. An include guard is none."""
    module: str | None = None
    """The module or partition that importers find in this text."""

    def region_at(self, line: int) -> Region | None:
        """The innermost branch that holds a line."""
        position = bisect_right(self._changes, line, key=itemgetter(0))
        return self._changes[position - 1][1] if position else None

    @cached_property
    def _changes(self) -> list[tuple[int, Region | None]]:
        """Each line at which another region, or none, becomes the innermost."""
        changes: list[tuple[int, Region | None]] = []
        around: list[Region] = []
        for region in (*self.regions, Region(maxsize, maxsize, None, False)):
            while around and around[-1].last < region.first:
                changes.append((around.pop().last + 1, around[-1] if around else None))
            around.append(region)
            changes.append((region.first, region))
        return changes


def scan_directives(text: str) -> Directives:
    """Comments and strings are skipped. Lines count from 1, and end at a line feed."""
    directives = list(directives_in(text, modules=True))
    guards = include_guards(directives, text)
    arms: list[tuple[int, Branch]] = []
    includes: list[IncludeDirective] = []
    header_macros: dict[str, str] = {}
    unit = module = None
    for line, branch in with_branches(directives, guards):
        keyword, operand = line.keyword, line.text
        named = None
        if keyword in CONDITIONALS:
            if keyword != "#endif" and line.line not in guards:
                arms.append((line.line + 1, branch))
        elif keyword in ("#define", "#undef"):
            name, _, value = operand.partition(" ")
            header_macros[name] = value if branch.condition is None else ""
        elif keyword in ("#include", "#include_next", "#import") and operand:
            named = _header(header_macros.get(operand) or operand) or (operand, Form.MACRO)
        elif keyword == "import" and operand.endswith(";"):
            named = _header(operand) or _imported_module(operand, unit)
        elif keyword == "module" and (declared := _MODULE_NAME.match(operand)) and declared[1]:
            unit = declared[1]
            if text.startswith("export", line.start) or declared[2]:
                module = ":".join(filter(None, declared.groups()))
        if named:
            includes.append(
                IncludeDirective(line.line, line.last_line, *named, branch.condition, keyword)
            )
    end = text.count("\n") + 1
    regions = (Region(first, b.last_line or end, b.condition, b.is_dead) for first, b in arms)
    return Directives(tuple(includes), tuple(regions), module)


def _header(operand: str) -> tuple[str, Form] | None:
    name = _HEADER_NAME.match(operand)
    if name is None:
        return None
    return (name[1].strip(), Form.QUOTES) if name[1] else (name[2].strip(), Form.BRACKETS)


def _imported_module(operand: str, unit: str | None) -> tuple[str, Form] | None:
    name = _MODULE_NAME.match(operand)
    if name is None or not any(name.groups()):
        return None
    return (f"{name[1] or unit or ''}:{name[2]}" if name[2] else name[1]), Form.MODULE
