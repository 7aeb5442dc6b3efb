"""Opens the site that an address stands for."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from crawler.discovery.found import FetchedFileList
from crawler.discovery.locate import Locator
from crawler.discovery.site import OpenSite
from crawler.doxygen.landing import parse_landing
from crawler.fetch.credentials import Credentials, for_url, from_environment
from crawler.fetch.fetcher import Fetcher, open_fetcher
from crawler.fetch.outcomes import Expect, Fetched
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import is_selector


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
            opened = _kind_of(root)(Locator(root, fetcher, options), options, spent)
            if root == roots[-1] or isinstance(await opened.look_for(first), FetchedFileList):
                yield opened
                return
            spent = opened.traffic


def _kind_of(site: Site) -> type[OpenSite]:
    if not site.is_local:
        return OpenSite
    from crawler.discovery.open_folder import OpenFolder  # A crawl of the web need not load it.

    return OpenFolder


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
