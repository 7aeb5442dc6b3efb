"""Repeat crawls, deploys, offline runs, and what users type."""

import asyncio
import time

import pytest

import crawler
from tests.support import server as faults
from tests.support.answers import DEMO, assert_exact, edges, release_as
from tests.support.doxygen import write_files
from tests.support.internals import site_files


def test_a_repeat_crawl_asks_for_the_file_list_alone(crawl, site):
    first = crawl.fetch(site)
    site.heal()
    assert crawl.fetch(site).out == first.out
    assert site.asked() == ["robots.txt", "2.0/files.html"]


@pytest.mark.parametrize("why", ["deploy", "refresh", "a week", "only the date moved"])
def test_anything_else_is_revalidated(crawl, site, monkeypatch, why):
    first = crawl.fetch(site)
    site.heal()
    site.deploy += why == "deploy"
    if why == "a week":
        later = time.time() + 8 * 24 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
    if why == "only the date moved":
        usual, date = site.validators, {"Last-Modified": "Wed, 01 Jan 2025 00:00:00 GMT"}
        site.validators = lambda body: usual(body) | date
    assert crawl.fetch(site, *["--refresh"] * (why == "refresh")).out == first.out
    assert len(site.asked(r"\.map", 200 if why == "deploy" else 304)) == 51
    assert all("If-None-Match" in s.headers for s in site.log if "store_8cpp__" in s.name)


@pytest.mark.parametrize("dates", [True, False])
def test_a_server_without_etags(crawl, serve, dates):
    server = serve(release_as("latest", "1.0"), etags=False, dates=dates)
    crawl.graph(server, version="latest")
    same_list = {"latest/files.html": server.content["latest/files.html"]}
    server.content = release_as("latest", "2.0") | same_list
    server.deploy += 1
    server.heal()
    crawl.fetch(server, version="latest")
    assert "latest/store_8h__incl.map" in server.asked(status=200)


def test_a_site_rolled_back_in_time_is_not_confirmed_by_date(crawl, serve):
    server = serve(site_files(), etags=False)
    crawl.graph(server)
    server.heal()
    server.deploy -= 1
    server.on("store_8cpp__incl", faults.status(429, {"Retry-After": 999}), 1)
    assert crawl.fetch(server).code == 1
    server.heal()
    crawl.graph(server)
    assert not any("If-Modified-Since" in seen.headers for seen in server.log)


def test_a_deploy_in_mid_crawl_never_mixes_two_builds(crawl, serve):
    server = serve(release_as("latest", "1.0"))

    def deploy():
        server.content, server.deploy = release_as("latest", "2.0"), 1

    server.on("writer_8h__dep", faults.meanwhile(deploy), 1)
    ran = crawl.fetch(server, version="latest")
    assert "going round again" in ran.err
    assert ran.out == crawl.fetch(server, "--cache-dir", "clean", version="latest").out
    assert_exact(ran.json, DEMO["2.0"])


def test_a_host_that_stamps_each_answer_anew_still_ends(crawl, site):
    site.on("", faults.meanwhile(lambda: setattr(site, "deploy", site.deploy + 1)))
    assert_exact(crawl.graph(site), DEMO["2.0"])


def test_a_site_that_never_settles_fails(crawl, serve):
    server = serve(release_as("latest", "1.0"))

    def deploy():
        server.deploy += 1
        server.content = release_as("latest", f"{1 + server.deploy % 2}.0")

    server.on("files.html", faults.meanwhile(deploy))
    crawl.fetch(server, version="latest").failed_with(1, "kept changing")


def test_a_partial_crawl_does_not_replace_a_complete_one(crawl, site):
    good = crawl.fetch(site).out
    site.on("store_8cpp", faults.status(500))
    assert crawl.fetch(site, "--refresh").code == 3
    assert crawl.fetch(site, "--offline").out == good
    assert len(crawl.ok("deps", "store.cpp", "--json").json["files"]) == 4


def test_answers_say_when_the_site_has_moved_on(crawl, site):
    crawl.graph(site)
    site.deploy += 1
    site.on("store_8cpp", faults.status(403))
    assert "keep using the last complete crawl" in crawl.fetch(site).err
    for ran in (crawl.ok("deps", "store.h"), crawl.ok("export"), crawl.fetch(site, "--offline")):
        assert "The site has changed" in ran.err


def test_an_outage_of_404s_is_not_kept_as_absences(crawl, site):
    clean = crawl.fetch(site, "--pages", "none").out
    site.heal()
    site.deploy += 1
    site.on("", lambda request: request.reply(404) if len(site.log) > 14 else NotImplemented)
    assert crawl.fetch(site, "--pages", "none").code == 1
    site.heal()
    assert crawl.fetch(site, "--pages", "none").out == clean


def test_dropping_the_pages_of_an_older_deploy_is_announced(crawl, site):
    site.on("cpp_source", faults.status(404))
    crawl.graph(site, "--pages", "all")
    site.deploy += 1
    assert "crawl 2.0 with --pages all" in crawl.fetch(site).err


