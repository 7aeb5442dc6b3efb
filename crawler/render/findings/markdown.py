"""Findings as Markdown that fits in a GitHub comment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from crawler.model.findings import VERDICTS, Finding, Verdict
from crawler.render.findings.report import FindingsReport, described
from crawler.render.markdown import COMMENT_LIMIT, code, prose
from crawler.text import counted

_HEADINGS: dict[Verdict, str] = {
    "breaks": "Breaks",
    "at_risk": "At risk",
    "cannot_tell": "Cannot tell",
}
_PLACES_PER_CAUSE = 5
_LONGEST_TEXT = 1_000
_MOST_NOTES = 10
_ROOM_FOR_OMISSIONS = 200


class _Entry(NamedTuple):
    """One cause with its places, under the heading of its verdict and kind."""

    heading: str
    text: str
    findings: int


def as_markdown(report: FindingsReport) -> str:
    opening = f"## {_clipped(report.title)}\n\n{_clipped(report.summary)}\n"
    closing = "".join(f"\n{_clipped(note)}\n" for note in report.notes[:_MOST_NOTES])
    room = COMMENT_LIMIT - _size(opening + closing) - _ROOM_FOR_OMISSIONS
    sections: dict[str, str] = {}
    shown = 0
    for entry in _by_priority(report.findings):
        text = entry.text if entry.heading in sections else entry.heading + entry.text
        room -= _size(text)
        if room < 0:
            break
        sections[entry.heading] = sections.get(entry.heading, "") + text
        shown += entry.findings
    omissions = _omissions(len(report.findings) - shown, len(report.notes[_MOST_NOTES:]))
    return opening + "".join(sections.values()) + omissions + closing


def _by_priority(findings: Sequence[Finding]) -> Iterator[_Entry]:
    """Gravest first. The kinds take turns, so that a common one does not crowd out the rest."""
    for verdict in VERDICTS:
        kinds: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            if finding.verdict == verdict:
                kinds[finding.kind].append(finding)
        for turn in zip_longest(*map(_entries, kinds.values())):
            yield from filter(None, turn)


def _entries(alike: Sequence[Finding]) -> Iterator[_Entry]:
    heading = f"\n### {_HEADINGS[alike[0].verdict]}: {_clipped(alike[0].kind)}\n\n"
    causes: defaultdict[str, list[str]] = defaultdict(list)
    for finding in alike:
        causes[described(finding)].append(finding.place)
    for cause, places in causes.items():
        named = ", ".join(map(code, places[:_PLACES_PER_CAUSE]))
        if len(places) > _PLACES_PER_CAUSE:
            named += f" and {counted(len(places) - _PLACES_PER_CAUSE, 'more place')}"
        yield _Entry(heading, f"- {named}: {_clipped(cause)}\n", len(places))


def _omissions(findings: int, notes: int) -> str:
    parts = [counted(n, noun) for n, noun in ((findings, "finding"), (notes, "note")) if n]
    if not parts:
        return ""
    return f"\nLeft out to fit a comment: {' and '.join(parts)}. `--format json` gives all.\n"


def _clipped(text: str) -> str:
    return prose(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} (cut short)")


def _size(text: str) -> int:
    """In bytes, which is no less than any count of characters."""
    return len(text.encode())
