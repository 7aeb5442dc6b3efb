"""A graph in other programs' formats. A name is text in each of them, whatever it holds."""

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


class Exported(NamedTuple):
    """An export, and what its reader should know."""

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
    """`graph` as json, csv, dot, graphml, mermaid or svg.

    `focus` keeps the files within `depth` includes of a file or an external `<header>`;
    `collapse` then folds by folder. `externals` adds the external headers as nodes.
    """
    return exported(graph, format, collapse, focus, depth, externals=externals).content


def exported(
    graph: Graph,
    format: str,
    collapse: int | None,
    focus: str | None,
    depth: int,
    *,
    externals: bool,
) -> Exported:
    if format not in FORMATS:
        raise UsageError(
            f"The format must be one of {', '.join(FORMATS)}.{suggestion(format, FORMATS)}"
        )
    centre = find_centre(graph, focus) if focus else None
    if centre:
        graph = neighbourhood(graph, centre, depth)
    drawn = [name for name in external_kinds(graph) if externals or name == centre]
    shows_externals = externals or bool(drawn)
    if format == "json" and not collapse:
        return Exported(graph.to_json(), None, shows_externals)
    diagram = diagram_of(graph, collapse, drawn)
    text = FORMATS[format](diagram)
    warning = _past_mermaids_limits(diagram, text) if format == "mermaid" else None
    return Exported(text.encode(), warning, shows_externals)


def _past_mermaids_limits(diagram: Diagram, text: str) -> str | None:
    if len(diagram.edges) <= _MERMAID_EDGES and len(text) <= _MERMAID_CHARACTERS:
        return None
    return (
        f"Mermaid refuses more than {_MERMAID_EDGES} edges or {_MERMAID_CHARACTERS:,} characters, "
        f"and this has {len(diagram.edges):,} and {len(text):,}. "
        "Make it smaller with --collapse or --focus."
    )


def _json(diagram: Diagram) -> str:
    content = msgspec.json.encode({"nodes": diagram.nodes, "edges": diagram.edges})
    return msgspec.json.format(content).decode() + "\n"


def _csv(diagram: Diagram) -> str:
    def cell(text: str) -> str:  # A spreadsheet would run it as a formula.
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


def _dot(diagram: Diagram) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'

    lines = ["digraph includes {", "  rankdir=LR;", '  node [shape=box, fontname="Helvetica"];']
    for node in diagram.nodes:
        label = quoted(node.name.replace("&", "&amp;"))  # Graphviz reads entities in labels.
        style = ", style=rounded" if node.external else "" if node.settled else ", style=dashed"
        lines.append(f"  {quoted(node.name)} [label={label}{style}];")
    for edge in diagram.edges:
        attributes = [f"label={edge.count}"] if diagram.folded else []
        attributes += _DOT_STYLES[edge.certainty]
        suffix = f" [{', '.join(attributes)}]" if attributes else ""
        lines.append(f"  {quoted(edge.source)} -> {quoted(edge.target)}{suffix};")
    return "\n".join([*lines, "}\n"])


def _graphml(diagram: Diagram) -> str:
    import networkx

    # A pair can be both proven and possible, in different files of a folder or versions.
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node in diagram.nodes:
        facts = {"files": node.files, "settled": node.settled, "external": node.external}
        graph.add_node(node.name, label=node.name, **facts, **_known(lines=node.lines))
    for number, edge in enumerate(diagram.edges):
        details = _known(certainty=edge.certainty, count=edge.count, line=edge.line)
        details |= _known(condition=edge.condition, versions=" ".join(edge.versions))
        graph.add_edge(edge.source, edge.target, f"e{number}", **details)
    stream = io.BytesIO()
    networkx.write_graphml_xml(graph, stream)
    return stream.getvalue().decode()


def _known(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _mermaid(diagram: Diagram) -> str:
    ids = {node.name: f"n{number}" for number, node in enumerate(diagram.nodes)}
    lines = ["flowchart LR", "  classDef unsettled stroke-dasharray: 4 4"]
    for node in diagram.nodes:
        label = re.sub(r"[^\w ./-]|(?<![^\W_])_|^[-\d]", lambda c: f"#{ord(c[0])};", node.name)
        box = f'("{label}")' if node.external else f'["{label}"]'
        lines.append(f"  {ids[node.name]}{box}{'' if node.settled else ':::unsettled'}")
    for edge in diagram.edges:
        arrow = _MERMAID_ARROWS[edge.certainty]
        count = f"|{edge.count}|" if diagram.folded else ""
        lines.append(f"  {ids[edge.source]} {arrow}{count} {ids[edge.target]}")
    return "\n".join(lines) + "\n"


def _svg(diagram: Diagram) -> str:
    return laid_out_as_svg(_dot(diagram), len(diagram.nodes))


FORMATS: dict[str, Callable[[Diagram], str]] = {
    "json": _json,
    "csv": _csv,
    "dot": _dot,
    "graphml": _graphml,
    "mermaid": _mermaid,
    "svg": _svg,
}


_LAYOUT_SECONDS = 120


def laid_out_as_svg(dot: str, boxes: int) -> str:
    try:
        return subprocess.run(
            ["dot", "-Tsvg"],
            input=dot,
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
            f"Graphviz failed or took over {_LAYOUT_SECONDS} s to lay out {boxes:,} boxes. "
            "Make the graph smaller with --collapse or --focus."
        ) from error
