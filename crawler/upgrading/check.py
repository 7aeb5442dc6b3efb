"""One upgrade: every command of a build is judged with the new release, and the findings joined."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from crawler.model.findings import VERDICTS, Finding
from crawler.text import counted, some_of
from crawler.upgrading.build import Build
from crawler.upgrading.causes import Cause, CauseFinder
from crawler.upgrading.compiler import Unit
from crawler.upgrading.judge import Judge, Judgement
from crawler.upgrading.project import Project
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.swap import Swap


def findings_of(judgements: Sequence[Judgement], project: Project) -> list[Finding]:
    """All that one release does to some commands, gravest first."""
    found = [finding for each in judgements for finding in each.findings]
    for judgement, cause in (*_newer_standard(judgements), *_stand_ins(judgements)):
        file = project.shown(judgement.outcome.unit.command.file)
        found.append(cause.at(file, None, "cannot_tell"))
    return gravest_first(found)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Several commands may read one line. Its gravest finding stays, and an explained one first."""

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
    for each in sorted(findings, key=order):
        if not (each.line and each.place in places and is_unexplained(each)):
            kept.setdefault((each.place, each.name), each)
        places.add(each.place)
    return list(kept.values())


def assumed(judgements: Iterable[Judgement]) -> tuple[str, ...]:
    return tuple(sorted({name for each in judgements for name in each.assumed}))


def _newer_standard(judgements: Sequence[Judgement]) -> Iterator[tuple[Judgement, Cause]]:
    if newer := [each for each in judgements if each.outcome.flags]:
        flag = max(each.outcome.flags[0] for each in newer)
        standard = flag.replace("-std=gnu", "C").replace("2b", "23")
        message = (
            f"The headers of {newer[0].outcome.release.version} need {standard}, which your "
            "command does not ask for. Unless the library's build adds that for you, raise it. "
            f"{counted(len(newer), 'file')} had to be checked with {flag}."
        )
        yield newer[0], Cause("compile_error", standard, message)


def _stand_ins(judgements: Sequence[Judgement]) -> Iterator[tuple[Judgement, Cause]]:
    if unsure := [each for each in judgements if each.unchecked]:
        names = sorted({name for each in unsure for name in each.unchecked})
        release = unsure[0].outcome.release
        message = (
            f"{counted(len(unsure), 'file')} cannot pass without {some_of(names)}, missing from "
            f"{release.origin}. {release.remedy}"
        )
        yield unsure[0], Cause("header_unlisted", names[0].partition(" (")[0], message)


class Check:
    """Judges the user's files as they are, or with some edits."""

    def __init__(self, build: Build, comparison: ReleaseComparison, causes: CauseFinder) -> None:
        self.build = build
        self.comparison = comparison
        self._causes = causes
        self._judge = Judge(build, comparison, causes)

    @cached_property
    def control(self) -> Swap:
        return Swap.control(self.build)

    async def judge_all(self, on_progress: Callable[[int, int], None] | None) -> list[Judgement]:
        build = self.build
        await build.ask()
        build.settle_on(await build.locate(self.comparison.old))
        return await self.judge(build.units, {}, on_progress)

    async def judge(
        self,
        units: Sequence[Unit],
        edits: Mapping[Path, bytes],
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[Judgement]:
        """With `edits`, each outcome keeps its preprocessed text."""
        swap = Swap(self.build, self.comparison, edits, self._successor)

        async def judged(unit: Unit) -> Judgement:
            outcome = await swap.attempt(unit, keeps_text=bool(edits))
            control = (
                await self.control.run(unit, outcome.flags) if outcome.diagnostics else outcome
            )
            return await self._judge.judge(outcome, control)

        return await self.build.each(judged, units, on_progress)

    async def _successor(self, spelled: str, path: str, includer: Path) -> str | None:
        cause = await self._causes.gone_header(spelled, path, self.build.project.source(includer))
        return cause.fix.include if cause.fix else None

    def notes(self, judgements: Sequence[Judgement]) -> Iterator[str]:
        if not judgements:
            return
        yield from self.build.notes(assumed(judgements))
        if differing := self.build.differing_headers():
            old = self.comparison.old
            cause = "You have another release installed, or a patched one."
            if not old.is_from_sources:
                cause = (
                    f"Either you have another release installed, or the site's {old.version} holds "
                    "the docs of another."
                )
            yield (
                f"{counted(len(differing), 'installed header')} and {old.origin} differ: "
                f"{some_of(differing)}. {cause} Your build was taken as it is."
            )
