"""Sorts compilations into as few configurations as keep apart what they see differently.

In one configuration each file has one meaning, so that one pass can check all of its files.
"""

from collections.abc import Callable, Iterable, Set
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.directives import IncludeDirective

Defines = frozenset[tuple[str, str | None]]

_MOST_BY_MACROS = 8
"""Past this many configurations, a macro that differs counts as unknown and splits no further."""


class Found(NamedTuple):
    """An include, and the user's file or the copy of the library's that it names."""

    directive: IncludeDirective
    path: Path | None = None
    copy_of: str | None = None


class ConfiguredCode(NamedTuple):
    """One file as some commands compile it."""

    includes: tuple[Found, ...]
    defines: Defines
    """The `-D` and `-U` flags that all of those commands share."""
    unknown_flag: str | None
    is_own: bool
    has_command: bool = False

    def joined(self, other: "ConfiguredCode") -> "ConfiguredCode":
        return self._replace(
            defines=self.defines & other.defines,
            is_own=self.is_own or other.is_own,
            has_command=self.has_command or other.has_command,
        )


Configuration = dict[Path, ConfiguredCode]


def merged(
    parts: Iterable[Configuration], tested: Callable[[Path], Set[str]]
) -> list[Configuration]:
    """Each part joins the first that it agrees with. `tested` names the macros of a file."""
    configurations: list[Configuration] = []
    for part in parts:
        fitting = [each for each in configurations if _includes_agree(each, part)]
        home = next((each for each in fitting if _macros_agree(each, part, tested)), None)
        if home is None and fitting and len(configurations) >= _MOST_BY_MACROS:
            home = fitting[-1]
        if home is None:
            configurations.append(part)
            continue
        for path, reading in part.items():
            home[path] = home[path].joined(reading) if path in home else reading
    return configurations


def _includes_agree(one: Configuration, other: Configuration) -> bool:
    return all(
        one[path].includes == reading.includes
        and (one[path].unknown_flag is None) == (reading.unknown_flag is None)
        for path, reading in other.items()
        if path in one
    )


def _macros_agree(
    one: Configuration, other: Configuration, tested: Callable[[Path], Set[str]]
) -> bool:
    return not any(
        name in tested(path)
        for path, reading in other.items()
        if path in one and tested(path)
        for name, _ in one[path].defines ^ reading.defines
    )
