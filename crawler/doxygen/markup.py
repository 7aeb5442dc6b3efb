"""What every parser needs: a decoded document, and an error that says what a wrong one is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from crawler.errors import LimitError, ParseError
from crawler.model.graph import EXHALE
from crawler.model.reasons import UNCLEAR_LISTING
from crawler.text import printable


@dataclass(frozen=True, slots=True)
class Appearance:
    """What a document turned out to be."""

    description: str
    fingerprint: str
    is_login: bool
    front_end: str | None
    """The tool that made it, if that is a known stand-in for Doxygen's own HTML."""


class CutShortError(ParseError):
    """The right kind of document, without its end."""


class WrongDocumentError(ParseError):
    """Another kind of document."""

    def __init__(self, expected: str, found: Appearance) -> None:
        super().__init__(f"expected {expected} but got {found.description}")
        self.found = found


class UnclearListingError(ParseError):
    """A sound listing, from which the file's code cannot be told for sure."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{UNCLEAR_LISTING} at line {line}: {cause}")
        self.line = line


SPHINX = "Sphinx"

_MARKS = {
    "m.css": (
        "link[href*='documentation.compiled.css'], link[href*='m-documentation.css'], "
        "link[href*='+doxygen.compiled.css'], .m-doc, .m-dox, .m-doc-search-icon, "
        "footer a[href*='mcss.mosra.cz']"
    ),
    EXHALE: (
        "[id^=exhale-], a[href*='#exhale-'], a[href*='library_root'], "
        "a[href*='unabridged_orphan'], a[href*='program_listing_file_'], "
        "script[src*='collapsible-lists/'], #file-treeView"
    ),
    "MkDoxy": (
        "a[href*='mkdoxy' i], a[href*='class_member_functions'], "
        "a[href*='namespace_member_functions']"
    ),
}


def front_end_of(tree: LexborHTMLParser) -> str | None:
    """A tool that renders Doxygen's XML itself, and so has none of its file lists or maps.

    Doxygen's own pages may link to such docs, or document such a tool.
    """
    if tree.css_first("meta[name=generator i][content^=doxygen i], #titlearea"):
        return None
    return next((name for name, marks in _MARKS.items() if tree.css_first(marks)), None)


def generator_named_by(tree: LexborHTMLParser) -> str | None:
    """Any tool that a page names as its maker. Doxygen's output may still lie below such a page."""
    if tree.css_first("script[src*='documentation_options.js'], script[src*='doctools.js']"):
        return SPHINX  # Its pages name Docutils, if anything.
    meta = tree.css_first("meta[name=generator i]")
    said = " ".join((meta.attributes.get("content") or "").split()) if meta else ""
    return printable(said.partition(",")[0][:60]) or None


MAX_MARKS = 1_000_000
"""Tags and attributes parsed at once. Each takes about 200 bytes of memory."""
_PIECE_BYTES = 1 << 19
_MAX_UNCLOSED_TAGS = 10_000
_FINGERPRINT_SIZE = 2000
_NESTING_TAG = re.compile(rb"<(?!(?:area|br|hr|img|p|li|t[dhr]|d[dt])\b)[a-z][^<>]*(?<!/)>", re.I)
_END_TAG = re.compile(rb"</([a-z0-9]{1,20})\s*>")
_CHARSET_TAG = re.compile(rb"<meta[^<>]*charset[^<>]*>", re.I)
_HIDDEN_ADDRESS = re.compile(
    rb"""<(?:a|span)\s[^<>]*?\bdata-cfemail=["']?((?:[0-9a-f]{2})++)[^<>]*+>[^<>]*+</(?:a|span)>""",
    re.I,
)
_UNSEEN = ("script", "style", "meta", "link", "-comment")


class Ending(NamedTuple):
    """How a document ends. All pages of a build share one footer, so they end alike."""

    closed: bool
    last_tag: bytes = b""
    open_divs: int = 0

    def followed_by(self, rest: "Ending") -> "Ending":
        if self.closed or rest.closed:
            return Ending(closed=True)
        return Ending(False, rest.last_tag or self.last_tag, self.open_divs + rest.open_divs)


NOTHING_YET = Ending(closed=False)


