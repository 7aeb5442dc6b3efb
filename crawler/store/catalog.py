"""Which sites and versions the cache holds, and what to run for one that it lacks."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from crawler.errors import NotCachedError, UsageError, suggestion
from crawler.model.site import DEFAULT_BASE_URL, Site, is_demo_site
from crawler.model.versions import ROOT_VERSION, is_selector, selected, version_order
from crawler.store.cache import Cache
from crawler.store.location import cache_folder
from crawler.store.rows import Manifest
from crawler.text import some_of


def named_address(base_url: str | Path | None) -> str | Path | None:
    """The site that the user named, if any."""
    return base_url or os.environ.get("CRAWL_BASE_URL", "").strip() or None


def find_site(
    cache: Cache,
    base_url: str | Path | None,
    versions: Sequence[str],
    *,
    with_excerpts: bool = False,
) -> tuple[Site, Sequence[str]]:
    """The cached site that is meant, and its versions: those given, or the one in its URL."""
    manifests = cache.manifests(with_excerpts=with_excerpts) or cache.manifests(with_excerpts=True)
    address = named_address(base_url)
    if address is None:
        return _only_site(cache, manifests, versions), versions
    roots = Site.parse(address).candidate_roots(versions or [ROOT_VERSION])
    for site in roots:
        if any(manifest.site == site.url for manifest in manifests):
            return site, versions
    for manifest in () if versions else manifests:
        home = Site(manifest.site)
        if roots[0].url in map(home.url_of, (manifest.folder, f"{manifest.version}/")):
            return home, [manifest.version]
    return roots[-1], versions


def _only_site(cache: Cache, manifests: Sequence[Manifest], versions: Sequence[str]) -> Site:
    sites = sorted({manifest.site for manifest in manifests})
    sites = [url for url in sites if not is_demo_site(url)] or sites
    if not sites:
        # Without a URL, the command would crawl the default site, which may not be the one meant.
        command = ["crawl", "--base-url", "URL", "--version", *(versions[:1] or ["VERSION"])]
        raise NotCachedError(
            f"Nothing is ready in the cache at {cache.folder}. It is empty. To fetch a site, run: "
            + shlex.join([*command, *_cache_flags(cache.folder)])
        )
    if len(sites) > 1 and DEFAULT_BASE_URL not in sites:
        addresses = some_of([Site(url).address for url in sites], 10)
        raise UsageError(f"The cache holds several sites: {addresses}. Pick one with --base-url.")
    return Site(DEFAULT_BASE_URL if DEFAULT_BASE_URL in sites else sites[0])


class Catalog:
    """The cached versions of one site."""

    def __init__(
        self,
        cache: Cache,
        site: Site,
        site_flags: Sequence[str] = (),
        *,
        with_excerpts: bool = False,
    ) -> None:
        self.site = site
        self._cache = cache
        self._site_flags = site_flags
        ours = [m for m in cache.manifests(with_excerpts=with_excerpts) if m.site == site.url]
        self._pending = {m.version: m for m in ours if m.state == "pending"}
        excerpts = {m.version: m for m in ours if m.state == "excerpt"}
        by_name = self._pending | excerpts | {m.version: m for m in ours if m.is_published}
        self.manifests = sorted(
            by_name.values(), key=lambda m: version_order(m.version, m.project_number)
        )

    def published(self) -> list[Manifest]:
        """The versions that have a graph, and any excerpts that were asked for, oldest first."""
        if published := [m for m in self.manifests if m.state != "pending"]:
            return published
        raise self.miss(self.manifests[-1].version if self.manifests else None)

    def chosen(self, asked: Sequence[str]) -> list[Manifest]:
        """The versions named, with `all` and `A..B` spelled out; by default, the newest."""
        names = [name for typed in asked for name in self._spelled_out(typed)]
        return [self.find(name) for name in dict.fromkeys(names)] or self.published()[-1:]

    def _spelled_out(self, typed: str) -> list[str]:
        if not is_selector(typed) or any(m.version == typed for m in self.manifests):
            return [typed]
        if names := selected(typed, {m.version: m.project_number for m in self.published()}):
            return names
        raise self.miss(typed)

    def find(self, version: str) -> Manifest:
        """By its name, or else by the folder that its build was found in."""
        named = [m for m in self.manifests if m.version == version]
        for manifest in named or [m for m in self.manifests if m.folder == f"{version}/"]:
            return manifest
        raise self.miss(version)

    def warning(self, manifest: Manifest) -> str | None:
        """Says so if a later crawl saw the site change, but did not end well."""
        pending = self._pending.get(manifest.version)
        if pending is None or pending == manifest:
            return None
        if not (
            pending.stamp != manifest.stamp if pending.saw_change is None else pending.saw_change
        ):
            return None
        return (
            f"The site has changed since this crawl of {manifest.version}, and the later one did "
            f"not finish. To update it, run: {self.command(manifest.version)}"
        )

    def command(self, version: str | None, *flags: str) -> str:
        """The command line that crawls `version` of this site, and of no other, into this cache."""
        cache_flags = _cache_flags(self._cache.folder)
        if is_demo_site(self.site.url):  # Its port is closed, or another program's by now.
            return shlex.join(["crawl", "demo", *cache_flags])
        version_flags = [] if version == ROOT_VERSION else ["--version", version or "VERSION"]
        site_flags = self._site_flags or ["--base-url", self.site.address, *cache_flags]
        return shlex.join(["crawl", *version_flags, *site_flags, *flags])

    def miss(self, version: str | None) -> NotCachedError:
        what = "Nothing" if version in (None, ROOT_VERSION) else f"No version {version}"
        if names := [manifest.version for manifest in self.manifests]:
            what = "No unversioned build" if version == ROOT_VERSION else what
            holds = f"{suggestion(version or '', names)} Cached: {some_of(names, 30)}."
        else:
            sites = sorted({Site(manifest.site).address for manifest in self._cache.manifests()})
            none = " It holds no whole version." if self._cache.manifest_rows() else " It is empty."
            holds = f" Cached sites: {some_of(sites, 10)}." if sites else none
        manifests = self._cache.manifests(with_excerpts=True)
        excerpts = [m.version for m in manifests if (m.site, m.state) == (self.site.url, "excerpt")]
        if excerpts and version in (None, *excerpts):
            version = version or max(excerpts, key=version_order)
            holds = f" Of {version} it holds only the headers that a check of your code has read."
        return NotCachedError(
            f"{what} of {self.site.address} is ready in the cache at {self._cache.folder}.{holds} "
            f"To fetch it, run: {self.command(version)}"
        )


def _cache_flags(folder: Path) -> list[str]:
    return [] if folder == cache_folder() else ["--cache-dir", str(folder)]
