"""The includes that files must add once one that they relied on is cut."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from crawler.analysis.costs.usage import IncludeUsage, transitive_closure
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import bracketed
from crawler.analysis.graph.walks import bit_set, members_of
from crawler.analysis.symbols.needs import Need
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.paths import is_source_file


class MustAdd(msgspec.Struct, frozen=True):
    """An include that `file` needs for `names`, which reached it only through the cut one."""

    file: str
    include: str
    """A listed file, or an external header in angle brackets."""
    names: tuple[str, ...]
    certain: bool = True
    """False if the file may do without: it loses only an overload or an operator, say."""


class Repair:
    """The graph without one include, and with those that its files then add.

    Headers are mended before the files that include them, which then often need nothing.
    """

    def __init__(self, index: Index, supply: IncludeUsage, file: int, target: int) -> None:
        self._index, self._supply, self._cut = index, supply, (file, target)
        self._before = supply.reach
        self._edges = [*map(list, index.edges)]
        self._edges[file].remove(target)
        self._above = [node for node in supply.upwards if self._before[node] >> file & 1]
        self._added: defaultdict[tuple[int, str], list[Need]] = defaultdict(list)
        self._standard = bit_set(
            index.node_number[name] for name, kind in index.kinds.items() if kind == "standard"
        )
        self.reach = transitive_closure(self._above, self._edges, self._before)

    def mend(self) -> list[MustAdd]:
        """Adds the includes, and brings `reach` up to date."""
        self._mend_dependents()
        self.reach = transitive_closure(self._supply.upwards, self._edges, self.reach)
        for file in self._above:
            for child in self._edges[file]:
                self.reach[file] |= self.reach[child]
            if self._before[file] & ~self.reach[file]:
                for need in sorted(self._supply.needs.of(file), key=lambda n: n.is_standard):
                    self._meet(file, need)
        self.reach = transitive_closure(self._supply.upwards, self._edges, self.reach)
        return [
            MustAdd(
                self._index.paths[file],
                include,
                tuple(sorted({need.name for need in needs})),
                any(need.is_sure for need in needs),
            )
            for (file, include), needs in sorted(self._added.items())
        ]

    def _meet(self, file: int, need: Need) -> None:
        lost = self._before[file] & ~self.reach[file]
        if need.holders & self.reach[file]:
            self._note(file, need)
        elif need.holders & lost:
            best = self._best_header(need.holders & lost)
            self._add(file, need, self._cut[1] if best is None else best)
        elif need.is_standard and lost & self._standard:
            # It came with another standard header, by the grace of one implementation.
            self._add(file, need._replace(is_sure=False), None)

    def _note(self, file: int, need: Need) -> None:
        """Names a need that an include added for another has met."""
        original = self._index.edges[file]
        added = [node for node in self._edges[file] if node not in original]
        kept = (self.reach[node] for node in self._edges[file] if node in original)
        if added and not any(bits & need.holders for bits in kept):
            for node in added:
                if self.reach[node] & need.holders:
                    self._added[file, self._index.nodes[node]].append(need)
                    return

    def _add(self, file: int, need: Need, header: int | None) -> None:
        if (file, header) == self._cut:
            return  # Its own uses are for the maintainer to forward-declare or move.
        if header is None:
            self._added[file, bracketed(_usual_header(need.name))].append(need)
            return
        self._added[file, self._index.nodes[header]].append(need)
        self._edges[file].append(header)
        self.reach[file] |= self.reach[header]

    def _mend_dependents(self) -> None:
        """Some headers do not include what they use, and rely on what was included before."""
        losers = [file for file in self._above if self.reach[file] != self._before[file]]
        lost = reached = 0
        for file in losers:
            lost |= self._before[file] & ~self.reach[file]
            reached |= self.reach[file]
        for header in members_of(reached & bit_set(range(len(self._index.paths)))):
            for need in self._supply.needs.of(header):
                if need.is_sure and need.holders & lost and not need.holders & self._before[header]:
                    self._meet_for_includers(header, need, losers)

    def _meet_for_includers(self, header: int, need: Need, losers: Sequence[int]) -> None:
        if need.holders & self.reach[header]:
            self._note(header, need._replace(is_sure=False))
            return
        for file in losers:
            had = need.holders & self._before[file]
            if had and self.reach[file] >> header & 1 and not need.holders & self.reach[file]:
                best = self._best_header(had)
                if best is not None and not self.reach[best] >> header & 1:
                    self._add(header, need._replace(is_sure=False), best)
                return

    def _best_header(self, holders: int) -> int | None:
        """The lightest header behind the cut include that has a holder and compiles alone."""
        target = self._cut[1]
        fitting = [n for n in members_of(self._before[target]) if self._before[n] & holders]
        fitting.sort(key=lambda node: (self._before[node].bit_count(), not holders >> node & 1))
        return next(filter(self._stands_alone, fitting), None)

    def _stands_alone(self, node: int) -> bool:
        if self._index.is_external(node):
            return True
        path, reach = self._index.paths[node], self._before[node]
        if is_source_file(path) or self._supply.providers.of(path).refuses_alone:
            return False
        around = self._before[self._cut[0]]
        return not any(
            need.is_sure and not need.is_standard and need.holders & around
            for need in self._supply.needs.of(node)
            if not need.holders & reach
        )


def _usual_header(name: str) -> str:
    return standard_headers_of(name)[0]
