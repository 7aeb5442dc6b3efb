"""The commands that build a graph: `crawl` itself, `versions` and `parse`."""

from dataclasses import replace
from pathlib import Path

import click

import crawler
from crawler.cli.command import Command, network_options, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_url
from crawler.cli.console import Exit, say_json, say_table, say_to_stderr, write_output
from crawler.cli.root import write_commands
from crawler.errors import UsageError
from crawler.model.options import LISTING_MODES, PAGE_MODES
from crawler.release import VERSION


class _MainCommand(Command):
    """The crawl. Its help is the tool's help, so it lists the other commands before its flags."""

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
@version_option("A folder under the base URL or a Git tag, a range A..B, or all. Repeatable.")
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
def crawl_command(
    common: CommonFlags,
    words: tuple[str, ...],
    versions: tuple[str, ...],
    output: str | None,
    offline: bool,
) -> int:
    """Build a C or C++ library's include graph from its docs site or its sources.

    \b
    Crawl first. The questions below are then answered from the cache:
      crawl --version 24.02
      crawl https://example.org/docs/ --output graph.json
    """
    if words:
        common = replace(common, given_url=_checked_url(words, common))

    from crawler.cli.running import progress_bar, run
    from crawler.cli.summary import say_crawl_result
    from crawler.crawling.crawl import crawl

    if common.named_site and not versions:
        versions = tuple(common.named_site.versions or ["all"])
    with progress_bar() as on_progress:
        job = crawl(
            versions,
            **common.site_arguments(offline=offline),
            on_progress=on_progress,
        )
        result = run(job)
    return say_crawl_result(result, output, json=common.json, offline=offline)


def _checked_url(words: tuple[str, ...], common: CommonFlags) -> str:
    """The one positional argument, if it can be a site: a URL or a folder that exists."""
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


@subcommand("versions", example="--pattern '{yy}.{mm}'")
@click.option("--pattern", help="Also try these names. Takes {yy}, {yyyy}, {mm} and {m}.")
@network_options
def versions_command(common: CommonFlags, pattern: str | None) -> int:
    """List the versions that a site publishes, or a repository's tags."""
    from crawler.cli.running import run
    from crawler.cli.summary import say_failures

    job = crawler.find_versions(
        options=common.options,
        credentials=common.credentials,
        base_url=common.base_url,
        cache_dir=common.cache_dir,
        pattern=pattern or (common.named_site.pattern if common.named_site else None),
    )
    found = run(job)
    if common.json:
        say_json(found)
    else:
        rows = (
            (v.name, v.project_number or "-", v.generator or "-", "cached" if v.cached else "-")
            for v in found.versions
        )
        say_table(("Version", "Project number", "Generator", "Cache"), rows)
    say_to_stderr(*found.notes)
    say_failures("The list", found.failures)
    return Exit.PARTIAL if found.failures else Exit.OK


@subcommand("parse", example="maps/*_incl.map --output graph.json")
@click.argument("maps", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@click.option("--output", type=click.Path(), metavar="FILE", help="Write the graph (- for stdout).")
def parse_command(common: CommonFlags, maps: tuple[str, ...], output: str | None) -> int:
    """Build the graph of loose .map files, or of folders of them."""
    from crawler.cli.summary import counts_line, unsettled_lines
    from crawler.crawling.results import counts_of, unsettled_of

    graph = crawler.parse_maps(maps)
    targets = dict.fromkeys(filter(None, [output, "-" if common.json else None]))
    for target in targets:
        write_output(target, graph.to_json())
    if not targets:
        say_table(
            ("File", "Includes", ""), ((i.source, i.target, i.certainty) for i in graph.includes)
        )
    say_to_stderr(
        f"{counts_line(counts_of(graph))}; {len(graph.reaches):,} pairs are only known to reach.",
        *unsettled_lines(unsettled_of(graph), without_listing=len(graph.files)),
    )
    return Exit.OK
