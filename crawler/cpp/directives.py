"""The includes of a C or C++ text, and the preprocessor conditions that they stand under.

`scan_directives` and its result come first. They are all that a crawl needs. The rest is shared
with `preprocess`: the tracker of `#if`s (`with_branches`), and the detection of include guards and
detours.
"""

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
_TEST_FORMATS = {
    **dict.fromkeys(["#if", "#elif"], "{}"),
    **dict.fromkeys(["#ifdef", "#elifdef"], "defined({})"),
    **dict.fromkeys(["#ifndef", "#elifndef"], "!defined({})"),
    "#else": "1",
}
CONDITIONALS = frozenset([*_TEST_FORMATS, "#endif"])
_LONGEST_CONDITION = 500
"""Longer conditions are truncated, or deep nesting would cost quadratic memory."""
_TERM = re.compile(r"!?\s*(?:defined\s+\w+|\w+\s*(?:\([^()]*\))?)")
_NEVER = re.compile(r"\(?(?:0|false)\)?(?: ?&&[^|?]*)?|[^|?()]*&& ?0")
_ALWAYS = re.compile(r"\(?(?:1|true)\)?(?: ?\|\|[^?]*)?")
_NOT_DEFINED = re.compile(r"!\s*defined\s*\(?\s*(\w+)\s*\)?")
_GUARD_NAME = re.compile(r"(?i)_(?:h|hh|hpp|hxx|inl|ipp|tcc|included?|guard|header)_*$")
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
    """The header's name without quotes or brackets, or else the module's or the macro's name."""
    form: Form
    condition: str | None
    keyword: str = "#include"
    """`#include`, `#include_next`, `#import` or `import`."""


@dataclass(frozen=True, slots=True)
class Region:
    """One branch of an `#if`: the lines after its directive, up to the one that ends it."""

    first: int
    last: int
    condition: str | None
    """The branch's condition, joined with those around it. None if always taken, or never."""
    is_dead: bool
    """The branch is never taken, as under `#if 0`."""


@dataclass(frozen=True)
class Directives:
    """What the preprocessor would make of one text, without knowing any macro."""

    includes: tuple[IncludeDirective, ...]
    """The includes in order, less those in a branch that is never taken, such as `#if 0`."""
    regions: tuple[Region, ...]
    """Each branch of each `#if`, by first line. An include guard does not count."""
    module: str | None = None
    """The module or partition that importers find in this text."""

    def region_at(self, line: int) -> Region | None:
        """Return the innermost branch that holds a line, or None outside every `#if`."""
        position = bisect_right(self._region_starts, line, key=itemgetter(0))
        return self._region_starts[position - 1][1] if position else None

    @cached_property
    def _region_starts(self) -> list[tuple[int, Region | None]]:
        """Each line at which another region, or none, becomes the innermost."""
        starts: list[tuple[int, Region | None]] = []
        enclosing: list[Region] = []
        sentinel = Region(maxsize, maxsize, None, False)  # Closes the regions still open.
        for region in (*self.regions, sentinel):
            while enclosing and enclosing[-1].last < region.first:
                ended = enclosing.pop()
                starts.append((ended.last + 1, enclosing[-1] if enclosing else None))
            enclosing.append(region)
            starts.append((region.first, region))
        return starts


def scan_directives(text: str) -> Directives:
    """Return a text's includes and `#if` branches. Comments and strings are skipped.

    Lines count from 1, and end at a line feed.
    """
    directives = list(directives_in(text, modules=True))
    guards = include_guards(directives, text)
    arms: list[tuple[int, Branch]] = []
    includes: list[IncludeDirective] = []
    macro_values: dict[str, str] = {}  # For `#include MACRO`. Empty if an `#if` decides.
    own_module = importable = None
    for directive, branch in with_branches(directives, guards):
        keyword, operand = directive.keyword, directive.text
        included = None
        if keyword in CONDITIONALS:
            if keyword != "#endif" and directive.line not in guards:
                arms.append((directive.line + 1, branch))
        elif keyword in ("#define", "#undef"):
            name, _, value = operand.partition(" ")
            macro_values[name] = value if branch.condition is None else ""
        elif keyword in ("#include", "#include_next", "#import") and operand:
            included = _header_name(macro_values.get(operand) or operand) or (operand, Form.MACRO)
        elif keyword == "import" and operand.endswith(";"):
            included = _header_name(operand) or _imported_module(operand, own_module)
        elif keyword == "module" and (declared := _MODULE_NAME.match(operand)) and declared[1]:
            own_module, partition = declared.groups()
            if partition:
                importable = f"{own_module}:{partition}"
            elif text.startswith("export", directive.start):
                importable = own_module
        if included:
            spelled, form = included
            includes.append(
                IncludeDirective(
                    directive.line, directive.last_line, spelled, form, branch.condition, keyword
                )
            )
    end = text.count("\n") + 1
    regions = (
        Region(first, arm.last_line or end, arm.condition, arm.is_dead) for first, arm in arms
    )
    return Directives(tuple(includes), tuple(regions), importable)


