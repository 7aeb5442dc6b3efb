"""The checker for the rule `keeps-providing`. It picks its findings from the result of `diff`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from crawler.analysis.compare.diff import Comparison
from crawler.analysis.compare.matching import NamesPair
from crawler.analysis.compare.result import Diff
from crawler.analysis.graph.public import is_header, is_internal_name
from crawler.analysis.graph.walks import members_of, reachable
from crawler.analysis.rules.kinds import KeepsProviding
from crawler.analysis.rules.outcome import (
    Accepted,
    Outcome,
    SharedCause,
    Undetermined,
    Violation,
    split_by_baseline,
)
from crawler.analysis.rules.subject import Subject
from crawler.model.graph import Graph
from crawler.model.names import Names

_EDITS_BY_HARM = ("deleted", "moved", "include_dropped")


def check_providing(
    old: Graph, new: Subject, names: NamesPair, rule: KeepsProviding, baseline: Set[Accepted]
) -> Outcome:
    """Report each of the rule's headers that is gone, and each name that one of them lost.

    The patterns choose among the old version's files, since some may be gone from the new.
    """
    comparison = Comparison(old, new.index.graph, names=names)
    old_names, new_names = comparison.pair.names
    before = Subject(comparison.pair.old.graph)
    chosen = before.select(rule.name, rule.sources, also=new).nodes
    headers = set(filter(is_header, before.index.names(members_of(chosen))))

    findings = list(_findings(rule.name, comparison.under(), headers))
    violations = _causes_first([found for found in findings if isinstance(found, Violation)])
    new_violations, accepted, stale = split_by_baseline(violations, baseline)

    # If the baseline accepts a loss, a doubt about that loss is no news and the entry is in use.
    doubts = {
        Accepted(rule.name, found.file, found.name or found.file): found
        for found in findings
        if isinstance(found, Undetermined)
    }
    undetermined = [doubt for entry, doubt in doubts.items() if entry not in baseline]
    unread = _files_without_names(before, headers, old_names)
    if new_names is None:
        unread |= _files_without_names(new, headers, None)
    undetermined += [Undetermined(rule.name, "no_listing", path) for path in sorted(unread)]
    causes = _by_cause(new_violations.items)
    return Outcome(new_violations, accepted, stale - doubts.keys(), undetermined, causes=causes)


def _findings(rule: str, changes: Diff, headers: Set[str]) -> Iterator[Violation | Undetermined]:
    """Yield what `headers` have lost, the most harmful first.

    That is headers that are gone, then deleted names, then names that an include would restore.
    """
    for gone in sorted(changes.breaks.headers, key=lambda found: found.to is not None):
        if gone.header not in headers or gone.kind == "deprecated":
            continue
        if gone.kind == "unlisted":
            reason = "the site may only have stopped listing it"
            yield Undetermined(rule, "name", gone.header, reason=reason)
        else:
            yield Violation(rule, (gone.header,), kind="header", now_in=gone.to)

    losses = {(loss.name, path): loss for loss in changes.breaks.names for path in loss.headers}
    for cause in sorted(changes.causes, key=lambda cause: _EDITS_BY_HARM.index(cause.edit)):
        if is_internal_name(cause.name):
            continue
        edit = (cause.file, cause.dropped) if cause.dropped else (cause.file,)
        affected = headers & set(cause.headers)
        for header in sorted(affected, key=lambda path: (path != cause.file, path)):
            loss = losses[cause.name, header]
            if loss.doubt:
                yield Undetermined(rule, "name", header, cause.name, reason=loss.doubt.words)
            else:
                yield Violation(
                    rule,
                    (header,),
                    kind="name",
                    name=cause.name,
                    now_in=loss.now_in[0] if loss.now_in else None,
                    cause=edit,
                    fix=cause.fix,
                )


def _by_cause(violations: Iterable[Violation]) -> list[SharedCause]:
    """Group the violations that come from one edit and have one fix."""
    groups: defaultdict[object, list[Violation]] = defaultdict(list)
    for violation in violations:
        # One dropped include is one cause, wherever the names that it brought are declared.
        is_dropped_include = len(violation.cause) == 2
        now_in = None if is_dropped_include else violation.now_in
        edit = violation.cause or violation.chain
        groups[violation.kind, edit, violation.fix, now_in].append(violation)
    return [
        SharedCause(
            first=group[0],
            names=tuple(dict.fromkeys(violation.name for violation in group if violation.name)),
            headers=tuple(dict.fromkeys(violation.chain[0] for violation in group)),
            violations=len(group),
        )
        for group in groups.values()
    ]


def _causes_first(violations: list[Violation]) -> list[Violation]:
    """Put the first violation of each cause in front, so that a shortened list shows them all."""
    firsts = {id(cause.first) for cause in _by_cause(violations)}
    return sorted(violations, key=lambda violation: id(violation) not in firsts)


def _files_without_names(subject: Subject, headers: Set[str], names: Names | None) -> set[str]:
    """Return the files that `headers` reach, themselves included, whose listings were not read."""
    index = subject.index
    starts = [index.number[path] for path in headers if path in index.number]
    reached = set(index.names(reachable(starts, index.includes)))
    return reached - names.files.keys() if names else reached
