"""Finds and fetches a version's file list, or records why there is none.

`Locator.locate` tries the likeliest names first:

1. Where the list was last time, then `files.html` and its usual other extensions.
2. The same in the folder that the version's index page redirects to, and in `html/`.
3. Sphinx's inventory, if the pages look like Sphinx's.
4. `files` with the extension that the build's own links or menu name, or with rarer ones; then the
   navigation scripts, and `doxygen_crawl.html`.
5. The main page, whose links may lead to listings.

`_ListFetcher` then fetches whatever else belongs to the list (see `doxygen/list_parts.py`).
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from posixpath import basename
from typing import Any

from crawler.discovery.found import FetchedFileList, NoBuild, is_outage
from crawler.doxygen.exhale import INVENTORY
from crawler.doxygen.landing import Landing, parse_landing
from crawler.doxygen.list_parts import (
    CRAWL_INDEX,
    MAIN_PAGE,
    NAVIGATION_SCRIPTS,
    Part,
    assemble_list,
    first_part_parser,
    parse_page_extension,
)
from crawler.doxygen.markup import SPHINX
from crawler.doxygen.sources import SOURCE_LIST
from crawler.doxygen.stems import stem_of
from crawler.errors import ParseError
from crawler.fetch import scope
from crawler.fetch.fetcher import BuildFetcher, Fetcher
from crawler.fetch.outcomes import Expect, Failed, Fault, Fetched
from crawler.fetch.pool import Pool
from crawler.model.graph import EXHALE
from crawler.model.options import Options
from crawler.model.site import Site, folder_of_link
from crawler.model.versions import version_folder

_USUAL_EXTENSIONS = (".html", ".xhtml")
_LIKELY_EXTENSIONS = (*_USUAL_EXTENSIONS, ".htm", ".php")
_RARE_EXTENSIONS = ("", ".shtml", ".asp", ".aspx", ".jsp")
"""These are tried last, and only if nothing in a build names its HTML_FILE_EXTENSION."""
_MENU_SCRIPTS = ("menudata.js", "navtreedata.js")
_STANDARD_PAGE = re.compile(r"(?:files|annotated|pages|index)((?:\.\w+)*)")
"""The name of a page that most builds have. The group is its extension."""


class Locator:
    """Looks for builds on one site. Names and folders are relative to the site's base URL."""

    def __init__(self, site: Site, fetcher: Fetcher, options: Options) -> None:
        self.site = site
        self.fetcher = fetcher
        self._lists = _ListFetcher(fetcher, options)

    def fetcher_for(self, found: FetchedFileList) -> BuildFetcher:
        """Return a new fetcher for one pass over the build whose list was `found`."""
        return self.fetcher.for_build(found.name, self._lists.parser_for(found.name))

    async def fetch_list(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        """Fetch the file list that starts at `name`. Return None if the site has no such list."""
        return await self._lists.fetch(name, expect)

    async def locate(
        self, version: str, last_seen_at: str | None = None, *, is_guess: bool = False
    ) -> FetchedFileList | NoBuild:
        """Search for a version's file list.

        `last_seen_at` is the name at which an earlier crawl found the list. Pass `is_guess` if the
        version may well not exist: the search then goes on only while there are signs of a build.
        """
        folder, no_build = version_folder(version), NoBuild()
        names = _remembered_names(folder, last_seen_at) + _list_pages(folder, _LIKELY_EXTENSIONS)
        found = await self._first_list(names, no_build)
        if not found and no_build.front_end == EXHALE:  # The host answers every name with a page.
            found = await self._first_list([folder + INVENTORY], no_build)
        if found or no_build.outage or no_build.front_end:
            return found or no_build

        await self._inspect_index(folder, no_build)
        # The root's redirect picks one of several versions, which is for the user to do.
        target = no_build.leads_to if folder else None
        names = [] if target is None else _list_pages(target, _LIKELY_EXTENSIONS)
        names += _list_pages(f"{folder}html/", _USUAL_EXTENSIONS)
        found = await self._first_list(names, no_build)
        if not found and no_build.unusual_failure:
            found = await self.retry_list(no_build)
        if not (found or no_build.outage) and (target or no_build.made_with in (EXHALE, SPHINX)):
            found = await self._first_list([(target or folder) + INVENTORY], no_build)

        had_list = last_seen_at is not None and not _is_main_page(last_seen_at)
        for build_folder in dict.fromkeys([folder if target is None else target, f"{folder}html/"]):
            if found or not _may_have_other_list(no_build):
                break
            landing = no_build.landing if build_folder == folder else None
            names = await self._fallback_names(build_folder, landing, is_guess)
            main_pages = [name for name in names if _is_main_page(name)]
            lists = [name for name in names if not _is_main_page(name)]
            found = await self._first_list(lists, no_build)
            # Links find fewer files than a list does, so they must not replace a list that failed.
            list_may_have_failed = had_list or no_build.unusual_failure
            if not found and not list_may_have_failed and _may_have_other_list(no_build):
                found = await self._first_list(main_pages, no_build)
        return found or no_build

    async def retry_list(self, no_build: NoBuild) -> FetchedFileList | None:
        """Request the first wrong page again, with retries, since it may be a passing fault."""
        if no_build.was_retried or no_build.front_end or not no_build.wrong_pages:
            return None
        no_build.was_retried = True
        outcome = await self.fetch_list(next(iter(no_build.wrong_pages)), Expect.PRESENT)
        return outcome if isinstance(outcome, FetchedFileList) else None

    async def probe_list(self, version: str) -> FetchedFileList | NoBuild:
        """Look for a version's list at its usual names only, as suits a name from a pattern."""
        no_build = NoBuild()
        names = _list_pages(version_folder(version), _USUAL_EXTENSIONS)
        return await self._first_list(names, no_build) or no_build

    async def read_index(self, folder: str) -> Fetched[Landing] | Failed | None:
        """Fetch a folder's index page.

        Return a failure only for an outage or a redirect off the site, and None for any other.
        """
        redirect = None
        for name in (folder, f"{folder}index.html"):
            outcome = await self.fetcher.get(name, parse_landing, expect=Expect.GUESS)
            if isinstance(outcome, Fetched):
                return outcome
            if isinstance(outcome, Failed):
                if is_outage(outcome):
                    return outcome
                if outcome.location and redirect is None:
                    redirect = outcome
        return redirect

    def name_of_link(self, page: str, link: str) -> str | None:
        """Return the name that a link on `page` leads to, or None if it leaves the site."""
        url = scope.absolute(self.site.url_of(page), link)
        return scope.name_below(self.site.url, url) if url else None

    async def _first_list(self, names: Iterable[str], no_build: NoBuild) -> FetchedFileList | None:
        """Return the first list that starts at one of `names`, and record misses in `no_build`."""
        for name in dict.fromkeys(names):
            outcome = await self.fetch_list(name, Expect.GUESS)
            if isinstance(outcome, FetchedFileList):
                return outcome
            if outcome is None:
                no_build.saw_absence = True
            else:
                no_build.failures[name] = outcome
            if no_build.outage or (outcome and outcome.found and outcome.found.front_end):
                break
        return None

    async def _inspect_index(self, folder: str, no_build: NoBuild) -> None:
        """Record in `no_build` what a folder's index page shows, and where it redirects to."""
        page = await self.read_index(folder)
        if not isinstance(page, Fetched):
            no_build.leads_outside = page.location if page and no_build.saw_absence else None
            return
        if folder_of_link(page.name) == folder:
            no_build.landing = page.value
        target: str | None = page.name
        if refresh := page.value.refresh:
            target = self.name_of_link(page.name, refresh)
            if target is None:
                no_build.leads_outside = scope.absolute(self.site.url_of(page.name), refresh)
        target_folder = folder if target is None else folder_of_link(target)
        # A host that sends every unknown name to its home page does not mean an alias.
        is_meant = target_folder.startswith(folder) or not no_build.is_catch_all
        if target_folder != folder and is_meant:
            no_build.leads_to = target_folder

    async def _fallback_names(
        self, folder: str, landing: Landing | None, is_guess: bool
    ) -> list[str]:
        """Return where a list may start if it has a rare extension, or if its page is missing.

        `landing` is the folder's index page, if that is known.
        """
        is_doxygen = landing is not None and landing.generator is not None
        is_unlikely = is_guess and not is_doxygen
        extension = self._extension_in_links(folder, landing) if landing else None
        if extension is None:
            scripts = _MENU_SCRIPTS[:1] if is_unlikely else _MENU_SCRIPTS
            extension = await self._extension_in_menu(folder, scripts)
        if extension is None and is_unlikely:
            return []
        names = _list_pages(folder, _RARE_EXTENSIONS if extension is None else [extension])
        names += [folder + script for script in NAVIGATION_SCRIPTS]
        page_extension = extension or ".html"
        names.append(folder + CRAWL_INDEX + page_extension)
        if extension is not None or is_doxygen:
            names.append(folder + MAIN_PAGE + page_extension)
        return names

    def _extension_in_links(self, folder: str, landing: Landing) -> str | None:
        """Return the extension with which an index page links to Doxygen's standard pages."""
        for link in sorted(landing.links, key=lambda link: "files" not in link):
            name = (self.name_of_link(folder, link) or "").removeprefix(folder)
            page = _STANDARD_PAGE.fullmatch(name)
            if page and (landing.generator or name.startswith("files.")):
                return page[1]
        return None

    async def _extension_in_menu(self, folder: str, scripts: Iterable[str]) -> str | None:
        """Return the extension of the pages in the first of the menu `scripts` that exists."""
        for script in scripts:
            menu = await self.fetcher.get(
                folder + script, parse_page_extension, expect=Expect.GUESS
            )
            if isinstance(menu, Fetched):
                return menu.value
        return None


def _list_pages(folder: str, extensions: Iterable[str]) -> list[str]:
    """Return the name of the file list's page in `folder`, for each extension."""
    return [f"{folder}files{extension}" for extension in extensions]


def _is_main_page(name: str) -> bool:
    return basename(name).startswith(MAIN_PAGE)


def _remembered_names(folder: str, last_seen_at: str | None) -> list[str]:
    """Return the names to try first, given where an earlier crawl found the list."""
    # A name outside the version's folder was reached through an alias, which may have changed.
    if not last_seen_at or not last_seen_at.startswith(folder):
        return []
    # Sources and the main page are last resorts, so the site may have a better list by now.
    if last_seen_at.endswith(SOURCE_LIST) or _is_main_page(last_seen_at):
        return []
    base = basename(last_seen_at)
    if base in NAVIGATION_SCRIPTS or base.startswith(CRAWL_INDEX):  # `files.html` may be back.
        return [*_list_pages(last_seen_at.removesuffix(base), [".html"]), last_seen_at]
    return [last_seen_at]


def _may_have_other_list(no_build: NoBuild) -> bool:
    """Whether to go on to the rarer forms of a list, since nothing explains the miss so far."""
    needs_login = any(failure.needs_login for failure in no_build.failures.values())
    return not (needs_login or no_build.is_cut_short or no_build.outage or no_build.front_end)


class _ListFetcher:
    """Fetches all parts of a file list. The name that the list starts at tells its form."""

    def __init__(self, fetcher: Fetcher, options: Options) -> None:
        self._fetcher = fetcher
        self._options = options

        # The list is fetched again after each crawl, and has seldom changed.
        @lru_cache(1)
        def parse_first_part(base: str, body: bytes) -> Any:
            return first_part_parser(base, options.max_files)(body)

        self._parse_first_part = parse_first_part

    def parser_for(self, name: str) -> Callable[[bytes], Any]:
        """Return the parser of the resource called `name`, at which a list starts."""
        return partial(self._parse_first_part, basename(name))

    async def fetch(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        """Fetch the list that starts at `name`. Return None if it is absent, or has no files."""
        start = await self._fetcher.get(name, self.parser_for(name), expect=expect)
        if not isinstance(start, Fetched):
            return start if isinstance(start, Failed) else None
        base, served_base = basename(name), basename(start.name)
        if stem_of(served_base) == stem_of(base):
            # If the folder is an alias, its redirect need not be followed again for every file.
            folder = start.name.removesuffix(served_base)
        else:
            folder = name.removesuffix(base)

        parts: dict[str, Fetched[object]] = {base: start}
        assembly = assemble_list(start.value, self._options.max_files)
        try:
            wanted = next(assembly)
            while True:
                fetched = await self._fetch_parts(folder, wanted)
                if isinstance(fetched, Failed):
                    return fetched
                parts |= fetched
                values = {part_name: part.value for part_name, part in fetched.items()}
                wanted = assembly.send(values)
        except StopIteration as done:
            file_list = done.value
            return FetchedFileList(folder + base, file_list, parts) if file_list.files else None
        except ParseError as error:
            return Failed.unparsable(error)

    async def _fetch_parts(
        self, folder: str, wanted: Mapping[str, Part]
    ) -> dict[str, Fetched[object]] | Failed:
        """Fetch parts concurrently, and return those that exist in the order of `wanted`.

        A list that lacks a part would lose files, so a part that is needed and fails is a failure
        of the whole list.
        """
        fetched: dict[str, Fetched[object]] = {}
        failures: list[Failed] = []

        async def fetch(name: str, part: Part) -> None:
            if failures:
                return
            outcome = await self._fetcher.get(folder + name, part.parse)
            if isinstance(outcome, Fetched):
                fetched[name] = outcome
            elif not part.is_optional or (is_outage(outcome) and not part.is_sample):
                absence = Failed(Fault.CUT_SHORT, "the site does not have it")
                failure = outcome if isinstance(outcome, Failed) else absence
                failures.append(replace(failure, cause=f"it needs {name}, and {failure.cause}"))

        pool = Pool(self._options.concurrency)
        for name, part in wanted.items():
            pool.submit(partial(fetch, name, part))
        await pool.drain()
        if failures:
            return failures[0]
        return {name: fetched[name] for name in wanted if name in fetched}
