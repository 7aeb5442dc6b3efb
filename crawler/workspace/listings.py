"""The texts of a version's cached listings, and parsing the names in them on all cores."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from zlib import crc32

from crawler.cpp.library import read_names
from crawler.crawling.resources import Resources
from crawler.doxygen.list_parts import read_file_list
from crawler.doxygen.texts import text_parser
from crawler.errors import ParseError
from crawler.model.names import Names
from crawler.model.paths import is_c_family
from crawler.store.cache import Cache
from crawler.store.rows import Manifest
from crawler.text import counted
from crawler.workers import Workers

_NO_FILE_LIMIT = 10**9
"""The crawl has applied the user's limit already."""
_MIN_LISTINGS_PER_PROCESS = 100
"""With fewer, a process takes longer to start than to do its share."""
_SLOW_CHARACTER_COUNT = 2_000_000
"""This much text takes a second or more to parse, so the user is told."""
_BUCKETS = 120
"""Files are divided among the processes by a hash of their paths, into this many buckets."""


def cached_texts(
    cache: Cache, manifest: Manifest, wanted: Callable[[str], bool] = bool
) -> dict[str, str]:
    """Return the texts of a version's C and C++ files, by path. `wanted` filters the paths.

    A file is left out if its listing is not cached, or does not show its code for sure.
    """
    resources = Resources(cache, manifest)
    try:
        file_list = read_file_list(manifest.file_list_entry, resources.read, _NO_FILE_LIMIT)
    except ParseError:
        return {}
    texts = {}
    for file in file_list.files:
        if not (file.source and is_c_family(file.name) and wanted(file.path)):
            continue
        with suppress(ParseError):
            body = resources.read(file.source)
            text = None if body is None else text_parser(file_list, file)(body)
            if isinstance(text, str):
                # A source file in a code page has surrogates, which no output can hold.
                texts[file.path] = text.encode(errors="replace").decode()
    return texts


def read_cached_names(
    cache: Cache, manifest: Manifest, tell: Callable[[str], None]
) -> Names | None:
    """Parse the names in a version's cached listings. Return None if it has no listing.

    `tell` is called with a message for the user before a long wait.
    """
    max_listings = sum(not name.endswith(".map") for name in cache.entries(manifest))
    with Workers(max_listings // _MIN_LISTINGS_PER_PROCESS) as workers:
        bucket_sizes = {str(bucket): 1 for bucket in range(_BUCKETS)}
        work = partial(_texts_in_buckets, cache.folder, manifest)
        shares = workers.spread(work, bucket_sizes).values()
        if None in shares:
            # A crawl has replaced the version since `cache` was opened. Only `cache` still sees it.
            texts = cached_texts(cache, manifest)
        else:
            texts = {path: text for share in shares if share for path, text in share.items()}
        if sum(map(len, texts.values())) > _SLOW_CHARACTER_COUNT:
            tell(f"Reading the names in {counted(len(texts), 'listing')}, which is done once.")
        return read_names(texts, workers.spread) if texts else None


def _texts_in_buckets(
    cache_dir: Path, manifest: Manifest, buckets: list[str]
) -> dict[str, dict[str, str] | None]:
    """Do one process's share: read the texts of the files whose paths hash into `buckets`.

    `Workers.spread` wants results by key, so all the texts are returned under the first bucket.
    None in their place means that the cache no longer holds the manifest.
    """
    numbers = set(map(int, buckets))

    def is_in_share(path: str) -> bool:
        return crc32(path.encode()) % _BUCKETS in numbers

    with Cache(cache_dir) as cache:
        if not cache.has_intact_entries(manifest):
            return {buckets[0]: None}
        return {buckets[0]: cached_texts(cache, manifest, is_in_share)}
