"""The numbered lines in a listing's markup, in every form that Doxygen has written."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain
from typing import NamedTuple

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen.markup import (
    NOTHING_YET,
    Document,
    Ending,
    attribute,
    pieces,
    with_mail_addresses,
)
from crawler.errors import ParseError

_MAX_LINES = 5_000_000
"""A gap in the numbers becomes blank lines, so a wild number must not be believed."""
_LINE_START = re.compile(rb"""<div class=["']?line\b""", re.I)
_LATER_PIECE = b'<section class="fragment">'
"""No div, which the end of a folded block would close."""
_NUMBERED = re.compile(r"(\d{5,9})(?: (.*))?")
# Doxygen's own spelling from 1.8.1 on, with nothing in it that needs an HTML parser.
_PLAIN_NUMBER = re.compile(
    r'<div class="line">(?:<a [^>]*+></a>)?<span class="lineno">'
    r"(?:<a [^>]*+>)? *+(\d{1,9})(?:</a>)?</span>(?:&#160;)?"
)
_DIV_TAG = re.compile(r"</?div\b")
_PLAIN_TAG = re.compile(r"<[^>]*+>?")
_PLAIN_LINK = re.compile(
    r'<span class="preprocessor">[^<>]*+<a class="code" href="([^"<>]*)"[^<>]*>([^<>]*)</a>'
)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_SPAN = re.compile(r'<span class="(\w+)">|</span>')
_TAG_BETWEEN_WORDS = re.compile(r"(?<=\w)<(?=[^>]*+>(?:<[^>]*+>)*+\w)")
_TOUCHING_WORDS = re.compile(
    r"</(?:a>(?<=\w</a>)(?=(?:<\w[^>]*+>)?\w)|span>(?<=\w</span>)(?=<a [^>]*+>\w)"
    r'|span>(?=<span class="keyword\w*+">\w)(?:(?<=signed</span>)|(?<=const</span>)))'
)
"""Where `unsigned/** why */int` lost its comment. Not any tag will do: Doxygen colours the `int`
of `Pointer` in a template's head."""
_CONTROL_PICTURE = re.compile(rb"&#x24([01][0-9A-Fa-f]);")
_COMMON_ENTITIES = {
    "&#160;": " ",
    "&nbsp;": " ",
    "&quot;": '"',
    "&lt;": "<",
    "&gt;": ">",
    "&#39;": "'",
}


class Run(NamedTuple):
    """A stretch of a line that Doxygen colours alike."""

    style: str
    """Such as `comment`, `preprocessor` or `keyword`. Empty for plain code."""
    text: str


class ListingLine(msgspec.Struct, frozen=True, gc=False):
    """One line that a listing shows."""

    number: int
    text: str
    markup: str
    """Empty up to Doxygen 1.8.0, where one tag may span many lines."""

    def spaced_text(self) -> str:
        """The text, with a space wherever a tag stands between two words."""
        return _texts_of([_TAG_BETWEEN_WORDS.sub(" <", self.markup)])[0]

    def split_at_end_tag(self) -> list[str]:
        """The text before and behind the line's `</div>`. Empty if nothing stands behind it."""
        own, _, behind = self.markup.partition("</div>")
        parts = _texts_of([own, behind]) if behind.strip() else []
        return parts if parts and parts[1].strip() else []

    def runs(self) -> list[Run]:
        parts = _SPAN.split(self.markup)
        styled = zip(["", *parts[1::2]], _texts_of(parts[::2]), strict=True)
        return [Run(style or "", text) for style, text in styled if style or text]


class Lines(NamedTuple):
    """A listing's markup, taken apart."""

    head: Document
    """The start of the page, with its title."""
    numbered: list[ListingLine] | None
    """None if the page holds no code."""
    hrefs: dict[str, str]
    """Where the names in directives link to."""
    ending: Ending


def read_lines(body: bytes) -> Lines:
    # Doxygen writes a control character as an entity for its picture, but a real picture as it is.
    body = _CONTROL_PICTURE.sub(lambda found: bytes([int(found[1], 16)]), body)
    return _read_plain(with_mail_addresses(body)) or read_any_spelling(body)


