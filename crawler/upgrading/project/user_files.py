"""The user's code, as the checks take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crawler.cpp.directives import Directives, IncludeDirective

FORCED = 0
"""The line of an include that the compiler's `-include` flag adds."""


@dataclass(frozen=True, slots=True)
class Included:
    """An include, and what was found for it on disk."""

    directive: IncludeDirective
    file: int | None = None
    """The position of the user's file that it names."""
    copy_of: str | None = None
    """The library's path, if it names a file of a vendored copy."""

    @property
    def spelled(self) -> str:
        return self.copy_of or self.directive.spelled


@dataclass(frozen=True, slots=True)
class UserFile:
    """One file, with its lines ending in line feeds."""

    path: str
    text: str
    directives: Directives
    includes: tuple[Included, ...]
    is_source: bool
    """It is compiled by itself."""
    is_checked: bool = True
    """False for a header that is read only for what it brings in, such as another library's."""
    defines: Mapping[str, str | None] = field(default_factory=dict)
    """From `-D`; None for `-U`. Only those on which all commands that reach the file agree."""
    has_command: bool = False
    """A compilation database names it."""
    unknown_flag: str | None = None
    """A flag that could change what is included or defined, and that we do not follow.

    A header takes it from the command of the file that includes it.
    """
