"""Each fault is survived with a clean run's graph, or reported; no wrong byte is kept."""

import gzip
import re
import threading
import time
from email.utils import formatdate

import pytest

import crawler
from tests.support import model
from tests.support import server as faults
from tests.support.answers import DEMO, assert_exact, assert_honest, statuses
from tests.support.internals import site_files
from tests.support.rows import cached_resources
from tests.support.sweeps import sampled, slow

FAULTS = {
    **{str(code): faults.status(code) for code in (500, 502, 503, 504, 429)},
    "reset": faults.reset,
    "short body": faults.short_body,
    "cut gzip": faults.cut_gzip,
    "half with a matching length": faults.half_with_matching_length,
    "html with status 200": faults.status(200),
    "login page": faults.status(200, body=faults.LOGIN),
    "empty with status 200": faults.status(200, body=b""),
    "unasked 304": faults.status(304, body=b""),
    "drip": faults.drip,
    "redirect loop": faults.redirect("/{}"),
}


def flags_for(name):
    return ("--timeout", 1) if name == "drip" else ()


def assert_cache_matches(site):
    for name, body in cached_resources():
        assert body == site.content.get(name), name


@pytest.fixture
def clean(site, demo_cache):
    graph = crawler.load("2.0", cache_dir=demo_cache)
    return graph.to_json().decode().replace(graph.site, site.url)


@pytest.mark.parametrize("name", sampled(FAULTS, FAULTS.keys() - {"502", "503", "504"}))
def test_a_transient_fault_leaves_no_trace(crawl, site, clean, name):
    times = 8 if name == "redirect loop" else 1 if name == "drip" else 2
    site.on(r"files\.html|store_8cpp__incl|page_8h__dep|version_8h\.html", FAULTS[name], times)
    ran = crawl.fetch(site, *flags_for(name))
    assert (ran.code, ran.out) == (0, clean), ran.err
    assert_cache_matches(site)


@pytest.mark.parametrize("name", sampled([*FAULTS, "403"], {"500", "403", "reset", "login page"}))
def test_a_lasting_fault_is_named_and_never_a_removed_include(crawl, site, clean, name):
    crawl.graph(site, version="1.0")
    site.on(r"2\.0/store_8cpp", FAULTS.get(name, faults.status(403)))
    ran = crawl.fetch(site, "--retries", 1, *flags_for(name))
    assert ran.code == 3 and "store_8cpp__incl.map" in ran.err and "store_8cpp.html" in ran.err
    assert not ran.json["versions"][0]["complete"]
    assert statuses(ran.json)["src/store.cpp"] == "unknown"
    assert_honest(ran.json, DEMO["2.0"])
    assert_cache_matches(site)

    offline = crawl.fetch(site, "--offline")
    assert (offline.code, offline.out) == (3, ran.out) and "crawl --version 2.0" in offline.err
    removed = crawl.ok("diff", "1.0", "2.0", "--json").json["includes_removed"]
    assert "src/store.cpp" not in [source for source, _ in removed]

    site.heal()
    assert crawl.fetch(site).out == clean
    assert site.asked(r"\.map", 200) == ["2.0/store_8cpp__incl.map"]


def test_a_page_makes_up_for_a_failed_map_but_the_run_is_partial(crawl, site):
    site.on("store_8cpp__incl", faults.status(500))
    ran = crawl.fetch(site)
    assert ran.code == 3
    assert_exact(ran.json, DEMO["2.0"])
    noted = {file["path"]: file["notes"] for file in ran.json["files"] if "notes" in file}
    assert noted == {"src/store.cpp": ["its map could not be fetched"]}


def test_an_outage_page_for_every_url_is_not_taken_for_absences(crawl, site, clean):
    def outage(request):
        """It lasts for 40 requests, or until the crawl has twice asked whether the host is up."""
        if not 20 <= len(site.log) < 60 or len(site.asked("files.html")) > 3:
            return NotImplemented
        return faults.status(200)(request)

    site.on("", outage)
    assert crawl.fetch(site, "--retry-wait", 0.05, "--retries", 6).out == clean
    assert_cache_matches(site)


@pytest.mark.parametrize("form", ["seconds", slow("date")])
def test_retry_after_pauses_every_worker(crawl, site, clean, form):
    first_map = min(name for name in site.content if re.match(r"2\.0/.*__incl\.map", name))

    def slow_down(request):
        wait = "1" if form == "seconds" else formatdate(time.time() + 2, usegmt=True)
        request.reply(429, headers={"Retry-After": wait})

    site.on(f"^{first_map}$", slow_down, 1)
    assert crawl.fetch(site, "--concurrency", 3).out == clean
    refused = next(seen for seen in site.log if seen.status == 429)
    during_pause = [s for s in site.log if refused.time < s.time < refused.time + 0.9]
    assert len(during_pause) <= 6 < len(site.log) - site.log.index(refused) - 30


@pytest.mark.slow
def test_a_rate_limiter_is_met_by_slowing_down(crawl, site, clean):
    def limit(request):
        recent = [seen for seen in site.log if seen.time > request.seen.time - 0.2]
        if sum(seen.status != 429 for seen in recent) <= 4:
            return NotImplemented
        return request.reply(429, headers={"Retry-After": 0.2})

    site.on("", limit)
    assert crawl.fetch(site).out == clean
    assert 0 < len(site.asked(status=429)) < len(site.asked(status=200))


def test_short_waits_that_never_end_add_up(crawl, site):
    site.on("_8", faults.status(503, {"Retry-After": 0.3}))
    crawl.fetch(site, "--max-wait", 0.7).failed_with(1, "--max-wait")


