"""The graphs that the cache holds, without touching the network."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from crawler.aggregate.merge import merge
from crawler.errors import CacheError, NotCachedError, StaleGraphWarning, UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.options import Depth, Options
from crawler.model.site import Site
from crawler.model.versions import version_name, version_names
from crawler.release import VERSION
from crawler.store.cache import NAMES_KEY, Cache, has_all_listings, read_derived, stored_depths
from crawler.store.catalog import Catalog, find_site
from crawler.store.rows import Derived, Manifest


def load(
    versions: str | Sequence[str] = (),
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> Graph:
    """The cached graph of `versions`, aggregated; by default, of the newest cached version.

    Without `base_url`, this is the default site, or the cache's only site besides the demo's.
    What the command prints as a note about the graph's age is a `StaleGraphWarning` here.
    """
    with open_cached_site(versions, base_url, cache_dir) as site:
        graph = merge(map(site.graph, site.chosen()))
    for warning in site.warnings:
        warnings.warn(warning, StaleGraphWarning, stacklevel=2)
    return graph


def load_names(
    version: str | None = None,
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> Names | None:
    """What the files of a cached version declare and use; None if no listing of it was read."""
    with open_cached_site(version or (), base_url, cache_dir) as site:
        return site.names(site.one())


def load_texts(
    version: str | None = None,
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> dict[str, str]:
    """The text of a cached version's headers by path, as far as their listings were read."""
    from crawler.analysis.graph.public import is_header

    with open_cached_site(version or (), base_url, cache_dir) as site:
        return site.texts(site.one(), is_header)


def cached_sites(cache_dir: str | Path | None) -> list[Site]:
    """Each site that has a graph in the cache."""
    with Cache(cache_dir) as cache:
        return sorted({Site(m.site) for m in cache.manifests() if m.state != "pending"})


@contextmanager
def open_cached_site(
    versions: str | Sequence[str],
    base_url: str | Path | None,
    cache_dir: str | Path | None,
    site_flags: Sequence[str] = (),
    tell: Callable[[str], None] = lambda _: None,
) -> Iterator["CachedSite"]:
    """`site_flags` name the site in advice, in place of its URL. `tell` hears of long waits."""
    with Cache(cache_dir) as cache:
        site, asked = find_site(cache, base_url, version_names(versions))
        yield CachedSite(cache, Catalog(cache, site, site_flags), asked, tell)


