"""`crawl diff`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_side
from crawler.cli.console import Exit, say, say_json, verbosity
from crawler.cli.notes import crawling, reading_externals, say_folded, say_note

if TYPE_CHECKING:
    from crawler.analysis.compare.diff import Diff
    from crawler.snapshots.cached import CachedSite
    from crawler.snapshots.snapshot import Snapshot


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
    from crawler.snapshots.changes import diff_of_snapshots

    old, new = common.side(old_side, with_names=True), common.side(new_side, with_names=True)
    are_cached = old.is_cached and new.is_cached
    with common.cached_site([old_side]) if are_cached else nullcontext() as site:
        changes = diff_of_snapshots(old, new, site, under)
        if common.json or format == "json":
            say_json(changes)
        elif format == "markdown":
            say(as_markdown(changes, full=verbosity() > 0).removesuffix("\n"))
        else:
            say_folded(*as_text(changes, full=verbosity() > 0).removesuffix("\n").split("\n"))
            _say_what_was_not_read(site, changes, (old, new))
    if not exit_code:
        return Exit.OK
    if changes.has_changes:
        return Exit.NO
    is_sure = old.graph.complete and new.graph.complete and not changes.has_doubts
    return Exit.OK if is_sure else Exit.PARTIAL


def _say_what_was_not_read(
    site: "CachedSite | None", changes: "Diff", sides: Sequence["Snapshot"]
) -> None:
    from crawler.analysis.compare.diff import has_public_listings

    if unread := [side.label for side in sides if side.graph.externals is None]:
        say_note(
            "external includes were not read, so they are not compared, and a header that only "
            "left the site looks removed."
            + (f" Run: {reading_externals(site, *unread)}" if site else "")
        )
    if changes.has_changes and not changes.breaks.names_compared:
        unread = [s.label for s in sides if not (s.names and has_public_listings(s.graph))]
        say_note(
            "without both listings of a file, its names are not compared, and an #if taken "
            "otherwise looks like a change."
            + (f" Run: {crawling(site, unread, '--listings', 'headers')}" if site else "")
        )
