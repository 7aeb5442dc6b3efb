"""The connections to one origin, behind two transports of httpx."""

import ssl
from collections.abc import Awaitable, Callable, ItemsView, Mapping
from typing import TypeVar

import httpx
from aiohttp import ClientResponseError
from httpx_aiohttp import AiohttpTransport

from crawler.errors import UsageError
from crawler.fetch.http.proxies import Proxy

T = TypeVar("T")

HEADER_ENCODING = "latin-1"
"""It keeps every byte, so that a validator is echoed as it came."""
_NO_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=15)


class _HeadersAsSpelled(httpx.Headers):
    """aiohttp would be handed their names in lower case, which some servers do not expect."""

    def items(self) -> ItemsView[str, str]:
        return {name.decode(): value.decode(self.encoding) for name, value in self.raw}.items()


class Connections:
    """aiohttp's transport takes half the time for a request, and so is the usual one.

    httpx's own serves behind a proxy, and for a host whose headers aiohttp cannot take: those over
    8 kB, and bytes that are not UTF-8.
    """

    def __init__(
        self, context: ssl.SSLContext, proxy: Proxy | None, proxy_context: ssl.SSLContext | None
    ) -> None:
        self._context, self._proxy, self._proxy_context = context, proxy, proxy_context
        self._shared = AiohttpTransport(context, limits=_NO_LIMITS)
        self._uses_shared = proxy is None
        self._idle: list[httpx.AsyncHTTPTransport] = []
        """One for each request in flight, as httpx's own pool is quadratic in its size."""

    async def close(self) -> None:
        for transport in (self._shared, *self._idle):
            await transport.aclose()

    async def get(
        self,
        url: httpx.URL,
        headers: Mapping[str, str],
        read: Callable[[httpx.Response], Awaitable[T]],
    ) -> T:
        """What `read` makes of the response."""
        fields = _HeadersAsSpelled(headers, HEADER_ENCODING)
        if self._uses_shared and "".join(headers.values()).isascii():
            request = httpx.Request("GET", url)
            request.headers = fields
            try:
                response = await self._shared.handle_async_request(request)
            except (ClientResponseError, ValueError):
                self._uses_shared = False
            else:
                return await read(response)
        request = httpx.Request("GET", url, headers=fields)
        transport = self._idle.pop() if self._idle else self._new_transport()
        try:
            return await read(await transport.handle_async_request(request))
        finally:
            self._idle.append(transport)

    def _new_transport(self) -> httpx.AsyncHTTPTransport:
        if self._proxy is None:
            return httpx.AsyncHTTPTransport(self._context)
        try:
            proxy = httpx.Proxy(self._proxy.url, ssl_context=self._proxy_context)
            return httpx.AsyncHTTPTransport(self._context, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            # The proxy's URL may hold a password, so it is not quoted.
            raise UsageError(
                f"The proxy in {self._proxy.setting} cannot be used. "
                "Give an http:// or https:// URL, or install httpx[socks] for SOCKS."
            ) from None
