"""The GRAPH that a command is about: a cached version, a graph's JSON or a folder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_graph
from crawler.cli.notes import command_to_read_externals, command_to_read_listings, show_as_spelled

if TYPE_CHECKING:
    from crawler.workspace.snapshot import Snapshot

graph_argument = click.argument(
    "typed", metavar="[GRAPH]", required=False, shell_complete=complete_graph
)


class FurtherCrawls(NamedTuple):
    """The crawls that would add a version's external includes and listings, or empty strings."""

    externals: str = ""
    listings: str = ""


def chosen_snapshot(
    common: CommonFlags, typed: str | None, versions: Sequence[str], *, with_names: bool
) -> "Snapshot":
    """The snapshot that GRAPH (`typed`) or --version names; by default, the newest version's."""
    from crawler.workspace.snapshot import from_cache

    named = [*versions, typed] if typed else versions
    if len(named) == 1:
        snapshot = common.snapshot(named[0], with_names=with_names)
    else:
        with common.cached_site(named) as site:
            snapshot = from_cache(site, site.one(), with_names=with_names)
    show_as_spelled(snapshot.graph)
    return snapshot


def further_crawls(common: CommonFlags, snapshot: "Snapshot") -> FurtherCrawls:
    if not snapshot.is_cached:
        return FurtherCrawls()
    version = snapshot.label
    with common.cached_site([version]) as site:
        return FurtherCrawls(
            command_to_read_externals(site, version), command_to_read_listings(site, version)
        )
