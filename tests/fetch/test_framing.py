"""Each way that HTTP/1.1 may frame an answer, whole and cut, direct and through a proxy."""

import gzip
import time

import pytest

from tests.support import model
from tests.support import server as faults
from tests.support.rows import cached_resources

OK = b"HTTP/1.1 200 OK\r\n"
LAST_CHUNK = b"0\r\nTrailer: x\r\n\r\n"
ROBOTS = b"User-agent: *\nAllow: /\n"
SITE = model.listings_site({"a b.h": "int a;"}) | {"robots.txt": ROBOTS}


def sized(body, headers=b""):
    return OK + headers + b"Content-Length: %d\r\n\r\n" % len(body) + body


def encoded(body, *encodings):
    return sized(body, b"".join(b"Content-Encoding: %s\r\n" % name for name in encodings))


def chunked(body):
    """Without the last chunk, which ends the answer."""
    chunks = b"2\r\n%s\r\n%x;x=y\r\n%s\r\n" % (body[:2], len(body) - 2, body[2:])
    return OK + b"Transfer-Encoding: chunked\r\n\r\n" + chunks


def in_two_members(body):
    return encoded(gzip.compress(body[:2]) + gzip.compress(body[2:]), b"gzip")


EARLY_HINTS = b"HTTP/1.1 103 Early Hints\r\nContent-Encoding: br\r\n\r\n"
WHOLE = {
    "a blank encoding": lambda body: encoded(body, b""),
    "an upload's encoding": lambda body: encoded(body, b"aws-chunked"),
    "a blank encoding, then gzip": lambda body: encoded(gzip.compress(body), b"", b"gzip"),
    "gzip among others": lambda body: encoded(gzip.compress(body), b"GZIP,aws-chunked", b"UTF-8"),
    "packed twice": lambda body: encoded(gzip.compress(gzip.compress(body)), b"gzip", b"gzip"),
    "two members": in_two_members,
    "chunked": lambda body: chunked(body) + LAST_CHUNK,
    "a folded header": lambda body: sized(body, b"X: a;\r\n  b\r\n"),
    "bare line feeds": lambda body: sized(body).replace(b"\r", b""),
    "a long header": lambda body: sized(body, b"X: " + b"y" * 20_000 + b"\r\n"),
    "a reason in Latin-1": lambda body: sized(body).replace(b"OK", b"R\xe9ussi", 1),
    "early hints": lambda body: EARLY_HINTS + sized(body),
}
WHOLE_THEN_CLOSED = {
    "without a length": lambda body: b"HTTP/1.0 200 OK\r\n\r\n" + body,
    "without notice": sized,
}
# It lacks only the length at the end of the stream, so it unpacks to the whole text.
CUT_GZIP = gzip.compress(ROBOTS)[:-4]
BROKEN = {
    "a cut gzip stream": encoded(CUT_GZIP, b"gzip"),
    "a cut gzip stream in a whole one": encoded(gzip.compress(CUT_GZIP), b"gzip, gzip"),
    "another compression": encoded(ROBOTS, b"", b"br"),
    "cut between chunks": chunked(ROBOTS),
    "cut in the headers": OK + b"Content-Le",
    "cut in the body": sized(ROBOTS)[:-1],
    "garbled after a chunk": chunked(ROBOTS) + b"HTTP/1.1 502 Bad Gateway\r\n\r\n",
    "nothing": b"",
    "not HTTP": b"SSH-2.0-OpenSSH\r\n",
    "endless headers": OK + b"X: y\r\n" * 200_000,
    "an upgrade": b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
}


@pytest.fixture(params=["direct", "proxy"])
def server(request, serve, monkeypatch):
    server = serve(SITE)
    if request.param == "proxy":
        monkeypatch.setenv("HTTP_PROXY", server.url)
    return server


def framed(frame, *, then_close=False):
    """A fault that sends the raw answer that `frame` makes of a resource's body."""

    def send(request):
        if request.body is None:
            return NotImplemented
        request.close_connection = then_close
        return request.wfile.write(frame(request.body))

    return send


def assert_read_at_first_attempt(crawl, server, *flags):
    crawl.graph(server, "--retries", 0, "--concurrency", 1, *flags, version=None)
    cached = {name: body for name, body in cached_resources() if body}
    assert cached | {"robots.txt": ROBOTS} == SITE


@pytest.mark.parametrize("name", WHOLE)
def test_a_whole_answer_is_read_and_its_connection_is_used_again(crawl, server, name):
    server.on("", framed(WHOLE[name]))
    assert_read_at_first_attempt(crawl, server)
    assert len(server.connections) == 1


@pytest.mark.parametrize("name", WHOLE_THEN_CLOSED)
def test_a_server_may_close_the_connection_after_each_answer(crawl, server, name):
    server.on("", framed(WHOLE_THEN_CLOSED[name], then_close=True))
    assert_read_at_first_attempt(crawl, server, "--rate", 10)  # The server needs time to close.


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_answer_is_refused(crawl, server, name):
    """Any text is a valid robots.txt, so only its framing can show that it is not whole."""
    server.on("robots", framed(lambda _: BROKEN[name], then_close=True))
    crawl.fetch(server, "--retries", 2, version=None).failed_with(1, "Cannot reach")
    assert server.asked() == ["robots.txt"] * 3  # The transport adds no retry of its own.


def test_a_reset_is_not_the_end_of_a_body_without_a_length(crawl, site):
    def cut_by_reset(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nUser-agent: *\n")
        time.sleep(0.1)
        faults.reset(request)

    site.content["robots.txt"] = b"User-agent: *\nDisallow: /\n"
    site.on("robots", cut_by_reset, times=1)
    crawl.fetch(site).failed_with(1, "robots.txt forbids")
    assert site.asked() == ["robots.txt"] * 2


def test_a_304_has_no_body_whatever_its_length_says(crawl, server):
    graph = crawl.graph(server, version=None)
    server.connections.clear()

    def not_modified(request):
        if "If-None-Match" not in request.headers:
            return NotImplemented
        return request.reply(304, headers={"Content-Length": 99})

    server.on("", not_modified)
    flags = "--refresh", "--retries", 0, "--concurrency", 1, "--timeout", 5
    assert crawl.graph(server, *flags, version=None) == graph
    assert server.asked("_source", 304) and len(server.connections) == 1


def test_a_validator_is_echoed_byte_for_byte(crawl, serve):
    server = serve(model.write_site({"a.h": ["map"]}))
    server.validators = lambda body: {"ETag": '"caf\xc3\xa9-\xff"'}
    crawl.graph(server, version=None)
    crawl.graph(server, "--refresh", version=None)
    assert server.asked(r"\.map", 304)
