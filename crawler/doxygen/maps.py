"""Parses a file's include graph, in every form that Doxygen and Graphviz have written.

Every form becomes an `IncludeMap`. Forms differ in their syntax, and in their dialect, which is how
much they say about the graph's edges:

    Doxygen      Syntax       Areas in the map                               Dialect
    up to 1.5    imap text    linked boxes                                   BOXES
    1.6, 1.7     HTML <map>   linked boxes, with or without ids              ORDER or BOXES
    to 1.8.14    HTML <map>   linked boxes, with ids such as `node3`         ORDER
    to 1.9.6     HTML <map>   all boxes, with ids such as `node3`            ORDER
    from 1.9.7   HTML <map>   all boxes, and edges such as `edge1_Node...`   EDGES
    any          SVG          all boxes and edges                            EDGES

A `.map` file is read in two steps. A parser for its syntax extracts each area's id and link, and
`_map_from_areas` then tells the dialect from the ids. So, to support

- a new syntax: write a parser like `_parse_imap`, and detect it in `parse_any_syntax`.
  `_parse_plain` is only a fast path, which declines whatever it does not know;
- a new scheme of ids: write a function like `_as_edge_map`, and try it in `_map_from_areas`.
  Until then, such maps are read as BOXES, which proves few edges;
- a new kind of knowledge about edges: also add a `MapDialect`, and handle it wherever `aggregate/`
  tests a map's dialect: in `solver.py`, `evidence.py` and `fetch_plan.py`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.markup import MAX_MARKS, CutShortError, Document, attribute, plain_text
from crawler.errors import LimitError, ParseError

ROOT_NUMBER = 1
"""The number of the box of the file that a map is about."""

_MIN_BYTES_PER_BOX = 6
_MARKS_PER_BOX = 20
"""The tags and attributes allowed for each box: its own, and those of a few edges."""
_PLACEHOLDER_TITLES = ("", "G", "%3")
"""What Graphviz calls a graph that Doxygen has not named after its file."""

_NODE_ID = re.compile(r"(node|Node)(\d{1,9})")
"""A box's id. Graphviz writes `node` with its own number, and Doxygen `Node` with another."""
_EDGE_ID = re.compile(r"edge\d+_Node(\d{1,9})_Node(\d{1,9})")
_IMAP_AREA = re.compile(r"(?:rect|poly|circle)\s+(\S+)(?:\s+-?\d+,-?\d+){2,}")
_SVG_TITLE = re.compile(r"Node(\d{1,9})(?:->Node(\d{1,9}))?")
"""The title of a box in an SVG, or that of an edge."""
_PAGE_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|div)\b")
"""A tag that shows a document to be a whole page, which may have a map within it."""
_MAP_END = re.compile(rb"<\s*/\s*map\s*>")
# The markup exactly as Graphviz writes it, which needs no HTML parser.
_PLAIN_HEAD = re.compile(r'<map id="([^"&<>]*)" name="[^"<>]*">\n')
_PLAIN_AREA = re.compile(
    r'\n<area shape="[^"]*+" id="([^"]*+)" (?:href="([^"]*+)" |)title="[^"]*+" alt="" coords="'
)


class MapDialect(Enum):
    """How much a map says about its edges."""

    BOXES = auto()
    """The map shows only which files the root reaches."""
    ORDER = auto()
    """The boxes carry Graphviz's numbers, so that edges can be deduced from their order."""
    EDGES = auto()
    """The map has every edge."""


@dataclass(frozen=True, slots=True)
class IncludeMap:
    """One include graph. Its boxes are in document order, and the root is not among them."""

    title: str | None
    """The name or path of the root's file, if the map gives it."""
    dialect: MapDialect
    numbers: tuple[int, ...]
    """Each box's number. In the BOXES dialect, the boxes are simply counted from 2."""
    targets: tuple[str | None, ...]
    """The page that each box links to. None for an unresolved header or another project's file."""
    shows_all_boxes: bool
    """False for old maps, which leave out the boxes that link nowhere."""
    edges: tuple[tuple[int, int], ...] = ()
    """The (parent, child) box numbers of each edge, pointing away from the root."""


def parse_map(body: bytes, max_boxes: int = 50_000, links: Links = PLAIN_LINKS) -> IncludeMap:
    """Parse a `.map` file. Raise `LimitError` if it has more than `max_boxes` boxes."""
    may_be_too_large = len(body) > _MIN_BYTES_PER_BOX * max_boxes
    if may_be_too_large and _min_box_count(body) > max_boxes + 1:
        raise _too_many_boxes(max_boxes)
    max_marks = max(MAX_MARKS, _MARKS_PER_BOX * max_boxes)
    parsed = _parse_plain(body, links) or parse_any_syntax(body, links, max_marks)
    if len(parsed.numbers) > max_boxes:
        raise _too_many_boxes(max_boxes)
    return parsed


