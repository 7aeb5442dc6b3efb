"""The public entry point `supports`, which finds the releases that some code compiles with."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from crawler.crawling.releases import Releases, open_releases
from crawler.crawling.results import Progress
from crawler.errors import NotCachedError, SiteError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.options import Options
from crawler.model.versions import is_release_name, version_names
from crawler.upgrading.build import LIBRARY_UNUSED_NOTE, Build, job_count
from crawler.upgrading.check import assumed_stand_ins, findings_of
from crawler.upgrading.commands import is_source
from crawler.upgrading.compiler import Compiler, TranslationUnit
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.judge import Judge, Judgement
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.processes import temporary_folder
from crawler.upgrading.project import Project
from crawler.upgrading.release import Release, ReleaseComparison, no_listings_error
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
    """Compile files, folders or a `compile_commands.json` against each of a library's releases.

    `versions` holds names and ranges, and by default means every release. Whatever compilers the
    database names are run, `jobs` at a time. The other arguments are those of `upgrade`.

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
        names = await releases.expand_selectors(asked or ["all"])
        if not asked:  # `latest` and `main` are no releases, unless the site has nothing else.
            names = list(filter(is_release_name, names)) or names
        opened, failures = await _open_each(releases, names)
        with temporary_folder() as scratch:
            compiler = Compiler(project, scratch, releases.cache_dir, is_trusted=True)
            build = Build(project, compiler, scratch, jobs)
            await build.scan()
            if not build.units:
                raise UsageError(f"{build.unjudged_notes()[0]} It takes GCC or Clang.")
            # Nothing says which release is installed, so the one that fits best is taken.
            copies = [await build.locate_library(release) for release in reversed(opened.values())]
            if not any(release.has_listings for release in opened.values()):
                raise no_listings_error(copies[0].release.version)
            if asked:
                copies += await _later_copies(build, releases, max(copies, key=_fit), names[-1])
            build.adopt(max(copies, key=_fit))
            by_release = await _judge_releases(build, list(opened.values()), on_compiled)

    gaps = [*project.gap_notes(), *build.unjudged_notes()]
    judgements = [judgement for judged in by_release.values() for judgement in judged]
    if all(
        judgement.has_verdict and not judgement.outcome.reaches_library for judgement in judgements
    ):
        gaps.append(LIBRARY_UNUSED_NOTE)
    rows = []
    for name in names:
        if release := opened.get(name):
            rows.append(_row(release.version, by_release[release], project, has_gaps=bool(gaps)))
        else:
            rows.append(ReleaseSupport(name, "cannot_tell"))
    without_listings = (release for release in opened.values() if not release.has_listings)
    notes = (
        *dict.fromkeys(releases.notes),
        *gaps,
        *(f"{name} could not be had. {error}" for name, error in failures.items()),
        *(str(no_listings_error(release.version)) for release in without_listings),
        *build.notes(assumed_stand_ins(judgements)),
    )
    oldest, newest = _newest_compiling_range(rows)
    return Supports(tuple(rows), oldest, newest, notes)


async def _open_each(
    releases: Releases, names: Sequence[str]
) -> tuple[dict[str, Release], dict[str, Exception]]:
    """Return the releases that can be opened, and the error of each other one, by name.

    If none can be opened, the last error is raised.
    """
    opened: dict[str, Release] = {}
    failures: dict[str, Exception] = {}
    for name in names:
        try:
            opened[name] = Release(await releases.open(name))
        except (SiteError, NotCachedError) as error:
            failures[name] = error
    if not opened:
        raise failures[names[-1]]
    return opened, failures


async def _later_copies(
    build: Build, releases: Releases, best: InstalledCopy, newest: str
) -> list[InstalledCopy]:
    """Locate the library by the releases after the `newest` asked for, where they may fit better.

    The installed release may be later than all that are tried, and have headers that they lack.
    Those headers must not pass for stand-ins, so each later release that lists one is located too.
    `best` is the copy that fits best so far.
    """
    read = build.all_files_read() - best.headers.keys()
    unlisted = {
        file.name for file in read if best.is_in_library_folder(file) and not is_source(file)
    }
    is_fully_explained = best.folders and not unlisted
    if is_fully_explained or not is_release_name(newest):
        return []
    copies = []
    with suppress(SiteError, NotCachedError):  # The site may not say which versions it has.
        from_newest_on = await releases.expand_selectors([f"{newest}.."])
        for name in from_newest_on[1:]:
            later = Release(await releases.open(name))
            if not best.folders or any(map(later.paths.ending_in, unlisted)):
                copies.append(await build.locate_library(later))
    return copies


