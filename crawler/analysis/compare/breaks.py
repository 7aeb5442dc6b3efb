"""The headers and names that a release took from its users, why, and what to include instead."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec

from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.compare.declarations import DeclarationBreak, declaration_breaks
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.matching import Evidence, NamesPair
from crawler.analysis.graph.public import is_header, is_internal_name, prominence
from crawler.analysis.symbols.lost import Loss, lost
from crawler.analysis.symbols.provides import NameDoubt, Provided, Providers
from crawler.cpp.spellings import Spellings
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


EditKind = Literal["deleted", "moved", "include_dropped"]
LostPart = Literal["declaration", "definition", "forward_declaration"]
_MOST_SUCCESSORS = 3


class NameCause(msgspec.Struct, frozen=True, kw_only=True):
    """One edit that took a name from some headers."""

    name: str
    verdict: Literal["breaks", "cannot_tell"]
    public: bool
    headers: tuple[str, ...]
    lost: LostPart
    """`definition` leaves `class Name;` behind, and `forward_declaration` was only that."""
    edit: EditKind
    """`moved` is any other edit after which the library still has the name."""
    file: str
    """The header that declared the name, or the one that dropped an include."""
    dropped: str | None = None
    """The file that `file` no longer includes."""
    fix: str | None = None
    """The header that provides it now, as a user spells it."""
    alias_of: str | None = None
    """What to write instead, if the name is or was an alias: `using Name = Other;`."""


class Successor(msgspec.Struct, frozen=True):
    """What to include in place of a public header that is gone or deprecated."""

    header: str
    includes: tuple[str, ...]
    """As a user spells them."""
    message: str | None = None
    """The deprecation message that a removed header had."""
    is_inferred: bool = False
    """It is an unlisted header, which the gone one's includers have taken up in its place."""


class _Edit(NamedTuple):
    """What `NameCause` says of the edit. Headers that share it share a cause."""

    lost: LostPart
    kind: EditKind
    file: str
    dropped: str | None


