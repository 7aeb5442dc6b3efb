"""Loading the graph, names and texts of a cached version. Nothing here uses the network.

The `load` functions are public API. The commands use `CachedSite`, on which those are built.
"""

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
    """Return the cached graph of `versions`, merged; by default, of the newest cached version.

    Without `base_url`, the site is the default one, or the cache's only site besides the demo's. If
    the graph may be out of date, a `StaleGraphWarning` is issued.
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
    """Return what the files of a cached version declare and use, or None if it has no listings.

    The version and the site default as in `load`.
    """
    with open_cached_site(version or (), base_url, cache_dir) as site:
        return site.names(site.one())


def load_texts(
    version: str | None = None,
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> dict[str, str]:
    """Return the text of each header of a cached version, by path.

    Source files are left out, and so is any header whose listing was not read or does not show its
    code for sure. The version and the site default as in `load`.
    """
    from crawler.analysis.graph.public import is_header

    with open_cached_site(version or (), base_url, cache_dir) as site:
        return site.texts(site.one(), is_header)


def cached_sites(cache_dir: str | Path | None) -> list[Site]:
    """Return each site that has a graph in the cache."""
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
    """Open the cached site that `base_url` means, for questions about `versions`.

    `site_flags`, such as `--site NAME`, replace the URL in suggested commands. `tell` is called
    with a message for the user before a long wait.
    """
    with Cache(cache_dir) as cache:
        site, asked = find_site(cache, base_url, version_names(versions))
        yield CachedSite(cache, Catalog(cache, site, site_flags), asked, tell)


class CachedSite:
    """One site as the cache held it when it was opened, and the versions that were asked for."""

    def __init__(
        self, cache: Cache, catalog: Catalog, asked: Sequence[str], tell: Callable[[str], None]
    ) -> None:
        self.warnings: list[str] = []
        """Why any of the graphs that were read may be out of date or incomplete."""
        self._cache = cache
        self._catalog = catalog
        self._asked = asked
        self._tell = tell
        self._names_read: dict[int, Derived] = {}
        """Names by manifest id. The read-only `_cache` does not see those stored meanwhile."""

    @property
    def site(self) -> Site:
        return self._catalog.site

    def versions(self) -> list[str]:
        """Return all versions that have a graph, oldest first."""
        return [manifest.version for manifest in self._catalog.published()]

    def chosen(self) -> list[str]:
        """Return the versions that were asked for, or else the newest."""
        return [manifest.version for manifest in self._catalog.chosen(self._asked)]

    def one(self) -> str:
        """Return the one chosen version. Raises `UsageError` if several were asked for."""
        first, *others = self.chosen()
        if others:
            raise UsageError("Give one --version. To compare versions, use diff or history.")
        return first

    def manifest(self, version: str) -> Manifest:
        return self._catalog.find(version_name(version))

    def depths(self, version: str) -> list[Depth]:
        """Return the depths to which a version was crawled, the deepest last."""
        return stored_depths(self._cache, self.manifest(version))

    def has_all_listings(self, version: str) -> bool:
        """Whether another crawl of `version` would find no further listing."""
        return has_all_listings(self._cache, self.manifest(version))

    def digest(self, version: str) -> str:
        """Return a hash that changes whenever a version's graph or names may have.

        No graph is read for it, so it is cheap.
        """
        manifest = self.manifest(version)
        # A body's id is never reused for other content.
        bodies = {entry.body or 0 for entry in self._cache.entries(manifest).values()}
        return sha256(f"{VERSION} {self._cache.folder} {sorted(bodies)}".encode()).hexdigest()

    def command(self, version: str, *flags: str) -> str:
        """Return the command line that crawls `version` of this site into this cache."""
        return self._catalog.command(version, *flags)

    def graph(self, version: str) -> Graph:
        """Return the graph of a version's deepest crawl.

        If another release of doxycrawl stored the graph, it is rebuilt from the cached resources.
        """
        manifest = self.manifest(version)
        self._warn(self._catalog.warning(manifest))
        depths = stored_depths(self._cache, manifest) if manifest.state != "pending" else []
        if not depths:
            raise self._unusable_error(manifest, "was not crawled to the end into")
        deepest = depths[-1]
        if stored := read_derived(self._cache, manifest, deepest.key):
            return Graph.from_json(stored.content)
        row = self._cache.graphs(manifest)[deepest.key]
        if row and row.made_by == VERSION:
            raise self._unusable_error(manifest, "is damaged in", *deepest.flags)
        return self._rebuild_graph(manifest, deepest)

    def names(self, version: str) -> Names | None:
        """Return what a version's files declare and use, or None if it has no listings.

        The names are parsed from the listings on first use, and then stored.
        """
        manifest = self.manifest(version)
        stored = self._names_read.get(manifest.id) or read_derived(self._cache, manifest, NAMES_KEY)
        if stored:
            return msgspec.msgpack.decode(stored.content, type=Names)
        if all(depth.listings == "none" for depth in stored_depths(self._cache, manifest)):
            return None
        if not any(file.has_listing for file in self.graph(version).files):
            return None  # The site has none. Looking for them would start workers each time.
        from crawler.workspace.listings import read_cached_names

        self._require_undamaged(manifest)
        if names := read_cached_names(self._cache, manifest, self._tell):
            stored = self._names_read[manifest.id] = Derived(msgspec.msgpack.encode(names))
            self._try_to_store(manifest, {NAMES_KEY: stored})
        return names

    def texts(self, version: str, wanted: Callable[[str], bool] = bool) -> dict[str, str]:
        """Return the texts of a version's C and C++ files, by path. `wanted` filters the paths."""
        from crawler.workspace.listings import cached_texts

        manifest = self.manifest(version)
        self._require_undamaged(manifest)
        return cached_texts(self._cache, manifest, wanted)

    def _require_undamaged(self, manifest: Manifest) -> None:
        if not self._cache.has_intact_entries(manifest) or self._cache.damaged_bodies(manifest):
            raise self._unusable_error(manifest, "is damaged in")

    def _rebuild_graph(self, manifest: Manifest, depth: Depth) -> Graph:
        """Replay a crawl from the cached resources, and store the graph unless it got worse."""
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
            self._try_to_store(manifest, {depth.key: result.as_stored()})
        else:
            self._warn(
                f"The graph of {manifest.version} had to be rebuilt, and the cache lacks some of "
                f"what that needs. To fetch it, run: {command}"
            )
        return result.graph

    def _try_to_store(self, manifest: Manifest, derived: dict[str, Derived]) -> None:
        """Store derived data. That only saves time, so an unwritable cache is not an error."""
        if os.access(self._cache.folder, os.W_OK):
            with suppress(CacheError), Cache(self._cache.folder, writable=True) as writer:
                writer.add_derived(manifest, derived)

    def _warn(self, warning: str | None) -> None:
        if warning and warning not in self.warnings:
            self.warnings.append(warning)

    def _unusable_error(self, manifest: Manifest, problem: str, *flags: str) -> NotCachedError:
        """`problem` completes "Version V ... the cache". `flags` go into the suggested command."""
        return NotCachedError(
            f"Version {manifest.version} {problem} the cache at {self._cache.folder}. "
            f"To fetch the rest, run: {self.command(manifest.version, *flags)}"
        )
