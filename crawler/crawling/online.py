"""Brings a version in the cache up to date with its site.

If the file list shows that the cache is current, the crawl ends there. Otherwise every resource is
revalidated or fetched, in rounds, until the file list is the same after a round as before it.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import import_module

from crawler.crawling import freshness
from crawler.crawling.results import Progress, VersionResult
from crawler.discovery.found import FetchedFileList
from crawler.discovery.site import OpenSite
from crawler.errors import NotCachedError, SiteError
from crawler.fetch.outcomes import Expect
from crawler.model.options import Depth, Options
from crawler.model.versions import ROOT_VERSION
from crawler.store.cache import Cache, has_all_listings, read_derived, stored_depths
from crawler.store.locks import VersionLock
from crawler.store.rows import Derived, Manifest

log = logging.getLogger(__name__)

_MAX_ROUNDS = 4
_ATTEMPT_MODULE = "crawler.crawling.attempt"


async def crawl_version(
    site: OpenSite, cache: Cache, version: str, on_progress: Progress | None = None
) -> VersionResult:
    """Crawl one version into the cache. Raise `SiteError` if it gives no graph at all."""
    async with version_lock(cache, site.site.url, version):
        cache.repair_manifests()
        published, pending = cache.published_and_pending(site.site.url, version)
        latest = pending or published
        if not published:  # The solver will be needed, and loads while the first requests wait.
            asyncio.get_running_loop().run_in_executor(None, import_module, _ATTEMPT_MODULE)
        found = await site.file_list(version, latest.file_list if latest else None)
        if published and not pending:
            result = await _cached_result_if_current(site, cache, published, found)
            if result:
                return result
        return await _crawl_until_stable(site, cache, version, found, on_progress)


async def _cached_result_if_current(
    site: OpenSite, cache: Cache, manifest: Manifest, found: FetchedFileList
) -> VersionResult | None:
    """Return the cached result, or None unless it is fresh, undamaged and deep enough."""
    options = site.options
    if not (
        freshness.is_fresh(manifest, found, options, time.time())
        and cache.has_intact_entries(manifest)
        and not cache.damaged_bodies(manifest)
    ):
        return None
    depths = stored_depths(cache, manifest)
    if not (depths and depths[-1].covers(options.depth)):
        return None
    if options.listing_mode != "none" and not has_all_listings(cache, manifest):
        return None
    # Questions use the deepest graph, so the others must be made by this doxycrawl too.
    wanted = dict.fromkeys([*depths, options.depth])
    stored = {depth: await _stored_or_replayed(cache, manifest, depth, options) for depth in wanted}
    asked = stored[options.depth]
    if asked is None or None in stored.values():
        return None
    cache.note_success(manifest, time.time())
    return replace(VersionResult.of_stored(asked), up_to_date=True, checked_at=manifest.checked_at)


async def _stored_or_replayed(
    cache: Cache, manifest: Manifest, depth: Depth, options: Options
) -> Derived | None:
    """Return the stored graph of a depth, after building it from cached bytes if need be.

    Return None if those bytes are not enough for a complete graph.
    """
    if stored := read_derived(cache, manifest, depth.key):
        return stored
    from crawler.crawling.offline import replay

    try:
        result = await replay(cache, manifest, depth.applied_to(options))
    except NotCachedError:
        return None
    if not result.graph.complete:
        return None
    stored = result.as_stored()
    cache.add_derived(manifest, {depth.key: stored})
    return stored


async def _crawl_until_stable(
    site: OpenSite, cache: Cache, version: str, found: FetchedFileList, on_progress: Progress | None
) -> VersionResult:
    """Crawl again while the site is deployed during the crawl, up to `_MAX_ROUNDS` times."""
    # Imported late, as it loads the solver, which an up-to-date cache does not need.
    from crawler.crawling.attempt import CrawlAttempt

    for number in range(_MAX_ROUNDS):
        attempt = CrawlAttempt(site, cache, version, found, is_first=number == 0)
        await attempt.run(on_progress)
        after = await refetch_file_list(site, version, found)
        # Some hosts give new validators with every answer. There, a second round is enough if it
        # found every resource as the first round did.
        is_confirmed = number > 0 and not attempt.saw_new_content and after.digest == found.digest
        is_same = freshness.stamp_of(after) == freshness.stamp_of(found)
        if (is_same or is_confirmed) and not attempt.may_blend_builds:
            return attempt.end()
        log.info("The site changed while %s was crawled; going round again.", version)
        found = after
    raise SiteError(
        f"Version {version} kept changing through {_MAX_ROUNDS} rounds of crawling. "
        "The last good graph is kept. Try again when the site's deploy has finished."
    )


async def refetch_file_list(
    site: OpenSite, version: str, found: FetchedFileList
) -> FetchedFileList:
    """Fetch a version's file list again, to learn whether the site has changed since `found`."""
    if found.name.startswith(f"{version}/") or version == ROOT_VERSION:
        again = await site.locator.fetch_list(found.name, Expect.PRESENT)
        if isinstance(again, FetchedFileList):
            return again
        if again:
            raise SiteError(
                f"Cannot confirm that {version} stayed the same during the crawl: its file "
                f"list failed ({again.cause}). What was fetched is kept; run the command again."
            )
    return await site.file_list(version, found.name)


@asynccontextmanager
async def version_lock(cache: Cache, url: str, version: str) -> AsyncIterator[None]:
    """Hold the lock that lets only one process crawl a version, and wait for it if need be."""
    lock = VersionLock(cache, url, version)
    if not lock.try_acquire():
        log.info("Waiting for another crawl of %s into this cache.", version)
        while not lock.try_acquire():
            await asyncio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()
