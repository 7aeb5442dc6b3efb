"""Reads and writes the published folder, which may also hold files that are not ours."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from crawler.errors import CrawlError, UsageError
from crawler.files import read_file, write_atomically
from crawler.tracker.html.addresses import INDEX, folder_name
from crawler.tracker.records import LibraryRecord

# Each of our pages ends in this mark. A list of them could be out of date after a killed run.
_MARK = b"\n<!-- Written by `crawl publish`, which will replace it. -->\n"
_STORE_FOLDER = ".doxycrawl"
_RECORD = "library.json"
_STORED_ITEM = re.compile(r"[0-9a-f]{32}\.json")


class PublishedFolder:
    """Writes a page only if it differs, and never over a file that something else wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: set[str] = set()
        """The pages that were changed, relative to `path`."""

    def has(self, name: str) -> bool:
        """Return whether `name` is a page that we wrote."""
        path = self.path / name
        if os.path.islink(path) or not os.path.isfile(path):  # noqa: PTH113, PTH114
            return False
        with suppress(OSError), path.open("rb") as stream:
            stream.seek(-min(2 * len(_MARK), path.stat().st_size), os.SEEK_END)
            return stream.read().rstrip().endswith(_MARK.strip())  # Git may change line ends.
        return False

    def check_free(self, name: str) -> None:
        """Raise an error if `name` exists and is not a page that we wrote."""
        if self._is_foreign(name):
            raise UsageError(
                f"{self.path / name} was not written by doxycrawl, so it is left as it is. "
                "Move it away, or publish into another folder."
            )

    def write(self, name: str, text: str) -> None:
        self.check_free(name)
        if _write_if_different(self.path / name, text.encode() + _MARK):
            self.written.add(name)

    def read(self, name: str) -> str:
        """Return one of our pages as it was given to `write`, without the mark."""
        content = read_file(self.path / name).replace(b"\r\n", b"\n")
        return content.rpartition(_MARK.rstrip())[0].decode(errors="replace")

    def libraries(self) -> list[LibraryRecord]:
        paths = self.path.glob(f"*/{_STORE_FOLDER}/{_RECORD}")
        return [_read_library(path) for path in sorted(paths)]

    def free_folder(self, title: str, libraries: Collection[LibraryRecord]) -> str:
        """Return an unused folder name for a new library."""
        taken = {library.folder for library in libraries}
        name = first = folder_name(title)
        number = 1
        while name in taken or not self._may_hold_library(name):
            number += 1
            name = f"{first}-{number}"
        return name

    def _is_foreign(self, name: str) -> bool:
        return os.path.lexists(self.path / name) and not self.has(name)

    def _may_hold_library(self, name: str) -> bool:
        path = self.path / name
        if path.is_dir() and not path.is_symlink():
            return not self._is_foreign(f"{name}/{INDEX}")
        return not os.path.lexists(path)


class LibraryStore:
    """A library's hidden folder: its record, and the JSON items that later runs reuse, by key.

    The site works without this folder, but only here are earlier moves recorded. The items are
    the explorer's parts, and a copy of each moving version with the text of its public headers.
    """

    def __init__(self, folder: PublishedFolder, library: LibraryRecord) -> None:
        self._path = folder.path / library.folder / _STORE_FOLDER
        self._library = library

    def save_record(self) -> None:
        _write_if_different(self._path / _RECORD, msgspec.json.encode(self._library))

    def read(self, key: str) -> bytes | None:
        """Return a stored item, or None if it is missing or damaged."""
        with suppress(OSError, ValueError):
            content = (self._path / f"{key}.json").read_bytes()
            msgspec.json.decode(content, type=msgspec.Raw)
            return content
        return None

    def read_or_make(self, key: str, make: Callable[[], bytes]) -> bytes:
        """Return a stored item. If there is none, store the result of `make` first."""
        if (content := self.read(key)) is None:
            content = make()
            write_atomically(self._path / f"{key}.json", content)
        return content

    def drop_all_but(self, keys: Collection[str]) -> None:
        for path in self._path.glob("*.json"):
            if _STORED_ITEM.fullmatch(path.name) and path.stem not in keys:
                with suppress(OSError):  # An item that stays only takes up room.
                    path.unlink()


def _read_library(path: Path) -> LibraryRecord:
    try:
        library = msgspec.json.decode(read_file(path), type=LibraryRecord)
    except ValueError as error:
        raise CrawlError(
            f"{path} is damaged ({error}). Restore it, or delete it to publish this library "
            "anew, without the earlier moves of its versions."
        ) from error
    library.folder = path.parents[1].name
    return library


def _write_if_different(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            return False
    write_atomically(path, content)
    return True
