"""A graph in other programs' formats. A name is text in each of them, whatever it holds."""

import csv
import io
import re
import subprocess
from collections.abc import Callable

import msgspec

from crawler.analysis.diagram import Diagram, diagram_of, neighbourhood
from crawler.errors import CrawlError, UsageError, suggestion
from crawler.model.graph import Graph

_LAYOUT_SECONDS = 120


def export(
    graph: Graph,
    format: str,
    *,
    collapse: int | None = None,
    focus: str | None = None,
    depth: int = 1,
) -> bytes:
    """`graph` as json, csv, dot, graphml, mermaid or svg.

    `focus` keeps the files within `depth` includes of one; `collapse` then folds by folder.
    """
    if format not in FORMATS:
        raise UsageError(
            f"The format must be one of {', '.join(FORMATS)}.{suggestion(format, FORMATS)}"
        )
    if focus:
        graph = neighbourhood(graph, focus, depth)
    if format == "json" and not collapse:
        return graph.to_json()
    return FORMATS[format](diagram_of(graph, collapse)).encode()


def _json(diagram: Diagram) -> str:
    content = msgspec.json.encode({"nodes": diagram.nodes, "edges": diagram.edges})
    return msgspec.json.format(content).decode() + "\n"


def _csv(diagram: Diagram) -> str:
    def cell(text: str) -> str:  # A spreadsheet would run it as a formula.
        return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(["from", "to", "certainty", "count", "versions"])
    for edge in diagram.edges:
        versions = cell(" ".join(edge.versions))
        writer.writerow(
            [cell(edge.source), cell(edge.target), edge.certainty, edge.count, versions]
        )
    return stream.getvalue()


def _dot(diagram: Diagram) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'

    lines = ["digraph includes {", "  rankdir=LR;", '  node [shape=box, fontname="Helvetica"];']
    for node in diagram.nodes:
        label = quoted(node.name.replace("&", "&amp;"))  # Graphviz reads entities in labels.
        style = "" if node.settled else ", style=dashed"
        lines.append(f"  {quoted(node.name)} [label={label}{style}];")
    for edge in diagram.edges:
        attributes = [f"label={edge.count}"] if diagram.folded else []
        attributes += ["style=dashed"] if edge.certainty == "possible" else []
        suffix = f" [{', '.join(attributes)}]" if attributes else ""
        lines.append(f"  {quoted(edge.source)} -> {quoted(edge.target)}{suffix};")
    return "\n".join([*lines, "}\n"])


def _graphml(diagram: Diagram) -> str:
    import networkx

    # A pair can be both proven and possible, in different files of a folder or versions.
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node in diagram.nodes:
        graph.add_node(node.name, label=node.name, files=node.files, settled=node.settled)
    for number, edge in enumerate(diagram.edges):
        details = {"certainty": edge.certainty, "count": edge.count}
        graph.add_edge(
            edge.source, edge.target, f"e{number}", **details, versions=" ".join(edge.versions)
        )
    stream = io.BytesIO()
    networkx.write_graphml_xml(graph, stream)
    return stream.getvalue().decode()


def _mermaid(diagram: Diagram) -> str:
    ids = {node.name: f"n{number}" for number, node in enumerate(diagram.nodes)}
    lines = ["flowchart LR", "  classDef unsettled stroke-dasharray: 4 4"]
    for node in diagram.nodes:
        label = re.sub(r"[^\w ./-]|(?<![^\W_])_|^[-\d]", lambda c: f"#{ord(c[0])};", node.name)
        lines.append(f'  {ids[node.name]}["{label}"]{"" if node.settled else ":::unsettled"}')
    for edge in diagram.edges:
        arrow = "-.->" if edge.certainty == "possible" else "-->"
        count = f"|{edge.count}|" if diagram.folded else ""
        lines.append(f"  {ids[edge.source]} {arrow}{count} {ids[edge.target]}")
    return "\n".join(lines) + "\n"


def _svg(diagram: Diagram) -> str:
    try:
        return subprocess.run(
            ["dot", "-Tsvg"],
            input=_dot(diagram),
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
    "json": _json,
    "csv": _csv,
    "dot": _dot,
    "graphml": _graphml,
    "mermaid": _mermaid,
    "svg": _svg,
}
