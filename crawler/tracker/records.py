"""The tracker's record of a library, which is stored as JSON in the published folder.

So it must hold nothing private, and records that earlier releases wrote must still decode.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import msgspec

from crawler.model.versions import is_release_name, version_order
from crawler.render.outline import ReleaseVerdict, verdict_of

Health = Literal["ok", "partial", "failed", "uncrawled"]
"""`partial`: some version or resource could not be fetched. `failed`: the last `sync` got no
version, or the pages could not be updated. `uncrawled`: the site is configured but not cached."""

_TEST_PATH = re.compile(r"Test|Mock|(?<![A-Za-z])(?:test|mock)")


class Count(msgspec.Struct, frozen=True, array_like=True):
    """A number. Unless it is `exact`, the site does not show everything and it is a lower bound."""

    value: int
    exact: bool = True


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """The size of one version."""

    files: int
    includes: Count
    lines: int | None
    """The total length of all files, or None if the length of any is unknown."""
    unsettled: int
    pulled_in: dict[str, Count]
    """How many files each of the main public headers reaches."""
    third_party: dict[str, int]
    """How many files include each third-party library."""
    externals_read: bool
    public_headers: int | None = None
    """The number of public headers. None in a record that doxycrawl 0.2 wrote."""
    public_lines: int | None = None
    users: dict[str, int] = {}
    """How many files that are not public headers include each header of `pulled_in` directly."""
    conditional: dict[str, int] = {}
    """Like `third_party`, but for the includes that depend on an `#if`."""


class BriefLine(NamedTuple):
    """A line of an outline's entry, with its lists of names cut short."""

    level: int
    """0 for the entry's own line, 1 for a detail, and 2 for a line to paste."""
    template: str
    """Our own words, with `{}` for each name."""
    names: list[str]


class BriefSection(msgspec.Struct, frozen=True):
    """A section of changes that may break users, cut to its first few entries."""

    title: str
    count: int
    first: tuple[BriefLine, ...]
    is_whole: bool | None = None
    """Whether `first` covers every entry. None in an older record."""
    anchor: str = ""
    """The URL fragment that leads to the whole section on the release's page, and unfolds it."""

    @property
    def has_more(self) -> bool:
        return self.count > len(self.first) if self.is_whole is None else not self.is_whole


class Changes(msgspec.Struct, frozen=True, kw_only=True):
    """The summary of a diff from the version `since`. The file `page` shows the whole diff."""

    since: str
    key: str
    """A hash that changes whenever either version does."""
    page: str
    headline: str
    breaks: tuple[BriefSection, ...]
    has_doubts: bool
    """Whether either version's site shows too little to rule out more changes."""
    not_compared: tuple[str, ...]
    altered: tuple[str, ...] = ()
    """The headers that lost code. Only doxycrawl 0.3 and earlier wrote this."""

    @property
    def verdict(self) -> ReleaseVerdict:
        return verdict_of(
            breaks=bool(self.breaks),
            doubts=self.has_doubts or bool(self.altered),
            not_compared=bool(self.not_compared),
        )


class VersionRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A release, or the present state of a moving version: one with no number, like `latest`."""

    name: str
    key: str
    """A hash that changes whenever the version's graph or names do."""
    project_number: str | None
    complete: bool
    first_seen: float
    revised: float
    """When the summary of the version's changes last changed, which updates its feed entry."""
    in_feed: bool
    figures: Figures
    changes: Changes | None = None
    first_number: str | None = None
    """The project number when the version was first seen, which its entry in the feed keeps."""

    @property
    def is_release(self) -> bool:
        return is_release_name(self.name)


class VersionMove(msgspec.Struct, frozen=True, kw_only=True):
    """A change in a moving version. Only a run sees it, so two between runs count as one."""

    id: str
    version: str
    seen: float
    old_number: str | None
    new_number: str | None
    changes: Changes | None
    """What the move changed, or None if the earlier state or the move's page is lost."""


class LibraryRecord(msgspec.Struct, kw_only=True):
    """All that has been published about one site."""

    id: str
    folder: str
    site_id: str
    """A hash of the site's address, which may be a local path."""
    name: str | None = None
    """The site's name in the configuration."""
    project_name: str | None = None
    namesakes: int = 0
    """How many earlier libraries have the same project name, such as Doxygen's "My Project"."""
    url: str | None = None
    versions: dict[str, VersionRecord] = {}
    moves: list[VersionMove] = []
    keys: dict[str, str] = {}
    """The versions' keys, by their digests in the cache."""
    explorer_key: str | None = None
    """A hash of what the explorer was built from, or None while it is only a placeholder."""
    explorable: tuple[str, ...] = ()
    """The versions that the explorer holds."""

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        title = self.project_name or self.folder
        return f"{title} ({self.namesakes + 1})" if self.namesakes else title

    @property
    def ordered(self) -> list[VersionRecord]:
        """All versions, oldest first."""
        return sorted(self.versions.values(), key=lambda v: version_order(v.name, v.project_number))

    @property
    def releases(self) -> list[VersionRecord]:
        return [version for version in self.ordered if version.is_release]

    @property
    def page_count(self) -> int:
        changes = [v.changes for v in self.ordered] + [move.changes for move in self.moves]
        index_and_explorer = 2 if self.explorable else 1
        return index_and_explorer + sum(1 for summary in changes if summary)

    @property
    def latest_move(self) -> VersionMove | None:
        """The last move that was seen, or None if a release has appeared since."""
        if not self.moves:
            return None
        move = self.moves[-1]
        return move if all(release.first_seen < move.seen for release in self.releases) else None

    @property
    def newest(self) -> VersionRecord | None:
        """The newest release or, on a site that has none, the newest of its other versions."""
        return next(reversed(self.releases or self.ordered), None)


class LastCheck(NamedTuple):
    """A library, with the outcome of the last attempt to crawl its site."""

    library: LibraryRecord
    health: Health
    checked_at: float | None
    succeeded_at: float | None
    """When a `sync` last fetched everything, if that is known."""
    failed_versions: tuple[str, ...] = ()


def main_headers(
    pulled_in: Mapping[str, Count], users: Mapping[str, int], titles: Iterable[str | None]
) -> list[str]:
    """Rank the public headers of `pulled_in`, for a library that goes by any of `titles`.

    A header named for the library or its top folder, such as `armnn/ArmNN.hpp`, comes first. Then
    come the headers that reach many files and have many `users`. Headers for tests come last.
    """
    names = {_normalise(title) for title in titles if title}

    def rank(path: str) -> tuple[bool, bool, int, int, str]:
        *folders, file = path.split("/")
        stem = _normalise(file.partition(".")[0])
        is_at_top = len(folders) == 1 or (len(folders) > 1 and folders[-2] == "include")
        is_main = stem in names or (is_at_top and stem == _normalise(folders[-1]))
        weight = (users.get(path, 0) + 1) * pulled_in[path].value
        return bool(_TEST_PATH.search(path)), not is_main, -weight, len(folders), path

    return sorted(pulled_in, key=rank)


def _normalise(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("lib")
