"""The rule `keeps-providing`."""

from collections.abc import Iterator, Set

from crawler.analysis.compare.breaks import Breaks, breaks_between
from crawler.analysis.compare.moves import NamesPair
from crawler.analysis.compare.pair import VersionPair
from crawler.analysis.graph.public import is_header, is_internal_name
from crawler.analysis.graph.walks import members_of, reachable
from crawler.analysis.rules.baseline import Accepted
from crawler.analysis.rules.kinds import KeepsProviding
from crawler.analysis.rules.outcome import Outcome, Undetermined, Violation, split_by_baseline
from crawler.analysis.rules.subject import Subject
from crawler.model.graph import Graph
from crawler.model.names import Names


def check_providing(
    old: Graph, new: Subject, names: NamesPair, rule: KeepsProviding, baseline: Set[Accepted]
) -> Outcome:
    """The patterns choose among the old version's files, since some may be gone from the new."""
    pair = VersionPair(old, new.index.graph, names)
    before = Subject(pair.old.graph)
    chosen = before.select(rule.name, rule.sources, also=new).nodes
    headers = set(filter(is_header, before.index.names(members_of(chosen))))

    found = list(_found(rule.name, breaks_between(pair), headers))
    violations = [each for each in found if isinstance(each, Violation)]
    doubts = [each for each in found if isinstance(each, Undetermined)]
    covered = {Accepted(rule.name, each.file, each.name or each.file): each for each in doubts}
    undetermined = [each for entry, each in covered.items() if entry not in baseline]
    unread = _unread(before, headers, pair.names[0])
    unread |= _unread(new, headers, None) if names[1] is None else set()
    undetermined += [Undetermined(rule.name, "no_listing", path) for path in sorted(unread)]
    fresh, accepted, stale = split_by_baseline(violations, baseline)
    return Outcome(fresh, accepted, stale - covered.keys(), undetermined)


def _found(rule: str, breaks: Breaks, headers: Set[str]) -> Iterator[Violation | Undetermined]:
    for gone in breaks.headers:
        if gone.header in headers and gone.kind == "unlisted":
            reason = "the site may only have stopped listing it"
            yield Undetermined(rule, "name", gone.header, reason=reason)
        elif gone.header in headers and gone.kind != "deprecated":
            yield Violation(rule, (gone.header,), kind="header", now_in=gone.to)
    for lost in breaks.names:
        if is_internal_name(lost.name):
            continue
        for header in sorted(headers & set(lost.headers)):
            if lost.doubt:
                yield Undetermined(rule, "name", header, lost.name, reason=lost.doubt.words)
            else:
                now_in = next(iter(lost.now_in), None)
                yield Violation(rule, (header,), kind="name", name=lost.name, now_in=now_in)


def _unread(subject: Subject, headers: Set[str], names: Names | None) -> set[str]:
    """The files behind `headers` whose names are not known."""
    index = subject.index
    starts = [index.number[path] for path in headers if path in index.number]
    return (
        set(index.names(reachable(starts, index.includes))) - (names.files if names else {}).keys()
    )
