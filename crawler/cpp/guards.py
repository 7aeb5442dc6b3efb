"""`#if`s that are no real conditions: what they hold is there either way."""

import re
from collections.abc import Callable
from typing import NamedTuple

from crawler.cpp.lexer import Piece

OPENERS = ("#if", "#ifdef", "#ifndef")
FURTHER_ARMS = ("#elif", "#elifdef", "#elifndef", "#else")
_ABSENT = re.compile(r"!\s*defined\s*\(?\s*(\w+)\s*\)?")
NAMED_AS_GUARD = re.compile(r"(?i)(?:^|_)(?:h|hh|hpp|hxx|inl|included?|guard|header)(?:_|$)")


def test_of(piece: Piece) -> str:
    text = " ".join(piece.text.split())
    if piece.keyword in ("#ifdef", "#elifdef"):
        return f"defined({text})"
    if piece.keyword in ("#ifndef", "#elifndef"):
        return f"!defined({text})"
    return "1" if piece.keyword == "#else" else text


def tested_for_absence(test: str) -> str | None:
    absent = _ABSENT.fullmatch(test)
    return absent[1] if absent else None


def guards_in(found: list[Piece]) -> dict[int, str]:
    """By its line, each `#ifndef X` without an `#else` that begins by defining X as a flag.

    What it holds is declared whether or not the branch is taken: now, or earlier.
    """
    guards = {}
    open_ifs: list[int] = []
    for position, piece in enumerate(found):
        if piece.keyword in OPENERS:
            open_ifs.append(position)
        elif piece.keyword in FURTHER_ARMS and open_ifs:
            open_ifs[-1] = position
        elif piece.keyword == "#endif" and open_ifs:
            start = open_ifs.pop()
            name = found[start].keyword in OPENERS and tested_for_absence(test_of(found[start]))
            definition = found[start + 1]
            is_flag = definition.text.split() in ([name], [name, "1"])
            is_guard = position > start + 2 or NAMED_AS_GUARD.search(name or "")
            if name and definition.keyword == "#define" and is_flag and is_guard:
                guards[found[start].line] = name
    return guards


class Detour(NamedTuple):
    """A header first sends its reader round another, and is included again with `macro` defined.

    It says `#ifndef X`, `#include <other>`, `#else`.
    """

    macro: str
    lines: tuple[int, ...]
    """Those of the directives in the first arm."""


def detour_in(found: list[Piece], comes_back: Callable[[int, str], bool]) -> Detour | None:
    """`comes_back` tells from the line of an include and the macro whether it is one."""
    keywords = [piece.keyword for piece in found[:6]]
    if keywords[:1] != ["#ifndef"] or "#else" not in keywords:
        return None
    arm = found[1 : keywords.index("#else")]
    is_bare = {piece.keyword for piece in arm} <= {"#define", "#include", "#undef"}
    if not is_bare or not any(comes_back(piece.line, found[0].text) for piece in arm):
        return None
    return Detour(found[0].text, tuple(piece.line for piece in arm))


def with_both_arms(found: list[Piece], detour: Detour) -> list[Piece]:
    end = len(detour.lines) + 1
    return [found[0]._replace(keyword="#if", text="1"), *found[1:end], *found[end + 1 :]]
