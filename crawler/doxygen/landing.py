"""The pages that stand above Doxygen builds and point at them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from crawler.doxygen.filelist import generator_of
from crawler.doxygen.markup import Document, attribute, plain_text
from crawler.errors import ParseError

_REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_SCRIPTED_REFRESH = re.compile(r"""\blocation(?:\.href)?(?:\s*=|\.replace\()\s*['"]([^'"]+)""")
_VERSION_KEYS = ("version", "name", "path", "url", "folder")


@dataclass(frozen=True, slots=True)
class Landing:
    links: tuple[str, ...]
    """Everything that may name a version, as written."""
    refresh: str | None = None
    generator: str | None = None


def parse_landing(body: bytes) -> Landing:
    document = Document(body)
    meta = document.tree.css_first("meta[http-equiv=refresh i]")
    match = _REFRESH.match(attribute(meta, "content")) if meta else None
    generator = generator_of(document)
    if not (match or generator):
        match = _SCRIPTED_REFRESH.search(" ".join(n.text() for n in document.tree.css("script")))
    refresh = match[1].strip() if match else None
    links = [refresh or ""]
    links += [attribute(node, "src") for node in document.tree.css("iframe, frame")]
    links += [attribute(node, "value") or plain_text(node) for node in document.tree.css("option")]
    links += [attribute(node, "href") for node in document.tree.css("a")]
    return Landing(_distinct(links), refresh, generator)


def parse_versions_json(body: bytes) -> Landing:
    """Read a version switcher's data: names, or objects that hold them, in a list or a table."""
    try:
        return Landing(
            _distinct(list(_names_in(msgspec.json.decode(body.lstrip(b"\xef\xbb\xbf")))))
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ParseError("expected a JSON list of versions") from error


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item)
    elif isinstance(value, dict):
        is_one_version = any(isinstance(value.get(key), str) for key in _VERSION_KEYS)
        for key, item in value.items():
            if not is_one_version:
                yield key
            if not is_one_version or key in _VERSION_KEYS or not isinstance(item, str):
                yield from _names_in(item)


def _distinct(links: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, links)))
