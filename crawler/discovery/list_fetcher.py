"""Fetches a file list whose name is known, with all of its parts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from crawler.discovery.found import FetchedFileList, is_outage
from crawler.doxygen.list_parts import Part, complete, parser_for
from crawler.doxygen.stems import stem_of
from crawler.errors import ParseError
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.outcomes import Expect, Failed, Fault, Fetched
from crawler.fetch.pool import Pool
from crawler.model.options import Options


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
