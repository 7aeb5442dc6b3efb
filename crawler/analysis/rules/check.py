"""Holds a graph to a set of rules."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import pairwise

import msgspec

from crawler.analysis.cycles import cyclic_components
from crawler.analysis.index import Index
from crawler.analysis.names import folder_of
from crawler.analysis.rules.baseline import Accepted
from crawler.analysis.rules.kinds import Forbidden, Layers, NoCycles, Patterns, Rule
from crawler.analysis.walks import chain_to, distances, first_parents, shortest_chains
from crawler.errors import UsageError, suggestion
from crawler.model.graph import Graph


class Violation(msgspec.Struct, frozen=True):
    rule: str
    chain: tuple[str, ...]

    @property
    def entries(self) -> set[Accepted]:
        """How a baseline records it: a cycle by its includes, any other chain by its ends."""
        is_cycle = self.chain[0] == self.chain[-1]
        pairs = pairwise(self.chain) if is_cycle else [(self.chain[0], self.chain[-1])]
        return {Accepted(self.rule, *pair) for pair in pairs}


class CheckResult(msgspec.Struct, frozen=True):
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


@dataclass
class _Findings:
    chains: list[list[int]]
    unsettled: set[int]


def check(
    graph: Graph, rules: Iterable[Rule], baseline: Set[Accepted] = frozenset()
) -> CheckResult:
    index = Index(graph)
    violations: list[Violation] = []
    unsettled: set[int] = set()
    open_rules = set()
    for rule in rules:
        for findings in _apply(index, rule):
            violations += [Violation(rule.name, index.chain(chain)) for chain in findings.chains]
            unsettled |= findings.unsettled
            if findings.unsettled:
                open_rules.add(rule.name)
    new = tuple(violation for violation in violations if not violation.entries <= baseline)
    current = {entry for violation in violations for entry in violation.entries}
    return CheckResult(
        passed=graph.complete and not new and not unsettled,
        violations=new,
        accepted=tuple(violation for violation in violations if violation.entries <= baseline),
        stale=tuple(sorted(e for e in baseline if e not in current and e.rule not in open_rules)),
        complete=graph.complete,
        unsettled=index.names(unsettled),
    )


def _apply(index: Index, rule: Rule) -> Iterator[_Findings]:
    match rule:
        case Forbidden():
            sources, targets = (_select(index, rule, p) for p in (rule.sources, rule.targets))
            yield _forbid(index, sources, targets, rule.transitive)
        case Layers():
            higher: set[int] = set()
            for patterns in rule.layers:
                layer = _select(index, rule, patterns)
                if shared := layer & higher:
                    raise UsageError(
                        f"Rule {rule.name!r} puts {index.paths[min(shared)]} in two layers. "
                        "Take it out of one with a pattern that starts with !."
                    )
                if higher:
                    yield _forbid(index, layer, higher, rule.transitive)
                higher |= layer
        case NoCycles():
            yield _forbid_cycles(index, _select(index, rule, rule.within))


def _select(index: Index, rule: Rule, patterns: Patterns) -> set[int]:
    from wcmatch import glob

    chosen: set[int] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        shape = pattern.removeprefix("!").replace("\\", "/").removeprefix("./").lstrip("/")
        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
        matcher = glob.compile(f"{shape}**" if shape.endswith("/") else shape, flags=flags)
        matched = {n for n, path in enumerate(index.paths) if matcher.match(path.lstrip("/"))}
        if not matched:
            folders = sorted({f"{folder_of(p, depth)}/**" for p in index.paths for depth in (1, 2)})
            raise UsageError(
                f"Rule {rule.name!r}: the pattern {pattern!r} matches no file of {index.version}."
                f"{suggestion(shape, folders) or ' Patterns match whole paths, as in src/**.'}"
            )
        chosen = chosen - matched if pattern.startswith("!") else chosen | matched
    if not chosen:
        raise UsageError(
            f"Rule {rule.name!r}: {patterns!r} leaves no file. Start with what to keep."
        )
    return chosen


def _forbid(index: Index, sources: set[int], targets: set[int], transitive: bool) -> _Findings:
    found = _Findings([], set())
    for source in sorted(sources):
        if not transitive:
            found.chains += [[source, file] for file in index.includes[source] if file in targets]
            if source in index.unbounded or targets.intersection(index.possible.get(source, ())):
                found.unsettled.add(source)
            continue
        parents = first_parents(source, index.includes)
        reached = (parents.keys() & targets) - {source}
        found.chains += [chain_to(target, parents) for target in sorted(reached)]
        if index.unsettled or index.shown_to_reach:
            maybe_reached = distances(source, index.possible_edges).keys()
            found.unsettled |= index.unbounded & maybe_reached
            if (maybe_reached & targets) - reached - {source}:
                hinted = index.unsettled | index.shown_to_reach.keys()
                found.unsettled |= hinted & maybe_reached
    return found


def _forbid_cycles(index: Index, files: set[int]) -> _Findings:
    def within(edges: Iterable[Iterable[int]]) -> list[list[int]]:
        return [[t for t in ts if t in files] if s in files else [] for s, ts in enumerate(edges)]

    found = _Findings([], index.unbounded & files)
    # Every include on a cycle is reported, so that a baseline notices a tangle growing.
    covered: set[tuple[int, int]] = set()
    for members, inner in sorted(cyclic_components(within(index.includes))):
        for source, targets in enumerate(inner):
            for target in targets:
                if (members[source], members[target]) not in covered:
                    back = next(shortest_chains(target, source, inner))
                    found.chains.append([members[node] for node in (source, *back)])
                    covered.update(pairwise(found.chains[-1]))
    for members, _ in cyclic_components(within(index.possible_edges)):
        group = set(members)
        found.unsettled |= {m for m in members if group.intersection(index.possible.get(m, ()))}
    return found
