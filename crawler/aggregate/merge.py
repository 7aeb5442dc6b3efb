"""Aggregates the graphs of several versions into one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from crawler.model.graph import External, File, Graph, Include, Reach
from crawler.model.versions import version_order

Record = TypeVar("Record", File, Include, Reach, External)

_BEST_TO_WORST = ("known", "partial", "unknown")


def in_version_order(graphs: Iterable[Graph]) -> list[Graph]:
    """Single-version graphs, oldest first."""
    return sorted(
        graphs, key=lambda g: version_order(g.versions[0].name, g.versions[0].project_number)
    )


def merge(single_versions: Iterable[Graph]) -> Graph:
    """An include that is proven in one version and possible in another gets a record for each."""
    graphs = in_version_order(single_versions)
    if len(graphs) == 1:
        return graphs[0]
    files = _grouped((g.files for g in graphs), lambda f: (f.path,))
    includes = _grouped((g.includes for g in graphs), lambda i: (i.source, i.target, i.certainty))
    reaches = _grouped((g.reaches for g in graphs), lambda r: (r.source, r.target))
    externals = _grouped((g.externals or () for g in graphs), lambda e: (e.source, e.name))
    all_pages_read = all(graph.externals is not None for graph in graphs)
    return replace(
        graphs[0],
        versions=tuple(graph.versions[0] for graph in graphs),
        files=tuple(map(_merge_file, files)),
        includes=tuple(map(_merge_include, includes)),
        reaches=tuple(map(_newest_with_all_versions, reaches)),
        externals=tuple(map(_newest_with_all_versions, externals)) if all_pages_read else None,
    )


def _grouped(
    by_version: Iterable[Iterable[Record]], key: Callable[[Record], tuple[str, ...]]
) -> list[list[Record]]:
    groups: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for records in by_version:
        for record in records:
            groups[key(record)].append(record)
    return [groups[each] for each in sorted(groups)]


def _newest_with_all_versions(records: list[Record]) -> Record:
    return replace(records[-1], versions=tuple(record.versions[0] for record in records))


def _merge_file(records: list[File]) -> File:
    """The least settled version gives the status."""
    reasons: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        if record.reason:
            reasons[record.reason] += record.versions
    worst = max(records, key=lambda r: (_BEST_TO_WORST.index(r.status), r.may_include_anything))
    return replace(
        _newest_with_all_versions(records),
        status=worst.status,
        reason_code=worst.reason_code,
        reason="; ".join(f"{why} (in {', '.join(names)})" for why, names in reasons.items())
        or None,
        notes=tuple(f"{note} (in {r.versions[0]})" for r in records for note in r.notes),
    )


def _merge_include(records: list[Include]) -> Include:
    evidence = tuple(sorted({kind for record in records for kind in record.evidence}))
    return replace(_newest_with_all_versions(records), evidence=evidence)
