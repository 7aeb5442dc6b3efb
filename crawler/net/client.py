"""One HTTP exchange: no retries, no redirects, and a deadline for the whole of it."""

import asyncio
import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.request import getproxies, proxy_bypass

import httpx

from crawler.errors import UsageError
from crawler.net.body import BodyError, BodyTooLargeError, read_body
from crawler.options import Options
from crawler.outcomes import Failed, Fault
from crawler.release import VERSION

AGENT_NAME = "doxycrawl"
_HEADERS = {
    "User-Agent": f"{AGENT_NAME}/{VERSION} (reads Doxygen include graphs)",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
}
_ERROR_BODY_LIMIT = 1 << 18
TIMED_OUT = "no whole answer within"


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes


class Client:
    """Keeps one connection per request in flight: httpcore's own pool is quadratic in its size."""

    def __init__(self, options: Options) -> None:
        self.requests = 0
        self.bytes_received = 0
        self._options = options
        self._idle: dict[tuple[str, bytes], list[httpx.AsyncHTTPTransport]] = {}
        self._proxies: dict[tuple[str, bytes], str | None] = {}
        self._contexts: dict[bool, ssl.SSLContext] = {}

    async def close(self) -> None:
        for transports in self._idle.values():
            for transport in transports:
                await transport.aclose()

    async def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Reply | Failed:
        try:
            fields = [(k, v.encode("latin-1")) for k, v in {**_HEADERS, **headers}.items()]
            request = httpx.Request("GET", url, headers=[(k.encode(), v) for k, v in fields])
        except (httpx.InvalidURL, UnicodeError):
            return Failed(Fault.LIMIT, "its URL is not valid")
        origin = (request.url.scheme, request.url.netloc)
        idle = self._idle.setdefault(origin, [])
        transport = idle.pop() if idle else self._new_transport(origin)
        self.requests += 1
        try:
            async with asyncio.timeout(timeout):
                return await self._exchange(transport, request)
        except TimeoutError:
            return Failed(Fault.NETWORK, f"{TIMED_OUT} {timeout:g} s")
        except BodyTooLargeError:
            return Failed.too_large(self._options.max_body_mb)
        except (httpx.TransportError, BodyError, OSError) as error:
            return _explain(error)
        finally:
            idle.append(transport)

    async def _exchange(self, transport: httpx.AsyncHTTPTransport, request: httpx.Request) -> Reply:
        response = await transport.handle_async_request(request)
        status = response.status_code
        headers = {k.decode().lower(): v.decode("latin-1") for k, v in response.headers.raw}
        encoding = headers.get("content-encoding", "").strip().lower()
        assert isinstance(response.stream, httpx.AsyncByteStream)
        try:
            if status == 200:
                limit = self._options.max_body_bytes
                body, size = await read_body(aiter(response.stream), encoding, limit)
            else:  # Drained only so that the connection can be used again.
                body, size = await read_body(aiter(response.stream), "", _ERROR_BODY_LIMIT)
        except BodyTooLargeError:
            if status == 200:
                raise
            body, size = b"", _ERROR_BODY_LIMIT
        finally:
            await response.stream.aclose()
        self.bytes_received += size
        return Reply(status, headers, body)

    def _new_transport(self, origin: tuple[str, bytes]) -> httpx.AsyncHTTPTransport:
        if origin not in self._proxies:
            self._proxies[origin] = _proxy_for(origin[0], origin[1].decode())
        proxy = self._proxies[origin]
        uses_tls = origin[0] == "https" or (proxy or "").startswith("https")
        if uses_tls not in self._contexts:
            # Loading certificates is slow, and plain HTTP never looks at them.
            plain = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._contexts[uses_tls] = self._verifying_context() if uses_tls else plain
        context = self._contexts[uses_tls]
        try:
            proxy_context = context if (proxy or "").startswith("https") else None
            route = httpx.Proxy(proxy, ssl_context=proxy_context) if proxy else None
            return httpx.AsyncHTTPTransport(verify=context, proxy=route)
        except (ValueError, ImportError, httpx.InvalidURL):
            # The proxy's URL may hold a password, so it is not quoted.
            raise UsageError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. "
                "Give an http:// or https:// URL, or install httpx[socks] for SOCKS."
            ) from None

    def _verifying_context(self) -> ssl.SSLContext:
        bundle = self._options.ca_bundle
        try:
            if bundle:
                return ssl.create_default_context(cafile=bundle)
            return httpx.create_ssl_context()
        except OSError as error:
            raise UsageError(
                f"Cannot load the CA bundle {bundle or os.environ.get('SSL_CERT_FILE')}: "
                f"{error.strerror}. Give a PEM file with --ca-bundle or SSL_CERT_FILE."
            ) from error


def _proxy_for(scheme: str, authority: str) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(authority):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _explain(error: BaseException) -> Failed:
    """httpx's messages are often empty; the system's error at the root of the chain is not."""
    cause = str(error)
    link: BaseException | None = error
    while link:
        if isinstance(link, ssl.SSLCertVerificationError):
            advice = "for a private CA, pass --ca-bundle"
            return Failed(
                Fault.UNTRUSTED, f"untrusted certificate: {link.verify_message}; {advice}"
            )
        if isinstance(link, OSError) and link.errno and not isinstance(link, ssl.SSLError):
            cause = os.strerror(link.errno) if link.errno > 0 else link.strerror or cause
        link = link.__cause__ or link.__context__
    return Failed(Fault.NETWORK, cause[:200] or "the connection was closed")
