"""Sorts the flags of GCC and Clang by what a check must do with them."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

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
