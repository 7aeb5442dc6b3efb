"""Reads a response's body whole, or not at all."""

import zlib
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile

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
