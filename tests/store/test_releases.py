"""A cache that another release of doxycrawl wrote."""

import asyncio
import json
import os
import tarfile
from pathlib import Path

import pytest

import crawler
from crawler.release import VERSION
from crawler.store.cache import Cache
from tests.support.answers import assert_exact
from tests.support.doxygen import write_files
from tests.support.rows import execute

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
def test_it_opens_whole_and_its_graphs_are_rebuilt(crawl, released, release):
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


def test_it_is_rebuilt_in_memory_where_it_cannot_be_written(crawl, released, monkeypatch):
    before = Path("cache/cache.sqlite").read_bytes()
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)

    async def within_an_event_loop():
        return crawler.load("2.0")

    assert_exact(json.loads(asyncio.run(within_an_event_loop()).to_json()), ANSWERS["2.0"])
    assert Path("cache/cache.sqlite").read_bytes() == before


def test_a_plain_crawl_of_its_unchanged_site_keeps_the_external_headers(crawl, released, serve):
    with Cache() as cache:
        manifest = cache.manifests()[-1]
        entries = cache.entries(manifest)
        files = {f"2.0/{name}": cache.bodies.read(e.body) for name, e in entries.items() if e.body}
    server = serve(files)
    etag, modified = entries["files.html"][1:]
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
        patch.setattr("crawler.store.cache.VERSION", "0.1.99")
        everything = crawl.fetch(site, "--pages", "all").out
    site.heal()
    crawl.graph(site)
    assert len(site.log) == 2
    assert execute("SELECT DISTINCT made_by FROM graph") == [(VERSION,)]
    assert crawl.ok("export").out == everything
