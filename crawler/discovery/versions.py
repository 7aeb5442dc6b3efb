"""Finds the versions that a site publishes.

No site has a standard list of them, so candidate folders are gathered, and those that hold a build
are kept. The candidates are:

- what the root names (`read_root`): the host's own list of folders, where the fetcher has one; the
  root's redirect, links, frames, menus and scripts; and pages such as `versions.json`;
- the subfolders of those, two levels down at most, such as `2.4/reference`;
- the versions in the cache, and usual names such as `latest`;
- the names that a pattern gives, month by month. The pattern `{yy}.{mm}` is tried unasked for the
  default site, and where the root leads to no build.

A `Discovery` says so whenever its list may be incomplete. Below come the results, the entry points,
the search, and then the reading of the root's pages.
"""

import asyncio
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from crawler.discovery.diagnose import explain_no_build, explain_obstacle, name_variants
from crawler.discovery.found import FetchedFileList, NoBuild, is_outage
from crawler.discovery.locate import Locator
from crawler.doxygen.landing import Landing, parse_landing, parse_script, parse_versions_json
from crawler.errors import SiteError, UsageError
from crawler.fetch.outcomes import Expect, Failed, Fetched
from crawler.fetch.pool import Pool
from crawler.model.paths import folder_prefix, is_safe_name
from crawler.model.reasons import Failure
from crawler.model.site import DEFAULT_BASE_URL, folder_of_link
from crawler.model.versions import ROOT_VERSION, USUAL_VERSION_NAMES, version_order

_MONTHLY_PATTERN = "{yy}.{mm}"
_FIRST_PATTERN_YEAR = 2018
_MAX_CANDIDATES = 2000
_MAX_PAGES_PER_INDEX = 10
"""How many of the scripts and pages that an index page links to are searched for versions."""
_ALTERNATIVES_SECONDS = 15
"""How long to look for other versions, only to name them in an error."""
_MAY_BE_INCOMPLETE = "The list of versions may be incomplete"

_VERSION_PAGES = ("versions.json", "versions.html", "version_selector.html")
_VERSION_PAGE_NAME = re.compile(r"version[^/]*\.(html?|json)$", re.I)
_FILE_TAKEN_FOR_FOLDER = re.compile(
    r"\.(css|js|json|png|jpg|svg|ico|pdf|zip|gz|xz|md|txt|xml|tag|map)/$", re.I
)


@dataclass(frozen=True)
class FoundVersion:
    """A version that a site has."""

    name: str
    project_number: str | None
    """The version number that the build's own pages show."""
    generator: str | None
    cached: bool
    """Whether the cache holds this version."""


@dataclass(frozen=True)
class Discovery:
    """The result of a search for a site's versions."""

    versions: tuple[FoundVersion, ...]
    """The versions that were found, oldest first."""
    failures: tuple[Failure, ...]
    """The places that could not be checked, so that versions may be missing."""
    listed: tuple[str, ...] = ()
    """The folders that the site itself names, whether or not a build was found in them."""
    notes: tuple[str, ...] = ()
    """Other reasons why the site may have more versions."""

    def lists(self, version: str) -> bool:
        """Whether the site still points to `version`, or to the folder around its `html/`."""
        return _without_html(version) in map(_without_html, self.listed)


@dataclass
class RootVersions:
    """What a site's root says about its versions. None of it has been checked."""

    listed: list[str] = field(default_factory=list)
    """The folders that the host lists, or that the root's pages name."""
    default: str | None = None
    """The folder that the root redirects to."""
    failures: dict[str, Failed] = field(default_factory=dict)
    """The pages that may list versions, but could not be fetched."""
    doubt: str | None = None
    """Why the host's own list of folders may lack some."""

    @property
    def versions_folder(self) -> str:
        """The folder that holds the default version, as `en/` holds `en/latest`. It may be ""."""
        name = _without_html(self.default or "")
        return folder_prefix(name)


