"""`crawl report`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import deliver
from crawler.cli.flags import version_option


@subcommand("report", example="--version 23.11 --version 24.02")
@click.option(
    "--output",
    type=click.Path(),
    metavar="FILE",
    default="report.html",
    help="Default: report.html.",
)
@version_option("Repeatable, to compare versions. Default: the newest cached.")
def command(common: Common, output: str, versions: tuple[str, ...]) -> int:
    """Write one offline HTML page to explore the graph."""
    with common.cached_site(versions) as site:
        chosen = site.chosen()
        graphs = [site.graph(version) for version in chosen]
        names = {
            version: site.names(version)
            for version, graph in zip(chosen, graphs, strict=True)
            if any(file.has_listing for file in graph.files)  # Else no listing was read.
        }
    return deliver(crawler.render_report(graphs, names=names).encode(), output, json=common.json)
