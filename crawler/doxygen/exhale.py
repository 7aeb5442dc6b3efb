"""Sphinx sites made with Exhale: their inventory, and a "program listing" page for each file.

Exhale takes the text from Doxygen's XML, less the documentation comments and their line ends. So
a listing has neither the file's line numbers nor its length.
"""

import re
import zlib
from typing import NamedTuple

from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.doxygen.links import resolve_link
from crawler.doxygen.listing import UnclearText
from crawler.doxygen.markup import CutShortError, Document, plain_text
from crawler.errors import LimitError, ParseError
from crawler.model.paths import is_c_family
from crawler.model.reasons import UNCLEAR_LISTING
from crawler.text import printable

INVENTORY = "objects.inv"

_MAX_INVENTORY_BYTES = 100_000_000
_HEADER = re.compile(
    rb"# Sphinx inventory version 2\r?\n# Project: ?(.*)\n# Version: ?(.*)\n#.*zlib.*\n"
)
_TITLE = "Program Listing for File "
_LISTING_ROW = re.compile(rf"(?m)^(.{{1,1000}}?) std:doc -?\d+ (\S+) {_TITLE}(.+)$")
_JOINED_INCLUDE = re.compile(r'(?m)^[ \t/]*+[^\s/].*#[ \t]*include[ \t]*["<][^">\n]*[">][ \t]*$')
_COMMENT_START = re.compile(r"\s/\*")


class ListingLink(NamedTuple):
    """A listing as the inventory has it."""

    page: str
    file_name: str
    folder_key: str
    """Equal for the files of one folder. It has `_` for `/`, so only a page can give the path."""


class Inventory(NamedTuple):
    """What `objects.inv` says of a site."""

    project_name: str | None
    project_number: str | None
    listings: list[ListingLink]


def parse_inventory(body: bytes) -> Inventory:
    header = _HEADER.match(body)
    if header is None:
        raise Document(body).is_not("Sphinx's inventory")
    unpacker = zlib.decompressobj()
    try:
        rows = unpacker.decompress(body[header.end() :], _MAX_INVENTORY_BYTES)
    except zlib.error as error:
        raise CutShortError("the inventory is garbled") from error
    if unpacker.unconsumed_tail:
        raise LimitError(f"the inventory unpacks to over {_MAX_INVENTORY_BYTES:,} bytes")
    if not unpacker.eof:
        raise CutShortError("the inventory is cut short")
    listings = []
    for document, address, name in _LISTING_ROW.findall(printable(rows.decode(errors="replace"))):
        address = address[:-1] + document if address.endswith("$") else address
        if page := resolve_link(address):
            page += "/" * address.endswith("/")
            listings.append(ListingLink(page, name, document.removesuffix(name.replace("/", "_"))))
    name, number = (printable(each.decode(errors="replace").strip()) for each in header.groups())
    return Inventory(name or None, number or None, sorted(listings))


def parse_listed_path(body: bytes) -> str:
    """The path of the file that a listing shows."""
    return _read_page(body)[0]


def parse_exhale_text(body: bytes, path: str) -> str | UnclearText:
    """The code in the listing of the file at `path`."""
    shown_path, text = _read_page(body)
    if shown_path != path:
        raise ParseError(f"it is the listing of {shown_path}, and not of {path}")
    cause = _why_unclear(text) if is_c_family(path) else None
    return UnclearText(f"{UNCLEAR_LISTING}: {cause}") if cause else text


def _read_page(body: bytes) -> tuple[str, str]:
    document = Document(body)
    titles = (node for node in document.tree.css("h1") if plain_text(node).startswith(_TITLE))
    section = next((title.parent for title in titles), None)
    path = section.css_first("p code, p tt") if section else None
    code = section.css_first("div.highlight pre") if section else None
    if path is None or code is None:
        raise document.is_not("a listing of Exhale's")
    if not document.ending.closed:
        raise CutShortError("the listing is cut short")
    for number in code.css(".linenos"):
        number.decompose()
    return plain_text(path).replace("\\", "/"), code.text()


def _why_unclear(text: str) -> str | None:
    """Dropping a comment may join the code after it to the line above, or take a `*/` along."""

    def without_block_comment(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found[0].startswith("/*") else found[0]

    for found in COMMENT_OR_LITERAL.finditer(text):
        comment = found[0]
        if comment.startswith("/*") and (_COMMENT_START.search(comment) or comment[-2:] != "*/"):
            return "a comment may have lost its end"
    if _JOINED_INCLUDE.search(COMMENT_OR_LITERAL.sub(without_block_comment, text)):
        return "an #include may have been joined to the line above it"
    return None
