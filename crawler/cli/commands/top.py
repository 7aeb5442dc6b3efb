"""`crawl top`."""

from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_heading, say_table, verbosity
from crawler.cli.flags import limit_option, version_option
from crawler.cli.notes import advising, say_note
from crawler.cli.sides import deeper_crawls, graph_argument, one_side
from crawler.errors import NotCachedError, UsageError

if TYPE_CHECKING:
    from crawler.analysis.costs.top import Table, Unit


@subcommand("top", example="--net --under include")
@graph_argument
@click.option(
    "--by", type=click.Choice(["headers", "files", "includes", "externals"]), help="One table only."
)
@click.option(
    "--unit",
    type=click.Choice(["files", "lines"]),
    help="What to count. Lines need listings. Default: files; with --net or --unused, lines.",
)
@click.option(
    "--net",
    is_flag=True,
    help="Only includes that can be cut, by what that saves after other files add theirs.",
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
    typed: str | None,
    by: "Table | None",
    unit: "Unit | None",
    net: bool,
    unused: bool,
    under: str | None,
    exclude: tuple[str, ...],
    limit: int,
    versions: tuple[str, ...],
) -> int:
    """Rank the most reached headers and the costliest includes.

    GRAPH is a cached version, a graph's .json, or a folder of sources or of Doxygen's output.
    """
    from crawler.analysis.costs.top import ListingsNotReadError
    from crawler.cli.rows import say_rows
    from crawler.render.costs import (
        cost_table,
        doubts_in_brief,
        how_to_get_listings,
        how_to_read,
        what_was_counted,
    )

    if flag := "--net" if net else "--unused" if unused else None:
        if by not in (None, "includes"):
            raise UsageError(f"{flag} lists includes, so it does not go with --by {by}. Drop one.")
        by = "includes"
    tables: list[Table] = [by] if by else ["headers", "files", "includes"]
    with_names = bool(flag) or (unit == "lines" and "includes" in tables)
    side = one_side(common, typed, versions, with_names=with_names)
    deeper, full = deeper_crawls(common, side), verbosity() > 0
    try:
        with advising(deeper.externals):
            costs = crawler.top(
                side.graph,
                limit=limit,
                names=side.names,
                unit=unit,
                by=by,
                under=under,
                exclude=exclude,
                unused=unused,
                net=net,
            )
    except ListingsNotReadError as error:
        raise NotCachedError(f"{error} {how_to_get_listings(deeper.listings)}") from error

    if common.json:
        rows = [row for table in tables for row in getattr(costs, table)]
        more = {"unit": costs.unit, "sources": costs.sources, "unmeasured": costs.unmeasured}
        has_additions = any(row.additions is not None for row in costs.includes)
        say_rows(side.graph, rows, costs.doubts, is_bound=has_additions, **more)
        return Exit.OK
    for table in tables:
        title, columns, cells = cost_table(
            costs, table, by_net=net, piped=not on_terminal(), full=full
        )
        if not on_terminal() and (len(tables) > 1 or verbosity() >= 0):
            say(f"# {title}", "# " + "\t".join(columns))
        say_table(columns, cells, title)
        say_heading("")
    if by != "externals":
        say_aside(*how_to_read(costs))
    if unused and not costs.includes:
        say_aside("No include is known to be unused.")
    elif net and not costs.includes:
        say_aside("No include is known that a deletion or a forward declaration would save.")
    for note in (
        *what_was_counted(costs, len(side.graph.files), deeper.listings),
        *doubts_in_brief(costs.doubts, "the figures may be off", deeper.externals, full=full),
    ):
        say_note(note)
    return Exit.OK
