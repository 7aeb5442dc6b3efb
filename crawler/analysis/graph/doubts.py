"""Doubts: the reasons why an answer is less than certain."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

GraphDoubtKind = Literal["unsettled", "unlisted", "ambiguous", "conditional", "unread"]
"""Where a file may include more than the graph proves."""
NameDoubtKind = Literal[
    "possible",
    "no_listing",
    "unparsed",
    "elaborated",
    "declared_if",
    "undefined",
    "member",
    "foreign",
    "reserved",
    "specialised",
]
"""Why some includes only perhaps provide a name."""
DoubtKind = GraphDoubtKind | NameDoubtKind


class Doubt(msgspec.Struct, frozen=True, omit_defaults=True):
    """One reason why an answer may be incomplete.

    In a graph, `file` is unsettled, has external includes that were not read, or includes `name`:
    a header that is unlisted, one whose spelling is ambiguous, or one under a condition.
    """

    kind: DoubtKind
    file: str
    name: str | None = None
    line: int | None = None
    condition: str | None = None
    candidates: tuple[str, ...] = ()


class Gap(NamedTuple):
    """A doubt of the graph by node numbers, for walking."""

    doubt: Doubt
    source: int
    targets: tuple[int, ...] = ()
    """Nodes that `source` may include directly."""
    is_open: bool = False
    """Chains through it may lead anywhere."""


def unsettled_files(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(sorted({doubt.file for doubt in doubts if doubt.kind == "unsettled"}))


def any_sighted(doubts: Iterable[Doubt]) -> bool:
    """Whether the site shows a sign of more includes. Unread externals are mostly harmless."""
    return any(doubt.kind != "unread" for doubt in doubts)
