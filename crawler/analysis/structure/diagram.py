"""The part of a graph to export, as boxes and arrows."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from crawler.analysis.graph.index import external_kinds
from crawler.analysis.graph.typed_paths import bracketed, folder_of, resolve_node
from crawler.analysis.graph.walks import distances, reversed_edges
from crawler.analysis.structure.externals import library_of
from crawler.model.graph import Arrow, ArrowKind, Conditional, External, Graph

_Spelled = TypeVar("_Spelled", External, Conditional)


class Node(msgspec.Struct, frozen=True):
    """A file or an external header; when folded, a folder or a library."""

    name: str
    files: int
    settled: bool
    """Whether the includes of all its files are known."""
    external: bool = False
    lines: int | None = None
    """The length of all its files, if that is known."""


class Edge(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The includes of one certainty between two nodes."""

    source: str
    target: str
    certainty: ArrowKind
    count: int
    versions: tuple[str, ...]
    line: int | None = None
    condition: str | None = None
    """Those of the first include, unless the diagram is folded."""


class Diagram(msgspec.Struct, frozen=True):
    """What every format but the graph's own JSON is written from."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    folded: bool


def find_centre(graph: Graph, typed: str) -> str:
    """The file or external header to focus on."""
    paths = [file.path for file in graph.files]
    all_read = not any(file.unread_externals for file in graph.files)
    return resolve_node(typed, paths, external_kinds(graph), "this graph", all_read=all_read)


def neighbourhood(graph: Graph, centre: str, depth: int) -> Graph:
    """`centre`, with what it includes and what includes it within `depth` steps."""
    nodes = [*(file.path for file in graph.files), *external_kinds(graph)]
    number = {name: position for position, name in enumerate(nodes)}
    down: list[list[int]] = [[] for _ in nodes]
    for arrow in graph.arrows():
        down[number[arrow.source]].append(number[arrow.target])
    up = reversed_edges(down)
    kept = {
        nodes[node] for edges in (down, up) for node in distances([number[centre]], edges, depth)
    }

    def narrowed(each: _Spelled) -> _Spelled:
        return replace(each, candidates=tuple(path for path in each.candidates if path in kept))

    externals = tuple(narrowed(e) for e in graph.named_externals if e.source in kept)
    conditional = graph.conditional and tuple(
        narrowed(c) for c in graph.conditional if kept >= {c.source, c.target or c.source}
    )
    return replace(
        graph,
        files=tuple(each for each in graph.files if each.path in kept),
        includes=tuple(i for i in graph.includes if i.source in kept and i.target in kept),
        reaches=tuple(r for r in graph.reaches if r.source in kept and r.target in kept),
        externals=None if graph.externals is None else externals,
        externals_so_far=externals if graph.externals is None else (),
        conditional=conditional,
    )


def diagram_of(graph: Graph, collapse: int | None, externals: Collection[str] = ()) -> Diagram:
    """With `collapse`, a node is a folder cut to so many levels, and edges count includes.

    `externals` are the `<name>`s to draw; they fold by library.
    """
    owner = {f.path: folder_of(f.path, collapse) if collapse else f.path for f in graph.files}
    unsettled = {owner[file.path] for file in graph.files if file.status != "known"}
    outside = {name: bracketed(library_of(name[1:-1])) if collapse else name for name in externals}
    owner |= outside
    sizes = Counter(owner.values())
    behind: defaultdict[tuple[str, str, ArrowKind], list[Arrow]] = defaultdict(list)
    for arrow in graph.arrows():
        source, target = owner[arrow.source], owner.get(arrow.target)
        if target is not None and source != target:
            behind[source, target, arrow.kind].append(arrow)
    names = [version.name for version in graph.versions]
    edges = []
    for key, arrows in sorted(behind.items()):
        count = len({(each.source, each.target, each.versions) for each in arrows})
        versions = tuple(name for name in names if any(name in each.versions for each in arrows))
        place = (None, None) if collapse else (arrows[0].line, arrows[0].condition)
        edges.append(Edge(*key, count, versions, *place))
    lengths: dict[str, int | None] = {}
    for file in graph.files:
        so_far = lengths.get(owner[file.path], 0)
        lengths[owner[file.path]] = (
            None if so_far is None or file.lines is None else so_far + file.lines
        )
    libraries = set(outside.values())
    nodes = (
        Node(n, sizes[n], n not in unsettled, n in libraries, lengths.get(n)) for n in sorted(sizes)
    )
    return Diagram(tuple(nodes), tuple(edges), folded=bool(collapse))
