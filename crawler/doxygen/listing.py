"""A file's listing, `*_source.html`: its text, line by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.cpp.directives import IncludeDirective, scan_directives, without_comments_and_literals
from crawler.doxygen.errors import CutShortError
from crawler.doxygen.markup import Document, Ending, attribute, resolve_link
from crawler.errors import ParseError
from crawler.text import printable

_MAX_LINES = 5_000_000
"""A gap in the numbers becomes blank lines, so a wild number must not be believed."""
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


def parse_listing(body: bytes, listing: str, file_name: str, ending: Ending) -> Listing:
    """Read the listing called `listing`, which must show `file_name` and end as its build's do."""
    document = Document(body)
    titles = document.tree.css("title, .title, .headertitle, h1")
    is_titled = "".join(file_name.split()) in "".join("".join(n.text() for n in titles).split())
    fragment = _fragment(document)
    if fragment is None or not is_titled:
        raise document.is_not(f"the listing of {file_name}")
    if not (document.ending.closed or document.ending == ending):
        raise CutShortError("the listing is cut short")
    text = _text(fragment)
    directives = scan_directives(text)
    links = {
        link.text(): target
        for link in fragment.css(".preprocessor > a.code")
        if (target := resolve_link(attribute(link, "href"), listing))
    }
    checksum = crc32(text.encode())
    return Listing(text.count("\n"), directives.includes, links, directives.module, checksum)


def listing_text(body: bytes) -> str:
    """The file's text, each line at its own number. Lines that Doxygen left out are blank."""
    document = Document(body)
    fragment = _fragment(document)
    if fragment is None:
        raise document.is_not("a listing")
    return _text(fragment)


def _fragment(document: Document) -> LexborNode | None:
    """A custom header may hold code of its own, so the page's contents come first."""
    tree = document.tree
    return tree.css_first(".contents .fragment") or tree.css_first(".fragment, pre")


def _text(fragment: LexborNode) -> str:
    lines: list[str] = []
    for digits, line in _numbered_lines(fragment):
        if not (digits.isdecimal() and len(digits) < 10 and int(digits) <= _MAX_LINES):
            raise ParseError("the listing has a line without a sound number")
        if int(digits) > len(lines) + 1:
            lines[-1:] = _unjoined(lines[-1]) if lines else []
            lines += [""] * (int(digits) - len(lines) - 1)
        lines.append(line)
    if not lines and fragment.text().strip():
        raise ParseError("the listing has no line numbers")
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
        for found in filter(None, map(_NUMBERED.fullmatch, fragment.text().split("\n"))):
            yield found[1], found[2] or ""
