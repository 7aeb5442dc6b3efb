"""Asks GCC or Clang what a command reads and whether it compiles.

The values come first: a `Toolchain` and a scanned `TranslationUnit`. `Compiler` then runs the
programs.
"""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from crawler.store.compilations import Compilations
from crawler.upgrading.commands import CompileCommand
from crawler.upgrading.diagnostics import parse_diagnostics
from crawler.upgrading.mirror import Mirror
from crawler.upgrading.processes import CompilerStoppedError, Output, run
from crawler.upgrading.project import Project

_FIRST_GCC_WITH_PLAIN_OUTPUT = 11
_EARLY_ERRORS = ("-Werror=format-security", "-Werror=implicit-function-declaration")
"""Distributions add these flags to every command, and their errors need no generated code."""
_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH")
"""The environment variables that add to the search path. They would lead out of a mirror."""
_MIRROR, _SCRATCH = "\0mirror", "\0scratch"
"""Placeholders for the two temporary folders, so that a stored result holds for any later run."""

# The output of `-v`, and a dependency file.
_SEARCH_LISTS = re.compile(
    r'(?s)#include "\.\.\." search starts here:\n(.*?)'
    r"#include <\.\.\.> search starts here:\n(.*?)End of search list"
)
_ALSO_A_SYSTEM_FOLDER = re.compile(r'ignoring duplicate directory "(.*)"\n +as it is a non-system')
_FOLDER_LINE = re.compile(r'(?m)^ignoring nonexistent directory "(.*)"$|^ (\S.{0,300})$')
_FRAMEWORKS = " (framework directory)"
_DEPENDENCY = re.compile(r"(?:\\[ #]|\S)+")
_CRASH = re.compile("internal compiler error|Killed sig")


class Toolchain(NamedTuple):
    """One installed GCC or Clang."""

    program: Path
    is_clang: bool
    identity: str
    """A text that changes whenever the compiler does, for the keys of stored results."""
    flags: tuple[str, ...]
    """The flags that make it print every error on one line, and name headers as it found them."""
    builtin_folders: frozenset[Path]
    """The folders searched even under `-nostdinc`, as by Apple's and conda-forge's Clang."""


class SearchPath(NamedTuple):
    """The folders in which a command looks for headers, in order, with their links followed."""

    quoted: tuple[Path, ...]
    """The folders that only `#include "..."` searches."""
    plain: tuple[Path, ...]
    """The folders of `-I`."""
    system: tuple[Path, ...]
    """The folders whose headers give no warnings."""
    frameworks: tuple[Path, ...]

    @property
    def folders(self) -> tuple[Path, ...]:
        return (*self.quoted, *self.plain, *self.system)


@dataclass(frozen=True, eq=False)
class TranslationUnit:
    """A command, with what the preprocessor searches and reads when it runs unchanged."""

    command: CompileCommand
    toolchain: Toolchain
    search: SearchPath
    dependencies: tuple[str, ...]
    """The files read, as the compiler spells them. Empty if the preprocessor met an error."""
    missing_header: str | None
    """The spelling of the header at which the preprocessor stopped, if it did not find one."""

    @property
    def promoted_folders(self) -> tuple[Path, ...]:
        """The system folders that must be given with `-I` in a mirror.

        The compiler searches their originals ahead of any `-isystem`, even under `-nostdinc`.
        """
        builtin = self.toolchain.builtin_folders
        return tuple(takewhile(lambda folder: folder in builtin, self.search.system))


class PreprocessorRun(NamedTuple):
    """A run of the preprocessor in a mirror."""

    arguments: list[str]
    """The command line, without the flags that stop the compiler after preprocessing."""
    output: Output
    dependencies: list[str]
    """The files read, as the compiler spells them. Empty if a header is missing."""


