"""One object for an open site, so that every job reads a URL the same way."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crawler.discovery import diagnose
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.versions import Discovery, discover, with_alternatives
from crawler.doxygen.landing import parse_landing
from crawler.errors import SiteError
from crawler.fetch.credentials import Credentials, for_url, from_environment
from crawler.fetch.fetcher import Fetcher, open_fetcher
from crawler.fetch.outcomes import Expect, Fetched
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import is_selector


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


@asynccontextmanager
async def open_site(
    given: Site,
    versions: Sequence[str],
    options: Options,
    credentials: Credentials | None,
    cached_versions: Callable[[str], Sequence[str]],
) -> AsyncIterator[OpenSite]:
    """A URL that ends in a version's folder stands for the site above, unless it has `versions`.

    `cached_versions` gives the versions cached of a URL, which settle that without a request.
    """
    first, spent = versions[0], (0, 0)
    sent = credentials if credentials and credentials.authorization else None
    if (page := given.as_page()) and not cached_versions(given.url):
        async with open_fetcher(page[0], options, sent) as fetcher:
            given = page[0] if await _is_doxygen_page(fetcher, page[1]) else given
            spent = fetcher.traffic
    roots = given.with_parent(versions)
    for root in roots:
        cached = cached_versions(root.url)
        if first in cached or (cached and is_selector(first)):
            roots = [root]
            break
    for root in roots[-1:] if is_selector(first) else roots:
        async with open_fetcher(root, options, sent) as fetcher:
            opened = OpenSite(Locator(root, fetcher, options), options, spent)
            if root == roots[-1] or isinstance(await opened.look_for(first), FetchedFileList):
                yield opened
                return
            spent = opened.traffic


async def _is_doxygen_page(fetcher: Fetcher, name: str) -> bool:
    """A folder of that name would redirect to its trailing slash."""
    page = await fetcher.get(name, parse_landing, expect=Expect.GUESS)
    return (
        isinstance(page, Fetched)
        and bool(page.value.generator)
        and not page.name.startswith(f"{name}/")
    )


def credentials_for(address: str | Path) -> Credentials | None:
    """CRAWL_TOKEN and its kin are meant for a private site, and the default one is public."""
    is_default = Site.parse(address).url.startswith(DEFAULT_BASE_URL)
    return (None if is_default else from_environment()) or for_url(str(address))
