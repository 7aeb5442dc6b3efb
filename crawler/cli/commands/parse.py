"""`crawl parse`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_table, write_output


@subcommand("parse", example="maps/*_incl.map --output graph.json")
@click.argument("maps", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@click.option("--output", type=click.Path(), metavar="FILE", help="Write the graph (- for stdout).")
def command(common: Common, maps: tuple[str, ...], output: str | None) -> int:
    """Build the graph of loose .map files, or of folders of them."""
    from crawler.cli.summary import counts_line, unsettled_lines
    from crawler.crawling.results import counts_of, unsettled_of

    graph = crawler.parse_maps(maps)
    targets = dict.fromkeys(filter(None, [output, "-" if common.json else None]))
    for target in targets:
        write_output(target, graph.to_json())
    if not targets:
        say_table(
            ("File", "Includes", ""), ((i.source, i.target, i.certainty) for i in graph.includes)
        )
    say_aside(
        f"{counts_line(counts_of(graph))}; {len(graph.reaches):,} pairs are only known to reach.",
        *unsettled_lines(unsettled_of(graph), without_listing=len(graph.files)),
    )
    return Exit.OK
