"""Rebuilds a version's graph from cached bytes."""

from dataclasses import replace

import msgspec

from crawler.crawling.build import NoIncludeDataError, build_graph
from crawler.crawling.resources import Resources
from crawler.crawling.results import Progress, VersionResult
from crawler.doxygen.list_parts import read_file_list
from crawler.errors import NotCachedError, ParseError
from crawler.model.options import Options
from crawler.store.cache import Cache, has_all_listings
from crawler.store.catalog import Catalog
from crawler.store.rows import Manifest
from crawler.text import counted


async def replay(
    cache: Cache, manifest: Manifest, options: Options, on_progress: Progress | None = None
) -> VersionResult:
    """Build a version's graph from the cache alone. It equals the online graph byte for byte.

    A `NotCachedError` from here names no next step; the caller adds one.
    """
    if not cache.has_intact_entries(manifest):
        raise NotCachedError(f"The cache's list of the resources of {manifest.version} is damaged.")
    resources = Resources(cache, manifest)
    try:
        file_list = read_file_list(manifest.file_list_entry, resources.read, options.max_files)
    except ParseError as error:
        raise NotCachedError(
            f"Cannot read {manifest.file_list} from the cache: {error}."
        ) from error
    try:
        result = await build_graph(file_list, resources, options, on_progress)
    except NoIncludeDataError as error:
        message = f"The cache has no include data of {manifest.version}. {error}"
        raise NotCachedError(message) from error
    return replace(result, checked_at=manifest.checked_at)


async def rebuild(
    cache: Cache, catalog: Catalog, manifest: Manifest, options: Options, progress: Progress | None
) -> VersionResult:
    """Replay a version for `crawl --offline`, and note what the cache lacks and how to get it."""
    advice = f"To fetch the rest, run: {catalog.command(manifest.version, *options.depth.flags)}"
    try:
        result = await replay(cache, manifest, options, progress)
    except NotCachedError as error:
        raise NotCachedError(f"{error} {advice}") from error
    details = result.details
    held = f"{counted(details.maps, 'map')} and {counted(details.pages, 'page')}"
    shortfall = None
    if not result.graph.complete:
        shortfall = f"The cache holds {held} of it. {advice}"
    elif options.listing_mode != "none" and not has_all_listings(cache, manifest):
        shortfall = f"It was cached without all of the site's listings. {advice}"
    notes = (*details.notes, *filter(None, [catalog.warning(manifest), shortfall]))
    return replace(result, details=msgspec.structs.replace(details, notes=notes))
