"""Who includes what, and why."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Literal

import msgspec

from crawler.analysis.graph.doubts import Doubt, Gap, any_sighted, unsettled_files
from crawler.analysis.graph.index import Index, any_condition
from crawler.analysis.graph.selection import select
from crawler.analysis.graph.walks import (
    Edges,
    distances,
    shortest_chains,
    walk,
)
from crawler.errors import UsageError
from crawler.model.graph import Graph


class Related(msgspec.Struct, frozen=True):
    """The answer of `deps` or `rdeps`. The files asked about are never part of it."""

    file: str
    """The one file asked about, or the words that named several."""
    files: tuple[str, ...]
    exact: bool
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
    """Why the answer is `cannot_tell`: files through which a chain may lead."""
    conditional_chains: tuple[ConditionalChain, ...] = ()
    """Where no chain is proven: the shortest that pass conditional includes."""
    doubts: tuple[Doubt, ...] = ()
    """All that could hide a chain, nearest to `source` first."""
    exact: bool = True
    without_listing: tuple[str, ...] = ()
    """Where no chain is proven: the files that `source` may reach, and of which only the `#if`
    branches that Doxygen took are known."""


class TreeNode(msgspec.Struct, frozen=True):
    """A line of a tree."""

    path: str
    depth: int
    is_last: bool
    is_repeat: bool
    """Its own branches are shown at another place."""


def deps(
    graph: Graph, file: str | Sequence[str], *, transitive: bool = False, depth: int | None = None
) -> Related:
    """What `file` includes: directly, within `depth` steps, or through any chain.

    `file` is a file, an external `<header>`, a folder or a glob, or a list of those.
    """
    index, limit = Index(graph), _limit(transitive, depth)
    found = distances(select(index, _words(file)), index.edges, limit)
    expanded = (gap for gap in index.gaps if found.get(gap.source, limit) != limit)
    gaps = sorted(expanded, key=lambda gap: found[gap.source])
    adding = [gap for gap in gaps if _could_add(index, gap, found, limit)]
    unread = [gap for gap in gaps if gap.doubt.kind == "unread"]
    doubts = tuple(dict.fromkeys(gap.doubt for gap in adding + unread))
    reached = [node for node, distance in found.items() if distance and index.is_external(node)]
    all_read = index.unread.isdisjoint(gap.source for gap in gaps)
    externals = tuple(name[1:-1] for name in index.names(reached)) if all_read else None
    return _related(index, file, found, doubts, exact=not adding, externals=externals)


def _could_add(index: Index, gap: Gap, found: Mapping[int, int], limit: int | None) -> bool:
    """Whether an unproven include could add a file to what `deps` found within `limit` steps."""
    step = found[gap.source] + 1
    goes_on = step != limit
    match gap.doubt.kind:
        case "unsettled":
            return goes_on or gap.source in index.unsettled
        case "unread":
            return goes_on or not index.namesakes <= found.keys()
        case _:
            is_new = any(target not in found for target in gap.targets)
            comes_nearer = limit is not None and any(found.get(t, 0) > step for t in gap.targets)
            return is_new or comes_nearer or (gap.is_open and goes_on)


def rdeps(
    graph: Graph, file: str | Sequence[str], *, transitive: bool = False, depth: int | None = None
) -> Related:
    """What includes `file`: directly, within `depth` steps, or through any chain.

    `file` is a file, an external `<header>`, a folder or a glob, or a list of those.
    """
    index, limit = Index(graph), _limit(transitive, depth)
    found = distances(select(index, _words(file)), index.reverse_edges, limit)
    expanded = (node for node, distance in found.items() if distance != limit)
    # A file that is in the answer already can change it only by coming nearer.
    settled_anyway = {node for node, distance in found.items() if limit is None or distance <= 1}
    gaps = index.gaps_towards(expanded, transitive=limit != 1)
    doubts = tuple(gap.doubt for gap in gaps if gap.source not in settled_anyway)
    return _related(index, file, found, doubts, exact=not doubts, externals=())


def _words(file: str | Sequence[str]) -> Sequence[str]:
    return [file] if isinstance(file, str) else file


def _limit(transitive: bool, depth: int | None) -> int | None:
    if depth is not None and depth < 1:
        raise UsageError(f"The depth must be 1 or more, not {depth}.")
    return depth or (None if transitive else 1)


def _related(
    index: Index,
    file: str | Sequence[str],
    found: Mapping[int, int],
    doubts: tuple[Doubt, ...],
    *,
    exact: bool,
    externals: tuple[str, ...] | None,
) -> Related:
    asked = index.names(node for node, distance in found.items() if not distance)
    files = index.names(n for n, distance in found.items() if distance and not index.is_external(n))
    name = asked[0] if len(asked) == 1 else " ".join(_words(file))
    return Related(name, files, exact, unsettled_files(doubts), externals, doubts, asked)


def why(graph: Graph, source: str, target: str, *, limit: int = 5) -> Why:
    """Up to `limit` shortest chains by which `source` comes to include `target`."""
    index = Index(graph)
    start, end = index.find_node(source), index.find_node(target)
    ends = index.nodes[start], index.nodes[end]

    def shortest(edges: Edges) -> list[list[int]]:
        return sorted(islice(shortest_chains(start, end, edges), max(limit, 1)))

    if chains := shortest(index.edges):
        return Why(*ends, "found", tuple(sorted(map(index.chain, chains))), ())
    guarded = tuple(_with_conditions(index, c) for c in shortest(_with_conditional(index)))
    distance = distances([start], index.hinted_edges)
    gaps = [gap for gap in index.gaps_towards([end], transitive=True) if gap.source in distance]
    doubts = tuple(gap.doubt for gap in sorted(gaps, key=lambda gap: distance[gap.source]))
    answer: Literal["cannot_tell", "no_path"] = "cannot_tell" if any_sighted(doubts) else "no_path"
    files = (graph.files[node] for node in sorted(distance) if not index.is_external(node))
    without_listing = tuple(file.path for file in files if file.lacks_listing)
    exact = not (doubts or without_listing)
    return Why(*ends, answer, (), unsettled_files(doubts), guarded, doubts, exact, without_listing)


def _with_conditional(index: Index) -> Edges:
    edges = [*map(list, index.edges)]
    for source, target in index.conditional:
        edges[source].append(target)
    return edges


def _with_conditions(index: Index, chain: Sequence[int]) -> ConditionalChain:
    steps = (index.conditional[step] for step in pairwise(chain) if step in index.conditional)
    return ConditionalChain(index.chain(chain), tuple(dict.fromkeys(map(any_condition, steps))))


def tree(
    graph: Graph,
    file: str | Sequence[str],
    *,
    reverse: bool,
    depth: int | None,
    externals: bool = False,
) -> Iterator[TreeNode]:
    """The lines of `--tree`. A file's branches are shown once, at its place nearest a root."""
    index = Index(graph)
    below = index.edges if externals else [*index.includes, *([] for _ in index.kinds)]
    roots = select(index, _words(file))
    edges = [*(index.reverse_edges if reverse else below), roots]
    above_roots = len(index.nodes)
    home = walk([above_roots], edges)
    stack = [(root, above_roots, 0, True) for root in reversed(roots)]
    while stack:
        node, parent, level, is_last = stack.pop()
        is_home = home[node] == parent
        may_unfold = level != depth and bool(edges[node])
        yield TreeNode(index.nodes[node], level, is_last, may_unfold and not is_home)
        if may_unfold and is_home:
            children = edges[node]
            stack += [(child, node, level + 1, child == children[-1]) for child in children[::-1]]
