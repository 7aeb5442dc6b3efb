"""Proves direct includes from the order of the boxes in a build's maps. See docs/graph.md."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap
from crawler.doxygen.maps import MapDialect

_Firm = dict[int | None, int]
"""The number of each file's lowest-numbered parent, where that is not in doubt."""
_Options = dict[int, list[int]]
"""The numbers that may be each file's lowest-numbered parent, ascending."""


@dataclass(frozen=True)
class Children:
    """Each file's children in one direction: what it includes, or what includes it."""

    proven: list[set[int]]
    possible: list[set[int]]
    mixups: dict[int, set[int]]
    """Children that may be drawn without being real, so that drawing them proves nothing."""

    def is_mixup(self, parent: int, child: int) -> bool:
        return child in self.mixups.get(parent, ())

    def unproven(self, parent: int) -> set[int]:
        """Every child that a map may draw below `parent` besides the proven ones."""
        if parent in self.mixups:
            return self.possible[parent] | (self.mixups[parent] - self.proven[parent])
        return self.possible[parent]


@dataclass
class Deduction:
    """What one map proves and refutes, as (parent, child) in the map's own direction."""

    proven: list[tuple[int, int]] = field(default_factory=list)
    refuted: list[tuple[int, int]] = field(default_factory=list)
    is_final: bool = True
    """No later fact can make this map say more."""
    explains_all: bool = True
    """Proven edges lead from the root to every named box."""


def deduce(resolved: ResolvedMap, children: Children, exposed: Set[int] | None) -> Deduction | None:
    """Read one map, or return None if it contradicts what is known.

    `exposed` holds the files whose parent may be a box without a name; None means all of them.
    """
    if resolved.map.form is MapDialect.EDGES:
        return _from_edges(resolved, children)
    if resolved.map.form is MapDialect.ORDER:
        return _from_order(resolved, children, exposed)
    return _from_boxes(resolved, children, exposed)


def _files_by_number(resolved: ResolvedMap) -> dict[int, int]:
    boxes = zip(resolved.map.numbers, resolved.files, strict=True)
    return {1: resolved.root} | {number: file for number, file in boxes if file is not None}


def drawn_edges(resolved: ResolvedMap) -> list[tuple[int, int]]:
    """(parent, child) for each edge that the map draws between two different files."""
    file_at = _files_by_number(resolved)
    return [
        (file_at[parent], file_at[child])
        for parent, child in resolved.map.edges
        if parent in file_at and child in file_at and parent != child
    ]


def _from_edges(resolved: ResolvedMap, children: Children) -> Deduction | None:
    file_at = _files_by_number(resolved)
    shown = set(file_at.values())
    drawn: dict[int, set[int]] = {file: set() for file in shown}
    result = Deduction()
    for parent, child in resolved.map.edges:
        if child in file_at and parent not in file_at:
            result.explains_all = False
        elif child in file_at and child != parent:
            drawn[file_at[parent]].add(file_at[child])
    for parent, drawn_children in drawn.items():
        proven, possible = children.proven[parent] & shown, children.possible[parent] & shown
        new = drawn_children.difference(proven, children.mixups.get(parent, ()))
        if not (proven <= drawn_children and new <= possible):
            return None
        result.proven += [(parent, child) for child in new]
        result.refuted += [(parent, child) for child in possible - drawn_children]
    return result


def _from_boxes(
    resolved: ResolvedMap, children: Children, exposed: Set[int] | None
) -> Deduction | None:
    """Without numbers, only a box that no other box could have brought in proves an edge."""
    named = {file for file in resolved.files if file is not None}
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for parent in (resolved.root, *named):
        for child in (children.proven[parent] & named) | (children.unproven(parent) & named):
            parents[child].append(parent)
    has_nameless_box = None in resolved.files
    result = Deduction(is_final=False, explains_all=False)
    for child in named:
        if has_nameless_box and (exposed is None or child in exposed):
            continue
        if not parents[child]:
            return None
        parent, *others = parents[child]
        if not (others or children.is_mixup(parent, child) or child in children.proven[parent]):
            result.proven.append((parent, child))
    return result


