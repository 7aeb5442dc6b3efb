"""Include cycles, between files or between folders."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from crawler.analysis.index import Index
from crawler.analysis.names import folder_of
from crawler.analysis.walks import Edges, components, shortest_chains
from crawler.model.graph import Graph


class Cycle(msgspec.Struct, frozen=True):
    members: tuple[str, ...]
    """Files or folders that all reach each other."""
    example: tuple[str, ...]
    """A shortest cycle among them, ending where it starts."""
    includes: tuple[tuple[str, str], ...]
    """An include behind each step of the example."""


def cycles(graph: Graph, *, dirs: bool = False, depth: int | None = None) -> list[Cycle]:
    """Groups that include each other, largest first. `depth` cuts folders to so many levels."""
    index = Index(graph)
    owner = [folder_of(path, depth) if dirs else path for path in index.paths]
    names = sorted(set(owner))
    number = {name: position for position, name in enumerate(names)}
    behind: list[dict[int, tuple[str, str]]] = [{} for _ in names]
    for source, targets in enumerate(index.includes):
        for target in targets:
            if owner[source] != owner[target]:
                include = index.paths[source], index.paths[target]
                behind[number[owner[source]]].setdefault(number[owner[target]], include)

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
