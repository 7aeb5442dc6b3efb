"""The public entry point `upgrade`, which finds what a new version breaks in the user's files."""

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
from crawler.upgrading.build import LIBRARY_UNUSED_NOTE, Build, job_count, library_sources_note
from crawler.upgrading.causes import CauseFinder
from crawler.upgrading.check import Check, assumed_stand_ins, findings_of, merge_findings
from crawler.upgrading.commands import CompileCommand
from crawler.upgrading.compiler import Compiler
from crawler.upgrading.fixes import Fixes
from crawler.upgrading.judge import Judgement
from crawler.upgrading.processes import temporary_folder
from crawler.upgrading.project import Project
from crawler.upgrading.quick_look import QuickLook
from crawler.upgrading.release import Release, ReleaseComparison, no_listings_error
from crawler.upgrading.result import Upgrade
from crawler.upgrading.writing import patch_root, unified_diff, write_changes

_UNCHECKED_KINDS = ("header_unlisted", "not_compiled")
"""The kinds of finding that mean that some code went unchecked."""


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

    `old` and `new` are versions of the site, or folders of the library's sources. `exclude` holds
    patterns in the style of `.gitignore`. With `fix`, the files' includes are edited, and with
    `patch` those edits are returned as a diff instead.

    The user's GCC or Clang judges, `jobs` files at a time. By default, no program that came with
    the project is run. `compile=True` runs whatever the database names, and `compile=False` runs
    no compiler. `on_progress` follows the downloads, and `on_compiled` the compilations.

        result = await upgrade("21.02", "22.02", "build", base_url=URL)
        result.findings
    """
    if fix and patch:
        raise UsageError("--fix edits the files and --patch leaves them alone. Drop one.")
    versions = _two_versions(old, new)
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
        old_release, new_release = [Release(await releases.open(name)) for name in versions]
        comparison = ReleaseComparison(old_release, new_release)
        causes = CauseFinder(comparison, releases)
        fixes = Fixes(project, new_release, for_patch=patch)
        judgements: list[Judgement] = []
        with temporary_folder() as scratch:
            compiler = Compiler(project, scratch, releases.cache_dir, is_trusted=compile is True)
            check = Check(Build(project, compiler, scratch, jobs), comparison, causes)
            if compile is not False:
                progress = partial(on_compiled, new_release.version) if on_compiled else None
                judgements = await check.judge_all(progress)
            judgements_after = judgements
            if fix or patch:
                judgements_after = await fixes.fix_with_compiler(check, judgements)
        if compile is False:
            unjudged = [*project.commands, *project.loose_headers]
        else:
            unjudged = [*check.build.unjudged, *_stopped_commands(judgements)]
        quick_look = QuickLook(project, comparison, causes)
        quick_findings = await quick_look.findings(unjudged)

    before = merge_findings([*findings_of(judgements, project), *quick_findings])
    quick_findings = fixes.fix_without_compiler(quick_findings, apply=fix or patch)
    after = merge_findings([*findings_of(judgements_after, project), *quick_findings])
    if fix:
        await write_changes(fixes.changes, project.display_path)

    gaps = list(project.gap_notes())
    reaches_library = any(judgement.outcome.reaches_library for judgement in judgements)
    if not (before or reaches_library or quick_look.reaches_library):
        gaps.append(LIBRARY_UNUSED_NOTE)
    for release in (old_release, new_release):
        if not release.has_listings:
            gaps.append(str(no_listings_error(release.version)))
    notes = [
        *releases.notes,
        *new_release.notes,
        *gaps,
        *check.notes(judgements),
        *check.build.unjudged_notes(),
        *library_sources_note(quick_look.library_sources, project),
    ]
    diff = None
    if patch:
        root = patch_root(list(fixes.changes))
        diff = unified_diff(fixes.changes, root).decode("utf-8", "surrogateescape")
        if root != Path.cwd():
            notes.append(f"Apply the patch in {root}.")
    return Upgrade(
        old_release.version,
        new_release.version,
        files_checked=_count_checked(judgements, quick_look),
        findings=tuple(after if fix else before),
        complete=not gaps and not any(finding.kind in _UNCHECKED_KINDS for finding in after),
        notes=tuple(dict.fromkeys(notes)),
        fixed=tuple(_fixed_findings(before, after)),
        changed_files=tuple(sorted(map(project.display_path, fixes.changes))),
        manual_edits=fixes.manual_edits(after),
        files_compiled=_count_compiled(judgements),
        assumed=assumed_stand_ins(judgements),
        patch=diff,
    )


def _two_versions(old: str | Path, new: str | Path) -> tuple[str, str]:
    """Return both arguments as text, or raise `UsageError` unless they name two releases."""
    old, new = _version_text(old), _version_text(new)
    has_range = any(is_selector(version) and not is_path(version) for version in (old, new))
    if has_range or old.rstrip("/") == new.rstrip("/"):
        raise UsageError("Give two versions: the one that you use, then the one to upgrade to.")
    return old, new


def _version_text(version: str | Path) -> str:
    """Return a version as the command line has it. A `Path` gets back the `./` that it drops."""
    text = str(version).strip()
    return f"./{text}" if isinstance(version, Path) and not is_path(text) else text


def _stopped_commands(judgements: Sequence[Judgement]) -> list[CompileCommand]:
    """Return the commands for which the compiler stopped before it gave a verdict."""
    return [judgement.outcome.unit.command for judgement in judgements if not judgement.has_verdict]


def _count_checked(judgements: Sequence[Judgement], quick_look: QuickLook) -> int:
    """Return how many of the user's files were read by the compiler or by the quick look."""
    files = set(quick_look.files)
    for judgement in judgements:
        files.update(map(Path, judgement.outcome.user_files))
    return len({file.resolve() for file in files})


def _count_compiled(judgements: Sequence[Judgement]) -> int | None:
    """Return how many files were compiled, or None if no compiler gave a verdict on any."""
    if not any(judgement.has_verdict for judgement in judgements):
        return None
    outcomes = (judgement.outcome for judgement in judgements)
    return len({outcome.unit.command.file for outcome in outcomes if outcome.was_compiled})


def _fixed_findings(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Return the findings that the edits removed. Lines are not compared, since edits move them."""
    remaining = {(finding.file, finding.name) for finding in after}
    return [finding for finding in before if (finding.file, finding.name) not in remaining]
