"""Builds a graph from a site in memory, for tests that go through hundreds of sites.

A public crawl would write each site and its cache to disk, so this calls the internals.
"""

import asyncio

from crawler import Options
from crawler.aggregate.evidence import Missing
from crawler.crawling.build import NoIncludeDataError, build_graph
from crawler.crawling.resources import Resources
from crawler.doxygen.filelist import parse_file_list
from crawler.fetch.outcomes import parse_body
from crawler.store.rows import Manifest


class InMemory(Resources):
    def __init__(self, manifest, files):
        super().__init__(None, manifest, entries={})
        self.files = files

    async def get(self, name, parse, expect):
        if name not in self.files:
            return Missing.ABSENT
        return self._value_of(name, await parse_body(name, self.files[name], parse))


def graph_of_site(files, version=".", **options):
    """Return the graph of the site `files`, or None if the site has no include data."""
    manifest = Manifest(0, "http://127.0.0.1/", version, "pending", "files.html", "", 0, 0, "", "")
    resources = InMemory(manifest._replace(reads_listings=True), files)
    file_list = parse_file_list(files["files.html"])
    settings = Options(concurrency=2, **options)
    try:
        return asyncio.run(build_graph(file_list, resources, settings, None)).graph
    except NoIncludeDataError:
        return None
