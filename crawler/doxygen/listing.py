"""A file's listing, `*_source.html`: its text, line by line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.cpp.directives import IncludeDirective, scan_directives, without_comments_and_literals
from crawler.doxygen.errors import CutShortError
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.markup import NOTHING_YET, Document, Ending, attribute, pieces
from crawler.errors import ParseError
from crawler.text import printable

_MAX_LINES = 5_000_000
"""A gap in the numbers becomes blank lines, so a wild number must not be believed."""
_LINE_START = re.compile(rb"""<div class=["']?line\b""", re.I)
_LATER_PIECE = b'<section class="fragment">'
"""No div, which the end of a folded block would close."""
_NUMBERED = re.compile(r"(\d{5,9})(?: (.*))?")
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
    documents = pieces(body, _LINE_START, _LATER_PIECE)
    first = next(documents)
    if _fragment(first) is None or not first.is_titled(file_name):
        raise first.is_not(f"the listing of {file_name}")
    own_ending = NOTHING_YET
    numbered: list[tuple[str, str]] = []
    targets: dict[str, str] = {}
    for document in chain([first], documents):
        own_ending = own_ending.followed_by(document.ending)
        if fragment := _fragment(document):
            numbered += _numbered_lines(fragment)
            for link in fragment.css(".preprocessor > a.code"):
                if target := links.resolve(attribute(link, "href"), listing, is_own=True):
                    targets[link.text()] = target
    if not (own_ending.closed or own_ending == ending):
        raise CutShortError("the listing is cut short")
    text = _text(numbered)
    directives = scan_directives(text)
    checksum = crc32(text.encode())
    return Listing(text.count("\n"), directives.includes, targets, directives.module, checksum)


def listing_text(body: bytes) -> str:
    """The file's text, each line at its own number. Lines that Doxygen left out are blank."""
    numbered: list[tuple[str, str]] = []
    for document in pieces(body, _LINE_START, _LATER_PIECE):
        if (fragment := _fragment(document)) is None:
            raise document.is_not("a listing")
        numbered += _numbered_lines(fragment)
    return _text(numbered)


def _fragment(document: Document) -> LexborNode | None:
    """A custom header may hold code of its own, so the page's contents come first."""
    tree = document.tree
    return tree.css_first(".contents .fragment") or tree.css_first(".fragment, pre")


def _text(numbered: Iterable[tuple[str, str]]) -> str:
    lines: list[str] = []
    for digits, line in numbered:
        if not (digits.isdecimal() and len(digits) < 10 and int(digits) <= _MAX_LINES):
            raise ParseError("the listing has a line without a sound number")
        if int(digits) > len(lines) + 1:
            lines[-1:] = _unjoined(lines[-1]) if lines else []
            lines += [""] * (int(digits) - len(lines) - 1)
        lines.append(line)
    return printable("\n".join([*lines, ""]).replace("\xa0", " ").replace("\f", " "))


def _unjoined(line: str) -> list[str]:
    """Dropping the comment in `/** Why. */ #include <x>`, Doxygen joins it to the line above."""
    joined = _JOINED_DIRECTIVE.match(without_comments_and_literals(line)) if "#" in line else None
    return [line[: joined.end()], line[joined.end() :]] if joined else [line]


def _numbered_lines(fragment: LexborNode) -> Iterator[tuple[str, str]]:
    numbers = fragment.css("span.lineno")
    for number in numbers:
        digits = number.text()
        line = (number.parent or number).text().partition(digits)[2]
        yield digits.strip(), line.removeprefix("\xa0").replace("\n", "")
    if not numbers:  # Up to Doxygen 1.8.0, a <pre> holds lines that start with their numbers.
        text = fragment.text()
        lines = list(filter(None, map(_NUMBERED.fullmatch, text.split("\n"))))
        if text.strip() and not lines:
            raise ParseError("the listing has no line numbers")
        yield from ((found[1], found[2] or "") for found in lines)
