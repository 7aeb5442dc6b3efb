"""Finds the headers and names that a release took from its users, and what to include instead.

After the result types come two parts. `breaks_between` finds what is lost. `Causes` then explains
each loss by the edit that caused it, and suggests a header to include.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec

from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.compare.declarations import DeclarationBreak, declaration_breaks
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.matching import Evidence
from crawler.analysis.graph.public import is_header, is_internal_name, prominence
from crawler.analysis.graph.typed_paths import unbracketed
from crawler.analysis.symbols.lost import Loss, find_loss
from crawler.analysis.symbols.provides import NameDoubt, Provided, Providers, definitions_in
from crawler.cpp.spellings import Spellings
from crawler.model.graph import Graph
from crawler.model.names import UNNAMED_KINDS, Declaration
from crawler.model.paths import is_source_file

NameKind = Literal["not_included", "forward_only", "removed"]
"""How a name is lost.

- `not_included`: the library may still have it, but these headers no longer bring it in.
- `forward_only`: only a forward declaration is left.
- `removed`: no header declares it any more.
"""
EditKind = Literal["deleted", "moved", "include_dropped"]
LostPart = Literal["declaration", "definition", "forward_declaration"]
_MAX_SUCCESSORS = 3
_Offer = tuple[str, bool, str | None]
"""What must stay the same for a file to provide a name as before.

That is the name, whether it is only forward-declared, and its condition unless that is taken.
"""
_Drop = tuple[Effect, tuple[str, ...]]
"""A removed include, and the files that one header loses by it."""


class HeaderBreak(msgspec.Struct, frozen=True):
    """A header that users can no longer include as they did.

    An `unlisted` one left the site but is still included, so it is not known to be gone.
    """

    header: str
    public: bool
    kind: Literal["removed", "moved", "unlisted", "deprecated"]
    to: str | None = None
    """The new path of a moved header. `evidence` says what suggests the move."""
    evidence: tuple[Evidence, ...] = ()
    message: str | None = None
    """The warning that a deprecated header gives."""


class NameBreak(msgspec.Struct, frozen=True):
    """A name that some headers provided, and no longer do."""

    name: str
    kind: NameKind
    verdict: Literal["breaks", "cannot_tell"]
    public: bool
    """Whether a public header lost it, and its namespace and spelling do not mark it internal."""
    headers: tuple[str, ...]
    """The headers that exist in both versions and lost the name, public ones first."""
    declared_in: tuple[str, ...]
    """The headers that declared the name in the old version."""
    now_in: tuple[str, ...]
    """The headers that declare the name in the new version."""
    doubt: NameDoubt | None = None


class Breaks(msgspec.Struct, frozen=True):
    """Everything that may break a user's code, public headers and names first.

    Behaviour is not compared.
    """

    headers: tuple[HeaderBreak, ...]
    names: tuple[NameBreak, ...]
    names_compared: bool
    """Whether names and declarations were compared, which needs listings of both versions."""
    declarations: tuple[DeclarationBreak, ...] = ()


class NameCause(msgspec.Struct, frozen=True, kw_only=True):
    """One edit that took a name from some headers."""

    name: str
    verdict: Literal["breaks", "cannot_tell"]
    public: bool
    headers: tuple[str, ...]
    lost: LostPart
    """What the headers lost.

    With `definition`, `class Name;` is left. With `forward_declaration`, that was all they had.
    """
    edit: EditKind
    """`deleted`, `include_dropped`, or `moved` for any other edit that keeps the name."""
    file: str
    """The header that declared the name, or the one that dropped an include."""
    dropped: str | None = None
    """The file that `file` no longer includes."""
    fix: str | None = None
    """The header that provides the name now, as a user spells it."""
    alias_of: str | None = None
    """What to write instead, if the name is or was an alias, as in `using Name = Other;`."""


class Successor(msgspec.Struct, frozen=True):
    """What to include in place of a public header that is gone or deprecated."""

    header: str
    includes: tuple[str, ...]
    """The headers to include, as a user spells them."""
    message: str | None = None
    """The deprecation message that a removed header had."""
    is_inferred: bool = False
    """Whether `includes` is a guess: an unlisted header to which the includers have switched."""


class _Edit(NamedTuple):
    """The edit behind one header's loss. Headers with the same edit share a `NameCause`."""

    lost: LostPart
    kind: EditKind
    file: str
    dropped: str | None


