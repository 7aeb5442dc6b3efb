"""Asks GCC or Clang: what does a command read, and does it compile in a mirror?"""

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
from crawler.upgrading.diagnostics import read_diagnostics
from crawler.upgrading.mirror import Mirror
from crawler.upgrading.processes import CompilerStoppedError, Output, run
from crawler.upgrading.project import Project

_SEARCH_LISTS = re.compile(
    r'(?s)#include "\.\.\." search starts here:\n(.*?)'
    r"#include <\.\.\.> search starts here:\n(.*?)End of search list"
)
_ALSO_A_SYSTEM_FOLDER = re.compile(r'ignoring duplicate directory "(.*)"\n +as it is a non-system')
_FOLDER_LINE = re.compile(r'(?m)^ignoring nonexistent directory "(.*)"$|^ (\S.{0,300})$')
_FRAMEWORKS = " (framework directory)"
_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH")
_DEPENDENCY = re.compile(r"(?:\\[ #]|\S)+")
_FIRST_GCC_WITH_PLAIN_OUTPUT = 11
_EARLY_ERRORS = ("-Werror=format-security", "-Werror=implicit-function-declaration")
"""Distributions add these to every command, and they need no generated code."""
_MIRROR, _SCRATCH = "\0mirror", "\0scratch"
"""They stand for the two folders in what is hashed and stored, which must hold for any run."""


class Toolchain(NamedTuple):
    """A GCC or a Clang."""

    program: Path
    is_clang: bool
    identity: str
    """Changes when the compiler does."""
    flags: tuple[str, ...]
    """They make it print every error on one line, and name each header as it was found."""
    added: frozenset[Path]
    """What it searches even under `-nostdinc`, as Apple's and conda-forge's Clang do."""


class SearchPath(NamedTuple):
    """Where a command looks for headers, in order. Links in the folders' paths are followed."""

    quoted: tuple[Path, ...]
    plain: tuple[Path, ...]
    system: tuple[Path, ...]
    frameworks: tuple[Path, ...]

    @property
    def folders(self) -> tuple[Path, ...]:
        return (*self.quoted, *self.plain, *self.system)


@dataclass(frozen=True, eq=False)
class Unit:
    """A command, and what it reads as it stands."""

    command: CompileCommand
    toolchain: Toolchain
    search: SearchPath
    read: tuple[str, ...]
    """As the compiler spells them. Empty if it met an error, such as a `missing` header."""
    missing: str | None

    @property
    def promoted(self) -> tuple[Path, ...]:
        """The system folders that the compiler puts ahead of any `-isystem`, so they need `-I`."""
        return tuple(takewhile(self.toolchain.added.__contains__, self.search.system))


class PreprocessorRun(NamedTuple):
    """A run of the preprocessor in a mirror."""

    arguments: list[str]
    output: Output
    read: list[str]
    """As the compiler spells them. Empty if a header is missing."""


