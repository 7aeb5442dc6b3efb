"""What cutting one edge would take out of all that a node reaches."""

from collections.abc import Iterator

from crawler.analysis.walks import Edges


def cut_savings(root: int, edges: Edges) -> Iterator[tuple[int, int, int]]:
    """(parent, child, nodes lost) for each edge whose removal cuts nodes off from `root`.

    That is an edge which is its child's only way in; it takes all that the child dominates.
    networkx's dominators scan unreachable parents too, which is quadratic over all sources.
    """
    order = _reverse_postorder(root, edges)
    rank = {node: position for position, node in enumerate(order)}
    parents: list[list[int]] = [[] for _ in order]
    for position, node in enumerate(order):
        for child in edges[node]:
            parents[rank[child]].append(position)
    dominator = _immediate_dominators(parents)

    dominated = [1] * len(order)
    for node in range(len(order) - 1, 0, -1):
        dominated[dominator[node]] += dominated[node]
        first, *others = parents[node]
        if all(_dominates(node, other, dominator) for other in others):
            yield order[first], order[node], dominated[node]


def _reverse_postorder(root: int, edges: Edges) -> list[int]:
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
