"""Turns a compiler's errors into findings at the user's own lines."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from crawler.model.findings import Finding, Verdict
from crawler.upgrading.compiler.attempt import Attempt
from crawler.upgrading.compiler.build import Build
from crawler.upgrading.compiler.diagnostics import CompileError, Location
from crawler.upgrading.compiler.explain import Explainer
from crawler.upgrading.compiler.library import Library
from crawler.upgrading.compiler.overlay import GONE
from crawler.upgrading.compiler.source import WORD

_LOST_ITS_WAY = re.compile(r"expected |template argument \d+ is invalid|invalid type in")


def one_a_place(findings: Iterable[Finding]) -> list[Finding]:
    """Breaks first. One cause gives many errors, and many units include the same header."""
    places: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.verdict != "breaks"):
        places.setdefault(finding.place, finding)
    return list(places.values())


class ErrorReporter:
    """An error breaks only if the control lacks it, and nothing that stood in may be its cause."""

    def __init__(self, build: Build, library: Library) -> None:
        self._build, self._library = build, library
        self._explainer = Explainer()

    def errors(self, new: Attempt, control: Attempt, doubt: str | None) -> Iterator[Finding]:
        """`doubt` holds for all of the new errors."""
        before = {self._blame(error, control): error.message for error in control.errors}
        is_comparable = not (
            control.is_cut_short or any(map(control.lies_in_library, control.errors))
        )
        for error in self._causes(new) if is_comparable else ():
            if doubt and new.lies_in_library(error) and error.trail:
                yield self.finding(*self._blame(error, new), "cannot_tell", doubt)
            elif self._blame(error, new) not in before and error.message not in before.values():
                yield self._new_error(error, new, control, new.doubt(error, control) or doubt)
        if before:
            place, message = next(iter(before.items()))
            name = control.overlay.version or "the installed headers"
            why = f"it does not compile with {name} either: {message.replace(GONE, '')}"
            yield self.finding(*place, "cannot_tell", why)

    def _new_error(
        self, error: CompileError, new: Attempt, control: Attempt, doubt: str | None
    ) -> Finding:
        gone = new.overlay.gone.get(error.trail[0].file) if error.trail else None
        version = new.overlay.version
        if gone and version and self._library.may_be_undocumented(gone, version):
            doubt = "the site may only have stopped documenting such headers"
        message = error.message.replace(GONE, "") + f" (not certain: {doubt})" * bool(doubt)
        verdict: Verdict = "cannot_tell" if doubt else "breaks"
        finding = self.finding(*self._blame(error, new), verdict, message, gone or error.subject)
        return replace(finding, change=self._explainer.change_for(error, control, new))

    def unchecked(
        self, attempt: Attempt, version: str, leaked: Iterable[Path]
    ) -> Iterator[Finding]:
        """What a run without errors would still leave open."""
        source = attempt.overlay.unit.file
        for path in attempt.unread.values():
            why = f"the site gave no text for {attempt.overlay.explained(path)} of {version}"
            yield self.finding(source, None, "cannot_tell", why, path)
        for file in leaked:
            why = f"the installed {file} was read in place of the one of {version}"
            yield self.finding(source, None, "cannot_tell", why, file.name)
        for place, macro in attempt.version_tests():
            why = f"{macro} has the installed release's value, since the site lacks its header"
            if self._is_own(place, attempt):
                yield self.finding(Path(place.file), place.line, "cannot_tell", why, macro)

    def _causes(self, attempt: Attempt) -> Iterator[CompileError]:
        """Without the errors that follow from an earlier one.

        lib::Gone reader;   // the cause
        reader.open();      // 'reader' was not declared
        """
        broken_words: set[str] = set()
        for number, error in enumerate(attempt.errors):
            follows = _LOST_ITS_WAY.match(error.message) or (
                error.is_undeclared and error.subject in broken_words
            )
            if not (number and follows):
                yield error
            file, line = self._blame(error, attempt)
            if line and (source := attempt.overlay.on_disk.get(file)):
                declared = re.findall(r"[\w>*&]\s+[*&]?(\w+)\s*[;=({,)\[]", source.line(line))
                broken_words.update(set(declared) - set(WORD.findall(error.message)))

    def _blame(self, error: CompileError, attempt: Attempt) -> tuple[Path, int | None]:
        """The user's line that is nearest to an error."""
        for place in (*error.trail, *error.notes, *error.includers):
            if self._is_own(place, attempt):
                return Path(place.file), place.line
        return attempt.overlay.unit.file, None

    def _is_own(self, place: Location, attempt: Attempt) -> bool:
        file, unit = Path(place.file), attempt.overlay.unit
        return file == unit.file or (file.is_absolute() and self._build.is_own(file, unit))

    def finding(
        self, file: Path, line: int | None, verdict: Verdict, message: str, name: str = ""
    ) -> Finding:
        return Finding(
            self._build.selection.shown(file), line, verdict, "compile_error", name, None, message
        )