class Compiler:
    """Runs the user's commands, and raises `CompilerStoppedError` for one that gives no answer.

    A database names programs to run, so it needs the trust that one gives a Makefile. Without that
    trust, only a GCC or Clang from outside the project is run, and only with flags that cannot load
    or start another program.
    """

    def __init__(
        self, project: Project, scratch: Path, cache_dir: Path, *, is_trusted: bool
    ) -> None:
        """`scratch` is the run's temporary folder. If `is_trusted`, any program may be run."""
        self._project = project
        self._scratch = scratch
        self._is_trusted = is_trusted
        self._toolchains: dict[Path, Toolchain | None] = {}
        """The toolchain of each program that was probed. None if it is neither GCC nor Clang."""
        self._probing = asyncio.Lock()
        self._file_numbers = count()
        self._stored = Compilations(cache_dir)
        self._stored.prune()
        self._change_time = cache(_change_time)
        self._results: dict[str, bytes] = {}
        """This run's compilations by key, which serve even if the cache cannot be written."""

    async def scan(self, command: CompileCommand) -> TranslationUnit:
        """Run the preprocessor on an unchanged command, for its search path and dependencies."""
        toolchain = await self._toolchain(command)
        search = [word for pair in command.flags.search for word in pair]
        flags = [*search, *_input_flags(command, command.flags.forced, str(command.file))]
        arguments = [str(toolchain.program), *command.flags.kept, *toolchain.flags, *flags]
        stderr, dependencies = await self._cached_scan(
            [*arguments, "-v", "-M"], command.folder, toolchain
        )
        errors = [error for error in parse_diagnostics(stderr, str) if error.is_error]
        missing_header = errors[-1].missing_header if errors else None
        search_path = _parse_search_path(stderr, command)
        if search_path is None:
            cause = errors[0].message if errors else "it names no search path"
            raise CompilerStoppedError(f"{command.program_name} refuses the command ({cause})")
        return TranslationUnit(command, toolchain, search_path, tuple(dependencies), missing_header)

    async def preprocess(
        self,
        unit: TranslationUnit,
        mirror: Mirror,
        last_folders: Sequence[Path],
        more_flags: Sequence[str],
    ) -> PreprocessorRun:
        """Run the preprocessor in a mirror. `last_folders` go at the end of the search path."""
        command, search, promoted = unit.command, unit.search, unit.promoted_folders
        # A system folder must stay one, so that `-Werror` spares its headers.
        folders_by_flag = {
            "-iquote": search.quoted,
            "-I": (*search.plain, *promoted),
            "-isystem": search.system[len(promoted) :],
            "-iframework": search.frameworks,
        }
        flags = [*_checking_flags(command), *unit.toolchain.flags, *more_flags, "-nostdinc"]
        for flag, folders in folders_by_flag.items():
            for folder in folders:
                flags += [flag, str(mirror.path(folder))]
        for folder in last_folders:
            flags += ["-idirafter", str(folder)]
        forced = [
            str(mirror.path(Path(header))) if Path(header).is_absolute() else header
            for header in command.flags.forced
        ]
        flags += _input_flags(command, forced, str(mirror.path(command.file)))
        arguments = [str(unit.toolchain.program), *flags]
        mode = ["-E", "-MD", "-dD"]
        if not unit.toolchain.is_clang:  # Noting where each token came from takes GCC a while.
            mode.append("-ftrack-macro-expansion=0")
        output, dependencies = await self._run_preprocessor(
            [*arguments, *mode], mirror.path(command.folder), _PATH_VARIABLES
        )
        return PreprocessorRun(arguments, output, dependencies)

    async def compile(
        self,
        unit: TranslationUnit,
        mirror: Mirror,
        preprocessed: PreprocessorRun,
        user_digests: str,
    ) -> Output:
        """Compile a unit that was preprocessed in a mirror, and return the compiler's output.

        As in ccache, the result is stored under the preprocessed text, the flags and the compiler.
        So no result can be stale, a repeat compiles nothing, and equal releases share one run.
        `user_digests` identifies the text of the user's files, whose comments can silence warnings.
        """
        arguments = [*preprocessed.arguments, *_mode_flags(preprocessed.arguments, unit.toolchain)]
        placeholders = {str(mirror.home): _MIRROR, str(self._scratch): _SCRATCH}
        context = "\n".join(
            [unit.toolchain.identity, *arguments, user_digests, preprocessed.output.stderr]
        )
        hashed = _replace_all(os.fsencode(context) + preprocessed.output.stdout, placeholders)
        key = sha256(hashed).hexdigest()
        # A result is one digit for the exit code, followed by the messages.
        result = self._results.get(key) or self._stored.read(key)
        if not result:
            folder = mirror.path(unit.command.folder)
            output = await run(arguments, folder, self._scratch, _PATH_VARIABLES)
            if output.code not in (0, 1) or _CRASH.search(output.stderr):
                raise CompilerStoppedError(f"the compiler crashed (exit code {output.code})")
            result = _replace_all(os.fsencode(f"{output.code}{output.stderr}"), placeholders)
            self._stored.write(key, result)
        self._results[key] = result
        folders = {placeholder: folder for folder, placeholder in placeholders.items()}
        text = os.fsdecode(_replace_all(result, folders))
        return Output(code=int(text[0]), stdout=b"", stderr=text[1:])

    async def _cached_scan(
        self, arguments: list[str], folder: Path, toolchain: Toolchain
    ) -> tuple[str, list[str]]:
        """Return the messages and the dependencies of a scan.

        A stored answer is used while none of its files and include folders has changed. That is
        enough, since a scan only tells where to look: each verdict rests on a run in a mirror.
        """
        variables = [os.environ.get(name) for name in _PATH_VARIABLES]
        inputs = toolchain.identity, str(folder), arguments, variables
        key = sha256(ascii(inputs).encode()).hexdigest()
        with suppress(ValueError):
            stderr, dependencies, times = json.loads(self._stored.read(key))
            if times == self._change_times(stderr, dependencies, folder):
                return stderr, dependencies
        output, dependencies = await self._run_preprocessor(arguments, folder)
        if dependencies:
            times = self._change_times(output.stderr, dependencies, folder)
            self._stored.write(key, json.dumps((output.stderr, dependencies, times)).encode())
        return output.stderr, dependencies

    def _change_times(self, stderr: str, dependencies: Sequence[str], folder: Path) -> list[int]:
        """Return the change time of each dependency, and of each include folder that `-v` names."""
        folders = (absent or present for absent, present in _FOLDER_LINE.findall(stderr))
        return [self._change_time(folder, name) for name in (*dependencies, *folders)]

    async def _run_preprocessor(
        self, arguments: list[str], folder: Path, unset: Sequence[str] = ()
    ) -> tuple[Output, list[str]]:
        """Return a command's output, and the files that its dependency file names.

        `unset` names the environment variables that the command must not see.
        """
        dependency_file = self._scratch / f"{next(self._file_numbers)}.d"
        arguments = [*arguments, "-MT", "unit", "-MF", str(dependency_file)]
        output = await run(arguments, folder, self._scratch, unset)
        if not dependency_file.exists():
            return output, []
        rule = os.fsdecode(dependency_file.read_bytes())
        dependency_file.unlink()
        return output, _parse_dependencies(rule)

    async def _toolchain(self, command: CompileCommand) -> Toolchain:
        program = self._allowed_program(command)
        async with self._probing:
            if program not in self._toolchains:
                self._toolchains[program] = await self._probe(program)
        if toolchain := self._toolchains[program]:
            return toolchain
        raise CompilerStoppedError(f"{command.program_name} is neither GCC nor Clang")

    def _allowed_program(self, command: CompileCommand) -> Path:
        """Return the path of a command's compiler, or raise if it cannot or may not be run."""
        name = command.program
        if os.name == "nt":
            raise CompilerStoppedError("the compiler cannot be asked on Windows; use WSL")
        if not name:
            raise CompilerStoppedError("the database has no plain call of a compiler for it")
        if not command.folder.is_dir():
            raise CompilerStoppedError(f"{command.folder} is gone; generate the database again")
        if not (found := shutil.which(str(command.folder / name) if "/" in name else name)):
            raise CompilerStoppedError(f"the compiler {name} was not found")
        program = Path(found).parent.resolve() / Path(found).name
        if not self._is_trusted:
            remedy = "if you trust the project, pass --compile"
            if self._project.ownership.came_with_project(program):
                raise CompilerStoppedError(f"{name} lies in the project; {remedy}")
            if not command.names_gcc_or_clang:
                raise CompilerStoppedError(
                    f"{command.program_name} may be neither GCC nor Clang; {remedy}"
                )
            if flag := command.flags.unsafe:
                raise CompilerStoppedError(f"{flag} may start another program; {remedy}")
        return program

    async def _probe(self, program: Path) -> Toolchain | None:
        """Ask a program what it is. Return None if it is neither GCC nor Clang."""
        arguments = [str(program), "-nostdinc", "-E", "-v", "-x", "c", os.devnull]
        stderr = (await run(arguments, self._scratch, self._scratch, _PATH_VARIABLES)).stderr
        if not (found := re.search(r"(gcc|clang) version (\d+)", stderr)):
            return None
        is_clang, major_version = found[1] == "clang", int(found[2])
        # GCC 16 nests its notes unless asked for plain output. Any GCC would also resolve the links
        # to system headers, which would hide that they were read in a mirror.
        if is_clang:
            flags = (
                "-fno-caret-diagnostics -fno-color-diagnostics -ferror-limit=0 -Qunused-arguments"
            )
        elif major_version >= _FIRST_GCC_WITH_PLAIN_OUTPUT:
            flags = "-fdiagnostics-plain-output -fno-canonical-system-headers"
        else:
            flags = "-fno-diagnostics-show-caret -fno-canonical-system-headers"
        lists = _SEARCH_LISTS.search(stderr)
        folder_lines = lists[2].splitlines() if lists else []
        builtin_folders = frozenset(Path(line.strip()).resolve() for line in folder_lines)
        status = program.stat()
        identity = f"{program} {status.st_size} {status.st_mtime_ns} {stderr}"
        identity = identity.replace(str(self._scratch), _SCRATCH)
        return Toolchain(program, is_clang, identity, tuple(flags.split()), builtin_folders)


