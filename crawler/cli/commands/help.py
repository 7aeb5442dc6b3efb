"""`crawl help`."""

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.root import command_names, root
from crawler.errors import UsageError, suggestion


def _commands(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [name for name in command_names() if name.startswith(typed)]


@subcommand("help", example="cache prune")
@click.argument("words", metavar="[COMMAND]", nargs=-1, shell_complete=_commands)
def command(common: Common, words: tuple[str, ...]) -> int:
    """Show a command's flags and an example."""
    if words and words[0] not in command_names():
        hint = suggestion(words[0], command_names())
        raise UsageError(f"There is no command {words[0]}.{hint} See: crawl --help")
    return int(root.main([*words, "--help"], "crawl", standalone_mode=False))
