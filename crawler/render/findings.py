"""Writes the findings of `check` and `upgrade` as Markdown, as GitHub annotations and as SARIF.

The wording that all formats share comes first, then each format's writer with its helpers, and
last `RENDERERS`, which lists the writers. Each command writes its own text and JSON.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from crawler.model.findings import VERDICTS, CodeChange, Finding, Fix, Verdict, delimited
from crawler.release import VERSION
from crawler.render.markdown import COMMENT_LIMIT, MOST_NOTES, NOTE_SIZE, code, code_block, prose
from crawler.text import counted, printable

_MARKDOWN_HEADINGS = {"breaks": "Breaks", "at_risk": "At risk", "cannot_tell": "Cannot tell"}
_PLACES_PER_CAUSE = 5
_LONGEST_MARKDOWN_TEXT = 1_000

_ANNOTATION_LEVELS = {"breaks": "error", "at_risk": "warning", "cannot_tell": "notice"}
_ANNOTATIONS_PER_LEVEL = 10  # GitHub drops any more in one step.
_LONGEST_ANNOTATION = 4_000  # The runner cuts a message off at 4,096 characters.
# The escapes that the runner undoes: see ActionCommand.cs in actions/runner.
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_SARIF_LEVELS: dict[Verdict, str] = {"breaks": "error", "at_risk": "warning", "cannot_tell": "note"}
_MOST_SARIF_RESULTS = 25_000
# For each kind of finding of `upgrade`: what it means, and what to do about it.
_SARIF_HELP = {
    "header_removed": (
        "The code includes a header that the new release no longer has.",
        "Include the header that the message names, or stop using what this one declared.",
    ),
    "header_moved": (
        "The code includes a header that has another path in the new release.",
        "Replace the include as the message says, or run crawl upgrade with --fix.",
    ),
    "header_deprecated": (
        "The code includes a header that now warns against being included.",
        "Include the header that its warning names.",
    ),
    "name_not_included": (
        "The code uses a name that its includes no longer provide.",
        "Add the include that the message gives, or run crawl upgrade with --fix.",
    ),
    "name_removed": (
        "The code uses a name that no header of the new release declares.",
        "Use what replaces it. crawl where NAME --code shows its last declaration.",
    ),
    "external_lost": (
        "The code relies on a standard or foreign header that the library no longer brings in.",
        "Include that header yourself, or run crawl upgrade with --fix.",
    ),
    "compile_error": (
        "The code compiles with the old release's headers, and not with the new one's.",
        "Adapt it to the library's changed lines. crawl diff OLD NEW --code shows them all.",
    ),
}
_SARIF_HELP_FOR_RULES = (
    "The library's includes break the rule {}, or its site cannot show that they keep it.",
    "Change the include that the message names. To accept it, run crawl check with "
    "--baseline FILE --update-baseline.",
)


class FindingsReport(NamedTuple):
    """Findings and the words around them. All of it is plain text, which each format escapes."""

    title: str
    summary: str
    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    def gravest_first(self) -> list[Finding]:
        """Sort the findings by verdict. Within a verdict, findings without a fix come first."""
        return sorted(self.findings, key=lambda f: (VERDICTS.index(f.verdict), f.fix is not None))

    def causes_first(self) -> list[Finding]:
        """Sort the findings by verdict, and list every cause once before any is repeated.

        The kinds of finding take turns too, so that a shortened list is not all of one kind.
        """
        seen_of_cause: Counter[object] = Counter()
        seen_of_kind: Counter[object] = Counter()

        def rank(finding: Finding) -> tuple[int, int, bool, bool, int]:
            seen_of_cause[finding.cause] += 1
            repeat = seen_of_cause[finding.cause]
            seen_of_kind[finding.verdict, finding.kind, repeat] += 1
            turn = seen_of_kind[finding.verdict, finding.kind, repeat]
            return VERDICTS.index(finding.verdict), repeat, turn > 1, finding.fix is not None, turn

        return sorted(self.gravest_first(), key=rank)


def advice(fix: Fix) -> str:
    """Word a fix. The `#include` line comes last, so that it is easy to copy."""
    return f"{_fix_label(fix)} #include {delimited(fix.include)}"


def describe_change(change: CodeChange) -> list[str]:
    """Return the lines that show a change to the library's code as plain text."""
    return [f"Changed in {change.file}:", *_diff_lines(change), *_change_remarks(change)]


