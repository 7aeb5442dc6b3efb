"""The commands that write a graph for other people or programs: `export`, `report`, `publish`."""

from pathlib import Path

import click

import crawler
from crawler.cli.command import positive, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.console import Exit, say_error, say_json, say_to_stderr, write_product
from crawler.cli.notes import command_to_read_externals, say_note, suggesting_crawl
from crawler.text import counted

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
@click.option(
    "--depth", type=positive, default=1, metavar="N", help="With --focus: its radius. Default: 1."
)
@click.option("--externals", is_flag=True, help="Draw the external headers too.")
@version_option("Repeatable. Default: the newest cached.")
def export_command(
    common: CommonFlags,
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
    from crawler.render.export import export_with_warnings

    with common.cached_site(versions) as site:
        chosen = site.chosen()
        graph, crawl_command = (
            merge(map(site.graph, chosen)),
            command_to_read_externals(site, *chosen),
        )
    extension = Path(output).suffix[1:].lower()
    format = (format or _EXTENSIONS.get(extension, extension)).lower()
    with suggesting_crawl(crawl_command):
        result = export_with_warnings(graph, format, collapse, focus, depth, externals=externals)
    code = write_product(result.content, output, json=common.json)
    if result.shows_externals and any(file.unread_externals for file in graph.files):
        say_note(
            f"there may be more: the external includes were not all read. Run: {crawl_command}"
        )
    if result.warning:
        say_to_stderr(f"warning: {result.warning}")
    return code


@subcommand("report", example="--version 23.11 --version 24.02")
@click.option(
    "--output",
    type=click.Path(),
    metavar="FILE",
    default="report.html",
    help="Default: report.html.",
)
@version_option("Repeatable, to compare versions. Default: the newest cached.")
def report_command(common: CommonFlags, output: str, versions: tuple[str, ...]) -> int:
    """Write one offline HTML page to explore the graph."""
    with common.cached_site(versions) as site:
        chosen = site.chosen()
        graphs = [site.graph(version) for version in chosen]
        names = {version: site.names(version) for version in chosen}
    return write_product(
        crawler.render_report(graphs, names=names).encode(), output, json=common.json
    )


@subcommand("publish", example="--output public")
@click.option(
    "--output",
    type=click.Path(),
    metavar="DIR",
    help="The folder to write. Default: the configuration's publish_dir.",
)
@click.option("--url", metavar="URL", help="Where it will be served, for the feed's links.")
def publish_command(common: CommonFlags, output: str | None, url: str | None) -> int:
    """Write a release tracker with a feed, as a static site.

    It shows the sites that --config, --site or --base-url names, or else every cached one. The
    demo's then counts only if it is alone.
    """
    from crawler.tracker.job import publish

    published = publish(
        output,
        config=common.config_file if common.given_config or common.site_name else None,
        site=common.site_name,
        base_url=common.given_url,
        cache_dir=common.given_cache_dir,
        url=url,
    )
    failed = [library for library in published.libraries if library.error]
    for library in failed:
        say_error(f"{library.name}: {library.error}")
    if common.json:
        say_json(published)
    else:
        pages, written = counted(published.pages, "page"), counted(len(published.written), "file")
        say_to_stderr(
            f"Published {pages} ({written} written): {Path(published.output, 'index.html')}"
        )
    if len(failed) == len(published.libraries):
        return Exit.FAILED
    return Exit.PARTIAL if failed else Exit.OK
