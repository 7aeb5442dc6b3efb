"""A JSON compilation database: which files are compiled, and where their includes are sought."""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from crawler.errors import UsageError
from crawler.files import read_file

# Longest first, since a value may follow its flag without a space.
_FLAGS = ("-idirafter", "-include", "-imacros", "-isystem", "-iquote", "-I", "-D", "-U")
_MSVC_FLAGS = {"/external:I": "-isystem", "/FI": "-include", "/I": "-I", "/D": "-D", "/U": "-U"}


@dataclass(frozen=True)
class Flags:
    """What a command line says about the preprocessor."""

    folder: Path
    quoted: tuple[Path, ...] = ()
    searched: tuple[Path, ...] = ()
    system: tuple[Path, ...] = ()
    forced: tuple[str, ...] = ()
    defines: Mapping[str, str | None] = field(default_factory=dict)


class _Entry(msgspec.Struct):
    """One compilation."""

    directory: str
    file: str
    arguments: list[str] | None = None
    command: str = ""


def read_compile_commands(path: Path) -> dict[Path, Flags]:
    """Each compiled file, by its absolute path. Of several commands for a file, the first."""
    commands: dict[Path, Flags] = {}
    try:
        text = read_file(path).decode("utf-8-sig", "surrogateescape")
        for entry in msgspec.json.decode(text, type=list[_Entry]):
            folder = path.parent.absolute() / entry.directory
            words = entry.arguments or _split(entry.command)
            commands.setdefault(absolute(folder / entry.file), _flags(words, folder))
    except ValueError as error:
        raise UsageError(
            f"{path} is not a compilation database: {error}. "
            "Give a compile_commands.json, or the source folders themselves."
        ) from error
    return commands


def absolute(path: Path) -> Path:
    """Without `..`, but with its links left as they are, so that it reads as the user knows it."""
    return Path(os.path.normpath(path.absolute()))


def _split(command: str) -> list[str]:
    needs_a_shell = any(mark in command for mark in "\"'\\")
    return shlex.split(command, posix=os.name != "nt") if needs_a_shell else command.split()


def _flags(words: list[str], folder: Path) -> Flags:
    values: dict[str, list[str]] = {flag: [] for flag in _FLAGS}
    defines: dict[str, str | None] = {}
    for flag, value in _options(words, folder):
        values[flag].append(value)
        if flag in ("-D", "-U"):
            name, has_body, body = value.partition("=")
            defines[name] = None if flag == "-U" else body if has_body else "1"

    def folders(*flags: str) -> tuple[Path, ...]:
        return tuple(absolute(folder / value) for flag in flags for value in values[flag])

    forced = (*values["-imacros"], *values["-include"])
    system = folders("-isystem", "-idirafter")
    return Flags(folder, folders("-iquote"), folders("-I"), system, forced, defines)


def _options(words: list[str], folder: Path) -> Iterator[tuple[str, str]]:
    is_msvc = bool(words) and Path(words[0]).stem.lower() in ("cl", "clang-cl")
    spellings = {flag: flag for flag in _FLAGS} | (_MSVC_FLAGS if is_msvc else {})
    rest = (word for word in _with_response_files(words[1:], folder) if word != "-Xclang")
    for word in rest:
        spelled = next((spelled for spelled in spellings if word.startswith(spelled)), None)
        if spelled and word != "-include-pch":
            yield spellings[spelled], word.removeprefix(spelled) or next(rest, "")


def _with_response_files(words: list[str], folder: Path) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and (folder / word[1:]).is_file():
            yield from _split(os.fsdecode(read_file(folder / word[1:])))
        else:
            yield word