def _parse_dependencies(rule: str) -> list[str]:
    """Return the prerequisites of the Make rule in a dependency file."""
    prerequisites = rule.replace("\\\n", " ").partition(":")[2]
    if "\\" in prerequisites or "$" in prerequisites:
        escaped = _DEPENDENCY.findall(prerequisites)
        names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in escaped]
    else:
        names = prerequisites.split()
    return [name for name in names if name != os.devnull]


def _parse_search_path(stderr: str, command: CompileCommand) -> SearchPath | None:
    """Return the search path in the output of `-v`, or None if the output has none."""
    if not (lists := _SEARCH_LISTS.search(stderr)):
        return None

    def resolve(names: Sequence[str]) -> tuple[Path, ...]:
        return tuple((command.folder / name.strip()).resolve() for name in names)

    quoted_lines, lines = lists[1].splitlines(), lists[2].splitlines()
    listed = resolve([line for line in lines if not line.endswith(_FRAMEWORKS)])
    frameworks = resolve(
        [line.removesuffix(_FRAMEWORKS) for line in lines if line.endswith(_FRAMEWORKS)]
    )
    # The list has the plain folders and then the system's, with no mark between them.
    given = [folder for flag, folder in command.flags.search if flag == "-I"]
    given += filter(None, os.environ.get("CPATH", "").split(os.pathsep))
    plain = {*resolve(given)} - {*resolve(_ALSO_A_SYSTEM_FOLDER.findall(stderr))}
    boundary = max((end for end, folder in enumerate(listed, 1) if folder in plain), default=0)
    return SearchPath(resolve(quoted_lines), listed[:boundary], listed[boundary:], frameworks)


