"""A file's listing, `*_source.html`: its text, line by line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

from crawler.cpp.directives import IncludeDirective, scan_directives, without_comments_and_literals
from crawler.doxygen.errors import CutShortError
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.listing_markup import read_lines
from crawler.doxygen.markup import Ending
from crawler.errors import ParseError
from crawler.text import printable

_MAX_LINES = 5_000_000
"""A gap in the numbers becomes blank lines, so a wild number must not be believed."""
_JOINED_DIRECTIVE = re.compile(
    r"\s*+(?!#\s*(?:define|error|warning))\S[^#]*+"
    r"(?=#\s*(?:include|if|ifn?def|el(?:se|if)|endif)\b)"
)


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


def parse_listing(
    body: bytes, listing: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> Listing:
    """Read the listing called `listing`, which must show `file_name` and end as its build's do."""
    lines = read_lines(body)
    if lines.numbered is None or not lines.head.is_titled(file_name):
        raise lines.head.is_not(f"the listing of {file_name}")
    if not (lines.ending.closed or lines.ending == ending):
        raise CutShortError("the listing is cut short")
    text = _text(lines.numbered)
    directives = scan_directives(text)
    targets = {
        include.spelled: target
        for include in directives.includes
        if (href := lines.hrefs.get(include.spelled))
        and (target := links.resolve(href, listing, is_own=True))
    }
    checksum = crc32(text.encode())
    return Listing(text.count("\n"), directives.includes, targets, directives.module, checksum)


def listing_text(body: bytes) -> str:
    """The file's text, each line at its own number. Lines that Doxygen left out are blank."""
    lines = read_lines(body)
    if lines.numbered is None:
        raise lines.head.is_not("a listing")
    return _text(lines.numbered)


def _text(numbered: Iterable[tuple[str, str]]) -> str:
    lines: list[str] = []
    for digits, line in numbered:
        if not (digits.isdecimal() and len(digits) < 10 and (number := int(digits)) <= _MAX_LINES):
            raise ParseError("the listing has a line without a sound number")
        if number > len(lines) + 1:
            lines[-1:] = _unjoined(lines[-1]) if lines else []
            lines += [""] * (number - len(lines) - 1)
        lines.append(line)
    return printable("\n".join([*lines, ""]).replace("\xa0", " ").replace("\f", " "))


def _unjoined(line: str) -> list[str]:
    """Dropping the comment in `/** Why. */ #include <x>`, Doxygen joins it to the line above."""
    joined = _JOINED_DIRECTIVE.match(without_comments_and_literals(line)) if "#" in line else None
    return [line[: joined.end()], line[joined.end() :]] if joined else [line]
