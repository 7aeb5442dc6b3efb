"""Chooses the sites to publish, matches each to its library, and finds its last check."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from uuid import NAMESPACE_URL, uuid5

from crawler.model.site import DEMO_PATH, Site, is_demo_site
from crawler.store.journals import Journal, JournalFile
from crawler.tracker.records import Health, LastCheck, LibraryRecord
from crawler.workspace.cached import CachedSite, cached_sites, open_cached_site
from crawler.workspace.config import Config, SiteConfig


class TrackedSite(NamedTuple):
    """A site to publish. Only a configured site has a name, and a journal that `sync` keeps."""

    site: Site
    name: str | None
    journal: Journal

    @property
    def id(self) -> str:
        """A hash of the site's address. The demo's port is left out, as it differs on each run."""
        address = DEMO_PATH if is_demo_site(self.site.url) else self.site.url
        return str(uuid5(NAMESPACE_URL, address))

    @property
    def public_url(self) -> str | None:
        """The URL to link to, or None if readers could not reach the site."""
        return None if self.site.is_local or is_demo_site(self.site.url) else self.site.url

    @property
    def fallback_name(self) -> str:
        """The last distinctive word of the address, for a site that does not name its project."""
        parts = urlsplit(self.site.url)
        words = [parts.hostname or "", *unquote(parts.path).split("/")]
        names = (word for word in reversed(words) if word not in ("", "html", "doc", "docs"))
        return next(names, "library")


def configured(config: Config, sites: Sequence[SiteConfig], cache_dir: Path) -> list[TrackedSite]:
    """Return some `sites` of a configuration, each with its journal."""
    tracked = []
    for entry in sites:
        journal = JournalFile(cache_dir, entry.site.url, config.output_dir / entry.name).read()
        site = _resolve_site(entry.address, entry.versions or (), cache_dir)
        tracked.append(TrackedSite(site, entry.name, journal))
    return tracked


def unconfigured(base_url: str | Path | None, cache_dir: Path) -> list[TrackedSite]:
    """Return the site at `base_url`, or else all cached sites, but the demo only if alone."""
    sites = [_resolve_site(base_url, (), cache_dir)] if base_url else cached_sites(cache_dir)
    sites = [site for site in sites if not is_demo_site(site.url)] or sites
    return [TrackedSite(site, None, Journal()) for site in sites]


def _resolve_site(address: str | Path, versions: Sequence[str], cache_dir: Path) -> Site:
    with open_cached_site(versions, address, cache_dir) as cached:
        return cached.site


def known_libraries(
    sites: Sequence[TrackedSite], libraries: Sequence[LibraryRecord]
) -> list[LibraryRecord | None]:
    """Find each site's record by its name or else its address, so that either one may change."""
    by_name = {library.name: library for library in libraries if library.name}
    names = {site.name for site in sites if site.name}
    unclaimed = [library for library in libraries if library.name not in names]
    found = []
    for site in sites:
        library = by_name.get(site.name or "")
        if library is None:
            library = next((other for other in unclaimed if other.site_id == site.id), None)
            unclaimed = [other for other in unclaimed if other is not library]
        found.append(library)
    return found


def last_check(library: LibraryRecord, cached: CachedSite, journal: Journal) -> LastCheck:
    """Return the outcome of the last `sync` or of a later crawl. Only `sync` records outages."""
    manifests = [cached.manifest(version) for version in cached.versions()]
    crawled_at = max(max(m.checked_at, m.succeeded_at or 0) for m in manifests)
    if journal.status and journal.checked_at and journal.checked_at >= crawled_at:
        return last_sync(library, journal.status, journal)
    partial = tuple(m.version for m in manifests if m.state != "complete")
    health: Health = "partial" if partial or cached.warnings else "ok"
    return LastCheck(library, health, crawled_at, None, partial)


def last_sync(library: LibraryRecord, health: Health, journal: Journal) -> LastCheck:
    """Return a check with the given `health`, and the times of the last `sync`."""
    return LastCheck(library, health, journal.checked_at, journal.succeeded_at, journal.failed)
