"""Where the weight of a graph lies, in files or in lines.

The measures are those of Chromium's include analysis: a file's own size, its size with all that it
reaches, and the size that one include adds over all sources.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, TypeVar

import msgspec

from crawler.analysis.costs.losses import Edge
from crawler.analysis.costs.savings import dearest_includes
from crawler.analysis.costs.sizes import Sizes, sources_of
from crawler.analysis.costs.usage import IncludeUsage
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.patterns import excluded
from crawler.analysis.graph.typed_paths import ExternalsNotReadError, under_folder
from crawler.analysis.graph.walks import bit_set, members_of, reachable
from crawler.errors import NotCachedError, UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names

Unit = Literal["files", "lines"]
Table = Literal["headers", "files", "includes", "externals"]
_Row = TypeVar("_Row")


class ListingsNotReadError(NotCachedError):
    """The answer needs listings, and none was read."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Crawl with --listings all.")
        self.cause = cause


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


class ExternalCost(msgspec.Struct, frozen=True, tag="external", tag_field="kind"):
    """How often an external header is compiled."""

    name: str
    sources: int
    includers: int
    standard: bool


class Top(msgspec.Struct, frozen=True):
    """The dearest of each kind, first."""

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
    unit: Unit = "files",
    by: Table | None = None,
    under: str | None = None,
    exclude: Iterable[str] = (),
    unused: bool = False,
) -> Top:
    """The most reached headers, the files that pull in most, and the costliest includes.

    `under` limits the rows to a folder. What `exclude` matches gives no rows and is no source.
    `unused` keeps only the includes that supply no name, for which it needs `names`.
    """
    index = Index(graph)
    sizes = Sizes(index)
    _require_data(index, sizes, names, unit, by, unused)
    left_out = excluded([exclude] if isinstance(exclude, str) else exclude, index.paths)
    is_under = under_folder(under, index.paths)
    shown = [n for n, path in enumerate(index.paths) if n not in left_out and is_under(path)]
    tables = _Tables(index, sizes, sources_of(index, left_out), shown, by_lines=unit == "lines")

    def rows(table: Table, make: Callable[[], Iterable[_Row]]) -> tuple[_Row, ...]:
        return tuple(islice(make(), limit)) if by in (None, table) else ()

    return Top(
        len(tables.sources),
        rows("headers", tables.headers),
        rows("files", tables.files),
        rows(
            "includes",
            lambda: tables.includes(IncludeUsage(index, names) if names else None, unused),
        ),
        rows("externals", tables.externals),
        unit,
        index.names(members_of(sizes.unmeasured)) if unit == "lines" else (),
        tables.doubts(of_externals=by == "externals"),
    )


def _require_data(
    index: Index, sizes: Sizes, names: Names | None, unit: Unit, by: Table | None, unused: bool
) -> None:
    if unit not in ("files", "lines"):
        raise UsageError(f"The unit is files or lines, not {unit!r}.")
    if unit == "lines" and by != "externals" and not sizes.any_known:
        raise ListingsNotReadError(
            f"Only listings give a file's length, and none of {index.version}'s was read."
        )
    if unused and names is None:
        raise ListingsNotReadError(
            f"Only listings show the names in use, and none of {index.version}'s was read."
        )
    if by == "externals" and not _knows_externals(index):
        raise ExternalsNotReadError(f"Not all external includes of {index.version} were read.")


def _knows_externals(index: Index) -> bool:
    """A ranking of the few that a plain crawl happens to read would mislead."""
    return index.graph.externals is not None or not index.unread


class _Tables:
    """Each table's rows, dearest first, for the files that are `shown`."""

    def __init__(
        self, index: Index, sizes: Sizes, sources: list[int], shown: Sequence[int], by_lines: bool
    ) -> None:
        self.sources = sources
        self._source_bits = bit_set(sources)
        self._index, self._sizes, self._shown, self._by_lines = index, sizes, shown, by_lines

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

    def includes(self, supply: IncludeUsage | None, only_unused: bool) -> Iterator[IncludeCost]:
        index, shown = self._index, set(self._shown)

        def is_wanted(edge: Edge) -> bool:
            if edge[0] not in shown:
                return False
            return not only_unused or (supply is not None and supply.of(*edge).is_unused)

        for edge, saving in dearest_includes(
            index, self.sources, self._sizes, by_lines=self._by_lines, is_wanted=is_wanted
        ):
            if saving.files or only_unused:
                supplied = supply and supply.of(*edge)
                yield IncludeCost(
                    index.paths[edge[0]],
                    index.paths[edge[1]],
                    saving.files,
                    saving.sources,
                    saving.lines if self._sizes.any_known else None,
                    index.lines.get(edge),
                    supplied.uses if supplied else None,
                    supplied.is_unused if supplied else False,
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
        """A conditional external header changes no count of files or lines."""
        index = self._index
        counted = reachable((*self.sources, *self._shown), index.hinted_edges)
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