class Causes:
    """Explains the losses between two versions whose paths are aligned."""

    def __init__(self, before: Providers, after: Providers, moves: Mapping[str, str]) -> None:
        self._before = before
        self._after = after
        self._moves = moves
        paths = [file.path for file in after.graph.files]
        self._spellings = Spellings(paths)
        self._build_folder = posixpath.commonprefix(paths).rpartition("/")[0]

    def of_names(
        self, breaks: Iterable[NameBreak], effects: Iterable[Effect]
    ) -> Iterator[NameCause]:
        """`effects` are the dropped includes. Of several that explain a loss, the first counts."""
        drops: defaultdict[str, list[tuple[Effect, tuple[str, ...]]]] = defaultdict(list)
        for effect in effects:
            for affected in effect.headers:
                drops[affected.header].append((effect, affected.files))
        public = self._before.public
        for each in breaks:
            by_edit: defaultdict[_Edit, list[str]] = defaultdict(list)
            for header in sorted(each.headers, key=lambda h: prominence(h, h in public)):
                by_edit[self._edit(each, header, drops[header])].append(header)
            for edit, headers in by_edit.items():
                yield NameCause(
                    name=each.name,
                    verdict=each.verdict,
                    public=each.public and not self._before.public.isdisjoint(headers),
                    headers=tuple(headers),
                    lost=edit.lost,
                    edit=edit.kind,
                    file=edit.file,
                    dropped=edit.dropped,
                    fix=self._fix(each.name, edit, headers[0]) if each.public else None,
                    alias_of=self._alias_of(each.name),
                )

    def _edit(
        self, each: NameBreak, header: str, drops: Iterable[tuple[Effect, tuple[str, ...]]]
    ) -> _Edit:
        needs_definition = each.kind == "forward_only"
        had = self._before.through([header]).find(each.name, defined=needs_definition)
        home = had.file or header
        lost: LostPart = "definition" if needs_definition else "declaration"
        if had.declaration and had.declaration.forward:
            lost = "forward_declaration"
        elsewhere = self._after.anywhere(each.name, defined=needs_definition).declaration
        if each.kind == "removed" or (needs_definition and elsewhere is None):
            return _Edit(lost, "deleted", home, None)
        for effect, files in drops:
            if self._moves.get(home, home) in files:
                return _Edit(lost, "include_dropped", *effect.include)
        return _Edit(lost, "moved", home, None)

    def _fix(self, name: str, edit: _Edit, header: str) -> str | None:
        """The dropped include itself is best, since one line then restores all that it gave."""
        defined = self._before.through([header]).find(name, defined=True).declaration is not None
        dropped = edit.dropped if edit.dropped and self.can_include(edit.dropped) else None
        if dropped and self._after.through([dropped]).find(name, defined=defined).answer == "sure":
            return self.spelling(dropped)
        return self._header_for(name, defined=defined)

    def _header_for(self, name: str, *, defined: bool = True) -> str | None:
        best = next(filter(self.can_include, self._after.offering(name, defined=defined)), None)
        return best and self.spelling(best)

    def _alias_of(self, name: str) -> str | None:
        now, was = (
            [found.target for _, found in providers.declared(name) if found.kind == "alias"]
            for providers in (self._after, self._before)
        )
        if now and was:
            return None
        targets = (target for target in (*now, *was) if target and target != name)
        return next((target for target in targets if self._after.declared(target)), None)

    def successor(self, gone: HeaderBreak) -> Successor:
        """The headers that a deprecation message names, or else those that took over the names."""
        warning = self._before.of(gone.header).deprecation
        message = gone.message or (warning.message if warning and warning.taken else None)
        includes = [self.spelling(path) for path in self._named_in(message or "")]
        if not includes and gone.to and self.can_include(gone.to):
            includes = [self.spelling(gone.to)]
        if not includes and gone.kind == "removed":
            names = (
                found.name
                for found in self._before.of(gone.header).declarations
                if found.kind not in (*UNNAMED, "namespace") and not found.forward
            )
            homes = (self._header_for(name) for name in names if not is_internal_name(name))
            includes = list(filter(None, homes))
        swapped = [] if includes or gone.kind != "removed" else self._swapped_in(gone.header)
        unique = tuple(dict.fromkeys(includes or swapped))[:_MOST_SUCCESSORS]
        return Successor(gone.header, unique, None if gone.message else message, bool(swapped))

    def _swapped_in(self, header: str) -> list[str]:
        """The unlisted header that a gone one's public includers now have, if there is just one."""
        index = self._before.index
        includers = self._before.public.intersection(
            index.names(index.includers[index.number[header]])
        )
        had, have = (
            {
                e.name
                for e in side.graph.named_externals
                if e.kind == "unlisted" and e.source in includers
            }
            for side in (self._before, self._after)
        )
        return list(have - had) if len(have - had) == 1 else []

    def _named_in(self, message: str) -> Iterator[str]:
        for word in re.findall(r"[\w./+-]+\.\w+", message):
            fitting = [path for path in self._after.public if f"/{path}".endswith(f"/{word}")]
            if len(fitting) == 1 and self.can_include(fitting[0]):
                yield fitting[0]

    def can_include(self, path: str) -> bool:
        """Whether a user may be told to include a file of the newer version."""
        names = self._after.of(path)
        is_deprecated = names.deprecation is not None and names.deprecation.taken
        is_public = path in self._after.public and is_header(path)
        return is_public and not is_deprecated and not names.refuses_alone

    def spelling(self, path: str) -> str:
        spelled = self._spellings.spelling_of(path)
        return spelled.removeprefix(f"{self._build_folder}/") if spelled[0] == "/" else spelled

    def fix_for(self, effect: Effect) -> str | None:
        target = effect.include[1]
        if target.startswith("<"):
            return target[1:-1]
        return self.spelling(target) if self.can_include(target) else None