def _from_order(
    resolved: ResolvedMap, children: Children, exposed: Set[int] | None
) -> Deduction | None:
    """Keys (number of the lowest-numbered parent, own number) rise strictly down the map."""
    file_at = _files_by_number(resolved)
    firm, options = _candidate_parents(file_at, children)
    if exposed is None or not exposed.isdisjoint(resolved.files):
        _add_nameless_parents(options, firm, file_at, exposed)
    for file, parents in options.items():
        if file in firm:
            parents.append(firm.pop(file))

    too_low = _walk_down(resolved, firm, options)
    if too_low is None:
        return None
    result = Deduction()
    for number, file in too_low:
        if (parent := file_at.get(number)) is not None and file in children.possible[parent]:
            result.refuted.append((parent, file))
        elif parent is not None and file in children.proven[parent]:
            return None
    if options:
        _walk_up(resolved, firm, options)
    for file, parents in options.items():
        lowest = file_at.get(parents[0]) if len(parents) == 1 else None
        if lowest is not None and file not in children.possible[lowest]:
            continue  # Proven already, or a mix-up that is known to be one.
        if lowest is None or children.is_mixup(lowest, file):
            result.is_final = result.explains_all = False
        else:
            result.proven.append((lowest, file))
    return result


def _walk_down(
    resolved: ResolvedMap, firm: _Firm, options: _Options
) -> list[tuple[int, int]] | None:
    """Take out and return the parents that would put a box ahead of the one above it.

    They are no parents at all. None if that leaves a box without any.
    """
    too_low = []
    floor = previous = 1
    for number, file in zip(resolved.map.numbers, resolved.files, strict=True):
        if number < previous:
            floor += 1
        previous = number
        if file in firm:
            if firm[file] < floor:
                return None
            floor = firm[file]
        elif file is not None:
            parents = options.get(file)
            while parents and parents[0] < floor:
                too_low.append((parents.pop(0), file))
            if not parents:
                return None
            floor = parents[0]
    return too_low


def _walk_up(resolved: ResolvedMap, firm: _Firm, options: _Options) -> None:
    """Take out the parents that would put a box behind the one below it.

    They may be parents, but not the lowest-numbered one.
    """
    numbers = resolved.map.numbers
    ceiling = following = max(numbers) + 1
    for number, file in zip(reversed(numbers), reversed(resolved.files), strict=True):
        if file in firm:
            ceiling = firm[file]
        else:
            ceiling = min(ceiling - (number > following), number - 1)
            if file is not None:
                parents = options[file]
                while len(parents) > 1 and parents[-1] > ceiling:
                    parents.pop()
                ceiling = parents[-1]
        following = number


def _candidate_parents(file_at: dict[int, int], children: Children) -> tuple[_Firm, _Options]:
    """Among the boxes with lower numbers: the first proven parent, and unproven ones before it."""
    firm: _Firm = {}
    options: _Options = {}
    orphans = set(file_at.values())
    proven, possible, mixups = children.proven, children.possible, children.mixups
    for number in sorted(file_at):
        parent = file_at[number]
        orphans.discard(parent)
        if possible[parent] or parent in mixups:
            for child in children.unproven(parent) & orphans:
                options.setdefault(child, []).append(number)
        if not orphans.isdisjoint(proven[parent]):
            for child in proven[parent] & orphans:
                firm[child] = number
                orphans.remove(child)
    return firm, options


def _add_nameless_parents(
    options: _Options, firm: _Firm, file_at: dict[int, int], exposed: Set[int] | None
) -> None:
    """With HIDE_UNDOC_RELATIONS=NO, an undocumented file is a nameless box that has children."""
    nameless = [number for number in range(2, max(file_at)) if number not in file_at]
    for number, file in file_at.items():
        is_exposed = exposed is None or file in exposed
        if is_exposed and (lower := nameless[: bisect(nameless, firm.get(file, number))]):
            options[file] = sorted(options.get(file, []) + lower)


_MAX_RESTARTS = 6
# Any two boxes of a map are a candidate pair if neither has a map of its own to say otherwise.
# These bound that quadratic work. A map past them is not deduced from, and pages settle its root.
_MAX_PAIRS_IN_A_MAP = 250_000
_MAX_PAIRS_IN_ALL_MAPS = 10_000_000
_MAX_DISTINCT_PAIRS = 500_000


