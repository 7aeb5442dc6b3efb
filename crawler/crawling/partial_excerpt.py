"""Keeps the listings that checks have read of a version in the cache, as its excerpt."""

import time
from collections.abc import Iterable
from functools import partial

from crawler.crawling import freshness
from crawler.crawling.earlier import older_entries, sound_entries
from crawler.crawling.online import file_list_again, locked
from crawler.crawling.partial import PartialBuild
from crawler.crawling.partial_site import LazySite
from crawler.crawling.resources import LiveResources, Resources
from crawler.discovery.found import FetchedFileList
from crawler.doxygen.list_parts import read_file_list
from crawler.errors import ParseError
from crawler.fetch.outcomes import Unchanged
from crawler.fetch.pool import Pool
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry, Record


class Excerpt:
    """One version, read from the cache while that will do, and from its site after that."""

    def __init__(self, site: LazySite, version: str) -> None:
        self.build: PartialBuild | None = None
        """None while nothing of the version is at hand."""
        self._site = site
        self._version = version
        self._paths: set[str] = set()
        self._spellings: set[str] = set()
        self._with_pages = False
        self._found: FetchedFileList | None = None
        self._has_started_anew = False

    async def read(
        self,
        *,
        spellings: Iterable[str] = (),
        paths: Iterable[str] = (),
        with_pages: bool = False,
        may_fetch: bool = True,
    ) -> None:
        """Add some includes of the user's, or some listed files, and all that they lead to."""
        self._spellings.update(spellings)
        self._paths.update(paths)
        self._with_pages |= with_pages
        may_fetch = may_fetch and not self._site.offline
        if self._found is None:
            if not (may_fetch and self._site.options.refresh):
                await self._read_cached()
            if not may_fetch or self._will_do():
                return
            self.build = None
        async with self._site.turn:
            await self._fetch()

    async def has_changed(self) -> bool:
        """Whether the site was deployed while it was read. If so, the next `read` starts anew."""
        if self._found is None:
            return False
        opened, found = await self._site.opened(), self._found
        if any(found.validators):  # A 304 spares a megabyte and its parsing.
            answer = await opened.locator.fetcher.get(found.name, bytes, found.validators)
            if isinstance(answer, Unchanged):
                return False
        self._site.forget_lists()
        after = await file_list_again(opened, self._version, found)
        # Some hosts give new validators with every answer. There, a second reading must do.
        is_confirmed = self._has_started_anew and after.digest == found.digest
        if is_confirmed or freshness.stamp_of(after) == freshness.stamp_of(found):
            return False
        self._found, self.build, self._has_started_anew = after, None, True
        return True

    def _will_do(self) -> bool:
        if self.build is None or self.build.lacking:
            return False
        seen = self._site.seen_list(self.build.manifest.file_list)
        return seen is None or freshness.is_same_deploy(self.build.manifest, seen)

    async def _read_cached(self) -> None:
        with Cache(self._site.cache_dir) as cache:
            manifest = cache.excerpt(self._site.site.url, self._version)
            if manifest is None or not cache.has_sound_entries(manifest):
                self.build = None
                return
            resources = Resources(cache, manifest)
            if self.build is None or self.build.manifest != manifest:
                try:
                    limit = self._site.options.max_files
                    file_list = read_file_list(manifest.list_entry, resources.read, limit)
                except ParseError:
                    self.build = None
                    return
                self.build = PartialBuild(manifest, file_list)
            await self._follow(self.build, resources, Pool(1))

    async def _fetch(self) -> None:
        opened, version = await self._site.opened(), self._version
        url, on_progress = opened.site.url, self._site.on_progress
        with Cache(self._site.cache_dir, writable=True) as cache:
            async with locked(cache, url, version):
                cache.mend_manifests()
                manifests = (
                    *cache.published_and_pending(url, version),
                    cache.excerpt(url, version),
                )
                earlier = [manifest for manifest in manifests if manifest]
                last_seen_at = earlier[-1].file_list if earlier else None
                found = self._found = self._found or await opened.file_list(version, last_seen_at)
                older = older_entries(cache, earlier, found)
                build, current = self._resume(cache, manifests[-1], found)
                manifest = cache.begin(build.manifest, current)
                fetcher = opened.locator.fetcher_for(found)
                resources = LiveResources(cache, manifest, fetcher, current, older)
                pool = Pool(
                    opened.options.concurrency, on_progress and partial(on_progress, version)
                )
                try:
                    for name, part in found.parts.items():
                        resources.keep(name, Record(part.body, *part.validators))
                    await self._follow(build, resources, pool)
                finally:
                    resources.flush()
                is_provisional = resources.manifest.is_provisional or fetcher.met_denials
                build.manifest = manifest._replace(is_provisional=is_provisional)
                cache.end(build.manifest, {})
                self.build = build

    def _resume(
        self, cache: Cache, stored: Manifest | None, found: FetchedFileList
    ) -> tuple[PartialBuild, dict[str, ManifestEntry]]:
        """The build to go on with, and the stored entries that need not be asked for again."""
        now, site, listed = time.time(), self._site.site, found.file_list
        draft = Manifest(
            id=0,
            site=site.url,
            version=self._version,
            state="excerpt",
            file_list=found.name,
            stamp=freshness.stamp_of(found),
            checked_at=now,
            succeeded_at=now,
            project_number=listed.project_number,
            generator=listed.generator,
            is_provisional=freshness.is_recent([found.validators.last_modified], found, now),
        )
        if not (
            stored and freshness.is_same_deploy(stored, found) and cache.has_sound_entries(stored)
        ):
            return self.build or PartialBuild(draft, listed), {}
        if self.build:
            return self.build, cache.entries(stored)
        if not site.is_local and freshness.still_holds(stored, found, self._site.options, now):
            return PartialBuild(stored._replace(succeeded_at=now), listed), sound_entries(
                cache, stored
            )
        # What other checks have read is revalidated too, so that they still work offline.
        build = PartialBuild(draft, listed)
        self._paths.update(build.paths_listed_in(cache.entries(stored)))
        return build, {}

    async def _follow(self, build: PartialBuild, resources: Resources, pool: Pool) -> None:
        named = (path for spelled in self._spellings for path in build.paths_of(spelled))
        await build.follow([*self._paths, *named], resources, pool, with_pages=self._with_pages)
