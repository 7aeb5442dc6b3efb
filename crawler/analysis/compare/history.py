"""`history`: one file's includes, or one external header's includers, from version to version."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from crawler.aggregate.merge import in_version_order
from crawler.analysis.compare.contrast import Contrast, ExtraInclude
from crawler.analysis.compare.matching import align, pair_by_name
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import resolve_node, unbracketed
from crawler.model.graph import Graph


class HistoryRow(msgspec.Struct, frozen=True):
    """A file or an external header in one version, with its changes since the previous row."""

    version: str
    status: str
    """The file's status, or `absent`, or `unlisted` where the site may only leave it out."""
    includes: tuple[str, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    undetermined: tuple[str, ...]
    """What may have been added or removed, where one of the two versions cannot tell."""
    externals: tuple[str, ...] | None = ()
    """The spellings of the file's external includes, or None if they were not read."""
    externals_added: tuple[str, ...] = ()
    externals_removed: tuple[str, ...] = ()
    includers: tuple[str, ...] = ()
    """For an external header: the files that include it. The changes are then to this list."""
    doubts: tuple[Doubt, ...] = ()


class History(msgspec.Struct, frozen=True):
    """The history of a file or an external header: a row for each version, oldest first."""

    file: str
    rows: tuple[HistoryRow, ...]
    is_external: bool = False


def history(graphs: Iterable[Graph], file: str) -> History:
    """Return the direct includes of `file` in each version; for a `<header>`, its includers."""
    ordered = in_version_order(graphs)
    # Going backwards gives every version the path prefixes of the newest.
    for position in reversed(range(len(ordered) - 1)):
        ordered[position] = align(ordered[position], ordered[position + 1]).graph
    indexes = [Index(graph) for graph in ordered]
    paths = sorted({path for index in indexes for path in index.paths})
    externals = {name for index in indexes for name in index.kinds}
    all_read = not any(index.unread for index in indexes)
    name = resolve_node(file, paths, externals, "any of these versions", all_read=all_read)
    is_external = name not in paths
    make_row = _external_row if is_external else _file_row
    rows = tuple(make_row(indexes, position, name) for position in range(len(indexes)))
    return History(name, rows, is_external)


def _file_row(indexes: Sequence[Index], position: int, path: str) -> HistoryRow:
    index = indexes[position]
    compared = [index]
    added: list[ExtraInclude] = []
    removed: list[ExtraInclude] = []
    if position > 0:
        before = indexes[position - 1]
        compared.append(before)
        added, removed = _added(before, index, [path]), _removed(before, index, [path])
    externals_were_read = all(side.number.get(path) not in side.unread for side in compared)
    undetermined = sorted(
        extra.target
        for extra in added + removed
        if not (extra.is_sure or extra.is_respelled)
        and (externals_were_read or not extra.is_external)
    )
    row = HistoryRow(
        version=index.version,
        status=_status(indexes, position, path),
        includes=(),
        added=_sure_files(added),
        removed=_sure_files(removed),
        undetermined=tuple(undetermined),
        externals_added=_sure_externals(added),
        externals_removed=_sure_externals(removed),
    )
    file = index.number.get(path)
    if file is None:
        return row
    externals = index.names(filter(index.is_external, index.edges[file]))
    return replace(
        row,
        includes=index.names(index.includes[file]),
        externals=None if file in index.unread else tuple(map(unbracketed, externals)),
        doubts=index.doubts_in([file]),
    )


def _sure_files(extras: Iterable[ExtraInclude]) -> tuple[str, ...]:
    return tuple(extra.target for extra in extras if extra.is_sure and not extra.is_external)


def _sure_externals(extras: Iterable[ExtraInclude]) -> tuple[str, ...]:
    return tuple(unbracketed(e.target) for e in extras if e.is_sure and e.is_external)


def _status(indexes: Sequence[Index], position: int, path: str) -> str:
    """Return a file's status in one version, or `absent` or `unlisted` if it is not listed."""
    index = indexes[position]
    if path in index.number:
        return index.graph.files[index.number[path]].status
    listing_it = (n for n, other in enumerate(indexes) if path in other.number)
    nearest = min(listing_it, key=lambda n: abs(n - position))
    contrast = _contrast(indexes[nearest], index, is_newer=nearest > position)
    return "unlisted" if path in contrast.hidden_files else "absent"


def _external_row(indexes: Sequence[Index], position: int, name: str) -> HistoryRow:
    index = indexes[position]
    added: list[ExtraInclude] = []
    removed: list[ExtraInclude] = []
    if position > 0:
        before = indexes[position - 1]
        added = [e for e in _added(before, index, _includers(index, name)) if e.target == name]
        removed = [e for e in _removed(before, index, _includers(before, name)) if e.target == name]
    includers, node = _includers(index, name), index.node_number.get(name)
    doubts = tuple(
        gap.doubt
        for gap in index.gaps
        if gap.doubt.file not in includers and (node in gap.targets or gap.source in index.unread)
    )
    if doubts:
        status = "partial"
    elif includers:
        status = "known"
    else:
        status = "absent"
    return HistoryRow(
        version=index.version,
        status=status,
        includes=(),
        added=tuple(extra.source for extra in added if extra.is_sure),
        removed=tuple(extra.source for extra in removed if extra.is_sure),
        undetermined=tuple(sorted(extra.source for extra in added + removed if not extra.is_sure)),
        includers=includers,
        doubts=doubts,
    )


def _includers(index: Index, name: str) -> tuple[str, ...]:
    node = index.node_number.get(name)
    return () if node is None else index.names(index.reverse_edges[node])


def _added(before: Index, after: Index, paths: Iterable[str]) -> list[ExtraInclude]:
    """Return the includes of the files at `paths` that only `after` proves."""
    contrast = _contrast(after, before, is_newer=True)
    return sorted(contrast.includes(path for path in paths if path in after.number))


def _removed(before: Index, after: Index, paths: Iterable[str]) -> list[ExtraInclude]:
    """Return the includes of the files at `paths` that only `before` proves."""
    contrast = _contrast(before, after, is_newer=False)
    return sorted(contrast.includes(path for path in paths if path in before.number))


def _contrast(one: Index, other: Index, *, is_newer: bool) -> Contrast:
    paths, other_paths = one.number.keys(), other.number.keys()
    moves = pair_by_name(paths - other_paths, other_paths - paths)
    return Contrast(one, other, moves, is_newer=is_newer)
