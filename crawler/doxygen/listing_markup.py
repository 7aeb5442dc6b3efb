"""The numbered lines in a listing's markup, in every form that Doxygen has written."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.doxygen.markup import NOTHING_YET, Document, Ending, attribute, pieces
from crawler.errors import ParseError

_LINE_START = re.compile(rb"""<div class=["']?line\b""", re.I)
_LATER_PIECE = b'<section class="fragment">'
"""No div, which the end of a folded block would close."""
_NUMBERED = re.compile(r"(\d{5,9})(?: (.*))?")
# Doxygen's own spelling from 1.8.1 on, with nothing in it that needs an HTML parser.
_PLAIN_NUMBER = re.compile(
    r'<div class="line"><a [^>]*+></a><span class="lineno">'
    r"(?:<a [^>]*+>)? *+(\d{1,9})(?:</a>)?</span>(?:&#160;)?"
)
_PLAIN_TAG = re.compile(r"<[^>]*+>?")
_PLAIN_LINK = re.compile(
    r'<span class="preprocessor">[^<>]*+<a class="code" href="([^"<>]*)"[^<>]*>([^<>]*)</a>'
)
_COMMON_ENTITIES = {"&#160;": "\xa0", "&quot;": '"', "&lt;": "<", "&gt;": ">", "&#39;": "'"}


class Lines(NamedTuple):
    """A listing's markup, taken apart."""

    head: Document
    """The start of the page, with its title."""
    numbered: list[tuple[str, str]] | None
    """Each line's number and text. None if the page holds no code."""
    hrefs: dict[str, str]
    """Where the names in directives link to."""
    ending: Ending


def read_lines(body: bytes) -> Lines:
    return _read_plain(body) or read_any_spelling(body)


def _read_plain(body: bytes) -> Lines | None:
    """The fast path. A large site's listings would keep an HTML parser busier than the network."""
    try:
        markup = body.decode()
    except UnicodeError:
        return None
    head, *parts = _PLAIN_NUMBER.split(markup)
    numbers, lines = parts[::2], parts[1::2]
    if not lines or len(lines) != markup.count('"lineno"') or "</html>" not in lines[-1]:
        return None
    lines[-1] = lines[-1].partition("</div>")[0]
    code = "\0".join(lines)
    text = _PLAIN_TAG.sub("", code).replace("\n", "").replace("\r", "")
    if ">" in text or "<!" in code or text.count("\0") != len(lines) - 1:
        return None
    for entity, character in _COMMON_ENTITIES.items():
        text = text.replace(entity, character)
    numbered = list(zip(numbers, unescape(text).split("\0"), strict=True))
    hrefs = {unescape(name): unescape(href) for href, name in _PLAIN_LINK.findall(code)}
    return Lines(Document(head.encode()), numbered, hrefs, Ending(closed=True))


def read_any_spelling(body: bytes) -> Lines:
    documents = pieces(body, _LINE_START, _LATER_PIECE)
    head = next(documents)
    if _fragment(head) is None:
        return Lines(head, None, {}, head.ending)
    ending = NOTHING_YET
    numbered: list[tuple[str, str]] = []
    hrefs: dict[str, str] = {}
    for document in chain([head], documents):
        ending = ending.followed_by(document.ending)
        if fragment := _fragment(document):
            numbered += _numbered_lines(fragment)
            links = fragment.css(".preprocessor > a.code")
            hrefs |= {link.text(): attribute(link, "href") for link in links}
    return Lines(head, numbered, hrefs, ending)


def _fragment(document: Document) -> LexborNode | None:
    """A custom header may hold code of its own, so the page's contents come first."""
    tree = document.tree
    return tree.css_first(".contents .fragment") or tree.css_first(".fragment, pre")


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
