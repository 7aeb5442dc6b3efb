"""Proves direct includes from a build's maps, most of which show boxes and no edges.

A map shows everything that its root reaches. Taking each box for a direct include is mostly wrong,
and a transitive reduction loses every include that is also reached in another way. Instead, edges
are deduced from the order of the boxes.

The order rule
--------------
Doxygen writes a graph depth first, and Graphviz numbers the nodes as it meets them: that is the N
in `id="nodeN"`. Graphviz then goes through the nodes by number, and writes each one's children that
it has not written yet. So if a box's key is (the number of its lowest-numbered parent, its own
number), keys rise strictly down the map. Below, "lowest parent" means lowest-numbered parent.

Suppose that app.cpp includes net.h and log.h, and net.h includes buf.h and log.h. The numbers are
app 1, net 2, buf 3 and log 4, and the map lists 1, 2, 4, 3. The lowest parent of box 3 is 2 at
most. Box 4 comes before it with a higher number, so its lowest parent is lower still: app.cpp
includes log.h directly.

A reverse map follows the same rule, with "parent" meaning "is included by". Truncation
(DOT_GRAPH_MAX_NODES) keeps all of the root's children, and all edges between the boxes that remain,
so the rule holds there too.

The method
----------
1. A root's children open its map, in rising order. So an edge is a candidate only if each of its
   files is in the opening run of the other's map. A missing map rules nothing out.
2. Walking down a map, a candidate parent that would make the keys fall is refuted.
3. Walking up, a candidate that would make them fall is not the lowest parent. That only narrows
   the choice, since it may still be a parent.
4. A box with one candidate for its lowest parent proves that edge.
5. Steps 2 to 4 are repeated over all maps until nothing changes. The candidates that remain are
   the possible includes.

Maps that draw their edges are checked against the others in the same loop (`_deduce_from_edges`).
Maps without numbers prove only a box that has one candidate parent (`_deduce_from_boxes`).

Where maps mislead
------------------
- A map may be stale, and contradict the rest. The build is solved again without it (`solve`), but
  it can still veto a proof (`_vetoed_edges`). Stale maps that agree are left to `fetch_plan`.
- A reverse map draws an ambiguous include that Doxygen left unresolved (`_namesake_mixups`).
- A forward map draws an include made through an unlisted file as direct (`_unconfirmed_edges`).
- An undocumented file may be a nameless box that has children (`_add_nameless_parents`).

Below come `solve` and its result, the loop over all maps, and then the deductions from one map.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap
from crawler.doxygen.maps import ROOT_NUMBER, MapDialect

_MAX_ATTEMPTS = 6
"""If maps still contradict each other after so many attempts, none is trusted."""
# Any two boxes of a map are a candidate pair if neither has a map of its own to say otherwise.
# These bound that quadratic work. A map past them is not deduced from, and pages settle its root.
_MAX_PAIRS_IN_A_MAP = 250_000
_MAX_PAIRS_IN_ALL_MAPS = 10_000_000
_MAX_DISTINCT_PAIRS = 500_000

_LowestParent = dict[int | None, int]
"""By file, the box number of its lowest parent, for the files where that is certain."""
_Candidates = dict[int, list[int]]
"""By file, the box numbers that may be its lowest parent, ascending, for the other files."""
_BelowNameless = Set[int] | None
"""The files whose parent may be a nameless box. None means that any file's may."""


