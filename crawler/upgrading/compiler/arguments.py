"""Turns a build's command into one that only checks the syntax, and writes nothing."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from crawler.upgrading.project.paths import absolute

_LAUNCHERS = frozenset({"buildcache", "ccache", "distcc", "env", "icecc", "icerun", "sccache"})
_ASSIGNMENT = re.compile(r"\w+=")
_WITH_VALUE = frozenset(
    """-o --output -MF -MT -MQ -MJ -aux-info -dumpbase -dumpbase-ext -dumpdir -dependency-file
    -dependency-dot -serialize-diagnostics --serialize-diagnostics -index-store-path
    -index-unit-output-path -gen-cdb-fragment-path -include --include -include-pch
    -Xlinker""".split()  # noqa: SIM905
)
_DROPPED = re.compile(
    r"""
    # They say what to make, or write files of their own.
      -[cSEHv]$ | -- $ | -o(?!bj) | --output= | -M | -Wp,-M | -W[al], | --?save-(?:temps|stats)
    | --?coverage | --analyze | --precompile | -emit- | -gsplit-dwarf | -aux-info | -time | -dump
    | -f(?:dump-|time-|stack-usage|callgraph-info|opt-info|test-coverage|profile-(?:arcs|note))
    | -f(?:save-optimization-record|optimization-record|crash-diagnostics|proc-stat|compare-debug)
    # They use headers that were compiled ahead, from the installed release.
    | -include | --include= | -f(?:no-)?pch | -Winvalid-pch | @.*\.modmap$
    | -f(?:cxx-|implicit-|prebuilt-)?module | -fdeps-
    # They change how errors are printed, or how many.
    | -f(?:no-)?(?:color-|ansi-|caret-)?diagnostics | -fno-show- | -Wfatal-errors
    | -f(?:message-length|max-errors|error-limit|ansi-escape|(?:template|macro)-backtrace)
    """,
    re.VERBOSE,
)
_TARGET_WITH_VALUE = ("--sysroot", "-isysroot", "-target", "-arch", "-B", "-specs")
_TARGET = (*_TARGET_WITH_VALUE, "--target", "--gcc-", "-nostd", "-stdlib", "-m32", "-m64", "-mcpu")


def program_name(program: str) -> str:
    return PureWindowsPath(program).name.lower().removesuffix(".exe")


def without_launchers(arguments: Sequence[str]) -> Sequence[str]:
    """From the compiler on, for `ccache g++` and `cmake -E env A=1 g++`."""
    while len(arguments) > 1:
        if tuple(arguments[1:3]) == ("-E", "env"):
            arguments = arguments[3:]
        elif program_name(arguments[0]) in _LAUNCHERS or _ASSIGNMENT.match(arguments[0]):
            arguments = arguments[1:]
        else:
            break
    return arguments


def checking_flags(flags: Sequence[str], file: Path, folder: Path) -> list[str]:
    """The flags that decide whether `file` compiles, without the file and its `-include`s."""
    kept = []
    options = _options(flags)
    for wrapper, word in options:
        if word in _WITH_VALUE:
            next(options, None)
        elif not _DROPPED.match(word) and (word[:1] == "-" or absolute(folder / word) != file):
            kept += [*wrapper, word]
    return kept


def _options(flags: Sequence[str]) -> Iterator[tuple[list[str], str]]:
    """Each word, with the `-Xclang` that passes it on."""
    words = iter(flags)
    for word in words:
        yield ([word], next(words, "")) if word in ("-Xclang", "-Xpreprocessor") else ([], word)


def target_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """Those that change the compiler's default include folders."""
    pairs = zip(["", *flags], flags, strict=False)
    return tuple(
        word for last, word in pairs if word.startswith(_TARGET) or last in _TARGET_WITH_VALUE
    )
