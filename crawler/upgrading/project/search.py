"""Finds the file on disk that an include names, as the compiler would."""

import os
from collections.abc import Iterator, Sequence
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

    def find(self, directive: IncludeDirective, includer: Path, flags: Flags | None) -> Path | None:
        if directive.form not in (Form.QUOTES, Form.BRACKETS):
            return None
        spelled, is_quoted = directive.spelled.replace("\\", "/"), directive.form is Form.QUOTES
        places = (*(flags.quoted * is_quoted), *flags.searched, *flags.system) if flags else ()
        if directive.keyword == "#include_next":
            return self._first(_after_home_of(includer, spelled, places), spelled)
        found = self._first((includer.parent, *places) if is_quoted else places, spelled)
        if found or flags or (is_platform_header(spelled) and not is_quoted):
            return found
        return self._guess(spelled, includer.parent)

    def find_forced(self, name: str, flags: Flags) -> Path | None:
        """The file of `-include name`, which is first sought where the command runs."""
        return self._first((flags.folder, *flags.quoted, *flags.searched, *flags.system), name)

    def _first(self, places: Sequence[Path], spelled: str) -> Path | None:
        return next(filter(None, (self._under(place, spelled) for place in places)), None)

    def _nearest(self, spelled: str, folder: Path) -> Path | None:
        for place in self._usual(folder):
            if found := self._under(place, spelled):
                return found
        fitting = self._selected.ending_in(spelled)
        above = {folder, *folder.parents}
        return max(map(Path, fitting), key=lambda p: len(above & {*p.parents}), default=None)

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


def _after_home_of(includer: Path, spelled: str, places: Sequence[Path]) -> Sequence[Path]:
    """Where `#include_next` searches: after the folder in which its own file was found."""
    homes = [place for place in places if includer.is_relative_to(place)]
    home = max(homes, key=lambda h: (h / spelled == includer, len(h.parts)), default=None)
    return places[places.index(home) + 1 :] if home else places


def _file_under(folder: Path, spelled: str) -> Path | None:
    path = os.path.normpath(os.path.join(folder, spelled))  # noqa: PTH118 (a Path is slower)
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113 (Path raises on long names)
