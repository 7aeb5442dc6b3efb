"""The edge of a site's knowledge: where a file may include more than the graph proves."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

DoubtKind = Literal["unsettled", "unlisted", "ambiguous", "conditional", "unread"]


class Doubt(msgspec.Struct, frozen=True, omit_defaults=True):
    """One reason why an answer may be incomplete.

    `file` is unsettled, has external includes that were not read, or includes `name`: a header
    that is unlisted, one whose spelling is ambiguous, or one under a condition.
    """

    kind: DoubtKind
    file: str
    name: str | None = None
    line: int | None = None
    condition: str | None = None
    candidates: tuple[str, ...] = ()


class Gap(NamedTuple):
    """A doubt by node numbers, for walking."""

    doubt: Doubt
    source: int
    targets: tuple[int, ...] = ()
    """Nodes that `source` may include directly."""
    is_open: bool = False
    """Chains through it may lead anywhere."""


def unsettled_files(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(sorted({doubt.file for doubt in doubts if doubt.kind == "unsettled"}))


def any_sighted(doubts: Iterable[Doubt]) -> bool:
    """Whether the site gives a sign of more. Unread externals are none: most are harmless."""
    return any(doubt.kind != "unread" for doubt in doubts)
