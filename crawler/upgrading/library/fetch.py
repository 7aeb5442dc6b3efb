"""Gives a library's releases from the cache, and fetches from its site what the cache lacks."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

from crawler.errors import NotCachedError, UsageError
from crawler.fetch.credentials import Credentials, for_url
from crawler.model.findings import Finding
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.options import Depth, Options
from crawler.model.versions import is_selector
from crawler.snapshots.cached import CachedSite, open_cached_site
from crawler.text import counted, some_of
from crawler.upgrading.library.versions import Side, Versions
from crawler.upgrading.project.read import UserCode
from crawler.upgrading.project.user_files import UserFile
from crawler.workspace.catalog import named_address
from crawler.workspace.demo_address import is_demo_site

log = logging.getLogger(__name__)

_NEEDED = Depth("auto", "headers")


class CheckedCode(Protocol):
    """The user's code, with what an upgrade does to it."""

    code: UserCode
    findings: list[Finding]


Checked = TypeVar("Checked", bound=CheckedCode)


class FetchedRelease:
    """One release. Its graph has every listed file, and says which of them were not read."""

    def __init__(self, site: CachedSite, version: str) -> None:
        self.version = site.manifest(version).version
        self.graph: Graph = site.graph(version)
        self._site = site

    @cached_property
    def names(self) -> Names | None:
        return self._site.names(self.version)

    @cached_property
    def texts(self) -> Mapping[str, str]:
        """By listed path, the text of each file whose listing was read."""
        return self._site.texts(self.version)


class ReleaseFetcher:
    """The releases of one site, each fetched as far as a question needs."""

    def __init__(
        self,
        stack: AsyncExitStack,
        base_url: str | Path | None,
        cache_dir: str | Path | None,
        offline: bool,
        options: Options,
        credentials: Credentials | None,
        on_progress: Callable[[str, int, int], None] | None,
    ) -> None:
        self._stack = stack
        self._base_url, self._cache_dir = base_url, cache_dir
        self._offline, self._options = offline, options
        self._credentials, self._on_progress = credentials, on_progress
        self._sites: list[CachedSite] = []
        self.gaps: list[str] = []
        """Which names `checked` left unchecked for want of a listing."""

    @property
    def warnings(self) -> list[str]:
        """About the age of what was read."""
        return list(dict.fromkeys(warning for site in self._sites for warning in site.warnings))

    async def versions(self, asked: Sequence[str]) -> list[str]:
        """`asked`, oldest first, with the site's releases in place of `all` and `A..B`."""
        if not self._offline and any(map(is_selector, asked)):
            await self._crawl(asked, [])
        else:
            await self._crawl_what_lacks(asked)
        site = self._open(asked)
        chosen = site.chosen()
        return [version for version in site.versions() if version in chosen]

    async def whole(self, version: str) -> FetchedRelease:
        """A release with the listing of every header."""
        await self._crawl_what_lacks([version])
        return FetchedRelease(self._open([version]), version)

    async def reached(self, version: str, spellings: Iterable[str]) -> FetchedRelease:
        """A release with at least the listings that including `spellings` may lead to."""
        return await self.whole(version)

    async def checked(
        self, old: str, new: str, check: Callable[[Versions], Checked]
    ) -> tuple[Versions, Checked]:
        """Run `check` on as much of both releases as its findings need, perhaps more than once."""
        await self._crawl_what_lacks((old, new))
        site = self._open((old, new))
        old, new = site.manifest(old).version, site.manifest(new).version
        versions = Versions(_side(site, old), _side(site, new), _between(site, old, new))
        checked = check(versions)
        self.gaps = list(_gaps(site, versions, checked.code.files))
        return versions, checked

    def _open(self, versions: Sequence[str]) -> CachedSite:
        opened = open_cached_site(versions, self._base_url, self._cache_dir, tell=log.info)
        self._sites.append(self._stack.enter_context(opened))
        return self._sites[-1]

    async def _crawl_what_lacks(self, versions: Sequence[str]) -> None:
        if self._offline:
            return
        lacking: dict[str, list[Depth]] = {version: [] for version in versions}
        try:
            with open_cached_site(versions, self._base_url, self._cache_dir) as site:
                lacking = {
                    version: depths
                    for version in versions
                    if (depths := _depths_if_lacking(site, version, self._options)) is not None
                }
                if lacking and not named_address(self._base_url):
                    self._base_url = site.site.address
                    self._credentials = self._credentials or _for_unnamed_site(self._base_url)
        except NotCachedError:
            pass
        for version, depths in lacking.items():
            await self._crawl([version], depths)

    async def _crawl(self, versions: Sequence[str], depths: Sequence[Depth]) -> None:
        from crawler.crawling.crawl import crawl

        # Questions use the deepest graph, which this one must therefore be.
        depth = Depth.covering([_NEEDED, *depths])
        await crawl(
            versions,
            base_url=self._base_url,
            cache_dir=self._cache_dir,
            options=replace(self._options, pages=depth.pages, listings=depth.listings),
            credentials=self._credentials,
            on_progress=self._on_progress,
        )


