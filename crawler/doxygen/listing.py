"""Parses a file's listing, `*_source.html`, for the file's source code and its includes.

`listing_markup` extracts the numbered lines, and `listing_repair` undoes what Doxygen's settings
have done to them. This module joins the two, and restores single characters:

- A tab becomes spaces. It is restored in a character constant, if it became two spaces or more.
  In a string it cannot be told from spaces.
- A control character is restored in a literal, and becomes a space elsewhere.

Where the code cannot be recovered with certainty, the listing is "unclear". Its includes still
count, unless one may stand at the unclear line or below it.
"""

import re
from dataclasses import dataclass, field
from zlib import crc32

from crawler.cpp.directives import IncludeDirective, scan_directives
from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.doxygen.filelist import doxygen_version, generator_of
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.listing_markup import ListingLine, ListingPage, read_lines
from crawler.doxygen.listing_repair import (
    is_clang_assisted,
    restore_continuations,
    restore_dropped_lines,
)
from crawler.doxygen.markup import CutShortError, Document, Ending, UnclearListingError
from crawler.model.paths import is_c_family
from crawler.text import printable

_POSSIBLE_INCLUDE = re.compile(r"""#\s*(?:include|import)|\b(?:import|module)\s*[\s<":][^=(]*;""")
"""An include, import or module declaration anywhere in a line, since lines may have been joined."""
_CONDITIONAL_DIRECTIVE = re.compile(r"\s*#\s*(?:if|el|endif)")
_EXPANDED_TAB = re.compile(r"'  ++'")
"""A character constant of several spaces, which can only have been a tab."""
_SPACE_LIKE = re.compile("[\x01-\x08\x0b-\x1f\u2401-\u241f\xa0]")
"""Control characters, their pictures, and the no-break space."""


@dataclass(frozen=True, slots=True)
class Listing:
    """What the graph needs from a listing. The text is not kept: a site has tens of megabytes."""

    lines: int
    """The length of the file."""
    checksum: int
    """A checksum of the text, so that two listings are equal only if their texts are."""
    includes: tuple[IncludeDirective, ...] = ()
    links: dict[str, str] = field(default_factory=dict)
    """The page that Doxygen links each include's spelling to, where it made a link."""
    module: str | None = None
    """The C++20 module or partition that the file declares."""
    doubt: str | None = None
    """For an unclear listing, where and why the source code cannot be recovered."""
    shows_includes: bool = True
    """False if the unclear part may hold an include. `includes` is then empty."""


@dataclass(frozen=True, slots=True)
class UnclearText:
    """The result for a listing that is whole, but whose source code cannot be recovered."""

    doubt: str
    """Where the listing is unclear, and why."""


def parse_listing(
    body: bytes, listing: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> Listing:
    """Parse the listing called `listing`, which must show the file called `file_name`.

    `ending` and `links` are those of the build's `FileList`.
    """
    page = read_lines(body)
    lines = _validated_lines(page, file_name, ending)
    code, doubt = "", None
    try:
        if is_c_family(file_name):  # An `#include` in a README or a script is no include.
            code = _recover_source(body, page.head, lines)
    except UnclearListingError as error:
        doubt = str(error)
        clear_part = _source_above(body, page.head, lines, error.line)
        if clear_part is None:
            length, checksum = _length_and_checksum(_text_as_shown(lines))
            return Listing(length, checksum, doubt=doubt, shows_includes=False)
        code = clear_part

    directives = scan_directives(printable(code))
    linked_pages = {}
    for include in directives.includes:
        href = page.hrefs.get(include.spelled)
        if href and (target := links.resolve(href, listing, is_own=True)):
            linked_pages[include.spelled] = target
    whole_text = code if code and not doubt else _text_as_shown(lines)
    length, checksum = _length_and_checksum(whole_text)
    return Listing(length, checksum, directives.includes, linked_pages, directives.module, doubt)


def parse_text(body: bytes, file_name: str, ending: Ending) -> str | UnclearText:
    """Return the source code in the listing of the C or C++ file called `file_name`.

    Each line is at its own number, and the lines that Doxygen left out are blank. Literals are as
    in the source, so they may hold control characters.
    """
    page = read_lines(body)
    try:
        return _recover_source(body, page.head, _validated_lines(page, file_name, ending))
    except UnclearListingError as error:
        return UnclearText(str(error))


def _validated_lines(page: ListingPage, file_name: str, ending: Ending) -> list[ListingLine]:
    """Return a page's lines, or raise an error unless it is the whole listing of `file_name`."""
    if page.numbered is None or not page.head.is_titled(file_name):
        raise page.head.wrong_kind_error(f"the listing of {file_name}")
    if not page.ending.is_whole(ending):
        raise CutShortError("the listing is cut short")
    return page.numbered


def _recover_source(body: bytes, head: Document, lines: list[ListingLine]) -> str:
    """Return the source code that `lines` were made from, or raise `UnclearListingError`."""
    if is_clang_assisted(body, lines):
        text = _text_as_shown(restore_continuations(lines))
    else:
        text = restore_dropped_lines(lines, doxygen_version(generator_of(head)))
    return _restore_tabs(_printable_outside_literals(text))


def _source_above(
    body: bytes, head: Document, lines: list[ListingLine], unclear_line: int
) -> str | None:
    """Return the code above `unclear_line`, or None if an include may stand there or below.

    The `#if`s and `#endif`s below are kept, so that an include guard is still seen as one.
    """
    below = [line.text for line in lines if line.number >= unclear_line]
    if any(map(_POSSIBLE_INCLUDE.search, below)):
        return None
    try:
        above = _recover_source(body, head, [line for line in lines if line.number < unclear_line])
    except UnclearListingError:
        return None
    return above + "".join(f"{text}\n" for text in below if _CONDITIONAL_DIRECTIVE.match(text))


def _text_as_shown(lines: list[ListingLine]) -> str:
    """Join the lines without any repair, with a blank line for each number that is skipped."""
    texts: list[str] = []
    for line in lines:
        texts += [""] * (line.number - len(texts) - 1)
        texts.append(line.text)
    return "\n".join([*texts, ""])


def _length_and_checksum(text: str) -> tuple[int, int]:
    return text.count("\n"), crc32(text.encode())


def _restore_tabs(text: str) -> str:
    """Put the tab back into each character constant in which Doxygen has expanded one."""
    if not _EXPANDED_TAB.search(text):
        return text
    return COMMENT_OR_LITERAL.sub(
        lambda found: "'\t'" if _EXPANDED_TAB.fullmatch(found[0]) else found[0], text
    )


def _printable_outside_literals(text: str) -> str:
    """Replace unprintable characters, except in literals.

    A form feed between declarations becomes a space, but one in a string is data.
    """
    if text.replace("\n", "").isprintable():
        return text
    cleaned = printable(_SPACE_LIKE.sub(" ", text))
    parts: list[str] = []
    position = 0
    for found in COMMENT_OR_LITERAL.finditer(text):
        is_comment = found[0].startswith("/")
        if not is_comment:
            parts += [cleaned[position : found.start()], found[0]]
            position = found.end()
    return "".join(parts) + cleaned[position:]
