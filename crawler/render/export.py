"""Exports a graph in other programs' formats. `FORMATS`, at the end, lists their writers.

Names come from a site, so each writer escapes them: no name may act as markup or as a formula.
"""

import csv
import io
import re
import subprocess
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from crawler.analysis.graph.index import external_kinds
from crawler.analysis.structure.diagram import Diagram, diagram_of, find_centre, neighbourhood
from crawler.errors import CrawlError, UsageError, suggestion
from crawler.model.graph import Graph

_DOT_STYLES = {"proven": [], "possible": ["style=dashed"], "conditional": ["style=dotted"]}
_MERMAID_ARROWS = {"proven": "-->", "possible": "-.->", "conditional": "-.-o"}
_CSV_COLUMNS = "from to certainty count versions line condition from_lines to_lines"
_MERMAID_EDGES = 500
_MERMAID_CHARACTERS = 50_000
_LAYOUT_SECONDS = 120


class Exported(NamedTuple):
    """An exported graph, with what the command needs for its warnings."""

    content: bytes
    warning: str | None = None
    shows_externals: bool = False


def export(
    graph: Graph,
    format: str,
    *,
    collapse: int | None = None,
    focus: str | None = None,
    depth: int = 1,
    externals: bool = False,
) -> bytes:
    """Return `graph` as json, csv, dot, graphml, mermaid or svg.

    `focus` keeps the files within `depth` includes of a file or an external `<header>`. `collapse`
    then folds files into folders so many levels deep. `externals` adds external headers as nodes.
    """
    return export_with_warnings(graph, format, collapse, focus, depth, externals=externals).content


def export_with_warnings(
    graph: Graph,
    format: str,
    collapse: int | None,
    focus: str | None,
    depth: int,
    *,
    externals: bool,
) -> Exported:
    """Export `graph` as `export` does, and also return what the command may warn of."""
    if format not in FORMATS:
        raise UsageError(
            f"The format must be one of {', '.join(FORMATS)}.{suggestion(format, FORMATS)}"
        )
    centre = find_centre(graph, focus) if focus else None
    if centre:
        graph = neighbourhood(graph, centre, depth)
    external_nodes = [name for name in external_kinds(graph) if externals or name == centre]
    shows_externals = externals or bool(external_nodes)
    if format == "json" and not collapse:
        return Exported(graph.to_json(), None, shows_externals)
    diagram = diagram_of(graph, collapse, external_nodes)
    text = FORMATS[format](diagram)
    warning = _mermaid_size_warning(diagram, text) if format == "mermaid" else None
    return Exported(text.encode(), warning, shows_externals)


def _as_json(diagram: Diagram) -> str:
    content = msgspec.json.encode({"nodes": diagram.nodes, "edges": diagram.edges})
    return msgspec.json.format(content).decode() + "\n"


def _as_csv(diagram: Diagram) -> str:
    def cell(text: str) -> str:  # The quote keeps a spreadsheet from running a formula.
        return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

    stream = io.StringIO()
    writer = csv.writer(stream)
    lengths = {node.name: node.lines for node in diagram.nodes}
    writer.writerow(_CSV_COLUMNS.split())
    for edge in diagram.edges:
        ends = edge.source, edge.target
        facts = edge.certainty, edge.count, cell(" ".join(edge.versions))
        place = edge.line, cell(edge.condition or "")
        writer.writerow([*map(cell, ends), *facts, *place, *map(lengths.get, ends)])
    return stream.getvalue()


def _as_dot(diagram: Diagram) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'

    lines = ["digraph includes {", "  rankdir=LR;", '  node [shape=box, fontname="Helvetica"];']
    for node in diagram.nodes:
        label = quoted(node.name.replace("&", "&amp;"))  # Graphviz reads entities in labels.
        file_style = "" if node.settled else ", style=dashed"
        style = ", style=rounded" if node.external else file_style
        lines.append(f"  {quoted(node.name)} [label={label}{style}];")
    for edge in diagram.edges:
        attributes = [f"label={edge.count}"] if diagram.folded else []
        attributes += _DOT_STYLES[edge.certainty]
        suffix = f" [{', '.join(attributes)}]" if attributes else ""
        lines.append(f"  {quoted(edge.source)} -> {quoted(edge.target)}{suffix};")
    return "\n".join([*lines, "}\n"])


def _as_graphml(diagram: Diagram) -> str:
    import networkx

    # A pair can be both proven and possible, in different files of a folder or versions.
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node in diagram.nodes:
        facts = {"files": node.files, "settled": node.settled, "external": node.external}
        graph.add_node(node.name, label=node.name, **facts, **_without_none(lines=node.lines))
    for number, edge in enumerate(diagram.edges):
        details = _without_none(certainty=edge.certainty, count=edge.count, line=edge.line)
        details |= _without_none(condition=edge.condition, versions=" ".join(edge.versions))
        graph.add_edge(edge.source, edge.target, f"e{number}", **details)
    stream = io.BytesIO()
    networkx.write_graphml_xml(graph, stream)
    return stream.getvalue().decode()


def _without_none(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _as_mermaid(diagram: Diagram) -> str:
    ids = {node.name: f"n{number}" for number, node in enumerate(diagram.nodes)}
    lines = ["flowchart LR", "  classDef unsettled stroke-dasharray: 4 4"]
    for node in diagram.nodes:
        # Whatever Mermaid could read as Markdown or HTML becomes a character code.
        label = re.sub(r"[^\w ./-]|(?<![^\W_])_|^[-\d]", lambda c: f"#{ord(c[0])};", node.name)
        box = f'("{label}")' if node.external else f'["{label}"]'
        lines.append(f"  {ids[node.name]}{box}{'' if node.settled else ':::unsettled'}")
    for edge in diagram.edges:
        arrow = _MERMAID_ARROWS[edge.certainty]
        count = f"|{edge.count}|" if diagram.folded else ""
        lines.append(f"  {ids[edge.source]} {arrow}{count} {ids[edge.target]}")
    return "\n".join(lines) + "\n"


def _mermaid_size_warning(diagram: Diagram, text: str) -> str | None:
    if len(diagram.edges) <= _MERMAID_EDGES and len(text) <= _MERMAID_CHARACTERS:
        return None
    return (
        f"Mermaid refuses more than {_MERMAID_EDGES} edges or {_MERMAID_CHARACTERS:,} characters, "
        f"and this has {len(diagram.edges):,} and {len(text):,}. "
        "Make it smaller with --collapse or --focus."
    )


def _as_svg(diagram: Diagram) -> str:
    try:
        return subprocess.run(
            ["dot", "-Tsvg"],
            input=_as_dot(diagram),
            capture_output=True,
            encoding="utf-8",
            check=True,
            timeout=_LAYOUT_SECONDS,
        ).stdout
    except OSError as error:
        raise CrawlError(
            "SVG needs Graphviz's dot, which could not be run. Install Graphviz, or export as dot."
        ) from error
    except subprocess.SubprocessError as error:
        raise CrawlError(
            f"Graphviz failed or took over {_LAYOUT_SECONDS} s to lay out {len(diagram.nodes):,} "
            "boxes. Make the graph smaller with --collapse or --focus."
        ) from error


FORMATS: dict[str, Callable[[Diagram], str]] = {
    "json": _as_json,
    "csv": _as_csv,
    "dot": _as_dot,
    "graphml": _as_graphml,
    "mermaid": _as_mermaid,
    "svg": _as_svg,
}
