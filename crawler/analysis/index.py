"""One version's graph, arranged for walking. A file is known by its position in `paths`."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from crawler.analysis.names import resolve_name
from crawler.analysis.walks import Edges, closures
from crawler.errors import UsageError
from crawler.model.graph import Graph


class Index:
    def __init__(self, graph: Graph) -> None:
        if len(graph.versions) != 1:
            raise UsageError("This needs the graph of one version. Name just one.")
        self.graph = graph
        self.version = graph.versions[0].name
        self.paths = [file.path for file in graph.files]
        self.number = {path: position for position, path in enumerate(self.paths)}
        self.includes: list[list[int]] = [[] for _ in self.paths]
        self.includers: list[list[int]] = [[] for _ in self.paths]
        self.possible: dict[int, list[int]] = {}
        for include in graph.includes:
            source, target = self.number[include.source], self.number[include.target]
            if include.certainty == "proven":
                self.includes[source].append(target)
                self.includers[target].append(source)
            else:
                self.possible.setdefault(source, []).append(target)
        self.unsettled = {n for n, file in enumerate(graph.files) if file.status != "known"}
        self.unbounded = {n for n in self.unsettled if graph.files[n].may_include_anything}
        """Unsettled files that may include anything, not just their possible edges."""
        self.shown_to_reach: dict[int, list[int]] = {}
        for reach in graph.reaches:
            source, target = self.number[reach.source], self.number[reach.target]
            self.shown_to_reach.setdefault(source, []).append(target)

    def find(self, name: str) -> int:
        return self.number[resolve_name(name, self.paths, f"version {self.version}")]

    def names(self, files: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.paths[file] for file in sorted(files))

    def chain(self, files: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.paths[file] for file in files)

    def unsettled_files(self) -> tuple[str, ...]:
        return self.names(self.unsettled)

    @cached_property
    def possible_edges(self) -> Edges:
        """Proven edges, and every other that the site hints at."""
        return [
            [*proven, *self.possible.get(file, ()), *self.shown_to_reach.get(file, ())]
            for file, proven in enumerate(self.includes)
        ]

    @cached_property
    def reach(self) -> list[int]:
        """Per file, a bit for itself and for each file that it reaches."""
        return closures(self.includes)

    @cached_property
    def reached_by(self) -> list[int]:
        return closures(self.includers)
