"""The headers that a library includes but does not contain."""

from collections import defaultdict

import msgspec

from crawler.analysis.compare.align import aligned
from crawler.analysis.index import Index
from crawler.analysis.names import under_folder
from crawler.cpp.standard import STANDARD_HEADERS
from crawler.errors import NotCachedError
from crawler.model.graph import Graph


class ExternalHeader(msgspec.Struct, frozen=True):
    name: str
    standard: bool
    """Whether ISO C or C++ defines it."""
    includers: tuple[str, ...]


def externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> list[ExternalHeader]:
    """External headers, most included first. Both graphs need a crawl of all pages."""
    paths = [file.path for each in (graph, new_since) if each for file in each.files]
    is_under = under_folder(under, paths)
    includers: defaultdict[str, list[str]] = defaultdict(list)
    for source, name in _external_includes(graph):
        if is_under(source):
            includers[name].append(source)
    if new_since:
        for source, name in _external_includes(aligned(new_since, graph)[0]):
            if is_under(source):
                includers.pop(name, None)
    rows = (ExternalHeader(n, n in STANDARD_HEADERS, tuple(f)) for n, f in includers.items())
    return sorted(rows, key=lambda row: (-len(row.includers), row.name))


def _external_includes(graph: Graph) -> list[tuple[str, str]]:
    version = Index(graph).version
    if graph.externals is None:
        raise NotCachedError(
            f"Only file pages name external headers, and not all of {version}'s were read. "
            "Crawl it with --pages all."
        )
    return [(external.source, external.name) for external in graph.externals]
