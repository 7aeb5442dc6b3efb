"""Opens a site's releases as excerpts, for the commands that check the user's code."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from crawler.crawling.excerpt import Excerpt, LiveExcerpt
from crawler.crawling.freshness import reject_offline_refresh
from crawler.crawling.results import Progress
from crawler.discovery.found import NoBuild
from crawler.discovery.site import OpenSite, credentials_for, open_site
from crawler.errors import NotCachedError, SiteError, UsageError
from crawler.fetch.credentials import Credentials, for_url
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site, is_demo_site
from crawler.model.versions import (
    ROOT_VERSION,
    USUAL_VERSION_NAMES,
    is_path,
    is_release_name,
    is_selector,
    select_versions,
    version_name,
    version_names,
    version_of_same_release,
    version_order,
)
from crawler.store.cache import Cache
from crawler.store.catalog import Catalog, explicit_base_url, find_site
from crawler.store.location import cache_folder


@asynccontextmanager
async def open_releases(
    versions: Sequence[str],
    *,
    base_url: str | Path | None,
    cache_dir: str | Path | None,
    offline: bool,
    options: Options | None,
    credentials: Credentials | None,
    on_progress: Progress | None,
    may_be_folders: bool = False,
) -> AsyncIterator["Releases"]:
    """Open the site that the user names, or else the one that the cache holds.

    `versions` decide which folder of a URL is the site. With `may_be_folders`, a version may also
    be a local folder. If all are, no site is opened.
    """
    options = options or Options()
    folder = cache_folder(cache_dir)
    named = explicit_base_url(base_url)
    reject_offline_refresh(options, offline=offline)
    with Cache(folder) as cache:
        cached = cache.manifests(with_excerpts=True)
        known = {manifest.version for manifest in cached}
        folders = _folders_among(versions, known, bool(named)) if may_be_folders else []
        versions = version_names([typed for typed in versions if typed not in folders])
        if versions and (cached or named or offline):
            site, _ = find_site(cache, named, versions, with_excerpts=True)
        else:
            site = Site(DEFAULT_BASE_URL)
    is_demo = is_demo_site(site.url)
    is_all_cached = all(version in known or is_selector(version) for version in versions)
    if is_demo and not (named or offline or is_all_cached):
        raise UsageError("The cache holds only the demo's site. Name yours with --base-url.")

    def versions_of(url: str) -> list[str]:
        return [m.version for m in cached if m.site == url and m.state != "pending"]

    async with AsyncExitStack() as stack:
        opened = None
        # The demo's port is closed, or another program's by now.
        if versions and not (offline or is_demo):
            # CRAWL_TOKEN is for a site that the user names. netrc names its own hosts.
            if not credentials:
                credentials = credentials_for(named) if named else for_url(site.address)
            given = Site.parse(named) if named else site
            opening = open_site(given, versions, options, credentials, versions_of)
            opened = await stack.enter_async_context(opening)
        releases = Releases(opened.site if opened else site, folder, opened, on_progress)
        for typed in folders:
            excerpt = await stack.enter_async_context(_folder_excerpt(typed, options))
            releases.folders[typed] = excerpt
        yield releases


def _folders_among(words: Sequence[str], cached: Collection[str], has_site: bool) -> list[str]:
    """Return those of the user's `words` for releases that mean local folders.

    `./2.0` is always a folder. A bare `2.0` is one only if no site is named and every other word is
    a folder too.
    """
    folders = [w for w in words if is_path(w) or (Path(w).is_dir() and w not in cached)]
    if len(folders) == len(words) and not has_site:
        return folders
    return [
        w for w in folders if is_path(w) or not (is_release_name(w) or w in USUAL_VERSION_NAMES)
    ]


@asynccontextmanager
async def _folder_excerpt(typed: str, options: Options) -> AsyncIterator[Excerpt]:
    """Open a local folder as an excerpt.

    It gets a temporary cache, so that the folder does not become one of the real cache's sites.
    """
    async with open_site(Site.parse(typed), [ROOT_VERSION], options, None, lambda _: ()) as opened:
        found = await opened.file_list(ROOT_VERSION)
        with TemporaryDirectory() as scratch:
            with Cache(scratch) as cache:
                excerpt = LiveExcerpt(opened, cache, ROOT_VERSION, found, None)
            excerpt.version = typed
            yield excerpt


class Releases:
    """Finds a site's releases by name. Without an `opened` site, it has only the cached ones."""

    def __init__(
        self, site: Site, cache_dir: Path, opened: OpenSite | None, on_progress: Progress | None
    ) -> None:
        self.cache_dir = cache_dir
        self.notes: list[str] = []
        self.folders: dict[str, Excerpt] = {}
        """The releases that the user gave as folders, by the path as typed."""
        self._site = site
        self._opened = opened
        self._on_progress = on_progress
        with Cache(cache_dir) as cache:
            manifests = Catalog(cache, site, with_excerpts=True).manifests
        self._cached = {m.version: m for m in manifests if m.state != "pending"}

    async def open(self, typed: str) -> Excerpt:
        """Return an excerpt of the release that the user named.

        `5.0.0` also finds `v5.0.0`, and `1.0` finds `1.0/reference`, if only one fits.
        """
        if typed in self.folders:
            return self.folders[typed]
        typed = version_name(typed)
        version = version_of_same_release(typed, self._cached)
        if self._opened is None:
            return self.cached(version)
        last = self._cached.get(version)
        found = await self._opened.look_for(version, last.file_list if last else None)
        if isinstance(found, NoBuild):
            with suppress(SiteError):
                discovery = await self._opened.discover(self._cached)
                version = version_of_same_release(
                    typed, [build.name for build in discovery.versions]
                )
            try:
                found = await self._opened.file_list(version)
            except SiteError as error:
                if Path(typed).is_dir():
                    raise SiteError(f"{error} To use the folder, write ./{typed}") from error
                raise
        with Cache(self.cache_dir) as cache:
            return LiveExcerpt(self._opened, cache, version, found, self._on_progress)

    def cached(self, version: str) -> Excerpt:
        """Return an excerpt of a release from the cache alone, or raise `NotCachedError`."""
        with Cache(self.cache_dir) as cache:
            catalog = Catalog(cache, self._site, with_excerpts=True)
            manifest = catalog.find(version)
            if manifest.state == "pending":
                raise catalog.not_cached_error(version)
            if not self._opened and (warning := catalog.warning(manifest)):
                self.notes.append(warning)
            return Excerpt.cached(cache, self._site.url, manifest.version)

    async def expand_selectors(self, asked: Sequence[str]) -> list[str]:
        """Return the releases that `asked` selects, oldest first. It may hold `all` and `A..B`.

        A release counts if the site names it, even if it cannot be fetched.
        """
        known = {name: manifest.project_number for name, manifest in self._cached.items()}
        selectors = [typed for typed in asked if is_selector(typed) and typed not in known]
        if selectors and self._opened:
            ends = [
                end for typed in selectors for end in typed.split("..") if end not in ("", "all")
            ]
            known = await self._discover_releases(self._opened, ends)
        elif selectors:
            self.notes.append("Only the cached releases were tried. The site may have others.")
        names = []
        for typed in asked:
            chosen = select_versions(typed, known) if typed in selectors else [typed]
            if not chosen:
                error = SiteError if self._opened else NotCachedError
                raise error(f"No version that was found lies in {typed}. See: crawl versions")
            names += chosen
        return sorted(set(names), key=lambda name: version_order(name, known.get(name)))

    async def _discover_releases(self, opened: OpenSite, hints: list[str]) -> dict[str, str | None]:
        """Return the project number of each release on the site. `hints` are more names to try."""
        discovery = await opened.discover([*self._cached, *hints])
        for failure in discovery.failures:
            if not is_release_name(failure.resource):
                raise SiteError(
                    f"Cannot tell which versions {opened.site.address} has: {failure.resource} "
                    f"failed ({failure.cause}). Try again later, or name each with --version."
                )
        self.notes += discovery.notes
        known = {build.name: build.project_number for build in discovery.versions}
        for name in (*(failure.resource for failure in discovery.failures), *discovery.listed):
            if not is_release_name(name):
                continue
            if not (select_versions(f"{name}..{name}", known) or _builds_below(name, known)):
                known[name] = None
        return known

    async def between(self, old: str, new: str) -> tuple[list[Excerpt], bool]:
        """Return the cached releases between `old` and `new`, and whether the site has no others.

        Only if it has none can a finding say "Since X" in place of "By X". The site's releases are
        those that its root names. Offline, or if it names none, the cached ones count as all,
        provided that there are any.
        """

        def is_between(name: str) -> bool:
            order = version_order(name)
            inside = version_order(old) < order and order < version_order(new)
            return inside and is_release_name(name) and not _builds_below(name, (old, new))

        if self.folders:  # Nothing says which release a folder holds.
            return [], False
        cached = list(filter(is_between, self._cached))
        has_all = bool(cached)
        if self._opened:
            with suppress(SiteError):  # No verdict depends on it.
                if listed := await self._opened.listed_versions():
                    named = filter(is_between, listed)
                    has_all = all(version_of_same_release(name, cached) in cached for name in named)
        excerpts = []
        for version in cached:
            with suppress(NotCachedError):
                excerpts.append(self.cached(version))
        return excerpts, has_all and len(excerpts) == len(cached)


def _builds_below(folder: str, names: Iterable[str]) -> list[str]:
    """Return the names of the builds in subfolders of `folder`, such as `2.4/reference`."""
    return [name for name in names if name.startswith(f"{folder}/")]
