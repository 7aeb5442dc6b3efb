"""The includes that files must add once one that they relied on is cut."""

from collections import defaultdict
from functools import cache

import msgspec

from crawler.analysis.costs.needs import Need
from crawler.analysis.costs.usage import IncludeUsage
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import bracketed
from crawler.analysis.graph.walks import components, members_of, reachable, updated_closures
from crawler.cpp.standard_names import standard_headers_of


class MustAdd(msgspec.Struct, frozen=True):
    """An include that `file` needs for `names`, which reached it only through the cut one."""

    file: str
    include: str
    """A listed file, or an external header in angle brackets."""
    names: tuple[str, ...]
    certain: bool = True
    """False if the file may do without: it loses only an overload, say, or reaches an unlisted
    header that may declare the name."""


class Repair:
    """The graph without one include, and with those that its files then add."""

    def __init__(self, index: Index, usage: IncludeUsage, file: int, target: int) -> None:
        self._index, self._usage, self._cut = index, usage, (file, target)
        self._before = index.node_reach
        self._edges = list(index.edges)
        self._edges[file] = [child for child in index.edges[file] if child != target]
        self._added: defaultdict[tuple[int, str], list[Need]] = defaultdict(list)
        self._best_header = cache(self._lightest_header)
        above = sorted(reachable([file], index.reverse_edges))
        self.reach = updated_closures(self._edges, self._before, above)
        self.losers = [node for node in above if self.reach[node] != self._before[node]]
        """The files that reach less without the include."""

    def mend(self) -> list[MustAdd]:
        """Adds the includes, and brings `reach` up to date.

        Headers are mended before the files that include them, which then often need nothing.
        """
        self._mend_headers_that_relied_on_order()
        self._spread_additions()
        for members in components(self._edges, self.losers):
            for file in members:
                self._mend_file(file)
        self._spread_additions()
        return [
            MustAdd(
                self._index.paths[file],
                include,
                tuple(sorted({need.name for need in needs})),
                any(need.is_sure for need in needs),
            )
            for (file, include), needs in sorted(self._added.items())
        ]

    def _mend_file(self, file: int) -> None:
        kept = 1 << file
        for child in self._edges[file]:
            kept |= self.reach[child]
        self.reach[file] = kept
        if not self._before[file] & ~kept:
            return
        needs = self._usage.needs.of(file)
        unmet = [need for need in needs if need.is_spelled and not need.holders & kept]
        for need in sorted(unmet, key=lambda need: need.is_standard):
            lost = self._before[file] & ~self.reach[file]
            if need.holders & self.reach[file]:
                self._credit_addition(file, need)
            elif need.holders & lost and not self._came_by_chance(need, lost):
                best = self._best_header(need.holders & lost)
                self._add(file, need, self._cut[1] if best is None else best)
            elif need.is_standard and lost & self._usage.standard:
                # As when `std::string` came with <iostream>, which no implementation promises.
                self._added[file, _usual_header(need)].append(need._replace(is_sure=False))

    def _came_by_chance(self, need: Need, lost: int) -> bool:
        """Whether a standard name loses only a header that is not its usual one.

        <algorithm> has a `std::move` too, but hardly the one that the file means.
        """
        if not (need.is_standard and need.name.startswith("std::")):
            return False
        headers = self._index.names(members_of(need.holders & lost))
        return _usual_header(need) not in headers and not need.holders & ~self._usage.standard

    def _mend_headers_that_relied_on_order(self) -> None:
        """Mends a header that uses `Point` and leaves `#include "point.h"` to its includers."""
        lost = reached = 0
        for file in self.losers:
            lost |= self._before[file] & ~self.reach[file]
            reached |= self.reach[file]
        for header in members_of(reached):
            for need in self._usage.left_to_includers(header):
                if need.holders & lost:
                    self._mend_header(header, need._replace(is_sure=False))

    def _mend_header(self, header: int, need: Need) -> None:
        if need.holders & self.reach[header]:
            self._credit_addition(header, need)
            return
        for file in self.losers:
            had = need.holders & self._before[file]
            if had and not need.holders & self.reach[file] and self.reach[file] >> header & 1:
                best = self._best_header(had)
                if best is not None and not self.reach[best] >> header & 1:
                    self._add(header, need, best)
                return

    def _add(self, file: int, need: Need, header: int) -> None:
        if (file, header) == self._cut:
            return  # Its own uses are for the maintainer to forward-declare or move.
        self._added[file, self._index.nodes[header]].append(need)
        self._edges[file] = [*self._edges[file], header]
        self.reach[file] |= self.reach[header]

    def _credit_addition(self, file: int, need: Need) -> None:
        """Lists a name under the include that was added for another name and brings it too."""
        for node in self._edges[file]:
            if node not in self._index.edges[file] and self.reach[node] & need.holders:
                self._added[file, self._index.nodes[node]].append(need)
                return

    def _spread_additions(self) -> None:
        """Gives what a file has added to all that include it."""
        stale = reachable({file for file, _ in self._added}, self._index.reverse_edges)
        if stale:
            self.reach = updated_closures(self._edges, self.reach, sorted(stale))

    def _lightest_header(self, holders: int) -> int | None:
        """The lightest header behind the cut include that reaches a holder and compiles alone."""
        behind = members_of(self._before[self._cut[1]])
        fitting = [node for node in behind if self._before[node] & holders]
        fitting.sort(key=lambda node: (self._before[node].bit_count(), not holders >> node & 1))
        return next(filter(self._usage.can_be_included, fitting), None)


def _usual_header(need: Need) -> str:
    return bracketed(standard_headers_of(need.name)[0])
