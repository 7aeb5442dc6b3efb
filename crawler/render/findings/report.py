"""What every format is made from."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.model.findings import VERDICTS, Finding


class FindingsReport(NamedTuple):
    """Findings and the words around them. All of it is plain text, which each format escapes."""

    title: str
    summary: str
    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    def gravest_first(self) -> list[Finding]:
        return sorted(self.findings, key=lambda finding: VERDICTS.index(finding.verdict))


def described(finding: Finding) -> str:
    """The message, with the release that brought the problem and the fix."""
    sentences = [finding.message.removesuffix(".")]
    if finding.since:
        sentences.append(f"Since {finding.since}")
    if fix := finding.fix:
        instead = f" instead of {fix.replaces}" if fix.replaces else ""
        both = ", which works with both versions" if fix.works_with_old else ""
        sentences.append(f"Fix: include {fix.include}{instead}{both}")
    return ". ".join(sentences) + "."
