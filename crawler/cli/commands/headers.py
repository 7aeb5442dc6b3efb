"""`crawl headers`."""

import shlex

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_version
from crawler.cli.console import Exit, say, say_aside, say_json, verbosity
from crawler.cli.flags import network_options
from crawler.text import counted, some_of


@subcommand("headers", example="22.02 --output armnn-22.02")
@click.argument("version", shell_complete=complete_version)
@click.option("--output", required=True, type=click.Path(), metavar="DIR", help="Where to write.")
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate the version first.")
@network_options
def command(common: Common, version: str, output: str, offline: bool) -> int:
    """Rebuild a version's headers from its source listings.

    It prints the compiler flags that find them, and overwrites only what it wrote before.
    """
    from crawler.cli.running import progress_bar, run
    from crawler.upgrading.headers import headers

    with progress_bar() as on_progress:
        job = headers(
            version,
            output,
            base_url=common.base_url,
            cache_dir=common.cache_dir,
            offline=offline,
            options=common.options,
            credentials=None if offline else common.credentials,
            on_progress=on_progress,
        )
        result = run(job)
    say_aside(*(f"note: {note}" for note in result.notes))
    if common.json:
        say_json(result)
    else:
        say_aside(f"Wrote {counted(len(result.files), 'header')} of {result.version} to {output}.")
        if missing := result.missing:
            names = some_of(missing, len(missing) if verbosity() > 0 else 10)
            say_aside(f"The site lacks {counted(len(missing), 'header')} of the library: {names}.")
        say(shlex.join(f"-I{folder}" for folder in result.include_dirs))
    return Exit.OK if result.complete else Exit.PARTIAL
