"""Writes the Atom feed (RFC 4287), with an entry for each release and each move.

A release's entry keeps its id for good. If its changes are revised, it is updated, not repeated.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import NAMESPACE_URL, UUID, uuid5

from feedgenerator import Atom1Feed
from msgspec.structs import replace

from crawler.text import printable
from crawler.tracker.html.addresses import FEED, INDEX, version_slug
from crawler.tracker.html.templating import TITLE, describe_move, render, version_label
from crawler.tracker.records import Changes, LibraryRecord


class _Entry(NamedTuple):
    """An entry of the feed. It links to the page of its `changes`, or else to `page`."""

    id: UUID
    title: str
    page: str
    published: float
    updated: float
    changes: Changes | None
    is_move: bool = False


class _Feed(Atom1Feed):  # type: ignore[misc]
    """A feed dated by its entries alone. feedgenerator would give an empty one today's date."""

    def latest_post_date(self) -> datetime:
        return max((item["updateddate"] for item in self.items), default=_date(0))


def feed_id(libraries: Sequence[LibraryRecord]) -> UUID:
    """Derive the feed's id from the oldest library, so that adding another does not change it."""
    oldest = min(libraries, key=lambda library: (_first_seen(library), library.id), default=None)
    return uuid5(NAMESPACE_URL, oldest.id if oldest else TITLE)


def feed(libraries: Sequence[LibraryRecord], own_id: UUID, url: str | None) -> str:
    """Return the feed's XML. Links are relative, unless `url` says where the folder is served."""
    root = url or ""
    atom = _Feed(
        title=TITLE,
        link=root + INDEX,
        description="How each release changes its headers, and what that may break.",
        language="en",
        author_name="doxycrawl",
        feed_url=root + FEED,
        feed_guid=own_id.urn,
    )
    entries = [(library, entry) for library in libraries for entry in _entries(library)]
    entries.sort(key=lambda pair: pair[1].published)
    for library, entry in reversed(entries):  # Newest first, also among the releases of one run.
        link = f"{root}{library.folder}/{entry.changes.page if entry.changes else entry.page}"
        atom.add_item(
            title=printable(entry.title),
            link=link,
            description=render(
                "entry.html", changes=entry.changes, link=link, is_move=entry.is_move
            ),
            unique_id=entry.id.urn,
            pubdate=_date(entry.published),
            updateddate=_date(entry.updated),
            categories=[library.folder],
        )
    return str(atom.writeString("utf-8"))


def _entries(library: LibraryRecord) -> Iterator[_Entry]:
    for version in library.ordered:
        if version.in_feed:
            number = version.first_number or version.project_number
            as_first_seen = replace(version, project_number=number)
            yield _Entry(
                uuid5(UUID(library.id), version.name),
                f"{library.title} {version_label(as_first_seen)}",
                f"{INDEX}#v-{version_slug(version.name)}",
                version.first_seen,
                version.revised,
                version.changes,
            )
    for move in library.moves:
        title, page = f"{library.title}: {describe_move(move)}", f"{INDEX}#m-{move.id}"
        yield _Entry(UUID(move.id), title, page, move.seen, move.seen, move.changes, is_move=True)


def _first_seen(library: LibraryRecord) -> float:
    return min((version.first_seen for version in library.versions.values()), default=float("inf"))


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
