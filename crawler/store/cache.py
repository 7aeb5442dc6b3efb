"""Manifests: which resources a version is made of, and the graphs derived from them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from crawler.store.bodies import Bodies, is_sound
from crawler.store.database import Database
from crawler.store.location import cache_folder


class Manifest(NamedTuple):
    """A version has at most one published manifest, and one `pending` while it is crawled."""

    id: int
    site: str
    version: str
    state: Literal["pending", "partial", "complete"]
    file_list: str
    """The file list's name below the site. Entries are named from its folder."""
    stamp: str
    """Identifies the deploy that the entries were fetched from."""
    checked_at: float
    succeeded_at: float | None
    project_number: str | None
    generator: str | None

    @property
    def folder(self) -> str:
        return self.file_list[: self.file_list.rfind("/") + 1]

    @property
    def list_entry(self) -> str:
        return self.file_list.removeprefix(self.folder)


class Entry(NamedTuple):
    body: int | None
    """None records that the site has no such resource."""
    etag: str | None
    last_modified: str | None


class Record(NamedTuple):
    """An entry on its way into the cache."""

    content: bytes | None
    etag: str | None = None
    last_modified: str | None = None


class StoredGraph(NamedTuple):
    body: int
    made_by: str
    details: str


class Cache:
    def __init__(self, folder: str | Path | None = None, *, writable: bool = False) -> None:
        self.folder = cache_folder(folder)
        self.database = Database(self.folder, writable=writable)
        self.bodies = Bodies(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.sql.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.database.explaining_errors():
            return self.database.sql.execute(query, parameters).fetchall()

    def manifests(self) -> list[Manifest]:
        return [Manifest(*row) for row in self.rows("SELECT * FROM manifest ORDER BY id")]

    def published_and_pending(
        self, site: str, version: str
    ) -> tuple[Manifest | None, Manifest | None]:
        rows = self.rows("SELECT * FROM manifest WHERE site = ? AND version = ?", site, version)
        found = {manifest.state == "pending": manifest for manifest in map(Manifest._make, rows)}
        return found.get(False), found.get(True)

    def published(self, site: str, version: str) -> Manifest | None:
        return self.published_and_pending(site, version)[0]

    def published_versions(self, site: str) -> list[str]:
        query = "SELECT version FROM manifest WHERE site = ? AND state != 'pending' ORDER BY id"
        return [row[0] for row in self.rows(query, site)]

    def entries(self, manifest: Manifest) -> dict[str, Entry]:
        query = "SELECT name, body, etag, last_modified FROM entry WHERE manifest = ?"
        return {row[0]: Entry(*row[1:]) for row in self.rows(query, manifest.id)}

    def graphs(self, manifest: Manifest) -> dict[str, StoredGraph]:
        """The manifest's graphs, by the --pages mode that made them."""
        query = "SELECT pages, body, made_by, details FROM graph WHERE manifest = ?"
        return {row[0]: StoredGraph(*row[1:]) for row in self.rows(query, manifest.id)}

    def damaged_entries(self, manifest: Manifest) -> list[str]:
        query = (
            "SELECT name, sha256, crc32, CAST(zstd AS BLOB) FROM entry LEFT JOIN body "
            "ON body.id = entry.body WHERE manifest = ? AND entry.body NOT NULL"
        )
        with self.database.explaining_errors():
            rows = self.database.sql.execute(query, (manifest.id,))
            return [name for name, *stored in rows if not is_sound(*stored)]

    def drop_damaged_entries(self, manifest: Manifest) -> None:
        names = [(manifest.id, name) for name in self.damaged_entries(manifest)]
        with self.database.transaction() as sql:
            sql.executemany("DELETE FROM entry WHERE manifest = ? AND name = ?", names)

    def begin(
        self, draft: Manifest, entries_of: Manifest | None, graphs_of: Manifest | None
    ) -> Manifest:
        """Start a pending manifest in place of any other, with what still holds of older ones."""
        with self.database.transaction() as sql:
            new = sql.execute(
                "INSERT INTO manifest VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", draft[1:]
            ).lastrowid
            for older, table, columns in (
                (entries_of, "entry", "name, body, etag, last_modified"),
                (graphs_of, "graph", "pages, body, made_by, details"),
            ):
                sql.execute(
                    f"INSERT INTO {table} SELECT ?, {columns} FROM {table} WHERE manifest = ?",
                    (new, older and older.id),
                )
            sql.execute(
                "DELETE FROM manifest WHERE site = ? AND version = ? AND state = 'pending' "
                "AND id != ?",
                (draft.site, draft.version, new),
            )
        return draft._replace(id=new or 0)

    def record(self, manifest: Manifest, records: Mapping[str, Record]) -> None:
        with self.database.transaction() as sql:
            for name, (content, *validators) in records.items():
                body = None if content is None else self.bodies.write(content)
                values = (manifest.id, name, body, *validators)
                sql.execute("REPLACE INTO entry VALUES (?, ?, ?, ?, ?)", values)

    def publish(
        self, manifest: Manifest, pages: str, graph: bytes, made_by: str, details: str
    ) -> None:
        """Make a pending manifest its version's only one, in the state that it names."""
        with self.database.transaction() as sql:
            sql.execute(
                "DELETE FROM manifest WHERE site = ? AND version = ? AND id != ?",
                (manifest.site, manifest.version, manifest.id),
            )
            sql.execute(
                "UPDATE manifest SET state = ?, succeeded_at = ? WHERE id = ?",
                (manifest.state, manifest.succeeded_at, manifest.id),
            )
            values = (manifest.id, pages, self.bodies.write(graph), made_by, details)
            sql.execute("REPLACE INTO graph VALUES (?, ?, ?, ?, ?)", values)
            self.bodies.delete_unused()

    def note_success(self, manifest: Manifest, time: float) -> None:
        with self.database.transaction() as sql:
            sql.execute("UPDATE manifest SET succeeded_at = ? WHERE id = ?", (time, manifest.id))

    def delete(self, manifests: Iterable[Manifest]) -> None:
        with self.database.transaction() as sql:
            sql.executemany("DELETE FROM manifest WHERE id = ?", [(m.id,) for m in manifests])
            self.bodies.delete_unused()

    def compact(self) -> None:
        """Give freed space back to the disk."""
        self.rows("VACUUM")

    def check_index(self) -> None:
        problems = [row[0] for row in self.rows("PRAGMA integrity_check(1)")]
        if problems != ["ok"]:
            raise self.database.damaged(" ".join(problems[0].split()))

    def stored_size(self, manifest: Manifest) -> int:
        """Bytes that the manifest's bodies take, shared ones included."""
        query = (
            "SELECT total(length(zstd)) FROM body WHERE id IN (SELECT body FROM entry "
            "WHERE manifest = ? UNION SELECT body FROM graph WHERE manifest = ?)"
        )
        return int(self.rows(query, manifest.id, manifest.id)[0][0])
