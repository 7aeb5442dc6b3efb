"""One HTTP exchange: no retries, no redirects, and a deadline for the whole of it."""

import asyncio
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

import httpx

from crawler.errors import UsageError
from crawler.fetch.http.body import BodyError, BodyTooLargeError, read_body
from crawler.fetch.http.transport import DirectTransport
from crawler.fetch.outcomes import Failed, Fault
from crawler.model.options import Options
from crawler.release import VERSION

AGENT_NAME = "doxycrawl"
_HEADERS = {
    "User-Agent": f"{AGENT_NAME}/{VERSION} (reads Doxygen include graphs)",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
}
_PLAIN_URL = re.compile(r"(https?://[^/?#]+)(/[\w%/.+@,~-]*)", re.ASCII)
_ERROR_BODY_LIMIT = 1 << 18


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes


@dataclass
class _Origin:
    url: httpx.URL
    proxy: str | None
    idle: list[httpx.AsyncBaseTransport] = field(default_factory=list)


class Client:
    """Keeps one connection per request in flight: httpcore's own pool is quadratic in its size."""

    def __init__(self, options: Options) -> None:
        self.requests = 0
        self.bytes_received = 0
        self._options = options
        self._origins: dict[str, _Origin] = {}

    async def close(self) -> None:
        for origin in self._origins.values():
            for transport in origin.idle:
                await transport.aclose()

    async def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Reply | Failed:
        try:
            origin, request = self._prepare(url, headers)
        except (httpx.InvalidURL, ValueError):
            return Failed(Fault.LIMIT, "its URL is not valid")
        transport = origin.idle.pop() if origin.idle else self._new_transport(origin)
        self.requests += 1
        try:
            async with asyncio.timeout(timeout):
                return await self._exchange(transport, request)
        except TimeoutError:
            return Failed(Fault.TIMEOUT, f"no whole answer within {timeout:g} s")
        except BodyTooLargeError:
            return Failed.too_large(self._options.max_body_mb)
        except (httpx.TransportError, BodyError, OSError) as error:
            return _explain(error)
        finally:
            origin.idle.append(transport)

    def _prepare(self, url: str, headers: Mapping[str, str]) -> tuple[_Origin, httpx.Request]:
        # Parsing a URL costs more than sending it, so a plain path is passed on as it is.
        plain = _PLAIN_URL.fullmatch(url)
        root = plain[1] if plain else str(httpx.URL(url).copy_with(raw_path=b"/"))
        if root not in self._origins:
            parsed = httpx.URL(root)
            self._origins[root] = _Origin(parsed, _proxy_for(parsed))
        origin = self._origins[root]
        fields = {"Host": origin.url.netloc.decode(), **_HEADERS, **headers}
        target = plain[2].encode() if plain and not origin.proxy else None
        return origin, httpx.Request(
            "GET",
            origin.url if target else url,
            headers=[(name.encode(), value.encode("latin-1")) for name, value in fields.items()],
            stream=httpx.ByteStream(b""),
            extensions={"target": target} if target else None,
        )

    async def _exchange(self, transport: httpx.AsyncBaseTransport, request: httpx.Request) -> Reply:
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

    def _new_transport(self, origin: _Origin) -> httpx.AsyncBaseTransport:
        if origin.proxy is None:
            return DirectTransport(self._tls if origin.url.scheme == "https" else None)
        try:
            context = self._tls if origin.proxy.startswith("https") else None
            proxy = httpx.Proxy(origin.proxy, ssl_context=context)
            return httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            # The proxy's URL may hold a password, so it is not quoted.
            raise UsageError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. "
                "Give an http:// or https:// URL, or install httpx[socks] for SOCKS."
            ) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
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


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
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
