"""The tracker's pages. Each is one file that loads nothing and runs no script."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.compare.diff import Diff
from crawler.render.outline import Entry, Outline, outline
from crawler.tracker.html import addresses
from crawler.tracker.html.charts import header_charts, size_charts, third_party_usage
from crawler.tracker.html.records import Checked, LibraryRecord, NameMove
from crawler.tracker.html.templating import render, what_moved

_NEIGHBOURS = re.compile(r'<nav class="neighbours".*?</nav>', re.DOTALL)
_ROOM_FOR_DETAILS = 20_000
"""In names. Past it, the details of what breaks nothing are left to the explorer."""


class Neighbours(NamedTuple):
    """The releases whose pages come before and after a release's."""

    previous: str | None
    following: str | None


def index_page(checked: Sequence[Checked]) -> str:
    by_title = sorted(checked, key=lambda each: each.library.title.casefold())
    usage = third_party_usage([each.library for each in by_title])
    return render("index.html", checked=by_title, usage=usage)


def library_page(library: LibraryRecord, gone: Collection[str], checked: Checked | None) -> str:
    """It tells of the last check only if that went wrong, so that an idle run changes nothing."""
    trouble = checked if checked and checked.health in ("failed", "partial") else None
    sizes, headers = size_charts(library), header_charts(library)
    return render(
        "library.html", library=library, gone=gone, trouble=trouble, sizes=sizes, headers=headers
    )


def unfinished_page(library: LibraryRecord) -> str:
    return render("unfinished.html", library=library)


def release_page(library: LibraryRecord, found: Diff, around: Neighbours) -> str:
    """A site that is a folder has no address at which a reader's command would find it."""
    words = "crawl", "upgrade", found.old, found.new, ".", "--base-url", library.url or ""
    return _changes_page(
        library,
        found,
        title=f"{found.old} to {found.new}",
        explorer=addresses.explorer_link("changes", {"from": found.old, "to": found.new}),
        upgrade=shlex.join(words) if library.url else None,
        around=around,
    )


def move_page(library: LibraryRecord, found: Diff, move: NameMove) -> str:
    return _changes_page(library, found, title=what_moved(move))


def relinked(page: str, around: Neighbours) -> str:
    """A release's page with other links to its neighbours."""
    links = render("neighbours.html", around=around)
    return _NEIGHBOURS.sub(lambda _: links, page, count=1)


def _changes_page(
    library: LibraryRecord,
    found: Diff,
    *,
    title: str,
    explorer: str | None = None,
    upgrade: str | None = None,
    around: Neighbours | None = None,
) -> str:
    said = outline(found)
    return render(
        "changes.html",
        library=library,
        title=title,
        said=said,
        code=found.code,
        too_long=set(_too_long(said)) if explorer else set(),
        explorer=explorer,
        upgrade=upgrade,
        around=around,
    )


def _too_long(said: Outline) -> Iterator[Entry]:
    room = _ROOM_FOR_DETAILS
    for section in said.sections:
        for entry in section.entries if section.group != "breaks" else ():
            size = sum(len(names) for line in entry.details for names in line.names)
            if size > room:
                yield entry
            else:
                room -= size
