"""Converts between a listed file's path and the ways to spell it in an `#include`."""

import posixpath
from collections.abc import Iterable

from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, ListedPaths, normal_spelling


class Spellings:
    """Resolves spellings among a site's paths as a compiler would, without its include path."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = ListedPaths(paths)

    def beside(self, spelled: str, includer: str) -> str | None:
        """Return the listed file that a spelling in quotes finds from its includer's folder."""
        path = posixpath.normpath(
            posixpath.join(posixpath.dirname(includer), spelled.replace("\\", "/"))
        )
        return path if path in self.paths else None

    def fitting(self, spelled: str) -> tuple[str, ...]:
        """Return the files that some include path would find. Several mean an ambiguity."""
        return self.paths.ending_in(spelled)

    def below_dropped_folders(self, spelled: str) -> tuple[str, str] | None:
        """Split a spelling into leading folders and a listed path, or return None.

        A file list may start below the folder that users name: `fmt/core.h` is listed as
        `core.h`. But `sys/time.h` looks the same beside a listed `time.h`, so it is no proof.
        """
        parts = normal_spelling(spelled).split("/")
        for count in range(1, len(parts)):
            if (path := "/".join(parts[count:])) in self.paths:
                return "/".join(parts[:count]), path
        return None

    @staticmethod
    def spelling_of(path: str) -> str:
        """Return how a user would usually spell a path: `lib/a.h` for `include/lib/a.h`."""
        *folders, name = path.split("/")
        for usual in (INCLUDE_FOLDERS, SOURCE_FOLDERS):
            roots = [depth for depth, folder in enumerate(folders) if folder.lower() in usual]
            if roots:
                return "/".join([*folders[roots[-1] + 1 :], name])
        return path
