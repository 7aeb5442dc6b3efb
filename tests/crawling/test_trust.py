"""Which crawls earn the two-request shortcut, and that two builds are never blended."""

import time
import zlib
from email.utils import formatdate

import pytest

import crawler
from tests.support import model
from tests.support import server as faults
from tests.support.answers import assert_exact
from tests.support.rows import execute

OLD = {"app.cpp": ["net.h", "log.h"], "net.h": ["buf.h"], "log.h": ["buf.h"], "buf.h": []}
OLD |= {"z.h": [], "tool.cpp": ["z.h"]}
NEW = OLD | {"net.h": ["z.h"], "tool.cpp": ["log.h"]}
BEFORE, AFTER = (model.write_site(includes, prefix="2.0/") for includes in (OLD, NEW))


def by_content(body):
    return {"ETag": f'"{zlib.crc32(body)}"'}


def takes_shortcut(crawl, server, *flags):
    server.log.clear()
    crawl.graph(server, *flags)
    return len(server.log) == 2


@pytest.mark.parametrize("half", ["m", "s"])
def test_a_crawl_in_mid_deploy_is_not_trusted(crawl, serve, half):
    server = serve(BEFORE)
    crawl.graph(server)
    server.content = BEFORE | {name: b for name, b in AFTER.items() if name < f"2.0/{half}"}
    server.deploy += 1
    assert "Provisional" in crawl.fetch(server).err
    server.content = AFTER
    assert_exact(crawl.graph(server), model.answer(NEW))
    assert [takes_shortcut(crawl, server) for _ in range(2)] == [False, True]


@pytest.mark.parametrize("fresh", ["files.html", "net_8h__incl.map"])
def test_a_crawl_soon_after_the_sites_own_date_is_not_trusted(crawl, serve, monkeypatch, fresh):
    server, deployed = serve(BEFORE), formatdate(time.time() - 60, usegmt=True)
    usual, late = server.validators, {"Last-Modified": deployed}
    server.validators = lambda body: usual(body) | (late if body == BEFORE[f"2.0/{fresh}"] else {})
    crawl.graph(server)
    assert not takes_shortcut(crawl, server)
    later = time.time() + 2 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert [takes_shortcut(crawl, server) for _ in range(2)] == [False, True]


def test_a_crawl_that_met_denials_is_not_trusted(crawl, serve):
    server = serve(BEFORE)
    server.on("", lambda request: NotImplemented if request.body else request.reply(403))
    crawl.graph(server)
    server.heal()
    assert [takes_shortcut(crawl, server) for _ in range(2)] == [False, True]


def test_the_shortcut_says_what_it_checked_and_max_age_ends_it(crawl, site, monkeypatch):
    started = time.time()
    crawl.graph(site)
    assert "Only that was checked. Everything last was on 2" in crawl.fetch(site).err
    monkeypatch.setattr(time, "time", lambda: started + 2 * 24 * 3600)
    summary = crawl.ok(site.url, "--version", "2.0", "--json").json["versions"][0]
    assert summary["up_to_date"] and started <= summary["checked_at"] < started + 3600
    assert takes_shortcut(crawl, site, "--max-age", 3)
    assert not takes_shortcut(crawl, site, "--max-age", 1.5)


@pytest.mark.parametrize("more", [("--pages", "all"), ("--listings", "headers")])
def test_adding_to_a_crawl_never_blends_two_builds(crawl, serve, more):
    assert BEFORE["2.0/files.html"] == AFTER["2.0/files.html"]
    server = serve(BEFORE)
    server.validators = by_content
    crawl.graph(server, "--pages", "none")
    server.content = AFTER
    assert_exact(crawl.graph(server, *more), model.answer(NEW))
    assert crawl.fetch(server, "--offline", "--pages", "none").out == (
        crawl.fetch(server, "--pages", "none", "--cache-dir", "clean").out
    )


def test_finishing_a_partial_crawl_never_blends_two_builds(crawl, serve):
    server = serve(BEFORE)
    server.validators = by_content
    server.on("app_8cpp", faults.status(503))
    assert crawl.fetch(server).code == 3
    server.heal()
    server.content = AFTER
    assert_exact(crawl.graph(server), model.answer(NEW))


def test_a_resumed_crawl_is_not_trusted(crawl, site):
    site.on("store_8cpp__incl", faults.status(429, {"Retry-After": 999}), 1)
    assert crawl.fetch(site).code == 1
    assert "Provisional" in crawl.fetch(site).err
    assert [takes_shortcut(crawl, site) for _ in range(2)] == [False, True]


def test_revalidation_keeps_what_deeper_crawls_read(crawl, site):
    crawl.graph(site, "--pages", "all")
    crawl.graph(site, "--max-age", 0)
    assert crawl.ok("export").json["externals"]


@pytest.mark.parametrize("fault", [faults.status(503), faults.status(429, {"Retry-After": 999})])
def test_any_change_that_a_failed_crawl_saw_makes_questions_warn(crawl, serve, fault):
    server = serve(BEFORE, etags=False, dates=False)
    crawl.graph(server)
    server.on("z_8h.html", fault)
    assert crawl.fetch(server, "--concurrency", 1).code and not crawl.ok("top", "-q").err
    assert "has changed" not in crawl.ok("deps", "net.h").err
    server.content = AFTER
    for flags in (["--refresh"], []):
        assert crawl.fetch(server, "--concurrency", 1, *flags).code
        assert "The site has changed" in crawl.ok("deps", "net.h").err
    with pytest.warns(crawler.StaleGraphWarning, match="The site has changed"):
        crawler.load()


def test_a_token_in_each_page_is_no_change(crawl, serve):
    server = serve(BEFORE)

    def with_token(request):
        token = b"<script>t=%d</script></body>" % len(server.log)
        request.reply(200, request.body.replace(b"</body>", token), {"ETag": '"same"'})

    server.on(r"\.html", with_token)
    assert_exact(crawl.graph(server), model.answer(OLD))
    assert "Provisional" not in crawl.fetch(server, "--refresh").err


def test_stored_names_are_kept_only_while_every_listing_is_the_same(crawl, serve):
    def declared_after_crawling(text):
        server.content = model.listings_site({"a.h": text})
        crawl.graph(server, "--listings", "all", "--refresh", version=None)
        was_kept = ("names",) in execute("SELECT pages FROM graph")
        return was_kept, [each.name for each in crawler.load_names().of("a.h").declarations]

    server = serve()
    assert declared_after_crawling("int before();") == (False, ["before"])
    assert declared_after_crawling("int before();") == (True, ["before"])
    assert declared_after_crawling("int after();") == (False, ["after"])
