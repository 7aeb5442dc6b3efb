"""The cache's manifests: which resources each version has, and the graphs derived from them.

A crawl calls `begin` for a pending manifest, `record` as resources arrive, and `end` to publish the
manifest in one transaction. The methods of `Cache` come in three groups: reading, writing and
upkeep. The functions after the class interpret what was derived from a manifest.

Any stored value may be damaged, even in its type. So queries cast their columns, and rows are
checked against their manifest's seal.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from crawler.model.options import Depth
from crawler.release import VERSION
from crawler.store.bodies import Bodies, passes_crc
from crawler.store.database import Database
from crawler.store.location import cache_folder
from crawler.store.rows import (
    COLUMNS,
    Derived,
    Manifest,
    ManifestEntry,
    Record,
    Seal,
    StoredGraph,
    checksum,
    pack_seal,
    recover_manifest,
    unpack_seal,
)

NAMES_KEY = "names"
"""The key of a version's `Names` in the `graph` table. A graph's key is its `Depth.key`."""

_PLACEHOLDERS = ", ".join("?" * len(COLUMNS))


class Cache:
    """An open cache, to be used in a `with` block.

    A read-only instance sees the cache as it was when it was opened, whatever a crawl does
    meanwhile. A `writable` one sees the latest state.
    """

    def __init__(self, folder: str | Path | None = None, *, writable: bool = False) -> None:
        self.folder = cache_folder(folder)
        self.database = Database(self.folder, writable=writable)
        self.bodies = Bodies(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.sql.close()

    # Reading

    def manifests(self, *, with_excerpts: bool = False) -> list[Manifest]:
        """Return all manifests. Excerpts are left out by default, lest one pass for a version."""
        found = (manifest for _, manifest in self.manifest_rows() if manifest)
        return [manifest for manifest in found if with_excerpts or manifest.state != "excerpt"]

    def manifest_rows(self) -> list[tuple[tuple[Any, ...], Manifest | None]]:
        """Return each raw row of `manifest` with what it should say, or None if that is lost."""
        rows = self._query("SELECT * FROM manifest ORDER BY id")
        return [(row, recover_manifest(row, self.seal(manifest_id=row[0]))) for row in rows]

    def published_and_pending(
        self, site: str, version: str
    ) -> tuple[Manifest | None, Manifest | None]:
        """Return a version's published manifest and its pending one. Either may be None."""
        published = pending = None
        for manifest in self._manifests_of(site, version):
            if manifest.state == "pending":
                pending = manifest
            else:
                published = manifest
        return published, pending

    def published(self, site: str, version: str) -> Manifest | None:
        published, _ = self.published_and_pending(site, version)
        return published

    def published_versions(self, site: str) -> list[str]:
        return [m.version for m in self.manifests() if m.site == site and m.state != "pending"]

    def excerpt(self, site: str, version: str) -> Manifest | None:
        excerpts = self._manifests_in_state(site, version, "excerpt")
        return excerpts[0] if excerpts else None

    def entries(self, manifest: Manifest) -> dict[str, ManifestEntry]:
        """Return a manifest's resources by name, unchecked. See `has_intact_entries`."""
        query = (
            "SELECT CAST(name AS TEXT), CAST(body AS INTEGER), CAST(etag AS TEXT), "
            "CAST(last_modified AS TEXT) FROM entry WHERE manifest = ?"
        )
        return {
            name or "": ManifestEntry(body, etag, last_modified)
            for name, body, etag, last_modified in self._query(query, manifest.id)
        }

    def graphs(self, manifest: Manifest) -> dict[str, StoredGraph | None]:
        """Return the rows derived from a manifest, by key. None marks a damaged or lost row."""
        query = "SELECT CAST(pages AS TEXT), body, made_by, details FROM graph WHERE manifest = ?"
        found = {key or "": StoredGraph(*rest) for key, *rest in self._query(query, manifest.id)}
        seal = self.seal(manifest.id)
        if seal is None:
            return dict(found)
        checked: dict[str, StoredGraph | None] = {}
        for key, crc in seal.graphs.items():
            stored = found.get(key)
            checked[key] = stored if stored and checksum(stored) == crc else None
        return checked

    def seal(self, manifest_id: int) -> Seal | None:
        """Return a manifest's seal, or None if the seal is missing or damaged."""
        query = "SELECT CAST(content AS BLOB), crc32 FROM seal WHERE manifest = ?"
        rows = self._query(query, manifest_id)
        return unpack_seal(*rows[0]) if rows else None

    def has_intact_entries(self, manifest: Manifest) -> bool:
        """Whether a manifest's `entry` rows are as they were written.

        Without a checksum, all that can be checked is that a published manifest has its file list.
        """
        seal, entries = self.seal(manifest.id), self.entries(manifest)
        if seal and seal.entries is not None:
            return seal.entries == _entries_checksum(entries)
        return not manifest.is_published or manifest.file_list_entry in entries

    def damaged_bodies(self, manifest: Manifest) -> list[str]:
        """Return the names of a manifest's resources whose bodies are lost or fail their CRC-32."""
        query = (
            "SELECT name, sha256, crc32, CAST(zstd AS BLOB) FROM entry LEFT JOIN body "
            "ON body.id = entry.body WHERE manifest = ? AND entry.body NOT NULL"
        )
        with self.database.explaining_errors():
            rows = self.database.sql.execute(query, (manifest.id,))
            return [name for name, *stored in rows if not passes_crc(*stored)]

    def _manifests_of(self, site: str, version: str) -> list[Manifest]:
        return [m for m in self.manifests() if (m.site, m.version) == (site, version)]

    def _manifests_in_state(self, site: str, version: str, state: str) -> list[Manifest]:
        manifests = self.manifests(with_excerpts=True)
        return [m for m in manifests if (m.site, m.version, m.state) == (site, version, state)]

    def _query(self, query: str, *parameters: object) -> list[Any]:
        with self.database.explaining_errors():
            return self.database.sql.execute(query, parameters).fetchall()

    # Writing

    def begin(self, draft: Manifest, entries: Mapping[str, ManifestEntry]) -> Manifest:
        """Store a new pending manifest or excerpt, and return it with its id.

        It replaces the version's earlier manifest in the same state. `entries` are the resources
        of earlier crawls that are still valid.
        """
        with self.database.transaction() as sql:
            self._delete(self._manifests_in_state(draft.site, draft.version, draft.state))
            _, *columns = draft.row  # SQLite chooses the id.
            cursor = sql.execute(f"INSERT INTO manifest VALUES ({_PLACEHOLDERS})", (None, *columns))
            manifest = draft._replace(id=cursor.lastrowid or 0)
            rows = ((manifest.id, name, *entry) for name, entry in entries.items())
            sql.executemany("INSERT INTO entry VALUES (?, ?, ?, ?, ?)", rows)
            self._write_seal(Seal(manifest))
        return manifest

    def record(self, manifest: Manifest, records: Mapping[str, Record]) -> None:
        """Add resources to an unpublished manifest, and save the manifest's flags with them."""
        with self.database.transaction() as sql:
            for name, (content, *validators) in records.items():
                body = None if content is None else self.bodies.write(content)
                values = (manifest.id, name, body, *validators)
                sql.execute("REPLACE INTO entry VALUES (?, ?, ?, ?, ?)", values)
            self._write_seal(Seal(manifest))

    def end(self, manifest: Manifest, derived: Mapping[str, Derived]) -> None:
        """Save a manifest as its crawl left it, with a checksum of its entries.

        If its state is a published one, it replaces the version's other manifests, except for an
        excerpt, and `derived` is stored with it.
        """
        with self.database.transaction():
            self._write_row(manifest)
            seal = Seal(manifest, _entries_checksum(self.entries(manifest)))
            if not manifest.is_published:
                self._write_seal(seal)
                return
            same_version = self._manifests_of(manifest.site, manifest.version)
            self._delete(other for other in same_version if other.id != manifest.id)
            self._write_derived(seal, derived)

    def add_derived(self, manifest: Manifest, derived: Mapping[str, Derived]) -> None:
        """Store more graphs or names for a published manifest, unless a crawl has replaced it."""
        with self.database.transaction():
            current = next((m for m in self.manifests() if m.id == manifest.id), None)
            if current is None:
                return
            checksums = {key: checksum(row) for key, row in self.graphs(current).items()}
            self._write_derived(self.seal(current.id) or Seal(current, None, checksums), derived)

    def note_success(self, manifest: Manifest, time: float) -> None:
        """Record the time at which a crawl found a published manifest to be up to date."""
        manifest = manifest._replace(succeeded_at=time)
        with self.database.transaction():
            self._write_row(manifest)
            if seal := self.seal(manifest.id):
                self._write_seal(replace(seal, manifest=manifest))

    def delete(self, manifests: Iterable[Manifest]) -> None:
        """Delete manifests, with their rows and the bodies that nothing else uses."""
        with self.database.transaction():
            self._delete(manifests)
            self.bodies.delete_unused()

    def _delete(self, manifests: Iterable[Manifest]) -> None:
        ids = [(manifest.id,) for manifest in manifests]
        self.database.sql.executemany("DELETE FROM manifest WHERE id = ?", ids)

    def _write_derived(self, seal: Seal, derived: Mapping[str, Derived]) -> None:
        """Store `derived`, and then `seal` with the checksums of the new rows added."""
        checksums = dict(seal.graphs)
        for key, (content, details) in derived.items():
            stored = StoredGraph(self.bodies.write(content), VERSION, details)
            values = (seal.manifest.id, key, *stored)
            self.database.sql.execute("REPLACE INTO graph VALUES (?, ?, ?, ?, ?)", values)
            checksums[key] = checksum(stored)
        self._write_seal(replace(seal, graphs=checksums))
        self.bodies.delete_unused()

    def _write_row(self, manifest: Manifest) -> None:
        statement = f"UPDATE manifest SET ({', '.join(COLUMNS)}) = ({_PLACEHOLDERS}) WHERE id = ?"
        self.database.sql.execute(statement, (*manifest.row, manifest.id))

    def _write_seal(self, seal: Seal) -> None:
        values = (seal.manifest.id, *pack_seal(seal))
        self.database.sql.execute("REPLACE INTO seal VALUES (?, ?, ?)", values)

    # Upkeep

    def repair_manifests(self) -> None:
        """Restore damaged `manifest` rows from their seals, and delete those beyond repair."""
        if all(manifest and row == manifest.row for row, manifest in self.manifest_rows()):
            return
        with self.database.transaction() as sql:
            for (manifest_id, *_), manifest in self.manifest_rows():
                if manifest is None:
                    sql.execute("DELETE FROM manifest WHERE id = ?", (manifest_id,))
                else:
                    self._write_row(manifest)

    def has_damaged_seal(self, manifest: Manifest) -> bool:
        """Whether a manifest has a seal that cannot be read. Having none is not damage."""
        rows = self._query("SELECT 1 FROM seal WHERE manifest = ?", manifest.id)
        return bool(rows) and self.seal(manifest.id) is None

    def check_structure(self) -> None:
        """Raise `CacheError` if SQLite's own structures are damaged. Seals find bad values."""
        self._query("PRAGMA ignore_check_constraints = ON")
        problems = [row[0] for row in self._query("PRAGMA integrity_check(1)")]
        if problems != ["ok"]:
            raise self.database.damage_error(" ".join(problems[0].split()))

    def stored_size(self, manifest: Manifest) -> int:
        """Return the bytes that a manifest's bodies take, counting those that it shares."""
        query = (
            "SELECT total(length(zstd)) FROM body WHERE id IN (SELECT body FROM entry "
            "WHERE manifest = ? UNION SELECT body FROM graph WHERE manifest = ?)"
        )
        [(total,)] = self._query(query, manifest.id, manifest.id)
        return int(total)

    def compact(self) -> None:
        """Give freed space back to the disk."""
        self._query("VACUUM")


def stored_depths(cache: Cache, manifest: Manifest) -> list[Depth]:
    """Return the depths at which a manifest has a graph, the deepest last."""
    depths = filter(None, map(Depth.from_key, cache.graphs(manifest)))
    return sorted(depths, key=lambda depth: depth.rank)


def read_derived(cache: Cache, manifest: Manifest, key: str) -> Derived | None:
    """Return the graph or the names that are stored under `key`.

    Return None if they are missing or damaged, or if another release of doxycrawl made them, since
    its results may differ.
    """
    stored = cache.graphs(manifest).get(key)
    if stored is None or stored.made_by != VERSION:
        return None
    content = cache.bodies.read(stored.body)
    return None if content is None else Derived(content, stored.details)


def has_all_listings(cache: Cache, manifest: Manifest) -> bool:
    """Whether another crawl of a manifest's version would find no further listing."""
    depths = stored_depths(cache, manifest)
    asked_for_all = manifest.reads_listings or any(depth.listings == "all" for depth in depths)
    return asked_for_all and manifest.state == "complete"


def _entries_checksum(entries: Mapping[str, ManifestEntry]) -> int:
    return checksum([(name, *entries[name]) for name in sorted(entries)])
