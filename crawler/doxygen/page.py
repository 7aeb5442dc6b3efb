"""A file's page: its `#include` lines, and the graphs that it shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from selectolax.lexbor import LexborNode

from crawler.doxygen import stems
from crawler.doxygen.errors import CutShortError
from crawler.doxygen.maps import IncludeMap, parse_inline_map
from crawler.doxygen.markup import Document, Ending, attribute, plain_text, resolve_link

_LINE = re.compile(r'(?:#\s?include|#\s?import|import\b)\s?(?:"([^"]+)"|<([^>]+)>|([^<>";]+))\s?;?')


@dataclass(frozen=True, slots=True)
class IncludeLine:
    spelled: str
    target: str | None
    """The page that the line links to, if it is one of this build."""
    is_import: bool = False
    """Whether it names a module or package, as `import x` does and `#import` does not."""
    is_quoted: bool = False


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
    lines: tuple[IncludeLine, ...]
    forward: Figure | None = None
    reverse: Figure | None = None

    def figure(self, *, reverse: bool) -> Figure | None:
        return self.reverse if reverse else self.forward


def parse_page(body: bytes, page: str, file_name: str, ending: Ending) -> FilePage:
    """Read the page called `page`, which must be about `file_name` and end as its build's do."""
    document = Document(body)
    titles = document.tree.css("title, .title, .headertitle, h1")
    if "".join(file_name.split()) not in "".join("".join(n.text() for n in titles).split()):
        raise document.is_not(f"the page of {file_name}")
    if not (document.ending.closed or document.ending == ending):
        raise CutShortError("the page is cut short")
    lines = tuple(_include_lines(document, page))
    figures = _figures(document, page)
    is_doxygen = b"doxygen" in document.lowered or document.tree.css_first(".contents")
    if not (lines or figures or is_doxygen):
        raise document.is_not(f"the page of {file_name}")
    return FilePage(lines, figures.get(False), figures.get(True))


def _include_lines(document: Document, page: str) -> Iterator[IncludeLine]:
    for code in _include_block(document):
        if line := _LINE.fullmatch(plain_text(code)):
            link = code.css_first("a.el")
            target = resolve_link(attribute(link, "href"), page) if link else None
            spelled = (line[1] or line[2] or line[3]).strip()
            yield IncludeLine(spelled, target, not line[0].startswith("#"), line[1] is not None)


def _include_block(document: Document) -> list[LexborNode]:
    """The list of includes. An `#include` quoted in a description stands in running text."""
    if document.tree.css_first(".textblock"):
        return [code for code in document.tree.css(".textblock > code") if _is_own_line(code)]
    # Before Doxygen 1.7.3 nothing wraps the list, but it comes ahead of every section.
    nodes = document.tree.css("code, h2, a[name=_details], a[id=_details]")
    return [code for code in takewhile(lambda n: n.tag == "code", nodes) if _is_own_line(code)]


def _is_own_line(code: LexborNode) -> bool:
    before, after = code.prev, code.next
    while after and after.is_text_node and not after.text().strip():
        after = after.next
    follows_text = before is not None and before.is_text_node and bool(before.text().strip())
    return after is not None and after.tag == "br" and not follows_text


def _figures(document: Document, page: str) -> dict[bool, Figure]:
    """The page's include graphs, by whether they are reverse. Captions are no help: they vary."""
    inline_maps = {attribute(node, "name"): node for node in document.tree.css("map")}
    found: dict[str, tuple[bool | None, Figure]] = {}
    for node in document.tree.css("img, iframe, object, embed"):
        image = resolve_link(attribute(node, "src") or attribute(node, "data"), page)
        if image is None or not _names_include_graph(stems.stem_of(image)):
            continue
        usemap = attribute(node, "usemap").removeprefix("#")
        inline = inline_maps.get(usemap) if usemap else None
        figure = Figure(image, parse_inline_map(inline, page) if inline else None)
        found.setdefault(figure.map_name, (_is_reverse(image, usemap, page), figure))

    figures: dict[bool, Figure] = {}
    for position, (reverse, figure) in enumerate(found.values()):
        if reverse is None and len(found) == 2:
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
