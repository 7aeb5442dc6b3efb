"""Dominators: the nodes and edges that every chain from a root to a node must pass."""

from collections.abc import Iterator, Sequence

from crawler.analysis.graph.walks import Edges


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
