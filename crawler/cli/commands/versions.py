"""`crawl versions`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_json, say_table
from crawler.cli.flags import network_options


@subcommand("versions", example="--pattern '{yy}.{mm}'")
@click.option("--pattern", help="Also try these names. Takes {yy}, {yyyy}, {mm} and {m}.")
@network_options
def command(common: Common, pattern: str | None) -> int:
    """List the versions that a site publishes."""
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
    say_aside(*found.notes)
    say_failures("The list", found.failures)
    return Exit.PARTIAL if found.failures else Exit.OK
