"""Findings as workflow commands, which GitHub Actions shows beside the lines of a pull request."""

from crawler.model.findings import Finding, Verdict
from crawler.render.findings.report import FindingsReport, described
from crawler.text import counted, printable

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
