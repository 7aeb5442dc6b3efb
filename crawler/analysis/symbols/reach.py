"""What some includes bring in: surely, perhaps, and where the site stops showing."""

from collections.abc import Iterable
from copy import copy

from crawler.analysis.graph.doubts import Doubt, Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import chain_to, reachable, walk
from crawler.model.names import Names
from crawler.model.reasons import Reason


class ConfiguredEdges:
    """The edges of an index, with the `#if`s decided that the library's own macros settle."""

    def __init__(self, index: Index, names: Names) -> None:
        self.index = index
        self._names = names
        self.sure = [*map(list, index.edges)]
        self.doubts: dict[tuple[int, int], Doubt] = {}
        """For each edge that is not sure."""
        self.blind_spots: dict[int, Doubt] = {}
        """Files that may include anything."""
        self._lines = dict(index.lines)
        for source, targets in index.shown_to_reach.items():
            self.sure[source] += targets
        for source, targets in index.possible.items():
            for target in targets:
                doubt = Doubt("possible", index.paths[source], index.paths[target])
                self.doubts[source, target] = doubt
        for gap in index.gaps:
            self._add(gap)
        self.possible = [*map(list, self.sure)]
        """The sure edges and the doubtful ones."""
        for source, target in self.doubts:
            self.possible[source].append(target)
        self.detours = self._detach_detours()

    def _add(self, gap: Gap) -> None:
        doubt, source, targets, is_open = gap
        file = self._names.of(doubt.file)
        if doubt.kind == "unsettled":
            is_computed = self.index.graph.files[source].reason_code == Reason.COMPUTED
            if is_computed and file.has_only_hooks:  # Only an option of the user's turns it on.
                return
        elif doubt.kind == "conditional":
            lines = {each.line or 0 for each in self.index.conditional[source, targets[0]]}
            if taken := lines.intersection(file.taken_includes):
                self.sure[source].append(targets[0])
                self._lines[source, targets[0]] = min(taken)
                targets = targets[1:]
                doubt = Doubt("ambiguous", doubt.file, doubt.name, candidates=doubt.candidates)
            elif is_open and lines.issubset(file.optional_includes):
                return
            if is_open:
                doubt = Doubt("unlisted", doubt.file, doubt.name, doubt.line)
        if is_open:
            self.blind_spots.setdefault(source, doubt)
        for target in targets:
            self.doubts.setdefault((source, target), doubt)

    def _detach_detours(self) -> dict[int, list[int]]:
        """Some headers first include another, which defines a macro and includes them again.

        An includer that defines the macro itself skips that detour, so the edge is moved from the
        header to its other includers.
        """
        detours: dict[int, list[int]] = {}
        of, paths = self._names.of, self.index.paths
        for (source, target), line in self._lines.items():
            if line in of(paths[source]).detours:
                detours.setdefault(source, []).append(target)
                self.sure[source].remove(target)
                self.possible[source].remove(target)
        for source, path in enumerate(paths) if detours else ():
            for target in detours.keys() & self.possible[source]:
                if self._lines.get((source, target)) not in of(path).shortcuts:
                    self.possible[source] += detours[target]
                    self.sure[source] += detours[target] * (target in self.sure[source])
        return detours

    def without(self, source: int, target: int) -> "ConfiguredEdges":
        """The same edges after one include is cut."""
        cut = copy(self)
        cut.sure, cut.possible = list(self.sure), list(self.possible)
        for edges in (cut.sure, cut.possible):
            edges[source] = [node for node in edges[source] if node != target]
        return cut


class Reached:
    """The nodes that including `starts` brings in."""

    def __init__(self, edges: ConfiguredEdges, starts: Iterable[int]) -> None:
        def with_detours(nodes: Iterable[int]) -> list[int]:
            return sorted(each for node in nodes for each in (node, *edges.detours.get(node, ())))

        self._edges = edges
        self.surely = reachable(with_detours(starts), edges.sure)
        self._parents = walk(sorted(self.surely), edges.possible)
        self.perhaps = self._parents.keys() - self.surely
        self.nodes = list(self._parents)
        """The sure ones first."""

    def doubt_of(self, node: int) -> Doubt | None:
        """Why a node is only perhaps reached: the last doubtful include on the way to it."""
        if node in self.surely:
            return None
        chain = chain_to(node, self._parents)
        doubts = map(self._edges.doubts.get, zip(chain[-2::-1], chain[::-1], strict=False))
        return next(filter(None, doubts))

    def includer_of(self, node: int) -> int:
        return next(source for source in self.nodes if node in self._edges.possible[source])