def parse_inline_map(node: LexborNode, page: str, links: Links) -> IncludeMap:
    """Parse the `<map>` element that the page called `page` holds beside a bitmap of a graph."""
    ids, hrefs = _ids_and_hrefs(node)
    return _map_from_areas(None, ids, [links.resolve(href, page) for href in hrefs])


def parse_svg(body: bytes, name: str, links: Links = PLAIN_LINKS) -> IncludeMap | None:
    """Parse the SVG graph called `name`.

    Return None if it has no boxes, as when it is only the zoomable frame around an `_org.svg`.
    """
    document = Document(body)
    if b"<svg" not in document.lowered or b"<html" in document.lowered:
        raise document.wrong_kind_error("an SVG graph")
    if document.lowered.count(b"<svg") > document.lowered.count(b"</svg"):
        raise CutShortError("the SVG graph is cut short")

    targets: dict[str, str | None] = {}
    edges: list[tuple[str, str]] = []
    for group in document.tree.css("g.node, g.edge"):
        title = group.css_first("title")
        match = _SVG_TITLE.fullmatch(plain_text(title)) if title else None
        if match is None:
            continue
        node, child_node = match.groups()
        if child_node:
            edges.append((node, child_node))
        elif link := group.css_first("a"):
            href = attribute(link, "xlink:href") or attribute(link, "href")
            targets[node] = links.resolve(href, name)
        else:
            targets[node] = None
    if not targets:
        return None

    # The root comes first.
    number_of = {node: number for number, node in enumerate(targets, ROOT_NUMBER)}
    if not all(parent in number_of and child in number_of for parent, child in edges):
        raise ParseError("the SVG graph has an edge without a box")
    return IncludeMap(
        title=None,
        dialect=MapDialect.EDGES,
        numbers=tuple(number_of.values())[1:],
        targets=tuple(targets.values())[1:],
        shows_all_boxes=True,
        edges=tuple(sorted({(number_of[parent], number_of[child]) for parent, child in edges})),
    )


def _min_box_count(body: bytes) -> int:
    """Return a lower bound on the boxes in a map, the root included, without parsing the map."""
    text = body.lower().replace(b"\0", b"")  # Without its zeros, UTF-16 reads as ASCII.
    if areas := text.count(b"<area"):
        # An edge is an area too: a polygon that links nowhere.
        return max(areas - text.count(b"poly"), text.count(b" href="), text.count(b'id="node'))
    return sum(text.count(b"\n" + shape) for shape in (b"rect", b"poly", b"circle"))


def _too_many_boxes(limit: int) -> LimitError:
    return LimitError(f"it has over {limit:,} boxes; raise --max-boxes to read it")


# Syntaxes: from bytes to the id and link of each area.


def _parse_plain(body: bytes, links: Links) -> IncludeMap | None:
    """Parse a map that is exactly as Graphviz writes it, quickly. Return None for any other."""
    text = body.decode(errors="replace")
    head = _PLAIN_HEAD.match(text)
    if head is None or not text.endswith('"/>\n</map>\n'):
        return None
    areas = _PLAIN_AREA.findall(text)
    if len(areas) + 2 != text.count("<"):  # Some tag is neither a plain area nor the map's own.
        return None
    ids, hrefs = zip(*areas, strict=True) if areas else ((), ())
    if "&" in text and "&" in "".join(ids + hrefs):  # Entities need the HTML parser.
        return None
    return _map_from_areas(head[1].strip(), ids, tuple(map(_link_resolver(links), hrefs)))


def parse_any_syntax(
    body: bytes, links: Links = PLAIN_LINKS, max_marks: int = MAX_MARKS
) -> IncludeMap:
    """Parse a `.map` file of any syntax and encoding, however a host has reformatted it."""
    document = Document(body, max_marks)
    start = document.lowered.find(b"<map")
    if start < 0 and b"base referer" in document.utf8[:1024]:
        return _parse_imap(document.utf8.decode(errors="replace"), links)
    node = document.tree.css_first("map")
    if node is None or _PAGE_TAG.search(document.lowered, 0, start):
        raise document.wrong_kind_error("a map")
    if not _MAP_END.search(document.lowered, start):
        raise CutShortError("the map is cut short")
    title = attribute(node, "id") or attribute(node, "name")
    ids, hrefs = _ids_and_hrefs(node)
    return _map_from_areas(title, ids, tuple(map(_link_resolver(links), hrefs)))


def _ids_and_hrefs(map_element: LexborNode) -> tuple[list[str], list[str]]:
    """Return the ids and the links of a map's areas, without the edges that have no id."""
    ids, hrefs = [], []
    for area in map_element.css("area"):
        id_, href = attribute(area, "id"), attribute(area, "href")
        if id_ or href or attribute(area, "shape").lower() != "poly":
            ids.append(id_)
            hrefs.append(href)
    return ids, hrefs


