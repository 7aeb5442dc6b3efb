"""The user's build as it stands: what each command reads, and where it finds the library."""

import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from crawler.errors import UsageError
from crawler.fetch.pool import Pool
from crawler.text import counted, some_of
from crawler.upgrading.commands import CompileCommand, is_source, resolve_parent
from crawler.upgrading.compiler import Compiler, TranslationUnit
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.project import Project
from crawler.upgrading.reach import reach_of
from crawler.upgrading.release import Release

T = TypeVar("T")
R = TypeVar("R")

LIBRARY_UNUSED_NOTE = "No file includes a header that this site lists. Is it the right site?"


class Build:
    """The user's commands, with the files that they read and the installed copy of the library.

    Call `scan`, then `locate_library`, and then `adopt` with the copy that was found.
    """

    installed: InstalledCopy
    """The library's installed copy. It is set by `adopt`."""

    def __init__(self, project: Project, compiler: Compiler, scratch: Path, jobs: int) -> None:
        """`scratch` is the run's temporary folder, and `jobs` compilers may run at once."""
        self.project = project
        self.compiler = compiler
        self.scratch = scratch
        self.units: list[TranslationUnit] = []
        self.files_read: dict[TranslationUnit, set[Path]] = {}
        self.unjudged: dict[CompileCommand, str] = {}
        """The commands that no compiler can judge, each with the reason."""
        self.folders: set[Path] = set()
        """The folders that the compiler is known to pass through, which a mirror must have."""
        self._library_sources: set[Path] = set()
        """The library's own sources, which are built with the user's and an upgrade replaces."""
        self._jobs = jobs
        # Each unit reads hundreds of the same files, so the answers about a file are cached.
        self._resolve = cache(Path.resolve)
        self._record_file = cache(self._resolve_and_record)
        self._is_system = cache(self._lies_in_system_folder)

    async def scan(self) -> None:
        """Find out what each command reads. A header that no source reads is compiled by itself."""
        await self._scan_commands(self.project.commands)
        known = self.all_files_read()
        # The compiler does not say what a stopped unit reads, so its includes are followed by name.
        stopped = [unit.command for unit in self.units if not unit.dependencies]
        pending = [resolve_parent(command.file) for command in (*stopped, *self.unjudged)]
        headers = self.project.loose_headers
        headers_by_name = {command.file.name: command for command in headers}
        for file in pending:  # The list grows as it is read.
            for include in self.project.source(file).includes:
                if command := headers_by_name.pop(include.spelled.rpartition("/")[2], None):
                    pending.append(resolve_parent(command.file))
        known.update(pending)
        unread = [command for command in headers if resolve_parent(command.file) not in known]
        await self._scan_commands(unread)

    async def locate_library(self, release: Release) -> InstalledCopy:
        """Return the copy of the library that the build reads, mapped to a release's paths."""
        searched = {folder for unit in self.units for folder in unit.search.folders}
        installed = InstalledCopy(self.project, release, searched)
        for unit in self.units:
            if not unit.dependencies:  # The compiler stopped before it could name them.
                reach = await reach_of(unit.command, self.project, installed)
                self.files_read[unit] |= self.record_files(reach.files)
        commands = (unit.command for unit in self.units)
        sources = {resolve_parent(command.file) for command in commands if not command.is_header}
        await installed.locate(self.all_files_read() - sources)
        for spelled in sorted(self._missing_or_probed_headers()):
            await installed.add_fallback(spelled)
        return installed

    def adopt(self, installed: InstalledCopy) -> None:
        """Take a copy as the installed one, and drop the commands that compile the library."""
        self.installed = installed
        kept, dropped = [], []
        for unit in self.units:
            if self._compiles_library(unit.command, self.files_read[unit]):
                dropped.append(unit.command)
            else:
                kept.append(unit)
        self.units = kept
        for command in list(self.unjudged):
            if self._compiles_library(command, set()):
                del self.unjudged[command]
                dropped.append(command)
        self._library_sources.update(
            resolve_parent(command.file) for command in dropped if not command.is_header
        )

    async def run_parallel(
        self,
        work: Callable[[T], Awaitable[R]],
        items: Sequence[T],
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[R]:
        """Return the result of `work` for each item, running as many at once as the user allows."""
        results: dict[int, R] = {}

        async def run_one(number: int) -> None:
            results[number] = await work(items[number])

        pool = Pool(self._jobs, on_progress)
        for number in range(len(items)):
            pool.submit(partial(run_one, number))
        await pool.drain()
        return [results[number] for number in range(len(items))]

    def record_files(self, files: Iterable[str | Path], folder: Path = Path()) -> set[Path]:
        """Return the absolute paths of files that a compiler in `folder` has read.

        Each folder on the way to a file is added to `folders`, since `..` may lead back there.
        """
        return {self._record_file(folder, file) for file in files}

    def all_files_read(self) -> set[Path]:
        """Return the files that any command reads."""
        return {file for files in self.files_read.values() for file in files}

    def non_system_files(self) -> set[Path]:
        """Return the files that some unit reads from outside its system folders."""
        by_system_folders: dict[tuple[Path, ...], set[Path]] = {}
        for unit in self.units:
            by_system_folders.setdefault(unit.search.system, set()).update(self.files_read[unit])
        return {
            file
            for folders, files in by_system_folders.items()
            for file in files
            if not self._is_system(file, folders)
        }

    def is_system(self, file: Path, unit: TranslationUnit) -> bool:
        """Return whether a file lies in a system folder of a unit, and is not the user's own."""
        return self._is_system(file, unit.search.system)

    def is_temporary(self, file: str) -> bool:
        """Return whether a file lies in the run's temporary folder."""
        return file.startswith(f"{self.scratch}/")

    def differing_headers(self) -> list[str]:
        """Return the listed paths of the installed headers read that differ from their listings."""
        installed = self.installed
        read = {file for unit in self.units for file in self.files_read[unit]}
        differing = {
            path
            for file, path in installed.headers.items()
            if file in read and not installed.matches_listing(file, path)
        }
        return sorted(differing)

    def unjudged_notes(self) -> list[str]:
        """Return a note for each reason why no compiler judged some files."""
        files_by_reason: dict[str, list[str]] = {}
        for command, reason in self.unjudged.items():
            files_by_reason.setdefault(reason, []).append(self.project.display_path(command.file))
        return [
            f"No compiler judged {some_of(list(dict.fromkeys(files)))}: {reason}."
            for reason, files in files_by_reason.items()
        ]

    def notes(self, assumed: Sequence[str]) -> Iterator[str]:
        """Yield notes on what was left out or stood in. `assumed` names the harmless stand-ins."""
        release = self.installed.release
        yield from library_sources_note(self._library_sources, self.project)
        if self.installed.fallback_roots:
            yield f"The library is not installed, so the headers of {release.version} stood for it."
        if assumed:
            yield (
                f"Your installed copy of {some_of(assumed)} stood in for the release's, since it "
                "only defines macros that your code does not name."
            )

    async def _scan_commands(self, commands: Sequence[CompileCommand]) -> None:
        async def unit_or_reason(command: CompileCommand) -> TranslationUnit | str:
            try:
                return await self.compiler.scan(command)
            except CompilerStoppedError as error:
                return str(error)

        results = await self.run_parallel(unit_or_reason, commands)
        for command, result in zip(commands, results, strict=True):
            if isinstance(result, str):
                self.unjudged[command] = result
            else:
                self._add_unit(result)

    def _add_unit(self, unit: TranslationUnit) -> None:
        command = unit.command
        self.units.append(unit)
        self.folders |= {self._resolve(command.folder), *unit.search.folders}
        files = self.record_files([command.file, *unit.dependencies], command.folder)
        self.files_read[unit] = files
        self.project.ownership.add_included_sources(command.file, set(filter(is_source, files)))

    def _resolve_and_record(self, folder: Path, spelled: str | Path) -> Path:
        file = folder / spelled
        self.folders.update(map(self._resolve, file.parents))
        return Path(self._resolve(file.parent), file.name)

    def _missing_or_probed_headers(self) -> set[str]:
        """Return the spellings that a unit did not find, or that a `__has_include` asks about."""
        spellings = {unit.missing_header for unit in self.units if unit.missing_header}
        for file in self.non_system_files():
            spellings.update(self.project.source(file).probed_headers)
        return spellings

    def _compiles_library(self, command: CompileCommand, files_read: set[Path]) -> bool:
        """Return whether a command compiles the library itself, as with FetchContent."""
        file = resolve_parent(command.file)
        # A unity build compiles files that do nothing but include sources.
        included = set(filter(is_source, files_read)) - {file}
        if included and all(piece.keyword for piece in self.project.source(file).pieces):
            return self.installed.contains(file) or all(map(self.installed.contains, included))
        return self.installed.contains(file)

    def _lies_in_system_folder(self, file: Path, folders: tuple[Path, ...]) -> bool:
        return not {*folders}.isdisjoint(file.parents) and not self.project.ownership.is_own(file)


def job_count(jobs: int | None) -> int:
    """Return how many compilers to run at once: `jobs`, or by default the number of cores."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or cores or 1


def library_sources_note(sources: set[Path], project: Project) -> Iterator[str]:
    """Yield a note that names the library's own sources as left out, if there are any."""
    if names := sorted(map(project.display_path, sources)):
        yield (
            f"Left out {counted(len(names), 'source')} of the library itself, which an upgrade "
            f"replaces: {some_of(names)}."
        )
