"""The rows of the cache's tables as values, and the checksums that guard them.

The order of fields is a stored format, since rows and seals are written by position. `checksum`
hashes a `StoredGraph` by its repr, so that class's name and field names are stored too.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from zlib import crc32

import msgspec

from crawler.model.paths import folder_prefix


class Manifest(NamedTuple):
    """The cache's record of one crawl of one version.

    A version has at most one published manifest, which is `complete` or `partial`. It has a
    `pending` one while it is crawled, and after a crawl that was stopped or that failed to replace
    a complete one. It may also have one `excerpt`: the headers' listings that checks of the user's
    code have read.
    """

    id: int
    site: str
    """The site's base URL."""
    version: str
    state: Literal["pending", "partial", "complete", "excerpt"]
    file_list: str
    """The file list's name below the site. The entries' names are relative to its folder."""
    stamp: str
    """Identifies the deploy that was crawled: a hash of the parsed file list, and its validators.
    """
    checked_at: float
    """When the oldest of the entries was last requested, as a Unix time."""
    succeeded_at: float | None
    """When a crawl last fetched the version completely or found it up to date."""
    project_number: str | None
    generator: str | None
    # The remaining fields are stored only in the seal. Their defaults suit a manifest without one,
    # such as release 0.1 wrote.
    is_provisional: bool = True
    """Whether the site may have been in mid-deploy, so that the next crawl must revalidate it all.
    """
    saw_change: bool | None = None
    """Whether the site differed from the manifest that was published before. None if unknown."""
    has_ended: bool = False
    """Whether the crawl requested all that it needed, rather than being stopped."""
    reads_listings: bool = False
    """Whether the crawl requests every listing that the file list links to.

    Up to release 0.3, a plain crawl requested only the listings of unsettled files.
    """

    @property
    def is_published(self) -> bool:
        return self.state in ("partial", "complete")

    @property
    def row(self) -> tuple[object, ...]:
        """The fields that the `manifest` table holds."""
        return self[: len(COLUMNS)]

    @property
    def folder(self) -> str:
        """The folder of the file list below the site, with a trailing slash, or "" for the root."""
        return folder_prefix(self.file_list)

    @property
    def file_list_entry(self) -> str:
        """The file list's name among the manifest's entries."""
        return self.file_list.removeprefix(self.folder)


COLUMNS = Manifest._fields[:10]
"""The columns of the `manifest` table."""


class ManifestEntry(NamedTuple):
    """One resource of a manifest, with its HTTP validators."""

    body: int | None
    """The id of the resource's body. None records that the site has no such resource."""
    etag: str | None
    last_modified: str | None


class Record(NamedTuple):
    """A resource to be stored as a `ManifestEntry`. `content` is None if the site lacks it."""

    content: bytes | None
    etag: str | None = None
    last_modified: str | None = None


class StoredGraph(NamedTuple):
    """A row of the `graph` table: a graph, or the names, derived from a manifest's entries."""

    body: int
    made_by: str
    """The release of doxycrawl that derived it."""
    details: str
    """JSON with what the crawl reported besides the graph, such as its notes."""


class Derived(NamedTuple):
    """The content and details of a `StoredGraph`, as they are passed to and from the cache."""

    content: bytes
    details: str = "{}"


class Seal(msgspec.Struct, frozen=True):
    """A copy of a manifest, from which its row can be repaired, and its other rows' checksums."""

    manifest: Manifest
    entries: int | None = None
    """The checksum of the `entry` rows, or None while entries are still being added."""
    graphs: dict[str, int] = {}
    """The checksum of each `graph` row, by its key."""


def checksum(rows: object) -> int:
    """Return the CRC-32 of a value's repr."""
    return crc32(ascii(rows).encode())


def pack_seal(seal: Seal) -> tuple[bytes, int]:
    """Return the `content` and `crc32` columns of a seal's row."""
    content = msgspec.json.encode(seal)
    return content, crc32(content)


def unpack_seal(content: bytes | None, crc: object) -> Seal | None:
    """Return the seal that a row's columns hold, or None if they are damaged."""
    if content is None or crc32(content) != crc:
        return None
    try:
        return msgspec.json.decode(content, type=Seal)
    except msgspec.DecodeError:
        return None


def recover_manifest(row: Sequence[object], seal: Seal | None) -> Manifest | None:
    """Return the manifest that a raw row stands for, trusting its seal over the row itself.

    Return None if the row is damaged and has no usable seal.
    """
    if seal and seal.manifest.id == row[0]:
        return seal.manifest
    try:
        return msgspec.convert(row, Manifest)
    except msgspec.ValidationError:
        return None
