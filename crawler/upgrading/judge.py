"""Turns the compiler's diagnostics for one command into findings at the user's own lines.

`Judge` decides which diagnostics the release is to blame for, and finds their causes.
`_StandInDoubts` says which of them are uncertain, because the site lacks a header that was read.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crawler.analysis.symbols.provides import prefix_of
from crawler.cpp.lexer import words_of
from crawler.model.findings import Finding, Verdict
from crawler.model.paths import normal_spelling
from crawler.upgrading.build import Build
from crawler.upgrading.causes import Cause, CauseFinder, LibraryIncludes
from crawler.upgrading.changes import ChangeFinder, declares
from crawler.upgrading.confine import REFUSAL
from crawler.upgrading.diagnostics import QUOTED, Diagnostic, Location
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.project import Project
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.source import Source

_WARNING_DIRECTIVE = re.compile(r"'#pragma message|.*\[-W.*(?:cpp|#warnings|#pragma-messages)\]")
"""The message of a `#warning` or `#pragma message`, by which a header addresses its users."""
_NAMES_A_SCOPE = re.compile(r"member|::|namespace")
_VERSION = re.compile(r"(?i)version|major|minor")
_IMPLEMENTATION_SUFFIXES = (".inl", ".ipp", ".tcc", ".tpp", ".txx")


class Judgement(NamedTuple):
    """What a release does to one command."""

    outcome: CompilerOutcome
    findings: list[Finding]
    assumed: Sequence[str] = ()
    """The names of the stand-ins that are assumed to be harmless."""
    unchecked: Sequence[str] = ()
    """The names of the stand-ins that keep the command from passing."""
    has_verdict: bool = True
    """False if the compiler stopped before it could judge the file."""


class Judge:
    """Compares a command's outcome with its control, and reports what only the release causes."""

    def __init__(
        self, build: Build, comparison: ReleaseComparison, causes: CauseFinder | None = None
    ) -> None:
        """Without `causes`, findings are in the compiler's words and have no fix."""
        self._build = build
        self._comparison = comparison
        self._causes = causes
        self._changes = ChangeFinder(comparison)

    async def judge(self, outcome: CompilerOutcome, control: CompilerOutcome) -> Judgement:
        """Judge one command. `control` is its outcome with the library as it is installed.

        Each line of the user's gets at most one finding for its diagnostics. Those that the control
        gives too are left out, and so are those that only follow from an earlier error.
        """
        if reason := outcome.stop_reason or control.stop_reason:
            cause = Cause("compile_error", "", f"The file could not be compiled: {reason}.")
            finding = self._finding_at(outcome, outcome.stopped_at or control.stopped_at, cause)
            return Judgement(outcome, [finding], has_verdict=False)
        doubts = _StandInDoubts(outcome, self._build.installed, self._build.project)
        findings = list(self._no_longer_listed(outcome))
        unchecked = sorted(doubts.unchecked - {finding.name for finding in findings})
        in_control = {_fingerprint(control, diagnostic) for diagnostic in control.diagnostics}
        old_errors = []
        for diagnostic, is_follow_on in _leading_diagnostics(outcome):
            if _fingerprint(outcome, diagnostic) in in_control:
                if diagnostic.is_error:
                    old_errors.append(diagnostic)
            elif diagnostic.missing_header or not (doubts.errors_are_unreliable or is_follow_on):
                findings.append(await self._finding_for(diagnostic, outcome, control, doubts))
        if old_errors and not unchecked:
            error = old_errors[0]
            message = f"The file does not compile as it is, either: {error.message}"
            cause = Cause("compile_error", error.subject, message)
            findings.append(self._finding_at(outcome, outcome.user_location(error), cause))
        return Judgement(outcome, findings, doubts.assumed, unchecked)

    def _no_longer_listed(self, outcome: CompilerOutcome) -> Iterator[Finding]:
        """Yield a finding for each include of a header that left the site and may still exist."""
        names = {stand_in.name for stand_in in outcome.stand_ins.values() if stand_in.was_listed}
        if not names:
            return
        doubt = outcome.release.unlisted_doubt
        for file, source in outcome.user_files.items():
            for include in source.includes:
                spelled = include.spelled
                if spelled in names:
                    cause = Cause("header_removed", spelled, f"{spelled} is not listed.")
                    location = Location(file, include.line)
                    yield self._finding_at(outcome, location, cause, doubt=doubt)

    async def _finding_for(
        self,
        diagnostic: Diagnostic,
        outcome: CompilerOutcome,
        control: CompilerOutcome,
        doubts: "_StandInDoubts",
    ) -> Finding:
        header = diagnostic.missing_header
        doubt = doubts.about(diagnostic) if _is_break(diagnostic) else None
        # A name that a stand-in may hide is not known to have gone anywhere.
        cause = await self._cause(diagnostic, outcome, control) if header or not doubt else None
        if _is_break(diagnostic):
            kind = "compile_error"
            # The search for a successor has read more of the release, which may include the header.
            old_path = outcome.removed_headers.get(header) if header else None
            if old_path and self._comparison.may_be_unlisted(old_path):
                doubt = outcome.release.unlisted_doubt
            verdict: Verdict = "cannot_tell" if doubt else "breaks"
        else:
            kind, verdict = "compile_warning", "at_risk"
        cause = cause or Cause(kind, header or diagnostic.subject, diagnostic.message)
        location = outcome.user_location(diagnostic)
        finding = self._finding_at(outcome, location, cause, verdict, doubt)
        if cause.kind in (kind, "name_removed") and not header:
            change = self._changes.change_behind(diagnostic, control.headers, outcome.headers)
            return replace(finding, change=change)
        return finding

    async def _cause(
        self, diagnostic: Diagnostic, outcome: CompilerOutcome, control: CompilerOutcome
    ) -> Cause | None:
        """Return what became of a header or a name, if that explains a diagnostic."""
        causes, location = self._causes, outcome.user_location(diagnostic)
        if causes is None or location is None:
            return None
        source = outcome.user_files[location.file]
        spelled = diagnostic.missing_header
        if spelled and spelled in outcome.removed_headers:
            cause = await causes.removed_header(spelled, outcome.removed_headers[spelled], source)
            # If another library's header has the include, the user has nothing to respell.
            return cause._replace(fix=None) if outcome.is_in_header(diagnostic) else cause
        includes = self._library_includes(outcome, control, location.file)
        if outcome.is_in_header(diagnostic):
            on_line = (include for include in source.includes if include.line == location.line)
            header = next((include.spelled for include in on_line), "")
            is_included_directly = diagnostic.includers and diagnostic.includers[0] == location
            if is_included_directly and header in includes:
                path = includes[header]
                return await causes.deprecated_header(header, path, source, diagnostic.message)
            return None
        if not (_is_break(diagnostic) and diagnostic.may_lack_a_declaration):
            return None

        await self._comparison.old.read_names()
        await self._comparison.new.read_names()
        line = outcome.text_at(location)
        words = _suspect_words(diagnostic, line)
        old, new = control.headers & self._comparison.old.sources.keys(), outcome.headers
        # The header that has the name may still be read, but only below its use.
        included_above = (
            self._comparison.aligned_path(includes.get(include.spelled, ""))
            for include in source.includes
            if include.line < location.line
        )
        # A file with no such include gets the library through the user's own headers.
        new_above = new.intersection(included_above) or new
        if losses := causes.losses(words, old, new) or causes.losses(words, old, new_above):
            return await causes.lost_name(losses[0], includes)
        qualified = [f"std::{word}" for word in words]
        names = [*qualified, *words] if "std" in words_of(line) else [*words, *qualified]
        for name in names:
            if lost := causes.lost_external(name, old, new, includes):
                return lost
        return None

    def _library_includes(
        self, outcome: CompilerOutcome, control: CompilerOutcome, file: str
    ) -> LibraryIncludes:
        """Return the unit's includes of the library that would work in `file`, its own first."""
        spellings = [include.spelled for include in outcome.user_files[file].includes]
        spellings += (
            include.spelled
            for source in outcome.user_files.values()
            for include in source.includes
            if not include.spelled.startswith(".")
        )
        other_files = (*outcome.user_files, *outcome.system_files)
        # A flat install and a vendored copy have spellings that fit no listed path.
        paths_by_name = {path.rpartition("/")[2]: path for path in sorted(control.headers)}
        includes = {}
        for spelled in spellings:
            ending = f"/{normal_spelling(spelled)}"
            if any(other.endswith(ending) for other in other_files):
                continue
            found = self._comparison.old.find(spelled)
            path = found.path if found else paths_by_name.get(ending.rpartition("/")[2], "")
            if path in control.headers:
                includes[spelled] = path
        return includes

    def _finding_at(
        self,
        outcome: CompilerOutcome,
        location: Location | None,
        cause: Cause,
        verdict: Verdict = "cannot_tell",
        doubt: str | None = None,
    ) -> Finding:
        """Return a cause as a finding at a user's line, or else for the whole compiled file."""
        if location:
            file, line = Path(location.file), location.line or None
        else:
            file, line = outcome.unit.command.file, None
        return cause.at(self._build.project.display_path(file), line, verdict, doubt)


