"""The checker for the rule `no-cycles`."""

from collections.abc import Iterator, Set
from itertools import pairwise

from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.walks import Edges, cyclic_components, members_of, shortest_chains
from crawler.analysis.rules.kinds import NoCycles
from crawler.analysis.rules.outcome import (
    Accepted,
    Outcome,
    Undetermined,
    Violation,
    split_by_baseline,
)
from crawler.analysis.rules.subject import Subject


def check_acyclic(subject: Subject, rule: NoCycles, baseline: Set[Accepted]) -> Outcome:
    """Report every include that lies on a cycle among the rule's files."""
    index = subject.index
    selection = subject.select(rule.name, rule.within)
    files = set(members_of(selection.nodes & ~subject.other_languages(selection)))
    violations = [
        Violation(rule.name, index.chain(cycle), index.lines.get((cycle[0], cycle[1])))
        for cycle in _covering_cycles(_subgraph(files, index.includes))
    ]
    new, accepted, stale = split_by_baseline(violations, baseline)

    groups = cyclic_components(_subgraph(files, index.hinted_edges))
    group_of = {member: members[0] for members, _ in groups for member in members}

    def could_hide_a_cycle(gap: Gap) -> bool:
        group = group_of.get(gap.source)
        if group is not None and any(group_of.get(target) == group for target in gap.targets):
            return True
        may_include_anything = gap.doubt.kind == "unsettled" and gap.is_open
        return may_include_anything or subject.may_be_among(gap, selection)

    undetermined = [
        Undetermined.of(rule.name, gap.doubt)
        for gap in index.gaps
        if gap.source in files and could_hide_a_cycle(gap)
    ]
    unread = set(index.names(files & index.unread))
    return Outcome(new, accepted, stale, undetermined, unread)


def _subgraph(files: Set[int], edges: Edges) -> Edges:
    """Return the edges that have both ends among `files`, without renumbering the nodes."""
    inner_edges: list[list[int]] = [[] for _ in edges]
    for file in files:
        inner_edges[file] = [target for target in edges[file] if target in files]
    return inner_edges


def _covering_cycles(edges: Edges) -> Iterator[list[int]]:
    """Yield enough cycles to cover every include that lies on one.

    A baseline records each of those includes, and so notices when a group of files grows.
    """
    covered: set[tuple[int, int]] = set()
    for members, inner_edges in sorted(cyclic_components(edges)):
        for source, targets in enumerate(inner_edges):
            for target in targets:
                if (members[source], members[target]) not in covered:
                    back = next(shortest_chains(target, source, inner_edges))
                    cycle = [members[node] for node in (source, *back)]
                    covered.update(pairwise(cycle))
                    yield cycle