class Document:
    """Parsed markup, in whichever encoding it declares."""

    def __init__(self, body: bytes, max_marks: int = MAX_MARKS) -> None:
        tags, ends = body.count(b"<"), body.count(b"</")
        if len(body) > max_marks and tags + body.count(b"=") > max_marks:
            raise LimitError(f"it has over {max_marks:,} tags and attributes in one stretch")
        # HTML parsing is quadratic in the depth of nesting.
        if (
            tags - 2 * ends > _MAX_UNCLOSED_TAGS
            and len(_NESTING_TAG.findall(body)) - ends > _MAX_UNCLOSED_TAGS
        ):
            raise ParseError("its markup is nested too deeply")
        try:
            self.tree = LexborHTMLParser(with_mail_addresses(body), encoding=True)
        except (SelectolaxError, ValueError) as error:
            raise ParseError("it is not readable as HTML") from error
        self.utf8: bytes = self.tree.raw_html
        self.lowered = self.utf8.lower()

    def text_of(self, selector: str) -> str | None:
        """What a reader sees of an element: not its scripts, nor a list to choose from."""
        node = self.tree.css_first(selector)
        if node is None:
            return None
        unseen = "script, style, noscript, template, option:not([selected])"
        hidden = {
            part.mem_id for each in node.css(unseen) for part in each.traverse(include_text=True)
        }
        shown = (
            n for n in node.traverse(include_text=True) if n.is_text_node and n.mem_id not in hidden
        )
        return printable(" ".join("".join(n.text() for n in shown).split())) or None

    def is_titled(self, name: str) -> bool:
        titles = self.tree.css("title, .title, .headertitle, h1")
        return "".join(name.split()) in "".join("".join(n.text() for n in titles).split())

    @property
    def ending(self) -> Ending:
        if b"</html" in self.lowered:
            return Ending(closed=True)
        last = _END_TAG.match(self.lowered, max(self.lowered.rfind(b"</"), 0))
        open_divs = self.lowered.count(b"<div") - self.lowered.count(b"</div")
        return Ending(False, last[1] if last else b"", open_divs)

    def is_not(self, expected: str) -> WrongDocumentError:
        """The error to raise, which says what this is instead."""
        is_login = self.tree.css_first("input[type=password i]") is not None
        description = "a login page" if is_login else self._describe()
        found = Appearance(description, self.fingerprint, is_login, front_end_of(self.tree))
        return WrongDocumentError(expected, found)

    @property
    def fingerprint(self) -> str:
        """A hash of the elements, then the words shown. Scripts and attributes carry tokens."""
        tags: list[str] = []
        words: list[str] = []
        nodes = self.tree.root.traverse(include_text=True) if self.tree.root else ()
        for node in islice(nodes, _FINGERPRINT_SIZE):
            if node.is_text_node and node.parent and node.parent.tag not in _UNSEEN:
                words += node.text()[:_FINGERPRINT_SIZE].split()
            elif not node.is_text_node and node.tag not in _UNSEEN:
                tags.append(node.tag or "")
        return " ".join([f"{crc32(' '.join(tags).encode()):x}", *words[:_FINGERPRINT_SIZE]])

    def _describe(self) -> str:
        if title := self.text_of("title"):
            return f'an HTML page titled "{title[:60]}"'
        if b"<html" in self.lowered or b"<body" in self.lowered:
            return "an HTML page"
        return "something else" if self.utf8.strip() else "an empty body"


def with_mail_addresses(body: bytes) -> bytes:
    """Restore the text that Cloudflare has hidden because it looks like a mail address.

    It leaves a tag whose `data-cfemail` is in hex: a key byte, then each byte XOR that key.
    """

    def restored(found: re.Match[bytes]) -> bytes:
        key, *masked = bytes.fromhex(found[1].decode())
        address = bytes(byte ^ key for byte in masked)
        return escape(address.decode("latin-1")).encode("latin-1")

    return _HIDDEN_ADDRESS.sub(restored, body) if b"data-cfemail" in body else body


def fingerprint_of(body: bytes) -> str:
    try:
        return Document(body).fingerprint
    except ParseError:
        return ""


def pieces(body: bytes, boundary: re.Pattern[bytes], context: bytes = b"") -> Iterator[Document]:
    """A large page as several documents, since a tree takes 20 times the memory of its text.

    It is cut only where `boundary` matches. Each later piece starts with the tags in `context`.
    """
    start, prefix = 0, b""
    while cut := boundary.search(body, start + _PIECE_BYTES):
        yield Document(prefix + body[start : cut.start()])
        charset = _CHARSET_TAG.search(body, 0, 1024)
        start, prefix = cut.start(), (charset[0] if charset else b"") + context
    yield Document(prefix + body[start:])


def plain_text(node: LexborNode) -> str:
    return printable(" ".join(node.text().split()))


def attribute(node: LexborNode, name: str) -> str:
    return (node.attributes.get(name) or "").strip()