@dataclass
class Solution:
    """What the maps alone say about a build's includes."""

    proven: list[set[int]]
    """By file, the files that it surely includes."""
    possible: list[set[int]]
    """By file, the further files that it may include."""
    trusted: list[ResolvedMap]
    """The maps that agree with each other."""
    unexplained: list[ResolvedMap]
    """The trusted maps that may show a box to which no chain of proven includes leads."""
    sees_nameless_boxes: bool
    """Whether a number that a map skips is surely a nameless box, which stands for an undocumented
    file. If not, a chain through such a file may look like a direct include."""
    disputed: set[int] = field(default_factory=set)
    """The files that appear in a map which is not trusted."""
    unchecked: Set[int] = frozenset()
    """The files whose maps needed a page to confirm them, where no page could be had."""

    def with_unchecked(self, files: Set[int]) -> "Solution":
        """Return a copy in which `files` are unchecked, and their includes are only possible."""
        proven, possible = list(self.proven), list(self.possible)
        for file in files:
            possible[file] = proven[file] | possible[file]
            proven[file] = set()
        return replace(self, proven=proven, possible=possible, unchecked=files)

    def without_proofs(self) -> "Solution":
        """Return a copy for a build whose maps may all be stale: no include is proven."""
        files = range(len(self.proven))
        return Solution(
            proven=[set() for _ in files],
            possible=[self.proven[file] | self.possible[file] for file in files],
            trusted=self.trusted,
            unexplained=[],
            sees_nameless_boxes=False,
            disputed=set(files),
        )


def solve(evidence: Evidence) -> Solution:
    """Return the includes that a build's maps prove, and those that they leave possible."""
    all_maps = evidence.resolved_maps()
    trusted = [resolved for resolved in all_maps if resolved.is_coherent]
    for _ in range(_MAX_ATTEMPTS):
        solver = _Solver(trusted, evidence)
        conflicts = solver.run()
        if not conflicts:
            break
        # A bad map may have misled the rest before it was caught, so start afresh without it.
        trusted = [resolved for resolved in trusted if resolved not in conflicts]
    else:
        solver = _Solver([], evidence)

    solution = solver.solution()
    distrusted = sorted(
        set(all_maps) - set(solution.trusted),
        key=lambda resolved: (resolved.root, resolved.reverse),
    )
    for resolved in distrusted:
        shown = {resolved.root, *resolved.files} - {UNLISTED}
        solution.disputed.update(file for file in shown if file is not None)
    doubtful = [*_vetoed_edges(solution, distrusted), *_unconfirmed_edges(solution, evidence)]
    _demote_to_possible(solution, doubtful)
    return solution


def _vetoed_edges(solution: Solution, distrusted: list[ResolvedMap]) -> Iterator[tuple[int, int]]:
    """Yield each proven (includer, included) that a distrusted map of either file rules out.

    It is unknown which side of a contradiction is right, so a distrusted map keeps this veto.
    """
    if not distrusted:
        return
    may_include = {m.root: m.root_candidates for m in distrusted if not m.reverse}
    may_be_included_by = {m.root: m.root_candidates for m in distrusted if m.reverse}
    for source, targets in enumerate(solution.proven):
        for target in targets:
            is_vetoed_by_source = source in may_include and target not in may_include[source]
            is_vetoed_by_target = (
                target in may_be_included_by and source not in may_be_included_by[target]
            )
            if is_vetoed_by_source or is_vetoed_by_target:
                yield source, target


def _unconfirmed_edges(solution: Solution, evidence: Evidence) -> Iterator[tuple[int, int]]:
    """Yield each (includer, included) whose target would have a reverse map if the edge were real.

    A forward map draws an include that is made through an unlisted file, such as an `.ipp`, as a
    direct one. Reverse maps omit such an include.
    """
    if not any(resolved.reverse for resolved in solution.trusted):
        return
    largest_map = max(resolved.size for resolved in solution.trusted)
    includers: dict[int, list[int]] = {
        file: [] for file, reverse_map in evidence.reverse.items() if reverse_map is Missing.ABSENT
    }
    for source, targets in enumerate(solution.proven):
        for target in (targets | solution.possible[source]) & includers.keys():
            includers[target].append(source)
    for target, sources in includers.items():
        if len(sources) < largest_map:  # Otherwise its reverse map may have been too large to draw.
            yield from ((source, target) for source in sources)


def _demote_to_possible(solution: Solution, edges: Iterable[tuple[int, int]]) -> None:
    for source, target in edges:
        solution.proven[source].discard(target)
        solution.possible[source].add(target)
        solution.unexplained = solution.trusted  # Any map may have relied on the edge.


# The loop over all maps.


