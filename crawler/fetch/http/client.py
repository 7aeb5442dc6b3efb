"""One HTTP/1.1 exchange, without retries or redirects.

`Client` comes first. The helpers after it are in four groups: interpreting a reply's status,
reading a body within a size limit, choosing a proxy, and trusting certificates.
"""

import asyncio
import os
import re
import ssl
import sys
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address, ip_network
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from crawler.doxygen.markup import fingerprint_of
from crawler.errors import UsageError
from crawler.fetch.outcomes import (
    Absent,
    Failed,
    Fault,
    Outcome,
    Parser,
    Unchanged,
    Validators,
    parse_body,
)
from crawler.model.options import Options
from crawler.release import VERSION

T = TypeVar("T")

AGENT_NAME = "doxycrawl"
PROXY_LOGIN_ADVICE = "if the proxy needs a login, put user:password@ into HTTP_PROXY or HTTPS_PROXY"
NOT_FOUND_STATUSES = (404, 410)
_HEADERS = {
    "User-Agent": f"{AGENT_NAME}/{VERSION} (reads Doxygen include graphs)",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
}
_HEADER_ENCODING = "latin-1"
"""Latin-1 keeps every byte, so that a validator is echoed exactly as it came."""
_ERROR_BODY_LIMIT = 1 << 18
_MAX_BYTES_IN_MEMORY = 1 << 20
"""A larger body waits on disk until it is whole, so that many in flight take little memory."""
_GZIP_WBITS = zlib.MAX_WBITS | 16
_MAX_GZIP_LAYERS = 2
"""A file that was uploaded compressed may be compressed again on its way."""
_OTHER_COMPRESSIONS = frozenset({"br", "compress", "deflate", "x-compress", "zstd"})


# OpenSSL's X509_V_ERR codes for a chain that leads to no trusted authority.
_UNKNOWN_AUTHORITY_CODES = (2, 18, 19, 20, 21)


_TransportKey = tuple[str, str, int | None]
"""A URL's scheme, host and port."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A server's response, with its header names in lower case and its body decompressed."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class Client:
    """Sends GET requests to any origin, reuses connections, and counts the traffic."""

    def __init__(self, options: Options) -> None:
        self.requests = 0
        self.bytes_received = 0
        self._options = options
        self._idle: defaultdict[_TransportKey, list[httpx.AsyncHTTPTransport]] = defaultdict(list)
        """The transports that are not in use. Each request in flight has one to itself, since the
        time that httpx's pool takes to pick a connection is quadratic in the pool's size."""

    async def close(self) -> None:
        for transports in self._idle.values():
            for transport in transports:
                await transport.aclose()

    async def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Reply | Failed:
        """Return the reply, whatever its status, or `Failed` if none is whole within `timeout`."""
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
                return await self._read_reply(await transport.handle_async_request(request))
        except TimeoutError:
            return Failed(Fault.TIMEOUT, f"no whole answer within {timeout:g} s")
        except _BodyTooLargeError:
            return Failed.too_large(self._options.max_body_mb)
        except httpx.ProxyError as error:
            return Failed(
                Fault.NETWORK, f"the proxy answered {str(error)[:80]}; {PROXY_LOGIN_ADVICE}"
            )
        except httpx.RemoteProtocolError:  # Its message quotes the server's bytes.
            return Failed(Fault.NETWORK, "the answer is missing, cut short or garbled")
        except (httpx.TransportError, _BodyError, OSError) as error:
            return self._transport_failure(error)
        finally:
            idle.append(transport)

    async def _read_reply(self, response: httpx.Response) -> Reply:
        response.headers.encoding = _HEADER_ENCODING
        headers = dict(response.headers.items())
        encoding = headers.get("content-encoding", "")
        body, chunks = b"", response.aiter_raw()
        try:
            if response.is_informational:
                raise _BodyError("the server wants another protocol")
            if response.is_success:
                body = await _read_body(chunks, encoding, self._options.max_body_bytes)
            else:
                with suppress(_BodyError, _BodyTooLargeError):  # The status says enough.
                    body = await _read_body(chunks, encoding, _ERROR_BODY_LIMIT)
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
        """A context that trusts nobody, so that httpx loads no certificates for plain http."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _transport_failure(self, error: BaseException) -> Failed:
        """Describe a transport's error by the system error behind it, which is less cryptic."""
        cause = str(error)
        link: BaseException | None = error
        while link:
            if isinstance(link, ssl.SSLCertVerificationError):
                return Failed(Fault.UNTRUSTED, _why_untrusted(link, self._options.ca_bundle))
            if isinstance(link, ssl.SSLError):
                cause = str(link)
            elif isinstance(link, OSError) and link.errno:
                if link.errno > 0:
                    cause = os.strerror(link.errno)
                elif link.strerror:  # A failed DNS lookup has a negative number.
                    cause = link.strerror
            link = link.__cause__ or link.__context__
        return Failed(Fault.NETWORK, cause[:200].rstrip(".") or "the connection was closed")


