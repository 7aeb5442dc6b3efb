"""Brings one library's pages and explorer up to date with the cache, redoing only what changed.

A page is written before the record that names it, and the record before the pages that link to the
page. So a run may be killed at any point: all links resolve, and the next run continues from there.

A release that is pruned from the cache keeps its record and its page, but leaves the explorer.
"""

from contextlib import suppress
from itertools import pairwise, permutations
from uuid import UUID, uuid5

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import diff
from crawler.model.versions import is_release_name, version_order
from crawler.render.explorer.data import changes_part, compared_pairs, version_part
from crawler.render.explorer.page import assemble
from crawler.tracker.builds import TrackedBuild, TrackedBuilds, key_of
from crawler.tracker.folder import LibraryStore, PublishedFolder
from crawler.tracker.html import pages
from crawler.tracker.html.addresses import EXPLORER, INDEX, changes_page, move_page
from crawler.tracker.html.summaries import figures_of, summarise_changes
from crawler.tracker.records import Changes, LibraryRecord, VersionMove, VersionRecord


class LibraryUpdate:
    """One run's work on one library. It updates the record `library` in place.

    In the methods, `known` is a version's record from the last run, or None for a new version.
    """

    def __init__(
        self, folder: PublishedFolder, library: LibraryRecord, builds: TrackedBuilds, now: float
    ) -> None:
        self._folder = folder
        self._library = library
        self._store = LibraryStore(folder, library)
        self._builds = builds
        self._now = now

    def run(self) -> None:
        """Write the pages of new and changed versions, oldest first, and then the explorer."""
        library, versions = self._library, tuple(self._builds.keys)
        explorer = _Explorer(self._builds, self._store, library.title)
        if not self._has(EXPLORER):  # Each release's page links to it, so write a placeholder.
            library.explorer_key = None
            self._store.save_record()
            self._write(EXPLORER, pages.explorer_placeholder(library))
        explorer_is_stale = library.explorer_key != explorer.key
        last_release = None
        for previous, version in zip([None, *versions], versions, strict=False):
            if explorer_is_stale:
                explorer.prepare(previous, version)
            known = library.versions.get(version)
            if is_release_name(version):
                record = self._update_release(version, known, last_release)
                last_release = version
            else:
                record = self._update_moving_version(version, known)
            if record != known:
                library.versions[version] = record
                self._store.save_record()
        if explorer_is_stale:
            self._write(EXPLORER, explorer.page())
            library.explorer_key, library.explorable = explorer.key, versions
        self._forget_deleted_pages()
        self._link_neighbours()
        self._store.save_record()
        moving = [version.key for version in library.ordered if not version.is_release]
        self._store.drop_all_but({*explorer.part_keys, *moving})

    def _update_release(
        self, version: str, known: VersionRecord | None, base: str | None
    ) -> VersionRecord:
        """Compare a release with `base`, the cached one before it, unless its page is current."""
        record = self._current_record(version, known)
        changes = self._if_page_exists(record.changes)
        # A page that compares with a closer release, since pruned from the cache, is kept.
        if base and not (changes and _is_between(base, changes.since, version)):
            # Digests are used because a version's key stays the same if only a body changes.
            key = key_of(self._builds.digests[base], self._builds.digests[version])
            if not changes or changes.key != key:
                found = self._builds.diff(base, version)
                changes = summarise_changes(found, key, changes_page(version))
                neighbours = self._neighbours(version, base)
                self._write(changes.page, pages.release_page(self._library, found, neighbours))
        is_revised = known and _without_key(changes) != _without_key(known.changes)
        return replace(record, changes=changes, revised=self._now if is_revised else record.revised)

    def _update_moving_version(self, version: str, known: VersionRecord | None) -> VersionRecord:
        """Record a move if a version such as `latest` has changed since the last run."""
        record = self._current_record(version, known)
        if known and known.complete and not record.complete:  # A failed fetch is not a move.
            return known
        # The cache holds only the present state, so keep a copy to compare the next state with.
        self._store.read_or_make(record.key, lambda: msgspec.json.encode(self._builds.get(version)))
        if known and known.key != record.key:
            self._record_move(known, record)
        return record

    def _record_move(self, old: VersionRecord, new: VersionRecord) -> None:
        """Add a move with its page if the includes, public code or project number differ."""
        found = None
        with suppress(msgspec.DecodeError):  # The copy of the old state is missing or damaged.
            before = msgspec.json.decode(self._store.read(old.key) or b"", type=TrackedBuild)
            after = self._builds.get(new.name)
            texts = None
            if before.texts is not None and after.texts is not None:
                texts = before.texts, after.texts
            found = diff(before.graph, after.graph, names=(before.names, after.names), texts=texts)
        differs = found.has_changes if found else old.figures.files != new.figures.files
        if not differs and old.project_number == new.project_number:
            return
        move = VersionMove(
            id=str(uuid5(UUID(self._library.id), f"{len(self._library.moves)} {new.key}")),
            version=new.name,
            seen=self._now,
            old_number=old.project_number,
            new_number=new.project_number,
            changes=None,
        )
        if found is not None:
            changes = summarise_changes(found, new.key, move_page(move.id))
            self._write(changes.page, pages.move_page(self._library, found, move))
            move = replace(move, changes=changes)
        self._library.moves.append(move)

    def _current_record(self, version: str, known: VersionRecord | None) -> VersionRecord:
        """Return `known` if the version is unchanged, or else a record with fresh figures."""
        key = self._builds.keys[version]
        if known and known.key == key:
            return known
        graph = self._builds.get(version).graph
        number = graph.versions[0].project_number
        # A `latest` that is only another name for a release gets no entry in the feed.
        in_feed = is_release_name(version) or not self._is_number_of_a_release(number)
        return VersionRecord(
            name=version,
            key=key,
            project_number=number,
            complete=graph.complete,
            first_seen=known.first_seen if known else self._now,
            revised=known.revised if known else self._now,
            in_feed=known.in_feed if known else in_feed,
            figures=figures_of(graph),
            changes=known.changes if known else None,
            first_number=(known.first_number or known.project_number) if known else number,
        )

    def _is_number_of_a_release(self, number: str | None) -> bool:
        releases = (name.removeprefix("v") for name in self._builds.keys if is_release_name(name))
        return number is not None and number.removeprefix("v") in releases

    def _neighbours(self, version: str, base: str) -> pages.Neighbours:
        """Return the releases before and after `version`, as far as their pages exist."""
        base_of = {
            release.name: release.changes.since
            for release in self._library.releases
            if release.changes and self._has(release.changes.page)
        }
        following = next((name for name, since in base_of.items() if since == version), None)
        return pages.Neighbours(base if base in base_of else None, following)

    def _link_neighbours(self) -> None:
        """Update the links between the release pages in place, which needs no new comparison."""
        for release in self._library.releases:
            if changes := release.changes:
                page = self._folder.read(f"{self._library.folder}/{changes.page}")
                updated = pages.with_neighbours(page, self._neighbours(release.name, changes.since))
                if updated != page:
                    self._write(changes.page, updated)

    def _forget_deleted_pages(self) -> None:
        """Stop linking to the pages that were deleted, and that the cache could not restore."""
        library = self._library
        for name, version in library.versions.items():
            library.versions[name] = replace(version, changes=self._if_page_exists(version.changes))
        library.moves = [replace(m, changes=self._if_page_exists(m.changes)) for m in library.moves]

    def _if_page_exists(self, changes: Changes | None) -> Changes | None:
        return changes if changes and self._has(changes.page) else None

    def _has(self, page: str) -> bool:
        return self._folder.has(f"{self._library.folder}/{page}")

    def _write(self, page: str, text: str) -> None:
        self._folder.write(f"{self._library.folder}/{page}", text)


