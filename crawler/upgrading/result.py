"""What `upgrade`, `supports` and `headers` give."""

from typing import Literal

import msgspec

from crawler.model.findings import Finding, Verdict, delimited


class ManualEdit(msgspec.Struct, frozen=True):
    """An include that mends a file, but that `--fix` cannot safely write there."""

    file: str
    include: str
    """The header, as in the finding's `fix`."""
    replaces: str | None
    reason: str

    @property
    def directive(self) -> str:
        """The line to write."""
        return f"#include {delimited(self.include)}"


class Upgrade(msgspec.Struct, frozen=True):
    """What a new version does to some files."""

    old: str
    new: str
    files_checked: int
    findings: tuple[Finding, ...]
    """Gravest first. After fixing, those that are left."""
    complete: bool = True
    """False if something went unchecked, such as a header without a listing. A note says what."""
    notes: tuple[str, ...] = ()
    fixed: tuple[Finding, ...] = ()
    """What the edits mend, by the line numbers that it had before."""
    changed_files: tuple[str, ...] = ()
    patch: str | None = None
    """The edits as a unified diff, if that was asked for."""
    manual_edits: tuple[ManualEdit, ...] = ()
    """The fixes that are left to the user, each with the reason."""
    files_compiled: int | None = None
    """How many were compiled, since they read the library. None if no compiler judged any."""
    assumed: tuple[str, ...] = ()
    """The installed headers that stood in for those that the site lacks."""

    def count(self, verdict: Verdict) -> int:
        return sum(finding.verdict == verdict for finding in self.findings)


class ReleaseSupport(msgspec.Struct, frozen=True):
    """Whether some code compiles against one release."""

    version: str
    verdict: Literal["compiles", "breaks", "cannot_tell"]
    first: Finding | None = None
    assumed: tuple[str, ...] = ()
    """The installed headers that stood in for those that the site lacks."""


class Supports(msgspec.Struct, frozen=True):
    """The releases against which some code compiles."""

    rows: tuple[ReleaseSupport, ...]
    """Oldest first."""
    oldest: str | None
    newest: str | None
    """The ends of the newest unbroken run of releases that compile."""
    notes: tuple[str, ...] = ()


class Headers(msgspec.Struct, frozen=True):
    """A release's headers, as they were written to a folder."""

    version: str
    files: tuple[str, ...]
    """Their paths below the folder."""
    include_dirs: tuple[str, ...]
    missing: tuple[str, ...]
    """The library's own headers that it includes, and that the site does not give."""
    complete: bool = True
    """False if a listed header could not be written as the site has it. A note says which."""
    notes: tuple[str, ...] = ()
