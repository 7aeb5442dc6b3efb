"""Migrates a cache of format 1, which releases 0.1 to 0.3 wrote, to format 2."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from crawler.doxygen.list_parts import read_file_list
from crawler.errors import ParseError
from crawler.store.rows import COLUMNS, Manifest, pack_seal, recover_manifest, unpack_seal

_EXCERPT_PREFIX = "excerpt:"
"""Format 1 stored an excerpt as a pending manifest, with this before its version and file list."""
_MAX_PLAUSIBLE_TIME = 1e11
"""A Unix time beyond this one is a damaged value."""


def migrate_from_format_1(
    sql: sqlite3.Connection, schema: str, tables: str, read_body: Callable[[int], bytes | None]
) -> None:
    """Rewrite the `manifest` and `seal` tables, the only ones that differ between the formats.

    `tables` is the SQL that creates the two in `schema`. The schema is `main` for a writer. It is
    `temp` for a reader, whose copies then hide the stored tables and leave the file as it is.
    Damaged rows are copied as they are, for `cache verify` to report.
    """
    rows = sql.execute("SELECT * FROM main.manifest").fetchall()
    packed_seals = {}
    if sql.execute("PRAGMA main.table_info(seal)").fetchall():  # Release 0.1 had no seals.
        query = "SELECT manifest, CAST(content AS BLOB), crc32 FROM main.seal"
        packed_seals = {key: (content, crc) for key, content, crc in sql.execute(query)}
    for table in ("seal", "manifest"):
        sql.execute(f"DROP TABLE IF EXISTS {schema}.{table}")
    for statement in tables.split(";"):
        sql.execute(statement)
    for row in rows:
        manifest_id = row[0]
        packed_seal = packed_seals.get(manifest_id)
        seal = unpack_seal(*packed_seal) if packed_seal else None
        if manifest := recover_manifest(row, seal):
            # Format 1 recorded a later success in the row alone, and not in the seal.
            succeeded_at = row[COLUMNS.index("succeeded_at")]
            if isinstance(succeeded_at, float) and 0 < succeeded_at < _MAX_PLAUSIBLE_TIME:
                manifest = manifest._replace(succeeded_at=succeeded_at)
            manifest = _migrate_stamp(sql, _migrate_excerpt(manifest), read_body)
            row = manifest.row
            if seal:
                packed_seal = pack_seal(replace(seal, manifest=manifest))
        sql.execute(f"INSERT INTO {schema}.manifest VALUES ({', '.join('?' * len(row))})", row)
        if packed_seal:
            sql.execute(f"INSERT INTO {schema}.seal VALUES (?, ?, ?)", (manifest_id, *packed_seal))


def _migrate_excerpt(manifest: Manifest) -> Manifest:
    """Give an excerpt its own state in place of the prefix. Other manifests stay as they are."""
    if not manifest.version.startswith(_EXCERPT_PREFIX):
        return manifest
    return manifest._replace(
        state="excerpt",
        version=manifest.version.removeprefix(_EXCERPT_PREFIX),
        file_list=manifest.file_list.removeprefix(_EXCERPT_PREFIX),
    )


def _migrate_stamp(
    sql: sqlite3.Connection, manifest: Manifest, read_body: Callable[[int], bytes | None]
) -> Manifest:
    """Update a stamp of release 0.1, which hashed the file list's bytes and not its parsed form."""
    query = (
        "SELECT body.id, lower(hex(sha256)) FROM entry JOIN body ON body.id = entry.body "
        "WHERE manifest = ? AND name = ?"
    )
    for body, old_digest in sql.execute(query, (manifest.id, manifest.file_list_entry)).fetchall():
        if manifest.stamp.startswith(old_digest):
            bodies = {manifest.file_list_entry: read_body(body)}
            with suppress(ParseError):
                new_digest = read_file_list(manifest.file_list_entry, bodies.get).digest
                return manifest._replace(stamp=new_digest + manifest.stamp.removeprefix(old_digest))
    return manifest
