"""The rule `keeps-providing`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from crawler.analysis.compare.breaks import NameCause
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


def check_providing(
    old: Graph, new: Subject, names: NamesPair, rule: KeepsProviding, baseline: Set[Accepted]
) -> Outcome:
    """The patterns choose among the old version's files, since some may be gone from the new."""
    comparison = Comparison(old, new.index.graph, names=names)
    pair = comparison.pair
    before = Subject(pair.old.graph)
    chosen = before.select(rule.name, rule.sources, also=new).nodes
    headers = set(filter(is_header, before.index.names(members_of(chosen))))

    found = list(_found(rule.name, comparison.under(), headers))
    violations = _causes_first([each for each in found if isinstance(each, Violation)])
    doubts = [each for each in found if isinstance(each, Undetermined)]
    covered = {Accepted(rule.name, each.file, each.name or each.file): each for each in doubts}
    undetermined = [each for entry, each in covered.items() if entry not in baseline]
    unread = _unread(before, headers, pair.names[0])
    unread |= _unread(new, headers, None) if names[1] is None else set()
    undetermined += [Undetermined(rule.name, "no_listing", path) for path in sorted(unread)]
    fresh, accepted, stale = split_by_baseline(violations, baseline)
    return Outcome(
        fresh, accepted, stale - covered.keys(), undetermined, causes=_by_cause(fresh.items)
    )


def _found(rule: str, changes: Diff, headers: Set[str]) -> Iterator[Violation | Undetermined]:
    """In order of harm: headers that are gone, deleted names, names still to be had."""
    for gone in sorted(changes.breaks.headers, key=lambda each: each.to is not None):
        if gone.header in headers and gone.kind == "unlisted":
            reason = "the site may only have stopped listing it"
            yield Undetermined(rule, "name", gone.header, reason=reason)
        elif gone.header in headers and gone.kind != "deprecated":
            yield Violation(rule, (gone.header,), kind="header", now_in=gone.to)
    lost = {(each.name, header): each for each in changes.breaks.names for header in each.headers}
    for cause in sorted(changes.causes, key=_harm):
        if is_internal_name(cause.name):
            continue
        edit = (cause.file, cause.dropped) if cause.dropped else (cause.file,)
        for header in sorted(headers & set(cause.headers), key=lambda h: (h != edit[0], h)):
            loss = lost[cause.name, header]
            if loss.doubt:
                yield Undetermined(rule, "name", header, cause.name, reason=loss.doubt.words)
            else:
                now_in = next(iter(loss.now_in), None)
                yield Violation(
                    rule,
                    (header,),
                    None,
                    "name",
                    name=cause.name,
                    now_in=now_in,
                    cause=edit,
                    fix=cause.fix,
                )


def _harm(cause: NameCause) -> int:
    return ("deleted", "moved", "include_dropped").index(cause.edit)


def _by_cause(violations: Iterable[Violation]) -> list[SharedCause]:
    alike: defaultdict[object, list[Violation]] = defaultdict(list)
    for each in violations:
        is_dropped = len(each.cause) == 2
        alike[each.kind, each.cause or each.chain, each.fix, is_dropped or each.now_in].append(each)
    return [
        SharedCause(
            group[0],
            tuple(dict.fromkeys(each.name for each in group if each.name)),
            tuple(dict.fromkeys(each.chain[0] for each in group)),
            len(group),
        )
        for group in alike.values()
    ]


def _causes_first(violations: list[Violation]) -> list[Violation]:
    """Each cause's first violation, then the echoes, so that a shortened list shows every cause."""
    firsts = {id(cause.first) for cause in _by_cause(violations)}
    return sorted(violations, key=lambda each: id(each) not in firsts)


def _unread(subject: Subject, headers: Set[str], names: Names | None) -> set[str]:
    """The files behind `headers` whose names are not known."""
    index = subject.index
    starts = [index.number[path] for path in headers if path in index.number]
    return (
        set(index.names(reachable(starts, index.includes))) - (names.files if names else {}).keys()
    )
