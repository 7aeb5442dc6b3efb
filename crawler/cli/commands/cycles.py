"""`crawl cycles`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_heading, say_unsettled
from crawler.cli.flags import positive, version_option
from crawler.text import counted, some_of


@subcommand("cycles", example="--dirs")
@click.option("--dirs", is_flag=True, help="Between folders.")
@click.option("--depth", type=positive, metavar="N", help="Folders cut to N levels.")
@version_option()
def command(common: Common, dirs: bool, depth: int | None, versions: tuple[str, ...]) -> int:
    """List include cycles between files or folders."""
    from crawler.analysis.index import Index
    from crawler.cli.rows import say_rows

    graph = common.one_graph(versions)
    dirs = dirs or bool(depth)
    found = crawler.cycles(graph, dirs=dirs, depth=depth)
    if common.json:
        say_rows(graph, found)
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
        say_aside(f"No cycle between {noun}s.")
    say_unsettled(Index(graph).unsettled_files(), "there may be more")
    return Exit.OK
