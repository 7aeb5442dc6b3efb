"""Graph algorithms over numbered nodes. None recurses, as chains can be thousands deep."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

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


def components(edges: Edges, among: Sequence[int] | None = None) -> list[list[int]]:
    """Strongly connected components, each after all that it reaches; of `among` alone, if given.

    This is Tarjan's algorithm. Through networkx it took half of a large report's time.
    """
    nodes = range(len(edges)) if among is None else among
    unseen, finished = 0, len(edges) + 1
    lowest = [finished] * len(edges)  # The lowest place on the stack that a node leads back to.
    for node in nodes:
        lowest[node] = unseen
    found: list[list[int]] = []
    stack: list[int] = []
    path = [(0, 0, iter(nodes))]  # It starts above all nodes, at place 0.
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


def closures(edges: Edges) -> list[int]:
    """Per node, a bit set of itself and all that it reaches."""
    return updated_closures(edges, [0] * len(edges), range(len(edges)))


def updated_closures(edges: Edges, before: Sequence[int], stale: Sequence[int]) -> list[int]:
    """The `closures` after a change of edges. `stale` are the nodes that reach the change."""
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


class DominatorTree:
    """Of all that `root` reaches.

    networkx's dominators scan unreachable parents too, which is quadratic over many roots.
    """

    def __init__(self, root: int, edges: Edges) -> None:
        self._order = reverse_postorder(root, edges)
        rank = {node: position for position, node in enumerate(self._order)}
        self._parents: list[list[int]] = [[] for _ in self._order]
        for position, node in enumerate(self._order):
            for child in edges[node]:
                self._parents[rank[child]].append(position)
        self._dominator = _immediate_dominators(self._parents)

    def bridges(self) -> Iterator[tuple[int, int]]:
        """Each edge that is its child's only way in. Cutting it takes all the child dominates."""
        for node in range(1, len(self._order)):
            first, *others = self._parents[node]
            if all(_dominates(node, other, self._dominator) for other in others):
                yield self._order[first], self._order[node]

    def dominated(self, weights: Sequence[int]) -> dict[int, int]:
        """Per node, the weight of itself and of all that it dominates."""
        totals = [weights[node] for node in self._order]
        for node in range(len(totals) - 1, 0, -1):
            totals[self._dominator[node]] += totals[node]
        return dict(zip(self._order, totals, strict=True))


def reverse_postorder(root: int, edges: Edges) -> list[int]:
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


def _immediate_dominators(parents: list[list[int]]) -> list[int]:
    """Cooper, Harvey and Kennedy's iteration, on nodes numbered in reverse postorder."""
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