@dataclass(frozen=True)
class _Children:
    """Each file's children in one direction: the files it includes, or those that include it."""

    proven: list[set[int]]
    possible: list[set[int]]
    """The candidates that are neither proven nor refuted yet."""
    mixups: dict[int, set[int]]
    """The children that a map may draw without their being real, so that this proves nothing."""

    def is_mixup(self, parent: int, child: int) -> bool:
        return child in self.mixups.get(parent, ())

    def unproven(self, parent: int) -> set[int]:
        """Return every child that a map may draw below `parent`, besides the proven ones."""
        if parent in self.mixups:
            return self.possible[parent] | (self.mixups[parent] - self.proven[parent])
        return self.possible[parent]


class _Solver:
    """One attempt to find the includes that explain a set of maps together."""

    def __init__(self, maps: list[ResolvedMap], evidence: Evidence) -> None:
        files = range(len(evidence.file_list.files))
        # Small maps first: they settle the edges that the large ones are full of.
        self._maps = sorted(maps, key=lambda resolved: resolved.size)
        self._forward_maps = {resolved.root: resolved for resolved in maps if not resolved.reverse}
        self._reverse_maps = {resolved.root: resolved for resolved in maps if resolved.reverse}
        # The same edges are kept in both directions, one for each kind of map.
        self._includes = _Children([set() for _ in files], [set() for _ in files], mixups={})
        self._includers = _Children(
            [set() for _ in files], [set() for _ in files], self._namesake_mixups(evidence)
        )
        self._explained: set[ResolvedMap] = set()
        self._gaps_are_boxes = self._numbers_count_only_boxes()
        self._may_have_nameless_includer = set(filter(self._allows_nameless_includer, files))
        self._maps_within_bounds = self._seed_candidates()

    def run(self) -> set[ResolvedMap]:
        """Deduce until nothing changes, and return the maps that contradict the rest."""
        conflicts: set[ResolvedMap] = set()
        pending = self._maps_within_bounds
        changed = True
        while changed:
            changed = False
            unfinished = []
            for resolved in pending:
                children, parents = self._children_and_parents(resolved)
                deduction = _deduce(resolved, children, self._below_nameless(resolved))
                if deduction is None:
                    conflicts.add(resolved)
                    continue
                for parent, child in (*deduction.proven, *deduction.refuted):
                    children.possible[parent].discard(child)
                    parents.possible[child].discard(parent)
                    changed = True
                for parent, child in deduction.proven:
                    children.proven[parent].add(child)
                    parents.proven[child].add(parent)
                if not deduction.is_final:
                    unfinished.append(resolved)
                if deduction.explains_all:
                    self._explained.add(resolved)
            pending = unfinished
        return conflicts

    def solution(self) -> Solution:
        possible = []
        for source, targets in enumerate(self._includes.possible):
            if source in self._forward_maps:
                possible.append(targets)
            else:  # An edge that neither file's own map speaks for is unknown, and not possible.
                possible.append({target for target in targets if target in self._reverse_maps})
        return Solution(
            proven=self._includes.proven,
            possible=possible,
            trusted=self._maps,
            unexplained=[resolved for resolved in self._maps if resolved not in self._explained],
            sees_nameless_boxes=self._gaps_are_boxes,
        )

    def _children_and_parents(self, resolved: ResolvedMap) -> tuple[_Children, _Children]:
        """Return the edges in a map's own direction, and in the opposite one."""
        if resolved.reverse:
            return self._includers, self._includes
        return self._includes, self._includers

    def _namesake_mixups(self, evidence: Evidence) -> dict[int, set[int]]:
        """Return, for each file with a namesake, the includers that its reverse map may invent.

        Doxygen leaves an ambiguous include unresolved, yet draws it in the reverse map of one of
        the namesakes. So a reverse map alone proves no include of a namesake, unless the includer's
        forward map shows that it has no unresolved includes.
        """
        mixups: dict[int, set[int]] = {}
        for namesakes in evidence.files_by_name.values():
            if len(namesakes) == 1:
                continue
            for file in self._reverse_maps.keys() & namesakes:
                includers = self._reverse_maps[file].root_candidates
                mixups[file] = set(filter(self._may_have_unresolved_include, includers))
        return mixups

    def _may_have_unresolved_include(self, file: int) -> bool:
        forward_map = self._forward_maps.get(file)
        return forward_map is None or forward_map.may_hide_includes

    def _numbers_count_only_boxes(self) -> bool:
        """Whether a gap in a map's numbers means that a nameless box was left out.

        Graphviz before 2.30 numbers the edges too, so that gaps mean nothing, and no box is number
        2. Reverse maps show that best, since their first box seldom is a nameless one.
        """
        first_numbers = [
            resolved.map.numbers[0]
            for resolved in self._reverse_maps.values()
            if resolved.files and resolved.map.dialect is MapDialect.ORDER
        ]
        return len(first_numbers) < 3 or 2 in first_numbers

    def _omits_nameless_boxes(self, resolved: ResolvedMap) -> bool:
        return self._gaps_are_boxes and resolved.skips_numbers

    def _allows_nameless_includer(self, file: int) -> bool:
        """Whether a nameless box may include `file`: its reverse map would have that as a child."""
        reverse_map = self._reverse_maps.get(file)
        return (
            reverse_map is None
            or reverse_map.has_nameless_candidate
            or self._omits_nameless_boxes(reverse_map)
        )

    def _below_nameless(self, resolved: ResolvedMap) -> _BelowNameless:
        """Return the files whose parent in a map may be a nameless box, or None for all files."""
        if not resolved.reverse:
            return self._may_have_nameless_includer
        if None in resolved.files or self._omits_nameless_boxes(resolved):
            return None
        return frozenset()

    def _seed_candidates(self) -> list[ResolvedMap]:
        """Make a candidate of each edge that neither file's own map rules out.

        Return the maps whose candidates stay within the bounds, which are the ones to deduce from.
        """
        within_bounds = []
        pairs_in_all_maps = distinct_pairs = 0
        for resolved in self._maps:
            children, parents = self._children_and_parents(resolved)
            same_way, opposite = self._forward_maps, self._reverse_maps
            if resolved.reverse:
                same_way, opposite = opposite, same_way

            for child in resolved.root_candidates:
                if child not in opposite or resolved.root in opposite[child].root_candidates:
                    _add_candidate(children, parents, resolved.root, child)

            # Every other edge of this map is seeded as above by the map of its parent or its child,
            # unless neither has one.
            named = {file for file in resolved.files if file is not None}
            mapless_parents = named.difference(same_way)
            mapless_children = (named | {resolved.root}).difference(opposite)
            if resolved.map.dialect is MapDialect.EDGES:
                for parent, child in _drawn_edges(resolved):
                    if parent in mapless_parents and child in mapless_children:
                        _add_candidate(children, parents, parent, child)
                within_bounds.append(resolved)
                continue

            pairs = len(mapless_parents) * len(mapless_children)
            pairs += self._count_nameless_pairs(resolved, named)
            if (
                pairs > _MAX_PAIRS_IN_A_MAP
                or pairs_in_all_maps + pairs > _MAX_PAIRS_IN_ALL_MAPS
                or (pairs and distinct_pairs > _MAX_DISTINCT_PAIRS)
            ):
                continue
            pairs_in_all_maps += pairs
            if mapless_children:
                for parent in mapless_parents:
                    for child in mapless_children - children.possible[parent] - {parent}:
                        _add_candidate(children, parents, parent, child)
                        distinct_pairs += 1
            within_bounds.append(resolved)
        return within_bounds

    def _count_nameless_pairs(self, resolved: ResolvedMap, named: set[int]) -> int:
        """Count the candidate edges from a map's nameless boxes to its `named` files."""
        nameless_boxes = max(resolved.map.numbers, default=ROOT_NUMBER) - 1 - len(named)
        below_nameless = self._below_nameless(resolved)
        children = named if below_nameless is None else below_nameless & named
        return nameless_boxes * len(children)


