"""What a header brings in with one version and not with the other, and which include is why."""

from collections.abc import Callable, Iterator, Mapping

import msgspec

from crawler.analysis.index import Index
from crawler.analysis.walks import bit_set, closures, members_of
from crawler.model.paths import is_source_file


class AffectedHeader(msgspec.Struct, frozen=True):
    header: str
    files: tuple[str, ...]
    """External headers are written as `<name>`."""


class Effect(msgspec.Struct, frozen=True):
    include: tuple[str, str]
    """The include that was removed or added. It may name an external header."""
    headers: tuple[AffectedHeader, ...]


class _Side:
    """One version, renumbered so that a file has the same bit in both."""

    def __init__(self, index: Index, names: list[str], number: dict[str, int], externals: bool):
        own = [number[name] for name in names]
        self.files = set(own)
        self.edges: list[set[int]] = [set() for _ in number]
        for source, targets in enumerate(index.includes):
            self.edges[own[source]] = {own[target] for target in targets}
        for external in (index.graph.externals or ()) if externals else ():
            self.edges[own[index.number[external.source]]].add(number[f"<{external.name}>"])
        self.reach = closures([sorted(targets) for targets in self.edges])
        self.doubtful = bit_set(own[n] for n in index.unsettled | index.shown_to_reach.keys())


class Effects:
    def __init__(
        self, old: Index, new: Index, moves: Mapping[str, str], is_under: Callable[[str], bool]
    ) -> None:
        old_names = [moves.get(path, path) for path in old.paths]
        lists = (old.graph.externals, new.graph.externals)
        has_externals = None not in lists
        outside = {f"<{e.name}>" for found in lists if has_externals for e in found or ()}
        self._names = sorted({*old_names, *new.paths, *outside})
        number = {name: position for position, name in enumerate(self._names)}
        self._old = _Side(old, old_names, number, has_externals)
        self._new = _Side(new, new.paths, number, has_externals)
        self._headers = [
            file
            for file in sorted(self._old.files & self._new.files)
            if not is_source_file(self._names[file]) and is_under(self._names[file])
        ]

    def lost(self) -> tuple[Effect, ...]:
        return self._only_in(self._old, self._new)

    def gained(self) -> tuple[Effect, ...]:
        return self._only_in(self._new, self._old)

    def undetermined(self) -> tuple[str, ...]:
        """Headers that seem to differ, but reach a file whose includes are unsettled."""
        return tuple(
            self._names[header]
            for header in self._headers
            if any(
                one.reach[header] & ~other.reach[header] and other.reach[header] & other.doubtful
                for one, other in ((self._old, self._new), (self._new, self._old))
            )
        )

    def _only_in(self, one: _Side, other: _Side) -> tuple[Effect, ...]:
        changed = {file: one.edges[file] - other.edges[file] for file in one.files}
        changed_bits = bit_set(file for file, targets in changed.items() if targets)
        groups: dict[tuple[int, int], list[AffectedHeader]] = {}
        for header in self._headers:
            extra = one.reach[header] & ~other.reach[header]
            if not extra or other.reach[header] & other.doubtful:
                continue
            # Each chain to an extra file leaves what both versions reach by a changed include.
            for source in members_of(one.reach[header] & other.reach[header] & changed_bits):
                for target in changed[source]:
                    if bits := one.reach[target] & extra:
                        affected = AffectedHeader(self._names[header], tuple(self._named(bits)))
                        groups.setdefault((source, target), []).append(affected)
        widest_first = sorted(groups, key=lambda include: (-len(groups[include]), include))
        return tuple(
            Effect((self._names[source], self._names[target]), tuple(groups[source, target]))
            for source, target in widest_first
        )

    def _named(self, bits: int) -> Iterator[str]:
        return map(self._names.__getitem__, members_of(bits))
