"""What the user's compiler said, by a digest of all that it was given. It only saves time."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

_KEPT_SECONDS = 30 * 86400


class Compilations:
    """One small file a result. A cache that cannot be read or written is no error."""

    def __init__(self, cache_dir: Path) -> None:
        self._folder = cache_dir / "compilations"

    def read(self, key: str) -> bytes:
        """Empty if it is missing, or if zlib's checksum finds it damaged or half written."""
        with suppress(OSError):
            os.utime(self._folder / key)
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
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
