"""`crawl diff`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_side
from crawler.cli.console import Exit, say, say_json, verbosity


@subcommand("diff", example="23.11 24.02 --under include")
@click.argument("old_side", metavar="OLD", shell_complete=complete_side)
@click.argument("new_side", metavar="NEW", shell_complete=complete_side)
@click.option("--under", metavar="DIR", help="Only the files of this folder.")
@click.option("--exit-code", is_flag=True, help="Exit with 4 if anything changed.")
@click.option("--format", type=click.Choice(["text", "json", "markdown"]), default="text")
def command(
    common: Common, old_side: str, new_side: str, under: str | None, exit_code: bool, format: str
) -> int:
    """Show what changed between two versions.

    Each side is a cached version, a graph's .json, or a folder of Doxygen's output.
    """
    from crawler.render.diff import as_markdown, as_text

    old, new = common.side(old_side).graph, common.side(new_side).graph
    changes = crawler.diff(old, new, under=under)
    if common.json or format == "json":
        say_json(changes)
    else:
        render = as_markdown if format == "markdown" else as_text
        say(render(changes, full=verbosity() > 0).removesuffix("\n"))
    if not exit_code:
        return Exit.OK
    if changes.has_changes:
        return Exit.NO
    is_sure = (
        old.complete and new.complete and not (changes.unsettled or changes.undetermined_headers)
    )
    return Exit.OK if is_sure else Exit.PARTIAL
