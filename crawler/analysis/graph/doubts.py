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
    "included_if",
]
"""Why some includes only perhaps provide a name."""
UseDoubtKind = Literal[
    "compiled_if",
    "file_included_if",
    "unknown_flag",
    "not_found",
    "not_on_site",
    "not_parsed",
    "never_expanded",
    "macro_argument",
    "using_if",
    "adl",
    "other_name",
    "inherited",
    "forward_may_do",
    "template",
    "silent_branch",
    "implicit_use",
    "implementation",
    "include_path",
    "generated",
    "warning",
    "note",
]
"""Why the user's code only perhaps needs what a release takes away."""
DoubtKind = GraphDoubtKind | NameDoubtKind | UseDoubtKind

_UNSEEN: set[DoubtKind] = {
    "unsettled",
    "unlisted",
    "ambiguous",
    "unread",
    "possible",
    "no_listing",
    "not_on_site",
}
_UNREADABLE: set[DoubtKind] = {"unparsed", "elaborated"}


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


def verdict_under(doubt: Doubt | None) -> Literal["breaks", "at_risk", "cannot_tell"]:
    """What we did not see or could not read cannot be told. What depends on a build is a risk."""
    if doubt is None:
        return "breaks"
    return "cannot_tell" if doubt.kind in _UNSEEN | _UNREADABLE else "at_risk"


def unsettled_files(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(sorted({doubt.file for doubt in doubts if doubt.kind == "unsettled"}))


def any_sighted(doubts: Iterable[Doubt]) -> bool:
    """Whether the site shows a sign of more includes. Unread externals are mostly harmless."""
    return any(doubt.kind != "unread" for doubt in doubts)
