"""A library's explorer, joined from a part for each version and for each pair of neighbours."""

from functools import partial
from itertools import pairwise

from crawler.render.explorer.page import assemble
from crawler.render.explorer.parts import changes_part, version_part
from crawler.tracker.builds import Builds, key_of
from crawler.tracker.folder import LibraryStore
from crawler.tracker.html.addresses import INDEX


class Explorer:
    """Parts are kept between runs, so a new release costs only its own."""

    def __init__(self, builds: Builds, store: LibraryStore, title: str) -> None:
        self._builds = builds
        self._store = store
        self._title = title
        keys = builds.keys
        self._versions = {version: key_of("part", key) for version, key in keys.items()}
        self._pairs = {(a, b): key_of("part", keys[a], keys[b]) for a, b in pairwise(keys)}
        self.part_keys = [*self._versions.values(), *self._pairs.values()]
        self.key = key_of(title, *self.part_keys)

    def page(self) -> str:
        versions: dict[str, bytes] = {}
        changes = {}
        for new, key in self._versions.items():
            old = next(reversed(versions), None)
            versions[new] = self._store.keep(key, partial(self._version_part, new))
            if old is not None:  # In step with the versions, so that each is read once.
                make = partial(self._changes_part, old, new)
                changes[old, new] = self._store.keep(self._pairs[old, new], make)
        return assemble(versions, changes, title=self._title, home=INDEX)

    def _version_part(self, version: str) -> bytes:
        build = self._builds.get(version)
        return version_part(build.graph, build.names, public=True)

    def _changes_part(self, old: str, new: str) -> bytes:
        before, after = self._builds.get(old), self._builds.get(new)
        return changes_part(before.graph, after.graph, names=(before.names, after.names))
