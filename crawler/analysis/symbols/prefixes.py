"""Whose a name or a header seems to be, by how it begins."""

import re
from collections.abc import Iterable

from crawler.model.listed_paths import INCLUDE_FOLDERS, SOURCE_FOLDERS

_FIRST_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def prefix_of(name: str) -> str:
    """`fmt::` for `fmt::join`, and `xml` for `xmlFree`, `XML_OK` and `LIBXML_VERSION`."""
    namespace, colons, _ = name.partition("::")
    first = _FIRST_WORD.search(name)
    return namespace + colons if colons else bare(first[0] if first else name)


def owner_of(spelled: str) -> str:
    """The library that a name or a header seems to be of: `uv` for `uv_run` and for `uv.h`."""
    return re.split(r"[^a-z0-9]", spelled.lower(), maxsplit=1)[0]


def bare(name: str) -> str:
    """`libFoo-2.1` and `foo` are one name."""
    letters = re.sub(r"[^a-z]", "", name.lower())
    return letters.removeprefix("lib") or letters


def library_words(title: str | None, public_headers: Iterable[str]) -> frozenset[str]:
    """What a library calls itself, in its site's title and in the folders of its headers."""
    folders = {folder for path in public_headers for folder in path.split("/")[:-1]}
    words = {*title_words(title), *map(bare, folders)}
    return frozenset(words).difference(INCLUDE_FOLDERS, SOURCE_FOLDERS, ["", "std"])


def title_words(title: str | None) -> set[str]:
    """Doxygen's default title says nothing about the library."""
    return set() if not title or title == "My Project" else set(map(bare, (title, *title.split())))
