"""Finds the versions that a site publishes."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from crawler.discovery import diagnose
from crawler.discovery.found import FetchedFileList, NoBuild, is_outage
from crawler.discovery.locate import Locator
from crawler.doxygen.landing import Landing, parse_landing, parse_script, parse_versions_json
from crawler.errors import SiteError, UsageError
from crawler.fetch.outcomes import Expect, Failed, Fetched
from crawler.fetch.pool import Pool
from crawler.model.paths import is_safe_name
from crawler.model.reasons import Failure
from crawler.model.site import DEFAULT_BASE_URL, folder_of_link
from crawler.model.versions import ROOT_VERSION, USUAL_VERSION_NAMES, version_order

_VERSION_PAGES = ("versions.json", "versions.html", "version_selector.html")
_MAX_PAGES = 10
_NO_FOLDER = re.compile(r"\.(css|js|json|png|jpg|svg|ico|pdf|zip|gz|xz|md|txt|xml|tag|map)/$", re.I)


@dataclass
class Candidates:
    """What the root says about its versions."""

    listed: list[str] = field(default_factory=list)
    default: str | None = None
    """The folder that the root redirects to."""
    failures: dict[str, Failed] = field(default_factory=dict)
    doubt: str | None = None
    """Why the host's own list of folders may lack some."""

    @property
    def shelf(self) -> str:
        """The folder that holds the default version, as `en/` holds `en/latest`."""
        name = (self.default or "").removesuffix("/html")
        return name[: name.rfind("/") + 1]


async def read_root(locator: Locator, root: NoBuild) -> Candidates:
    folders = await locator.fetcher.folders_in("")
    found = Candidates(list(folders.names), doubt=folders.doubt)
    found.default = (root.leads_to or "").removesuffix("/") or None
    pages = list(_VERSION_PAGES)

    index = await locator.read_index("")
    if isinstance(index, Failed) and is_outage(index):
        found.failures["index.html"] = index
    indexes = [index]
    if isinstance(index, Fetched) and index.value.refresh and root.leads_to:
        indexes.append(await locator.read_index(root.leads_to))  # It may hold a version menu.
    for page in indexes:
        if isinstance(page, Fetched):
            found.listed += _named_by(locator, page, found.shelf)
            pages += _pages_behind(locator, page)[:_MAX_PAGES]

    for name in dict.fromkeys(pages):
        parse = {"json": parse_versions_json, "js": parse_script}.get(name.rpartition(".")[2])
        outcome = await locator.fetcher.get(name, parse or parse_landing, expect=Expect.GUESS)
        if isinstance(outcome, Fetched):
            found.listed += _named_by(locator, outcome, found.shelf)
        elif isinstance(outcome, Failed) and is_outage(outcome):
            found.failures[name] = outcome
    return found


def folders_linked(locator: Locator, page: str, links: Iterable[str]) -> list[str]:
    folders = []
    for link in links:
        # A selector that is embedded in each version's pages links from one folder down.
        name = locator.name_of_link(page, link)
        name = name or locator.name_of_link(page, link.removeprefix("../"))
        folder = folder_of_link(name or "")
        if folder and not _NO_FOLDER.search(folder):
            folders.append(folder.removesuffix("/"))
    return folders


def _named_by(locator: Locator, page: Fetched[Landing], shelf: str) -> list[str]:
    """A script puts its URLs together itself, so its names are tried where versions usually are."""
    landing, home = page.value, folder_of_link(page.name)
    linked = folders_linked(locator, page.name, landing.links)
    if landing.generator and home:  # Its other links lead to the build's own pages.
        linked = [name for name in linked if not name.startswith(home)]
    for folder in dict.fromkeys(["", shelf]):
        linked += folders_linked(locator, folder, landing.mentions)
    return linked


def _pages_behind(locator: Locator, page: Fetched[Landing]) -> list[str]:
    """Scripts, frames and pages that may list versions. Doxygen's own pages hold no such list."""
    landing = page.value
    scripts = [locator.name_of_link(page.name, link) for link in landing.scripts]
    targets = filter(None, (locator.name_of_link(page.name, link) for link in landing.links))
    pages = [
        name
        for name in targets
        if landing.generator is None and (not folder_of_link(name) or _is_about_versions(name))
    ]
    return sorted([*pages, *filter(None, scripts)], key=lambda name: "version" not in name.lower())


def _is_about_versions(name: str) -> bool:
    return bool(re.search(r"version[^/]*\.(html?|json)$", name, re.I))


MONTHLY_PATTERN = "{yy}.{mm}"
_FIRST_YEAR = 2018
_MAX_CANDIDATES = 2000
_INCOMPLETE = "The list of versions may be incomplete"
_HINT_SECONDS = 15
"""How long to look for other versions, only to name them in an error."""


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
    notes: tuple[str, ...] = ()
    """Other reasons why the site may have more versions."""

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
    version, missed = finder.closest_miss
    message = message or diagnose.no_build(locator.site, version, missed, ())
    raise SiteError(" ".join([message, *finder.host_doubts]))