def _plain_text(finding: Finding) -> str:
    text = _dated_message(finding)
    if finding.fix:
        text += f" {advice(finding.fix)}"
    return "\n".join([text, *describe_change(finding.change)]) if finding.change else text


def _dated_message(finding: Finding) -> str:
    """Return a finding's message, followed by the release that brought the problem."""
    when = "Since" if finding.since_is_exact else "By"
    since = f" {when} {finding.since}." if finding.since else ""
    return f"{finding.message.removesuffix('.')}.{since}"


def _fix_label(fix: Fix) -> str:
    instead = f" in place of {delimited(fix.replaces)}" if fix.replaces else ""
    compatible = ", which works with both versions" if fix.works_with_old else ""
    return f"Fix{instead}{compatible}:"


def _diff_lines(change: CodeChange) -> list[str]:
    sides = (("-", change.old), ("+", change.new))
    return [f"{sign} {line}" for sign, text in sides if text for line in text.split("\n")]


def _change_remarks(change: CodeChange) -> list[str]:
    remarks = {"It was deprecated": change.hint, "Docs": change.url}
    return [f"{label}: {text}" for label, text in remarks.items() if text]


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} (cut short)"


def _as_markdown(report: FindingsReport) -> str:
    """List each cause under a heading for its verdict and kind, until a GitHub comment is full."""
    opening = f"## {_short_prose(report.title)}\n\n{_short_prose(report.summary)}\n"
    closing = "".join(f"\n{_short_prose(note)}\n" for note in report.notes[:MOST_NOTES])
    room = COMMENT_LIMIT - len((opening + closing).encode()) - NOTE_SIZE
    by_cause: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in report.causes_first():
        by_cause[finding.cause].append(finding)
    sections: dict[str, str] = {}
    shown = 0
    for findings in by_cause.values():
        verdict, kind = findings[0].verdict, findings[0].kind
        heading = f"\n### {_MARKDOWN_HEADINGS[verdict]}: {_short_prose(kind)}\n\n"
        item = _markdown_item(findings)
        text = item if heading in sections else heading + item
        room -= len(text.encode())
        if room < 0:
            break
        sections[heading] = sections.get(heading, "") + text
        shown += len(findings)
    omissions = _omission_note(len(report.findings) - shown, len(report.notes[MOST_NOTES:]))
    return opening + "".join(sections.values()) + omissions + closing


def _markdown_item(findings: Sequence[Finding]) -> str:
    """Return one list item for findings that share a cause: their places, then the message."""
    places = ", ".join(code(finding.place) for finding in findings[:_PLACES_PER_CAUSE])
    if len(findings) > _PLACES_PER_CAUSE:
        places += f" and {counted(len(findings) - _PLACES_PER_CAUSE, 'more place')}"
    text = f"- {places}: {_short_prose(_dated_message(findings[0]))}"
    if fix := findings[0].fix:
        text += f" {_short_prose(_fix_label(fix))} " + code(f"#include {delimited(fix.include)}")
    if change := findings[0].change:
        lines = "\n".join(line[:_LONGEST_MARKDOWN_TEXT] for line in _diff_lines(change))
        block = f"Changed in {code(change.file)}:\n\n{code_block(lines, 'diff')}"
        block += "".join(f"\n{_short_prose(remark)}\n" for remark in _change_remarks(change))
        return f"{text}\n\n" + "".join(f"  {line}\n" for line in block.split("\n")[:-1])
    return f"{text}\n"


