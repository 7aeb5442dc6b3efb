"""Finds the changed declaration in the library that a compiler's error is about.

The result only explains a finding. No verdict depends on it, so the search may be rough.
"""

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

_MAX_LINES_SHOWN = 6
_MIN_SIMILARITY = 0.6
"""How alike the tokens of two statements must be for one to count as the other, renamed."""
_MAX_TOKENS_COMPARED = 200
_PARAMETERS = re.compile(r"\([^()]*\)")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+) ?(?:[(\[{;,=]|:(?!:)|$)")


class _Hunk(NamedTuple):
    """Some statements of an old header, and the statements that replace them in the new one."""

    path: str
    """The header's path as the new release lists it."""
    old: Sequence[CodeLine]
    new: Sequence[CodeLine]


class _Clues:
    """What one error says about the declaration that it concerns."""

    def __init__(self, error: Diagnostic) -> None:
        self.name = error.unqualified_subject
        self.is_about_override = "override" in error.message
        self._locations = {*error.backtrace[:1], *error.notes}
        quoted = QUOTED.findall(f"{error.message} {error.note_text}")
        self._quoted_words = words_of(" ".join(quoted))

    def declares_subject(self, line: CodeLine) -> bool:
        return declares(line, self.name)

    def points_at(self, path: str, line: CodeLine) -> bool:
        """Return whether the error or one of its notes is at a statement of a new header."""
        return any(
            location.file == path and location.line in range(line.line, line.last_line + 1)
            for location in self._locations
        )

    def names_class_of(self, line: CodeLine) -> bool:
        """Return whether the error quotes the class that a statement opens or stands in."""
        block = line.opens if line.opens and line.opens.keyword else line.block
        return bool(block and block.keyword != "namespace" and block.name in self._quoted_words)


class ChangeFinder:
    """Searches the differences between two releases. Each header is compared only once."""

    def __init__(self, comparison: ReleaseComparison) -> None:
        self._comparison = comparison
        self._hunks_of = cache(self._compare)

    def change_behind(
        self, error: Diagnostic, old_headers: Iterable[str], new_headers: Iterable[str]
    ) -> CodeChange | None:
        """Return the change to an error's subject or at a line that it names, or None.

        `old_headers` and `new_headers` are the paths that the command read with each release.
        """
        hunks = [hunk for path in sorted(old_headers) for hunk in self._hunks_of(path)]
        clues = _Clues(error)
        best = _best_hunk(hunks, clues)
        if best is None:
            return self._only_change_in_class(hunks, clues)
        old = list(filter(clues.declares_subject, best.old))
        new = [
            line
            for line in best.new
            if clues.declares_subject(line) or (not old and clues.points_at(best.path, line))
        ]
        if old and not new:
            # The declaration may only have moved, within its header or to another.
            for path in sorted(new_headers):
                if moved := self._new_declarations(path, clues.name, old[0]):
                    is_same = {line.tokens for line in old} <= {line.tokens for line in moved}
                    return None if is_same else self._code_change(path, old, moved)
        return self._code_change(
            best.path, old or _renamed(new, best.old), new or _renamed(old, best.new)
        )

    def _only_change_in_class(self, hunks: Sequence[_Hunk], clues: _Clues) -> CodeChange | None:
        """Return the change to a class that the error names, if there is just one and it is short.

        That finds a cause which the error does not name, such as a new member or a `private:`.
        """
        in_class = [
            hunk for hunk in hunks if any(map(clues.names_class_of, (*hunk.old, *hunk.new)))
        ]
        if len(in_class) != 1:
            return None
        [hunk] = in_class
        if len(hunk.old) + len(hunk.new) > _MAX_LINES_SHOWN:
            return None
        return self._code_change(hunk.path, hunk.old, hunk.new)

    def _new_declarations(self, path: str, name: str, old: CodeLine) -> list[CodeLine]:
        """Return the statements of a new header that declare a name in the scope of `old`."""
        source = self._comparison.new.sources[path]
        if name not in source.words:
            return []
        return [
            line for line in source.code_lines if declares(line, name) and line.scope == old.scope
        ]

    def _compare(self, old_path: str) -> list[_Hunk]:
        comparison = self._comparison
        new_path = comparison.aligned_path(old_path)
        old, new = comparison.old.sources.get(old_path), comparison.new.sources.get(new_path)
        if old is None or new is None or old.text == new.text:
            return []
        return [
            _Hunk(
                new_path,
                old=[old.code_lines[index] for index in replacement.old],
                new=[new.code_lines[index] for index in replacement.new],
            )
            for replacement in replacements(old.code_lines, new.code_lines)
        ]

    def _code_change(
        self, path: str, old: Sequence[CodeLine], new: Sequence[CodeLine]
    ) -> CodeChange:
        old_text = "\n".join(line.text for line in old[:_MAX_LINES_SHOWN])
        new_text = "\n".join(line.text for line in new[:_MAX_LINES_SHOWN])
        url = self._comparison.new.url_of(path)
        return CodeChange(path, old_text, new_text, deprecation_message(old_text), url)


def declares(line: CodeLine, name: str) -> bool:
    """Return whether a statement seems to declare a name.

    `int size(Mode mode) const;` declares `size`, and neither `Mode` nor `mode`.
    """
    if name not in line.tokens or name in COMMON_WORDS:
        return False
    if line.text.startswith("#"):
        return line.tokens[:2] == ("#define", name)
    is_in_body = line.block and not line.block.keyword
    return not is_in_body and name in _DECLARED.findall(_PARAMETERS.sub("(", line.text))


def _best_hunk(hunks: Sequence[_Hunk], clues: _Clues) -> _Hunk | None:
    """Return the hunk that best fits an error, or None if no clue points to any."""
    declaring_hunks = sum(any(map(clues.declares_subject, hunk.old)) for hunk in hunks)

    def evidence(hunk: _Hunk) -> tuple[bool, ...]:
        """Return which signs speak for a hunk, the strongest first."""
        declarations = list(filter(clues.declares_subject, hunk.old))
        pointed_at = [line for line in hunk.new if clues.points_at(hunk.path, line)]
        return (
            any(map(clues.names_class_of, declarations)),
            any(map(clues.declares_subject, pointed_at)),
            any(not line.block or line.block.keyword == "namespace" for line in declarations),
            bool(pointed_at),
            clues.is_about_override and any("virtual" in line.tokens for line in declarations),
            bool(declarations) and declaring_hunks == 1,  # A base's member, or an enumerator.
        )

    best = max(hunks, key=evidence, default=None)
    return best if best and any(evidence(best)) else None


def _renamed(lines: Sequence[CodeLine], candidates: Sequence[CodeLine]) -> list[CodeLine]:
    """Return the one candidate that seems to be one of `lines` renamed, or else an empty list."""

    def similarity(one: CodeLine, other: CodeLine) -> float:
        tail = slice(-_MAX_TOKENS_COMPARED, None)
        return SequenceMatcher(None, one.tokens[tail], other.tokens[tail]).ratio()

    similar = [
        candidate
        for candidate in candidates
        if any(similarity(line, candidate) >= _MIN_SIMILARITY for line in lines)
    ]
    return similar if len(similar) == 1 else []
