"""Brings the tables of a cache of format 1, which releases 0.1 to 0.3 wrote, to format 2."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from crawler.doxygen.list_parts import read_file_list
from crawler.errors import ParseError
from crawler.store.rows import COLUMNS, Manifest, manifest_of, pack_seal, unpack_seal

_EXCERPT = "excerpt:"
"""Format 1 stored an excerpt as a pending manifest, with this before its version and file list."""
_LATEST_TIME = 1e11


def migrate_from_format_1(
    sql: sqlite3.Connection, schema: str, tables: str, read_body: Callable[[int], bytes | None]
) -> None:
    """Write the `manifest` and `seal` tables anew. No other table changed.

    `tables` is the SQL that creates the two in `schema`. That is `main` for a writer, and `temp`
    for a reader, whose copies then hide the stored tables and leave the file as it is.
    """
    rows = sql.execute("SELECT * FROM main.manifest").fetchall()
    stored = {}
    if sql.execute("PRAGMA main.table_info(seal)").fetchall():  # Release 0.1 had no seals.
        query = "SELECT manifest, CAST(content AS BLOB), crc32 FROM main.seal"
        stored = {number: rest for number, *rest in sql.execute(query)}
    for table in ("seal", "manifest"):
        sql.execute(f"DROP TABLE IF EXISTS {schema}.{table}")
    for statement in tables.split(";"):
        sql.execute(statement)
    for row in rows:
        packed = stored.get(row[0])
        seal = unpack_seal(*packed) if packed else None
        if manifest := manifest_of(row, seal):
            # Format 1 noted a later success in the row alone.
            succeeded_at = row[COLUMNS.index("succeeded_at")]
            if isinstance(succeeded_at, float) and 0 < succeeded_at < _LATEST_TIME:
                manifest = manifest._replace(succeeded_at=succeeded_at)
            manifest = _restamped(sql, _without_prefix(manifest), read_body)
            row = manifest.row
            if seal:
                packed = [*pack_seal(replace(seal, manifest=manifest))]
        sql.execute(f"INSERT INTO {schema}.manifest VALUES ({', '.join('?' * len(row))})", row)
        if packed:
            sql.execute(f"INSERT INTO {schema}.seal VALUES (?, ?, ?)", (row[0], *packed))


def _without_prefix(manifest: Manifest) -> Manifest:
    if not manifest.version.startswith(_EXCERPT):
        return manifest
    return manifest._replace(
        state="excerpt",
        version=manifest.version.removeprefix(_EXCERPT),
        file_list=manifest.file_list.removeprefix(_EXCERPT),
    )


def _restamped(
    sql: sqlite3.Connection, manifest: Manifest, read_body: Callable[[int], bytes | None]
) -> Manifest:
    """Release 0.1 hashed the file list's bytes for its stamp, and not what the list says."""
    query = (
        "SELECT body.id, lower(hex(sha256)) FROM entry JOIN body ON body.id = entry.body "
        "WHERE manifest = ? AND name = ?"
    )
    for body, digest in sql.execute(query, (manifest.id, manifest.list_entry)).fetchall():
        if manifest.stamp.startswith(digest):
            bodies = {manifest.list_entry: read_body(body)}
            with suppress(ParseError):
                said = read_file_list(manifest.list_entry, bodies.get).digest
                return manifest._replace(stamp=said + manifest.stamp.removeprefix(digest))
    return manifest
