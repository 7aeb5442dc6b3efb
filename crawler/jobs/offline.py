"""Rebuilds a version's graph from cached bytes."""

from dataclasses import replace
from functools import partial

import msgspec

from crawler.doxygen.filelist import parse_file_list
from crawler.errors import NotCachedError
from crawler.jobs.build import Progress, build_version
from crawler.jobs.catalog import Catalog
from crawler.jobs.resources import Resources
from crawler.jobs.results import VersionResult
from crawler.options import Options
from crawler.outcomes import Failed, Fetched
from crawler.store.cache import Cache, Manifest
from crawler.text import counted


async def rebuild(
    cache: Cache, catalog: Catalog, manifest: Manifest, options: Options, progress: Progress | None
) -> VersionResult:
    resources = Resources(cache, cache.entries(manifest))
    flags = () if options.pages == "auto" else ("--pages", options.pages)
    advice = f"To fetch the rest, run: {catalog.command(manifest.version, *flags)}"

    parse = partial(parse_file_list, max_files=options.max_files)
    listing = resources.lookup(manifest.list_entry, parse)
    if not isinstance(listing, Fetched):
        cause = listing.cause if isinstance(listing, Failed) else "it is not in the cache"
        raise NotCachedError(f"Cannot read {manifest.file_list}: {cause}. {advice}")
    built = await build_version(manifest, listing.value, resources, options, progress)
    if isinstance(built, str):
        advice = f" {advice}" if resources.failures else ""
        raise NotCachedError(
            f"The cache has no include data of {manifest.version}. {built}{advice}"
        )
    details = built.details
    held = f"{counted(details.maps, 'map')} and {counted(details.pages, 'page')}"
    shortfall = None if built.graph.complete else f"The cache holds {held} of it. {advice}"
    notes = (*details.notes, *filter(None, [catalog.warning(manifest), shortfall]))
    return replace(built, details=msgspec.structs.replace(details, notes=notes))
