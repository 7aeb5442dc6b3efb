"""Finds a version's file list, or says why there is none."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from crawler.discovery.found import FetchedFileList as FetchedFileList
from crawler.discovery.found import NoBuild, is_outage
from crawler.doxygen.exhale import INVENTORY
from crawler.doxygen.landing import Landing, parse_landing
from crawler.doxygen.list_parts import (
    CRAWL_INDEX,
    MAIN_PAGE,
    NAVIGATION_SCRIPTS,
    Part,
    complete,
    parse_page_extension,
    parser_for,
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
_RARE_EXTENSIONS = (".htm", ".php")
_LAST_EXTENSIONS = ("", ".shtml", ".asp", ".aspx", ".jsp")
"""Tried where nothing in a build names its own."""
_MENU_SCRIPTS = ("menudata.js", "navtreedata.js")
_INDEX_PAGE = re.compile(r"(?:files|annotated|pages|index)((?:\.\w+)*)")


class Locator:
    """Looks for builds on one site, at the likeliest names first."""

    def __init__(self, site: Site, fetcher: Fetcher, options: Options) -> None:
        self.site = site
        self.fetcher = fetcher
        self._lists = ListFetcher(fetcher, options)

    def fetcher_for(self, found: FetchedFileList) -> BuildFetcher:
        """A new fetcher for one pass over the build."""
        return self.fetcher.for_build(found.name, self._lists.parser_of(found.name))

    async def fetch_list(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        return await self._lists.fetch(name, expect)

    async def locate(
        self, version: str, last_seen_at: str | None = None, *, is_guess: bool = False
    ) -> FetchedFileList | NoBuild:
        """For a name that `is_guess`, the search goes on only while there are signs of a build."""
        folder, missed = version_folder(version), NoBuild()
        names = _list_pages(folder, (*_USUAL_EXTENSIONS, *_RARE_EXTENSIONS))
        found = await self._first_list([*_known_names(folder, last_seen_at), *names], missed)
        if not found and missed.front_end == EXHALE:  # Its host answers every name with a page.
            found = await self._first_list([folder + INVENTORY], missed)
        if found or missed.outage or missed.front_end:
            return found or missed

        await self._note_index(folder, missed)
        # A root's redirect picks one of several versions; that is not ours to do.
        target = missed.leads_to if folder else None
        names = (
            _list_pages(target, _USUAL_EXTENSIONS + _RARE_EXTENSIONS) if target is not None else []
        )
        names += _list_pages(f"{folder}html/", _USUAL_EXTENSIONS)
        found = await self._first_list(names, missed)
        if not found and missed.odd_page:
            found = await self.retry_list(missed)
        if not (found or missed.outage) and (target or missed.made_with in (EXHALE, SPHINX)):
            found = await self._first_list([(target or folder) + INVENTORY], missed)

        for home in dict.fromkeys([folder if target is None else target, f"{folder}html/"]):
            if found or not _may_have_other_list(missed):
                break
            landing = missed.landing if home == folder else None
            names = await self._other_names(home, landing, is_guess)
            main_pages = [name for name in names if _is_main_page(name)]
            found = await self._first_list((n for n in names if n not in main_pages), missed)
            # Links find fewer files than a list, so they must not stand in for one that failed.
            had_list = last_seen_at is not None and not _is_main_page(last_seen_at)
            if not (found or had_list or missed.odd_page) and _may_have_other_list(missed):
                found = await self._first_list(main_pages, missed)
        return found or missed

    async def retry_list(self, missed: NoBuild) -> FetchedFileList | None:
        """A page of the wrong kind may be a passing fault: ask for the first one with retries."""
        if missed.was_retried or missed.front_end or not missed.wrong_pages:
            return None
        missed.was_retried = True
        again = await self.fetch_list(next(iter(missed.wrong_pages)), Expect.PRESENT)
        return again if isinstance(again, FetchedFileList) else None

    async def probe_list(self, version: str) -> FetchedFileList | NoBuild:
        """The cheapest look, for names that a pattern has made up."""
        missed = NoBuild()
        names = _list_pages(version_folder(version), _USUAL_EXTENSIONS)
        return await self._first_list(names, missed) or missed

    async def read_index(self, folder: str) -> Fetched[Landing] | Failed | None:
        """A failure only if it is an outage, or a redirect off the site."""
        leaving = None
        for name in (folder, f"{folder}index.html"):
            outcome = await self.fetcher.get(name, parse_landing, expect=Expect.GUESS)
            if isinstance(outcome, Fetched):
                return outcome
            if isinstance(outcome, Failed) and is_outage(outcome):
                return outcome
            if isinstance(outcome, Failed) and outcome.location:
                leaving = leaving or outcome
        return leaving

    def name_of_link(self, page: str, link: str) -> str | None:
        url = scope.absolute(self.site.url_of(page), link)
        return scope.name_below(self.site.url, url) if url else None

    async def _first_list(self, names: Iterable[str], missed: NoBuild) -> FetchedFileList | None:
        for name in dict.fromkeys(names):
            outcome = await self.fetch_list(name, Expect.GUESS)
            if isinstance(outcome, FetchedFileList):
                return outcome
            if outcome:
                missed.failures[name] = outcome
            missed.saw_absence |= outcome is None
            if missed.outage or (outcome and outcome.found and outcome.found.front_end):
                break
        return None

    async def _note_index(self, folder: str, missed: NoBuild) -> None:
        page = await self.read_index(folder)
        if not isinstance(page, Fetched):
            missed.leads_outside = page.location if page and missed.saw_absence else None
            return
        target: str | None = page.name
        if folder_of_link(page.name) == folder:
            missed.landing = page.value
        if refresh := page.value.refresh:
            target = self.name_of_link(page.name, refresh)
            if target is None:
                missed.leads_outside = scope.absolute(self.site.url_of(page.name), refresh)
        home = folder if target is None else folder_of_link(target)
        # A host that sends every unknown name to its home page does not mean an alias.
        if home != folder and (home.startswith(folder) or not missed.is_catch_all):
            missed.leads_to = home

    async def _other_names(self, folder: str, landing: Landing | None, is_guess: bool) -> list[str]:
        """Where a list may be under another HTML_FILE_EXTENSION, or without its page."""
        is_doxygen = landing is not None and landing.generator is not None
        extension = self._linked_extension(folder, landing) if landing else None
        for script in _MENU_SCRIPTS[: 1 if is_guess and not is_doxygen else None]:
            if extension is None:
                menu = await self.fetcher.get(
                    folder + script, parse_page_extension, expect=Expect.GUESS
                )
                extension = menu.value if isinstance(menu, Fetched) else None
        if extension is None and is_guess and not is_doxygen:
            return []
        extensions = _LAST_EXTENSIONS if extension is None else (extension,)
        others: tuple[str, ...] = (*NAVIGATION_SCRIPTS, CRAWL_INDEX + (extension or ".html"))
        if extension is not None or is_doxygen:
            others += (MAIN_PAGE + (extension or ".html"),)
        return [*_list_pages(folder, extensions), *(folder + name for name in others)]

    def _linked_extension(self, folder: str, landing: Landing) -> str | None:
        for link in sorted(landing.links, key=lambda link: "files" not in link):
            name = self.name_of_link(folder, link) or ""
            page = _INDEX_PAGE.fullmatch(name.removeprefix(folder))
            if page and (landing.generator or page[0].startswith("files.")):
                return page[1]
        return None


def _list_pages(folder: str, extensions: Iterable[str]) -> list[str]:
    return [f"{folder}files{extension}" for extension in extensions]


def _is_main_page(name: str) -> bool:
    return name.rpartition("/")[2].startswith(MAIN_PAGE)


def _known_names(folder: str, last_seen_at: str | None) -> list[str]:
    """Only inside the version's own folder, since where an alias leads may have changed."""
    if not (last_seen_at and last_seen_at.startswith(folder)) or last_seen_at.endswith(SOURCE_LIST):
        return []
    base = last_seen_at.rpartition("/")[2]
    if _is_main_page(base):  # It is the last resort.
        return []
    if base in NAVIGATION_SCRIPTS or base.startswith(CRAWL_INDEX):  # The page may be back.
        return [*_list_pages(last_seen_at.removesuffix(base), [".html"]), last_seen_at]
    return [last_seen_at]


