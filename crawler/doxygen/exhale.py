"""Parses Sphinx sites made with Exhale: the inventory, and each file's "program listing" page.

Exhale takes a file's text from Doxygen's XML, without the documentation comments and their line
ends. So a listing shows neither the file's line numbers nor its length.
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
"""Sphinx's index of a site: four lines of text, then rows that are compressed with zlib."""

_MAX_INVENTORY_BYTES = 100_000_000
_INVENTORY_HEADER = re.compile(
    rb"# Sphinx inventory version 2\r?\n# Project: ?(.*)\n# Version: ?(.*)\n#.*zlib.*\n"
)
_LISTING_TITLE = "Program Listing for File "
_LISTING_ROW = re.compile(rf"(?m)^(.{{1,1000}}?) std:doc -?\d+ (\S+) {_LISTING_TITLE}(.+)$")
"""The inventory's row for a listing. The groups are its document, address and file name."""
_JOINED_INCLUDE = re.compile(r'(?m)^[ \t/]*+[^\s/].*#[ \t]*include[ \t]*["<][^">\n]*[">][ \t]*$')
"""An `#include` at the end of a line that starts with something else."""
_COMMENT_START = re.compile(r"\s/\*")


class ListingLink(NamedTuple):
    """The inventory's entry for one listing."""

    page: str
    file_name: str
    folder_key: str
    """A key that is equal for the files of one folder. It has `_` in place of `/`, so the folder's
    real path has to be read from a listing."""


class Inventory(NamedTuple):
    """What `objects.inv` says about a site."""

    project_name: str | None
    project_number: str | None
    listings: list[ListingLink]


def parse_inventory(body: bytes) -> Inventory:
    header = _INVENTORY_HEADER.match(body)
    if header is None:
        raise Document(body).wrong_kind_error("Sphinx's inventory")
    rows = printable(_decompress(body[header.end() :]).decode(errors="replace"))
    listings = []
    for document, address, file_name in _LISTING_ROW.findall(rows):
        if address.endswith("$"):  # Sphinx's abbreviation for the document's name.
            address = address.removesuffix("$") + document
        if page := resolve_link(address):
            if address.endswith("/"):
                page += "/"
            folder_key = document.removesuffix(file_name.replace("/", "_"))
            listings.append(ListingLink(page, file_name, folder_key))
    name, number = (printable(field.decode(errors="replace").strip()) for field in header.groups())
    return Inventory(name or None, number or None, sorted(listings))


def parse_listed_path(body: bytes) -> str:
    """Return the path of the file that a listing shows."""
    path, _text = _parse_path_and_text(body)
    return path


def parse_exhale_text(body: bytes, path: str) -> str | UnclearText:
    """Return the source code in a listing, which must be that of the file at `path`."""
    shown_path, text = _parse_path_and_text(body)
    if shown_path != path:
        raise ParseError(f"it is the listing of {shown_path}, and not of {path}")
    cause = _why_unclear(text) if is_c_family(path) else None
    return UnclearText(f"{UNCLEAR_LISTING}: {cause}") if cause else text


def _decompress(compressed: bytes) -> bytes:
    decompressor = zlib.decompressobj()
    try:
        rows = decompressor.decompress(compressed, _MAX_INVENTORY_BYTES)
    except zlib.error as error:
        raise CutShortError("the inventory is garbled") from error
    if decompressor.unconsumed_tail:
        raise LimitError(f"the inventory unpacks to over {_MAX_INVENTORY_BYTES:,} bytes")
    if not decompressor.eof:
        raise CutShortError("the inventory is cut short")
    return rows


def _parse_path_and_text(body: bytes) -> tuple[str, str]:
    document = Document(body)
    path = code = None
    for title in document.tree.css("h1"):
        if plain_text(title).startswith(_LISTING_TITLE):
            if section := title.parent:
                path = section.css_first("p code, p tt")
                code = section.css_first("div.highlight pre")
            break
    if path is None or code is None:
        raise document.wrong_kind_error("a listing of Exhale's")
    if not document.ending.closed:
        raise CutShortError("the listing is cut short")
    for number in code.css(".linenos"):
        number.decompose()
    return plain_text(path).replace("\\", "/"), code.text()


def _why_unclear(text: str) -> str | None:
    """Return why a dropped comment may have hidden an include in `text`, or None if none can have.

    Dropping a comment may join the code after it to the line above, or take along the `*/` of a
    comment around it. Without line numbers, neither can be repaired.
    """

    def without_block_comment(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found[0].startswith("/*") else found[0]

    for found in COMMENT_OR_LITERAL.finditer(text):
        token = found[0]
        if token.startswith("/*") and (_COMMENT_START.search(token) or not token.endswith("*/")):
            return "a comment may have lost its end"
    if _JOINED_INCLUDE.search(COMMENT_OR_LITERAL.sub(without_block_comment, text)):
        return "an #include may have been joined to the line above it"
    return None
