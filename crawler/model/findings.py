"""Findings: the problems that `check` and `upgrade` report, each at a place in a file."""

from typing import Literal, get_args

import msgspec

Verdict = Literal["breaks", "at_risk", "cannot_tell"]
"""`breaks` is certain, `at_risk` a warning or suspicion, and `cannot_tell` a lack of evidence."""
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""All verdicts, the most severe first."""


class Fix(msgspec.Struct, frozen=True):
    """An include to add, or to put in the place of another."""

    include: str
    replaces: str | None = None
    works_with_old: bool = False
    """Whether the fixed code still compiles with the old release."""


class CodeChange(msgspec.Struct, frozen=True):
    """Some lines of a library's header in the old and the new release. Either may be empty."""

    file: str
    old: str
    new: str
    hint: str | None = None
    """The old declaration's deprecation message."""
    url: str | None = None
    """The header's page in the new release's docs."""


class Finding(msgspec.Struct, frozen=True):
    """One problem at one place."""

    file: str
    line: int | None
    verdict: Verdict
    kind: str
    """For `upgrade`, a code such as `header_moved`. For `check`, the rule's name."""
    name: str
    """The header or the C++ name that the finding is about."""
    since: str | None
    """The first release that has the problem, if that is known."""
    message: str
    fix: Fix | None = None
    change: CodeChange | None = None
    """The library's changed lines behind a compiler error, if they could be found."""
    since_is_exact: bool = True
    """False if a release before `since` was not read, so that the problem may be older."""

    @property
    def cause(self) -> object:
        """A key that is equal for the findings that a report groups into one entry.

        One change to the library can give many different compiler messages, so a finding with a
        `change` is grouped by the change and not by its message.
        """
        if self.change:
            return self.verdict, self.kind, self.change
        return self.verdict, self.kind, self.message, self.fix, self.since

    @property
    def place(self) -> str:
        """`file:line`, or the file alone if the line is unknown."""
        return self.file if self.line is None else f"{self.file}:{self.line}"


def delimited(header: str) -> str:
    """Put a header's name in angle brackets, or in quotes if it is relative, as `"../a.h"` is."""
    return f'"{header}"' if header.startswith(".") else f"<{header}>"
