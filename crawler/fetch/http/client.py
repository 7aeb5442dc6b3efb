"""One HTTP exchange: no retries, no redirects, and a deadline for the whole of it."""

import asyncio
import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import httpx
from aiohttp import ClientError
from aiohttp.http import HttpProcessingError

from crawler.fetch.http.body import BodyError, BodyTooLargeError, read_body
from crawler.fetch.http.connections import HEADER_ENCODING, Connections
from crawler.fetch.http.proxies import proxy_for
from crawler.fetch.http.tls import tls_context, why_untrusted
from crawler.fetch.outcomes import Failed, Fault
from crawler.model.options import Options
from crawler.release import VERSION

AGENT_NAME = "doxycrawl"
PROXY_LOGIN = "if the proxy needs a login, put user:password@ into HTTP_PROXY or HTTPS_PROXY"
_HEADERS = {
    "User-Agent": f"{AGENT_NAME}/{VERSION} (reads Doxygen include graphs)",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
}
_ERROR_BODY_LIMIT = 1 << 18


@dataclass(frozen=True, slots=True)
class Reply:
    """A server's answer, with its body unpacked."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class Client:
    """Sends requests to any origin, and counts the traffic."""

    def __init__(self, options: Options) -> None:
        self.requests = 0
        self.bytes_received = 0
        self._options = options
        self._by_origin: dict[tuple[str, str, int | None], Connections] = {}

    async def close(self) -> None:
        for connections in self._by_origin.values():
            await connections.close()

    async def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Reply | Failed:
        try:
            target = httpx.URL(url)
        except (httpx.InvalidURL, ValueError):
            return Failed(Fault.LIMIT, "its URL is not valid")
        connections = self._connections_to(target)
        self.requests += 1
        try:
            async with asyncio.timeout(timeout):
                return await connections.get(target, {**_HEADERS, **headers}, self._read)
        except TimeoutError:
            return Failed(Fault.TIMEOUT, f"no whole answer within {timeout:g} s")
        except BodyTooLargeError:
            return Failed.too_large(self._options.max_body_mb)
        except httpx.ProxyError as error:
            return Failed(Fault.NETWORK, f"the proxy answered {str(error)[:80]}; {PROXY_LOGIN}")
        except (
            httpx.TransportError,
            ClientError,
            HttpProcessingError,
            BodyError,
            OSError,
        ) as error:
            return self._explain(error)

    async def _read(self, response: httpx.Response) -> Reply:
        response.headers.encoding = HEADER_ENCODING
        headers = dict(response.headers.items())
        encoding = headers.get("content-encoding", "").strip().lower()
        body, chunks = b"", response.aiter_raw()
        try:
            if response.is_informational:
                raise BodyError("the server wants another protocol")
            if response.is_success:
                body = await read_body(chunks, encoding, self._options.max_body_bytes)
            else:
                with suppress(BodyError, BodyTooLargeError):  # The status says enough.
                    body = await read_body(chunks, encoding, _ERROR_BODY_LIMIT)
        finally:
            await response.aclose()
        self.bytes_received += response.num_bytes_downloaded
        return Reply(response.status_code, headers, body)

    def _connections_to(self, url: httpx.URL) -> Connections:
        origin = url.scheme, url.host, url.port
        if origin not in self._by_origin:
            proxy = proxy_for(str(url))
            self._by_origin[origin] = Connections(
                self._tls if url.scheme == "https" else self._no_tls,
                proxy,
                self._tls if proxy and proxy.url.startswith("https") else None,
            )
        return self._by_origin[origin]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._options.ca_bundle)

    @cached_property
    def _no_tls(self) -> ssl.SSLContext:
        """Trusts nobody. Without it, httpx would load certificates for plain http too."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _explain(self, error: BaseException) -> Failed:
        """A transport's message is often empty or cryptic; the system's error behind it is not."""
        cause = str(error)
        link: BaseException | None = error
        while link:
            if isinstance(link, ssl.SSLCertVerificationError) and not isinstance(link, ClientError):
                return Failed(Fault.UNTRUSTED, why_untrusted(link, self._options.ca_bundle))
            if isinstance(link, ssl.SSLError):
                cause = str(link)
            elif isinstance(link, OSError) and link.errno:
                cause = os.strerror(link.errno) if link.errno > 0 else link.strerror or cause
            elif isinstance(link, HttpProcessingError):
                cause = "the answer is cut short or garbled"
            link = link.__cause__ or link.__context__
        return Failed(Fault.NETWORK, cause[:200].rstrip(".") or "the connection was closed")
