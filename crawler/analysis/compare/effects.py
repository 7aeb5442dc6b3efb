"""What a header brings in with one version and not with the other, and which include is why."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.contrast import Pair
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set, closures, members_of
from crawler.model.paths import is_source_file


class AffectedHeader(msgspec.Struct, frozen=True):
    """A header, and what it loses or gains."""

    header: str
    files: tuple[str, ...]
    """External headers are written as `<name>`."""
    public: bool = False


class Effect(msgspec.Struct, frozen=True):
    """A changed include, and the headers whose reach it changes."""

    include: tuple[str, str]
    """The include that was removed or added. It may name an external header."""
    headers: tuple[AffectedHeader, ...]
    fix: str | None = None
    """For a removed include: how a user spells it, if it can still be included."""


def effects_on(effects: Iterable[Effect], is_wanted: Callable[[str], bool]) -> tuple[Effect, ...]:
    """The effects on some headers only. The include that affects most of them comes first."""
    kept = (
        replace(effect, headers=headers)
        for effect in effects
        if (headers := tuple(each for each in effect.headers if is_wanted(each.header)))
    )
    return tuple(sorted(kept, key=lambda effect: (-len(effect.headers), effect.include)))


class _Reach:
    """What each file of one version reaches, as bit sets that both versions number alike."""

    def __init__(self, index: Index, number: Mapping[str, int], unseen: Iterable[Pair]) -> None:
        """`unseen` are includes that only the other version proves, and this one may hide."""
        own = [number.get(name) for name in index.nodes]
        self.files = {number[path] for path in index.paths}
        size = max(number.values(), default=-1) + 1

        def renumbered(edges: Iterable[Sequence[int]]) -> list[set[int]]:
            result: list[set[int]] = [set() for _ in range(size)]
            for path, targets in zip(index.paths, edges, strict=False):
                result[number[path]] = {n for t in targets if (n := own[t]) is not None}
            return result

        self.edges, self.hinted_edges = renumbered(index.edges), renumbered(index.hinted_edges)
        self.open_ended = bit_set(number[index.paths[file]] for file in index.open_ended)
        self.unread = bit_set(number[index.paths[file]] for file in index.unread)
        for source, target in unseen:
            if target in number:
                self.hinted_edges[number[source]].add(number[target])
        self.reach = closures([*map(list, self.edges)])
        has_hints = self.hinted_edges != self.edges
        self.may_reach = closures([*map(list, self.hinted_edges)]) if has_hints else self.reach


class Effects:
    """Compares the reach of each header that both versions have."""

    def __init__(
        self,
        versions: tuple[Index, Index],
        unseen: tuple[Iterable[Pair], Iterable[Pair]],
        moves: Mapping[str, str],
        public: Set[str],
    ) -> None:
        """`unseen` holds, for each version, the other's includes that it may have too."""
        old, new = versions
        has_externals = old.graph.externals is not None and new.graph.externals is not None
        outside = {*old.kinds, *new.kinds} if has_externals else set()
        self._names = sorted({*(moves.get(path, path) for path in old.paths), *new.paths, *outside})
        number = {name: position for position, name in enumerate(self._names)}
        self._externals = bit_set(number[name] for name in outside)
        number |= {source: number[target] for source, target in moves.items()}
        self._old, self._new = _Reach(old, number, unseen[0]), _Reach(new, number, unseen[1])
        self._public = {number[path] for path in public}
        self._headers = [
            file
            for file in sorted(self._old.files & self._new.files)
            if not is_source_file(self._names[file])
        ]

    def lost(self, *, sure: bool = True) -> tuple[Effect, ...]:
        """With `sure=False`: losses that an unlisted header or unsettled file may make up for."""
        return self._only_in(self._old, self._new, sure)

    def gained(self, *, sure: bool = True) -> tuple[Effect, ...]:
        return self._only_in(self._new, self._old, sure)

    def undetermined(self) -> tuple[str, ...]:
        """Headers that reach less in one version, whose site may only fail to show the rest."""
        return tuple(
            self._names[header]
            for header in self._headers
            if any(
                one.reach[header] & ~other.reach[header] != self._extra(header, one, other, True)
                for one, other in ((self._old, self._new), (self._new, self._old))
            )
        )

    def _extra(self, header: int, one: _Reach, other: _Reach, sure: bool) -> int:
        may_reach = other.may_reach[header]
        if sure == bool(may_reach & other.open_ended):
            return 0
        unnamed = self._externals if may_reach & other.unread else 0
        return one.reach[header] & ~may_reach & ~unnamed

    def _only_in(self, one: _Reach, other: _Reach, sure: bool) -> tuple[Effect, ...]:
        changed = {file: one.edges[file] - other.hinted_edges[file] for file in one.files}
        changed_bits = bit_set(file for file, targets in changed.items() if targets)
        groups: dict[tuple[int, int], list[AffectedHeader]] = {}
        named: dict[int, tuple[str, ...]] = {}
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
                        if bits not in named:
                            named[bits] = tuple(self._names[n] for n in members_of(bits))
                        affected = AffectedHeader(name, named[bits], is_public)
                        groups.setdefault((source, target), []).append(affected)
        widest_first = sorted(groups, key=lambda include: (-len(groups[include]), include))
        return tuple(
            Effect((self._names[source], self._names[target]), tuple(groups[source, target]))
            for source, target in widest_first
        )
