"""Where the cache is, and whether this release can use it."""

import os
import re
from pathlib import Path

from crawler.errors import CacheError
from crawler.files import write_atomically

FORMAT = 2
MARKER = "doxycrawl-cache.txt"


def cache_folder(given: str | Path | None = None) -> Path:
    if chosen := given or os.environ.get("CRAWL_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    if os.access(Path("cache", MARKER), os.F_OK):
        return Path("cache").absolute()
    from platformdirs import user_cache_path

    return user_cache_path("doxycrawl", appauthor=False)


def check_marker(folder: Path) -> None:
    try:
        number = re.search(rb"format (\d{1,9})", (folder / MARKER).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return
    if number:
        check_format(folder, int(number[1]))


def check_format(folder: Path, number: int) -> None:
    if number > FORMAT:
        raise CacheError(
            f"The cache in {folder} has format {number}, newer than this release reads ({FORMAT}). "
            "It was left untouched. Upgrade doxycrawl, or choose another --cache-dir."
        )


def prepare_folder(folder: Path) -> None:
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    if not (folder / MARKER).exists():
        write_marker(folder)


def write_marker(folder: Path) -> None:
    write_atomically(folder / MARKER, f"doxycrawl cache format {FORMAT}\n".encode())
