"""Words the result of an upgrade: an entry for each cause, the edits, and a summary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.model.findings import Finding, Verdict
from crawler.render.findings import FindingsReport, advice, describe_change
from crawler.text import counted, some_of
from crawler.upgrading.result import Upgrade

_LABELS: dict[Verdict, str] = {
    "breaks": "breaks",
    "at_risk": "at risk",
    "cannot_tell": "cannot tell",
}
_PLACES_SHOWN = 3


class ReportEntry(NamedTuple):
    """One cause, to be printed as `place: label: message` with the `details` on lines below."""

    verdict: Verdict
    place: str
    label: str
    message: str
    details: list[str]


def entries(findings: Sequence[Finding], *, full: bool = False) -> Iterator[ReportEntry]:
    """Yield an entry for each cause, at its first finding. With `full`, every place is named."""
    by_cause: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_cause[finding.cause].append(finding)
    for group in by_cause.values():
        first = group[0]
        details = []
        if sentences := " ".join(filter(None, [_since(first), _advice(first)])):
            details.append(sentences)
        if first.change:
            details += describe_change(first.change)
        if len(group) > 1:
            details += _other_places(group, full=full)
        yield ReportEntry(
            first.verdict, first.place, _LABELS[first.verdict], first.message, details
        )


def summary(result: Upgrade, *, was_fixed: bool = False) -> str:
    """Return one line that counts the findings. `was_fixed` says that `--fix` has been applied."""
    subject = f"{result.old} to {result.new}, {counted(result.files_checked, 'file')} checked"
    outcome = _verdict_counts(result)
    if was_fixed:
        changed = counted(len(result.changed_files), "file")
        return f"{subject}, {changed} changed. Now {outcome}."
    manual = {(edit.file, edit.include) for edit in result.manual_edits}
    fixable = sum(
        finding.fix is not None and (finding.file, finding.fix.include) not in manual
        for finding in result.findings
    )
    if not fixable:
        return f"{subject}: {outcome}."
    if fixable < len(result.findings):
        share = f"{fixable:,} of them"
    else:
        share = "it" if fixable == 1 else "all of them"
    return f"{subject}: {outcome}. --fix has an edit for {share}."


def coverage_line(result: Upgrade) -> str:
    """Return one line that says how much a compiler judged, and what a check never covers."""
    if result.files_compiled is None:
        return "No compiler judged. Not checked: signatures, members, linking, behaviour."
    compiled = counted(result.files_compiled, "file")
    return f"Compiled the {compiled} that read the library. Not checked: linking, behaviour."


def edits(result: Upgrade) -> list[str]:
    """Return a line for each change that `--fix` made, with the files that it was made in."""
    files_by_change: defaultdict[str, list[str]] = defaultdict(list)
    for finding in result.fixed:
        if fix := finding.fix:
            change = f"{fix.replaces} -> {fix.include}" if fix.replaces else f"added {fix.include}"
            files_by_change[change].append(finding.file)
    return [
        f"fixed: {change} in {some_of(list(dict.fromkeys(files)))}"
        for change, files in files_by_change.items()
    ]


def manual_edits(result: Upgrade) -> list[str]:
    """Return a line for each change that `--fix` leaves to the user, with the files and reason."""
    files_by_change = defaultdict(list)
    for edit in result.manual_edits:
        action = f"replace {edit.replaces} with" if edit.replaces else "add"
        files_by_change[f"{action} {edit.directive}", edit.reason].append(edit.file)
    return [
        f"by hand: {change} in {', '.join(files)} ({reason})"
        for (change, reason), files in files_by_change.items()
    ]


def as_report(result: Upgrade, *, was_fixed: bool = False) -> FindingsReport:
    """Return a result in the form that the Markdown, GitHub and SARIF renderers take."""
    return FindingsReport(
        f"Upgrade from {result.old} to {result.new}",
        summary(result, was_fixed=was_fixed),
        result.findings,
        (*result.notes, *manual_edits(result), coverage_line(result)),
    )


def _since(finding: Finding) -> str:
    """Return a sentence that dates a finding's change, or an empty string if that is unknown."""
    if not finding.since:
        return ""
    return f"Since {finding.since}." if finding.since_is_exact else f"By {finding.since}."


def _advice(finding: Finding) -> str:
    """Return a sentence on what to do about a finding, or an empty string if there is none."""
    if finding.fix:
        return advice(finding.fix)
    if not finding.kind.startswith(("header_moved", "header_removed", "name_")):
        return ""
    is_sure = finding.verdict == "breaks"
    return "No other header fixes this." if is_sure else "Check it by hand."


def _other_places(group: Sequence[Finding], *, full: bool) -> list[str]:
    """Return the lines that count the findings of one cause, and name those after the first."""
    files = {finding.file for finding in group}
    count = f"{counted(len(group), 'place')} in {counted(len(files), 'file')}"
    places = [finding.place for finding in group[1:]]
    if full:
        return [f"{count}, also:", *places]
    return [f"{count}, also {some_of(places, _PLACES_SHOWN)}"]


def _verdict_counts(result: Upgrade) -> str:
    """Return a clause such as "2 places break, 1 at risk", or one that says that all is well."""
    counts = []
    if breaks := result.count("breaks"):
        counts.append(f"{counted(breaks, 'place')} {'breaks' if breaks == 1 else 'break'}")
    if at_risk := result.count("at_risk"):
        counts.append(f"{at_risk:,} at risk")
    if unknown := result.count("cannot_tell"):
        counts.append(f"{unknown:,} cannot be told")
    if counts:
        return ", ".join(counts)
    if not result.complete:
        return "no break found"
    if result.files_compiled is None:
        return "nothing that they reach has changed"
    return "nothing breaks"
