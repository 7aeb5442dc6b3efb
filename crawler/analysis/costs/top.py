"""`top`: ranks the headers, files and includes that cost most, in files or in lines.

The measures are those of Chromium's include analysis: a file's own size, its size with all that it
reaches, and the size that one include adds over all sources.
"""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import islice
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from crawler.analysis.costs.cut import Cutter
from crawler.analysis.costs.savings import Edge, Saving, Sizes, costliest_includes
from crawler.analysis.costs.usage import Needed
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.selection import excluded_files
from crawler.analysis.graph.typed_paths import ExternalsNotReadError, unbracketed, under_folder
from crawler.analysis.graph.walks import bit_set, members_of, reachable
from crawler.errors import NotCachedError, UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names

Unit = Literal["files", "lines"]
Table = Literal["headers", "files", "includes", "externals"]
_Row = TypeVar("_Row")


class ListingsNotReadError(NotCachedError):
    """The answer needs listings, and none was read."""


class HeaderCost(msgspec.Struct, frozen=True, tag="header", tag_field="kind"):
    """How often a header is compiled."""

    file: str
    sources: int
    """How many sources reach the header."""
    includers: int
    """How many files include the header directly."""
    lines: int | None = None
    """The header's own length."""


class FileCost(msgspec.Struct, frozen=True, tag="file", tag_field="kind"):
    """How much a file pulls in."""

    file: str
    reaches: int
    """How many listed files the file includes, directly or not."""
    includes: int
    """How many listed files the file includes directly."""
    lines: int | None = None
    """The file's own length."""
    total_lines: int | None = None
    """The file's own length plus that of every file that it reaches, each counted once."""


class IncludeCost(
    msgspec.Struct,
    frozen=True,
    tag="include",
    tag_field="kind",
    rename={"source": "from", "target": "to"},
):
    """What cutting one include would save."""

    source: str
    target: str
    saves: int
    """How many files would no longer be reached without the include, summed over all sources."""
    sources: int
    """How many sources would reach fewer files."""
    lines: int | None = None
    """The number of lines in those files."""
    line: int | None = None
    """The line of the include in `source`."""
    uses: tuple[str, ...] | None = None
    """The names that `source` uses from `target`, or None if the listings do not tell."""
    unused: bool = False
    """A hint that `source` needs nothing from `target`."""
    net_saves: int | None = None
    """What is left of `saves` once other files add the includes that they then need.

    None without names, like `net_lines` and `additions`.
    """
    net_lines: int | None = None
    additions: int | None = None
    """A lower bound on the number of includes to add. `cut` lists them."""
    needs: Needed | None = None
    """What `source` needs of `target`, or None if that is not known."""


class ExternalCost(msgspec.Struct, frozen=True, tag="external", tag_field="kind"):
    """How often an external header is compiled."""

    name: str
    sources: int
    includers: int
    standard: bool


class Top(msgspec.Struct, frozen=True):
    """The rankings of one version, each with its costliest row first."""

    sources: int
    """The number of sources over which the costs are summed."""
    headers: tuple[HeaderCost, ...]
    files: tuple[FileCost, ...]
    includes: tuple[IncludeCost, ...]
    externals: tuple[ExternalCost, ...] = ()
    """The ranking of external headers. Empty unless all external includes were read."""
    unit: Unit = "files"
    unmeasured: tuple[str, ...] = ()
    """With the unit `lines`: the files of unknown length, which count as 0 lines."""
    doubts: tuple[Doubt, ...] = ()


