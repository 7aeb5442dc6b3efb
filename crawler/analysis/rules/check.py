"""Holds a graph to a set of rules."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import islice

import msgspec
from msgspec.structs import replace

from crawler.analysis.rules.acyclic import check_acyclic
from crawler.analysis.rules.budget import check_budget
from crawler.analysis.rules.forbidden import check_forbidden
from crawler.analysis.rules.kinds import Budget, Forbidden, KeepsProviding, Layers, NoCycles, Rule
from crawler.analysis.rules.outcome import Accepted, Outcome, SharedCause, Undetermined, Violation
from crawler.analysis.rules.providing import check_providing
from crawler.analysis.rules.subject import Subject
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names


class RuleCount(msgspec.Struct, frozen=True):
    """How many violations one rule has, whether or not all are listed."""

    rule: str
    violations: int
    accepted: int


class CheckResult(msgspec.Struct, frozen=True):
    """What `check` found."""

    passed: bool
    """No new violation, and nothing unknown that could hide one."""
    violations: tuple[Violation, ...]
    """Those that the baseline does not accept."""
    accepted: tuple[Violation, ...]
    stale: tuple[Accepted, ...]
    """Baseline entries that are no violation any more."""
    complete: bool
    unsettled: tuple[str, ...]
    """Files whose unsettled includes could hide a violation."""
    undetermined: tuple[Undetermined, ...] = ()
    """Everything that could hide a violation, the `unsettled` files included."""
    unread: tuple[str, ...] = ()
    """Files whose external includes were not read. One might be the library's own header."""
    counts: tuple[RuleCount, ...] = ()
    causes: tuple[SharedCause, ...] = ()
    """Every new violation of `keeps-providing` by its cause, the most harmful first."""


def check(
    graph: Graph,
    rules: Iterable[Rule],
    baseline: Set[Accepted] = frozenset(),
    *,
    against: Graph | None = None,
    names: tuple[Names | None, Names | None] = (None, None),
    limit: int | None = None,
) -> CheckResult:
    """Hold `graph` to `rules`, listing at most `limit` violations of each.

    `keeps-providing` needs the older graph `against`, and `names`: the older's, then this one's.
    """
    subject = Subject(graph)
    entries: defaultdict[str, set[Accepted]] = defaultdict(set)
    for entry in baseline:
        if not entry.undetermined:
            entries[entry.rule].add(entry)
    outcomes = [(r.name, _apply(subject, r, entries[r.name], against, names)) for r in rules]

    doubts = dict.fromkeys(each for _, outcome in outcomes for each in outcome.undetermined)
    undetermined = tuple(each for each in doubts if each.entry not in baseline)
    open_rules = {each.rule for each in undetermined}
    in_use = {each.entry for each in doubts}.union(
        *(entries[name] - o.stale for name, o in outcomes)
    )
    stale = {entry for entry in baseline if entry not in in_use and entry.rule not in open_rules}
    counts = tuple(RuleCount(name, o.new.count, o.accepted.count) for name, o in outcomes)
    return CheckResult(
        passed=graph.complete and not undetermined and not any(c.violations for c in counts),
        violations=tuple(v for _, o in outcomes for v in islice(o.new.items, limit)),
        accepted=tuple(v for _, o in outcomes for v in islice(o.accepted.items, limit)),
        stale=tuple(sorted(stale)),
        complete=graph.complete,
        unsettled=tuple(sorted({each.file for each in undetermined if each.kind == "unsettled"})),
        undetermined=undetermined,
        unread=tuple(sorted({file for _, outcome in outcomes for file in outcome.unread})),
        counts=counts,
        causes=tuple(cause for _, outcome in outcomes for cause in outcome.causes),
    )


def _apply(
    subject: Subject,
    rule: Rule,
    baseline: Set[Accepted],
    against: Graph | None,
    names: tuple[Names | None, Names | None],
) -> Outcome:
    match rule:
        case Forbidden() | Layers():
            return check_forbidden(subject, rule, baseline)
        case NoCycles():
            return check_acyclic(subject, rule, baseline)
        case Budget():
            return check_budget(subject, rule, baseline)
        case KeepsProviding():
            if against is None:
                raise UsageError(
                    f"Rule {rule.name!r} compares two versions. Name the older with --against."
                )
            return check_providing(against, subject, names, rule, baseline)


def updated_baseline(
    baseline: Set[Accepted], result: CheckResult, *, undetermined: bool = False
) -> set[Accepted]:
    """Accepts every violation of `result`. Entries that it could not judge stay."""
    today = [entry for v in (*result.violations, *result.accepted) for entry in v.entries]
    today += [each.entry for each in result.undetermined if undetermined and each.entry]
    kept = sorted(set(baseline).difference(result.stale))
    # Today's size replaces a budget's earlier one, so that what was gained stays gained.
    return set({replace(entry, size=0): entry for entry in (*kept, *today)}.values())
