"""The few figures and findings of a version that its library's page and the feed show."""

from collections.abc import Iterable, Iterator

from crawler.analysis.compare.result import Diff
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.structure.externals import ExternalHeader, libraries, survey_externals
from crawler.model.graph import File, Graph
from crawler.render.outline import Entry, Line, Section, outline
from crawler.text import some_of
from crawler.tracker.html.records import Breakage, BriefLine, Changes, Count, Figures, main_headers
from crawler.tracker.html.templating import ENTRIES_IN_VIEW

_HEADERS_KEPT = 100
"""The charts follow the newest release's main headers, which may once have been less used."""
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
        lines=_lines(graph.files),
        unsettled=len(index.unsettled),
        pulled_in={path: pulled_in[path] for path in kept},
        third_party=_third_party(externals.rows),
        conditional=_third_party(externals.conditional),
        externals_read=not externals.doubts,
        public_headers=len(public),
        public_lines=_lines(file for file in graph.files if file.path in public),
        users={path: users[path] for path in kept},
    )


def _lines(files: Iterable[File]) -> int | None:
    lengths = [file.lines for file in files]
    return None if None in lengths else sum(filter(None, lengths))


def _pulled_in(index: Index, headers: Iterable[str]) -> dict[str, Count]:
    hiding = bit_set(
        gap.source
        for gap in index.gaps
        if gap.is_open or not all(map(index.is_external, gap.targets))
    )
    reach = {path: index.reach[index.number[path]] for path in headers}
    return {path: Count(bits.bit_count() - 1, not bits & hiding) for path, bits in reach.items()}


def _third_party(rows: Iterable[ExternalHeader]) -> dict[str, int]:
    """The figures of `crawl externals --all-sites`."""
    found = libraries(row for row in rows if row.third_party)
    return dict(sorted((library.name, library.includers) for library in found))


def changes_in_brief(changes: Diff, key: str, page: str) -> Changes:
    said = outline(changes)
    return Changes(
        since=changes.old,
        key=key,
        page=page,
        headline=said.headline,
        breaks=tuple(_breakage(each) for each in said.sections if each.group == "breaks"),
        has_doubts=changes.has_doubts,
        not_compared=said.not_compared,
    )


def _breakage(section: Section) -> Breakage:
    shown = section.entries[:_ENTRIES_SHOWN]
    lines = (line for entry in shown for line in _brief_entry(entry, section))
    anchor = f"#{section.code}{'-rest' * (len(section.entries) > ENTRIES_IN_VIEW)}"
    return Breakage(section.title, section.count, tuple(lines), shown == section.entries, anchor)


def _brief_entry(entry: Entry, section: Section) -> Iterator[BriefLine]:
    yield _brief(0, entry.line)
    if entry.hint:
        yield BriefLine(1, "Deprecated: {}", [entry.hint])
    if section.code == "public_losses":  # Its own line does not say what is lost.
        yield from (_brief(1, line) for line in entry.details[:1])
    yield from (BriefLine(2, "Fix: {}", [line]) for line in entry.fix[:_NAMES_SHOWN])


def _brief(level: int, line: Line) -> BriefLine:
    places = (some_of(["{}"] * len(names), _NAMES_SHOWN) for names in line.names)
    shown = [name for names in line.names for name in names[:_NAMES_SHOWN]]
    return BriefLine(level, line.template.format(*places), shown)
