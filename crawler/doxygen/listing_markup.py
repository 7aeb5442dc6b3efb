"""Extracts the numbered lines from a listing's HTML, in every form that Doxygen has written.

From Doxygen 1.8.1, a line is a `div.line` with its number in a `span.lineno`. Before that, a
`<pre>` holds lines that start with their numbers. Each line keeps its markup, because the syntax
colouring is evidence for `listing_repair`.

`read_lines` tries a fast path of regular expressions, and falls back on the HTML parser.
"""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain
from typing import NamedTuple

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen.markup import (
    EMPTY_ENDING,
    Document,
    Ending,
    attribute,
    parse_in_pieces,
    restore_mail_addresses,
)
from crawler.errors import ParseError

_MAX_LINE_NUMBER = 5_000_000
"""A gap in the numbers becomes blank lines, so a huge number would exhaust memory."""
_LINE_START = re.compile(rb"""<div class=["']?line\b""", re.I)
_PIECE_CONTEXT = b'<section class="fragment">'
"""What each later piece of a large listing starts with. A div would be closed too early, by the
end of a folded block that began in an earlier piece."""
_PRE_LINE = re.compile(r"(\d{5,9})(?: (.*))?")
"""A line in a `<pre>`: its number and its text."""

# The markup exactly as Doxygen writes it from 1.8.1 on, which needs no HTML parser.
_PLAIN_LINE_START = re.compile(
    r'<div class="line">(?:<a [^>]*+></a>)?<span class="lineno">'
    r"(?:<a [^>]*+>)? *+(\d{1,9})(?:</a>)?</span>(?:&#160;)?"
)
_PLAIN_DIRECTIVE_LINK = re.compile(
    r'<span class="preprocessor">[^<>]*+<a class="code" href="([^"<>]*)"[^<>]*>([^<>]*)</a>'
)

_TAG = re.compile(r"<[^>]*+>?")
_DIV_TAG = re.compile(r"</?div\b")
_SPAN_TAG = re.compile(r'<span class="(\w+)">|</span>')
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TAG_BETWEEN_WORDS = re.compile(r"(?<=\w)<(?=[^>]*+>(?:<[^>]*+>)*+\w)")
_END_TAG_AT_DROPPED_COMMENT = re.compile(
    r"</(?:a>(?<=\w</a>)(?=(?:<\w[^>]*+>)?\w)|span>(?<=\w</span>)(?=<a [^>]*+>\w)"
    r'|span>(?=<span class="keyword\w*+">\w)(?:(?<=signed</span>)|(?<=const</span>)))'
)
"""The end tag that is all that parts two words, where `unsigned/** why */int` lost its comment.

Not every tag between letters parts two words: in a template's head, Doxygen colours the `int` of
`Pointer`. Two words without markup leave no trace, and become one.
"""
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
    """A stretch of a line that Doxygen shows in one colour."""

    style: str
    """The CSS class, such as `comment`, `preprocessor` or `keyword`. Empty for plain code."""
    text: str


class ListingLine(msgspec.Struct, frozen=True, gc=False):
    """One line that a listing shows."""

    number: int
    text: str
    markup: str
    """The HTML from after the line's number up to the next line. It is empty up to Doxygen 1.8.0,
    where one tag may span many lines."""

    def spaced_text(self) -> str:
        """Return the line's text, with a space wherever a tag stands between two words."""
        (text,) = _markups_to_texts([_TAG_BETWEEN_WORDS.sub(" <", self.markup)])
        return text

    def split_at_end_tag(self) -> list[str]:
        """Return the texts before and after the line's `</div>`, or [] if none comes after it."""
        markup_before, _, markup_after = self.markup.partition("</div>")
        if not markup_after.strip():
            return []
        before, after = _markups_to_texts([markup_before, markup_after])
        return [before, after] if after.strip() else []

    def runs(self) -> list[Run]:
        """Split the line by its colouring. An empty span gives a run without text."""
        parts = _SPAN_TAG.split(self.markup)  # Texts alternate with the classes of the tags.
        styles = ["", *parts[1::2]]
        texts = _markups_to_texts(parts[::2])
        return [
            Run(style or "", text)
            for style, text in zip(styles, texts, strict=True)
            if style or text
        ]


class ListingPage(NamedTuple):
    """What a listing's HTML holds."""

    head: Document
    """The start of the page, with its title and generator."""
    numbered: list[ListingLine] | None
    """The lines of code, or None if the page has no block of code."""
    hrefs: dict[str, str]
    """The link of each name that is linked within a directive."""
    ending: Ending


def read_lines(body: bytes) -> ListingPage:
    """Split a listing's HTML into its numbered lines."""
    # Doxygen writes a control character as an entity for its picture, but a real picture as it is.
    body = _CONTROL_PICTURE.sub(lambda found: bytes([int(found[1], 16)]), body)
    return _read_plain(restore_mail_addresses(body)) or read_any_markup(body)


