"""A crawl of fewer files: the listings of some of a version's headers, and nothing else."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from crawler.aggregate.evidence import Missing
from crawler.crawling import freshness
from crawler.crawling.freshness import older_entries, sound_entries
from crawler.crawling.online import file_list_again, locked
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
from crawler.store.rows import Manifest, ManifestEntry, Record


class Excerpt:
    """The file list of one version, and the texts that were asked for. This one uses the cache."""

    def __init__(
        self,
        cache_dir: Path,
        manifest: Manifest,
        file_list: FileList,
        entries: Mapping[str, ManifestEntry],
    ) -> None:
        """`entries` are the cached resources that may be used without asking the site."""
        self.version = manifest.version
        """What messages call it."""
        self.file_list = file_list
        self.texts: dict[str, str] = {}
        self.failures: dict[str, str] = {}
        """For each file that was asked for in vain, why it has no text."""
        self.has_failed_fetches = False
        """Some of those may have a text after all, which could not be had this time."""
        self._cache_dir = cache_dir
        self._manifest = manifest
        self._entries = dict(entries)

    @staticmethod
    def cached(cache: Cache, url: str, version: str) -> "Excerpt":
        """All that the cache holds of the version's latest deploy."""
        manifests = sorted(_usable_manifests(cache, url, version), key=lambda m: m.checked_at)
        entries: dict[str, ManifestEntry] = {}
        for manifest in manifests:
            if (manifest.file_list, manifest.stamp) == (
                manifests[-1].file_list,
                manifests[-1].stamp,
            ):
                entries |= cache.entries(manifest)
        try:
            if not manifests:
                raise ParseError("the cache's record of it is damaged")
            latest = manifests[-1]
            file_list = read_file_list(latest.list_entry, Resources(cache, latest, entries).read)
        except ParseError as error:
            raise NotCachedError(
                f"Cannot read the file list of {version} from the cache: {error}. "
                "Run the command without --offline."
            ) from error
        return Excerpt(cache.folder, latest, file_list, entries)

    def url_of(self, file: ListedFile) -> str | None:
        page = None if self.file_list.generator == SOURCES else file.page or file.source
        return page and Site(self._manifest.site).url_of(self._manifest.folder + page)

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
    """Asks the site for what the cache lacks or cannot vouch for, by the rules of any crawl."""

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
            if freshness.still_holds(manifest, found, site.options, now) and not site.site.is_local
        ]
        manifest = Manifest(
            id=0,
            site=site.site.url,
            version=version,
            state="excerpt",
            file_list=found.name,
            stamp=freshness.stamp_of(found),
            checked_at=min((each.checked_at for each in trusted), default=now),
            succeeded_at=now,
            project_number=found.file_list.project_number,
            generator=found.file_list.generator,
            is_provisional=freshness.is_recent([found.validators.last_modified], found, now),
            has_ended=True,
        )
        entries = {name: e for each in trusted for name, e in sound_entries(cache, each).items()}
        super().__init__(cache.folder, manifest, found.file_list, entries)
        self._site, self._found = site, found
        self._on_progress = on_progress and partial(on_progress, version)
        self._older = older_entries(cache, earlier, found)
        excerpt = cache.excerpt(site.site.url, version)
        # What other checks have read is kept up to date too, so that they still work offline.
        stored = cache.entries(excerpt) if excerpt else {}
        self._kept = {file for file in found.file_list.files if file.source in stored}
        self._turn = asyncio.Lock()

    async def read(self, files: Iterable[ListedFile]) -> None:
        files = list(files)
        async with self._turn:
            has_list = self._manifest.list_entry in self._entries
            if has_list and all(not f.source or f.source in self._entries for f in files):
                await super().read(files)
                return
            self._kept.update(files)
            await self._fetch(
                [f for f in self._kept if f in files or f.source not in self._entries]
            )
            if await self._was_deployed():
                # Some hosts give new validators with every answer. Only the texts can tell.
                given, self._entries = dict(self.texts), {}
                await self._fetch(self._kept)
                if self.texts != given:
                    raise self._changed()

    async def _fetch(self, files: Iterable[ListedFile]) -> None:
        site, found = self._site, self._found
        fetcher = site.locator.fetcher_for(found)
        with Cache(self._cache_dir, writable=True) as cache:
            async with locked(cache, site.site.url, self._manifest.version):
                cache.mend_manifests()
                names = {file.source for file in self._kept}
                kept = {name: entry for name, entry in self._entries.items() if name in names}
                # Its old record goes first, so a stop must leave one that is asked for again.
                begun = cache.begin(self._manifest._replace(is_provisional=True), kept)
                resources = LiveResources(cache, begun, fetcher, kept, self._older)
                try:
                    for name, part in found.parts.items():
                        resources.keep(name, Record(part.body, *part.validators))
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
                    or freshness.is_recent(dates, found, self._manifest.checked_at)
                )
                self._manifest = begun._replace(is_provisional=is_provisional)
                cache.end(self._manifest, {})

    async def _was_deployed(self) -> bool:
        """Whether the file list has new validators by now. It must still say the same."""
        found = self._found
        if any(found.validators):  # A 304 spares a megabyte and its parsing.
            answer = await self._site.locator.fetcher.get(found.name, bytes, found.validators)
            if isinstance(answer, Unchanged):
                return False
        after = await file_list_again(self._site, self._manifest.version, found)
        if after.digest != found.digest:
            raise self._changed()
        return after.validators != found.validators

    def _changed(self) -> SiteError:
        return SiteError(
            f"The site changed while {self.version} was read. "
            "Run the command again when its deploy has finished."
        )


def _usable_manifests(cache: Cache, url: str, version: str) -> list[Manifest]:
    manifests = cache.published(url, version), cache.excerpt(url, version)
    return [manifest for manifest in manifests if manifest and cache.has_sound_entries(manifest)]
