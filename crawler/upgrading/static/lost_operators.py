"""Operators and specialisations that the includes no longer bring in.

Code uses them without naming them, as in `a + b`, so the sign is that a file names their types.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.symbols.provides import Provided
from crawler.cpp.lexer import without_comments_and_literals, without_directives
from crawler.cpp.standard_names import STANDARD_WORDS
from crawler.model.names import unqualified
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.problem import Cause, Problem
from crawler.upgrading.static.visible_symbols import VisibleSymbols


class _Dropped(NamedTuple):
    """An operator or a specialisation that is now in a header out of reach."""

    name: str
    signs: list[str]
    """The words that suggest a use of it."""
    was_in: str
    now_in: str


class LostOperators:
    """Judges one file at a time, by all that it includes."""

    def __init__(self, versions: Versions, fixes: Fixes) -> None:
        self._versions = versions
        self._fixes = fixes
        self._signatures = cache(_signatures)
        self._dropped = cache(self._find_dropped)

    def judge(self, file: int, text: str, symbols: VisibleSymbols) -> Iterator[tuple[int, Problem]]:
        through, code = self._versions.old.providers.through, ""
        for name, signs, was_in, now_in in self._dropped(symbols):
            if not any(sign in text for sign in signs):
                continue
            code = code or without_directives(without_comments_and_literals(text))
            named = re.search(rf"\b\d*(?:{'|'.join(signs)})\b", code)
            symbol = name.partition("operator")[2].strip(' "')
            if named and symbol.removesuffix(")").removesuffix("]") in code:
                yield (
                    code.count("\n", 0, named.start()) + 1,
                    Problem(
                        Cause.NAME_NOT_BROUGHT_IN,
                        f"{name} for {' and '.join(signs)}",
                        self._versions.since(),
                        next(
                            h.spelled for h in symbols.old_headers if was_in in through(h.old).files
                        ),
                        self._versions.new.spell(now_in),
                        fix=self._fixes.for_header(file, now_in),
                        doubt=Doubt("implicit_use", ""),
                    ),
                )

    def _find_dropped(self, symbols: VisibleSymbols) -> list[_Dropped]:
        everything = self._versions.new.providers.all_headers
        old, new = self._signatures(symbols.old), self._signatures(symbols.new)
        if old.keys() <= new.keys():
            return []
        old_types, new_types = (
            {unqualified(found.name) for _, found in side.declarations("class", "enum", "alias")}
            for side in (symbols.old, symbols.new)
        )
        dropped = []
        for signature, was_in in old.items():
            name, operands = signature
            # One that no header has any more is a change of signature, which is not checked.
            now_in = self._signatures(everything).get(
                signature, was_in * (was_in in everything.unread)
            )
            literal_suffix = frozenset(name.partition('""')[2].split())
            signs = literal_suffix or operands & (
                new_types if operands & old_types else STANDARD_WORDS
            )
            if signature not in new and now_in and signs:
                dropped.append(_Dropped(name, sorted(signs), was_in, now_in))
        return dropped


def _signatures(provided: Provided) -> dict[tuple[str, frozenset[str]], str]:
    """The file of each operator and specialisation, by its name and the words of its operands."""
    return {
        (found.name, frozenset(found.operands)): path
        for path, found in provided.declarations("operator", "specialisation")
        if not found.forward
    }
