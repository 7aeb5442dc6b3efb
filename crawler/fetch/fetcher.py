"""Where resources come from: a web site or a local folder, behind one interface."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from typing import Protocol, TypeVar

from crawler.errors import SiteError
from crawler.fetch.credentials import Credentials
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Expect,
    Folders,
    Outcome,
    Parser,
    Validators,
)
from crawler.model.options import Options
from crawler.model.site import Site

T = TypeVar("T")


class Getter(Protocol):
    """Gets resources by their names below the site."""

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]: ...


class BuildFetcher(Getter, Protocol):
    """Serves one pass over one build, and remembers how the host behaved in it."""

    @property
    def notes(self) -> list[str]:
        """Oddities of the host."""

    @property
    def met_denials(self) -> bool:
        """Whether the host refused anything, even if the refusal was taken for an absence."""


class Fetcher(Getter, Protocol):
    """An open site."""

    @property
    def traffic(self) -> tuple[int, int]:
        """Requests made and bytes received, for all of its builds too."""

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> BuildFetcher:
        """A fetcher that tells whether the host is up by asking for `file_list`."""

    async def folders_in(self, folder: str) -> Folders:
        """Subfolders, where they can be listed."""


@asynccontextmanager
async def open_fetcher(
    site: Site, options: Options, credentials: Credentials | None
) -> AsyncIterator[Fetcher]:
    if site.is_local:
        from crawler.fetch.folder import FolderFetcher

        with closing(FolderFetcher(site, options)) as folder:
            yield folder
        return
    from crawler.fetch.http.fetcher import HttpFetcher

    fetcher = HttpFetcher(site, options, credentials)
    try:
        yield fetcher
    except SiteError as error:
        fetcher.name_proxy_in(error)
        raise
    finally:
        await fetcher.close()
