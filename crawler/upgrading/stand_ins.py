"""What remains uncertain when the compiler has read a stand-in for a header that the site lacks."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import starmap
from pathlib import Path

from crawler.analysis.symbols.prefixes import prefix_of
from crawler.cpp.lexer import words_of
from crawler.upgrading.changes import declares
from crawler.upgrading.confine import REFUSAL
from crawler.upgrading.diagnostics import Diagnostic, Location
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.project import Project
from crawler.upgrading.source import Source

_VERSION = re.compile(r"(?i)version|major|minor")
_IMPLEMENTATION_SUFFIXES = (".inl", ".ipp", ".tcc", ".tpp", ".txx")


class StandIns:
    """Those of one compilation. docs/upgrade.md has the rules as a table."""

    def __init__(
        self, outcome: CompilerOutcome, installed: InstalledCopy, project: Project
    ) -> None:
        self._outcome = outcome
        self._installed = installed
        self._project = project
        self._stand_ins = outcome.stand_ins.values()
        self._users = outcome.users.values()
        self._headers = {path: outcome.release.sources[path] for path in outcome.headers}

    @cached_property
    def hide_errors(self) -> bool:
        """Whether the release's headers fail without the real ones, so that no error says much."""
        errors = [error for error in self._outcome.header_errors if not error.option]
        if not any(each.is_empty for each in self._stand_ins):
            errors = [error for error in errors if not self._is_directive(error.trail[0])]
        return bool(self._stand_ins and errors)

    def _is_directive(self, place: Location) -> bool:
        """An `#error` is the release's own word, unless it depends on a stand-in's macro."""
        source = self._headers.get(place.file)
        return bool(source and source.line(place.line).lstrip().startswith("#"))

    @property
    def assumed(self) -> list[str]:
        """Those that only define macros, of which the user's code names none."""
        return [each.name for each in self._stand_ins if self._is_harmless(each)]

    @property
    def unchecked(self) -> set[str]:
        """Those that may have changed in a way that matters, so that the file cannot pass."""
        matter = (each for each in self._stand_ins if not self._is_harmless(each))
        names = {f"{each.name} ({each.cause})" if each.cause else each.name for each in matter}
        tested = (
            origin
            for macro, origin in self._version_macros.items()
            if any(
                macro in source.tested_words for source in (*self._users, *self._headers.values())
            )
        )
        return names.union(tested)

    def doubt_about(self, error: Diagnostic) -> str | None:
        """Why the real headers might not give an error. None if no stand-in has to do with it."""
        outcome = self._outcome
        if REFUSAL.removeprefix("#error ") in error.message:
            return "only a real build can show what that directive does"
        if self._has_garbled_listings:
            remedy = outcome.release.remedy.removesuffix(".")
            return f"the site's listings are not the headers' exact text. {remedy}"
        if not (outcome.stand_ins or self._version_macros):
            return None
        for place in (*error.trail, *error.notes):
            if stand_in := outcome.stand_ins.get(place.file):
                return (
                    f"it involves {stand_in.name}, which is missing from {outcome.release.origin}"
                )
        for word in sorted(words_of(" ".join(self._lines_around(error)))):
            if origin := self._uncertain_macros.get(word):
                return f"it depends on a macro of {origin}, which may have changed"
        for each in () if error.missing_header else self._stand_ins:
            if self._may_declare(each, error):
                return f"{each.name} is missing from {outcome.release.origin}, and may be the cause"
        return None

    @cached_property
    def _has_garbled_listings(self) -> bool:
        """Whether those of the installed release show that the site garbles this library's code."""
        installed = self._installed
        read = (item for item in installed.headers.items() if item[1] in self._headers)
        return self._outcome.release.may_be_garbled and not all(starmap(installed.is_same, read))

    def _is_harmless(self, stand_in: StandIn) -> bool:
        source = stand_in.installed
        if source is None or stand_in.is_empty or source.directives.includes or self.hide_errors:
            return False
        has_code = any(not piece.keyword for piece in source.pieces)
        return not has_code and all(user.words.isdisjoint(source.macros) for user in self._users)

    def _may_declare(self, stand_in: StandIn, error: Diagnostic) -> bool:
        """Whether the header for which an empty file stands may have what an error misses."""
        if not (stand_in.is_empty and error.may_lack_a_declaration):
            return False
        word, installed = error.subject.rpartition("::")[2], stand_in.installed
        if installed and any(declares(line, word) for line in installed.code):
            return True
        if not (stand_in.name.endswith(_IMPLEMENTATION_SUFFIXES) and error.is_undeclared):
            return installed is None or bool(installed.includes)
        # `color.inl` is part of the header that includes it, and has no other header's names.
        old, name = self._installed.release, stand_in.name.rpartition("/")[2]
        includers = (path for path, source in self._headers.items() if name in source.text)
        namesakes = (p for path in includers for p in old.paths.ending_in(path.rpartition("/")[2]))
        sources = [old.sources[path] for path in namesakes if path in old.sources]
        return any(declares(line, word) for s in sources for line in s.code)

    @cached_property
    def _version_macros(self) -> dict[str, str]:
        """The macros that hold the installed version and stay old, each with its origin.

        A build may pass one as a `-D`, or generate it into a folder that the site does not list.
        """
        outcome, release = self._outcome, self._installed.release
        origins = {
            f"-D{name}": {name: value} for name, value in outcome.unit.command.flags.macros.items()
        }
        names = (*outcome.users, *outcome.system)
        for file in (Path(name) for name in names if _VERSION.search(name.rpartition("/")[2])):
            if not self._project.ownership.is_own(file):
                origins[self._installed.spelling_of(file)] = self._project.source(file).macros
        major = re.search(r"\d+", Path(release.version).name)
        return {
            name: origin
            for origin, macros in origins.items()
            for name, value in macros.items()
            if (_VERSION.search(name) and prefix_of(name) in release.own_words)
            or ("major" in name.lower() and major and value == major[0] and self._is_near(origin))
        }

    def _is_near(self, origin: str) -> bool:
        """Whether a header lies in an include folder of the library."""
        return any((folder / origin).is_file() for folder in self._installed.include_folders)

    @cached_property
    def _uncertain_macros(self) -> dict[str, str]:
        """The stand-ins' macros and all that are defined by them, each with its origin."""
        macros = dict(self._version_macros)
        for each in self._stand_ins:
            macros |= dict.fromkeys(each.installed.macros if each.installed else (), each.name)
        definitions = [
            (name, words_of(f"{source.condition_at(line)} {value}"))
            for source in (*self._headers.values(), *self._users)
            for line, name, value in source.definitions
        ]
        while derived := {
            name: macros[min(used)]
            for name, words in definitions
            if name not in macros and (used := words & macros.keys())
        }:
            macros |= derived
        return macros

    def _lines_around(self, error: Diagnostic) -> Iterator[str]:
        """An error's own lines, and the conditions that they and its subject stand under."""
        sources: dict[str, Source] = self._outcome.users | self._headers
        for place in (*error.trail, *error.notes, *error.includers):
            if source := sources.get(place.file):
                yield source.condition_at(place.line)
                if place.file in self._outcome.users or place in error.trail[:1]:
                    yield source.line(place.line)
        # The library may still declare the name, under an `#if` that a new stand-in would take.
        word = error.subject.rpartition("::")[2]
        for source in (each for each in self._headers.values() if word in each.words):
            lines = enumerate(source.bare.split("\n"), 1)
            yield from (
                source.condition_at(n)
                for n, line in lines
                if word in line and word in words_of(line)
            )
