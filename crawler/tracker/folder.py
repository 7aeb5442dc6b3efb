"""The published folder, which may hold other people's files too."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from crawler.errors import CrawlError, UsageError
from crawler.files import read_file, write_atomically
from crawler.tracker.html.addresses import INDEX, folder_name
from crawler.tracker.html.records import LibraryRecord

# Each page vouches for itself. A list of our files could lag behind them in a killed run.
_MARK = b"\n<!-- Written by `crawl publish`, which will replace it. -->\n"
_OWN = ".doxycrawl"
_RECORD = "library.json"
_PART = re.compile(r"[0-9a-f]{32}\.json")


class PublishedFolder:
    """Writes a page only if it differs, and never over a file that something else wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: set[str] = set()

    def has(self, name: str) -> bool:
        """Whether there is a page of ours by this name."""
        path = self.path / name
        if os.path.islink(path) or not os.path.isfile(path):  # noqa: PTH113, PTH114
            return False
        with suppress(OSError), path.open("rb") as stream:
            stream.seek(-min(2 * len(_MARK), path.stat().st_size), os.SEEK_END)
            return stream.read().rstrip().endswith(_MARK.strip())  # Git may change line ends.
        return False

    def is_taken(self, name: str) -> bool:
        return os.path.lexists(self.path / name) and not self.has(name)

    def check_free(self, name: str) -> None:
        if self.is_taken(name):
            raise UsageError(
                f"{self.path / name} was not written by doxycrawl, so it is left as it is. "
                "Move it away, or publish into another folder."
            )

    def write(self, name: str, text: str) -> None:
        self.check_free(name)
        if _write_if_different(self.path / name, text.encode() + _MARK):
            self.written.add(name)

    def read(self, name: str) -> str:
        """A page of ours, as it was given to `write`."""
        content = read_file(self.path / name).replace(b"\r\n", b"\n")
        return content.rpartition(_MARK.rstrip())[0].decode(errors="replace")

    def libraries(self) -> list[LibraryRecord]:
        return [_read_library(path) for path in sorted(self.path.glob(f"*/{_OWN}/{_RECORD}"))]

    def free_folder(self, title: str, libraries: Collection[LibraryRecord]) -> str:
        taken = {library.folder for library in libraries}
        name = first = folder_name(title)
        number = 1
        while name in taken or not self._may_hold_library(name):
            number += 1
            name = f"{first}-{number}"
        return name

    def _may_hold_library(self, name: str) -> bool:
        path = self.path / name
        is_folder = path.is_dir() and not path.is_symlink()
        return not self.is_taken(f"{name}/{INDEX}") if is_folder else not os.path.lexists(path)


class LibraryStore:
    """A library's record, and the pieces of work that later runs reuse, in a hidden folder."""

    def __init__(self, folder: PublishedFolder, library: LibraryRecord) -> None:
        self._path = folder.path / library.folder / _OWN

    def save(self, library: LibraryRecord) -> None:
        _write_if_different(self._path / _RECORD, msgspec.json.encode(library))

    def read(self, key: str) -> bytes | None:
        """None if the piece is missing or damaged."""
        with suppress(OSError, ValueError):
            content = (self._path / f"{key}.json").read_bytes()
            msgspec.json.decode(content, type=msgspec.Raw)
            return content
        return None

    def keep(self, key: str, make: Callable[[], bytes]) -> bytes:
        if (content := self.read(key)) is None:
            write_atomically(self._path / f"{key}.json", content := make())
        return content

    def drop_all_but(self, keys: Collection[str]) -> None:
        for path in self._path.glob("*.json"):
            if _PART.fullmatch(path.name) and path.stem not in keys:
                with suppress(OSError):  # It only takes up room.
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
