"""Include cycles, between files or between folders."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import folder_of
from crawler.analysis.graph.walks import Edges, components, shortest_chains
from crawler.model.graph import Graph


class Cycle(msgspec.Struct, frozen=True):
    """A group of files or folders that include each other."""

    members: tuple[str, ...]
    """Files or folders that all reach each other."""
    example: tuple[str, ...]
    """A shortest cycle among them, ending where it starts."""
    includes: tuple[tuple[str, str], ...]
    """An include behind each step of the example."""


def cycles(graph: Graph, *, dirs: bool = False, depth: int | None = None) -> list[Cycle]:
    """Groups that include each other, largest first. `depth` cuts folders to so many levels."""
    return cycles_in(Index(graph), dirs=dirs, depth=depth)


def cycles_in(index: Index, *, dirs: bool = False, depth: int | None = None) -> list[Cycle]:
    names, owner = _owners(index, dirs, depth)
    behind: list[dict[int, tuple[str, str]]] = [{} for _ in names]
    for source, targets in enumerate(index.includes):
        for target in targets:
            if owner[source] != owner[target]:
                include = index.paths[source], index.paths[target]
                behind[owner[source]].setdefault(owner[target], include)

    found = []
    for members, inner in cyclic_components([sorted(targets) for targets in behind]):
        example = [members[node] for node in _shortest_cycle(inner)]
        found.append(
            Cycle(
                tuple(names[member] for member in members),
                tuple(names[node] for node in example),
                tuple(behind[source][target] for source, target in pairwise(example)),
            )
        )
    return sorted(found, key=lambda cycle: (-len(cycle.members), cycle.members))


def cycle_doubts(index: Index, *, dirs: bool = False, depth: int | None = None) -> list[Doubt]:
    """The unproven includes that could close a cycle, or add a member to one."""
    if not index.gaps:
        return []
    _, owner = _owners(index, dirs, depth)
    proven, hinted = (_groups(owner, edges) for edges in (index.includes, index.hinted_edges))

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


def _owners(index: Index, dirs: bool, depth: int | None) -> tuple[list[str], list[int]]:
    """The names of the nodes, which are files or folders, and for each file its node."""
    owners = [folder_of(path, depth) if dirs else path for path in index.paths]
    names = sorted(set(owners))
    number = {name: position for position, name in enumerate(names)}
    return names, [number[name] for name in owners]


def _groups(owner: Sequence[int], edges: Edges) -> list[int]:
    """For each file, the number of the strongly connected component that its node is in."""
    between: list[list[int]] = [[] for _ in range(max(owner, default=-1) + 1)]
    for file, own in enumerate(owner):
        between[own] += [owner[target] for target in edges[file] if target < len(owner)]
    group = {member: members[0] for members in components(between) for member in members}
    return [group[own] for own in owner]


def cyclic_components(edges: Edges) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Each group of nodes that reach each other, and its edges by position in the group."""
    for members in components(edges):
        if len(members) > 1:
            position = {member: place for place, member in enumerate(members)}
            inner = [[position[child] for child in edges[m] if child in position] for m in members]
            yield members, inner


def _shortest_cycle(edges: list[list[int]]) -> Sequence[int]:
    best = next(shortest_chains(0, 0, edges))
    # Unless the group is one ring, each of its cycles has a node with a choice of edges.
    for node in [node for node, children in enumerate(edges) if len(children) > 1]:
        if len(best) == 3:
            break
        best = min(best, next(shortest_chains(node, node, edges), best), key=len)
        edges[node] = []
    return best
