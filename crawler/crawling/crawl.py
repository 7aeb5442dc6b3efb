"""The public entry points that use a site: `crawl` and `find_versions`."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from time import monotonic

from crawler.aggregate.merge import merge
from crawler.crawling.freshness import reject_offline_refresh
from crawler.crawling.online import crawl_version
from crawler.crawling.results import CrawlResult, Progress
from crawler.discovery.site import OpenSite, credentials_for, open_site
from crawler.discovery.versions import Discovery
from crawler.errors import SiteError
from crawler.fetch.credentials import Credentials
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import (
    ROOT_VERSION,
    is_selector,
    select_versions,
    version_names,
    version_order,
)
from crawler.store.cache import Cache
from crawler.store.catalog import Catalog, explicit_base_url, find_site
from crawler.text import some_of


async def crawl(
    versions: str | Sequence[str] = (),
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
) -> CrawlResult:
    """Fetch `versions` of a Doxygen site into the cache, and build their include graph.

    Without versions, `base_url` is itself one build. A version may be `all` or `A..B`. With
    `offline`, the graph is rebuilt from the cache and no connection is opened. A resource that
    cannot be fetched raises nothing: the result's graph is then not `complete`, and marks the
    files concerned.

        result = await crawl("24.02")
        result.graph.includes
    """
    started = monotonic()
    names = version_names(versions)
    notes: tuple[str, ...] = ()
    options = options or Options()
    reject_offline_refresh(options, offline=offline)
    with Cache(cache_dir, writable=not offline) as cache:
        if offline:
            from crawler.crawling.offline import rebuild

            site, asked = find_site(cache, base_url, names)
            catalog = Catalog(cache, site)
            requests = received = 0
            results = [
                await rebuild(cache, catalog, manifest, options, on_progress)
                for manifest in catalog.chosen(asked)
            ]
        else:
            names = names or [ROOT_VERSION]
            async with _open(base_url, names, options, credentials, cache) as opened:
                cached = cache.published_versions(opened.site.url)
                names, notes = await _expand_selectors(opened, cached, names)
                results = [await crawl_version(opened, cache, name, on_progress) for name in names]
                requests, received = opened.traffic
    results.sort(key=lambda r: version_order(r.name, r.graph.versions[0].project_number))
    graph = merge(result.graph for result in results)
    seconds = monotonic() - started
    return CrawlResult(graph, tuple(results), requests, received, seconds, cache.folder, notes)


async def find_versions(
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    pattern: str | None = None,
    options: Options | None = None,
    credentials: Credentials | None = None,
) -> Discovery:
    """Find the Doxygen builds below `base_url`.

    `pattern`, such as `{yy}.{mm}`, adds names to try.
    """
    with Cache(cache_dir) as cache:
        options = options or Options()
        async with _open(base_url, [ROOT_VERSION], options, credentials, cache) as opened:
            return await opened.discover(cache.published_versions(opened.site.url), pattern)


def _open(
    base_url: str | Path | None,
    versions: Sequence[str],
    options: Options,
    credentials: Credentials | None,
    cache: Cache,
) -> AbstractAsyncContextManager[OpenSite]:
    address = explicit_base_url(base_url) or DEFAULT_BASE_URL
    site, credentials = Site.parse(address), credentials or credentials_for(address)
    return open_site(site, versions, options, credentials, cache.published_versions)


async def _expand_selectors(
    opened: OpenSite, cached: Sequence[str], asked: Sequence[str]
) -> tuple[list[str], tuple[str, ...]]:
    """Return the versions that `asked` selects, and notes on why `all` or `A..B` may miss some."""
    selectors = [typed for typed in asked if is_selector(typed) and typed not in cached]
    if not selectors:
        return list(asked), ()
    ends = [end for typed in selectors if typed != "all" for end in typed.split("..") if end]
    discovery = await opened.discover([*cached, *ends])
    if discovery.failures:
        first = discovery.failures[0]
        raise SiteError(
            f"Cannot tell which versions {opened.site.address} has: {first.resource} failed "
            f"({first.cause}). Try again later, or name each with --version."
        )
    found = {version.name: version.project_number for version in discovery.versions}
    names = []
    for typed in asked:
        chosen = select_versions(typed, found) if typed in selectors else [typed]
        if not chosen:
            raise SiteError(f"No version lies in {typed}. Versions found: {some_of([*found], 30)}.")
        names += chosen
    return list(dict.fromkeys(names)), discovery.notes
