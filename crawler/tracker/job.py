"""Runs `publish`: updates the pages of each library, and then writes the index and the feed."""

import time
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID, uuid5

import msgspec

from crawler.errors import CrawlError, NotCachedError, UsageError
from crawler.store.location import cache_folder
from crawler.store.locks import publishing_lock
from crawler.tracker import sites
from crawler.tracker.builds import TrackedBuilds
from crawler.tracker.folder import LibraryStore, PublishedFolder
from crawler.tracker.html import pages
from crawler.tracker.html.addresses import FEED, INDEX, served_at
from crawler.tracker.html.feed import feed, feed_id
from crawler.tracker.library import LibraryUpdate
from crawler.tracker.records import LastCheck, LibraryRecord
from crawler.tracker.sites import TrackedSite
from crawler.workspace.cached import CachedSite, cached_sites, open_cached_site
from crawler.workspace.config import read_config


class PublishedLibrary(msgspec.Struct, frozen=True):
    """One library of a published folder."""

    name: str
    folder: str
    versions: tuple[str, ...]
    error: str | None = None
    """Why the library's pages could not be brought up to date. They stay as they were."""


class Published(msgspec.Struct, frozen=True):
    """The result of `publish`."""

    output: str
    pages: int
    """How many HTML pages the site has."""
    written: tuple[str, ...]
    """The files that this run changed, relative to `output`."""
    libraries: tuple[PublishedLibrary, ...]


def publish(
    output: str | Path | None = None,
    *,
    config: str | Path | None = None,
    site: str | None = None,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    url: str | None = None,
) -> Published:
    """Write a release tracker into the folder `output`, from the cache alone.

    It shows the sites of `config` (or the one called `site`), the site at `base_url`, or else
    every cached site. `url` is where the folder will be served, for the feed's links.

        publish("public").pages
    """
    if config and base_url:
        raise UsageError("The configuration and a base URL both name the sites. Drop one.")
    if site and not config:
        raise UsageError(f"The site {site} is one of a configuration. Name that file too.")
    settings = read_config(Path(config)) if config else None
    if settings:
        output, url = output or settings.publish_dir, url or settings.publish_url
        cache = cache_folder(cache_dir or settings.cache_dir)
        chosen = [settings.site_named(site)] if site else settings.sites
        tracked = sites.configured(settings, chosen, cache)
    else:
        cache = cache_folder(cache_dir)
        tracked = sites.unconfigured(base_url, cache)
    if not output:
        raise UsageError("Name the folder with --output, or with publish_dir in a configuration.")
    # A wrong --cache-dir must not empty the index and the feed.
    if {entry.site for entry in tracked}.isdisjoint(cached_sites(cache)):
        with open_cached_site((), tracked[0].site.url if tracked else None, cache) as cached:
            cached.chosen()  # Raises an error that says which crawl to run.
        raise NotCachedError(f"Nothing is ready in the cache at {cache}. Crawl a site first.")
    return publish_sites(Path(output).expanduser(), tracked, cache, url)


def publish_sites(
    output: Path, tracked: Sequence[TrackedSite], cache_dir: Path, url: str | None
) -> Published:
    """Publish the `tracked` sites into `output`, which will be served at `url`."""
    with publishing_lock(cache_dir, output):
        return _Publication(PublishedFolder(output), cache_dir, served_at(url)).run(tracked)


