"""Publishes what the cache holds as a static site."""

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
from crawler.tracker.html.records import Checked, LibraryRecord
from crawler.tracker.library import LibraryUpdate
from crawler.tracker.sites import TrackedSite
from crawler.workspace.cached import CachedSite, cached_sites, open_cached_site
from crawler.workspace.config import read_config


class PublishedLibrary(msgspec.Struct, frozen=True):
    """One library of a published folder."""

    name: str
    folder: str
    versions: tuple[str, ...]
    error: str | None = None
    """Why its pages could not be brought up to date. They stay as they were."""


class Published(msgspec.Struct, frozen=True):
    """What `publish` did."""

    output: str
    pages: int
    """How many HTML pages the site has."""
    written: tuple[str, ...]
    """The files that this run changed, below `output`."""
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
    _check_anything_is_cached(tracked, cache)
    return publish_sites(Path(output).expanduser(), tracked, cache, url)


def _check_anything_is_cached(tracked: Sequence[TrackedSite], cache_dir: Path) -> None:
    """A wrong --cache-dir must not empty the index and the feed."""
    if not {each.site for each in tracked} & set(cached_sites(cache_dir)):
        with open_cached_site((), tracked[0].site.url if tracked else None, cache_dir) as cached:
            cached.chosen()  # Its error says what to run.
        raise NotCachedError(f"Nothing is ready in the cache at {cache_dir}. Crawl a site first.")


def publish_sites(
    output: Path, tracked: Sequence[TrackedSite], cache_dir: Path, url: str | None
) -> Published:
    with publishing_lock(cache_dir, output):
        return _Publication(PublishedFolder(output), cache_dir, served_at(url)).run(tracked)


class _Publication:
    """One run. A library that fails keeps its pages, and stops no other."""

    def __init__(self, folder: PublishedFolder, cache_dir: Path, url: str | None) -> None:
        self._folder = folder
        self._cache_dir = cache_dir
        self._url = url
        self._now = time.time()
        self._libraries = folder.libraries()
        """Also those that this run leaves out, which go on where they were if they come back."""

    def run(self, tracked: Sequence[TrackedSite]) -> Published:
        for name in (FEED, INDEX):
            self._folder.check_free(name)
        if not (self._folder.has(FEED) and self._folder.has(INDEX)):
            self._write_front([])  # Every page links to these two.
        known = sites.known_libraries(tracked, self._libraries)
        outcomes = [self._publish(*pair) for pair in zip(tracked, known, strict=True)]
        self._write_front([checked for checked, _ in outcomes])
        libraries = [(checked.library, error) for checked, error in outcomes]
        return Published(
            output=str(self._folder.path),
            pages=1 + sum(library.page_count for library, _ in libraries),
            written=tuple(sorted(self._folder.written)),
            libraries=tuple(
                PublishedLibrary(lib.title, lib.folder, tuple(v.name for v in lib.ordered), error)
                for lib, error in libraries
            ),
        )

    def _publish(
        self, site: TrackedSite, known: LibraryRecord | None
    ) -> tuple[Checked, str | None]:
        with open_cached_site((), site.site.url, self._cache_dir) as cached:
            library = known or self._new_library(site, cached)
            library.site_id, library.url = site.id, site.public_url
            library.name = site.name or library.name
            journal = site.journal
            failed = sites.synced(library, "failed", journal)
            if not self._folder.has(f"{library.folder}/{INDEX}"):
                self._write_library_page(library, site)  # Its other pages link to this one.
            try:
                checked, error = self._update(library, site, cached) or failed, None
            except CrawlError as problem:
                checked, error = failed, str(problem)
            except MemoryError:
                checked, error = failed, "There was not enough memory to publish it. Give it more."
            LibraryStore(self._folder, library).save(library)
            self._write_library_page(library, site, checked)
        return checked, error

    def _update(
        self, library: LibraryRecord, site: TrackedSite, cached: CachedSite
    ) -> Checked | None:
        """None if the site has nothing in the cache, because every `sync` of it has failed."""
        if site.site not in cached_sites(self._cache_dir):
            return None if site.journal.status else Checked(library, "uncrawled", None, None)
        library.project_name = _project_name(cached) or library.project_name
        builds = TrackedBuilds(cached, library.keys, linked=site.public_url is not None)
        library.keys = builds.by_digest
        LibraryUpdate(self._folder, library, builds, self._now).run()
        return sites.last_check(library, cached, site.journal)

    def _new_library(self, site: TrackedSite, cached: CachedSite) -> LibraryRecord:
        title = site.name or _project_name(cached) or site.fallback_name
        folder = self._folder.free_folder(title, self._libraries)
        # Ids come from the address alone if they can, so that a folder made anew has the same.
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
        self, library: LibraryRecord, site: TrackedSite, checked: Checked | None = None
    ) -> None:
        gone = {name for name, notes in site.journal.versions.items() if notes.gone}
        self._folder.write(f"{library.folder}/{INDEX}", pages.library_page(library, gone, checked))

    def _write_front(self, checked: Sequence[Checked]) -> None:
        libraries = [each.library for each in checked]
        self._folder.write(FEED, feed(libraries, feed_id(self._libraries), self._url))
        self._folder.write(INDEX, pages.index_page(checked))


def _project_name(cached: CachedSite) -> str | None:
    try:
        return cached.graph(cached.versions()[-1]).versions[0].project_name
    except NotCachedError:  # The update itself meets that, and reports it.
        return None
