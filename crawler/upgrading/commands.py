"""The commands that compile the user's files, from a compilation database or the environment.

The types come first, then the two ways to get a command, and last the parser that sorts a
command's flags by what a check must do with them.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import msgspec

from crawler.errors import UsageError
from crawler.files import read_file

_SOURCE_SUFFIXES = frozenset(".c .c++ .cc .cp .cpp .cppm .cu .cxx .ino .ixx .m .mm".split())  # noqa: SIM905
_HEADER_SUFFIXES = ".cuh .h .h++ .hh .hpp .hxx .icc .inc .inl .ipp .tcc .tpp .txx"
C_FAMILY_SUFFIXES = _SOURCE_SUFFIXES.union(_HEADER_SUFFIXES.split())
_OTHER_LANGUAGES = {".m": "objective-c", ".mm": "objective-c++", ".cu": "cuda"}

_LAUNCHERS = frozenset({"buildcache", "ccache", "distcc", "env", "icecc", "icerun", "sccache"})
_ASSIGNMENT = re.compile(r"\w+=")
_GCC_OR_CLANG = re.compile(r"(?:.+-)?(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-(?:mp-)?[\d.]+)?")

_SEARCH_FLAG = re.compile(
    r"(-I|-iquote|-isystem-after|-isystem|-cxx-isystem|-idirafter|-iwithprefixbefore|-iwithprefix"
    r"|-iwithsysroot|-iframework|-F|--include-directory)=?(.*)"
)
_FORCED_INCLUDE_FLAG = re.compile(r"(?:--include=?|-include)(?![-a-z]*$)(.+)|--?include$")
_DROPPED_FLAGS_WITH_VALUE = frozenset(
    """--output -MF -MT -MQ -MJ -aux-info -dumpbase -dumpbase-ext -dumpdir -dependency-file
    -dependency-dot -serialize-diagnostics --serialize-diagnostics -index-store-path -Xlinker
    -index-unit-output-path -gen-cdb-fragment-path -Xassembler""".split()  # noqa: SIM905
)
_DROPPED_FLAG = re.compile(
    r"""
    # Flags that say what to make, or that write files of their own.
      -[cSEHvPC]$ | -- $ | --output= | -M | -W[al], | --?save-(?:temps|stats) | -fsyntax-only
    | --?coverage | --analyze | --precompile | -emit- | -g(?!cc) | -aux-info | -time | -dump
    | -f(?:dump-|time-|stack-usage|callgraph-info|opt-info|test-coverage|profile-(?:arcs|note))
    | -f(?:save-optimization-record|optimization-record|crash-diagnostics|proc-stat|compare-debug)
    | -flto | -pipe$ | -d[DMINU]$
    # Flags that use precompiled headers or modules, which hold the installed release.
    | -f(?:no-)?pch | -Winvalid-pch | @.*\.modmap$ | -f(?:cxx-|implicit-|prebuilt-)?module | -fdeps-
    # Flags that change how errors are printed, or how many.
    | -f(?:no-)?(?:color-|ansi-|caret-)?diagnostics | -fno-show- | -Wfatal-errors
    | -f(?:message-length|max-errors|error-limit|ansi-escape|(?:template|macro)-backtrace)
    """,
    re.VERBOSE,
)
_MAY_START_A_PROGRAM = re.compile(
    r"""
      @ | -B | -wrapper | -specs | -X | -mllvm | -load | -ccc- | -[fi]?(?:[a-z]+-)?plugin
    | -f(?:offload|openmp-targets|sycl) | -gcc-
    # GCC takes any abbreviation of a long option, so only those that are known to be safe pass.
    | --(?!(?:sysroot|target|std|param|pedantic|gcc-toolchain|gcc-install-dir|driver-mode)\b)
    """,
    re.VERBOSE,
)


class Flags(NamedTuple):
    """A command's flags, without its input files and without any flag that would write a file."""

    kept: tuple[str, ...] = ()
    """The flags to pass on to the compiler unchanged."""
    search: tuple[tuple[str, str], ...] = ()
    """Each flag that adds to the search path, such as `-I`, with its folder."""
    forced: tuple[str, ...] = ()
    """The headers of `-include`."""
    precompiled: tuple[str, ...] = ()
    """The files of `-include-pch`."""
    language: str = ""
    """The value of `-x`."""
    output: str = ""
    """The value of `-o`."""

    @property
    def searched(self) -> list[str]:
        """The folders that the flags add to the search path, in order."""
        return [folder for _, folder in self.search]

    @property
    def macros(self) -> dict[str, str]:
        """The name and value of each macro that `-D` defines."""
        macros = {}
        previous = ""
        for word in self.kept:
            definition = word.removeprefix("-D")
            if definition and (previous == "-D" or word.startswith("-D")):
                name, _, value = definition.partition("=")
                macros[name] = value
            previous = word
        return macros

    @property
    def unsafe(self) -> str | None:
        """The first flag that may load or start another program, or None if there is none."""
        words = (word for word in self.kept if word != "-Xpreprocessor")
        return next(filter(_MAY_START_A_PROGRAM.match, words), None)


