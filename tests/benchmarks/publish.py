"""`crawl publish` on five generated libraries of 20 versions, one of them of Arm NN's size."""

import asyncio
import json
import shutil
from concurrent.futures import ProcessPoolExecutor

import crawler
from tests.benchmarks.measure import CRAWL, Case, compare
from tests.benchmarks.sites import library
from tests.support import model
from tests.support.doxygen import write_files

FILES = {"large": 1580, "medium": 440, "small-a": 250, "small-b": 250, "small-c": 250}
VERSIONS = 20


def crawl(scratch, name, release):
    """From pages alone, which give the same graph as maps do and are quicker to make."""
    home, version = scratch / name, f"{release}.0"
    site = model.write_site(library(FILES[name], release), max_nodes=1, prefix=f"{version}/")
    write_files(home, site)
    options = crawler.Options(pages="all")
    asyncio.run(crawler.crawl(version, base_url=home, cache_dir=scratch / "cache", options=options))
    shutil.rmtree(home / version)


def run(scratch, runs):
    output = scratch / "public"

    def publish(label, libraries_pages, **settings):
        def check(printed):
            assert json.loads(printed)["pages"] == libraries_pages

        flags = ["--output", output, "--cache-dir", scratch / "cache", "--json"]
        return Case(label, [*CRAWL, "publish", *flags], check=check, **settings)

    pages = 1 + len(FILES) * (VERSIONS + 1)
    # In another process, since a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1) as crawling:
        for name in FILES:
            for release in range(1, VERSIONS + 1):
                crawling.submit(crawl, scratch, name, release).result()
        cases = [publish("from nothing", pages, fresh=output), publish("nothing new", pages)]
        compare("Publishing 5 libraries of 20 versions", cases, runs, {})
        added = publish("one new release of the largest", pages + 1)
        crawling.submit(crawl, scratch, "large", VERSIONS + 1).result()
        compare("Publishing again", [added], 1, {})
