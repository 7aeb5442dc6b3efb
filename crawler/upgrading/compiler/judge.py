"""Judges translation units against a release: which to compile, with what, and how often."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crawler.model.findings import Finding
from crawler.store.compilations import Compilations
from crawler.store.location import cache_folder
from crawler.text import some_of
from crawler.upgrading.compiler.attempt import Attempt
from crawler.upgrading.compiler.build import Build, TranslationUnit
from crawler.upgrading.compiler.findings import ErrorReporter, one_a_place
from crawler.upgrading.compiler.library import Library
from crawler.upgrading.compiler.overlay import Overlay, place_in_project
from crawler.upgrading.compiler.run import Runner
from crawler.upgrading.compiler.source import Source

Progress = Callable[[str, int, int], None]

_MOST_RETRIES = 8


@dataclass
class Judgement:
    """What one release does to one translation unit."""

    unit: TranslationUnit
    files: set[Path]
    """The files on disk that it holds for."""
    reaches_library: bool
    findings: list[Finding] = field(default_factory=list)
    is_whole: bool = True
    """The compiler read the unit to its end, so a line without a finding is sound."""
    was_compiled: bool = False
    assumed: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    """The headers for which an installed one, and an empty one, stood in."""

    @property
    def breaks(self) -> bool:
        return any(finding.verdict == "breaks" for finding in self.findings)


class Judge:
    """An error counts against a release only if the same command does without it elsewhere."""

    def __init__(self, build: Build, library: Library, cache_dir: str | Path | None) -> None:
        self._build, self._library = build, library
        self.units = [unit for unit in build.units if not library.is_its_source(unit.file)]
        self.not_compiled = build.not_compiled
        store = Compilations(cache_folder(cache_dir))
        store.prune()
        self._runner = Runner(store)
        self._reporter = ErrorReporter(build, library)
        self._unfit: defaultdict[str | None, set[str]] = defaultdict(set)
        """For each release, the stand-ins that fail whatever includes them."""

    async def judge_all(
        self,
        units: Sequence[TranslationUnit],
        version: str,
        controls: Sequence[str | None],
        on_progress: Progress | None,
        *,
        skip_unchanged: bool = False,
        stop_at_break: bool = False,
        edits: Mapping[Path, Source] | None = None,
    ) -> list[Judgement]:
        """In the units' order. `controls` are tried in turn; None is the installed release."""
        done: dict[int, Judgement] = {}
        waiting = iter(enumerate(units))
        has_broken = False

        async def work() -> None:
            nonlocal has_broken
            for number, unit in waiting:
                if has_broken and stop_at_break:
                    return
                done[number] = await self._judge(
                    unit, version, controls, skip_unchanged, edits or {}
                )
                has_broken |= done[number].breaks
                if on_progress:
                    on_progress(version, len(done), len(units))

        workers = [asyncio.create_task(work()) for _ in range(min(self._build.jobs, len(units)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        return [done[number] for number in sorted(done)]

    async def _judge(
        self,
        unit: TranslationUnit,
        version: str,
        controls: Sequence[str | None],
        skip_unchanged: bool,
        edits: Mapping[Path, Source],
    ) -> Judgement:
        overlay = await self._overlay(unit, version, edits)
        result = Judgement(unit, set(overlay.on_disk), overlay.reaches_library)
        if overlay.refused:
            why = f"{overlay.refused}, which an #include uses, could name any file in {version}"
            result.findings = [self._reporter.finding(unit.file, None, "cannot_tell", why)]
            result.is_whole = False
            return result
        if not (overlay.may_reach_more or overlay.unread):
            digest_of = self._runner.digest_of
            is_unchanged = not overlay.reaches_library or (
                skip_unchanged
                and digest_of(overlay) == digest_of(await self._overlay(unit, controls[0], {}))
            )
            if is_unchanged and edits.keys().isdisjoint(overlay.on_disk):
                result.assumed = set(overlay.stand_ins.values())
                return result

        new = await self._attempt(unit, version, edits)
        result.reaches_library, result.was_compiled = new.overlay.reaches_library, True
        result.assumed, result.missing = set(new.stand_ins.values()), set(new.empty.values())
        result.is_whole = not (new.is_cut_short or new.unread)
        findings = list(self._reporter.unchecked(new, version, self._leaked(new)))
        if new.errors and (result.reaches_library or new.is_cut_short):
            control = await self._control(unit, controls)
            result.is_whole &= not control.errors
            findings[:0] = self._reporter.errors(new, control, await self._doubt_about_headers(new))
        result.findings = one_a_place(findings)
        return result

    async def _overlay(
        self,
        unit: TranslationUnit,
        version: str | None,
        edits: Mapping[Path, Source],
        emptied: Sequence[str] = (),
        also: Sequence[Path] = (),
    ) -> Overlay:
        while True:
            overlay = Overlay(self._build, self._library, unit, version, edits, emptied, also)
            unread = overlay.unread.values()
            whole = self._library.reads_whole and bool(overlay.gone)
            if not (version and await self._library.fetch(version, unread, whole=whole)):
                return overlay

    async def _attempt(
        self, unit: TranslationUnit, version: str | None, edits: Mapping[Path, Source]
    ) -> Attempt:
        """Runs again without a stand-in that fails, and with a header that a macro included."""
        emptied = list(self._unfit[version])
        also: list[Path] = []
        for _ in range(_MOST_RETRIES):
            overlay = await self._overlay(unit, version, edits, emptied, also)
            attempt = Attempt(overlay, await self._runner.run(overlay))
            if leaked := [file for file in self._leaked(attempt) if version and file not in also]:
                also += leaked
            elif changed := attempt.changed_stand_ins(attempt.errors):
                emptied += changed
                by_themselves = filter(attempt.lies_in_library, attempt.errors)
                self._unfit[version] |= attempt.changed_stand_ins(by_themselves)
            else:
                break
        return attempt

    def _leaked(self, attempt: Attempt) -> Iterator[Path]:
        """The library's headers that the compiler read where they are installed."""
        overlay = attempt.overlay
        for file in sorted(attempt.read - overlay.files.keys()):
            is_installed = self._library.is_installed(file, overlay.unit.include_path)
            if is_installed and place_in_project(Path(file)) not in overlay.files:
                yield Path(file)

    async def _control(self, unit: TranslationUnit, controls: Sequence[str | None]) -> Attempt:
        """The first that compiles, or else the first."""
        attempts = []
        for version in controls:
            if version is None and not self._library.is_on_disk:
                continue
            if (await self._overlay(unit, version, {})).refused:
                version = None
            attempts.append(await self._attempt(unit, version, {}))
            if not attempts[-1].errors:
                return attempts[-1]
        return attempts[0] if attempts else await self._attempt(unit, None, {})

    async def _doubt_about_headers(self, attempt: Attempt) -> str | None:
        """Headers that fail by themselves may need a newer stand-in, or only a newer standard."""
        lacking = sorted({*attempt.stand_ins.values(), *attempt.empty.values()})
        if any("doxycrawl refused" in error.message for error in attempt.errors):
            return "a header includes something by a macro, or from outside the library"
        if attempt.overlay.version and any(self._leaked(attempt)):
            return "headers of the installed release were read too"
        if not (lacking and any(map(attempt.lies_in_library, attempt.errors))):
            return None
        standard = "-std=gnu2x" if attempt.overlay.unit.file.suffix == ".c" else "-std=gnu++2a"
        newer = await self._runner.run(attempt.overlay, [standard])
        if any(map(attempt.lies_in_library, newer.errors)):
            names = some_of(sorted(attempt.empty.values()) or lacking)
            return f"the library's headers do not compile without what the site lacks: {names}"
        return None
