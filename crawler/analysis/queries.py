"""Who includes what, and why."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import msgspec

from crawler.analysis.index import Index
from crawler.analysis.walks import distances, first_parents, shortest_chains
from crawler.errors import UsageError
from crawler.model.graph import Graph


class Related(msgspec.Struct, frozen=True):
    """The files related to `file`, which is never among them."""

    file: str
    files: tuple[str, ...]
    exact: bool
    unsettled: tuple[str, ...]
    """Files whose unsettled includes could add to the answer."""


class Why(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: str
    target: str
    answer: Literal["found", "no_path", "cannot_tell"]
    chains: tuple[tuple[str, ...], ...]
    """Shortest chains of proven includes."""
    unsettled: tuple[str, ...]
    """Why the answer is `cannot_tell`: files through which a chain may lead."""


class Branch(msgspec.Struct, frozen=True):
    """A line of a tree."""

    path: str
    depth: int
    is_last: bool
    is_repeat: bool
    """Its own branches are shown at another place."""


def deps(graph: Graph, file: str, *, transitive: bool = False, depth: int | None = None) -> Related:
    """What `file` includes: directly, within `depth` steps, or through any chain."""
    index, limit = Index(graph), _limit(transitive, depth)
    start = index.find(file)
    found = distances(start, index.includes, limit)
    expanded = {node for node, distance in found.items() if distance != limit}
    unsettled = expanded & index.unsettled
    if limit != 1:
        unsettled |= expanded & index.shown_to_reach.keys()
    return _related(index, start, found, unsettled)


def rdeps(
    graph: Graph, file: str, *, transitive: bool = False, depth: int | None = None
) -> Related:
    """What includes `file`: directly, within `depth` steps, or through any chain."""
    index, limit = Index(graph), _limit(transitive, depth)
    start = index.find(file)
    found = distances(start, index.includers, limit)
    expanded = {node for node, distance in found.items() if distance != limit}
    hints = [index.possible] if limit == 1 else [index.possible, index.shown_to_reach]
    unsettled = index.unbounded.union(
        source for hint in hints for source, targets in hint.items() if expanded & set(targets)
    )
    # A file that is in the answer already can change it only by coming nearer.
    settled_anyway = {node for node, distance in found.items() if limit is None or distance <= 1}
    return _related(index, start, found, unsettled - settled_anyway)


def _limit(transitive: bool, depth: int | None) -> int | None:
    if depth is not None and depth < 1:
        raise UsageError(f"The depth must be 1 or more, not {depth}.")
    return depth or (None if transitive else 1)


def _related(index: Index, start: int, found: dict[int, int], unsettled: set[int]) -> Related:
    files = index.names(found.keys() - {start})
    return Related(index.paths[start], files, not unsettled, index.names(unsettled))


def why(graph: Graph, source: str, target: str, *, limit: int = 5) -> Why:
    """Up to `limit` shortest chains by which `source` comes to include `target`."""
    index = Index(graph)
    start, end = index.find(source), index.find(target)
    ends = index.paths[start], index.paths[end]
    if chains := list(islice(shortest_chains(start, end, index.includes), max(limit, 1))):
        return Why(*ends, "found", tuple(sorted(map(index.chain, chains))), ())
    maybe_reached = distances(start, index.possible_edges).keys()
    unsettled = index.unbounded & maybe_reached
    if hinted := next(shortest_chains(start, end, index.possible_edges), None):
        unsettled |= set(hinted[:-1]) & (index.unsettled | index.shown_to_reach.keys())
    return Why(*ends, "cannot_tell" if unsettled else "no_path", (), index.names(unsettled))


def tree(graph: Graph, file: str, *, reverse: bool, depth: int | None) -> Iterator[Branch]:
    """Each file is unfolded once, at the place nearest the root."""
    index = Index(graph)
    edges = index.includers if reverse else index.includes
    root = index.find(file)
    home = first_parents(root, edges)
    stack = [(root, root, 0, True)]
    while stack:
        node, parent, level, is_last = stack.pop()
        is_home = home[node] == parent
        may_unfold = level != depth and bool(edges[node])
        yield Branch(index.paths[node], level, is_last, may_unfold and not is_home)
        if may_unfold and is_home:
            children = edges[node]
            stack += [(child, node, level + 1, child == children[-1]) for child in children[::-1]]
