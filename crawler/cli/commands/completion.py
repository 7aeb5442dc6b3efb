"""`crawl completion`."""

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say
from crawler.cli.root import root


@subcommand("completion", example="bash")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(common: Common, shell: str) -> int:
    """Print the script that completes commands, versions and files in a shell.

    \b
      bash, zsh:  eval "$(crawl completion bash)"
      fish:       crawl completion fish | source
    """
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    say(completion(root, {}, "crawl", "_CRAWL_COMPLETE").source())
    return Exit.OK
