"""Graph algorithms over numbered nodes: searches, components, closures and dominators.

A set of nodes is often a bit set: an `int` in which bit n stands for node n. Nothing here recurses,
because include chains can be thousands of files deep.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

Edges = Sequence[Sequence[int]]
"""Adjacency lists: for each node, the nodes that it points to."""


def copy_edges(edges: Iterable[Iterable[int]]) -> list[list[int]]:
    """Return adjacency lists that can be changed without changing `edges`."""
    return [list(children) for children in edges]


def reversed_edges(edges: Edges) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in edges]
    for node, children in enumerate(edges):
        for child in children:
            parents[child].append(node)
    return parents


def bit_set(nodes: Iterable[int]) -> int:
    bits = 0
    for node in nodes:
        bits |= 1 << node
    return bits


def members_of(bits: int) -> Iterator[int]:
    """Yield the nodes of a bit set in ascending order."""
    digits = bin(bits)[:1:-1]  # Lowest bit first, without the "0b". Searching beats shifting.
    position = -1
    while (position := digits.find("1", position + 1)) >= 0:
        yield position


def breadth_first_parents(starts: Iterable[int], edges: Edges) -> dict[int, int]:
    """Map each node that `starts` reach to its predecessor on a shortest chain.

    The nearest nodes come first. A start is its own predecessor.
    """
    parents = {start: start for start in starts}
    frontier = list(parents)
    for node in frontier:
        for child in edges[node]:
            if child not in parents:
                parents[child] = node
                frontier.append(child)
    return parents


def chain_to(node: int, parents: Mapping[int, int]) -> list[int]:
    """Return the chain from a start to `node`, given the result of `breadth_first_parents`."""
    chain = [node]
    while parents[chain[-1]] != chain[-1]:
        chain.append(parents[chain[-1]])
    return chain[::-1]


def reachable(starts: Iterable[int], edges: Edges) -> set[int]:
    """Return `starts` and every node that they reach."""
    return set(breadth_first_parents(starts, edges))


def distances(starts: Iterable[int], edges: Edges, limit: int | None = None) -> dict[int, int]:
    """Map each node within `limit` steps of `starts` to its distance, nearest first."""
    found: dict[int, int] = {}
    for node, parent in breadth_first_parents(starts, edges).items():
        parent_distance = found.get(parent, -1)  # Only a start has no parent in `found` yet.
        if parent_distance == limit:
            break
        found[node] = parent_distance + 1
    return found


def shortest_chains(start: int, end: int, edges: Edges) -> Iterator[list[int]]:
    """Yield every shortest chain of at least one edge from `start` to `end`.

    If the two are the same node, the chains are the shortest cycles through that node.
    """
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
    # Enumerate the chains by a depth-first search from `end` back through the parents.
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


def reverse_postorder(root: int, edges: Edges) -> list[int]:
    """Return the nodes that `root` reaches, each before its children as far as cycles allow."""
    finished, seen = [], {root}
    stack = [(root, iter(edges[root]))]
    while stack:
        node, children = stack[-1]
        for child in children:
            if child not in seen:
                seen.add(child)
                stack.append((child, iter(edges[child])))
                break
        else:
            finished.append(node)
            stack.pop()
    return finished[::-1]


def components(edges: Edges, among: Sequence[int] | None = None) -> list[list[int]]:
    """Return the strongly connected components, each after all those that it reaches.

    With `among`, only the subgraph of those nodes is searched. This is Tarjan's algorithm. The one
    in networkx took half of the time of a large report.
    """
    nodes = range(len(edges)) if among is None else among
    unseen, finished = 0, len(edges) + 1
    lowest = [finished] * len(edges)  # The lowest place on the stack that a node leads back to.
    for node in nodes:
        lowest[node] = unseen
    found: list[list[int]] = []
    stack: list[int] = []
    # Places count from 1. Place 0 is a virtual root, whose children are all the nodes.
    path = [(0, 0, iter(nodes))]
    while path:
        node, place, children = path[-1]
        for child in children:
            if lowest[child] == unseen:
                stack.append(child)
                lowest[child] = len(stack)
                path.append((child, len(stack), iter(edges[child])))
                break
            if place and lowest[child] < lowest[node]:
                lowest[node] = lowest[child]
        else:
            path.pop()
            if place and lowest[node] == place:
                found.append(sorted(stack[place - 1 :]))
                while len(stack) >= place:
                    lowest[stack.pop()] = finished
            elif place:
                parent = path[-1][0]
                lowest[parent] = min(lowest[parent], lowest[node])
    return found


def cyclic_components(edges: Edges) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Yield the members and the inner edges of each component that has several nodes.

    The inner edges identify a node by its position among the members.
    """
    for members in components(edges):
        if len(members) > 1:
            position = {member: place for place, member in enumerate(members)}
            inner_edges = [
                [position[child] for child in edges[member] if child in position]
                for member in members
            ]
            yield members, inner_edges


