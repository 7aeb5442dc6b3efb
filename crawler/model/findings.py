"""What `check` and `upgrade` have to say about a place in a file."""

from typing import Literal, get_args

import msgspec

Verdict = Literal["breaks", "at_risk", "cannot_tell"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Gravest first."""


def delimited(header: str) -> str:
    """`<lib/a.h>`; but `"../a.h"`, which is only found from the folder of its includer."""
    return f'"{header}"' if header.startswith(".") else f"<{header}>"


class Fix(msgspec.Struct, frozen=True):
    """The include to add, or to put in the place of another."""

    include: str
    replaces: str | None = None
    works_with_old: bool = False


class CodeChange(msgspec.Struct, frozen=True):
    """Some lines of a library's header, as they were and as they are. Either may be empty."""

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
    """The header or the C++ name that it is about."""
    since: str | None
    """The first release that has it, where that is known."""
    message: str
    fix: Fix | None = None
    change: CodeChange | None = None
    """The library's changed lines that a compiler's error concerns, where they can be found."""
    since_is_exact: bool = True
    """False if a release before `since` was not read, so that it may have come earlier."""

    @property
    def cause(self) -> object:
        """Equal for findings that a report tells as one. A change may give errors in many words."""
        if self.change:
            return self.verdict, self.kind, self.change
        return self.verdict, self.kind, self.message, self.fix, self.since

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"
