"""Turns what the compiler says of one command into findings at the user's own lines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.lexer import words_of
from crawler.model.findings import Finding, Verdict
from crawler.model.listed_paths import normal_spelling
from crawler.upgrading.build import Build
from crawler.upgrading.causes import Cause, CauseFinder, Entries
from crawler.upgrading.changes import ChangeFinder
from crawler.upgrading.diagnostics import QUOTED, Diagnostic, Location
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.stand_ins import StandIns

_MESSAGE_OF_A_HEADER = re.compile(r"'#pragma message|.*\[-W.*(?:cpp|#warnings|#pragma-messages)\]")
_NAMES_A_SCOPE = re.compile(r"member|::|namespace")


class Judgement(NamedTuple):
    """What a release does to one command."""

    outcome: CompilerOutcome
    findings: list[Finding]
    assumed: Sequence[str] = ()
    unchecked: Sequence[str] = ()
    """The stand-ins that keep it from passing."""
    has_verdict: bool = True
    """False if the compiler stopped short of one."""


class Judge:
    """Compares an outcome with a control. Without `causes`, it offers no fix."""

    def __init__(
        self, build: Build, comparison: ReleaseComparison, causes: CauseFinder | None = None
    ) -> None:
        self._build = build
        self._comparison = comparison
        self._causes = causes
        self._changes = ChangeFinder(comparison)

    async def judge(self, outcome: CompilerOutcome, control: CompilerOutcome) -> Judgement:
        """A diagnostic that the `control` gives too is not the release's."""
        if stopped := outcome.stopped or control.stopped:
            cause = Cause("compile_error", "", f"The file could not be compiled: {stopped}.")
            finding = self._at(outcome, outcome.stopped_at or control.stopped_at, cause)
            return Judgement(outcome, [finding], has_verdict=False)
        stand_ins = StandIns(outcome, self._build.installed, self._build.project)
        findings = list(self._headers_that_left_the_site(outcome))
        unchecked = sorted(stand_ins.unchecked - {finding.name for finding in findings})
        known = {_signature(control, each) for each in control.diagnostics}
        undeclared: set[str] = set()
        derailed: set[str | None] = set()
        """The files in which a gone header has caused an error, from which any other may follow."""
        old_errors = []
        for place, diagnostics in _by_users_line(outcome).items():
            first, file = diagnostics[0], place.file if place else None
            follows = file in derailed or _only_follows(diagnostics, undeclared, outcome)
            if follows and outcome.lacks_a_header and first.is_error:
                derailed.add(file)
            if _signature(outcome, first) in known:
                old_errors += [first] if first.is_error else []
            elif first.missing_header or not (stand_ins.hide_errors or follows):
                findings.append(await self._finding(first, outcome, control, stand_ins))
            if first.is_error:  # If the line was a declaration, what it declares is now missing.
                undeclared |= words_of(outcome.text_at(place)) - {d.subject for d in diagnostics}
        if old_errors and not unchecked:
            message = f"The file does not compile as it is, either: {old_errors[0].message}"
            cause = Cause("compile_error", old_errors[0].subject, message)
            findings.append(self._at(outcome, outcome.users_line(old_errors[0]), cause))
        return Judgement(outcome, findings, stand_ins.assumed, unchecked)

    def _headers_that_left_the_site(self, outcome: CompilerOutcome) -> Iterator[Finding]:
        """Those that the user includes. The release may still have them, so they stood in."""
        left = {each.name for each in outcome.stand_ins.values() if each.was_listed}
        for file, source in outcome.users.items() if left else ():
            for include in (each for each in source.includes if each.spelled in left):
                cause = Cause(
                    "header_removed", include.spelled, f"{include.spelled} is not listed."
                )
                place = Location(file, include.line)
                yield self._at(outcome, place, cause, doubt=outcome.release.may_still_have)

    async def _finding(
        self,
        diagnostic: Diagnostic,
        outcome: CompilerOutcome,
        control: CompilerOutcome,
        stand_ins: StandIns,
    ) -> Finding:
        place, header = outcome.users_line(diagnostic), diagnostic.missing_header
        doubt = stand_ins.doubt_about(diagnostic) if _is_break(diagnostic) else None
        # A name that a stand-in may hide is not known to have gone anywhere.
        cause = await self._cause(diagnostic, outcome, control) if header or not doubt else None
        if _is_break(diagnostic):
            kind = "compile_error"
            # The search for its successor has read more of the release, which may still include it.
            if header in outcome.gone and self._comparison.may_be_unlisted(outcome.gone[header]):
                doubt = outcome.release.may_still_have
            verdict: Verdict = "cannot_tell" if doubt else "breaks"
        else:
            kind, verdict = "compile_warning", "at_risk"
        cause = cause or Cause(kind, header or diagnostic.subject, diagnostic.message)
        finding = self._at(outcome, place, cause, verdict, doubt)
        if cause.kind in (kind, "name_removed") and not header:
            change = self._changes.behind(diagnostic, control.headers, outcome.headers)
            return replace(finding, change=change)
        return finding

    async def _cause(
        self, diagnostic: Diagnostic, outcome: CompilerOutcome, control: CompilerOutcome
    ) -> Cause | None:
        """What became of a header or a name, if that explains a diagnostic."""
        causes, place = self._causes, outcome.users_line(diagnostic)
        if causes is None or place is None:
            return None
        source, line = outcome.users[place.file], outcome.text_at(place)
        if (spelled := diagnostic.missing_header) and spelled in outcome.gone:
            cause = await causes.gone_header(spelled, outcome.gone[spelled], source)
            # If another library's header has the include, the user has nothing to respell.
            return cause._replace(fix=None) if outcome.is_in_a_header(diagnostic) else cause
        entries = self._entries(outcome, control, place.file)
        if outcome.is_in_a_header(diagnostic):
            said = diagnostic.message
            included = (each.spelled for each in source.includes if each.line == place.line)
            if diagnostic.includers[:1] == [place] and (header := next(included, "")) in entries:
                return await causes.deprecated_header(header, entries[header], source, said)
            return None
        if not (_is_break(diagnostic) and diagnostic.may_lack_a_declaration):
            return None
        words = re.findall(
            r"\w+", " ".join(QUOTED.findall(diagnostic.message.partition("; did")[0]))
        )
        # "storage size of 'x' isn't known" names no type, and "'lib' does not name a type" no name.
        if not diagnostic.is_undeclared or f"{diagnostic.subject}::" in line:
            words += re.findall(r"\w+", line)
        await self._comparison.old.read_names()
        await self._comparison.new.read_names()
        old, new = control.headers & self._comparison.old.sources.keys(), outcome.headers
        # The header that has the name may still be read, but only below its use.
        above = (
            entries.get(each.spelled, "") for each in source.includes if each.line < place.line
        )
        so_far = new.intersection(map(self._comparison.aligned, above)) or new
        if losses := causes.losses(words, old, new) or causes.losses(words, old, so_far):
            return await causes.lost_name(losses[0], entries)
        qualified = [f"std::{word}" for word in words]
        names = [*qualified, *words] if "std" in words_of(line) else [*words, *qualified]
        return next(filter(None, (causes.lost_external(n, old, new, entries) for n in names)), None)

    def _entries(self, outcome: CompilerOutcome, control: CompilerOutcome, file: str) -> Entries:
        """The includes of the library that `file` could write too, its own first."""
        by_name = {path.rpartition("/")[2]: path for path in sorted(control.headers)}
        others = (each.spelled for source in outcome.users.values() for each in source.includes)
        spellings = [each.spelled for each in outcome.users[file].includes]
        entries = {}
        for spelled in (*spellings, *(each for each in others if not each.startswith("."))):
            ending = f"/{normal_spelling(spelled)}"
            if not any(other.endswith(ending) for other in (*outcome.users, *outcome.system)):
                # A flat install and a vendored copy have spellings that fit no listed path.
                found = self._comparison.old.find(spelled)
                entries[spelled] = found[0] if found else by_name.get(ending.rpartition("/")[2], "")
        return {spelled: path for spelled, path in entries.items() if path in control.headers}

    def _at(
        self,
        outcome: CompilerOutcome,
        place: Location | None,
        cause: Cause,
        verdict: Verdict = "cannot_tell",
        doubt: str | None = None,
    ) -> Finding:
        file, line = (
            (Path(place.file), place.line or None) if place else (outcome.unit.command.file, None)
        )
        return cause.at(self._build.project.shown(file), line, verdict, doubt)


