"""The scripts behind Doxygen's menu and tree view."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from crawler.doxygen.errors import CutShortError
from crawler.doxygen.filelist import ListRow, path_in
from crawler.doxygen.links import resolve_link
from crawler.doxygen.markup import Document
from crawler.doxygen.stems import is_folder_page, is_listing, listing_of
from crawler.errors import ParseError
from crawler.text import printable

_ASSIGNMENT = re.compile(r"^\s*(?:var|let|const)\s+\w+\s*=\s*(?=\[)", re.M)
_INDEX_LINK = re.compile(rb"""["'](?:index|files)((?:\.\w+)+)["']""")


class _Node(msgspec.Struct, array_like=True):
    label: str
    link: str | None
    children: "str | list[_Node] | None" = None
    """The nodes below, or the name of the script that holds them."""


class TreeBranch(NamedTuple):
    """What one script holds of the tree of files. Paths start at the script's own folder."""

    files: tuple[ListRow, ...]
    folders: tuple[tuple[str, str], ...]
    """The path and the script of each folder whose contents stand elsewhere."""


def parse_branch(body: bytes) -> TreeBranch:
    """Read `files_dup.js`, `files.js` or a folder's `dir_*.js`."""
    text = body.decode("utf-8-sig", errors="replace")
    start = _ASSIGNMENT.search(text)
    if start is None or text.lstrip().startswith("<"):
        raise Document(body).is_not("Doxygen's navigation data")
    try:
        nodes = msgspec.json.decode(text[start.end() : text.rfind("]") + 1], type=list[_Node])
        leaves = list(_leaves(nodes, ""))
    except (msgspec.ValidationError, RecursionError) as error:
        raise ParseError("the navigation data has an unknown form") from error
    except msgspec.DecodeError as error:
        raise CutShortError("the navigation data is cut short or garbled") from error
    files = tuple(leaf for leaf in leaves if isinstance(leaf, ListRow))
    return TreeBranch(files, tuple(leaf for leaf in leaves if not isinstance(leaf, ListRow)))


def parse_page_extension(body: bytes) -> str:
    """The build's HTML_FILE_EXTENSION, from `menudata.js` or `navtreedata.js`."""
    link = _INDEX_LINK.search(body)
    if link is None or not re.search(rb"\b(menudata|NAVTREE)\s*=", body):
        raise Document(body).is_not("Doxygen's menu data")
    return link[1].decode()


def _leaves(nodes: list[_Node], folder: str) -> Iterator[ListRow | tuple[str, str]]:
    for node in nodes:
        path, link = path_in(folder, printable(html.unescape(node.label))), node.link
        if link and not is_folder_page(link):
            # A documented file's listing is not named, and may not exist.
            yield (
                ListRow(path, None, link)
                if is_listing(link)
                else ListRow(path, link, listing_of(link))
            )
        elif isinstance(node.children, list):
            yield from _leaves(node.children, path.removesuffix("/") + "/")
        elif node.children and (script := resolve_link(f"{node.children}.js")):
            yield path.removesuffix("/") + "/", script