def _omission_note(findings: int, notes: int) -> str:
    parts = [counted(n, noun) for n, noun in ((findings, "finding"), (notes, "note")) if n]
    if not parts:
        return ""
    return f"\nLeft out to fit a comment: {' and '.join(parts)}. `--format json` gives all.\n"


def _short_prose(text: str) -> str:
    return prose(_clip(text, _LONGEST_MARKDOWN_TEXT))


def _as_annotations(report: FindingsReport) -> str:
    """Annotate as many findings as GitHub shows, and count the others in a closing notice."""
    findings = report.causes_first()
    lines: list[str] = []
    omissions: list[str] = []
    for verdict, level in _ANNOTATION_LEVELS.items():
        of_level = [finding for finding in findings if finding.verdict == verdict]
        room = _ANNOTATIONS_PER_LEVEL
        if level == "notice" and (omissions or report.notes or len(of_level) > room):
            room -= 1  # The closing notice takes the last place.
        for finding in of_level[:room]:
            line = {} if finding.line is None else {"line": str(finding.line)}
            properties = {"file": finding.file, **line, "title": finding.kind}
            lines.append(_workflow_command(level, properties, _plain_text(finding)))
        if len(of_level) > room:
            omissions.append(
                f"{counted(len(of_level) - room, f'more {level}')} of {len(of_level):,} are not "
                f"annotated, as GitHub shows {_ANNOTATIONS_PER_LEVEL} a step. "
                "--format markdown or sarif has room for them."
            )
    if notes := [*omissions, *report.notes]:
        lines.append(_workflow_command("notice", {"title": report.title}, "\n".join(notes)))
    return "".join(lines)


def _workflow_command(level: str, properties: dict[str, str], message: str) -> str:
    pairs = (f"{key}={value.translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    message = _clip(message, _LONGEST_ANNOTATION).translate(_MESSAGE_ESCAPES)
    return printable(f"::{level} {','.join(pairs)}::{message}\n")


def _as_sarif(report: FindingsReport) -> str:
    findings, notes = report.gravest_first(), list(report.notes)
    if omitted := len(findings[_MOST_SARIF_RESULTS:]):
        findings = report.causes_first()[:_MOST_SARIF_RESULTS]
        notes.append(f"{counted(omitted, 'more result')} left out: GitHub refuses a longer log.")
    rules = [_sarif_rule(kind) for kind in dict.fromkeys(finding.kind for finding in findings)]
    notifications = [{"level": "note", "message": _sarif_text(note)} for note in notes]
    run = {
        "tool": {"driver": {"name": "doxycrawl", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_sarif_result(finding) for finding in findings],
    }
    log = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log)).decode() + "\n"


def _sarif_rule(kind: str) -> dict[str, object]:
    """Describe a kind of finding. GitHub's code scanning requires all three texts."""
    meaning, remedy = _SARIF_HELP.get(kind, _SARIF_HELP_FOR_RULES)
    return {
        "id": printable(kind),
        "shortDescription": _sarif_text(kind),
        "fullDescription": _sarif_text(meaning.format(kind)),
        "help": _sarif_text(remedy),
    }


def _sarif_result(finding: Finding) -> dict[str, object]:
    # GitHub's code scanning needs a line, so a finding about a whole file gets line 1.
    location = {
        "artifactLocation": {"uri": _uri(finding.file)},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": printable(finding.kind),
        "level": _SARIF_LEVELS[finding.verdict],
        "message": _sarif_text(_plain_text(finding)),
        "locations": [{"physicalLocation": location}],
    }


def _uri(file: str) -> str:
    path = PurePath(file)
    reference = quote(path.as_posix(), errors="surrogateescape")
    return f"file:///{reference.lstrip('/')}" if path.is_absolute() else reference


def _sarif_text(text: str) -> dict[str, str]:
    """Return a message, with SARIF's placeholders (3.11.5) and links (3.11.6) escaped."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


RENDERERS: dict[str, Callable[[FindingsReport], str]] = {
    "markdown": _as_markdown,
    "github": _as_annotations,
    "sarif": _as_sarif,
}
