"""What the cache's tables hold, and the checksums that guard it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from zlib import crc32

import msgspec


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


class Seal(msgspec.Struct, frozen=True):
    """A copy of a manifest, from which its row can be mended, and its other rows' checksums."""

    manifest: Manifest
    entries: int | None = None
    """None while entries are still being added."""
    graphs: dict[str, int] = {}


def checksum(rows: object) -> int:
    return crc32(ascii(rows).encode())


def pack_seal(seal: Seal) -> tuple[bytes, int]:
    content = msgspec.json.encode(seal)
    return content, crc32(content)


def unpack_seal(content: bytes | None, crc: object) -> Seal | None:
    """None if there is no seal, or it is damaged itself."""
    if content is None or crc32(content) != crc:
        return None
    try:
        return msgspec.json.decode(content, type=Seal)
    except msgspec.DecodeError:
        return None


def manifest_of(row: Sequence[object], seal: Seal | None) -> Manifest | None:
    """What a row of `manifest` should say; None if that cannot be told."""
    if seal and seal.manifest.id == row[0]:
        return seal.manifest
    try:
        return msgspec.convert(row, Manifest)
    except msgspec.ValidationError:
        return None
