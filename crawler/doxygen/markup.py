"""HTML parsing that all parsers share, and the errors for a wrong or truncated document.

Servers often answer with status 200 and a login page, a catch-all page or half a body. So each
parser checks that it got the right kind of document, and all of it. `Document` has those checks,
and the limits that bound the time and memory that one page can take.
"""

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

SPHINX = "Sphinx"

MAX_MARKS = 1_000_000
"""The most tags and attributes that are parsed at once. Each takes about 200 bytes of memory."""
_MAX_UNCLOSED_TAGS = 10_000
_PIECE_BYTES = 1 << 19
_FINGERPRINT_SIZE = 2000

_NESTING_TAG = re.compile(rb"<(?!(?:area|br|hr|img|p|li|t[dhr]|d[dt])\b)[a-z][^<>]*(?<!/)>", re.I)
"""A start tag whose element stays open until its end tag."""
_END_TAG = re.compile(rb"</([a-z0-9]{1,20})\s*>")
_CHARSET_TAG = re.compile(rb"<meta[^<>]*charset[^<>]*>", re.I)
_HIDDEN_ADDRESS = re.compile(
    rb"""<(?:a|span)\s[^<>]*?\bdata-cfemail=["']?((?:[0-9a-f]{2})++)[^<>]*+>[^<>]*+</(?:a|span)>""",
    re.I,
)
_INVISIBLE_TAGS = ("script", "style", "meta", "link", "-comment")
_FRONT_END_SELECTORS = {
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
"""For each front end, the CSS selectors by which its pages are recognised."""


@dataclass(frozen=True, slots=True)
class Appearance:
    """What is known of a document that came in place of the expected one."""

    description: str
    """A phrase for an error message, such as "a login page"."""
    fingerprint: str
    is_login: bool
    front_end: str | None
    """The tool that made the document, if `front_end_of` recognises it."""


class CutShortError(ParseError):
    """The document is of the right kind, but its end is missing."""


class WrongDocumentError(ParseError):
    """The document is not of the kind that was expected."""

    def __init__(self, expected: str, found: Appearance) -> None:
        super().__init__(f"expected {expected} but got {found.description}")
        self.found = found


class UnclearListingError(ParseError):
    """The listing is whole, but the source code cannot be recovered from it with certainty."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{UNCLEAR_LISTING} at line {line}: {cause}")
        self.line = line


class Ending(NamedTuple):
    """How a document ends, which tells a whole page from a truncated one.

    A custom footer may lack `</html>`. But all pages of a build share one footer, so such a page
    counts as whole if it ends like the build's file list. A page that the server itself holds cut
    short at just such a point passes for whole.
    """

    closed: bool
    """Whether the document has `</html>`. If so, the other fields keep their defaults."""
    last_tag: bytes = b""
    """The name in the last end tag."""
    open_divs: int = 0

    def followed_by(self, rest: "Ending") -> "Ending":
        """Return the ending of two consecutive pieces of a page, given that of the second."""
        if self.closed or rest.closed:
            return Ending(closed=True)
        return Ending(False, rest.last_tag or self.last_tag, self.open_divs + rest.open_divs)

    def is_whole(self, build_ending: "Ending") -> bool:
        """Whether a page that ends like this is whole, in a build with `build_ending`."""
        return self.closed or self == build_ending


EMPTY_ENDING = Ending(closed=False)
"""The ending of no text at all, to which `followed_by` adds the pieces of a page."""


class Document:
    """A parsed HTML document, decoded from whichever encoding it declares."""

    def __init__(self, body: bytes, max_marks: int = MAX_MARKS) -> None:
        """Parse `body`, unless it has over `max_marks` tags and attributes or nests too deeply."""
        tags, end_tags = body.count(b"<"), body.count(b"</")
        if len(body) > max_marks and tags + body.count(b"=") > max_marks:
            raise LimitError(f"it has over {max_marks:,} tags and attributes in one stretch")
        # HTML parsing is quadratic in the depth of nesting.
        if (
            tags - 2 * end_tags > _MAX_UNCLOSED_TAGS
            and len(_NESTING_TAG.findall(body)) - end_tags > _MAX_UNCLOSED_TAGS
        ):
            raise ParseError("its markup is nested too deeply")
        try:
            self.tree = LexborHTMLParser(restore_mail_addresses(body), encoding=True)
        except (SelectolaxError, ValueError) as error:
            raise ParseError("it is not readable as HTML") from error
        self.utf8: bytes = self.tree.raw_html
        """The markup, converted to UTF-8."""
        self.lowered = self.utf8.lower()
        """The markup in lower case, for searches that ignore case."""

    def text_of(self, selector: str) -> str | None:
        """Return the visible text of the first element that matches, or None if there is none.

        Scripts are left out, and so are the options of a menu that are not selected.
        """
        element = self.tree.css_first(selector)
        if element is None:
            return None
        hidden: set[int] = set()
        for invisible in element.css("script, style, noscript, template, option:not([selected])"):
            hidden.update(node.mem_id for node in invisible.traverse(include_text=True))
        text = "".join(
            node.text()
            for node in element.traverse(include_text=True)
            if node.is_text_node and node.mem_id not in hidden
        )
        return printable(" ".join(text.split())) or None

    def is_titled(self, name: str) -> bool:
        """Whether `name` occurs in the document's title or main heading, white space aside."""
        titles = "".join(node.text() for node in self.tree.css("title, .title, .headertitle, h1"))
        return "".join(name.split()) in "".join(titles.split())

    @property
    def ending(self) -> Ending:
        if b"</html" in self.lowered:
            return Ending(closed=True)
        last = _END_TAG.match(self.lowered, max(self.lowered.rfind(b"</"), 0))
        open_divs = self.lowered.count(b"<div") - self.lowered.count(b"</div")
        return Ending(False, last[1] if last else b"", open_divs)

    @property
    def fingerprint(self) -> str:
        """A hash of the document's element names, followed by its visible words.

        Two copies of a host's error page have the same fingerprint. Scripts and attributes are
        left out, because they carry tokens that change with every request.
        """
        tags: list[str] = []
        words: list[str] = []
        nodes = self.tree.root.traverse(include_text=True) if self.tree.root else ()
        for node in islice(nodes, _FINGERPRINT_SIZE):
            if node.is_text_node and node.parent and node.parent.tag not in _INVISIBLE_TAGS:
                words += node.text()[:_FINGERPRINT_SIZE].split()
            elif not node.is_text_node and node.tag not in _INVISIBLE_TAGS:
                tags.append(node.tag or "")
        tags_hash = crc32(" ".join(tags).encode())
        return " ".join([f"{tags_hash:x}", *words[:_FINGERPRINT_SIZE]])

    def wrong_kind_error(self, expected: str) -> WrongDocumentError:
        """Return the error that says what this document is, instead of the `expected` kind."""
        is_login = self.tree.css_first("input[type=password i]") is not None
        description = "a login page" if is_login else self._describe()
        found = Appearance(description, self.fingerprint, is_login, front_end_of(self.tree))
        return WrongDocumentError(expected, found)

    def _describe(self) -> str:
        if title := self.text_of("title"):
            return f'an HTML page titled "{title[:60]}"'
        if b"<html" in self.lowered or b"<body" in self.lowered:
            return "an HTML page"
        return "something else" if self.utf8.strip() else "an empty body"


def parse_in_pieces(
    body: bytes, boundary: re.Pattern[bytes], context: bytes = b""
) -> Iterator[Document]:
    """Parse a large page as several documents, since a tree takes 20 times the memory of its text.

    The page is cut only where `boundary` matches. Each piece after the first is prefixed with the
    page's charset declaration and with `context`, the start tags that are open at a cut.
    """
    start, prefix = 0, b""
    while cut := boundary.search(body, start + _PIECE_BYTES):
        yield Document(prefix + body[start : cut.start()])
        charset = _CHARSET_TAG.search(body, 0, 1024)
        start = cut.start()
        prefix = charset[0] + context if charset else context
    yield Document(prefix + body[start:])


def fingerprint_of(body: bytes) -> str:
    """Return the `Document.fingerprint` of a body, or "" if the body cannot be parsed."""
    try:
        return Document(body).fingerprint
    except ParseError:
        return ""


def front_end_of(tree: LexborHTMLParser) -> str | None:
    """Return the name of the front end that made a page, or None if no known one did.

    A front end is a tool that renders Doxygen's XML itself. Its sites have none of Doxygen's file
    lists or maps.
    """
    # Doxygen's own pages may link to a front end's pages, or document such a tool.
    if tree.css_first("meta[name=generator i][content^=doxygen i], #titlearea"):
        return None
    for name, selectors in _FRONT_END_SELECTORS.items():
        if tree.css_first(selectors):
            return name
    return None


def generator_named_by(tree: LexborHTMLParser) -> str | None:
    """Return the tool that a page names as its generator, whichever tool that is.

    Unlike a front end, such a tool may have made only the pages above Doxygen's own output.
    """
    if tree.css_first("script[src*='documentation_options.js'], script[src*='doctools.js']"):
        return SPHINX  # Sphinx's pages name Docutils, if anything.
    meta = tree.css_first("meta[name=generator i]")
    if meta is None:
        return None
    content = " ".join(attribute(meta, "content").split())
    return printable(content.partition(",")[0][:60]) or None


def restore_mail_addresses(body: bytes) -> bytes:
    """Restore the text that Cloudflare has hidden because it looks like a mail address.

    Cloudflare leaves a tag whose `data-cfemail` is in hex: a key byte, then each byte XOR that key.
    """

    def decode(found: re.Match[bytes]) -> bytes:
        key, *masked = bytes.fromhex(found[1].decode())
        address = bytes(byte ^ key for byte in masked)
        return escape(address.decode("latin-1")).encode("latin-1")

    return _HIDDEN_ADDRESS.sub(decode, body) if b"data-cfemail" in body else body


def plain_text(node: LexborNode) -> str:
    """Return a node's text, with white space collapsed and control characters replaced."""
    return printable(" ".join(node.text().split()))


def attribute(node: LexborNode, name: str) -> str:
    """Return an attribute's value without the white space around it, or "" if it is missing."""
    return (node.attributes.get(name) or "").strip()
