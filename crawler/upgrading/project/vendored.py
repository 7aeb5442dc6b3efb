"""Finds a copy of the library among the user's files."""

import re
from functools import cache
from pathlib import Path

from crawler.upgrading.project.copies import Copies
from crawler.upgrading.project.find import Selection
from crawler.upgrading.project.sources import Sources

VENDOR_FOLDER = re.compile(r"(?i)(?:3rd|third)[-_]?party|_?deps|extern(?:al)?s?|vendor(?:ed)?")


class Vendored:
    """The copied files, and the folders that hold the rest of the library's tree."""

    def __init__(self, selection: Selection, copies: Copies, sources: Sources) -> None:
        self._sources = sources
        self._selection = selection
        self._copies = copies
        self._siblings = cache(lambda folder: {path.name for path in folder.iterdir()})
        self.original_of = cache(self._original_of)
        copied = [path for path in selection.files if self.original_of(path)]
        self._stems = {path.with_suffix("") for path in copied}
        self.roots = sorted({self._root(path) or path for path in copied})
        """Each a folder, or a file that lies among the user's own."""
        self._roots = set(self.roots)

    def holds(self, path: Path) -> bool:
        return path.with_suffix("") in self._stems or not self._roots.isdisjoint(path.parents)

    def _original_of(self, path: Path) -> str | None:
        if not self._copies.has_namesake(path.name):
            return None
        text = self._sources.analysed(path).plain()
        return self._copies.original_of(path.as_posix(), text, self._siblings(path.parent))

    def _root(self, path: Path) -> Path | None:
        """The highest folder below an argument that is named for the library."""
        homes = self._selection.homes
        for folder in list(path.parents)[:4][::-1]:
            is_inside = any(folder != home and folder.is_relative_to(home) for home in homes)
            is_vendored = VENDOR_FOLDER.fullmatch(folder.parent.name)
            if is_inside and (is_vendored or self._copies.is_named_for_library(folder.name)):
                return folder
        return None
