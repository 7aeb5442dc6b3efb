"""What cutting one include would save, summed over all sources."""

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
    members_of,
    reverse_postorder,
    reversed_edges,
)
from crawler.analysis.structure.cycles import cyclic_components
from crawler.model.paths import is_source_file


@dataclass(frozen=True, slots=True)
class Tally:
    """Bit-sliced counters: `digits[n]` is the bit set of the files whose number has bit n set."""

    digits: Sequence[int] = ()

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "Tally":
        digits = range(max(numbers, default=0).bit_length())
        return cls(
            [bit_set(f for f, n in enumerate(numbers) if n >> digit & 1) for digit in digits]
        )

    @classmethod
    def each(cls, files: int, number: int) -> "Tally":
        """`number` for each of `files`, and 0 for the rest."""
        return cls([files if number >> digit & 1 else 0 for digit in range(number.bit_length())])

    def __add__(self, other: "Tally") -> "Tally":
        digits, carry = [], 0
        for left, right in zip_longest(self.digits, other.digits, fillvalue=0):
            either = left ^ right
            digits.append(either ^ carry)
            carry = left & right | either & carry
        return Tally([*digits, carry] if carry else digits)

    def within(self, files: int) -> "Tally":
        return Tally([bits & files for bits in self.digits])

    def nonzero(self) -> int:
        """The files whose number is not 0."""
        return reduce(or_, self.digits, 0)

    def total(self) -> int:
        return sum(bits.bit_count() << digit for digit, bits in enumerate(self.digits))


class Sizes:
    """Adds up lines over bit sets of files. A file whose listing was not read counts as 0."""

    def __init__(self, index: Index) -> None:
        self.lengths = [file.lines or 0 for file in index.graph.files]
        self.unmeasured = bit_set(n for n, f in enumerate(index.graph.files) if f.lines is None)
        self.any_known = self.unmeasured.bit_count() < len(self.lengths)
        self._tally = Tally.of(self.lengths)

    def lines(self, files: int) -> int:
        return self._tally.within(files).total()


def sources_of(index: Index, left_out: frozenset[int] = frozenset()) -> list[int]:
    """The files that get compiled; in a header-only library, those that nothing includes."""
    files = [file for file in range(len(index.paths)) if file not in left_out]
    compiled = [file for file in files if is_source_file(index.paths[file])]
    return compiled or [file for file in files if left_out.issuperset(index.includers[file])]


Edge = tuple[int, int]


class SourceLosses(NamedTuple):
    """For each source, the files and the lines that it loses."""

    files: Tally = Tally()
    lines: Tally = Tally()


class Losses:
    """The losses of one graph's includes, each worked out when it is first asked for."""

    def __init__(self, index: Index, sources: Sequence[int], lengths: Sequence[int]) -> None:
        self._index, self._lengths = index, lengths
        source_bits = bit_set(sources)
        self._reaching = [bits & source_bits for bits in index.reached_by]
        """Per file, the sources that reach it."""
        files = range(len(index.paths))
        order = reverse_postorder(len(files), [*index.includes, files])
        self._rank = {file: position for position, file in enumerate(order)}
        """Each file before those that it includes, as far as cycles allow."""
        self._cycle_edges = dict(_cycle_edges(index))
        self._on_cycles = {file for file, _ in self._cycle_edges}
        self._known: dict[Edge, SourceLosses] = {}

    def limits(self) -> Iterator[tuple[Edge, int, int]]:
        """Each include that may save anything, with the sources and files that it could affect."""
        index, reaching, on_cycles = self._index, self._reaching, self._cycle_edges
        with_two_ways_in = [
            _in_two(reaching[way] for way in includers if (way, file) not in on_cycles)
            for file, includers in enumerate(index.includers)
        ]
        for file, children in enumerate(index.includes):
            shared = self._shared(file)
            for child in children:
                losers = reaching[file] & ~with_two_ways_in[child]
                lost = losers and index.reach[child] & ~shared
                if lost and (file, child) not in on_cycles:
                    yield (file, child), losers, lost
        for edge, is_only_way in on_cycles.items():
            if is_only_way:
                yield edge, reaching[edge[0]], index.reach[edge[0]]

    def of(self, edge: Edge) -> SourceLosses:
        """What each source loses without `edge`.

        In a chain `a.h -> b.h -> c.h`, cutting the first include loses `b.h` and what cutting the
        second does. Such results are reused, so that a long chain is walked only once.
        """
        stack = [edge]
        while stack:
            below = self._parts(stack[-1])
            if missing := [part for part in below or () if part not in self._known]:
                stack += missing
            elif (current := stack.pop()) not in self._known:
                self._known[current] = (
                    self._by_walking(current) if below is None else self._by_parts(current, below)
                )
        return self._known[edge]

    def _shared(self, file: int) -> int:
        """The files that `file` reaches through two or more of its includes, cycles aside."""
        ways = (way for way in self._index.includes[file] if (file, way) not in self._cycle_edges)
        return _in_two(self._index.reach[way] for way in ways)

    def _parts(self, edge: Edge) -> list[Edge] | None:
        """The includes of the included file whose losses add up to that of `edge`.

        None if they do not add up: a lost file is reached through two of them, or by a cycle.
        """
        index, included = self._index, edge[1]
        if included in self._on_cycles:
            return None
        lost = self._lost_by_includer(edge)
        if lost & self._shared(included):
            return None
        return [(included, way) for way in index.includes[included] if lost & index.reach[way]]

    def _by_parts(self, edge: Edge, parts: Iterable[Edge]) -> SourceLosses:
        included = edge[1]
        losers = self._losers(edge, [included])[included]
        files, lines = Tally.each(losers, 1), Tally.each(losers, self._lengths[included])
        for part in parts:
            files, lines = files + self._known[part].files, lines + self._known[part].lines
        return SourceLosses(files.within(losers), lines.within(losers))

    def _by_walking(self, edge: Edge) -> SourceLosses:
        lost = members_of(self._lost_by_includer(edge))
        downwards = sorted(lost, key=self._rank.__getitem__)
        lengths: defaultdict[int, list[int]] = defaultdict(list)
        for file, losers in self._losers(edge, downwards).items():
            lengths[losers].append(self._lengths[file])
        return SourceLosses(
            sum((Tally.each(losers, len(lost)) for losers, lost in lengths.items()), Tally()),
            sum((Tally.each(losers, sum(lost)) for losers, lost in lengths.items()), Tally()),
        )

    def _losers(self, edge: Edge, downwards: Sequence[int]) -> dict[int, int]:
        """For each file in `downwards`, which the includer loses, the sources that lose it too."""
        includers, reaching = self._index.includers, self._reaching
        kept = {file: reaching[file] & (1 << file) for file in downwards}
        is_settled = False
        while not is_settled:  # One pass settles all but cycles.
            is_settled = True
            for file in downwards:
                keepers = kept[file]
                for way in includers[file]:
                    if (way, file) != edge:
                        keepers |= kept.get(way, reaching[way])
                if file in self._on_cycles and keepers != kept[file]:
                    is_settled = False
                kept[file] = keepers
        return {file: reaching[edge[0]] & ~keepers for file, keepers in kept.items()}

    def _lost_by_includer(self, edge: Edge) -> int:
        """The files that the including file no longer reaches. No source can lose any other."""
        index, includer = self._index, edge[0]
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
    """Each include on a cycle, and whether its file has no other way to the included one."""
    for members, inner in cyclic_components(index.includes):
        bridges = set(DominatorTree(0, inner).bridges())
        bridges |= {(b, a) for a, b in DominatorTree(0, reversed_edges(inner)).bridges()}
        for file, children in enumerate(inner):
            for child in children:
                yield (members[file], members[child]), (file, child) in bridges


