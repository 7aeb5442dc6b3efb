"""A library's explorer, joined from a part for each version and for some pairs of versions."""

from functools import partial
from itertools import pairwise, permutations

from crawler.model.versions import is_numbered
from crawler.render.explorer.data import changes_part, compared_pairs, version_part
from crawler.render.explorer.page import assemble
from crawler.tracker.builds import TrackedBuilds, key_of
from crawler.tracker.folder import LibraryStore
from crawler.tracker.html.addresses import INDEX, changes_page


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
