"""Builds one version's graph from its file list, whether the resources are fetched or cached."""

from collections.abc import Iterable, Iterator

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Missing, ResolvedMap
from crawler.aggregate.resolver import IncludeResolver
from crawler.crawling.parse_worker import MAX_WAITING, ParseWorker
from crawler.crawling.resources import Resources
from crawler.crawling.results import BuildStats, Progress, VersionResult
from crawler.crawling.survey import Survey
from crawler.discovery.diagnose import READ_A_CHECKOUT
from crawler.doxygen.filelist import FileList
from crawler.doxygen.page import FilePage
from crawler.fetch.pool import Pool
from crawler.model.graph import SOURCES
from crawler.model.options import Options
from crawler.model.paths import is_c_family, language_with_hidden_imports
from crawler.model.reasons import Failure, Reason
from crawler.model.site import Site
from crawler.text import counted

_NOJEKYLL_NOTE = (
    "Names that start with _ are 404 while others load, which is what GitHub Pages does without "
    "a .nojekyll file. The site's owner can add an empty one at its root."
)
_MIN_HIDDEN_MAPS = 8
"""Fewer absent maps than this may just be those of files that include nothing."""


class NoIncludeDataError(Exception):
    """A build shows no include at all. The message says why, for the caller to put in context."""


async def build_graph(
    file_list: FileList,
    resources: Resources,
    options: Options,
    on_progress: Progress | None,
) -> VersionResult:
    """Read the resources that the options ask for, and assemble the version's graph.

    Raise `NoIncludeDataError` if no map, page or listing shows any include.
    """
    manifest = resources.manifest
    name, site = manifest.version, Site(manifest.site)
    report = (lambda done, total: on_progress(name, done, total)) if on_progress else None
    # The session bounds the requests. A job that waits for its parser must not idle a connection.
    pool = Pool(options.concurrency + MAX_WAITING, report)
    async with ParseWorker() as worker:
        survey = Survey(file_list, resources, pool, worker, options)
        resolver = await survey.run()
    evidence = resolver.evidence

    causes = {resource: failure.cause for resource, failure in resources.failures.items()}
    hidden = _hidden_by_jekyll(survey)
    for resource in (*_needed_but_absent(survey, resolver, options), *hidden):
        causes[resource] = "the site does not have it, though its file list leads to it"
    failures = tuple(Failure(resource, cause) for resource, cause in sorted(causes.items()))
    if not (
        evidence.resolved_maps() or resolver.has_include_lists or any(evidence.code_listings())
    ):
        raise NoIncludeDataError(
            _NOJEKYLL_NOTE if hidden else _why_no_data(survey, failures, options)
        )

    version = file_list.as_version(name, complete=not failures)
    graph = assemble(resolver, site.url, version, lambda page: site.url_of(manifest.folder + page))
    maps = sum(isinstance(resolved, ResolvedMap) for resolved in survey.maps.values())
    pages = sum(isinstance(page, FilePage) for page in evidence.pages.values())
    listings = sum(file.has_listing for file in graph.files)
    notes = tuple(_notes(resolver, maps, pages, listings))
    if hidden:
        notes = (_NOJEKYLL_NOTE, *notes)
    return VersionResult(graph, BuildStats(maps, pages, failures, notes, listings))


def _needed_but_absent(
    survey: Survey, resolver: IncludeResolver, options: Options
) -> Iterator[str]:
    """Yield the pages and listings whose 404 is a failure.

    The options insist on them, or a file cannot be settled without them.
    """
    evidence = resolver.evidence
    for file, listed in enumerate(evidence.file_list.files):
        is_asked_for = survey.wants_everything_of(file)
        if evidence.pages.get(file) is Missing.ABSENT and (
            is_asked_for or options.pages == "all" or resolver.by_file[file].status != "known"
        ):
            yield listed.page or ""
        is_promised = evidence.file_list.promises_listing(listed)
        if evidence.listings.get(file) is Missing.ABSENT and is_asked_for and is_promised:
            yield listed.source or ""


