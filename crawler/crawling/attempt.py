"""One round of a crawl: a pending manifest, filled from the site and then published."""

import logging
import time
from dataclasses import replace

import msgspec

from crawler.crawling import freshness
from crawler.crawling.build import NoIncludeDataError, build_graph
from crawler.crawling.resources import LiveResources
from crawler.crawling.results import Progress, VersionResult
from crawler.discovery.found import FetchedFileList
from crawler.discovery.site import OpenSite
from crawler.errors import SiteError
from crawler.model.options import Depth
from crawler.store.cache import NAMES_KEY, Cache, read_derived, stored_depths
from crawler.store.rows import Derived, Manifest

log = logging.getLogger(__name__)


class CrawlAttempt:
    """Fetches one version into a pending manifest with `run`, and publishes it with `end`.

    It asks for every resource, unless it resumes a stopped crawl or repairs a damaged one. Only the
    first round of a crawl (`is_first`) may do either. `found` is the file list just fetched.
    """

    def __init__(
        self, site: OpenSite, cache: Cache, version: str, found: FetchedFileList, *, is_first: bool
    ) -> None:
        self._site, self._cache, self._found = site, cache, found
        self._fetcher = site.locator.fetcher_for(found)
        self._published, pending = cache.published_and_pending(site.site.url, version)
        self._stored_depths = stored_depths(cache, self._published) if self._published else []
        self._depths = self._choose_depths()
        self._reads_listings = self._depths[0].listings != "none"
        self._built: dict[Depth, VersionResult | NoIncludeDataError] = {}

        latest = pending or self._published
        self._reused = latest if latest and is_first and self._may_reuse(latest) else None
        """The manifest whose entries are taken without a request, if any."""
        self._excerpt = cache.excerpt(site.site.url, version)
        current = freshness.reusable_entries(cache, self._reused) if self._reused else {}
        earlier = [manifest for manifest in (self._published, pending) if manifest]
        draft = self._draft_manifest(version, earlier)
        older = freshness.entries_to_revalidate(
            cache, filter(None, (self._excerpt, *earlier)), found
        )
        manifest = cache.begin(draft, current)
        self._resources = LiveResources(cache, manifest, self._fetcher, current, older)

    def _choose_depths(self) -> list[Depth]:
        """Return the depths to build a graph for, the deepest first.

        While the deploy is the same, what earlier crawls read is kept up to date too. After a new
        deploy, only what this crawl asks for is kept.
        """
        asked = self._site.options.depth
        if self._published and freshness.is_same_deploy(self._published, self._found):
            return list(dict.fromkeys([Depth.covering([asked, *self._stored_depths]), asked]))
        return [asked]

    def _may_reuse(self, manifest: Manifest) -> bool:
        """Whether a manifest is of a stopped or a damaged crawl that this one can complete.

        A crawl that reads more than a finished one revalidates what that one read, so that two
        builds are never blended.
        """
        adds_listings = self._reads_listings and not manifest.reads_listings
        reads_more = adds_listings or self._depths[0] not in self._stored_depths
        return (
            not (self._site.site.is_local or (manifest.has_ended and reads_more))
            and freshness.is_fresh(manifest, self._found, self._site.options, time.time())
            and self._cache.has_intact_entries(manifest)
            and (not manifest.has_ended or bool(self._cache.damaged_bodies(manifest)))
        )

    def _draft_manifest(self, version: str, earlier: list[Manifest]) -> Manifest:
        found, now = self._found, time.time()
        saw_change = any(
            not freshness.is_same_deploy(manifest, found)
            or (manifest.state == "pending" and bool(manifest.saw_change))
            for manifest in earlier
        )
        may_be_mid_deploy = freshness.may_be_mid_deploy(
            [found.validators.last_modified], found, now
        )
        return Manifest(
            id=0,
            site=self._site.site.url,
            version=version,
            state="pending",
            file_list=found.name,
            stamp=freshness.stamp_of(found),
            checked_at=self._reused.checked_at if self._reused else now,
            succeeded_at=self._published.succeeded_at if self._published else None,
            project_number=found.file_list.project_number,
            generator=found.file_list.generator,
            is_provisional=saw_change or may_be_mid_deploy,
            saw_change=saw_change,
            reads_listings=self._reads_listings,
        )

    async def run(self, on_progress: Progress | None) -> None:
        """Fetch the resources and build a graph for each depth."""
        resources, file_list = self._resources, self._found.file_list
        resources.store_file_list(self._found)
        for depth in self._depths:
            options = depth.applied_to(self._site.options)
            try:
                self._built[depth] = await build_graph(file_list, resources, options, on_progress)
            except NoIncludeDataError as error:
                self._built[depth] = error
            finally:
                resources.end_pass()

    @property
    def saw_new_content(self) -> bool:
        return self._resources.saw_new_content

    @property
    def may_blend_builds(self) -> bool:
        """Whether some entries were reused unasked, while others showed that the site changed."""
        return bool(self._reused) and self.saw_new_content

    def end(self) -> VersionResult:
        """Publish what was built, and return the result for the depth that was asked for.

        A partial crawl never replaces a complete one; it stays pending. Raise `SiteError` if the
        version gave no include data.
        """
        manifest, asked = self._ended_manifest(), self._site.options.depth
        built = self._built[asked]
        if isinstance(built, NoIncludeDataError):
            if self._published and manifest.saw_change:
                self._cache.end(manifest, {})  # It stays pending, so that questions warn.
            else:
                self._cache.delete([manifest])
            where = self._site.site.url_of(manifest.folder)
            raise SiteError(f"{where} gave no include data. {built}")
        notes = list(self._fetcher.notes)
        if built.graph.complete:
            manifest = manifest._replace(state="complete", succeeded_at=time.time())
        elif not self._published or self._published.state == "partial":
            manifest = manifest._replace(state="partial")
        else:
            notes.append("Questions and --offline keep using the last complete crawl.")
        results = {
            depth: _with_notes(result, notes)
            for depth, result in self._built.items()
            if isinstance(result, VersionResult) and (depth == asked or result.graph.complete)
        }
        derived = {depth.key: result.as_stored() for depth, result in results.items()}
        self._cache.end(manifest, derived | self._unchanged_names(manifest))
        if manifest.state != "pending":
            self._drop_excerpt_if_superseded(manifest)
            self._log_lost_externals(Depth.covering(results), built)
        is_provisional = manifest.is_provisional and not self._site.site.is_local
        return replace(results[asked], checked_at=manifest.checked_at, provisional=is_provisional)

    def _drop_excerpt_if_superseded(self, manifest: Manifest) -> None:
        """Delete the version's excerpt if this crawl has all listings, or saw the site change."""
        if self._excerpt and (
            (manifest.reads_listings and manifest.state == "complete")
            or self.saw_new_content
            or not freshness.is_same_deploy(self._excerpt, self._found)
        ):
            self._cache.delete([self._excerpt])

    def _ended_manifest(self) -> Manifest:
        """Return the manifest as ended, and as provisional if the next crawl must ask again.

        That is so if this crawl found the site changed, met a denial such as 403 (which may be a
        rate limiter's), resumed a stopped crawl, or came soon after any resource was modified.
        """
        manifest = self._resources.manifest
        dates = (entry.last_modified for entry in self._cache.entries(manifest).values())
        is_provisional = (
            manifest.is_provisional
            or self._fetcher.met_denials
            or (self._reused is not None and not self._reused.has_ended)
            or freshness.may_be_mid_deploy(dates, self._found, manifest.checked_at)
        )
        return manifest._replace(is_provisional=is_provisional, has_ended=True)

    def _unchanged_names(self, manifest: Manifest) -> dict[str, Derived]:
        """Return the published crawl's stored names, if no body has changed since.

        Reading the names again would take seconds.
        """
        if not self._published:
            return {}
        names = read_derived(self._cache, self._published, NAMES_KEY)
        if names and self._bodies_of(self._published) == self._bodies_of(manifest):
            return {NAMES_KEY: names}
        return {}

    def _bodies_of(self, manifest: Manifest) -> dict[str, object]:
        return {name: entry.body for name, entry in self._cache.entries(manifest).items()}

    def _log_lost_externals(self, kept: Depth, built: VersionResult) -> None:
        had_all_pages = any(depth.pages == "all" for depth in self._stored_depths)
        if had_all_pages and kept.pages != "all" and built.graph.externals is None:
            log.info("To have external headers again, crawl %s with --pages all.", built.name)


def _with_notes(result: VersionResult, notes: list[str]) -> VersionResult:
    details = msgspec.structs.replace(result.details, notes=(*result.details.notes, *notes))
    return replace(result, details=details)