class _StandInDoubts:
    """What is uncertain about one compilation, because of the stand-ins that it read.

    Most sites leave out a few headers, such as an `.inl` or a generated `config.h`. The installed
    copy then stands in, or else an empty file. The rules are:

    - A stand-in that only defines macros, of which the user's code names none, is `assumed`.
    - Any other is `unchecked`, and keeps the file from passing.
    - An error is in doubt if it involves a stand-in or its macros, or misses a name that an empty
      stand-in may have. An error that has nothing to do with a stand-in still breaks.
    - If the release's headers fail without a stand-in's new text, the file's errors say nothing.
    - A macro that holds the library's version, such as `-DLIB_VERSION=1`, stays old in the mirror,
      and so counts as a stand-in's macro.
    """

    def __init__(
        self, outcome: CompilerOutcome, installed: InstalledCopy, project: Project
    ) -> None:
        self._outcome = outcome
        self._installed = installed
        self._project = project
        self._stand_ins = outcome.stand_ins.values()
        self._user_sources = outcome.user_files.values()
        self._headers = {path: outcome.release.sources[path] for path in outcome.headers}

    @property
    def assumed(self) -> list[str]:
        """The names of the stand-ins that are taken to be harmless."""
        return [stand_in.name for stand_in in self._stand_ins if self._is_harmless(stand_in)]

    @property
    def unchecked(self) -> set[str]:
        """The stand-ins that may have changed in a way that matters, each with any cause."""
        names = {
            f"{stand_in.name} ({stand_in.cause})" if stand_in.cause else stand_in.name
            for stand_in in self._stand_ins
            if not self._is_harmless(stand_in)
        }
        sources = (*self._user_sources, *self._headers.values())
        for macro, origin in self._version_macros.items():
            if any(macro in source.condition_words for source in sources):
                names.add(origin)
        return names

    @cached_property
    def errors_are_unreliable(self) -> bool:
        """Whether the release's headers fail beside the stand-ins, so that no error says much."""
        errors = [error for error in self._outcome.header_errors if not error.option]
        if not any(stand_in.is_empty for stand_in in self._stand_ins):
            # An `#error` is the release's own word. `about` sees if a stand-in's macro led to it.
            errors = [error for error in errors if not self._is_directive(error.backtrace[0])]
        return bool(self._stand_ins and errors)

    def about(self, error: Diagnostic) -> str | None:
        """Return why the real headers might not give an error, or None if the error is certain."""
        outcome, release = self._outcome, self._outcome.release
        if REFUSAL.removeprefix("#error ") in error.message:
            return "only a real build can show what that directive does"
        if self._has_garbled_listings:
            remedy = release.remedy.removesuffix(".")
            return f"the site's listings are not the headers' exact text. {remedy}"
        if not (outcome.stand_ins or self._version_macros):
            return None
        for location in (*error.backtrace, *error.notes):
            if involved := outcome.stand_ins.get(location.file):
                return f"it involves {involved.name}, which is missing from {release.origin}"
        for word in sorted(words_of(" ".join(self._text_around(error)))):
            if origin := self._uncertain_macros.get(word):
                return f"it depends on a macro of {origin}, which may have changed"
        if error.missing_header:
            return None
        for stand_in in self._stand_ins:
            if self._may_declare(stand_in, error):
                return f"{stand_in.name} is missing from {release.origin}, and may be the cause"
        return None

    def _is_directive(self, location: Location) -> bool:
        """Return whether a location is a preprocessor directive in one of the release's headers."""
        source = self._headers.get(location.file)
        return bool(source and source.line(location.line).lstrip().startswith("#"))

    @cached_property
    def _has_garbled_listings(self) -> bool:
        """Whether the site may garble code, and old listings differ from the installed files."""
        installed = self._installed
        return self._outcome.release.may_be_garbled and any(
            path in self._headers and not installed.matches_listing(file, path)
            for file, path in installed.headers.items()
        )

    def _is_harmless(self, stand_in: StandIn) -> bool:
        """Return whether a stand-in only defines macros, and the user's code names none of them."""
        source = stand_in.installed
        if source is None or stand_in.is_empty:
            return False
        if source.directives.includes or self.errors_are_unreliable:
            return False
        if any(not piece.keyword for piece in source.pieces):  # It holds code.
            return False
        return all(user.words.isdisjoint(source.macros) for user in self._user_sources)

    def _may_declare(self, stand_in: StandIn, error: Diagnostic) -> bool:
        """Return whether the real header behind an empty stand-in may have what an error misses."""
        if not (stand_in.is_empty and error.may_lack_a_declaration):
            return False
        name, installed = error.unqualified_subject, stand_in.installed
        if installed and any(declares(line, name) for line in installed.code_lines):
            return True
        if not (stand_in.name.endswith(_IMPLEMENTATION_SUFFIXES) and error.is_undeclared):
            return installed is None or bool(installed.includes)
        # `color.inl` is part of the header that includes it, and has no other header's names.
        includers = self._old_includers(stand_in)
        return any(declares(line, name) for source in includers for line in source.code_lines)

    def _old_includers(self, stand_in: StandIn) -> Iterator[Source]:
        """Yield the old release's text of each header that was read and mentions a stand-in."""
        old, file_name = self._installed.release, stand_in.name.rpartition("/")[2]
        for path, source in self._headers.items():
            if file_name in source.text:
                for old_path in old.paths.ending_in(path.rpartition("/")[2]):
                    if old_path in old.sources:
                        yield old.sources[old_path]

    @cached_property
    def _version_macros(self) -> dict[str, str]:
        """The macros that hold the installed version, each with the flag or header that defines it.

        A build may pass one as a `-D`, or generate it into a folder that the site does not list.
        """
        outcome = self._outcome
        macros_by_origin = {
            f"-D{name}": {name: value} for name, value in outcome.unit.command.flags.macros.items()
        }
        for name in (*outcome.user_files, *outcome.system_files):
            if not _VERSION.search(name.rpartition("/")[2]):
                continue
            file = Path(name)
            if not self._project.ownership.is_own(file):
                spelled = self._installed.spelling_of(file)
                macros_by_origin[spelled] = self._project.source(file).macros
        return {
            name: origin
            for origin, macros in macros_by_origin.items()
            for name, value in macros.items()
            if self._is_version_macro(name, value, origin)
        }

    def _is_version_macro(self, name: str, value: str, origin: str) -> bool:
        """Return whether a macro seems to hold the version of this library, and of no other.

        It must be named after the library, or else hold the installed major version and come from
        a header in one of the library's include folders.
        """
        release = self._installed.release
        if _VERSION.search(name) and prefix_of(name) in release.library_words:
            return True
        if "major" not in name.lower():
            return False
        major = re.search(r"\d+", Path(release.version).name)
        if major is None or value != major[0]:
            return False
        return any((folder / origin).is_file() for folder in self._installed.include_folders)

    @cached_property
    def _uncertain_macros(self) -> dict[str, str]:
        """The stand-ins' macros and all macros that depend on them, each with its origin."""
        origins = dict(self._version_macros)
        for stand_in in self._stand_ins:
            if stand_in.installed:
                origins |= dict.fromkeys(stand_in.installed.macros, stand_in.name)
        definitions = [
            (name, words_of(f"{source.condition_at(line)} {body}"))
            for source in (*self._headers.values(), *self._user_sources)
            for line, name, body in source.macro_definitions
        ]
        while True:
            derived = {}
            for name, words in definitions:
                if name not in origins and (used := words & origins.keys()):
                    derived[name] = origins[min(used)]
            if not derived:
                return origins
            origins |= derived

    def _text_around(self, error: Diagnostic) -> Iterator[str]:
        """Yield an error's own lines, and the conditions that they and its subject stand under."""
        sources: dict[str, Source] = self._outcome.user_files | self._headers
        own_location = error.backtrace[0] if error.backtrace else None
        for location in (*error.backtrace, *error.notes, *error.includers):
            if source := sources.get(location.file):
                yield source.condition_at(location.line)
                if location.file in self._outcome.user_files or location == own_location:
                    yield source.line(location.line)
        # The library may still declare the name, under an `#if` that the real header would take.
        name = error.unqualified_subject
        for header in self._headers.values():
            if name in header.words:
                for number, line in enumerate(header.bare_code.split("\n"), 1):
                    if name in line and name in words_of(line):
                        yield header.condition_at(number)


