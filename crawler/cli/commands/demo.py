"""`crawl demo`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import say, say_aside, verbosity
from crawler.errors import UsageError


@subcommand("demo", example="")
@click.option("--output", type=click.Path(), metavar="FILE", help="Also write the graph.")
def command(common: Common, output: str | None) -> int:
    """Crawl a bundled sample site, with no network."""
    import os

    from crawler.cli.running import run
    from crawler.cli.summary import present
    from crawler.cli.tour import Tour
    from crawler.demo import VERSIONS, serve_demo_site
    from crawler.model.site import is_demo_site
    from crawler.store.cache import Cache
    from crawler.store.location import cache_folder

    if common.given_url or common.site_name:
        raise UsageError(
            "The demo serves its own site. Drop --base-url and --site, or drop `demo`."
        )
    os.environ["no_proxy"] = "*"
    with Cache(common.cache_dir, writable=True) as cache:
        cache.delete([manifest for manifest in cache.manifests() if is_demo_site(manifest.site)])
        is_alone = not cache.manifests()
    with serve_demo_site() as url:
        result = run(crawler.crawl(VERSIONS, base_url=url, cache_dir=cache.folder))
    code = present(result, output, json=common.json, offline=False)

    tour = Tour(url, cache.folder)
    tour.write()
    flags = [] if is_alone else ["--base-url", url]
    flags += [] if cache.folder == cache_folder() else ["--cache-dir", str(cache.folder)]
    if common.json or output == "-":
        say_aside(*tour.pages())
    elif verbosity() >= 0:
        say(*tour.answers(), *tour.next_steps(flags), *tour.pages())
    return code
