"""Writes edited files in place, or prints the edits as a patch.

`write_changes` loses nothing, whatever fails or interrupts it.
"""

import asyncio
import difflib
import io
import logging
import os
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from crawler.errors import CrawlError, UsageError
from crawler.files import read_file

log = logging.getLogger(__name__)


class FileChange(NamedTuple):
    """The bytes of a file as they were checked, and as they are to be."""

    before: bytes
    after: bytes


Changes = Mapping[Path, FileChange]


def patch_root(paths: list[Path]) -> Path:
    """Return the folder in which to apply a patch of some files.

    That is the current folder if it holds them, else their repository, else their common folder.
    """
    here = Path.cwd()
    try:
        common = Path(os.path.commonpath([path.parent for path in paths] or [here]))
    except ValueError:
        raise UsageError("One patch cannot hold files on several drives. Use --fix.") from None
    if common.is_relative_to(here):
        return here
    return next((top for top in (common, *common.parents) if (top / ".git").exists()), common)


def unified_diff(changes: Changes, root: Path) -> bytes:
    """Return the changes as a patch that `git apply` takes in the folder `root`."""
    return b"".join(
        line
        for path, change in sorted(changes.items())
        for line in _diff_lines(os.fsencode(path.relative_to(root).as_posix()), change)
    )


def _diff_lines(name: bytes, change: FileChange) -> Iterator[bytes]:
    if b" " in name:  # In a diff's header, a tab marks the end of a name that has a space.
        name += b"\t"
    old, new = io.BytesIO(change.before).readlines(), io.BytesIO(change.after).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def is_read_only(path: Path) -> bool:
    # The mode counts too, since root may write to any file.
    return not os.access(path, os.W_OK) or not path.stat().st_mode & stat.S_IWUSR


async def write_changes(changes: Changes, display_path: Callable[[Path], str]) -> None:
    """Write each file whole or not at all, and none if any was saved since it was checked.

    If the work cannot be finished, the error or the log names the files that were changed so far.
    """
    written: list[str] = []

    def so_far() -> str:
        return f"Changed so far: {', '.join(written)}." if written else "No file was changed."

    for path, change in changes.items():
        if read_file(path) != change.before:
            raise CrawlError(f"{display_path(path)} was saved meanwhile. {so_far()} Run it again.")
    for path, change in sorted(changes.items()):
        try:
            await asyncio.sleep(0)  # A stop takes effect here, between two files.
            _rewrite(path, change.before, change.after)
        except (asyncio.CancelledError, KeyboardInterrupt):
            log.warning(so_far())
            raise
        except OSError as error:
            cause = f"Cannot write {display_path(path)}: {error.strerror}"
            raise CrawlError(f"{cause}. {so_far()} Fix that, and run it again.") from error
        written.append(display_path(path))


def _rewrite(path: Path, before: bytes, after: bytes) -> None:
    """Rewrite a file in place, since a new file would lose the owner, hard links and attributes.

    Until the new bytes are on disk, the old ones lie beside the file as `NAME.*.orig`. A failed
    write is undone, so the copy is left behind only by a crash, or if the undoing fails too.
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
    # The file already has its new content if it is a hard link to one that was just written.
    if current not in (before, after):
        raise OSError(0, "it was saved meanwhile")


def _backup(path: Path, content: bytes) -> Path:
    """Write `content` to a new file beside `path`, and return the new file's path."""
    descriptor, name = tempfile.mkstemp(".orig", f"{path.name[:50]}.", path.parent)
    try:
        with FileIO(descriptor, "w") as stream:
            _overwrite(stream, content)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _overwrite(stream: FileIO, content: bytes) -> None:
    """Replace all that an open file holds, and wait until that is on disk."""
    stream.seek(0)
    rest = memoryview(content)
    while rest:
        written = stream.write(rest)
        rest = rest[written:]
    stream.truncate()
    os.fsync(stream.fileno())
