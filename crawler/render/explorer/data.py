"""All that the page shows, worked out by the same code as the commands' answers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec

from crawler.analysis.compare.diff import diff
from crawler.analysis.costs import top
from crawler.analysis.cycles import cycles
from crawler.analysis.index import Index
from crawler.analysis.layering import Folder, layered_tree
from crawler.cpp.standard import STANDARD_HEADERS
from crawler.model.graph import Graph
from crawler.render.diff import headline, sections

_TOP_ROWS = 10
_NAMES_PER_GROUP = 200


def report_data(graphs: Sequence[Graph]) -> dict[str, Any]:
    return {
        "site": graphs[-1].site,
        "versions": [_version(graph) for graph in graphs],
        "changes": [_changes(old, new) for old, new in pairwise(graphs)],
    }


def _version(graph: Graph) -> dict[str, Any]:
    """Lists run parallel to `paths`, and files are named by their position in it."""
    index = Index(graph)
    urls = [file.url or "" for file in graph.files]
    folder = urls[0][: urls[0].rfind("/") + 1]
    url_prefix = folder if all(url.startswith(folder) for url in urls) else ""
    externals: dict[int, list[str]] = {}
    for external in graph.externals or ():
        externals.setdefault(index.number[external.source], []).append(external.name)
    return {
        **msgspec.to_builtins(graph.versions[0]),
        "paths": index.paths,
        "urlPrefix": url_prefix,
        "urls": [url.removeprefix(url_prefix) for url in urls],
        "includes": index.includes,
        "possible": index.possible,
        "shownToReach": index.shown_to_reach,
        "unbounded": sorted(index.unbounded),
        "reasons": {file: graph.files[file].reason for file in sorted(index.unsettled)},
        "notes": {number: file.notes for number, file in enumerate(graph.files) if file.notes},
        "reaches": [bits.bit_count() - 1 for bits in index.reach],
        "reachedBy": [bits.bit_count() - 1 for bits in index.reached_by],
        "externals": None if graph.externals is None else externals,
        "standard": sorted(STANDARD_HEADERS & {e.name for e in graph.externals or ()}),
        "top": top(graph, limit=_TOP_ROWS),
        "cycles": cycles(graph),
        "folderCycles": cycles(graph, dirs=True),
        "tree": _nested(layered_tree(index)),
    }


def _nested(node: Folder | int) -> object:
    return node if isinstance(node, int) else [node.name, [*map(_nested, node.children)]]


def _changes(old: Graph, new: Graph) -> dict[str, Any]:
    changes = diff(old, new)
    return {
        "old": changes.old,
        "new": changes.new,
        "headline": headline(changes),
        "warnings": changes.warnings,
        "sections": list(sections(changes, _NAMES_PER_GROUP)),
    }
