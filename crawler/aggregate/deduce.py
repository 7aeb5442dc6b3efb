"""What one map proves and refutes, given what is known so far. See docs/proofs.md."""

from bisect import insort
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field

from crawler.aggregate.evidence import Drawing
from crawler.doxygen.maps import Form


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
    """Pairs are (parent, child) in the map's own direction."""

    proven: list[tuple[int, int]] = field(default_factory=list)
    refuted: list[tuple[int, int]] = field(default_factory=list)
    is_final: bool = True
    """No later fact can make this map say more."""
    explains_all: bool = True
    """Proven edges lead from the root to every named box."""


def deduce(drawing: Drawing, children: Children, exposed: Set[int] | None) -> Deduction | None:
    """Read one map, or return None if it contradicts what is known.

    `exposed` holds the files whose parent may be a box without a name; None means all of them.
    """
    if drawing.map.form is Form.EDGES:
        return _from_edges(drawing, children)
    if drawing.map.form is Form.ORDER:
        return _from_order(drawing, children, exposed)
    return _from_boxes(drawing, children, exposed)


def _files_by_number(drawing: Drawing) -> dict[int, int]:
    boxes = zip(drawing.map.numbers, drawing.files, strict=True)
    return {1: drawing.root} | {number: file for number, file in boxes if file is not None}


def _from_edges(drawing: Drawing, children: Children) -> Deduction | None:
    file_at = _files_by_number(drawing)
    shown = set(file_at.values())
    drawn: dict[int, set[int]] = {file: set() for file in shown}
    result = Deduction()
    for parent, child in drawing.map.edges:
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


def _from_boxes(drawing: Drawing, children: Children, exposed: Set[int] | None) -> Deduction | None:
    """Without numbers, only a box that no other box could have brought in proves an edge."""
    named = {file for file in drawing.files if file is not None}
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for parent in (drawing.root, *named):
        for child in (children.proven[parent] & named) | (children.unproven(parent) & named):
            parents[child].append(parent)
    has_nameless_box = None in drawing.files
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


def _from_order(drawing: Drawing, children: Children, exposed: Set[int] | None) -> Deduction | None:
    """Keys (number of the lowest-numbered parent, own number) rise strictly down the map."""
    numbers, files = drawing.map.numbers, drawing.files
    file_at = _files_by_number(drawing)
    options = _candidate_parents(file_at, children)
    if exposed is None or not exposed.isdisjoint(files):
        _add_nameless_parents(options, file_at, children, exposed)
    result = Deduction()

    # Walking down: a parent that would put a box ahead of the one above it is no parent at all.
    floor = previous = 1
    for number, file in zip(numbers, files, strict=True):
        floor += number < previous
        previous = number
        if file is None:
            continue
        parents = options[file]
        while parents and parents[0] < floor:
            parent = file_at.get(parents.pop(0))
            if parent is not None:
                if file in children.proven[parent]:
                    return None
                if file in children.possible[parent]:
                    result.refuted.append((parent, file))
        if not parents:
            return None
        floor = parents[0]

    # Walking up: one that would put it behind the box below may be a parent, but not the lowest.
    ceiling = following = max(numbers, default=1) + 1
    for number, file in zip(reversed(numbers), reversed(files), strict=True):
        ceiling = min(ceiling - (number > following), number - 1)
        following = number
        if file is None:
            continue
        parents = options[file]
        while parents and parents[-1] > ceiling:
            parents.pop()
        if not parents:
            return None
        ceiling = parents[-1]
        if len(parents) > 1 or ceiling not in file_at:
            result.is_final = result.explains_all = False
        elif file not in children.proven[lowest := file_at[ceiling]]:
            if not children.is_mixup(lowest, file):
                result.proven.append((lowest, file))
            elif file in children.possible[lowest]:
                result.is_final = result.explains_all = False
    return result


def _candidate_parents(file_at: dict[int, int], children: Children) -> dict[int, list[int]]:
    """Each file's candidate parents with lower numbers, ascending, up to the first proven one."""
    options: dict[int, list[int]] = {file: [] for file in file_at.values()}
    orphans = set(options)
    proven, possible, mixups = children.proven, children.possible, children.mixups
    for number in sorted(file_at):
        parent = file_at[number]
        orphans.discard(parent)
        if possible[parent] or parent in mixups:
            for child in children.unproven(parent) & orphans:
                options[child].append(number)
        for child in proven[parent] & orphans:
            options[child].append(number)
            orphans.remove(child)
    return options


def _add_nameless_parents(
    options: dict[int, list[int]],
    file_at: dict[int, int],
    children: Children,
    exposed: Set[int] | None,
) -> None:
    """With HIDE_UNDOC_RELATIONS=NO, an undocumented file is a nameless box that has children."""
    nameless = [number for number in range(2, max(file_at)) if number not in file_at]
    for number, file in file_at.items():
        if exposed is None or file in exposed:
            parents = options[file]
            ends_proven = parents and file in children.proven[file_at[parents[-1]]]
            limit = parents[-1] if ends_proven else number
            for candidate in nameless:
                if candidate >= limit:
                    break
                insort(parents, candidate)
