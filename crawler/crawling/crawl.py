"""The public entry points that use a site: `crawl` and `find_versions`."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from crawler.aggregate.merge import merge
from crawler.crawling.build import Progress
from crawler.crawling.offline import rebuild
from crawler.crawling.results import CrawlResult, VersionResult
from crawler.discovery.locate import Locator, NoSuchBuildError
from crawler.discovery.versions import Discovery, discover, with_alternatives
from crawler.errors import UsageError
from crawler.fetch.credentials import Credentials, for_url, from_environment
from crawler.fetch.fetcher import open_fetcher
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import ROOT_VERSION, version_names, version_order
from crawler.store.cache import Cache
from crawler.workspace.catalog import Catalog, find_site, named_address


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

    Without versions, `base_url` is itself one build. A resource that cannot be had raises
    nothing: the result's graph is then not `complete`, and marks the files concerned.

        result = await crawl("24.02")
        result.graph.includes
    """
    started = monotonic()
    names = version_names(versions)
    options = options or Options()
    if offline and options.refresh:
        raise UsageError("--refresh needs the network, which --offline rules out. Drop one.")
    with Cache(cache_dir, writable=not offline) as cache:
        if offline:
            site, asked = find_site(cache, base_url, names)
            catalog = Catalog(cache, site)
            results = [
                await rebuild(cache, catalog, m, options, on_progress)
                for m in catalog.chosen(asked)
            ]
            traffic = (0, 0)
        else:
            address = named_address(base_url) or DEFAULT_BASE_URL
            credentials = credentials or _credentials_for(address)
            results, traffic = await _crawl_online(
                cache,
                Site.parse(address),
                names or [ROOT_VERSION],
                options,
                credentials,
                on_progress,
            )
    results.sort(key=lambda r: version_order(r.name, r.graph.versions[0].project_number))
    graph = merge(result.graph for result in results)
    return CrawlResult(graph, tuple(results), *traffic, monotonic() - started, cache.folder)


async def _crawl_online(
    cache: Cache,
    given: Site,
    versions: list[str],
    options: Options,
    credentials: Credentials | None,
    on_progress: Progress | None,
) -> tuple[list[VersionResult], tuple[int, int]]:
    from crawler.crawling.online import SiteCrawler

    candidate_roots = given.candidate_roots(versions)
    candidate_roots = [site for site in candidate_roots if cache.published(site.url, versions[0])][
        :1
    ] or candidate_roots
    requests = received = 0
    while True:
        site = candidate_roots.pop(0)
        async with open_fetcher(site, options, credentials) as fetcher:
            locator = Locator(site, fetcher, options)
            crawler = SiteCrawler(locator, cache, options)
            results = []
            try:
                for version in versions:
                    results.append(await crawler.crawl(version, on_progress))
            except NoSuchBuildError as error:
                if results or not candidate_roots:
                    raise await with_alternatives(error, locator, options.concurrency) from None
            requests, received = requests + fetcher.traffic[0], received + fetcher.traffic[1]
            if results:
                return results, (requests, received)


async def find_versions(
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    pattern: str | None = None,
    options: Options | None = None,
    credentials: Credentials | None = None,
) -> Discovery:
    """The Doxygen builds below `base_url`. `pattern`, such as `{yy}.{mm}`, adds names to try."""
    address, options = named_address(base_url) or DEFAULT_BASE_URL, options or Options()
    site = Site.parse(address)
    with Cache(cache_dir) as cache:
        async with open_fetcher(site, options, credentials or _credentials_for(address)) as fetcher:
            cached = cache.published_versions(site.url)
            locator = Locator(site, fetcher, options)
            return await discover(locator, options.concurrency, cached, pattern)


def _credentials_for(address: str | Path) -> Credentials | None:
    return from_environment() or for_url(str(address))
