"""Turns the resolved includes of one build's files into the records of a `Graph`."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from crawler.aggregate.evidence import Evidence, Missing
from crawler.aggregate.resolver import ExternalInclude, FileIncludes, IncludeResolver
from crawler.aggregate.solver import solve
from crawler.aggregate.spelling_resolver import spelling_of
from crawler.cpp.directives import Directives, Form, IncludeDirective
from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing
from crawler.model.external_headers import ExternalKind, ExternalKinds
from crawler.model.graph import Conditional, External, File, Graph, Include, Reach, Version
from crawler.model.reasons import Reason

_RecordWithLine = TypeVar("_RecordWithLine", Include, External, Conditional)

_INCLUDES_ITSELF_NOTE = "it seems to include itself, which is Doxygen mixing up namesakes"


def assemble(
    resolver: IncludeResolver,
    site: str | None,
    version: Version,
    url_of: Callable[[str], str | None],
) -> Graph:
    """Return the graph of one version.

    `site` is the base URL to record, and `url_of` gives the URL of a page or listing by its name.
    """
    paths, versions = resolver.paths, (version.name,)
    files = tuple(_file_records(resolver, version, url_of))
    reaches = tuple(
        Reach(paths[source], paths[target], versions)
        for source, target in sorted(set(_unexplained_reaches(resolver)))
    )
    kinds = resolver.spellings.external_kinds()
    externals = tuple(_external_records(resolver, kinds, versions))
    has_all_externals = all(
        includes.knows_externals or includes.reason is Reason.OTHER_LANGUAGE
        for file, includes in zip(resolver.evidence.file_list.files, resolver.by_file, strict=True)
        if file.page
    )
    conditional = None
    if any(file.has_listing for file in files):
        conditional = tuple(_conditional_records(resolver, kinds, versions))
    graph = Graph(
        site=site,
        versions=(version,),
        files=files,
        includes=tuple(_include_records(resolver, version)),
        reaches=reaches,
        externals=externals if has_all_externals else None,
        externals_so_far=() if has_all_externals else externals,
        conditional=conditional,
    )
    return graph if version.has_line_numbers else _without_line_numbers(graph)


def graph_of_texts(name: str, file_list: FileList, directives: Mapping[str, Directives]) -> Graph:
    """Return the graph of the version called `name`, from the `directives` of some files, by path.

    The graph has every listed file, but is never marked complete.
    """
    evidence = Evidence(file_list)
    for number, file in enumerate(file_list.files):
        if scanned := directives.get(file.path):
            evidence.listings[number] = Listing(
                lines=0, checksum=0, includes=scanned.includes, module=scanned.module
            )
    version = file_list.as_version(name, complete=False)
    return assemble(IncludeResolver(evidence, solve(evidence)), "", version, lambda page: page)


def _file_records(
    resolver: IncludeResolver, version: Version, url_of: Callable[[str], str | None]
) -> Iterator[File]:
    evidence, versions = resolver.evidence, (version.name,)
    for number, file in enumerate(evidence.file_list.files):
        includes, listing = resolver.by_file[number], evidence.listing(number)
        link = file.page or file.source
        yield File(
            path=file.path,
            versions=versions,
            url=url_of(link) if link and not version.is_from_sources else None,
            status=includes.status,
            reason=includes.reason.words if includes.reason else None,
            notes=tuple(_file_notes(evidence, number, includes)),
            reason_code=includes.reason.value if includes.reason else None,
            lines=listing.lines if listing else None,
            unread_externals=_has_unread_externals(resolver, number, includes),
        )


def _file_notes(evidence: Evidence, file: int, includes: FileIncludes) -> Iterator[str]:
    if includes.includes_itself:
        yield _INCLUDES_ITSELF_NOTE
    yield from includes.notes
    if (listing := evidence.listing(file)) and listing.doubt:
        yield listing.doubt
    for resource, has_failed in (
        ("map", evidence.forward.get(file) is Missing.FAILED),
        ("reverse map", evidence.reverse.get(file) is Missing.FAILED),
        ("page", evidence.lacks_page(file)),
        ("listing", evidence.listings.get(file) is Missing.FAILED),
    ):
        if has_failed:
            yield f"its {resource} could not be fetched"


def _has_unread_externals(resolver: IncludeResolver, file: int, includes: FileIncludes) -> bool:
    """Whether a file may have external includes whose names the graph lacks."""
    if includes.knows_externals or includes.reason is Reason.OTHER_LANGUAGE:
        return False
    own_map = resolver.forward.get(file)
    if own_map is None:
        return includes.status != "known"
    return own_map.may_hide_includes or includes.reason in (Reason.DISPUTED, Reason.UNCHECKED)


def _include_records(resolver: IncludeResolver, version: Version) -> Iterator[Include]:
    paths, versions = resolver.paths, (version.name,)
    text_evidence = "source" if version.is_from_sources else "listing"
    for source, includes in enumerate(resolver.by_file):
        in_listing, on_page = includes.in_listing or {}, includes.on_page or {}
        targets = includes.proven | includes.possible
        targets_by_evidence: dict[str, Container[int]] = {
            # Without a page or a listing, even the possible includes come from the maps.
            "map": resolver.solution.proven[source] if includes.knows_externals else targets,
            "page": {found.files[0] for found in on_page.values() if len(found.files) == 1},
            text_evidence: in_listing,
        }
        for target in sorted(targets):
            evidence = [kind for kind, shown in targets_by_evidence.items() if target in shown]
            line, condition = _line_and_condition(in_listing.get(target))
            yield Include(
                source=paths[source],
                target=paths[target],
                certainty="proven" if target in includes.proven else "possible",
                evidence=tuple(evidence),
                versions=versions,
                line=line,
                condition=condition,
            )


def _external_records(
    resolver: IncludeResolver, kinds: ExternalKinds, versions: tuple[str, ...]
) -> Iterator[External]:
    for path, includes in zip(resolver.paths, resolver.by_file, strict=True):
        for _, external in sorted(includes.externals.items()):
            kind, candidates = _kind_and_candidates(external, path, resolver.paths, kinds)
            line, condition = _line_and_condition(external.directive)
            yield External(
                source=path,
                name=external.spelling.text,
                versions=versions,
                kind=kind,
                candidates=candidates,
                line=line,
                condition=condition,
                quoted=external.spelling.is_quoted and kind == "unlisted",
            )


def _conditional_records(
    resolver: IncludeResolver, kinds: ExternalKinds, versions: tuple[str, ...]
) -> Iterator[Conditional]:
    paths = resolver.paths
    for path, includes in zip(paths, resolver.by_file, strict=True):
        for directive, resolution in includes.conditional:
            condition = directive.condition or ""
            record = Conditional(path, None, directive.spelled, directive.line, condition, versions)
            if len(resolution.files) == 1:
                yield replace(record, target=paths[resolution.files[0]])
            elif directive.form is Form.MACRO:  # The macro may name any header.
                yield replace(record, kind="unlisted")
            else:
                external = ExternalInclude(spelling_of(directive), resolution.files)
                kind, candidates = _kind_and_candidates(external, path, paths, kinds, condition)
                quoted = external.spelling.is_quoted and kind == "unlisted"
                yield replace(record, kind=kind, candidates=candidates, quoted=quoted)


def _line_and_condition(directive: IncludeDirective | None) -> tuple[int | None, str | None]:
    return (directive.line, directive.condition) if directive else (None, None)


def _kind_and_candidates(
    external: ExternalInclude,
    includer: str,
    paths: list[str],
    kinds: ExternalKinds,
    condition: str = "",
) -> tuple[ExternalKind, tuple[str, ...]]:
    """Return an external include's kind, and the paths that it fits if it is ambiguous."""
    if external.candidates:
        return "ambiguous", tuple(paths[file] for file in external.candidates)
    return kinds.kind_of(external.spelling, includer, condition), ()


