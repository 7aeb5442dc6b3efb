"""Computes the explorer's data as JSON parts, each for one version or one pair of versions.

The data comes from the same code as the commands' answers. Files and external headers are given by
their node numbers in `Index`. `assets/model.js` decodes the parts.
"""

from collections.abc import Mapping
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
from crawler.model.paths import folder_prefix, is_source_file, language_with_hidden_imports
from crawler.model.reasons import Reason
from crawler.model.site import Site, is_demo_site
from crawler.render.costs import REMEDIES, advice, explanation, headline
from crawler.render.outline import outlines_by_folder

Pair = tuple[str, str]

_COMPARISON_BUDGET_MS = 4000
_TOP_ROWS = 10


class _VersionSize(msgspec.Struct, rename="camel"):
    """The fields of a version's part that tell how long a comparison with the version takes."""

    file_count: int
    names: msgspec.Raw

    def estimate_ms(self) -> int:
        """Estimate that time. Measuring it would make the page depend on the machine."""
        has_names = bytes(self.names) != b"null"
        # Names are compared per header over all that it reaches, which grows with the library.
        for_names = self.file_count**2 // 800 if has_names else 0
        return 3 + self.file_count // 4 + for_names


def compared_pairs(parts: Mapping[str, bytes]) -> list[Pair]:
    """Choose the pairs of versions to compare, given each version's part, oldest first.

    The page can show no other pair, as it compares nothing itself. Neighbours are always chosen,
    and so is the first version with the last. The other pairs grow with the square of the versions,
    so they share a time budget: upgrades to the newest first, and downgrades last. That covers all
    upgrades among 20 versions of 25 files, and no further pair for 1,600 files with names.
    """
    versions = list(parts)
    upgrades = [(old, new) for new, old in combinations(reversed(versions), 2)]
    ends = [(versions[0], versions[-1])] if upgrades else []
    chosen = dict.fromkeys([*pairwise(versions), *ends])
    downgrades = [(new, old) for old, new in upgrades]
    others = [pair for pair in upgrades if pair not in chosen] + downgrades
    cost = {v: msgspec.json.decode(parts[v], type=_VersionSize).estimate_ms() for v in versions}
    totals = zip(others, accumulate(cost[old] + cost[new] for old, new in others), strict=True)
    return [*chosen, *(pair for pair, total in totals if total <= _COMPARISON_BUDGET_MS)]


def changes_part(comparison: Comparison) -> bytes:
    """Return one pair's data: for each folder, the outline that `diff --under` prints.

    A folder repeats the entries of its subfolders, so equal values are stored once, in a table.
    There a tuple is a list of its items' positions, and a named tuple an object of positions.
    """
    table: list[object] = []
    positions: dict[tuple[type, object], int] = {}

    def intern(value: object) -> int:
        key = type(value), value
        if (position := positions.get(key)) is None:
            if isinstance(value, tuple):
                items = [*map(intern, value)]
                fields = getattr(value, "_fields", None)
                value = dict(zip(fields, items, strict=True)) if fields else items
            position = positions[key] = len(table)
            table.append(value)
        return position

    folders = {path: intern(outline) for path, outline in outlines_by_folder(comparison).items()}
    return msgspec.json.encode({"folders": folders, "values": table})


def version_part(graph: Graph, names: Names | None = None, *, public: bool = False) -> bytes:
    """Return one version's data. A `public` part holds no local URL and no credential."""
    if public:
        files = tuple(replace(file, url=_public_url(file.url)) for file in graph.files)
        graph = replace(graph, site=_public_url(graph.site), files=files)
    index, site = Index(graph), graph.site
    # The many "unread" gaps are sent as bare file numbers. The page appends them to the others.
    other_gaps = [gap for gap in index.gaps if gap.doubt.kind != "unread"]
    unread = [gap for gap in index.gaps if gap.doubt.kind == "unread"]
    gap_numbers = {gap.doubt: number for number, gap in enumerate(other_gaps + unread)}
    data = {
        **msgspec.to_builtins(graph.versions[0]),
        "site": site,
        "address": Site(site).address if site and not is_demo_site(site) else None,
        "quoted": sorted(quoted_externals(graph)),
        "siteName": unquote(site.rstrip("/").rpartition("/")[2]) if site else None,
        **_files(index),
        **_includes(index),
        "gaps": [_gap(index, gap) for gap in other_gaps],
        "unread": [gap.source for gap in unread],
        **_costs(index, names, gap_numbers),
        "totals": _totals(index),
        "names": _names(index, names) if names else None,
        "cycles": cycles_in(index),
        "cycleGaps": [gap_numbers[doubt] for doubt in cycle_doubts(index)],
        "folderCycles": cycles_in(index, dirs=True),
        "tree": _folder_tree(layered_tree(index)),
    }
    return msgspec.json.encode(data)


def _public_url(url: str | None) -> str | None:
    """Strip a web URL of its credentials and query. Return None for any other URL."""
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https"):
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _files(index: Index) -> dict[str, Any]:
    files = index.graph.files
    urls = [file.url or "" for file in files]
    first = next(filter(None, urls), "")
    folder = folder_prefix(first)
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
    # How many other files reach each file, and then each external header.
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


def _costs(index: Index, names: Names | None, gap_numbers: Mapping[Doubt, int]) -> dict[str, Any]:
    """Return the rankings of `top`. Includes are ranked as by `--net` if the names are known."""
    unit: Unit = "lines" if any(file.lines is not None for file in index.graph.files) else "files"
    tables = CostTables(index, names, unit)
    costliest = islice(tables.includes(by_net=names is not None), _TOP_ROWS)
    edges = ((index.number[row.source], index.number[row.target]) for row in costliest)
    return {
        "sources": tables.cutter.sources,
        "top": {
            "unit": unit,
            "headers": tables.headers()[:_TOP_ROWS],
            "files": tables.files()[:_TOP_ROWS],
            "externals": tables.externals()[:_TOP_ROWS],
            "isExact": not tables.doubts(of_externals=False),
        },
        "cuts": [_cut(index, tables.cutter.cut(edge), gap_numbers) for edge in edges],
    }


def _cut(index: Index, cut: Cut, gap_numbers: Mapping[Doubt, int]) -> dict[str, Any]:
    number = index.node_number
    additions = cut.must_add and [
        (number[add.file], add.include, add.names, add.certain) for add in cut.must_add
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
        "gaps": [gap_numbers[doubt] for doubt in cut.doubts],
    }


def _folder_tree(node: Folder | int) -> object:
    return node if isinstance(node, int) else [node.name, [*map(_folder_tree, node.children)]]


def _names(index: Index, names: Names) -> dict[str, Any]:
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
    """Return how users spell each public header that is not deprecated and works by itself."""
    spellings = Spellings(index.paths)
    include_as = {
        index.number[path]: spellings.spelling_of(path)
        for path in sorted(public_headers(index.graph))
        if not (names.of(path).refuses_alone or names.of(path).deprecation)
    }
    return {file: spelling for file, spelling in include_as.items() if not spelling.startswith("/")}
