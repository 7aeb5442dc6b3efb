"""`--fix`: tries the includes that the findings suggest, and keeps those the compiler confirms.

`Fixes` plans the edits and compiles them from copies in a mirror. An edit is kept only if it
removes its error and causes none. A wrong include can still compile, as inside `extern "C"` or
`#pragma pack`, so the functions at the end also compare where each header is read.
"""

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
from crawler.upgrading.editing import Editor, UnsafeEditError
from crawler.upgrading.judge import Judgement
from crawler.upgrading.outcome import CompilerOutcome
from crawler.upgrading.project import Project
from crawler.upgrading.release import Release
from crawler.upgrading.result import ManualEdit
from crawler.upgrading.source import Source
from crawler.upgrading.swap import Swap
from crawler.upgrading.writing import Changes, FileChange, is_read_only

_MAX_ROUNDS = 5
"""How many rounds of edits are made. One edit may bring another finding to light."""
_UNCONFIRMED = "no compiler has confirmed it"

_PREPROCESSED_DIRECTIVE = re.compile(
    r'(?m)^# \d+ "(?P<file>.*)"(?P<enters> 1)?.*$'
    r"|^#(?P<keyword>define|undef|pragma) +(?P<text>.*)$"
)
"""A line marker, or a directive that is left in the output of `-E -dD`."""

# What a `#pragma` does.
_OPENS_REGION = re.compile(r"\b(?:push|begin)\b|^omp declare target")
_CLOSES_REGION = re.compile(r"\b(?:pop|end)\b")
_SETS_LAYOUT = re.compile(r"(?:pack|ms_struct|scalar_storage_order|options align)\b")
_RESETS_LAYOUT = re.compile(r"\(\s*\)|\b(?:off|default|reset)\b")
_ONLY_ABOUT_WARNINGS = re.compile(r"(?:GCC|clang) diagnostic|warning|mark|message|(?:end)?region")


class _Edit(NamedTuple):
    """A fix for one file."""

    file: Path
    """The file's real path, so that a file with several names is edited only once."""
    fix: Fix


class _Surroundings(NamedTuple):
    """The state of the preprocessed text at the point where a header is first read."""

    is_enclosed: bool
    """Whether braces are open, as of `extern "C"`, or a pragma region, as of `#pragma pack`."""
    macros: frozenset[tuple[str, str]]
    """The name and definition of each macro of the user's that is in force."""


