"""Brings a version in the cache up to date with its site."""

import asyncio
import logging
import time
from dataclasses import replace

import msgspec

from crawler.crawling import freshness
from crawler.crawling.build import Progress, build_version
from crawler.crawling.resources import LiveResources
from crawler.crawling.results import BuildStats, VersionResult
from crawler.discovery import diagnose
from crawler.discovery.locate import FetchedFileList, Locator, NoBuild, NoSuchBuildError
from crawler.errors import SiteError
from crawler.fetch.outcomes import Expect
from crawler.model.graph import Graph
from crawler.model.options import Options
from crawler.model.versions import ROOT_VERSION
from crawler.release import VERSION
from crawler.store.cache import Cache, Manifest, Record
from crawler.store.locks import VersionLock

log = logging.getLogger(__name__)

_MAX_ROUNDS = 4


class SiteCrawler:
    def __init__(self, locator: Locator, cache: Cache, options: Options) -> None:
        self._site = locator.site
        self._fetcher = locator.fetcher
        self._cache = cache
        self._options = options
        self._locator = locator

    async def crawl(self, version: str, on_progress: Progress | None = None) -> VersionResult:
        lock = VersionLock(self._cache, self._site.url, version)
        if not lock.try_acquire():
            log.info("Waiting for another crawl of %s into this cache.", version)
            while not lock.try_acquire():
                await asyncio.sleep(0.05)
        try:
            found_list = await self._locate(version)
            return self._up_to_date(version, found_list) or await self._crawl_until_stable(
                version, found_list, on_progress
            )
        finally:
            lock.release()

    async def _locate(self, version: str) -> FetchedFileList:
        published, pending = self._cache.published_and_pending(self._site.url, version)
        latest = pending or published
        self._locator.known_stamp = published.stamp if published and not pending else ""
        found = await self._locator.locate(version, latest.file_list if latest else None)
        if isinstance(found, NoBuild):
            found = await self._locator.retry_list(found)
        if isinstance(found, FetchedFileList):
            return found
        if message := diagnose.obstacle(self._site, found):
            raise SiteError(message)
        raise NoSuchBuildError(version, found)

    def _holds(self, manifest: Manifest, found_list: FetchedFileList) -> bool:
        may_reuse = not (self._options.refresh or self._site.is_local)
        return may_reuse and freshness.still_holds(manifest, found_list, time.time())

    def _up_to_date(self, version: str, found_list: FetchedFileList) -> VersionResult | None:
        published, pending = self._cache.published_and_pending(self._site.url, version)
        if pending or not published or published.state != "complete":
            return None
        stored = self._cache.graphs(published).get(self._options.pages)
        if not (stored and stored.made_by == VERSION and self._holds(published, found_list)):
            return None
        content = self._cache.bodies.read(stored.body)
        if content is None or self._cache.damaged_entries(published):
            return None
        self._cache.note_success(published, time.time())
        details = msgspec.json.decode(stored.details, type=BuildStats)
        return VersionResult(Graph.from_json(content), details, up_to_date=True)

    async def _crawl_until_stable(
        self, version: str, found_list: FetchedFileList, on_progress: Progress | None
    ) -> VersionResult:
        for round_number in range(_MAX_ROUNDS):
            self._fetcher.watch(found_list.name, self._locator.parse_list)
            manifest, resources = self._begin(version, found_list)
            file_list = found_list.file_list
            try:
                built = await build_version(
                    manifest, file_list, resources, self._options, on_progress
                )
            finally:
                resources.flush()
            after = await self._list_again(version, found_list)
            # Some hosts stamp each answer anew. A whole round without a change is as good.
            is_calm = round_number > 0 and not resources.saw_change
            if after.stamp == found_list.stamp or (is_calm and after.file_list == file_list):
                return self._publish(manifest, built)
            log.info("The site changed while %s was crawled; going round again.", version)
            found_list = after
        raise SiteError(
            f"Version {version} kept changing through {_MAX_ROUNDS} rounds of crawling. "
            "The last good graph is kept. Try again when the site's deploy has finished."
        )

    async def _list_again(self, version: str, found_list: FetchedFileList) -> FetchedFileList:
        if found_list.name.startswith(f"{version}/") or version == ROOT_VERSION:
            again = await self._locator.fetch_list(found_list.name, Expect.PRESENT)
            if isinstance(again, FetchedFileList):
                return again
            if again:
                raise SiteError(
                    f"Cannot confirm that {version} stayed the same during the crawl: its file "
                    f"list failed ({again.cause}). What was fetched is kept; run the command again."
                )
        return await self._locate(version)

    def _begin(self, version: str, found_list: FetchedFileList) -> tuple[Manifest, LiveResources]:
        cache, file_list = self._cache, found_list.file_list
        published, pending = self._cache.published_and_pending(self._site.url, version)
        latest = pending or published
        holding = latest if latest and self._holds(latest, found_list) else None
        known = {m: cache.entries(m) for m in (published, pending) if m}
        draft = Manifest(
            id=0,
            site=self._site.url,
            version=version,
            state="pending",
            file_list=found_list.name,
            stamp=found_list.stamp,
            checked_at=holding.checked_at if holding else time.time(),
            succeeded_at=published.succeeded_at if published else None,
            project_number=file_list.project_number,
            generator=file_list.generator,
        )
        # Validators belong to a URL, so those from another folder are of no use.
        older = {
            name: entry
            for manifest, entries in known.items()
            if manifest.folder == draft.folder
            for name, entry in freshness.revalidatable(manifest, entries, found_list).items()
        }
        keeps_graphs = (
            holding and holding.state == "complete" and not cache.damaged_entries(holding)
        )
        manifest = cache.begin(draft, holding, holding if keeps_graphs else None)
        if holding and not keeps_graphs:
            cache.drop_damaged_entries(manifest)
        resources = LiveResources(
            cache,
            manifest,
            self._fetcher,
            current=freshness.reusable(holding, known[holding]) if holding else {},
            older=older,
        )
        resources.keep(
            draft.list_entry, Record(found_list.fetched.body, *found_list.fetched.validators)
        )
        return manifest, resources

    def _publish(self, manifest: Manifest, built: VersionResult | str) -> VersionResult:
        if isinstance(built, str):
            self._cache.delete([manifest])
            raise SiteError(f"{self._site.url_of(manifest.folder)} gave no include data. {built}")
        notes = [*built.details.notes, *self._fetcher.notes]
        published = self._cache.published(manifest.site, manifest.version)
        if built.graph.complete:
            manifest = manifest._replace(state="complete", succeeded_at=time.time())
        elif not published or published.state == "partial":
            manifest = manifest._replace(state="partial")
        else:
            notes.append("Questions and --offline keep using the last complete crawl.")
        modes = [self._options.pages, *self._cache.graphs(manifest)]
        had_all_pages = published and "all" in self._cache.graphs(published)
        loses_externals = had_all_pages and "all" not in modes and built.graph.externals is None
        if manifest.state != "pending" and loses_externals:
            log.info("To name external headers again, crawl %s with --pages all.", manifest.version)
        details = msgspec.structs.replace(built.details, notes=tuple(notes))
        if manifest.state != "pending":  # A partial graph never replaces a complete one.
            stored_details = msgspec.json.encode(details).decode()
            content = built.graph.to_json()
            self._cache.publish(manifest, self._options.pages, content, VERSION, stored_details)
        return replace(built, details=details)
