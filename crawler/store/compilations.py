"""The cached results of the user's compiler, each under a digest of all its input."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

_MAX_UNUSED_SECONDS = 30 * 86400


class Compilations:
    """The `compilations` folder, with one small file for each result.

    It only saves time, so a folder that cannot be read or written is not an error.
    """

    def __init__(self, cache_dir: Path) -> None:
        self._folder = cache_dir / "compilations"

    def read(self, key: str) -> bytes:
        """Return the result stored under `key`, or b"" if it is missing or damaged.

        Writes need not be atomic, since zlib's checksum detects a half-written file.
        """
        with suppress(OSError):
            os.utime(self._folder / key)  # Marks the result as used, for `prune`.
        try:
            return zlib.decompress((self._folder / key).read_bytes())
        except (OSError, zlib.error):
            return b""

    def write(self, key: str, content: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (self._folder / key).write_bytes(zlib.compress(content))

    def prune(self) -> None:
        """Delete the results that have not been used for 30 days."""
        with suppress(OSError):
            for file in self._folder.iterdir():
                if file.stat().st_mtime < time.time() - _MAX_UNUSED_SECONDS:
                    file.unlink()
