"""Finds the library's changed declaration that a compiler's error is about."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from crawler.analysis.compare.code import replacements
from crawler.cpp.code_lines import CodeLine
from crawler.cpp.lexer import words_of
from crawler.cpp.signatures import deprecation_message
from crawler.model.findings import CodeChange
from crawler.upgrading.diagnostics import QUOTED, Diagnostic
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.source import COMMON_WORDS

_MOST_LINES = 6
_ALIKE = 0.6
_PARAMETERS = re.compile(r"\([^()]*\)")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+) ?(?:[(\[{;,=]|:(?!:)|$)")


class _Hunk(NamedTuple):
    """Statements of one header that others replaced."""

    path: str
    """As the new release lists it, if it does."""
    old: Sequence[CodeLine]
    new: Sequence[CodeLine]


class ChangeFinder:
    """Compares each header of two releases once."""

    def __init__(self, comparison: ReleaseComparison) -> None:
        self._comparison = comparison
        self._hunks = cache(self._compare)

    def behind(
        self, error: Diagnostic, old_headers: Iterable[str], new_headers: Iterable[str]
    ) -> CodeChange | None:
        """The change to an error's subject or at a line that it names, among the headers read."""
        hunks = [hunk for path in sorted(old_headers) for hunk in self._hunks(path)]
        named = {*error.trail[:1], *error.notes}
        name = error.subject.rpartition("::")[2]
        mentioned = words_of(" ".join(QUOTED.findall(f"{error.message} {error.remarks}")))

        def is_named(hunk: _Hunk, line: CodeLine) -> bool:
            return any(p.file == hunk.path and line.line <= p.line <= line.last_line for p in named)

        def is_subject(line: CodeLine) -> bool:
            return declares(line, name)

        def is_in_class(line: CodeLine) -> bool:
            block = line.opens if line.opens and line.opens.keyword else line.block
            return bool(block and block.keyword != "namespace" and block.name in mentioned)

        candidates = sum(any(map(is_subject, hunk.old)) for hunk in hunks)

        def rank(hunk: _Hunk) -> tuple[bool, ...]:
            declaring = list(filter(is_subject, hunk.old))
            at_line = [line for line in hunk.new if is_named(hunk, line)]
            return (
                any(map(is_in_class, declaring)),
                any(map(is_subject, at_line)),
                any(not line.block or line.block.keyword == "namespace" for line in declaring),
                bool(at_line),
                "override" in error.message and any("virtual" in it.tokens for it in declaring),
                bool(declaring) and candidates == 1,  # A base class's member, or an enumerator.
            )

        best = max(hunks, key=rank, default=None)
        if best is None or not any(rank(best)):
            # The only change to the class, such as a new member or a `private:`.
            within = [hunk for hunk in hunks if any(map(is_in_class, (*hunk.old, *hunk.new)))]
            if len(within) != 1 or len(within[0].old) + len(within[0].new) > _MOST_LINES:
                return None
            return self._shown(within[0].path, within[0].old, within[0].new)
        old = list(filter(is_subject, best.old))
        new = [line for line in best.new if is_subject(line) or (is_named(best, line) and not old)]
        for path in sorted(new_headers) if old and not new else ():
            # The declaration may only have moved, within its header or to another.
            source = self._comparison.new.sources[path]
            lines = source.code if name in source.words else ()
            if new := [line for line in lines if is_subject(line) and line.scope == old[0].scope]:
                is_same = {line.tokens for line in old} <= {line.tokens for line in new}
                return None if is_same else self._shown(path, old, new)
        return self._shown(best.path, old or _alike(new, best.old), new or _alike(old, best.new))

    def _compare(self, path: str) -> list[_Hunk]:
        comparison, now = self._comparison, self._comparison.aligned(path)
        old, new = comparison.old.sources.get(path), comparison.new.sources.get(now)
        if not (old and new) or old.text == new.text:
            return []
        return [
            _Hunk(now, [old.code[n] for n in each.old], [new.code[n] for n in each.new])
            for each in replacements(old.code, new.code)
        ]

    def _shown(self, path: str, old: Sequence[CodeLine], new: Sequence[CodeLine]) -> CodeChange:
        was, now = ("\n".join(line.text for line in side[:_MOST_LINES]) for side in (old, new))
        return CodeChange(
            path, was, now, deprecation_message(was), self._comparison.new.url_of(path)
        )


def declares(line: CodeLine, name: str) -> bool:
    """Roughly: `int size(Mode mode) const;` declares `size`, and neither `Mode` nor `mode`."""
    if name not in line.tokens or name in COMMON_WORDS:
        return False
    if line.text.startswith("#"):
        return line.tokens[:2] == ("#define", name)
    is_in_body = line.block and not line.block.keyword
    return not is_in_body and name in _DECLARED.findall(_PARAMETERS.sub("(", line.text))


def _alike(lines: Sequence[CodeLine], others: Sequence[CodeLine]) -> list[CodeLine]:
    """The one of `others` that seems to be one of `lines` renamed, and no mere neighbour."""

    def likeness(other: CodeLine) -> float:
        pairs = (SequenceMatcher(None, line.tokens[-200:], other.tokens[-200:]) for line in lines)
        return max((pair.ratio() for pair in pairs), default=0)

    alike = [other for other in others if likeness(other) >= _ALIKE]
    return alike if len(alike) == 1 else []
