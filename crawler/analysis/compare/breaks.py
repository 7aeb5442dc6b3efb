"""What may break a library's users between two versions, whatever their code."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from crawler.analysis.compare.align import align
from crawler.analysis.compare.moves import (
    Evidence,
    Move,
    NamesPair,
    find_moves,
    still_included,
)
from crawler.analysis.graph.public import is_header, is_internal_name
from crawler.analysis.symbols.provides import Providers
from crawler.analysis.symbols.reach import NameDoubt
from crawler.model.graph import Graph
from crawler.model.names import UNNAMED
from crawler.model.paths import is_source_file

NameKind = Literal["not_included", "forward_only", "removed"]


class HeaderBreak(msgspec.Struct, frozen=True):
    """A header that users can no longer include as they did.

    An `unlisted` one left the site but is still included, so it is not known to be gone.
    """

    header: str
    public: bool
    kind: Literal["removed", "moved", "unlisted", "deprecated"]
    to: str | None = None
    evidence: tuple[Evidence, ...] = ()
    message: str | None = None
    """A deprecated header's own words."""


class NameBreak(msgspec.Struct, frozen=True):
    """A name that some headers provided, and no longer do."""

    name: str
    kind: NameKind
    verdict: Literal["breaks", "cannot_tell"]
    public: bool
    """A public header lost it, and neither its namespace nor its spelling marks it as internal."""
    headers: tuple[str, ...]
    """Those of both versions that lost it, public ones first."""
    declared_in: tuple[str, ...]
    now_in: tuple[str, ...]
    doubt: NameDoubt | None = None


class Breaks(msgspec.Struct, frozen=True):
    """Public headers and names come first. Signatures, members and behaviour are not compared."""

    headers: tuple[HeaderBreak, ...]
    names: tuple[NameBreak, ...]
    names_compared: bool
    """False unless both versions have listings."""


def find_breaks(old: Graph, new: Graph, *, names: NamesPair = (None, None)) -> Breaks:
    old, old_names, _ = align(old, new, names[0])
    names = old_names, names[1]
    before, after = Providers(old, names[0]), Providers(new, names[1])
    moves = {move.old: move for move in find_moves(old, new, names=names)}
    headers = sorted(_header_breaks(before, after, moves), key=lambda b: (not b.public, b.header))
    is_compared = None not in names
    lost = _name_breaks(before, after) if is_compared else ()
    ordered = sorted(lost, key=lambda b: (not b.public, b.verdict, b.name, b.kind))
    return Breaks(tuple(headers), tuple(ordered), is_compared)


def _header_breaks(
    before: Providers, after: Providers, moves: dict[str, Move]
) -> Iterator[HeaderBreak]:
    listed = {file.path for file in after.graph.files}
    for path in filter(is_header, (file.path for file in before.graph.files)):
        public = path in before.public
        if path in listed:
            was, now = before.of(path).deprecation, after.of(path).deprecation
            is_new = path in before.names.files and not (was and was.taken)
            if now and now.taken and is_new:
                yield HeaderBreak(path, public, "deprecated", message=now.message)
        elif still_included(path, after.graph):
            yield HeaderBreak(path, public, "unlisted")
        elif move := moves.get(path):
            yield HeaderBreak(path, public, "moved", move.new, move.evidence)
        else:
            yield HeaderBreak(path, public, "removed")


def _name_breaks(before: Providers, after: Providers) -> Iterator[NameBreak]:
    losers: dict[tuple[str, NameKind, bool], dict[str, NameDoubt | None]] = defaultdict(dict)
    for header, name, is_forward, doubt in _losses(before, after):
        is_gone = not is_forward and after.anywhere(name).declaration is None
        kind: NameKind = "forward_only" if is_forward else "removed" if is_gone else "not_included"
        losers[name, kind, doubt is None][header] = doubt
    for (name, kind, is_sure), doubts in losers.items():
        headers = sorted(doubts, key=lambda path: (path not in before.public, path))
        yield NameBreak(
            name,
            kind,
            "breaks" if is_sure else "cannot_tell",
            headers[0] in before.public and _is_offered(before, name),
            tuple(headers),
            _declarers(before, name),
            _declarers(after, name),
            doubts[headers[0]],
        )


def _losses(
    before: Providers, after: Providers
) -> Iterator[tuple[str, str, bool, NameDoubt | None]]:
    """Each header and name that it lost; whether only the definition; and any doubt of that."""
    was, now = _offers(before), _offers(after)
    dropped = {path: offers - now.get(path, set()) for path, offers in was.items()}
    listed = {file.path for file in after.graph.files}
    for header in sorted(filter(is_header, listed.intersection(was))):
        old, new = before.through([header]), after.through([header])
        suspects: set[str] = set()
        for path in was.keys() & (old.surely | old.perhaps):
            is_kept = path in new.surely or (path in new.perhaps and path in old.perhaps)
            suspects.update(offer[0] for offer in (dropped if is_kept else was)[path])
        for name in sorted(suspects):
            named = new.find(name)
            defined = named.answer == "sure" or named.may_be_forward
            had, has = old.find(name, defined=defined), new.find(name, defined=defined)
            if had.answer == "sure" and has.answer != "sure":
                yield header, name, defined, has.doubt
            elif had.declaration and has.answer == "no":
                yield header, name, defined, had.doubt


def _offers(providers: Providers) -> dict[str, set[tuple[str, bool, bool]]]:
    """Per file, what must stay the same for each of its names to be provided as before."""
    return {
        path: {
            (found.name, found.forward, found.taken)
            for found in file.declarations
            if found.kind not in UNNAMED and found.kind != "namespace"
        }
        for path, file in providers.names.files.items()
    }


def _is_offered(providers: Providers, name: str) -> bool:
    """Whether a name is meant for users. A class that no header defines is only mentioned."""
    places = (found for path, found in providers.declared(name) if not is_source_file(path))
    return not is_internal_name(name) and not all(found.forward for found in places)


def _declarers(providers: Providers, name: str) -> tuple[str, ...]:
    """The headers that define a name, or else those that declare it."""
    places = [place for place in providers.declared(name) if not is_source_file(place[0])]
    defining = [place for place in places if not place[1].forward]
    return tuple(sorted({path for path, _ in defining or places}))
