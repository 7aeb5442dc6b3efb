"""One HTTP exchange, with its proxy, certificates, status and body. It has no retries."""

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
    checked,
)
from crawler.model.options import Options
from crawler.release import VERSION

# OpenSSL's X509_V_ERR codes for a chain that leads to no trusted authority.
_UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)


def tls_context(ca_bundle: str | None) -> ssl.SSLContext:
    """Trusts the authorities that the user names, or else the system's."""
    file, folder = _named_authorities(ca_bundle)
    if not (file or folder) and sys.platform == "linux":
        # Here truststore uses the same file, but reads it again for each connection.
        system = ssl.get_default_verify_paths()
        file, folder = (system.cafile, system.capath) if system.cafile else (None, None)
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


def why_untrusted(error: ssl.SSLCertVerificationError, ca_bundle: str | None) -> str:
    cause = f"untrusted certificate: {error.verify_message.rstrip('.')}"
    if error.verify_code not in _UNKNOWN_AUTHORITY and sys.platform == "linux":
        return cause
    file, folder = _named_authorities(ca_bundle)
    if named := file or folder:
        return f"{cause}; {named} lacks its issuer, so pass a --ca-bundle that has it"
    return f"{cause}; for a private CA, pass --ca-bundle"


def _named_authorities(ca_bundle: str | None) -> tuple[str | None, str | None]:
    """A file of certificates, or else a folder of them."""
    if file := ca_bundle or os.environ.get("SSL_CERT_FILE"):
        return file, None
    return None, os.environ.get("SSL_CERT_DIR") or None


class Proxy(NamedTuple):
    """A proxy's URL, which may hold a password, and the setting that names it."""

    url: str
    setting: str

    def __str__(self) -> str:
        address = self.url.partition("://")[2].rpartition("@")[2].partition("/")[0]
        return f"the proxy {address} from {self.setting}"


def proxy_for(url: str) -> Proxy | None:
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if proxies.get(parts.scheme) else "all"
    address, host = proxies.get(scheme), parts.hostname or ""
    if not address or _is_exempt(host, proxies.get("no", "")) or proxy_bypass(parts.netloc):
        return None
    variables = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    setting = next((name for name in variables if os.environ.get(name)), "the system's settings")
    return Proxy(address if "://" in address else f"http://{address}", setting)


def _is_exempt(host: str, no_proxy: str) -> bool:
    """NO_PROXY as curl takes it: names and address ranges, parted by commas or spaces."""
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


_IN_MEMORY = 1 << 20
"""A larger body waits on disk until it is whole, so that many at once take little memory."""
_GZIP = zlib.MAX_WBITS | 16
_MAX_LAYERS = 2
"""A file that was uploaded packed may be packed again on its way."""
_OTHER_COMPRESSIONS = frozenset({"br", "compress", "deflate", "x-compress", "zstd"})


class BodyError(Exception):
    """The body is cut short or garbled."""


class BodyTooLargeError(Exception):
    """The body is over the limit, as sent or once unpacked."""


async def read_body(chunks: AsyncIterator[bytes], content_encoding: str, limit: int) -> bytes:
    """Unpack a raw stream. `content_encoding` holds the values of all headers of that name.

    httpx's own decoder has no limit, and accepts a cut gzip stream in silence.
    """
    layers = [_GzipLayer(limit) for _ in range(_count_gzip_layers(content_encoding))]
    received = 0
    with SpooledTemporaryFile(_IN_MEMORY) as body:
        async for chunk in chunks:
            received += len(chunk)
            if received > limit:
                raise BodyTooLargeError
            for layer in layers:
                chunk = layer.unpack(chunk)
            body.write(chunk)
        if not all(layer.has_ended for layer in layers):
            raise BodyError("the gzip stream is cut short")
        body.seek(0)
        return body.read()


def _count_gzip_layers(content_encoding: str) -> int:
    """Like a browser, this skips any word that names no compression.

    An object store replays whatever an upload said, such as `aws-chunked`, `UTF-8` or nothing.
    """
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    layers = codings.count("gzip") + codings.count("x-gzip")
    if layers > _MAX_LAYERS or not _OTHER_COMPRESSIONS.isdisjoint(codings):
        shown = content_encoding[:40]
        raise BodyError(f"the server sent an encoding that was not asked for ({shown})")
    return layers


class _GzipLayer:
    """Unpacks one gzip stream, piece by piece, to `limit` bytes at most."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._member = zlib.decompressobj(_GZIP)

    @property
    def has_ended(self) -> bool:
        return self._member.eof

    def unpack(self, packed: bytes) -> bytes:
        pieces = []
        while packed:
            if self._member.eof:  # RFC 1952, 2.2: a gzip file may hold several members.
                self._member = zlib.decompressobj(_GZIP)
            try:
                pieces.append(self._member.decompress(packed, self._room + 1))
            except zlib.error as error:
                raise BodyError("the gzip stream is garbled") from error
            self._room -= len(pieces[-1])
            if self._room < 0:
                raise BodyTooLargeError
            packed = self._member.unused_data
        return b"".join(pieces)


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


T = TypeVar("T")

PROXY_WANTS_LOGIN = 407
NETWORK_WANTS_LOGIN = 511


def redirect_of(reply: Reply) -> str | None:
    """An unknown 3xx counts as 300, whose Location is the server's choice. 305 names a proxy."""
    is_redirect = 300 <= reply.status < 400 and reply.status not in (304, 305)
    return reply.headers.get("location") if is_redirect else None


def has_whole_body(reply: Reply) -> bool:
    """A proxy that changes a page answers 203, and an unknown 2xx counts as 200."""
    if reply.status == 206:
        size = len(reply.body)
        return reply.headers.get("content-range", "").lower() == f"bytes 0-{size - 1}/{size}"
    return 200 <= reply.status < 300 and reply.status not in (204, 205)


def is_passing_fault(status: int) -> bool:
    """Request Timeout, Misdirected Request and Too Early invite another attempt too."""
    return status >= 500 or status in (408, 421, 425)


async def outcome_of(reply: Reply, name: str, parse: Parser[T], sent: Validators) -> Outcome[T]:
    """Read an answer that is neither a redirect nor a passing fault."""
    status, headers = reply.status, reply.headers
    if has_whole_body(reply):
        validators = Validators(headers.get("etag"), headers.get("last-modified"))
        return await checked(name, reply.body, parse, validators, headers.get("date"))
    if status == 304 and any(sent):
        return Unchanged()
    if status in (404, 410):
        return Absent()
    if status < 400 and status != 300:  # Apache answers 300 for a missing file with near names.
        return Failed(Fault.SERVER, f"HTTP {status} without the resource")
    return Failed(Fault.DENIED, f"HTTP {status}", f"{status}:{fingerprint_of(reply.body)}", status)
