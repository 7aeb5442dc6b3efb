"""A loopback server that costs next to nothing: gzip, ETags, and a set delay for each request.

Prints two ports, without and with the delay, and serves until its standard input closes.
"""

import asyncio
import gzip
import sys
import zlib
from pathlib import Path

from tests.benchmarks.sites import generated_site

DELAY = 0.040
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


def responses(files):
    table = {}
    for name, body in files.items():
        etag, packed = b'"%x"' % zlib.crc32(body), gzip.compress(body, 1)
        head = b"ETag: %s\r\nContent-Encoding: gzip\r\nContent-Length: %d" % (etag, len(packed))
        table[f"/{name}".encode()] = etag, b"HTTP/1.1 200 OK\r\n%s\r\n\r\n%s" % (head, packed)
    return table


class Connection(asyncio.Protocol):
    def __init__(self, table, delay):
        self.table, self.delay, self.buffer = table, delay, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        *requests, self.buffer = (self.buffer + data).split(b"\r\n\r\n")
        for request in requests:
            etag, response = self.table.get(request.split(b" ", 2)[1], (None, _NOT_FOUND))
            if etag and etag in request:
                response = b"HTTP/1.1 304 Not Modified\r\nETag: %s\r\n\r\n" % etag
            asyncio.get_running_loop().call_later(self.delay, self.transport.write, response)


async def serve(table):
    loop = asyncio.get_running_loop()
    for delay in (0, DELAY):
        server = await loop.create_server(
            lambda delay=delay: Connection(table, delay), "127.0.0.1", 0, backlog=512
        )
        print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


def main(source):
    folder = Path(source)
    if folder.is_absolute():
        paths = [p for name in ("1", "23.11", "24.02") for p in folder.glob(f"{name}/*")]
        files = {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.suffix != ".svg"}
    else:
        files = generated_site(source)
    asyncio.run(serve(responses(files)))


if __name__ == "__main__":
    main(sys.argv[1])
