"""The page's data in parts, each of which depends on one version or on one pair alone."""

from collections.abc import Mapping
from itertools import accumulate, combinations, pairwise
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import diff
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.render.explorer.changes_data import changes_data
from crawler.render.explorer.version_data import version_data

Pair = tuple[str, str]

_BUDGET = 60_000
"""In files compared: a few seconds' work."""
_LEAST_COST = 50


def compared_pairs(file_counts: Mapping[str, int], *, with_names: bool = False) -> list[Pair]:
    """The pairs of versions, given oldest first, whose changes are worked out in advance.

    Neighbours always are. The number of other pairs grows with the square of the versions, so
    they share a budget: those that end at the newest version first, and downgrades last.
    """
    versions = list(file_counts)
    neighbours = list(pairwise(versions))
    upgrades = [(old, new) for new, old in combinations(reversed(versions), 2)]
    following = dict(neighbours)
    others = [(old, new) for old, new in upgrades if following[old] != new]
    others += [(new, old) for old, new in upgrades]
    cost_of = {version: _cost(files, with_names) for version, files in file_counts.items()}
    costs = accumulate(cost_of[old] + cost_of[new] for old, new in others)
    return neighbours + [pair for pair, cost in zip(others, costs, strict=True) if cost <= _BUDGET]


def _cost(files: int, with_names: bool) -> int:
    """Names are compared per header over all that it reaches, which grows with the library."""
    return _LEAST_COST + files + (files * files // 150 if with_names else 0)


def version_part(graph: Graph, names: Names | None = None, *, public: bool = False) -> bytes:
    """One version's data. A `public` part holds no path of this machine and no credential."""
    return msgspec.json.encode(
        version_data(_without_private_urls(graph) if public else graph, names)
    )


def changes_part(
    old: Graph, new: Graph, *, names: tuple[Names | None, Names | None] = (None, None)
) -> bytes:
    return msgspec.json.encode(changes_data(diff(old, new, names=names)))


def _without_private_urls(graph: Graph) -> Graph:
    files = tuple(replace(file, url=_public_url(file.url)) for file in graph.files)
    return replace(graph, site=_public_url(graph.site), files=files)


def _public_url(url: str | None) -> str | None:
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https"):
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