async def discover(
    locator: Locator, concurrency: int, cached: Iterable[str], pattern: str | None
) -> Discovery:
    """Find a site's versions, or raise a `SiteError` that says why there are none.

    `cached` names the versions in the cache, and `pattern` is as for `expand_pattern`.
    """
    search = _VersionSearch(locator, concurrency, cached)
    discovery = await search.run(pattern)
    if discovery.versions:
        return discovery
    message = explain_obstacle(locator.site, search.root_miss)
    if message is None and discovery.failures:
        first = discovery.failures[0]
        message = f"Cannot check {first.resource} at {locator.site.url}: {first.cause}. Try later."
    if message is None:
        version, no_build = search.most_telling_miss()
        message = explain_no_build(locator.site, version, no_build, ())
    raise SiteError(" ".join([message, *search.notes_from_host()]))


async def missing_version_error(
    version: str, no_build: NoBuild, locator: Locator, concurrency: int
) -> SiteError:
    """Return the error for a version that was not found, naming those that the site does have."""
    search = _VersionSearch(locator, concurrency, cached=())
    with suppress(TimeoutError, SiteError):
        async with asyncio.timeout(_ALTERNATIVES_SECONDS):
            await search.run(extra_names=name_variants(version))
    names = [found.name for found in search.result().versions]
    if not names:
        other_version, other_miss = search.most_telling_miss()
        if other_miss.made_with and not no_build.front_end:
            version, no_build = other_version, other_miss
        if not no_build.leads_outside:
            no_build = replace(no_build, leads_outside=search.root_miss.leads_outside)
    return SiteError(explain_no_build(locator.site, version, no_build, names))


def expand_pattern(pattern: str, today: date) -> list[str]:
    """Return the names that a pattern such as `{yy}.{mm}` gives, from 2018 to next month."""
    names = []
    next_month = today.year * 12 + today.month  # Counted from January of the year 0.
    for months in range(_FIRST_PATTERN_YEAR * 12, next_month + 1):
        year, month = months // 12, months % 12 + 1
        fields = {"{yyyy}": year, "{yy}": year % 100, "{mm}": f"{month:02}", "{m}": month}
        name = pattern
        for placeholder, value in fields.items():
            name = name.replace(placeholder, str(value))
        names.append(name)
    if names[0] == pattern or "{" in names[0] or not is_safe_name(names[0]):
        raise UsageError(
            f"{pattern!r} is no version pattern. Write a folder name with {{yy}}, {{yyyy}}, "
            f"{{mm}} or {{m}} in it, such as '{_MONTHLY_PATTERN}'."
        )
    return list(dict.fromkeys(names))


async def read_root(locator: Locator, root_miss: NoBuild) -> RootVersions:
    """Gather the folders that a site's root names.

    `root_miss` is the result of looking for a build at the root, which says where that redirects.
    """
    folders = await locator.fetcher.folders_in("")
    default = (root_miss.leads_to or "").removesuffix("/") or None
    root = RootVersions(list(folders.names), default, doubt=folders.doubt)
    pages = list(_VERSION_PAGES)

    index = await locator.read_index("")
    if isinstance(index, Failed) and is_outage(index):
        root.failures["index.html"] = index
    indexes = [index]
    if isinstance(index, Fetched) and index.value.refresh and root_miss.leads_to:
        # The default version's page may hold a menu of the others.
        indexes.append(await locator.read_index(root_miss.leads_to))
    for page in indexes:
        if isinstance(page, Fetched):
            root.listed += _folders_named_by(locator, page, root.versions_folder)
            pages += _pages_that_may_list_versions(locator, page)[:_MAX_PAGES_PER_INDEX]

    for name in dict.fromkeys(pages):
        outcome = await locator.fetcher.get(name, _parser_for(name), expect=Expect.GUESS)
        if isinstance(outcome, Fetched):
            root.listed += _folders_named_by(locator, outcome, root.versions_folder)
        elif isinstance(outcome, Failed) and is_outage(outcome):
            root.failures[name] = outcome
    return root


