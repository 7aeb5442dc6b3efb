"""Doubts: the reasons why an answer is less than certain."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

GraphDoubtKind = Literal["unsettled", "unlisted", "ambiguous", "conditional", "unread"]
"""The reasons why a file may include more than the graph proves.

- `unsettled`: the site does not prove all of the file's includes.
- `unlisted`: the file includes a header of the library that is not on the site.
- `ambiguous`: the file includes a spelling that fits several listed files.
- `conditional`: the file includes a header only under an `#if`.
- `unread`: the file's external includes were not read.

A file without a listing shows only the `#if` branches that Doxygen took. That is not a doubt:
answers then hold for the one configuration that the site documents.
"""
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
"""The reasons why a name is only perhaps provided. `_CLAUSES` puts each into words."""
DoubtKind = GraphDoubtKind | NameDoubtKind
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


class Doubt(msgspec.Struct, frozen=True, omit_defaults=True):
    """One reason why an answer may be incomplete."""

    kind: DoubtKind
    file: str
    """The file that causes the doubt."""
    name: str | None = None
    """The header that `file` includes or, for the kind `member`, the class that it declares."""
    line: int | None = None
    condition: str | None = None
    candidates: tuple[str, ...] = ()
    """The listed files that an ambiguous spelling fits."""


class Gap(NamedTuple):
    """A place where the graph may lack edges: a doubt, with the node numbers that it concerns."""

    doubt: Doubt
    source: int
    """The node of `doubt.file`."""
    targets: tuple[int, ...] = ()
    """Nodes that `source` may include directly."""
    is_open: bool = False
    """Whether `source` may include unknown files, so that a chain through it may lead anywhere."""


def unsettled_files(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    """Return the sorted paths of the files that `doubts` call unsettled."""
    return tuple(sorted({doubt.file for doubt in doubts if doubt.kind == "unsettled"}))


def hints_at_more_includes(doubts: Iterable[Doubt]) -> bool:
    """Whether any of `doubts` rests on a sign that there are more includes.

    External includes that were merely not read are no such sign, and are mostly harmless.
    """
    return any(doubt.kind != "unread" for doubt in doubts)


def describe(doubt: Doubt) -> str:
    """Return a doubt as a clause, such as "the includes of a.h are unsettled"."""
    return _CLAUSES[doubt.kind].format(
        place=f"{doubt.file}:{doubt.line}" if doubt.line else doubt.file,
        name=doubt.name,
        condition=doubt.condition,
        candidates=" or ".join(doubt.candidates) or "one of several files",
    )
