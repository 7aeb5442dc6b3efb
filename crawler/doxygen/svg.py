"""SVG include graphs, which draw every edge at about 13 times a map's size."""

import re

from crawler.doxygen.errors import CutShortError
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.maps import IncludeMap, MapDialect
from crawler.doxygen.markup import Document, attribute, plain_text
from crawler.errors import ParseError

_TITLE = re.compile(r"Node(\d{1,9})(?:->Node(\d{1,9}))?")


def parse_svg(body: bytes, name: str, links: Links = PLAIN_LINKS) -> IncludeMap | None:
    """Read the graph in the SVG called `name`; None if it only frames an `_org.svg`."""
    document = Document(body)
    if b"<svg" not in document.lowered or b"<html" in document.lowered:
        raise document.is_not("an SVG graph")
    if document.lowered.count(b"<svg") > document.lowered.count(b"</svg"):
        raise CutShortError("the SVG graph is cut short")

    targets: dict[str, str | None] = {}
    edges: list[tuple[str, str]] = []
    for group in document.tree.css("g.node, g.edge"):
        title = group.css_first("title")
        match = _TITLE.fullmatch(plain_text(title)) if title else None
        if match and match[2]:
            edges.append((match[1], match[2]))
        elif match:
            link = group.css_first("a")
            href = link and (attribute(link, "xlink:href") or attribute(link, "href"))
            targets[match[1]] = links.resolve(href, name) if href else None
    if not targets:
        return None

    number = {node: position for position, node in enumerate(targets, 1)}  # The root comes first.
    if not all(parent in number and child in number for parent, child in edges):
        raise ParseError("the SVG graph has an edge without a box")
    numbered_edges = sorted({(number[parent], number[child]) for parent, child in edges})
    boxes = tuple(targets.values())[1:]
    numbers = tuple(number.values())[1:]
    return IncludeMap(None, MapDialect.EDGES, numbers, boxes, True, tuple(numbered_edges))