def _add_candidate(children: _Children, parents: _Children, parent: int, child: int) -> None:
    children.possible[parent].add(child)
    parents.possible[child].add(parent)


# The deductions from one map.


@dataclass
class _Deduction:
    """The edges that one map proves and refutes, as (parent, child) in the map's own direction."""

    proven: list[tuple[int, int]] = field(default_factory=list)
    refuted: list[tuple[int, int]] = field(default_factory=list)
    is_final: bool = True
    """Whether the map need not be read again, since no later fact can make it say more."""
    explains_all: bool = True
    """Whether proven edges lead from the root to every named box."""


def _deduce(
    resolved: ResolvedMap, children: _Children, below_nameless: _BelowNameless
) -> _Deduction | None:
    """Return what a map adds to the edges in `children`, or None if it contradicts them."""
    if resolved.map.dialect is MapDialect.EDGES:
        return _deduce_from_edges(resolved, children)
    if resolved.map.dialect is MapDialect.ORDER:
        return _deduce_from_order(resolved, children, below_nameless)
    return _deduce_from_boxes(resolved, children, below_nameless)


def _deduce_from_edges(resolved: ResolvedMap, children: _Children) -> _Deduction | None:
    """Prove the edges that a map draws, and refute all other candidates among its files.

    The map contradicts the others if it lacks a proven edge, or draws one that is no candidate.
    """
    file_at = _files_by_number(resolved)
    shown = set(file_at.values())
    drawn: dict[int, set[int]] = {file: set() for file in shown}
    result = _Deduction()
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


