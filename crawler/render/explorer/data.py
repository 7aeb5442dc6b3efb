"""The explorer's data, in parts that each depend on one version or on one pair alone.

It comes from the same code as the commands' answers. Files and external headers go by their
node numbers, as in `Index`.
"""

from collections.abc import Iterable, Mapping
from itertools import accumulate, combinations, islice, pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import Comparison
from crawler.analysis.costs.cut import Cut
from crawler.analysis.costs.top import CostTables, Unit
from crawler.analysis.graph.doubts import Doubt, Gap
from crawler.analysis.graph.index import Index, quoted_externals
from crawler.analysis.graph.public import public_headers
from crawler.analysis.structure.cycles import cycle_doubts, cycles_in
from crawler.analysis.structure.layering import Folder, layered_tree
from crawler.analysis.symbols.where import all_declarations
from crawler.cpp.spellings import Spellings
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.paths import is_source_file, language_with_hidden_imports
from crawler.model.reasons import Reason
from crawler.model.site import Site, is_demo_site
from crawler.render.costs import REMEDIES, advice, explanation, headline
from crawler.render.outline import outlines_by_folder

Pair = tuple[str, str]

_BUDGET_MS = 4000


class _Size(msgspec.Struct, rename="camel"):
    """The fields of a version's part that tell how long a comparison with it takes."""

    file_count: int
    names: msgspec.Raw

    @property
    def milliseconds(self) -> int:
        """An estimate, so that the page does not depend on the machine that made it."""
        # Names are compared per header over all that it reaches, which grows with the library.
        has_names = bytes(self.names) != b"null"
        return 3 + self.file_count // 4 + has_names * self.file_count**2 // 800


def compared_pairs(parts: Mapping[str, bytes]) -> list[Pair]:
    """The pairs to compare in advance, given each version's part, oldest first.

    Neighbours always are, and so are the first and the last. The other pairs grow with the square
    of the versions and share a budget: those that end at the newest first, and downgrades last.
    """
    versions = list(parts)
    upgrades = [(old, new) for new, old in combinations(reversed(versions), 2)]
    ends = [(versions[0], versions[-1])] if upgrades else []
    always = dict.fromkeys([*pairwise(versions), *ends])
    others = [pair for pair in upgrades if pair not in always] + [(b, a) for a, b in upgrades]
    cost = {v: msgspec.json.decode(part, type=_Size).milliseconds for v, part in parts.items()}
    totals = accumulate(cost[old] + cost[new] for old, new in others)
    return [*always, *(p for p, total in zip(others, totals, strict=True) if total <= _BUDGET_MS)]


def version_part(graph: Graph, names: Names | None = None, *, public: bool = False) -> bytes:
    """One version's data. A `public` part holds no path of this machine and no credential."""
    shown = _without_private_urls(graph) if public else graph
    return msgspec.json.encode(version_data(shown, names))


def _without_private_urls(graph: Graph) -> Graph:
    files = tuple(replace(file, url=_public_url(file.url)) for file in graph.files)
    return replace(graph, site=_public_url(graph.site), files=files)


def _public_url(url: str | None) -> str | None:
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https"):
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


_TOP_ROWS = 10


def version_data(graph: Graph, names: Names | None) -> dict[str, Any]:
    index = Index(graph)
    # The page appends the unread files to the other gaps, which keeps these many entries short.
    sighted = [gap for gap in index.gaps if gap.doubt.kind != "unread"]
    unread = [gap for gap in index.gaps if gap.doubt.kind == "unread"]
    positions = {gap.doubt: position for position, gap in enumerate(sighted + unread)}
    is_demo = graph.site and is_demo_site(graph.site)
    return {
        **msgspec.to_builtins(graph.versions[0]),
        "site": graph.site,
        "address": Site(graph.site).address if graph.site and not is_demo else None,
        "quoted": sorted(quoted_externals(graph)),
        "siteName": _site_name(graph.site),
        **_files(index),
        **_includes(index),
        "gaps": [_gap(index, gap) for gap in sighted],
        "unread": [gap.source for gap in unread],
        **_costs(index, names, positions),
        "totals": _totals(index),
        "names": names and names_data(index, names),
        "cycles": cycles_in(index),
        "cycleGaps": _gap_numbers(cycle_doubts(index), positions),
        "folderCycles": cycles_in(index, dirs=True),
        "tree": _nested(layered_tree(index)),
    }


def _site_name(site: str | None) -> str | None:
    """Stands in for a project that gives no name."""
    return unquote(site.rstrip("/").rpartition("/")[2]) if site else None


def _files(index: Index) -> dict[str, Any]:
    files = index.graph.files
    urls = [file.url or "" for file in files]
    first = next(filter(None, urls), "")
    folder = first[: first.rfind("/") + 1]
    url_prefix = folder if all(url.startswith(folder) for url in urls if url) else ""
    languages = enumerate(map(language_with_hidden_imports, index.nodes))
    return {
        "nodes": index.nodes,
        "fileCount": len(files),
        "kinds": {index.node_number[name]: kind for name, kind in index.kinds.items()},
        "urlPrefix": url_prefix,
        "urls": [url.removeprefix(url_prefix) for url in urls],
        "lengths": [file.lines for file in files],
        "withoutListing": [number for number, file in enumerate(files) if file.lacks_listing],
        "reasons": {file: files[file].reason for file in sorted(index.unsettled)},
        "notes": {number: file.notes for number, file in enumerate(files) if file.notes},
        "namesakes": sorted(index.namesakes),
        "languages": {node: language for node, language in languages if language},
        "isHeaderOnly": not any(map(is_source_file, index.paths)),
    }


