"""The headers that a library includes but does not contain."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from crawler.analysis.compare.contrast import Contrast, ExtraExternals
from crawler.analysis.compare.matching import align
from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import ExternalsNotReadError, bracketed, under_folder
from crawler.model.external_headers import STANDARD_HEADERS, ExternalKind, ExternalKinds, Spelling
from crawler.model.graph import Conditional, External, Graph
from crawler.model.paths import ListedPaths, normal_spelling

_ORDER: tuple[ExternalKind, ...] = ("standard", "foreign", "unlisted", "ambiguous")


class ExternalHeader(msgspec.Struct, frozen=True):
    """A header that the site does not resolve, by its spelling."""

    name: str
    standard: bool
    """Whether ISO C or C++ defines it."""
    includers: tuple[str, ...]
    kind: ExternalKind = "foreign"
    library: str = ""
    third_party: bool = False
    """It is `foreign`, or is `unlisted` only because of its quotes, as `"half/half.hpp"` is."""


class ExternalsSurvey(msgspec.Struct, frozen=True):
    """A version's external headers, with all that qualifies the list."""

    rows: tuple[ExternalHeader, ...]
    conditional: tuple[ExternalHeader, ...]
    """Those that are included only under a condition."""
    undetermined: tuple[str, ...]
    """Those that may be new, or that the older version's site only does not show."""
    doubts: tuple[Doubt, ...]


class ExternalLibrary(msgspec.Struct, frozen=True):
    """The external headers of one kind that share a `library_of`."""

    name: str
    kind: ExternalKind
    headers: tuple[str, ...]
    includers: int


def library_of(name: str) -> str:
    """`standard`, a spelling's first folder such as `fmt/`, or else the header itself."""
    if name in STANDARD_HEADERS:
        return "standard"
    folder, slash, _ = normal_spelling(name).partition("/")
    return folder + slash


def externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> list[ExternalHeader]:
    """External headers, most included first. Both graphs need a crawl of all pages."""
    require_externals(graph, *filter(None, [new_since]))
    return list(survey_externals(graph, under=under, new_since=new_since).rows)


def require_externals(*graphs: Graph) -> None:
    if lacking := [graph.versions[0].name for graph in graphs if graph.externals is None]:
        raise ExternalsNotReadError(
            "Only file pages and listings name external headers, and not all of those of "
            f"{' and '.join(lacking)} were read."
        )


def survey_externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> ExternalsSurvey:
    """As far as the external includes were read."""
    index = Index(graph)
    older = Index(align(new_since, graph).graph) if new_since else None
    is_under = under_folder(under, [*index.paths, *(older.paths if older else ())])
    rows = _rows(index, graph.named_externals, is_under)
    proven = {row.name for row in rows}
    guarded = (c for c in graph.conditional or () if c.target is None and c.name not in proven)
    conditional = _rows(index, guarded, is_under)
    undetermined: list[str] = []
    if older:
        contrast = Contrast(index, older, is_newer=True)
        sources = list(filter(is_under, index.paths))
        new, undetermined = ExtraExternals(contrast, contrast.includes(sources)).under(is_under)
        rows = [row for row in rows if row.name in new]
        newly_guarded = {each.name for each in contrast.conditional(sources)}
        conditional = [
            row
            for row in conditional
            if row.name in newly_guarded and bracketed(row.name) not in older.kinds
        ]
    doubts = tuple(
        gap.doubt
        for gap in index.gaps
        if is_under(gap.doubt.file) and (gap.is_open or gap.doubt.kind in ("unsettled", "unread"))
    )
    return ExternalsSurvey(tuple(rows), tuple(conditional), tuple(undetermined), doubts)


def _rows(
    index: Index, includes: Iterable[External | Conditional], is_under: Callable[[str], bool]
) -> list[ExternalHeader]:
    includers: defaultdict[str, set[str]] = defaultdict(set)
    for include in includes:
        if is_under(include.source):
            includers[include.name].add(include.source)
    kinds = ExternalKinds(ListedPaths(index.paths), index.graph.versions[0].project_name)
    folders = {folder for path in index.paths for folder in path.split("/")[:-1]}

    def is_third_party(name: str) -> bool:
        """The graph takes a quoted path for the library's own, which is safe for doubts."""
        kind, (top, slash, _) = index.kinds[bracketed(name)], name.partition("/")
        if kind == "unlisted" and slash and top not in folders:
            kind = kinds.kind_of(Spelling(name, is_quoted=False), "")
        return kind == "foreign"

    rows = (
        ExternalHeader(
            name,
            name in STANDARD_HEADERS,
            tuple(sorted(files)),
            index.kinds[bracketed(name)],
            library_of(name),
            is_third_party(name),
        )
        for name, files in includers.items()
    )
    return sorted(rows, key=lambda row: (-len(row.includers), row.name))


def libraries(rows: Iterable[ExternalHeader]) -> list[ExternalLibrary]:
    """The standard library, other people's by their includers, then the library's own."""
    groups: defaultdict[tuple[str, ExternalKind], list[ExternalHeader]] = defaultdict(list)
    for row in rows:
        groups[row.library, "foreign" if row.third_party else row.kind].append(row)
    found = (
        ExternalLibrary(
            name, kind, tuple(r.name for r in rows), len({f for r in rows for f in r.includers})
        )
        for (name, kind), rows in groups.items()
    )
    return sorted(found, key=lambda each: (_ORDER.index(each.kind), -each.includers, each.name))
