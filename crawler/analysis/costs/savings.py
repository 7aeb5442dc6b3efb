"""Computes what cutting each include would save, summed over all sources.

A dominator tree for each source gives every saving at once. But in a deeply layered library each
tree spans most of the graph, and the time grows with the square of its size. So with many sources,
each include first gets an upper bound, and only those that could be the costliest are computed
exactly.

`costliest_includes` chooses between the two methods. `_savings_by_dominators` is the first, and
`_Losses` the second. Sets of files are bit sets throughout.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import NamedTuple

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import (
    DominatorTree,
    bit_set,
    cyclic_components,
    members_of,
    reverse_postorder,
    reversed_edges,
)
from crawler.model.paths import is_source_file

Edge = tuple[int, int]
"""An include, as the nodes of the including and the included file."""
_MAX_DOMINATOR_TREES = 16
"""With more groups of sources than this, upper bounds take the place of dominator trees."""


class Saving(NamedTuple):
    """The files and lines that a cut saves over all sources, and how many sources it affects."""

    files: int = 0
    lines: int = 0
    sources: int = 0

    def measured(self, by_lines: bool) -> int:
        """Return the saving in the unit that a ranking uses."""
        return self.lines if by_lines else self.files


class Sizes:
    """Adds up lines over bit sets of files. A file whose listing was not read counts as 0."""

    def __init__(self, index: Index) -> None:
        self.lengths = [file.lines or 0 for file in index.graph.files]
        self.unmeasured = bit_set(n for n, f in enumerate(index.graph.files) if f.lines is None)
        """The bit set of the files whose length is unknown."""
        self.any_known = self.unmeasured.bit_count() < len(self.lengths)
        self._tally = _Tally.of(self.lengths)

    def lines(self, files: int) -> int:
        """Return the total length of the files in a bit set."""
        return self._tally.within(files).total()


def sources_of(index: Index, left_out: frozenset[int] = frozenset()) -> list[int]:
    """Return the files that get compiled; in a header-only library, those that nothing includes.

    The files in `left_out` are treated as if they did not exist.
    """
    files = [file for file in range(len(index.paths)) if file not in left_out]
    compiled = [file for file in files if is_source_file(index.paths[file])]
    return compiled or [file for file in files if left_out.issuperset(index.includers[file])]


def costliest_includes(
    index: Index,
    sources: Sequence[int],
    sizes: Sizes,
    *,
    by_lines: bool,
    is_wanted: Callable[[Edge], bool],
) -> Iterator[tuple[Edge, Saving]]:
    """Yield each include that `is_wanted` with its saving, the largest saving first.

    Savings are computed on demand, so taking only the first few is cheap.
    """
    groups = _groups_sharing_a_tree(index, sources)
    losses = _Losses(index, sources, sizes.lengths) if len(groups) > _MAX_DOMINATOR_TREES else None
    bounds = (
        _upper_bounds(losses, sizes) if losses else _savings_by_dominators(index, groups, sizes)
    )

    def entry(edge: Edge, saving: Saving, is_exact: bool) -> tuple[int, Edge, Saving, bool]:
        return -saving.measured(by_lines), edge, saving, is_exact

    # An upper bound that comes to the top of the queue is replaced by the exact saving.
    edges = ((file, child) for file, children in enumerate(index.includes) for child in children)
    queue = [entry(edge, bounds.get(edge, Saving()), False) for edge in edges]
    heapq.heapify(queue)
    while queue:
        _, edge, saving, is_exact = heapq.heappop(queue)
        if not is_wanted(edge):
            continue
        if is_exact or not losses or not saving.files:
            yield edge, saving
        else:
            files, lines = losses.of(edge)
            saving = Saving(files.total(), lines.total(), files.nonzero().bit_count())
            heapq.heappush(queue, entry(edge, saving, True))


def _groups_sharing_a_tree(index: Index, sources: Sequence[int]) -> list[list[int]]:
    """Group the sources that can share a dominator tree.

    Sources can do so if they have the same includes and nothing includes them.
    """
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for file in sources:
        if index.includers[file]:
            groups[file].append(file)  # A group of its own.
        else:
            groups[tuple(index.includes[file])].append(file)
    return list(groups.values())


def _savings_by_dominators(
    index: Index, groups: Sequence[Sequence[int]], sizes: Sizes
) -> Mapping[Edge, Saving]:
    """Return the exact saving of each include that has one, from a dominator tree per group."""
    savings: defaultdict[Edge, Saving] = defaultdict(Saving)
    for group in groups:
        tree = DominatorTree(group[0], index.includes)
        files, lines = (
            tree.dominated_weights([1] * len(index.paths)),
            tree.dominated_weights(sizes.lengths),
        )
        for parent, child in tree.bridges():
            if parent == group[0]:  # Each source of the group has such an include of its own.
                includers, count = group, 1
            else:  # All the sources of the group share this one include.
                includers, count = [parent], len(group)
            for includer in includers:
                so_far = savings[includer, child]
                savings[includer, child] = Saving(
                    so_far.files + files[child] * count,
                    so_far.lines + lines[child] * count,
                    so_far.sources + count,
                )
    return savings


def _upper_bounds(losses: "_Losses", sizes: Sizes) -> Mapping[Edge, Saving]:
    bounds = {}
    for edge, losers, lost in losses.upper_limits():
        count = losers.bit_count()
        bounds[edge] = Saving(count * lost.bit_count(), count * sizes.lines(lost), count)
    return bounds


@dataclass(frozen=True, slots=True)
class _Tally:
    """A number for each file, stored bit-sliced so that one operation handles all files.

    `digits[n]` is the bit set of the files whose number has bit n set.
    """

    digits: Sequence[int] = ()

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "_Tally":
        """Return the tally that gives each file its number in `numbers`."""
        digits = []
        for digit in range(max(numbers, default=0).bit_length()):
            digits.append(bit_set(file for file, n in enumerate(numbers) if n >> digit & 1))
        return cls(digits)

    @classmethod
    def uniform(cls, files: int, number: int) -> "_Tally":
        """Return the tally that has `number` for each file in the bit set `files`, and else 0."""
        return cls([files if number >> digit & 1 else 0 for digit in range(number.bit_length())])

    def __add__(self, other: "_Tally") -> "_Tally":
        digits, carry = [], 0
        for left, right in zip_longest(self.digits, other.digits, fillvalue=0):
            either = left ^ right
            digits.append(either ^ carry)
            carry = (left & right) | (either & carry)
        return _Tally([*digits, carry] if carry else digits)

    def within(self, files: int) -> "_Tally":
        """Return a copy in which every file outside the bit set `files` has 0."""
        return _Tally([bits & files for bits in self.digits])

    def nonzero(self) -> int:
        """Return the bit set of the files whose number is not 0."""
        return reduce(or_, self.digits, 0)

    def total(self) -> int:
        return sum(bits.bit_count() << digit for digit, bits in enumerate(self.digits))


class _SourceLosses(NamedTuple):
    """For each source, how many files and lines it would no longer reach."""

    files: _Tally = _Tally()
    lines: _Tally = _Tally()


class _Losses:
    """What the sources lose without each include, computed when it is first asked for."""

    def __init__(self, index: Index, sources: Sequence[int], lengths: Sequence[int]) -> None:
        self._index, self._lengths = index, lengths
        source_bits = bit_set(sources)
        self._reaching = [bits & source_bits for bits in index.reached_by]
        """For each file, the bit set of the sources that reach it."""
        files = range(len(index.paths))
        order = reverse_postorder(len(files), [*index.includes, files])
        self._rank = {file: position for position, file in enumerate(order)}
        """Each file's place in a topological order, includers first, as far as cycles allow."""
        self._cycle_edges = dict(_cycle_edges(index))
        self._on_cycles = {file for file, _ in self._cycle_edges}
        self._known: dict[Edge, _SourceLosses] = {}

    def upper_limits(self) -> Iterator[tuple[Edge, int, int]]:
        """Yield each include that may save anything, with two bit sets that bound its saving.

        They are the sources that could lose something, and the files that could be lost.
        """
        index, reaching, cycle_edges = self._index, self._reaching, self._cycle_edges
        with_two_ways_in = [
            _bits_set_twice(
                reaching[includer] for includer in includers if (includer, file) not in cycle_edges
            )
            for file, includers in enumerate(index.includers)
        ]
        for file, children in enumerate(index.includes):
            shared = self._reached_twice(file)
            for child in children:
                losers = reaching[file] & ~with_two_ways_in[child]
                if not losers or (file, child) in cycle_edges:
                    continue
                if lost := index.reach[child] & ~shared:
                    yield (file, child), losers, lost
        for (file, child), is_only_way in cycle_edges.items():
            if is_only_way:
                yield (file, child), reaching[file], index.reach[file]

    def of(self, edge: Edge) -> _SourceLosses:
        """Return what each source loses without `edge`.

        In a chain `a.h -> b.h -> c.h`, cutting the first include loses `b.h` and whatever cutting
        the second loses. Such results are reused, so that a long chain is walked only once.
        """
        stack = [edge]
        while stack:
            current = stack[-1]
            parts = self._parts(current)
            if missing := [part for part in parts or () if part not in self._known]:
                stack += missing
                continue
            stack.pop()
            if current in self._known:
                continue
            if parts is None:
                self._known[current] = self._by_walking(current)
            else:
                self._known[current] = self._by_parts(current, parts)
        return self._known[edge]

    def _reached_twice(self, file: int) -> int:
        """Return the files that `file` reaches through two or more includes, cycles aside."""
        children = (
            child for child in self._index.includes[file] if (file, child) not in self._cycle_edges
        )
        return _bits_set_twice(self._index.reach[child] for child in children)

    def _parts(self, edge: Edge) -> list[Edge] | None:
        """Return the included file's own includes whose losses add up to those of `edge`.

        Return None if they do not add up, because a lost file is reached through two of them or the
        included file is on a cycle.
        """
        index = self._index
        _, included = edge
        if included in self._on_cycles:
            return None
        lost = self._lost_by_includer(edge)
        if lost & self._reached_twice(included):
            return None
        return [
            (included, child) for child in index.includes[included] if lost & index.reach[child]
        ]

    def _by_parts(self, edge: Edge, parts: Iterable[Edge]) -> _SourceLosses:
        """Return the losses of `edge` as the included file plus the known losses of `parts`."""
        _, included = edge
        losers = self._losers(edge, [included])[included]
        files, lines = _Tally.uniform(losers, 1), _Tally.uniform(losers, self._lengths[included])
        for part in parts:
            files, lines = files + self._known[part].files, lines + self._known[part].lines
        return _SourceLosses(files.within(losers), lines.within(losers))

    def _by_walking(self, edge: Edge) -> _SourceLosses:
        """Return the losses of `edge` by visiting every file that its includer loses."""
        lost = members_of(self._lost_by_includer(edge))
        downwards = sorted(lost, key=self._rank.__getitem__)
        lengths_by_losers: defaultdict[int, list[int]] = defaultdict(list)
        for file, losers in self._losers(edge, downwards).items():
            lengths_by_losers[losers].append(self._lengths[file])
        files = lines = _Tally()
        for losers, lengths in lengths_by_losers.items():
            files += _Tally.uniform(losers, len(lengths))
            lines += _Tally.uniform(losers, sum(lengths))
        return _SourceLosses(files, lines)

    def _losers(self, edge: Edge, downwards: Sequence[int]) -> dict[int, int]:
        """Map each file in `downwards` to the bit set of the sources that lose it without `edge`.

        `downwards` are files that the includer loses, in topological order.
        """
        includers, reaching = self._index.includers, self._reaching
        kept = {file: reaching[file] & (1 << file) for file in downwards}
        is_stable = False
        while not is_stable:  # Without cycles, one pass is enough.
            is_stable = True
            for file in downwards:
                keepers = kept[file]
                for includer in includers[file]:
                    if (includer, file) != edge:
                        keepers |= kept.get(includer, reaching[includer])
                if file in self._on_cycles and keepers != kept[file]:
                    is_stable = False
                kept[file] = keepers
        return {file: reaching[edge[0]] & ~keepers for file, keepers in kept.items()}

    def _lost_by_includer(self, edge: Edge) -> int:
        """Return the files that the includer no longer reaches. No source can lose any other."""
        index = self._index
        includer, _ = edge
        same_cycle, kept = [includer], 1 << includer
        for file in same_cycle:
            for child in index.includes[file]:
                if (file, child) == edge or kept >> child & 1:
                    continue
                if (file, child) in self._cycle_edges:
                    same_cycle.append(child)
                    kept |= 1 << child
                else:
                    kept |= index.reach[child]
        return index.reach[includer] & ~kept


def _cycle_edges(index: Index) -> Iterator[tuple[Edge, bool]]:
    """Yield each include on a cycle, and whether it is its file's only way to the included one."""
    for members, inner_edges in cyclic_components(index.includes):
        bridges = set(DominatorTree(0, inner_edges).bridges())
        bridges |= {(b, a) for a, b in DominatorTree(0, reversed_edges(inner_edges)).bridges()}
        for file, children in enumerate(inner_edges):
            for child in children:
                yield (members[file], members[child]), (file, child) in bridges


def _bits_set_twice(bit_sets: Iterable[int]) -> int:
    """Return the bits that are set in two or more of `bit_sets`."""
    once = twice = 0
    for bits in bit_sets:
        twice |= once & bits
        once |= bits
    return twice
