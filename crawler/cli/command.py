"""How a command is declared: the flags that all commands take, and those that several share."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_file, complete_site, complete_url, complete_version
from crawler.cli.console import set_verbosity
from crawler.model.options import Options

Handler = TypeVar("Handler", bound=Callable[..., Any])

_NETWORK_FLAGS = (
    ("concurrency", int, "N", "Requests in flight."),
    ("rate", float, "N", "Requests a second. Default: no cap, unless robots.txt sets one."),
    ("timeout", float, "S", "Deadline for one whole attempt."),
    ("retries", int, "N", "Further attempts after a transient fault."),
    ("retry_wait", float, "S", "First wait between attempts; it doubles each time."),
    ("ca_bundle", click.Path(), "FILE", "Trust the certificates in this PEM file."),
    ("max_wait", float, "S", "Longest Retry-After or Crawl-delay to sit out."),
    ("max_body_mb", float, "MB", "Limit on one body, unpacked."),
    ("max_files", int, "N", "Limit on the files of one version."),
    ("max_boxes", int, "N", "Limit on the boxes of one map."),
    ("max_redirects", int, "N", "Limit on the redirects for one resource."),
)
_COMMON_FLAGS = (
    click.Option(
        ["--base-url", "given_url"],
        metavar="URL",
        shell_complete=complete_url,
        help="A docs site, a folder or a Git repository. Default: $CRAWL_BASE_URL, or Arm NN.",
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
        help="The configuration. Default: $CRAWL_CONFIG, or the nearest doxycrawl.toml.",
    ),
    click.Option(
        ["--cache-dir", "given_cache_dir"],
        type=click.Path(),
        metavar="DIR",
        help="The cache. Default: $CRAWL_CACHE_DIR, a checkout's ./cache, or your user's.",
    ),
    click.Option(["--json"], is_flag=True, help="Print JSON."),
    click.Option(["-q", "--quiet"], is_flag=True, help="No summary or notes."),
    click.Option(["-v", "--verbose"], count=True, help="More detail."),
)


class Command(click.Command):
    """A command with an example. Its handler gets a `CommonFlags`, then the command's own flags."""

    def __init__(self, *arguments: Any, example: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.example = example
        self.params += _COMMON_FLAGS

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self.example}".rstrip() + "\n")

    def invoke(self, ctx: click.Context) -> Any:
        own = dict(ctx.params)
        set_verbosity(own.pop("verbose") - own.pop("quiet"))
        options = {field.name: own.pop(field.name, None) for field in fields(Options)}
        shared = {
            field.name: own.pop(field.name) for field in fields(CommonFlags) if field.name in own
        }
        given = {name: value for name, value in options.items() if value is not None}
        assert self.callback
        return self.callback(CommonFlags(**shared, given_options=given), **own)


def subcommand(
    name: str, *, example: str = "", cls: type[Command] = Command
) -> Callable[[Callable[..., int]], Command]:
    """Make a command of a handler, whose docstring is the help and whose result the exit code."""
    return click.command(name, cls=cls, example=example)


def positive(text: str | int) -> int:
    """Convert a flag's value to a number of 1 or more. Use it as `type=positive`."""
    if not str(text).isdecimal() or int(text) < 1:
        raise click.BadParameter(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def version_option(help: str = "Default: the newest cached.") -> Callable[[Handler], Handler]:
    """Add `--version`, which may be repeated. The handler gets the tuple `versions`."""
    return click.option(
        "--version",
        "versions",
        multiple=True,
        metavar="V",
        shell_complete=complete_version,
        help=help,
    )


def limit_option(default: int, what: str) -> Callable[[Handler], Handler]:
    help = f"How many {what}. Default: {default}."
    return click.option("--limit", "-n", type=positive, default=default, metavar="N", help=help)


def file_argument(name: str, metavar: str = "FILE", nargs: int = 1) -> Callable[[Handler], Handler]:
    """Add an argument that names a file of the library, and is completed from the cache."""
    return click.argument(
        name, metavar=metavar, nargs=nargs, required=True, shell_complete=complete_file
    )


def network_options(handler: Handler) -> Handler:
    """Add the flags about requests and limits. The handler gets them as `CommonFlags.options`."""
    defaults = Options()
    for name, kind, metavar, help in reversed(_NETWORK_FLAGS):
        default = getattr(defaults, name)
        if default is not None:
            help += f" Default: {default}."
        flag = "--" + name.replace("_", "-")
        handler = click.option(flag, type=kind, metavar=metavar, help=help)(handler)
    return handler
