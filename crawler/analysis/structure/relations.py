"""`deps`, `rdeps` and `why`: what a file includes, what includes it, and by which chain.

The explorer answers the same questions in `render/explorer/assets/questions.js`. Keep the two
alike.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Literal

import msgspec

from crawler.analysis.graph.doubts import Doubt, Gap, hints_at_more_includes, unsettled_files
from crawler.analysis.graph.index import Index, combined_condition
from crawler.analysis.graph.selection import select
from crawler.analysis.graph.typed_paths import unbracketed
from crawler.analysis.graph.walks import (
    Edges,
    breadth_first_parents,
    copy_edges,
    distances,
    shortest_chains,
)
from crawler.errors import UsageError
from crawler.model.graph import Graph


class Related(msgspec.Struct, frozen=True):
    """The answer of `deps` or `rdeps`. The files asked about are never part of it."""

    file: str
    """The one file asked about or, if there are several, the arguments that named them."""
    files: tuple[str, ...]
    exact: bool
    """Whether `files` is known to be complete."""
    unsettled: tuple[str, ...]
    """Files whose unsettled includes could add to the answer."""
    externals: tuple[str, ...] | None = ()
    """The external headers that `deps` found, as spelled. None if some were not read."""
    doubts: tuple[Doubt, ...] = ()
    asked: tuple[str, ...] = ()
    """Each file or `<header>` asked about."""


class ConditionalChain(msgspec.Struct, frozen=True):
    """A chain that exists only if all of `conditions` hold."""

    chain: tuple[str, ...]
    conditions: tuple[str, ...]


class Why(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The chains between two files, or what is known of their absence."""

    source: str
    target: str
    answer: Literal["found", "no_path", "cannot_tell"]
    chains: tuple[tuple[str, ...], ...]
    """Shortest chains of proven includes."""
    unsettled: tuple[str, ...]
    """The files whose unsettled includes could hide a chain."""
    conditional_chains: tuple[ConditionalChain, ...] = ()
    """If no chain is proven: the shortest chains through conditional includes."""
    doubts: tuple[Doubt, ...] = ()
    """Everything that could hide a chain, nearest to `source` first."""
    exact: bool = True
    without_listing: tuple[str, ...] = ()
    """If no chain is proven: the files without a listing that `source` may reach.

    Of those, only the `#if` branches that Doxygen took are known.
    """


class TreeNode(msgspec.Struct, frozen=True):
    """One line of the output of `--tree`."""

    path: str
    depth: int
    is_last: bool
    """Whether it is the last child of its parent."""
    is_repeat: bool
    """Whether its children are left out here because they are shown elsewhere."""


def deps(
    graph: Graph, file: str | Sequence[str], *, transitive: bool = False, depth: int | None = None
) -> Related:
    """Return what `file` includes: directly, within `depth` steps, or through any chain.

    `file` is a file, an external `<header>`, a folder or a glob, or a list of those.
    """
    index, limit = Index(graph), _step_limit(transitive, depth)
    found = distances(select(index, _as_list(file)), index.edges, limit)
    # The includes of a file at the limit are not followed, so its gaps do not matter.
    gaps = [gap for gap in index.gaps if gap.source in found and found[gap.source] != limit]
    gaps.sort(key=lambda gap: found[gap.source])
    adding = [gap for gap in gaps if _could_add(index, gap, found, limit)]
    unread = [gap for gap in gaps if gap.doubt.kind == "unread"]
    doubts = tuple(dict.fromkeys(gap.doubt for gap in adding + unread))
    reached = [node for node, distance in found.items() if distance and index.is_external(node)]
    all_read = index.unread.isdisjoint(gap.source for gap in gaps)
    externals = tuple(map(unbracketed, index.names(reached))) if all_read else None
    return _related(index, file, found, doubts, exact=not adding, externals=externals)


def rdeps(
    graph: Graph, file: str | Sequence[str], *, transitive: bool = False, depth: int | None = None
) -> Related:
    """Return what includes `file`: directly, within `depth` steps, or through any chain.

    `file` is a file, an external `<header>`, a folder or a glob, or a list of those.
    """
    index, limit = Index(graph), _step_limit(transitive, depth)
    found = distances(select(index, _as_list(file)), index.reverse_edges, limit)
    expanded = (node for node, distance in found.items() if distance != limit)
    # A file that is in the answer already can change it only by coming nearer.
    cannot_matter = {node for node, distance in found.items() if limit is None or distance <= 1}
    gaps = index.gaps_towards(expanded, transitive=limit != 1)
    doubts = tuple(gap.doubt for gap in gaps if gap.source not in cannot_matter)
    return _related(index, file, found, doubts, exact=not doubts, externals=())


