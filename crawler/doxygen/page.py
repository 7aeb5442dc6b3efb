"""Parses a file's documentation page for its list of `#include` lines and its include graphs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.doxygen import stems
from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.maps import IncludeMap, parse_inline_map
from crawler.doxygen.markup import (
    EMPTY_ENDING,
    CutShortError,
    Document,
    Ending,
    attribute,
    parse_in_pieces,
    plain_text,
)

_PIECE_BOUNDARY = re.compile(rb"<(?!(?:code|a|br|map|area)\b)[a-z]", re.I)
"""Any tag but those of an include list or an inline map, which must each stay in one piece."""
_INCLUDE_LINE = re.compile(
    r'(?:#\s?include|#\s?import|import\b)\s?(?:"([^"]+)"|<([^>]+)>|([^<>";]+))\s?;?'
)
"""The groups are a name in quotes, a name in angle brackets, and a bare name."""
_HTAGS_LINK = re.compile(r"(?:^|/)HTML/S/[^/]+$|^(?:\.\./)*(?:\.x?html?)?$", re.I)
"""A link under USE_HTAGS: to GNU Global's listing, or to nothing if Doxygen cannot find that."""


@dataclass(frozen=True, slots=True)
class IncludeLine:
    """A line of a page's include list."""

    spelled: str
    """The included name, without its quotes or angle brackets."""
    target: str | None
    """The page that the line links to, if that page belongs to this build."""
    is_import: bool = False
    """Whether the line names a module or package, as `import x` does and `#import` does not."""
    is_quoted: bool = False
    is_documented: bool = False
    """Whether Doxygen found a file with a page, though the link does not say which (USE_HTAGS)."""


@dataclass(frozen=True, slots=True)
class Figure:
    """An include graph on a page."""

    image: str
    """The name of the bitmap or SVG."""
    inline_map: IncludeMap | None
    """The page's own copy of the graph's map, which comes with a bitmap."""

    @property
    def map_name(self) -> str:
        return f"{stems.stem_of(self.image)}.map"


@dataclass(frozen=True, slots=True)
class FilePage:
    """What a file's page says about the file's includes."""

    lines: tuple[IncludeLine, ...]
    forward: Figure | None = None
    """The graph of what the file includes."""
    reverse: Figure | None = None
    """The graph of what includes the file."""

    def figure(self, *, reverse: bool) -> Figure | None:
        return self.reverse if reverse else self.forward


class _FoundFigure(NamedTuple):
    figure: Figure
    is_reverse: bool | None
    """None if the names of the image and its map do not tell the direction."""


def parse_page(
    body: bytes, page: str, file_name: str, ending: Ending, links: Links = PLAIN_LINKS
) -> FilePage:
    """Parse the page called `page`, which must be about the file called `file_name`.

    `ending` and `links` are those of the build's `FileList`.
    """
    documents = parse_in_pieces(body, _PIECE_BOUNDARY)
    first = next(documents)
    is_titled = has_text_blocks = False
    page_ending = EMPTY_ENDING
    lines: list[IncludeLine] = []
    figures_by_map: dict[str, _FoundFigure] = {}
    for document in chain([first], documents):
        is_titled = is_titled or document.is_titled(file_name)
        has_text_blocks = has_text_blocks or document.tree.css_first(".textblock") is not None
        lines += _include_lines(document.tree.css(".textblock > code"), page, links)
        for found in _find_figures(document, page, links):
            figures_by_map.setdefault(found.figure.map_name, found)
        page_ending = page_ending.followed_by(document.ending)
    if not has_text_blocks:
        # Before Doxygen 1.7.3 nothing wraps the list, but it comes ahead of every section.
        nodes = first.tree.css("code, h2, a[name=_details], a[id=_details]")
        lines += _include_lines(takewhile(lambda node: node.tag == "code", nodes), page, links)

    forward, reverse = _forward_and_reverse(list(figures_by_map.values()))
    is_doxygen = b"doxygen" in first.lowered or first.tree.css_first(".contents")
    if is_titled and not page_ending.is_whole(ending):
        raise CutShortError("the page is cut short")
    if not (is_titled and (lines or forward or reverse or is_doxygen)):
        raise first.wrong_kind_error(f"the page of {file_name}")
    return FilePage(tuple(lines), forward, reverse)


def _include_lines(
    code_elements: Iterable[LexborNode], page: str, links: Links
) -> Iterator[IncludeLine]:
    # An `#include` that a description quotes stands in running text, not on a line of its own.
    for code in filter(_is_on_own_line, code_elements):
        line = _INCLUDE_LINE.fullmatch(plain_text(code))
        if line is None:
            continue
        quoted, bracketed, bare = line.groups()
        link = code.css_first("a.el")  # A link to another project's page is `a.elRef`.
        href = attribute(link, "href") if link else ""
        is_htags = link is not None and bool(_HTAGS_LINK.search(href))
        yield IncludeLine(
            spelled=(quoted or bracketed or bare).strip(),
            target=None if is_htags else links.resolve(href, page, is_own=True),
            is_import=not line[0].startswith("#"),
            is_quoted=quoted is not None,
            is_documented=is_htags,
        )


def _is_on_own_line(code: LexborNode) -> bool:
    before, after = code.prev, code.next
    while after and after.is_text_node and not after.text().strip():
        after = after.next
    follows_text = before is not None and before.is_text_node and bool(before.text().strip())
    return after is not None and after.tag == "br" and not follows_text


def _find_figures(document: Document, page: str, links: Links) -> Iterator[_FoundFigure]:
    """Yield the include graphs on a page. They are told by name, since captions are translated."""
    inline_maps = {attribute(node, "name"): node for node in document.tree.css("map")}
    for node in document.tree.css("img, iframe, object, embed"):
        image = links.resolve(attribute(node, "src") or attribute(node, "data"), page)
        if image is None or not _may_be_include_graph(stems.stem_of(image)):
            continue
        usemap = attribute(node, "usemap").removeprefix("#")
        inline = inline_maps.get(usemap) if usemap else None
        figure = Figure(image, parse_inline_map(inline, page, links) if inline else None)
        yield _FoundFigure(figure, _is_reverse(image, usemap, page))


def _may_be_include_graph(stem: str) -> bool:
    return (
        stem.endswith("_incl") or stems.short_name_number(stem) is not None or stems.is_hashed(stem)
    )


def _is_reverse(image: str, usemap: str, page: str) -> bool | None:
    """Whether a graph is a reverse one, by the names of its image and inline map, if they tell."""
    stem = stems.stem_of(image)
    if stem.endswith("_incl"):
        return stem.endswith((stems.REVERSE_SUFFIX, "_dep_incl"))
    if usemap:
        return usemap.endswith(("dep", "dep_map"))
    # SHORT_NAMES numbers a page, its forward graph and its reverse graph in a row.
    image_number = stems.short_name_number(stem)
    page_number = stems.short_name_number(stems.stem_of(page))
    if image_number and page_number and image_number - page_number in (1, 2):
        return image_number - page_number == 2
    return None


def _forward_and_reverse(found: list[_FoundFigure]) -> tuple[Figure | None, Figure | None]:
    """Return a page's forward and reverse graphs.

    Where names do not tell the direction, the forward graph is the first of two. A lone graph of
    that kind, such as an SVG with a hashed name, could be either and is not used.
    """
    forward = reverse = None
    for position, (figure, is_reverse) in enumerate(found):
        if is_reverse is None:
            if len(found) != 2:
                continue
            is_reverse = position == 1
        if is_reverse:
            reverse = reverse or figure
        else:
            forward = forward or figure
    return forward, reverse
