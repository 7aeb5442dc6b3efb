"""A temporary copy of the user's disk that is made of links, with some files replaced or removed.

Putting a release's headers in front of the installed ones would not do: a removed header would
still be found, and a quoted include would find its old sibling. In a mirror, neither exists.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from crawler.errors import CrawlError

Replacement = bytes | Path | None
"""What a mirror has in a file's place: new content, a link to another file, or None for no file."""
_PRECOMPILED = (".gch", ".pch")
"""Precompiled headers are left out of a mirror, since they hold the installed release."""


class Mirror:
    """A mirror below the folder `home`, where `/usr/include/a.h` is `home/disk/usr/include/a.h`.

    Nothing outside `home` is written to.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self._disk = home / "disk"
        self._realpath = cache(os.path.realpath)

    def build(self, folders: Iterable[Path], replaced: Mapping[Path, Replacement]) -> None:
        """Create the mirror, with the `replaced` files in place of those on disk.

        Each of `folders` becomes a real folder of links, so that `..` in it stays in the mirror.
        Neither they nor the folders of the `replaced` files may have a link in their paths.
        """
        wanted = {*folders, *(file.parent for file in replaced)}
        real_folders = {str(above) for folder in wanted for above in (folder, *folder.parents)}
        mirrored = real_folders | set(map(str, replaced))
        with reporting_write_errors(self.home):
            # The links come last, so that nothing can be written through one, even where the
            # file system takes two names that differ in case for the same.
            for folder in real_folders:
                os.makedirs(f"{self._disk}{folder}", exist_ok=True)  # noqa: PTH103
            for file, content in replaced.items():
                if isinstance(content, bytes) and str(file) not in real_folders:
                    self.path(file).write_bytes(content)
            for file, target in replaced.items():
                if isinstance(target, Path):
                    _link(str(target), str(self.path(file)))
            for folder in real_folders:
                self._link_entries(folder, mirrored)

    def path(self, original: Path) -> Path:
        """Return the path in the mirror of a file or folder on disk."""
        return Path(f"{self._disk}{self._realpath(original.parent)}", original.name)

    def locate(self, spelled: str, folder: Path) -> tuple[Path, bool]:
        """Return the file that a compiler's path means, and whether it was read in the mirror.

        `folder` is the original of the compiler's working directory. For a file in the mirror, the
        path of its original is returned.
        """
        above, name = os.path.split(os.path.join(self.path(folder), spelled))  # noqa: PTH118
        above = self._realpath(above)
        is_inside = f"{above}/".startswith(f"{self._disk}/")
        return Path(above.removeprefix(str(self._disk)) or "/", name), is_inside

    def _link_entries(self, folder: str, mirrored: set[str]) -> None:
        """Link each entry of a folder on disk, except the `mirrored` ones, which the mirror has."""
        for entry in _entries(folder):
            if entry.path in mirrored or entry.name.endswith(_PRECOMPILED):
                continue
            target = self._realpath(entry.path) if entry.is_symlink() else entry.path
            if target in mirrored:
                target = f"{self._disk}{target}"
            _link(target, f"{self._disk}{entry.path}")


@contextmanager
def reporting_write_errors(folder: Path) -> Iterator[None]:
    """Turn an `OSError` into a `CrawlError` that names the temporary folder."""
    try:
        yield
    except OSError as error:
        raise CrawlError(
            f"Cannot write in the temporary folder {folder}: {error.strerror}. "
            "Free some space, or set TMPDIR to another folder."
        ) from error


def _link(target: str, name: str) -> None:
    with suppress(FileExistsError):
        os.symlink(target, name)  # noqa: PTH211


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Return a folder's entries, or none if it exists only in the mirror or cannot be listed."""
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []
