"""Findings as workflow commands, which GitHub Actions shows beside the lines of a pull request."""

from crawler.model.findings import Finding, Verdict
from crawler.render.findings.report import FindingsReport, described
from crawler.text import printable

_COMMANDS: dict[Verdict, str] = {"breaks": "error", "at_risk": "warning", "cannot_tell": "notice"}
# The escapes that the runner undoes: see ActionCommand.cs in actions/runner.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_annotations(report: FindingsReport) -> str:
    lines = [_annotation(finding) for finding in report.gravest_first()]
    lines += [_command("notice", {"title": report.title}, note) for note in report.notes]
    return "".join(lines)


def _annotation(finding: Finding) -> str:
    line = {} if finding.line is None else {"line": str(finding.line)}
    properties = {"file": finding.file, **line, "title": finding.kind}
    return _command(_COMMANDS[finding.verdict], properties, described(finding))


def _command(name: str, properties: dict[str, str], message: str) -> str:
    pairs = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    return printable(f"::{name} {pairs}::{message.translate(_IN_MESSAGE)}\n")