def _input_flags(command: CompileCommand, forced: Sequence[str], file: str) -> list[str]:
    """Return the arguments that name the file to compile, and the `forced` headers before it.

    A header is included into an empty source, since some headers warn if they are the main file.
    """
    if command.is_header:
        forced, file = [*forced, file], os.devnull
    flags = []
    for header in forced:
        # Given a plain `-include`, Clang's driver would look for a precompiled header beside it.
        flags += ["-Xpreprocessor", "-include", "-Xpreprocessor", header]
    return [*flags, "-x", command.language, file]


def _checking_flags(command: CompileCommand) -> Sequence[str]:
    """Return a command's flags, changed so that C reports each call of an undeclared function.

    Older C compilers only warn of such a call, and `-w` would silence the warning.
    """
    kept = command.flags.kept
    if command.language != "c":
        return kept
    if "-w" in kept:
        kept = tuple(word for word in kept if word != "-w" and not word.startswith("-Werror"))
    return [*kept, "-Wimplicit-function-declaration"]


def _mode_flags(arguments: Sequence[str], toolchain: Toolchain) -> list[str]:
    """Return the flags that make a compiler do no more work than it needs to find every error.

    GCC gives some warnings only while it generates code, and `-Werror` makes errors of them.
    """
    has_werror = any(word.startswith("-Werror") and word not in _EARLY_ERRORS for word in arguments)
    if has_werror and not toolchain.is_clang:
        return ["-S", "-o", os.devnull]
    return ["-fsyntax-only"]


def _change_time(folder: Path, name: str) -> int:
    """Return when a file or folder last changed, or 0 if it does not exist."""
    try:
        return (folder / name).stat().st_ctime_ns
    except OSError:
        return 0


def _replace_all(content: bytes, replacements: dict[str, str]) -> bytes:
    for old, new in replacements.items():
        content = content.replace(os.fsencode(old), os.fsencode(new))
    return content
