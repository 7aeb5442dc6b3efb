"""The folder tree, with siblings ordered so that as few includes as possible point backwards."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import components

_OWN_FILES = "*"
"""The name of the pseudo-folder that groups a folder's own files, beside its subfolders."""
_MAX_GROUP_TO_IMPROVE = 60
"""A larger cycle of siblings keeps its rough order, since improving that is too slow."""


@dataclass(eq=False)
class Folder:
    """A folder of the layered tree."""

    name: str
    children: "list[Folder | int]" = field(default_factory=list)
    """Subfolders and the node numbers of files, each before those that it includes."""


def layered_tree(index: Index) -> Folder:
    """Return the root of the folder tree, with includers before what they include."""
    folders, lineages = _folder_tree(index.paths)

    # An include counts between the two children of the lowest folder that holds both its ends.
    weights: defaultdict[object, Counter[tuple[object, object]]] = defaultdict(Counter)
    for source, targets in enumerate(index.includes):
        for target in targets:
            to_source, to_target = lineages[source], lineages[target]
            fork = next(depth for depth, node in enumerate(to_source) if node != to_target[depth])
            weights[to_source[fork - 1]][to_source[fork], to_target[fork]] += 1
    for folder in folders.values():
        if folder in weights:
            place: dict[object, int] = {child: n for n, child in enumerate(folder.children)}
            between = Counter({(place[a], place[b]): n for (a, b), n in weights[folder].items()})
            folder.children = [folder.children[n] for n in _layer_order(len(place), between)]
    return folders[()]


def _folder_tree(
    paths: Sequence[str],
) -> tuple[dict[tuple[str, ...], Folder], list[list[Folder | int]]]:
    """Return the folders by the parts of their paths, and each file's chain from the root."""
    folders: dict[tuple[str, ...], Folder] = {(): Folder("")}
    homes = [tuple(filter(None, path.split("/")))[:-1] for path in paths]
    has_subfolders = {home[:depth] for home in homes for depth in range(len(home))}
    lineages: list[list[Folder | int]] = []
    for file, home in enumerate(homes):
        parts = (*home, _OWN_FILES) if home in has_subfolders else home
        for depth in range(1, len(parts) + 1):
            if parts[:depth] not in folders:
                folders[parts[:depth]] = Folder(parts[depth - 1])
                folders[parts[: depth - 1]].children.append(folders[parts[:depth]])
        folders[parts].children.append(file)
        lineages.append([*(folders[parts[:depth]] for depth in range(len(parts) + 1)), file])
    return folders, lineages


def _layer_order(count: int, weights: Counter[tuple[int, int]]) -> list[int]:
    """Order `count` siblings topologically, given the number of includes between each pair.

    Within a cycle, the siblings that include more than they are included come first.
    """
    edges: list[list[int]] = [[] for _ in range(count)]
    surplus = [0] * count
    for (source, target), weight in weights.items():
        edges[source].append(target)
        surplus[source] += weight
        surplus[target] -= weight
    order: list[int] = []
    for members in reversed(components(edges, range(count)[::-1])):
        members.sort(key=lambda member: -surplus[member])
        order += (
            _improve_order(members, weights) if len(members) <= _MAX_GROUP_TO_IMPROVE else members
        )
    return order


def _improve_order(order: list[int], weights: Counter[tuple[int, int]]) -> list[int]:
    """Move each node to the place with the fewest backward includes, until none moves.

    This finds a local optimum. The true one, a minimum feedback arc set, is NP-hard.
    """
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
