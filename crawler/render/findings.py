"""The findings of `check` and `upgrade` as Markdown, as GitHub annotations and as SARIF."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from crawler.model.findings import VERDICTS, CodeChange, Finding, Fix, Verdict, delimited
from crawler.release import VERSION
from crawler.render.markdown import COMMENT_LIMIT, code, fenced, prose
from crawler.text import counted, printable


class FindingsReport(NamedTuple):
    """Findings and the words around them. All of it is plain text, which each format escapes."""

    title: str
    summary: str
    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    def gravest_first(self) -> list[Finding]:
        """By verdict. Within one, what no include can mend comes first."""
        return sorted(self.findings, key=lambda f: (VERDICTS.index(f.verdict), f.fix is not None))

    def causes_first(self) -> list[Finding]:
        """As `gravest_first`, but every cause comes once before any comes twice.

        The kinds take turns too, so that a shortened list is not all of one kind.
        """
        echoes: Counter[object] = Counter()
        turns: Counter[object] = Counter()

        def rank(finding: Finding) -> tuple[int, int, bool, bool, int]:
            echoes[cause := finding.cause] += 1
            turns[kind := (finding.verdict, finding.kind, echoes[cause])] += 1
            verdict, turn = VERDICTS.index(finding.verdict), turns[kind]
            return verdict, echoes[cause], turn > 1, finding.fix is not None, turn

        return sorted(self.gravest_first(), key=rank)


def statement(finding: Finding) -> str:
    """The message, with the release that brought the problem."""
    when = "Since" if finding.since_is_exact else "By"
    since = f" {when} {finding.since}." if finding.since else ""
    return f"{finding.message.removesuffix('.')}.{since}"


def advice_words(fix: Fix) -> str:
    instead = f" in place of {delimited(fix.replaces)}" if fix.replaces else ""
    return f"Fix{instead}{', which works with both versions' * fix.works_with_old}:"


def include_line(fix: Fix) -> str:
    return f"#include {delimited(fix.include)}"


def advice(fix: Fix) -> str:
    """It ends in the line to paste."""
    return f"{advice_words(fix)} {include_line(fix)}"


def changed_lines(change: CodeChange) -> list[str]:
    sides = (("-", change.old), ("+", change.new))
    return [f"{sign} {line}" for sign, text in sides if text for line in text.split("\n")]


def described_change(change: CodeChange) -> list[str]:
    return [f"Changed in {change.file}:", *changed_lines(change), *change_remarks(change)]


def change_remarks(change: CodeChange) -> list[str]:
    remarks = {"It was deprecated": change.hint, "Docs": change.url}
    return [f"{label}: {text}" for label, text in remarks.items() if text]


def described(finding: Finding) -> str:
    """All of a finding as plain text. The library's changed code is on lines of its own."""
    lines = [f"{statement(finding)} {advice(finding.fix)}" if finding.fix else statement(finding)]
    if change := finding.change:
        lines += described_change(change)
    return "\n".join(lines)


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


_COMMANDS: dict[Verdict, str] = {"breaks": "error", "at_risk": "warning", "cannot_tell": "notice"}
_MOST_PER_LEVEL = 10
_LONGEST_MESSAGE = 4_000
"""The runner cuts a message off at 4,096 characters."""
# The escapes that the runner undoes: see ActionCommand.cs in actions/runner.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_annotations(report: FindingsReport) -> str:
    """GitHub drops all but the first ten of each level, so the rest is counted in a notice."""
    findings, lines, notes = report.causes_first(), list[str](), list(report.notes)
    for verdict, level in _COMMANDS.items():
        alike = [finding for finding in findings if finding.verdict == verdict]
        is_full = level == "notice" and (notes or len(alike) > _MOST_PER_LEVEL)
        room = _MOST_PER_LEVEL - bool(is_full)
        lines += map(_annotation, alike[:room])
        if rest := len(alike[room:]):
            notes.insert(
                len(notes) - len(report.notes),
                f"{counted(rest, f'more {level}')} of {len(alike):,} are not annotated, as GitHub "
                f"shows {_MOST_PER_LEVEL} a step. --format markdown or sarif has room for them.",
            )
    if notes:
        lines.append(_command("notice", {"title": report.title}, "\n".join(notes)))
    return "".join(lines)


def _annotation(finding: Finding) -> str:
    line = {} if finding.line is None else {"line": str(finding.line)}
    properties = {"file": finding.file, **line, "title": finding.kind}
    return _command(_COMMANDS[finding.verdict], properties, described(finding))


def _command(name: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[:_LONGEST_MESSAGE]} (cut short)"
    return printable(f"::{name} {pairs}::{message.translate(_IN_MESSAGE)}\n")


_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS: dict[Verdict, str] = {"breaks": "error", "at_risk": "warning", "cannot_tell": "note"}
_MOST_RESULTS = 25_000
# What each kind of `upgrade`'s findings means, and what to do about it.
_KINDS = {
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
_RULE_OF_THE_USER = (
    "The library's includes break the rule {}, or its site cannot show that they keep it.",
    "Change the include that the message names. To accept it, run crawl check with "
    "--baseline FILE --update-baseline.",
)


def as_sarif(report: FindingsReport) -> str:
    findings, notes = report.gravest_first(), list(report.notes)
    if rest := len(findings[_MOST_RESULTS:]):
        findings = report.causes_first()[:_MOST_RESULTS]
        notes.append(f"{counted(rest, 'more result')} left out: GitHub refuses a longer log.")
    rules = [_rule(kind) for kind in dict.fromkeys(finding.kind for finding in findings)]
    notifications = [{"level": "note", "message": _message(note)} for note in notes]
    run = {
        "tool": {"driver": {"name": "doxycrawl", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding) for finding in findings],
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log)).decode() + "\n"


def _rule(kind: str) -> dict[str, object]:
    """GitHub's code scanning requires all three texts."""
    meaning, help_ = _KINDS.get(kind, _RULE_OF_THE_USER)
    return {
        "id": printable(kind),
        "shortDescription": _message(kind),
        "fullDescription": _message(meaning.format(kind)),
        "help": _message(help_),
    }


def _result(finding: Finding) -> dict[str, object]:
    # GitHub's code scanning needs a line, so a finding about a whole file stands on its first.
    location = {
        "artifactLocation": {"uri": _uri(finding.file)},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": printable(finding.kind),
        "level": _LEVELS[finding.verdict],
        "message": _message(described(finding)),
        "locations": [{"physicalLocation": location}],
    }


def _uri(file: str) -> str:
    path = PurePath(file)
    reference = quote(path.as_posix(), errors="surrogateescape")
    return f"file:///{reference.lstrip('/')}" if path.is_absolute() else reference


def _message(text: str) -> dict[str, str]:
    """Even plain text has placeholders (section 3.11.5) and links (section 3.11.6)."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


RENDERERS: dict[str, Callable[[FindingsReport], str]] = {
    "markdown": as_markdown,
    "github": as_annotations,
    "sarif": as_sarif,
}
FORMATS = ("text", "json", *RENDERERS)
"""The values of `--format`. Each command writes its own text and JSON."""
