"""Finds the versions that a site publishes."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from crawler.discovery import diagnose
from crawler.discovery.locate import (
    FetchedFileList,
    Locator,
    NoBuild,
    NoSuchBuildError,
    folder_of_link,
)
from crawler.doxygen.landing import Landing, parse_landing, parse_versions_json
from crawler.errors import SiteError, UsageError
from crawler.fetch.outcomes import WRONG_BODIES, Expect, Failed, Fault, Fetched
from crawler.fetch.pool import Pool
from crawler.model.failure import Failure
from crawler.model.paths import is_safe_name
from crawler.model.site import DEFAULT_BASE_URL
from crawler.model.versions import ROOT_VERSION, USUAL_VERSION_NAMES, version_order

MONTHLY_PATTERN = "{yy}.{mm}"
_FIRST_YEAR = 2018
_MAX_CANDIDATES = 2000
_HINT_SECONDS = 15
"""How long to look for other versions, only to name them in an error."""
_VERSION_PAGES = ("versions.json", "versions.html", "version_selector.html")
_NO_FOLDER = re.compile(r"\.(css|js|json|png|jpg|svg|ico|pdf|zip|gz|xz|md|txt|xml|tag|map)/$", re.I)


@dataclass(frozen=True)
class FoundVersion:
    """A Doxygen build on a site."""

    name: str
    project_number: str | None
    generator: str | None
    cached: bool


@dataclass(frozen=True)
class Discovery:
    """What a search for a site's versions found."""

    versions: tuple[FoundVersion, ...]
    """Oldest first."""
    failures: tuple[Failure, ...]
    """Places that could not be checked, so that versions may be missing."""
    listed: tuple[str, ...] = ()
    """The folders that the site itself names, whether or not a build was found in them."""

    def lists(self, version: str) -> bool:
        """Whether the site still points to `version`, or to the folder around its `html/`."""
        return version.removesuffix("/html") in (n.removesuffix("/html") for n in self.listed)


def expand_pattern(pattern: str, today: date) -> list[str]:
    """Every name that `pattern` gives from 2018 to next month."""
    months = range(_FIRST_YEAR * 12, today.year * 12 + today.month + 1)
    names = []
    for year, month in (divmod(count, 12) for count in months):
        fields = {"yyyy": year, "yy": year % 100, "mm": f"{month + 1:02}", "m": month + 1}
        name = pattern
        for key, value in fields.items():
            name = name.replace(f"{{{key}}}", str(value))
        names.append(name)
    if names[0] == pattern or "{" in names[0] or not is_safe_name(names[0]):
        raise UsageError(
            f"{pattern!r} is no version pattern. Write a folder name with {{yy}}, {{yyyy}}, "
            f"{{mm}} or {{m}} in it, such as '{MONTHLY_PATTERN}'."
        )
    return list(dict.fromkeys(names))


async def discover(
    locator: Locator, concurrency: int, cached: Iterable[str], pattern: str | None
) -> Discovery:
    """The site's versions; an error that says why if there are none."""
    finder = _Discoverer(locator, concurrency, cached)
    discovery = await finder.run(pattern)
    if discovery.versions:
        return discovery
    message = diagnose.obstacle(locator.site, finder.root)
    if message is None and discovery.failures:
        first = discovery.failures[0]
        message = f"Cannot check {first.resource} at {locator.site.url}: {first.cause}. Try later."
    raise SiteError(message or diagnose.no_build(locator.site, ROOT_VERSION, finder.root, ()))


async def with_alternatives(
    error: NoSuchBuildError, locator: Locator, concurrency: int
) -> SiteError:
    """The same error, naming the versions that the site does have."""
    finder = _Discoverer(locator, concurrency, ())
    with suppress(TimeoutError, SiteError):
        async with asyncio.timeout(_HINT_SECONDS):
            await finder.run(hints=diagnose.spellings_of(error.version))
    names = [version.name for version in finder.so_far.versions]
    missed = error.missed
    if not names and not missed.leads_outside:
        missed = replace(missed, leads_outside=finder.root.leads_outside)
    return SiteError(diagnose.no_build(locator.site, error.version, missed, names))


def _may_list_versions(name: str) -> bool:
    return not folder_of_link(name) or bool(re.search(r"version[^/]*\.(html?|json)$", name, re.I))


