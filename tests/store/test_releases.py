"""A cache that another release of doxycrawl wrote."""

import asyncio
import json
import os
import tarfile
from pathlib import Path

import pytest

import crawler
from tests.support.answers import assert_exact
from tests.support.doxygen import write_files
from tests.support.internals import VERSION, write_cache_as_release
from tests.support.rows import cached_resources, execute

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = json.loads((FIXTURES / "cache-format-1.json").read_text())


@pytest.fixture
def released(tmp_path):
    """The cache of release 0.1, with graphs so wrong that using one would show."""
    with tarfile.open(FIXTURES / "cache-format-1.tar.xz") as tar:
        write_files(tmp_path / "cache", {m.name: tar.extractfile(m).read() for m in tar})
    assert execute("SELECT DISTINCT made_by FROM graph") == [("0.1.0",)] != [(VERSION,)]
    execute("UPDATE graph SET body = (SELECT min(body) FROM graph)")


@pytest.mark.parametrize("release", ["1.0", "2.0"])
def test_a_cache_of_0_1_opens_whole_and_its_graphs_are_rebuilt(crawl, released, release):
    crawl.ok("cache", "verify")
    asked = crawl.ok("export", "--version", release)
    assert_exact(asked.json, ANSWERS[release])
    assert asked.err == "" and asked.json["versions"][0]["complete"]
    assert asked.json["conditional"] is None and asked.json["externals"]
    offline = crawl.ok("--offline", "--pages", "all", "--version", release, "--output", "-")
    assert offline.out == asked.out
    assert crawl.ok("--offline", "--version", release, "--json").json["complete"]
    assert (VERSION,) in execute("SELECT made_by FROM graph")
    assert crawl.ok("export", "--version", release).out == asked.out
    crawl.ok("cache", "verify")


def test_a_cache_that_cannot_be_written_is_rebuilt_in_memory(crawl, released, monkeypatch):
    before = Path("cache/cache.sqlite").read_bytes()
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)

    async def within_an_event_loop():
        return crawler.load("2.0")

    assert_exact(json.loads(asyncio.run(within_an_event_loop()).to_json()), ANSWERS["2.0"])
    assert Path("cache/cache.sqlite").read_bytes() == before


def test_a_plain_crawl_of_its_unchanged_site_keeps_the_external_headers(crawl, released, serve):
    files = {name: body for name, body in cached_resources() if body and name.startswith("2.0/")}
    server = serve(files)
    ((etag, modified),) = execute(
        "SELECT etag, last_modified FROM entry JOIN manifest ON manifest.id = entry.manifest "
        "WHERE version = '2.0' AND name = 'files.html'"
    )
    usual = {"ETag": etag} | ({"Last-Modified": modified} if modified else {})
    server.validators = lambda body: usual if body == files["2.0/files.html"] else {}
    execute(f"UPDATE manifest SET site = '{server.url}'")
    crawl.graph(server)
    assert execute(f"SELECT count(*) FROM graph WHERE made_by = '{VERSION}'") == [(2,)]
    asked = crawl.ok("export").json
    assert_exact(asked, ANSWERS["2.0"])
    assert asked["externals"] and asked["site"] == server.url


def test_after_an_upgrade_two_requests_renew_every_graph(crawl, site, monkeypatch):
    with monkeypatch.context() as patch:
        write_cache_as_release(patch, "0.1.99")
        everything = crawl.fetch(site, "--pages", "all").out
    site.heal()
    crawl.graph(site)
    assert len(site.log) == 2
    assert execute("SELECT DISTINCT made_by FROM graph") == [(VERSION,)]
    assert crawl.ok("export").out == everything
