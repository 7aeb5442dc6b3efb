"""The outcome of checking code against an upgrade."""

import msgspec

from crawler.model.findings import Finding, Verdict
from crawler.upgrading.edits.manual import ManualEdit


class Upgrade(msgspec.Struct, frozen=True):
    """What a new version does to some files. Signatures, members and behaviour are not checked."""

    old: str
    new: str
    files_checked: int
    findings: tuple[Finding, ...]
    """Gravest first. After fixing, those that are left."""
    complete: bool = True
    """False if names went unchecked, because a header that the files reach has no listing."""
    notes: tuple[str, ...] = ()
    fixed: tuple[Finding, ...] = ()
    """What the edits mend, by the line numbers that it had before."""
    changed_files: tuple[str, ...] = ()
    patch: str | None = None
    """The edits as a unified diff, if that was asked for."""
    manual_edits: tuple[ManualEdit, ...] = ()
    """The fixes that are left to the user, each with the reason."""

    def count(self, verdict: Verdict) -> int:
        return sum(finding.verdict == verdict for finding in self.findings)
