"""Finds a version's file list, or says why there is none."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import sha256

from crawler.doxygen.filelist import FILE_LIST_NAMES, FileList, parse_file_list
from crawler.doxygen.landing import Landing, parse_landing
from crawler.errors import SiteError
from crawler.fetch import scope
from crawler.fetch.fetcher import BuildFetcher, Fetcher
from crawler.fetch.outcomes import WRONG_BODIES, Expect, Failed, Fault, Fetched, Validators
from crawler.model.options import Options
from crawler.model.site import Site
from crawler.model.versions import version_folder

_PAGE_NAME = re.compile(r"[^/]*\.(x?html?|php)$", re.I)
_WORTH_GOING_ON = (*WRONG_BODIES, Fault.LEFT_SITE, Fault.DENIED, Fault.ROBOTS)


@dataclass(frozen=True)
class FetchedFileList:
    """A build's file list, as it was served."""

    name: str
    """Where it starts, below the site."""
    file_list: FileList
    parts: Mapping[str, Fetched[object]]
    """The resources that hold it, named from the build's folder. The first is `name`."""

    @property
    def fetched(self) -> Fetched[object]:
        return next(iter(self.parts.values()))

    @property
    def digest(self) -> str:
        return self.file_list.digest

    @property
    def validators(self) -> Validators:
        return self.fetched.validators

    @property
    def date(self) -> str | None:
        """The server's clock when it sent the list, as an HTTP date."""
        return self.fetched.date

    @property
    def stamp(self) -> str:
        """Changes whenever the site is deployed."""
        etag, modified = self.fetched.validators
        return f"{sha256(self.fetched.body).hexdigest()} {etag or ''} {modified or ''}".strip()


@dataclass
class NoBuild:
    """What was seen while looking in vain."""

    failures: dict[str, Failed] = field(default_factory=dict)
    landing: Landing | None = None
    leads_outside: str | None = None
    saw_absence: bool = False
    """Some name was a plain 404, so a wrong page is not just the site's catch-all."""

    @property
    def outage(self) -> Failed | None:
        """A failure that leaves it open whether a build is there."""
        return next((f for f in self.failures.values() if f.fault not in _WORTH_GOING_ON), None)


class NoSuchBuildError(SiteError):
    """The site answers, but holds no Doxygen build at the place asked for."""

    def __init__(self, version: str, missed: NoBuild) -> None:
        super().__init__(f"There is no version {version}.")
        self.version = version
        self.missed = missed


class Locator:
    def __init__(self, site: Site, fetcher: Fetcher, options: Options) -> None:
        self.site = site
        self.fetcher = fetcher
        self.known_stamp = ""
        # The list is fetched again after each crawl, and has seldom changed.
        self.parse_list = lru_cache(1)(partial(parse_file_list, max_files=options.max_files))

    def fetcher_for(self, found: FetchedFileList) -> BuildFetcher:
        """A new fetcher for one pass over the build."""
        return self.fetcher.for_build(found.name, self.parse_list)

    async def locate(
        self, version: str, last_seen_at: str | None = None
    ) -> FetchedFileList | NoBuild:
        folder = version_folder(version)
        missed = NoBuild()
        # Only a name inside the version's own folder: where an alias leads may have changed.
        known = [last_seen_at] if last_seen_at and last_seen_at.startswith(folder) else []
        found = await self._first_list([*known, *list_names(folder)], missed)
        if found is None and not missed.outage:
            found = await self._first_list(await self._names_nearby(folder, missed), missed)
        return found or missed

    async def retry_list(self, missed: NoBuild) -> FetchedFileList | NoBuild:
        """A page of the wrong kind may be a passing fault: ask for the first one with retries."""
        for name, failure in missed.failures.items():
            if failure.fault in WRONG_BODIES:
                again = await self.fetch_list(name, Expect.PRESENT)
                return again if isinstance(again, FetchedFileList) else missed
        return missed

    async def probe_list(self, version: str) -> FetchedFileList | NoBuild:
        """The cheapest look, for names that are mere guesses."""
        missed = NoBuild()
        return await self._first_list(list_names(version_folder(version))[:2], missed) or missed

    async def fetch_list(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        outcome = await self.fetcher.get(name, self.parse_list, expect=expect)
        if not isinstance(outcome, Fetched):
            return outcome if isinstance(outcome, Failed) else None
        # An alias that redirects need not be followed again for every file.
        moved = outcome.name.rpartition("/")[2] == name.rpartition("/")[2]
        name = outcome.name if moved else name
        return FetchedFileList(name, outcome.value, {name.rpartition("/")[2]: outcome})

    async def _first_list(self, names: list[str], missed: NoBuild) -> FetchedFileList | None:
        for name in dict.fromkeys(names):
            outcome = await self.fetch_list(name, Expect.GUESS)
            if isinstance(outcome, FetchedFileList):
                return outcome
            if outcome:
                missed.failures[name] = outcome
            missed.saw_absence |= outcome is None
            if missed.outage:
                break
        return None

    async def _names_nearby(self, folder: str, missed: NoBuild) -> list[str]:
        names = list_names(f"{folder}html/")[:2]
        page = await self.read_index(folder)
        if isinstance(page, Fetched):
            missed.landing = page.value
            if refresh := page.value.refresh:
                target = self.name_of_link(page.name, refresh)
                if target is None:
                    missed.leads_outside = scope.absolute(self.site.url_of(page.name), refresh)
                elif (
                    folder
                ):  # A root's refresh picks one of several versions; that is not ours to do.
                    names = [*list_names(folder_of_link(target)), *names]
        return names

    async def read_index(self, folder: str) -> Fetched[Landing] | Failed | None:
        for name in (folder, f"{folder}index.html"):
            outcome = await self.fetcher.get(name, parse_landing, expect=Expect.GUESS)
            if isinstance(outcome, Fetched) or (
                isinstance(outcome, Failed) and outcome.fault not in _WORTH_GOING_ON
            ):
                return outcome
        return None

    def name_of_link(self, page: str, link: str) -> str | None:
        url = scope.absolute(self.site.url_of(page), link)
        return scope.name_below(self.site.url, url) if url else None


def list_names(folder: str) -> list[str]:
    return [folder + name for name in FILE_LIST_NAMES]


def folder_of_link(name: str) -> str:
    """Links to folders often lack their trailing slash."""
    folder = _PAGE_NAME.sub("", name).rstrip("/")
    return f"{folder}/" if folder else ""