def _header_name(operand: str) -> tuple[str, Form] | None:
    match = _HEADER_NAME.match(operand)
    if match is None:
        return None
    quoted, bracketed = match.groups()
    return (quoted.strip(), Form.QUOTES) if quoted else (bracketed.strip(), Form.BRACKETS)


def _imported_module(operand: str, own_module: str | None) -> tuple[str, Form] | None:
    """Return the full name of what is imported. `import :part;` means a part of `own_module`."""
    match = _MODULE_NAME.match(operand)
    if match is None or not any(match.groups()):
        return None
    module, partition = match.groups()
    if partition:
        return f"{module or own_module or ''}:{partition}", Form.MODULE
    return module, Form.MODULE


@dataclass(eq=False)
class Branch:
    """One arm of an `#if`. The file as a whole is the branch without a parent.

    "By default" means while none of the library's options is set.
    """

    parent: "Branch | None" = None
    condition: str | None = None
    """The arm's condition, joined with those around it. None if it is always taken, or never."""
    is_dead: bool = False
    """No option can make the compiler take this arm, as with `#if 0`."""
    holds: bool | None = True
    """Whether the arm's own `#if` chooses it by default. None if unknown."""
    arms: list["Branch"] = field(default_factory=list)
    """All arms of the same `#if`. The last is an implicit `#else`, dead if there is a real one."""
    sole_test: str | None = None
    """The one test that chooses this arm. None if it takes no test, empty if it takes several."""
    last_line: int | None = None
    has_error: bool = False
    """The arm has an `#error`, so no program is built with it."""

    def __post_init__(self) -> None:
        parent = self.parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.taken: bool = self.holds is True and (not parent or parent.taken)
        """This arm and all around it are known to be taken by default."""
        self.is_off: bool = self.holds is False or bool(parent and parent.is_off)
        """This arm, or one around it, is known to be skipped by default."""
        self.rank = 1
        """Sorts the likeliest branch first: 0 if taken, 2 if off, and 1 if unknown."""
        if self.taken:
            self.rank = 0
        elif self.is_off:
            self.rank = 2

    def narrowed(self, test: str, default: bool | None, *, wanted: bool) -> "Branch":
        """Return the part of this arm in which `test` comes out as `wanted`.

        `default` is the value that the test has by default, or None if that is unknown.
        """
        constant = _constant_value(test)
        if self.is_dead or (constant is not None and constant != wanted):
            return Branch(self.parent, is_dead=True, holds=False, arms=self.arms)
        condition, holds, sole_test = self.condition, self.holds, self.sole_test
        if constant is None:
            own = test if wanted else _negated(test)
            if condition:
                condition = _truncated(f"{_as_and_operand(condition)} && {_as_and_operand(own)}")
            else:
                condition = _truncated(own)
            if default is not None and default != wanted:
                holds = False
            elif default is None and holds:
                holds = None
            sole_test = own if sole_test is None else ""
        return Branch(self.parent, condition, holds=holds, arms=self.arms, sole_test=sole_test)