def _is_break(diagnostic: Diagnostic) -> bool:
    """Return whether a diagnostic means that the build fails.

    C's call of an undeclared function always counts, since it is an error from GCC 14 and Clang 16.
    """
    return diagnostic.is_error or "implicit-function-declaration" in diagnostic.option


def _leading_diagnostics(outcome: CompilerOutcome) -> Iterator[tuple[Diagnostic, bool]]:
    """Yield the main diagnostic at each user's line, and whether it follows from an earlier one."""
    undeclared: set[str] = set()
    # The files in which a removed header has caused an error, from which any other may follow.
    derailed: set[str | None] = set()
    for location, diagnostics in _group_by_user_line(outcome).items():
        leading = diagnostics[0]
        file = location.file if location else None
        is_follow_on = file in derailed or _is_follow_on(diagnostics, undeclared, outcome)
        if is_follow_on and outcome.lacks_successor and leading.is_error:
            derailed.add(file)
        yield leading, is_follow_on
        if leading.is_error:  # If the line was a declaration, what it declares is now missing.
            subjects = {diagnostic.subject for diagnostic in diagnostics}
            undeclared |= words_of(outcome.text_at(location)) - subjects


def _group_by_user_line(outcome: CompilerOutcome) -> dict[Location | None, list[Diagnostic]]:
    """Return the diagnostics that concern the user, by line. At each line, breaks come first."""
    groups: dict[Location | None, list[Diagnostic]] = {}
    # With an empty stand-in, a warning may only say that it defines nothing.
    trusts_warnings = not any(stand_in.is_empty for stand_in in outcome.stand_ins.values())
    for diagnostic in outcome.diagnostics:
        is_for_user = not outcome.is_in_header(diagnostic) or bool(
            _WARNING_DIRECTIVE.match(diagnostic.message)
        )
        # A stand-in that misses a header has changed too, which is reported once for the run.
        is_missed_by_stand_in = (
            diagnostic.missing_header
            and diagnostic.backtrace
            and diagnostic.backtrace[0].file in outcome.stand_ins
        )
        is_break = _is_break(diagnostic) and not is_missed_by_stand_in
        if is_break or (is_for_user and trusts_warnings):
            groups.setdefault(outcome.user_location(diagnostic), []).append(diagnostic)
    for group in groups.values():
        group.sort(key=_is_break, reverse=True)
    return groups