def _is_break(diagnostic: Diagnostic) -> bool:
    """From GCC 14 and Clang 16 on, C's call of an undeclared function is an error too."""
    return diagnostic.is_error or "implicit-function-declaration" in diagnostic.option


def _by_users_line(outcome: CompilerOutcome) -> dict[Location | None, list[Diagnostic]]:
    """The diagnostics that concern the user. At each line, those that break come first."""
    groups: dict[Location | None, list[Diagnostic]] = {}
    # With an empty stand-in, a warning may only say that it defines nothing.
    takes_warnings = not any(each.is_empty for each in outcome.stand_ins.values())
    for each in outcome.diagnostics:
        is_users = not outcome.is_in_a_header(each) or _MESSAGE_OF_A_HEADER.match(each.message)
        # A stand-in that misses a header has changed too, which is told once for the run.
        is_stand_ins = (
            each.missing_header and each.trail and each.trail[0].file in outcome.stand_ins
        )
        if (_is_break(each) and not is_stand_ins) or (is_users and takes_warnings):
            groups.setdefault(outcome.users_line(each), []).append(each)
    return {at: sorted(group, key=_is_break, reverse=True) for at, group in groups.items()}


def _signature(outcome: CompilerOutcome, diagnostic: Diagnostic) -> tuple[object, ...]:
    """Equal for a diagnostic that the control gives too, even after an edit has moved its line."""
    place = outcome.users_line(diagnostic)
    what = () if diagnostic.is_error else (diagnostic.option, diagnostic.subject)
    return place and place.file, outcome.text_at(place), what


def _only_follows(
    diagnostics: list[Diagnostic], undeclared: set[str], outcome: CompilerOutcome
) -> bool:
    """Whether one line's diagnostics only follow from an earlier error."""
    first = diagnostics[0]
    if outcome.lacks_a_header:
        return any(d.may_lack_a_declaration or outcome.is_in_a_header(d) for d in diagnostics)
    # `lib::Gone x;` fails, and so does each use of `x`.
    is_about_it = first.subject in undeclared and not _NAMES_A_SCOPE.search(first.message)
    return is_about_it and (first.is_undeclared or not first.is_error)