class _Discoverer:
    def __init__(self, locator: Locator, concurrency: int, cached: Iterable[str]) -> None:
        self.root = NoBuild()
        """What the base URL holds, if it is no build."""
        self._locator = locator
        self._pool = Pool(concurrency)
        self._cached = set(cached)
        self._tried: set[str] = set()
        self._named: set[str] = set()
        """The folders that the site itself points to."""
        self._found: dict[str, FoundVersion] = {}
        self._aliases: set[str] = set()
        """`1.0/html`, if that build is cached as `1.0`."""
        self._failures: dict[str, Failed] = {}

    @property
    def so_far(self) -> Discovery:
        distinct = (v for v in self._found.values() if v.name not in self._aliases)
        versions = sorted(distinct, key=lambda v: version_order(v.name, v.project_number))
        failures = (
            Failure(name, failure.cause) for name, failure in sorted(self._failures.items())
        )
        return Discovery(tuple(versions), tuple(failures), tuple(sorted(self._named)))

    async def run(self, pattern: str | None = None, hints: Iterable[str] = ()) -> Discovery:
        probes = expand_pattern(pattern or MONTHLY_PATTERN, date.today())
        root = await self._locator.locate(ROOT_VERSION)
        await self._note(ROOT_VERSION, root)
        if isinstance(root, NoBuild):
            self.root = root
            if root.outage or any(f.status == 401 for f in root.failures.values()):
                return self.so_far
        for name in await self._names_at_root():
            self._named.add(name)
            self._consider(name, may_nest=True)
        await self._pool.drain()
        root_lists_versions = bool(self._found)

        for name in (*hints, *sorted(self._cached), *USUAL_VERSION_NAMES):
            self._consider(name, may_nest=False)
        if pattern or not root_lists_versions or self._locator.site.url == DEFAULT_BASE_URL:
            await self._probe([name for name in probes if name not in self._tried], bool(pattern))
        await self._pool.drain()
        return self.so_far

    async def _probe(self, names: list[str], may_look_deeper: bool) -> None:
        for below in ("", "/html")[: 1 + may_look_deeper]:
            for name in names:
                self._pool.submit(partial(self._probe_list, name + below))
            await self._pool.drain()
            if self._found.keys() & set(names):
                return

    async def _probe_list(self, name: str) -> None:
        await self._note(name, await self._locator.probe_list(name))

    def _consider(self, name: str, *, may_nest: bool) -> None:
        if name not in self._tried and len(self._tried) < _MAX_CANDIDATES and is_safe_name(name):
            self._tried.add(name)
            self._pool.submit(partial(self._examine, name, may_nest))

    async def _examine(self, name: str, may_nest: bool) -> None:
        outcome = await self._locator.locate(name)
        await self._note(name, outcome)
        if isinstance(outcome, NoBuild) and may_nest:
            below = await self._locator.fetcher.folders_in(name)
            linked = self._folders_linked(f"{name}/", outcome.landing)
            for child in (*(f"{name}/{child}" for child in below), *linked):
                if child.startswith(f"{name}/"):
                    self._named.add(child)
                    self._consider(child, may_nest=child.count("/") < 2)

    async def _note(self, name: str, outcome: FetchedFileList | NoBuild) -> None:
        if isinstance(outcome, NoBuild) and (doubt := self._doubt(name, outcome)):
            outcome = await self._locator.retry_list(outcome)
            if isinstance(outcome, NoBuild):
                self._failures[name] = doubt
        if isinstance(outcome, NoBuild):
            return
        folder = outcome.name.rpartition("/")[0]
        if folder.startswith(f"{name}/") and name in self._cached:
            self._aliases.add(folder)
        elif folder.startswith(f"{name}/"):
            name = folder
        file_list = outcome.file_list
        if name == ROOT_VERSION or not outcome.name.startswith("html/"):  # That is the root's.
            self._found[name] = FoundVersion(
                name, file_list.project_number, file_list.generator, name in self._cached
            )

    def _doubt(self, name: str, missed: NoBuild) -> Failed | None:
        """A failure that may hide a build, rather than show that there is none."""
        for failure in missed.failures.values():
            is_odd = missed.saw_absence and failure.fault in WRONG_BODIES
            if is_odd or name in self._cached or failure.fault is Fault.CUT_SHORT:
                return missed.outage or failure
        return missed.outage

    async def _names_at_root(self) -> list[str]:
        names = await self._locator.fetcher.folders_in("")
        index = await self._locator.read_index("")
        pages = list(_VERSION_PAGES)
        if isinstance(index, Failed):
            self._failures["index.html"] = index
        elif index:
            names += self._folders_linked(index.name, index.value)
            if index.value.generator is None:  # Doxygen's own pages hold no version lists.
                targets = (self._locator.name_of_link(index.name, x) for x in index.value.links)
                pages += [t for t in targets if t and _may_list_versions(t)][:10]
        for page in dict.fromkeys(pages):
            parse = parse_versions_json if page.endswith(".json") else parse_landing
            outcome = await self._locator.fetcher.get(page, parse, expect=Expect.GUESS)
            if isinstance(outcome, Fetched):
                names += self._folders_linked(outcome.name, outcome.value)
            elif isinstance(outcome, Failed) and NoBuild({page: outcome}).outage:
                self._failures[page] = outcome
        return names

    def _folders_linked(self, page: str, landing: Landing | None) -> list[str]:
        folders = []
        for link in landing.links if landing else ():
            # A selector that is embedded in each version's pages links from one folder down.
            name = self._locator.name_of_link(page, link)
            name = name or self._locator.name_of_link(page, link.removeprefix("../"))
            folder = folder_of_link(name or "")
            if folder and not _NO_FOLDER.search(folder):
                folders.append(folder.removesuffix("/"))
        return folders