def test_a_slow_host_gets_the_whole_deadline_from_the_first_request(crawl, site):
    site.on("robots", faults.meanwhile(lambda: time.sleep(1.6)))
    crawl.graph(site, "--timeout", 3)
    assert len(site.asked("robots")) == 1


def test_a_wait_that_is_too_long_ends_the_run(crawl, site):
    site.on("store_8cpp__incl", faults.status(429, {"Retry-After": 3600}))
    crawl.fetch(site).failed_with(1, "3600 s, and the limit is 120 s", "--max-wait")


@pytest.mark.parametrize("flags", [(), ("--rate", 20)], ids=["crawl-delay", "rate"])
def test_requests_keep_their_distance(crawl, serve, flags):
    site = serve(model.write_site({"a.h": ["b.h"], "b.h": ["c.h"], "c.h": []}, prefix="2.0/"))
    if not flags:
        site.content["robots.txt"] = b"User-agent: *\nCrawl-delay: 0.05\n"
    started = time.monotonic()
    crawl.graph(site, *flags)
    assert time.monotonic() - started >= 0.05 * (len(site.log) - 1)


def test_robots_txt_is_obeyed(crawl, site):
    site.content["robots.txt"] = b"User-agent: doxycrawl\nDisallow: /*.map$\nDisallow: /1.0/\n"
    ran = crawl.fetch(site)
    assert ran.code == 3 and "robots.txt" in ran.err and not site.asked(r"\.map")
    assert_exact(ran.json, DEMO["2.0"])
    crawl.fetch(site, version="1.0").failed_with(1, "robots.txt forbids")
    assert all(seen.headers["User-Agent"].startswith("doxycrawl/") for seen in site.log)


def test_a_failing_robots_txt_forbids_everything(crawl, site):
    site.on("robots", faults.status(503))
    crawl.fetch(site).failed_with(1, "robots.txt", "HTTP 503")
    assert set(site.asked()) == {"robots.txt"}


@pytest.mark.parametrize("how", ["refuses", "hangs", "errs", "errs except for the list"])
@pytest.mark.slow
def test_a_host_that_goes_down_is_given_up_and_the_last_good_graph_stays(crawl, serve, how):
    includes = {f"f{n}.cpp": ["a.h"] for n in range(400)} | {"a.h": []}
    server = serve(model.write_site(includes, prefix="2.0/"))
    good = crawl.fetch(server).out
    server.heal()
    server.deploy += 1

    def fault(request):
        if len(server.log) < 60:
            return NotImplemented
        if how == "refuses":
            return server.stop()
        return time.sleep(3) if how == "hangs" else request.reply(503)

    server.on(r"_8" if "except" in how else "", fault)
    crawl.fetch(server, "--timeout", 0.5).failed_with(1, "stopped answering", "last good graph")
    assert len(set(server.asked())) < 200
    assert crawl.fetch(server, "--offline").out == good


@pytest.mark.parametrize("missing", ["catch-all", "403", "redirect home"])
def test_a_host_that_never_says_404(crawl, site, clean, missing):
    answer = {
        "catch-all": faults.status(200, body=site.content["2.0/index.html"]),
        "403": faults.status(403),
        "redirect home": faults.redirect("/2.0/index.html"),
    }[missing]
    site.on("", lambda request: NotImplemented if request.body else answer(request))
    ran = crawl.fetch(site)
    assert (ran.code, ran.out) == (0, clean)
    assert ("403" if missing == "403" else "catch-all") in ran.err


def test_hidden_maps_fall_back_on_the_pages(crawl, site):
    site.on(r"\.map$", faults.status(403))
    assert_exact(crawl.graph(site), DEMO["2.0"])


def test_limits_are_refused_by_name(crawl, site):
    bomb = gzip.compress(b" " * 50_000_000, 1)
    site.on("store_8cpp__incl", faults.status(200, {"Content-Encoding": "gzip"}, bomb))
    ran = crawl.fetch(site, "--max-body-mb", 1, "--max-boxes", 22)
    assert ran.code == 3 and "--max-body-mb" in ran.err and "--max-boxes" in ran.err
    assert len(site.asked("store_8cpp__incl")) == 1
    crawl.fetch(site, "--max-files", 10).failed_with(1, "--max-files")


def test_a_server_cannot_put_control_characters_on_the_terminal(crawl, serve):
    name = "evil\x1b]0;title\x07\x9b.h"
    server = serve(site_files())
    listing = server.content["2.0/files.html"].replace(b">2.0<", b">\x1b[2J<")
    server.content["2.0/files.html"] = listing.replace(b">status.h<", f">{name}<".encode())
    server.on("store_8cpp", faults.status(200, body=b"<html><title>\x1b[31m</title></html>"))
    runs = [crawl.fetch(server, "-v"), crawl("top"), crawl("versions", "--base-url", server.url)]
    shown = "".join(ran.out + ran.err for ran in runs)
    assert "evil" in shown and not set(shown) & set("\x1b\x07\x9b")


def test_no_more_requests_are_in_flight_than_asked_for(crawl, site):
    lock, in_flight, counts = threading.Lock(), set(), []

    def counted(request):
        with lock:
            in_flight.add(request.name)
            counts.append(len(in_flight))
        time.sleep(0.005)
        in_flight.discard(request.name)
        return NotImplemented

    site.on("", counted)
    crawl.graph(site, "--concurrency", 3)
    assert max(counts) <= 3 and len(site.connections) <= 3
