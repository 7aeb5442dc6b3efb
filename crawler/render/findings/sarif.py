"""Findings as a SARIF 2.1.0 log, for code scanning and editors."""

import re
from pathlib import PurePath
from urllib.parse import quote

import msgspec

from crawler.model.findings import Finding, Verdict
from crawler.release import VERSION
from crawler.render.findings.report import FindingsReport, described
from crawler.text import counted, printable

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
