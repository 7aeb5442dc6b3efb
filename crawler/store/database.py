"""The cache's SQLite file: its schema, opening it, transactions, and the wording of its errors.

The file uses a write-ahead log, so that readers and a crawl never block each other. That does not
work across a network file system. Reading works on a read-only disk too.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePath
from time import monotonic
from urllib.parse import quote

from crawler.errors import CacheError, CrawlError
from crawler.store import location

_FILE_NAME = "cache.sqlite"
_BUSY_TIMEOUT_SECONDS = 60

# `graph.pages` holds a row's key. The column's name dates from when the key was a `--pages` mode.
_CONTENT_TABLES = """
CREATE TABLE body (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256 BLOB NOT NULL UNIQUE, crc32 INTEGER NOT NULL, zstd BLOB NOT NULL
);
CREATE TABLE entry (
    manifest INTEGER NOT NULL REFERENCES manifest ON DELETE CASCADE, name TEXT NOT NULL,
    body INTEGER, etag TEXT, last_modified TEXT, PRIMARY KEY (manifest, name)
) WITHOUT ROWID;
CREATE TABLE graph (
    manifest INTEGER NOT NULL REFERENCES manifest ON DELETE CASCADE, pages TEXT NOT NULL,
    body INTEGER NOT NULL, made_by TEXT NOT NULL, details TEXT NOT NULL,
    PRIMARY KEY (manifest, pages)
) WITHOUT ROWID
"""
# The migration creates these two anew, in the schema `main` or `temp`.
_MANIFEST_TABLES = """
CREATE TABLE {schema}.manifest (
    id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL, version TEXT NOT NULL,
    state TEXT NOT NULL, file_list TEXT NOT NULL, stamp TEXT NOT NULL, checked_at REAL NOT NULL,
    succeeded_at REAL, project_number TEXT, generator TEXT
);
CREATE TABLE {schema}.seal (
    manifest INTEGER PRIMARY KEY REFERENCES manifest ON DELETE CASCADE,
    content BLOB NOT NULL, crc32 INTEGER NOT NULL
)
"""


class Database:
    """One connection to the cache's SQLite file, available as `sql`."""

    def __init__(self, folder: Path, *, writable: bool) -> None:
        self.folder = folder
        with self.explaining_errors():
            location.check_marker(folder)
            self.sql = self._open_for_writing() if writable else self._open_for_reading()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn the errors of SQLite and the file system into a `CacheError` that gives advice."""
        try:
            yield
        except OSError as error:
            raise self._unusable_error(error.strerror or str(error)) from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damage_error(str(error)) from error
            raise self._unusable_error(str(error)) from error

    def damage_error(self, cause: str) -> CacheError:
        """Return the error for a file that SQLite cannot make sense of."""
        return CacheError(
            f"The cache's index {self.folder / _FILE_NAME} is damaged ({cause}). "
            "Restore it from a backup, or move it away and crawl again."
        )

    def _unusable_error(self, cause: str) -> CacheError:
        return CacheError(
            f"Cannot use the cache in {self.folder}: {cause}. Check that the folder is writable "
            "and its disk is not full, or choose one on a local disk with --cache-dir."
        )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock for a block. Commit at its end, or roll back if it raises."""
        with self.explaining_errors():
            self._begin_writing()
            with self.sql:
                yield self.sql

    def _begin_writing(self) -> None:
        """Take the write lock. Wait in short spells, since no signal is handled during one."""
        deadline = monotonic() + _BUSY_TIMEOUT_SECONDS
        self.sql.execute("PRAGMA busy_timeout = 100")
        try:
            while not self.sql.in_transaction:
                try:
                    self.sql.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                    if not is_busy or monotonic() > deadline:
                        raise
        finally:
            self.sql.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_SECONDS * 1000}")

    def _connect(self, query: str) -> sqlite3.Connection:
        """Connect with the URI parameters in `query`, and refuse a file of a newer format."""
        sql = sqlite3.connect(
            f"{sqlite_uri(self.folder / _FILE_NAME)}?{query}",
            uri=True,
            timeout=_BUSY_TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=False,  # A reader lends it to the thread that rebuilds a graph.
        )
        # Text that is not UTF-8 must not raise here. The seals' checksums detect it.
        sql.text_factory = partial(str, errors="replace")
        try:
            location.check_format(self.folder, _format_of(sql))
        except (CacheError, sqlite3.Error):
            sql.close()
            raise
        return sql

    def _open_for_writing(self) -> sqlite3.Connection:
        """Connect for writing, after creating the cache or migrating it if need be."""
        from filelock import FileLock

        try:
            location.prepare_folder(self.folder)
        except CrawlError as error:
            raise self._unusable_error(getattr(error.__cause__, "strerror", "")) from error
        # SQLite does not wait for another process while it switches a new file to WAL.
        with FileLock(self.folder / "locks" / "open"):
            sql = self._connect("mode=rwc")
            if _format_of(sql) == 0:
                sql.execute("PRAGMA page_size = 1024")  # Small pages waste less on small bodies.
                sql.execute("PRAGMA journal_mode = WAL")
                _create_tables(sql)
            elif _format_of(sql) == 1:
                self.sql = sql
                with self.transaction():
                    self._migrate("main")
                    sql.execute(f"PRAGMA user_version = {location.FORMAT}")
                location.write_marker(self.folder)
        sql.execute("PRAGMA synchronous = NORMAL")
        sql.execute("PRAGMA foreign_keys = ON")
        return sql

    def _open_for_reading(self) -> sqlite3.Connection:
        """Connect in one lasting transaction, so that a crawl changes nothing under the reader.

        A cache that does not exist reads as an empty one, and is not created.
        """
        if (self.folder / _FILE_NAME).is_file():
            sql = self._connect_for_reading()
            sql.execute("PRAGMA temp_store = MEMORY")
            sql.execute("BEGIN")
            stored_format = _format_of(sql)
            if stored_format == 1:
                self.sql = sql
                self._migrate("temp")
            if stored_format != 0:
                return sql
            sql.close()
        empty = sqlite3.connect(":memory:", isolation_level=None)
        _create_tables(empty)
        return empty

    def _migrate(self, schema: str) -> None:
        from crawler.store.bodies import Bodies
        from crawler.store.migration import migrate_from_format_1

        tables = _MANIFEST_TABLES.format(schema=schema)
        migrate_from_format_1(self.sql, schema, tables, Bodies(self).read)

    def _connect_for_reading(self) -> sqlite3.Connection:
        path, log = self.folder / _FILE_NAME, self.folder / f"{_FILE_NAME}-wal"
        if os.access(self.folder, os.W_OK) and os.access(path, os.W_OK):
            # In this mode SQLite deletes its -wal and -shm files when it is done. On a full disk
            # it cannot create them, so the modes below are tried.
            with suppress(sqlite3.OperationalError):
                return self._connect("mode=rw")
        # `immutable` needs no side files, but ignores any commits that are still in the log.
        return self._connect("mode=ro" if log.exists() and log.stat().st_size else "immutable=1")


def sqlite_uri(path: PurePath) -> str:
    """Return the `file:` URI of a path.

    `Path.as_uri` would make the server of a Windows share the URI's authority, which SQLite
    refuses.
    """
    name = quote(path.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{'' if name.startswith('/') else '/'}{name}"


def _format_of(sql: sqlite3.Connection) -> int:
    """Return a database's format number, which is 0 if it has no tables yet."""
    return int(sql.execute("PRAGMA user_version").fetchone()[0])


def _create_tables(sql: sqlite3.Connection) -> None:
    tables = f"{_CONTENT_TABLES}; {_MANIFEST_TABLES.format(schema='main')}"
    sql.executescript(f"BEGIN; {tables}; PRAGMA user_version = {location.FORMAT}; COMMIT")
