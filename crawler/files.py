"""Reading the user's own files, and writing files that are never seen half done."""

import os
from pathlib import Path

from crawler.errors import CrawlError, UsageError


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a reader or a crash sees old or new bytes only."""
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            path.write_bytes(content)  # A pipe or a device must be written to, not replaced.
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise CrawlError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another path."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
