"""A crawl of fewer files: the listings of some of a version's headers, and nothing else.

A check of the user's code needs no more. The listings come from a whole crawl where that is still
fresh. Otherwise they are fetched, and stored as the version's excerpt, which never passes for a
crawl of the version. `Excerpt` reads from the cache alone, and `LiveExcerpt` also asks the site.
"""

import asyncio
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from crawler.aggregate.evidence import Missing
from crawler.crawling import freshness
from crawler.crawling.online import refetch_file_list, version_lock
from crawler.crawling.resources import LiveResources, Resources
from crawler.crawling.results import Progress
from crawler.discovery.found import FetchedFileList
from crawler.discovery.site import OpenSite
from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.list_parts import read_file_list
from crawler.doxygen.listing import UnclearText
from crawler.doxygen.texts import text_parser
from crawler.errors import NotCachedError, ParseError, SiteError
from crawler.fetch.outcomes import Expect, Unchanged
from crawler.fetch.pool import Pool
from crawler.model.graph import SOURCES
from crawler.model.site import Site
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry


class Excerpt:
    """The file list of one version, and the texts that were asked for, read from the cache."""

    def __init__(
        self,
        cache_dir: Path,
        manifest: Manifest,
        file_list: FileList,
        entries: Mapping[str, ManifestEntry],
    ) -> None:
        """`entries` are the cached resources that may be used without asking the site."""
        self.version = manifest.version
        """The version's name in messages."""
        self.file_list = file_list
        self.texts: dict[str, str] = {}
        """The text of each file that was read, by its path."""
        self.failures: dict[str, str] = {}
        """For each file that was asked for in vain, why it has no text."""
        self.has_failed_fetches = False
        """Some of the `failures` are failed requests, so those files may have a text after all."""
        self._cache_dir = cache_dir
        self._manifest = manifest
        self._entries = dict(entries)

    @staticmethod
    def cached(cache: Cache, url: str, version: str) -> "Excerpt":
        """Return an excerpt of all that the cache holds of the version's latest deploy."""
        manifests = sorted(_usable_manifests(cache, url, version), key=lambda m: m.checked_at)
        try:
            if not manifests:
                raise ParseError("the cache's record of it is damaged")
            latest = manifests[-1]
            entries: dict[str, ManifestEntry] = {}
            for manifest in manifests:
                if manifest.file_list == latest.file_list and manifest.stamp == latest.stamp:
                    entries |= cache.entries(manifest)
            file_list = read_file_list(
                latest.file_list_entry, Resources(cache, latest, entries).read
            )
        except ParseError as error:
            raise NotCachedError(
                f"Cannot read the file list of {version} from the cache: {error}. "
                "Run the command without --offline."
            ) from error
        return Excerpt(cache.folder, latest, file_list, entries)

    def url_of(self, file: ListedFile) -> str | None:
        """Return the URL of a file's page or listing. A folder of sources has none."""
        page = None if self.file_list.generator == SOURCES else file.page or file.source
        if not page:
            return page
        return Site(self._manifest.site).url_of(self._manifest.folder + page)

    async def read(self, files: Iterable[ListedFile]) -> None:
        """Put each file into `texts`, or else into `failures`."""
        with Cache(self._cache_dir) as cache:
            await self._read_all(files, Resources(cache, self._manifest, self._entries), Pool(1))

    async def _read_all(self, files: Iterable[ListedFile], source: Resources, pool: Pool) -> None:
        for file in sorted(files, key=lambda file: file.path):
            pool.submit(partial(self._read_one, file, source))
        await pool.drain()

    async def _read_one(self, file: ListedFile, resources: Resources) -> None:
        parse = text_parser(self.file_list, file)
        name = file.source or ""
        text = await resources.get(name, parse, Expect.LIKELY) if name else Missing.ABSENT
        if isinstance(text, UnclearText):
            self.failures[file.path] = text.doubt
        elif text is Missing.FAILED:
            self.failures[file.path] = resources.failures[name].cause
            self.has_failed_fetches = True
        elif text is Missing.ABSENT:
            self.failures[file.path] = "the site has no listing of it"
        else:
            self.texts[file.path] = text


