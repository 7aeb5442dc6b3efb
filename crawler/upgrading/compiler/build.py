"""The user's compile commands, and the compilers that they name."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crawler.errors import UsageError
from crawler.text import counted, some_of
from crawler.upgrading.compiler import arguments
from crawler.upgrading.compiler.source import NamedHeader, Source
from crawler.upgrading.compiler.toolchain import (
    IncludePath,
    Toolchain,
    cpath_folders,
    file_under,
    find_toolchain,
)
from crawler.upgrading.project.compile_commands import CompileCommand
from crawler.upgrading.project.find import SOURCE_SUFFIXES, Selection, select
from crawler.upgrading.project.flags import is_msvc, read_flags

_DATABASE = "compile_commands.json"
_OTHER_COMPILERS = re.compile(r"nvcc|nvc\+*|icp?c|icc\w+|arm[c]c|cl\d+\w*|xlc\+*|tcc|sdcc")


def read_build(paths: Sequence[str | Path], exclude: Sequence[str], jobs: int | None) -> "Build":
    """A folder that holds a `compile_commands.json` stands for that."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}.")
    given = [Path(path).expanduser() for path in paths]
    given = [path / _DATABASE if os.path.isfile(path / _DATABASE) else path for path in given]  # noqa: PTH113
    return Build(select(given, exclude), jobs or _cores())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class TranslationUnit:
    """One source file, and a command that checks it."""

    file: Path
    folder: Path
    toolchain: Toolchain
    flags: tuple[str, ...]
    forced: tuple[str, ...]
    """From `-include`."""
    include_path: IncludePath


class Build:
    """The translation units of a selection, and the files on disk that they may read."""

    def __init__(self, selection: Selection, jobs: int) -> None:
        self.selection = selection
        self.jobs = jobs
        """How many compilers may run at once."""
        self.source = cache(Source.read)
        # A build folder far from its sources has only the disk's root in common with them.
        homes = {*selection.homes, *(file.parent for file in selection.files)}
        homes = {home for home in homes if home.name}
        self._homes = homes | {home.with_name("include") for home in homes if home.name == "src"}
        self.is_in_project = cache(self._is_in_project)
        self.not_compiled: dict[Path, str] = {}
        """Files whose compiler is neither GCC nor Clang, with its name."""
        self._toolchain = cache(find_toolchain)
        self._include_path = cache(IncludePath)
        self._beside = cache(lambda file, spelled: file_under(file.parent, spelled))
        self.found: set[tuple[str, Path | None]] = set()
        """Each include of each file that a unit may read, and the file that it finds."""
        self.found_by_project: set[tuple[str, Path]] = set()
        """Those of them that stand in the project's own files, and find a file."""
        self._seen: set[tuple[Path, IncludePath]] = set()
        self.units: list[TranslationUnit] = []

        files = selection.files
        loose = [file for file in files if not files[file]]
        sources = [file for file in loose if file.suffix.lower() in SOURCE_SUFFIXES]
        self._add([command for commands in files.values() for command in commands])
        self._add([_from_environment(file) for file in sources])
        # A header that no source includes is compiled by itself.
        read = {file for file, _ in self._seen} | self.not_compiled.keys()
        is_c = bool(sources) and all(file.suffix == ".c" for file in sources)
        self._add([_from_environment(file, is_c=is_c) for file in loose if file not in read])

    def gaps(self) -> Iterator[str]:
        """What the compiler is not asked about."""
        if others := self.not_compiled:
            yield (
                f"Only GCC and Clang can judge, so {counted(len(others), 'file')} for "
                f"{some_of(sorted(set(others.values())))} went uncompiled."
            )
        selection = self.selection
        if missing := [file for file in selection.missing if not selection.is_excluded(file)]:
            yield (
                f"The database names {counted(len(missing), 'file')} not on disk, such as "
                f"{selection.shown(missing[0])}. Generate it again, build the generated sources, "
                "or use --exclude."
            )

    def find(self, include: NamedHeader, includer: Path, unit: TranslationUnit) -> Path | None:
        near = self._beside(includer, include.spelled) if include.is_quoted else None
        return near or unit.include_path.find(include.spelled, include.is_quoted)

    def find_forced(self, spelled: str, unit: TranslationUnit) -> Path | None:
        return file_under(unit.folder, spelled) or unit.include_path.find(spelled, True)

    def is_own(self, file: Path, unit: TranslationUnit) -> bool:
        """Whether a header is the user's to mend."""
        is_foreign = unit.include_path.is_system(file) or self.selection.is_excluded(file)
        return self.is_in_project(file) and not is_foreign

    def _is_in_project(self, file: Path) -> bool:
        return not self._homes.isdisjoint(file.parents)

    def _add(self, commands: Sequence[CompileCommand]) -> None:
        units = dict.fromkeys(filter(None, map(self._unit, commands)))
        for unit in units:
            forced = [(spelled, self.find_forced(spelled, unit)) for spelled in unit.forced]
            self.found.update(forced)
            queue = [unit.file, *(file for _, file in forced if file)]
            for file in queue:
                if (file, unit.include_path) not in self._seen:
                    self._seen.add((file, unit.include_path))
                    for include in self.source(file).includes:
                        found = self.find(include, file, unit)
                        self.found.add((include.spelled, found))
                        queue += [found] if found else []
                        if found and self.is_in_project(file):
                            self.found_by_project.add((include.spelled, found))
        self.units += units

    def _unit(self, command: CompileCommand) -> TranslationUnit | None:
        file, folder, given = command.file, command.folder, command.flags
        program, *words = arguments.without_launchers(command.arguments) or [""]
        name = arguments.program_name(program)
        toolchain = None
        flags = arguments.checking_flags(words, file, folder)
        if not (is_msvc([program, *words]) or _OTHER_COMPILERS.fullmatch(name)):
            language = "c" if file.suffix == ".c" and "++" not in name else "c++"
            target = arguments.target_flags(flags)
            toolchain = self._toolchain(_located(program, command), language, target, folder)
        if toolchain is None:
            self.not_compiled[file] = name
            return None
        searched = (*given.searched, *cpath_folders(folder))
        path = self._include_path(given.quoted, searched, given.system, toolchain.folders)
        return TranslationUnit(file, folder, toolchain, tuple(flags), _forced(command), path)


