"""Reads the selected files, and the headers on disk that they include."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crawler.cpp.directives import Form, IncludeDirective, scan_directives
from crawler.errors import UsageError
from crawler.upgrading.project.find import SOURCE_SUFFIXES, Selection
from crawler.upgrading.project.flags import Flags
from crawler.upgrading.project.search import IncludeSearch
from crawler.upgrading.project.text import SourceText
from crawler.upgrading.project.user_files import FORCED, Included, UserFile
from crawler.upgrading.project.vendored import Vendored


@dataclass(frozen=True)
class UserCode:
    """The files, and where each of them is."""

    files: list[UserFile]
    paths: dict[str, Path]
    """By the path that a finding shows."""


def read_user_code(
    selection: Selection, vendored: Vendored, edited: Mapping[Path, SourceText]
) -> UserCode:
    """`edited` stands in for what is on disk."""
    reader = _Reader(selection, vendored)
    for path, commands in selection.files.items():
        if not vendored.holds(path):
            reader.number(path, commands[0].flags if commands else None, is_own=True)
    if not reader.queue:
        raise UsageError(
            f"{selection.shown(vendored.roots[0])} is part of the library itself. "
            "Give the code that uses it."
        )
    # Reading a file adds its headers to the queue.
    files = [reader.read(*entry, edited) for entry in reader.queue]
    paths = {file.path: entry[0] for file, entry in zip(files, reader.queue, strict=True)}
    return UserCode(files, paths)


class _Reader:
    """Numbers each file once. A header is searched with the flags of its first includer."""

    def __init__(self, selection: Selection, vendored: Vendored) -> None:
        self.queue: list[tuple[Path, Flags | None, bool]] = []
        self._selection = selection
        self._vendored = vendored
        self._search = IncludeSearch(selection)
        self._numbers: dict[Path, int] = {}
        self._numbers_by_target: dict[Path, int] = {}

    def number(self, path: Path, flags: Flags | None, *, is_own: bool) -> int:
        if path not in self._numbers:
            self._numbers[path] = self._numbers_by_target.setdefault(
                path.resolve(), len(self.queue)
            )
            if self._numbers[path] == len(self.queue):
                self.queue.append((path, flags, is_own))
        return self._numbers[path]

    def read(
        self, path: Path, flags: Flags | None, is_own: bool, edited: Mapping[Path, SourceText]
    ) -> UserFile:
        text = (edited.get(path) or SourceText.read(path)).plain()
        directives = scan_directives(text)
        own_flags = next((each.flags for each in self._selection.files.get(path, ())), None)
        includes = [
            self._included(_forced(name), own_flags.folder, own_flags)
            for name in (own_flags.forced if own_flags else ())
            if own_flags
        ]
        includes += [self._included(each, path.parent, flags) for each in directives.includes]
        return UserFile(
            self._selection.shown(path),
            text,
            directives,
            tuple(includes),
            is_source=bool(own_flags) or path.suffix.lower() in SOURCE_SUFFIXES,
            is_checked=is_own,
            defines=own_flags.defines if own_flags else {},
            has_command=bool(own_flags),
            unknown_flag=flags.unknown if flags else None,
        )

    def _included(self, directive: IncludeDirective, folder: Path, flags: Flags | None) -> Included:
        path = self._search.find(directive, folder, flags)
        if path is None:
            return Included(directive)
        if path in self._numbers:
            return Included(directive, self._numbers[path])
        if original := self._vendored.original_of(path):
            return Included(directive, copy_of=original)
        if self._vendored.holds(path):
            return Included(directive)
        return Included(directive, self.number(path, flags, is_own=self._is_own(path, flags)))

    def _is_own(self, path: Path, flags: Flags | None) -> bool:
        """Whether a header that no argument names is the user's to mend."""
        selection = self._selection
        if selection.is_excluded(path) or selection.is_hidden(path):
            return False
        if flags is None:
            return True
        is_system = any(path.is_relative_to(folder) for folder in flags.system)
        return not is_system and any(path.is_relative_to(home) for home in selection.homes)


def _forced(name: str) -> IncludeDirective:
    return IncludeDirective(FORCED, FORCED, name, Form.QUOTES, None)
