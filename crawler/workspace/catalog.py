"""What the cache holds, and its graphs, without touching the network."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from crawler.aggregate.merge import merge
from crawler.errors import NotCachedError, UsageError, suggestion
from crawler.model.graph import Graph
from crawler.model.options import PAGE_MODES
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import ROOT_VERSION, version_names, version_order
from crawler.store.cache import Cache, Manifest
from crawler.store.location import cache_folder
from crawler.text import some_of
from crawler.workspace.demo_address import is_demo_site


def load(
    versions: str | Sequence[str] = (),
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> Graph:
    """The cached graph of `versions`, aggregated; by default, of the newest cached version.

    Without `base_url`, this is the default site, or the cache's only site besides the demo's.
    """
    with Cache(cache_dir) as cache:
        catalog = Catalog(cache, base_url, version_names(versions))
        return merge(map(catalog.graph, catalog.chosen()))


class Catalog:
    """The cached versions of one site."""

    def __init__(self, cache: Cache, base_url: str | Path | None, asked: Sequence[str]) -> None:
        self.warnings: list[str] = []
        """About the graphs that were read."""
        self._cache = cache
        self._everything = cache.manifests()
        self._asked = list(asked)
        self.site = self._site_named(base_url) if base_url else self._usual_site()
        ours = [m for m in self._everything if m.site == self.site.url]
        # A published manifest outranks the pending one of its version.
        by_name = {m.version: m for m in sorted(ours, key=lambda m: m.state != "pending")}
        self.manifests = sorted(
            by_name.values(), key=lambda m: version_order(m.version, m.project_number)
        )

    def _usual_site(self) -> Site:
        sites = sorted({manifest.site for manifest in self._everything})
        sites = [url for url in sites if not is_demo_site(url)] or sites
        if DEFAULT_BASE_URL in sites or not sites:
            return Site(DEFAULT_BASE_URL)
        if len(sites) > 1:
            addresses = [Site(url).address for url in sites]
            raise UsageError(
                f"The cache holds several sites: {some_of(addresses, 10)}. "
                "Pick one with --base-url."
            )
        return Site(sites[0])

    def _site_named(self, base_url: str | Path) -> Site:
        candidate_roots = Site.parse(base_url).candidate_roots(self._asked or [ROOT_VERSION])
        for site in candidate_roots:
            if any(manifest.site == site.url for manifest in self._everything):
                return site
        for manifest in self._everything if not self._asked else ():
            home = Site(manifest.site)
            if candidate_roots[0].url in map(
                home.url_of, (manifest.folder, f"{manifest.version}/")
            ):
                self._asked = [manifest.version]
                return home
        return candidate_roots[-1]

    def published(self) -> list[Manifest]:
        """The versions that have a graph, oldest first."""
        if published := [m for m in self.manifests if m.state != "pending"]:
            return published
        raise self.miss(self.manifests[-1].version if self.manifests else None)

    def chosen(self) -> list[Manifest]:
        return [self.find(name) for name in self._asked] or self.published()[-1:]

    def find(self, version: str) -> Manifest:
        """By its name, or else by the folder that its build was found in."""
        named = [m for m in self.manifests if m.version == version]
        for manifest in named or [m for m in self.manifests if m.folder == f"{version}/"]:
            return manifest
        raise self.miss(version)

    @property
    def _names(self) -> list[str]:
        return [manifest.version for manifest in self.manifests]

    def graph(self, manifest: Manifest) -> Graph:
        """The graph that was made from the most pages."""
        if warning := self.warning(manifest):
            self.warnings.append(warning)
        stored = self._cache.graphs(manifest) if manifest.state != "pending" else {}
        for pages in reversed(PAGE_MODES):
            if pages in stored and (content := self._cache.bodies.read(stored[pages].body)):
                return Graph.from_json(content)
        state = "is damaged in" if stored else "was not crawled to the end into"
        raise NotCachedError(
            f"Version {manifest.version} {state} the cache at {self._cache.folder}. "
            f"To fetch the rest, run: {self.command(manifest.version)}"
        )

    def warning(self, manifest: Manifest) -> str | None:
        """Says so if a later crawl saw the site change, but did not end well."""
        pending = self._cache.published_and_pending(manifest.site, manifest.version)[1]
        if pending is None or pending.stamp == manifest.stamp:
            return None
        return (
            f"The site has changed since this crawl of {manifest.version}, and the later one did "
            f"not finish. To update it, run: {self.command(manifest.version)}"
        )

    def command(self, version: str | None, *flags: str) -> str:
        return crawl_command(self.site, version, self._cache.folder, *flags)

    def miss(self, version: str | None) -> NotCachedError:
        what = "Nothing" if version in (None, ROOT_VERSION) else f"No version {version}"
        if self.manifests:
            what = "No unversioned build" if version == ROOT_VERSION else what
            holds = f"{suggestion(version or '', self._names)} Cached: {some_of(self._names, 30)}."
        else:
            sites = sorted({Site(manifest.site).address for manifest in self._everything})
            holds = f" Cached sites: {some_of(sites, 10)}." if sites else " It is empty."
        return NotCachedError(
            f"{what} of {self.site.address} is ready in the cache at {self._cache.folder}.{holds} "
            f"To fetch it, run: {self.command(version)}"
        )


def crawl_command(site: Site, version: str | None, cache_dir: Path, *flags: str) -> str:
    """The shortest command line that crawls `version` into `cache_dir`."""
    words = ["crawl"]
    if version != ROOT_VERSION:
        words += ["--version", version or "VERSION"]
    if site.url != DEFAULT_BASE_URL or version == ROOT_VERSION:
        words += ["--base-url", site.address]
    if cache_dir != cache_folder():
        words += ["--cache-dir", str(cache_dir)]
    return shlex.join([*words, *flags])
