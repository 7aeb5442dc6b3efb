"""Manifests: which resources a version is made of, and the graphs derived from them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from crawler.model.options import Depth
from crawler.release import VERSION
from crawler.store.bodies import Bodies, is_sound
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
    manifest_of,
    pack_seal,
    unpack_seal,
)

_SLOTS = ", ".join("?" * len(COLUMNS))


class Cache:
    """A reader sees one snapshot for its whole life; a writer, the latest state."""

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

    def manifest_rows(self) -> list[tuple[tuple[Any, ...], Manifest | None]]:
        """Each row as it stands, and as it should."""
        rows = self.rows("SELECT * FROM manifest ORDER BY id")
        return [(row, manifest_of(row, self.seal(row[0]))) for row in rows]

    def manifests(self, *, with_excerpts: bool = False) -> list[Manifest]:
        """An excerpt must never pass for a version, so only those who ask for it see it."""
        found = (manifest for _, manifest in self.manifest_rows() if manifest)
        return [manifest for manifest in found if with_excerpts or manifest.state != "excerpt"]

    def excerpt(self, site: str, version: str) -> Manifest | None:
        return next(iter(self._in_state(site, version, "excerpt")), None)

    def _in_state(self, site: str, version: str, state: str) -> list[Manifest]:
        manifests = self.manifests(with_excerpts=True)
        return [m for m in manifests if (m.site, m.version, m.state) == (site, version, state)]

    def seal(self, manifest_id: int) -> Seal | None:
        query = "SELECT CAST(content AS BLOB), crc32 FROM seal WHERE manifest = ?"
        return next((unpack_seal(*row) for row in self.rows(query, manifest_id)), None)

    def has_damaged_seal(self, manifest: Manifest) -> bool:
        rows = self.rows("SELECT 1 FROM seal WHERE manifest = ?", manifest.id)
        return bool(rows) and self.seal(manifest.id) is None

    def published_and_pending(
        self, site: str, version: str
    ) -> tuple[Manifest | None, Manifest | None]:
        found = {manifest.state == "pending": manifest for manifest in self._of(site, version)}
        return found.get(False), found.get(True)

    def _of(self, site: str, version: str) -> list[Manifest]:
        return [m for m in self.manifests() if (m.site, m.version) == (site, version)]

    def published(self, site: str, version: str) -> Manifest | None:
        return self.published_and_pending(site, version)[0]

    def published_versions(self, site: str) -> list[str]:
        return [m.version for m in self.manifests() if m.site == site and m.state != "pending"]

    def entries(self, manifest: Manifest) -> dict[str, ManifestEntry]:
        query = (
            "SELECT CAST(name AS TEXT), CAST(body AS INTEGER), CAST(etag AS TEXT), "
            "CAST(last_modified AS TEXT) FROM entry WHERE manifest = ?"
        )
        return {row[0] or "": ManifestEntry(*row[1:]) for row in self.rows(query, manifest.id)}

    def has_sound_entries(self, manifest: Manifest) -> bool:
        """Whether the rows that name its resources are as they were written."""
        seal, entries = self.seal(manifest.id), self.entries(manifest)
        if seal and seal.entries is not None:
            return seal.entries == _entries_checksum(entries)
        return not manifest.is_published or manifest.list_entry in entries

    def graphs(self, manifest: Manifest) -> dict[str, StoredGraph | None]:
        """What was derived from the manifest, by key. None stands for a damaged row."""
        query = "SELECT CAST(pages AS TEXT), body, made_by, details FROM graph WHERE manifest = ?"
        found = {row[0] or "": StoredGraph(*row[1:]) for row in self.rows(query, manifest.id)}
        seal = self.seal(manifest.id)
        if seal is None:
            return dict(found)
        return {
            key: stored if (stored := found.get(key)) and checksum(stored) == crc else None
            for key, crc in seal.graphs.items()
        }

    def damaged_bodies(self, manifest: Manifest) -> list[str]:
        """The entries whose bodies fail a quick check."""
        query = (
            "SELECT name, sha256, crc32, CAST(zstd AS BLOB) FROM entry LEFT JOIN body "
            "ON body.id = entry.body WHERE manifest = ? AND entry.body NOT NULL"
        )
        with self.database.explaining_errors():
            rows = self.database.sql.execute(query, (manifest.id,))
            return [name for name, *stored in rows if not is_sound(*stored)]

    def mend_manifests(self) -> None:
        """Restore damaged rows from their seals, and drop those that nothing can restore."""
        if all(m and row == m.row for row, m in self.manifest_rows()):
            return
        with self.database.transaction() as sql:
            for row, manifest in self.manifest_rows():
                if manifest is None:
                    sql.execute("DELETE FROM manifest WHERE id = ?", row[:1])
                else:
                    self._write_row(manifest)

    def begin(self, draft: Manifest, entries: Mapping[str, ManifestEntry]) -> Manifest:
        """Start a pending manifest or an excerpt anew, with the entries that still hold."""
        with self.database.transaction() as sql:
            self._delete(self._in_state(draft.site, draft.version, draft.state))
            values = (None, *draft.row[1:])
            new = sql.execute(f"INSERT INTO manifest VALUES ({_SLOTS})", values).lastrowid or 0
            rows = ((new, name, *entry) for name, entry in entries.items())
            sql.executemany("INSERT INTO entry VALUES (?, ?, ?, ?, ?)", rows)
            manifest = draft._replace(id=new)
            self._write_seal(Seal(manifest))
        return manifest

    def record(self, manifest: Manifest, records: Mapping[str, Record]) -> None:
        """Add entries to a manifest that is not published, and store its flags with them."""
        with self.database.transaction() as sql:
            for name, (content, *validators) in records.items():
                body = None if content is None else self.bodies.write(content)
                values = (manifest.id, name, body, *validators)
                sql.execute("REPLACE INTO entry VALUES (?, ?, ?, ?, ?)", values)
            self._write_seal(Seal(manifest))

    def end(self, manifest: Manifest, derived: Mapping[str, Derived]) -> None:
        """Close a crawl. A manifest that is published replaces the last, and the pending."""
        with self.database.transaction():
            self._write_row(manifest)
            seal = Seal(manifest, _entries_checksum(self.entries(manifest)))
            if not manifest.is_published:
                self._write_seal(seal)
                return
            self._delete(
                m for m in self._of(manifest.site, manifest.version) if m.id != manifest.id
            )
            self._write_derived(seal, derived)

    def add_derived(self, manifest: Manifest, derived: Mapping[str, Derived]) -> None:
        """Store more of what a published manifest gives, unless a crawl has replaced it."""
        with self.database.transaction():
            for current in (m for m in self.manifests() if m.id == manifest.id):
                graphs = {key: checksum(row) for key, row in self.graphs(current).items()}
                self._write_derived(self.seal(current.id) or Seal(current, None, graphs), derived)

    def _write_derived(self, seal: Seal, derived: Mapping[str, Derived]) -> None:
        checksums = dict(seal.graphs)
        for key, (content, details) in derived.items():
            stored = StoredGraph(self.bodies.write(content), VERSION, details)
            values = (seal.manifest.id, key, *stored)
            self.database.sql.execute("REPLACE INTO graph VALUES (?, ?, ?, ?, ?)", values)
            checksums[key] = checksum(stored)
        self._write_seal(replace(seal, graphs=checksums))
        self.bodies.delete_unused()

    def note_success(self, manifest: Manifest, time: float) -> None:
        manifest = manifest._replace(succeeded_at=time)
        with self.database.transaction():
            self._write_row(manifest)
            if seal := self.seal(manifest.id):
                self._write_seal(replace(seal, manifest=manifest))

    def _write_row(self, manifest: Manifest) -> None:
        statement = f"UPDATE manifest SET ({', '.join(COLUMNS)}) = ({_SLOTS}) WHERE id = ?"
        self.database.sql.execute(statement, (*manifest.row, manifest.id))

    def _write_seal(self, seal: Seal) -> None:
        values = (seal.manifest.id, *pack_seal(seal))
        self.database.sql.execute("REPLACE INTO seal VALUES (?, ?, ?)", values)

    def delete(self, manifests: Iterable[Manifest]) -> None:
        with self.database.transaction():
            self._delete(manifests)
            self.bodies.delete_unused()

    def _delete(self, manifests: Iterable[Manifest]) -> None:
        ids = [(manifest.id,) for manifest in manifests]
        self.database.sql.executemany("DELETE FROM manifest WHERE id = ?", ids)

    def compact(self) -> None:
        """Give freed space back to the disk."""
        self.rows("VACUUM")

    def check_structure(self) -> None:
        """Raises if SQLite's own structures are damaged. Bad values are for the seals to find."""
        self.rows("PRAGMA ignore_check_constraints = ON")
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


def _entries_checksum(entries: Mapping[str, ManifestEntry]) -> int:
    return checksum([(name, *entries[name]) for name in sorted(entries)])


NAMES_KEY = "names"


def stored_depths(cache: Cache, manifest: Manifest) -> list[Depth]:
    """How deep the crawls of a manifest went, the deepest last."""
    depths = filter(None, map(Depth.of_key, cache.graphs(manifest)))
    return sorted(depths, key=lambda depth: depth.rank)


def read_derived(cache: Cache, manifest: Manifest, key: str) -> Derived | None:
    """None if it is missing or damaged, or if another release made it."""
    stored = cache.graphs(manifest).get(key)
    if stored is None or stored.made_by != VERSION:
        return None
    content = cache.bodies.read(stored.body)
    return None if content is None else Derived(content, stored.details)


def has_all_listings(cache: Cache, manifest: Manifest) -> bool:
    """Whether another crawl of the same site would find no further listing."""
    depths = stored_depths(cache, manifest)
    has_asked = manifest.reads_listings or any(depth.listings == "all" for depth in depths)
    return has_asked and manifest.state == "complete"
