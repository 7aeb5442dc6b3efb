"""Aggregates the graphs of several versions into one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from crawler.model.graph import Conditional, External, File, Graph, Include, Reach
from crawler.model.versions import version_order

Record = TypeVar("Record", File, Include, Reach, External, Conditional)

_BEST_TO_WORST = ("known", "partial", "unknown")
_EVIDENCE = ("map", "page", "listing", "source")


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
    by_name = _grouped((g.named_externals for g in graphs), lambda e: (e.source, e.name))
    externals = tuple(map(_merge_external, by_name))
    all_pages_read = all(graph.externals is not None for graph in graphs)
    conditional = _grouped(
        (g.conditional or () for g in graphs),
        lambda c: (c.source, c.name, c.target or "", c.kind or "", c.condition),
    )
    has_listings = any(graph.conditional is not None for graph in graphs)
    return replace(
        graphs[0],
        versions=tuple(graph.versions[0] for graph in graphs),
        files=tuple(map(_merge_file, files)),
        includes=tuple(map(_merge_include, includes)),
        reaches=tuple(map(_newest_with_all_versions, reaches)),
        externals=externals if all_pages_read else None,
        externals_so_far=() if all_pages_read else externals,
        conditional=tuple(map(_newest_with_all_versions, conditional)) if has_listings else None,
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
    return replace(records[-1], versions=tuple(dict.fromkeys(r.versions[0] for r in records)))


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
        unread_externals=any(record.unread_externals for record in records),
    )


def _merge_include(records: list[Include]) -> Include:
    evidence = tuple(k for k in _EVIDENCE if any(k in record.evidence for record in records))
    return replace(_newest_with_all_versions(records), evidence=evidence)


def _merge_external(records: list[External]) -> External:
    """The version that leaves most in doubt gives the kind."""
    gravest = max(records, key=lambda r: (r.kind == "unlisted", len(r.candidates)))
    newest = _newest_with_all_versions(records)
    return replace(newest, kind=gravest.kind, candidates=gravest.candidates)
