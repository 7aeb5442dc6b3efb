"""Where the weight of a graph lies, in files or in lines.

The measures are those of Chromium's include analysis: a file's own size, its size with all that it
reaches, and the size that one include adds over all sources.
"""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import islice, starmap
from typing import Literal, TypeVar

import msgspec
from msgspec.structs import replace

from crawler.analysis.costs.cut import Cutter
from crawler.analysis.costs.savings import Edge, Saving, Sizes, dearest_includes
from crawler.analysis.costs.usage import Needed
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import ExternalsNotReadError, excluded, under_folder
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
    """How many sources reach it."""
    includers: int
    lines: int | None = None
    """Its own length."""


class FileCost(msgspec.Struct, frozen=True, tag="file", tag_field="kind"):
    """How much a file pulls in."""

    file: str
    reaches: int
    includes: int
    lines: int | None = None
    """Its own length."""
    total_lines: int | None = None
    """With all that it reaches."""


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
    """Files that would no longer be reached without it, summed over all sources."""
    sources: int
    """How many sources would reach fewer files."""
    lines: int | None = None
    """The lines of the files that it saves."""
    line: int | None = None
    uses: tuple[str, ...] | None = None
    """The names that its file uses from it. None if the listings do not tell."""
    unused: bool = False
    """A hint that its file needs nothing from it."""
    net_saves: int | None = None
    """`saves`, once other files have added the includes that they then need. It takes names."""
    net_lines: int | None = None
    additions: int | None = None
    """How many includes those are. It is a lower bound, and `cut` lists them."""
    needs: Needed | None = None
    """What its file needs of it. None if that is not known."""


class ExternalCost(msgspec.Struct, frozen=True, tag="external", tag_field="kind"):
    """How often an external header is compiled."""

    name: str
    sources: int
    includers: int
    standard: bool


class Top(msgspec.Struct, frozen=True):
    """The rankings of one version, each with its dearest row first."""

    sources: int
    headers: tuple[HeaderCost, ...]
    files: tuple[FileCost, ...]
    includes: tuple[IncludeCost, ...]
    externals: tuple[ExternalCost, ...] = ()
    """Empty unless the external includes were read."""
    unit: Unit = "files"
    unmeasured: tuple[str, ...] = ()
    """With the unit `lines`: the files of unknown length, which count as none."""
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
    """The most reached headers, the files that pull in most, and the costliest includes.

    `under` limits the rows to a folder. What `exclude` matches gives no rows and is no source.
    `unused` keeps only the includes that supply no name. `net` keeps those that can be deleted,
    or replaced by forward declarations, and ranks them by what is saved after the includes that
    other files must add. Both need `names`, and count lines unless `unit` says otherwise.
    """
    index = Index(graph)
    has_lengths = any(file.lines is not None for file in graph.files)
    unit = unit or ("lines" if (net or unused) and has_lengths else "files")
    left_out = excluded([exclude] if isinstance(exclude, str) else exclude, index.paths)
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


def _require_data(
    index: Index, sizes: Sizes, unit: Unit, by: Table | None, *, lacks_names: bool
) -> None:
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


class CostTables:
    """Each table's rows, dearest first."""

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
        index, rows = self._index, []
        for file in self._shown:
            if reaching := (index.reached_by[file] & self._source_bits & ~(1 << file)).bit_count():
                length = index.graph.files[file].lines
                rows.append(
                    HeaderCost(index.paths[file], reaching, len(index.includers[file]), length)
                )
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
        return sorted(rows, key=lambda r: -((r.total_lines or 0) if self._by_lines else r.reaches))

    def includes(self, *, only_unused: bool = False, by_net: bool = False) -> Iterator[IncludeCost]:
        cutter, shown = self.cutter, set(self._shown)
        wanted = ["nothing"] if only_unused else ["nothing", "declaration"] if by_net else []

        def is_wanted(edge: Edge) -> bool:
            return edge[0] in shown and (not wanted or cutter.usage.of(*edge).needs in wanted)

        ranked = dearest_includes(
            self._index, cutter.sources, self._sizes, by_lines=self._by_lines, is_wanted=is_wanted
        )
        ranked = (each for each in ranked if each[1].files or only_unused)
        return starmap(self._include_cost, self._by_net(ranked) if by_net else ranked)

    def _by_net(self, by_gross: Iterable[tuple[Edge, Saving]]) -> Iterator[tuple[Edge, Saving]]:
        """No cut nets more than it saves, so only those that could be the best are weighed."""
        weighed: list[tuple[int, int, Edge, Saving]] = []
        for position, (edge, gross) in enumerate(by_gross):
            while weighed and -weighed[0][0] >= gross.measured(self._by_lines):
                yield heappop(weighed)[2:]
            net = self.cutter.weigh(edge).net or gross
            heappush(weighed, (-net.measured(self._by_lines), position, edge, gross))
        yield from (each[2:] for each in sorted(weighed))

    def _include_cost(self, edge: Edge, gross: Saving) -> IncludeCost:
        index, in_lines = self._index, self._sizes.any_known
        row = IncludeCost(
            index.paths[edge[0]],
            index.paths[edge[1]],
            gross.files,
            gross.sources,
            gross.lines if in_lines else None,
            index.lines.get(edge),
        )
        if not self._has_names:
            return row
        supplied, weighing = self.cutter.usage.of(*edge), self.cutter.weigh(edge)
        net = weighing.net or gross
        return replace(
            row,
            uses=supplied.uses,
            unused=supplied.is_unused,
            needs=supplied.needs,
            net_saves=net.files,
            net_lines=net.lines if in_lines else None,
            additions=len(weighing.must_add or ()),
        )

    def externals(self) -> list[ExternalCost]:
        index, shown, rows = self._index, set(self._shown), []
        for name, kind in index.kinds.items() if _knows_externals(index) else ():
            includers = [f for f in index.reverse_edges[index.node_number[name]] if f in shown]
            reaching = 0
            for file in includers:
                reaching |= index.reached_by[file] & self._source_bits
            if reaching:
                is_standard = kind == "standard"
                rows.append(
                    ExternalCost(name[1:-1], reaching.bit_count(), len(includers), is_standard)
                )
        return sorted(rows, key=lambda row: (-row.sources, -row.includers, row.name))

    def doubts(self, *, of_externals: bool) -> tuple[Doubt, ...]:
        """What could change a figure. A conditional external header changes no file count."""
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
