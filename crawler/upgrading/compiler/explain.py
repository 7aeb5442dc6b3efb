"""Finds the library's changed lines that a compiler's error is about."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crawler.analysis.compare.code import replacements
from crawler.cpp.code_lines import CodeLine
from crawler.model.findings import CodeChange
from crawler.upgrading.compiler.attempt import Attempt
from crawler.upgrading.compiler.diagnostics import QUOTED, CompileError, Location
from crawler.upgrading.compiler.source import WORD, Source, declares_name

_MOST_LINES = 3
_LONGEST_LINE = 200


class _Hunk(NamedTuple):
    """Statements of one header that others replaced."""

    place: str
    old: Sequence[CodeLine]
    new: Sequence[CodeLine]


class Explainer:
    """Compares each pair of texts once, and explains each error once."""

    def __init__(self) -> None:
        self._hunks = cache(lambda *texts: list(_hunks(*texts)))
        self._changes: dict[object, CodeChange | None] = {}

    def change_for(self, error: CompileError, old: Attempt, new: Attempt) -> CodeChange | None:
        """The change to the name that an error is about, or at a line that the compiler names."""
        places = [each for each in (*error.trail[:1], *error.notes) if each.file in new.rebuilt]
        key = old.overlay.version, new.overlay.version, error.message, error.remarks, *places
        if key not in self._changes:
            self._changes[key] = self._find(error, places, old, new)
        return self._changes[key]

    def _find(
        self, error: CompileError, places: Sequence[Location], old: Attempt, new: Attempt
    ) -> CodeChange | None:
        after = new.rebuilt
        before = old.rebuilt or new.overlay.installed
        hunks = [
            hunk
            for place in sorted(before.keys() & after.keys())
            for hunk in self._hunks(place, before[place], after[place])
        ]
        named = {(each.file, _line_in(after[each.file], each)) for each in places}
        name = error.subject.rpartition("::")[2]
        mentioned = {*WORD.findall(" ".join(QUOTED.findall(f"{error.message} {error.remarks}")))}

        enums = {
            line.block.name
            for source in before.values()
            for line in (source.code if name in source.text else ())
            if line.block and line.block.keyword == "enum" and declares_name(line, name)
        } - {""}

        def is_named(hunk: _Hunk, line: CodeLine) -> bool:
            lines = (number for place, number in named if place == hunk.place)
            return any(line.line <= number <= line.last_line for number in lines)

        def declares(line: CodeLine) -> bool:
            return declares_name(line, name) or bool(line.opens and line.opens.name in enums)

        def is_in_class(line: CodeLine) -> bool:
            block = line.opens if line.opens and line.opens.keyword else line.block
            return bool(block and block.keyword != "namespace" and block.name in mentioned)

        candidates = sum(any(map(declares, hunk.old)) for hunk in hunks)

        def rank(hunk: _Hunk) -> tuple[bool, ...]:
            declaring = list(filter(declares, hunk.old))
            at_line = [line for line in hunk.new if is_named(hunk, line)]
            is_free = any(not line.block or line.block.keyword == "namespace" for line in declaring)
            return (
                any(map(is_in_class, declaring)),
                any(map(declares, at_line)),
                bool(at_line),
                is_free,
                "override" in error.message and any("virtual" in it.tokens for it in declaring),
                bool(declaring) and candidates == 1,  # A base class's member, or an enumerator.
            )

        best = max(hunks, key=rank, default=None)
        if best is None or not any(rank(best)):
            # The only change to the class, such as a new member or a `private:`.
            within = [hunk for hunk in hunks if any(map(is_in_class, (*hunk.old, *hunk.new)))]
            if len(within) != 1:
                return None
            best = within[0]
        change = CodeChange(
            best.place.removeprefix("listed/"),
            _shown(best.old, [line for line in best.old if declares(line)]),
            _shown(best.new, [line for line in best.new if declares(line) or is_named(best, line)]),
        )
        return change if change.old or change.new else None


def _hunks(place: str, old: Source, new: Source) -> Iterator[_Hunk]:
    if old.text != new.text:
        for each in replacements(old.code, new.code):
            yield _Hunk(place, [old.code[n] for n in each.old], [new.code[n] for n in each.new])


def _line_in(source: Source, place: Location) -> int:
    """A stored error may come from a release whose header has other comments."""
    is_moved = source.line(place.line) != place.code and place.code in source.lines
    return source.lines.index(place.code) + 1 if is_moved else place.line


def _shown(lines: Sequence[CodeLine], concerned: Sequence[CodeLine]) -> str:
    """All of a short change, and of a long one only the lines concerned."""
    chosen = lines if len(lines) <= _MOST_LINES else concerned[:_MOST_LINES]
    return "\n".join(line.text[:_LONGEST_LINE] for line in chosen)
