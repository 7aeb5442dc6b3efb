"""Finds the library's changed lines that a compiler's error is about."""

import re
from difflib import SequenceMatcher
from functools import cache

from crawler.cpp.lexer import without_comments_and_literals
from crawler.model.findings import CodeChange
from crawler.upgrading.compiler.attempt import Attempt
from crawler.upgrading.compiler.diagnostics import CompileError
from crawler.upgrading.compiler.source import WORD, Source

_MEMBER = re.compile(r"member (?:named |function for call to )?'([^']+)'")
_QUOTED = re.compile(r"'([^']+)'")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_MOST_LINES = 6


def subject_of(message: str) -> str:
    """The name that an error is about: `A::draw` for `'void A::draw(int)' marked 'override'`."""
    found = _MEMBER.search(message) or _QUOTED.search(message)
    name = found[1].partition(" [with ")[0] if found else ""
    while (bare := _TEMPLATE_ARGUMENTS.sub("", name)) != name:
        name = bare
    names = re.findall(r"[A-Za-z_][\w:~]*", name.partition("(")[0])
    return names[-1] if names else ""


class Explainer:
    """Compares each pair of texts once."""

    def __init__(self) -> None:
        self._changes = cache(_changes)

    def change_for(self, error: CompileError, old: Attempt, new: Attempt) -> CodeChange | None:
        """The change at a line that the compiler names, or else one that holds the error's name."""
        before, after = _headers(old), _headers(new)
        changes = [
            change
            for path in sorted(before.keys() & after.keys())
            if before[path].code_digest != after[path].code_digest
            for change in self._changes(path, before[path].text, after[path].text)
        ]
        named = {
            (place.file.removeprefix("listed/"), _plain(place.code))
            for place in (*error.trail, *error.notes)
        }
        word = subject_of(error.message).rpartition("::")[2]
        others = set(WORD.findall(" ".join(_QUOTED.findall(error.message))))

        def rank(change: CodeChange) -> tuple[bool, bool, bool, int]:
            old_words, new_words = (set(WORD.findall(text)) for text in (change.old, change.new))
            is_named = any((change.file, _plain(line)) in named for line in change.new.split("\n"))
            stem = change.file.rpartition("/")[2].partition(".")[0]
            near = stem in others or any(file == change.file for file, _ in named)
            return is_named, word in old_words, near, len(others & (old_words | new_words))

        best = max(changes, key=rank, default=None)
        if best is None or not any(rank(best)[:2]):
            return None
        lines = {line for _, line in named}
        return CodeChange(best.file, _near(best.old, word, lines), _near(best.new, word, lines))


def _headers(attempt: Attempt) -> dict[str, Source]:
    """By listed path. Where the installed release is the control, there are none."""
    return {
        place.removeprefix("listed/"): source
        for place, source in attempt.overlay.files.items()
        if place.startswith("listed/") and place in attempt.read and place not in attempt.unread
    }


def _changes(path: str, old: str, new: str) -> list[CodeChange]:
    one, other = _code_lines(old), _code_lines(new)
    return [
        CodeChange(path, "\n".join(one[a:b]), "\n".join(other[c:d]))
        for tag, a, b, c, d in SequenceMatcher(None, one, other).get_opcodes()
        if tag != "equal"
    ]


def _code_lines(text: str) -> list[str]:
    pairs = zip(text.split("\n"), without_comments_and_literals(text).split("\n"), strict=True)
    return [_plain(line) for line, code in pairs if code.strip()]


def _plain(line: str) -> str:
    return " ".join(line.split())


def _near(text: str, word: str, named: set[str]) -> str:
    """A few lines of a long change, from the first that the error concerns."""
    lines = text.split("\n")
    if len(lines) <= _MOST_LINES:
        return text
    concerned = (n for n, line in enumerate(lines) if line in named or word in WORD.findall(line))
    start = min(next(concerned, 0), len(lines) - _MOST_LINES)
    return "\n".join(lines[start : start + _MOST_LINES])
