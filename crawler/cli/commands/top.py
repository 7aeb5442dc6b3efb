"""`crawl top`."""

from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_heading, say_table, verbosity
from crawler.cli.flags import limit_option, version_option
from crawler.cli.notes import advising, reading_externals, say_doubts, say_note
from crawler.errors import NotCachedError, UsageError

if TYPE_CHECKING:
    from crawler.analysis.costs.top import Table, Unit


@subcommand("top", example="--unit lines --by includes")
@click.option(
    "--by", type=click.Choice(["headers", "files", "includes", "externals"]), help="One table only."
)
@click.option(
    "--unit",
    type=click.Choice(["files", "lines"]),
    help="What to count. Lines need listings. Default: files; with --unused, lines.",
)
@click.option("--unused", is_flag=True, help="Only includes that supply no name to their file.")
@click.option("--under", metavar="DIR", help="Only the rows of this folder.")
@click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Files that give no rows and are no sources."
)
@limit_option(10, "rows")
@version_option()
def command(
    common: Common,
    by: "Table | None",
    unit: "Unit | None",
    unused: bool,
    under: str | None,
    exclude: tuple[str, ...],
    limit: int,
    versions: tuple[str, ...],
) -> int:
    """Rank the most reached headers and the costliest includes."""
    from crawler.analysis.costs.top import ListingsNotReadError
    from crawler.cli.rows import say_rows
    from crawler.render.cut import UNUSED_HINT
    from crawler.render.top import cost_table, what_was_counted

    if unused and by not in (None, "includes"):
        raise UsageError(f"--unused lists includes, so it does not go with --by {by}. Drop one.")
    by, unit = ("includes", unit or "lines") if unused else (by, unit or "files")
    tables: list[Table] = [by] if by else ["headers", "files", "includes"]
    with_names = unused or (unit == "lines" and "includes" in tables)
    with common.cached_site(versions) as site:
        version = site.one()
        graph, names = site.graph(version), site.names(version) if with_names else None
        pages, listings = (
            reading_externals(site, version),
            site.command(version, "--listings", "all"),
        )
    try:
        with advising(pages):
            costs = crawler.top(
                graph,
                limit=limit,
                names=names,
                unit=unit,
                by=by,
                under=under,
                exclude=exclude,
                unused=unused,
            )
    except ListingsNotReadError as error:
        raise NotCachedError(f"{error.cause} Run: {listings}") from error

    if common.json:
        rows = [row for table in tables for row in getattr(costs, table)]
        more = {"unit": unit, "sources": costs.sources, "unmeasured": costs.unmeasured}
        say_rows(graph, rows, costs.doubts, **more)
        return Exit.OK
    for table in tables:
        title, columns, cells = cost_table(
            costs, table, with_names=with_names, full=verbosity() > 0
        )
        if not on_terminal() and len(tables) > 1:
            say(f"# {title}")
        say_table(columns, cells, title)
        say_heading("")
    if by != "externals":
        say_aside(f"The unit is {unit}, not bytes or build time. External headers are not counted.")
    if any(row.unused for row in costs.includes):
        say_aside(f"{UNUSED_HINT} `crawl cut` shows what other files must then add.")
    elif unused:
        say_aside("No include is known to be unused.")
    if counted := what_was_counted(costs, len(graph.files), listings):
        say_note(counted)
    say_doubts(costs.doubts, "the counts may be off", pages)
    return Exit.OK
