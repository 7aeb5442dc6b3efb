"""One release of the library: from a crawl of it if the cache has one, and else from an excerpt."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from crawler.crawling.partial_site import LazySite
from crawler.errors import NotCachedError
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.options import Depth
from crawler.snapshots.cached import CachedSite
from crawler.upgrading.library.versions import Side
from crawler.workspace.catalog import Catalog

if TYPE_CHECKING:
    from crawler.crawling.partial import PartialBuild
    from crawler.crawling.partial_excerpt import Excerpt

log = logging.getLogger(__name__)

_EVERY_HEADER = Depth("auto", "headers")


class FetchedRelease:
    """Its graph has every listed file. One that was not read has the status `unknown`."""

    def __init__(
        self,
        graph: Graph,
        texts: Callable[[], Mapping[str, str]],
        names: Callable[[], Names | None],
        offers_listings: bool = False,
    ) -> None:
        self.graph = graph
        self.version = graph.versions[0].name
        self._texts = texts
        self._names = names
        self._offers_listings = offers_listings

    @cached_property
    def texts(self) -> Mapping[str, str]:
        """By listed path, the text of each file whose listing was read."""
        return self._texts()

    @cached_property
    def names(self) -> Names | None:
        return self._names()

    @property
    def has_listings(self) -> bool:
        """Whether its site gives any. `texts` is empty too where the includes reach no header."""
        return self._offers_listings or bool(self.texts)

    @property
    def side(self) -> Side:
        return self.graph, self.names


class ReleaseSource:
    """Reads more and more of one release."""

    def __init__(self, site: LazySite, version: str) -> None:
        self.version = version
        self.needs_crawl = False
        """A finding needs the whole release, which `--offline` rules out."""
        self._site = site
        self._excerpt: Excerpt | None = None
        self._release: FetchedRelease | None = None
        self._open_cached()
        self.is_crawled = self._has_every_header() and not site.options.refresh
        """It comes from a crawl, so that there is no more to read."""

    @property
    def release(self) -> FetchedRelease:
        if self._release is None:
            self._release = _in_part(self.build) if self.build else self._from_crawl()
        return self._release

    @property
    def build(self) -> "PartialBuild | None":
        return self._excerpt.build if self._excerpt and not self.is_crawled else None

    @property
    def needing_maps(self) -> set[str]:
        return self.build.needing_maps if self.build else set()

    @property
    def warnings(self) -> list[str]:
        return self.cached.warnings

    @property
    def depths(self) -> list[Depth]:
        """Those of its crawls, the deepest last."""
        try:
            return self.cached.depths(self.version)
        except NotCachedError:
            return []

    @property
    def has_asked_for_headers(self) -> bool:
        """Whether the cache has a crawl of it that asked for the listing of every header."""
        listings = {depth.listings for depth in self.depths}
        if listings & {"headers", "all"}:
            return True
        return bool(listings) and self.cached.manifest(self.version).reads_listings

    async def read(
        self,
        *,
        spellings: Iterable[str] = (),
        paths: Iterable[str] = (),
        with_pages: bool = False,
        may_fetch: bool = True,
    ) -> None:
        """Read what some includes or listed files lead to. Offline, any crawl stands in."""
        if self.is_crawled:
            return
        if may_fetch and not self._site.offline and self._has_every_header():
            await self.read_whole()  # To refresh an excerpt would leave the crawl stale.
            return
        if self._excerpt is None:
            from crawler.crawling.partial_excerpt import Excerpt

            self._excerpt = Excerpt(self._site, self.version)
        await self._excerpt.read(
            spellings=spellings, paths=paths, with_pages=with_pages, may_fetch=may_fetch
        )
        self._release = None
        if self._site.offline:
            self.is_crawled = not self.build or self.has_asked_for_headers

    async def read_whole(self) -> None:
        if not (self.is_crawled or self._site.offline):
            # Questions use the deepest graph, which this one must therefore be.
            depth = Depth.covering([_EVERY_HEADER, *self.depths])
            await self._site.crawl(self.version, depth)
            self._open_cached()
        self.is_crawled, self._release = True, None

    async def add(self, paths: Collection[str] | None) -> bool:
        """Read more listed files, or with None the whole. Returns whether that added anything."""
        if self.build is None:
            return False
        if paths is not None:
            if self.build.reached.issuperset(self.build.listed(paths)):
                return False
            await self.read(paths=paths, with_pages=True)
            # Of a file without a listing, only the maps and pages of a crawl show the includes.
            if not (self.build and self.build.without_listing):
                return True
        if self._site.offline:
            is_news, self.needs_crawl = not self.needs_crawl, True
            return is_news or paths is not None
        await self.read_whole()
        return True

    async def has_changed(self) -> bool:
        """Whether the site was deployed while an excerpt was read. A crawl sees to that itself."""
        return bool(self.build and self._excerpt and await self._excerpt.has_changed())

    def _open_cached(self) -> None:
        cache = self._site.snapshot()
        self.cached = CachedSite(cache, Catalog(cache, self._site.site), (), log.info)

    def _has_every_header(self) -> bool:
        return self.has_asked_for_headers and self.cached.manifest(self.version).state == "complete"

    def _from_crawl(self) -> FetchedRelease:
        cached, version = self.cached, self.version
        return FetchedRelease(
            cached.graph(version), partial(cached.texts, version), partial(cached.names, version)
        )


def _in_part(build: "PartialBuild") -> FetchedRelease:
    from crawler.snapshots.names import names_of

    texts = dict(sorted(build.texts.items()))
    names = partial(names_of, texts)
    return FetchedRelease(build.graph(), lambda: texts, names, build.has_listings)
