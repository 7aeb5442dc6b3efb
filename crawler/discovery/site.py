"""The interface through which every job asks a site for its versions and their file lists."""

from collections.abc import Iterable

from crawler.discovery.diagnose import explain_obstacle
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.versions import Discovery, discover, missing_version_error, read_root
from crawler.errors import SiteError
from crawler.model.options import Options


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
