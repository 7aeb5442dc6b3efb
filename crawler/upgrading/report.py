"""An upgrade's findings in words: one entry a cause, certain breaks first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.model.findings import Finding, Verdict
from crawler.render.findings import FindingsReport, advice, described_change
from crawler.text import counted, some_of
from crawler.upgrading.result import Upgrade

_LABELS: dict[Verdict, str] = {
    "breaks": "breaks",
    "at_risk": "at risk",
    "cannot_tell": "cannot tell",
}
_PLACES_SHOWN = 3


class ReportEntry(NamedTuple):
    """One cause, as `place: label: message` and the lines below it."""

    verdict: Verdict
    place: str
    label: str
    message: str
    details: list[str]


def entries(findings: Sequence[Finding], *, full: bool = False) -> Iterator[ReportEntry]:
    """With `full`, every place is named."""
    causes: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        causes[finding.cause].append(finding)
    for first, *others in causes.values():
        since = f"{'Since' if first.since_is_exact else 'By'} {first.since}."
        sentences = [since * bool(first.since), _advice(first)]
        details = [" ".join(filter(None, sentences))] * any(sentences)
        if change := first.change:
            details += described_change(change)
        if others:
            files = len({finding.file for finding in (first, *others)})
            count = f"{counted(len(others) + 1, 'place')} in {counted(files, 'file')}"
            places = [finding.place for finding in others]
            if full:
                details += [f"{count}, also:", *places]
            else:
                details.append(f"{count}, also {some_of(places, _PLACES_SHOWN)}")
        yield ReportEntry(
            first.verdict, first.place, _LABELS[first.verdict], first.message, details
        )


def _advice(finding: Finding) -> str:
    if finding.fix:
        return advice(finding.fix)
    if not finding.kind.startswith(("header_moved", "header_removed", "name_")):
        return ""
    is_sure = finding.verdict == "breaks"
    return "No other header mends this." if is_sure else "Check it by hand."


def not_checked(result: Upgrade) -> str:
    if result.files_compiled is None:
        return "No compiler judged. Not checked: signatures, members, linking, behaviour."
    compiled = counted(result.files_compiled, "file")
    return f"Compiled the {compiled} that read the library. Not checked: linking, behaviour."


def edits(result: Upgrade) -> list[str]:
    """What `--fix` did, one line a change."""
    files: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for finding in result.fixed:
        if fix := finding.fix:
            change = f"{fix.replaces} -> {fix.include}" if fix.replaces else f"added {fix.include}"
            files[change][finding.file] = None
    return [f"fixed: {change} in {some_of(list(where))}" for change, where in files.items()]


def manual_edits(result: Upgrade) -> list[str]:
    """What `--fix` leaves to the user, with the line to write."""
    files = defaultdict(list)
    for edit in result.manual_edits:
        change = f"replace {edit.replaces} with" if edit.replaces else "add"
        files[f"{change} {edit.directive}", edit.reason].append(edit.file)
    return [
        f"by hand: {change} in {', '.join(where)} ({reason})"
        for (change, reason), where in files.items()
    ]


def summary(result: Upgrade, *, was_fixed: bool = False) -> str:
    subject = f"{result.old} to {result.new}, {counted(result.files_checked, 'file')} checked"
    breaks, at_risk, unknown = map(result.count, _LABELS)
    counts = [
        f"{counted(breaks, 'place')} {'breaks' if breaks == 1 else 'break'}" * bool(breaks),
        f"{at_risk:,} at risk" * bool(at_risk),
        f"{unknown:,} cannot be told" * bool(unknown),
    ]
    nothing = (
        "nothing that they reach has changed" if result.files_compiled is None else "nothing breaks"
    )
    nothing = nothing if result.complete else "no break found"
    outcome = ", ".join(filter(None, counts)) or nothing
    if was_fixed:
        changed = counted(len(result.changed_files), "file")
        return f"{subject}, {changed} changed. Now {outcome}."
    manual = {(edit.file, edit.include) for edit in result.manual_edits}
    fixable = sum(bool(f.fix and (f.file, f.fix.include) not in manual) for f in result.findings)
    every = "it" if len(result.findings) == 1 else "all of them"
    share = every if fixable == len(result.findings) else f"{fixable:,} of them"
    return f"{subject}: {outcome}." + f" --fix has an edit for {share}." * bool(fixable)


def as_report(result: Upgrade, *, was_fixed: bool = False) -> FindingsReport:
    return FindingsReport(
        f"Upgrade from {result.old} to {result.new}",
        summary(result, was_fixed=was_fixed),
        result.findings,
        (*result.notes, *manual_edits(result), not_checked(result)),
    )
