"""`crawl` without a command: the main job."""

from dataclasses import replace
from pathlib import Path

import click

from crawler.cli.command import Command, subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_url
from crawler.cli.flags import network_options, version_option
from crawler.cli.root import write_commands
from crawler.errors import UsageError
from crawler.model.options import LISTING_MODES, PAGE_MODES
from crawler.release import VERSION


class _MainCommand(Command):
    """Its help is the tool's, so it lists the other commands ahead of its flags."""

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("crawl", "[URL] [--version V] [OPTIONS]")
        formatter.write_usage("crawl", "COMMAND ...", prefix="       ")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(formatter)
        super().format_options(ctx, formatter)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\nSee also: crawl help COMMAND\n")


@subcommand("crawl", cls=_MainCommand)
@click.argument("words", metavar="[URL]", nargs=-1, shell_complete=complete_url)
@version_option("A folder under the base URL, A..B, or all. Repeat it to aggregate several.")
@click.option("--output", type=click.Path(), metavar="FILE", help="Write the graph (- for stdout).")
@click.option("--offline", is_flag=True, help="Rebuild from the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate every resource.")
@click.option(
    "--max-age",
    type=float,
    metavar="DAYS",
    help="Revalidate every resource if that was last done so long ago. Default: 7.",
)
@click.option(
    "--pages",
    type=click.Choice(PAGE_MODES),
    help="File pages to read: by default, where the maps leave doubt.",
)
@click.option(
    "--listings",
    type=click.Choice(LISTING_MODES),
    help="Source listings to read: by default, all that the site has. none is quicker, and misses "
    "the includes under an #if that Doxygen did not take.",
)
@network_options
@click.version_option(VERSION, "-V", message="doxycrawl %(version)s", help="The tool's version.")
def command(
    common: Common,
    words: tuple[str, ...],
    versions: tuple[str, ...],
    output: str | None,
    offline: bool,
) -> int:
    """Build the include graph of a C or C++ library from its published Doxygen site.

    \b
    Crawl first. The questions below are then answered from the cache:
      crawl --version 24.02
      crawl https://example.org/docs/ --output graph.json
    """
    if words:
        common = replace(common, given_url=_checked_url(words, common))

    from crawler.cli.running import progress_bar, run
    from crawler.cli.summary import present
    from crawler.crawling.crawl import crawl

    if common.named_site and not versions:
        versions = tuple(common.named_site.versions or ["all"])
    with progress_bar() as on_progress:
        job = crawl(
            versions,
            base_url=common.base_url,
            cache_dir=common.cache_dir,
            offline=offline,
            options=common.options,
            credentials=None if offline else common.credentials,
            on_progress=on_progress,
        )
        result = run(job)
    return present(result, output, json=common.json, offline=offline)


def _checked_url(words: tuple[str, ...], common: Common) -> str:
    word, *others = words
    if others and "://" in word:
        raise UsageError("Give one site. Versions follow --version. See: crawl --help")
    if others or not ("://" in word or Path(word).expanduser().exists()):
        shown = word.rpartition("@")[2]  # What stands before an @ may be a password.
        raise UsageError(
            f"Unknown argument {shown}. Versions follow --version, and a site is a folder or "
            "a URL that starts with https://. See: crawl --help"
        )
    if common.given_url:
        raise UsageError("The site is named twice, by URL and by --base-url. Drop one.")
    return word
