"""`crawl top`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_aside,
    say_heading,
    say_table,
    say_unsettled,
)
from crawler.cli.flags import limit_option, version_option
from crawler.text import counted


@subcommand("top", example="--by includes")
@click.option("--by", type=click.Choice(["headers", "files", "includes"]), help="One table only.")
@limit_option(10, "rows")
@version_option()
def command(common: Common, by: str | None, limit: int, versions: tuple[str, ...]) -> int:
    """Rank the most reached headers and the costliest includes."""
    from crawler.analysis.index import Index
    from crawler.cli.rows import say_rows

    graph = common.one_graph(versions)
    costs = crawler.top(graph, limit=limit)
    kinds = [by] if by else ["headers", "files", "includes"]
    if common.json:
        rows = [row for kind in kinds for row in getattr(costs, kind)]
        say_rows(graph, rows, unit="files", sources=costs.sources)
        return Exit.OK
    tables: dict[str, tuple[str, tuple[str, ...], list[tuple[object, ...]]]] = {
        "headers": (
            f"Headers, by how many of the {counted(costs.sources, 'source file')} reach them",
            ("Sources", "Direct includers", "Header"),
            [(row.sources, row.includers, row.file) for row in costs.headers],
        ),
        "files": (
            "Files, by how many files they pull in",
            ("Files", "Direct includes", "File"),
            [(row.reaches, row.includes, row.file) for row in costs.files],
        ),
        "includes": (
            "Includes, by the files that cutting one would save, summed over all sources",
            ("Files saved", "Sources", "In", "Include"),
            [(row.saves, row.sources, row.source, row.target) for row in costs.includes],
        ),
    }
    for kind in kinds:
        title, columns, table = tables[kind]
        if not on_terminal() and len(kinds) > 1:
            say(f"# {title}")
        say_table(columns, table, title)
        say_heading("")
    say_aside("The unit is files, not bytes or build time. External headers are not counted.")
    say_unsettled(Index(graph).unsettled_files(), "the counts may be off")
    return Exit.OK
