"""Runs the user's commands with one release in the library's place, and verifies what they read."""

import asyncio
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from crawler.upgrading.build import Build
from crawler.upgrading.compiler import PreprocessorRun, Unit
from crawler.upgrading.diagnostics import Diagnostic, Location, read_diagnostics
from crawler.upgrading.missing import Successor, Supplies
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.placement import Placement, Stage
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.release import Release, ReleaseComparison
from crawler.upgrading.source import Source

_MOST_ROUNDS = 100
_STANDARD = re.compile(rb"#define (?:__cplusplus|__STDC_VERSION__) (\d+)")
_STANDARDS = {
    "c": {199901: "99", 201112: "11"},
    "c++": {201103: "11", 201402: "14", 201703: "17", 202002: "20", 202100: "2b"},
}
"""By the least value of `__STDC_VERSION__` or `__cplusplus`, what `-std=` calls each."""


class Swap:
    """The build with `comparison.new` in place, and with other contents for the `edits` files."""

    def __init__(
        self,
        build: Build,
        comparison: ReleaseComparison,
        edits: Mapping[Path, bytes] | None = None,
        successor: Successor | None = None,
    ) -> None:
        self._build = build
        self._comparison = comparison
        self._edits = edits or {}
        self._successor = successor
        self._leaves_installed = False
        self._stages: dict[frozenset[str], Stage] = {}
        self._beyond_standards: set[str] = set()
        """Errors in the headers that no newer standard mends, and that need not be tried again."""
        self._system_files: defaultdict[object, dict[str, str]] = defaultdict(dict)
        """Each command reads hundreds of the same, which need be looked at only once."""
        self._turn = asyncio.Lock()

    @classmethod
    def control(cls, build: Build, edits: Mapping[Path, bytes] | None = None) -> "Swap":
        """The user's own build, with the library as it is installed."""
        release: Release = build.installed.release
        control = cls(build, ReleaseComparison(release, release), edits)
        control._leaves_installed = True
        return control

    async def attempt(self, unit: Unit, *, keeps_text: bool = False) -> CompilerOutcome:
        """Compile, and again wherever a stand-in or too old a standard hides the user's errors."""
        run = partial(self.run, unit, keeps_text=keeps_text)
        outcome, emptied = await run(), frozenset[str]()
        while failing := _failing_stand_ins(outcome) - emptied:
            emptied |= failing
            outcome = await run(emptied=emptied)
        failures = [error for error in outcome.header_errors if not error.option]
        if not failures or failures[0].message in self._beyond_standards:
            return outcome
        language = unit.command.language
        for number, name in _STANDARDS.get(language, {}).items():
            if number > outcome.standard:
                newer = await run((f"-std=gnu{language[1:]}{name}",), emptied)
                if not newer.stopped and not newer.header_errors:
                    return newer
        self._beyond_standards.add(failures[0].message)
        return outcome

    async def run(
        self,
        unit: Unit,
        flags: tuple[str, ...] = (),
        emptied: frozenset[str] = frozenset(),
        *,
        keeps_text: bool = False,
    ) -> CompilerOutcome:
        """Compile with some more `flags`, and with empty files in place of the `emptied` ones."""
        build, outcome = self._build, CompilerOutcome(unit, self._comparison.new, flags)
        supplies = Supplies(build, self._comparison, outcome, self._successor)
        try:
            stage, preprocessed = await self._preprocess(outcome, supplies, emptied)
            self._classify(outcome, preprocessed, stage, supplies, emptied)
            reads_installed = not build.read[unit].isdisjoint(build.installed.headers)
            if outcome.reaches_library or reads_installed or preprocessed.output.code:
                await self._compile(outcome, preprocessed, stage, supplies)
            outcome.preprocessed = preprocessed.output.stdout if keeps_text else b""
        except CompilerStoppedError as error:
            outcome.stopped = str(error)
        # Clang names a lambda by its file, and the mirror's folder means nothing to the user.
        stages = re.compile(rf"{re.escape(str(build.scratch))}/\w+/(?:disk|headers/)")
        outcome.stopped = outcome.stopped and stages.sub("", outcome.stopped)
        for each in outcome.diagnostics:
            each.message = stages.sub("", each.message)
        return outcome

    async def _stage(self, emptied: frozenset[str], stale: Stage | None = None) -> Stage:
        """A stage never changes, since compilers may be reading it. A new one replaces it."""
        build = self._build
        async with self._turn:
            stage = self._stages.get(emptied)
            if stage is None or stage is stale or stage.placement.is_outdated:
                placement = Placement(build, self._comparison)
                await placement.fill(leaves_installed=self._leaves_installed)
                edits = {**self._edits, **{Path(file): b"" for file in emptied}}
                home = Path(tempfile.mkdtemp(dir=build.scratch))
                stage = self._stages[emptied] = Stage(build, placement, home, edits)
            return stage

    async def _preprocess(
        self, outcome: CompilerOutcome, supplies: Supplies, emptied: frozenset[str]
    ) -> tuple[Stage, PreprocessorRun]:
        """Go round until no header is missing, and the dependency file names no replaced one."""
        build, unit, stale = self._build, outcome.unit, None
        for _ in range(_MOST_ROUNDS):
            stage = await self._stage(emptied, stale)
            self._require_safe_macros(unit)
            folders = supplies.folders(stage)
            result = await build.compiler.preprocess(unit, stage.mirror, folders, outcome.flags)
            outcome.identify = partial(stage.identify, unit.command.folder)
            if not result.read:
                header, includer = _missing_header(result, outcome)
                stale = stage if await supplies.add(header, includer, stage) else stale
                continue
            unseen = self._unseen(result.read, stage, unit)
            names = (name for name in map(outcome.identify, unseen) if name.startswith("/"))
            on_disk = {Path(name) for name in names if not build.is_temporary(name)}
            await build.installed.locate(on_disk - {unit.command.file})
            if stage.placement.is_outdated:
                build.read[unit] |= build.note_files(on_disk)
                continue
            escaped = stage.escaped(unit.command.folder, unseen)
            if escaped is None:
                return stage, result
            if on_disk <= build.read[unit]:
                raise CompilerStoppedError(
                    f"it reads {escaped} by a path that cannot be redirected"
                )
            # Now that the way out is known, it can be mirrored too.
            build.read[unit] |= build.note_files(on_disk)
            stale = stage
        raise CompilerStoppedError(f"it still lacks headers after {_MOST_ROUNDS} were supplied")

    def _unseen(self, read: list[str], stage: Stage, unit: Unit) -> list[str]:
        known = self._system_files[stage, unit.command.folder, unit.search]
        return [spelled for spelled in read if spelled not in known]

    def _require_safe_macros(self, unit: Unit) -> None:
        """A site's macro must not choose which file an `#include MACRO` on this disk reads."""
        build, release = self._build, self._comparison.new
        if self._leaves_installed and not build.installed.roots:
            return
        for file in build.read[unit] - build.installed.headers.keys():
            for macro in build.project.source(file).computed:
                if not release.is_safe_to_include(macro):
                    raise CompilerStoppedError(
                        f"it includes {macro}, by which the site could name any file"
                    )

    def _classify(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: Stage,
        supplies: Supplies,
        emptied: frozenset[str],
    ) -> None:
        """Say whose each file is that the dependency file names."""
        build, installed = self._build, self._build.installed
        standard = _STANDARD.search(preprocessed.output.stdout)
        outcome.standard = int(standard[1]) if standard else 0
        known = self._system_files[stage, outcome.unit.command.folder, outcome.unit.search]
        outcome.system = {known[each] for each in preprocessed.read if each in known}
        for spelled in self._unseen(preprocessed.read, stage, outcome.unit):
            name = outcome.identify(spelled)
            file = Path(name)
            if name in stage.empty:
                outcome.stand_ins[name] = StandIn(name, cause=outcome.release.failures.get(name))
            elif not name.startswith("/"):
                outcome.headers.add(name)
            elif name in supplies.stand_ins:
                outcome.stand_ins[name] = supplies.stand_ins[name]
            elif name in supplies.markers:
                continue
            elif self._leaves_installed and file in installed.headers:
                outcome.headers.add(installed.headers[file])
            elif stage.is_unlisted(file):
                outcome.stand_ins[name] = StandIn(
                    installed.spelling_of(file),
                    build.project.source(file),
                    is_empty=name in emptied,
                    was_listed=file in installed.headers,
                )
            elif build.is_system(file, outcome.unit) or build.project.is_excluded(file):
                outcome.system.add(known.setdefault(spelled, name))
            elif file in self._edits:
                outcome.users[name] = Source.of(self._edits[file])
            else:
                outcome.users[name] = build.project.source(file)

    async def _compile(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: Stage,
        supplies: Supplies,
    ) -> None:
        compiler, unit = self._build.compiler, outcome.unit
        own_files = " ".join(source.digest for source in outcome.users.values())
        output = await compiler.compile(unit, stage.mirror, preprocessed, own_files)
        diagnostics = read_diagnostics(output.stderr, outcome.identify)
        if output.code and not any(each.is_error for each in diagnostics):
            raise CompilerStoppedError("the compiler failed, and named no error")
        outcome.was_compiled = True
        # The user's build gives no warning in a system folder, so a promoted one must not.
        places = {path: file for file, path in stage.placed.items()} if unit.promoted else {}
        for each in diagnostics:
            file = each.trail[0].file if each.trail else ""
            if spelled := supplies.markers.get(file):
                message = f"{spelled}: No such file or directory"
                outcome.diagnostics.append(
                    Diagnostic(message, "error", each.includers[:1], each.includers[1:])
                )
            elif not each.option or {*unit.promoted}.isdisjoint(
                places.get(file, Path(file)).parents
            ):
                outcome.diagnostics.append(each)


def _missing_header(
    preprocessed: PreprocessorRun, outcome: CompilerOutcome
) -> tuple[str, Location]:
    """The header at which the preprocessor stopped, and the line that includes it."""
    diagnostics = read_diagnostics(preprocessed.output.stderr, outcome.identify)
    error = next((each for each in reversed(diagnostics) if each.is_error), None)
    if error is None or error.missing_header is None:
        raise CompilerStoppedError(error.message if error else "the preprocessor failed")
    includers = (place for place in error.trail if not place.file.endswith(">"))  # `<built-in>`
    return error.missing_header, next(includers, Location(str(outcome.unit.command.file), 0))


def _failing_stand_ins(outcome: CompilerOutcome) -> set[str]:
    """The installed ones that do not fit the release, and so have changed too."""
    installed = {file for file, each in outcome.stand_ins.items() if each.installed}
    return installed.intersection(error.trail[0].file for error in outcome.header_errors)
