"""What one of the user's commands gave with one release: its diagnostics, and what it read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.upgrading.compiler import Diagnostic, Location, Unit
from crawler.upgrading.release import Release
from crawler.upgrading.source import Source


class StandIn(NamedTuple):
    """What the compiler read in place of a header that the site does not give."""

    name: str
    installed: Source | None = None
    is_empty: bool = True
    """The compiler read an empty file, and not the `installed` one."""
    cause: str | None = None
    """Why there is no text, if that says more than that the site leaves it out."""
    was_listed: bool = False
    """The old release's site lists it."""


@dataclass
class CompilerOutcome:
    """A file is named as in a `Location`."""

    unit: Unit
    release: Release
    flags: tuple[str, ...] = ()
    """Those that were added to the command, for a newer standard."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    users: dict[str, Source] = field(default_factory=dict)
    """The files read that are neither the library's nor the system's."""
    system: set[str] = field(default_factory=set)
    """The system's files read, and those that the user excludes."""
    headers: set[str] = field(default_factory=set)
    """The library's headers read, by their listed paths."""
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    gone: dict[str, str] = field(default_factory=dict)
    """For each include that found no header, the header's old listed path."""
    lacks_a_header: bool = False
    """Nothing took the place of one of those, so more errors follow from it."""
    stopped: str | None = None
    """Why the compiler gave no verdict."""
    stopped_at: Location | None = None
    standard: int = 0
    """The language's, as `__cplusplus` or `__STDC_VERSION__` gives it."""
    was_compiled: bool = False
    preprocessed: bytes = b""
    """Empty unless it was asked for."""
    identify: Callable[[str], str] = str
    """Names a file that the compiler's output spells."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.is_error]

    @property
    def header_errors(self) -> list[Diagnostic]:
        """Those that show that the library's headers do not compile by themselves."""
        return [
            each for each in self.errors if self.is_in_a_header(each) and not each.missing_header
        ]

    @property
    def reaches_library(self) -> bool:
        return bool(self.headers or self.stand_ins or self.gone)

    def is_in_a_header(self, diagnostic: Diagnostic) -> bool:
        """Whether a header gives it by itself, and not because of how the user's code uses it."""
        return bool(diagnostic.trail) and not any(p.file in self.users for p in diagnostic.trail)

    def users_line(self, diagnostic: Diagnostic) -> Location | None:
        """The user's line that a diagnostic is at, or that led to it."""
        places = (*diagnostic.trail, *diagnostic.includers)
        return next((place for place in places if place.file in self.users), None)

    def text_at(self, place: Location | None) -> str:
        return self.users[place.file].line(place.line) if place else ""
