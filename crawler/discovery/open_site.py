"""Opens the site that a user's address means, which may be that of a page or a version in it."""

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
