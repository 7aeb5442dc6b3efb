"""A site that is opened only once the cache turns out to lack something."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from crawler.crawling.results import Progress
from crawler.discovery.candidates import read_root
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.open_site import OpenSite, credentials_for, open_site
from crawler.errors import NotCachedError, SiteError, UsageError
from crawler.fetch.credentials import Credentials, for_url
from crawler.fetch.outcomes import Expect, Failed
from crawler.model.options import Depth, Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.store.cache import Cache
from crawler.store.location import cache_folder
from crawler.store.release_lists import ReleaseList
from crawler.store.rows import Manifest
from crawler.workspace.catalog import Catalog, find_site, named_address
from crawler.workspace.demo_address import is_demo_site


class _RememberingLocator(Locator):
    """The search for a site's versions fetches their file lists, which need not come twice."""

    def __init__(self, opened: OpenSite) -> None:
        super().__init__(opened.site, opened.locator.fetcher, opened.options)
        self.lists: dict[str, FetchedFileList] = {}

    async def fetch_list(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        found = self.lists.get(name) or await super().fetch_list(name, expect)
        if isinstance(found, FetchedFileList):
            self.lists[name] = self.lists[found.name] = found
        return found


class LazySite:
    """The site that the user names, or else the one that the cache holds."""

    def __init__(
        self,
        stack: AsyncExitStack,
        base_url: str | Path | None,
        cache_dir: str | Path | None,
        offline: bool,
        options: Options,
        credentials: Credentials | None,
        on_progress: Progress | None,
    ) -> None:
        self.cache_dir = cache_folder(cache_dir)
        self.offline = offline
        self.options = options
        self.on_progress = on_progress
        self.notes: tuple[str, ...] = ()
        """Why `all` or a range may have missed some of the site's versions."""
        self.turn = asyncio.Lock()
        """Held while fetching, so that several versions share one bound on requests."""
        self._stack = stack
        self._named = named_address(base_url)
        self._credentials = credentials
        self._versions: Sequence[str] = ()
        self._site: Site | None = None
        self._opened: OpenSite | None = None
        self._locator: _RememberingLocator | None = None

    def identify(self, versions: Sequence[str]) -> Site:
        """The first versions that are asked for settle which folder of a URL is the site."""
        if self._site is None:
            self._versions = versions
            try:
                with Cache(self.cache_dir) as cache:
                    self._site, _ = find_site(cache, self._named, versions, with_excerpts=True)
            except NotCachedError:
                if self.offline:
                    raise
                self._site = Site(DEFAULT_BASE_URL)
        return self._site

    @property
    def site(self) -> Site:
        return self.identify(self._versions)

    async def opened(self) -> OpenSite:
        if self._opened is None:
            given = Site.parse(self._named) if self._named else self.site
            opening = open_site(
                given, self._versions, self.options, self._credentials_to_send(), self._cached
            )
            opened = await self._stack.enter_async_context(opening)
            self._locator = _RememberingLocator(opened)
            self._site, self._opened = opened.site, OpenSite(self._locator, self.options, (0, 0))
        return self._opened

    def seen_list(self, name: str) -> FetchedFileList | None:
        """The file list of that name, if this run has fetched it."""
        return self._locator.lists.get(name) if self._locator else None

    def forget_lists(self) -> None:
        if self._locator:
            self._locator.lists.clear()

    def snapshot(self) -> Cache:
        """The cache as it is now, open for as long as the site."""
        return self._stack.enter_context(Cache(self.cache_dir))

    def crawled_versions(self) -> list[str]:
        return [m.version for m in self._manifests(self.site.url) if m.is_published]

    def project_numbers(self) -> dict[str, str | None]:
        """Those of the versions that are cached, whole or in part."""
        return {m.version: m.project_number for m in self._manifests(self.site.url)}

    async def crawl(self, version: str, depth: Depth) -> None:
        from crawler.crawling.online import crawl_version

        opened, options = await self.opened(), depth.applied_to(self.options)
        # A crawl fetches the file list a second time, to see whether it has changed.
        site = OpenSite(Locator(opened.site, opened.locator.fetcher, options), options, (0, 0))
        async with self.turn:
            with Cache(self.cache_dir, writable=True) as cache:
                await crawl_version(site, cache, version, self.on_progress)

    async def spelled_out(self, asked: Sequence[str]) -> list[str]:
        """`asked`, with the site's versions in place of `all` and `A..B`; offline, the cached."""
        if self.offline:
            with Cache(self.cache_dir) as cache:
                catalog = Catalog(cache, self.site, with_excerpts=True)
                return [manifest.version for manifest in catalog.chosen(asked)]
        from crawler.crawling.crawl import spelled_out

        opened = await self.opened()
        names, self.notes = await spelled_out(opened, self._cached(opened.site.url), asked)
        if "all" in asked:
            self._release_list.write(names)
        return names

    def known_releases(self) -> list[str]:
        """The folders that the site was last seen to have. Empty if nobody has looked."""
        return self._release_list.read()

    async def note_releases(self) -> None:
        """Ask the site's root for its folders, unless this run has needed no request so far."""
        if self._opened or (self.site.is_local and not self.offline):
            with suppress(SiteError):  # No verdict depends on them.
                root = await read_root((await self.opened()).locator, NoBuild())
                if root.listed and not (root.failures or root.doubt):
                    self._release_list.write(root.listed)

    @property
    def _release_list(self) -> ReleaseList:
        return ReleaseList(self.cache_dir, self.site.url)

    def _cached(self, url: str) -> list[str]:
        return [manifest.version for manifest in self._manifests(url)]

    def _manifests(self, url: str) -> list[Manifest]:
        with Cache(self.cache_dir) as cache:
            manifests = cache.manifests(with_excerpts=True)
        return [m for m in manifests if m.site == url and m.state != "pending"]

    def _credentials_to_send(self) -> Credentials | None:
        """CRAWL_TOKEN is for a site that the user names. netrc names its own hosts."""
        if self._named:
            return self._credentials or credentials_for(self._named)
        if is_demo_site(self.site.url):  # Its port is closed, or another program's by now.
            raise UsageError("The cache holds only the demo's site. Name yours with --base-url.")
        return self._credentials or for_url(self.site.address)
