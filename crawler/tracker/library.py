"""Brings one library's pages and explorer in step with the cache, redoing nothing that holds."""

from contextlib import suppress
from functools import partial
from itertools import pairwise, permutations
from uuid import UUID, uuid5

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import diff
from crawler.analysis.compare.result import Diff
from crawler.model.versions import is_numbered, version_order
from crawler.render.explorer.data import changes_part, compared_pairs, version_part
from crawler.render.explorer.page import assemble
from crawler.tracker.builds import TrackedBuild, TrackedBuilds, key_of
from crawler.tracker.folder import LibraryStore, PublishedFolder
from crawler.tracker.html import addresses, pages
from crawler.tracker.html.addresses import INDEX, changes_page
from crawler.tracker.html.records import Changes, LibraryRecord, NameMove, VersionRecord
from crawler.tracker.html.summaries import changes_in_brief, figures_of


class Explorer:
    """Parts are kept between runs, so a new release costs only its own."""

    def __init__(self, builds: TrackedBuilds, store: LibraryStore, title: str) -> None:
        self._builds = builds
        self._store = store
        self._title = title
        keys = builds.keys
        self._versions = {version: key_of("part", key) for version, key in keys.items()}
        self._pairs = {(a, b): key_of("part", keys[a], keys[b]) for a, b in permutations(keys, 2)}
        self.part_keys = [*self._versions.values(), *self._pairs.values()]
        self.key = key_of(title, *self._versions.values())

    def prepare(self, old: str | None, new: str) -> None:
        """Keeps the parts for one more version, while it and the one before are in memory."""
        self._store.keep(self._versions[new], partial(self._version_part, new))
        if old is not None:
            self._changes_part(old, new)

    def page(self) -> str:
        versions = {
            version: self._store.keep(key, partial(self._version_part, version))
            for version, key in self._versions.items()
        }
        changes = {pair: self._changes_part(*pair) for pair in compared_pairs(versions)}
        releases = pairwise(filter(is_numbered, versions))
        pages = {(old, new): changes_page(new) for old, new in releases}
        return assemble(versions, changes, title=self._title, home=INDEX, release_pages=pages)

    def _version_part(self, version: str) -> bytes:
        build = self._builds.get(version)
        return version_part(build.graph, build.names, public=True)

    def _changes_part(self, old: str, new: str) -> bytes:
        return self._store.keep(
            self._pairs[old, new], lambda: changes_part(self._builds.compare(old, new))
        )


# Brings one library's pages in step with the cache, and redoes nothing that still holds.
#
# A page is written before the record that names it, and the record before the pages that link to
# it.
# So a run may be killed at any point: all links resolve, and the next run goes on from there.


