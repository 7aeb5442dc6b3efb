"""What an upgrade takes away from some code, before it has a place or words."""

from enum import Enum, auto
from typing import NamedTuple

from crawler.analysis.graph.doubts import Doubt, verdict_under
from crawler.model.findings import VERDICTS, Fix, Verdict
from crawler.upgrading.library.versions import Since


class Cause(Enum):
    """What changed in the library. `wording.py` has the sentence for each."""

    HEADER_MOVED = auto()
    HEADER_REMOVED = auto()
    HEADER_REMOVED_FOR_UNLISTED = auto()
    HEADER_LEFT_SITE = auto()
    HEADER_NEVER_LISTED = auto()
    HEADER_WARNS = auto()
    HEADER_REFUSES = auto()
    NAME_GONE = auto()
    NAME_UNSEEN = auto()
    DEFINITION_GONE = auto()
    DEFINITION_NOT_INCLUDED = auto()
    CAME_WITH_REMOVED_HEADER = auto()
    DECLARED_CONDITIONALLY = auto()
    INCLUDE_DROPPED = auto()
    DECLARATION_MOVED = auto()
    NAME_NOT_BROUGHT_IN = auto()
    EXTERNAL_DROPPED = auto()
    ERROR_REACHED = auto()


class Problem(NamedTuple):
    """It never names a user's file, so that one cause is equal wherever it strikes."""

    cause: Cause
    name: str
    """The header or the C++ name that it is about."""
    since: Since
    header: str = ""
    """The library's header that gave the name."""
    other: str = ""
    """The header that has the name now or replaces the old one, or a warning's text."""
    successor: str = ""
    """A name that seems to take its place."""
    fix: Fix | None = None
    doubt: Doubt | None = None

    @property
    def verdict(self) -> Verdict:
        return verdict_under(self.doubt)

    @property
    def gravity(self) -> int:
        return -VERDICTS.index(self.verdict)

    def doubted(self, *doubts: Doubt | None) -> "Problem":
        """The first doubt is the one that is told."""
        return self._replace(doubt=next(filter(None, (self.doubt, *doubts)), None))