class Fixes:
    """The edits of one upgrade, held in memory. Nothing here writes to the user's files."""

    def __init__(self, project: Project, new: Release, *, for_patch: bool) -> None:
        """`for_patch` says that the edits go into a diff, which may cover read-only files too."""
        self._project = project
        self._new = new
        self._for_patch = for_patch
        self._contents: dict[Path, bytes] = {}
        """The content of each file with its accepted edits."""
        self._accepted: set[_Edit] = set()
        self._refused: dict[_Edit, str] = {}
        """The edits that are left to the user, each with the reason."""

    @property
    def changes(self) -> Changes:
        """The content of each edited file, before and after its edits."""
        return {
            file: FileChange(self._project.source(file).content, content)
            for file, content in self._contents.items()
        }

    async def fix_with_compiler(
        self, check: Check, judgements: Sequence[Judgement]
    ) -> list[Judgement]:
        """Make the edits that the compiler confirms, and return the judgements after them.

        If any edit of a round is refused, the round is tried again without it.
        """
        current = {judgement.outcome.unit: judgement for judgement in judgements}
        # A file may be read under several names, of which some are links.
        names = {name for judgement in judgements for name in judgement.outcome.user_files}
        real_paths = {name: Path(name).resolve() for name in names}
        rounds = 0
        while rounds < _MAX_ROUNDS:
            trial, edits = self._plan(
                finding
                for judgement in current.values()
                for finding in judgement.findings
                if finding.verdict != "cannot_tell"
            )
            if not trial:
                break
            contents = self._contents | trial
            contents_by_name = {
                Path(name): contents[real] for name, real in real_paths.items() if real in contents
            }
            before = [
                judgement
                for judgement in current.values()
                if any(real_paths.get(name) in trial for name in judgement.outcome.user_files)
            ]
            units = [judgement.outcome.unit for judgement in before]
            after = await check.judge(units, contents_by_name)
            if refused := await self._refusals(check, edits, contents_by_name, before, after):
                self._refused |= refused
                continue
            self._contents = contents
            self._accepted |= edits
            current |= {judgement.outcome.unit: judgement for judgement in after}
            rounds += 1
        return list(current.values())

    def fix_without_compiler(self, findings: Sequence[Finding], *, apply: bool) -> list[Finding]:
        """Fix what can be fixed of the quick look's findings, and return those that are left.

        Without a compiler, it is only safe to respell a header that has surely moved. The other
        fixes are recorded as left to the user, even if `apply` is false and nothing is changed.
        """
        moved = []
        for finding, edit in _edits_of(findings):
            has_moved = finding.kind == "header_moved" and finding.verdict != "cannot_tell"
            may_be_own_header = finding.verdict == "at_risk" and "/" not in finding.name
            if has_moved and not may_be_own_header and edit.file not in self._contents:
                moved.append(finding)
            else:
                self._refused.setdefault(edit, _UNCONFIRMED)
        if not apply:
            return list(findings)
        trial, made = self._plan(moved)
        self._contents |= trial
        fixed = {finding for finding, edit in _edits_of(moved) if edit in made}
        return [finding for finding in findings if finding not in fixed]

    def manual_edits(self, findings: Iterable[Finding]) -> tuple[ManualEdit, ...]:
        """Return the fixes of some findings that are left to the user, each with the reason."""
        manual = []
        for finding, edit in _edits_of(findings):
            unconfirmed = _UNCONFIRMED if finding.verdict == "cannot_tell" else None
            if reason := self._obstacle(edit) or self._refused.get(edit, unconfirmed):
                manual.append(ManualEdit(finding.file, edit.fix.include, edit.fix.replaces, reason))
        return tuple(dict.fromkeys(manual))

    def _plan(self, findings: Iterable[Finding]) -> tuple[dict[Path, bytes], set[_Edit]]:
        """Return the contents that the findings' fixes would give, and the edits made in them.

        An edit that the `Editor` cannot make is recorded as refused.
        """
        by_file: defaultdict[Path, set[tuple[int | None, _Edit]]] = defaultdict(set)
        for finding, edit in _edits_of(findings):
            if edit not in self._refused and not self._obstacle(edit):
                by_file[edit.file].add((finding.line, edit))
        trial: dict[Path, bytes] = {}
        edits: set[_Edit] = set()
        for file, wanted in by_file.items():
            content = self._contents.get(file, self._project.source(file).content)
            editor = Editor(Source.from_bytes(content))
            made = set()
            for line, edit in sorted(wanted, key=_replacements_first):
                try:
                    editor.apply(edit.fix, line)
                    made.add(edit)
                except UnsafeEditError as error:
                    self._refused[edit] = str(error)
            edited = editor.result()
            if edited == content:
                self._refused |= dict.fromkeys(made, "the file includes it already")
            else:
                trial[file] = edited
                edits |= made
        return trial, edits

    def _obstacle(self, edit: _Edit) -> str | None:
        """Return why an edit may not even be tried, or None if it may."""
        if reason := self._project.ownership.why_not_own(edit.file):
            return reason
        if not self._for_patch and is_read_only(edit.file):
            return "the file is read-only"
        added = None if edit.fix.replaces else self._new.find(edit.fix.include)
        if added and self._new.names.of(added.path).is_unguarded:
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
        """Return the `edits` of one round that the compiler does not confirm, with the reasons.

        `contents` holds the edited files. `before` and `after` hold the judgements of the units
        that read those files, in the same order.
        """
        edited_control = Swap.control(check.build, contents)
        in_sound_unit: set[_Edit] = set()

        async def refusals_in_unit(pair: tuple[Judgement, Judgement]) -> dict[_Edit, str]:
            unedited, edited = pair
            unit, flags = unedited.outcome.unit, unedited.outcome.added_flags
            files = {Path(name).resolve() for name in unedited.outcome.user_files}
            unit_edits = [edit for edit in edits if edit.file in files]
            control = await check.control.run(unit, flags, keep_preprocessed=True)
            if not control.errors:
                in_sound_unit.update(unit_edits)
            still_wanted = {edit for _, edit in _edits_of(edited.findings)}
            ineffective = still_wanted.intersection(unit_edits)
            refused = dict.fromkeys(ineffective, "it does not fix the error")
            for edit in unit_edits:
                if reason := _why_unsafe(edit.fix, control, edited.outcome):
                    refused[edit] = reason
            if refused:
                return refused
            error = _error_caused_with_new(unedited, edited)
            so_far = (edit for edit in edits | self._accepted if edit.file in files)
            if not error and all(edit.fix.works_with_old for edit in so_far):
                error = _error_caused_with_old(control, await edited_control.run(unit, flags))
            if error:
                return dict.fromkeys(unit_edits, f"with it, the compiler says: {error.rstrip('.')}")
            return {}

        pairs = list(zip(before, after, strict=True))
        results = await check.build.run_parallel(refusals_in_unit, pairs)
        refused = dict.fromkeys(edits - in_sound_unit, "the file does not compile as it is, either")
        for result in results:
            refused |= result
        return refused


