"""`cycles`: finds the groups of files, or of folders, that include each other."""

from collections.abc import Sequence
from itertools import pairwise

import msgspec

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import folder_of
from crawler.analysis.graph.walks import Edges, components, cyclic_components, shortest_chains
from crawler.model.graph import Graph


class Cycle(msgspec.Struct, frozen=True):
    """A group of files or folders that include each other."""

    members: tuple[str, ...]
    """The files or folders, which all reach each other."""
    example: tuple[str, ...]
    """A shortest cycle among the members, ending where it starts."""
    includes: tuple[tuple[str, str], ...]
    """For each step of `example`, one include that causes it."""


def cycles(graph: Graph, *, dirs: bool = False, depth: int | None = None) -> list[Cycle]:
    """Return the groups of files that include each other, the largest first.

    With `dirs`, the groups are of folders, which `depth` cuts to that many levels.
    """
    return cycles_in(Index(graph), dirs=dirs, depth=depth)


def cycles_in(index: Index, *, dirs: bool = False, depth: int | None = None) -> list[Cycle]:
    """Return what `cycles` does, for a graph that is already indexed."""
    names, node_of = _nodes_of_files(index, dirs, depth)
    include_between: list[dict[int, tuple[str, str]]] = [{} for _ in names]
    for source, targets in enumerate(index.includes):
        for target in targets:
            if node_of[source] != node_of[target]:
                include = index.paths[source], index.paths[target]
                include_between[node_of[source]].setdefault(node_of[target], include)

    found = []
    for members, inner_edges in cyclic_components([sorted(targets) for targets in include_between]):
        example = [members[node] for node in _shortest_cycle(inner_edges)]
        found.append(
            Cycle(
                tuple(names[member] for member in members),
                tuple(names[node] for node in example),
                tuple(include_between[source][target] for source, target in pairwise(example)),
            )
        )
    return sorted(found, key=lambda cycle: (-len(cycle.members), cycle.members))


def cycle_doubts(index: Index, *, dirs: bool = False, depth: int | None = None) -> list[Doubt]:
    """Return the doubts about includes that could close a cycle, or add a member to one."""
    if not index.gaps:
        return []
    _, node_of = _nodes_of_files(index, dirs, depth)
    proven = _component_of_files(node_of, index.includes)
    hinted = _component_of_files(node_of, index.hinted_edges)

    def could_join(source: int, target: int) -> bool:
        if index.is_external(target):
            return False
        return hinted[source] == hinted[target] and proven[source] != proven[target]

    return [
        gap.doubt
        for gap in index.gaps
        if gap.is_open
        or gap.doubt.kind == "unread"
        or any(could_join(gap.source, target) for target in gap.targets)
        or any(could_join(gap.source, seen) for seen in index.shown_to_reach.get(gap.source, ()))
    ]


def _nodes_of_files(index: Index, dirs: bool, depth: int | None) -> tuple[list[str], list[int]]:
    """Return the names of the nodes, which are files or folders, and each file's node."""
    name_of_file = [folder_of(path, depth) if dirs else path for path in index.paths]
    names = sorted(set(name_of_file))
    number = {name: position for position, name in enumerate(names)}
    return names, [number[name] for name in name_of_file]


def _component_of_files(node_of: Sequence[int], edges: Edges) -> list[int]:
    """Return, for each file, a number for the strongly connected component of its node."""
    between: list[list[int]] = [[] for _ in range(max(node_of, default=-1) + 1)]
    for file, node in enumerate(node_of):
        between[node] += [node_of[target] for target in edges[file] if target < len(node_of)]
    component = {member: members[0] for members in components(between) for member in members}
    return [component[node] for node in node_of]


def _shortest_cycle(edges: list[list[int]]) -> Sequence[int]:
    """Return a shortest cycle of a strongly connected graph. This changes `edges`."""
    best = next(shortest_chains(0, 0, edges))
    # Unless the group is one ring, each of its cycles has a node with a choice of edges.
    for node in [node for node, children in enumerate(edges) if len(children) > 1]:
        if len(best) == 3:  # No cycle is shorter than [a, b, a].
            break
        best = min(best, next(shortest_chains(node, node, edges), best), key=len)
        edges[node] = []  # The cycles through this node have been considered.
    return best
