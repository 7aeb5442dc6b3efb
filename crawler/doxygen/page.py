"""A file's page: its `#include` lines, and the graphs that it shows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

from selectolax.lexbor import LexborNode

from crawler.doxygen import stems
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.maps import IncludeMap, parse_inline_map
from crawler.doxygen.markup import (
    NOTHING_YET,
    CutShortError,
    Document,
    Ending,
    attribute,
    pieces,
    plain_text,
)

# Any tag but those of an include list or an inline map, which must stay in one piece.
_BOUNDARY = re.compile(rb"<(?!(?:code|a|br|map|area)\b)[a-z]", re.I)
_LINE = re.compile(r'(?:#\s?include|#\s?import|import\b)\s?(?:"([^"]+)"|<([^>]+)>|([^<>";]+))\s?;?')
_HTAGS_LINK = re.compile(r"(?:^|/)HTML/S/[^/]+$|^(?:\.\./)*(?:\.x?html?)?$", re.I)
"""USE_HTAGS links to GNU Global's listing, or to nothing if Doxygen cannot find that."""


@dataclass(frozen=True, slots=True)
class IncludeLine:
    """A line of a page's include list."""

    spelled: str
    target: str | None
    """The page that the line links to, if it is one of this build."""
    is_import: bool = False
    """Whether it names a module or package, as `import x` does and `#import` does not."""
    is_quoted: bool = False
    is_documented: bool = False
    """Whether Doxygen found a file with a page, though its link does not say which."""


@dataclass(frozen=True, slots=True)
class Figure:
    """An include graph on a page."""

    image: str
    inline_map: IncludeMap | None

    @property
    def map_name(self) -> str:
        return f"{stems.stem_of(self.image)}.map"


@dataclass(frozen=True, slots=True)
class FilePage:
    """What a file's page says of its includes."""

    lines: tuple[IncludeLine, ...]
    forward: Figure | None = None
    reverse: Figure | None = None

    def figure(self, *, reverse: bool) -> Figure | None:
        return self.reverse if reverse else self.forward


def parse_page(
    body: bytes, page: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> FilePage:
    """Read the page called `page`, which must be about `file_name` and end as its build's do."""
    documents = pieces(body, _BOUNDARY)
    first = next(documents)
    is_titled = has_blocks = False
    own_ending = NOTHING_YET
    lines: list[IncludeLine] = []
    graphs: dict[str, tuple[bool | None, Figure]] = {}
    for document in chain([first], documents):
        is_titled = is_titled or document.is_titled(file_name)
        has_blocks = has_blocks or document.tree.css_first(".textblock") is not None
        # An `#include` quoted in a description stands in running text, not in a line of its own.
        lines += _include_lines(document.tree.css(".textblock > code"), page, links)
        for reverse, figure in _graphs(document, page, links):
            graphs.setdefault(figure.map_name, (reverse, figure))
        own_ending = own_ending.followed_by(document.ending)
    if not has_blocks:
        # Before Doxygen 1.7.3 nothing wraps the list, but it comes ahead of every section.
        nodes = first.tree.css("code, h2, a[name=_details], a[id=_details]")
        lines += _include_lines(takewhile(lambda node: node.tag == "code", nodes), page, links)

    figures = _by_direction(list(graphs.values()))
    is_doxygen = b"doxygen" in first.lowered or first.tree.css_first(".contents")
    if is_titled and not (own_ending.closed or own_ending == ending):
        raise CutShortError("the page is cut short")
    if not (is_titled and (lines or figures or is_doxygen)):
        raise first.is_not(f"the page of {file_name}")
    return FilePage(tuple(lines), figures.get(False), figures.get(True))


def _include_lines(codes: Iterable[LexborNode], page: str, links: Links) -> Iterator[IncludeLine]:
    for code in filter(_is_own_line, codes):
        if line := _LINE.fullmatch(plain_text(code)):
            link = code.css_first("a.el")  # Another project's page has `a.elRef`.
            href = attribute(link, "href") if link else ""
            is_htags = link is not None and bool(_HTAGS_LINK.search(href))
            target = None if is_htags else links.resolve(href, page, is_own=True)
            spelled = (line[1] or line[2] or line[3]).strip()
            is_import, is_quoted = not line[0].startswith("#"), line[1] is not None
            yield IncludeLine(spelled, target, is_import, is_quoted, is_documented=is_htags)


def _is_own_line(code: LexborNode) -> bool:
    before, after = code.prev, code.next
    while after and after.is_text_node and not after.text().strip():
        after = after.next
    follows_text = before is not None and before.is_text_node and bool(before.text().strip())
    return after is not None and after.tag == "br" and not follows_text


def _graphs(document: Document, page: str, links: Links) -> Iterator[tuple[bool | None, Figure]]:
    """Each include graph, and whether it is reverse if its names tell. Captions are translated."""
    inline_maps = {attribute(node, "name"): node for node in document.tree.css("map")}
    for node in document.tree.css("img, iframe, object, embed"):
        image = links.resolve(attribute(node, "src") or attribute(node, "data"), page)
        if image is None or not _names_include_graph(stems.stem_of(image)):
            continue
        usemap = attribute(node, "usemap").removeprefix("#")
        inline = inline_maps.get(usemap) if usemap else None
        figure = Figure(image, parse_inline_map(inline, page, links) if inline else None)
        yield _is_reverse(image, usemap, page), figure


def _by_direction(graphs: list[tuple[bool | None, Figure]]) -> dict[bool, Figure]:
    figures: dict[bool, Figure] = {}
    for position, (reverse, figure) in enumerate(graphs):
        if reverse is None and len(graphs) == 2:
            reverse = position == 1
        if reverse is not None:
            figures.setdefault(reverse, figure)
    return figures


def _names_include_graph(stem: str) -> bool:
    return (
        stem.endswith("_incl") or stems.short_name_number(stem) is not None or stems.is_hashed(stem)
    )


def _is_reverse(image: str, usemap: str, page: str) -> bool | None:
    stem = stems.stem_of(image)
    if stem.endswith("_incl"):
        return stem.endswith((stems.REVERSE_SUFFIX, "_dep_incl"))
    if usemap:
        return usemap.endswith(("dep", "dep_map"))
    # SHORT_NAMES numbers a page and its two graphs in a row.
    own, pages = stems.short_name_number(stem), stems.short_name_number(stems.stem_of(page))
    return {1: False, 2: True}.get(own - pages) if own and pages else None
