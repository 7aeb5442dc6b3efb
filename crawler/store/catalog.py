"""Finding the cached site and versions that the user means, and the command for a missing one."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from crawler.errors import NotCachedError, UsageError, suggestion
from crawler.model.site import DEFAULT_BASE_URL, Site, is_demo_site
from crawler.model.versions import ROOT_VERSION, is_selector, select_versions, version_order
from crawler.store.cache import Cache
from crawler.store.location import cache_folder
from crawler.store.rows import Manifest
from crawler.text import some_of


def explicit_base_url(base_url: str | Path | None) -> str | Path | None:
    """Return the site that the user named, by an argument or by CRAWL_BASE_URL, or else None."""
    return base_url or os.environ.get("CRAWL_BASE_URL", "").strip() or None


def find_site(
    cache: Cache,
    base_url: str | Path | None,
    versions: Sequence[str],
    *,
    with_excerpts: bool = False,
) -> tuple[Site, Sequence[str]]:
    """Return the cached site that the user means, and the versions to read.

    The versions are those given. If none are, and the URL ends in a cached version's folder, that
    version is returned. A named site that is not cached is returned too, so that `Catalog` can say
    how to fetch it.
    """
    # A cache that holds only excerpts still tells which site is meant.
    manifests = cache.manifests(with_excerpts=with_excerpts) or cache.manifests(with_excerpts=True)
    address = explicit_base_url(base_url)
    if address is None:
        return _implied_site(cache, manifests, versions), versions
    roots = Site.parse(address).candidate_roots(versions or [ROOT_VERSION])
    for site in roots:
        if any(manifest.site == site.url for manifest in manifests):
            return site, versions
    if not versions:
        for manifest in manifests:
            site = Site(manifest.site)
            if roots[0].url in (site.url_of(manifest.folder), site.url_of(f"{manifest.version}/")):
                return site, [manifest.version]
    return roots[-1], versions


class Catalog:
    """The cached versions of one site.

    `site_flags`, such as `--site NAME`, replace the URL and the cache folder in suggested commands.
    """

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
        of_site = [m for m in cache.manifests(with_excerpts=with_excerpts) if m.site == site.url]
        self._pending = {m.version: m for m in of_site if m.state == "pending"}
        excerpts = {m.version: m for m in of_site if m.state == "excerpt"}
        published = {m.version: m for m in of_site if m.is_published}
        by_version = self._pending | excerpts | published
        self.manifests = sorted(
            by_version.values(), key=lambda m: version_order(m.version, m.project_number)
        )
        """One for each version, oldest first: its published manifest, excerpt or pending one."""

    def published(self) -> list[Manifest]:
        """Return the manifests that have a graph, oldest first. Raises `NotCachedError` if none.

        A catalog that was opened `with_excerpts` returns the excerpts too.
        """
        if published := [m for m in self.manifests if m.state != "pending"]:
            return published
        raise self.not_cached_error(self.manifests[-1].version if self.manifests else None)

    def chosen(self, asked: Sequence[str]) -> list[Manifest]:
        """Return the manifests of the versions or selectors in `asked`, or else the newest."""
        if not asked:
            return [self.published()[-1]]
        names = [name for typed in asked for name in self._expand(typed)]
        return [self.find(name) for name in dict.fromkeys(names)]

    def _expand(self, typed: str) -> list[str]:
        """Return the cached versions that a selector stands for, or else the name as it is."""
        if not is_selector(typed) or any(m.version == typed for m in self.manifests):
            return [typed]
        if names := select_versions(typed, {m.version: m.project_number for m in self.published()}):
            return names
        raise self.not_cached_error(typed)

    def find(self, version: str) -> Manifest:
        """Return the manifest of this version, or else the one whose build is in this folder."""
        for manifest in self.manifests:
            if manifest.version == version:
                return manifest
        for manifest in self.manifests:
            if manifest.folder == f"{version}/":
                return manifest
        raise self.not_cached_error(version)

    def warning(self, manifest: Manifest) -> str | None:
        """Return a warning if a later crawl saw the site change but did not finish."""
        pending = self._pending.get(manifest.version)
        if pending is None or pending == manifest:
            return None
        saw_change = pending.saw_change
        if saw_change is None:  # The manifest has no seal to say so.
            saw_change = pending.stamp != manifest.stamp
        if not saw_change:
            return None
        return (
            f"The site has changed since this crawl of {manifest.version}, and the later one did "
            f"not finish. To update it, run: {self.command(manifest.version)}"
        )

    def command(self, version: str | None, *flags: str) -> str:
        """Return the command line that crawls `version` of this site into this cache.

        If `version` is None, the command has the placeholder VERSION.
        """
        cache_flags = _cache_flags(self._cache.folder)
        if is_demo_site(self.site.url):  # By now its port is closed, or another program's.
            return shlex.join(["crawl", "demo", *cache_flags])
        version_flags = [] if version == ROOT_VERSION else ["--version", version or "VERSION"]
        site_flags = self._site_flags or ["--base-url", self.site.address, *cache_flags]
        return shlex.join(["crawl", *version_flags, *site_flags, *flags])

    def not_cached_error(self, version: str | None) -> NotCachedError:
        """Return the error for a version that is not cached. None stands for any version."""
        if version == ROOT_VERSION and self.manifests:
            subject = "No unversioned build"
        elif version in (None, ROOT_VERSION):
            subject = "Nothing"
        else:
            subject = f"No version {version}"
        manifests = self._cache.manifests(with_excerpts=True)
        excerpts = [m.version for m in manifests if (m.site, m.state) == (self.site.url, "excerpt")]
        if excerpts and (version is None or version in excerpts):
            version = version or max(excerpts, key=version_order)
            hint = f" Of {version} it holds only the headers that a check of your code has read."
        else:
            hint = self._describe_contents(version)
        return NotCachedError(
            f"{subject} of {self.site.address} is ready in the cache at {self._cache.folder}."
            f"{hint} To fetch it, run: {self.command(version)}"
        )

    def _describe_contents(self, missing_version: str | None) -> str:
        """Return sentences that say what the cache holds instead, with a leading space."""
        if names := [manifest.version for manifest in self.manifests]:
            return f"{suggestion(missing_version or '', names)} Cached: {some_of(names, 30)}."
        if sites := sorted({Site(manifest.site).address for manifest in self._cache.manifests()}):
            return f" Cached sites: {some_of(sites, 10)}."
        return " It holds no whole version." if self._cache.manifest_rows() else " It is empty."


def _implied_site(cache: Cache, manifests: Sequence[Manifest], versions: Sequence[str]) -> Site:
    """Return the site to use when none is named: the default site, or else the only one cached.

    The demo's site counts only if there is no other.
    """
    sites = sorted({manifest.site for manifest in manifests})
    sites = [url for url in sites if not is_demo_site(url)] or sites
    if not sites:
        # Without a URL, the command would crawl the default site, which may not be the one meant.
        version = versions[0] if versions else "VERSION"
        command = ["crawl", "--base-url", "URL", "--version", version]
        raise NotCachedError(
            f"Nothing is ready in the cache at {cache.folder}. It is empty. To fetch a site, run: "
            + shlex.join([*command, *_cache_flags(cache.folder)])
        )
    if len(sites) > 1 and DEFAULT_BASE_URL not in sites:
        addresses = some_of([Site(url).address for url in sites], 10)
        raise UsageError(f"The cache holds several sites: {addresses}. Pick one with --base-url.")
    return Site(DEFAULT_BASE_URL if DEFAULT_BASE_URL in sites else sites[0])


def _cache_flags(folder: Path) -> list[str]:
    return [] if folder == cache_folder() else ["--cache-dir", str(folder)]