def _edits_of(findings: Iterable[Finding]) -> list[tuple[Finding, _Edit]]:
    """Return each finding that has a fix, with that fix as an edit."""
    return [
        (finding, _Edit(Path(finding.file).resolve(), finding.fix))
        for finding in findings
        if finding.fix
    ]


def _replacements_first(wanted: tuple[int | None, _Edit]) -> tuple[bool, int]:
    """Return a sort key for a line and its edit. A replacement may make an addition needless."""
    line, edit = wanted
    return not edit.fix.replaces, line or 0


def _error_caused_with_new(before: Judgement, after: Judgement) -> str | None:
    """Return an error that the edits cause with the new release, or None.

    An error that is traced to a change in the library does not count: the edits only revealed it.
    """
    known = {(finding.file, unqualified(finding.name)) for finding in before.findings}
    for finding in after.findings:
        is_unexplained = finding.kind == "compile_error" and not finding.change
        if is_unexplained and (finding.file, unqualified(finding.name)) not in known:
            return finding.message
    return None


def _error_caused_with_old(control: CompilerOutcome, edited: CompilerOutcome) -> str | None:
    """Return an error that the edits cause with the installed release, or None."""
    known = {error.message for error in control.errors}
    added = (error.message for error in edited.errors if error.message not in known)
    return next(added, edited.stop_reason)


def _why_unsafe(fix: Fix, control: CompilerOutcome, edited: CompilerOutcome) -> str | None:
    """Return why an include that compiles could still change what the code means, or None."""
    before = _surroundings_of(fix.replaces or fix.include, control)
    after = _surroundings_of(fix.include, edited)
    if after is None or (fix.replaces and after == before):
        return None
    if after.is_enclosed:
        return "the include would stand inside braces or a pragma region"
    if before is None or is_platform_header(fix.include):
        return None
    if before.is_enclosed:
        return "your build reads that header inside braces or a pragma region"
    library_words = {word for path in edited.headers for word in edited.release.sources[path].words}
    differing = {name for name, _ in before.macros ^ after.macros} & library_words
    return f"that header would no longer meet the same {min(differing)}" if differing else None


def _surroundings_of(spelled: str, outcome: CompilerOutcome) -> _Surroundings | None:
    """Return the surroundings of the first file read that has a header's name, or None."""
    text = os.fsdecode(outcome.preprocessed)
    name = spelled.rpartition("/")[2]
    open_braces = open_regions = position = 0
    is_packed = is_in_user_file = False
    macros: dict[str, str] = {}
    for found in _PREPROCESSED_DIRECTIVE.finditer(text):
        code = COMMENT_OR_LITERAL.sub("", text[position : found.start()])
        open_braces += code.count("{") - code.count("}")
        position = found.end()
        keyword, operand = found["keyword"], found["text"]
        if not keyword:  # A line marker.
            if found["enters"] and found["file"].endswith(f"/{name}"):
                is_enclosed = bool(open_braces or open_regions or is_packed)
                return _Surroundings(is_enclosed, frozenset(macros.items()))
            is_in_user_file = outcome.identify(found["file"]) in outcome.user_files
        elif keyword in ("define", "undef"):
            macro = re.split(r"\W", operand, maxsplit=1)[0]
            macros.pop(macro, None)
            if keyword == "define" and is_in_user_file:
                macros[macro] = operand.strip()
        elif not _ONLY_ABOUT_WARNINGS.match(operand):
            if _CLOSES_REGION.search(operand):
                open_regions -= 1
            elif _OPENS_REGION.search(operand):
                open_regions += 1
            elif _SETS_LAYOUT.match(operand) and not open_regions:  # Else a `pop` will end it.
                is_packed = not _RESETS_LAYOUT.search(operand)
    return None
