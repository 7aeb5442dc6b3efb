"""What cutting one include would save, and what it would take."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.analysis.costs.savings import Edge, Saving, Sizes, sources_of
from crawler.analysis.costs.usage import IncludeUsage, MustAdd, Needed, Repair
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import members_of, reachable, shortest_chains
from crawler.analysis.symbols.lost import lost
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names


class Cut(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The effects of removing one include. None stands for "cannot tell".

    The savings are summed over all sources, as in `top`. External headers count as nothing.
    """

    source: str
    target: str
    line: int | None
    sources: tuple[str, ...]
    """The sources that would reach less."""
    saves: int
    lines: int | None
    uses: tuple[str, ...] | None
    """The names that `source` uses from `target`."""
    forward_declarable: tuple[str, ...]
    """Those of `uses` for which a forward declaration might do."""
    unused: bool
    must_add: tuple[MustAdd, ...] | None
    """A lower bound: a file may rely on a type that it never names, as in `a.get()->run()`."""
    net_saves: int | None
    """The files that are still saved once `must_add` is applied."""
    net_lines: int | None
    unchecked: tuple[str, ...] = ()
    """Files that would reach less, and whose listings were not read: they may need more."""
    opaque: tuple[str, ...] = ()
    """Headers that some file would lose, and whose names are not all known."""
    unmeasured: tuple[str, ...] = ()
    """Saved files of unknown length, which count as none."""
    doubts: tuple[Doubt, ...] = ()
    needs: Needed | None = None
    """What `source` itself needs of the include."""


def cut(graph: Graph, source: str, target: str, *, names: Names | None = None) -> Cut:
    """The effects of removing the include of `target` from `source`."""
    index = Index(graph)
    return Cutter(index, names).cut((index.find(source), index.find_node(target)))


class Weighing(NamedTuple):
    """What one cut saves, before and after the includes that it makes necessary."""

    losers: Sequence[int]
    gone: int
    """The nodes that the include's own file no longer reaches."""
    gross: Saving
    must_add: tuple[MustAdd, ...] | None = None
    net: Saving | None = None


class Cutter:
    """Makes many cuts of one graph cheap. Each starts from the whole graph."""

    def __init__(
        self, index: Index, names: Names | None, left_out: frozenset[int] = frozenset()
    ) -> None:
        """The files in `left_out` are no sources."""
        self._index, self._names = index, names
        self.sizes = Sizes(index)
        self.sources = sources_of(index, left_out)
        self.usage = IncludeUsage(index, names)
        self.weigh = cache(self._weigh)

    def cut(self, edge: Edge) -> Cut:
        index, usage, sizes = self._index, self.usage, self.sizes
        file, included = edge
        if included not in index.edges[file]:
            raise UsageError(self._why_not(file, included))
        losers, gone, gross, must_add, net = self.weigh(edge)
        supplied = usage.of(file, included)
        read = self._names.files if self._names else {}
        return Cut(
            index.paths[file],
            index.nodes[included],
            index.lines.get(edge),
            index.names(set(self.sources).intersection(losers)),
            gross.files,
            gross.lines if sizes.any_known else None,
            supplied.uses,
            supplied.forward_declarable,
            supplied.is_unused,
            must_add and self._with_verdicts(edge, must_add),
            net.files if net else None,
            net.lines if net and sizes.any_known else None,
            unchecked=tuple(path for path in index.names(losers) if path not in read),
            opaque=index.names(filter(usage.may_hide_names, members_of(gone))),
            unmeasured=index.names(members_of(gone & sizes.unmeasured)),
            doubts=self._doubts(file, gone),
            needs=supplied.needs,
        )

    def _weigh(self, edge: Edge) -> Weighing:
        repair = Repair(self._index, self.usage, *edge)
        gone = self._index.node_reach[edge[0]] & ~repair.reach[edge[0]]
        gross = self._saving(repair.reach)
        if self._names is None:
            return Weighing(repair.losers, gone, gross)
        must_add = tuple(repair.mend())
        net = self._saving(repair.reach) if must_add else gross
        return Weighing(repair.losers, gone, gross, must_add, net)

    def _saving(self, after: Sequence[int]) -> Saving:
        """What an added include brings to a source that never had it counts against the saving."""
        before, listed = self._index.node_reach, (1 << len(self._index.paths)) - 1
        changes = Counter(
            (before[source] & ~after[source] & listed, after[source] & ~before[source] & listed)
            for source in self.sources
            if before[source] != after[source]
        )
        files = lines = 0
        for (gone, gained), sources in changes.items():
            files += sources * (gone.bit_count() - gained.bit_count())
            lines += sources * (self.sizes.lines(gone) - self.sizes.lines(gained))
        return Saving(files, lines, changes.total())

    def _with_verdicts(self, edge: Edge, must_add: Sequence[MustAdd]) -> tuple[MustAdd, ...]:
        """A library header is certain only for a name that `diff` would call surely lost."""
        before = self.usage.providers
        after = before.after_cut(*edge)

        def is_surely_lost(path: str, name: str) -> bool:
            file = before.of(path)
            is_needed = name in file.needs_definition or name not in file.uses
            was, now = before.through([path]), after.through([path])
            loss = lost(was, now, name, needs_definition=is_needed)
            return loss is not None and loss.doubt is None

        return tuple(
            replace(each, certain=any(is_surely_lost(each.file, name) for name in each.names))
            if each.certain and each.include in self._index.number
            else each
            for each in must_add
        )

    def _doubts(self, file: int, gone: int) -> tuple[Doubt, ...]:
        """The unproven includes that could bypass the cut, or add to its sources or its files."""
        index = self._index
        if not gone or not index.gaps:
            return ()
        above = reachable([file], index.reverse_edges)
        below = set(members_of(gone))
        other_ways = index.doubts_between(above, below, transitive=True)
        more_users = index.doubts_between(self.sources, [file], transitive=True)
        more_lost = [
            gap.doubt
            for gap in index.gaps
            if gap.source in below and not all(map(index.is_external, gap.targets))
        ]
        return tuple(dict.fromkeys((*more_lost, *other_ways, *more_users)))

    def _why_not(self, file: int, included: int) -> str:
        index = self._index
        source, target = index.nodes[file], index.nodes[included]
        if guarded := index.conditional.get((file, included)):
            return (
                f"{source} includes {target} only if {guarded[0].condition}, so no figure counts "
                "it. `crawl top` lists includes to cut."
            )
        if chain := next(shortest_chains(file, included, index.edges), None):
            return (
                f"{source} does not include {target} itself, but through "
                f"{' -> '.join(index.chain(chain))}. Cut one of those includes."
            )
        if file in index.edges[included]:
            return f"It is {target} that includes {source}. Give the two the other way round."
        return (
            f"The site shows no include of {target} in {source}. `crawl deps` lists its includes."
        )
