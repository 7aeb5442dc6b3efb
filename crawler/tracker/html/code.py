"""A release's changed code, arranged for its page."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler.analysis.compare.code import common_start
from crawler.analysis.compare.result import CodeDiff, CodeEdit

_MOST_LINES_TO_PAIR = 20


class MarkedLine(NamedTuple):
    """A line, split around the part in which it differs from its counterpart."""

    start: str
    change: str = ""
    end: str = ""


class MarkedEdit(NamedTuple):
    """A `CodeEdit` with what differs marked."""

    scope: str
    line: int | None
    old: list[MarkedLine]
    new: list[MarkedLine]


class ChangedHeader(NamedTuple):
    """Either the edits of a header that take code away, or those that only add."""

    file: str
    edits: list[MarkedEdit]

    @property
    def removed(self) -> int:
        return sum(len(edit.old) for edit in self.edits)

    @property
    def added(self) -> int:
        return sum(len(edit.new) for edit in self.edits)


def changed_headers(code: Iterable[CodeDiff], *, additions: bool) -> list[ChangedHeader]:
    """The header that loses most lines comes first."""
    headers = (
        ChangedHeader(each.file, [_marked(e) for e in each.edits if additions != bool(e.old)])
        for each in code
    )
    return sorted((h for h in headers if h.edits), key=lambda h: (-h.removed, h.file))


def _marked(edit: CodeEdit) -> MarkedEdit:
    is_small = max(len(edit.old), len(edit.new)) <= _MOST_LINES_TO_PAIR
    old, new = (
        [_marked_line(line, others if is_small else ()) for line in lines]
        for lines, others in ((edit.old, edit.new), (edit.new, edit.old))
    )
    return MarkedEdit(edit.scope, edit.line, old, new)


def _marked_line(line: str, others: Sequence[str]) -> MarkedLine:
    """Its counterpart shares most of its start and end. Less than a third is no counterpart."""
    head, tail = max((_shared_ends(line, other) for other in others), key=sum, default=(0, 0))
    if 3 * (head + tail) < len(line):
        return MarkedLine(line)
    stop = len(line) - tail
    while head and _is_in_word(line, head):
        head -= 1
    while stop < len(line) and _is_in_word(line, stop):
        stop += 1
    return MarkedLine(line[:head], line[head:stop], line[stop:])


def _shared_ends(one: str, other: str) -> tuple[int, int]:
    head = common_start(one, other)
    return head, common_start(one[head:][::-1], other[head:][::-1])


def _is_in_word(line: str, position: int) -> bool:
    return position < len(line) and f"_{line[position - 1 : position + 1]}".isidentifier()
