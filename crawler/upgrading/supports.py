"""The public entry point `supports`: against which releases does some code compile?"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import dropwhile, takewhile
from pathlib import Path

from crawler.crawling.releases import Releases, open_releases
from crawler.crawling.results import Progress
from crawler.errors import NotCachedError, SiteError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.options import Options
from crawler.model.versions import is_numbered, version_names
from crawler.upgrading.build import NO_USE, Build, job_count
from crawler.upgrading.check import assumed, findings_of
from crawler.upgrading.commands import is_source
from crawler.upgrading.compiler import Compiler, Unit
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.judge import Judge, Judgement
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.processes import temporary_folder
from crawler.upgrading.project import Project
from crawler.upgrading.release import Release, ReleaseComparison, no_listings
from crawler.upgrading.result import ReleaseSupport, Supports
from crawler.upgrading.swap import Swap


async def supports(
    paths: str | Path | Sequence[str | Path],
    versions: str | Sequence[str] = (),
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    exclude: Sequence[str] = (),
    jobs: int | None = None,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
    on_compiled: Progress | None = None,
) -> Supports:
    """Compile files, folders or a `compile_commands.json` against each release; by default, all.

    result = await supports("build", "1.2..", base_url=URL)
    result.oldest, result.newest
    """
    project, jobs, asked = Project(paths, exclude), job_count(jobs), version_names(versions)
    async with open_releases(
        asked or ["all"],
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
    ) as releases:
        names = await releases.spelled_out(asked or ["all"])
        if not asked:  # `latest` and `main` are no releases, unless the site has nothing else.
            names = list(filter(is_numbered, names)) or names
        opened: dict[str, Release] = {}
        failures: dict[str, Exception] = {}
        for name in names:
            try:
                opened[name] = Release(await releases.open(name))
            except (SiteError, NotCachedError) as error:
                failures[name] = error
        if not opened:
            raise failures[names[-1]]
        with temporary_folder() as scratch:
            compiler = Compiler(project, scratch, releases.cache_dir, is_trusted=True)
            build = Build(project, compiler, scratch, jobs)
            await build.ask()
            if not build.units:
                raise UsageError(f"{build.unjudged_notes()[0]} It takes GCC or Clang.")
            copies = [await build.locate(release) for release in reversed(opened.values())]
            if not any(release.has_listings for release in opened.values()):
                raise no_listings(copies[0].release.version)
            if asked:
                copies += await _later_copies(build, releases, max(copies, key=_fit), names[-1])
            build.settle_on(max(copies, key=_fit))
            judged = await _judge_all(build, list(opened.values()), on_compiled)

    gaps = [*project.gaps(), *build.unjudged_notes()]
    everything = [each for judgements in judged.values() for each in judgements]
    if all(each.has_verdict and not each.outcome.reaches_library for each in everything):
        gaps.append(NO_USE)
    rows = [
        _row(opened[name].version, judged[opened[name]], project, has_gaps=bool(gaps))
        if name in opened
        else ReleaseSupport(name, "cannot_tell")
        for name in names
    ]
    after_newest = dropwhile(lambda row: row.verdict != "compiles", reversed(rows))
    run = [row.version for row in takewhile(lambda row: row.verdict == "compiles", after_newest)]
    notes = (
        *dict.fromkeys(releases.notes),
        *gaps,
        *(f"{name} could not be had. {error}" for name, error in failures.items()),
        *(str(no_listings(each.version)) for each in opened.values() if not each.has_listings),
        *build.notes(assumed(everything)),
    )
    return Supports(tuple(rows), run[-1] if run else None, run[0] if run else None, notes)


async def _later_copies(
    build: Build, releases: Releases, copy: InstalledCopy, newest: str
) -> list[InstalledCopy]:
    """The installed release may be later than all that are tried, and have headers that they lack.

    Those must not stand in, so the releases that list one are located too.
    """
    read = {file for files in build.read.values() for file in files} - copy.headers.keys()
    unlisted = {file.name for file in read if copy.is_at_home(file) and not is_source(file)}
    if not ((unlisted or not copy.folders) and is_numbered(newest)):
        return []
    copies = []
    with suppress(SiteError, NotCachedError):  # The site may not say which versions it has.
        for name in (await releases.spelled_out([f"{newest}.."]))[1:]:
            later = Release(await releases.open(name))
            if not copy.folders or any(map(later.paths.ending_in, unlisted)):
                copies.append(await build.locate(later))
    return copies


def _fit(copy: InstalledCopy) -> tuple[int, int, int]:
    """How well a release describes what is installed. Without a copy, how much of it is found."""
    listed = [match for match in copy.matches if match.path in copy.release.sources]
    same = sum(copy.is_same(match.file, match.path) for match in listed)
    in_place = sum(m.path.endswith(m.spelled) or m.spelled.endswith(m.path) for m in copy.matches)
    return same + in_place, len(copy.matches), copy.served


async def _judge_all(
    build: Build, releases: Sequence[Release], on_compiled: Progress | None
) -> dict[Release, list[Judgement]]:
    """Each command runs once a release. Its control is whichever run has the fewest errors."""
    installed = Swap.control(build)
    controls: dict[tuple[Unit, tuple[str, ...]], CompilerOutcome] = {}

    async def attempt(swap: Swap, unit: Unit) -> CompilerOutcome:
        outcome = await swap.attempt(unit)
        key = unit, outcome.flags
        if key not in controls and outcome.diagnostics:
            controls[key] = await installed.run(*key)
        controls[key] = min(controls.get(key, outcome), outcome, key=_badness)
        return outcome

    async def judged(judge: Judge, outcomes: Sequence[CompilerOutcome]) -> list[Judgement]:
        return [await judge.judge(each, controls[each.unit, each.flags]) for each in outcomes]

    tried: dict[Release, tuple[Judge, list[CompilerOutcome]]] = {}
    suspects: list[Unit] = []
    for release in reversed(releases):
        comparison = ReleaseComparison(build.installed.release, release)
        judge, work = Judge(build, comparison), partial(attempt, Swap(build, comparison))
        # What broke with one release is likely to break with the next, and one break settles a row.
        outcomes = [await work(unit) for unit in suspects]
        if not _broken(await judged(judge, outcomes)):
            others = [unit for unit in build.units if unit not in suspects]
            progress = on_compiled and partial(on_compiled, release.version)
            outcomes += await build.each(work, others, progress)
            suspects = _broken(await judged(judge, outcomes))[:1] or suspects
        tried[release] = judge, outcomes
    return {release: await judged(*each) for release, each in tried.items()}


def _badness(outcome: CompilerOutcome) -> tuple[bool, bool, int]:
    return bool(outcome.stopped), bool(outcome.gone), len(outcome.errors)


def _broken(judgements: Sequence[Judgement]) -> list[Unit]:
    return [j.outcome.unit for j in judgements if any(f.verdict == "breaks" for f in j.findings)]


def _row(
    version: str, judgements: Sequence[Judgement], project: Project, *, has_gaps: bool
) -> ReleaseSupport:
    first = next((f for f in findings_of(judgements, project) if f.verdict != "at_risk"), None)
    if first and first.verdict == "breaks":
        return ReleaseSupport(version, "breaks", first, assumed(judgements))
    if first or has_gaps:
        return ReleaseSupport(version, "cannot_tell", first, assumed(judgements))
    return ReleaseSupport(version, "compiles", None, assumed(judgements))
