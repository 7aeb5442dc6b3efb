"""Reduces a graph to its figures, and a diff to its summary, for the library's record."""

from collections.abc import Iterable, Iterator

from crawler.analysis.compare.result import Diff
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.structure.externals import ExternalHeader, libraries, survey_externals
from crawler.model.graph import File, Graph
from crawler.render.outline import Entry, Line, Section, outline
from crawler.text import some_of
from crawler.tracker.html.templating import ENTRIES_IN_VIEW
from crawler.tracker.records import (
    BriefLine,
    BriefSection,
    Changes,
    Count,
    Figures,
    main_headers,
)

_HEADERS_KEPT = 100
"""More than the charts show, as a later release's main headers may rank lower in this one."""
_ENTRIES_SHOWN = 3
_NAMES_SHOWN = 3


def figures_of(graph: Graph) -> Figures:
    index, public = Index(graph), public_headers(graph)
    pulled_in = _pulled_in(index, sorted(public))
    users = {
        path: sum(index.paths[file] not in public for file in index.includers[index.number[path]])
        for path in pulled_in
    }
    externals = survey_externals(graph)
    kept = main_headers(pulled_in, users, [graph.versions[0].project_name])[:_HEADERS_KEPT]
    return Figures(
        files=len(graph.files),
        includes=Count(len(graph.proven_includes), not index.unsettled),
        lines=_total_lines(graph.files),
        unsettled=len(index.unsettled),
        pulled_in={path: pulled_in[path] for path in kept},
        third_party=_third_party(externals.rows),
        conditional=_third_party(externals.conditional),
        externals_read=not externals.doubts,
        public_headers=len(public),
        public_lines=_total_lines(file for file in graph.files if file.path in public),
        users={path: users[path] for path in kept},
    )


def _total_lines(files: Iterable[File]) -> int | None:
    lengths = [file.lines for file in files]
    return None if None in lengths else sum(filter(None, lengths))


def _pulled_in(index: Index, headers: Iterable[str]) -> dict[str, Count]:
    """Count the files that each header reaches. A gap in its reach makes that a lower bound."""
    gaps = bit_set(
        gap.source
        for gap in index.gaps
        if gap.is_open or not all(map(index.is_external, gap.targets))
    )
    reach = {path: index.reach[index.number[path]] for path in headers}
    return {path: Count(bits.bit_count() - 1, not bits & gaps) for path, bits in reach.items()}


def _third_party(rows: Iterable[ExternalHeader]) -> dict[str, int]:
    """Count the includers of each third-party library, as `crawl externals --all-sites` does."""
    found = libraries(row for row in rows if row.third_party)
    return dict(sorted((library.name, library.includers) for library in found))


def summarise_changes(changes: Diff, key: str, page: str) -> Changes:
    content = outline(changes)
    return Changes(
        since=changes.old,
        key=key,
        page=page,
        headline=content.headline,
        breaks=tuple(_brief_section(s) for s in content.sections if s.group == "breaks"),
        has_doubts=changes.has_doubts,
        not_compared=content.not_compared,
    )


def _brief_section(section: Section) -> BriefSection:
    shown = section.entries[:_ENTRIES_SHOWN]
    lines = (line for entry in shown for line in _brief_entry(entry, section))
    is_whole, is_folded = shown == section.entries, len(section.entries) > ENTRIES_IN_VIEW
    anchor = f"#{section.code}-rest" if is_folded else f"#{section.code}"
    return BriefSection(section.title, section.count, tuple(lines), is_whole, anchor)


def _brief_entry(entry: Entry, section: Section) -> Iterator[BriefLine]:
    yield _brief_line(0, entry.line)
    if entry.hint:
        yield BriefLine(1, "Deprecated: {}", [entry.hint])
    if section.code == "public_losses":  # The entry's line does not say what is lost.
        yield from (_brief_line(1, line) for line in entry.details[:1])
    yield from (BriefLine(2, "Fix: {}", [line]) for line in entry.fix[:_NAMES_SHOWN])


def _brief_line(level: int, line: Line) -> BriefLine:
    placeholders = (some_of(["{}"] * len(names), _NAMES_SHOWN) for names in line.names)
    shown = [name for names in line.names for name in names[:_NAMES_SHOWN]]
    return BriefLine(level, line.template.format(*placeholders), shown)
