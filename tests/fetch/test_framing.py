"""Each way that HTTP/1.1 may frame an answer, whole and cut, direct and through a proxy."""

import asyncio
import gzip
import time

import pytest

from crawler.fetch.http.client import Client
from crawler.fetch.outcomes import Fault
from crawler.model.options import Options
from tests.support import model
from tests.support import server as faults

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nwh\r\n3;x=y\r\nole\r\n"
SIZED = OK + b"Content-Length: 5\r\n\r\nwhole"
PACKED = gzip.compress(b"whole")


def encoded(body, *encodings):
    headers = b"".join(b"Content-Encoding: %s\r\n" % each for each in encodings)
    return OK + headers + b"Content-Length: %d\r\n\r\n" % len(body) + body


WHOLE = {
    "a blank encoding": (encoded(b"whole", b""), False),
    "an upload's encoding": (encoded(b"whole", b"aws-chunked"), False),
    "a blank encoding, then gzip": (encoded(PACKED, b"", b"gzip"), False),
    "gzip among other words": (encoded(PACKED, b"GZIP,aws-chunked", b"UTF-8"), False),
    "packed twice": (encoded(gzip.compress(PACKED), b"gzip", b"gzip"), False),
    "two members": (encoded(gzip.compress(b"wh") + gzip.compress(b"ole"), b"gzip"), False),
    "chunked": (CHUNKED + b"0\r\nTrailer: x\r\n\r\n", False),
    "until close": (b"HTTP/1.0 200 OK\r\n\r\nwhole", True),
    "closed without a word": (SIZED, True),
    "a folded header": (OK + b"X: a;\r\n  b\r\n" + SIZED.removeprefix(OK), False),
    "bare line feeds": (SIZED.replace(b"\r", b""), False),
    "a long header": (OK + b"X: " + b"y" * 20_000 + b"\r\n" + SIZED.removeprefix(OK), True),
    "a reason in Latin-1": (SIZED.replace(b"OK", b"R\xe9ussi"), True),
    "early hints": (b"HTTP/1.1 103 Early Hints\r\nContent-Encoding: br\r\n\r\n" + SIZED, False),
}
BROKEN = {
    "a cut gzip stream": encoded(PACKED[:-4], b"gzip"),
    "a cut gzip stream in a whole one": encoded(gzip.compress(PACKED[:-4]), b"gzip, gzip"),
    "another compression": encoded(b"whole", b"", b"br"),
    "cut between chunks": CHUNKED,
    "cut in the headers": OK + b"Content-Le",
    "cut in the body": SIZED[:-1],
    "garbled after a chunk": CHUNKED + b"HTTP/1.1 502 Bad Gateway\r\n\r\n",
    "nothing": b"",
    "not HTTP": b"SSH-2.0-OpenSSH\r\n",
    "endless headers": OK + b"X: y\r\n" * 200_000,
    "an upgrade": b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
}


@pytest.fixture(params=["direct", "proxy"])
def get_thrice(request, serve, monkeypatch):
    def run(answer, then_close):
        def send(handler):
            handler.close_connection = then_close
            handler.wfile.write(answer)

        async def get():
            client, replies = Client(Options()), []
            for _ in range(3):
                replies.append(await client.get(f"{server.url}a b", {}, 10))
                await asyncio.sleep(0.05 * then_close)
            await client.close()
            return replies

        server = serve()
        server.on("a b", send)
        if request.param == "proxy":
            monkeypatch.setenv("HTTP_PROXY", server.url)
        return asyncio.run(get()), len(server.connections)

    return run


@pytest.mark.parametrize("name", WHOLE)
def test_a_whole_answer(get_thrice, name):
    replies, connections = get_thrice(*WHOLE[name])
    assert [(reply.status, reply.body) for reply in replies] == [(200, b"whole")] * 3
    assert connections == 1 or WHOLE[name][1]


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_answer(get_thrice, name):
    replies, connections = get_thrice(BROKEN[name], True)
    assert all(reply.fault is Fault.NETWORK for reply in replies)
    assert connections == 3  # Only the caller repeats a request, so that it keeps the pace.


def test_a_reset_is_not_the_end_of_a_body_without_a_length(crawl, site):
    def cut_by_reset(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nUser-agent: *\n")
        time.sleep(0.1)
        faults.reset(request)

    site.content["robots.txt"] = b"User-agent: *\nDisallow: /\n"
    site.on("robots", cut_by_reset, times=1)
    crawl.fetch(site).failed_with(1, "robots.txt forbids")
    assert site.asked() == ["robots.txt"] * 2


def test_a_304_has_no_body_whatever_its_length_says(get_thrice):
    replies, connections = get_thrice(b"HTTP/1.1 304 Same\r\nContent-Length: 99\r\n\r\n", False)
    assert ([reply.status for reply in replies], connections) == ([304] * 3, 1)


def test_a_validator_is_echoed_byte_for_byte(crawl, serve):
    server = serve(model.write_site({"a.h": ["map"]}))
    server.validators = lambda body: {"ETag": '"caf\xc3\xa9-\xff"'}
    crawl.graph(server, version=None)
    crawl.graph(server, "--refresh", version=None)
    assert server.asked(r"\.map", 304)
