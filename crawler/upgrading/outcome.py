"""The result of running one command with one release: the diagnostics, and the files read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.upgrading.compiler import TranslationUnit
from crawler.upgrading.diagnostics import Diagnostic, Location
from crawler.upgrading.release import Release
from crawler.upgrading.source import Source


class StandIn(NamedTuple):
    """A file that the compiler read in place of a header whose text the site does not give."""

    name: str
    """The header's spelling or listed path, for messages."""
    installed: Source | None = None
    """The text of the installed header, if there is one."""
    is_empty: bool = True
    """Whether the compiler read an empty file, and not the `installed` one."""
    cause: str | None = None
    """Why the header has no text. None if the site merely leaves it out."""
    was_listed: bool = False
    """Whether the old release's site lists the header."""


@dataclass
class CompilerOutcome:
    """The result of running one command in a mirror. Files are named as in `Location.file`."""

    unit: TranslationUnit
    release: Release
    added_flags: tuple[str, ...] = ()
    """The `-std=` flag that was added to the command, if the release needs a newer standard."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    user_files: dict[str, Source] = field(default_factory=dict)
    """The files read that are neither the library's nor the system's."""
    system_files: set[str] = field(default_factory=set)
    """The system's files that were read, and the files that the user excludes."""
    headers: set[str] = field(default_factory=set)
    """The listed paths of the library's headers that were read."""
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    """The stand-ins that were read, by file."""
    removed_headers: dict[str, str] = field(default_factory=dict)
    """The old listed path of each included header that the release no longer has, by spelling."""
    lacks_successor: bool = False
    """Whether a removed header had no successor to take its place, so that more errors follow."""
    stop_reason: str | None = None
    """Why the compiler gave no verdict, as the end of a sentence. None if it gave one."""
    stopped_at: Location | None = None
    """The user's include at which the compiler stopped, if that is why it gave no verdict."""
    standard: int = 0
    """The language standard, as the value of `__cplusplus` or `__STDC_VERSION__`."""
    was_compiled: bool = False
    """False if the file was only preprocessed, as it is when it reads nothing of the library."""
    preprocessed: bytes = b""
    """The preprocessor's output. Empty unless the caller asked to keep it."""
    identify: Callable[[str], str] = str
    """Turns a path in the compiler's output into a `Location.file`."""

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.is_error]

    @property
    def header_errors(self) -> list[Diagnostic]:
        """The errors that show that the library's headers do not compile by themselves."""
        return [
            error for error in self.errors if self.is_in_header(error) and not error.missing_header
        ]

    @property
    def reaches_library(self) -> bool:
        return bool(self.headers or self.stand_ins or self.removed_headers)

    def is_in_header(self, diagnostic: Diagnostic) -> bool:
        """Return whether a header gives a diagnostic by itself, whatever the user's code does."""
        if not diagnostic.backtrace:
            return False
        return not any(location.file in self.user_files for location in diagnostic.backtrace)

    def user_location(self, diagnostic: Diagnostic) -> Location | None:
        """Return the user's line that a diagnostic is at, or the nearest one that led to it."""
        locations = (*diagnostic.backtrace, *diagnostic.includers)
        return next((location for location in locations if location.file in self.user_files), None)

    def text_at(self, location: Location | None) -> str:
        """Return the text of a line in a file of the user's, or an empty string for None."""
        return self.user_files[location.file].line(location.line) if location else ""
