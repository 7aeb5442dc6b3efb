"""Checksums for a manifest's rows. SQLite has none, and would serve a flipped bit as a fact."""

from collections.abc import Sequence
from zlib import crc32

import msgspec

from crawler.store.rows import Manifest


class Seal(msgspec.Struct, frozen=True):
    """A copy of a manifest, from which its row can be mended, and its other rows' checksums."""

    manifest: Manifest
    entries: int | None = None
    """None while entries are still being added."""
    graphs: dict[str, int] = {}


def checksum(rows: object) -> int:
    return crc32(ascii(rows).encode())


def packed(seal: Seal) -> tuple[bytes, int]:
    content = msgspec.json.encode(seal)
    return content, crc32(content)


def unpacked(content: bytes | None, crc: object) -> Seal | None:
    """None if there is no seal, or it is damaged itself."""
    if content is None or crc32(content) != crc:
        return None
    try:
        return msgspec.json.decode(content, type=Seal)
    except msgspec.DecodeError:
        return None


def manifest_of(row: Sequence[object], seal: Seal | None) -> Manifest | None:
    """What a row of `manifest` should say; None if that cannot be told."""
    if seal and seal.manifest.id == row[0]:
        return seal.manifest
    try:
        return msgspec.convert(row, Manifest)
    except msgspec.ValidationError:
        return None
