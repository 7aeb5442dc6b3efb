"""The two versions of an upgrade, and what became of each header that the user names."""

from collections.abc import Callable, Iterable, Set
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from crawler.analysis.compare.align import align
from crawler.analysis.compare.contrast import Contrast
from crawler.analysis.compare.moves import Move, find_moves
from crawler.analysis.graph.index import Index
from crawler.model.graph import Graph
from crawler.model.known_headers import is_platform_header
from crawler.model.names import Names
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
    DEPENDENCY = auto()
    """A header of another library that this one includes, and so does not include this one."""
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


class Versions:
    """`between` gives the releases after the old and before the new, and is read only if needed."""

    def __init__(self, old: Side, new: Side, between: Iterable[Side] = ()) -> None:
        aligned = align(old[0], new[0], old[1])
        self.old = Release(aligned.graph, aligned.names)
        self.new = Release(*new)
        self.has_names = old[1] is not None and new[1] is not None
        self.header = cache(self._header)
        self._between = between

    @cached_property
    def moves(self) -> dict[str, Move]:
        names = self.old.names, self.new.names
        return {move.old: move for move in find_moves(self.old.graph, self.new.graph, names=names)}

    @cached_property
    def renamed(self) -> dict[str, str]:
        return dict(pair for move in self.moves.values() for pair in move.renamed)

    @cached_property
    def _releases(self) -> list[Release]:
        return [Release(*side) for side in self._between]

    def since(self, holds: Callable[[Release], bool | None]) -> str:
        """The first release from which on something holds. None says that one does not show it."""
        first = self.new.version
        for release in reversed(self._releases):
            if (answer := holds(release)) is False:
                break
            first = release.version if answer else first
        return first

    def headers_in(self, files: Iterable[UserFile]) -> list[Header]:
        spellings = {each.spelled for file in files for each in file.includes if each.file is None}
        return list(map(self.header, sorted(spellings)))

    def _header(self, spelled: str) -> Header:
        old, new = self.old.paths_of(spelled), self.new.paths_of(spelled)
        if new and not (len(old) == len(new) == 1 and self._sank(spelled, old[0], new[0])):
            old = old or tuple(move.old for move in self.moves.values() if move.new in new)
            return Header(spelled, Fate.KEPT, old, new)
        if old:
            if not self._hidden.isdisjoint(old):
                return Header(spelled, Fate.UNLISTED, old)
            successors = new or tuple(self.moves[path].new for path in old if path in self.moves)
            return Header(spelled, Fate.MOVED if successors else Fate.REMOVED, old, successors[:1])
        if is_platform_header(spelled):
            return Header(spelled, Fate.PLATFORM)
        if self.old.has_folder_of(spelled) or self.new.has_folder_of(spelled):
            return Header(spelled, Fate.UNLISTED)
        return Header(spelled, Fate.DEPENDENCY if self._is_dependency(spelled) else Fate.FOREIGN)

    def _sank(self, spelled: str, old: str, new: str) -> bool:
        """Whether a public header went into a subfolder, where its spelling no longer finds it."""
        root = old.removesuffix(spelled)
        is_deeper = old != new and new.startswith(root) and old in self.old.providers.public
        return is_deeper and self.new.spell(new) != spelled

    @cached_property
    def _hidden(self) -> Set[str]:
        """The old files that the new site may only have stopped listing."""
        return Contrast(Index(self.old.graph), Index(self.new.graph), self.moves).hidden_files

    def _is_dependency(self, spelled: str) -> bool:
        return spelled.partition("/")[0] in self._dependencies

    @cached_property
    def _dependencies(self) -> frozenset[str]:
        return frozenset(name.partition("/")[0] for name in self.old.externals | self.new.externals)
