"""The text of a version's cached listings."""

from collections.abc import Callable
from contextlib import suppress

from crawler.crawling.resources import Resources
from crawler.doxygen.list_parts import read_file_list
from crawler.doxygen.texts import text_parser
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
