"""`--fix`: tries the findings' includes in the mirror, and keeps what the compiler confirms."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.model.external_headers import is_platform_header
from crawler.model.findings import Finding, Fix
from crawler.model.names import unqualified
from crawler.upgrading.check import Check
from crawler.upgrading.editing import Changes, Editor, UnsafeEditError, is_read_only
from crawler.upgrading.judge import Judgement
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.project import Project
from crawler.upgrading.release import Release
from crawler.upgrading.result import ManualEdit
from crawler.upgrading.source import Source
from crawler.upgrading.swap import Swap

_DIRECTIVE = re.compile(
    r'(?m)^# \d+ "(?P<file>.*)"(?P<enters> 1)?.*$'
    r"|^#(?P<keyword>define|undef|pragma) +(?P<text>.*)$"
)
_OPENS_REGION = re.compile(r"\b(?:push|begin)\b|^omp declare target")
_CLOSES_REGION = re.compile(r"\b(?:pop|end)\b")
_SETS_LAYOUT = re.compile(r"(?:pack|ms_struct|scalar_storage_order|options align)\b")
_RESETS_LAYOUT = re.compile(r"\(\s*\)|\b(?:off|default|reset)\b")
_ONLY_ABOUT_WARNINGS = re.compile(r"(?:GCC|clang) diagnostic|warning|mark|message|(?:end)?region")


class _Surroundings(NamedTuple):
    """What a header meets."""

    is_enclosed: bool
    """It stands in braces, as of `extern "C"`, or in a pragma region, as of `#pragma pack`."""
    macros: frozenset[tuple[str, str]]
    """The definitions of the user's that are in force."""


def why_unsafe(fix: Fix, control: CompilerOutcome, edited: CompilerOutcome) -> str | None:
    """Why an include that compiles could still change what the code means."""
    was = _surroundings_of(fix.replaces or fix.include, control)
    now = _surroundings_of(fix.include, edited)
    if now is None or (fix.replaces and now == was):
        return None
    if now.is_enclosed:
        return "the include would stand inside braces or a pragma region"
    if was is None or is_platform_header(fix.include):
        return None
    if was.is_enclosed:
        return "your build reads that header inside braces or a pragma region"
    named = {word for path in edited.headers for word in edited.release.sources[path].words}
    differing = sorted({name for name, _ in was.macros ^ now.macros} & named)
    return f"that header would no longer meet the same {differing[0]}" if differing else None


def _surroundings_of(spelled: str, outcome: CompilerOutcome) -> _Surroundings | None:
    """Of the first file with a header's name in the preprocessed text. None if none was read."""
    text, name = os.fsdecode(outcome.preprocessed), spelled.rpartition("/")[2]
    braces = regions = position = 0
    is_packed = is_users = False
    macros: dict[str, str] = {}
    for found in _DIRECTIVE.finditer(text):
        code = COMMENT_OR_LITERAL.sub("", text[position : found.start()])
        braces, position = braces + code.count("{") - code.count("}"), found.end()
        keyword, operand = found["keyword"], found["text"]
        if not keyword:
            if found["enters"] and found["file"].endswith(f"/{name}"):
                return _Surroundings(
                    bool(braces or regions or is_packed), frozenset(macros.items())
                )
            is_users = outcome.identify(found["file"]) in outcome.users
        elif keyword != "pragma":
            macro = re.split(r"\W", operand, maxsplit=1)[0]
            macros.pop(macro, None)
            macros |= {macro: operand.strip()} if keyword == "define" and is_users else {}
        elif not _ONLY_ABOUT_WARNINGS.match(operand):
            if _CLOSES_REGION.search(operand):
                regions -= 1
            elif _OPENS_REGION.search(operand):
                regions += 1
            elif _SETS_LAYOUT.match(operand) and not regions:  # Else the region's `pop` ends it.
                is_packed = not _RESETS_LAYOUT.search(operand)
    return None


_MOST_ROUNDS = 5
"""One edit may bring another finding to light."""
_UNCONFIRMED = "no compiler has confirmed it"


class _Edit(NamedTuple):
    """A fix for one file, which goes by its real path."""

    file: Path
    fix: Fix


