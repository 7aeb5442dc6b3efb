"""Finds the `#if`s that only keep a header from being read twice, or in the wrong order."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawler.cpp.conditions import OPENERS, test_of, tested_for_absence
from crawler.cpp.lexer import Piece, has_only_comments_and_pragmas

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
