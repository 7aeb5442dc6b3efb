"""The branches of a file's `#if`s, and what holds whichever of them is taken."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

_MAX_CONDITION = 300


@dataclass(eq=False)
class Branch:
    """One arm of an `#if`. The file as a whole is the branch without a parent."""

    parent: "Branch | None" = None
    test: str | None = None
    """When it is taken, given that its parent is. None if always."""
    holds: bool | None = True
    """Whether `test` holds while none of the library's options is set."""
    is_dead: bool = False
    """No option can have it taken, as with `#if 0`."""
    arms: list["Branch"] = field(default_factory=list)
    """All the arms of its `#if`, with an empty one in place of a missing `#else`."""
    fails: bool = False
    """It has an `#error`, so no program sees it."""

    def __post_init__(self) -> None:
        parent = self.parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.taken: bool = self.holds is True and (not parent or parent.taken)
        self.is_off: bool = self.holds is False or bool(parent and parent.is_off)
        outer = parent.condition if parent else None
        self.condition: str | None = both(outer, self.test)

    @property
    def rank(self) -> int:
        """Lower for a likelier branch."""
        return 0 if self.taken else 2 if self.is_off else 1


def both(first: str | None, second: str | None) -> str | None:
    if not first or not second:
        return first or second
    if len(first) > _MAX_CONDITION:
        return first
    joined = " && ".join(f"({test})" if "||" in test else test for test in (first, second))
    return joined if len(joined) <= _MAX_CONDITION else f"{joined[:_MAX_CONDITION]} ..."


def negated(test: str) -> str:
    if any(symbol in test for symbol in " <>=&|+-*/?"):
        return f"!({test})"
    return test[1:] if test.startswith("!") else f"!{test}"


def widest(
    branches: Iterable[Branch], stands_for_parent: Callable[[Branch], bool] = lambda branch: False
) -> Branch:
    """The likeliest branch throughout which one of `branches` is taken.

    What every arm of an `#if` declares is declared whatever the condition.
    """
    covered = dict.fromkeys(branches)
    pending = list(covered)
    while pending:
        branch = pending.pop()
        if not branch.parent or branch.parent in covered:
            continue
        if stands_for_parent(branch) or _is_covered(branch.arms, covered):
            covered[branch.parent] = None
            pending.append(branch.parent)
    return min(covered, key=lambda branch: (branch.rank, branch.depth))


def _is_covered(arms: list[Branch], covered: dict[Branch, None]) -> bool:
    # Where the platform chooses among arms that all have it, an option that is off is no doubt.
    return all(
        arm in covered
        or arm.is_dead
        or arm.fails
        or (arm.holds is False and not any(other.holds for other in arms))
        for arm in reversed(arms)
    )