def _fit(copy: InstalledCopy) -> tuple[int, int, int]:
    """Return a sort key for how well a release describes what is installed.

    If nothing is installed, the key says how many of the user's includes the release serves.
    """
    listed = [match for match in copy.matches if match.path in copy.release.sources]
    same_code = sum(copy.matches_listing(match.file, match.path) for match in listed)
    same_path = sum(
        match.path.endswith(match.spelled) or match.spelled.endswith(match.path)
        for match in copy.matches
    )
    return same_code + same_path, len(copy.matches), copy.fallback_count


async def _judge_releases(
    build: Build, releases: Sequence[Release], on_compiled: Progress | None
) -> dict[Release, list[Judgement]]:
    """Run the commands with each release, newest first, and return the judgements by release.

    A command's control is its best run, whether with the installed headers or with any release. So
    an error counts against a release only if the file compiles without it somewhere else.
    """
    as_installed = Swap.control(build)
    controls: dict[tuple[TranslationUnit, tuple[str, ...]], CompilerOutcome] = {}

    async def run(swap: Swap, unit: TranslationUnit) -> CompilerOutcome:
        outcome = await swap.run_with_retries(unit)
        key = unit, outcome.added_flags
        if key not in controls and outcome.diagnostics:
            controls[key] = await as_installed.run(unit, outcome.added_flags)
        controls[key] = min(controls.get(key, outcome), outcome, key=_severity)
        return outcome

    async def judge_all(judge: Judge, outcomes: Sequence[CompilerOutcome]) -> list[Judgement]:
        return [
            await judge.judge(outcome, controls[outcome.unit, outcome.added_flags])
            for outcome in outcomes
        ]

    tried: dict[Release, tuple[Judge, list[CompilerOutcome]]] = {}
    suspects: list[TranslationUnit] = []
    for release in reversed(releases):
        comparison = ReleaseComparison(build.installed.release, release)
        judge = Judge(build, comparison)
        run_with_release = partial(run, Swap(build, comparison))
        # What broke with one release is likely to break with the next, and one break decides a row.
        outcomes = [await run_with_release(unit) for unit in suspects]
        if not _broken_units(await judge_all(judge, outcomes)):
            others = [unit for unit in build.units if unit not in suspects]
            progress = partial(on_compiled, release.version) if on_compiled else None
            outcomes += await build.run_parallel(run_with_release, others, progress)
            if broken := _broken_units(await judge_all(judge, outcomes)):
                suspects = [broken[0]]
        tried[release] = judge, outcomes
    # A later run may have given a better control, so all outcomes are judged again.
    return {
        release: await judge_all(judge, outcomes) for release, (judge, outcomes) in tried.items()
    }


def _severity(outcome: CompilerOutcome) -> tuple[bool, bool, int]:
    """Return a sort key that is least for the outcome that makes the best control."""
    return bool(outcome.stop_reason), bool(outcome.removed_headers), len(outcome.errors)


def _broken_units(judgements: Sequence[Judgement]) -> list[TranslationUnit]:
    return [
        judgement.outcome.unit
        for judgement in judgements
        if any(finding.verdict == "breaks" for finding in judgement.findings)
    ]


def _row(
    version: str, judgements: Sequence[Judgement], project: Project, *, has_gaps: bool
) -> ReleaseSupport:
    """Return one release's row. `has_gaps` says that some of the user's code went unchecked."""
    findings = findings_of(judgements, project)
    first = next((finding for finding in findings if finding.verdict != "at_risk"), None)
    assumed = assumed_stand_ins(judgements)
    if first and first.verdict == "breaks":
        return ReleaseSupport(version, "breaks", first, assumed)
    if first or has_gaps:
        return ReleaseSupport(version, "cannot_tell", first, assumed)
    return ReleaseSupport(version, "compiles", None, assumed)


def _newest_compiling_range(rows: Sequence[ReleaseSupport]) -> tuple[str | None, str | None]:
    """Return the oldest and the newest version of the newest unbroken run of rows that compile."""
    oldest = newest = None
    for row in reversed(rows):
        if row.verdict == "compiles":
            oldest = row.version
            if newest is None:
                newest = row.version
        elif newest is not None:
            break
    return oldest, newest
