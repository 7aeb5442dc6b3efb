"""The text of a version's cached listings, and the names that are read from it on all cores."""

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

_ANY_NUMBER_OF_FILES = 10**9
"""The crawl has applied the user's limit already."""


def cached_texts(
    cache: Cache, manifest: Manifest, wanted: Callable[[str], bool] = bool
) -> dict[str, str]:
    """Each C or C++ file's text by its path. A file whose listing is not at hand is left out."""
    resources = Resources(cache, manifest)
    try:
        file_list = read_file_list(manifest.list_entry, resources.read, _ANY_NUMBER_OF_FILES)
    except ParseError:
        return {}
    texts = {}
    for file in file_list.files:
        if file.source and is_c_family(file.name) and wanted(file.path):
            with suppress(ParseError):
                body = resources.read(file.source)
                if body is not None and isinstance(text := text_parser(file_list, file)(body), str):
                    # A source file in a code page has surrogates, which no output can hold.
                    texts[file.path] = text.encode(errors="replace").decode()
    return texts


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
