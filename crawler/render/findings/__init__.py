"""Findings as Markdown, as GitHub annotations and as SARIF."""

from collections.abc import Callable

from crawler.render.findings.github import as_annotations
from crawler.render.findings.markdown import as_markdown
from crawler.render.findings.report import FindingsReport
from crawler.render.findings.sarif import as_sarif

RENDERERS: dict[str, Callable[[FindingsReport], str]] = {
    "markdown": as_markdown,
    "github": as_annotations,
    "sarif": as_sarif,
}
FORMATS = ("text", "json", *RENDERERS)
"""The values of `--format`. Each command writes its own text and JSON."""

__all__ = ["FORMATS", "RENDERERS", "FindingsReport"]
