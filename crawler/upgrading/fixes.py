"""`--fix`: tries the findings' includes in the mirror, and keeps what the compiler confirms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crawler.model.findings import Finding, Fix
from crawler.model.names import unqualified
from crawler.upgrading.check import Check
from crawler.upgrading.editing import Editor, UnsafeEditError
from crawler.upgrading.judge import Judgement
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.project import Project
from crawler.upgrading.release import Release
from crawler.upgrading.result import ManualEdit
from crawler.upgrading.source import Source
from crawler.upgrading.surroundings import why_unsafe
from crawler.upgrading.swap import Swap
from crawler.upgrading.writing import Changes, is_read_only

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
