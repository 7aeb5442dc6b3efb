"""The interface through which a crawl fetches resources, from a web site or a local folder."""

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
    """Fetches resources by their names below the site."""

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        """Fetch a resource, and parse its body with `parse`.

        `validators` describe a cached copy, and allow the outcome `Unchanged`. A fault of one
        resource is returned as `Failed`. `SiteError` is raised only if the crawl cannot go on.
        """


class BuildFetcher(Getter, Protocol):
    """Fetches the resources for one pass over one build, and tracks how the host behaved."""

    @property
    def notes(self) -> list[str]:
        """Notes for the user on the host's oddities, such as a catch-all page in place of 404."""

    @property
    def met_denials(self) -> bool:
        """Whether the host refused anything, even if the refusal was taken for an absence."""


class Fetcher(Getter, Protocol):
    """An open site, from which any of its builds can be fetched."""

    @property
    def traffic(self) -> tuple[int, int]:
        """The number of requests made and of bytes received, including those for builds."""

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> BuildFetcher:
        """Return a fetcher for the build whose file list has the name `file_list`.

        To tell whether the host is still up, it fetches that file list and checks it with `parse`.
        """

    async def folders_in(self, folder: str) -> Folders:
        """Return a folder's subfolders, if the host has a way to list them."""


@asynccontextmanager
async def open_fetcher(
    site: Site, options: Options, credentials: Credentials | None
) -> AsyncIterator[Fetcher]:
    """Open the fetcher that suits a site. Only that kind's libraries are imported."""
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
        fetcher.add_proxy_advice(error)
        raise
    finally:
        await fetcher.close()