def _parse_imap(text: str, links: Links) -> IncludeMap:
    """Parse a server-side image map, which has a line such as `rect a_8h.html 5,5 90,30` per box.

    The format has no closing mark, so a file that is cut short after a line passes for whole. It
    has no ids either, and `aggregate/fetch_plan.py` has the pages of such maps read as a check.
    """
    resolve = _link_resolver(links)
    targets = []
    for line in map(str.strip, text.partition("base referer")[2].splitlines()):
        if area := _IMAP_AREA.fullmatch(line):
            targets.append(resolve(area[1]))
        elif line and not line.startswith(("#", "default ")):
            raise CutShortError("the map is cut short, or has a line that is no box")
    return _map_from_areas(None, [""] * len(targets), targets)


@lru_cache(maxsize=4)
def _link_resolver(links: Links) -> Callable[[str], str | None]:
    """Return a function from a box's link in a `.map` file to the name of its page.

    The function caches its results, since a build's maps repeat each link about a hundred times.
    """

    @lru_cache(maxsize=1 << 16)
    def resolve(href: str) -> str | None:
        # A link is `$page` within the build, and `tag_file$page` for another project's page.
        tag_file, _, page = href.rpartition("$")
        return None if tag_file else links.resolve(page)

    return resolve


# Dialects: from the areas to an `IncludeMap`.


def _map_from_areas(
    title: str | None, ids: Sequence[str], targets: Sequence[str | None]
) -> IncludeMap:
    """Make a map from each area's id and page, in the first dialect that the ids fit."""
    if title in _PLACEHOLDER_TITLES:
        title = None
    # The root links nowhere, so a map that starts with the root has the other unlinked boxes too.
    shows_root = bool(ids) and targets[0] is None and _graphviz_number(ids[0]) <= ROOT_NUMBER
    return (
        _as_order_map(title, ids, targets, shows_root)
        or _as_edge_map(title, ids, targets, shows_root)
        or _as_box_map(title, ids, targets, shows_root)
    )


def _as_order_map(
    title: str | None, ids: Sequence[str], targets: Sequence[str | None], shows_root: bool
) -> IncludeMap | None:
    """Return a map in the ORDER dialect, or None unless every area has a number from Graphviz."""
    numbers = tuple(map(_graphviz_number, ids))
    if not numbers or not all(numbers):
        return None
    # Numbers may have gaps, since old Graphviz counts edges too. But the solver's work grows with
    # the highest number, so numbers far beyond the count of boxes are not used.
    if max(numbers) > 4 * len(numbers) + 2000:
        return None
    first = 1 if numbers[0] == ROOT_NUMBER else 0
    return IncludeMap(title, MapDialect.ORDER, numbers[first:], tuple(targets[first:]), shows_root)


def _as_edge_map(
    title: str | None, ids: Sequence[str], targets: Sequence[str | None], shows_root: bool
) -> IncludeMap | None:
    """Return a map in the EDGES dialect, or None unless edges lead to all boxes and only those."""
    edges = {(int(edge[1]), int(edge[2])) for edge in map(_EDGE_ID.match, ids) if edge}
    if not edges:
        return None
    boxes = _boxes_below_root(ids, targets, shows_root)
    numbers = tuple(_any_number(id_) for id_, _ in boxes)
    children = {child for _, child in edges}
    if {ROOT_NUMBER, *numbers} != {ROOT_NUMBER, *children}:
        return None
    pages = tuple(target for _, target in boxes)
    return IncludeMap(title, MapDialect.EDGES, numbers, pages, shows_root, tuple(sorted(edges)))


def _as_box_map(
    title: str | None, ids: Sequence[str], targets: Sequence[str | None], shows_root: bool
) -> IncludeMap:
    """Return a map in the BOXES dialect, which any areas fit."""
    pages = tuple(target for _, target in _boxes_below_root(ids, targets, shows_root))
    numbers = tuple(range(2, len(pages) + 2))
    return IncludeMap(title, MapDialect.BOXES, numbers, pages, shows_root)


def _boxes_below_root(
    ids: Sequence[str], targets: Sequence[str | None], shows_root: bool
) -> list[tuple[str, str | None]]:
    """Return (id, page) for each area that is neither an edge nor the root."""
    areas = zip(ids, targets, strict=True)
    boxes = [(id_, target) for id_, target in areas if not id_.startswith("edge")]
    return boxes[1:] if shows_root else boxes


@lru_cache(maxsize=1 << 14)
def _graphviz_number(id_: str) -> int:
    """Return the N of an id `nodeN`, or 0 for any other id."""
    match = _NODE_ID.fullmatch(id_)
    return int(match[2]) if match and match[1] == "node" else 0


def _any_number(id_: str) -> int:
    """Return the N of an id `nodeN` or `NodeN`, or 0 for any other id."""
    match = _NODE_ID.fullmatch(id_)
    return int(match[2]) if match else 0