class _Explorer:
    """Builds a library's explorer from stored parts, so that a new release costs only its own."""

    def __init__(self, builds: TrackedBuilds, store: LibraryStore, title: str) -> None:
        self._builds = builds
        self._store = store
        self._title = title
        keys = builds.keys
        self._versions = {version: key_of("part", key) for version, key in keys.items()}
        self._pairs = {(a, b): key_of("part", keys[a], keys[b]) for a, b in permutations(keys, 2)}
        self.part_keys = [*self._versions.values(), *self._pairs.values()]
        self.key = key_of(title, *self._versions.values())

    def prepare(self, previous: str | None, version: str) -> None:
        """Store the parts for one more version, while it and the previous one are in memory."""
        self._version_part(version)
        if previous is not None:
            self._changes_part(previous, version)

    def page(self) -> str:
        versions = {version: self._version_part(version) for version in self._versions}
        changes = {pair: self._changes_part(*pair) for pair in compared_pairs(versions)}
        releases = pairwise(filter(is_release_name, versions))
        links = {(old, new): changes_page(new) for old, new in releases}
        return assemble(versions, changes, title=self._title, home=INDEX, release_pages=links)

    def _version_part(self, version: str) -> bytes:
        def make() -> bytes:
            build = self._builds.get(version)
            return version_part(build.graph, build.names, public=True)

        return self._store.read_or_make(self._versions[version], make)

    def _changes_part(self, old: str, new: str) -> bytes:
        return self._store.read_or_make(
            self._pairs[old, new], lambda: changes_part(self._builds.compare(old, new))
        )


def _is_between(first: str, middle: str, last: str) -> bool:
    return version_order(first) < version_order(middle) < version_order(last)


def _without_key(changes: Changes | None) -> Changes | None:
    return replace(changes, key="") if changes else None
