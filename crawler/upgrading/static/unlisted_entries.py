"""Code that enters the library through a header that neither the site nor the disk has."""

import re
from collections.abc import Iterator, Set
from functools import cache

from crawler.analysis.symbols.prefixes import prefix_of
from crawler.cpp.lexer import without_comments_and_literals
from crawler.upgrading.library.versions import Fate, Versions
from crawler.upgrading.static.inclusion import Inclusion
from crawler.upgrading.static.visible_symbols import Includes

_NAME = re.compile(r"(?<![\w.:>])\w++(?:::\w++)?")


def unlisted_entries(versions: Versions, inclusion: Inclusion, includes: Includes) -> Set[str]:
    """The headers that were not found, in units that spell names which no listed header gives."""
    old, nodes = versions.old, inclusion.nodes
    lists_none = all(each.fate in (Fate.PLATFORM, Fate.FOREIGN) for each in includes.headers)

    @cache
    def is_the_librarys(name: str) -> bool:
        if not old.is_own_name(prefix_of(name)) or old.is_own_name(name):
            return False
        found = old.providers.through(old.providers.public).find(name)
        return bool(found.file or (found.doubt and found.doubt.kind == "no_listing"))

    @cache
    def names_in(file: int) -> set[str]:
        code = without_comments_and_literals(nodes.files[file].text)
        return set(filter(is_the_librarys, set(_NAME.findall(code))))

    def entries() -> Iterator[str]:
        for visible in map(inclusion.whole, inclusion.units):
            if not_found := includes.not_found(visible):
                provided = includes.symbols(visible).old
                names = set().union(*map(names_in, nodes.files_in(visible.old)))
                if lists_none or any(provided.find(name).answer == "no" for name in names):
                    yield from not_found

    return set(entries())
