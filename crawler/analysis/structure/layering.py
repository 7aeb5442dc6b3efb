"""The folder tree, with siblings ordered so that as few includes as possible point backwards."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import components

OWN_FILES = "*"
"""Names the group of a folder's own files, beside its subfolders."""
_LARGEST_TO_POLISH = 60


@dataclass(eq=False)
class Folder:
    name: str
    children: "list[Folder | int]" = field(default_factory=list)
    """Includers first. A number is a file."""


def layered_tree(index: Index) -> Folder:
    root = Folder("")
    folders: dict[tuple[str, ...], Folder] = {(): root}
    homes = [tuple(filter(None, path.split("/")))[:-1] for path in index.paths]
    has_subfolders = {home[:depth] for home in homes for depth in range(len(home))}
    lineages: list[list[Folder | int]] = []
    for file, home in enumerate(homes):
        parts = (*home, OWN_FILES) if home in has_subfolders else home
        for depth in range(1, len(parts) + 1):
            if parts[:depth] not in folders:
                folders[parts[:depth]] = Folder(parts[depth - 1])
                folders[parts[: depth - 1]].children.append(folders[parts[:depth]])
        folders[parts].children.append(file)
        lineages.append([*(folders[parts[:depth]] for depth in range(len(parts) + 1)), file])

    # An include counts between the two children of the lowest folder that holds both its ends.
    weights: defaultdict[object, Counter[tuple[object, object]]] = defaultdict(Counter)
    for source, targets in enumerate(index.includes):
        for target in targets:
            ours, theirs = lineages[source], lineages[target]
            fork = next(n for n, node in enumerate(ours) if node != theirs[n])
            weights[ours[fork - 1]][ours[fork], theirs[fork]] += 1
    for folder in folders.values():
        if folder in weights:
            place: dict[object, int] = {child: n for n, child in enumerate(folder.children)}
            between = Counter({(place[a], place[b]): n for (a, b), n in weights[folder].items()})
            folder.children = [folder.children[n] for n in _layer_order(len(place), between)]
    return root


def _layer_order(count: int, weights: Counter[tuple[int, int]]) -> list[int]:
    edges: list[list[int]] = [[] for _ in range(count)]
    surplus = [0] * count
    for (source, target), weight in weights.items():
        edges[source].append(target)
        surplus[source] += weight
        surplus[target] -= weight
    order: list[int] = []
    for members in reversed(components(edges, range(count)[::-1])):
        members.sort(key=lambda member: -surplus[member])
        order += _polished(members, weights) if len(members) <= _LARGEST_TO_POLISH else members
    return order


def _polished(order: list[int], weights: Counter[tuple[int, int]]) -> list[int]:
    """Move each node to its best place until none moves. The true optimum is NP-hard."""
    moved = len(order) > 1
    while moved:
        moved = False
        for node in list(order):
            here = order.index(node)
            order.remove(node)
            costs = [0]
            for other in order:
                costs.append(costs[-1] + weights[node, other] - weights[other, node])
            best = costs.index(min(costs)) if min(costs) < costs[here] else here
            order.insert(best, node)
            moved |= best != here
    return order
