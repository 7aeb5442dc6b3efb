"""Judges every command of a build with the new release, and merges the findings of all of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from crawler.model.findings import VERDICTS, Finding
from crawler.text import counted, some_of
from crawler.upgrading.build import Build
from crawler.upgrading.causes import Cause, CauseFinder
from crawler.upgrading.compiler import TranslationUnit
from crawler.upgrading.judge import Judge, Judgement
from crawler.upgrading.project import Project
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.swap import Swap


class Check:
    """The compiler's part of one upgrade. It judges the user's files as they are, or with edits."""

    def __init__(self, build: Build, comparison: ReleaseComparison, causes: CauseFinder) -> None:
        self.build = build
        self._comparison = comparison
        self._causes = causes
        self._judge = Judge(build, comparison, causes)

    @cached_property
    def control(self) -> Swap:
        """The user's build with the library as it is installed."""
        return Swap.control(self.build)

    async def judge_all(self, on_progress: Callable[[int, int], None] | None) -> list[Judgement]:
        """Scan the build, locate the library in it, and judge each of the user's commands."""
        build = self.build
        await build.scan()
        build.adopt(await build.locate_library(self._comparison.old))
        return await self.judge(build.units, {}, on_progress)

    async def judge(
        self,
        units: Sequence[TranslationUnit],
        edits: Mapping[Path, bytes],
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[Judgement]:
        """Judge some units, with the contents in `edits` in place of those files.

        If there are edits, each outcome keeps its preprocessed text, to check their safety by.
        """
        swap = Swap(self.build, self._comparison, edits, self._find_successor)

        async def judge_unit(unit: TranslationUnit) -> Judgement:
            outcome = await swap.run_with_retries(unit, keep_preprocessed=bool(edits))
            control = outcome
            if outcome.diagnostics:  # A clean run has nothing for a control to explain away.
                control = await self.control.run(unit, outcome.added_flags)
            return await self._judge.judge(outcome, control)

        return await self.build.run_parallel(judge_unit, units, on_progress)

    def notes(self, judgements: Sequence[Judgement]) -> Iterator[str]:
        """Yield the build's notes, and one if the installed headers are not the old release's."""
        if not judgements:
            return
        yield from self.build.notes(assumed_stand_ins(judgements))
        if differing := self.build.differing_headers():
            old = self._comparison.old
            if old.is_from_sources:
                cause = "You have another release installed, or a patched one."
            else:
                cause = (
                    f"Either you have another release installed, or the site's {old.version} holds "
                    "the docs of another."
                )
            yield (
                f"{counted(len(differing), 'installed header')} and {old.origin} differ: "
                f"{some_of(differing)}. {cause} Your build was taken as it is."
            )

    async def _find_successor(self, spelled: str, old_path: str, includer: Path) -> str | None:
        source = self.build.project.source(includer)
        cause = await self._causes.removed_header(spelled, old_path, source)
        return cause.fix.include if cause.fix else None


def findings_of(judgements: Sequence[Judgement], project: Project) -> list[Finding]:
    """Return all findings for some commands and one release, gravest first.

    A cause that holds for many commands, such as too old a standard, is reported only once.
    """
    findings = [finding for judgement in judgements for finding in judgement.findings]

    def report_once(affected: Sequence[Judgement], cause: Cause) -> None:
        file = project.display_path(affected[0].outcome.unit.command.file)
        findings.append(cause.at(file, None, "cannot_tell"))

    if raised := [judgement for judgement in judgements if judgement.outcome.added_flags]:
        report_once(raised, _newer_standard_cause(raised))
    if unchecked := [judgement for judgement in judgements if judgement.unchecked]:
        report_once(unchecked, _stand_in_cause(unchecked))
    return merge_findings(findings)


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings with the gravest first, and drop those that repeat another.

    Several commands may read one line. Its gravest finding for each name stays, and one that is
    only in the compiler's words stays only if it comes first on that line.
    """

    def is_unexplained(finding: Finding) -> bool:
        return finding.kind in ("compile_error", "compile_warning")

    def order(finding: Finding) -> tuple[object, ...]:
        return (
            VERDICTS.index(finding.verdict),
            finding.file,
            finding.line or 0,
            is_unexplained(finding),
        )

    kept: dict[tuple[str, str], Finding] = {}
    places = set()
    for finding in sorted(findings, key=order):
        if not (finding.line and finding.place in places and is_unexplained(finding)):
            kept.setdefault((finding.place, finding.name), finding)
        places.add(finding.place)
    return list(kept.values())


def assumed_stand_ins(judgements: Iterable[Judgement]) -> tuple[str, ...]:
    """Return the sorted names of the stand-ins that any judgement assumed to be harmless."""
    return tuple(sorted({name for judgement in judgements for name in judgement.assumed}))


def _newer_standard_cause(judgements: Sequence[Judgement]) -> Cause:
    """Explain that some commands had to be run with a newer language standard."""
    flag = max(judgement.outcome.added_flags[0] for judgement in judgements)
    standard = flag.replace("-std=gnu", "C").replace("2b", "23")
    message = (
        f"The headers of {judgements[0].outcome.release.version} need {standard}, which your "
        "command does not ask for. Unless the library's build adds that for you, raise it. "
        f"{counted(len(judgements), 'file')} had to be checked with {flag}."
    )
    return Cause("compile_error", standard, message)


def _stand_in_cause(judgements: Sequence[Judgement]) -> Cause:
    """Explain that some commands cannot pass, because they read stand-ins that may matter."""
    names = sorted({name for judgement in judgements for name in judgement.unchecked})
    release = judgements[0].outcome.release
    message = (
        f"{counted(len(judgements), 'file')} cannot pass without {some_of(names)}, missing from "
        f"{release.origin}. {release.remedy}"
    )
    name_without_cause = names[0].partition(" (")[0]
    return Cause("header_unlisted", name_without_cause, message)
