"""`crawl publish`."""

from pathlib import Path

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_error, say_json
from crawler.text import counted


@subcommand("publish", example="--output public")
@click.option(
    "--output",
    type=click.Path(),
    metavar="DIR",
    help="The folder to write. Default: the configuration's publish_dir.",
)
@click.option("--url", metavar="URL", help="Where it will be served, for the feed's links.")
def command(common: Common, output: str | None, url: str | None) -> int:
    """Write a release tracker with a feed, as a static site.

    It shows every cached site, or those that --config, --site or --base-url names.
    """
    from crawler.tracker.job import publish

    published = publish(
        output,
        config=common.config_file if common.given_config or common.site_name else None,
        site=common.site_name,
        base_url=common.given_url,
        cache_dir=common.given_cache_dir,
        url=url,
    )
    failed = [library for library in published.libraries if library.error]
    for library in failed:
        say_error(f"{library.name}: {library.error}")
    if common.json:
        say_json(published)
    else:
        pages, written = counted(published.pages, "page"), counted(len(published.written), "file")
        say_aside(f"Published {pages} ({written} written): {Path(published.output, 'index.html')}")
    if len(failed) == len(published.libraries):
        return Exit.FAILED
    return Exit.PARTIAL if failed else Exit.OK
