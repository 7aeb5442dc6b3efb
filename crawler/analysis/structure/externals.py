"""`externals`: the headers that a library includes but does not contain."""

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

_KIND_ORDER: tuple[ExternalKind, ...] = ("standard", "foreign", "unlisted", "ambiguous")


class ExternalHeader(msgspec.Struct, frozen=True):
    """A header that the library includes, and that the site does not resolve to a listed file."""

    name: str
    """The header as it is spelled, without brackets or quotes."""
    standard: bool
    """Whether ISO C or C++ defines the header."""
    includers: tuple[str, ...]
    kind: ExternalKind = "foreign"
    library: str = ""
    """`standard`, the first folder of its name such as `fmt/`, or else its name."""
    third_party: bool = False
    """Whether it is `foreign`, or `unlisted` only because it is quoted, as `"half/half.hpp"` is."""


class ExternalsSurvey(msgspec.Struct, frozen=True):
    """A version's external headers, with everything that could make the list incomplete."""

    rows: tuple[ExternalHeader, ...]
    conditional: tuple[ExternalHeader, ...]
    """The headers that are included only under a condition."""
    undetermined: tuple[str, ...]
    """With `new_since`: the headers that may be new, or that the older site only fails to show."""
    doubts: tuple[Doubt, ...]


class ExternalLibrary(msgspec.Struct, frozen=True):
    """The external headers of one kind that belong to one library."""

    name: str
    kind: ExternalKind
    headers: tuple[str, ...]
    includers: int
    """How many files include any of `headers`."""


def externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> list[ExternalHeader]:
    """Return the external headers of a version, the most included first.

    `under` counts only the includes in one folder. `new_since` keeps only the headers that this
    older graph does not include. Each graph needs a crawl of all pages.
    """
    graphs = [graph, new_since] if new_since else [graph]
    require_externals(*graphs)
    return list(survey_externals(graph, under=under, new_since=new_since).rows)


def require_externals(*graphs: Graph) -> None:
    """Raise `ExternalsNotReadError` unless all external includes of each graph were read."""
    if lacking := [graph.versions[0].name for graph in graphs if graph.externals is None]:
        raise ExternalsNotReadError(
            "Only file pages and listings name external headers, and not all of those of "
            f"{' and '.join(lacking)} were read."
        )


def survey_externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> ExternalsSurvey:
    """Return the external headers as far as they were read. The options are as in `externals`."""
    index = Index(graph)
    older = Index(align(new_since, graph).graph) if new_since else None
    is_under = under_folder(under, [*index.paths, *(older.paths if older else ())])
    rows = _header_rows(index, graph.named_externals, is_under)
    proven = {row.name for row in rows}
    guarded = (c for c in graph.conditional or () if c.target is None and c.name not in proven)
    conditional = _header_rows(index, guarded, is_under)
    undetermined: list[str] = []
    if older:
        contrast = Contrast(index, older, is_newer=True)
        sources = list(filter(is_under, index.paths))
        extra_externals = ExtraExternals(contrast, contrast.includes(sources))
        new, undetermined = extra_externals.under(is_under)
        rows = [row for row in rows if row.name in new]
        newly_guarded = {include.name for include in contrast.conditional(sources)}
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


def libraries(rows: Iterable[ExternalHeader]) -> list[ExternalLibrary]:
    """Group external headers by library.

    The standard library comes first, then third parties by their number of includers, and then
    the library's own unlisted and ambiguous headers.
    """
    groups: defaultdict[tuple[str, ExternalKind], list[ExternalHeader]] = defaultdict(list)
    for row in rows:
        groups[row.library, "foreign" if row.third_party else row.kind].append(row)
    found = []
    for (name, kind), headers in groups.items():
        includers = {path for header in headers for path in header.includers}
        names = tuple(header.name for header in headers)
        found.append(ExternalLibrary(name, kind, names, len(includers)))
    return sorted(found, key=lambda lib: (_KIND_ORDER.index(lib.kind), -lib.includers, lib.name))


def library_of(name: str) -> str:
    """Return `standard`, a spelling's first folder such as `fmt/`, or else the spelling itself."""
    if name in STANDARD_HEADERS:
        return "standard"
    folder, slash, _ = normal_spelling(name).partition("/")
    return folder + slash


def _header_rows(
    index: Index, includes: Iterable[External | Conditional], is_under: Callable[[str], bool]
) -> list[ExternalHeader]:
    """Return a row for each header that `includes` name, the most included first."""
    includers: defaultdict[str, set[str]] = defaultdict(set)
    for include in includes:
        if is_under(include.source):
            includers[include.name].add(include.source)
    kinds = ExternalKinds(ListedPaths(index.paths), index.graph.versions[0].project_name)
    folders = {folder for path in index.paths for folder in path.split("/")[:-1]}

    def is_third_party(name: str) -> bool:
        # The graph takes any quoted path for the library's own, which errs towards a doubt.
        # If the library has no such folder, judge the path as if it were in angle brackets.
        kind = index.kinds[bracketed(name)]
        top, slash, _ = name.partition("/")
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