def _deduce_from_boxes(
    resolved: ResolvedMap, children: _Children, below_nameless: _BelowNameless
) -> _Deduction | None:
    """Prove the edge to each box that has only one candidate parent in a map without numbers.

    The map contradicts the others if a box has no candidate parent at all.
    """
    named = {file for file in resolved.files if file is not None}
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for parent in (resolved.root, *named):
        for child in (children.proven[parent] & named) | (children.unproven(parent) & named):
            parents[child].append(parent)
    has_nameless_box = None in resolved.files
    result = _Deduction(is_final=False, explains_all=False)
    for child in named:
        if has_nameless_box and (below_nameless is None or child in below_nameless):
            continue
        if not parents[child]:
            return None
        parent, *others = parents[child]
        if not (others or children.is_mixup(parent, child) or child in children.proven[parent]):
            result.proven.append((parent, child))
    return result


def _deduce_from_order(
    resolved: ResolvedMap, children: _Children, below_nameless: _BelowNameless
) -> _Deduction | None:
    """Apply the order rule to one map: steps 2 to 4 of the method.

    The map contradicts the others if the rule refutes a proven edge, or leaves a box no parent.
    """
    file_at = _files_by_number(resolved)
    lowest_parent, candidates = _candidate_parents(file_at, children)
    if below_nameless is None or not below_nameless.isdisjoint(resolved.files):
        _add_nameless_parents(candidates, lowest_parent, file_at, below_nameless)
    # A proven parent with an unproven one before it is only the last candidate for the lowest.
    for file, numbers in candidates.items():
        if file in lowest_parent:
            numbers.append(lowest_parent.pop(file))

    too_low = _walk_down(resolved, lowest_parent, candidates)
    if too_low is None:
        return None
    result = _Deduction()
    for number, file in too_low:
        parent = file_at.get(number)
        if parent is None:  # A nameless box.
            continue
        if file in children.possible[parent]:
            result.refuted.append((parent, file))
        elif file in children.proven[parent]:
            return None

    if candidates:
        _walk_up(resolved, lowest_parent, candidates)
    for file, numbers in candidates.items():
        parent = file_at.get(numbers[0]) if len(numbers) == 1 else None
        if parent is not None and file not in children.possible[parent]:
            continue  # The edge is proven already, or is known to be a mix-up.
        if parent is None or children.is_mixup(parent, file):
            result.is_final = result.explains_all = False
        else:
            result.proven.append((parent, file))
    return result