def test_more_pages_revalidate_the_maps_and_are_kept(crawl, site):
    auto = crawl.fetch(site).out
    site.heal()
    everything = crawl.fetch(site, "--pages", "all").out
    assert not site.asked(r"\.map", 200) and len(site.asked(r"\.map", 304)) == 51
    assert crawl.fetch(site).out == crawl.fetch(site, "--offline").out == auto
    assert crawl.fetch(site, "--offline", "--pages", "all").out == everything
    assert "chrono" in crawl.ok("externals").out


def test_an_offline_miss_says_what_is_cached_and_what_to_run(crawl, site):
    crawl.fetch(site, "--offline").failed_with(1, "It is empty", "crawl --version 2.0 --base-url")
    crawl.graph(site, version="1.0")
    crawl.fetch(site, "--offline").failed_with(1, "Cached: 1.0", "crawl --version 2.0 --base-url")
    ran = crawl.fetch(site, "--offline", "--pages", "all", version="1.0")
    assert ran.code == 3 and "--pages all" in ran.err


def test_versions_are_aggregated_in_their_own_order(crawl, site):
    graph = crawl.graph(site, "--version", "1.0")
    assert graph == crawl.graph(site, "--version", "2.0", version="1.0")
    for release in ("1.0", "2.0"):
        own = {"includes": [i for i in graph["includes"] if release in i["versions"]]}
        assert edges(own) == set(map(tuple, DEMO[release]["includes"]))
        assert [f["path"] for f in graph["files"] if release in f["versions"]] == DEMO[release][
            "files"
        ]


@pytest.mark.parametrize(
    ("tail", "version"),
    [
        ("docs", "2.0"),
        ("docs/index.html?utm=1#top", "2.0/"),
        ("docs/2.0", "2.0"),
        ("docs/2.0/store_8h.html#details", "2.0"),
        ("docs/2.0/d1/da1/store_8h.html", "2.0"),
        ("docs/1.0/files.html", "2.0"),
        ("docs/2.0/search/all_0.html", None),
    ],
)
def test_a_url_pasted_from_the_browser(crawl, serve, tail, version):
    server = serve({f"docs/{name}": body for name, body in site_files().items()})
    url = server.url.upper() + tail
    assert_exact(crawl.graph(url, version=version), DEMO["2.0"])
    assert_exact(crawl.graph(url, "--offline", version=version), DEMO["2.0"])


def test_a_local_folder_is_read_afresh_each_time(crawl, tmp_path):
    for release in ("1.0", "2.0"):
        write_files(tmp_path / "my docs", release_as("html", release))
        assert_exact(crawl.graph("my docs", version=None), DEMO[release])
    assert_exact(
        crawl.graph((tmp_path / "my docs/html/index.html").as_uri(), version=None), DEMO["2.0"]
    )


def test_errors_name_the_cause_and_the_next_step(crawl, site, serve, tmp_path):
    crawl.fetch(site, version="v2.0").failed_with(1, "Did you mean 2.0?", "2.0, 1.0")
    crawl.fetch(site, version=None).failed_with(1, "not itself a Doxygen build", "2.0, 1.0")
    crawl.fetch(site.url + "2.0/", version="nightly").failed_with(1, "2.0, 1.0")
    crawl.fetch(serve(release_as("docs", "2.0")).url + "docs").failed_with(1, "Leave out --version")
    crawl.fetch(site, version="../x").failed_with(2, "is not a version")
    crawl.fetch("example.org/docs").failed_with(2, "no folder", "https://")
    crawl.fetch("ftp://127.0.0.1/").failed_with(2, "https://")
    crawl.fetch(site, "--concurrency", 0).failed_with(2, "more than 0")
    crawl.fetch(site, "--max-body-mb", 1e18).failed_with(2, "at most")
    crawl.fetch(site, "--offline", "--refresh").failed_with(2, "Drop one")

    blog = serve({"index.html": b"<html><body>My blog</body></html>"})
    crawl.fetch(blog, version=None).failed_with(1, "No Doxygen build", "--base-url")
    blog.on("", faults.status(200))
    crawl.fetch(blog).failed_with(1, "catch-all")
    blog.heal()
    blog.on("", faults.status(200, body=faults.LOGIN))
    crawl.fetch(blog).failed_with(1, "login", "CRAWL_TOKEN")
    blog.stop()
    crawl.fetch(blog).failed_with(1, "Cannot reach", "refused", "--offline")

    (tmp_path / "file").write_text("")
    crawl.fetch(site, "--cache-dir", "file/cache").failed_with(
        1, "Cannot use the cache", "--cache-dir"
    )
    crawl("--base-url", site.url, "--version", "2.0", "--output", "file/g").failed_with(
        1, "Cannot write"
    )


def test_the_python_api_does_what_the_command_does(crawl, site):
    steps = []
    job = crawler.crawl("2.0", base_url=site.url, on_progress=lambda *step: steps.append(step))
    result = asyncio.run(job)
    assert result.graph.to_json().decode() == crawl.fetch(site).out
    assert crawler.load() == result.graph == crawler.Graph.from_json(result.graph.to_json())
    assert steps[-1][0] == "2.0" and steps[-1][1] == steps[-1][2] > 50
    assert sorted(map(list, result.graph.to_networkx().edges)) == DEMO["2.0"]["includes"]
    with pytest.raises(crawler.NotCachedError):
        crawler.load("3.0")
