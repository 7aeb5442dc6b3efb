"""Aggregates the graphs of several versions into one."""

from collections import defaultdict
from collections.abc import Iterable

from crawler.model.graph import Certainty, External, File, Graph, Include, Reach
from crawler.model.versions import version_order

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
    files: defaultdict[str, list[File]] = defaultdict(list)
    includes: defaultdict[tuple[str, str, Certainty], list[Include]] = defaultdict(list)
    reaches: defaultdict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
    externals: defaultdict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
    for graph in graphs:
        for file in graph.files:
            files[file.path].append(file)
        for include in graph.includes:
            includes[include.source, include.target, include.certainty].append(include)
        for reach in graph.reaches:
            reaches[reach.source, reach.target] += reach.versions
        for external in graph.externals or ():
            externals[external.source, external.name] += external.versions
    all_pages_read = all(graph.externals is not None for graph in graphs)
    return Graph(
        site=graphs[0].site,
        versions=tuple(graph.versions[0] for graph in graphs),
        files=tuple(_merge_file(files[path]) for path in sorted(files)),
        includes=tuple(_merge_include(includes[key]) for key in sorted(includes)),
        reaches=tuple(Reach(*pair, reaches[pair]) for pair in sorted(reaches)),
        externals=tuple(External(*pair, externals[pair]) for pair in sorted(externals))
        if all_pages_read
        else None,
    )


def _merge_file(records: list[File]) -> File:
    """The newest version gives the link, and the least settled one gives the status."""
    reasons: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        if record.reason:
            reasons[record.reason] += record.versions
    return File(
        path=records[0].path,
        versions=tuple(record.versions[0] for record in records),
        url=records[-1].url,
        status=max(records, key=lambda record: _BEST_TO_WORST.index(record.status)).status,
        reason="; ".join(f"{why} (in {', '.join(names)})" for why, names in reasons.items())
        or None,
        notes=tuple(f"{note} (in {r.versions[0]})" for r in records for note in r.notes),
    )


def _merge_include(records: list[Include]) -> Include:
    first = records[0]
    evidence = tuple(sorted({kind for record in records for kind in record.evidence}))
    versions = tuple(record.versions[0] for record in records)
    return Include(first.source, first.target, first.certainty, evidence, versions)
