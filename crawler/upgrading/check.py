"""One upgrade: every command of a build, judged with the new release against the build as it is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from crawler.text import counted, some_of
from crawler.upgrading.build import Build
from crawler.upgrading.causes import CauseFinder
from crawler.upgrading.compiler import Unit
from crawler.upgrading.findings import assumed
from crawler.upgrading.judge import Judge, Judgement
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.swap import Swap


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
