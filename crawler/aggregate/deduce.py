"""What one map proves and refutes, given what is known so far. See docs/graph.md."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field

from crawler.aggregate.evidence import ResolvedMap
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
