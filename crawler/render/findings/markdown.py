"""Findings as Markdown that fits in a GitHub comment."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from crawler.model.findings import Finding, Verdict
from crawler.render.findings.report import (
    FindingsReport,
    advice_words,
    change_remarks,
    changed_lines,
    include_line,
    statement,
)
from crawler.render.markdown import COMMENT_LIMIT, code, fenced, prose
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
    for entry in _entries(report):
        text = entry.text if entry.heading in sections else entry.heading + entry.text
        room -= _size(text)
        if room < 0:
            break
        sections[entry.heading] = sections.get(entry.heading, "") + text
        shown += entry.findings
    omissions = _omissions(len(report.findings) - shown, len(report.notes[_MOST_NOTES:]))
    return opening + "".join(sections.values()) + omissions + closing


def _entries(report: FindingsReport) -> Iterator[_Entry]:
    causes: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in report.causes_first():
        causes[finding.cause].append(finding)
    for alike in causes.values():
        verdict, kind = alike[0].verdict, alike[0].kind
        named = ", ".join(code(finding.place) for finding in alike[:_PLACES_PER_CAUSE])
        if len(alike) > _PLACES_PER_CAUSE:
            named += f" and {counted(len(alike) - _PLACES_PER_CAUSE, 'more place')}"
        heading = f"\n### {_HEADINGS[verdict]}: {_clipped(kind)}\n\n"
        yield _Entry(heading, f"- {named}: {_worded(alike[0])}", len(alike))


def _worded(finding: Finding) -> str:
    text = _clipped(statement(finding))
    if fix := finding.fix:
        text += f" {_clipped(advice_words(fix))} {code(include_line(fix))}"
    if change := finding.change:
        lines = "\n".join(line[:_LONGEST_TEXT] for line in changed_lines(change))
        block = f"Changed in {code(change.file)}:\n\n{fenced(lines, 'diff')}"
        block += "".join(f"\n{_clipped(remark)}\n" for remark in change_remarks(change))
        return f"{text}\n\n" + "".join(f"  {line}\n" for line in block.split("\n")[:-1])
    return f"{text}\n"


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
