"""Follows the user's includes to the library without a compiler, and so under every `#if`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.directives import Form, IncludeDirective
from crawler.upgrading.commands import CompileCommand
from crawler.upgrading.project import Project, place_of
from crawler.upgrading.release import Release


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
    outside: set[str] = field(default_factory=set)
    """The spellings of all other includes."""


async def reach_of(command: CompileCommand, project: Project, release: Release) -> UnitReach:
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
            originals = {each: await _original_of(each, project, release) for each in found}
            pending += ((each, is_taken) for each in found if not originals[each])
            path = next(filter(None, originals.values()), None)
            if path is None and (not found or include.keyword == "#include_next"):
                listed = await release.look_up(include.spelled)
                path = listed[0] if listed else None
            if path:
                reach.entries.append(LibraryInclude(file, include, path, is_taken))
            elif not found:
                reach.outside.add(include.spelled)
    return reach


def _found(spelled: str, folders: Sequence[Path]) -> list[Path]:
    paths = (folder / spelled for folder in folders)
    return list(dict.fromkeys(place_of(path) for path in paths if os.path.isfile(path)))  # noqa: PTH113


async def _original_of(file: Path, project: Project, release: Release) -> str | None:
    """The listed header of which a file on disk is a copy."""
    paths = [path for path in release.paths.ending_in(file.name) if not release.is_aside(path)]
    await release.read(paths)
    for path in paths:
        listed = release.sources.get(path)
        if listed and listed.words:
            is_copy = listed.is_like(project.source(file))
        else:  # Only the path can tell.
            is_copy = f"/{path}".endswith(f"/{file.parent.name}/{file.name}")
        if is_copy:
            return path
    return None
