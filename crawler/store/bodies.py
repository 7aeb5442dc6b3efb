"""Compressed bodies, stored once each and checked whenever they are read."""

from hashlib import sha256
from zlib import crc32

import zstandard

from crawler.store.database import Database


class Bodies:
    """The table of bodies."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._compressor = zstandard.ZstdCompressor(level=1)  # On maps, it beats the default too.
        self._decompressor = zstandard.ZstdDecompressor()

    def read(self, body: int) -> bytes | None:
        """The bytes as they were fetched, or None if they are damaged or gone."""
        row = self._sound_row(body)
        if row is None:
            return None
        try:
            content = self._decompressor.decompress(row[2])
        except zstandard.ZstdError:
            return None
        return content if sha256(content).digest() == row[0] else None

    def holds(self, body: int) -> bool:
        """A quick check, without unpacking."""
        return self._sound_row(body) is not None

    def _sound_row(self, body: int) -> tuple[bytes, int, bytes] | None:
        with self._database.explaining_errors():
            row = self._database.sql.execute(
                "SELECT sha256, crc32, CAST(zstd AS BLOB) FROM body WHERE id = ?", (body,)
            ).fetchone()
        return row if row and is_sound(*row) else None

    def write(self, content: bytes) -> int:
        """Store `content` within the caller's transaction, mending a damaged copy."""
        sql, digest = self._database.sql, sha256(content).digest()
        row = sql.execute(
            "SELECT id, sha256, crc32, CAST(zstd AS BLOB) FROM body WHERE sha256 = ?", (digest,)
        ).fetchone()
        if row and is_sound(*row[1:]):
            return int(row[0])
        packed = self._compressor.compress(content)
        values = (row[0] if row else None, digest, crc32(digest + packed), packed)
        return sql.execute("REPLACE INTO body VALUES (?, ?, ?, ?)", values).lastrowid or 0

    def delete_unused(self) -> None:
        self._database.sql.execute(
            "DELETE FROM body WHERE id NOT IN "
            "(SELECT body FROM entry WHERE body NOT NULL UNION "
            "SELECT body FROM graph WHERE body NOT NULL)"
        )


def is_sound(digest: object, checksum: object, packed: bytes | None) -> bool:
    """A quick check of the stored bytes, without unpacking them."""
    return isinstance(digest, bytes) and crc32(digest + (packed or b"")) == checksum
