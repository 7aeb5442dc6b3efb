"""Prepares a graph for `export`: cuts it down to a focus, and turns it into boxes and arrows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from crawler.analysis.graph.index import external_kinds
from crawler.analysis.graph.typed_paths import bracketed, folder_of, resolve_node, unbracketed
from crawler.analysis.graph.walks import distances, reversed_edges
from crawler.analysis.structure.externals import library_of
from crawler.model.graph import Arrow, ArrowKind, Conditional, External, Graph

_WithCandidates = TypeVar("_WithCandidates", External, Conditional)


class Node(msgspec.Struct, frozen=True):
    """A box: a file or an external header or, in a folded diagram, a folder or a library."""

    name: str
    files: int
    """How many files or external headers the box stands for."""
    settled: bool
    """Whether the includes of all its files are known."""
    external: bool = False
    lines: int | None = None
    """The total length of its files, or None if any length is unknown."""


class Edge(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """An arrow: all the includes of one certainty from one node to another."""

    source: str
    target: str
    certainty: ArrowKind
    count: int
    versions: tuple[str, ...]
    line: int | None = None
    """The line of the first include. None in a folded diagram."""
    condition: str | None = None
    """The condition of the first include. None in a folded diagram."""


class Diagram(msgspec.Struct, frozen=True):
    """The boxes and arrows from which every format but the graph's own JSON is written."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    folded: bool


def find_centre(graph: Graph, typed: str) -> str:
    """Return the path or `<name>` of the node that `--focus` names."""
    paths = [file.path for file in graph.files]
    all_read = not any(file.unread_externals for file in graph.files)
    return resolve_node(typed, paths, external_kinds(graph), "this graph", all_read=all_read)


def neighbourhood(graph: Graph, centre: str, depth: int) -> Graph:
    """Return the part of `graph` that `centre` reaches, or is reached from, in `depth` steps."""
    nodes = [*(file.path for file in graph.files), *external_kinds(graph)]
    number = {name: position for position, name in enumerate(nodes)}
    includes: list[list[int]] = [[] for _ in nodes]
    for arrow in graph.arrows():
        includes[number[arrow.source]].append(number[arrow.target])
    below = distances([number[centre]], includes, depth)
    above = distances([number[centre]], reversed_edges(includes), depth)
    kept = {nodes[node] for node in (*below, *above)}

    def narrowed(include: _WithCandidates) -> _WithCandidates:
        candidates = tuple(path for path in include.candidates if path in kept)
        return replace(include, candidates=candidates)

    externals = tuple(narrowed(e) for e in graph.named_externals if e.source in kept)
    conditional = graph.conditional
    if conditional:
        conditional = tuple(
            narrowed(include)
            for include in conditional
            if include.source in kept and (not include.target or include.target in kept)
        )
    return replace(
        graph,
        files=tuple(file for file in graph.files if file.path in kept),
        includes=tuple(i for i in graph.includes if i.source in kept and i.target in kept),
        reaches=tuple(r for r in graph.reaches if r.source in kept and r.target in kept),
        externals=None if graph.externals is None else externals,
        externals_so_far=externals if graph.externals is None else (),
        conditional=conditional,
    )


def diagram_of(graph: Graph, collapse: int | None, externals: Collection[str] = ()) -> Diagram:
    """Return the diagram of a graph. `externals` are the `<name>`s of the externals to draw.

    With `collapse`, files fold into their folders, cut to that many levels, and external headers
    fold into their libraries.
    """
    if collapse:
        file_boxes = {file.path: folder_of(file.path, collapse) for file in graph.files}
        external_boxes = {name: bracketed(library_of(unbracketed(name))) for name in externals}
    else:
        file_boxes = {file.path: file.path for file in graph.files}
        external_boxes = {name: name for name in externals}
    box_of = file_boxes | external_boxes
    folded = bool(collapse)
    nodes = _nodes(graph, box_of, set(external_boxes.values()))
    return Diagram(tuple(nodes), tuple(_edges(graph, box_of, folded)), folded)


def _nodes(graph: Graph, box_of: Mapping[str, str], external_boxes: Set[str]) -> Iterator[Node]:
    unsettled = {box_of[file.path] for file in graph.files if file.status != "known"}
    lengths: dict[str, int | None] = {}
    for file in graph.files:
        box = box_of[file.path]
        so_far = lengths.get(box, 0)
        lengths[box] = None if so_far is None or file.lines is None else so_far + file.lines
    for box, size in sorted(Counter(box_of.values()).items()):
        yield Node(box, size, box not in unsettled, box in external_boxes, lengths.get(box))


def _edges(graph: Graph, box_of: Mapping[str, str], folded: bool) -> Iterator[Edge]:
    arrows_between: defaultdict[tuple[str, str, ArrowKind], list[Arrow]] = defaultdict(list)
    for arrow in graph.arrows():
        source, target = box_of[arrow.source], box_of.get(arrow.target)
        if target is not None and source != target:
            arrows_between[source, target, arrow.kind].append(arrow)
    names = [version.name for version in graph.versions]
    for (source, target, kind), arrows in sorted(arrows_between.items()):
        count = len({(arrow.source, arrow.target, arrow.versions) for arrow in arrows})
        versions = tuple(name for name in names if any(name in a.versions for a in arrows))
        if folded:
            yield Edge(source, target, kind, count, versions)
        else:
            yield Edge(source, target, kind, count, versions, arrows[0].line, arrows[0].condition)
