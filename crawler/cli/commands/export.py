"""`crawl export`."""

from pathlib import Path

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import deliver
from crawler.cli.flags import positive, version_option

_EXTENSIONS = {"": "json", "gv": "dot", "mmd": "mermaid"}


@subcommand("export", example="--collapse 2 --output folders.svg")
@click.option(
    "--format", help="json, csv, dot, graphml, mermaid or svg. Default: by --output's extension."
)
@click.option(
    "--output", type=click.Path(), metavar="FILE", default="-", help="Default: standard output."
)
@click.option("--collapse", type=positive, metavar="N", help="Fold to folders N deep.")
@click.option("--focus", metavar="FILE", help="Keep this file's neighbourhood.")
@click.option("--depth", type=positive, default=1, metavar="N", help="Its radius.")
@version_option("Repeatable. Default: the newest cached.")
def command(
    common: Common,
    format: str | None,
    output: str,
    collapse: int | None,
    focus: str | None,
    depth: int,
    versions: tuple[str, ...],
) -> int:
    """Write the graph as JSON, CSV, DOT, GraphML, Mermaid or SVG."""
    from crawler.aggregate.merge import merge

    with common.cached_site(versions) as site:
        graph = merge(map(site.graph, site.chosen()))
    extension = Path(output).suffix[1:].lower()
    content = crawler.export(
        graph,
        (format or _EXTENSIONS.get(extension, extension)).lower(),
        collapse=collapse,
        focus=focus,
        depth=depth,
    )
    return deliver(content, output, json=common.json)
