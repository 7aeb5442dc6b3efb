"""Reads a JSON compilation database: which files are compiled, and by which commands."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import mslex

from crawler.errors import UsageError
from crawler.files import read_file
from crawler.upgrading.project.flags import Flags, read_flags
from crawler.upgrading.project.paths import absolute
from crawler.upgrading.project.text import SourceText

# A program such as `C:\VC\cl`, `cl.exe` or `"C:\Program Files\LLVM\bin\clang.exe"`.
_WINDOWS_PROGRAM = re.compile(r'(?i)\s*(?:"?[a-z]:[\\/]|(?:"[^"]*|\S*)\.exe\b|(?:clang-)?cl\s)')


@dataclass(frozen=True)
class CompileCommand:
    """One compilation of one file."""

    file: Path
    folder: Path
    """Where the command runs. Both paths are absolute."""
    arguments: tuple[str, ...]
    """From the compiler or its launcher on. Only an unreadable response file is left as `@name`."""
    flags: Flags


class _Entry(msgspec.Struct):
    """A command as the database spells it."""

    directory: str
    file: str
    arguments: list[str] | None = None
    command: str = ""


def read_compile_commands(path: Path) -> list[CompileCommand]:
    """Every command, in the database's order. A file may have several."""
    try:
        # Unlike msgspec, json takes the UTF-16 that PowerShell makes of `ninja -t compdb > file`.
        entries = msgspec.convert(json.loads(read_file(path)), list[_Entry])
        return [_command(entry, path.parent) for entry in entries]
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a compilation database: {error}. "
            "Give a compile_commands.json, or the source folders themselves."
        ) from error


def _command(entry: _Entry, home: Path) -> CompileCommand:
    line = f"{entry.arguments[0]} " if entry.arguments else entry.command
    is_windows = os.name == "nt" or bool(_WINDOWS_PROGRAM.match(line))
    directory, name = (
        each.replace("\\", "/") if is_windows else each for each in (entry.directory, entry.file)
    )
    folder = absolute(home / directory)
    words = entry.arguments or _split(entry.command, is_windows)
    arguments = tuple(_with_response_files(words, folder, is_windows))
    # To cl, a file such as /Users/me/a.cpp would otherwise read as the flag /U.
    options = [word for word in arguments if word != entry.file]
    flags = read_flags(options, folder, is_windows=is_windows)
    return CompileCommand(absolute(folder / name), folder, arguments, flags)


def _split(command: str, is_windows: bool) -> list[str]:
    if is_windows:
        return mslex.split(command, like_cmd=False, ucrt=True)
    # shlex takes a millisecond for a long command, and a database holds thousands.
    return shlex.split(command) if any(mark in command for mark in "\"'\\") else command.split()


def _with_response_files(
    words: Sequence[str], folder: Path, is_windows: bool, opened: tuple[str, ...] = ()
) -> Iterator[str]:
    """The words, with each `@file` replaced by the words in that file."""
    for word in words:
        if not word.startswith("@") or word in opened:
            yield word
            continue
        name = word[1:].replace("\\", "/") if is_windows else word[1:]
        try:
            inner = _split(SourceText.read(folder / name).plain().replace("\n", " "), is_windows)
        except (UsageError, ValueError):
            yield word
        else:
            yield from _with_response_files(inner, folder, is_windows, (*opened, word))
