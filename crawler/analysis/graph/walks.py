"""Graph algorithms over numbered nodes. None recurses, as chains can be thousands deep."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx

Edges = Sequence[Sequence[int]]


def walk(starts: Iterable[int], edges: Edges) -> dict[int, int]:
    """Each node that `starts` reach, nearest first, with the node before it on a shortest chain.

    A start has itself before it.
    """
    parents = {start: start for start in starts}
    frontier = list(parents)
    for node in frontier:
        for child in edges[node]:
            if child not in parents:
                parents[child] = node
                frontier.append(child)
    return parents


def reachable(starts: Iterable[int], edges: Edges) -> set[int]:
    """`starts`, and all that they reach."""
    return set(walk(starts, edges))


def distances(starts: Iterable[int], edges: Edges, limit: int | None = None) -> dict[int, int]:
    """Each node within `limit` steps of `starts`, nearest first."""
    found: dict[int, int] = {}
    for node, parent in walk(starts, edges).items():
        if found.get(parent, -1) == limit:
            break
        found[node] = found.get(parent, -1) + 1
    return found


def reversed_edges(edges: Edges) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in edges]
    for node, children in enumerate(edges):
        for child in children:
            parents[child].append(node)
    return parents


def shortest_chains(start: int, end: int, edges: Edges) -> Iterator[list[int]]:
    """Every shortest chain of one edge or more; from a node to itself, that is a cycle."""
    parents: dict[int, list[int]] = {}
    level = [start]
    while level and end not in parents:
        found: dict[int, list[int]] = {}
        for node in level:
            for child in edges[node]:
                if child not in parents and (child != start or child == end):
                    found.setdefault(child, []).append(node)
        parents |= found
        level = sorted(found)
    chain = [end]
    choices = [iter(parents.get(end, ()))]
    while choices:
        parent = next(choices[-1], None)
        if parent is None:
            choices.pop()
            chain.pop()
        elif parent == start:
            yield [start, *reversed(chain)]
        else:
            chain.append(parent)
            choices.append(iter(parents[parent]))


def chain_to(node: int, parents: Mapping[int, int]) -> list[int]:
    """The chain from a start to `node`, by what `walk` returned."""
    chain = [node]
    while parents[chain[-1]] != chain[-1]:
        chain.append(parents[chain[-1]])
    return chain[::-1]


def _digraph(edges: Edges) -> "networkx.DiGraph[int]":
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(edges)))
    graph.add_edges_from((node, child) for node, children in enumerate(edges) for child in children)
    return graph


def components(edges: Edges) -> list[list[int]]:
    """Strongly connected components, each after all that it reaches."""
    import networkx

    condensed = networkx.condensation(_digraph(edges))
    order = list(networkx.topological_sort(condensed))
    return [sorted(condensed.nodes[component]["members"]) for component in reversed(order)]


def closures(edges: Edges) -> list[int]:
    """Per node, a bit set of itself and all that it reaches."""
    reach = [0] * len(edges)
    for members in components(edges):
        bits = bit_set(members)
        for member in members:
            for child in edges[member]:
                bits |= reach[child]
        for member in members:
            reach[member] = bits
    return reach


def bit_set(nodes: Iterable[int]) -> int:
    bits = 0
    for node in nodes:
        bits |= 1 << node
    return bits


def members_of(bits: int) -> Iterator[int]:
    digits = bin(bits)[:1:-1]
    position = -1
    while (position := digits.find("1", position + 1)) >= 0:
        yield position
