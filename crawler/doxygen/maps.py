"""Include graphs, in every dialect of map that Doxygen and Graphviz have written, and as SVG."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.doxygen.links import PLAIN_LINKS, Links
from crawler.doxygen.markup import MAX_MARKS, CutShortError, Document, attribute, plain_text
from crawler.errors import LimitError, ParseError


class MapDialect(Enum):
    """How much a map says about its edges."""

    BOXES = auto()
    """Only which files are reached."""
    ORDER = auto()
    """Boxes carry Graphviz's numbers, so their order gives edges away."""
    EDGES = auto()
    """Every edge is drawn."""


@dataclass(frozen=True, slots=True)
class IncludeMap:
    """The boxes of one graph, in document order and without the root, whose number is 1."""

    title: str | None
    form: MapDialect
    numbers: tuple[int, ...]
    targets: tuple[str | None, ...]
    """Each box's page; None for an unresolved header or another project's file."""
    shows_all_boxes: bool
    edges: tuple[tuple[int, int], ...] = ()
    """Pairs of box numbers, pointing away from the root."""


_NODE_ID = re.compile(r"(node|Node)(\d{1,9})")
_EDGE_ID = re.compile(r"edge\d+_Node(\d{1,9})_Node(\d{1,9})")
_IMAP_AREA = re.compile(r"(?:rect|poly|circle)\s+(\S+)(?:\s+-?\d+,-?\d+){2,}")
_PAGE_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|div)\b")
_MAP_END = re.compile(rb"<\s*/\s*map\s*>")
_MARKS_PER_BOX = 20
"""Its own tag and attributes, and those of a few edges."""
# Graphviz's own spelling, with nothing in it that needs an HTML parser.
_PLAIN_HEAD = re.compile(r'<map id="([^"&<>]*)" name="[^"<>]*">\n')
_PLAIN_AREA = re.compile(
    r'\n<area shape="[^"]*+" id="([^"]*+)" (?:href="([^"]*+)" |)title="[^"]*+" alt="" coords="'
)


def parse_map(body: bytes, max_boxes: int = 50_000, links: Links = PLAIN_LINKS) -> IncludeMap:
    """Read a whole `.map` file."""
    # A box takes 6 bytes at least, so that small maps need no count.
    if len(body) > 6 * max_boxes and _least_boxes(body) > max_boxes + 1:
        raise _too_many_boxes(max_boxes)
    max_marks = max(MAX_MARKS, _MARKS_PER_BOX * max_boxes)
    parsed = _parse_plain(body, links) or parse_any_spelling(body, links, max_marks)
    if len(parsed.numbers) > max_boxes:
        raise _too_many_boxes(max_boxes)
    return parsed


def _least_boxes(body: bytes) -> int:
    """Counted without parsing, the root included. An edge is a polygon that links nowhere."""
    text = body.lower().replace(b"\0", b"")  # Without its zeros, UTF-16 reads as ASCII.
    if areas := text.count(b"<area"):
        return max(areas - text.count(b"poly"), text.count(b" href="), text.count(b'id="node'))
    return sum(text.count(b"\n" + shape) for shape in (b"rect", b"poly", b"circle"))


def _too_many_boxes(limit: int) -> LimitError:
    return LimitError(f"it has over {limit:,} boxes; raise --max-boxes to read it")


def _parse_plain(body: bytes, links: Links) -> IncludeMap | None:
    """The fast path, for maps exactly as Graphviz writes them."""
    text = body.decode(errors="replace")
    head = _PLAIN_HEAD.match(text)
    if head is None or not text.endswith('"/>\n</map>\n'):
        return None
    areas = _PLAIN_AREA.findall(text)
    if len(areas) + 2 != text.count("<"):
        return None
    ids, hrefs = zip(*areas, strict=True) if areas else ((), ())
    if "&" in text and "&" in "".join(ids + hrefs):
        return None
    return build_map(head[1].strip(), ids, tuple(map(_targets(links), hrefs)))


