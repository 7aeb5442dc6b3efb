"""Follows `#if`, `#elif` and `#else`, and says under which condition a line is compiled."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from crawler.cpp.lexer import Piece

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
