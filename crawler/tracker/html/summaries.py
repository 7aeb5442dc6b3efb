"""The few figures and findings of a version that its library's page and the feed show."""

from collections import defaultdict

from crawler.analysis.compare.diff import Diff
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.structure.externals import library_of
from crawler.model.graph import Graph
from crawler.model.known_headers import is_platform_header
from crawler.render.outline import Line, Section, outline
from crawler.text import some_of
from crawler.tracker.html.records import Breakage, BriefLine, Changes, Count, Figures

_HEADERS_KEPT = 100
"""The charts follow the newest release's main headers, which may once have been lighter."""
_BREAKS_SHOWN = 3
_NAMES_PER_BREAK = 3


def figures_of(graph: Graph) -> Figures:
    index = Index(graph)
    lengths = [file.lines for file in graph.files if file.lines is not None]
    return Figures(
        files=len(graph.files),
        includes=Count(len(graph.proven_includes), not index.unsettled),
        lines=sum(lengths) if len(lengths) == len(graph.files) else None,
        unsettled=len(index.unsettled),
        pulled_in=_pulled_in(index),
        third_party=_third_party(index),
        externals_read=not index.unread and not index.unbounded,
    )


def _pulled_in(index: Index) -> dict[str, Count]:
    hiding = bit_set(
        gap.source
        for gap in index.gaps
        if gap.is_open or not all(map(index.is_external, gap.targets))
    )
    reach = {path: index.reach[index.number[path]] for path in sorted(public_headers(index.graph))}
    heaviest = sorted(reach, key=lambda path: -reach[path].bit_count())[:_HEADERS_KEPT]
    return {path: Count(reach[path].bit_count() - 1, not reach[path] & hiding) for path in heaviest}


def _third_party(index: Index) -> dict[str, int]:
    """Conditional includes count: a library that may use Eigen is an answer to who uses it."""
    includers: defaultdict[str, set[int]] = defaultdict(set)
    for source, targets in enumerate(index.hinted_edges):
        for name in index.chain(targets):
            if index.kinds.get(name) == "foreign" and not is_platform_header(name[1:-1]):
                includers[library_of(name[1:-1])].add(source)
    return {name: len(includers[name]) for name in sorted(includers)}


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
    first = (brief_line(entry.line) for entry in section.entries[:_BREAKS_SHOWN])
    return Breakage(section.title, section.count, tuple(first))


def brief_line(line: Line) -> BriefLine:
    places = (some_of(["{}"] * len(names), _NAMES_PER_BREAK) for names in line.names)
    shown = [name for names in line.names for name in names[:_NAMES_PER_BREAK]]
    return BriefLine(0, line.template.format(*places), shown)
