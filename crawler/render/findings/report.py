"""What every format is made from."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from crawler.model.findings import VERDICTS, CodeChange, Finding, Fix, delimited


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
