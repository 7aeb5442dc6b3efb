"""Asks GCC or Clang what a command reads and whether it compiles, and reads the diagnostics."""

import asyncio
import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from crawler.store.compilations import Compilations
from crawler.upgrading.commands import CompileCommand
from crawler.upgrading.mirror import Mirror
from crawler.upgrading.processes import CompilerStoppedError, Output, run
from crawler.upgrading.project import Project

_DIAGNOSTIC = re.compile(
    r"(?: +inlined from .* at )?(?P<file>.+?):(?P<line>\d+)(?::\d+)?[:,]"
    r"(?: +(?:(?P<level>(?:fatal )?error|warning|note): )?(?P<text>.*))?$"
)
_INCLUDED_FROM = re.compile(r"(?:In file included| +) from (.+?)(?::(\d+))?(?::\d+)?[,:]$")
_NEW_CONTEXT = re.compile(r"(?:.+?: )?(?:In |At (?:global scope|top level))")
_WITHOUT_PLACE = re.compile(r"[^:]+: (?P<level>(?:fatal )?error): (?P<text>.*)")
_LEADS_HERE = re.compile(r"in (?:expansion of|instantiation of)|.*(?:requested|required) here")
_MEMBER = re.compile(r"member (?:named |function for call to )?'([^']+)'")
QUOTED = re.compile(r"'([^']+)'")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_UNDECLARED = re.compile(
    r"(?:was not|has not been) declared|is not a member of|does not name a|undeclared"
    r"|unknown type name|no (?:member|type|template) named '[^']*' in (?:the global )?namespace"
    r"|implicit declaration of|no template named '[^']*'(?! in)|is not a (?:class )?template"
)
_MAY_LACK_A_TYPE = re.compile(
    r"incomplete|storage size|undefined (?:type|template)|^expected |declared void|unknown"
)
_NO_SUCH_HEADER = re.compile(r"(.+): No such file or directory$|'(.+)' file not found")
_OPTION = re.compile(r" \[(-W[^\]]*)\]$")
_LONGEST_MESSAGE = 1000


class Location(NamedTuple):
    """A line of a file."""

    file: str
    """The absolute path of a file on disk, or the listed path of a release's header."""
    line: int


@dataclass
class Diagnostic:
    """One error or warning, and the places that the compiler names for it."""

    message: str
    level: str
    """`fatal error`, `error` or `warning`."""
    trail: list[Location] = field(default_factory=list)
    """Where it is, and then the templates and macros that led there, innermost first."""
    includers: list[Location] = field(default_factory=list)
    """The includes that led to it, innermost first."""
    notes: list[Location] = field(default_factory=list)
    """Such as the candidates of a call, or an earlier definition."""
    remarks: str = ""
    """The start of what its notes say."""

    @property
    def option(self) -> str:
        """The warning that it is or was, such as `-Werror=unused-variable`."""
        found = _OPTION.search(self.message)
        return found[1] if found else ""

    @property
    def is_error(self) -> bool:
        return self.level != "warning"

    @property
    def subject(self) -> str:
        """The name that it is about: `A::draw` for `'void A::draw(int)' marked 'override'`."""
        found = _MEMBER.search(self.message) or QUOTED.search(self.message)
        name = found[1].partition(" [with ")[0] if found else ""
        while (bare := _TEMPLATE_ARGUMENTS.sub("", name)) != name:
            name = bare
        names = re.findall(r"[A-Za-z_][\w:~]*", name.partition("(")[0])
        return names[-1] if names else ""

    @property
    def is_undeclared(self) -> bool:
        """Whether it says that nothing declares its subject."""
        return bool(_UNDECLARED.search(self.message))

    @property
    def may_lack_a_declaration(self) -> bool:
        """Whether one more header could mend it, though it may not name what is missing."""
        return self.is_undeclared or bool(_MAY_LACK_A_TYPE.search(self.message))

    @property
    def missing_header(self) -> str | None:
        found = _NO_SUCH_HEADER.match(self.message) if self.is_error else None
        return found and (found[1] or found[2])


def read_diagnostics(output: str, identify: Callable[[str], str]) -> list[Diagnostic]:
    """Those in a compiler's output, which quotes no source lines. `identify` names each file.

    In file included from main.cpp:1:
    lib/a.h: In instantiation of 'int n(T) [with T = int]':
    main.cpp:2:10:   required from here
    lib/a.h:2:41: error: request for member 'size' in 't', which is of non-class type 'int'
    """
    read: list[Diagnostic] = []
    # Both are printed only when they change.
    context: list[Location] = []
    includers: dict[str, list[Location]] = {}
    pending: list[Location] = []
    for line in output.replace("\r", "").split("\n"):
        if found := _INCLUDED_FROM.match(line):
            # GCC lists the innermost first, and Clang gives each a line, the outermost first.
            place = Location(identify(found[1]), int(found[2] or 0))
            pending.insert(len(pending) * line.startswith(" "), place)
        elif found := _DIAGNOSTIC.match(line):
            place = Location(identify(found["file"]), int(found["line"]))
            level, text = found["level"], (found["text"] or "")[:_LONGEST_MESSAGE]
            if not level:
                context.append(place)
                continue
            if pending:
                includers[place.file], pending = pending + includers.get(pending[-1].file, []), []
                for depth, includer in enumerate(chain := includers[place.file], 1):
                    includers.setdefault(includer.file, chain[depth:])
            if level != "note" or text.startswith("'#pragma message"):
                level = level.replace("note", "warning")
                chain = includers.get(place.file, [])
                read.append(Diagnostic(text, level, [place, *context], chain))
            elif read:
                (read[-1].trail if _LEADS_HERE.match(text) else read[-1].notes).append(place)
                read[-1].remarks = f"{read[-1].remarks} {text}"[:_LONGEST_MESSAGE]
        elif found := _WITHOUT_PLACE.match(line):
            if "treated as errors" not in found["text"]:
                read.append(Diagnostic(found["text"][:_LONGEST_MESSAGE], "fatal error"))
        elif _NEW_CONTEXT.match(line):
            context = []
    return read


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