class _VersionSearch:
    """One search for a site's versions. Its `result` can be taken even if `run` was cancelled."""

    def __init__(self, locator: Locator, concurrency: int, cached: Iterable[str]) -> None:
        self.root_miss = NoBuild()
        """What was seen at the base URL, if that is no build."""
        self._locator = locator
        self._pool = Pool(concurrency)
        self._cached = set(cached)
        self._root = RootVersions()
        self._tried: set[str] = set()
        self._listed: set[str] = set()
        """The folders that the site itself points to."""
        self._found: dict[str, FoundVersion] = {}
        self._aliases: set[str] = set()
        """The names to leave out of the result: `1.0/html`, if that build is cached as `1.0`."""
        self._other_docs: dict[str, NoBuild] = {}
        """The folders whose pages another tool than Doxygen has made."""
        self._failures: dict[str, Failed] = {}

    async def run(self, pattern: str | None = None, extra_names: Iterable[str] = ()) -> Discovery:
        """Try all candidates, those of `pattern` and the `extra_names` included."""
        pattern_names = expand_pattern(pattern or _MONTHLY_PATTERN, date.today())
        at_root = await self._locator.locate(ROOT_VERSION)
        await self._record(ROOT_VERSION, at_root)
        if isinstance(at_root, NoBuild):
            self.root_miss = at_root
            is_unauthorized = any(failure.status == 401 for failure in at_root.failures.values())
            if at_root.outage or is_unauthorized:
                return self.result()

        self._root = await read_root(self._locator, self.root_miss)
        self._failures |= self._root.failures
        for name in filter(None, (self._root.default, *self._root.listed)):
            self._listed.add(name)
            self._enqueue(name, search_below=True)
        await self._pool.drain()
        uses_front_end = any(miss.front_end for miss in self._other_docs.values())
        needs_guesses = not self._found and not uses_front_end

        for name in sorted(self._cached):
            self._enqueue(name, search_below=False)
        for folder in ("", self._root.versions_folder):
            for name in (*extra_names, *USUAL_VERSION_NAMES):
                self._enqueue(folder + name, search_below=False)
        if pattern or needs_guesses or self._locator.site.url == DEFAULT_BASE_URL:
            untried = [name for name in pattern_names if name not in self._tried]
            await self._probe_all(untried)
            if pattern and self._found.keys().isdisjoint(untried):
                await self._probe_all(f"{name}/html" for name in untried)
        await self._pool.drain()
        return self.result()

    def result(self) -> Discovery:
        """Return what has been found so far."""
        versions = [found for found in self._found.values() if found.name not in self._aliases]
        versions.sort(key=lambda found: version_order(found.name, found.project_number))
        failures = [Failure(name, failed.cause) for name, failed in sorted(self._failures.items())]
        return Discovery(
            versions=tuple(versions),
            failures=tuple(failures),
            listed=tuple(sorted(self._listed)),
            notes=tuple(self._notes()),
        )

    def notes_from_host(self) -> list[str]:
        """Return a sentence on why the host's own list of folders may lack some, if it may."""
        doubt = self._root.doubt
        return [f"{_MAY_BE_INCOMPLETE}: {doubt}."] if doubt else []

    def most_telling_miss(self) -> tuple[str, NoBuild]:
        """Return the folder that best shows why the site has no build, and what was seen there.

        That is one that a front end has made, or else any other tool, or else the root.
        """
        if not self._other_docs:
            return ROOT_VERSION, self.root_miss
        name = min(self._other_docs, key=lambda name: (not self._other_docs[name].front_end, name))
        return name, self._other_docs[name]

    def _notes(self) -> list[str]:
        notes = self.notes_from_host()
        if len(self._tried) >= _MAX_CANDIDATES:
            notes.append(f"{_MAY_BE_INCOMPLETE}: only {_MAX_CANDIDATES:,} names were tried.")
        found = set(map(_without_html, self._found))
        listed = set(map(_without_html, self._listed - {self._root.default}))
        if not notes and found.isdisjoint(listed) and not self._locator.site.is_local:
            notes.append(
                f"{_MAY_BE_INCOMPLETE}: the site has none of its own, so names were guessed. "
                "`crawl versions --pattern` tries more, and any version can be crawled by its name."
            )
        return notes

    async def _probe_all(self, names: Iterable[str]) -> None:
        """Look for a build under each name, with as few requests as possible."""
        for name in names:
            self._pool.submit(partial(self._probe, name))
        await self._pool.drain()

    async def _probe(self, name: str) -> None:
        await self._record(name, await self._locator.probe_list(name))

    def _enqueue(self, name: str, *, search_below: bool) -> None:
        """Have a folder examined, unless it has been already."""
        if name not in self._tried and len(self._tried) < _MAX_CANDIDATES and is_safe_name(name):
            self._tried.add(name)
            self._pool.submit(partial(self._examine, name, search_below))

    async def _examine(self, name: str, search_below: bool) -> None:
        """Look for a build in a folder. If there is none and `search_below`, try subfolders."""
        outcome = await self._locator.locate(name, is_guess=name not in self._cached)
        await self._record(name, outcome)
        if not search_below or not isinstance(outcome, NoBuild) or outcome.front_end:
            return
        subfolders = await self._locator.fetcher.folders_in(name)
        children = [f"{name}/{child}" for child in subfolders.names]
        if outcome.landing:
            children += _linked_folders(self._locator, f"{name}/", outcome.landing.links)
        for child in children:
            if child.startswith(f"{name}/"):
                self._listed.add(child)
                self._enqueue(child, search_below=child.count("/") < 2)

    async def _record(self, name: str, outcome: FetchedFileList | NoBuild) -> None:
        """Record the outcome of looking in the folder `name`, after a retry if it is in doubt."""
        if isinstance(outcome, NoBuild) and (failure := self._inconclusive_failure(name, outcome)):
            outcome = await self._locator.retry_list(outcome) or outcome
            if isinstance(outcome, NoBuild):
                self._failures[name] = failure
        if isinstance(outcome, FetchedFileList):
            self._record_build(name, outcome)
        elif outcome.made_with:
            self._other_docs[name] = outcome

    def _record_build(self, name: str, found: FetchedFileList) -> None:
        # A build in a subfolder is named after that, unless the cache knows it by the shorter name.
        folder = found.name.rpartition("/")[0]
        if folder.startswith(f"{name}/"):
            if name in self._cached:
                self._aliases.add(folder)
            else:
                name = folder
        # A build in the top `html/` is the root's, and is recorded under that name alone.
        if name == ROOT_VERSION or not found.name.startswith("html/"):
            file_list = found.file_list
            self._found[name] = FoundVersion(
                name, file_list.project_number, file_list.generator, cached=name in self._cached
            )

    def _inconclusive_failure(self, name: str, no_build: NoBuild) -> Failed | None:
        """Return a failure that may hide a build in a folder, rather than show there is none."""
        if failure := no_build.outage or no_build.unusual_failure:
            return failure
        # A version that was there before is not gone just because the host refuses it.
        if name in self._cached:
            return next(iter(no_build.failures.values()), None)
        return None