def breaks_between(pair: VersionPair) -> Breaks:
    """Return the lost headers and, if both versions have names, the lost names and declarations."""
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
            warning = new.deprecation_of(path)
            if warning and path in old.names.files and not old.deprecation_of(path):
                yield HeaderBreak(path, public, "deprecated", message=warning.message)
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
            may_exist = new.anywhere(loss.name).declaration or loss.before.file in pair.hidden_files
            kind = "not_included" if may_exist else "removed"
        losers[loss.name, kind, loss.doubt is None][header] = loss
    for (name, kind, is_sure), losses in losers.items():
        headers = sorted(losses, key=lambda path: (path not in old.public, path))
        doubt = losses[headers[0]].doubt
        yield NameBreak(
            name=name,
            kind=kind,
            verdict="breaks" if is_sure else "cannot_tell",
            public=headers[0] in old.public and _is_for_users(old, name),
            headers=tuple(headers),
            declared_in=_declarers(old, name),
            now_in=_declarers(new, name),
            doubt=NameDoubt.of(doubt) if doubt else None,
        )


def _losses(old: Providers, new: Providers) -> Iterator[tuple[str, Loss]]:
    """Yield each header that both versions have, with each name that it loses.

    Asking about every name would be slow. So a name is a suspect only if its file dropped it or is
    less surely reached, and if it has not just moved to another file within reach.
    """
    old_offers, new_offers = _offers_by_file(old), _offers_by_file(new)
    dropped = {path: offers - new_offers.get(path, set()) for path, offers in old_offers.items()}
    new_files_of = defaultdict(set)
    for path, offers in new_offers.items():
        for offer in offers:
            new_files_of[offer].add(path)
    for header in sorted(filter(is_header, old_offers.keys() & new.index.number.keys())):
        before, after = old.through([header]), new.through([header])
        suspects: set[str] = set()
        for path in old_offers.keys() & before.files:
            is_still_reached = path in after.surely or (
                path in after.perhaps
                and _reach_condition(after, path) == _reach_condition(before, path)
            )
            offers = dropped[path] if is_still_reached else old_offers[path]
            for offer in offers:
                if new_files_of[offer].isdisjoint(after.surely):
                    name, _, _ = offer
                    suspects.add(name)
        for name in sorted(suspects):
            if loss := find_loss(before, after, name):
                yield header, loss


def _reach_condition(provided: Provided, path: str) -> tuple[bool, str | None]:
    """Return whether `path` is surely reached and, if it is not, under which condition."""
    doubt = provided.doubt_about_file(path)
    return doubt is None, doubt.condition if doubt else None


def _offers_by_file(providers: Providers) -> dict[str, set[_Offer]]:
    def offer(found: Declaration) -> _Offer:
        condition = None if found.taken else (found.condition or "")
        return found.name, found.forward, condition

    return {
        path: {
            offer(found)
            for found in file.declarations
            if found.kind not in UNNAMED_KINDS and found.kind != "namespace"
        }
        for path, file in providers.names.files.items()
    }


def _is_for_users(providers: Providers, name: str) -> bool:
    """Whether a name is meant for users. A class that no header defines is only mentioned."""
    places = (found for path, found in providers.declared(name) if not is_source_file(path))
    return not is_internal_name(name) and not all(found.forward for found in places)


def _declarers(providers: Providers, name: str) -> tuple[str, ...]:
    """Return the headers that define a name or, if none does, those that declare it."""
    places = [(path, found) for path, found in providers.declared(name) if not is_source_file(path)]
    defining = {path for path, found in places if not found.forward}
    return tuple(sorted(defining or {path for path, _ in places}))