def _read_plain(body: bytes) -> ListingPage | None:
    """Read a listing that is exactly as Doxygen writes it, quickly. Return None for any other.

    With the HTML parser, a large site's listings would take longer to parse than to download.
    """
    try:
        page = body.decode()
    except UnicodeError:
        return None
    head, *parts = _PLAIN_LINE_START.split(page)
    numbers, markups = list(map(int, parts[::2])), parts[1::2]
    if not markups or len(markups) != page.count('"lineno"') or "</html>" not in markups[-1]:
        return None
    # After the last line's end tag may come more code, and then the tooltips and the footer.
    last_line, end_tag, rest = markups[-1].partition("</div>")
    markups[-1] = last_line + end_tag + _DIV_TAG.split(rest, 1)[0]
    code = "\0".join(markups)
    if (
        "<!" in code
        or code.count("<") != code.count(">")
        or "\0" in page
        or max(numbers) > _MAX_LINE_NUMBER
    ):
        return None
    hrefs = {unescape(name): unescape(href) for href, name in _PLAIN_DIRECTIVE_LINK.findall(code)}
    lines = list(map(ListingLine, numbers, _markups_to_texts(markups), markups))
    return ListingPage(Document(head.encode()), lines, hrefs, Ending(closed=True))


def read_any_markup(body: bytes) -> ListingPage:
    """Read a listing of any age and encoding, however a host has reformatted it."""
    documents = parse_in_pieces(body, _LINE_START, _PIECE_CONTEXT)
    head = next(documents)
    if _code_block(head) is None:
        return ListingPage(head, None, {}, head.ending)
    ending = EMPTY_ENDING
    lines: list[ListingLine] = []
    hrefs: dict[str, str] = {}
    for document in chain([head], documents):
        ending = ending.followed_by(document.ending)
        if block := _code_block(document):
            lines += _numbered_lines(block)
            links = block.css(".preprocessor > a.code")
            hrefs |= {link.text(): attribute(link, "href") for link in links}
    return ListingPage(head, lines, hrefs, ending)


def _code_block(document: Document) -> LexborNode | None:
    """Return the element that holds the file's code."""
    # A custom header may hold code of its own, so the page's contents are searched first.
    tree = document.tree
    return tree.css_first(".contents .fragment") or tree.css_first(".fragment, pre")


def _numbered_lines(block: LexborNode) -> list[ListingLine]:
    if spans := block.css("span.lineno"):
        numbers = [_parse_line_number(span.text().strip()) for span in spans]
        markups = [_markup_after_number(span) for span in spans]
        return list(map(ListingLine, numbers, _markups_to_texts(markups), markups))
    # Up to Doxygen 1.8.0, a <pre> holds lines that start with their numbers.
    text = block.text().replace("\xa0", " ")
    matches = [match for line in text.split("\n") if (match := _PRE_LINE.fullmatch(line))]
    if text.strip() and not matches:
        raise ParseError("the listing has no line numbers")
    return [ListingLine(_parse_line_number(match[1]), match[2] or "", "") for match in matches]


def _parse_line_number(digits: str) -> int:
    if not digits.isdecimal() or len(digits) >= 10 or int(digits) > _MAX_LINE_NUMBER:
        raise ParseError("the listing has a line without a sound number")
    return int(digits)


def _markup_after_number(number_span: LexborNode) -> str:
    """Return a line's markup as Doxygen would write it, whatever a host has made of it."""
    parts = []
    node = number_span.next
    while node:
        markup = node.html or ""
        if markup.startswith('<span class="lineno"'):
            break
        parts.append(markup)
        node = node.next
    line = number_span.parent
    if line and attribute(line, "class") == "line" and not node:
        parts += ["</div>", *_markup_between_lines(line)]
    return _HTML_COMMENT.sub("", "".join(parts)).removeprefix("&nbsp;")


def _markup_between_lines(line: LexborNode) -> Iterator[str]:
    """Yield the markup between a line's div and the next. A folded block may end in between."""
    node = line
    while True:
        while node.next and node.next.tag != "div":
            node = node.next
            yield node.html or ""
        if node.next or not (node.parent and attribute(node.parent, "class") == "foldopen"):
            return
        node = node.parent


def _markups_to_texts(markups: list[str]) -> list[str]:
    """Return the text of each piece of markup. For speed, all are converted as one string."""
    joined = _END_TAG_AT_DROPPED_COMMENT.sub(" ", "\0".join(markups))
    text = _TAG.sub("", joined).replace("\n", "").replace("\r", "")
    for entity, character in _COMMON_ENTITIES.items():
        text = text.replace(entity, character)
    # Doxygen puts a zero-width joiner into `\(`, to keep MathJax from reading it.
    texts = unescape(text).replace("\\\u200d", "\\").split("\0")
    if len(texts) != len(markups):
        raise ParseError("the listing has a tag that runs over the end of its line")
    return texts
