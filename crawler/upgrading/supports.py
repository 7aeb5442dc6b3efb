"""The public entry point `supports`: against which releases does some code compile?"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path

from crawler.crawling.results import Progress
from crawler.errors import CrawlError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.options import Options
from crawler.model.versions import is_numbered, version_names, version_order
from crawler.upgrading.compiler.build import read_build
from crawler.upgrading.compiler.judge import Judge, Judgement
from crawler.upgrading.compiler.library import Library, no_listings
from crawler.upgrading.compiler.review import NO_USE, assumed, distinct, stand_in_notes
from crawler.upgrading.library.fetch import ReleaseFetcher, open_releases
from crawler.upgrading.result import ReleaseSupport, Supports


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
    build = read_build([paths] if isinstance(paths, str | Path) else paths, exclude, jobs)
    gaps = list(build.gaps())
    async with open_releases(
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
    ) as releases:
        library = Library(releases, build, reads_whole=False)
        judged = await _open(releases, library, version_names(versions))
        judge = Judge(build, library, cache_dir)
        listed = [version for version in judged if library.has_listings(version)]
        if not listed:
            raise no_listings(judged[-1])
        gaps_by_release = [str(no_listings(each)) for each in judged if each not in listed]

        found: dict[str, list[Judgement]] = {}
        units = judge.units
        for version in reversed(listed):
            controls = [None, *(other for other in reversed(listed) if other != version)]
            found[version] = await judge.judge_all(
                units, version, controls, on_compiled, stop_at_break=True
            )
            # What broke with one release is likely to break with the next, so it goes first.
            broken = next((each.unit for each in found[version] if each.breaks), None)
            units = sorted(units, key=lambda unit: unit is not broken)

    everything = [each for judgements in found.values() for each in judgements]
    if units and not any(each.reaches_library for each in everything):
        gaps.append(NO_USE)
    rows = [_row(version, found.get(version), has_gaps=bool(gaps)) for version in judged]
    after_newest = dropwhile(lambda row: row.verdict != "compiles", reversed(rows))
    run = [row.version for row in takewhile(lambda row: row.verdict == "compiles", after_newest)]
    notes = (*releases.warnings, *gaps, *gaps_by_release, *stand_in_notes(everything))
    return Supports(tuple(rows), run[-1] if run else None, run[0] if run else None, notes)


async def _open(fetcher: ReleaseFetcher, library: Library, asked: Sequence[str]) -> list[str]:
    """The releases to judge, oldest first."""
    judged = await fetcher.versions(asked or ["all"])
    if not asked:  # `latest` and `main` are no releases, unless the site has nothing else.
        judged = list(filter(is_numbered, judged)) or judged
    if not judged:
        raise UsageError(f"The site has no release {', '.join(asked)}. See: crawl versions")
    await library.open(judged, judged)
    if asked and library.is_used_beyond_listed():
        # Such a header must not stand in if it came with a later release.
        with suppress(CrawlError):  # The site may not say which versions it has.
            others = filter(is_numbered, await fetcher.versions(["all"]))
            await library.open(sorted({*judged, *others}, key=version_order), judged)
    return judged


def _row(version: str, judgements: Sequence[Judgement] | None, has_gaps: bool) -> ReleaseSupport:
    first = next(iter(distinct(judgements or ())), None)
    stand_ins = assumed(judgements or ())
    if first and first.verdict == "breaks":
        return ReleaseSupport(version, "breaks", first, stand_ins)
    is_sure = judgements and not (first or has_gaps)
    return ReleaseSupport(version, "compiles" if is_sure else "cannot_tell", first, stand_ins)
