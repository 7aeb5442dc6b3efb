"""Where the cache's folder is, and whether this release can read its format."""

import os
import re
from pathlib import Path

from crawler.errors import CacheError
from crawler.files import write_atomically

FORMAT = 2
"""The cache format that this release writes. Both the marker and the database record it."""
MARKER = "doxycrawl-cache.txt"
"""The file that marks a folder as a cache, and gives its format."""


def cache_folder(given: str | Path | None = None) -> Path:
    """Return the cache's folder, which need not exist yet.

    That is `given`; else CRAWL_CACHE_DIR; else `./cache` if it has the marker; else the user's
    cache folder.
    """
    if chosen := given or os.environ.get("CRAWL_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    if os.access(Path("cache", MARKER), os.F_OK):
        return Path("cache").absolute()
    from platformdirs import user_cache_path

    return user_cache_path("doxycrawl", appauthor=False)


def check_marker(folder: Path) -> None:
    """Raise `CacheError` if a folder's marker gives a newer format than this release reads."""
    try:
        number = re.search(rb"format (\d{1,9})", (folder / MARKER).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return
    if number:
        check_format(folder, int(number[1]))


def check_format(folder: Path, number: int) -> None:
    """Raise `CacheError` if the format `number` is newer than this release reads."""
    if number > FORMAT:
        raise CacheError(
            f"The cache in {folder} has format {number}, newer than this release reads ({FORMAT}). "
            "It was left untouched. Upgrade doxycrawl, or choose another --cache-dir."
        )


def prepare_folder(folder: Path) -> None:
    """Create whatever is missing of the cache's folder, its `locks` folder and its marker."""
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    if not (folder / MARKER).exists():
        write_marker(folder)


def write_marker(folder: Path) -> None:
    write_atomically(folder / MARKER, f"doxycrawl cache format {FORMAT}\n".encode())
