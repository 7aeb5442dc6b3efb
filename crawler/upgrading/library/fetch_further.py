"""What else must be read before findings are those that a full crawl would give.

Most of a verdict rests on the headers that the user's includes reach. This module names each
answer that rests on more, and the headers to read for it, the likeliest first.
"""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from crawler.analysis.graph.public import is_header
from crawler.analysis.symbols.provides import Provided
from crawler.cpp.uses import words_of
from crawler.model.findings import Finding
from crawler.model.graph import Graph
from crawler.model.known_headers import FAMOUS_LIBRARIES
from crawler.model.names import unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.project.user_files import UserFile

_LIKELY_HEADERS = 8
"""How many headers are tried for a name because they are called much like it."""


class Reading(NamedTuple):
    """Listed files of each release. None asks for the whole crawl, with its maps and sources."""

    old: Collection[str] | None = ()
    new: Collection[str] | None = ()


class FurtherReading:
    """The caller does the first reading that adds anything, checks again, and asks anew."""

    def __init__(
        self,
        versions: Versions,
        files: Sequence[UserFile],
        findings: Sequence[Finding],
        needing_maps: Set[str],
        with_unsure_externals: Set[str],
    ) -> None:
        """The last two are those of a `PartialBuild`: of either release, and of the new."""
        self._versions = versions
        self._old, self._new = versions.old, versions.new
        self._files = files
        self._findings = findings
        self._needing_maps = needing_maps
        self._with_unsure_externals = with_unsure_externals
        self._headers = headers = versions.headers_in(files)
        self._before = self._old.providers.through(path for each in headers for path in each.old)
        self._after = self._new.providers.through(path for each in headers for path in each.new)
        # An operator's finding bears a description, such as `operator+ for Point`.
        self._of_names = [f for f in findings if f.kind.startswith("name_") and " " not in f.name]
        self._of_uses = [f for f in findings if not f.kind.startswith("header_")]

    def __iter__(self) -> Iterator[Reading]:
        yield self._named_by_the_code()
        yield from self._for_strange_spellings()
        yield from self._for_gone_headers()
        yield from self._for_branches()
        yield from self._for_lost_names()
        yield from self._for_lost_operators()
        yield from self._for_externals()

    def _named_by_the_code(self) -> Reading:
        """Also what a fix would include, and each header of which a user's file may be a copy."""
        spellings = {finding.fix.include for finding in self._findings if finding.fix}
        names = {posixpath.basename(file.path) for file in self._files if is_header(file.path)}

        def named(release: Release) -> set[str]:
            copied = (path for name in names for path in release.spellings.fitting(name))
            return {*copied, *(path for each in spellings for path in release.paths_of(each))}

        return Reading(
            named(self._old).union(*(header.old for header in self._headers)),
            named(self._new).union(*(header.new for header in self._headers)),
        )

    def _for_strange_spellings(self) -> Iterator[Reading]:
        """Whether a spelling that fits no listed path is the library's shows in its headers.

        `<fmt/os.h>` names a listed `os.h` if that says `fmt::`, and `<config.h>` is the library's
        if a public header includes it.
        """
        old, new = self._old, self._new
        headers = [header for header in self._headers if header.fate is not Fate.PLATFORM]
        in_old, in_new = (_below_dropped_folders(release, headers) for release in (old, new))
        yield Reading(in_old.values(), in_new.values())
        reported = {f.name for f in self._findings if f.kind == "header_unlisted"}
        unlisted = [
            spelled
            for spelled, _, old_paths, new_paths in headers
            if not (old_paths or new_paths or old.has_folder_of(spelled))
        ]
        may_be_own = [*in_old, *in_new, *(spelled for spelled in unlisted if "/" not in spelled)]
        if reported.intersection(unlisted) or not all(map(_is_famous, may_be_own)):
            yield Reading(old.providers.public, new.providers.public)

    def _for_gone_headers(self) -> Iterator[Reading]:
        """A header may only have left the site, which shows in any file that still includes it."""
        gone = [
            header
            for header in self._headers
            if header.fate is not Fate.KEPT
            and not all(map(self._versions.has_plainly_moved, header.old))
            and not self._new.includes_unlisted(header.spelled)
        ]
        if not (gone and any(finding.kind.startswith("header_") for finding in self._findings)):
            return
        old, new = _headers_of(self._old), _headers_of(self._new)
        yield Reading(old - new, None)
        # A header also passes for moved if most of its includers now include one that was added.
        gainers = _includers(self._new.graph, new - old)
        yield Reading(old=gainers)
        is_unlisted = any(header.fate is Fate.UNLISTED for header in gone)
        paths = {path for header in gone for path in header.old}
        if is_unlisted or gainers & _includers(self._old.graph, paths):
            yield Reading(old=None)

    def _for_branches(self) -> Iterator[Reading]:
        """Where an `#if` of the library is in doubt, or differs, more may settle it."""
        was, now = (self._conditions(release.graph) for release in (self._old, self._new))
        is_changed = any(was[include] != now[include] for include in was.keys() & now.keys())
        is_doubted = any(finding.verdict != "breaks" for finding in self._of_uses)
        reached = {*self._before.files, *self._after.files}
        if is_changed or (is_doubted and not reached.isdisjoint(self._needing_maps)):
            yield Reading(None, None)
        if self._is_newly_conditional():  # Any header may define the macro that it tests.
            yield Reading(new=_headers_of(self._new))

    def _conditions(self, graph: Graph) -> dict[tuple[str, str], str]:
        return {
            (each.source, each.name): each.condition
            for each in graph.conditional or ()
            if each.source in self._needing_maps
        }

    def _is_newly_conditional(self) -> bool:
        """Whether a name that the code spells now stands under an `#if` that passes for taken."""
        old, new = self._old.providers, self._new.providers
        words = {
            unqualified(found.name)
            for path in self._after.files
            for found in new.of(path).declarations
            if found.condition and found.taken and (before := old.declared(found.name))
            if all(earlier.condition is None for _, earlier in before)
        }
        return self._spells_any(words)

    def _spells_any(self, words: set[str]) -> bool:
        return bool(words) and any(words & words_of(file.text) for file in self._files)

    def _for_lost_names(self) -> Iterator[Reading]:
        """Where each name went, and so which header to include for it."""
        old, new = self._old.providers, self._new.providers
        sought = {finding.name for finding in self._of_names if not self._has_best_fix(finding)}
        headers = _headers_of(self._new)
        declarers = {path for f in self._of_names for path, _ in old.declared(f.name)}
        yield Reading(new=declarers & headers)
        if not sought:
            return
        yield Reading(new={path for name in sought for path in _called_like(name, headers)})
        yield from self._public_headers_by_likelihood()
        if all(self._public_fix(finding) for finding in self._of_names):
            return
        yield Reading(new=headers)
        # A name of the same word seems to take its place only if the old release lacked it.
        words = set(map(unqualified, sought))
        yield Reading(
            old=[
                path
                for path, file in new.names.files.items()
                if any(unqualified(found.name) in words for found in file.declarations)
            ]
        )

    def _public_fix(self, finding: Finding) -> set[str]:
        paths = self._new.paths_of(finding.fix.include) if finding.fix else ()
        return set(paths) & self._new.providers.public

    def _has_best_fix(self, finding: Finding) -> bool:
        """No header is better to include than a public one that itself defines the name."""
        providers = self._new.providers
        return any(
            not found.forward and not providers.of(path).deprecation
            for path, found in providers.declared(finding.name)
            if path in self._public_fix(finding)
        )

    def _for_lost_operators(self) -> Iterator[Reading]:
        """An operator for a type that the code names has moved, or has changed its signature."""
        declared = self._before.declarations("class", "enum", "alias")
        types = {unqualified(found.name) for _, found in declared}
        dropped = _operators(self._before) - _operators(self._new.providers.all_headers)
        signs = [name.partition('""')[2].split() or operands & types for name, operands in dropped]
        if self._spells_any(set().union(*signs)):
            yield from self._public_headers_by_likelihood()
            yield Reading(new=_headers_of(self._new))

    def _public_headers_by_likelihood(self) -> Iterator[Reading]:
        """Those that the code no longer reaches, then those that were added, then the rest."""
        public = self._new.providers.public
        yield Reading(new=self._before.files)
        yield Reading(new=public - _headers_of(self._old))
        yield Reading(new=public)

    def _for_externals(self) -> Iterator[Reading]:
        """A header of the library's own that the site lacks casts doubt on every loss."""
        if self._of_uses and not self._with_unsure_externals.isdisjoint(self._after.files):
            yield Reading(new=None)