def _is_follow_on(
    diagnostics: list[Diagnostic], undeclared: set[str], outcome: CompilerOutcome
) -> bool:
    """Return whether one line's diagnostics only follow from an earlier error.

    `undeclared` holds the words on the earlier lines that failed, which may have declared them.
    """
    if outcome.lacks_successor:
        return any(
            diagnostic.may_lack_a_declaration or outcome.is_in_header(diagnostic)
            for diagnostic in diagnostics
        )
    # `lib::Gone x;` fails, and so does each use of `x`.
    leading = diagnostics[0]
    if leading.subject not in undeclared or _NAMES_A_SCOPE.search(leading.message):
        return False
    return leading.is_undeclared or not leading.is_error


def _fingerprint(outcome: CompilerOutcome, diagnostic: Diagnostic) -> tuple[object, ...]:
    """Return a key that the control's same diagnostic has too, even if an edit moved its line."""
    location = outcome.user_location(diagnostic)
    file = location.file if location else None
    warning = () if diagnostic.is_error else (diagnostic.option, diagnostic.subject)
    return file, outcome.text_at(location), warning


def _suspect_words(error: Diagnostic, line: str) -> list[str]:
    """Return the words that may name what an error misses, from its message and its `line`."""
    without_suggestion = error.message.partition("; did")[0]
    words = re.findall(r"\w+", " ".join(QUOTED.findall(without_suggestion)))
    # "storage size of 'x' isn't known" names no type, and "'lib' does not name a type" no name.
    if not error.is_undeclared or f"{error.subject}::" in line:
        words += re.findall(r"\w+", line)
    return words
