"""What cutting one include would save, and what it would take."""

from collections.abc import Sequence

import msgspec

from crawler.analysis.costs.additions import MustAdd, Repair
from crawler.analysis.costs.sizes import Sizes, sources_of
from crawler.analysis.costs.usage import IncludeUsage
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import members_of, reachable, shortest_chains
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names


class Cut(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The savings are summed over all sources, as in `top`. None stands for "cannot tell"."""

    source: str
    target: str
    line: int | None
    sources: tuple[str, ...]
    """Those that would reach less."""
    saves: int
    lines: int | None
    uses: tuple[str, ...] | None
    """The names that its file uses from it."""
    forward_declarable: tuple[str, ...]
    """Those of `uses` for which a forward declaration might do."""
    unused: bool
    must_add: tuple[MustAdd, ...] | None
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


def cut(graph: Graph, source: str, target: str, *, names: Names | None = None) -> Cut:
    """The effects of removing the include of `target` from `source`."""
    return Cutter(graph, names=names).cut(source, target)


class Cutter:
    """Makes many cuts of one graph cheap. Each starts from the whole graph."""

    def __init__(self, graph: Graph, *, names: Names | None = None) -> None:
        self._index = Index(graph)
        self._names = names
        self._sizes = Sizes(self._index)
        self._sources = sources_of(self._index)
        self._supply = IncludeUsage(self._index, names)
        self._files = (1 << len(self._index.paths)) - 1

    def cut(self, source: str, target: str) -> Cut:
        index, supply = self._index, self._supply
        file, included = index.find(source), index.find_node(target)
        if included not in index.edges[file]:
            raise UsageError(self._why_not(file, included))
        repair = Repair(index, supply, file, included)
        losses = [before & ~after for before, after in zip(supply.reach, repair.reach, strict=True)]
        saves, lines = self._saved(repair.reach)
        must_add = None if self._names is None else tuple(repair.mend())
        net_saves, net_lines = (None, None) if must_add is None else self._saved(repair.reach)
        uses, is_unused = supply.of(file, included)
        losers = [node for node, lost in enumerate(losses) if lost]
        read = self._names.files if self._names else {}
        return Cut(
            index.paths[file],
            index.nodes[included],
            index.lines.get((file, included)),
            index.names(each for each in self._sources if losses[each]),
            saves,
            lines,
            uses,
            self._forward_declarable(file, uses or ()),
            is_unused,
            must_add,
            net_saves,
            net_lines,
            unchecked=tuple(path for path in index.names(losers) if path not in read),
            opaque=index.names(filter(supply.may_hide_names, members_of(losses[file]))),
            unmeasured=index.names(members_of(losses[file] & self._sizes.unmeasured)),
            doubts=self._doubts(file, losses[file]),
        )

    def _saved(self, after: Sequence[int]) -> tuple[int, int | None]:
        """An added include may bring a source more than it had, which counts against the saving."""
        files = lines = 0
        for source in self._sources:
            was, now = self._supply.reach[source] & self._files, after[source] & self._files
            if was != now:
                files += was.bit_count() - now.bit_count()
                lines += self._sizes.lines(was) - self._sizes.lines(now)
        return files, lines if self._sizes.any_known else None

    def _forward_declarable(self, file: int, uses: Sequence[str]) -> tuple[str, ...]:
        providers = self._supply.providers
        names = providers.of(self._index.paths[file])
        return tuple(
            name
            for name in uses
            if name in names.uses
            and name not in names.needs_definition
            and all(found.kind == "class" for _, found in providers.declared(name))
        )

    def _doubts(self, file: int, lost: int) -> tuple[Doubt, ...]:
        """What could be another way to the lost files, or could make them or their users more."""
        index = self._index
        if not lost:
            return ()
        above = reachable([file], index.reverse_edges)
        below = set(members_of(lost))
        other_ways = index.doubts_between(above, below, transitive=True)
        more_users = index.doubts_between(self._sources, [file], transitive=True)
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
