"""The text of a version's cached listings."""

from collections.abc import Callable
from contextlib import suppress

from crawler.crawling.resources import Resources
from crawler.doxygen.list_parts import read_file_list
from crawler.doxygen.listing import listing_text
from crawler.errors import ParseError
from crawler.model.languages import is_c_family
from crawler.store.cache import Cache
from crawler.store.rows import Manifest

_ANY_NUMBER_OF_FILES = 10**9
"""The crawl has applied the user's limit already."""


def cached_texts(
    cache: Cache, manifest: Manifest, wanted: Callable[[str], bool] = bool
) -> dict[str, str]:
    """Each C or C++ file's text by its path. A file whose listing is not at hand is left out."""
    resources = Resources(cache, manifest)
    try:
        files = read_file_list(manifest.list_entry, resources.read, _ANY_NUMBER_OF_FILES).files
    except ParseError:
        return {}
    texts = {}
    for file in files:
        if file.source and is_c_family(file.name) and wanted(file.path):
            with suppress(ParseError):
                if body := resources.read(file.source):
                    texts[file.path] = listing_text(body)
    return texts