def _in_two(bit_sets: Iterable[int]) -> int:
    """The bits that are set in two or more."""
    once = twice = 0
    for bits in bit_sets:
        twice |= once & bits
        once |= bits
    return twice


# What cutting one include would save, summed over all sources.
#
# A dominator tree for each source gives every saving at once, but in a deeply layered library each
# tree spans most of the graph, and the time grows with its square. So where sources are many, each
# include gets an upper bound, and only those that could be the dearest are worked out.

_MOST_TREES = 16


class Saving(NamedTuple):
    """The files and lines that a cut saves, summed over the sources, and how many it affects."""

    files: int = 0
    lines: int = 0
    sources: int = 0

    def measured(self, by_lines: bool) -> int:
        return self.lines if by_lines else self.files


def dearest_includes(
    index: Index,
    sources: Sequence[int],
    sizes: Sizes,
    *,
    by_lines: bool,
    is_wanted: Callable[[Edge], bool],
) -> Iterator[tuple[Edge, Saving]]:
    """Every wanted include, dearest first. Taking only the first few is cheap."""
    groups = _alike(index, sources)
    losses = Losses(index, sources, sizes.lengths) if len(groups) > _MOST_TREES else None
    bounds = _upper_bounds(losses, sizes) if losses else _by_trees(index, groups, sizes)

    def entry(edge: Edge, saving: Saving, is_exact: bool) -> tuple[int, Edge, Saving, bool]:
        return -saving.measured(by_lines), edge, saving, is_exact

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


def _upper_bounds(losses: Losses, sizes: Sizes) -> Mapping[Edge, Saving]:
    bounds = {}
    for edge, losers, lost in losses.limits():
        count = losers.bit_count()
        bounds[edge] = Saving(count * lost.bit_count(), count * sizes.lines(lost), count)
    return bounds


def _alike(index: Index, sources: Sequence[int]) -> list[list[int]]:
    """Groups the sources that can share a dominator tree: same includes, and no includer."""
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for file in sources:
        groups[file if index.includers[file] else tuple(index.includes[file])].append(file)
    return list(groups.values())


def _by_trees(index: Index, groups: Sequence[Sequence[int]], sizes: Sizes) -> Mapping[Edge, Saving]:
    savings: defaultdict[Edge, Saving] = defaultdict(Saving)
    for group in groups:
        tree = DominatorTree(group[0], index.includes)
        files, lines = tree.dominated([1] * len(index.paths)), tree.dominated(sizes.lengths)
        for parent, child in tree.bridges():
            includers, count = (group, 1) if parent == group[0] else ([parent], len(group))
            for includer in includers:
                sofar = savings[includer, child]
                savings[includer, child] = Saving(
                    sofar.files + files[child] * count,
                    sofar.lines + lines[child] * count,
                    sofar.sources + count,
                )
    return savings