def _forced(command: CompileCommand) -> tuple[str, ...]:
    """With the header of an `-include-pch a.h.pch` that stands alone."""
    words = [word for word in command.arguments if word != "-Xclang"]
    pairs = zip(words, words[1:], strict=False)  # noqa: RUF007
    headers = (name.rpartition(".")[0] for flag, name in pairs if flag == "-include-pch")
    present = [name for name in headers if file_under(command.folder, name)]
    return tuple(dict.fromkeys([*present, *command.flags.forced]))


def _from_environment(file: Path, *, is_c: bool = False) -> CompileCommand:
    is_c = is_c or file.suffix == ".c"
    program = (_variable("CC") or "cc") if is_c else (_variable("CXX") or "c++")
    line = f"{program} {_variable('CPPFLAGS')} {_variable('CFLAGS' if is_c else 'CXXFLAGS')}"
    try:
        words = shlex.split(line, posix=os.name != "nt")
    except ValueError as error:
        raise UsageError(f"Cannot read the command `{line}`: {error}. Mend its quotes.") from error
    if file.suffix.lower() not in SOURCE_SUFFIXES:
        words += ["-x", "c-header" if is_c else "c++-header"]
    return CompileCommand(file, Path.cwd(), tuple(words), read_flags(words, Path.cwd()))


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _located(program: str, command: CompileCommand) -> str:
    if not command.folder.is_dir():
        raise UsageError(
            f"The database is stale: {command.file.name} is compiled in {command.folder}, which "
            "does not exist. Generate compile_commands.json again on this machine."
        )
    found = shutil.which(str(command.folder / program) if "/" in program else program)
    if not found:
        raise UsageError(
            f"The compiler {program or '(none)'} for {command.file.name} was not found. Install "
            "it, generate compile_commands.json again, or for plain files set CXX or CC."
        )
    return str(Path(found).absolute())