def closures(edges: Edges) -> list[int]:
    """Return the transitive closure: for each node, a bit set of itself and all it reaches."""
    return updated_closures(edges, [0] * len(edges), range(len(edges)))


def updated_closures(edges: Edges, before: Sequence[int], stale: Sequence[int]) -> list[int]:
    """Return the `closures` of `edges` after some edges have changed.

    `before` holds the earlier closures. Only the `stale` nodes, which reach a change, are computed
    again.
    """
    reach = list(before)
    for node in stale:
        reach[node] = 0
    for members in components(edges, stale):
        bits = bit_set(members)
        for member in members:
            for child in edges[member]:
                bits |= reach[child]
        for member in members:
            reach[member] = bits
    return reach


class DominatorTree:
    """The dominator tree of the nodes that `root` reaches.

    A node dominates another if every chain from `root` to the other passes through it. The
    dominators in networkx also scan unreachable parents, which is quadratic over many roots.
    """

    def __init__(self, root: int, edges: Edges) -> None:
        self._order = reverse_postorder(root, edges)
        # `_parents` and `_dominator` identify a node by its position in `_order`.
        rank = {node: position for position, node in enumerate(self._order)}
        self._parents: list[list[int]] = [[] for _ in self._order]
        for position, node in enumerate(self._order):
            for child in edges[node]:
                self._parents[rank[child]].append(position)
        self._dominator = _immediate_dominators(self._parents)

    def bridges(self) -> Iterator[tuple[int, int]]:
        """Yield each edge that is the only way from the root to its target.

        Cutting such an edge disconnects everything that the target dominates.
        """
        for node in range(1, len(self._order)):
            first, *others = self._parents[node]
            if all(_dominates(node, other, self._dominator) for other in others):
                yield self._order[first], self._order[node]

    def dominated_weights(self, weights: Sequence[int]) -> dict[int, int]:
        """Map each node to the total weight of itself and of the nodes that it dominates."""
        totals = [weights[node] for node in self._order]
        for node in range(len(totals) - 1, 0, -1):
            totals[self._dominator[node]] += totals[node]
        return dict(zip(self._order, totals, strict=True))


def _immediate_dominators(parents: list[list[int]]) -> list[int]:
    """Return each node's immediate dominator, by Cooper, Harvey and Kennedy's iteration.

    The nodes must be numbered in reverse postorder. Without cycles, one pass is enough.
    """
    dominator = [0] + [-1] * (len(parents) - 1)
    has_cycle = any(ways and ways[-1] > node for node, ways in enumerate(parents))
    while True:
        changed = False
        for node in range(1, len(parents)):
            common = parents[node][0]
            for other in parents[node]:
                while dominator[other] >= 0 and other != common:
                    if other > common:
                        other = dominator[other]
                    else:
                        common = dominator[common]
            changed |= dominator[node] != common
            dominator[node] = common
        if not (changed and has_cycle):
            return dominator


def _dominates(node: int, other: int, dominator: list[int]) -> bool:
    while other > node:
        other = dominator[other]
    return other == node