# Statuses


def redirect_location(reply: Reply) -> str | None:
    """Return the `Location` of a redirect, or None if the reply is not one.

    An unknown 3xx counts as 300, whose location is the server's preferred choice. The location of a
    305 is a proxy, and not the resource.
    """
    is_redirect = 300 <= reply.status < 400 and reply.status not in (304, 305)
    return reply.headers.get("location") if is_redirect else None


def has_whole_body(reply: Reply) -> bool:
    """Whether a reply is a success that carries the whole resource.

    A proxy that changes a page answers 203, and an unknown 2xx counts as 200.
    """
    if reply.status == 206:
        size = len(reply.body)
        return reply.headers.get("content-range", "").lower() == f"bytes 0-{size - 1}/{size}"
    return 200 <= reply.status < 300 and reply.status not in (204, 205)


def is_transient_status(status: int) -> bool:
    """Whether a status invites a retry: 5xx, Request Timeout, Misdirected Request or Too Early."""
    return status >= 500 or status in (408, 421, 425)


async def outcome_of(reply: Reply, name: str, parse: Parser[T], sent: Validators) -> Outcome[T]:
    """Return the outcome of a reply that is neither a redirect nor a transient failure.

    `sent` are the request's validators, without which a 304 makes no sense.
    """
    status, headers = reply.status, reply.headers
    if has_whole_body(reply):
        validators = Validators(headers.get("etag"), headers.get("last-modified"))
        return await parse_body(name, reply.body, parse, validators, headers.get("date"))
    if status == 304 and any(sent):
        return Unchanged()
    if status in NOT_FOUND_STATUSES:
        return Absent()
    if status < 400 and status != 300:  # Apache answers 300 for a missing file with near names.
        return Failed(Fault.SERVER, f"HTTP {status} without the resource")
    fingerprint = f"{status}:{fingerprint_of(reply.body)}"
    return Failed(Fault.DENIED, f"HTTP {status}", fingerprint=fingerprint, status=status)


# Bodies


class _BodyError(Exception):
    """The body is cut short, garbled, or in an encoding that cannot be read."""


class _BodyTooLargeError(Exception):
    """The body is over the limit, as sent or once decompressed."""


async def _read_body(chunks: AsyncIterator[bytes], content_encoding: str, limit: int) -> bytes:
    """Read and decompress a raw stream of at most `limit` bytes, before and after.

    `content_encoding` holds the values of all headers of that name. httpx's own decoder will not
    do: it has no limit, and silently accepts a gzip stream that is cut short.
    """
    layers = [_GzipDecoder(limit) for _ in range(_count_gzip_layers(content_encoding))]
    received = 0
    with SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as body:
        async for chunk in chunks:
            received += len(chunk)
            if received > limit:
                raise _BodyTooLargeError
            for layer in layers:
                chunk = layer.decompress(chunk)
            body.write(chunk)
        if not all(layer.has_ended for layer in layers):
            raise _BodyError("the gzip stream is cut short")
        body.seek(0)
        return body.read()


def _count_gzip_layers(content_encoding: str) -> int:
    """Count the gzip codings in a `Content-Encoding`. Raise for any other compression.

    Like a browser, this skips any word that names no compression. An object store replays whatever
    an upload said, such as `aws-chunked`, `UTF-8` or nothing.
    """
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    layers = codings.count("gzip") + codings.count("x-gzip")
    if layers > _MAX_GZIP_LAYERS or not _OTHER_COMPRESSIONS.isdisjoint(codings):
        shown = content_encoding[:40]
        raise _BodyError(f"the server sent an encoding that was not asked for ({shown})")
    return layers


