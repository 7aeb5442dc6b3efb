"""`cut`: what removing one include would save, and which includes files would then need."""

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
from crawler.analysis.symbols.lost import find_loss
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names


class Cut(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The effects of removing the include of `target` from `source`. None means "cannot tell".

    The savings are summed over all sources, as in `top`. External headers count as nothing.
    """

    source: str
    target: str
    line: int | None
    sources: tuple[str, ...]
    """The sources that would reach less."""
    saves: int
    """The number of files that those sources would no longer reach."""
    lines: int | None
    """The number of lines in those files."""
    uses: tuple[str, ...] | None
    """The names that `source` uses from `target`."""
    forward_declarable: tuple[str, ...]
    """The classes among `uses` for which a forward declaration might be enough."""
    unused: bool
    """A hint that `source` needs nothing from the include."""
    must_add: tuple[MustAdd, ...] | None
    """The includes that files would have to add.

    It is a lower bound: a file may rely on a type that it never names, as in `a.get()->run()`.
    """
    net_saves: int | None
    """The number of files that are still saved once `must_add` is applied. It may be below 0."""
    net_lines: int | None
    unchecked: tuple[str, ...] = ()
    """Files that would reach less, and whose listings were not read: they may need more."""
    opaque: tuple[str, ...] = ()
    """Headers that some file would lose, and whose names are not all known."""
    unmeasured: tuple[str, ...] = ()
    """The saved files of unknown length, which count as 0 lines."""
    doubts: tuple[Doubt, ...] = ()
    needs: Needed | None = None
    """What `source` itself needs of the include."""


class CutEstimate(NamedTuple):
    """What one cut saves, before and after the includes that it makes necessary."""

    losers: Sequence[int]
    """The files that reach less after the cut."""
    gone: int
    """A bit set of the nodes that the including file no longer reaches."""
    gross: Saving
    must_add: tuple[MustAdd, ...] | None = None
    net: Saving | None = None
    """The saving once `must_add` is applied. Both are None without names."""


def cut(graph: Graph, source: str, target: str, *, names: Names | None = None) -> Cut:
    """Return the effects of removing the direct include of `target` from `source`.

    `target` may be an external `<header>`. Without the version's `names`, only the savings are
    known.
    """
    index = Index(graph)
    return Cutter(index, names).cut((index.find(source), index.find_node(target)))


class Cutter:
    """Evaluates cuts of one graph, sharing work between them. Each starts from the uncut graph."""

    def __init__(
        self, index: Index, names: Names | None, left_out: frozenset[int] = frozenset()
    ) -> None:
        """The files in `left_out` do not count as sources."""
        self._index, self._names = index, names
        self.sizes = Sizes(index)
        self.sources = sources_of(index, left_out)
        self.usage = IncludeUsage(index, names)
        self.estimate = cache(self._estimate)

    def cut(self, edge: Edge) -> Cut:
        """Return the effects of removing `edge`, or raise `UsageError` if it is not an include."""
        index, usage, sizes = self._index, self.usage, self.sizes
        file, included = edge
        if included not in index.edges[file]:
            raise UsageError(self._explain_missing_include(file, included))
        losers, gone, gross, must_add, net = self.estimate(edge)
        supplied = usage.of(file, included)
        read = self._names.files if self._names else {}
        if must_add:
            must_add = self._with_certainty(edge, must_add)
        return Cut(
            source=index.paths[file],
            target=index.nodes[included],
            line=index.lines.get(edge),
            sources=index.names(set(self.sources).intersection(losers)),
            saves=gross.files,
            lines=gross.lines if sizes.any_known else None,
            uses=supplied.uses,
            forward_declarable=supplied.forward_declarable,
            unused=supplied.is_unused,
            must_add=must_add,
            net_saves=net.files if net else None,
            net_lines=net.lines if net and sizes.any_known else None,
            unchecked=tuple(path for path in index.names(losers) if path not in read),
            opaque=index.names(filter(usage.may_hide_names, members_of(gone))),
            unmeasured=index.names(members_of(gone & sizes.unmeasured)),
            doubts=self._doubts(file, gone),
            needs=supplied.needs,
        )

    def _estimate(self, edge: Edge) -> CutEstimate:
        file, included = edge
        repair = Repair(self._index, self.usage, file, included)
        gone = self._index.node_reach[file] & ~repair.reach[file]
        gross = self._saving_with(repair.reach)
        if self._names is None:
            return CutEstimate(repair.losers, gone, gross)
        must_add = tuple(repair.add_missing_includes())
        net = self._saving_with(repair.reach) if must_add else gross
        return CutEstimate(repair.losers, gone, gross, must_add, net)

    def _saving_with(self, after: Sequence[int]) -> Saving:
        """Return the saving if each node's reach were as in `after`.

        What an added include brings to a source that never had it counts against the saving.
        """
        before, listed = self._index.node_reach, self._index.file_bits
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

    def _with_certainty(self, edge: Edge, must_add: Sequence[MustAdd]) -> tuple[MustAdd, ...]:
        """Return `must_add`, with a listed header certain only if it restores a surely lost name.

        The test is the one that `diff` uses. It fails, for example, if the file also reaches an
        unlisted header.
        """
        before = self.usage.providers
        after = before.after_cut(*edge)

        def is_surely_lost(path: str, name: str) -> bool:
            file = before.of(path)
            needs_definition = name in file.needs_definition or name not in file.uses
            old, new = before.through([path]), after.through([path])
            loss = find_loss(old, new, name, needs_definition=needs_definition)
            return loss is not None and loss.doubt is None

        checked = []
        for addition in must_add:
            if addition.certain and addition.include in self._index.number:
                certain = any(is_surely_lost(addition.file, name) for name in addition.names)
                addition = replace(addition, certain=certain)
            checked.append(addition)
        return tuple(checked)

    def _doubts(self, file: int, gone: int) -> tuple[Doubt, ...]:
        """Return the doubts that could bypass the cut, or add to its sources or saved files."""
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

    def _explain_missing_include(self, file: int, included: int) -> str:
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
