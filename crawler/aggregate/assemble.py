"""Turns the verdicts on one build's files into its graph."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from crawler.aggregate.evidence import Missing
from crawler.aggregate.verdicts import Verdict, Verdicts
from crawler.model.graph import External, File, Graph, Include, Reach, Version

INCLUDES_ITSELF = "it seems to include itself, which is Doxygen mixing up namesakes"


def assemble(
    verdicts: Verdicts, site: str | None, version: Version, url_of: Callable[[str], str | None]
) -> Graph:
    listed = verdicts.evidence.file_list.files
    paths = [file.path for file in listed]
    by_file = [verdicts.verdict(number) for number in range(len(listed))]
    names = (version.name,)
    files = tuple(
        File(
            file.path,
            names,
            url_of(link) if (link := file.page or file.source) else None,
            verdict.status,
            verdict.reason.words if verdict.reason else None,
            tuple(_notes(verdicts, number, verdict)),
            verdict.reason.value if verdict.reason else None,
        )
        for number, (file, verdict) in enumerate(zip(listed, by_file, strict=True))
    )
    includes = tuple(
        Include(
            paths[source],
            paths[target],
            "proven" if target in verdict.proven else "possible",
            _evidence_for(verdicts, source, target, verdict),
            names,
        )
        for source, verdict in enumerate(by_file)
        for target in sorted(verdict.proven | verdict.possible)
    )
    externals = None
    if all(v.from_page for file, v in zip(listed, by_file, strict=True) if file.page):
        externals = tuple(
            External(path, name, names)
            for path, verdict in zip(paths, by_file, strict=True)
            for name in sorted(verdict.externals)
        )
    reaches = tuple(
        Reach(paths[source], paths[target], names)
        for source, target in sorted(set(_unexplained_reaches(verdicts, by_file)))
    )
    return Graph(
        site=site,
        versions=(version,),
        files=files,
        includes=includes,
        reaches=reaches,
        externals=externals,
    )


def _notes(verdicts: Verdicts, file: int, verdict: Verdict) -> Iterator[str]:
    if verdict.includes_itself:
        yield INCLUDES_ITSELF
    evidence = verdicts.evidence
    for kind, outcome in (
        ("map", evidence.forward.get(file)),
        ("reverse map", evidence.reverse.get(file)),
        ("page", evidence.pages.get(file)),
    ):
        if outcome is Missing.FAILED:
            yield f"its {kind} could not be fetched"


def _evidence_for(
    verdicts: Verdicts, source: int, target: int, verdict: Verdict
) -> tuple[str, ...]:
    if not verdict.from_page:
        return ("map",)
    return ("map", "page") if target in verdicts.solution.proven[source] else ("page",)


def _unexplained_reaches(verdicts: Verdicts, by_file: list[Verdict]) -> Iterator[tuple[int, int]]:
    solution = verdicts.solution
    includes = [verdict.proven for verdict in by_file]
    includers: list[set[int]] = [set() for _ in by_file]
    for source, targets in enumerate(includes):
        for target in targets:
            includers[target].add(source)

    # Where all that a file reaches is settled, a map that shows more is the one at fault,
    # unless the site has files without a name for the chain to pass through.
    unsettled = [file for file, verdict in enumerate(by_file) if verdict.status != "known"]
    has_nameless_files = any(None in resolved.files for resolved in verdicts.reverse.values())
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
                if source in open_ended:
                    yield source, target


def _closure(starts: Iterable[int], edges: Sequence[set[int]]) -> set[int]:
    reached = set(starts)
    frontier = list(reached)
    for file in frontier:
        new = edges[file] - reached
        reached |= new
        frontier += new
    return reached