async def with_alternatives(
    version: str, missed: NoBuild, locator: Locator, concurrency: int
) -> SiteError:
    """The error for a version that was not found, naming the versions that the site does have."""
    finder = _Discoverer(locator, concurrency, ())
    with suppress(TimeoutError, SiteError):
        async with asyncio.timeout(_HINT_SECONDS):
            await finder.run(hints=diagnose.spellings_of(version))
    names = [found.name for found in finder.so_far.versions]
    if not (names or missed.front_end) and finder.closest_miss[1].made_with:
        version, missed = finder.closest_miss
    if not names and not missed.leads_outside:
        missed = replace(missed, leads_outside=finder.root.leads_outside)
    return SiteError(diagnose.no_build(locator.site, version, missed, names))


class _Discoverer:
    """One search for a site's versions."""

    def __init__(self, locator: Locator, concurrency: int, cached: Iterable[str]) -> None:
        self.root = NoBuild()
        """What the base URL holds, if it is no build."""
        self._locator = locator
        self._candidates = Candidates()
        self._other_docs: dict[str, NoBuild] = {}
        """Folders whose pages another tool has made."""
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
        notes = tuple(self._doubts())
        return Discovery(tuple(versions), tuple(failures), tuple(sorted(self._named)), notes)

    @property
    def host_doubts(self) -> list[str]:
        doubt = self._candidates.doubt
        return [f"{_INCOMPLETE}: {doubt}."] if doubt else []

    @property
    def closest_miss(self) -> tuple[str, NoBuild]:
        """The place that best shows why there is no build."""
        places = sorted(self._other_docs.items(), key=lambda p: (not p[1].front_end, p[0]))
        return places[0] if places else (ROOT_VERSION, self.root)

    def _doubts(self) -> list[str]:
        doubts = self.host_doubts
        if len(self._tried) >= _MAX_CANDIDATES:
            doubts.append(f"{_INCOMPLETE}: only {_MAX_CANDIDATES:,} names were tried.")
        found = {name.removesuffix("/html") for name in self._found}
        listed = {name.removesuffix("/html") for name in self._named - {self._candidates.default}}
        if not (doubts or found & listed or self._locator.site.is_local):
            doubts.append(
                f"{_INCOMPLETE}: the site has none of its own, so names were guessed. "
                "`crawl versions --pattern` tries more, and any version can be crawled by its name."
            )
        return doubts

    async def run(self, pattern: str | None = None, hints: Iterable[str] = ()) -> Discovery:
        probes = expand_pattern(pattern or MONTHLY_PATTERN, date.today())
        root = await self._locator.locate(ROOT_VERSION)
        await self._note(ROOT_VERSION, root)
        if isinstance(root, NoBuild):
            self.root = root
            if root.outage or any(f.status == 401 for f in root.failures.values()):
                return self.so_far
        self._candidates = candidates = await read_root(self._locator, self.root)
        self._failures |= candidates.failures
        for name in filter(None, (candidates.default, *candidates.listed)):
            self._named.add(name)
            self._consider(name, may_nest=True)
        await self._pool.drain()
        needs_guesses = not (self._found or any(m.front_end for m in self._other_docs.values()))

        for name in sorted(self._cached):
            self._consider(name, may_nest=False)
        for shelf in ("", candidates.shelf):
            for name in (*hints, *USUAL_VERSION_NAMES):
                self._consider(shelf + name, may_nest=False)
        if pattern or needs_guesses or self._locator.site.url == DEFAULT_BASE_URL:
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
        outcome = await self._locator.locate(name, is_guess=name not in self._cached)
        await self._note(name, outcome)
        if isinstance(outcome, NoBuild) and may_nest and not outcome.front_end:
            below = await self._locator.fetcher.folders_in(name)
            links = outcome.landing.links if outcome.landing else ()
            linked = folders_linked(self._locator, f"{name}/", links)
            for child in (*(f"{name}/{child}" for child in below.names), *linked):
                if child.startswith(f"{name}/"):
                    self._named.add(child)
                    self._consider(child, may_nest=child.count("/") < 2)

    async def _note(self, name: str, outcome: FetchedFileList | NoBuild) -> None:
        if isinstance(outcome, NoBuild) and (doubt := self._doubt(name, outcome)):
            outcome = await self._locator.retry_list(outcome) or outcome
            if isinstance(outcome, NoBuild):
                self._failures[name] = doubt
        if isinstance(outcome, NoBuild):
            if outcome.made_with:
                self._other_docs[name] = outcome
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
        # A version that was there before is not gone because the host refuses it.
        known = missed.failures.values() if name in self._cached else ()
        return missed.outage or missed.odd_page or next(iter(known), None)
