"""What the tracker knows of a library. It is kept between runs, so it holds nothing private."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import msgspec

from crawler.model.versions import is_numbered, version_order
from crawler.render.outline import ReleaseVerdict, verdict_of

Health = Literal["ok", "partial", "failed", "uncrawled"]


class Count(msgspec.Struct, frozen=True, array_like=True):
    """A figure, which is only a lower bound where the site does not show everything."""

    value: int
    exact: bool = True


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """The size of one version."""

    files: int
    includes: Count
    lines: int | None
    """None unless the length of every file is known."""
    unsettled: int
    pulled_in: dict[str, Count]
    """How many files each of the main public headers reaches."""
    third_party: dict[str, int]
    """How many files include each third-party library."""
    externals_read: bool
    public_headers: int | None = None
    """None in a record that 0.2 wrote."""
    public_lines: int | None = None
    users: dict[str, int] = {}
    """How many other files include each of `pulled_in` directly."""
    conditional: dict[str, int] = {}
    """As `third_party`, for the headers that are included only under a condition."""


class BriefLine(NamedTuple):
    """A line of an entry, with its lists of names cut short."""

    level: int
    """0 for the entry's own line, 1 for a detail, and 2 for a line to paste."""
    template: str
    """Our own words, with `{}` for each name."""
    names: list[str]


class Breakage(msgspec.Struct, frozen=True):
    """One kind of change that may break users: how many there are, and the first few."""

    title: str
    count: int
    first: tuple[BriefLine, ...]
    is_whole: bool | None = None
    anchor: str = ""
    """Leads to its list on the release's page, with any fold open."""

    @property
    def has_more(self) -> bool:
        return self.count > len(self.first) if self.is_whole is None else not self.is_whole


class Changes(msgspec.Struct, frozen=True, kw_only=True):
    """A comparison in brief. `page` has all of it."""

    since: str
    key: str
    """Changes whenever either side does."""
    page: str
    headline: str
    breaks: tuple[Breakage, ...]
    has_doubts: bool
    """One of the sites does not show enough to rule out more."""
    not_compared: tuple[str, ...]
    altered: tuple[str, ...] = ()
    """Up to release 0.3, which compared no declarations: the headers that lost some code."""

    @property
    def verdict(self) -> ReleaseVerdict:
        return verdict_of(
            breaks=bool(self.breaks),
            doubts=self.has_doubts or bool(self.altered),
            not_compared=bool(self.not_compared),
        )


class VersionRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A release, or the present state of a name that moves, such as `latest`."""

    name: str
    key: str
    """Changes whenever its graph does."""
    project_number: str | None
    complete: bool
    first_seen: float
    revised: float
    in_feed: bool
    figures: Figures
    changes: Changes | None = None
    first_number: str | None = None
    """Its project number when it was first seen, which its entry in the feed keeps."""

    @property
    def is_release(self) -> bool:
        return is_numbered(self.name)


class NameMove(msgspec.Struct, frozen=True, kw_only=True):
    """One change of what a name such as `latest` holds."""

    id: str
    version: str
    seen: float
    old_number: str | None
    new_number: str | None
    changes: Changes | None
    """None if the earlier state was not at hand."""


class LibraryRecord(msgspec.Struct, kw_only=True):
    """All that has been published about one site."""

    id: str
    folder: str
    site_id: str
    """A hash of the site's address, which may be a local path."""
    name: str | None = None
    """Its name in the configuration."""
    project_name: str | None = None
    namesakes: int = 0
    """How many libraries had its project's name before it. Doxygen's default is "My Project"."""
    url: str | None = None
    versions: dict[str, VersionRecord] = {}
    moves: list[NameMove] = []
    keys: dict[str, str] = {}
    """The versions' keys, by their digests in the cache."""
    explorer_key: str | None = None
    explorable: tuple[str, ...] = ()
    """The versions that the explorer holds."""

    @property
    def title(self) -> str:
        title = self.project_name or self.folder
        return self.name or (f"{title} ({self.namesakes + 1})" if self.namesakes else title)

    @property
    def ordered(self) -> list[VersionRecord]:
        return sorted(self.versions.values(), key=lambda v: version_order(v.name, v.project_number))

    @property
    def releases(self) -> list[VersionRecord]:
        return [version for version in self.ordered if version.is_release]

    @property
    def page_count(self) -> int:
        changes = [each.changes for each in self.ordered] + [move.changes for move in self.moves]
        return 1 + bool(self.explorable) + sum(map(bool, changes))

    @property
    def latest_move(self) -> NameMove | None:
        """The last move that was seen, unless a release has come since."""
        move = self.moves[-1] if self.moves else None
        is_news = move and all(release.first_seen < move.seen for release in self.releases)
        return move if is_news else None

    @property
    def newest(self) -> VersionRecord | None:
        """The newest release or, on a site that has none, the newest of its other versions."""
        return next(reversed(self.releases or self.ordered), None)


class Checked(NamedTuple):
    """A library, with the outcome of its last check."""

    library: LibraryRecord
    health: Health
    checked_at: float | None
    succeeded_at: float | None
    failed_versions: tuple[str, ...] = ()


_FOR_TESTS = re.compile(r"Test|Mock|(?<![A-Za-z])(?:test|mock)")


def main_headers(
    pulled_in: Mapping[str, Count], users: Mapping[str, int], titles: Iterable[str | None]
) -> list[str]:
    """First a header named for the library or its folder, such as `armnn/ArmNN.hpp`.

    Then those that bring in much and that the library's own sources and examples include often.
    """
    names = {_plain(title) for title in titles if title}

    def rank(path: str) -> tuple[bool, bool, int, int, str]:
        *folders, file = path.split("/")
        is_namesake = _plain(file.partition(".")[0]) in {*names, *map(_plain, folders[-1:])}
        is_at_top = len(folders) < 2 or folders[-2] == "include"
        weight = (users.get(path, 0) + 1) * pulled_in[path].value
        is_main = is_namesake and (is_at_top or _plain(file.partition(".")[0]) in names)
        return bool(_FOR_TESTS.search(path)), not is_main, -weight, len(folders), path

    return sorted(pulled_in, key=rank)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("lib")
