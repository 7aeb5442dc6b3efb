"""What checking one rule gives: violations and doubts, and their entries in a baseline."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import msgspec

from crawler.analysis.graph.doubts import Doubt, DoubtKind


class Accepted(
    msgspec.Struct,
    frozen=True,
    order=True,
    omit_defaults=True,
    rename={"source": "from", "target": "to"},
):
    """One entry of a baseline: a violation or a doubt that no longer fails the check."""

    rule: str
    source: str
    target: str
    """The included header, a lost name, or for a budget the unit: `files` or `lines`."""
    size: int = 0
    """For a budget: the file may stay this large, but not grow."""
    undetermined: bool = False
    """Whether the entry accepts a doubt. It then accepts no violation that comes of that doubt."""


class Violation(msgspec.Struct, frozen=True, omit_defaults=True):
    """A chain of includes that breaks a rule, or a single file that does."""

    rule: str
    chain: tuple[str, ...]
    line: int | None = None
    """The line of the chain's first include, if its file's listing was read."""
    kind: Literal["chain", "files", "lines", "header", "name"] = "chain"
    """`chain`; or for a single file: over its budget, a header that is gone, or a lost name."""
    size: int | None = None
    """For a budget: the file's number of files or lines, which is over `limit`."""
    limit: int | None = None
    name: str | None = None
    """The name that the header no longer provides."""
    now_in: str | None = None
    """Where the header or the name went."""
    cause: tuple[str, ...] = ()
    """For a name: the header that declared it, or both ends of the include that was dropped."""
    fix: str | None = None
    """For a name: the include that would bring it back."""

    @property
    def entries(self) -> set[Accepted]:
        """The baseline entries that together accept this violation.

        A cycle is recorded by each of its includes, any other chain by its two ends, and a budget
        with its size. A header is recorded with its lost name or, if it is gone, with itself.
        """
        first, last = self.chain[0], self.chain[-1]
        if self.size is not None:
            return {Accepted(self.rule, first, self.kind, self.size)}
        if self.kind == "chain" and first == last:
            return {Accepted(self.rule, *pair) for pair in pairwise(self.chain)}
        return {Accepted(self.rule, first, self.name or last)}


class Undetermined(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that the site does not show, and that could hide a violation.

    It is a `Doubt`, or a file whose listing is needed and was not read, or a name that `file` may
    no longer provide.
    """

    rule: str
    kind: DoubtKind | Literal["no_listing", "name"]
    file: str
    name: str | None = None
    line: int | None = None
    condition: str | None = None
    candidates: tuple[str, ...] = ()
    reason: str | None = None
    """For a name: why the site cannot tell."""

    @classmethod
    def of(cls, rule: str, doubt: Doubt) -> "Undetermined":
        return cls(rule, **msgspec.structs.asdict(doubt))

    @property
    def entry(self) -> Accepted | None:
        """The baseline entry that accepts this doubt.

        None if another crawl could settle the doubt, since such a doubt cannot be accepted.
        """
        if self.kind in ("unsettled", "unread", "no_listing"):
            return None
        return Accepted(self.rule, self.file, self.name or self.file, undetermined=True)


class SharedCause(msgspec.Struct, frozen=True):
    """The violations of a `keeps-providing` rule that one edit caused."""

    first: Violation
    names: tuple[str, ...]
    headers: tuple[str, ...]
    violations: int
    """The number of violations, of which `first` is one."""


@dataclass(frozen=True)
class Violations:
    """A rule's violations. There can be millions, so each is made only when it is asked for."""

    count: int
    items: Iterable[Violation]

    @classmethod
    def of(cls, items: Sequence[Violation]) -> "Violations":
        return cls(len(items), items)


@dataclass(frozen=True)
class Outcome:
    """What a checker returns for one rule, given that rule's entries of the baseline."""

    new: Violations
    """The violations that the baseline does not accept."""
    accepted: Violations
    stale: Set[Accepted]
    """The baseline entries that match no violation."""
    undetermined: Sequence[Undetermined]
    """Whatever could hide a violation. A doubt that cannot change the result is left out."""
    unread: Set[str] = frozenset()
    """The files whose external includes were not read, if that gives only a note and no doubt."""
    causes: Sequence[SharedCause] = ()


def split_by_baseline(
    violations: Sequence[Violation], baseline: Set[Accepted]
) -> tuple[Violations, Violations, set[Accepted]]:
    """Return the new violations, the accepted ones, and the baseline entries that are stale."""
    new = [violation for violation in violations if not violation.entries <= baseline]
    accepted = [violation for violation in violations if violation.entries <= baseline]
    stale = set(baseline).difference(*(violation.entries for violation in violations))
    return Violations.of(new), Violations.of(accepted), stale
