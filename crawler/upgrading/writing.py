"""Writes edited files so that nothing is lost, whatever fails or interrupts."""

import asyncio
import logging
import os
import stat
import tempfile
from collections.abc import Callable, Mapping
from io import FileIO
from pathlib import Path

from crawler.errors import CrawlError
from crawler.files import read_file

log = logging.getLogger(__name__)

Changes = Mapping[Path, tuple[bytes, bytes]]
"""Each file's bytes as they were analysed, and as they are to be."""


def is_read_only(path: Path) -> bool:
    # The mode counts too, since root may write to any file.
    return not os.access(path, os.W_OK) or not path.stat().st_mode & stat.S_IWUSR


async def write_changes(changes: Changes, shown: Callable[[Path], str]) -> None:
    """Writes each file whole or not at all. If it cannot finish, it names those that it wrote."""
    written: list[str] = []

    def so_far() -> str:
        return f"Changed so far: {', '.join(written)}." if written else "No file was changed."

    for path, (before, _) in changes.items():
        if read_file(path) != before:
            raise CrawlError(f"{shown(path)} was saved meanwhile. {so_far()} Run it again.")
    for path, (before, after) in sorted(changes.items()):
        try:
            await asyncio.sleep(0)  # A stop takes effect here, between two files.
            _rewrite(path, before, after)
        except (asyncio.CancelledError, KeyboardInterrupt):
            log.warning(so_far())
            raise
        except OSError as error:
            cause = f"Cannot write {shown(path)}: {error.strerror}"
            raise CrawlError(f"{cause}. {so_far()} Mend that, and run it again.") from error
        written.append(shown(path))


def _rewrite(path: Path, before: bytes, after: bytes) -> None:
    """Writes in place, since a new file would lose the owner, hard links and attributes.

    Until the new bytes are on disk, a copy of the old ones lies beside the file.
    """
    with FileIO(path, "r+") as stream:
        backup = _backup(path.resolve(), before)
        current = stream.readall()
        try:
            if current == before:
                _overwrite(stream, after)
        except BaseException:
            try:
                _overwrite(stream, before)
            except OSError as error:
                raise OSError(error.errno, f"{error.strerror}; its text is in {backup}") from error
            backup.unlink()
            raise
        backup.unlink()
    if current not in (before, after):  # The second is a hard link that was just written.
        raise OSError(0, "it was saved meanwhile")


def _backup(path: Path, content: bytes) -> Path:
    descriptor, name = tempfile.mkstemp(".orig", f"{path.name[:50]}.", path.parent)
    try:
        with FileIO(descriptor, "w") as stream:
            _overwrite(stream, content)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _overwrite(stream: FileIO, content: bytes) -> None:
    stream.seek(0)
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) :]
    stream.truncate()
    os.fsync(stream.fileno())
