"""The one pipeline from a file list to a graph, whatever the resources come from."""

from collections.abc import Callable

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Drawing, Gap
from crawler.aggregate.verdicts import Judge
from crawler.doxygen.filelist import FileList
from crawler.doxygen.page import FilePage
from crawler.graph import Version
from crawler.jobs.pool import Pool
from crawler.jobs.resources import Resources
from crawler.jobs.results import Details, Failure, VersionResult
from crawler.jobs.survey import Survey
from crawler.options import Options
from crawler.site import Site
from crawler.store.cache import Manifest
from crawler.text import counted

Progress = Callable[[str, int, int], None]
"""Called with a version's name, the resources done, and those known to be needed."""

NOJEKYLL = (
    "Names that start with _ are 404 while others load, which is what GitHub Pages does without "
    "a .nojekyll file. The site's owner can add an empty one at its root."
)


async def build_version(
    manifest: Manifest,
    file_list: FileList,
    resources: Resources,
    options: Options,
    on_progress: Progress | None,
) -> VersionResult | str:
    """The version's graph, or the reason why the build holds no include data at all."""
    name, site = manifest.version, Site(manifest.site)
    report = (lambda done, total: on_progress(name, done, total)) if on_progress else None
    survey = Survey(file_list, resources, Pool(options.concurrency, report), options)
    judge = await survey.run()
    evidence = judge.evidence

    causes = {resource: failure.cause for resource, failure in resources.failures.items()}
    hidden = _hidden_by_jekyll(survey)
    for resource in (*_needed_but_absent_pages(judge, options), *hidden):
        causes[resource] = "the site does not have it, though its file list leads to it"
    failures = tuple(Failure(*item) for item in sorted(causes.items()))
    if not (evidence.drawings() or judge.shows_lists):
        return NOJEKYLL if hidden else _why_no_data(survey, failures, options)

    version = Version(name, file_list.project_number, file_list.generator, complete=not failures)
    graph = assemble(judge, site.url, version, lambda page: site.url_of(manifest.folder + page))
    maps = sum(isinstance(drawing, Drawing) for drawing in survey.maps.values())
    pages = sum(isinstance(page, FilePage) for page in evidence.pages.values())
    notes = [NOJEKYLL] if hidden else []
    return VersionResult(
        graph, Details(maps, pages, failures, (*notes, *_notes(judge, maps, pages)))
    )


def _needed_but_absent_pages(judge: Judge, options: Options) -> list[str]:
    """Mark them as failures: a listed page that is 404 says nothing about includes."""
    evidence = judge.evidence
    needed = [
        file
        for file, page in evidence.pages.items()
        if page is Gap.ABSENT and (options.pages == "all" or judge.verdict(file).status != "known")
    ]
    evidence.pages.update(dict.fromkeys(needed, Gap.FAILED))
    return [evidence.file_list.files[file].page or "" for file in needed]


def _hidden_by_jekyll(survey: Survey) -> list[str]:
    files = survey.evidence.file_list.files
    pages = {files[file].page or "": page for file, page in survey.evidence.pages.items()}
    outcomes = {**survey.maps, **pages}
    underscored = {name: o for name, o in outcomes.items() if "/_" in f"/{name}"}
    if any(outcome is not Gap.ABSENT for outcome in underscored.values()):
        return []
    if missing_pages := [name for name in underscored if name in pages]:
        others = [page for name, page in pages.items() if name not in underscored]
        others_load = not others or any(page is not Gap.ABSENT for page in others)
        return missing_pages if others_load else []
    # Without pages to go by, a few absent maps are only files that include nothing.
    others_load = any(isinstance(drawing, Drawing) for drawing in survey.maps.values())
    return list(underscored) if others_load and len(underscored) >= 8 else []


def _why_no_data(survey: Survey, failures: tuple[Failure, ...], options: Options) -> str:
    if failures:
        return (
            f"{counted(len(failures), 'resource')} could not be had, such as "
            f"{failures[0].resource} ({failures[0].cause})."
        )
    if not any(file.page for file in survey.evidence.file_list.files):
        return "All of its files are source-only. It must be rebuilt with EXTRACT_ALL=YES."
    if options.pages == "none":
        return (
            "It has no maps under the names that its file list implies: it publishes none, or "
            "uses CREATE_SUBDIRS or SHORT_NAMES. Leave out --pages none to read its pages."
        )
    return (
        "It has no include graphs, and its pages have no include lists. Unless none of its files "
        "includes anything, it must be rebuilt with SHOW_INCLUDE_FILES=YES or HAVE_DOT=YES."
    )


def _notes(judge: Judge, maps: int, pages: int) -> list[str]:
    notes = []
    if not maps:
        notes.append("This version publishes no maps, so its includes come from its file pages.")
    if pages and not judge.shows_lists:
        notes.append("Its pages list no includes, so only its graphs could be used.")
    if pages and not judge.shows_lists and not judge.reverse:
        notes.append("Nothing rules out that an include is really made through an unlisted file.")
    if judge.evidence.pages_disown_maps():
        notes.append("No page shows a graph, so the maps may be stale, and prove nothing.")
    if distrusted := len(judge.evidence.drawings()) - len(judge.solution.trusted):
        notes.append(f"Left out {counted(distrusted, 'map')} that other maps contradict.")
    return notes