@dataclass(frozen=True)
class CompileCommand:
    """One compilation of one file. Both paths are absolute."""

    file: Path
    folder: Path
    """The working directory of the command."""
    program: str
    """The compiler, without any launcher. Empty if the database has no plain call of a compiler."""
    flags: Flags

    @property
    def program_name(self) -> str:
        """The compiler's file name, in lower case and without `.exe`."""
        return _program_name(self.program)

    @property
    def names_gcc_or_clang(self) -> bool:
        """Whether the compiler's name is one that GCC or Clang goes by."""
        return bool(_GCC_OR_CLANG.fullmatch(self.program_name))

    @property
    def language(self) -> str:
        """The language as `-x` names it. A header has that of the sources that would include it."""
        if self.flags.language:
            return self.flags.language.removesuffix("-header")
        if self.file.suffix in (".c", ".h") and "++" not in self.program_name:
            return "c"
        return _OTHER_LANGUAGES.get(self.file.suffix, "c++")

    @property
    def is_header(self) -> bool:
        return self.flags.language.endswith("-header") or not is_source(self.file)


class _DatabaseEntry(msgspec.Struct):
    """One object of a `compile_commands.json`."""

    directory: str
    file: str
    arguments: list[str] | None = None
    command: str = ""


def absolute(path: Path) -> Path:
    """Return an absolute path without `..`. Links stay, so that the user can recognize it."""
    return Path(os.path.normpath(path.absolute()))


def resolve_parent(file: Path) -> Path:
    """Return a file's path with the links in its folder's path followed.

    A file that is itself a link keeps its name, since that name is what a mirror must replace.
    """
    return file.parent.resolve() / file.name


def is_source(file: Path) -> bool:
    """Return whether a file's suffix is that of a source file, as opposed to a header."""
    return file.suffix.lower() in _SOURCE_SUFFIXES


def command_from_environment(
    file: Path, more_flags: Sequence[str], *, is_c: bool
) -> CompileCommand:
    """Return the command with which `make` would compile a file, from `$CXX` or `$CC` and flags."""
    if is_c:
        variables, default_compiler, language = ("CC", "CPPFLAGS", "CFLAGS"), "cc", "c"
    else:
        variables, default_compiler, language = ("CXX", "CPPFLAGS", "CXXFLAGS"), "c++", "c++"
    compiler, *flags = (os.environ.get(name, "") for name in variables)
    line = " ".join([compiler or default_compiler, *flags])
    try:
        program, *words = _without_launchers(_split(line))
    except ValueError as error:
        raise UsageError(
            f"Cannot read the command `{line}`: {error}. Correct its quotes."
        ) from error
    words += more_flags
    if not is_source(file):
        words += ["-x", language]
    return CompileCommand(file, Path.cwd(), program, _parse_flags(words))


def read_database(path: Path) -> list[CompileCommand]:
    """Return the compilations in a `compile_commands.json`, in order. A file may have several.

    A database also lists commands that compile nothing, such as Ninja's generators, or the calls
    that Clang's driver makes. Such an entry is kept, with an empty `program`, only if its source
    has no real compilation. That source is then reported as unjudged, and not skipped in silence.
    """
    try:
        # Unlike msgspec, json takes the UTF-16 that PowerShell makes of `ninja -t compdb > file`.
        entries = msgspec.convert(json.loads(read_file(path)), list[_DatabaseEntry])
        parsed = [_parse_entry(entry, path.parent) for entry in entries]
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a compilation database: {error}. "
            "Give a compile_commands.json, or the source folders themselves."
        ) from error
    parsed = [
        (command, compiles)
        for command, compiles in parsed
        if command.file.suffix.lower() in C_FAMILY_SUFFIXES
    ]
    compiled = {command.file for command, compiles in parsed if compiles}
    source_by_output = {
        absolute(command.folder / command.flags.output): command.file
        for command, _ in parsed
        if command.flags.output
    }
    commands = []
    for command, compiles in parsed:
        if compiles:
            commands.append(command)
        elif is_source(command.file) and command.file not in compiled:
            commands.append(replace(command, program=""))
    return [_without_precompiled_headers(command, source_by_output) for command in commands]


def _parse_entry(entry: _DatabaseEntry, database_folder: Path) -> tuple[CompileCommand, bool]:
    """Return an entry's command, and whether that command is a plain compilation."""
    folder = absolute(database_folder / entry.directory)
    file = absolute(folder / entry.file)
    words = list(_expand_response_files(entry.arguments or _split(entry.command), folder))
    program, *words = _without_launchers(words) or [""]
    inputs = {}
    for word in words:
        if not word.startswith("-") and (word == entry.file or is_source(Path(word))):
            path = absolute(folder / word)
            if path == file or os.path.isfile(path):  # noqa: PTH113
                inputs[word] = path
    if inputs and file not in inputs.values():  # Bazel gives a header the command of a source.
        file = next(iter(inputs.values()))
    command = CompileCommand(file, folder, program, _parse_flags(words, {*inputs, str(file)}))
    has_compile_flag = not {"-c", "/c", "-fsyntax-only"}.isdisjoint(words)
    is_plain_call = {"-cc1", "&&"}.isdisjoint(words)
    return command, (command.names_gcc_or_clang or has_compile_flag) and is_plain_call