class _Publication:
    """One run of `publish`. A library that fails keeps its pages, and stops no other."""

    def __init__(self, folder: PublishedFolder, cache_dir: Path, url: str | None) -> None:
        self._folder = folder
        self._cache_dir = cache_dir
        self._url = url
        self._now = time.time()
        self._libraries = folder.libraries()
        """Every library of the folder. One that is not in this run leaves the index and the feed,
        but keeps its record and its pages."""

    def run(self, tracked: Sequence[TrackedSite]) -> Published:
        for name in (FEED, INDEX):
            self._folder.check_free(name)
        if not (self._folder.has(FEED) and self._folder.has(INDEX)):
            self._write_index_and_feed([])  # Every page links to these two.
        known = sites.known_libraries(tracked, self._libraries)
        checks, libraries = [], []
        for site, record in zip(tracked, known, strict=True):
            check, error = self._publish_library(site, record)
            library = check.library
            versions = tuple(version.name for version in library.ordered)
            checks.append(check)
            libraries.append(PublishedLibrary(library.title, library.folder, versions, error))
        self._write_index_and_feed(checks)
        return Published(
            output=str(self._folder.path),
            pages=1 + sum(check.library.page_count for check in checks),
            written=tuple(sorted(self._folder.written)),
            libraries=tuple(libraries),
        )

    def _publish_library(
        self, site: TrackedSite, known: LibraryRecord | None
    ) -> tuple[LastCheck, str | None]:
        """Publish one site as the library `known`, or as a new one. Also return any error."""
        with open_cached_site((), site.site.url, self._cache_dir) as cached:
            library = known or self._new_library(site, cached)
            library.site_id, library.url = site.id, site.public_url
            library.name = site.name or library.name
            if not self._folder.has(f"{library.folder}/{INDEX}"):
                self._write_library_page(library, site)  # The library's other pages link to it.
            check, error = None, None
            try:
                check = self._update(library, site, cached)
            except CrawlError as problem:
                error = str(problem)
            except MemoryError:
                error = "There was not enough memory to publish it. Give it more."
            if check is None:
                check = sites.last_sync(library, "failed", site.journal)
            LibraryStore(self._folder, library).save_record()
            self._write_library_page(library, site, check)
        return check, error

    def _update(
        self, library: LibraryRecord, site: TrackedSite, cached: CachedSite
    ) -> LastCheck | None:
        """Update a library's pages. Return None if `sync` has run, but has cached nothing."""
        if site.site not in cached_sites(self._cache_dir):
            return None if site.journal.status else LastCheck(library, "uncrawled", None, None)
        library.project_name = _project_name(cached) or library.project_name
        builds = TrackedBuilds(cached, library.keys, linked=site.public_url is not None)
        library.keys = builds.by_digest
        LibraryUpdate(self._folder, library, builds, self._now).run()
        return sites.last_check(library, cached, site.journal)

    def _new_library(self, site: TrackedSite, cached: CachedSite) -> LibraryRecord:
        title = site.name or _project_name(cached) or site.fallback_name
        folder = self._folder.free_folder(title, self._libraries)
        # If it can, the id depends on the address alone, so that a new folder repeats no entry.
        is_taken = any(site.id == other.id for other in self._libraries)
        library = LibraryRecord(
            id=str(uuid5(UUID(site.id), folder)) if is_taken else site.id,
            folder=folder,
            site_id=site.id,
            name=site.name,
            project_name=None if site.name else title,
            namesakes=sum(other.project_name == title for other in self._libraries),
        )
        self._libraries.append(library)
        return library

    def _write_library_page(
        self, library: LibraryRecord, site: TrackedSite, check: LastCheck | None = None
    ) -> None:
        gone = {name for name, notes in site.journal.versions.items() if notes.gone}
        self._folder.write(f"{library.folder}/{INDEX}", pages.library_page(library, gone, check))

    def _write_index_and_feed(self, checks: Sequence[LastCheck]) -> None:
        libraries = [check.library for check in checks]
        self._folder.write(FEED, feed(libraries, feed_id(self._libraries), self._url))
        self._folder.write(INDEX, pages.index_page(checks))


def _project_name(cached: CachedSite) -> str | None:
    """Return the project name that the newest cached version gives, if any."""
    try:
        return cached.graph(cached.versions()[-1]).versions[0].project_name
    except NotCachedError:  # The update runs into the same error, and reports it.
        return None