@dataclass
class Solution:
    """What the maps alone say. Lists are indexed by the including file."""

    proven: list[set[int]]
    possible: list[set[int]]
    trusted: list[ResolvedMap]
    unexplained: list[ResolvedMap]
    """Trusted maps that may show a box to which no chain of proven includes leads."""
    sees_nameless_boxes: bool
    """False where the maps cannot show whether a chain passes through an unlisted file."""
    disputed: set[int] = field(default_factory=set)
    """Files that stand in a map which contradicts the others."""
    unchecked: Set[int] = frozenset()
    """Files whose maps needed a page to confirm them, and got none."""

    def leaving_unchecked(self, files: Set[int]) -> "Solution":
        """The same solution, with these files' includes no more than possible."""
        proven, possible = list(self.proven), list(self.possible)
        for file in files:
            proven[file], possible[file] = set(), proven[file] | possible[file]
        return replace(self, proven=proven, possible=possible, unchecked=files)

    def doubted(self) -> "Solution":
        """The same solution, if none of its maps can be relied on."""
        allowed = [a | b for a, b in zip(self.proven, self.possible, strict=True)]
        nothing: list[set[int]] = [set() for _ in allowed]
        return Solution(nothing, allowed, self.trusted, [], False, set(range(len(allowed))))


def solve(evidence: Evidence) -> Solution:
    resolved_maps = evidence.resolved_maps()
    trusted = [resolved for resolved in resolved_maps if resolved.is_coherent]
    for _ in range(_MAX_RESTARTS):
        # A bad map may have misled the rest before it was caught, so start afresh without it.
        solver = _Solver(trusted, evidence)
        conflicts = solver.run()
        if not conflicts:
            break
        trusted = [resolved for resolved in trusted if resolved not in conflicts]
    else:
        solver = _Solver([], evidence)

    solution = solver.solution()
    distrusted = sorted(
        set(resolved_maps) - set(solution.trusted), key=lambda m: (m.root, m.reverse)
    )
    for resolved in distrusted:
        shown = {resolved.root, *resolved.files} - {UNLISTED}
        solution.disputed.update(file for file in shown if file is not None)
    _demote(solution, [*_vetoed(solution, distrusted), *_unconfirmed(solution, evidence)])
    return solution


