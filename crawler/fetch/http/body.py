"""Reads a response's body whole, or not at all."""

import zlib
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile

_IN_MEMORY = 1 << 20
"""A larger body waits on disk until it is whole, so that many at once take little memory."""


class BodyError(Exception):
    """The body is cut short or garbled."""


class BodyTooLargeError(Exception):
    """The body is over the limit, as sent or once unpacked."""


async def read_body(chunks: AsyncIterator[bytes], encoding: str, limit: int) -> bytes:
    """Unpack a raw stream.

    httpx's own decoder has no limit, and accepts a cut gzip stream in silence.
    """
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise BodyError(f"the server sent an encoding that was not asked for ({encoding[:20]})")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16) if "gzip" in encoding else None
    received = 0
    with SpooledTemporaryFile(_IN_MEMORY) as body:
        async for chunk in chunks:
            received += len(chunk)
            while chunk and unpacker and body.tell() <= limit:
                if unpacker.eof:  # RFC 1952, 2.2: a gzip file may hold several members.
                    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
                try:
                    body.write(unpacker.decompress(chunk, limit + 1 - body.tell()))
                except zlib.error as error:
                    raise BodyError("the gzip stream is garbled") from error
                chunk = unpacker.unused_data
            body.write(chunk)
            if body.tell() > limit or received > limit:
                raise BodyTooLargeError
        if unpacker and not unpacker.eof:
            raise BodyError("the gzip stream is cut short")
        body.seek(0)
        return body.read()
