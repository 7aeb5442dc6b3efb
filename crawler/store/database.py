"""The cache's SQLite file: opening it, transactions, and what its failures mean."""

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

DATABASE = "cache.sqlite"
_PATIENCE_SECONDS = 60

_SCHEMA = """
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
_MANIFESTS = """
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
    """One connection, whose errors become `CacheError`s."""

    def __init__(self, folder: Path, *, writable: bool) -> None:
        self.folder = folder
        with self.explaining_errors():
            location.check_marker(folder)
            self.sql = self._open_for_writing() if writable else self._open_for_reading()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unusable(error.strerror or str(error)) from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged(str(error)) from error
            raise self._unusable(str(error)) from error

    def damaged(self, cause: str) -> CacheError:
        return CacheError(
            f"The cache's index {self.folder / DATABASE} is damaged ({cause}). "
            "Restore it from a backup, or move it away and crawl again."
        )

    def _unusable(self, cause: str) -> CacheError:
        return CacheError(
            f"Cannot use the cache in {self.folder}: {cause}. Check that the folder is writable "
            "and its disk is not full, or choose one on a local disk with --cache-dir."
        )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.explaining_errors():
            self._begin_writing()
            with self.sql:
                yield self.sql

    def _begin_writing(self) -> None:
        """Waits for other writers in short spells, since no signal is handled during one."""
        deadline = monotonic() + _PATIENCE_SECONDS
        self.sql.execute("PRAGMA busy_timeout = 100")
        try:
            while not self.sql.in_transaction:
                try:
                    self.sql.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if (
                        error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY
                        or monotonic() > deadline
                    ):
                        raise
        finally:
            self.sql.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")

    def _connect(self, query: str) -> sqlite3.Connection:
        sql = sqlite3.connect(
            f"{sqlite_uri(self.folder / DATABASE)}?{query}",
            uri=True,
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,  # A question waits for a thread that rebuilds its graph.
        )
        sql.text_factory = partial(str, errors="replace")  # The seals name damaged text.
        try:
            location.check_format(self.folder, _format_of(sql))
        except (CacheError, sqlite3.Error):
            sql.close()
            raise
        return sql

    def _open_for_writing(self) -> sqlite3.Connection:
        from filelock import FileLock

        try:
            location.prepare_folder(self.folder)
        except CrawlError as error:
            raise self._unusable(getattr(error.__cause__, "strerror", "")) from error
        # SQLite does not wait for a rival while it switches a new file to WAL.
        with FileLock(self.folder / "locks" / "open"):
            sql = self._connect("mode=rwc")
            if _format_of(sql) == 0:
                sql.execute("PRAGMA page_size = 1024")  # Bodies are small; so is the slack then.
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
        """One snapshot for the reader's whole life, whatever a crawl does meanwhile."""
        if (self.folder / DATABASE).is_file():
            sql = self._connect_to_read()
            sql.execute("PRAGMA temp_store = MEMORY")
            sql.execute("BEGIN")
            if _format_of(sql):
                if _format_of(sql) == 1:
                    self.sql = sql
                    self._migrate("temp")
                return sql
            sql.close()
        empty = sqlite3.connect(":memory:", isolation_level=None)
        _create_tables(empty)
        return empty

    def _migrate(self, schema: str) -> None:
        from crawler.store.bodies import Bodies
        from crawler.store.migration import migrate_from_format_1

        migrate_from_format_1(self.sql, schema, _MANIFESTS.format(schema=schema), Bodies(self).read)

    def _connect_to_read(self) -> sqlite3.Connection:
        path, log = self.folder / DATABASE, self.folder / f"{DATABASE}-wal"
        if os.access(self.folder, os.W_OK) and os.access(path, os.W_OK):
            # Lets SQLite tidy its side files away. On a full disk it cannot even make them.
            with suppress(sqlite3.OperationalError):
                return self._connect("mode=rw")
        return self._connect("mode=ro" if log.exists() and log.stat().st_size else "immutable=1")


def sqlite_uri(path: PurePath) -> str:
    """Not `as_uri()`: that makes a Windows share's server the authority, which SQLite refuses."""
    name = quote(path.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{'' if name.startswith('/') else '/'}{name}"


def _format_of(sql: sqlite3.Connection) -> int:
    return int(sql.execute("PRAGMA user_version").fetchone()[0])


def _create_tables(sql: sqlite3.Connection) -> None:
    tables = f"{_SCHEMA}; {_MANIFESTS.format(schema='main')}"
    sql.executescript(f"BEGIN; {tables}; PRAGMA user_version = {location.FORMAT}; COMMIT")
