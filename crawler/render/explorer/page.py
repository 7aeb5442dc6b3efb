"""Joins the page's template, style, scripts and data into one file."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files
from string import Template

import msgspec

from crawler.aggregate.merge import in_version_order
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.render.explorer.data import report_data

_SCRIPTS = ("dom", "model", "route", "overview", "matrix", "search", "file", "changes", "app")


def render_report(graphs: Graph | Iterable[Graph]) -> str:
    """One HTML page that loads nothing else. Give a graph for each version."""
    ordered = in_version_order([graphs] if isinstance(graphs, Graph) else graphs)
    if not ordered:
        raise UsageError("A report needs a graph. Give one for each version.")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # Without a raw `<`, no name can end the element that holds the data.
    data = msgspec.json.encode(report_data(ordered)).decode().replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        style=_asset("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data,
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
