"""An httpx transport that holds one HTTP/1.1 connection, parsed by llhttp.

httpx's own transport took half of a crawl's CPU time. It still serves for proxies.
"""

import asyncio
import ssl
from collections import deque
from collections.abc import AsyncIterator
from typing import cast

import httptools
import httpx

_MAX_FRAMING_BYTES = 1 << 19
"""Of headers, trailers and the like, with no body between them."""


class DirectTransport(httpx.AsyncBaseTransport):
    """Sends GET requests to one origin, one at a time."""

    def __init__(self, context: ssl.SSLContext | None) -> None:
        self._context = context
        self._connection: _Connection | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        target = request.extensions.get("target") or request.url.raw_path
        fields = b"".join(b"%s: %s\r\n" % field for field in request.headers.raw)
        message = b"GET %s HTTP/1.1\r\n%s\r\n" % (target, fields)
        if self._connection and self._connection.is_idle:
            try:
                return await self._connection.exchange(message)
            except httpx.TransportError:
                # RFC 9112, 9.5: a server may close an idle connection just as we write to it.
                if self._connection.has_answered:
                    raise
        await self.aclose()
        _, self._connection = await asyncio.get_running_loop().create_connection(
            _Connection,
            request.url.raw_host.decode(),
            request.url.port or (443 if self._context else 80),
            ssl=self._context,
            happy_eyeballs_delay=0.25,
        )
        return await self._connection.exchange(message)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose(force=True)


class _Connection(asyncio.Protocol, httpx.AsyncByteStream):
    """Also the stream of the current response's body. llhttp calls the `on_` methods."""

    def __init__(self) -> None:
        self.has_answered = False
        self._parser = httptools.HttpResponseParser(self)
        self._is_open = self._is_done = True
        self._ends_at_close = False
        self._status = self._framing_bytes = 0
        self._headers: list[tuple[bytes, bytes]] = []
        self._chunks: deque[bytes] = deque()
        self._error: httpx.TransportError | None = None
        self._news = asyncio.Event()

    @property
    def is_idle(self) -> bool:
        return self._is_open and self._is_done

    async def exchange(self, message: bytes) -> httpx.Response:
        self.has_answered = self._is_done = False
        self._status, self._headers = 0, []
        self._chunks.clear()
        self._socket.write(message)
        while not self._status:
            await self._wait()
        return httpx.Response(self._status, headers=self._headers, stream=self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self._chunks or not self._is_done:
            if self._chunks:
                yield self._chunks.popleft()
            else:
                await self._wait()

    async def aclose(self, *, force: bool = False) -> None:
        if force or not self._is_done:
            self._drop("the connection was closed")

    async def _wait(self) -> None:
        if self._error:
            raise self._error
        self._news.clear()
        await self._news.wait()

    def _drop(self, cause: str) -> None:
        self._error = self._error or httpx.RemoteProtocolError(cause)
        if self._is_open:
            self._is_open = False
            self._socket.abort()
        self._news.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._is_done |= self._is_open and self._ends_at_close and error is None
        self._is_open = False
        self._drop(getattr(error, "strerror", None) or "the server hung up before the end")

    def data_received(self, data: bytes) -> None:
        self.has_answered = True
        self._framing_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._drop("the answer is not valid HTTP")
        if self._framing_bytes > _MAX_FRAMING_BYTES:
            self._drop("the answer's headers do not end")
        self._news.set()

    def on_message_begin(self) -> None:
        if self._is_done:  # It would pass for the answer to the next request.
            raise httpx.RemoteProtocolError("an answer that was not asked for")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._status:
            self._headers.append((name.lower(), value.strip()))

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status < 200:  # Such as Early Hints; the real answer follows.
            self._headers.clear()
            return
        self._status, self._framing_bytes = status, 0
        framing = (b"content-length", b"transfer-encoding")
        self._ends_at_close = not any(name in framing for name, _ in self._headers)

    def on_body(self, chunk: bytes) -> None:
        self._framing_bytes = 0
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._is_done, self._ends_at_close = bool(self._status), False
        if self._is_done and not self._parser.should_keep_alive():
            self._drop("the connection was closed")
