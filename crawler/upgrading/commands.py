"""The commands that compile the user's files, and what a check does with each of their flags."""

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

_SEARCH = re.compile(
    r"(-I|-iquote|-isystem-after|-isystem|-cxx-isystem|-idirafter|-iwithprefixbefore|-iwithprefix"
    r"|-iwithsysroot|-iframework|-F|--include-directory)=?(.*)"
)
_FORCED = re.compile(r"(?:--include=?|-include)(?![-a-z]*$)(.+)|--?include$")
_DROPPED_WITH_VALUE = frozenset(
    """--output -MF -MT -MQ -MJ -aux-info -dumpbase -dumpbase-ext -dumpdir -dependency-file
    -dependency-dot -serialize-diagnostics --serialize-diagnostics -index-store-path -Xlinker
    -index-unit-output-path -gen-cdb-fragment-path -Xassembler""".split()  # noqa: SIM905
)
_DROPPED = re.compile(
    r"""
    # They say what to make, or write files of their own.
      -[cSEHvPC]$ | -- $ | --output= | -M | -W[al], | --?save-(?:temps|stats) | -fsyntax-only
    | --?coverage | --analyze | --precompile | -emit- | -g(?!cc) | -aux-info | -time | -dump
    | -f(?:dump-|time-|stack-usage|callgraph-info|opt-info|test-coverage|profile-(?:arcs|note))
    | -f(?:save-optimization-record|optimization-record|crash-diagnostics|proc-stat|compare-debug)
    | -flto | -pipe$ | -d[DMINU]$
    # They use headers that were compiled ahead, from the installed release.
    | -f(?:no-)?pch | -Winvalid-pch | @.*\.modmap$ | -f(?:cxx-|implicit-|prebuilt-)?module | -fdeps-
    # They change how errors are printed, or how many.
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
    """A command's flags, less its inputs and all that would write a file."""

    kept: tuple[str, ...] = ()
    """Those to pass on as they are."""
    search: tuple[tuple[str, str], ...] = ()
    """Each flag that adds to the search path, such as `-I`, with its folder."""
    forced: tuple[str, ...] = ()
    """The headers of `-include`."""
    precompiled: tuple[str, ...] = ()
    language: str = ""
    output: str = ""

    @property
    def searched(self) -> list[str]:
        return [folder for _, folder in self.search]

    @property
    def macros(self) -> dict[str, str]:
        """What `-D` defines."""
        pairs = zip(["", *self.kept], self.kept, strict=False)
        given = (word.removeprefix("-D") for last, word in pairs if "-D" in (last, word[:2]))
        return {each.partition("=")[0]: each.partition("=")[2] for each in given if each}

    @property
    def unsafe(self) -> str | None:
        """The first flag that may load or start another program."""
        words = (word for word in self.kept if word != "-Xpreprocessor")
        return next(filter(_MAY_START_A_PROGRAM.match, words), None)


def read_flags(words: Sequence[str], inputs: Set[str] = frozenset()) -> Flags:
    kept, search, forced, precompiled = list[str](), list[tuple[str, str]](), [], []
    language = output = ""
    options = _options(words)

    def value(attached: str | None = None) -> str:
        return attached or next(options, ("", ""))[1]

    for wrapper, word in options:
        if word == "-include-pch":
            precompiled.append(value())
        elif found := _SEARCH.fullmatch(word):
            search.append(("-I" if found[1][:2] == "--" else found[1], value(found[2])))
        elif found := _FORCED.fullmatch(word):
            forced.append(value(found[1]))
        elif word.startswith("-x"):
            language = value(word[2:])
        elif word.startswith("-o") and not word.startswith("-obj"):
            output = value(word[2:])
        elif word in _DROPPED_WITH_VALUE or (
            wrapper == "-Xpreprocessor" and word in ("-MD", "-MMD")
        ):
            value()
        elif not (_DROPPED.match(word) or word in inputs):
            kept += filter(None, (wrapper, word))
    return Flags(tuple(kept), tuple(search), tuple(forced), tuple(precompiled), language, output)


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each word, after the flag that hands it past the driver, if there is one."""
    rest = iter(words)
    for word in rest:
        if word in ("-Xclang", "-Xpreprocessor"):
            yield word, next(rest, "")
        elif word.startswith("-Wp,"):
            yield from (("-Xpreprocessor", each) for each in word.split(",")[1:])
        else:
            yield "", word


_SOURCE_SUFFIXES = frozenset(".c .c++ .cc .cp .cpp .cppm .cu .cxx .ino .ixx .m .mm".split())  # noqa: SIM905
_HEADER_SUFFIXES = ".cuh .h .h++ .hh .hpp .hxx .icc .inc .inl .ipp .tcc .tpp .txx"
C_FAMILY_SUFFIXES = _SOURCE_SUFFIXES.union(_HEADER_SUFFIXES.split())
_LAUNCHERS = frozenset({"buildcache", "ccache", "distcc", "env", "icecc", "icerun", "sccache"})
_ASSIGNMENT = re.compile(r"\w+=")
_GCC_OR_CLANG = re.compile(r"(?:.+-)?(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-(?:mp-)?[\d.]+)?")


@dataclass(frozen=True)
class CompileCommand:
    """One compilation of one file. Both paths are absolute."""

    file: Path
    folder: Path
    """Where the command runs."""
    program: str
    flags: Flags

    @property
    def name(self) -> str:
        return _name_of(self.program)

    @property
    def names_gcc_or_clang(self) -> bool:
        return bool(_GCC_OR_CLANG.fullmatch(self.name))

    @property
    def language(self) -> str:
        """As `-x` names it. A header has the language of the sources that would include it."""
        if self.flags.language:
            return self.flags.language.removesuffix("-header")
        is_c = self.file.suffix in (".c", ".h") and "++" not in self.name
        others = {".m": "objective-c", ".mm": "objective-c++", ".cu": "cuda"}
        return "c" if is_c else others.get(self.file.suffix, "c++")

    @property
    def is_header(self) -> bool:
        return self.flags.language.endswith("-header") or not is_source(self.file)


def absolute(path: Path) -> Path:
    """The path without `..`. Links stay, so that it reads as the user knows it."""
    return Path(os.path.normpath(path.absolute()))


def place_of(file: Path) -> Path:
    """Where a file's name stands: its folder's links are followed, but not its own."""
    return file.parent.resolve() / file.name


def is_source(file: Path) -> bool:
    return file.suffix.lower() in _SOURCE_SUFFIXES


def from_environment(file: Path, more_flags: Sequence[str], *, is_c: bool) -> CompileCommand:
    """As `make` would compile a file."""
    names = ("CC", "CPPFLAGS", "CFLAGS") if is_c else ("CXX", "CPPFLAGS", "CXXFLAGS")
    compiler, *flags = (os.environ.get(name, "") for name in names)
    line = " ".join([compiler or ("cc" if is_c else "c++"), *flags])
    try:
        program, *words = _without_launchers(_split(line))
    except ValueError as error:
        raise UsageError(f"Cannot read the command `{line}`: {error}. Mend its quotes.") from error
    language = [] if is_source(file) else ["-x", "c" if is_c else "c++"]
    return CompileCommand(file, Path.cwd(), program, read_flags([*words, *more_flags, *language]))


class _Entry(msgspec.Struct):
    """A command as the database spells it."""

    directory: str
    file: str
    arguments: list[str] | None = None
    command: str = ""


def read_database(path: Path) -> list[CompileCommand]:
    """Its compilations, in order. A file may have several.

    A database also lists what compiles nothing, such as Ninja's generators, or the calls that
    Clang's driver makes. Such an entry stays only if it is all that is said of a source.
    """
    try:
        # Unlike msgspec, json takes the UTF-16 that PowerShell makes of `ninja -t compdb > file`.
        entries = msgspec.convert(json.loads(read_file(path)), list[_Entry])
        read = [_command(entry, path.parent) for entry in entries]
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a compilation database: {error}. "
            "Give a compile_commands.json, or the source folders themselves."
        ) from error
    read = [each for each in read if each[0].file.suffix.lower() in C_FAMILY_SUFFIXES]
    compiled = {command.file for command, compiles in read if compiles}
    made_from = {absolute(c.folder / c.flags.output): c.file for c, _ in read if c.flags.output}
    return [
        _with_headers_for_pch(command if compiles else replace(command, program=""), made_from)
        for command, compiles in read
        if compiles or (is_source(command.file) and command.file not in compiled)
    ]


def _command(entry: _Entry, home: Path) -> tuple[CompileCommand, bool]:
    """The entry's command, and whether that is a compilation."""
    folder = absolute(home / entry.directory)
    file = absolute(folder / entry.file)
    words = list(_with_response_files(entry.arguments or _split(entry.command), folder))
    program, *words = _without_launchers(words) or [""]
    inputs = {
        word: absolute(folder / word)
        for word in words
        if word[:1] != "-" and (word == entry.file or is_source(Path(word)))
    }
    inputs = {word: path for word, path in inputs.items() if path == file or os.path.isfile(path)}  # noqa: PTH113
    if inputs and file not in inputs.values():  # Bazel gives a header the command of a source.
        file = next(iter(inputs.values()))
    command = CompileCommand(file, folder, program, read_flags(words, {*inputs, str(file)}))
    says_so = command.names_gcc_or_clang or not {"-c", "/c", "-fsyntax-only"}.isdisjoint(words)
    return command, says_so and {"-cc1", "&&"}.isdisjoint(words)


def _with_headers_for_pch(
    command: CompileCommand, made_from: Mapping[Path, Path]
) -> CompileCommand:
    """A precompiled header was made from the installed release, so its source takes its place."""
    flags, folder = command.flags, command.folder
    folders = [folder, *(folder / each for each in flags.searched)]

    def source_of(header: str, outputs: Sequence[str]) -> str:
        if any(os.path.isfile(each / header) for each in folders):  # noqa: PTH113
            return header
        made = (made_from.get(absolute(each / output)) for each in folders for output in outputs)
        return str(next(filter(None, made), header))

    forced = [source_of(output.rpartition(".")[0], [output]) for output in flags.precompiled]
    forced += [source_of(header, [f"{header}.gch", f"{header}.pch"]) for header in flags.forced]
    return replace(command, flags=flags._replace(forced=tuple(dict.fromkeys(forced))))


def _name_of(program: str) -> str:
    return PureWindowsPath(program).name.lower().removesuffix(".exe")


def _without_launchers(words: Sequence[str]) -> Sequence[str]:
    """From the compiler on, for `ccache g++` and `cmake -E env A=1 g++`."""
    while len(words) > 1:
        if tuple(words[1:3]) == ("-E", "env"):
            words = words[3:]
        elif _name_of(words[0]) in _LAUNCHERS or _ASSIGNMENT.match(words[0]):
            words = words[1:]
        else:
            break
    return words


def _split(command: str) -> list[str]:
    # shlex takes a millisecond for a long command, and a database holds thousands.
    is_plain = not any(mark in command for mark in "\"'\\")
    return command.split() if is_plain else shlex.split(command, posix=os.name != "nt")


def _with_response_files(
    words: Sequence[str], folder: Path, opened: tuple[str, ...] = ()
) -> Iterator[str]:
    """The words, with each `@file` replaced by the words in that file, if it can be read."""
    for word in words:
        if not word.startswith("@") or word in opened or word.endswith(".modmap"):
            yield word
            continue
        try:
            inner = _split((folder / word[1:]).read_text("utf-8-sig", "surrogateescape"))
        except (OSError, ValueError):
            yield word
        else:
            yield from _with_response_files(inner, folder, (*opened, word))
