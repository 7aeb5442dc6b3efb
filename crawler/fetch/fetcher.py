"""Where resources come from: a web site or a local folder, behind one interface."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol, TypeVar

from crawler.fetch.credentials import Credentials
from crawler.fetch.folder import FolderFetcher
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Absent,
    Expect,
    Failed,
    Fetched,
    Unchanged,
    Validators,
)
from crawler.model.options import Options
from crawler.model.site import Site

T = TypeVar("T")


class Fetcher(Protocol):
    @property
    def traffic(self) -> tuple[int, int]:
        """Requests made and bytes received."""

    @property
    def notes(self) -> list[str]:
        """Oddities of the host, seen since `watch` was last called."""

    def watch(self, name: str, parse: Callable[[bytes], object]) -> None: ...

    async def folders_in(self, folder: str) -> list[str]:
        """Subfolders, where they can be listed."""

    async def get(
        self,
        name: str,
        parse: Callable[[bytes], T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Fetched[T] | Unchanged | Absent | Failed: ...


@asynccontextmanager
async def open_fetcher(
    site: Site, options: Options, credentials: Credentials | None
) -> AsyncIterator[Fetcher]:
    if site.is_local:
        yield FolderFetcher(site, options)
        return
    from crawler.fetch.http.fetcher import HttpFetcher

    fetcher = HttpFetcher(site, options, credentials)
    try:
        yield fetcher
    finally:
        await fetcher.close()
