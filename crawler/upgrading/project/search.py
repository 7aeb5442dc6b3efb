"""Finds the file on disk that an include names, as the compiler would."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from crawler.cpp.directives import Form, IncludeDirective
from crawler.model.known_headers import is_platform_header
from crawler.model.listed_paths import ListedPaths
from crawler.upgrading.project.find import Selection
from crawler.upgrading.project.flags import Flags

_USUAL_FOLDERS = ("", "include", "inc", "src")
_FOLDERS_ABOVE = 2
"""How far above an argument a project's root may be."""


class IncludeSearch:
    """Without a command line to go by, it tries where projects keep their headers."""

    def __init__(self, selection: Selection) -> None:
        self._homes = selection.homes
        self._selected = ListedPaths(path.as_posix() for path in selection.files)
        self._under = cache(_file_under)
        self._usual = cache(self._usual_places)
        self._guess = cache(self._nearest)

    def find(self, directive: IncludeDirective, folder: Path, flags: Flags | None) -> Path | None:
        """`folder` is that of the includer."""
        if directive.form not in (Form.QUOTES, Form.BRACKETS):
            return None
        spelled = directive.spelled.replace("\\", "/")
        is_quoted = directive.form is Form.QUOTES and directive.keyword != "#include_next"
        places = [folder, *(flags.quoted if flags else ())] if is_quoted else []
        if flags:
            places += [*flags.searched, *flags.system]
        found = next(filter(None, (self._under(place, spelled) for place in places)), None)
        if found or flags or (is_platform_header(spelled) and not is_quoted):
            return found
        return self._guess(spelled, folder)

    def _nearest(self, spelled: str, folder: Path) -> Path | None:
        for place in self._usual(folder):
            if found := self._under(place, spelled):
                return found
        fitting = self._selected.ending_in(spelled)
        shared = [len(os.path.commonpath([path, folder])) for path in fitting]
        return Path(fitting[shared.index(max(shared))]) if fitting else None

    def _usual_places(self, folder: Path) -> list[Path]:
        places = (root / usual for root in self._roots(folder) for usual in _USUAL_FOLDERS)
        return [place for place in places if place.is_dir()]

    def _roots(self, folder: Path) -> Iterator[Path]:
        beyond = 0
        for root in (folder, *folder.parents):
            beyond += not any(root.is_relative_to(home) for home in self._homes)
            if beyond > _FOLDERS_ABOVE:
                return
            yield root
            if (root / ".git").exists():
                return


def _file_under(folder: Path, spelled: str) -> Path | None:
    path = os.path.normpath(f"{folder}/{spelled}" if spelled[0] != "/" else spelled)
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113 (Path raises on long names)