class Causes:
    """Explains the losses between two aligned versions. `moves` maps old paths to new ones."""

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
        """Yield the causes of the lost names in `breaks`.

        `effects` are the removed includes. If several explain a loss, the first one counts.
        """
        drops: defaultdict[str, list[_Drop]] = defaultdict(list)
        for effect in effects:
            for affected in effect.headers:
                drops[affected.header].append((effect, affected.files))
        public = self._before.public
        for name_break in breaks:
            by_edit: defaultdict[_Edit, list[str]] = defaultdict(list)
            for header in sorted(name_break.headers, key=lambda h: prominence(h, h in public)):
                by_edit[self._edit_behind(name_break, header, drops[header])].append(header)
            for edit, headers in by_edit.items():
                fix = self._fix(name_break.name, edit, headers[0]) if name_break.public else None
                yield NameCause(
                    name=name_break.name,
                    verdict=name_break.verdict,
                    public=name_break.public and not public.isdisjoint(headers),
                    headers=tuple(headers),
                    lost=edit.lost,
                    edit=edit.kind,
                    file=edit.file,
                    dropped=edit.dropped,
                    fix=fix,
                    alias_of=self._alias_of(name_break.name),
                )

    def _edit_behind(self, name_break: NameBreak, header: str, drops: Iterable[_Drop]) -> _Edit:
        """Return the edit that took a name from `header`. `drops` are those that affect it."""
        name, needs_definition = name_break.name, name_break.kind == "forward_only"
        provision = self._before.through([header]).find(name, defined=needs_definition)
        declaring_file = provision.file or header
        part: LostPart = "definition" if needs_definition else "declaration"
        if provision.declaration and provision.declaration.forward:
            part = "forward_declaration"
        elsewhere = self._after.anywhere(name, defined=needs_definition).declaration
        if name_break.kind == "removed" or (needs_definition and elsewhere is None):
            return _Edit(part, "deleted", declaring_file, None)
        for effect, files in drops:
            if self._moves.get(declaring_file, declaring_file) in files:
                return _Edit(part, "include_dropped", *effect.include)
        return _Edit(part, "moved", declaring_file, None)

    def _fix(self, name: str, edit: _Edit, header: str) -> str | None:
        """Return the spelling of a header that restores `name` for the users of `header`.

        The dropped include itself is best, since one line then restores all that it gave.
        """
        defined = self._before.through([header]).find(name, defined=True).declaration is not None
        dropped = edit.dropped if edit.dropped and self._can_include(edit.dropped) else None
        if dropped and self._after.through([dropped]).find(name, defined=defined).answer == "sure":
            return self._spelling(dropped)
        return self._header_for(name, defined=defined)

    def _header_for(self, name: str, *, defined: bool = True) -> str | None:
        """Return the spelling of the best public header that now provides `name`, if any does."""
        best = next(filter(self._can_include, self._after.offering(name, defined=defined)), None)
        return self._spelling(best) if best else None

    def _alias_of(self, name: str) -> str | None:
        """Return what `name` stands for, if it is an alias in just one version and that exists."""

        def alias_targets(providers: Providers) -> list[str | None]:
            return [found.target for _, found in providers.declared(name) if found.kind == "alias"]

        new_targets, old_targets = alias_targets(self._after), alias_targets(self._before)
        if new_targets and old_targets:
            return None
        for target in new_targets or old_targets:
            if target and target != name and self._after.declared(target):
                return target
        return None

    def successor(self, gone: HeaderBreak) -> Successor:
        """Return what to include in place of a header that is removed, moved or deprecated.

        That is the first of these to exist: the headers that its deprecation message names, its
        new path, the headers that now have its names, or the header that its includers switched to.
        """
        old_warning = self._before.deprecation_of(gone.header)
        old_message = old_warning.message if old_warning else None
        message = gone.message or old_message or ""
        includes = [self._spelling(path) for path in self._headers_named_in(message)]
        if not includes and gone.to and self._can_include(gone.to):
            includes = [self._spelling(gone.to)]
        if not includes and gone.kind == "removed":
            names = (found.name for found in definitions_in(self._before.of(gone.header)))
            headers = (self._header_for(name) for name in names if not is_internal_name(name))
            includes = list(filter(None, headers))
        is_inferred = False
        if not includes and gone.kind == "removed":
            includes = self._unlisted_replacement(gone.header)
            is_inferred = bool(includes)
        unique = tuple(dict.fromkeys(includes))[:_MAX_SUCCESSORS]
        return Successor(gone.header, unique, None if gone.message else old_message, is_inferred)

    def _unlisted_replacement(self, header: str) -> list[str]:
        """Return the unlisted header that the public includers of a removed `header` newly have.

        The list is empty unless there is exactly one.
        """
        index = self._before.index
        includers = self._before.public.intersection(
            index.names(index.includers[index.number[header]])
        )

        def unlisted_in(graph: Graph) -> set[str]:
            return {
                external.name
                for external in graph.named_externals
                if external.kind == "unlisted" and external.source in includers
            }

        added = unlisted_in(self._after.graph) - unlisted_in(self._before.graph)
        return list(added) if len(added) == 1 else []

    def _headers_named_in(self, message: str) -> Iterator[str]:
        """Yield the public headers of the new version that `message` names unambiguously."""
        for word in re.findall(r"[\w./+-]+\.\w+", message):
            fitting = [path for path in self._after.public if f"/{path}".endswith(f"/{word}")]
            if len(fitting) == 1 and self._can_include(fitting[0]):
                yield fitting[0]

    def _can_include(self, path: str) -> bool:
        """Whether a user may be told to include a file of the new version."""
        after = self._after
        is_public = path in after.public and is_header(path)
        return is_public and not after.deprecation_of(path) and not after.of(path).refuses_alone

    def _spelling(self, path: str) -> str:
        """Return how a user spells a header of the new version in an `#include`."""
        spelled = self._spellings.spelling_of(path)
        if spelled.startswith("/"):
            return spelled.removeprefix(f"{self._build_folder}/")
        return spelled

    def fix_for(self, effect: Effect) -> str | None:
        """Return how a user spells the target of a removed include, if it can be included."""
        _, target = effect.include
        if target.startswith("<"):
            return unbracketed(target)
        return self._spelling(target) if self._can_include(target) else None
