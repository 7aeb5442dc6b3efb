"""`check`: runs each rule's checker on a graph, and combines the outcomes with the baseline."""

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
    """Whether the crawl is complete, with no new violation and nothing that could hide one."""
    violations: tuple[Violation, ...]
    """The violations that the baseline does not accept."""
    accepted: tuple[Violation, ...]
    stale: tuple[Accepted, ...]
    """The baseline entries that no longer match a violation. They fail nothing."""
    complete: bool
    """False if the graph is from a partial crawl."""
    unsettled: tuple[str, ...]
    """Files whose unsettled includes could hide a violation."""
    undetermined: tuple[Undetermined, ...] = ()
    """Everything that could hide a violation, the `unsettled` files included."""
    unread: tuple[str, ...] = ()
    """Files whose external includes were not read. One might be the library's own header."""
    counts: tuple[RuleCount, ...] = ()
    causes: tuple[SharedCause, ...] = ()
    """The new violations of `keeps-providing`, grouped by cause, the most harmful first."""


def check(
    graph: Graph,
    rules: Iterable[Rule],
    baseline: Set[Accepted] = frozenset(),
    *,
    against: Graph | None = None,
    names: tuple[Names | None, Names | None] = (None, None),
    limit: int | None = None,
) -> CheckResult:
    """Check `graph` against `rules`, listing at most `limit` violations of each.

    What `baseline` accepts does not fail the check. `keeps-providing` needs the older graph
    `against`, and `names`: those of the older graph, and then those of `graph`.
    """
    subject = Subject(graph)
    entries_of: defaultdict[str, set[Accepted]] = defaultdict(set)
    for entry in baseline:
        if not entry.undetermined:
            entries_of[entry.rule].add(entry)

    outcomes: list[Outcome] = []
    counts: list[RuleCount] = []
    entries_in_use: set[Accepted | None] = set()
    for rule in rules:
        outcome = _check_rule(subject, rule, entries_of[rule.name], against, names)
        outcomes.append(outcome)
        counts.append(RuleCount(rule.name, outcome.new.count, outcome.accepted.count))
        entries_in_use |= entries_of[rule.name] - outcome.stale

    doubts = dict.fromkeys(doubt for outcome in outcomes for doubt in outcome.undetermined)
    entries_in_use |= {doubt.entry for doubt in doubts}
    undetermined = tuple(doubt for doubt in doubts if doubt.entry not in baseline)
    # While a rule is in doubt, the violation of any of its entries may only be hidden.
    rules_in_doubt = {doubt.rule for doubt in undetermined}
    stale = {e for e in baseline if e not in entries_in_use and e.rule not in rules_in_doubt}
    unsettled = {doubt.file for doubt in undetermined if doubt.kind == "unsettled"}
    return CheckResult(
        passed=graph.complete and not undetermined and not any(c.violations for c in counts),
        violations=tuple(v for outcome in outcomes for v in islice(outcome.new.items, limit)),
        accepted=tuple(v for outcome in outcomes for v in islice(outcome.accepted.items, limit)),
        stale=tuple(sorted(stale)),
        complete=graph.complete,
        unsettled=tuple(sorted(unsettled)),
        undetermined=undetermined,
        unread=tuple(sorted({file for outcome in outcomes for file in outcome.unread})),
        counts=tuple(counts),
        causes=tuple(cause for outcome in outcomes for cause in outcome.causes),
    )


def updated_baseline(
    baseline: Set[Accepted], result: CheckResult, *, undetermined: bool = False
) -> set[Accepted]:
    """Return `baseline` without its stale entries, and with every violation of `result`.

    With `undetermined`, the doubts that can be accepted are added too.
    """
    violations = (*result.violations, *result.accepted)
    current = [entry for violation in violations for entry in violation.entries]
    if undetermined:
        current += [doubt.entry for doubt in result.undetermined if doubt.entry]
    kept = sorted(set(baseline).difference(result.stale))
    # A budget's current size replaces its earlier one, so a file that has shrunk cannot grow back.
    ignoring_size = {replace(entry, size=0): entry for entry in (*kept, *current)}
    return set(ignoring_size.values())


def _check_rule(
    subject: Subject,
    rule: Rule,
    baseline: Set[Accepted],
    against: Graph | None,
    names: tuple[Names | None, Names | None],
) -> Outcome:
    """Run the checker for the kind of `rule`. `baseline` has only that rule's entries."""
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
