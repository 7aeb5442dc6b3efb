"""The cache's `body` table: content that is compressed, stored once, and checked when read."""

from hashlib import sha256
from zlib import crc32

import zstandard

from crawler.store.database import Database


class Bodies:
    """Reads and writes bodies by their ids. An id is never reused for other content."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # On maps, level 1 is not only faster than the default level, but smaller too.
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._decompressor = zstandard.ZstdDecompressor()

    def read(self, body: int) -> bytes | None:
        """Return a body's content, or None if it is missing or fails its SHA-256."""
        row = self._intact_row(body)
        if row is None:
            return None
        digest, _, compressed = row
        try:
            content = self._decompressor.decompress(compressed)
        except zstandard.ZstdError:
            return None
        return content if sha256(content).digest() == digest else None

    def holds(self, body: int) -> bool:
        """Whether a body exists and passes its CRC-32, which is quicker than reading it."""
        return self._intact_row(body) is not None

    def write(self, content: bytes) -> int:
        """Store `content` in the caller's transaction, and return its id.

        If the content is stored already, it keeps its id, and a damaged copy is repaired.
        """
        sql, digest = self._database.sql, sha256(content).digest()
        row = sql.execute(
            "SELECT id, sha256, crc32, CAST(zstd AS BLOB) FROM body WHERE sha256 = ?", (digest,)
        ).fetchone()
        body = None
        if row:
            body, *stored = row
            if passes_crc(*stored):
                return int(body)
        compressed = self._compressor.compress(content)
        values = (body, digest, crc32(digest + compressed), compressed)
        return sql.execute("REPLACE INTO body VALUES (?, ?, ?, ?)", values).lastrowid or 0

    def delete_unused(self) -> None:
        """Delete the bodies to which no entry or graph refers, in the caller's transaction."""
        self._database.sql.execute(
            "DELETE FROM body WHERE id NOT IN "
            "(SELECT body FROM entry WHERE body NOT NULL UNION "
            "SELECT body FROM graph WHERE body NOT NULL)"
        )

    def _intact_row(self, body: int) -> tuple[bytes, int, bytes] | None:
        with self._database.explaining_errors():
            row = self._database.sql.execute(
                "SELECT sha256, crc32, CAST(zstd AS BLOB) FROM body WHERE id = ?", (body,)
            ).fetchone()
        return row if row and passes_crc(*row) else None


def passes_crc(digest: object, crc: object, compressed: bytes | None) -> bool:
    """Whether the columns of a `body` row match its CRC-32. Damage may give them any type."""
    return isinstance(digest, bytes) and crc32(digest + (compressed or b"")) == crc
