"""A copy of the user's disk that is made of links, and in which some files are other ones."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from crawler.errors import CrawlError

Replacement = bytes | Path | None
"""A file's content, or the file to link to, or None for a file that does not exist."""
_PRECOMPILED = (".gch", ".pch")


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CrawlError(
            f"Cannot write in the temporary folder {folder}: {error.strerror}. "
            "Free some space, or set TMPDIR to another folder."
        ) from error


class Mirror:
    """`/usr/include/a.h` is `HOME/disk/usr/include/a.h`. Nothing outside `HOME` is written to."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._disk = home / "disk"
        self._resolved = cache(os.path.realpath)

    def build(self, folders: Iterable[Path], replaced: Mapping[Path, Replacement]) -> None:
        """Each of `folders` becomes a real folder of links, so that `..` in it stays inside.

        Neither they nor the folders of the `replaced` files may have a link in their paths.
        """
        wanted = {*folders, *(file.parent for file in replaced)}
        opened = {str(above) for folder in wanted for above in (folder, *folder.parents)}
        ours = opened | set(map(str, replaced))
        with writing_in(self.home):
            # The links come last, so that nothing can be written through one, even where the
            # file system takes two names that differ in case for the same.
            for folder in opened:
                os.makedirs(f"{self._disk}{folder}", exist_ok=True)  # noqa: PTH103
            links = {file: new for file, new in replaced.items() if isinstance(new, Path)}
            for file, content in replaced.items():
                if isinstance(content, bytes) and str(file) not in opened:
                    self.path(file).write_bytes(content)
            for file, target in links.items():
                _link(str(target), str(self.path(file)))
            for entry in (entry for folder in opened for entry in _entries(folder)):
                if not (entry.path in ours or entry.name.endswith(_PRECOMPILED)):
                    real = self._resolved(entry.path) if entry.is_symlink() else entry.path
                    _link(
                        f"{self._disk}{real}" if real in ours else real, f"{self._disk}{entry.path}"
                    )

    def path(self, real: Path) -> Path:
        return Path(f"{self._disk}{self._resolved(real.parent)}", real.name)

    def locate(self, spelled: str, folder: Path) -> tuple[Path, bool]:
        """The file that a compiler in `folder` means, and whether it got there through our folders.

        For a file in the mirror, it is the path of the original.
        """
        above, name = os.path.split(os.path.join(self.path(folder), spelled))  # noqa: PTH118
        above = self._resolved(above)
        is_inside = f"{above}/".startswith(f"{self._disk}/")
        return Path(above.removeprefix(str(self._disk)) or "/", name), is_inside


def _link(target: str, name: str) -> None:
    with suppress(FileExistsError):
        os.symlink(target, name)  # noqa: PTH211


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """A folder that only the mirror has, or that may not be listed, has none."""
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []
