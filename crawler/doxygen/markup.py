"""What every parser needs: a decoded document, its links, and how it ends."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from crawler.doxygen.errors import Appearance, WrongDocumentError
from crawler.errors import ParseError
from crawler.model.paths import is_safe_name
from crawler.text import printable

_MAX_UNCLOSED_TAGS = 10_000
_NESTING_TAG = re.compile(rb"<(?!(?:area|br|hr|img|p|li|t[dhr]|d[dt])\b)[a-z][^<>]*(?<!/)>", re.I)
_END_TAG = re.compile(rb"</([a-z0-9]{1,20})\s*>")


class Ending(NamedTuple):
    """How a document ends. All pages of a build share one footer, so they end alike."""

    closed: bool
    last_tag: bytes = b""
    open_divs: int = 0


class Document:
    """Parsed markup, in whichever encoding it declares."""

    def __init__(self, body: bytes) -> None:
        # HTML parsing is quadratic in the depth of nesting.
        ends = body.count(b"</")
        if (
            body.count(b"<") - 2 * ends > _MAX_UNCLOSED_TAGS
            and len(_NESTING_TAG.findall(body)) - ends > _MAX_UNCLOSED_TAGS
        ):
            raise ParseError("its markup is nested too deeply")
        try:
            self.tree = LexborHTMLParser(body, encoding=True)
        except (SelectolaxError, ValueError) as error:
            raise ParseError("it is not readable as HTML") from error
        self.utf8: bytes = self.tree.raw_html
        self.lowered = self.utf8.lower()

    def text_of(self, selector: str) -> str | None:
        node = self.tree.css_first(selector)
        return (node and plain_text(node)) or None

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
        return WrongDocumentError(expected, Appearance(description, is_login))

    def _describe(self) -> str:
        if title := self.text_of("title"):
            return f'an HTML page titled "{title[:60]}"'
        if b"<html" in self.lowered or b"<body" in self.lowered:
            return "an HTML page"
        return "something else" if self.utf8.strip() else "an empty body"


def plain_text(node: LexborNode) -> str:
    return printable(" ".join(node.text().split()))


def attribute(node: LexborNode, name: str) -> str:
    return (node.attributes.get(name) or "").strip()


def resolve_link(href: str, document: str = "") -> str | None:
    """The resource that a link in `document` names, or None if it leaves the build."""
    path = href.partition("#")[0].partition("?")[0].strip()
    if not path or path.startswith("/"):
        return None
    name = posixpath.normpath(posixpath.join(posixpath.dirname(document), unquote(path)))
    return name if is_safe_name(name) else None
