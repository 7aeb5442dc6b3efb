"""Follows the user's includes to the library without a compiler, and so under every `#if`.

The quick look rests on this. `Build` needs it only where a missing header has stopped the
preprocessor before it could say what a command reads.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.directives import Form, IncludeDirective
from crawler.upgrading.commands import CompileCommand, resolve_parent
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.project import Project


class LibraryInclude(NamedTuple):
    """A directive in a file of the user's that includes a header of the library."""

    file: Path
    directive: IncludeDirective
    path: str
    """The header's listed path."""
    is_unconditional: bool
    """Whether the compiled file leads to the directive without passing any `#if`."""


@dataclass
class CommandReach:
    """All that the includes of one command lead to, up to the library's first headers."""

    files: set[Path] = field(default_factory=set)
    """The files on disk that are reached, and are not the library's."""
    library_includes: list[LibraryInclude] = field(default_factory=list)
    unlisted: set[str] = field(default_factory=set)
    """The spellings of the library's files on disk that its site does not list."""
    external: set[str] = field(default_factory=set)
    """The spellings of the includes that find neither a file nor a listed header."""


async def reach_of(
    command: CompileCommand, project: Project, installed: InstalledCopy
) -> CommandReach:
    """Follow a command's includes through the folders that its flags name.

    Every file that an include could find is followed, so that `#include_next` loses none.
    """
    folders = [command.folder / folder for folder in command.flags.searched]
    pending = [(resolve_parent(command.file), True)]
    for header in command.flags.forced:
        pending += ((file, True) for file in _find_all(header, [command.folder, *folders]))
    reach = CommandReach()
    seen: set[tuple[Path, bool]] = set()
    for file, is_unconditional in pending:  # The list grows as it is read.
        if (file, True) in seen or (file, is_unconditional) in seen:
            continue
        seen.add((file, is_unconditional))
        reach.files.add(file)
        for include in project.source(file).includes:
            is_always_read = is_unconditional and not include.condition
            own_folder = [file.parent] if include.form is Form.QUOTES else []
            found = _find_all(include.spelled, [*own_folder, *folders])
            await installed.locate(found)
            in_library = list(filter(installed.contains, found))
            pending += ((target, is_always_read) for target in found if target not in in_library)
            path = next(filter(None, map(installed.headers.get, in_library)), None)
            if in_library and not path:
                reach.unlisted.add(include.spelled)
            if path is None and (not found or include.keyword == "#include_next"):
                listed = await installed.release.look_up(include.spelled)
                path = listed.path if listed else None
            if path:
                reach.library_includes.append(LibraryInclude(file, include, path, is_always_read))
            elif not found:
                reach.external.add(include.spelled)
    return reach


def _find_all(spelled: str, folders: Sequence[Path]) -> list[Path]:
    """Return every file that a spelling names in some of the folders, in their order."""
    files = filter(os.path.isfile, (folder / spelled for folder in folders))
    return list(dict.fromkeys(map(resolve_parent, files)))
