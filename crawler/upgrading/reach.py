"""Follows the user's includes to the library without a compiler, and so under every `#if`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.directives import Form, IncludeDirective
from crawler.upgrading.commands import CompileCommand, place_of
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.project import Project


class LibraryInclude(NamedTuple):
    """An include of the library."""

    file: Path
    include: IncludeDirective
    path: str
    """The header's listed path."""
    is_sure: bool
    """No `#if` stands on the way to it."""


@dataclass
class UnitReach:
    """What one command's includes lead to."""

    files: set[Path] = field(default_factory=set)
    """The user's."""
    entries: list[LibraryInclude] = field(default_factory=list)
    unlisted: set[str] = field(default_factory=set)
    """The spellings of the library's files on disk that its site does not list."""
    outside: set[str] = field(default_factory=set)
    """The spellings of all other includes."""


async def reach_of(
    command: CompileCommand, project: Project, installed: InstalledCopy
) -> UnitReach:
    """Every file that an include could find is followed, so that `#include_next` loses none."""
    folders = [command.folder / folder for folder in command.flags.searched]
    pending = [(place_of(command.file), True)]
    for header in command.flags.forced:
        pending += ((file, True) for file in _found(header, [command.folder, *folders]))
    reach, seen = UnitReach(), set[tuple[Path, bool]]()
    for file, is_sure in pending:
        if (file, True) in seen or (file, is_sure) in seen:
            continue
        seen.add((file, is_sure))
        reach.files.add(file)
        for include in project.source(file).includes:
            is_taken = is_sure and not include.condition
            near = [file.parent] if include.form is Form.QUOTES else []
            found = _found(include.spelled, [*near, *folders])
            await installed.locate(found)
            theirs = [each for each in found if installed.holds(each)]
            pending += ((each, is_taken) for each in found if each not in theirs)
            path = next(filter(None, map(installed.headers.get, theirs)), None)
            if theirs and not path:
                reach.unlisted.add(include.spelled)
            if path is None and (not found or include.keyword == "#include_next"):
                listed = await installed.release.look_up(include.spelled)
                path = listed[0] if listed else None
            if path:
                reach.entries.append(LibraryInclude(file, include, path, is_taken))
            elif not found:
                reach.outside.add(include.spelled)
    return reach


def _found(spelled: str, folders: Sequence[Path]) -> list[Path]:
    paths = (folder / spelled for folder in folders)
    return list(dict.fromkeys(place_of(path) for path in paths if os.path.isfile(path)))  # noqa: PTH113