def with_branches(
    pieces: Sequence[Piece],
    guards: Container[int],
    evaluate: Callable[[str, int], bool | None] = lambda test, position: None,
) -> Iterator[tuple[Piece, Branch]]:
    """Yield each piece with its branch. An `#if` or `#else` comes with the branch that it opens.

    What stands in a dead branch is left out, and so is a stray `#else` or `#endif`. `guards` are
    the lines of include guards. `evaluate(test, position)` gives the default value of the test at
    that position in `pieces`, or None if it is unknown.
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
            rest, test, is_guard = elses[-1], _test_of(piece), piece.line in guards
            value = is_guard or evaluate(test, position)
            branch = rest.narrowed("1" if is_guard else test, value, wanted=True)
            elses[-1] = rest.narrowed(test, value, wanted=False)
            rest.arms.append(branch)
        elif piece.keyword == "#error":
            branch.has_error = True
        yield piece, branch


def covering_branch(branches: Iterable[Branch], macro: str | None = None) -> Branch:
    """Return the likeliest branch throughout which at least one of `branches` is taken.

    What every arm of an `#if` declares is declared whatever the condition, so the branch around
    that `#if` is covered. The same holds for `macro`, if the arm under `#ifndef macro` defines it.
    """
    covered = dict.fromkeys(branches)
    pending = list(covered)
    uncovered_by_if: dict[int, set[Branch]] = {}
    while pending:
        branch = pending.pop()
        if not branch.parent or branch.parent in covered:
            continue
        if id(branch.arms) not in uncovered_by_if:
            uncovered_by_if[id(branch.arms)] = _possible_arms(branch.arms)
        uncovered = uncovered_by_if[id(branch.arms)]
        uncovered.discard(branch)
        if not uncovered or (macro and macro_tested_for_absence(branch.sole_test) == macro):
            covered[branch.parent] = None
            pending.append(branch.parent)
    return min(covered, key=lambda branch: (branch.rank, branch.depth))


def _possible_arms(arms: list[Branch]) -> set[Branch]:
    """Return the arms of an `#if` that a build may take.

    Where the platform chooses the arm, one that only an option selects is not counted.
    """
    has_default = any(arm.holds for arm in arms)
    live = (arm for arm in arms if not (arm.is_dead or arm.has_error))
    return {arm for arm in live if has_default or arm.holds is not False}


def _test_of(directive: Piece) -> str:
    """Return the expression that a conditional directive tests: `defined(A)` for `#ifdef A`."""
    return _TEST_FORMATS[directive.keyword].format(_truncated(directive.text))


def macro_tested_for_absence(test: str | None) -> str | None:
    """Return `A` for the test `!defined(A)`, and None for any other form of test."""
    absent = _NOT_DEFINED.fullmatch(test or "")
    return absent[1] if absent else None


def _constant_value(test: str) -> bool | None:
    """Return the value of a test that no macro can change, such as `0 && A`; else None."""
    if _ALWAYS.fullmatch(test):
        return True
    if _NEVER.fullmatch(test):
        return False
    return None


def _negated(test: str) -> str:
    if not _TERM.fullmatch(test):
        return f"!({test})"
    return test[1:].lstrip() if test.startswith("!") else f"!{test}"


def _as_and_operand(condition: str) -> str:
    """Put a condition in parentheses if it needs them as one side of `&&`."""
    depth = 0
    for character in condition:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        elif character in "|?" and depth == 0:
            return f"({condition})"
    return condition


def _truncated(condition: str) -> str:
    is_long = len(condition) > _LONGEST_CONDITION
    return condition[:_LONGEST_CONDITION] + "..." if is_long else condition


def include_guards(pieces: Sequence[Piece], text: str) -> dict[int, str]:
    """Return the macro of each include guard, by the line of its `#ifndef`.

    A guard is an `#ifndef X` that defines X, and either spans the text or has a name like `*_H`.
    """
    guards = {}
    first = next((piece for piece in pieces if piece.keyword != "#pragma"), None)
    open_ifs: list[tuple[Piece, set[str]]] = []  # Each with the macros defined directly in it.
    for piece in pieces:
        if piece.keyword in OPENERS:
            open_ifs.append((piece, set()))
        elif piece.keyword == "#define" and open_ifs:
            _, defined = open_ifs[-1]
            defined.add(piece.text.partition(" ")[0])
        elif piece.keyword == "#endif" and open_ifs:
            opener, defined = open_ifs.pop()
            macro = macro_tested_for_absence(_test_of(opener)) if defined else None
            if macro not in defined:
                continue
            spans_text = (
                opener is first
                and has_only_comments_and_pragmas(text[: opener.start])
                and has_only_comments_and_pragmas(text[piece.end :])
            )
            if spans_text or _GUARD_NAME.search(macro):
                guards[opener.line] = macro
    return guards


class Detour(NamedTuple):
    """A header that says `#ifndef X`, `#include <other>`, `#else`, and then its real content.

    On first inclusion it only includes the other, which defines the macro and includes it again.
    """

    macro: str
    lines: tuple[int, ...]
    """The lines of the directives between the `#ifndef` and the `#else`."""

    def with_arms_joined(self, pieces: list[Piece]) -> list[Piece]:
        """Return the header's pieces as one arm that is always taken, since both arms are read."""
        end = len(self.lines) + 1
        return [pieces[0]._replace(keyword="#if", text="1"), *pieces[1:end], *pieces[end + 1 :]]


def detour_in(pieces: list[Piece], includes_back: Callable[[int, str], bool]) -> Detour | None:
    """Return the detour with which a header's pieces begin, if there is one.

    `includes_back(line, macro)` says whether the header that is included on that line includes this
    one again, with the macro defined.
    """
    keywords = [piece.keyword for piece in pieces[:6]]
    if "#else" not in keywords or keywords[0] != "#ifndef":
        return None
    arm = pieces[1 : keywords.index("#else")]
    is_bare = {piece.keyword for piece in arm} <= {"#define", "#include", "#undef"}
    if not is_bare or not any(includes_back(piece.line, pieces[0].text) for piece in arm):
        return None
    return Detour(pieces[0].text, tuple(piece.line for piece in arm))
