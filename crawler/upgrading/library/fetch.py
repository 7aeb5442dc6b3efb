"""Gives a library's releases from the cache, and fetches from its site what the cache lacks."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from crawler.crawling.partial_site import LazySite
from crawler.crawling.results import Progress
from crawler.errors import SiteError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.model.findings import Finding
from crawler.model.options import Options
from crawler.model.versions import is_selector, version_name, version_names, version_order
from crawler.upgrading.library.fetch_between import Between
from crawler.upgrading.library.fetch_further import FurtherReading
from crawler.upgrading.library.fetch_gaps import gaps_of
from crawler.upgrading.library.fetch_release import FetchedRelease as FetchedRelease
from crawler.upgrading.library.fetch_release import ReleaseSource
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.read import UserCode

_MAX_DEPLOYS = 4


class CheckedCode(Protocol):
    """The user's code, with what an upgrade does to it."""

    code: UserCode
    findings: list[Finding]


Checked = TypeVar("Checked", bound=CheckedCode)


class ReleaseFetcher:
    """The releases of one site, each fetched as far as a question needs."""

    def __init__(self, site: LazySite) -> None:
        self.gaps: list[str] = []
        """What `checked` left unchecked for want of a listing."""
        self._site = site
        self._sources: dict[str, ReleaseSource] = {}

    @property
    def warnings(self) -> list[str]:
        """About the age of what was read, and the versions that may have been missed."""
        found = (warning for source in self._sources.values() for warning in source.warnings)
        return list(dict.fromkeys([*self._site.notes, *found]))

    async def versions(self, asked: Sequence[str]) -> list[str]:
        """`asked`, oldest first, with the site's releases in place of `all` and `A..B`."""
        names = version_names(asked)
        self._site.identify(names)
        if any(map(is_selector, names)):
            names = await self._site.spelled_out(names)
        numbers = self._site.project_numbers()
        return sorted(names, key=lambda name: version_order(name, numbers.get(name)))

    async def whole(self, version: str) -> FetchedRelease:
        """A release with the listing of every header."""
        source = self._source(version)
        await source.read_whole()
        return source.release

    async def reached(self, version: str, spellings: Iterable[str]) -> FetchedRelease:
        """A release with at least the listings that including `spellings` may lead to."""
        source = self._source(version)
        await source.read(spellings=spellings)
        return source.release

    async def checked(
        self, old: str, new: str, check: Callable[[Versions], Checked]
    ) -> tuple[Versions, Checked]:
        """Run `check` on as much of both releases as its findings need, perhaps more than once."""
        self._site.identify(version_names((old, new)))
        before, after = self._source(old), self._source(new)
        for _ in range(_MAX_DEPLOYS):
            versions, checked = await self._settled(before, after, check)
            if not any([await before.has_changed(), await after.has_changed()]):
                files = checked.code.files
                self.gaps = [*gaps_of(before, after, versions, files, self._site.offline)]
                return versions, checked
        raise SiteError(
            f"The site kept changing through {_MAX_DEPLOYS} readings. "
            "Try again when its deploy has finished."
        )

    async def _settled(
        self, old: ReleaseSource, new: ReleaseSource, check: Callable[[Versions], Checked]
    ) -> tuple[Versions, Checked]:
        await old.read(with_pages=True)
        await new.read(with_pages=True)
        between = Between(self._site, self._source, old.release, new.release)
        while True:
            versions = Versions(
                old.release.side,
                new.release.side,
                between.sides(),
                between.has_all,
                not new.needs_crawl,
            )
            checked = check(versions)
            files, findings = checked.code.files, checked.findings
            if not (
                await _read_further(old, new, versions, checked)
                or (findings and await between.read(h.spelled for h in versions.headers_in(files)))
            ):
                return versions, checked

    def _source(self, version: str) -> ReleaseSource:
        name = version_name(version)
        self._site.identify([name])
        if name not in self._sources:
            self._sources[name] = ReleaseSource(self._site, name)
        return self._sources[name]


async def _read_further(
    old: ReleaseSource, new: ReleaseSource, versions: Versions, checked: CheckedCode
) -> bool:
    """Do the first reading that adds anything. Returns whether there was one."""
    if old.is_crawled and new.is_crawled:
        return False
    # The old release's paths may have been rewritten to match the new. Its addresses were not.
    listed = {file.url: file.path for file in old.release.graph.files}
    as_listed = {file.path: listed[file.url] for file in versions.old.graph.files if file.url}
    in_old = old.needing_maps
    needing_maps = new.needing_maps | {path for path in as_listed if as_listed[path] in in_old}
    files, findings = checked.code.files, checked.findings
    unsure = new.build.with_unsure_externals if new.build and findings else set()
    for reading in FurtherReading(versions, files, findings, needing_maps, unsure):
        paths = reading.old and [as_listed[path] for path in reading.old if path in as_listed]
        if any([await old.add(paths), await new.add(reading.new)]):
            return True
    return False


@asynccontextmanager
async def open_releases(
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
) -> AsyncIterator[ReleaseFetcher]:
    """The arguments are those of `crawl`. What it gives may be used only inside the block."""
    options = options or Options()
    if offline and options.refresh:
        raise UsageError("--refresh needs the network, which --offline rules out. Drop one.")
    async with AsyncExitStack() as stack:
        site = LazySite(stack, base_url, cache_dir, offline, options, credentials, on_progress)
        yield ReleaseFetcher(site)
