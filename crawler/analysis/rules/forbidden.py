"""The rules that forbid includes or chains between sets of files: `forbidden` and `layers`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set, chain_to, members_of, walk
from crawler.analysis.rules.kinds import Forbidden, Layers
from crawler.analysis.rules.outcome import Accepted, Outcome, Undetermined, Violation, Violations
from crawler.analysis.rules.subject import NodeSet, Subject
from crawler.errors import UsageError

_Ban = tuple[Sequence[int], NodeSet]
"""Files, and what they must not include."""


def check_forbidden(subject: Subject, rule: Forbidden | Layers, baseline: Set[Accepted]) -> Outcome:
    index = subject.index
    bans = list(_bans(subject, rule))
    reached = {
        source: _reached(subject, source, rule.transitive) & targets.nodes
        for sources, targets in bans
        for source in sources
    }
    allowed: defaultdict[int, int] = defaultdict(int)
    stale = set()
    for entry in baseline:
        source = index.number.get(entry.source, -1)
        target = index.node_number.get(entry.target, len(index.nodes))
        allowed[source] |= 1 << target
        if not (reached.get(source, 0) >> target & 1 or _is_hinted(subject, source, target, rule)):
            stale.add(entry)

    undetermined, unread = [], set()
    for sources, targets in bans:
        settled = {source: reached[source] | allowed[source] for source in sources}
        for gap in _gaps(subject, settled, targets, rule.transitive):
            if gap.doubt.kind == "unread" and not targets.has_externals:
                unread.add(gap.doubt.file)
            else:
                undetermined.append(Undetermined.of(rule.name, gap.doubt))
    return Outcome(
        _violations(index, rule, {s: bits & ~allowed[s] for s, bits in reached.items()}),
        _violations(index, rule, {s: bits & allowed[s] for s, bits in reached.items()}),
        stale,
        undetermined,
        unread,
    )


def _bans(subject: Subject, rule: Forbidden | Layers) -> Iterator[_Ban]:
    if isinstance(rule, Forbidden):
        sources = subject.select(rule.name, rule.sources)
        targets = subject.select(rule.name, rule.targets, externals=True)
        yield list(members_of(sources.nodes & ~subject.left_out_of(sources, targets))), targets
        return
    index = subject.index
    higher, *lower = (subject.select(rule.name, layer, externals=True) for layer in rule.layers)
    left_out = subject.left_out_of(higher, *lower)
    for layer in lower:
        if shared := layer.nodes & higher.nodes:
            raise UsageError(
                f"Rule {rule.name!r} puts {index.nodes[next(members_of(shared))]} in two layers. "
                "Take it out of one with a pattern that starts with !."
            )
        nodes = members_of(layer.nodes & ~left_out)
        yield [node for node in nodes if not index.is_external(node)], higher
        higher |= layer


def _reached(subject: Subject, source: int, transitive: bool) -> int:
    bits = subject.reach[source] if transitive else bit_set(subject.index.edges[source])
    return bits & ~(1 << source)


def _is_hinted(subject: Subject, source: int, target: int, rule: Forbidden | Layers) -> bool:
    """Whether the site hints at an include or chain that it does not prove."""
    if source < 0 or _reached(subject, source, rule.transitive) >> target & 1:
        return False
    if rule.transitive:
        return bool(subject.hinted_reach[source] >> target & 1)
    return target in subject.index.hinted_edges[source]


def _violations(index: Index, rule: Forbidden | Layers, ends: Mapping[int, int]) -> Violations:
    def chains(source: int, targets: int) -> Iterator[list[int]]:
        if not targets & ~bit_set(index.edges[source]):
            return ([source, target] for target in members_of(targets))
        parents = walk([source], index.edges)
        return (chain_to(target, parents) for target in members_of(targets))

    items = (
        Violation(rule.name, index.chain(chain), index.lines.get((source, chain[1])))
        for source, targets in _echoes_last(index, ends)
        if targets
        for chain in chains(source, targets)
    )
    return Violations(sum(targets.bit_count() for targets in ends.values()), items)


def _echoes_last(index: Index, ends: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Direct includes, then one chain to each further target, then the other chains.

    So the many files above one bad include do not push another out of a shortened list.
    """
    rest, shown = {}, 0
    for source, targets in ends.items():
        direct = targets & bit_set(index.edges[source]) if targets else 0
        rest[source], shown = targets & ~direct, shown | direct
        yield source, direct
    for source, targets in rest.items():
        yield source, targets & ~shown
        rest[source], shown = targets & shown, shown | targets
    yield from rest.items()


def _gaps(
    subject: Subject, settled: Mapping[int, int], targets: NodeSet, transitive: bool
) -> Iterator[Gap]:
    """The gaps that could hide a violation. `settled` has each file's known ones."""
    index = subject.index
    if not transitive:
        may_be_unlinked = targets.has_externals or targets.nodes & bit_set(index.namesakes)
        for gap in index.gaps:
            if gap.source in settled and (
                bit_set(gap.targets) & targets.nodes & ~settled[gap.source]
                or (gap.doubt.kind == "unsettled" and gap.is_open)
                or (gap.doubt.kind == "unread" and may_be_unlinked)
                or subject.may_be_among(gap, targets)
            ):
                yield gap
        return

    reach = subject.hinted_reach
    passed = suspects = ends = 0
    for source, known in settled.items():
        passed |= reach[source]
        if maybe := reach[source] & targets.nodes & ~known & ~(1 << source):
            suspects |= reach[source]
            ends |= maybe
    for gap in index.gaps:
        if passed >> gap.source & 1 and (
            gap.is_open
            or gap.doubt.kind == "unread"
            or (suspects >> gap.source & 1 and subject.beyond(gap) & ends)
        ):
            yield gap