def _hidden_by_jekyll(survey: Survey) -> list[str]:
    """Return the resources whose names start with `_`, if all are absent while others load."""
    files = survey.evidence.file_list.files
    pages = {files[file].page or "": page for file, page in survey.evidence.pages.items()}
    outcomes = {**survey.maps, **pages}
    underscored = {name: outcome for name, outcome in outcomes.items() if "/_" in f"/{name}"}
    if any(outcome is not Missing.ABSENT for outcome in underscored.values()):
        return []
    if missing_pages := [name for name in underscored if name in pages]:
        others = [page for name, page in pages.items() if name not in underscored]
        others_load = not others or any(page is not Missing.ABSENT for page in others)
        return missing_pages if others_load else []
    others_load = any(isinstance(resolved, ResolvedMap) for resolved in survey.maps.values())
    return list(underscored) if others_load and len(underscored) >= _MIN_HIDDEN_MAPS else []


def _why_no_data(survey: Survey, failures: tuple[Failure, ...], options: Options) -> str:
    """Return a message that says why a build gave no include data, and what to do about it."""
    if failures:
        return (
            f"{counted(len(failures), 'resource')} could not be had, such as "
            f"{failures[0].resource} ({failures[0].cause})."
        )
    files = survey.evidence.file_list.files
    paths = [file.path for file in files]
    if (languages := _languages_of(paths)) and not any(map(is_c_family, paths)):
        return f"Its code is {languages}, whose imports Doxygen does not show."
    pages_cannot_help = options.pages != "none" or not any(file.page for file in files)
    if options.listing_mode == "none" and pages_cannot_help and any(file.source for file in files):
        flag = "--listings none" if options.listings else "--pages none"
        return f"Only its listings can show its includes. Leave out {flag} to read them."
    if options.pages == "none":
        return (
            "It has no maps under the names that its file list implies: it publishes none, or "
            "uses CREATE_SUBDIRS or SHORT_NAMES. Leave out --pages none to read its pages."
        )
    if not any(file.page for file in files):
        return (
            "All of its files are source-only, and it has none of their listings. "
            f"It must be published with them, or rebuilt with EXTRACT_ALL=YES. {READ_A_CHECKOUT}"
        )
    return (
        "It has no include graphs or listings, and its pages have no include lists. Unless none of "
        "its files includes anything, it must be rebuilt with SHOW_INCLUDE_FILES=YES or "
        f"HAVE_DOT=YES. {READ_A_CHECKOUT}"
    )


def _notes(resolver: IncludeResolver, maps: int, pages: int, listings: int) -> Iterator[str]:
    """Yield the notes on what the graph rests on, given how many of each resource were read."""
    evidence = resolver.evidence
    yield from evidence.file_list.notes
    shows_graphs = bool(evidence.resolved_maps())
    if not maps and evidence.file_list.generator != SOURCES:
        used = []
        if resolver.has_include_lists or shows_graphs:
            used.append("file pages")
        if listings:
            used.append("listings")
        yield f"This version publishes no maps, so its includes come from its {' and '.join(used)}."
    if pages and not resolver.has_include_lists and shows_graphs:
        used = ["graphs", "listings"] if listings else ["graphs"]
        yield f"Its pages list no includes, so only its {' and '.join(used)} could be used."
        if not resolver.reverse:
            yield "Nothing rules out that an include is really made through an unlisted file."
    if evidence.maps_may_be_stale():
        yield "No page shows a graph, so the maps may be stale, and prove nothing."
    if distrusted := len(evidence.resolved_maps()) - len(resolver.solution.trusted):
        yield f"Left out {counted(distrusted, 'map')} that other maps contradict."
    unread = [
        path
        for path, verdict in zip(resolver.paths, resolver.by_file, strict=True)
        if verdict.reason is Reason.OTHER_LANGUAGE
    ]
    if unread:
        yield f"Doxygen does not show what its {_languages_of(unread)} files import."


def _languages_of(paths: Iterable[str]) -> str:
    """Name the languages among `paths` whose imports Doxygen does not show, joined by "and"."""
    return " and ".join(sorted(set(filter(None, map(language_with_hidden_imports, paths)))))
