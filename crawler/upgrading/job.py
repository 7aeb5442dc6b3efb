"""The public entry point `upgrade`: from a site and some files to what a new version breaks."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from crawler.crawling.results import Progress
from crawler.errors import UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.options import Options
from crawler.model.versions import is_selector
from crawler.upgrading.edits.project import Project
from crawler.upgrading.library.fetch import open_releases
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.find import select
from crawler.upgrading.result import Upgrade


async def upgrade(
    old: str,
    new: str,
    paths: str | Path | Sequence[str | Path],
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    exclude: Sequence[str] = (),
    fix: bool = False,
    patch: bool = False,
    compile: bool = False,
    jobs: int | None = None,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
    on_compiled: Progress | None = None,
) -> Upgrade:
    """Check files, folders or a `compile_commands.json` against a new version of a library.

    It crawls what the cache lacks of both versions, unless `offline`. `fix` edits the files'
    includes, and `patch` gives those edits as a diff instead. With `compile`, the user's compiler
    judges, `jobs` files at a time, and `on_compiled` hears of each.

        result = await upgrade("21.02", "22.02", "src", base_url=URL)
        result.findings
    """
    if fix and patch:
        raise UsageError("--fix edits the files and --patch leaves them alone. Drop one.")
    if is_selector(old) or is_selector(new) or old == new:
        raise UsageError("Give two versions: the one that you use, then the one to upgrade to.")
    given = [paths] if isinstance(paths, str | Path) else paths
    if compile:
        from crawler.upgrading.compiler.build import read_build
        from crawler.upgrading.compiler.review import Review

    build = read_build(given, exclude, jobs) if compile else None
    selection = build.selection if build else select(given, exclude)
    async with open_releases(
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
    ) as releases:
        versions, project = await releases.checked(
            old, new, partial(Project, selection, for_patch=patch)
        )
        old, new = versions.old.version, versions.new.version
        review = None
        if build and build.units:
            review = await Review.of(build, project, releases, (old, new), cache_dir, on_compiled)
        findings = (review or project).findings
        fixed = []
        if fix or patch:
            fixed = await review.mend() if review else project.mend()
        gaps = [*(review.gaps() if review else releases.gaps), *(build.gaps() if build else ())]
    if fix:
        await project.write()
    diff, patch_notes = project.patch() if patch else (None, [])
    return Upgrade(
        old,
        new,
        files_checked=project.code.checked_count,
        findings=tuple((review or project).findings if fix else findings),
        complete=not gaps,
        notes=(
            *releases.warnings,
            *gaps,
            *project.notes(),
            *(review.notes() if review else _unused(versions, project)),
            *patch_notes,
        ),
        fixed=tuple(fixed),
        changed_files=project.changed_files,
        manual_edits=review.manual_edits if review else project.manual_edits,
        files_compiled=review.files_compiled if review else None,
        assumed=review.assumed if review else (),
        patch=None if diff is None else diff.decode("utf-8", "surrogateescape"),
    )


def _unused(versions: Versions, project: Project) -> Iterator[str]:
    if not any(header.old or header.new for header in versions.headers_in(project.code.files)):
        yield "No file includes a header that this site lists. Is it the right site?"
