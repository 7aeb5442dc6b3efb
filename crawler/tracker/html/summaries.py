"""The few figures and findings of a version that its library's page and the feed show."""

from collections import defaultdict
from itertools import islice

from crawler.analysis.compare.diff import Diff
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.structure.externals import library_of
from crawler.model.graph import Graph
from crawler.model.known_headers import is_platform_header
from crawler.render.diff import headline
from crawler.render.outline import Section, breaking_sections
from crawler.tracker.html.records import Breakage, Changes, Count, Figures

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
    compared = {
        "names": changes.breaks.names_compared,
        "external headers": changes.externals_added is not None,
    }
    return Changes(
        since=changes.old,
        key=key,
        page=page,
        headline=headline(changes),
        breaks=tuple(map(_breakage, breaking_sections(changes, _NAMES_PER_BREAK))),
        has_doubts=changes.has_doubts,
        not_compared=tuple(what for what, was_compared in compared.items() if not was_compared),
    )


def _breakage(section: Section) -> Breakage:
    entries = islice((line for line in section.lines if line.level == 0), _BREAKS_SHOWN)
    # As lists, which is how they come back from the library's record.
    first = tuple(line._replace(names=list(line.names)) for line in entries)
    return Breakage(section.title, section.count, first)