class LiveExcerpt(Excerpt):
    """An excerpt that also asks the site, by the freshness rules of any crawl.

    If the site is deployed meanwhile, `read` raises `SiteError` rather than blend two builds.
    """

    def __init__(
        self,
        site: OpenSite,
        cache: Cache,
        version: str,
        found: FetchedFileList,
        on_progress: Progress | None,
    ) -> None:
        now, earlier = time.time(), _usable_manifests(cache, site.site.url, version)
        trusted = [
            manifest
            for manifest in earlier
            if freshness.is_fresh(manifest, found, site.options, now) and not site.site.is_local
        ]
        manifest = Manifest(
            id=0,
            site=site.site.url,
            version=version,
            state="excerpt",
            file_list=found.name,
            stamp=freshness.stamp_of(found),
            checked_at=min((source.checked_at for source in trusted), default=now),
            succeeded_at=now,
            project_number=found.file_list.project_number,
            generator=found.file_list.generator,
            is_provisional=freshness.may_be_mid_deploy(
                [found.validators.last_modified], found, now
            ),
            has_ended=True,
        )
        entries: dict[str, ManifestEntry] = {}
        for source in trusted:
            entries |= freshness.reusable_entries(cache, source)
        super().__init__(cache.folder, manifest, found.file_list, entries)
        self._site, self._found = site, found
        self._on_progress = partial(on_progress, version) if on_progress else None
        self._older = freshness.entries_to_revalidate(cache, earlier, found)
        excerpt = cache.excerpt(site.site.url, version)
        # What other checks have read is kept up to date too, so that they still work offline.
        stored = cache.entries(excerpt) if excerpt else {}
        self._files_to_keep = {file for file in found.file_list.files if file.source in stored}
        self._lock = asyncio.Lock()

    async def read(self, files: Iterable[ListedFile]) -> None:
        files = list(files)
        async with self._lock:
            has_list = self._manifest.file_list_entry in self._entries
            if has_list and all(not file.source or file.source in self._entries for file in files):
                await super().read(files)
                return
            self._files_to_keep.update(files)
            wanted = [
                file
                for file in self._files_to_keep
                if file in files or file.source not in self._entries
            ]
            await self._fetch(wanted)
            if await self._has_new_validators():
                # Some hosts give new validators with every answer. Only the texts can tell.
                texts_before = dict(self.texts)
                self._entries = {}
                await self._fetch(self._files_to_keep)
                if self.texts != texts_before:
                    raise self._site_changed_error()

    async def _fetch(self, files: Iterable[ListedFile]) -> None:
        """Read `files` through the site, and store the excerpt anew with all that it keeps."""
        site, found = self._site, self._found
        fetcher = site.locator.fetcher_for(found)
        with Cache(self._cache_dir, writable=True) as cache:
            async with version_lock(cache, site.site.url, self._manifest.version):
                cache.repair_manifests()
                names = {file.source for file in self._files_to_keep}
                kept = {name: entry for name, entry in self._entries.items() if name in names}
                # This replaces the old record, so a run that stops must leave a provisional one.
                begun = cache.begin(self._manifest._replace(is_provisional=True), kept)
                resources = LiveResources(cache, begun, fetcher, kept, self._older)
                try:
                    resources.store_file_list(found)
                    pool = Pool(site.options.concurrency, self._on_progress)
                    await self._read_all(files, resources, pool)
                finally:
                    resources.flush()
                fetched = cache.entries(begun)
                self._entries |= fetched
                self._older |= fetched
                dates = (entry.last_modified for entry in fetched.values())
                is_provisional = (
                    self._manifest.is_provisional
                    or resources.saw_new_content
                    or fetcher.met_denials
                    or freshness.may_be_mid_deploy(dates, found, self._manifest.checked_at)
                )
                self._manifest = begun._replace(is_provisional=is_provisional)
                cache.end(self._manifest, {})

    async def _has_new_validators(self) -> bool:
        """Whether the file list has new validators by now. Raise if its content changed."""
        found = self._found
        if any(found.validators):  # A 304 spares a megabyte and its parsing.
            answer = await self._site.locator.fetcher.get(found.name, bytes, found.validators)
            if isinstance(answer, Unchanged):
                return False
        after = await refetch_file_list(self._site, self._manifest.version, found)
        if after.digest != found.digest:
            raise self._site_changed_error()
        return after.validators != found.validators

    def _site_changed_error(self) -> SiteError:
        return SiteError(
            f"The site changed while {self.version} was read. "
            "Run the command again when its deploy has finished."
        )


def _usable_manifests(cache: Cache, url: str, version: str) -> list[Manifest]:
    """Return the version's published crawl and its excerpt, if they exist and are undamaged."""
    manifests = cache.published(url, version), cache.excerpt(url, version)
    return [manifest for manifest in manifests if manifest and cache.has_intact_entries(manifest)]
