"""The part of a graph to export, as boxes and arrows."""

from collections import Counter, defaultdict

import msgspec

from crawler.analysis.names import folder_of, resolve_name
from crawler.analysis.walks import distances
from crawler.model.graph import Certainty, Graph


class Node(msgspec.Struct, frozen=True):
    name: str
    files: int
    settled: bool
    """Whether the includes of all its files are known."""


class Edge(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: str
    target: str
    certainty: Certainty
    count: int
    versions: tuple[str, ...]


class Diagram(msgspec.Struct, frozen=True):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    folded: bool


def neighbourhood(graph: Graph, file: str, depth: int) -> Graph:
    """`file`, with what it includes and what includes it within `depth` steps."""
    paths = [each.path for each in graph.files]
    number = {path: position for position, path in enumerate(paths)}
    down: list[list[int]] = [[] for _ in paths]
    up: list[list[int]] = [[] for _ in paths]
    for include in graph.includes:
        down[number[include.source]].append(number[include.target])
        up[number[include.target]].append(number[include.source])
    centre = number[resolve_name(file, paths, "this graph")]
    kept = {paths[node] for edges in (down, up) for node in distances(centre, edges, depth)}
    return msgspec.structs.replace(
        graph,
        files=tuple(each for each in graph.files if each.path in kept),
        includes=tuple(i for i in graph.includes if i.source in kept and i.target in kept),
        reaches=tuple(r for r in graph.reaches if r.source in kept and r.target in kept),
        externals=graph.externals and tuple(e for e in graph.externals if e.source in kept),
    )


def diagram_of(graph: Graph, collapse: int | None) -> Diagram:
    """With `collapse`, a node is a folder cut to so many levels, and edges count includes."""
    owner = {f.path: folder_of(f.path, collapse) if collapse else f.path for f in graph.files}
    unsettled = {owner[file.path] for file in graph.files if file.status != "known"}
    sizes = Counter(owner.values())
    behind: defaultdict[tuple[str, str, Certainty], list[tuple[str, ...]]] = defaultdict(list)
    for include in graph.includes:
        source, target = owner[include.source], owner[include.target]
        if source != target:
            behind[source, target, include.certainty].append(include.versions)
    names = [version.name for version in graph.versions]
    edges = (
        Edge(*key, len(spans), tuple(n for n in names if any(n in span for span in spans)))
        for key, spans in sorted(behind.items())
    )
    nodes = (Node(name, sizes[name], name not in unsettled) for name in sorted(sizes))
    return Diagram(tuple(nodes), tuple(edges), folded=bool(collapse))
