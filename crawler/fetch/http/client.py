"""One HTTP exchange: no retries, no redirects, and a deadline for the whole of it."""

import asyncio
import os
import ssl
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import httpx

from crawler.errors import UsageError
from crawler.fetch.http.body import BodyError, BodyTooLargeError, read_body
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
_HEADER_ENCODING = "latin-1"
"""It keeps every byte, so that a validator is echoed as it came."""
_ERROR_BODY_LIMIT = 1 << 18

_Origin = tuple[str, str, int | None]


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
        self._idle: defaultdict[_Origin, list[httpx.AsyncHTTPTransport]] = defaultdict(list)
        """Each request in flight has a transport of its own, since the time that httpx's pool
        takes to pick a connection is quadratic in its size."""

    async def close(self) -> None:
        for transports in self._idle.values():
            for transport in transports:
                await transport.aclose()

    async def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Reply | Failed:
        try:
            target = httpx.URL(url)
        except (httpx.InvalidURL, ValueError):
            return Failed(Fault.LIMIT, "its URL is not valid")
        fields = httpx.Headers({**_HEADERS, **headers}, _HEADER_ENCODING)
        request = httpx.Request("GET", target, headers=fields)
        idle = self._idle[target.scheme, target.host, target.port]
        transport = idle.pop() if idle else self._new_transport(target)
        self.requests += 1
        try:
            async with asyncio.timeout(timeout):
                return await self._read(await transport.handle_async_request(request))
        except TimeoutError:
            return Failed(Fault.TIMEOUT, f"no whole answer within {timeout:g} s")
        except BodyTooLargeError:
            return Failed.too_large(self._options.max_body_mb)
        except httpx.ProxyError as error:
            return Failed(Fault.NETWORK, f"the proxy answered {str(error)[:80]}; {PROXY_LOGIN}")
        except httpx.RemoteProtocolError:  # Its message quotes the server's bytes.
            return Failed(Fault.NETWORK, "the answer is missing, cut short or garbled")
        except (httpx.TransportError, BodyError, OSError) as error:
            return self._explain(error)
        finally:
            idle.append(transport)

    async def _read(self, response: httpx.Response) -> Reply:
        response.headers.encoding = _HEADER_ENCODING
        headers = dict(response.headers.items())
        encoding = headers.get("content-encoding", "")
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

    def _new_transport(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        context = self._tls if url.scheme == "https" else self._no_tls
        proxy = proxy_for(str(url))
        if proxy is None:
            return httpx.AsyncHTTPTransport(context)
        proxy_context = self._tls if proxy.url.startswith("https") else None
        try:
            return httpx.AsyncHTTPTransport(
                context, proxy=httpx.Proxy(proxy.url, ssl_context=proxy_context)
            )
        except (ValueError, ImportError, httpx.InvalidURL):
            # The proxy's URL may hold a password, so it is not quoted.
            raise UsageError(
                f"The proxy in {proxy.setting} cannot be used. "
                "Give an http:// or https:// URL, or install httpx[socks] for SOCKS."
            ) from None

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
            if isinstance(link, ssl.SSLCertVerificationError):
                return Failed(Fault.UNTRUSTED, why_untrusted(link, self._options.ca_bundle))
            if isinstance(link, ssl.SSLError):
                cause = str(link)
            elif isinstance(link, OSError) and link.errno:
                cause = os.strerror(link.errno) if link.errno > 0 else link.strerror or cause
            link = link.__cause__ or link.__context__
        return Failed(Fault.NETWORK, cause[:200].rstrip(".") or "the connection was closed")