def _without_html(name: str) -> str:
    return name.removesuffix("/html")


def _parser_for(name: str) -> Callable[[bytes], Landing]:
    extension = name.rpartition(".")[2]
    if extension == "json":
        return parse_versions_json
    return parse_script if extension == "js" else parse_landing


def _folders_named_by(locator: Locator, page: Fetched[Landing], versions_folder: str) -> list[str]:
    """Return the folders that a page links to, or that the strings in its scripts may name."""
    landing, own_folder = page.value, folder_of_link(page.name)
    folders = _linked_folders(locator, page.name, landing.links)
    if landing.generator and own_folder:  # The links within a build lead to its own pages.
        folders = [name for name in folders if not name.startswith(own_folder)]
    # A script puts its URLs together itself, so its strings are tried where versions usually are.
    for base in dict.fromkeys(["", versions_folder]):
        folders += _linked_folders(locator, base, landing.version_strings)
    return folders


def _linked_folders(locator: Locator, page: str, links: Iterable[str]) -> list[str]:
    """Return the site's folders that the links on `page` lead into, without trailing slashes."""
    folders = []
    for link in links:
        name = locator.name_of_link(page, link)
        if not name:  # A menu that is embedded in each version's pages links from one folder down.
            name = locator.name_of_link(page, link.removeprefix("../"))
        folder = folder_of_link(name or "")
        if folder and not _FILE_TAKEN_FOR_FOLDER.search(folder):
            folders.append(folder.removesuffix("/"))
    return folders


def _pages_that_may_list_versions(locator: Locator, index: Fetched[Landing]) -> list[str]:
    """Return the scripts, frames and pages behind an index page that may list versions.

    Those with "version" in their names come first.
    """
    landing = index.value
    names = []
    if landing.generator is None:  # Doxygen's own pages hold no such list.
        for link in landing.links:
            name = locator.name_of_link(index.name, link)
            if name and (not folder_of_link(name) or _VERSION_PAGE_NAME.search(name)):
                names.append(name)
    for link in landing.scripts:
        if name := locator.name_of_link(index.name, link):
            names.append(name)
    return sorted(names, key=lambda name: "version" not in name.lower())
