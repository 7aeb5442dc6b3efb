"""The two versions of an upgrade, and what became of each header that the user names."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from crawler.analysis.compare.moves import Move
from crawler.analysis.compare.pair import VersionPair
from crawler.analysis.graph.public import is_header
from crawler.analysis.symbols.provides import Providers
from crawler.model.graph import Graph
from crawler.model.known_headers import is_platform_header
from crawler.model.names import Names, unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.project.user_files import UserFile

Side = tuple[Graph, Names | None]


class Fate(Enum):
    """What an include names."""

    KEPT = auto()
    """A header of the new version."""
    MOVED = auto()
    REMOVED = auto()
    UNLISTED = auto()
    """A header of the library that the new version's site does not show."""
    PLATFORM = auto()
    FOREIGN = auto()


class Header(NamedTuple):
    """A spelling, with the listed files that it stands for. Several mean that it is ambiguous."""

    spelled: str
    fate: Fate
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    """For a header that moved, its successor."""

    @property
    def as_spelled(self) -> tuple[str, ...]:
        """The paths that end in the spelling."""
        return self.new if self.fate is Fate.KEPT else self.old


class Since(NamedTuple):
    """The first release that is known to have a change."""

    version: str
    is_exact: bool
    """The release before it is known not to."""


class Versions:
    """The old and the new release.

    `between` gives those in between, and is read only if a finding needs a date.
    `has_all_between` says that the site has no others there. Without `can_tell_removals`, too
    little of the new release is at hand to show that nothing includes a header any more.
    """

    def __init__(
        self,
        old: Side,
        new: Side,
        between: Iterable[Side] = (),
        has_all_between: bool = True,
        can_tell_removals: bool = True,
    ) -> None:
        self.pair = VersionPair(old[0], new[0], (old[1], new[1]))
        self.old, self.new = Release(self.pair.old), Release(self.pair.new)
        self.has_names = self.pair.has_names
        self.header = cache(self._header)
        self._between = between
        self._has_all_between = has_all_between
        self._can_tell_removals = can_tell_removals

    @property
    def moves(self) -> dict[str, Move]:
        return self.pair.moves

    def has_plainly_moved(self, path: str) -> bool:
        """Whether an added header has both the file name and the declarations of a removed one."""
        return path in self.moves and {"name", "declarations"} <= {*self.moves[path].evidence}

    def successor_of(self, name: str) -> str | None:
        """The name that a moved header has in its place, or the only new one of the same word."""
        renamed = dict(pair for move in self.moves.values() for pair in move.renamed)
        namesakes = self._new_names.get(unqualified(name), ())
        return renamed.get(name) or (namesakes[0] if len(namesakes) == 1 else None)

    @cached_property
    def _new_names(self) -> dict[str, list[str]]:
        """By word, the names that only the new version's headers declare."""
        old, new = self.old.providers, self.new.providers
        names = defaultdict(list)
        for name in sorted(new.lookup.entities - old.lookup.entities):
            if any(is_header(path) for path, _ in new.declared(name)):
                names[unqualified(name)].append(name)
        return names

    @cached_property
    def _releases(self) -> list[Release]:
        return [Release(Providers(*side)) for side in self._between]

    def since(self, holds: Callable[[Release], bool | None] = lambda _: None) -> Since:
        """The first release from which on something holds. None says that one does not show it."""
        first = Since(self.new.version, self._has_all_between)
        for release in reversed(self._releases):
            if (answer := holds(release)) is False:
                break
            first = (
                Since(release.version, self._has_all_between) if answer else Since(first[0], False)
            )
        return first

    def headers_in(self, files: Iterable[UserFile]) -> list[Header]:
        spellings = {each.spelled for file in files for each in file.includes if each.file is None}
        return list(map(self.header, sorted(spellings)))

    def _header(self, spelled: str) -> Header:
        old, new = self.old.paths_of(spelled), self.new.paths_of(spelled)
        if new and not (
            len(old) == len(new) == 1 and self._changed_folder(spelled, old[0], new[0])
        ):
            old = old or tuple(move.old for move in self.moves.values() if move.new in new)
            return Header(spelled, Fate.KEPT, old, new)
        if old:
            successors = new or tuple(self.moves[path].new for path in old if path in self.moves)
            if all(map(self.has_plainly_moved, old)):
                is_hidden = self.new.includes_unlisted(spelled)
            else:
                is_hidden = not self.pair.hidden_files.isdisjoint(old)
            if is_hidden or not (successors or self._can_tell_removals):
                return Header(spelled, Fate.UNLISTED, old)
            return Header(spelled, Fate.MOVED if successors else Fate.REMOVED, old, successors[:1])
        if is_platform_header(spelled):
            return Header(spelled, Fate.PLATFORM)
        is_own = self.old.may_have_unlisted(spelled) or self.new.may_have_unlisted(spelled)
        return Header(spelled, Fate.UNLISTED if is_own else Fate.FOREIGN)

    def _changed_folder(self, spelled: str, old: str, new: str) -> bool:
        """Whether a header went to a folder in which its spelling is not known to find it.

        A public one whose whole root changed is taken to be installed where it was.
        """
        is_deeper = new.startswith(old.removesuffix(spelled))
        is_elsewhere = old != new and (is_deeper or old not in self.old.providers.public)
        return is_elsewhere and self.new.spell(new) != spelled
