"""Findings as a SARIF 2.1.0 log, for code scanning and editors."""

import re
from pathlib import PurePath
from urllib.parse import quote

import msgspec

from crawler.model.findings import Finding, Verdict
from crawler.release import VERSION
from crawler.render.findings.report import FindingsReport, described
from crawler.text import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS: dict[Verdict, str] = {"breaks": "error", "at_risk": "warning", "cannot_tell": "note"}


def as_sarif(report: FindingsReport) -> str:
    findings = report.gravest_first()
    kinds = dict.fromkeys(finding.kind for finding in findings)
    rules = [{"id": printable(kind), "shortDescription": _message(kind)} for kind in kinds]
    notes = [{"level": "note", "message": _message(note)} for note in report.notes]
    run = {
        "tool": {"driver": {"name": "doxycrawl", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding) for finding in findings],
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log)).decode() + "\n"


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
