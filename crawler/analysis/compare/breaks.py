"""What may break a library's users between two versions, whatever their code."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from crawler.analysis.compare.declarations import DeclarationBreak, declaration_breaks
from crawler.analysis.compare.moves import Evidence, NamesPair
from crawler.analysis.compare.pair import VersionPair
from crawler.analysis.graph.public import is_header, is_internal_name
from crawler.analysis.symbols.lost import Loss, lost
from crawler.analysis.symbols.name_doubt import NameDoubt
from crawler.analysis.symbols.provides import Provided, Providers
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
    """Public headers and names come first. Behaviour is not compared."""

    headers: tuple[HeaderBreak, ...]
    names: tuple[NameBreak, ...]
    names_compared: bool
    """False unless both versions have listings."""
    declarations: tuple[DeclarationBreak, ...] = ()


def find_breaks(old: Graph, new: Graph, *, names: NamesPair = (None, None)) -> Breaks:
    return breaks_between(VersionPair(old, new, names))


def breaks_between(pair: VersionPair) -> Breaks:
    headers = sorted(_header_breaks(pair), key=lambda b: (not b.public, b.header))
    names = _name_breaks(pair) if pair.has_names else ()
    ordered = sorted(names, key=lambda b: (not b.public, b.verdict, b.name, b.kind))
    declarations = declaration_breaks(pair) if pair.has_names else ()
    return Breaks(tuple(headers), tuple(ordered), pair.has_names, tuple(declarations))


def _header_breaks(pair: VersionPair) -> Iterator[HeaderBreak]:
    old, new = pair.old, pair.new
    for path in filter(is_header, old.index.paths):
        public = path in old.public
        if path in new.index.number:
            was, now = old.of(path).deprecation, new.of(path).deprecation
            if now and now.taken and path in old.names.files and not (was and was.taken):
                yield HeaderBreak(path, public, "deprecated", message=now.message)
        elif path in pair.hidden_files:
            yield HeaderBreak(path, public, "unlisted")
        elif move := pair.moves.get(path):
            yield HeaderBreak(path, public, "moved", move.new, move.evidence)
        else:
            yield HeaderBreak(path, public, "removed")


def _name_breaks(pair: VersionPair) -> Iterator[NameBreak]:
    old, new = pair.old, pair.new
    losers: dict[tuple[str, NameKind, bool], dict[str, Loss]] = defaultdict(dict)
    for header, loss in _losses(old, new):
        kind: NameKind = "forward_only"
        if not loss.only_definition:
            may_exist = new.anywhere(loss.name).declaration or loss.was.file in pair.hidden_files
            kind = "not_included" if may_exist else "removed"
        losers[loss.name, kind, loss.doubt is None][header] = loss
    for (name, kind, is_sure), losses in losers.items():
        headers = sorted(losses, key=lambda path: (path not in old.public, path))
        doubt = losses[headers[0]].doubt
        yield NameBreak(
            name,
            kind,
            "breaks" if is_sure else "cannot_tell",
            headers[0] in old.public and _is_offered(old, name),
            tuple(headers),
            _declarers(old, name),
            _declarers(new, name),
            NameDoubt.of(doubt) if doubt else None,
        )


def _losses(old: Providers, new: Providers) -> Iterator[tuple[str, Loss]]:
    """Each header of both versions, with each name that it loses.

    Only the names that a file dropped, or whose file is less surely reached, are worth asking for,
    and of those only the ones that have not just moved to another file within reach.
    """
    was, now = _offers(old), _offers(new)
    dropped = {path: offers - now.get(path, set()) for path, offers in was.items()}
    homes = defaultdict(set)
    for path, offers in now.items():
        for offer in offers:
            homes[offer].add(path)
    for header in sorted(filter(is_header, was.keys() & new.index.number.keys())):
        before, after = old.through([header]), new.through([header])
        suspects: set[str] = set()
        for path in was.keys() & before.files:
            is_kept = path in after.surely or (
                path in after.perhaps and _condition(after, path) == _condition(before, path)
            )
            offers = (dropped if is_kept else was)[path]
            suspects.update(each[0] for each in offers if homes[each].isdisjoint(after.surely))
        losses = (lost(before, after, name) for name in sorted(suspects))
        yield from ((header, loss) for loss in losses if loss)


def _condition(provided: Provided, path: str) -> tuple[bool, str | None]:
    doubt = provided.doubt_about_file(path)
    return doubt is None, doubt.condition if doubt else None


def _offers(providers: Providers) -> dict[str, set[tuple[str, bool, str | None]]]:
    """Per file, what must stay the same for each of its names to be provided as before."""
    return {
        path: {
            (found.name, found.forward, None if found.taken else found.condition or "")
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