class LibraryUpdate:
    """One run's work on one library. It changes `library` as it goes."""

    def __init__(
        self, folder: PublishedFolder, library: LibraryRecord, builds: TrackedBuilds, now: float
    ) -> None:
        self._folder = folder
        self._library = library
        self._store = LibraryStore(folder, library)
        self._builds = builds
        self._now = now

    def run(self) -> None:
        library = self._library
        explorer = Explorer(self._builds, self._store, library.title)
        is_stale = library.explorer_key != explorer.key or not self._has(addresses.EXPLORER)
        if not self._has(addresses.EXPLORER):  # Each release's page links to it.
            library.explorer_key = None
            self._store.save(library)
            self._write(addresses.EXPLORER, pages.unfinished_page(library))
        base = None
        for before, version in zip([None, *self._builds.keys], self._builds.keys, strict=False):
            if is_stale:
                explorer.prepare(before, version)
            known = library.versions.get(version)
            if is_numbered(version):
                record, base = self._release(version, known, base), version
            else:
                record = self._moving(version, known)
            if record != known:
                library.versions[version] = record
                self._store.save(library)
        if is_stale:
            self._write(addresses.EXPLORER, explorer.page())
            library.explorer_key, library.explorable = explorer.key, tuple(self._builds.keys)
        self._forget_deleted_pages()
        self._link_neighbours()
        self._store.save(library)
        snapshots = [version.key for version in library.ordered if not version.is_release]
        self._store.drop_all_but({*explorer.part_keys, *snapshots})

    def _release(
        self, version: str, known: VersionRecord | None, base: str | None
    ) -> VersionRecord:
        record = self._measured(version, known)
        changes = self._if_still_there(record.changes)
        # A base that has since left the cache is closer than any that is left.
        if base and not (changes and _is_between(base, changes.since, version)):
            # Digests, as the versions' keys stay the same when only a body changes.
            key = key_of(self._builds.digests[base], self._builds.digests[version])
            if not changes or changes.key != key:
                found = self._builds.diff(base, version)
                changes = changes_in_brief(found, key, addresses.changes_page(version))
                around = self._neighbours(version, base)
                self._write(changes.page, pages.release_page(self._library, found, around))
        is_revised = known and _gist(changes) != _gist(known.changes)
        return replace(record, changes=changes, revised=self._now if is_revised else record.revised)

    def _moving(self, version: str, known: VersionRecord | None) -> VersionRecord:
        record = self._measured(version, known)
        if known and known.complete and not record.complete:
            return known
        # The cache keeps only the present state, and the next move is told from this one.
        self._store.keep(record.key, lambda: msgspec.json.encode(self._builds.get(version)))
        if known and known.key != record.key and (move := self._move(known, record)):
            self._library.moves.append(move)
        return record

    def _move(self, old: VersionRecord, new: VersionRecord) -> NameMove | None:
        found = None
        with suppress(msgspec.DecodeError):
            before = msgspec.json.decode(self._store.read(old.key) or b"", type=TrackedBuild)
            found = _compared(before, self._builds.get(new.name))
        differs = found.has_changes if found else old.figures.files != new.figures.files
        if not differs and old.project_number == new.project_number:
            return None
        move = NameMove(
            id=str(uuid5(UUID(self._library.id), f"{len(self._library.moves)} {new.key}")),
            version=new.name,
            seen=self._now,
            old_number=old.project_number,
            new_number=new.project_number,
            changes=None,
        )
        if found is None:
            return move
        brief = changes_in_brief(found, new.key, addresses.move_page(move.id))
        self._write(brief.page, pages.move_page(self._library, found, move))
        return replace(move, changes=brief)

    def _measured(self, version: str, known: VersionRecord | None) -> VersionRecord:
        key = self._builds.keys[version]
        if known and known.key == key:
            return known
        graph = self._builds.get(version).graph
        number = graph.versions[0].project_number
        # A `latest` that is only another name for a release is no news.
        is_news = is_numbered(version) or not self._names_a_release(number)
        return VersionRecord(
            name=version,
            key=key,
            project_number=number,
            complete=graph.complete,
            first_seen=known.first_seen if known else self._now,
            revised=known.revised if known else self._now,
            in_feed=known.in_feed if known else is_news,
            figures=figures_of(graph),
            changes=known.changes if known else None,
            first_number=(known.first_number or known.project_number) if known else number,
        )

    def _names_a_release(self, number: str | None) -> bool:
        releases = (name.removeprefix("v") for name in self._builds.keys if is_numbered(name))
        return number is not None and number.removeprefix("v") in releases

    def _neighbours(self, version: str, base: str) -> pages.Neighbours:
        """The releases before and after `version`, as far as their pages exist."""
        there = {
            r.name: r.changes for r in self._library.releases if self._if_still_there(r.changes)
        }
        later = (name for name, changes in there.items() if changes and changes.since == version)
        return pages.Neighbours(base if base in there else None, next(later, None))

    def _link_neighbours(self) -> None:
        """Only the links of an earlier page change, so its release need not be compared again."""
        for release in self._library.releases:
            if changes := release.changes:
                page = self._folder.read(f"{self._library.folder}/{changes.page}")
                around = self._neighbours(release.name, changes.since)
                if (linked := pages.relinked(page, around)) != page:
                    self._write(changes.page, linked)

    def _forget_deleted_pages(self) -> None:
        """Those that the cache could give again have been written again by now."""
        library = self._library
        for name, version in library.versions.items():
            library.versions[name] = replace(version, changes=self._if_still_there(version.changes))
        library.moves = [replace(m, changes=self._if_still_there(m.changes)) for m in library.moves]

    def _if_still_there(self, changes: Changes | None) -> Changes | None:
        return changes if changes and self._has(changes.page) else None

    def _has(self, page: str) -> bool:
        return self._folder.has(f"{self._library.folder}/{page}")

    def _write(self, page: str, text: str) -> None:
        self._folder.write(f"{self._library.folder}/{page}", text)


def _compared(old: TrackedBuild, new: TrackedBuild) -> Diff:
    texts = None if old.texts is None or new.texts is None else (old.texts, new.texts)
    return diff(old.graph, new.graph, names=(old.names, new.names), texts=texts)


def _is_between(first: str, middle: str, last: str) -> bool:
    return version_order(first) < version_order(middle) < version_order(last)


def _gist(changes: Changes | None) -> Changes | None:
    return changes and replace(changes, key="")
