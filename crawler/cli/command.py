"""What every command shares: the common flags, and an example in its help."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from crawler.cli.common import Common
from crawler.cli.completion import complete_site, complete_url
from crawler.cli.console import set_verbosity
from crawler.model.options import Options

_COMMON = (
    click.Option(
        ["--base-url", "given_url"],
        metavar="URL",
        shell_complete=complete_url,
        help="The site, or a local folder. Default: $CRAWL_BASE_URL, or Arm NN's docs.",
    ),
    click.Option(
        ["--site", "site_name"],
        metavar="NAME",
        shell_complete=complete_site,
        help="A site of the configuration, with its URL, cache, options and credentials.",
    ),
    click.Option(
        ["--config", "given_config"],
        type=click.Path(),
        metavar="FILE",
        help="Default: $CRAWL_CONFIG, or the nearest doxycrawl.toml.",
    ),
    click.Option(
        ["--cache-dir", "given_cache_dir"],
        type=click.Path(),
        metavar="DIR",
        help="Default: $CRAWL_CACHE_DIR, a checkout's ./cache, or your user cache folder.",
    ),
    click.Option(["--json"], is_flag=True, help="Print JSON."),
    click.Option(["-q", "--quiet"], is_flag=True, help="No summary or notes."),
    click.Option(["-v", "--verbose"], count=True, help="More detail."),
)


class Command(click.Command):
    """Its handler gets the common flags and the crawl options as one `Common`, then its own."""

    def __init__(self, *arguments: Any, example: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.example = example
        self.params += _COMMON

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self.example}".rstrip() + "\n")

    def invoke(self, ctx: click.Context) -> Any:
        own = dict(ctx.params)
        set_verbosity(own.pop("verbose") - own.pop("quiet"))
        options = {field.name: own.pop(field.name, None) for field in fields(Options)}
        shared = {field.name: own.pop(field.name) for field in fields(Common) if field.name in own}
        given = {name: value for name, value in options.items() if value is not None}
        assert self.callback
        return self.callback(Common(**shared, given_options=given), **own)


def subcommand(
    name: str, *, example: str = "", cls: type[Command] = Command
) -> Callable[[Callable[..., int]], Command]:
    """Make a command of a handler. Its docstring is the help, and it returns the exit code."""
    return click.command(name, cls=cls, example=example)