def _below_dropped_folders(release: Release, headers: Iterable[Header]) -> dict[str, str]:
    """By spelling, the listed file that it would name if its first folders were the library's."""
    return {
        header.spelled: found[1]
        for header in headers
        if not release.paths_of(header.spelled)
        and (found := release.spellings.below_dropped_folders(header.spelled))
    }


def _is_famous(spelled: str) -> bool:
    return spelled.partition("/")[0].partition(".")[0].lower() in FAMOUS_LIBRARIES


def _operators(provided: Provided) -> set[tuple[str, frozenset[str]]]:
    found = provided.declarations("operator", "specialisation")
    return {(each.name, frozenset(each.operands)) for _, each in found if not each.forward}


def _headers_of(release: Release) -> set[str]:
    return {file.path for file in release.graph.files if is_header(file.path)}


def _includers(graph: Graph, targets: Collection[str]) -> set[str]:
    return {include.source for include in graph.proven_includes if include.target in targets}


def _called_like(name: str, headers: Iterable[str]) -> list[str]:
    """For `lib::TensorInfo`, first `TensorInfo.h` or `tensor_info.h`, and then `Tensor.h`."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    word = letters(unqualified(name))
    stems = {path: letters(posixpath.basename(path).partition(".")[0]) for path in headers}
    alike = [path for path, stem in stems.items() if stem and (stem in word or word in stem)]
    alike.sort(key=lambda path: (abs(len(stems[path]) - len(word)), len(path), path))
    return alike[:_LIKELY_HEADERS]
