"""Each status means what RFC 9110 says, and a refusal is an absence only where that is shown."""

import os
from itertools import count

import pytest

from tests.support import model
from tests.support import server as faults
from tests.support.answers import assert_exact, edges

CHAINS = {f"h{n:02}.h": [f"h{n - 1:02}.h"] if n % 3 else [] for n in range(45)}
PAIR = {"a.h": ["b.h"], "b.h": []}


def bucket(request):
    if request.body:
        return NotImplemented
    error = f"<Error><Code>AccessDenied</Code><RequestId>{os.urandom(8).hex()}</RequestId></Error>"
    return request.reply(403, error.encode())


@pytest.mark.parametrize("code", [203, 206, 299])
def test_every_success_that_has_the_body(crawl, serve, code):
    def answer(request):
        size = len(request.body or b"")
        whole = {"Content-Range": f"bytes 0-{size - 1}/{size}"} if code == 206 else {}
        return request.reply(code, request.body, whole) if size else NotImplemented

    server = serve(model.write_site(PAIR) | {"robots.txt": b"User-agent: *\nDisallow: /x/"})
    server.on("", answer)
    assert_exact(crawl.graph(server, version=None), model.answer(PAIR))
    crawl.fetch(server, version="x").failed_with(1, "robots.txt forbids")


@pytest.mark.parametrize("code", [204, 206])
def test_a_success_without_the_whole_body_is_a_failure(crawl, serve, code):
    server = serve(model.write_site(PAIR))
    part = {"Content-Range": "bytes 0-9/9999"}
    server.on("a_8h__incl", lambda r: r.reply(code, r.body * (code == 206), part))
    ran = crawl.fetch(server, "--retries", 0, version=None)
    assert ran.code == 3 and f"HTTP {code} without the resource" in ran.err


def test_407_is_the_proxys_and_not_the_sites(crawl, serve, monkeypatch):
    proxy = serve()
    proxy.on("", faults.status(407))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    ran = crawl.fetch(serve())
    ran.failed_with(1, "The proxy refused", "HTTP_PROXY")
    assert "CRAWL_TOKEN" not in ran.err and len(proxy.log) == 1


def test_robots_txt_is_followed_to_another_origin_without_credentials(crawl, serve, monkeypatch):
    monkeypatch.setenv("CRAWL_TOKEN", "secret")
    server, other = serve(model.write_site(PAIR)), serve({"rules": b"User-agent: *\nDisallow: /"})
    server.on("robots", faults.redirect(other.url + "rules"))
    crawl.fetch(server, "--max-redirects", 0).failed_with(1, "robots.txt forbids")
    assert server.asked() == ["robots.txt"]
    assert [seen.headers.get("Authorization") for seen in other.log] == [None]


def test_a_transient_fault_does_not_hide_that_403_means_absent(crawl, serve):
    server = serve(model.write_site(PAIR))
    server.on("no__such", faults.status(503), 1)
    server.on("", bucket)
    assert_exact(crawl.graph(server, version=None), model.answer(PAIR))


@pytest.mark.parametrize("lasts", [30, 10**6], ids=["a while", "for good"])
@pytest.mark.parametrize("host", ["404", "bucket"])
def test_a_limiters_403_is_no_absence(crawl, serve, host, lasts):
    """The file list keeps loading, as from a CDN, and the limiter's page is the usual one."""
    server, number = serve(model.write_site(CHAINS)), count()

    def answer(request):
        if request.name != "files.html" and 0 <= next(number) - 50 < lasts:
            request.body = None
        elif host == "404":
            return NotImplemented
        return bucket(request)

    server.on("", answer)
    limited = crawl.fetch(server, "--pages", "none", "--concurrency", 4, version=None)
    assert limited.code == 3 and "HTTP 403" in limited.err
    server.heal()
    graph = crawl.graph(server, "--pages", "none", version=None)
    assert edges(graph) == set(model.answer(CHAINS)["includes"])
