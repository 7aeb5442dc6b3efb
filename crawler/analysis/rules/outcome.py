"""What holding a graph to one rule gives, and the violations that a baseline accepts."""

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
    """One entry of a baseline."""

    rule: str
    source: str
    target: str
    """A header, a name that is no longer provided, or for a budget `files` or `lines`."""
    size: int = 0
    """For a budget: the file may stay this large, but not grow."""
    undetermined: bool = False
    """The entry accepts a doubt, and not a violation."""


class Violation(msgspec.Struct, frozen=True, omit_defaults=True):
    """A chain of includes that breaks a rule, or a single file that does."""

    rule: str
    chain: tuple[str, ...]
    line: int | None = None
    """That of the chain's first include, if its file's listing was read."""
    kind: Literal["chain", "files", "lines", "header", "name"] = "chain"
    """Besides chains: a file over its budget, a header that is gone, or a name that it lost."""
    size: int | None = None
    limit: int | None = None
    name: str | None = None
    now_in: str | None = None
    """Where the header or the name went."""
    cause: tuple[str, ...] = ()
    """For a name: the header that declared it, or both ends of the include that was dropped."""
    fix: str | None = None
    """For a name: the include that would bring it back."""

    @property
    def entries(self) -> set[Accepted]:
        """How a baseline records it: a cycle by its includes, any other chain by its ends."""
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
        """How a baseline records it. What another crawl could settle cannot be accepted."""
        if self.kind in ("unsettled", "unread", "no_listing"):
            return None
        return Accepted(self.rule, self.file, self.name or self.file, undetermined=True)


class SharedCause(msgspec.Struct, frozen=True):
    """The violations of a `keeps-providing` rule that come of one edit."""

    first: Violation
    names: tuple[str, ...]
    headers: tuple[str, ...]
    violations: int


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
    """One rule's violations, set against its part of the baseline."""

    new: Violations
    accepted: Violations
    stale: Set[Accepted]
    undetermined: Sequence[Undetermined]
    unread: Set[str] = frozenset()
    """Files whose external includes were not read. Nothing hints that they matter here."""
    causes: Sequence[SharedCause] = ()


def split_by_baseline(
    violations: Sequence[Violation], baseline: Set[Accepted]
) -> tuple[Violations, Violations, set[Accepted]]:
    """The new violations, the accepted ones, and the entries that match neither."""
    new = [violation for violation in violations if not violation.entries <= baseline]
    accepted = [violation for violation in violations if violation.entries <= baseline]
    stale = set(baseline).difference(*(violation.entries for violation in violations))
    return Violations.of(new), Violations.of(accepted), stale