class Compiler:
    """Runs the user's commands. It raises `CompilerStoppedError` for one that gives no answer."""

    def __init__(
        self, project: Project, scratch: Path, cache_dir: Path, *, is_trusted: bool
    ) -> None:
        """Unless the project `is_trusted`, nothing is run that it could have supplied."""
        self._project = project
        self._scratch = scratch
        self._is_trusted = is_trusted
        self._toolchains: dict[Path, Toolchain | None] = {}
        self._probing = asyncio.Lock()
        self._numbers = count()
        self._stored = Compilations(cache_dir)
        self._stored.prune()
        self._changed_at = cache(_changed_at)
        self._results: dict[str, bytes] = {}

    async def ask(self, command: CompileCommand) -> Unit:
        """Run the preprocessor on a command as it stands."""
        toolchain = await self._toolchain(command)
        search = [word for pair in command.flags.search for word in pair]
        flags = [*search, *_inputs(command, command.flags.forced, str(command.file))]
        arguments = [str(toolchain.program), *command.flags.kept, *toolchain.flags, *flags]
        said, read = await self._dependencies([*arguments, "-v", "-M"], command.folder, toolchain)
        errors = [each for each in read_diagnostics(said, str) if each.is_error]
        missing = errors[-1].missing_header if errors else None
        search_path = _search_path(said, command)
        if search_path is None:
            cause = errors[0].message if errors else "it names no search path"
            raise CompilerStoppedError(f"{command.name} refuses the command ({cause})")
        return Unit(command, toolchain, search_path, tuple(read), missing)

    async def _dependencies(
        self, arguments: list[str], folder: Path, toolchain: Toolchain
    ) -> tuple[str, list[str]]:
        """What the compiler says and reads. The last answer holds while none of that was touched.

        It only tells where to look: each verdict rests on what is read in the mirror.
        """
        variables = [os.environ.get(name) for name in _PATH_VARIABLES]
        key = sha256(ascii((toolchain.identity, str(folder), arguments, variables)).encode())
        with suppress(ValueError):
            said, read, stamps = json.loads(self._stored.read(key.hexdigest()))
            if stamps == self._stamps(said, read, folder):
                return said, read
        output, read = await self._preprocess(arguments, folder)
        if read:
            answer = output.stderr, read, self._stamps(output.stderr, read, folder)
            self._stored.write(key.hexdigest(), json.dumps(answer).encode())
        return output.stderr, read

    def _stamps(self, said: str, read: Sequence[str], folder: Path) -> list[int]:
        """Of each file read, and of each include folder, whether it was there or not."""
        names = [*read, *(one or other for one, other in _FOLDER_LINE.findall(said))]
        return [self._changed_at(folder, name) for name in names]

    async def preprocess(
        self, unit: Unit, mirror: Mirror, last_folders: Sequence[Path], more_flags: Sequence[str]
    ) -> PreprocessorRun:
        """Run the preprocessor in a mirror. `last_folders` go at the end of the search path."""
        command, search, promoted = unit.command, unit.search, unit.promoted
        groups = {
            "-iquote": search.quoted,
            "-I": (*search.plain, *promoted),
            "-isystem": search.system[len(promoted) :],
            "-iframework": search.frameworks,
        }
        flags = [*_checking_flags(command), *unit.toolchain.flags, *more_flags, "-nostdinc"]
        for flag, folders in groups.items():
            flags += (word for folder in folders for word in (flag, str(mirror.path(folder))))
        flags += (word for folder in last_folders for word in ("-idirafter", str(folder)))
        forced = [
            str(mirror.path(Path(h))) if Path(h).is_absolute() else h for h in command.flags.forced
        ]
        flags += _inputs(command, forced, str(mirror.path(command.file)))
        arguments = [str(unit.toolchain.program), *flags]
        folder = mirror.path(command.folder)
        more = ["-E", "-MD", "-dD"]
        if not unit.toolchain.is_clang:  # Noting where each token came from takes GCC a while.
            more.append("-ftrack-macro-expansion=0")
        output, read = await self._preprocess([*arguments, *more], folder, _PATH_VARIABLES)
        return PreprocessorRun(arguments, output, read)

    async def compile(
        self, unit: Unit, mirror: Mirror, preprocessed: PreprocessorRun, own_files: str
    ) -> Output:
        """What the compiler says. As in ccache, equal preprocessed texts share one stored result.

        `own_files` identifies the text of the user's files, whose comments can silence a warning.
        """
        arguments, output = preprocessed.arguments, preprocessed.output
        # GCC gives some warnings only while it generates code.
        may_fail = any(
            each.startswith("-Werror") and each not in _EARLY_ERRORS for each in arguments
        )
        needs_code = may_fail and not unit.toolchain.is_clang
        arguments = [*arguments, *(["-S", "-o", os.devnull] if needs_code else ["-fsyntax-only"])]
        names = {str(mirror.home): _MIRROR, str(self._scratch): _SCRATCH}
        said = "\n".join([unit.toolchain.identity, *arguments, own_files, output.stderr])
        key = sha256(_replaced(os.fsencode(said) + output.stdout, names)).hexdigest()
        if not (result := self._results.get(key) or self._stored.read(key)):
            folder = mirror.path(unit.command.folder)
            output = await run(arguments, folder, self._scratch, _PATH_VARIABLES)
            if output.code not in (0, 1) or re.search(
                "internal compiler error|Killed sig", output.stderr
            ):
                raise CompilerStoppedError(f"the compiler crashed (exit code {output.code})")
            result = _replaced(os.fsencode(f"{output.code}{output.stderr}"), names)
            self._stored.write(key, result)
        self._results[key] = result
        text = os.fsdecode(_replaced(result, {name: path for path, name in names.items()}))
        return Output(int(text[0]), b"", text[1:])

    async def _preprocess(
        self, arguments: list[str], folder: Path, without: Sequence[str] = ()
    ) -> tuple[Output, list[str]]:
        """The output, and the files that the dependency file names."""
        record = self._scratch / f"{next(self._numbers)}.d"
        arguments = [*arguments, "-MT", "unit", "-MF", str(record)]
        output = await run(arguments, folder, self._scratch, without)
        if not record.exists():
            return output, []
        rule = os.fsdecode(record.read_bytes()).replace("\\\n", " ").partition(":")[2]
        record.unlink()
        names = rule.split()
        if "\\" in rule or "$" in rule:
            names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", n) for n in _DEPENDENCY.findall(rule)]
        return output, [name for name in names if name != os.devnull]

    async def _toolchain(self, command: CompileCommand) -> Toolchain:
        program = self._program(command)
        async with self._probing:
            if program not in self._toolchains:
                self._toolchains[program] = await self._probe(program)
        if toolchain := self._toolchains[program]:
            return toolchain
        raise CompilerStoppedError(f"{command.name} is neither GCC nor Clang")

    def _program(self, command: CompileCommand) -> Path:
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
            if self._project.ownership.supplies(program):
                raise CompilerStoppedError(f"{name} lies in the project; {remedy}")
            if not command.names_gcc_or_clang:
                raise CompilerStoppedError(f"{command.name} may be neither GCC nor Clang; {remedy}")
            if flag := command.flags.unsafe:
                raise CompilerStoppedError(f"{flag} may start another program; {remedy}")
        return program

    async def _probe(self, program: Path) -> Toolchain | None:
        arguments = [str(program), "-nostdinc", "-E", "-v", "-x", "c", os.devnull]
        said = (await run(arguments, self._scratch, self._scratch, _PATH_VARIABLES)).stderr
        if not (found := re.search(r"(gcc|clang) version (\d+)", said)):
            return None
        if found[1] == "clang":
            flags = (
                "-fno-caret-diagnostics -fno-color-diagnostics -ferror-limit=0 -Qunused-arguments"
            )
        elif int(found[2]) >= _FIRST_GCC_WITH_PLAIN_OUTPUT:
            flags = "-fdiagnostics-plain-output -fno-canonical-system-headers"
        else:
            flags = "-fno-diagnostics-show-caret -fno-canonical-system-headers"
        lists = _SEARCH_LISTS.search(said)
        added = frozenset(
            Path(line.strip()).resolve() for line in (lists[2] if lists else "").splitlines()
        )
        status = program.stat()
        identity = f"{program} {status.st_size} {status.st_mtime_ns} {said}"
        identity = identity.replace(str(self._scratch), _SCRATCH)
        return Toolchain(program, found[1] == "clang", identity, tuple(flags.split()), added)


