"""What the cache's tables hold."""

from typing import Literal, NamedTuple


class Manifest(NamedTuple):
    """A version has at most one published manifest, and one `pending` while it is crawled.

    It may also have one `excerpt`: the headers' listings that checks of some code have read.
    """

    id: int
    site: str
    version: str
    state: Literal["pending", "partial", "complete", "excerpt"]
    file_list: str
    """The file list's name below the site. Entries are named from its folder."""
    stamp: str
    """Identifies the deploy that the entries were fetched from."""
    checked_at: float
    """When the oldest of its entries was last asked for."""
    succeeded_at: float | None
    project_number: str | None
    generator: str | None
    # Only its seal holds the rest, so the defaults are those of a manifest from release 0.1.
    is_provisional: bool = True
    """The site may have been in mid-deploy, so the next crawl must ask for everything."""
    saw_change: bool | None = None
    """Whether the site differed from the published manifest before this one."""
    has_ended: bool = False
    """Its crawl asked for all that it needed, rather than being stopped."""
    reads_listings: bool = False
    """Its crawl asks for the listings that the file list links to. Up to release 0.3, a plain crawl
    asked only for those of unsettled files."""

    @property
    def is_published(self) -> bool:
        return self.state in ("partial", "complete")

    @property
    def row(self) -> tuple[object, ...]:
        return self[: len(COLUMNS)]

    @property
    def folder(self) -> str:
        return self.file_list[: self.file_list.rfind("/") + 1]

    @property
    def list_entry(self) -> str:
        return self.file_list.removeprefix(self.folder)


COLUMNS = Manifest._fields[:10]


class ManifestEntry(NamedTuple):
    """One resource of a manifest."""

    body: int | None
    """None records that the site has no such resource."""
    etag: str | None
    last_modified: str | None


class Record(NamedTuple):
    """An entry on its way into the cache."""

    content: bytes | None
    etag: str | None = None
    last_modified: str | None = None


class StoredGraph(NamedTuple):
    """A graph, or the names, that a release derived from a manifest's entries."""

    body: int
    made_by: str
    details: str


class Derived(NamedTuple):
    """A `StoredGraph` on its way into the cache."""

    content: bytes
    details: str = "{}"
