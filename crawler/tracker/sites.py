"""Which sites are published, which library each one is, and how its last check went."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from uuid import NAMESPACE_URL, uuid5

from crawler.model.site import DEMO_PATH, Site, is_demo_site
from crawler.store.journals import Journal, JournalFile
from crawler.tracker.html.records import Checked, Health, LibraryRecord
from crawler.workspace.cached import CachedSite, cached_sites, open_cached_site
from crawler.workspace.config import Config, SiteConfig


class TrackedSite(NamedTuple):
    """A site to publish. One of a configuration has a name, and what `sync` noted about it."""

    site: Site
    name: str | None
    journal: Journal

    @property
    def id(self) -> str:
        """The demo's site has a new port each time, and is still the same site."""
        address = DEMO_PATH if is_demo_site(self.site.url) else self.site.url
        return str(uuid5(NAMESPACE_URL, address))

    @property
    def public_url(self) -> str | None:
        return None if self.site.is_local or is_demo_site(self.site.url) else self.site.url

    @property
    def fallback_name(self) -> str:
        """For a site that does not name its project: the last telling word of its address."""
        parts = urlsplit(self.site.url)
        words = [parts.hostname or "", *unquote(parts.path).split("/")]
        telling = (word for word in reversed(words) if word not in ("", "html", "doc", "docs"))
        return next(telling, "library")


def configured(config: Config, sites: Sequence[SiteConfig], cache_dir: Path) -> list[TrackedSite]:
    tracked = []
    for each in sites:
        journal = JournalFile(cache_dir, each.site.url, config.output_dir / each.name).read()
        named = _in_cache(each.address, each.versions or (), cache_dir)
        tracked.append(TrackedSite(named, each.name, journal))
    return tracked


def unconfigured(base_url: str | Path | None, cache_dir: Path) -> list[TrackedSite]:
    """The site at `base_url`, or else all of the cache. The demo's counts only if it is alone."""
    sites = [_in_cache(base_url, (), cache_dir)] if base_url else cached_sites(cache_dir)
    sites = [site for site in sites if not is_demo_site(site.url)] or sites
    return [TrackedSite(site, None, Journal()) for site in sites]


def _in_cache(address: str | Path, versions: Sequence[str], cache_dir: Path) -> Site:
    with open_cached_site(versions, address, cache_dir) as cached:
        return cached.site


def known_libraries(
    sites: Sequence[TrackedSite], libraries: Sequence[LibraryRecord]
) -> list[LibraryRecord | None]:
    """Each site's library, by name or else by address, so that either may change."""
    by_name = {library.name: library for library in libraries if library.name}
    names = {site.name for site in sites if site.name}
    spare = [library for library in libraries if library.name not in names]
    found = []
    for site in sites:
        library = by_name.get(site.name or "")
        if library is None:
            library = next((each for each in spare if each.site_id == site.id), None)
            spare = [each for each in spare if each is not library]
        found.append(library)
    return found


def last_check(library: LibraryRecord, cached: CachedSite, journal: Journal) -> Checked:
    """The last `sync`, which knows of outages, unless a crawl has come after it."""
    manifests = [cached.manifest(version) for version in cached.versions()]
    crawled_at = max(max(m.checked_at, m.succeeded_at or 0) for m in manifests)
    if journal.status and journal.checked_at and journal.checked_at >= crawled_at:
        return synced(library, journal.status, journal)
    partial = tuple(m.version for m in manifests if m.state != "complete")
    health: Health = "partial" if partial or cached.warnings else "ok"
    return Checked(library, health, crawled_at, None, partial)


def synced(library: LibraryRecord, health: Health, journal: Journal) -> Checked:
    return Checked(library, health, journal.checked_at, journal.succeeded_at, journal.failed)
