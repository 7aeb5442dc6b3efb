"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from crawler.cli.completion import complete_file, complete_version
from crawler.model.options import Options

Handler = TypeVar("Handler", bound=Callable[..., Any])

_NETWORK = (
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


def positive(text: str | int) -> int:
    """A click type: `type=positive`."""
    if not str(text).isdecimal() or int(text) < 1:
        raise click.BadParameter(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def version_option(help: str = "Default: the newest cached.") -> Callable[[Handler], Handler]:
    """The handler gets `versions`, a tuple."""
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
    """A file of the library, completed from the cache."""
    return click.argument(
        name, metavar=metavar, nargs=nargs, required=True, shell_complete=complete_file
    )


def network_options(handler: Handler) -> Handler:
    """They reach the handler as `Common.options`."""
    defaults = Options()
    for name, kind, metavar, help in reversed(_NETWORK):
        default = getattr(defaults, name)
        help += "" if default is None else f" Default: {default}."
        flag = "--" + name.replace("_", "-")
        handler = click.option(flag, type=kind, metavar=metavar, help=help)(handler)
    return handler
