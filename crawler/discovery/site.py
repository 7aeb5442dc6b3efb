"""A site that is open for requests, and `open_site`, which gives the right kind for an address."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crawler.discovery.diagnose import explain_obstacle
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.versions import Discovery, discover, missing_version_error, read_root
from crawler.doxygen.landing import parse_landing
from crawler.errors import SiteError
from crawler.fetch.credentials import Credentials, for_url, from_environment
from crawler.fetch.fetcher import Fetcher, open_fetcher
from crawler.fetch.outcomes import Expect, Fetched
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import is_selector


class OpenSite:
    """A site with an open fetcher, as `open_site` yields it."""

    def __init__(
        self, locator: Locator, options: Options, earlier_traffic: tuple[int, int]
    ) -> None:
        """`earlier_traffic` is the requests and bytes that it took to find the site's root."""
        self.site = locator.site
        self.locator = locator
        self.options = options
        self._earlier_requests, self._earlier_bytes = earlier_traffic

    @property
    def traffic(self) -> tuple[int, int]:
        """The requests made and the bytes received, including those to find the site's root."""
        requests, received = self.locator.fetcher.traffic
        return self._earlier_requests + requests, self._earlier_bytes + received

    async def discover(self, cached: Iterable[str], pattern: str | None = None) -> Discovery:
        """Find the site's versions, or raise a `SiteError` that says why there are none.

        `cached` names the versions in the cache, and `pattern` further names to try.
        """
        return await discover(self.locator, self.options.concurrency, cached, pattern)

    async def listed_versions(self) -> list[str] | None:
        """Return the folders that the site itself names, without checking them for builds.

        Return None if it names none, or if its list may be incomplete.
        """
        root = await read_root(self.locator, NoBuild())
        if root.failures or root.doubt or not root.listed:
            return None
        return root.listed

    async def file_list(self, version: str, last_seen_at: str | None = None) -> FetchedFileList:
        """Fetch a version's file list. `last_seen_at` is where an earlier crawl found it.

        If there is none, raise a `SiteError` that says why, and which versions the site does have.
        """
        found = await self.look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            return found
        raise await missing_version_error(version, found, self.locator, self.options.concurrency)

    async def look_for(
        self, version: str, last_seen_at: str | None = None
    ) -> FetchedFileList | NoBuild:
        """Fetch a version's file list, or return a `NoBuild` if the site has none.

        Raise a `SiteError` only if something blocks the search, such as an outage or a login.
        """
        found = await self.locator.locate(version, last_seen_at)
        if isinstance(found, NoBuild):
            found = await self.locator.retry_list(found) or found
        if isinstance(found, NoBuild) and (message := explain_obstacle(self.site, found)):
            raise SiteError(message)
        return found


@asynccontextmanager
async def open_site(
    given: Site,
    versions: Sequence[str],
    options: Options,
    credentials: Credentials | None,
    cached_versions: Callable[[str], Sequence[str]],
) -> AsyncIterator[OpenSite]:
    """Open the site that holds `versions`, which are names of versions or selectors such as `all`.

    The `given` URL may end in a page without its extension, which is then dropped. It may also end
    in a version's folder. It then means the site above, unless the first version is found below it.

    `cached_versions` returns the versions that are cached for a URL. Where there are any, they
    decide what the URL means without a request.
    """
    first_version = versions[0]
    if credentials and not credentials.authorization:
        credentials = None
    earlier_traffic = (0, 0)

    page = given.as_page()
    if page and not cached_versions(given.url):
        site_above, page_name = page
        async with open_fetcher(site_above, options, credentials) as fetcher:
            if await _is_doxygen_page(fetcher, page_name):
                given = site_above
            earlier_traffic = fetcher.traffic

    roots = _roots_to_try(given.with_parent(versions), first_version, cached_versions)
    for root in roots:
        async with open_fetcher(root, options, credentials) as fetcher:
            opened = _site_class(root)(Locator(root, fetcher, options), options, earlier_traffic)
            is_last = root == roots[-1]
            if is_last or isinstance(await opened.look_for(first_version), FetchedFileList):
                yield opened
                return
            earlier_traffic = opened.traffic


def credentials_for(address: str | Path) -> Credentials | None:
    """Return the credentials for a site: from the environment, or else from its URL or netrc.

    `CRAWL_TOKEN` and the like are meant for a private site, and are never sent to the default one.
    """
    is_default_site = Site.parse(address).url.startswith(DEFAULT_BASE_URL)
    if not is_default_site and (credentials := from_environment()):
        return credentials
    return for_url(str(address))


def _roots_to_try(
    roots: list[Site], version: str, cached_versions: Callable[[str], Sequence[str]]
) -> list[Site]:
    """Narrow down the sites that a URL may mean, innermost first, without any request."""
    for root in roots:
        cached = cached_versions(root.url)
        if version in cached or (cached and is_selector(version)):
            return [root]
    if is_selector(version):  # Several versions lie side by side only in the outermost.
        return [roots[-1]]
    return roots


def _site_class(site: Site) -> type[OpenSite]:
    if not site.is_local:
        return OpenSite
    from crawler.discovery.open_folder import OpenFolder  # A crawl of the web need not load it.

    return OpenFolder


async def _is_doxygen_page(fetcher: Fetcher, name: str) -> bool:
    """Whether `name` is one of Doxygen's pages. A folder would redirect to a trailing slash."""
    page = await fetcher.get(name, parse_landing, expect=Expect.GUESS)
    return (
        isinstance(page, Fetched)
        and bool(page.value.generator)
        and not page.name.startswith(f"{name}/")
    )
