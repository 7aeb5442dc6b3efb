"""`crawl export`."""

from pathlib import Path

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import deliver, say_aside
from crawler.cli.flags import positive, version_option
from crawler.cli.notes import advising, reading_externals, say_note

_EXTENSIONS = {"": "json", "gv": "dot", "mmd": "mermaid"}


@subcommand("export", example="--collapse 2 --output folders.svg")
@click.option(
    "--format", help="json, csv, dot, graphml, mermaid or svg. Default: by --output's extension."
)
@click.option(
    "--output", type=click.Path(), metavar="FILE", default="-", help="Default: standard output."
)
@click.option("--collapse", type=positive, metavar="N", help="Fold to folders N deep.")
@click.option("--focus", metavar="FILE", help="Keep the neighbourhood of this file or <header>.")
@click.option("--depth", type=positive, default=1, metavar="N", help="Its radius.")
@click.option("--externals", is_flag=True, help="Draw the external headers too.")
@version_option("Repeatable. Default: the newest cached.")
def command(
    common: Common,
    format: str | None,
    output: str,
    collapse: int | None,
    focus: str | None,
    depth: int,
    externals: bool,
    versions: tuple[str, ...],
) -> int:
    """Write the graph as JSON, CSV, DOT, GraphML, Mermaid or SVG."""
    from crawler.aggregate.merge import merge
    from crawler.render.export import exported

    with common.cached_site(versions) as site:
        chosen = site.chosen()
        graph, reading = merge(map(site.graph, chosen)), reading_externals(site, *chosen)
    extension = Path(output).suffix[1:].lower()
    format = (format or _EXTENSIONS.get(extension, extension)).lower()
    with advising(reading):
        result = exported(graph, format, collapse, focus, depth, externals=externals)
    code = deliver(result.content, output, json=common.json)
    if result.shows_externals and any(file.unread_externals for file in graph.files):
        say_note(f"there may be more: the external includes were not all read. Run: {reading}")
    if result.warning:
        say_aside(f"warning: {result.warning}")
    return code