def _may_have_other_list(missed: NoBuild) -> bool:
    needs_login = any(failure.needs_login for failure in missed.failures.values())
    return not (needs_login or missed.is_cut_short or missed.outage or missed.front_end)


class ListFetcher:
    """Gets a build's file list, in whichever form its name says."""

    def __init__(self, fetcher: Fetcher, options: Options) -> None:
        self._fetcher = fetcher
        self._options = options
        # The list is fetched again after each crawl, and has seldom changed.
        self._parse = lru_cache(1)(lambda base, body: parser_for(base, options.max_files)(body))

    def parser_of(self, name: str) -> Callable[[bytes], Any]:
        return partial(self._parse, name.rpartition("/")[2])

    async def fetch(self, name: str, expect: Expect) -> FetchedFileList | Failed | None:
        start = await self._fetcher.get(name, self.parser_of(name), expect=expect)
        if not isinstance(start, Fetched):
            return start if isinstance(start, Failed) else None
        base = name.rpartition("/")[2]
        # An alias that redirects need not be followed again for every file.
        served_base = start.name.rpartition("/")[2]
        is_alias = stem_of(served_base) == stem_of(base)
        folder = start.name.removesuffix(served_base) if is_alias else name.removesuffix(base)

        parts: dict[str, Fetched[object]] = {base: start}
        reading = complete(start.value, self._options.max_files)
        try:
            wanted = next(reading)
            while not isinstance(fetched := await self._fetch_parts(folder, wanted), Failed):
                parts |= fetched
                wanted = reading.send({each: part.value for each, part in fetched.items()})
        except StopIteration as done:
            return FetchedFileList(folder + base, done.value, parts) if done.value.files else None
        except ParseError as error:
            return Failed.unparsable(error)
        return fetched

    async def _fetch_parts(
        self, folder: str, wanted: Mapping[str, Part]
    ) -> dict[str, Fetched[object]] | Failed:
        """A list that lacks a part would lose files, so then there is no list."""
        fetched: dict[str, Fetched[object]] = {}
        failures: list[Failed] = []

        async def fetch(name: str, part: Part) -> None:
            if failures:
                return
            outcome = await self._fetcher.get(folder + name, part.parse)
            if isinstance(outcome, Fetched):
                fetched[name] = outcome
            elif (is_outage(outcome) and not part.is_sample) or not part.is_optional:
                absence = Failed(Fault.CUT_SHORT, "the site does not have it")
                failure = outcome if isinstance(outcome, Failed) else absence
                failures.append(replace(failure, cause=f"it needs {name}, and {failure.cause}"))

        pool = Pool(self._options.concurrency)
        for name, part in wanted.items():
            pool.submit(partial(fetch, name, part))
        await pool.drain()
        return failures[0] if failures else {n: fetched[n] for n in wanted if n in fetched}