def _read_plain(body: bytes) -> Lines | None:
    """The fast path. A large site's listings would keep an HTML parser busier than the network."""
    try:
        page = body.decode()
    except UnicodeError:
        return None
    head, *parts = _PLAIN_NUMBER.split(page)
    numbers, markups = list(map(int, parts[::2])), parts[1::2]
    if not markups or len(markups) != page.count('"lineno"') or "</html>" not in markups[-1]:
        return None
    # Tooltips and the footer follow the last line, and any code behind its end tag.
    own, end_tag, rest = markups[-1].partition("</div>")
    markups[-1] = own + end_tag + _DIV_TAG.split(rest, 1)[0]
    code = "\0".join(markups)
    if (
        "<!" in code
        or code.count("<") != code.count(">")
        or "\0" in page
        or max(numbers) > _MAX_LINES
    ):
        return None
    hrefs = {unescape(name): unescape(href) for href, name in _PLAIN_LINK.findall(code)}
    lines = list(map(ListingLine, numbers, _texts_of(markups), markups))
    return Lines(Document(head.encode()), lines, hrefs, Ending(closed=True))


def _texts_of(markups: list[str]) -> list[str]:
    code = _TOUCHING_WORDS.sub(" ", "\0".join(markups))
    text = _PLAIN_TAG.sub("", code).replace("\n", "").replace("\r", "")
    for entity, character in _COMMON_ENTITIES.items():
        text = text.replace(entity, character)
    # Doxygen puts a zero-width joiner into `\(`, to keep MathJax from reading it.
    texts = unescape(text).replace("\\\u200d", "\\").split("\0")
    if len(texts) != len(markups):
        raise ParseError("the listing has a tag that runs over the end of its line")
    return texts


def _line_number(digits: str) -> int:
    if not (digits.isdecimal() and len(digits) < 10 and (number := int(digits)) <= _MAX_LINES):
        raise ParseError("the listing has a line without a sound number")
    return number


def read_any_spelling(body: bytes) -> Lines:
    documents = pieces(body, _LINE_START, _LATER_PIECE)
    head = next(documents)
    if _fragment(head) is None:
        return Lines(head, None, {}, head.ending)
    ending = NOTHING_YET
    numbered: list[ListingLine] = []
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


def _numbered_lines(fragment: LexborNode) -> Iterator[ListingLine]:
    if spans := fragment.css("span.lineno"):
        numbers = [_line_number(span.text().strip()) for span in spans]
        markups = [_markup_after(span) for span in spans]
        yield from map(ListingLine, numbers, _texts_of(markups), markups)
        return
    # Up to Doxygen 1.8.0, a <pre> holds lines that start with their numbers.
    text = fragment.text().replace("\xa0", " ")
    lines = list(filter(None, map(_NUMBERED.fullmatch, text.split("\n"))))
    if text.strip() and not lines:
        raise ParseError("the listing has no line numbers")
    yield from (ListingLine(_line_number(found[1]), found[2] or "", "") for found in lines)


def _markup_after(number: LexborNode) -> str:
    """The rest of a line, spelled as Doxygen spells it, whatever a host has made of it."""
    parts, node = [], number.next
    while node and not (markup := node.html or "").startswith('<span class="lineno"'):
        parts.append(markup)
        node = node.next
    if number.parent and attribute(number.parent, "class") == "line" and not node:
        parts += "</div>", *_markup_behind(number.parent)
    return _HTML_COMMENT.sub("", "".join(parts)).removeprefix("&nbsp;")


def _markup_behind(line: LexborNode) -> Iterator[str]:
    """What stands between a line and the next. A folded block may end in between."""
    node = line
    while True:
        while node.next and node.next.tag != "div":
            node = node.next
            yield node.html or ""
        if node.next or not (node.parent and attribute(node.parent, "class") == "foldopen"):
            return
        node = node.parent
