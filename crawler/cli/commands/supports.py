"""`crawl supports`."""

from functools import partial
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.commands.upgrade import encodable, source_options
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_json, say_table
from crawler.cli.flags import network_options, version_option
from crawler.model.versions import ROOT_VERSION

if TYPE_CHECKING:
    from crawler.upgrading.result import ReleaseSupport, Supports


@subcommand("supports", example="build/ --version 21.05.. --require")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@version_option("A release, or a range such as A..B. Repeatable. Default: every release.")
@click.option("--require", is_flag=True, help="Exit with 4 if one of them breaks your code.")
@source_options
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate the releases first.")
@network_options
def command(
    common: Common,
    paths: tuple[str, ...],
    versions: tuple[str, ...],
    require: bool,
    jobs: int | None,
    exclude: tuple[str, ...],
    offline: bool,
) -> int:
    """Find the releases against which your code compiles.

    Each PATH is a compile_commands.json or its folder. Other files and folders are compiled with
    $CXX or $CC, and $CPPFLAGS with $CXXFLAGS or $CFLAGS.
    """
    from crawler.cli.running import progress_bar, run
    from crawler.upgrading.supports import supports

    with progress_bar() as on_progress:
        job = supports(
            paths,
            versions,
            base_url=common.base_url,
            cache_dir=common.cache_dir,
            offline=offline,
            exclude=exclude,
            jobs=jobs,
            options=common.options,
            credentials=None if offline else common.credentials,
            on_progress=on_progress,
            on_compiled=on_progress and partial(on_progress, doing="Compiling against"),
        )
        result = run(job)
    say_aside(*(f"note: {note}" for note in result.notes))
    if common.json:
        say_json(encodable(result))
    else:
        say_table(("Release", "Verdict", "First error"), map(_cells, result.rows))
        say_aside(_summary(result))
    verdicts = {row.verdict for row in result.rows}
    if require and "breaks" in verdicts:
        return Exit.NO
    return Exit.PARTIAL if "cannot_tell" in verdicts else Exit.OK


def _cells(row: "ReleaseSupport") -> tuple[str, str, str]:
    first = f"{row.first.place}: {row.first.message}" if row.first else ""
    return row.version, row.verdict.replace("_", " "), first


def _summary(result: "Supports") -> str:
    if result.oldest is None:
        return "Your code is not known to compile with any of these releases."
    run = result.oldest + f" to {result.newest}" * (result.oldest != result.newest)
    run = "these sources" if run == ROOT_VERSION else run
    working = [row.version for row in result.rows if row.verdict == "compiles"]
    earlier = working[: working.index(result.oldest)]
    also = f", and before a gap with {', '.join(earlier)}" * bool(earlier)
    return f"Your code compiles with {run}{also}. Not checked: linking, behaviour."
