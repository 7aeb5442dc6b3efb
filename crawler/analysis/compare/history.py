"""One file's includes, or one external header's includers, from version to version."""

from collections.abc import Iterable, Sequence

import msgspec

from crawler.aggregate.merge import in_version_order
from crawler.analysis.compare.contrast import Contrast, Extra
from crawler.analysis.compare.matching import align, probable_moves
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import resolve_node
from crawler.model.graph import Graph


class HistoryRow(msgspec.Struct, frozen=True):
    """A file in one version. Changes are since the row before."""

    version: str
    status: str
    """The file's status, or `absent`, or `unlisted` where the site may only leave it out."""
    includes: tuple[str, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    undetermined: tuple[str, ...]
    externals: tuple[str, ...] | None = ()
    """As spelled. None if they were not read."""
    externals_added: tuple[str, ...] = ()
    externals_removed: tuple[str, ...] = ()
    includers: tuple[str, ...] = ()
    """For an external header; the changes are then to these."""
    doubts: tuple[Doubt, ...] = ()


class History(msgspec.Struct, frozen=True):
    """A row for each version, oldest first."""

    file: str
    rows: tuple[HistoryRow, ...]
    is_external: bool = False


def history(graphs: Iterable[Graph], file: str) -> History:
    """The direct includes of `file` in each version; for an external `<header>`, its includers."""
    ordered = in_version_order(graphs)
    for position in range(len(ordered) - 2, -1, -1):
        ordered[position] = align(ordered[position], ordered[position + 1]).graph
    indexes = [Index(graph) for graph in ordered]
    paths = sorted({path for index in indexes for path in index.paths})
    outside = {name for index in indexes for name in index.kinds}
    all_read = not any(index.unread for index in indexes)
    name = resolve_node(file, paths, outside, "any of these versions", all_read=all_read)
    is_external = name not in paths
    row = _external_row if is_external else _file_row
    return History(name, tuple(row(indexes, n, name) for n in range(len(indexes))), is_external)


def _file_row(indexes: Sequence[Index], position: int, path: str) -> HistoryRow:
    index = indexes[position]
    come: list[Extra] = []
    gone: list[Extra] = []
    if position:
        before = indexes[position - 1]
        come, gone = _added(before, index, [path]), _removed(before, index, [path])
    file = index.number.get(path)
    is_read = all(
        each.number.get(path) not in each.unread
        for each in indexes[max(position - 1, 0) : position + 1]
    )
    unsure = (e for e in come + gone if not (e.is_sure or e.is_respelled))
    targets = () if file is None else index.edges[file]
    externals = tuple(name[1:-1] for name in index.names(filter(index.is_external, targets)))
    return HistoryRow(
        index.version,
        _absence(indexes, position, path) if file is None else index.graph.files[file].status,
        () if file is None else index.names(index.includes[file]),
        tuple(e.target for e in come if e.is_sure and not e.is_external),
        tuple(e.target for e in gone if e.is_sure and not e.is_external),
        tuple(sorted(e.target for e in unsure if is_read or not e.is_external)),
        None if file in index.unread else externals,
        tuple(e.target[1:-1] for e in come if e.is_sure and e.is_external),
        tuple(e.target[1:-1] for e in gone if e.is_sure and e.is_external),
        doubts=() if file is None else index.doubts_in([file]),
    )


def _absence(indexes: Sequence[Index], position: int, path: str) -> str:
    having = (n for n, index in enumerate(indexes) if path in index.number)
    nearest = min(having, key=lambda n: abs(n - position))
    contrast = _contrast(indexes[nearest], indexes[position], is_newer=nearest > position)
    is_hidden = path in contrast.hidden_files
    return "unlisted" if is_hidden else "absent"


def _external_row(indexes: Sequence[Index], position: int, name: str) -> HistoryRow:
    index = indexes[position]
    come: list[Extra] = []
    gone: list[Extra] = []
    if position:
        before = indexes[position - 1]
        come = [e for e in _added(before, index, _includers(index, name)) if e.target == name]
        gone = [e for e in _removed(before, index, _includers(before, name)) if e.target == name]
    includers, node = _includers(index, name), index.node_number.get(name)
    doubts = tuple(
        gap.doubt
        for gap in index.gaps
        if gap.doubt.file not in includers and (node in gap.targets or gap.source in index.unread)
    )
    return HistoryRow(
        index.version,
        "partial" if doubts else "known" if includers else "absent",
        (),
        tuple(e.source for e in come if e.is_sure),
        tuple(e.source for e in gone if e.is_sure),
        tuple(sorted(e.source for e in come + gone if not e.is_sure)),
        includers=includers,
        doubts=doubts,
    )


def _includers(index: Index, name: str) -> tuple[str, ...]:
    node = index.node_number.get(name)
    return () if node is None else index.names(index.reverse_edges[node])


def _added(before: Index, after: Index, paths: Iterable[str]) -> list[Extra]:
    contrast = _contrast(after, before, is_newer=True)
    return sorted(contrast.includes(path for path in paths if path in after.number))


def _removed(before: Index, after: Index, paths: Iterable[str]) -> list[Extra]:
    contrast = _contrast(before, after, is_newer=False)
    return sorted(contrast.includes(path for path in paths if path in before.number))


def _contrast(one: Index, other: Index, *, is_newer: bool) -> Contrast:
    ours, theirs = one.number.keys(), other.number.keys()
    return Contrast(one, other, probable_moves(ours - theirs, theirs - ours), is_newer=is_newer)
