"""The questions about what includes cost: `top` and `cut`."""

from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import file_argument, limit_option, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_heading,
    say_json,
    say_table,
    say_to_stderr,
    verbosity,
)
from crawler.cli.notes import say_note, say_wrapped, suggesting_crawl
from crawler.cli.snapshots import chosen_snapshot, further_crawls, graph_argument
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
def top_command(
    common: CommonFlags,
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
        top_legend,
        unmeasured_notes,
    )

    if net or unused:
        if by not in (None, "includes"):
            flag = "--net" if net else "--unused"
            raise UsageError(f"{flag} lists includes, so it does not go with --by {by}. Drop one.")
        by = "includes"
    tables: list[Table] = [by] if by else ["headers", "files", "includes"]
    with_names = net or unused or (unit == "lines" and "includes" in tables)
    snapshot = chosen_snapshot(common, typed, versions, with_names=with_names)
    further, full = further_crawls(common, snapshot), verbosity() > 0
    try:
        with suggesting_crawl(further.externals):
            costs = crawler.top(
                snapshot.graph,
                limit=limit,
                names=snapshot.names,
                unit=unit,
                by=by,
                under=under,
                exclude=exclude,
                unused=unused,
                net=net,
            )
    except ListingsNotReadError as error:
        raise NotCachedError(f"{error} {how_to_get_listings(further.listings)}") from error

    if common.json:
        rows = [row for table in tables for row in getattr(costs, table)]
        more = {"unit": costs.unit, "sources": costs.sources, "unmeasured": costs.unmeasured}
        has_additions = any(row.additions is not None for row in costs.includes)
        say_rows(snapshot.graph, rows, costs.doubts, is_bound=has_additions, **more)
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
        say_to_stderr(*top_legend(costs))
    if unused and not costs.includes:
        say_to_stderr("No include is known to be unused.")
    elif net and not costs.includes:
        say_to_stderr("No include is known that a deletion or a forward declaration would save.")
    for note in (
        *unmeasured_notes(costs, len(snapshot.graph.files), further.listings),
        *doubts_in_brief(costs.doubts, "the figures may be off", further.externals, full=full),
    ):
        say_note(note)
    return Exit.OK


@subcommand("cut", example="backends/Workload.hpp Profiling.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@graph_argument
@version_option()
def cut_command(
    common: CommonFlags, source: str, target: str, typed: str | None, versions: tuple[str, ...]
) -> int:
    """Show what cutting an include saves, and what it takes.

    GRAPH is a cached version, a graph's .json, or a folder of sources or of Doxygen's output.
    """
    import msgspec

    from crawler.analysis.costs.cut import cut
    from crawler.render.costs import UNUSED_HINT, as_text, cut_notes, doubts_in_brief

    snapshot = chosen_snapshot(common, typed, versions, with_names=True)
    further, full = further_crawls(common, snapshot), verbosity() > 0
    with suggesting_crawl(further.externals):
        answer = cut(snapshot.graph, source, target, names=snapshot.names)
    if common.json:
        version = snapshot.graph.versions[0].name
        is_exact = not answer.doubts and answer.must_add is None  # Additions are a lower bound.
        say_json({"version": version, **msgspec.to_builtins(answer), "exact": is_exact})
        return Exit.OK
    say_wrapped(*as_text(answer, full=full))
    if answer.unused:
        say_to_stderr(UNUSED_HINT)
    for note in (
        *cut_notes(answer, further.listings, full=full),
        *doubts_in_brief(answer.doubts, "the saving may be off", further.externals, full=full),
    ):
        say_note(note)
    return Exit.OK
