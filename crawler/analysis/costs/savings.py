"""What cutting one include would save, summed over all sources.

A dominator tree for each source gives every saving at once, but in a deeply layered library each
tree spans most of the graph, and the time grows with its square. So where sources are many, each
include gets an upper bound, and only those that could be the dearest are worked out.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crawler.analysis.costs.losses import Edge, Losses
from crawler.analysis.costs.sizes import Sizes
from crawler.analysis.graph.dominators import DominatorTree
from crawler.analysis.graph.index import Index

_MOST_TREES = 16


class Saving(NamedTuple):
    """The files and lines that a cut saves, summed over the sources, and how many it affects."""

    files: int = 0
    lines: int = 0
    sources: int = 0

    def measured(self, by_lines: bool) -> int:
        return self.lines if by_lines else self.files


def dearest_includes(
    index: Index,
    sources: Sequence[int],
    sizes: Sizes,
    *,
    by_lines: bool,
    is_wanted: Callable[[Edge], bool],
) -> Iterator[tuple[Edge, Saving]]:
    """Every wanted include, dearest first. Taking only the first few is cheap."""
    groups = _alike(index, sources)
    losses = Losses(index, sources, sizes.lengths) if len(groups) > _MOST_TREES else None
    bounds = _upper_bounds(losses, sizes) if losses else _by_trees(index, groups, sizes)

    def entry(edge: Edge, saving: Saving, is_exact: bool) -> tuple[int, Edge, Saving, bool]:
        return -saving.measured(by_lines), edge, saving, is_exact

    edges = ((file, child) for file, children in enumerate(index.includes) for child in children)
    queue = [entry(edge, bounds.get(edge, Saving()), False) for edge in edges]
    heapq.heapify(queue)
    while queue:
        _, edge, saving, is_exact = heapq.heappop(queue)
        if not is_wanted(edge):
            continue
        if is_exact or not losses or not saving.files:
            yield edge, saving
        else:
            files, lines = losses.of(edge)
            saving = Saving(files.total(), lines.total(), files.nonzero().bit_count())
            heapq.heappush(queue, entry(edge, saving, True))


def _upper_bounds(losses: Losses, sizes: Sizes) -> Mapping[Edge, Saving]:
    bounds = {}
    for edge, losers, lost in losses.limits():
        count = losers.bit_count()
        bounds[edge] = Saving(count * lost.bit_count(), count * sizes.lines(lost), count)
    return bounds


def _alike(index: Index, sources: Sequence[int]) -> list[list[int]]:
    """Groups the sources that can share a dominator tree: same includes, and no includer."""
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for file in sources:
        groups[file if index.includers[file] else tuple(index.includes[file])].append(file)
    return list(groups.values())


def _by_trees(index: Index, groups: Sequence[Sequence[int]], sizes: Sizes) -> Mapping[Edge, Saving]:
    savings: defaultdict[Edge, Saving] = defaultdict(Saving)
    for group in groups:
        tree = DominatorTree(group[0], index.includes)
        files, lines = tree.dominated([1] * len(index.paths)), tree.dominated(sizes.lengths)
        for parent, child in tree.bridges():
            includers, count = (group, 1) if parent == group[0] else ([parent], len(group))
            for includer in includers:
                sofar = savings[includer, child]
                savings[includer, child] = Saving(
                    sofar.files + files[child] * count,
                    sofar.lines + lines[child] * count,
                    sofar.sources + count,
                )
    return savings