class _Solver:
    """One attempt to explain a set of maps together."""

    def __init__(self, resolved_maps: list[ResolvedMap], evidence: Evidence) -> None:
        files = range(len(evidence.file_list.files))
        # Small maps first: they settle the edges that the large ones are full of.
        self._resolved_maps = sorted(resolved_maps, key=lambda resolved: resolved.size)
        self._own = [{m.root: m for m in resolved_maps if m.reverse == r} for r in (False, True)]
        self._children = [
            Children([set() for _ in files], [set() for _ in files], mixups)
            for mixups in ({}, self._namesake_mixups(evidence))
        ]
        self._explained: set[ResolvedMap] = set()
        reverse = self._own[True]
        # Graphviz before 2.30 numbers edges too, so that no box is 2 and gaps mean nothing.
        firsts = [
            m.map.numbers[0] for m in reverse.values() if m.files and m.map.form is MapDialect.ORDER
        ]
        self._gaps_are_boxes = len(firsts) < 3 or 2 in firsts
        # A nameless includer of a file would be a nameless child in that file's reverse map.
        self._exposed = {
            file
            for file in files
            if (own := reverse.get(file)) is None or own.has_unnamed_child or self._hides_boxes(own)
        }
        self._affordable = list(self._seed_candidates())

    def _hides_boxes(self, resolved: ResolvedMap) -> bool:
        return self._gaps_are_boxes and resolved.skips_numbers

    def _namesake_mixups(self, evidence: Evidence) -> dict[int, set[int]]:
        """An ambiguous include stays unresolved, yet one namesake's reverse map draws it."""
        forward, reverse = self._own
        mixups: dict[int, set[int]] = {}
        for namesakes in evidence.files_named.values():
            for file in reverse.keys() & namesakes if len(namesakes) > 1 else ():
                mixups[file] = {
                    includer
                    for includer in reverse[file].root_candidates
                    if (own := forward.get(includer)) is None or own.may_hide_includes
                }
        return mixups

    def _seed_candidates(self) -> Iterator[ResolvedMap]:
        """Allow each pair that neither file's own map rules out. Yields the maps within bounds."""
        pairs_in_all = distinct_pairs = 0
        for resolved in self._resolved_maps:
            reverse = resolved.reverse
            own, opposite = self._own[reverse], self._own[not reverse]
            for child in resolved.root_candidates:
                if child not in opposite or resolved.root in opposite[child].root_candidates:
                    self._allow(reverse, resolved.root, child)
            named = {file for file in resolved.files if file is not None}
            parents = named.difference(own)
            children = (named | {resolved.root}).difference(opposite)
            if resolved.map.form is MapDialect.EDGES:
                for parent, child in drawn_edges(resolved):
                    if parent in parents and child in children:
                        self._allow(reverse, parent, child)
                yield resolved
                continue
            pairs = len(parents) * len(children) + self._nameless_pairs(resolved, named)
            if (
                pairs > _MAX_PAIRS_IN_A_MAP
                or pairs_in_all + pairs > _MAX_PAIRS_IN_ALL_MAPS
                or (pairs and distinct_pairs > _MAX_DISTINCT_PAIRS)
            ):
                continue
            pairs_in_all += pairs
            for parent in parents if children else ():
                for child in children - self._children[reverse].possible[parent] - {parent}:
                    self._allow(reverse, parent, child)
                    distinct_pairs += 1
            yield resolved

    def _nameless_pairs(self, resolved: ResolvedMap, named: set[int]) -> int:
        exposed = self._exposed_in(resolved)
        nameless = max(resolved.map.numbers, default=1) - 1 - len(named)
        return nameless * len(named if exposed is None else exposed & named)

    def _allow(self, reverse: bool, parent: int, child: int) -> None:
        self._children[reverse].possible[parent].add(child)
        self._children[not reverse].possible[child].add(parent)

    def run(self) -> set[ResolvedMap]:
        """Deduce until nothing changes, and return the maps that contradict the rest."""
        conflicts: set[ResolvedMap] = set()
        pending, changed = self._affordable, True
        while changed:
            changed, unfinished = False, []
            for resolved in pending:
                ours, theirs = (
                    self._children[resolved.reverse],
                    self._children[not resolved.reverse],
                )
                found = deduce(resolved, ours, self._exposed_in(resolved))
                if found is None:
                    conflicts.add(resolved)
                    continue
                for parent, child in (*found.proven, *found.refuted):
                    ours.possible[parent].discard(child)
                    theirs.possible[child].discard(parent)
                    changed = True
                for parent, child in found.proven:
                    ours.proven[parent].add(child)
                    theirs.proven[child].add(parent)
                if not found.is_final:
                    unfinished.append(resolved)
                if found.explains_all:
                    self._explained.add(resolved)
            pending = unfinished
        return conflicts

    def _exposed_in(self, resolved: ResolvedMap) -> Set[int] | None:
        if not resolved.reverse:
            return self._exposed
        return None if None in resolved.files or self._hides_boxes(resolved) else frozenset()

    def solution(self) -> Solution:
        includes = self._children[False]
        forward, reverse = self._own
        # A pair that neither file's own map speaks for is unknown rather than possible.
        possible = [
            targets if source in forward else {t for t in targets if t in reverse}
            for source, targets in enumerate(includes.possible)
        ]
        unexplained = [
            resolved for resolved in self._resolved_maps if resolved not in self._explained
        ]
        return Solution(
            includes.proven, possible, self._resolved_maps, unexplained, self._gaps_are_boxes
        )


def _vetoed(solution: Solution, distrusted: list[ResolvedMap]) -> Iterator[tuple[int, int]]:
    """It is unknown which side of a contradiction is right, so a distrusted map keeps a veto."""
    vetoes = {
        (resolved.reverse, resolved.root): resolved.root_candidates for resolved in distrusted
    }
    for source, targets in enumerate(solution.proven if vetoes else ()):
        for target in targets:
            forward, reverse = vetoes.get((False, source)), vetoes.get((True, target))
            if (forward is not None and target not in forward) or (
                reverse is not None and source not in reverse
            ):
                yield source, target


def _unconfirmed(solution: Solution, evidence: Evidence) -> Iterator[tuple[int, int]]:
    """Edges into a file that would have a reverse map if they were real.

    Forward maps draw an include made through an unlisted file as direct; reverse maps omit it.
    """
    if not any(resolved.reverse for resolved in solution.trusted):
        return
    largest = max(resolved.size for resolved in solution.trusted)
    includers: dict[int, list[int]] = {
        file: [] for file, own in evidence.reverse.items() if own is Missing.ABSENT
    }
    for source, targets in enumerate(solution.proven):
        for target in (targets | solution.possible[source]) & includers.keys():
            includers[target].append(source)
    for target, sources in includers.items():
        if len(sources) < largest:  # Otherwise it may have been too large to draw.
            yield from ((source, target) for source in sources)


def _demote(solution: Solution, pairs: Iterable[tuple[int, int]]) -> None:
    for source, target in pairs:
        solution.proven[source].discard(target)
        solution.possible[source].add(target)
        solution.unexplained = solution.trusted
