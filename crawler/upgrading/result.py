"""The values that `upgrade`, `supports` and `headers` return."""

from typing import Literal

import msgspec

from crawler.model.findings import Finding, Verdict, delimited


class ManualEdit(msgspec.Struct, frozen=True):
    """An include that would fix a file, but that `--fix` cannot safely write there."""

    file: str
    include: str
    """The header, as in the finding's `fix`."""
    replaces: str | None
    """The spelling of the include to replace, or None if the include is to be added."""
    reason: str
    """Why the edit is left to the user."""

    @property
    def directive(self) -> str:
        """The `#include` line to write."""
        return f"#include {delimited(self.include)}"


class Upgrade(msgspec.Struct, frozen=True):
    """The result of checking the user's files against a new version of a library."""

    old: str
    new: str
    files_checked: int
    findings: tuple[Finding, ...]
    """The findings, gravest first. After `fix`, only the findings that remain."""
    complete: bool = True
    """False if something went unchecked, such as a header without a listing. A note says what."""
    notes: tuple[str, ...] = ()
    fixed: tuple[Finding, ...] = ()
    """The findings that the edits fix, with their line numbers from before the edits."""
    changed_files: tuple[str, ...] = ()
    """The files that `fix` has edited, or that the patch edits."""
    patch: str | None = None
    """The edits as a unified diff, if that was asked for."""
    manual_edits: tuple[ManualEdit, ...] = ()
    """The fixes that are left to the user, each with the reason."""
    files_compiled: int | None = None
    """How many files read the library and were compiled. None if no compiler judged any file."""
    assumed: tuple[str, ...] = ()
    """The installed headers that the site lacks, and that were assumed to be harmless."""

    def count(self, verdict: Verdict) -> int:
        """Return how many findings have a verdict."""
        return sum(finding.verdict == verdict for finding in self.findings)


class ReleaseSupport(msgspec.Struct, frozen=True):
    """Whether some code compiles against one release."""

    version: str
    verdict: Literal["compiles", "breaks", "cannot_tell"]
    first: Finding | None = None
    """The first of the gravest findings, if a finding keeps the code from passing."""
    assumed: tuple[str, ...] = ()
    """The installed headers that the site lacks, and that were assumed to be harmless."""


class Supports(msgspec.Struct, frozen=True):
    """The releases against which some code compiles."""

    rows: tuple[ReleaseSupport, ...]
    """A row for each release, oldest first."""
    oldest: str | None
    """The start of the newest unbroken run of releases that compile. None if none compiles."""
    newest: str | None
    """The newest release that compiles, or None if none does."""
    notes: tuple[str, ...] = ()


class Headers(msgspec.Struct, frozen=True):
    """A release's headers, as they were written to a folder."""

    version: str
    files: tuple[str, ...]
    """The headers' paths below the folder."""
    include_dirs: tuple[str, ...]
    """The folders to give a compiler with `-I`."""
    missing: tuple[str, ...]
    """The library's own headers that it includes, and that the site does not give."""
    complete: bool = True
    """False if a listed header could not be written as the site has it. A note says which."""
    notes: tuple[str, ...] = ()
