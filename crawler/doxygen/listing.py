"""A file's listing, `*_source.html`: its text, line by line."""

import re
from dataclasses import dataclass
from zlib import crc32

from crawler.cpp.directives import IncludeDirective, scan_directives
from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.doxygen.errors import CutShortError, UnclearListingError
from crawler.doxygen.filelist import generator_of
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.listing_clang import is_written_by_clang, with_continuations
from crawler.doxygen.listing_comments import with_dropped_lines
from crawler.doxygen.listing_markup import ListingLine, read_lines
from crawler.doxygen.markup import Document, Ending
from crawler.model.languages import is_c_family
from crawler.text import printable

_BLANKS = re.compile("[\x01-\x08\x0b-\x1f\u2401-\u241f\xa0]")
"""Control characters, their pictures, and the no-break space."""


@dataclass(frozen=True, slots=True)
class Listing:
    """What the graph needs of a listing. The text is not kept: a site's is tens of megabytes."""

    lines: int
    includes: tuple[IncludeDirective, ...]
    links: dict[str, str]
    """The page that Doxygen links a spelling to."""
    module: str | None
    checksum: int
    """Of the text, so that listings are equal only if their texts are."""
    doubt: str | None = None
    """Why the file's code cannot be told from it. Then it gives no includes."""


def parse_listing(
    body: bytes, listing: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> Listing:
    """Read the listing called `listing`, which must show `file_name` and end as its build's do."""
    page = read_lines(body)
    lines = page.numbered
    if lines is None or not page.head.is_titled(file_name):
        raise page.head.is_not(f"the listing of {file_name}")
    if not (page.ending.closed or page.ending == ending):
        raise CutShortError("the listing is cut short")
    if not is_c_family(file_name):  # An `#include` in a README is an example.
        return _without_includes(lines)
    try:
        text = _source(body, page.head, lines)
    except UnclearListingError as error:
        return _without_includes(lines, doubt=str(error))
    directives = scan_directives(printable(text))
    targets = {
        include.spelled: target
        for include in directives.includes
        if (href := page.hrefs.get(include.spelled))
        and (target := links.resolve(href, listing, is_own=True))
    }
    checksum = crc32(text.encode())
    return Listing(text.count("\n"), directives.includes, targets, directives.module, checksum)


def _without_includes(lines: list[ListingLine], doubt: str | None = None) -> Listing:
    shown = _as_shown(lines)
    return Listing(shown.count("\n"), (), {}, None, crc32(shown.encode()), doubt)


def listing_text(body: bytes) -> str:
    """A C or C++ file's text, each line at its own number. Lines that Doxygen left out are blank.

    Raises `UnclearListingError` where the code cannot be recovered. Literals are as in the source,
    so they may hold control characters.
    """
    page = read_lines(body)
    if page.numbered is None:
        raise page.head.is_not("a listing")
    return _source(body, page.head, page.numbered)


def _source(body: bytes, head: Document, lines: list[ListingLine]) -> str:
    if is_written_by_clang(body, lines):
        text = _as_shown(with_continuations(lines))
    else:
        text = with_dropped_lines(lines, generator_of(head))
    return _printable_outside_literals(text)


def _as_shown(lines: list[ListingLine]) -> str:
    texts: list[str] = []
    for line in lines:
        texts += [""] * (line.number - len(texts) - 1)
        texts.append(line.text)
    return "\n".join([*texts, ""])


def _printable_outside_literals(text: str) -> str:
    """A form feed between declarations becomes a space, but one in a string is data."""
    if text.replace("\n", "").isprintable():
        return text
    plain = printable(_BLANKS.sub(" ", text))
    parts: list[str] = []
    position = 0
    for found in COMMENT_OR_LITERAL.finditer(text):
        if not found[0].startswith("/"):
            parts += plain[position : found.start()], found[0]
            position = found.end()
    return "".join(parts) + plain[position:]
