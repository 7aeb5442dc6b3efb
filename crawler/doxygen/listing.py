"""A file's listing, `*_source.html`: its text, line by line."""

import re
from dataclasses import dataclass, field
from zlib import crc32

from crawler.cpp.directives import IncludeDirective, scan_directives
from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.doxygen.filelist import generator_of
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.listing_markup import Lines, ListingLine, read_lines
from crawler.doxygen.listing_repair import (
    is_written_by_clang,
    with_continuations,
    with_dropped_lines,
)
from crawler.doxygen.markup import CutShortError, Document, Ending, UnclearListingError
from crawler.model.paths import is_c_family
from crawler.text import printable

_MAY_INCLUDE = re.compile(r"""#\s*(?:include|import)|\b(?:import|module)\s*[\s<":][^=(]*;""")
_CONDITIONAL = re.compile(r"\s*#\s*(?:if|el|endif)")
_EXPANDED_TAB = re.compile(r"'  ++'")
"""Doxygen turns a tab into spaces, and no character constant is written with two of them."""
_BLANKS = re.compile("[\x01-\x08\x0b-\x1f\u2401-\u241f\xa0]")
"""Control characters, their pictures, and the no-break space."""


@dataclass(frozen=True, slots=True)
class Listing:
    """What the graph needs of a listing. The text is not kept: a site's is tens of megabytes."""

    lines: int
    checksum: int
    """Of the text, so that listings are equal only if their texts are."""
    includes: tuple[IncludeDirective, ...] = ()
    links: dict[str, str] = field(default_factory=dict)
    """The page that Doxygen links a spelling to."""
    module: str | None = None
    doubt: str | None = None
    """Where and why the file's code cannot be told from it."""
    shows_includes: bool = True
    """False if an include may be at stake too. Then `includes` is empty."""


@dataclass(frozen=True, slots=True)
class UnclearText:
    """A whole listing from which the file's code cannot be told."""

    doubt: str
    """Where and why."""


def parse_listing(
    body: bytes, listing: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> Listing:
    """Read the listing called `listing`, which must show `file_name` and end as its build's do."""
    page = read_lines(body)
    lines = _checked_lines(page, file_name, ending)
    text, doubt = "", None  # An `#include` in a README or a script is no include.
    try:
        text = _source(body, page.head, lines) if is_c_family(file_name) else ""
    except UnclearListingError as error:
        doubt, before = str(error), _text_with_includes(body, page.head, lines, error.line)
        if before is None:
            shown = _length_and_checksum(_as_shown(lines))
            return Listing(*shown, doubt=doubt, shows_includes=False)
        text = before
    directives = scan_directives(printable(text))
    targets = {
        include.spelled: target
        for include in directives.includes
        if (href := page.hrefs.get(include.spelled))
        and (target := links.resolve(href, listing, is_own=True))
    }
    whole = text if text and not doubt else _as_shown(lines)
    return Listing(
        *_length_and_checksum(whole), directives.includes, targets, directives.module, doubt
    )


def parse_text(body: bytes, file_name: str, ending: Ending) -> str | UnclearText:
    """A C or C++ file's text, each line at its own number. Lines that Doxygen left out are blank.

    Literals are as in the source, so they may hold control characters.
    """
    page = read_lines(body)
    try:
        return _source(body, page.head, _checked_lines(page, file_name, ending))
    except UnclearListingError as error:
        return UnclearText(str(error))


def _checked_lines(page: Lines, file_name: str, ending: Ending) -> list[ListingLine]:
    if page.numbered is None or not page.head.is_titled(file_name):
        raise page.head.is_not(f"the listing of {file_name}")
    if not (page.ending.closed or page.ending == ending):
        raise CutShortError("the listing is cut short")
    return page.numbered


def _length_and_checksum(text: str) -> tuple[int, int]:
    return text.count("\n"), crc32(text.encode())


def _text_with_includes(
    body: bytes, head: Document, lines: list[ListingLine], unclear: int
) -> str | None:
    """The text above the `unclear` line. None if an include may stand there or further down.

    The `#if`s and `#endif`s below are kept, so that an include guard is still seen as one.
    """
    below = [line.text for line in lines if line.number >= unclear]
    if any(map(_MAY_INCLUDE.search, below)):
        return None
    try:
        above = _source(body, head, [line for line in lines if line.number < unclear])
    except UnclearListingError:
        return None
    return above + "".join(f"{text}\n" for text in below if _CONDITIONAL.match(text))


def _source(body: bytes, head: Document, lines: list[ListingLine]) -> str:
    if is_written_by_clang(body, lines):
        text = _as_shown(with_continuations(lines))
    else:
        text = with_dropped_lines(lines, generator_of(head))
    return _with_tabs(_printable_outside_literals(text))


def _as_shown(lines: list[ListingLine]) -> str:
    texts: list[str] = []
    for line in lines:
        texts += [""] * (line.number - len(texts) - 1)
        texts.append(line.text)
    return "\n".join([*texts, ""])


def _with_tabs(text: str) -> str:
    if not _EXPANDED_TAB.search(text):
        return text
    return COMMENT_OR_LITERAL.sub(
        lambda found: "'\t'" if _EXPANDED_TAB.fullmatch(found[0]) else found[0], text
    )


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