def _unexplained_reaches(resolver: IncludeResolver) -> Iterator[tuple[int, int]]:
    """Yield (source, target) for each reach in a map that no chain of proven includes explains."""
    solution, by_file = resolver.solution, resolver.by_file
    # A drawn edge that a listing overrules still explains why a map shows what lies beyond it.
    included = [
        includes.proven if includes.in_listing is None else includes.proven | drawn
        for includes, drawn in zip(by_file, solution.proven, strict=True)
    ]
    includers: list[set[int]] = [set() for _ in by_file]
    for source, targets in enumerate(included):
        for target in targets:
            includers[target].add(source)

    # Where all that a file reaches is settled, a map that shows more is the one at fault,
    # unless the site has nameless files for the chain to pass through.
    if any(None in resolved.files for resolved in resolver.reverse.values()):
        may_reach_more = set(range(len(by_file)))
    else:
        unsettled = [file for file, includes in enumerate(by_file) if includes.status != "known"]
        may_reach_more = _reachable(unsettled, includers)
    if not may_reach_more:
        return

    # If a page has overruled an edge, even the maps that the solver explained may rely on it.
    pages_agree = all(drawn <= kept for drawn, kept in zip(solution.proven, included, strict=True))
    maps = solution.unexplained if pages_agree else solution.trusted
    for resolved in maps:
        explained = _reachable([resolved.root], includers if resolved.reverse else included)
        for file in resolved.files:
            if file is None or file in explained:
                continue
            source, target = (file, resolved.root) if resolved.reverse else (resolved.root, file)
            if source in may_reach_more and source not in solution.unchecked:
                yield source, target


def _reachable(starts: Iterable[int], edges: Sequence[set[int]]) -> set[int]:
    """Return `starts`, and all files that `edges` lead to from them."""
    reached = set(starts)
    queue = list(reached)
    for file in queue:
        new = edges[file] - reached
        reached |= new
        queue += new
    return reached


def _without_line_numbers(graph: Graph) -> Graph:
    """Remove the line numbers and lengths, for listings that do not show the source's own."""

    def unnumbered(records: tuple[_RecordWithLine, ...]) -> tuple[_RecordWithLine, ...]:
        return tuple(replace(record, line=None) for record in records)

    return replace(
        graph,
        files=tuple(replace(file, lines=None, unnumbered=file.has_listing) for file in graph.files),
        includes=unnumbered(graph.includes),
        externals=None if graph.externals is None else unnumbered(graph.externals),
        externals_so_far=unnumbered(graph.externals_so_far),
        conditional=None if graph.conditional is None else unnumbered(graph.conditional),
    )
