"""The releases that a site was last seen to have, so that an offline check knows what it lacks."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from crawler.errors import CrawlError
from crawler.files import write_atomically


class ReleaseList:
    """That of the site at `url`."""

    def __init__(self, cache_dir: Path, url: str) -> None:
        name = sha256(url.encode(errors="surrogateescape")).hexdigest()[:32]
        self._path = cache_dir / "releases" / f"{name}.json"

    def read(self) -> list[str]:
        """Empty if it is missing or damaged."""
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=list[str])
        except (OSError, ValueError):
            return []

    def write(self, names: Iterable[str]) -> None:
        with suppress(CrawlError):  # Without it, a check only says less.
            write_atomically(self._path, msgspec.json.encode(sorted(set(names))))
