"""Reads the names of a cached version from its listings, on all cores."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from zlib import crc32

from crawler.cpp.library import read_names
from crawler.model.names import Names
from crawler.snapshots.texts import cached_texts
from crawler.store.cache import Cache
from crawler.store.rows import Manifest
from crawler.text import counted
from crawler.workers import Workers

_LISTINGS_A_PROCESS = 100
"""With fewer, a process takes longer to start than to do its share."""
_SLOW_TO_READ = 2_000_000
"""Characters of text, which take a second or more."""
_BATCHES = 120


def read_version(cache: Cache, manifest: Manifest, tell: Callable[[str], None]) -> Names | None:
    """None if the version has no listing. `tell` hears of a long wait."""
    listings = sum(not name.endswith(".map") for name in cache.entries(manifest))  # At most.
    with Workers(listings // _LISTINGS_A_PROCESS) as workers:
        batches = dict.fromkeys(map(str, range(_BATCHES)), 1)
        shares = workers.spread(partial(_texts, cache.folder, manifest), batches).values()
        texts = {path: text for share in shares for path, text in (share or {}).items()}
        if None in shares:  # A crawl has replaced the version, but our own snapshot still has it.
            texts = cached_texts(cache, manifest)
        if sum(map(len, texts.values())) > _SLOW_TO_READ:
            tell(f"Reading the names in {counted(len(texts), 'listing')}, which is done once.")
        return read_names(texts, workers.spread) if texts else None


def _texts(
    folder: Path, manifest: Manifest, batches: list[str]
) -> dict[str, dict[str, str] | None]:
    """The texts of the files whose paths hash into `batches`, under the first of those."""
    numbers = set(map(int, batches))
    with Cache(folder) as cache:
        if not cache.has_sound_entries(manifest):
            return {batches[0]: None}
        texts = cached_texts(cache, manifest, lambda p: crc32(p.encode()) % _BATCHES in numbers)
        return {batches[0]: texts}
