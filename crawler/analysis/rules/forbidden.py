"""The checker for the rules `forbidden` and `layers`.

Both come down to bans: some files must not include, or reach, some nodes. Sets of nodes are bit
sets, because a transitive rule can have millions of violations.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set, breadth_first_parents, chain_to, members_of
from crawler.analysis.rules.kinds import Forbidden, Layers
from crawler.analysis.rules.outcome import Accepted, Outcome, Undetermined, Violation, Violations
from crawler.analysis.rules.subject import NodeSet, Subject
from crawler.errors import UsageError

_Ban = tuple[Sequence[int], NodeSet]
"""Some files, and the nodes that they must not include."""


def check_forbidden(subject: Subject, rule: Forbidden | Layers, baseline: Set[Accepted]) -> Outcome:
    """Report one chain from each file to each banned node that it includes or reaches."""
    index = subject.index
    bans = list(_bans(subject, rule))
    violated = {
        source: _reached(subject, source, rule.transitive) & targets.nodes
        for sources, targets in bans
        for source in sources
    }
    allowed: defaultdict[int, int] = defaultdict(int)
    stale = set()
    for entry in baseline:
        source, target = index.number.get(entry.source), index.node_number.get(entry.target)
        if source is None or target is None:
            stale.add(entry)
            continue
        allowed[source] |= 1 << target
        is_violated = violated.get(source, 0) >> target & 1
        if not (is_violated or _is_only_hinted(subject, source, target, rule.transitive)):
            stale.add(entry)

    undetermined, unread = [], set()
    find_gaps = _gaps_hiding_chains if rule.transitive else _gaps_hiding_includes
    for sources, targets in bans:
        known = {source: violated[source] | allowed[source] for source in sources}
        for gap in find_gaps(subject, known, targets):
            if gap.doubt.kind == "unread" and not targets.has_externals:
                unread.add(gap.doubt.file)
            else:
                undetermined.append(Undetermined.of(rule.name, gap.doubt))
    new = {source: bits & ~allowed[source] for source, bits in violated.items()}
    accepted = {source: bits & allowed[source] for source, bits in violated.items()}
    return Outcome(
        _violations(index, rule, new),
        _violations(index, rule, accepted),
        stale,
        undetermined,
        unread,
    )


def _bans(subject: Subject, rule: Forbidden | Layers) -> Iterator[_Ban]:
    """Yield the one ban of `forbidden`, or a ban on all higher layers for each of `layers`."""
    if isinstance(rule, Forbidden):
        sources = subject.select(rule.name, rule.sources)
        targets = subject.select(rule.name, rule.targets, externals=True)
        ignored = subject.other_languages(sources, targets)
        yield list(members_of(sources.nodes & ~ignored)), targets
        return
    index = subject.index
    higher, *lower = (subject.select(rule.name, layer, externals=True) for layer in rule.layers)
    ignored = subject.other_languages(higher, *lower)
    for layer in lower:
        if shared := layer.nodes & higher.nodes:
            raise UsageError(
                f"Rule {rule.name!r} puts {index.nodes[next(members_of(shared))]} in two layers. "
                "Take it out of one with a pattern that starts with !."
            )
        nodes = members_of(layer.nodes & ~ignored)
        yield [node for node in nodes if not index.is_external(node)], higher
        higher |= layer


def _reached(subject: Subject, source: int, transitive: bool) -> int:
    """Return the other nodes that `source` is proven to include or, if `transitive`, to reach."""
    index = subject.index
    bits = index.node_reach[source] if transitive else bit_set(index.edges[source])
    return bits & ~(1 << source)


def _is_only_hinted(subject: Subject, source: int, target: int, transitive: bool) -> bool:
    """Whether the site hints at an include or a chain that it does not prove."""
    if _reached(subject, source, transitive) >> target & 1:
        return False
    if transitive:
        return bool(subject.hinted_reach[source] >> target & 1)
    return target in subject.index.hinted_edges[source]


def _violations(index: Index, rule: Forbidden | Layers, ends: Mapping[int, int]) -> Violations:
    """Make the violations lazily from `ends`, the banned nodes that each file reaches."""

    def chains(source: int, targets: int) -> Iterator[list[int]]:
        if not targets & ~bit_set(index.edges[source]):
            return ([source, target] for target in members_of(targets))
        parents = breadth_first_parents([source], index.edges)
        return (chain_to(target, parents) for target in members_of(targets))

    items = (
        Violation(rule.name, index.chain(chain), index.lines.get((source, chain[1])))
        for source, targets in _in_report_order(index, ends)
        if targets
        for chain in chains(source, targets)
    )
    return Violations(sum(targets.bit_count() for targets in ends.values()), items)


def _in_report_order(index: Index, ends: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Yield each file of `ends` with parts of its targets, the most telling parts first.

    Direct includes come first, then one chain to each further target, then the other chains. So
    the many files above one bad include do not push another out of a shortened list.
    """
    remaining = {}
    shown = 0
    for source, targets in ends.items():
        direct = (targets & bit_set(index.edges[source])) if targets else 0
        yield source, direct
        remaining[source] = targets & ~direct
        shown |= direct
    for source, targets in remaining.items():
        yield source, targets & ~shown
        remaining[source] = targets & shown
        shown |= targets
    yield from remaining.items()


def _gaps_hiding_includes(
    subject: Subject, known: Mapping[int, int], targets: NodeSet
) -> Iterator[Gap]:
    """Yield the gaps that could hide a direct include of one of `targets`.

    `known` maps each file under the ban to the targets that are already reported or accepted.
    """
    index = subject.index
    may_be_unlinked = targets.has_externals or targets.nodes & bit_set(index.namesakes)
    for gap in index.gaps:
        if gap.source in known and (
            bit_set(gap.targets) & targets.nodes & ~known[gap.source]
            or (gap.doubt.kind == "unsettled" and gap.is_open)
            or (gap.doubt.kind == "unread" and may_be_unlinked)
            or subject.may_be_among(gap, targets)
        ):
            yield gap


def _gaps_hiding_chains(
    subject: Subject, known: Mapping[int, int], targets: NodeSet
) -> Iterator[Gap]:
    """Yield the gaps that could hide a chain to one of `targets`. `known` is as for includes."""
    reach = subject.hinted_reach
    below_sources = 0  # All that the files under the ban may reach.
    below_at_risk = 0  # All that those of them may reach which could have a further violation.
    unproven_targets = 0  # The targets of those further violations.
    for source, known_targets in known.items():
        below_sources |= reach[source]
        if further := reach[source] & targets.nodes & ~known_targets & ~(1 << source):
            below_at_risk |= reach[source]
            unproven_targets |= further
    for gap in subject.index.gaps:
        if below_sources >> gap.source & 1 and (
            gap.is_open
            or gap.doubt.kind == "unread"
            or (below_at_risk >> gap.source & 1 and subject.reach_through(gap) & unproven_targets)
        ):
            yield gap