def _candidate_parents(
    file_at: dict[int, int], children: _Children
) -> tuple[_LowestParent, _Candidates]:
    """Find the boxes that may be each file's lowest parent.

    Boxes are numbered depth first, so a box's lowest parent has a lower number than the box itself.
    Among those boxes, return each file's first proven parent, and the unproven ones before that.
    """
    lowest_parent: _LowestParent = {}
    candidates: _Candidates = {}
    orphans = set(file_at.values())  # The files further on that have no proven parent yet.
    proven, possible, mixups = children.proven, children.possible, children.mixups
    for number in sorted(file_at):
        parent = file_at[number]
        orphans.discard(parent)
        if possible[parent] or parent in mixups:
            for child in children.unproven(parent) & orphans:
                candidates.setdefault(child, []).append(number)
        if not orphans.isdisjoint(proven[parent]):
            for child in proven[parent] & orphans:
                lowest_parent[child] = number
                orphans.remove(child)
    return lowest_parent, candidates


def _add_nameless_parents(
    candidates: _Candidates,
    lowest_parent: _LowestParent,
    file_at: dict[int, int],
    below_nameless: _BelowNameless,
) -> None:
    """Add the nameless boxes to the candidates of the files in `below_nameless`.

    With HIDE_UNDOC_RELATIONS=NO, an undocumented file is a nameless box that has children. A chain
    through such a box proves no include, and ends up among the graph's `reaches`.
    """
    nameless = [number for number in range(2, max(file_at)) if number not in file_at]
    for number, file in file_at.items():
        if below_nameless is None or file in below_nameless:
            lower = nameless[: bisect(nameless, lowest_parent.get(file, number))]
            if lower:
                candidates[file] = sorted(candidates.get(file, []) + lower)


def _walk_down(
    resolved: ResolvedMap, lowest_parent: _LowestParent, candidates: _Candidates
) -> list[tuple[int, int]] | None:
    """Remove the candidates that would give a box a lower key than the box above it.

    Such a candidate is no parent at all, since the lowest parent would then be as low or lower.
    Return (its box number, the child's file) for each, or None if a box is left without a parent.
    """
    too_low = []
    floor = ROOT_NUMBER  # The least that the lowest parent of the current box can be.
    number_above = ROOT_NUMBER
    for number, file in zip(resolved.map.numbers, resolved.files, strict=True):
        if number < number_above:  # The key can rise only through a higher parent.
            floor += 1
        number_above = number
        if file in lowest_parent:
            if lowest_parent[file] < floor:
                return None
            floor = lowest_parent[file]
        elif file is not None:
            parents = candidates.get(file)
            while parents and parents[0] < floor:
                too_low.append((parents.pop(0), file))
            if not parents:
                return None
            floor = parents[0]
    return too_low


def _walk_up(resolved: ResolvedMap, lowest_parent: _LowestParent, candidates: _Candidates) -> None:
    """Remove the candidates that would give a box a higher key than the box below it.

    Such a candidate may be a parent, but is not the lowest one.
    """
    numbers = resolved.map.numbers
    ceiling = max(numbers) + 1  # The most that the lowest parent of the current box can be.
    number_below = ceiling
    for number, file in zip(reversed(numbers), reversed(resolved.files), strict=True):
        if file in lowest_parent:
            ceiling = lowest_parent[file]
        else:
            if number > number_below:  # The key can fall only through a lower parent.
                ceiling -= 1
            ceiling = min(ceiling, number - 1)
            if file is not None:
                parents = candidates[file]
                while len(parents) > 1 and parents[-1] > ceiling:
                    parents.pop()
                ceiling = parents[-1]
        number_below = number


def _files_by_number(resolved: ResolvedMap) -> dict[int, int]:
    """Return the file of each named box, the root included, by the box's number."""
    boxes = zip(resolved.map.numbers, resolved.files, strict=True)
    named = {number: file for number, file in boxes if file is not None}
    return {ROOT_NUMBER: resolved.root} | named


def _drawn_edges(resolved: ResolvedMap) -> list[tuple[int, int]]:
    """Return (parent, child) for each edge that a map draws between two different files."""
    file_at = _files_by_number(resolved)
    return [
        (file_at[parent], file_at[child])
        for parent, child in resolved.map.edges
        if parent in file_at and child in file_at and parent != child
    ]
