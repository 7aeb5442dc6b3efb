"""Finds the headers that bring in less or more than before, and the include that causes it."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.contrast import Pair
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set, closures, copy_edges, members_of
from crawler.model.paths import is_source_file


class AffectedHeader(msgspec.Struct, frozen=True):
    """A header, and the files that it no longer or newly brings in."""

    header: str
    files: tuple[str, ...]
    """Paths, and the `<name>`s of external headers."""
    public: bool = False


class Effect(msgspec.Struct, frozen=True):
    """A changed include, and the headers whose reach it changes."""

    include: tuple[str, str]
    """The include that was removed or added. It may name an external header."""
    headers: tuple[AffectedHeader, ...]
    fix: str | None = None
    """For a removed include: how a user spells its target, if that can still be included."""


def effects_on(effects: Iterable[Effect], is_wanted: Callable[[str], bool]) -> tuple[Effect, ...]:
    """Narrow `effects` to the wanted headers. The include that affects the most comes first."""
    kept = []
    for effect in effects:
        headers = tuple(affected for affected in effect.headers if is_wanted(affected.header))
        if headers:
            kept.append(replace(effect, headers=headers))
    return tuple(sorted(kept, key=lambda effect: (-len(effect.headers), effect.include)))


class _Reach:
    """What each file of one version reaches, as bit sets that both versions number alike."""

    def __init__(self, index: Index, number: Mapping[str, int], unseen: Iterable[Pair]) -> None:
        """`number` is the shared numbering, which may leave out the external headers.

        `unseen` are the includes that only the other version proves, and that this one may hide.
        """
        shared_number = [number.get(name) for name in index.nodes]
        self.files = {number[path] for path in index.paths}
        size = max(number.values(), default=-1) + 1

        def renumbered(edges: Iterable[Sequence[int]]) -> list[set[int]]:
            result: list[set[int]] = [set() for _ in range(size)]
            for path, targets in zip(index.paths, edges, strict=False):
                renumbered_targets = (shared_number[target] for target in targets)
                result[number[path]] = {node for node in renumbered_targets if node is not None}
            return result

        self.edges, self.hinted_edges = renumbered(index.edges), renumbered(index.hinted_edges)
        self.open_ended = bit_set(number[index.paths[file]] for file in index.open_ended)
        self.unread = bit_set(number[index.paths[file]] for file in index.unread)
        for source, target in unseen:
            if target in number:
                self.hinted_edges[number[source]].add(number[target])
        self.reach = closures(copy_edges(self.edges))
        has_hints = self.hinted_edges != self.edges
        self.may_reach = closures(copy_edges(self.hinted_edges)) if has_hints else self.reach


class Effects:
    """Compares the reach of each header that both versions have."""

    def __init__(
        self,
        versions: tuple[Index, Index],
        unseen: tuple[Iterable[Pair], Iterable[Pair]],
        moves: Mapping[str, str],
        public: Set[str],
    ) -> None:
        """Each pair is for the old version and then the new.

        `unseen` holds, for each version, the other's includes that it may have too. `moves` maps
        old paths to new ones, so that a moved file counts as the same file. `public` has the public
        headers of both versions.
        """
        old, new = versions
        has_externals = old.graph.externals is not None and new.graph.externals is not None
        externals = {*old.kinds, *new.kinds} if has_externals else set()
        self._names = sorted(
            {*(moves.get(path, path) for path in old.paths), *new.paths, *externals}
        )
        number = {name: position for position, name in enumerate(self._names)}
        self._externals = bit_set(number[name] for name in externals)
        number |= {source: number[target] for source, target in moves.items()}
        unseen_in_old, unseen_in_new = unseen
        self._old = _Reach(old, number, unseen_in_old)
        self._new = _Reach(new, number, unseen_in_new)
        self._public = {number[path] for path in public}
        self._headers = [
            file
            for file in sorted(self._old.files & self._new.files)
            if not is_source_file(self._names[file])
        ]

    def lost(self, *, sure: bool = True) -> tuple[Effect, ...]:
        """Return the removed includes that make headers reach less.

        With `sure=False`, return instead the losses that an unlisted header or an unsettled file
        may make up for.
        """
        return self._only_in(self._old, self._new, sure)

    def gained(self, *, sure: bool = True) -> tuple[Effect, ...]:
        """Return the added includes that make headers reach more. `sure` is as in `lost`."""
        return self._only_in(self._new, self._old, sure)

    def undetermined(self) -> tuple[str, ...]:
        """Return the headers that reach less in one version, which may only hide the rest."""

        def has_unsure_extra(header: int, one: _Reach, other: _Reach) -> bool:
            extra = one.reach[header] & ~other.reach[header]
            return extra != self._extra(header, one, other, sure=True)

        return tuple(
            self._names[header]
            for header in self._headers
            if has_unsure_extra(header, self._old, self._new)
            or has_unsure_extra(header, self._new, self._old)
        )

    def _extra(self, header: int, one: _Reach, other: _Reach, sure: bool) -> int:
        """Return the nodes that `header` reaches in `one`, and shows no sign of in `other`.

        They are sure unless the header may lead anywhere in `other`. The result is empty if that
        certainty is not the one that `sure` asks for.
        """
        may_reach = other.may_reach[header]
        is_sure = not may_reach & other.open_ended
        if is_sure != sure:
            return 0
        unread_externals = self._externals if may_reach & other.unread else 0
        return one.reach[header] & ~may_reach & ~unread_externals

    def _only_in(self, one: _Reach, other: _Reach, sure: bool) -> tuple[Effect, ...]:
        """Group what headers reach only in `one` by the include that is to blame."""
        changed = {file: one.edges[file] - other.hinted_edges[file] for file in one.files}
        changed_bits = bit_set(file for file, targets in changed.items() if targets)
        groups: dict[tuple[int, int], list[AffectedHeader]] = {}
        names_of_bits: dict[int, tuple[str, ...]] = {}
        for header in self._headers:
            if not (extra := self._extra(header, one, other, sure)):
                continue
            name, is_public = self._names[header], header in self._public
            # Each chain to an extra file leaves what both versions reach by a changed include.
            # An include whose target still arrives another way is not to blame.
            for source in members_of(one.reach[header] & other.may_reach[header] & changed_bits):
                for target in changed[source]:
                    if extra >> target & 1:
                        bits = one.reach[target] & extra
                        if bits not in names_of_bits:
                            names_of_bits[bits] = tuple(self._names[n] for n in members_of(bits))
                        affected = AffectedHeader(name, names_of_bits[bits], is_public)
                        groups.setdefault((source, target), []).append(affected)
        widest_first = sorted(groups, key=lambda include: (-len(groups[include]), include))
        return tuple(
            Effect((self._names[source], self._names[target]), tuple(groups[source, target]))
            for source, target in widest_first
        )