def _without_precompiled_headers(
    command: CompileCommand, source_by_output: Mapping[Path, Path]
) -> CompileCommand:
    """Return the command with each precompiled header replaced by the header that it came from.

    A precompiled header holds the installed release, and would hide the release to be checked.
    `source_by_output` maps each file that the database's commands write to the file they compile.
    """
    flags = command.flags
    folders = [command.folder, *(command.folder / folder for folder in flags.searched)]

    def source_of(header: str, outputs: Sequence[str]) -> str:
        if any(os.path.isfile(folder / header) for folder in folders):  # noqa: PTH113
            return header
        for folder in folders:
            for output in outputs:
                if source := source_by_output.get(absolute(folder / output)):
                    return str(source)
        return header

    forced = [source_of(output.rpartition(".")[0], [output]) for output in flags.precompiled]
    forced += [source_of(header, [f"{header}.gch", f"{header}.pch"]) for header in flags.forced]
    return replace(command, flags=flags._replace(forced=tuple(dict.fromkeys(forced))))


def _program_name(program: str) -> str:
    return PureWindowsPath(program).name.lower().removesuffix(".exe")


def _without_launchers(words: Sequence[str]) -> Sequence[str]:
    """Return the words from the compiler on, as in `ccache g++` or `cmake -E env A=1 g++`."""
    while len(words) > 1:
        if tuple(words[1:3]) == ("-E", "env"):
            words = words[3:]
        elif _program_name(words[0]) in _LAUNCHERS or _ASSIGNMENT.match(words[0]):
            words = words[1:]
        else:
            break
    return words


def _split(command: str) -> list[str]:
    # shlex takes a millisecond for a long command, and a database holds thousands.
    is_plain = not any(mark in command for mark in "\"'\\")
    return command.split() if is_plain else shlex.split(command, posix=os.name != "nt")


def _expand_response_files(
    words: Sequence[str], folder: Path, opened: tuple[str, ...] = ()
) -> Iterator[str]:
    """Yield the words, with each readable `@file` replaced by the words in that file.

    `opened` holds the response files that are being expanded, so that none includes itself.
    """
    for word in words:
        if not word.startswith("@") or word in opened or word.endswith(".modmap"):
            yield word
            continue
        try:
            inner = _split((folder / word[1:]).read_text("utf-8-sig", "surrogateescape"))
        except (OSError, ValueError):
            yield word
        else:
            yield from _expand_response_files(inner, folder, (*opened, word))


def _parse_flags(words: Sequence[str], inputs: Set[str] = frozenset()) -> Flags:
    """Sort a compiler's arguments into `Flags`. `inputs` are the words that name input files."""
    kept: list[str] = []
    search: list[tuple[str, str]] = []
    forced: list[str] = []
    precompiled: list[str] = []
    language = output = ""
    arguments = _unwrap_arguments(words)

    def take_value(attached: str | None = None) -> str:
        """Return the value that is attached to a flag, or else consume the next argument."""
        if attached:
            return attached
        _, value = next(arguments, ("", ""))
        return value

    for wrapper, word in arguments:
        if word == "-include-pch":
            precompiled.append(take_value())
        elif found := _SEARCH_FLAG.fullmatch(word):
            flag = "-I" if found[1] == "--include-directory" else found[1]
            search.append((flag, take_value(found[2])))
        elif found := _FORCED_INCLUDE_FLAG.fullmatch(word):
            forced.append(take_value(found[1]))
        elif word.startswith("-x"):
            language = take_value(word[2:])
        elif word.startswith("-o") and not word.startswith("-obj"):
            output = take_value(word[2:])
        elif word in _DROPPED_FLAGS_WITH_VALUE or (
            wrapper == "-Xpreprocessor" and word in ("-MD", "-MMD")
        ):
            take_value()
        elif not (_DROPPED_FLAG.match(word) or word in inputs):
            kept += filter(None, (wrapper, word))
    return Flags(tuple(kept), tuple(search), tuple(forced), tuple(precompiled), language, output)


def _unwrap_arguments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield `(wrapper, word)` for each argument.

    The wrapper is the flag that hands the word past the driver, such as `-Xclang`, or else empty.
    """
    rest = iter(words)
    for word in rest:
        if word in ("-Xclang", "-Xpreprocessor"):
            yield word, next(rest, "")
        elif word.startswith("-Wp,"):
            yield from (("-Xpreprocessor", part) for part in word.split(",")[1:])
        else:
            yield "", word
