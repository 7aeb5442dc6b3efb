"""Turns the resolved includes of one build's files into its graph."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from crawler.aggregate.evidence import Evidence, Missing
from crawler.aggregate.resolver import FileIncludes, IncludeResolver, Unresolved
from crawler.aggregate.solver import solve
from crawler.cpp.directives import Directives, Form, IncludeDirective
from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing
from crawler.model.external_headers import ExternalKind, ExternalKinds, Spelling
from crawler.model.graph import Conditional, External, File, Graph, Include, Reach, Version
from crawler.model.reasons import Reason

Placed = TypeVar("Placed", Include, External, Conditional)

INCLUDES_ITSELF = "it seems to include itself, which is Doxygen mixing up namesakes"


def assemble(
    resolver: IncludeResolver,
    site: str | None,
    version: Version,
    url_of: Callable[[str], str | None],
) -> Graph:
    listed, paths, by_file = resolver.evidence.file_list.files, resolver.paths, resolver.by_file
    names, has_urls = (version.name,), not version.is_from_sources
    files = tuple(
        File(
            file.path,
            names,
            url_of(link) if (link := file.page or file.source) and has_urls else None,
            verdict.status,
            verdict.reason.words if verdict.reason else None,
            tuple(_notes(resolver, number, verdict)),
            verdict.reason.value if verdict.reason else None,
            listing.lines if (listing := resolver.evidence.listing(number)) else None,
            _has_unread_externals(resolver, number, verdict),
        )
        for number, (file, verdict) in enumerate(zip(listed, by_file, strict=True))
    )
    reaches = tuple(
        Reach(paths[source], paths[target], names)
        for source, target in sorted(set(_unexplained_reaches(resolver, by_file)))
    )
    kinds = resolver.resolver.external_kinds()
    externals = tuple(
        _external(path, external, kinds, paths, names)
        for path, verdict in zip(paths, by_file, strict=True)
        for _, external in sorted(verdict.externals.items())
    )
    has_all_externals = all(
        verdict.names_externals or verdict.reason is Reason.OTHER_LANGUAGE
        for file, verdict in zip(listed, by_file, strict=True)
        if file.page
    )
    has_listings = any(file.has_listing for file in files)
    graph = Graph(
        site=site,
        versions=(version,),
        files=files,
        includes=tuple(_includes(resolver, version)),
        reaches=reaches,
        externals=externals if has_all_externals else None,
        externals_so_far=() if has_all_externals else externals,
        conditional=tuple(_conditional(resolver, kinds, names)) if has_listings else None,
    )
    return graph if version.has_line_numbers else _without_line_numbers(graph)


def _without_line_numbers(graph: Graph) -> Graph:
    def unnumbered(records: tuple[Placed, ...]) -> tuple[Placed, ...]:
        return tuple(replace(record, line=None) for record in records)

    return replace(
        graph,
        files=tuple(replace(f, lines=None, unnumbered=f.has_listing) for f in graph.files),
        includes=unnumbered(graph.includes),
        externals=graph.externals and unnumbered(graph.externals),
        externals_so_far=unnumbered(graph.externals_so_far),
        conditional=graph.conditional and unnumbered(graph.conditional),
    )


def _external(
    path: str,
    external: Unresolved,
    kinds: ExternalKinds,
    paths: list[str],
    versions: tuple[str, ...],
) -> External:
    (name, is_quoted), place = external.spelling, _place(external.directive)
    kind, candidates = _classified(external, path, paths, kinds)
    return External(
        path, name, versions, kind, candidates, *place, is_quoted and kind == "unlisted"
    )


def _place(directive: IncludeDirective | None) -> tuple[int | None, str | None]:
    return (directive.line, directive.condition) if directive else (None, None)


def _classified(
    external: Unresolved, includer: str, paths: list[str], kinds: ExternalKinds, condition: str = ""
) -> tuple[ExternalKind, tuple[str, ...]]:
    if external.candidates:
        return "ambiguous", tuple(paths[file] for file in external.candidates)
    return kinds.kind_of(external.spelling, includer, condition), ()


def _conditional(
    resolver: IncludeResolver, kinds: ExternalKinds, versions: tuple[str, ...]
) -> Iterator[Conditional]:
    paths = resolver.paths
    for path, verdict in zip(paths, resolver.by_file, strict=True):
        for include, (files, _) in verdict.conditional:
            facts = include.spelled, include.line, include.condition or "", versions
            if len(files) == 1:
                yield Conditional(path, paths[files[0]], *facts)
            elif include.form is Form.MACRO:  # The macro may name any header.
                yield Conditional(path, None, *facts, "unlisted")
            else:
                external = Unresolved(Spelling(include.spelled, include.form is Form.QUOTES), files)
                kind = _classified(external, path, paths, kinds, include.condition or "")
                is_quoted = external.spelling.is_quoted and kind[0] == "unlisted"
                yield Conditional(path, None, *facts, *kind, is_quoted)


def _has_unread_externals(resolver: IncludeResolver, file: int, verdict: FileIncludes) -> bool:
    if verdict.names_externals or verdict.reason is Reason.OTHER_LANGUAGE:
        return False
    own = resolver.forward.get(file)
    if own is None:
        return verdict.status != "known"
    return own.may_hide_includes or verdict.reason in (Reason.DISPUTED, Reason.UNCHECKED)


def _notes(resolver: IncludeResolver, file: int, verdict: FileIncludes) -> Iterator[str]:
    if verdict.includes_itself:
        yield INCLUDES_ITSELF
    yield from verdict.notes
    evidence = resolver.evidence
    if (listing := evidence.listing(file)) and listing.doubt:
        yield listing.doubt
    for kind, has_failed in (
        ("map", evidence.forward.get(file) is Missing.FAILED),
        ("reverse map", evidence.reverse.get(file) is Missing.FAILED),
        ("page", evidence.lacks_page(file)),
        ("listing", evidence.listings.get(file) is Missing.FAILED),
    ):
        if has_failed:
            yield f"its {kind} could not be fetched"


def _includes(resolver: IncludeResolver, version: Version) -> Iterator[Include]:
    paths, versions = resolver.paths, (version.name,)
    for source, verdict in enumerate(resolver.by_file):
        in_listing = verdict.in_listing or {}
        targets = verdict.proven | verdict.possible
        shown_by: dict[str, Container[int]] = {
            "map": resolver.solution.proven[source] if verdict.names_externals else targets,
            "page": {r.files[0] for r in (verdict.on_page or {}).values() if len(r.files) == 1},
            "source" if version.is_from_sources else "listing": in_listing,
        }
        for target in sorted(targets):
            yield Include(
                paths[source],
                paths[target],
                "proven" if target in verdict.proven else "possible",
                tuple([kind for kind, shown in shown_by.items() if target in shown]),
                versions,
                *_place(in_listing.get(target)),
            )


def _unexplained_reaches(
    resolver: IncludeResolver, by_file: list[FileIncludes]
) -> Iterator[tuple[int, int]]:
    solution = resolver.solution
    # A drawn edge that a listing overrules still explains why the map shows what lies beyond it.
    includes = [
        verdict.proven if verdict.in_listing is None else verdict.proven | drawn
        for verdict, drawn in zip(by_file, solution.proven, strict=True)
    ]
    includers: list[set[int]] = [set() for _ in by_file]
    for source, targets in enumerate(includes):
        for target in targets:
            includers[target].add(source)

    # Where all that a file reaches is settled, a map that shows more is the one at fault,
    # unless the site has files without a name for the chain to pass through.
    unsettled = [file for file, verdict in enumerate(by_file) if verdict.status != "known"]
    has_nameless_files = any(None in resolved.files for resolved in resolver.reverse.values())
    open_ended = _closure(range(len(by_file)) if has_nameless_files else unsettled, includers)
    if not open_ended:
        return
    pages_agree = all(drawn <= kept for drawn, kept in zip(solution.proven, includes, strict=True))
    for resolved in solution.unexplained if pages_agree else solution.trusted:
        reached = _closure([resolved.root], includers if resolved.reverse else includes)
        for file in resolved.files:
            if file is not None and file not in reached:
                source, target = (
                    (file, resolved.root) if resolved.reverse else (resolved.root, file)
                )
                if source in open_ended and source not in solution.unchecked:
                    yield source, target


def _closure(starts: Iterable[int], edges: Sequence[set[int]]) -> set[int]:
    reached = set(starts)
    frontier = list(reached)
    for file in frontier:
        new = edges[file] - reached
        reached |= new
        frontier += new
    return reached


def graph_of_texts(name: str, file_list: FileList, directives: Mapping[str, Directives]) -> Graph:
    """It has every listed file, and is never complete. `directives` are by path."""
    evidence = Evidence(file_list)
    for number, file in enumerate(file_list.files):
        if read := directives.get(file.path):
            evidence.listings[number] = Listing(0, 0, read.includes, module=read.module)
    version = file_list.as_version(name, complete=False)
    return assemble(IncludeResolver(evidence, solve(evidence)), "", version, lambda page: page)
