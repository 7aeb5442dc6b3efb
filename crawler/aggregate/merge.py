"""Merges the graphs of several versions into one, in which each record names its versions."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from crawler.model.graph import Conditional, External, File, Graph, Include, Reach
from crawler.model.versions import version_order

_Record = TypeVar("_Record", File, Include, Reach, External, Conditional)

_STATUSES_BEST_FIRST = ("known", "partial", "unknown")
_EVIDENCE_ORDER = ("map", "page", "listing", "source")


def in_version_order(graphs: Iterable[Graph]) -> list[Graph]:
    """Sort graphs of one version each, oldest first."""
    return sorted(
        graphs,
        key=lambda graph: version_order(graph.versions[0].name, graph.versions[0].project_number),
    )


def merge(single_versions: Iterable[Graph]) -> Graph:
    """Merge graphs of one version each.

    An include that is proven in one version and possible in another gets a record for each.
    """
    graphs = in_version_order(single_versions)
    if len(graphs) == 1:
        return graphs[0]
    files = _group((graph.files for graph in graphs), lambda file: (file.path,))
    includes = _group(
        (graph.includes for graph in graphs),
        lambda include: (include.source, include.target, include.certainty),
    )
    reaches = _group(
        (graph.reaches for graph in graphs), lambda reach: (reach.source, reach.target)
    )
    external_groups = _group(
        (graph.named_externals for graph in graphs),
        lambda external: (external.source, external.name),
    )
    externals = tuple(map(_merge_external, external_groups))
    has_all_externals = all(graph.externals is not None for graph in graphs)
    conditional = _group((graph.conditional or () for graph in graphs), _conditional_key)
    has_listings = any(graph.conditional is not None for graph in graphs)
    return replace(
        graphs[0],
        versions=tuple(graph.versions[0] for graph in graphs),
        files=tuple(map(_merge_file, files)),
        includes=tuple(map(_merge_include, includes)),
        reaches=tuple(map(_newest_with_all_versions, reaches)),
        externals=externals if has_all_externals else None,
        externals_so_far=() if has_all_externals else externals,
        conditional=tuple(map(_newest_with_all_versions, conditional)) if has_listings else None,
    )


def _group(
    by_version: Iterable[Iterable[_Record]], key: Callable[[_Record], tuple[str, ...]]
) -> list[list[_Record]]:
    """Group the versions' records by `key`. The groups are sorted, and each is oldest first."""
    groups: defaultdict[tuple[str, ...], list[_Record]] = defaultdict(list)
    for records in by_version:
        for record in records:
            groups[key(record)].append(record)
    return [groups[group_key] for group_key in sorted(groups)]


def _conditional_key(record: Conditional) -> tuple[str, ...]:
    return record.source, record.name, record.target or "", record.kind or "", record.condition


def _newest_with_all_versions(records: list[_Record]) -> _Record:
    versions = dict.fromkeys(record.versions[0] for record in records)
    return replace(records[-1], versions=tuple(versions))


def _merge_file(records: list[File]) -> File:
    """Merge a file's records. The version in which the file is least settled gives the status."""
    versions_by_reason: defaultdict[str, list[str]] = defaultdict(list)
    notes = []
    for record in records:
        if record.reason:
            versions_by_reason[record.reason] += record.versions
        notes += [f"{note} (in {record.versions[0]})" for note in record.notes]
    reasons = [f"{why} (in {', '.join(names)})" for why, names in versions_by_reason.items()]
    worst = max(
        records,
        key=lambda file: (_STATUSES_BEST_FIRST.index(file.status), file.may_include_anything),
    )
    return replace(
        _newest_with_all_versions(records),
        status=worst.status,
        reason_code=worst.reason_code,
        reason="; ".join(reasons) or None,
        notes=tuple(notes),
        unread_externals=any(record.unread_externals for record in records),
    )


def _merge_include(records: list[Include]) -> Include:
    """Merge an include's records, with the evidence of all versions."""
    kinds = {kind for record in records for kind in record.evidence}
    evidence = tuple(kind for kind in _EVIDENCE_ORDER if kind in kinds)
    return replace(_newest_with_all_versions(records), evidence=evidence)


def _merge_external(records: list[External]) -> External:
    """Merge an external's records. The version that leaves most in doubt gives the kind."""
    worst = max(records, key=lambda record: (record.kind == "unlisted", len(record.candidates)))
    newest = _newest_with_all_versions(records)
    return replace(newest, kind=worst.kind, candidates=worst.candidates)