@asynccontextmanager
async def open_releases(
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
) -> AsyncIterator[ReleaseFetcher]:
    """The arguments are those of `crawl`. What it gives may be used only inside the block."""
    options = options or Options()
    if offline and options.refresh:
        raise UsageError("--refresh needs the network, which --offline rules out. Drop one.")
    async with AsyncExitStack() as stack:
        yield ReleaseFetcher(stack, base_url, cache_dir, offline, options, credentials, on_progress)


def _for_unnamed_site(address: str) -> Credentials:
    """CRAWL_TOKEN is for a site that the user names. netrc names its own hosts."""
    if is_demo_site(address):  # Its port is closed, or another program's by now.
        raise UsageError("The cache holds only the demo's site. Name yours with --base-url.")
    return for_url(address) or Credentials("")


def _depths_if_lacking(site: CachedSite, version: str, options: Options) -> list[Depth] | None:
    """How deep a version was crawled so far, unless that will do."""
    try:
        is_whole, depths = site.manifest(version).state == "complete", site.depths(version)
    except NotCachedError:
        return []
    return None if is_whole and _has_headers(depths) and not options.refresh else depths


def _has_headers(depths: Sequence[Depth]) -> bool:
    return bool(depths) and depths[-1].listings in ("headers", "all")


def _side(site: CachedSite, version: str) -> Side:
    return site.graph(version), site.names(version)


def _between(site: CachedSite, old: str, new: str) -> Iterator[Side]:
    cached = site.versions()
    for version in cached[cached.index(old) + 1 : cached.index(new)]:
        has_names = _has_headers(site.depths(version))
        yield site.graph(version), site.names(version) if has_names else None


def _gaps(site: CachedSite, versions: Versions, files: Sequence[UserFile]) -> Iterator[str]:
    """Says which names went unchecked for want of a listing."""
    headers = versions.headers_in(files)
    for release, paths in (
        (versions.old, [path for header in headers for path in header.old]),
        (versions.new, [path for header in headers for path in header.new]),
    ):
        reached = release.providers.through(paths)
        unread = sorted((reached.surely | reached.perhaps) - release.providers.names.files.keys())
        if not unread:
            continue
        version = release.version
        if not _has_headers(site.depths(version)):
            command = site.command(version, "--listings", "headers")
            yield (
                f"Names were not checked: the cache lacks the source listings of {version}. "
                f"Leave out --offline, or run: {command}"
            )
        elif release.names is None:
            yield (
                f"Names were not checked, only headers: the site gives no source listings for "
                f"{version}. Doxygen writes them unless VERBATIM_HEADERS is off."
            )
        else:
            yield (
                f"The names in {counted(len(unread), 'header')} of {version} were not checked, "
                f"since the site gave no listing: {some_of(unread)}."
            )
