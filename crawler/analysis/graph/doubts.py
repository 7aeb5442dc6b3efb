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


_CLAUSES: dict[DoubtKind, str] = {
    "unsettled": "the includes of {place} are unsettled",
    "unread": "the external includes of {place} were not read",
    "unlisted": "{place} includes {name}, which is not listed",
    "ambiguous": "{place} includes {name}, which may be {candidates}",
    "conditional": "{place} includes {name} only if {condition}",
    "possible": "the site does not prove that {place} includes {name}",
    "no_listing": "the listing of {place} was not read",
    "unparsed": "{place} may declare it in a way that we cannot read",
    "elaborated": "{place} may forward-declare it",
    "declared_if": "{place} has it only if {condition}",
    "undefined": "{place} undefines it",
    "member": "{place} declares {name}, but members are not read",
    "foreign": "{place} includes {name}, which may declare it",
    "reserved": "the compiler itself may define a name like this",
    "specialised": "{place} defines it only for some template arguments",
}


def describe(doubt: Doubt) -> str:
    return _CLAUSES[doubt.kind].format(
        place=f"{doubt.file}:{doubt.line}" if doubt.line else doubt.file,
        name=doubt.name,
        condition=doubt.condition,
        candidates=" or ".join(doubt.candidates) or "one of several files",
    )
