"""The includes of a C or C++ text, and the preprocessor conditions that they stand under."""

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from operator import itemgetter
from sys import maxsize
from typing import NamedTuple

from crawler.cpp.lexer import Piece, directives_in, has_only_comments_and_pragmas

OPENERS = ("#if", "#ifdef", "#ifndef")
_TESTS = {
    **dict.fromkeys(["#if", "#elif"], "{}"),
    **dict.fromkeys(["#ifdef", "#elifdef"], "defined({})"),
    **dict.fromkeys(["#ifndef", "#elifndef"], "!defined({})"),
    "#else": "1",
}
CONDITIONALS = frozenset([*_TESTS, "#endif"])
_LONGEST_CONDITION = 500
"""Longer ones are cut, or deep nesting would cost quadratic memory."""
_TERM = re.compile(r"!?\s*(?:defined\s+\w+|\w+\s*(?:\([^()]*\))?)")
_NEVER = re.compile(r"\(?(?:0|false)\)?(?: ?&&[^|?]*)?|[^|?()]*&& ?0")
_ALWAYS = re.compile(r"\(?(?:1|true)\)?(?: ?\|\|[^?]*)?")
_ABSENT = re.compile(r"!\s*defined\s*\(?\s*(\w+)\s*\)?")


@dataclass(eq=False)
class Branch:
    """One arm of an `#if`. The file as a whole is the branch without a parent."""

    parent: "Branch | None" = None
    condition: str | None = None
    """With those of the branches around it. None if it is always taken, or never."""
    is_dead: bool = False
    """No option can have it taken, as with `#if 0`."""
    holds: bool | None = True
    """Whether its `#if` chooses it while none of the library's options is set. None if unknown."""
    arms: list["Branch"] = field(default_factory=list)
    """All the arms of its `#if`. The last stands for a missing `#else`, and is dead if none is."""
    sole_test: str | None = None
    """The test that chooses it among those arms: None if there is none, empty if several."""
    last_line: int | None = None
    has_error: bool = False
    """It has an `#error`, so no program is built with it."""

    def __post_init__(self) -> None:
        parent = self.parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.taken: bool = self.holds is True and (not parent or parent.taken)
        self.is_off: bool = self.holds is False or bool(parent and parent.is_off)
        self.rank = 0 if self.taken else 2 if self.is_off else 1  # Lower is likelier.

    def narrowed(self, test: str, value: bool | None, *, wanted: bool) -> "Branch":
        """The part of this arm in which `test`, whose default is `value`, comes out as `wanted`."""
        constant = True if _ALWAYS.fullmatch(test) else False if _NEVER.fullmatch(test) else None
        if self.is_dead or constant is (not wanted):
            return Branch(self.parent, None, True, False, self.arms)
        if constant is wanted:
            return Branch(self.parent, self.condition, False, self.holds, self.arms, self.sole_test)
        own = test if wanted else _negated(test)
        both = f"{_operand(self.condition)} && {_operand(own)}" if self.condition else own
        truths = {self.holds, None if value is None else value == wanted}
        holds = False if False in truths else None if None in truths else True
        sole_test = own if self.sole_test is None else ""
        return Branch(self.parent, _cut(both), False, holds, self.arms, sole_test)


def with_branches(
    pieces: Sequence[Piece],
    guards: Container[int],
    evaluate: Callable[[str, int], bool | None] = lambda test, position: None,
) -> Iterator[tuple[Piece, Branch]]:
    """Each piece with its branch; an `#if` or `#else` with the branch that it opens.

    What stands in a dead branch is left out, and so is a stray `#else` or `#endif`. `guards` are
    the lines of include guards. `evaluate` gives the default of the test at a position in `pieces`.
    """
    branch = Branch()
    elses: list[Branch] = []  # For each open `#if`, the branch that an `#else` would open now.
    for position, piece in enumerate(pieces):
        if piece.keyword in OPENERS:
            elses.append(Branch(branch, branch.condition, branch.is_dead))
        elif piece.keyword in CONDITIONALS and elses:
            branch.last_line = piece.line - 1
        elif piece.keyword in CONDITIONALS or branch.is_dead:
            continue
        if piece.keyword == "#endif":
            rest = elses.pop()
            rest.arms.append(rest)
            branch = rest.parent or rest
        elif piece.keyword in CONDITIONALS:
            rest, test, is_guard = elses[-1], test_of(piece), piece.line in guards
            value = is_guard or evaluate(test, position)
            branch = rest.narrowed("1" if is_guard else test, value, wanted=True)
            elses[-1] = rest.narrowed(test, value, wanted=False)
            rest.arms.append(branch)
        elif piece.keyword == "#error":
            branch.has_error = True
        yield piece, branch


