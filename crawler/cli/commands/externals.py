"""`crawl externals`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_version
from crawler.cli.console import Exit, say_table, say_unsettled
from crawler.cli.flags import version_option
from crawler.errors import NotCachedError


@subcommand("externals", example="--under include --new-since 23.11")
@click.option("--under", metavar="DIR", help="Only those included from this folder.")
@click.option(
    "--new-since",
    metavar="V",
    shell_complete=complete_version,
    help="Only those that this version lacks.",
)
@version_option()
def command(
    common: Common, under: str | None, new_since: str | None, versions: tuple[str, ...]
) -> int:
    """List the headers from outside the library."""
    from crawler.analysis.index import Index
    from crawler.cli.rows import say_rows

    with common.cached_site(versions) as site:
        graph = site.graph(site.one())
        older = site.graph(new_since) if new_since else None
        lacking = [g.versions[0].name for g in (older, graph) if g and g.externals is None]
        if lacking:
            commands = " && ".join(site.command(name, "--pages", "all") for name in lacking)
            raise NotCachedError(
                "Only the include lists on file pages name external headers, and not all of "
                f"those were read. Run: {commands}"
            )
    found = crawler.externals(graph, under=under, new_since=older)
    if common.json:
        say_rows(graph, found)
        return Exit.OK
    rows = (
        ("standard" if row.standard else "other", len(row.includers), row.name)
        for row in sorted(found, key=lambda row: not row.standard)
    )
    say_table(("Kind", "Includers", "Header"), rows)
    say_unsettled(Index(graph).unsettled_files(), "there may be more")
    return Exit.OK
