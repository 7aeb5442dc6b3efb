"""`crawl diff`."""

import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_side
from crawler.cli.console import Exit, say, say_json, verbosity
from crawler.cli.notes import (
    reading_externals,
    reading_listings,
    say_folded,
    say_note,
    show_as_spelled,
)
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.analysis.compare.result import Diff
    from crawler.workspace.cached import CachedSite
    from crawler.workspace.snapshot import Snapshot


@subcommand("diff", example="23.11 24.02 --under include")
@click.argument("old_side", metavar="OLD", shell_complete=complete_side)
@click.argument("new_side", metavar="NEW", shell_complete=complete_side)
@click.option("--under", metavar="DIR", help="Only the files of this folder.")
@click.option("--code", is_flag=True, help="Add each public header's changed code.")
@click.option("--exit-code", is_flag=True, help="Exit with 4 if anything changed.")
@click.option("--format", type=click.Choice(["text", "json", "markdown"]), default="text")
def command(
    common: Common,
    old_side: str,
    new_side: str,
    under: str | None,
    code: bool,
    exit_code: bool,
    format: str,
) -> int:
    """Show what changed between two versions.

    Each side is a cached version, a graph's .json, or a folder of sources or of Doxygen's output.
    """
    from crawler.render.diff import as_markdown, as_text, code_as_text
    from crawler.render.outline import outline
    from crawler.workspace.changes import diff_of_snapshots

    if code and old_side.endswith(".json") and new_side.endswith(".json"):
        raise UsageError("A graph's JSON holds no code. For --code, give versions or folders.")
    old, new = (common.side(s, with_names=True, with_texts=code) for s in (old_side, new_side))
    show_as_spelled(old.graph)
    show_as_spelled(new.graph)
    are_cached = old.is_cached and new.is_cached
    with common.cached_site([old_side]) if are_cached else nullcontext() as site:
        changes = diff_of_snapshots(old, new, site, under)
        if common.json or format == "json":
            say_json(changes)
        elif format == "markdown":
            say(as_markdown(changes, full=verbosity() > 0).removesuffix("\n"))
        else:
            say_folded(*as_text(changes, full=verbosity() > 0).removesuffix("\n").split("\n"))
            if code:
                say("", code_as_text(changes).removesuffix("\n"))
            _say_what_was_not_read(site, changes, (old, new))
            if site and outline(changes).verdict == "breaks":
                command = _upgrade_command(common, changes)
                say_note(f"to see what this means for your code, run in its folder: {command}")
    if not exit_code:
        return Exit.OK
    if changes.has_changes:
        return Exit.NO
    is_sure = old.graph.complete and new.graph.complete and not changes.has_doubts
    return Exit.OK if is_sure else Exit.PARTIAL


def _upgrade_command(common: Common, changes: "Diff") -> str:
    flags = {
        "--base-url": common.given_url,
        "--site": common.site_name,
        "--config": common.given_config,
        "--cache-dir": common.given_cache_dir,
    }
    given = (word for flag, value in flags.items() if value for word in (flag, str(value)))
    return shlex.join(["crawl", "upgrade", changes.old, changes.new, ".", *given])


def _say_what_was_not_read(
    site: "CachedSite | None", changes: "Diff", sides: Sequence["Snapshot"]
) -> None:
    from crawler.analysis.compare.diff import has_public_listings

    def advice(command: str) -> str:
        return f" Run: {command}" if command else " The site does not show more." * bool(site)

    if unread := [side.label for side in sides if side.graph.externals is None]:
        say_note(
            "external includes were not read, so they are not compared, and a header that only "
            "left the site looks removed."
            + advice(reading_externals(site, *unread) if site else "")
        )
    if not changes.breaks.names_compared:
        unread = [s.label for s in sides if not (s.names and has_public_listings(s.graph))]
        say_note(
            "without both listings of a file, its declarations are not compared, and an #if taken "
            "otherwise looks like a change."
            + advice(reading_listings(site, *unread) if site else "")
        )