def test_of(directive: Piece) -> str:
    """`defined(A)` for `#ifdef A`."""
    return _TESTS[directive.keyword].format(_cut(directive.text))


def tested_for_absence(test: str | None) -> str | None:
    """`A` for `!defined(A)`."""
    absent = _ABSENT.fullmatch(test or "")
    return absent[1] if absent else None


def widest(branches: Iterable[Branch], macro: str | None = None) -> Branch:
    """The likeliest branch throughout which one of `branches` is taken.

    What every arm of an `#if` declares is declared whatever the condition. So is `macro`, if the
    branch under `#ifndef macro` defines it.
    """
    covered = dict.fromkeys(branches)
    pending = list(covered)
    missing: dict[int, set[Branch]] = {}
    while pending:
        branch = pending.pop()
        if not branch.parent or branch.parent in covered:
            continue
        if id(branch.arms) not in missing:
            missing[id(branch.arms)] = _possible(branch.arms)
        (arms := missing[id(branch.arms)]).discard(branch)
        if not arms or (macro and tested_for_absence(branch.sole_test) == macro):
            covered[branch.parent] = None
            pending.append(branch.parent)
    return min(covered, key=lambda branch: (branch.rank, branch.depth))


def _possible(arms: list[Branch]) -> set[Branch]:
    """Where the platform chooses the arm, one that only an option selects is not counted."""
    has_default = any(arm.holds for arm in arms)
    live = (arm for arm in arms if not (arm.is_dead or arm.has_error))
    return {arm for arm in live if has_default or arm.holds is not False}


def _negated(test: str) -> str:
    if not _TERM.fullmatch(test):
        return f"!({test})"
    return test[1:].lstrip() if test.startswith("!") else f"!{test}"


def _operand(condition: str) -> str:
    """A condition as one side of `&&`."""
    depth = 0
    for character in condition:
        depth += (character == "(") - (character == ")")
        if character in "|?" and depth == 0:
            return f"({condition})"
    return condition


def _cut(condition: str) -> str:
    is_long = len(condition) > _LONGEST_CONDITION
    return condition[:_LONGEST_CONDITION] + "..." if is_long else condition


_GUARD_NAME = re.compile(r"(?i)_(?:h|hh|hpp|hxx|inl|ipp|tcc|included?|guard|header)_*$")


def include_guards(pieces: Sequence[Piece], text: str) -> dict[int, str]:
    """By line, the X of each `#ifndef X` that defines X, and spans the text or is named `*_H`."""
    guards = {}
    first = next((piece for piece in pieces if piece.keyword != "#pragma"), None)
    open_ifs: list[tuple[Piece, set[str]]] = []
    for piece in pieces:
        if piece.keyword in OPENERS:
            open_ifs.append((piece, set()))
        elif piece.keyword == "#define" and open_ifs:
            open_ifs[-1][1].add(piece.text.partition(" ")[0])
        elif piece.keyword == "#endif" and open_ifs:
            opener, defined = open_ifs.pop()
            macro = tested_for_absence(test_of(opener)) if defined else None
            outside = (text[: opener.start], text[piece.end :]) if opener is first else ()
            spans = outside and all(map(has_only_comments_and_pragmas, outside))
            if macro in defined and (spans or _GUARD_NAME.search(macro)):
                guards[opener.line] = macro
    return guards


class Detour(NamedTuple):
    """A header that says `#ifndef X`, `#include <other>`, `#else`, and then its real content.

    On first inclusion it only includes the other, which defines the macro and includes it again.
    """

    macro: str
    lines: tuple[int, ...]
    """Those of the directives ahead of the `#else`."""

    def straightened(self, pieces: list[Piece]) -> list[Piece]:
        """The header with both arms joined into one that is always taken, since both are read."""
        end = len(self.lines) + 1
        return [pieces[0]._replace(keyword="#if", text="1"), *pieces[1:end], *pieces[end + 1 :]]


def detour_in(pieces: list[Piece], comes_back: Callable[[int, str], bool]) -> Detour | None:
    """`comes_back(line, macro)` says whether the include on that line includes this file again."""
    keywords = [piece.keyword for piece in pieces[:6]]
    if keywords[:1] != ["#ifndef"] or "#else" not in keywords:
        return None
    arm = pieces[1 : keywords.index("#else")]
    is_bare = {piece.keyword for piece in arm} <= {"#define", "#include", "#undef"}
    if not is_bare or not any(comes_back(piece.line, pieces[0].text) for piece in arm):
        return None
    return Detour(pieces[0].text, tuple(piece.line for piece in arm))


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