def parse_any_spelling(
    body: bytes, links: Links = PLAIN_LINKS, max_marks: int = MAX_MARKS
) -> IncludeMap:
    document = Document(body, max_marks)
    start = document.lowered.find(b"<map")
    if start < 0 and b"base referer" in document.utf8[:1024]:
        return _parse_imap(document.utf8.decode(errors="replace"), links)
    node = document.tree.css_first("map")
    if node is None or _PAGE_TAG.search(document.lowered, 0, start):
        raise document.is_not("a map")
    if not _MAP_END.search(document.lowered, start):
        raise CutShortError("the map is cut short")
    title = attribute(node, "id") or attribute(node, "name")
    areas = list(_areas(node))
    target = _targets(links)
    return build_map(title, [id_ for id_, _ in areas], [target(href) for _, href in areas])


def parse_inline_map(node: LexborNode, page: str, links: Links) -> IncludeMap:
    """Read the copy of a map that a page holds beside a bitmap image."""
    areas = list(_areas(node))
    targets = [links.resolve(href, page) for _, href in areas]
    return build_map(None, [id_ for id_, _ in areas], targets)


def _areas(node: LexborNode) -> Iterable[tuple[str, str]]:
    for area in node.css("area"):
        id_, href = attribute(area, "id"), attribute(area, "href")
        is_nameless_edge = not (id_ or href) and attribute(area, "shape").lower() == "poly"
        if not is_nameless_edge:
            yield id_, href


def _parse_imap(text: str, links: Links) -> IncludeMap:
    targets = []
    for line in map(str.strip, text.partition("base referer")[2].splitlines()):
        if area := _IMAP_AREA.fullmatch(line):
            targets.append(_targets(links)(area[1]))
        elif line and not line.startswith(("#", "default ")):
            raise CutShortError("the map is cut short, or has a line that is no box")
    return build_map(None, [""] * len(targets), targets)


@lru_cache(maxsize=4)
def _targets(links: Links) -> Callable[[str], str | None]:
    """From a box's link to its page. A build's maps repeat each link about a hundred times."""

    @lru_cache(maxsize=1 << 16)
    def target(href: str) -> str | None:
        tag_file, dollar, page = href.rpartition("$")
        return None if dollar and tag_file else links.resolve(page)

    return target


@lru_cache(maxsize=1 << 14)
def _order_number(id_: str) -> int:
    match = _NODE_ID.fullmatch(id_)
    return int(match[2]) if match and match[1] == "node" else 0


def build_map(title: str | None, ids: Sequence[str], targets: Sequence[str | None]) -> IncludeMap:
    """Tell the dialect from the areas' ids."""
    title = None if title in ("", "G", "%3") else title
    shows_root = bool(ids) and targets[0] is None and (_order_number(ids[0]) <= 1)
    numbers = tuple(map(_order_number, ids))
    # Old Graphviz counts edges too, but numbers beyond that are no order worth walking.
    if numbers and all(numbers) and max(numbers) <= 4 * len(numbers) + 2000:
        first = 1 if numbers[0] == 1 else 0
        return IncludeMap(
            title, MapDialect.ORDER, numbers[first:], tuple(targets[first:]), shows_root
        )

    edges = {(int(edge[1]), int(edge[2])) for edge in map(_EDGE_ID.match, ids) if edge}
    boxes = [box for box in zip(ids, targets, strict=True) if not box[0].startswith("edge")]
    boxes = boxes[1:] if shows_root else boxes
    box_targets = tuple(target for _, target in boxes)
    numbers = tuple(int(node[2]) if (node := _NODE_ID.fullmatch(id_)) else 0 for id_, _ in boxes)
    if edges and {1, *numbers} == {1, *(child for _, child in edges)}:
        return IncludeMap(
            title, MapDialect.EDGES, numbers, box_targets, shows_root, tuple(sorted(edges))
        )
    return IncludeMap(
        title, MapDialect.BOXES, tuple(range(2, len(boxes) + 2)), box_targets, shows_root
    )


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