def _includes(index: Index) -> dict[str, Any]:
    reached_by = [bits.bit_count() - 1 for bits in index.reached_by]
    for includers in index.reverse_edges[len(index.paths) :]:
        reaching = 0
        for file in includers:
            reaching |= index.reached_by[file]
        reached_by.append(reaching.bit_count())
    return {
        "edges": index.edges,
        "includeLines": {
            file: [index.lines.get((file, target)) for target in index.edges[file]]
            for file in sorted({file for file, _ in index.lines})
        },
        "possible": index.possible,
        "shownToReach": index.shown_to_reach,
        "reachedBy": reached_by,
    }


def _gap(index: Index, gap: Gap) -> dict[str, Any]:
    doubt = gap.doubt
    return {
        "kind": doubt.kind,
        "source": gap.source,
        "targets": gap.targets,
        "isOpen": gap.is_open,
        "staysInLanguage": index.graph.files[gap.source].reason_code == Reason.OTHER_LANGUAGE,
        "name": doubt.name and index.node_number[doubt.name],
        "line": doubt.line,
        "condition": doubt.condition,
    }


def _totals(index: Index) -> dict[str, int]:
    lengths = [file.lines for file in index.graph.files if file.lines is not None]
    return {
        "proven": sum(map(len, index.includes)),
        "possible": sum(map(len, index.possible.values())),
        "unsettled": len(index.unsettled),
        "unread": len(index.unread),
        "measured": len(lengths),
        "lines": sum(lengths),
    }


def _costs(index: Index, names: Names | None, positions: Mapping[Doubt, int]) -> dict[str, Any]:
    """What `top` prints, with the includes ranked as by `--net` where the names allow it."""
    unit: Unit = "lines" if any(file.lines is not None for file in index.graph.files) else "files"
    tables = CostTables(index, names, unit)
    dearest = islice(tables.includes(by_net=names is not None), _TOP_ROWS)
    edges = ((index.number[row.source], index.number[row.target]) for row in dearest)
    return {
        "sources": tables.cutter.sources,
        "top": {
            "unit": unit,
            "headers": tables.headers()[:_TOP_ROWS],
            "files": tables.files()[:_TOP_ROWS],
            "externals": tables.externals()[:_TOP_ROWS],
            "isExact": not tables.doubts(of_externals=False),
        },
        "cuts": [_cut(index, tables.cutter.cut(edge), positions) for edge in edges],
    }


def _cut(index: Index, cut: Cut, positions: Mapping[Doubt, int]) -> dict[str, Any]:
    number = index.node_number
    additions = cut.must_add and [
        (number[each.file], each.include, each.names, each.certain) for each in cut.must_add
    ]
    return {
        "from": number[cut.source],
        "to": number[cut.target],
        "line": cut.line,
        "headline": headline(cut),
        "explanation": explanation(cut),
        "sources": [number[path] for path in cut.sources],
        "gross": {"files": cut.saves, "lines": cut.lines},
        "net": {"files": cut.net_saves, "lines": cut.net_lines},
        "uses": cut.uses,
        "remedy": REMEDIES[cut.needs],
        "advice": advice(cut),
        "unused": cut.unused,
        "mustAdd": additions,
        "opaque": [number[name] for name in cut.opaque],
        "unmeasured": [number[path] for path in cut.unmeasured],
        "unchecked": [number[path] for path in cut.unchecked] if cut.must_add is not None else [],
        "gaps": _gap_numbers(cut.doubts, positions),
    }


def _gap_numbers(doubts: Iterable[Doubt], positions: Mapping[Doubt, int]) -> list[int]:
    return [positions[doubt] for doubt in doubts]


def _nested(node: Folder | int) -> object:
    return node if isinstance(node, int) else [node.name, [*map(_nested, node.children)]]


def names_data(index: Index, names: Names) -> dict[str, Any]:
    real_line = index.graph.versions[0].real_line
    return {
        "places": {
            name: [
                (index.number[path], real_line(d.line), d.kind, d.forward, d.condition)
                for path, d in rows
            ]
            for name, rows in all_declarations(names).items()
        },
        "includeAs": _spellings(index, names),
        "listingsRead": len(names.files),
    }


def _spellings(index: Index, names: Names) -> dict[int, str]:
    """How users include each public header that does not warn them off."""
    spellings = Spellings(index.paths)
    return {
        index.number[path]: spelled
        for path in sorted(public_headers(index.graph))
        if not (names.of(path).refuses_alone or names.of(path).deprecation)
        and not (spelled := spellings.spelling_of(path)).startswith("/")
    }


def changes_part(comparison: Comparison) -> bytes:
    """One pair's data: the outline that `diff --under` prints, for each folder."""
    values = _SharedValues()
    outlines = outlines_by_folder(comparison)
    folders = {folder: values.position(outline) for folder, outline in outlines.items()}
    return msgspec.json.encode({"folders": folders, "values": values.table})


class _SharedValues:
    """Stores equal values once, since a folder repeats the entries of the folders below it.

    In `table`, a tuple is a list of positions, and a named tuple an object of positions.
    """

    def __init__(self) -> None:
        self.table: list[object] = []
        self._positions: dict[tuple[type, object], int] = {}

    def position(self, value: object) -> int:
        key = type(value), value
        if (position := self._positions.get(key)) is None:
            if isinstance(value, tuple):
                parts = [*map(self.position, value)]
                fields = getattr(value, "_fields", None)
                value = dict(zip(fields, parts, strict=True)) if fields else parts
            position = self._positions[key] = len(self.table)
            self.table.append(value)
        return position
