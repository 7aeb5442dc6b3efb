"""The GRAPH that a command is about: a cached version, a graph's JSON or a folder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from crawler.cli.common import Common
from crawler.cli.completion import complete_side
from crawler.cli.notes import reading_externals, reading_listings, show_as_spelled

if TYPE_CHECKING:
    from crawler.workspace.snapshot import Snapshot

graph_argument = click.argument(
    "typed", metavar="[GRAPH]", required=False, shell_complete=complete_side
)


class DeeperCrawls(NamedTuple):
    """The commands that would read more of a version. Each is empty if none would."""

    externals: str = ""
    listings: str = ""


def one_side(
    common: Common, typed: str | None, versions: Sequence[str], *, with_names: bool
) -> "Snapshot":
    """What GRAPH or --version names; by default, the newest cached version."""
    from crawler.workspace.snapshot import from_cache

    named = [*versions, typed] if typed else versions
    if len(named) == 1:
        side = common.side(named[0], with_names=with_names)
    else:
        with common.cached_site(named) as site:
            side = from_cache(site, site.one(), with_names=with_names)
    show_as_spelled(side.graph)
    return side


def deeper_crawls(common: Common, side: "Snapshot") -> DeeperCrawls:
    if not side.is_cached:
        return DeeperCrawls()
    version = side.label
    with common.cached_site([version]) as site:
        return DeeperCrawls(reading_externals(site, version), reading_listings(site, version))
