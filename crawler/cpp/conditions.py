"""Follows `#if` and its kin, and words the condition under which a line is compiled."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_LONGEST_CONDITION = 500
"""Longer ones are cut, or deep nesting would cost quadratic memory."""
_TERM = re.compile(r"!?\s*(?:defined\s+\w+|\w+\s*(?:\([^()]*\))?)")
_NEVER = re.compile(r"\(?(?:0|false)\)?(?: ?&&[^|?]*)?|[^|?()]*&& ?0")
_ALWAYS = re.compile(r"\(?(?:1|true)\)?(?: ?\|\|[^?]*)?")
_TESTS = {
    **dict.fromkeys(["#if", "#elif"], "{}"),
    **dict.fromkeys(["#ifdef", "#elifdef"], "defined({})"),
    **dict.fromkeys(["#ifndef", "#elifndef"], "!defined({})"),
    "#else": "1",
}


@dataclass(frozen=True, slots=True)
class Region:
    """One branch of an `#if`: the lines after its directive, up to the one that ends it."""

    first: int
    last: int
    condition: str | None
    """With those of the branches around it. None if it is always taken, or never."""
    is_dead: bool
    """It is never taken, as under `#if 0`."""


class _State(NamedTuple):
    """When a line is compiled."""

    condition: str | None = None
    is_dead: bool = False

    def where(self, test: str, *, holds: bool) -> "_State":
        """This state, narrowed to where a test holds, or fails."""
        constant = True if _ALWAYS.fullmatch(test) else False if _NEVER.fullmatch(test) else None
        if self.is_dead or constant is not None:
            return self if constant is holds else _State(None, is_dead=True)
        own = test if holds else _negated(test)
        both = f"{_operand(self.condition)} && {_operand(own)}" if self.condition else own
        return _State(_cut(both))


class _Branch(NamedTuple):
    """An open branch. `rest` is the state in which the next branch of its `#if` is tested."""

    first: int
    state: _State
    rest: _State
    is_guard: bool


class Branches:
    """The branches that are open, as a text's directives go by."""

    def __init__(self) -> None:
        self._open: list[_Branch] = []
        self._closed: list[Region] = []

    @property
    def condition(self) -> str | None:
        return self._state.condition

    @property
    def is_dead(self) -> bool:
        return self._state.is_dead

    @property
    def _state(self) -> _State:
        return self._open[-1].state if self._open else _State()

    def follow(self, keyword: str, operand: str, line: int, *, is_guard: bool) -> bool:
        """Take in a directive. Returns whether it was one that opens or ends a branch."""
        if keyword not in _TESTS and keyword != "#endif":
            return False
        if keyword.startswith("#if"):
            outer = self._state
        elif self._open:
            outer = self._close(line - 1).rest
        else:
            return True
        if keyword != "#endif":
            test = _TESTS[keyword].format(_cut(operand))
            state = outer if is_guard else outer.where(test, holds=True)
            self._open.append(_Branch(line + 1, state, outer.where(test, holds=False), is_guard))
        return True

    def regions(self, last_line: int) -> tuple[Region, ...]:
        """All branches, once the text has ended."""
        while self._open:
            self._close(last_line)
        return tuple(sorted(self._closed, key=lambda region: region.first))

    def _close(self, last_line: int) -> _Branch:
        branch = self._open.pop()
        if not branch.is_guard:
            self._closed.append(Region(branch.first, last_line, *branch.state))
        return branch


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
