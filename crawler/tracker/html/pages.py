"""Renders the tracker's pages, and computes the charts and the table that they show.

Each page is one file that loads nothing and runs no script. No page may show a credential, an
error message or a local path.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.compare.result import Diff
from crawler.render.outline import Entry, Outline, outline
from crawler.tracker.html.addresses import explorer_link
from crawler.tracker.html.templating import describe_move, render
from crawler.tracker.records import (
    Count,
    Figures,
    LastCheck,
    LibraryRecord,
    VersionMove,
    main_headers,
)

_CHARTED_HEADERS = 4
_NEIGHBOUR_LINKS = re.compile(r'<nav class="neighbours".*?</nav>', re.DOTALL)
_MOST_NAMES_IN_DETAILS = 20_000


class Neighbours(NamedTuple):
    """The releases before and after a release, to whose pages its page links."""

    previous: str | None
    following: str | None


class _Bar(NamedTuple):
    """One release in a chart. `figure` is None if it is not known for that release."""

    version: str
    figure: Count | None
    percent: int


class _Chart(NamedTuple):
    """One figure over the releases, oldest first."""

    title: str
    unit: str
    link: str | None
    last: Count
    bars: list[_Bar]

    @property
    def growth(self) -> int | None:
        """The change since the previous release, or None unless both figures are exact."""
        before = self.bars[-2].figure if len(self.bars) > 1 else None
        if before and before.exact and self.last.exact:
            return self.last.value - before.value
        return None

    @property
    def has_lower_bounds(self) -> bool:
        return any(bar.figure and not bar.figure.exact for bar in self.bars)


class _ThirdPartyTable(NamedTuple):
    """The index's table, with a row for each third-party header and a column for each library."""

    libraries: list[LibraryRecord]
    rows: list[tuple[str, list[tuple[Count | None, int]]]]
    """A cell has the number of includers (None if unknown), and of conditional includers."""
    unread: list[LibraryRecord]
    """The libraries whose external includes were not all read."""


def index_page(checks: Sequence[LastCheck]) -> str:
    by_title = sorted(checks, key=lambda check: check.library.title.casefold())
    usage = _third_party_table([check.library for check in by_title])
    return render("index.html", checks=by_title, usage=usage)


def library_page(library: LibraryRecord, gone: Collection[str], check: LastCheck | None) -> str:
    """Render a library's own page. `gone` names the versions that have left its site."""
    # A check that went well is not shown, so that a run with no news leaves this page unchanged.
    trouble = check if check and check.health in ("failed", "partial") else None
    sizes, headers = _size_charts(library), _header_charts(library)
    return render(
        "library.html", library=library, gone=gone, trouble=trouble, sizes=sizes, headers=headers
    )


def explorer_placeholder(library: LibraryRecord) -> str:
    return render("unfinished.html", library=library)


def release_page(library: LibraryRecord, diff: Diff, neighbours: Neighbours) -> str:
    """Render a release's changes, with an `upgrade` command if readers can reach the site."""
    command = "crawl", "upgrade", diff.old, diff.new, ".", "--base-url"
    upgrade = shlex.join([*command, library.url]) if library.url else None
    explorer = explorer_link("changes", {"from": diff.old, "to": diff.new})
    return _changes_page(library, diff, f"{diff.old} to {diff.new}", explorer, upgrade, neighbours)


def move_page(library: LibraryRecord, diff: Diff, move: VersionMove) -> str:
    return _changes_page(library, diff, describe_move(move))


def with_neighbours(page: str, neighbours: Neighbours) -> str:
    """Return a release's page with the links to its neighbours replaced."""
    links = render("neighbours.html", neighbours=neighbours)
    return _NEIGHBOUR_LINKS.sub(lambda _: links, page, count=1)


def _changes_page(
    library: LibraryRecord,
    diff: Diff,
    title: str,
    explorer: str | None = None,
    upgrade: str | None = None,
    neighbours: Neighbours | None = None,
) -> str:
    content = outline(diff)
    return render(
        "changes.html",
        library=library,
        title=title,
        outline=content,
        code=diff.code,
        too_long=set(_too_long(content)) if explorer else set(),
        explorer=explorer,
        upgrade=upgrade,
        neighbours=neighbours,
    )


def _too_long(content: Outline) -> Iterator[Entry]:
    """Yield the entries whose details do not fit, and are left to the explorer. No break is."""
    room = _MOST_NAMES_IN_DETAILS
    for section in content.sections:
        if section.group == "breaks":
            continue
        for entry in section.entries:
            size = sum(len(names) for line in entry.details for names in line.names)
            if size > room:
                yield entry
            else:
                room -= size


def _size_charts(library: LibraryRecord) -> list[_Chart]:
    """Chart a library's size, with public headers apart, as tests may join a site at any time."""

    def exactly(value: int | None) -> Count | None:
        return None if value is None else Count(value)

    charts = (
        _chart(library, "Public headers", lambda figures: exactly(figures.public_headers)),
        _chart(library, "Lines in public headers", lambda figures: exactly(figures.public_lines)),
        _chart(library, "All files on the site", lambda figures: Count(figures.files)),
        _chart(library, "Includes among them", lambda figures: figures.includes),
    )
    return [chart for chart in charts if chart]


def _header_charts(library: LibraryRecord) -> list[_Chart]:
    """Chart how many files each of the newest release's main public headers reaches."""
    if not (newest := library.newest):
        return []

    def chart_of(path: str) -> _Chart | None:
        is_linked = newest.name in library.explorable
        link = explorer_link("file", {"v": newest.name, "file": path}) if is_linked else None
        return _chart(library, path, lambda figures: figures.pulled_in.get(path), "files", link)

    titles = library.name, library.project_name
    ranked = main_headers(newest.figures.pulled_in, newest.figures.users, titles)
    return [chart for path in ranked[:_CHARTED_HEADERS] if (chart := chart_of(path))]


def _chart(
    library: LibraryRecord,
    title: str,
    figure_of: Callable[[Figures], Count | None],
    unit: str = "",
    link: str | None = None,
) -> _Chart | None:
    """Return the chart of one figure, or None if the newest release lacks that figure."""
    versions = library.releases or library.ordered[-1:]
    counts = [figure_of(version.figures) for version in versions]
    if not counts or counts[-1] is None:
        return None
    tallest = max(1, *(count.value for count in counts if count))
    bars = [
        _Bar(version.name, count, round(100 * count.value / tallest) if count else 0)
        for version, count in zip(versions, counts, strict=True)
    ]
    return _Chart(title, unit, link, counts[-1], bars)


def _third_party_table(libraries: Sequence[LibraryRecord]) -> _ThirdPartyTable:
    """Tabulate the newest release of each library, as `crawl externals --all-sites` does."""
    crawled = [library for library in libraries if library.newest]
    columns = [library.newest.figures for library in libraries if library.newest]

    def cell(header: str, figures: Figures) -> tuple[Count | None, int]:
        is_known = header in figures.third_party or figures.externals_read
        count = Count(figures.third_party.get(header, 0), figures.externals_read)
        return count if is_known else None, figures.conditional.get(header, 0)

    names = {name for figures in columns for name in (*figures.third_party, *figures.conditional)}
    headers = sorted(names, key=lambda name: (name.casefold(), name))
    rows = [(header, [cell(header, figures) for figures in columns]) for header in headers]
    unread = [lib for lib in crawled if lib.newest and not lib.newest.figures.externals_read]
    return _ThirdPartyTable(crawled, rows, unread)