def top(
    graph: Graph,
    *,
    limit: int | None = 10,
    names: Names | None = None,
    unit: Unit | None = None,
    by: Table | None = None,
    under: str | None = None,
    exclude: Iterable[str] = (),
    unused: bool = False,
    net: bool = False,
) -> Top:
    """Rank the most reached headers, the files that pull in most, and the costliest includes.

    `by` fills only one table, and `limit` is the number of rows in each. `under` limits the rows to
    a folder. The files that `exclude` matches give no rows and do not count as sources.

    `unused` keeps only the includes that supply no name. `net` keeps those that can be deleted,
    or replaced by forward declarations, and ranks them by what is saved after the includes that
    other files must add. Both need `names`, and count lines unless `unit` says otherwise.
    """
    index = Index(graph)
    has_lengths = any(file.lines is not None for file in graph.files)
    unit = unit or ("lines" if (net or unused) and has_lengths else "files")
    left_out = excluded_files([exclude] if isinstance(exclude, str) else exclude, index.paths)
    tables = CostTables(index, names, unit, left_out, under)
    sizes = tables.cutter.sizes
    _require_data(index, sizes, unit, by, lacks_names=(unused or net) and names is None)

    def rows(table: Table, make: Callable[[], Iterable[_Row]]) -> tuple[_Row, ...]:
        return tuple(islice(make(), limit)) if by in (None, table) else ()

    return Top(
        len(tables.cutter.sources),
        rows("headers", tables.headers),
        rows("files", tables.files),
        rows("includes", lambda: tables.includes(only_unused=unused, by_net=net)),
        rows("externals", tables.externals),
        unit,
        index.names(members_of(sizes.unmeasured)) if unit == "lines" else (),
        tables.doubts(of_externals=by == "externals"),
    )


class CostTables:
    """Makes the rows of each table of `top`, the costliest first.

    The files in `left_out` give no rows and do not count as sources. Files outside the folder
    `under` give no rows, but still count as sources.
    """

    def __init__(
        self,
        index: Index,
        names: Names | None,
        unit: Unit,
        left_out: frozenset[int] = frozenset(),
        under: str | None = None,
    ) -> None:
        self.cutter = Cutter(index, names, left_out)
        self._index, self._sizes = index, self.cutter.sizes
        self._has_names, self._by_lines = names is not None, unit == "lines"
        self._source_bits = bit_set(self.cutter.sources)
        is_under = under_folder(under, index.paths)
        self._shown = [n for n, p in enumerate(index.paths) if n not in left_out and is_under(p)]

    def headers(self) -> list[HeaderCost]:
        index = self._index
        rows = []
        for file in self._shown:
            sources = index.reached_by[file] & self._source_bits & ~(1 << file)
            if sources:
                includers, length = len(index.includers[file]), index.graph.files[file].lines
                rows.append(HeaderCost(index.paths[file], sources.bit_count(), includers, length))
        rows.sort(key=lambda row: (-row.sources, -row.includers))
        if self._by_lines:
            rows.sort(key=lambda row: -row.sources * (row.lines or 0))
        return rows

    def files(self) -> list[FileCost]:
        index = self._index
        rows = [
            FileCost(
                index.paths[file],
                index.reach[file].bit_count() - 1,
                len(index.includes[file]),
                index.graph.files[file].lines,
                self._sizes.lines(index.reach[file]) if self._sizes.any_known else None,
            )
            for file in self._shown
            if index.includes[file] or self._by_lines
        ]
        if self._by_lines:
            return sorted(rows, key=lambda row: -(row.total_lines or 0))
        return sorted(rows, key=lambda row: -row.reaches)

    def includes(self, *, only_unused: bool = False, by_net: bool = False) -> Iterator[IncludeCost]:
        """Return the rows lazily. The options are `unused` and `net` of `top`."""
        cutter, shown = self.cutter, set(self._shown)

        def is_wanted(edge: Edge) -> bool:
            file, included = edge
            if file not in shown:
                return False
            if only_unused:
                return cutter.usage.of(file, included).is_unused
            if by_net:
                return cutter.usage.of(file, included).needs in ("nothing", "declaration")
            return True

        ranked = costliest_includes(
            self._index, cutter.sources, self._sizes, by_lines=self._by_lines, is_wanted=is_wanted
        )
        if not only_unused:
            ranked = ((edge, saving) for edge, saving in ranked if saving.files)
        if by_net:
            ranked = self._by_net(ranked)
        return (self._include_cost(edge, saving) for edge, saving in ranked)

    def _by_net(self, by_gross: Iterable[tuple[Edge, Saving]]) -> Iterator[tuple[Edge, Saving]]:
        """Reorder includes from their gross to their net saving.

        No cut nets more than it saves, so an include is yielded as soon as its net saving is at
        least the gross saving of the next one. The rest need not be estimated by then.
        """
        heap: list[_NetEntry] = []
        for position, (edge, gross) in enumerate(by_gross):
            while heap and -heap[0].negated_net >= gross.measured(self._by_lines):
                best = heappop(heap)
                yield best.edge, best.gross
            net = self.cutter.estimate(edge).net or gross
            heappush(heap, _NetEntry(-net.measured(self._by_lines), position, edge, gross))
        for entry in sorted(heap):
            yield entry.edge, entry.gross

    def _include_cost(self, edge: Edge, gross: Saving) -> IncludeCost:
        index, has_lengths = self._index, self._sizes.any_known
        file, included = edge
        row = IncludeCost(
            source=index.paths[file],
            target=index.paths[included],
            saves=gross.files,
            sources=gross.sources,
            lines=gross.lines if has_lengths else None,
            line=index.lines.get(edge),
        )
        if not self._has_names:
            return row
        supplied, estimate = self.cutter.usage.of(*edge), self.cutter.estimate(edge)
        net = estimate.net or gross
        return replace(
            row,
            uses=supplied.uses,
            unused=supplied.is_unused,
            needs=supplied.needs,
            net_saves=net.files,
            net_lines=net.lines if has_lengths else None,
            additions=len(estimate.must_add or ()),
        )

    def externals(self) -> list[ExternalCost]:
        index, shown = self._index, set(self._shown)
        if not _knows_externals(index):
            return []
        rows = []
        for name, kind in index.kinds.items():
            includers = [f for f in index.reverse_edges[index.node_number[name]] if f in shown]
            sources = 0
            for file in includers:
                sources |= index.reached_by[file] & self._source_bits
            if sources:
                row = ExternalCost(
                    unbracketed(name), sources.bit_count(), len(includers), kind == "standard"
                )
                rows.append(row)
        return sorted(rows, key=lambda row: (-row.sources, -row.includers, row.name))

    def doubts(self, *, of_externals: bool) -> tuple[Doubt, ...]:
        """Return the doubts that could change a figure.

        A conditional include of an external header changes no count of files, so it matters only
        with `of_externals`.
        """
        index = self._index
        counted = reachable((*self.cutter.sources, *self._shown), index.hinted_edges)
        return tuple(
            gap.doubt
            for gap in index.gaps
            if gap.source in counted
            and (
                of_externals
                or gap.is_open
                or gap.doubt.kind != "conditional"
                or not all(map(index.is_external, gap.targets))
            )
        )


