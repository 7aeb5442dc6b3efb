"""Reads the selected files, and the headers on disk that they include."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.lexer import pieces
from crawler.errors import UsageError
from crawler.upgrading.project.compile_commands import CompileCommand
from crawler.upgrading.project.configurations import (
    Configuration,
    ConfiguredCode,
    Defines,
    Found,
    merged,
)
from crawler.upgrading.project.find import SOURCE_SUFFIXES, Selection
from crawler.upgrading.project.flags import Flags
from crawler.upgrading.project.search import IncludeSearch
from crawler.upgrading.project.sources import Sources
from crawler.upgrading.project.user_files import FORCED, Included, UserFile
from crawler.upgrading.project.vendored import Vendored


@dataclass(frozen=True)
class UserCode:
    """The files, and where each of them is."""

    configurations: list[list[UserFile]]
    """Commands that give a file different includes or branches are in different ones."""
    paths: dict[str, Path]
    """By the path that a finding shows."""

    @property
    def files(self) -> list[UserFile]:
        """Each file, once for each configuration that has it."""
        return [file for files in self.configurations for file in files]

    @property
    def checked_count(self) -> int:
        return len({file.path for file in self.files if file.is_checked})


def read_user_code(selection: Selection, vendored: Vendored, sources: Sources) -> UserCode:
    own = [path for path in selection.files if not vendored.holds(path)]
    if not own:
        raise UsageError(
            f"{selection.shown(vendored.roots[0])} is part of the library itself. "
            "Give the code that uses it."
        )
    configurations = _Reader(selection, vendored, sources).configurations(own)
    shown = {path: selection.shown(path) for path in set[Path]().union(*configurations)}
    return UserCode(
        [_user_files(each, shown, sources) for each in configurations],
        {name: path for path, name in shown.items()},
    )


def _user_files(
    configuration: Configuration, shown: dict[Path, str], sources: Sources
) -> list[UserFile]:
    numbers = {path: number for number, path in enumerate(configuration)}
    return [
        UserFile(
            shown[path],
            *sources.scanned(path),
            tuple(
                Included(each.directive, numbers[each.path] if each.path else None, each.copy_of)
                for each in reading.includes
            ),
            is_source=reading.has_command or path.suffix.lower() in SOURCE_SUFFIXES,
            is_checked=reading.is_own,
            defines=dict(reading.defines),
            has_command=reading.has_command,
            unknown_flag=reading.unknown_flag,
        )
        for path, reading in configuration.items()
    ]


class _Reader:
    """Follows includes from the selected files, once for each set of flags that differs."""

    def __init__(self, selection: Selection, vendored: Vendored, sources: Sources) -> None:
        self._selection = selection
        self._vendored = vendored
        self._sources = sources
        self._search = IncludeSearch(selection)
        self._first_names: dict[Path, Path] = {}
        self._first_name = cache(lambda path: self._first_names.setdefault(path.resolve(), path))
        self._meaning = cache(self._path_or_copy)
        self._is_left_out = cache(lambda p: selection.is_excluded(p) or selection.is_hidden(p))
        self._tested = cache(self._tested_macros)

    def configurations(self, paths: Sequence[Path]) -> list[Configuration]:
        # A file may be reached through links too, and is known by the first of its names.
        names = [self._first_name(path) for path in paths]
        self._selected = set(names)
        commands = [command for path in paths for command in self._selection.files[path]]
        by_search: defaultdict[object, list[CompileCommand]] = defaultdict(list)
        for command in commands:
            flags = command.flags
            forced = flags.forced and (flags.folder, flags.forced)
            key = flags.quoted, flags.searched, flags.system, forced, flags.unknown
            by_search[key].append(command)
        parts = (part for group in by_search.values() for part in self._parts(group))
        configurations = merged(parts, self._tested) or [{}]
        reached = set[Path]().union(*configurations)
        rest = [path for path in dict.fromkeys(names) if path not in reached]
        self._follow(rest, None, _shared_defines(commands), configurations[0])
        return configurations

    def _parts(self, commands: Sequence[CompileCommand]) -> Iterable[Configuration]:
        """Commands with the same search path, apart by the macros that their files test."""
        flags = commands[0].flags
        forced = tuple(
            self._found(_forced(name), self._search.find_forced(name, flags))
            for name in flags.forced
        )
        starts = [each.path for each in forced if each.path]
        whole: Configuration = {}
        self._follow(
            [*(self._first_name(c.file) for c in commands), *starts], flags, frozenset(), whole
        )
        tested = set[str]().union(*map(self._tested, whole))
        by_macros: defaultdict[Defines, list[CompileCommand]] = defaultdict(list)
        for command in commands:
            defines = command.flags.defines
            by_macros[frozenset((n, defines[n]) for n in tested & defines.keys())].append(command)
        for group in by_macros.values():
            shared = _shared_defines(group)
            part: Configuration = {}
            for command in group:
                path = self._first_name(command.file)
                reading = whole[path]._replace(
                    includes=forced + whole[path].includes,
                    defines=frozenset(command.flags.defines.items()),
                    has_command=True,
                )
                part[path] = part[path].joined(reading) if path in part else reading
            queue = list(part)
            for path in queue:
                for each in part[path].includes:
                    if each.path and each.path not in part:
                        part[each.path] = whole[each.path]._replace(defines=shared)
                        queue.append(each.path)
            yield part

    def _follow(
        self, starts: Sequence[Path], flags: Flags | None, defines: Defines, into: Configuration
    ) -> None:
        """Adds `starts` and all that they include, as far as `into` lacks them."""
        queue = list(starts)
        for path in queue:
            if path in into:
                continue
            includes = tuple(
                self._found(each, self._search.find(each, path, flags))
                for each in self._sources.scanned(path)[1].includes
            )
            unknown = flags.unknown if flags else None
            into[path] = ConfiguredCode(includes, defines, unknown, self._is_checked(path, flags))
            queue += (each.path for each in includes if each.path)

    def _found(self, directive: IncludeDirective, path: Path | None) -> Found:
        return Found(directive, *self._meaning(path)) if path else Found(directive)

    def _path_or_copy(self, path: Path) -> tuple[Path | None, str | None]:
        if path not in self._selected:
            if original := self._vendored.original_of(path):
                return None, original
            if self._vendored.holds(path):
                return None, None
        return self._first_name(path), None

    def _is_checked(self, path: Path, flags: Flags | None) -> bool:
        """Whether a file gets findings. A system's header is read only for what it brings in."""
        if path in self._selected:
            return True
        if self._is_left_out(path):
            return False
        above = set(path.parents)
        return flags is None or (
            above.isdisjoint(flags.system) and not above.isdisjoint(self._selection.homes)
        )

    def _tested_macros(self, path: Path) -> set[str]:
        """The words of the `#if`s around code. Those around mere `#define`s split nothing."""
        text, directives = self._sources.scanned(path)
        if not directives.regions:
            return set()
        lines = (
            piece.line if piece.keyword else piece.line + 1
            for piece in pieces(text)
            if piece.keyword in ("", "#include", "#include_next", "#import", "#error")
        )
        regions = filter(None, map(directives.region_at, lines))
        return set(re.findall(r"\w+", " ".join({each.condition or "" for each in regions})))


def _shared_defines(commands: Sequence[CompileCommand]) -> Defines:
    sets = [frozenset(command.flags.defines.items()) for command in commands]
    return frozenset.intersection(*sets) if sets else frozenset()


def _forced(name: str) -> IncludeDirective:
    return IncludeDirective(FORCED, FORCED, name, Form.QUOTES, None)