class CachedSite:
    """One site in one snapshot of the cache, and the versions of it that were asked for."""

    def __init__(
        self, cache: Cache, catalog: Catalog, asked: Sequence[str], tell: Callable[[str], None]
    ) -> None:
        self.warnings: list[str] = []
        """About the graphs that were read."""
        self._cache = cache
        self._catalog = catalog
        self._asked = asked
        self._tell = tell
        self._names_read: dict[int, Derived] = {}
        """By manifest. What this object stores is not in its own snapshot of the cache."""

    @property
    def site(self) -> Site:
        return self._catalog.site

    def versions(self) -> list[str]:
        """All that have a graph, oldest first."""
        return [manifest.version for manifest in self._catalog.published()]

    def chosen(self) -> list[str]:
        """Those asked for; by default, the newest."""
        return [manifest.version for manifest in self._catalog.chosen(self._asked)]

    def one(self) -> str:
        first, *others = self.chosen()
        if others:
            raise UsageError("Give one --version. To compare versions, use diff or history.")
        return first

    def manifest(self, version: str) -> Manifest:
        return self._catalog.find(version_name(version))

    def depths(self, version: str) -> list[Depth]:
        """How deep it was crawled, the deepest last."""
        return stored_depths(self._cache, self.manifest(version))

    def has_all_listings(self, version: str) -> bool:
        """Whether another crawl of `version` would find no further listing."""
        return has_all_listings(self._cache, self.manifest(version))

    def digest(self, version: str) -> str:
        """Changes whenever the version's graph or names may have. No graph is read for it."""
        manifest = self.manifest(version)
        # A body's number is never used again for other bytes.
        bodies = {e.body or 0 for e in self._cache.entries(manifest).values()}
        return sha256(f"{VERSION} {self._cache.folder} {sorted(bodies)}".encode()).hexdigest()

    def command(self, version: str, *flags: str) -> str:
        """The command line that crawls `version` of this site into this cache."""
        return self._catalog.command(version, *flags)

    def graph(self, version: str) -> Graph:
        """The graph of the deepest crawl, rebuilt from its bytes if another release made it."""
        manifest = self.manifest(version)
        self._warn(self._catalog.warning(manifest))
        depths = stored_depths(self._cache, manifest) if manifest.state != "pending" else []
        if not depths:
            raise self._unusable(manifest, "was not crawled to the end into")
        if stored := read_derived(self._cache, manifest, depths[-1].key):
            return Graph.from_json(stored.content)
        row = self._cache.graphs(manifest)[depths[-1].key]
        if row and row.made_by == VERSION:
            raise self._unusable(manifest, "is damaged in", *depths[-1].flags)
        return self._rebuilt(manifest, depths[-1])

    def names(self, version: str) -> Names | None:
        """What its files declare and use: read from the listings once, then stored."""
        manifest = self.manifest(version)
        stored = self._names_read.get(manifest.id) or read_derived(self._cache, manifest, NAMES_KEY)
        if stored:
            return msgspec.msgpack.decode(stored.content, type=Names)
        if all(depth.listings == "none" for depth in stored_depths(self._cache, manifest)):
            return None
        from crawler.workspace.listings import read_version

        self._require_sound(manifest)
        if names := read_version(self._cache, manifest, self._tell):
            stored = self._names_read[manifest.id] = Derived(msgspec.msgpack.encode(names))
            self._keep(manifest, {NAMES_KEY: stored})
        return names

    def texts(self, version: str, wanted: Callable[[str], bool] = bool) -> dict[str, str]:
        """By path, the text of each `wanted` C or C++ file whose listing was read."""
        from crawler.workspace.listings import cached_texts

        manifest = self.manifest(version)
        self._require_sound(manifest)
        return cached_texts(self._cache, manifest, wanted)

    def _require_sound(self, manifest: Manifest) -> None:
        if not self._cache.has_sound_entries(manifest) or self._cache.damaged_bodies(manifest):
            raise self._unusable(manifest, "is damaged in")

    def _rebuilt(self, manifest: Manifest, depth: Depth) -> Graph:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        from crawler.crawling.offline import replay

        # The limits were met when the bytes were fetched, whatever they were set to then.
        options = depth.applied_to(Options(max_files=10**9, max_boxes=10**9))
        command = self.command(manifest.version, *depth.flags)
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller may be in an event loop already.
                result = thread.submit(asyncio.run, replay(self._cache, manifest, options)).result()
        except NotCachedError as error:
            raise NotCachedError(f"{error} To fetch it again, run: {command}") from error
        if result.graph.complete or manifest.state == "partial":
            self._keep(manifest, {depth.key: result.as_stored()})
        else:
            self._warn(
                f"The graph of {manifest.version} had to be rebuilt, and the cache lacks some of "
                f"what that needs. To fetch it, run: {command}"
            )
        return result.graph

    def _keep(self, manifest: Manifest, derived: dict[str, Derived]) -> None:
        """It only saves time, so a cache that cannot be written is no error."""
        if os.access(self._cache.folder, os.W_OK):
            with suppress(CacheError), Cache(self._cache.folder, writable=True) as writer:
                writer.add_derived(manifest, derived)

    def _warn(self, warning: str | None) -> None:
        if warning and warning not in self.warnings:
            self.warnings.append(warning)

    def _unusable(self, manifest: Manifest, state: str, *flags: str) -> NotCachedError:
        return NotCachedError(
            f"Version {manifest.version} {state} the cache at {self._cache.folder}. "
            f"To fetch the rest, run: {self.command(manifest.version, *flags)}"
        )
