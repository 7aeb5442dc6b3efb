"""The rule `no-cycles`."""

from collections.abc import Iterator, Set
from itertools import pairwise

from crawler.analysis.graph.walks import Edges, members_of, shortest_chains
from crawler.analysis.rules.kinds import NoCycles
from crawler.analysis.rules.outcome import (
    Accepted,
    Outcome,
    Undetermined,
    Violation,
    split_by_baseline,
)
from crawler.analysis.rules.subject import Subject
from crawler.analysis.structure.cycles import cyclic_components


def check_acyclic(subject: Subject, rule: NoCycles, baseline: Set[Accepted]) -> Outcome:
    index = subject.index
    selection = subject.select(rule.name, rule.within)
    files = set(members_of(selection.nodes & ~subject.left_out_of(selection)))
    violations = [
        Violation(rule.name, index.chain(cycle), index.lines.get((cycle[0], cycle[1])))
        for cycle in _covering_cycles(_within(files, index.includes))
    ]
    groups = cyclic_components(_within(files, index.hinted_edges))
    group_of = {member: members[0] for members, _ in groups for member in members}
    undetermined = [
        Undetermined.of(rule.name, gap.doubt)
        for gap in index.gaps
        if gap.source in files
        and (
            any(group_of.get(target, -1) == group_of.get(gap.source) for target in gap.targets)
            or (gap.doubt.kind == "unsettled" and gap.is_open)
            or subject.may_be_among(gap, selection)
        )
    ]
    unread = set(index.names(files & index.unread))
    return Outcome(*split_by_baseline(violations, baseline), undetermined, unread)


def _within(files: Set[int], edges: Edges) -> Edges:
    return [[t for t in ts if t in files] if s in files else [] for s, ts in enumerate(edges)]


def _covering_cycles(edges: Edges) -> Iterator[list[int]]:
    """Enough cycles to show every include on one, so that a baseline notices a group growing."""
    covered: set[tuple[int, int]] = set()
    for members, inner in sorted(cyclic_components(edges)):
        for source, targets in enumerate(inner):
            for target in targets:
                if (members[source], members[target]) not in covered:
                    back = next(shortest_chains(target, source, inner))
                    cycle = [members[node] for node in (source, *back)]
                    covered.update(pairwise(cycle))
                    yield cycle
