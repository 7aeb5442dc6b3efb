"""The includes of a C or C++ text, and the preprocessor conditions that they stand under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from crawler.cpp.conditions import Branches, Region

_LINE_COMMENT = r"//(?:[^\n\\]++|\\\r?\n|\\)*+"
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r'"(?:[^"\\\n]++|\\\r?.)*+"?'
_RAW_STRING = (
    r'"(?:(?<=\bR")|(?<=\b[uUL]R")|(?<=\bu8R"))'
    r'(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
)
_CHARACTER = r"'(?<!\d')(?:[^'\\\n]|\\[^\n]){1,10}'"
_COMMENT = f"{_LINE_COMMENT}|{_BLOCK_COMMENT}"
_LOGICAL_LINE = rf"""(?:[^\n\\/"']++|\\\r?\n|{_COMMENT}|{_STRING}|{_CHARACTER}|[^\n])*+"""
_LINE_START = rf"\n[ \t\f\v\ufeff]*+(?:(?>{_BLOCK_COMMENT})[ \t]*+)*+"
_COMMENT_OR_LITERAL = re.compile(f"{_COMMENT}|{_RAW_STRING}|{_STRING}|{_CHARACTER}", re.DOTALL)
# Comments and literals are matched only to be stepped over.
_TOKEN = re.compile(
    rf"{_LINE_START}(?P<directive>(?:#|(?:export[ \t]+)?(?:import|module)\b){_LOGICAL_LINE})"
    f"|{_COMMENT_OR_LITERAL.pattern}",
    re.DOTALL,
)
_COMMENT_OR_NAME = re.compile(rf'("[^"\n]*"|<[\w./+-]*>)|{_COMMENT}', re.DOTALL)
_SPLICE = re.compile(r"\\\r?\n")
_KEYWORD = re.compile(r"#\s*(\w*)\s*(.*)|(?:export\s+)?(\w+)\s*(.*)", re.DOTALL)
_HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')
_MODULE_NAME = re.compile(r"([\w.]*+)\s*+(?::\s*+([\w.]++))?\s*+(?:\[\[[^;]*)?;")
_ONLY_COMMENTS = re.compile(rf"(?:[\s\ufeff]++|#\s*pragma[^\n]*+|{_COMMENT})*+", re.DOTALL)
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


class _Line(NamedTuple):
    """A directive without its comments, and where it stands in the text."""

    number: int
    last_number: int
    start: int
    end: int
    keyword: str
    operand: str
    is_exported: bool


def scan_directives(text: str) -> Directives:
    """Comments and strings are skipped. Lines count from 1, and end at a line feed."""
    text = "\n" + text
    lines = list(_lines(text))
    guards = _include_guards(lines, text)
    branches = Branches()
    includes: list[IncludeDirective] = []
    header_macros: dict[str, str] = {}
    unit = module = None
    for line in lines:
        keyword, operand = line.keyword, line.operand
        if branches.follow(keyword, operand, line.number, is_guard=line in guards):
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
            if line.is_exported or declared[2]:
                module = ":".join(filter(None, declared.groups()))
        if named:
            includes.append(
                IncludeDirective(line.number, line.last_number, *named, branches.condition, keyword)
            )
    return Directives(tuple(includes), branches.regions(text.count("\n")), module)


def without_comments_and_literals(text: str) -> str:
    """Spaces in their place, so that all else keeps its offset and line."""
    return _COMMENT_OR_LITERAL.sub(_blanks, text)


def _blanks(found: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in found[0].split("\n"))


def _lines(text: str) -> Iterator[_Line]:
    number = position = 0
    for token in _TOKEN.finditer(text):
        if (raw := token["directive"]) is None:
            continue
        start, end = token.span("directive")
        number += text.count("\n", position, start)
        position = start
        plain = _COMMENT_OR_NAME.sub(lambda found: found[1] or " ", _SPLICE.sub("", raw))
        if parts := _KEYWORD.match(plain):
            keyword = parts[3] or f"#{parts[1]}"
            operand = " ".join((parts[2] or parts[4] or "").split())
            last = number + raw.count("\n")
            yield _Line(number, last, start, end, keyword, operand, raw.startswith("export"))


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


def _include_guards(lines: list[_Line], text: str) -> set[_Line]:
    """Each `#ifndef X` that defines X, and either spans the text or is named like a guard."""
    guards = set()
    first = next((line for line in lines if line.keyword != "#pragma"), None)
    open_tests: list[tuple[_Line, set[str]]] = []
    for line in lines:
        if line.keyword in ("#if", "#ifdef", "#ifndef"):
            open_tests.append((line, set()))
        elif line.keyword == "#define" and open_tests:
            open_tests[-1][1].add(line.operand.partition(" ")[0])
        elif line.keyword == "#endif" and open_tests:
            test, defined = open_tests.pop()
            macro = _macro_tested_for_absence(test)
            if macro in defined and (
                _GUARD_NAME.search(macro) or (test is first and _spans(text, test.start, line.end))
            ):
                guards.add(test)
    return guards


def _macro_tested_for_absence(test: _Line) -> str:
    if test.keyword == "#ifndef":
        return test.operand
    absent = _GUARD_TEST.fullmatch(test.operand) if test.keyword == "#if" else None
    return absent[1] if absent else ""


def _spans(text: str, start: int, end: int) -> bool:
    return bool(_ONLY_COMMENTS.fullmatch(text, 0, start) and _ONLY_COMMENTS.fullmatch(text, end))