class Fixes:
    """Edits in memory. Nothing here touches the user's files."""

    def __init__(self, project: Project, new: Release, *, for_patch: bool) -> None:
        self._project = project
        self._new = new
        self._for_patch = for_patch
        self._contents: dict[Path, bytes] = {}
        self._made: set[_Edit] = set()
        self._refused: dict[_Edit, str] = {}

    @property
    def changes(self) -> Changes:
        source = self._project.source
        return {file: (source(file).content, content) for file, content in self._contents.items()}

    async def mend(self, check: Check, judgements: Sequence[Judgement]) -> list[Judgement]:
        """Returns the judgements of the files as they are edited."""
        current, rounds = {each.outcome.unit: each for each in judgements}, 0
        # A file may be read under several names, of which some are links.
        names = {name for each in judgements for name in each.outcome.users}
        real = {name: Path(name).resolve() for name in names}
        while rounds < _MOST_ROUNDS:
            findings = [finding for each in current.values() for finding in each.findings]
            trial, edits = self._plan(f for f in findings if f.verdict != "cannot_tell")
            if not trial:
                break
            contents = self._contents | trial
            by_name = {Path(name): contents[real[name]] for name in names if real[name] in contents}
            before = [
                each
                for each in current.values()
                if trial.keys() & map(real.get, each.outcome.users)
            ]
            after = await check.judge([each.outcome.unit for each in before], by_name)
            if refused := await self._refusals(check, edits, by_name, before, after):
                self._refused |= refused
            else:
                self._contents, self._made, rounds = contents, self._made | edits, rounds + 1
                current |= {each.outcome.unit: each for each in after}
        return list(current.values())

    def respell(self, findings: Sequence[Finding], *, is_wanted: bool) -> list[Finding]:
        """Mend the quick look's findings, and return those that are left.

        Without a compiler, only a header that has surely moved is safe to mend.
        """
        moved = []
        for finding, edit in _edits_of(findings):
            has_moved = finding.kind == "header_moved" and finding.verdict != "cannot_tell"
            may_be_users = finding.verdict == "at_risk" and "/" not in finding.name
            if has_moved and not may_be_users and edit.file not in self._contents:
                moved.append(finding)
            else:
                self._refused.setdefault(edit, _UNCONFIRMED)
        trial, edits = self._plan(moved if is_wanted else ())
        self._contents |= trial
        mended = {finding for finding, edit in _edits_of(moved) if edit in edits}
        return [finding for finding in findings if finding not in mended]

    def manual_edits(self, findings: Iterable[Finding]) -> tuple[ManualEdit, ...]:
        """The fixes of `findings` that are left to the user."""
        manual = []
        for finding, edit in _edits_of(findings):
            unconfirmed = _UNCONFIRMED if finding.verdict == "cannot_tell" else None
            if reason := self._obstacle(edit) or self._refused.get(edit, unconfirmed):
                manual.append(ManualEdit(finding.file, edit.fix.include, edit.fix.replaces, reason))
        return tuple(dict.fromkeys(manual))

    def _plan(self, findings: Iterable[Finding]) -> tuple[dict[Path, bytes], set[_Edit]]:
        """The files with their next edits, and those edits."""
        by_file: defaultdict[Path, set[tuple[int | None, _Edit]]] = defaultdict(set)
        for finding, edit in _edits_of(findings):
            if edit not in self._refused and not self._obstacle(edit):
                by_file[edit.file].add((finding.line, edit))
        trial, edits = {}, set[_Edit]()
        for file, wanted in by_file.items():
            content = self._contents.get(file, self._project.source(file).content)
            editor, made = Editor(Source.of(content)), set()
            # Replacements go first, since one may bring the header that a use needs.
            for line, edit in sorted(wanted, key=lambda e: (not e[1].fix.replaces, e[0] or 0)):
                try:
                    editor.apply(edit.fix, line)
                    made.add(edit)
                except UnsafeEditError as error:
                    self._refused[edit] = str(error)
            if editor.result() == content:
                self._refused |= dict.fromkeys(made, "the file includes it already")
            else:
                trial[file], edits = editor.result(), edits | made
        return trial, edits

    def _obstacle(self, edit: _Edit) -> str | None:
        """Why an edit may not even be tried."""
        if reason := self._project.ownership.why_not_own(edit.file):
            return reason
        if not self._for_patch and is_read_only(edit.file):
            return "the file is read-only"
        found = None if edit.fix.replaces else self._new.find(edit.fix.include)
        if found and self._new.names.of(found[0]).is_unguarded:
            return "that header has no include guard, and could be read twice"
        return None

    async def _refusals(
        self,
        check: Check,
        edits: set[_Edit],
        contents: Mapping[Path, bytes],
        before: list[Judgement],
        after: list[Judgement],
    ) -> dict[_Edit, str]:
        """The edits that the compiler does not confirm, by the judgements before and after them."""
        edited_control, confirmed = Swap.control(check.build, contents), set[_Edit]()

        async def refusals(number: int) -> dict[_Edit, str]:
            outcome = before[number].outcome
            read = {Path(name).resolve() for name in outcome.users}
            concerned = [edit for edit in edits if edit.file in read]
            control = await check.control.run(outcome.unit, outcome.flags, keeps_text=True)
            confirmed.update(() if control.errors else concerned)
            left = {edit for _, edit in _edits_of(after[number].findings)}
            refused = dict.fromkeys(left.intersection(concerned), "it does not mend the error")
            for edit in concerned:
                if reason := why_unsafe(edit.fix, control, after[number].outcome):
                    refused[edit] = reason
            caused = _caused_error(before[number], after[number])
            every = (edit for edit in edits | self._made if edit.file in read)
            if not (refused or caused) and all(edit.fix.works_with_old for edit in every):
                caused = _added_error(
                    control, await edited_control.run(outcome.unit, outcome.flags)
                )
            if caused and not refused:
                return dict.fromkeys(concerned, f"with it, the compiler says: {caused.rstrip('.')}")
            return refused

        results = await check.build.each(refusals, range(len(before)))
        unconfirmed = dict.fromkeys(edits - confirmed, "the file does not compile as it is, either")
        return unconfirmed | {edit: reason for each in results for edit, reason in each.items()}


def _edits_of(findings: Iterable[Finding]) -> list[tuple[Finding, _Edit]]:
    return [(each, _Edit(Path(each.file).resolve(), each.fix)) for each in findings if each.fix]


def _caused_error(before: Judgement, after: Judgement) -> str | None:
    """An error that the edits only bring to light has its cause in the library, and is none."""
    known = {(each.file, unqualified(each.name)) for each in before.findings}
    errors = (each for each in after.findings if each.kind == "compile_error" and not each.change)
    return next((e.message for e in errors if (e.file, unqualified(e.name)) not in known), None)


def _added_error(control: CompilerOutcome, edited: CompilerOutcome) -> str | None:
    known = {each.message for each in control.errors}
    return next((e.message for e in edited.errors if e.message not in known), edited.stopped)