def _require_data(
    index: Index, sizes: Sizes, unit: Unit, by: Table | None, *, lacks_names: bool
) -> None:
    """Raise an error if the ranking needs lengths, names or externals that are not known."""
    if unit not in ("files", "lines"):
        raise UsageError(f"The unit is files or lines, not {unit!r}.")
    has_listings = any(file.has_listing for file in index.graph.files)
    if unit == "lines" and by != "externals" and not sizes.any_known:
        if has_listings:
            raise UsageError("This site's listings do not give a file's length. Count files.")
        raise ListingsNotReadError(
            f"Only listings give a file's length, and none was read of {index.title}."
        )
    if lacks_names and has_listings:
        raise UsageError(
            "A graph holds no names. Give a cached version or a folder; in Python, pass "
            "names=load_names(version)."
        )
    if lacks_names:
        raise ListingsNotReadError(
            f"Only listings show the names in use, and none was read of {index.title}."
        )
    if by == "externals" and not _knows_externals(index):
        raise ExternalsNotReadError(f"Not all external includes of {index.title} were read.")


def _knows_externals(index: Index) -> bool:
    """Whether all external includes were read. A ranking of only some would mislead."""
    return index.graph.externals is not None or not index.unread


class _NetEntry(NamedTuple):
    """A heap entry that sorts by the largest net saving, and then by the gross ranking."""

    negated_net: int
    position: int
    edge: Edge
    gross: Saving
