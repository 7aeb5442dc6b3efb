"""What changed between versions. What either side does not know is never a change."""

from collections.abc import Iterable, Iterator

import msgspec

from crawler.aggregate.merge import in_version_order
from crawler.analysis.compare.align import aligned, probable_moves
from crawler.analysis.compare.effects import Effect, Effects
from crawler.analysis.index import Index
from crawler.analysis.names import resolve_name, under_folder
from crawler.model.graph import Graph
from crawler.text import counted

Pair = tuple[str, str]


class Diff(msgspec.Struct, frozen=True, kw_only=True):
    old: str
    new: str
    files_added: tuple[str, ...]
    files_removed: tuple[str, ...]
    files_moved: tuple[Pair, ...]
    """Removed and added files that go by the same name. A site does not record moves."""
    includes_added: tuple[Pair, ...]
    includes_removed: tuple[Pair, ...]
    externals_added: tuple[str, ...] | None
    """None unless every page of both versions was read."""
    externals_removed: tuple[str, ...] | None
    no_longer_brings_in: tuple[Effect, ...]
    newly_brings_in: tuple[Effect, ...]
    undetermined: tuple[Pair, ...]
    """Includes that one version proves, and the other neither proves nor rules out."""
    undetermined_headers: tuple[str, ...]
    """Headers of which it cannot be told whether they bring in the same files."""
    unsettled: tuple[str, ...]
    """Files whose includes either version leaves unsettled, so that changes may be missed."""
    warnings: tuple[str, ...]

    @property
    def has_changes(self) -> bool:
        return any(
            (
                self.files_added,
                self.files_removed,
                self.includes_added,
                self.includes_removed,
                self.externals_added,
                self.externals_removed,
                self.no_longer_brings_in,
                self.newly_brings_in,
            )
        )


class HistoryRow(msgspec.Struct, frozen=True):
    """A file in one version. Changes are since the row before."""

    version: str
    status: str
    """The file's status, or `absent`."""
    includes: tuple[str, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    undetermined: tuple[str, ...]


class History(msgspec.Struct, frozen=True):
    file: str
    rows: tuple[HistoryRow, ...]


def diff(old: Graph, new: Graph, *, under: str | None = None) -> Diff:
    """Compare two versions. `under` keeps to the files of one folder, and their includes."""
    old, prefixes = aligned(old, new)
    before, after = Index(old), Index(new)
    is_under = under_folder(under, [*before.paths, *after.paths])
    removed = sorted(before.number.keys() - after.number.keys())
    added = sorted(after.number.keys() - before.number.keys())
    moves = probable_moves(removed, added)
    gone, maybe_gone = _only_in(before, after, filter(is_under, before.paths))
    come, maybe_come = _only_in(after, before, filter(is_under, after.paths))
    effects = Effects(before, after, moves, is_under)

    externals_added = externals_removed = None
    if old.externals is not None and new.externals is not None:
        was, now = ({e.name for e in g.externals or () if is_under(e.source)} for g in (old, new))
        externals_added, externals_removed = tuple(sorted(now - was)), tuple(sorted(was - now))
    return Diff(
        old=before.version,
        new=after.version,
        files_added=tuple(filter(is_under, added)),
        files_removed=tuple(filter(is_under, removed)),
        files_moved=tuple(move for move in sorted(moves.items()) if any(map(is_under, move))),
        includes_added=tuple(sorted(come)),
        includes_removed=tuple(sorted(gone)),
        externals_added=externals_added,
        externals_removed=externals_removed,
        no_longer_brings_in=effects.lost(),
        newly_brings_in=effects.gained(),
        undetermined=tuple(sorted(maybe_gone + maybe_come)),
        undetermined_headers=effects.undetermined(),
        unsettled=tuple(
            sorted(filter(is_under, {*before.unsettled_files(), *after.unsettled_files()}))
        ),
        warnings=tuple(_warnings(before, after, prefixes)),
    )


def _only_in(one: Index, other: Index, sources: Iterable[str]) -> tuple[list[Pair], list[Pair]]:
    """Includes of `one` that `other` surely lacks, and those that it may lack."""
    sure: list[Pair] = []
    unsure: list[Pair] = []
    for source in sources:
        twin = other.number.get(source)
        kept = set() if twin is None else set(other.names(other.includes[twin]))
        open_ = set() if twin is None else set(other.names(other.possible.get(twin, ())))
        for target in one.names(one.includes[one.number[source]]):
            if target not in kept:
                is_unsure = twin in other.unbounded or target in open_
                (unsure if is_unsure else sure).append((source, target))
    return sure, unsure


def _warnings(before: Index, after: Index, prefixes: Pair | None) -> Iterator[str]:
    first, second = before.graph.versions[0], after.graph.versions[0]
    if first.generator != second.generator:
        yield (
            f"The generators differ ({first.generator or 'unknown'}, then "
            f"{second.generator or 'unknown'}), so some changes may be Doxygen's own."
        )
    if prefixes:
        was, now = (prefix or "(none)" for prefix in prefixes)
        yield f"The path prefix changed from {was} to {now}; paths are shown with the new one."
    for index in (before, after):
        if index.unsettled:
            count = counted(len(index.unsettled), "file")
            yield f"{index.version} leaves {count} unsettled; changes there may be missed."


def history(graphs: Iterable[Graph], file: str) -> History:
    """The direct includes of `file` in each version, oldest first."""
    ordered = in_version_order(graphs)
    for position in range(len(ordered) - 2, -1, -1):
        ordered[position] = aligned(ordered[position], ordered[position + 1])[0]
    indexes = [Index(graph) for graph in ordered]
    paths = sorted({path for index in indexes for path in index.paths})
    path = resolve_name(file, paths, "any of these versions")
    rows = []
    for before, index in zip([None, *indexes], indexes, strict=False):
        number = index.number.get(path)
        come, maybe_come = _changes(index, before, path)
        gone, maybe_gone = _changes(before, index, path)
        rows.append(
            HistoryRow(
                index.version,
                "absent" if number is None else index.graph.files[number].status,
                () if number is None else index.names(index.includes[number]),
                come,
                gone,
                tuple(sorted(maybe_come + maybe_gone)),
            )
        )
    return History(path, tuple(rows))


def _changes(one: Index | None, other: Index | None, path: str) -> list[tuple[str, ...]]:
    if one is None or other is None or path not in one.number:
        return [(), ()]
    return [tuple(target for _, target in pairs) for pairs in _only_in(one, other, [path])]
