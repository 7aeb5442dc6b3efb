"""`crawl cycles`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_heading
from crawler.cli.flags import positive, version_option
from crawler.cli.notes import asking, say_doubts
from crawler.text import counted, some_of


@subcommand("cycles", example="--dirs")
@click.option("--dirs", is_flag=True, help="Between folders.")
@click.option("--depth", type=positive, metavar="N", help="Folders cut to N levels.")
@version_option()
def command(common: Common, dirs: bool, depth: int | None, versions: tuple[str, ...]) -> int:
    """List include cycles between files or folders."""
    from crawler.analysis.graph.doubts import any_sighted
    from crawler.analysis.graph.index import Index
    from crawler.analysis.structure.cycles import cycle_doubts
    from crawler.cli.rows import say_rows

    dirs = dirs or bool(depth)
    with asking(common, versions) as (graph, reading):
        found = crawler.cycles(graph, dirs=dirs, depth=depth)
    doubts = cycle_doubts(Index(graph), dirs=dirs, depth=depth)
    if common.json:
        say_rows(graph, found, doubts)
        return Exit.OK
    noun = "folder" if dirs else "file"
    for cycle in found:
        say_heading(f"{counted(len(cycle.members), noun)} include each other. A shortest cycle:")
        say(("  " if on_terminal() else "") + " -> ".join(cycle.example))
        for source, target in cycle.includes if dirs else ():
            say_heading(f"    {source} includes {target}")
        if len(cycle.members) >= len(cycle.example):
            say_heading(f"  All of them: {some_of(cycle.members, 20)}")
        say_heading("")
    if not found:
        say_aside(f"No {'proven ' if any_sighted(doubts) else ''}cycle between {noun}s.")
    say_doubts(doubts, "there may be more" if found else "there may be one", reading)
    return Exit.OK
