"""The includes of a C or C++ text, and the preprocessor conditions that they stand under."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from crawler.cpp.conditions import Branches, Region
from crawler.cpp.lexer import Piece, directives_in, has_only_comments_and_pragmas
from crawler.cpp.lexer import without_comments_and_literals as without_comments_and_literals

_HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')
_MODULE_NAME = re.compile(r"([\w.]*+)\s*+(?::\s*+([\w.]++))?\s*+(?:\[\[[^;]*)?;")
_GUARD_TEST = re.compile(r"!\s*defined\s*\(?\s*(\w+)\s*\)?")
_GUARD_NAME = re.compile(r"(?i)_(?:h|hh|hpp|hxx|inl|ipp|tcc|included?|guard|header)_*$")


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
        return next((r for r in reversed(self.regions) if r.first <= line <= r.last), None)


def scan_directives(text: str) -> Directives:
    """Comments and strings are skipped. Lines count from 1, and end at a line feed."""
    lines = list(directives_in(text, modules=True))
    guards = _include_guards(lines, text)
    branches = Branches()
    includes: list[IncludeDirective] = []
    header_macros: dict[str, str] = {}
    unit = module = None
    for line in lines:
        keyword, operand = line.keyword, line.text
        if branches.follow(keyword, operand, line.line, is_guard=line in guards):
            continue
        if branches.is_dead:
            continue
        named = None
        if keyword in ("#define", "#undef"):
            name, _, value = operand.partition(" ")
            header_macros[name] = value if branches.condition is None else ""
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
                IncludeDirective(line.line, line.last_line, *named, branches.condition, keyword)
            )
    return Directives(tuple(includes), branches.regions(text.count("\n") + 1), module)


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


def _include_guards(lines: list[Piece], text: str) -> set[Piece]:
    """Each `#ifndef X` that defines X, and either spans the text or is named like a guard."""
    guards = set()
    first = next((line for line in lines if line.keyword != "#pragma"), None)
    open_tests: list[tuple[Piece, set[str]]] = []
    for line in lines:
        if line.keyword in ("#if", "#ifdef", "#ifndef"):
            open_tests.append((line, set()))
        elif line.keyword == "#define" and open_tests:
            open_tests[-1][1].add(line.text.partition(" ")[0])
        elif line.keyword == "#endif" and open_tests:
            test, defined = open_tests.pop()
            macro = _macro_tested_for_absence(test)
            if macro in defined and (
                _GUARD_NAME.search(macro) or (test is first and _spans(text, test.start, line.end))
            ):
                guards.add(test)
    return guards


def _macro_tested_for_absence(test: Piece) -> str:
    if test.keyword == "#ifndef":
        return test.text
    absent = _GUARD_TEST.fullmatch(test.text) if test.keyword == "#if" else None
    return absent[1] if absent else ""


def _spans(text: str, start: int, end: int) -> bool:
    return has_only_comments_and_pragmas(text[:start]) and has_only_comments_and_pragmas(text[end:])
