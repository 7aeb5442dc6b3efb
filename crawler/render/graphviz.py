"""Runs Graphviz, the one outside program that an export may need."""

import subprocess

from crawler.errors import CrawlError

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