def _changed_at(folder: Path, name: str) -> int:
    try:
        return (folder / name).stat().st_ctime_ns
    except OSError:
        return 0


def _inputs(command: CompileCommand, forced: Sequence[str], file: str) -> list[str]:
    """A header is included into an empty source, since it may mind being the main file."""
    headers = [*forced, file] if command.is_header else forced
    # Given a plain `-include`, Clang's driver would look for a precompiled header beside it.
    flags = [
        w for header in headers for w in ("-Xpreprocessor", "-include", "-Xpreprocessor", header)
    ]
    return [*flags, "-x", command.language, os.devnull if command.is_header else file]


def _checking_flags(command: CompileCommand) -> Sequence[str]:
    """Older C compilers only warn of a call of an undeclared function, and must not keep quiet."""
    kept = command.flags.kept
    if command.language != "c":
        return kept
    if "-w" in kept:
        kept = tuple(word for word in kept if word != "-w" and not word.startswith("-Werror"))
    return [*kept, "-Wimplicit-function-declaration"]


def _search_path(said: str, command: CompileCommand) -> SearchPath | None:
    """From the output of `-v`, which lists the plain folders and then the system's, unmarked."""
    if not (lists := _SEARCH_LISTS.search(said)):
        return None

    def folders(names: Sequence[str]) -> tuple[Path, ...]:
        return tuple((command.folder / name.strip()).resolve() for name in names)

    lines = lists[2].splitlines()
    given = [folder for flag, folder in command.flags.search if flag == "-I"]
    given += filter(None, os.environ.get("CPATH", "").split(os.pathsep))
    are_plain = {*folders(given)} - {*folders(_ALSO_A_SYSTEM_FOLDER.findall(said))}
    listed = folders([line for line in lines if not line.endswith(_FRAMEWORKS)])
    plain = max((n for n, folder in enumerate(listed, 1) if folder in are_plain), default=0)
    frameworks = folders(
        [line.removesuffix(_FRAMEWORKS) for line in lines if line.endswith(_FRAMEWORKS)]
    )
    return SearchPath(folders(lists[1].splitlines()), listed[:plain], listed[plain:], frameworks)


def _replaced(content: bytes, names: dict[str, str]) -> bytes:
    for old, new in names.items():
        content = content.replace(os.fsencode(old), os.fsencode(new))
    return content
