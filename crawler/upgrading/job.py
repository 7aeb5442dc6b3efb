"""The public entry point `upgrade`: from a site and some files to what a new version breaks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crawler.crawling.releases import open_releases
from crawler.crawling.results import Progress
from crawler.errors import UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.findings import Finding
from crawler.model.options import Options
from crawler.model.versions import is_path, is_selector
from crawler.upgrading.build import NO_USE, Build, job_count, left_out_note
from crawler.upgrading.causes import CauseFinder
from crawler.upgrading.check import Check, assumed, findings_of, gravest_first
from crawler.upgrading.compiler import Compiler
from crawler.upgrading.editing import patch_root, unified_diff, write_changes
from crawler.upgrading.fixes import Fixes
from crawler.upgrading.judge import Judgement
from crawler.upgrading.processes import temporary_folder
from crawler.upgrading.project import Project
from crawler.upgrading.quick_look import QuickLook
from crawler.upgrading.release import Release, ReleaseComparison, no_listings
from crawler.upgrading.result import Upgrade

_UNCHECKED = ("header_unlisted", "not_compiled")


async def upgrade(
    old: str | Path,
    new: str | Path,
    paths: str | Path | Sequence[str | Path],
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    exclude: Sequence[str] = (),
    fix: bool = False,
    patch: bool = False,
    compile: bool | None = None,
    jobs: int | None = None,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
    on_compiled: Progress | None = None,
) -> Upgrade:
    """Check files, folders or a `compile_commands.json` against a new version of a library.

    `old` and `new` are versions of the site, or folders of the library's sources.
    The user's GCC or Clang judges, `jobs` files at a time, and `on_compiled` hears of each. It
    runs nothing that the project supplies unless `compile` is True, and no compiler if that is
    False. `fix` edits the files' includes, and `patch` gives those edits as a diff instead.

        result = await upgrade("21.02", "22.02", "build", base_url=URL)
        result.findings
    """
    if fix and patch:
        raise UsageError("--fix edits the files and --patch leaves them alone. Drop one.")
    versions = _as_typed(old), _as_typed(new)
    is_range = any(is_selector(each) and not is_path(each) for each in versions)
    if is_range or versions[0].rstrip("/") == versions[1].rstrip("/"):
        raise UsageError("Give two versions: the one that you use, then the one to upgrade to.")
    project, jobs = Project(paths, exclude), job_count(jobs)
    async with open_releases(
        versions,
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
        may_be_folders=True,
    ) as releases:
        comparison = ReleaseComparison(*[Release(await releases.open(each)) for each in versions])
        old, new = comparison.old.version, comparison.new.version
        causes = CauseFinder(comparison, releases)
        fixes = Fixes(project, comparison.new, for_patch=patch)
        judged: list[Judgement] = []
        with temporary_folder() as scratch:
            compiler = Compiler(project, scratch, releases.cache_dir, is_trusted=compile is True)
            check = Check(Build(project, compiler, scratch, jobs), comparison, causes)
            if compile is not False:
                judged = await check.judge_all(on_compiled and partial(on_compiled, new))
            mended = await fixes.mend(check, judged) if fix or patch else judged
        stopped = [each.outcome.unit.command for each in judged if not each.has_verdict]
        everything = [*project.commands, *project.loose_headers]
        quick_look = QuickLook(project, comparison, causes)
        glanced = await quick_look.findings(
            everything if compile is False else [*check.build.unjudged, *stopped]
        )

    found = gravest_first([*findings_of(judged, project), *glanced])
    glanced = fixes.respell(glanced, is_wanted=fix or patch)
    left = gravest_first([*findings_of(mended, project), *glanced])
    if fix:
        await write_changes(fixes.changes, project.shown)
    gaps = list(project.gaps())
    if not (found or quick_look.reaches_library or any(j.outcome.reaches_library for j in judged)):
        gaps.append(NO_USE)
    unlisted = (each for each in (comparison.old, comparison.new) if not each.has_listings)
    gaps += (str(no_listings(each.version)) for each in unlisted)
    notes = [
        *releases.notes,
        *comparison.new.notes,
        *gaps,
        *check.notes(judged),
        *check.build.unjudged_notes(),
    ]
    notes += left_out_note(quick_look.library_sources, project)
    diff = None
    if patch:
        root = patch_root(list(fixes.changes))
        diff = unified_diff(fixes.changes, root).decode("utf-8", "surrogateescape")
        notes += [f"Apply the patch in {root}."] if root != Path.cwd() else []
    files = quick_look.files.union(*(map(Path, each.outcome.users) for each in judged))
    compiled = {each.outcome.unit.command.file for each in judged if each.outcome.was_compiled}
    return Upgrade(
        old,
        new,
        files_checked=len({file.resolve() for file in files}),
        findings=tuple(left if fix else found),
        complete=not gaps and not any(each.kind in _UNCHECKED for each in left),
        notes=tuple(dict.fromkeys(notes)),
        fixed=tuple(_mended(found, left)),
        changed_files=tuple(sorted(map(project.shown, fixes.changes))),
        manual_edits=fixes.manual_edits(left),
        files_compiled=len(compiled) if any(each.has_verdict for each in judged) else None,
        assumed=assumed(judged),
        patch=diff,
    )


def _as_typed(release: str | Path) -> str:
    """A `Path` is always a folder, though it drops a leading `./`."""
    text = str(release).strip()
    return f"./{text}" if isinstance(release, Path) and not is_path(text) else text


def _mended(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    left = {(finding.file, finding.name) for finding in after}
    return [finding for finding in before if (finding.file, finding.name) not in left]
