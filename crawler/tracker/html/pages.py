"""The tracker's pages and charts. Each page is one file that loads nothing and runs no script."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.compare.result import Diff
from crawler.render.outline import Entry, Outline, outline
from crawler.tracker.html import addresses
from crawler.tracker.html.addresses import explorer_link
from crawler.tracker.html.records import (
    Checked,
    Count,
    Figures,
    LibraryRecord,
    NameMove,
    main_headers,
)
from crawler.tracker.html.templating import render, what_moved

_MAIN_HEADERS = 4


class Bar(NamedTuple):
    """One release in a chart. It has no figure where that is not known."""

    version: str
    figure: Count | None
    percent: int


class Series(NamedTuple):
    """One figure over the releases, oldest first."""

    title: str
    unit: str
    link: str | None
    last: Count
    bars: list[Bar]

    @property
    def growth(self) -> int | None:
        """Since the release before, if both figures are exact."""
        before = self.bars[-2].figure if len(self.bars) > 1 else None
        is_exact = before and before.exact and self.last.exact
        return self.last.value - before.value if before and is_exact else None

    @property
    def has_bounds(self) -> bool:
        return any(bar.figure and not bar.figure.exact for bar in self.bars)


class ThirdPartyTable(NamedTuple):
    """Third-party headers by library.

    A cell has the files that include one, or None if that cannot be told, and those that do so only
    under a condition.
    """

    libraries: list[LibraryRecord]
    rows: list[tuple[str, list[tuple[Count | None, int]]]]
    unread: list[LibraryRecord]


def size_charts(library: LibraryRecord) -> list[Series]:
    """Public headers are counted apart, since examples or tests may join the site at any time."""
    charts = (
        _series(library, "Public headers", lambda figures: _exactly(figures.public_headers)),
        _series(library, "Lines in public headers", lambda figures: _exactly(figures.public_lines)),
        _series(library, "All files on the site", lambda figures: Count(figures.files)),
        _series(library, "Includes among them", lambda figures: figures.includes),
    )
    return [chart for chart in charts if chart]


def _exactly(value: int | None) -> Count | None:
    return None if value is None else Count(value)


def header_charts(library: LibraryRecord) -> list[Series]:
    if not (newest := library.newest):
        return []

    def chart(path: str) -> Series | None:
        link = explorer_link("file", {"v": newest.name, "file": path})
        is_linked = newest.name in library.explorable
        return _series(
            library, path, lambda f: f.pulled_in.get(path), "files", link if is_linked else None
        )

    figures = newest.figures
    main = main_headers(figures.pulled_in, figures.users, [library.name, library.project_name])
    return [series for path in main[:_MAIN_HEADERS] if (series := chart(path))]


def _series(
    library: LibraryRecord,
    title: str,
    read: Callable[[Figures], Count | None],
    unit: str = "",
    link: str | None = None,
) -> Series | None:
    versions = library.releases or library.ordered[-1:]
    counts = [read(version.figures) for version in versions]
    if not counts or counts[-1] is None:
        return None
    tallest = max(1, *(count.value for count in counts if count))
    bars = [
        Bar(version.name, count, round(100 * count.value / tallest) if count else 0)
        for version, count in zip(versions, counts, strict=True)
    ]
    return Series(title, unit, link, counts[-1], bars)


def third_party_usage(libraries: Sequence[LibraryRecord]) -> ThirdPartyTable:
    """By name, as `crawl externals --all-sites` has them."""
    crawled = [(each, each.newest.figures) for each in libraries if each.newest]
    columns = [figures for _, figures in crawled]

    def cell(header: str, figures: Figures) -> Count | None:
        if header in figures.third_party or figures.externals_read:
            return Count(figures.third_party.get(header, 0), figures.externals_read)
        return None

    headers = sorted(
        {header for each in columns for header in (*each.third_party, *each.conditional)},
        key=lambda h: (h.casefold(), h),
    )
    return ThirdPartyTable(
        [library for library, _ in crawled],
        [
            (header, [(cell(header, f), f.conditional.get(header, 0)) for f in columns])
            for header in headers
        ],
        [library for library, figures in crawled if not figures.externals_read],
    )


_NEIGHBOURS = re.compile(r'<nav class="neighbours".*?</nav>', re.DOTALL)
_ROOM_FOR_DETAILS = 20_000
"""In names. Past it, the details of what breaks nothing are left to the explorer."""


class Neighbours(NamedTuple):
    """The releases whose pages come before and after a release's."""

    previous: str | None
    following: str | None


def index_page(checked: Sequence[Checked]) -> str:
    by_title = sorted(checked, key=lambda each: each.library.title.casefold())
    usage = third_party_usage([each.library for each in by_title])
    return render("index.html", checked=by_title, usage=usage)


def library_page(library: LibraryRecord, gone: Collection[str], checked: Checked | None) -> str:
    """It tells of the last check only if that went wrong, so that an idle run changes nothing."""
    trouble = checked if checked and checked.health in ("failed", "partial") else None
    sizes, headers = size_charts(library), header_charts(library)
    return render(
        "library.html", library=library, gone=gone, trouble=trouble, sizes=sizes, headers=headers
    )


def unfinished_page(library: LibraryRecord) -> str:
    return render("unfinished.html", library=library)


def release_page(library: LibraryRecord, found: Diff, around: Neighbours) -> str:
    """A site that is a folder has no address at which a reader's command would find it."""
    words = "crawl", "upgrade", found.old, found.new, ".", "--base-url", library.url or ""
    return _changes_page(
        library,
        found,
        title=f"{found.old} to {found.new}",
        explorer=addresses.explorer_link("changes", {"from": found.old, "to": found.new}),
        upgrade=shlex.join(words) if library.url else None,
        around=around,
    )


def move_page(library: LibraryRecord, found: Diff, move: NameMove) -> str:
    return _changes_page(library, found, title=what_moved(move))


def relinked(page: str, around: Neighbours) -> str:
    """A release's page with other links to its neighbours."""
    links = render("neighbours.html", around=around)
    return _NEIGHBOURS.sub(lambda _: links, page, count=1)


def _changes_page(
    library: LibraryRecord,
    found: Diff,
    *,
    title: str,
    explorer: str | None = None,
    upgrade: str | None = None,
    around: Neighbours | None = None,
) -> str:
    said = outline(found)
    return render(
        "changes.html",
        library=library,
        title=title,
        said=said,
        code=found.code,
        too_long=set(_too_long(said)) if explorer else set(),
        explorer=explorer,
        upgrade=upgrade,
        around=around,
    )


def _too_long(said: Outline) -> Iterator[Entry]:
    room = _ROOM_FOR_DETAILS
    for section in said.sections:
        for entry in section.entries if section.group != "breaks" else ():
            size = sum(len(names) for line in entry.details for names in line.names)
            if size > room:
                yield entry
            else:
                room -= size