def why(graph: Graph, source: str, target: str, *, limit: int = 5) -> Why:
    """Return up to `limit` shortest chains by which `source` comes to include `target`."""
    index = Index(graph)
    start, end = index.find_node(source), index.find_node(target)
    source, target = index.nodes[start], index.nodes[end]

    def shortest(edges: Edges) -> list[list[int]]:
        return sorted(islice(shortest_chains(start, end, edges), max(limit, 1)))

    if chains := shortest(index.edges):
        return Why(source, target, "found", tuple(sorted(map(index.chain, chains))), unsettled=())

    conditional_chains = shortest(_edges_with_conditional(index))
    distance = distances([start], index.hinted_edges)
    gaps = [gap for gap in index.gaps_towards([end], transitive=True) if gap.source in distance]
    doubts = tuple(gap.doubt for gap in sorted(gaps, key=lambda gap: distance[gap.source]))
    files = (graph.files[node] for node in sorted(distance) if not index.is_external(node))
    without_listing = tuple(file.path for file in files if file.lacks_listing)
    return Why(
        source,
        target,
        answer="cannot_tell" if hints_at_more_includes(doubts) else "no_path",
        chains=(),
        unsettled=unsettled_files(doubts),
        conditional_chains=tuple(_conditional_chain(index, chain) for chain in conditional_chains),
        doubts=doubts,
        exact=not (doubts or without_listing),
        without_listing=without_listing,
    )


def tree(
    graph: Graph,
    file: str | Sequence[str],
    *,
    reverse: bool,
    depth: int | None,
    externals: bool = False,
) -> Iterator[TreeNode]:
    """Yield the lines of `deps --tree` or, with `reverse`, of `rdeps --tree`.

    A file's children are shown only once, at its place nearest to a root. With `externals`,
    external headers are shown as leaves.
    """
    index = Index(graph)
    roots = select(index, _as_list(file))
    if reverse:
        edges = list(index.reverse_edges)
    elif externals:
        edges = list(index.edges)
    else:
        edges = [*index.includes, *([] for _ in index.kinds)]
    virtual_root = len(edges)
    edges.append(roots)
    nearest_parent = breadth_first_parents([virtual_root], edges)
    stack = [(root, virtual_root, 0, True) for root in reversed(roots)]
    while stack:
        node, parent, level, is_last = stack.pop()
        children = edges[node]
        is_nearest = nearest_parent[node] == parent
        may_unfold = level != depth and bool(children)
        yield TreeNode(index.nodes[node], level, is_last, is_repeat=may_unfold and not is_nearest)
        if may_unfold and is_nearest:
            for child in reversed(children):
                stack.append((child, node, level + 1, child == children[-1]))


def _could_add(index: Index, gap: Gap, found: Mapping[int, int], limit: int | None) -> bool:
    """Whether `gap` could add a file to those that `deps` has `found` within `limit` steps."""
    step = found[gap.source] + 1
    is_followed = step != limit
    match gap.doubt.kind:
        case "unsettled":
            return is_followed or gap.source in index.unsettled
        case "unread":
            return is_followed or not index.namesakes <= found.keys()
        case _:
            is_new = any(target not in found for target in gap.targets)
            comes_nearer = limit is not None and any(found.get(t, 0) > step for t in gap.targets)
            return is_new or comes_nearer or (gap.is_open and is_followed)


def _as_list(file: str | Sequence[str]) -> Sequence[str]:
    return [file] if isinstance(file, str) else file


def _step_limit(transitive: bool, depth: int | None) -> int | None:
    """Return how many includes to follow from a file, or None for no limit."""
    if depth is None:
        return None if transitive else 1
    if depth < 1:
        raise UsageError(f"The depth must be 1 or more, not {depth}.")
    return depth


def _related(
    index: Index,
    file: str | Sequence[str],
    found: Mapping[int, int],
    doubts: tuple[Doubt, ...],
    *,
    exact: bool,
    externals: tuple[str, ...] | None,
) -> Related:
    """Build the answer from `found`, the distance of each node. Those asked about are at 0."""
    asked = index.names(node for node, distance in found.items() if not distance)
    files = index.names(n for n, distance in found.items() if distance and not index.is_external(n))
    name = asked[0] if len(asked) == 1 else " ".join(_as_list(file))
    return Related(name, files, exact, unsettled_files(doubts), externals, doubts, asked)


def _edges_with_conditional(index: Index) -> Edges:
    edges = copy_edges(index.edges)
    for source, target in index.conditional:
        edges[source].append(target)
    return edges


def _conditional_chain(index: Index, chain: Sequence[int]) -> ConditionalChain:
    steps = (index.conditional[step] for step in pairwise(chain) if step in index.conditional)
    return ConditionalChain(
        index.chain(chain), tuple(dict.fromkeys(map(combined_condition, steps)))
    )
