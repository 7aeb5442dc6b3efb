"""Turns what the compiler says of one command into findings at the user's own lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crawler.analysis.compare.code import replacements
from crawler.analysis.symbols.provides import prefix_of
from crawler.cpp.code_lines import CodeLine
from crawler.cpp.lexer import words_of
from crawler.cpp.signatures import deprecation_message
from crawler.model.findings import CodeChange, Finding, Verdict
from crawler.model.paths import normal_spelling
from crawler.upgrading.build import Build
from crawler.upgrading.causes import Cause, CauseFinder, Entries
from crawler.upgrading.compiler import QUOTED, Diagnostic, Location
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.project import Project
from crawler.upgrading.release import REFUSAL, ReleaseComparison
from crawler.upgrading.source import COMMON_WORDS, Source

_MOST_LINES = 6
_ALIKE = 0.6
_PARAMETERS = re.compile(r"\([^()]*\)")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+) ?(?:[(\[{;,=]|:(?!:)|$)")


class _Hunk(NamedTuple):
    """Statements of one header that others replaced."""

    path: str
    """As the new release lists it, if it does."""
    old: Sequence[CodeLine]
    new: Sequence[CodeLine]


class ChangeFinder:
    """Compares each header of two releases once."""

    def __init__(self, comparison: ReleaseComparison) -> None:
        self._comparison = comparison
        self._hunks = cache(self._compare)

    def behind(
        self, error: Diagnostic, old_headers: Iterable[str], new_headers: Iterable[str]
    ) -> CodeChange | None:
        """The change to an error's subject or at a line that it names, among the headers read."""
        hunks = [hunk for path in sorted(old_headers) for hunk in self._hunks(path)]
        named = {*error.trail[:1], *error.notes}
        name = error.subject.rpartition("::")[2]
        mentioned = words_of(" ".join(QUOTED.findall(f"{error.message} {error.remarks}")))

        def is_named(hunk: _Hunk, line: CodeLine) -> bool:
            return any(p.file == hunk.path and line.line <= p.line <= line.last_line for p in named)

        def is_subject(line: CodeLine) -> bool:
            return declares(line, name)

        def is_in_class(line: CodeLine) -> bool:
            block = line.opens if line.opens and line.opens.keyword else line.block
            return bool(block and block.keyword != "namespace" and block.name in mentioned)

        candidates = sum(any(map(is_subject, hunk.old)) for hunk in hunks)

        def rank(hunk: _Hunk) -> tuple[bool, ...]:
            declaring = list(filter(is_subject, hunk.old))
            at_line = [line for line in hunk.new if is_named(hunk, line)]
            return (
                any(map(is_in_class, declaring)),
                any(map(is_subject, at_line)),
                any(not line.block or line.block.keyword == "namespace" for line in declaring),
                bool(at_line),
                "override" in error.message and any("virtual" in it.tokens for it in declaring),
                bool(declaring) and candidates == 1,  # A base class's member, or an enumerator.
            )

        best = max(hunks, key=rank, default=None)
        if best is None or not any(rank(best)):
            # The only change to the class, such as a new member or a `private:`.
            within = [hunk for hunk in hunks if any(map(is_in_class, (*hunk.old, *hunk.new)))]
            if len(within) != 1 or len(within[0].old) + len(within[0].new) > _MOST_LINES:
                return None
            return self._shown(within[0].path, within[0].old, within[0].new)
        old = list(filter(is_subject, best.old))
        new = [line for line in best.new if is_subject(line) or (is_named(best, line) and not old)]
        for path in sorted(new_headers) if old and not new else ():
            # The declaration may only have moved, within its header or to another.
            source = self._comparison.new.sources[path]
            lines = source.code if name in source.words else ()
            if new := [line for line in lines if is_subject(line) and line.scope == old[0].scope]:
                is_same = {line.tokens for line in old} <= {line.tokens for line in new}
                return None if is_same else self._shown(path, old, new)
        return self._shown(best.path, old or _alike(new, best.old), new or _alike(old, best.new))

    def _compare(self, path: str) -> list[_Hunk]:
        comparison, now = self._comparison, self._comparison.aligned(path)
        old, new = comparison.old.sources.get(path), comparison.new.sources.get(now)
        if not (old and new) or old.text == new.text:
            return []
        return [
            _Hunk(now, [old.code[n] for n in each.old], [new.code[n] for n in each.new])
            for each in replacements(old.code, new.code)
        ]

    def _shown(self, path: str, old: Sequence[CodeLine], new: Sequence[CodeLine]) -> CodeChange:
        was, now = ("\n".join(line.text for line in side[:_MOST_LINES]) for side in (old, new))
        return CodeChange(
            path, was, now, deprecation_message(was), self._comparison.new.url_of(path)
        )


def declares(line: CodeLine, name: str) -> bool:
    """Roughly: `int size(Mode mode) const;` declares `size`, and neither `Mode` nor `mode`."""
    if name not in line.tokens or name in COMMON_WORDS:
        return False
    if line.text.startswith("#"):
        return line.tokens[:2] == ("#define", name)
    is_in_body = line.block and not line.block.keyword
    return not is_in_body and name in _DECLARED.findall(_PARAMETERS.sub("(", line.text))


def _alike(lines: Sequence[CodeLine], others: Sequence[CodeLine]) -> list[CodeLine]:
    """The one of `others` that seems to be one of `lines` renamed, and no mere neighbour."""

    def likeness(other: CodeLine) -> float:
        pairs = (SequenceMatcher(None, line.tokens[-200:], other.tokens[-200:]) for line in lines)
        return max((pair.ratio() for pair in pairs), default=0)

    alike = [other for other in others if likeness(other) >= _ALIKE]
    return alike if len(alike) == 1 else []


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
