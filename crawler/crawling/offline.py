"""Rebuilds a version's graph from cached bytes."""

from dataclasses import replace
from functools import partial

import msgspec

from crawler.crawling.build import Progress, build_version
from crawler.crawling.resources import Resources
from crawler.crawling.results import VersionResult
from crawler.doxygen.filelist import parse_file_list
from crawler.errors import NotCachedError
from crawler.fetch.outcomes import Failed, Fetched
from crawler.model.options import Options
from crawler.store.cache import Cache, Manifest
from crawler.text import counted
from crawler.workspace.catalog import Catalog


async def rebuild(
    cache: Cache, catalog: Catalog, manifest: Manifest, options: Options, progress: Progress | None
) -> VersionResult:
    resources = Resources(cache, cache.entries(manifest))
    flags = () if options.pages == "auto" else ("--pages", options.pages)
    advice = f"To fetch the rest, run: {catalog.command(manifest.version, *flags)}"

    parse = partial(parse_file_list, max_files=options.max_files)
    found_list = resources.lookup(manifest.list_entry, parse)
    if not isinstance(found_list, Fetched):
        cause = found_list.cause if isinstance(found_list, Failed) else "it is not in the cache"
        raise NotCachedError(f"Cannot read {manifest.file_list}: {cause}. {advice}")
    built = await build_version(manifest, found_list.value, resources, options, progress)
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
