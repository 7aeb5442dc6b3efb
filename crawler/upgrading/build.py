"""The user's build: each command with what it reads, and where it finds the library."""

import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from crawler.errors import UsageError
from crawler.fetch.pool import Pool
from crawler.text import counted, some_of
from crawler.upgrading.commands import CompileCommand, is_source, place_of
from crawler.upgrading.compiler import Compiler, Unit
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.project import Project
from crawler.upgrading.reach import reach_of
from crawler.upgrading.release import Release

T = TypeVar("T")
R = TypeVar("R")

NO_USE = "No file includes a header that this site lists. Is it the right site?"


def left_out_note(sources: set[Path], project: Project) -> Iterator[str]:
    if names := sorted(map(project.shown, sources)):
        yield (
            f"Left out {counted(len(names), 'source')} of the library itself, which an upgrade "
            f"replaces: {some_of(names)}."
        )


def job_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or cores or 1


class Build:
    """Call `ask`, then `locate`, and then `settle_on` what that has found."""

    installed: InstalledCopy

    def __init__(self, project: Project, compiler: Compiler, scratch: Path, jobs: int) -> None:
        self.project = project
        self.compiler = compiler
        self.scratch = scratch
        self.units: list[Unit] = []
        self.unjudged: dict[CompileCommand, str] = {}
        """The commands that no compiler can judge, each with the reason."""
        self.library_sources: set[Path] = set()
        """The library's own sources, which are built along and which an upgrade replaces."""
        self.folders: set[Path] = set()
        """Those that the compiler is known to pass through."""
        self.read: dict[Unit, set[Path]] = {}
        self._jobs = jobs
        # Each unit reads hundreds of the same files, so what is said of one is remembered.
        self._resolved = cache(Path.resolve)
        self._place = cache(self._noted_place)
        self._is_system = cache(self._lies_in_system_folder)

    async def each(
        self,
        work: Callable[[T], Awaitable[R]],
        items: Sequence[T],
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[R]:
        """Do `work` for each item, with as many compilers at once as the user allows."""
        results: dict[int, R] = {}

        async def do(number: int) -> None:
            results[number] = await work(items[number])

        pool = Pool(self._jobs, on_progress)
        for number in range(len(items)):
            pool.submit(partial(do, number))
        await pool.drain()
        return [results[number] for number in range(len(items))]

    async def ask(self) -> None:
        """Find out what each command reads. A header that no source reads is compiled by itself."""
        await self._ask(self.project.commands)
        known = {file for files in self.read.values() for file in files}
        # A unit that lacks a header does not say what it reads, so its includes must.
        stopped = [unit.command for unit in self.units if not unit.read]
        pending = [place_of(command.file) for command in (*stopped, *self.unjudged)]
        loose = {command.file.name: command for command in self.project.loose_headers}
        for file in pending:
            for include in self.project.source(file).includes:
                if command := loose.pop(include.spelled.rpartition("/")[2], None):
                    pending.append(place_of(command.file))
        known.update(pending)
        await self._ask([c for c in self.project.loose_headers if place_of(c.file) not in known])

    async def _ask(self, commands: Sequence[CompileCommand]) -> None:
        async def ask(command: CompileCommand) -> Unit | str:
            try:
                return await self.compiler.ask(command)
            except CompilerStoppedError as error:
                return str(error)

        for command, unit in zip(commands, await self.each(ask, commands), strict=True):
            if isinstance(unit, str):
                self.unjudged[command] = unit
                continue
            self.units.append(unit)
            self.folders |= {self._resolved(command.folder), *unit.search.folders}
            self.read[unit] = self.note_files([command.file, *unit.read], command.folder)
            self.project.ownership.add_sources(
                command.file, set(filter(is_source, self.read[unit]))
            )

    def note_files(self, spelled: Iterable[str | Path], folder: Path = Path()) -> set[Path]:
        """The places of some files, as a compiler in `folder` spells them."""
        return {self._place(folder, file) for file in spelled}

    def _noted_place(self, folder: Path, spelled: str | Path) -> Path:
        """Each folder on the way is noted, since `..` may lead back there."""
        file = folder / spelled
        self.folders.update(map(self._resolved, file.parents))
        return Path(self._resolved(file.parent), file.name)

    async def locate(self, release: Release) -> InstalledCopy:
        """The library as the build finds it, by the paths of `release`."""
        searched = {folder for unit in self.units for folder in unit.search.folders}
        installed = InstalledCopy(self.project, release, searched)
        for unit in (each for each in self.units if not each.read):
            # The compiler has stopped before it could say what the unit reads.
            reach = await reach_of(unit.command, self.project, installed)
            self.read[unit] |= self.note_files(reach.files)
        sources = {place_of(unit.command.file) for unit in self.units if not unit.command.is_header}
        await installed.locate({file for read in self.read.values() for file in read} - sources)
        for spelled in sorted(set(self._wanted_headers())):
            await installed.serve(spelled)
        return installed

    def _wanted_headers(self) -> Iterator[str]:
        yield from filter(None, (unit.missing for unit in self.units))
        for file in self.users_files():
            yield from self.project.source(file).probed

    def settle_on(self, installed: InstalledCopy) -> None:
        """From here on, `units` are the user's own."""
        self.installed = installed

        def is_librarys(command: CompileCommand, read: set[Path]) -> bool:
            file = place_of(command.file)
            # A unity build compiles files that do nothing but include sources.
            included = set(filter(is_source, read)) - {file}
            is_unity = included and all(each.keyword for each in self.project.source(file).pieces)
            if not (installed.holds(file) or (is_unity and all(map(installed.holds, included)))):
                return False
            if not command.is_header:
                self.library_sources.add(file)
            return True

        self.units = [unit for unit in self.units if not is_librarys(unit.command, self.read[unit])]
        self.unjudged = {c: why for c, why in self.unjudged.items() if not is_librarys(c, set())}

    def is_temporary(self, file: str) -> bool:
        return file.startswith(f"{self.scratch}/")

    def is_system(self, file: Path, unit: Unit) -> bool:
        return self._is_system(file, unit.search.system)

    def _lies_in_system_folder(self, file: Path, folders: tuple[Path, ...]) -> bool:
        return not {*folders}.isdisjoint(file.parents) and not self.project.ownership.is_own(file)

    def users_files(self) -> set[Path]:
        """Those that some unit reads, and that are not the system's."""
        by_system: dict[tuple[Path, ...], set[Path]] = {}
        for unit in self.units:
            by_system.setdefault(unit.search.system, set()).update(self.read[unit])
        return {
            f for system, read in by_system.items() for f in read if not self._is_system(f, system)
        }

    def unjudged_notes(self) -> list[str]:
        files: dict[str, dict[str, None]] = {}
        for command, reason in self.unjudged.items():
            files.setdefault(reason, {})[self.project.shown(command.file)] = None
        return [f"No compiler judged {some_of([*names])}: {why}." for why, names in files.items()]

    def notes(self, assumed: Sequence[str]) -> Iterator[str]:
        release = self.installed.release
        yield from left_out_note(self.library_sources, self.project)
        if self.installed.roots:
            yield f"The library is not installed, so the headers of {release.version} stood for it."
        if assumed:
            yield (
                f"Your installed copy of {some_of(assumed)} stood in for the release's, since it "
                "only defines macros that your code does not name."
            )

    def differing_headers(self) -> list[str]:
        """Those that the user's code reads, and whose installed code is not that of the listing."""
        headers = self.installed.headers
        read = {file for unit in self.units for file in self.read[unit] if file in headers}
        return sorted({headers[f] for f in read if not self.installed.is_same(f, headers[f])})