class _GzipDecoder:
    """Decompresses one gzip stream, chunk by chunk, to at most `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self._bytes_left = limit
        self._member = zlib.decompressobj(_GZIP_WBITS)

    @property
    def has_ended(self) -> bool:
        return self._member.eof

    def decompress(self, compressed: bytes) -> bytes:
        pieces = []
        while compressed:
            if self._member.eof:  # RFC 1952, 2.2: a gzip file may hold several members.
                self._member = zlib.decompressobj(_GZIP_WBITS)
            try:
                pieces.append(self._member.decompress(compressed, self._bytes_left + 1))
            except zlib.error as error:
                raise _BodyError("the gzip stream is garbled") from error
            self._bytes_left -= len(pieces[-1])
            if self._bytes_left < 0:
                raise _BodyTooLargeError
            compressed = self._member.unused_data
        return b"".join(pieces)


# Proxies


class Proxy(NamedTuple):
    """A proxy's URL, which may hold a password, and the setting that names it."""

    url: str
    setting: str

    def __str__(self) -> str:
        address = self.url.partition("://")[2].rpartition("@")[2].partition("/")[0]
        return f"the proxy {address} from {self.setting}"


def proxy_for(url: str) -> Proxy | None:
    """Return the proxy that the environment or the system sets for a URL, or None."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if proxies.get(parts.scheme) else "all"
    address, host = proxies.get(scheme), parts.hostname or ""
    if not address or _is_exempt(host, proxies.get("no", "")) or proxy_bypass(parts.netloc):
        return None
    variables = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    setting = next((name for name in variables if os.environ.get(name)), "the system's settings")
    return Proxy(address if "://" in address else f"http://{address}", setting)


def _is_exempt(host: str, no_proxy: str) -> bool:
    """Whether NO_PROXY exempts a host. As in curl, it holds names, domains and address ranges."""
    entries = re.findall(r"[^\s,]+", no_proxy.lower())
    try:
        address = ip_address(host)
    except ValueError:
        domains = tuple(f".{entry.strip('*.')}" for entry in entries)
        return "*" in entries or f".{host.rstrip('.')}".endswith(domains)
    for entry in entries:
        try:
            if entry == "*" or address in ip_network(re.sub(r"[][]", "", entry), strict=False):
                return True
        except ValueError:
            continue
    return False


# Certificates


def tls_context(ca_bundle: str | None) -> ssl.SSLContext:
    """Return a context that trusts the authorities that the user names, or else the system's."""
    file, folder = _named_authorities(ca_bundle)
    if not (file or folder) and sys.platform == "linux":
        # On Linux truststore would use this same file, but read it again for each connection.
        system = ssl.get_default_verify_paths()
        if system.cafile:
            file, folder = system.cafile, system.capath
    if not (file or folder):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    # From Python 3.13, create_default_context() sets VERIFY_X509_STRICT. That refuses many
    # private authorities which browsers and curl accept, as for a missing keyUsage extension.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # The bundle may name an intermediate.
    try:
        context.load_verify_locations(file, folder)
    except OSError as error:
        cause = "it is no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(
            f"Cannot load the CA bundle {file or folder}: {cause}. "
            "Give a PEM file with --ca-bundle or SSL_CERT_FILE."
        ) from error
    return context


def _why_untrusted(error: ssl.SSLCertVerificationError, ca_bundle: str | None) -> str:
    """Word a certificate error, with advice if the issuer may be what is missing."""
    cause = f"untrusted certificate: {error.verify_message.rstrip('.')}"
    if error.verify_code not in _UNKNOWN_AUTHORITY_CODES and sys.platform == "linux":
        return cause
    file, folder = _named_authorities(ca_bundle)
    if named := file or folder:
        return f"{cause}; {named} lacks its issuer, so pass a --ca-bundle that has it"
    return f"{cause}; for a private CA, pass --ca-bundle"


def _named_authorities(ca_bundle: str | None) -> tuple[str | None, str | None]:
    """Return the file, or else the folder, of the certificates that the user trusts, if any."""
    if file := ca_bundle or os.environ.get("SSL_CERT_FILE"):
        return file, None
    return None, os.environ.get("SSL_CERT_DIR") or None
