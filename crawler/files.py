"""Reading the user's files, and writing files atomically, with errors worded for the user."""

import os
from pathlib import Path

from crawler.errors import CrawlError, UsageError


def read_file(path: Path) -> bytes:
    """Return the content of a file that the user named, or raise `UsageError`."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a reader or a crash sees the old or the new content.

    Missing parent folders are created. A symbolic link is followed, and the file keeps its mode.
    """
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            path.write_bytes(content)  # A pipe or a device must be written to, not replaced.
        else:
            _replace_file(path.resolve(), content)
    except OSError as error:
        raise CrawlError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another path."
        ) from error


def _replace_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
