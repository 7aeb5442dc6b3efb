"""The bar charts of a library's page, and the index's table of third-party headers."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawler.tracker.html.addresses import explorer_link, folder_name
from crawler.tracker.html.records import Count, Figures, LibraryRecord

_FOR_TESTS = re.compile(r"Test|Mock|(?<![A-Za-z])(?:test|mock)")
_MAIN_HEADERS = 4
_MOST_BARS = 40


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


class ThirdPartyRow(NamedTuple):
    """Third-party headers by library. A cell is None where it cannot be told."""

    libraries: list[LibraryRecord]
    rows: list[tuple[str, list[Count | None]]]
    unread: list[LibraryRecord]


def size_charts(library: LibraryRecord) -> list[Series]:
    charts = (
        _series(library, "Files", lambda figures: Count(figures.files)),
        _series(library, "Includes", lambda figures: figures.includes),
        _series(library, "Lines", lambda figures: Count(figures.lines) if figures.lines else None),
    )
    return [chart for chart in charts if chart]


def header_charts(library: LibraryRecord) -> list[Series]:
    """A header that bears the library's name comes first, then those that pull in most."""
    if not (newest := library.newest):
        return []
    own_name = folder_name(library.title).replace("-", "")

    def rank(path: str) -> tuple[bool, bool, int, str]:
        stem = folder_name(path.rpartition("/")[2].partition(".")[0]).replace("-", "")
        return (
            stem != own_name,
            bool(_FOR_TESTS.search(path)),
            -newest.figures.pulled_in[path].value,
            path,
        )

    def chart(path: str) -> Series | None:
        link = explorer_link("file", {"v": newest.name, "file": path})
        is_linked = newest.name in library.explorable
        return _series(
            library, path, lambda f: f.pulled_in.get(path), "files", link if is_linked else None
        )

    main = sorted(newest.figures.pulled_in, key=rank)[:_MAIN_HEADERS]
    return [series for path in main if (series := chart(path))]


def _series(
    library: LibraryRecord,
    title: str,
    read: Callable[[Figures], Count | None],
    unit: str = "",
    link: str | None = None,
) -> Series | None:
    versions = library.releases[-_MOST_BARS:] or library.ordered[-1:]
    counts = [read(version.figures) for version in versions]
    if not counts or counts[-1] is None:
        return None
    tallest = max(1, *(count.value for count in counts if count))
    bars = [
        Bar(version.name, count, round(100 * count.value / tallest) if count else 0)
        for version, count in zip(versions, counts, strict=True)
    ]
    return Series(title, unit, link, counts[-1], bars)


def third_party_usage(libraries: Sequence[LibraryRecord]) -> ThirdPartyRow:
    """What the most libraries share comes first."""
    crawled = [(each, each.newest.figures) for each in libraries if each.newest]
    columns = [figures for _, figures in crawled]

    def rank(header: str) -> tuple[int, int, str]:
        counts = [f.third_party[header] for f in columns if header in f.third_party]
        return -len(counts), -sum(counts), header

    def cell(header: str, figures: Figures) -> Count | None:
        if header in figures.third_party or figures.externals_read:
            return Count(figures.third_party.get(header, 0), figures.externals_read)
        return None

    headers = sorted({header for figures in columns for header in figures.third_party}, key=rank)
    return ThirdPartyRow(
        [library for library, _ in crawled],
        [(header, [cell(header, figures) for figures in columns]) for header in headers],
        [library for library, figures in crawled if not figures.externals_read],
    )
