"""One object for an open site, so that every job reads a URL the same way."""

from collections.abc import Iterable

from crawler.discovery import diagnose
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.versions import Discovery, discover, read_root, with_alternatives
from crawler.errors import SiteError
from crawler.model.options import Options


class OpenSite:
    """A site that can be asked for its versions and their file lists."""

    def __init__(self, locator: Locator, options: Options, spent: tuple[int, int]) -> None:
        self.site = locator.site
        self.locator = locator
        self.options = options
        self._spent = spent

    @property
    def traffic(self) -> tuple[int, int]:
        """Requests made and bytes received, those for finding the site's root included."""
        requests, received = self.locator.fetcher.traffic
        return self._spent[0] + requests, self._spent[1] + received

    async def discover(self, cached: Iterable[str], pattern: str | None = None) -> Discovery:
        return await discover(self.locator, self.options.concurrency, cached, pattern)

    async def listed_versions(self) -> list[str] | None:
        """The versions that the site names, unchecked. None unless it has a whole list of them."""
        root = await read_root(self.locator, NoBuild())
        return None if root.failures or root.doubt else root.listed or None

    async def file_list(self, version: str, last_seen_at: str | None = None) -> FetchedFileList:
        """Raises a `SiteError` that says why there is none, and which versions there are."""
        found = await self.look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            return found
        raise await with_alternatives(version, found, self.locator, self.options.concurrency)

    async def look_for(
        self, version: str, last_seen_at: str | None = None
    ) -> FetchedFileList | NoBuild:
        """Raises a `SiteError` only if something keeps us from looking."""
        found = await self.locator.locate(version, last_seen_at)
        if isinstance(found, NoBuild):
            found = await self.locator.retry_list(found) or found
        if isinstance(found, NoBuild) and (message := diagnose.obstacle(self.site, found)):
            raise SiteError(message)
        return found
