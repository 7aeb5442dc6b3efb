"""The texts of the user's files. Each is read once, so that an edit fits what was analysed."""

from functools import cache
from pathlib import Path

from crawler.cpp.directives import Directives, scan_directives
from crawler.upgrading.project.text import SourceText


class Sources:
    """The files as they were on disk, and the edits that stand in for some of them."""

    def __init__(self) -> None:
        self.analysed = cache(SourceText.read)
        self.edited: dict[Path, SourceText] = {}
        self._scanned = cache(_scan)

    def current(self, path: Path) -> SourceText:
        return self.edited.get(path) or self.analysed(path)

    def scanned(self, path: Path) -> tuple[str, Directives]:
        """The current text with plain line ends, and its directives."""
        return self._scanned(self.current(path))


def _scan(source: SourceText) -> tuple[str, Directives]:
    text = source.plain()
    return text, scan_directives(text)
