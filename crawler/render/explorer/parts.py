"""All that the page shows, worked out by the same code as the commands' answers."""

from collections.abc import Mapping
from itertools import accumulate, combinations, pairwise
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import diff
from crawler.analysis.costs import top
from crawler.analysis.cycles import cycles
from crawler.analysis.index import Index
from crawler.analysis.layering import Folder, layered_tree
from crawler.cpp.standard import STANDARD_HEADERS
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.render.diff import headline, sections

Pair = tuple[str, str]

_BUDGET = 20_000
"""In files compared."""
_PAIR_OVERHEAD = 50
_TOP_ROWS = 10
_NAMES_PER_GROUP = 200


def compared_pairs(file_counts: Mapping[str, int]) -> list[Pair]:
    """The pairs of versions, given oldest first, whose changes are worked out in advance.

    Neighbours always are. The number of other pairs grows with the square of the versions, so
    they share a budget: those that end at the newest version first, and downgrades last.
    """
    versions = list(file_counts)
    neighbours = list(pairwise(versions))
    upgrades = [(old, new) for new, old in combinations(reversed(versions), 2)]
    others = [pair for pair in upgrades if pair not in neighbours]
    others += [(new, old) for old, new in upgrades]
    costs = accumulate(file_counts[old] + file_counts[new] + _PAIR_OVERHEAD for old, new in others)
    return neighbours + [pair for pair, cost in zip(others, costs, strict=True) if cost <= _BUDGET]


def version_part(graph: Graph, names: Names | None = None, *, public: bool = False) -> bytes:
    """One version's data. A `public` part holds no path of this machine and no credential."""
    return msgspec.json.encode(_version(_without_private_urls(graph) if public else graph))


def changes_part(
    old: Graph, new: Graph, *, names: tuple[Names | None, Names | None] = (None, None)
) -> bytes:
    return msgspec.json.encode(_changes(old, new))


def _without_private_urls(graph: Graph) -> Graph:
    files = tuple(replace(file, url=_public_url(file.url)) for file in graph.files)
    return replace(graph, site=_public_url(graph.site), files=files)


def _public_url(url: str | None) -> str | None:
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https"):
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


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
        "site": graph.site,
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
