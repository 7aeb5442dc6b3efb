"""One version's graph, numbered and arranged for walking.

A node is a number: first the listed files, in the order of `paths`, then the external headers. The
index has two sets of edges. `edges` are the proven includes, and give an answer. `hinted_edges` add
every include of which the site shows a sign, and bound what the answer could be. `gaps` says where
the two differ, and where a file may include something wholly unknown.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from crawler.analysis.graph.doubts import Doubt, Gap
from crawler.analysis.graph.typed_paths import base_name, bracketed, resolve_file, resolve_node
from crawler.analysis.graph.walks import Edges, closures, copy_edges, reachable, reversed_edges
from crawler.errors import UsageError
from crawler.model.external_headers import STANDARD_HEADERS, ExternalKind
from crawler.model.graph import Conditional, External, Graph, Include
from crawler.model.paths import is_source_file
from crawler.model.versions import version_title

_KINDS_BY_SEVERITY: tuple[ExternalKind, ...] = ("standard", "foreign", "ambiguous", "unlisted")


class Index:
    """The proven includes of one version, and the gaps where there may be more."""

    def __init__(self, graph: Graph) -> None:
        if len(graph.versions) != 1:
            raise UsageError("This needs the graph of one version. Name just one.")
        self.graph = graph
        self.version = graph.versions[0].name
        self.title = version_title(self.version)
        self.paths = [file.path for file in graph.files]
        self.number = {path: position for position, path in enumerate(self.paths)}
        """The node of each listed file, by its path."""
        self.includes: list[list[int]] = [[] for _ in self.paths]
        """For each file, the listed files that it is proven to include."""
        self.includers: list[list[int]] = [[] for _ in self.paths]
        self.possible: dict[int, list[int]] = {}
        """For a file, the listed files that it may include, although that is not proven."""
        for include in graph.includes:
            source, target = self.number[include.source], self.number[include.target]
            if include.certainty == "proven":
                self.includes[source].append(target)
                self.includers[target].append(source)
            else:
                self.possible.setdefault(source, []).append(target)
        self.unsettled = {n for n, file in enumerate(graph.files) if file.status != "known"}
        """The files whose includes are not all known."""
        self.unbounded = {n for n in self.unsettled if graph.files[n].may_include_anything}
        """The unsettled files that may include anything, and not just their `possible` files."""
        self.unread = {n for n, file in enumerate(graph.files) if file.unread_externals}
        """Files that may have external includes which the graph does not name."""
        self.shown_to_reach: dict[int, list[int]] = {}
        """For a file, the files that its map shows it to reach, by a chain that is not known."""
        for reach in graph.reaches:
            source, target = self.number[reach.source], self.number[reach.target]
            self.shown_to_reach.setdefault(source, []).append(target)

        self.kinds = external_kinds(graph)
        """The kind of each external header, by its `<name>`."""
        self.nodes = [*self.paths, *sorted(self.kinds)]
        """The name of each node: a listed file's path, or an external header's `<name>`."""
        self.node_number = {name: position for position, name in enumerate(self.nodes)}

    def find(self, name: str) -> int:
        """Return the node of the listed file that a user means by `name`."""
        return self.number[resolve_file(name, self.paths, self.title)]

    def find_node(self, name: str) -> int:
        """Return the node of the listed file or external header that a user means by `name`."""
        found = resolve_node(name, self.paths, self.kinds, self.title, all_read=not self.unread)
        return self.node_number[found]

    def is_external(self, node: int) -> bool:
        return node >= len(self.paths)

    def names(self, nodes: Iterable[int]) -> tuple[str, ...]:
        """Return the names of `nodes` in ascending order of node: files first, then externals."""
        return tuple(self.nodes[node] for node in sorted(nodes))

    def chain(self, nodes: Sequence[int]) -> tuple[str, ...]:
        """Return the names of `nodes` in the order given."""
        return tuple(self.nodes[node] for node in nodes)

    def unsettled_files(self) -> tuple[str, ...]:
        return self.names(self.unsettled)

    @cached_property
    def file_bits(self) -> int:
        """The bit set of all listed files, for masking out the external headers."""
        return (1 << len(self.paths)) - 1

    @cached_property
    def reach(self) -> list[int]:
        """For each file, a bit set of itself and of the listed files that it reaches."""
        return closures(self.includes)

    @cached_property
    def reached_by(self) -> list[int]:
        """For each file, a bit set of itself and of the files that reach it."""
        return closures(self.includers)

    @cached_property
    def edges(self) -> Edges:
        """For each node, the nodes that it is proven to include. External headers are leaves."""
        edges = copy_edges(self.includes) + [[] for _ in self.kinds]
        for external in self.graph.named_externals:
            edges[self.number[external.source]].append(self.node_number[bracketed(external.name)])
        return edges

    @cached_property
    def reverse_edges(self) -> Edges:
        return reversed_edges(self.edges)

    @cached_property
    def node_reach(self) -> list[int]:
        """For each node, a bit set of itself and of the files and externals that it reaches."""
        return closures(self.edges)

    @cached_property
    def conditional(self) -> dict[tuple[int, int], list[Conditional]]:
        """The conditional includes by (source, target), for pairs without a proven include."""
        found: dict[tuple[int, int], list[Conditional]] = {}
        for include in self.graph.conditional or ():
            source = self.number[include.source]
            target = self.node_number[include.target or bracketed(include.name)]
            if target not in self.edges[source]:
                found.setdefault((source, target), []).append(include)
        return found

    @cached_property
    def lines(self) -> dict[tuple[int, int], int]:
        """The line number of each proven include by (source, target), where a listing gives it."""
        number = self.node_number
        lines = {}
        for include in self.graph.includes:
            if include.line:
                lines[number[include.source], number[include.target]] = include.line
        for external in self.graph.named_externals:
            if external.line:
                lines[number[external.source], number[bracketed(external.name)]] = external.line
        return lines

    @cached_property
    def shown_only_by_listing(self) -> set[tuple[int, int]]:
        """The proven includes that a version without listings might have and not show.

        Maps and pages leave out a branch that Doxygen did not take, a `\\cond` section and an
        `#include_next`. Every external include from a listing counts, because the graph does not
        record whether a page shows it too.
        """
        pairs = [(i.source, i.target) for i in self.graph.includes if _needs_listing(i)]
        pairs += [(e.source, bracketed(e.name)) for e in self.graph.named_externals if e.line]
        return {(self.number[source], self.node_number[target]) for source, target in pairs}

    @cached_property
    def namesakes(self) -> set[int]:
        """The headers that share a file name. Doxygen may leave an include of one unlinked."""
        names = [base_name(path) for path in self.paths]
        count = Counter(names)
        return {n for n, name in enumerate(names) if count[name] > 1 and not is_source_file(name)}

    @cached_property
    def gaps(self) -> list[Gap]:
        """Every place where the graph may lack an edge, in the order of the files."""
        return sorted(self._find_gaps(), key=lambda gap: gap.source)

    def _find_gaps(self) -> Iterator[Gap]:
        for file in self.unsettled:
            possible = tuple(self.possible.get(file, ()))
            doubt = Doubt("unsettled", self.paths[file])
            yield Gap(doubt, file, possible, is_open=file in self.unbounded)
        for file in self.shown_to_reach.keys() - self.unsettled:
            yield Gap(Doubt("unsettled", self.paths[file]), file)
        for external in self.graph.named_externals:
            if external.kind in ("unlisted", "ambiguous"):
                kind, name, candidates = (
                    external.kind,
                    bracketed(external.name),
                    external.candidates,
                )
                doubt = Doubt(kind, external.source, name, external.line, candidates=candidates)
                targets = tuple(self.number[path] for path in candidates)
                yield Gap(doubt, self.number[external.source], targets, is_open=kind == "unlisted")
        for (source, target), includes in self.conditional.items():
            name, line = self.nodes[target], includes[0].line
            condition, candidates = combined_condition(includes), includes[0].candidates
            doubt = Doubt("conditional", self.paths[source], name, line, condition, candidates)
            # The include's own target comes first, and then the files that its spelling may mean.
            targets = (target, *(self.number[path] for path in candidates))
            is_open = any(include.kind == "unlisted" for include in includes)
            yield Gap(doubt, source, targets, is_open)
        for file in self.unread - self.unbounded:
            yield Gap(Doubt("unread", self.paths[file]), file)

    @cached_property
    def hinted_edges(self) -> Edges:
        """`edges`, plus every edge that is possible, conditional, ambiguous or shown by a map."""
        edges = copy_edges(self.edges)
        for gap in self.gaps:
            edges[gap.source] += gap.targets
        for source, targets in self.shown_to_reach.items():
            edges[source] += targets
        return edges

    @cached_property
    def hinted_reverse_edges(self) -> Edges:
        return reversed_edges(self.hinted_edges)

    @cached_property
    def open_ended(self) -> set[int]:
        """The files that may lead anywhere: they are unbounded, or include an unlisted header."""
        return {gap.source for gap in self.gaps if gap.is_open}

    def doubts_in(self, files: Collection[int] | None = None) -> tuple[Doubt, ...]:
        """Return every doubt about `files`, or by default about the whole graph."""
        return tuple(gap.doubt for gap in self.gaps if files is None or gap.source in files)

    def doubts_between(
        self, sources: Iterable[int], targets: Iterable[int], *, transitive: bool
    ) -> tuple[Doubt, ...]:
        """Return the doubts that could hide an include from `sources` to `targets`.

        With `transitive`, return the doubts that could hide a chain of includes.
        """
        gaps = self.gaps_towards(targets, transitive=transitive)
        starts = reachable(sources, self.hinted_edges) if transitive and gaps else set(sources)
        return tuple(gap.doubt for gap in gaps if gap.source in starts)

    def gaps_towards(self, targets: Iterable[int], *, transitive: bool) -> list[Gap]:
        """Return the gaps that could hide an include of one of `targets`.

        With `transitive`, return the gaps that could hide a chain to one of them.
        """
        ends = set(targets)
        if not ends or not self.gaps:
            return []
        gaps = self._gaps_in_language_of(ends)
        if not transitive:
            may_be_unlinked = any(self.is_external(n) or n in self.namesakes for n in ends)
            return [
                gap
                for gap in gaps
                if not ends.isdisjoint(gap.targets)
                or (gap.doubt.kind == "unsettled" and gap.is_open)
                or (gap.doubt.kind == "unread" and may_be_unlinked)
            ]
        leading = reachable(ends | self.open_ended, self.hinted_reverse_edges)
        shown_to_lead = {
            file for file, seen in self.shown_to_reach.items() if not leading.isdisjoint(seen)
        }
        return [
            gap
            for gap in gaps
            if gap.is_open
            or gap.doubt.kind == "unread"
            or not leading.isdisjoint(gap.targets)
            or (gap.doubt.kind == "unsettled" and gap.source in shown_to_lead)
        ]

    def _gaps_in_language_of(self, nodes: Iterable[int]) -> list[Gap]:
        """Return the gaps, except those of files whose language cannot include any of `nodes`.

        An unsettled Python script, for example, casts no doubt on a question about headers.
        """
        sample_by_extension = {self.nodes[n].rpartition(".")[2]: self.nodes[n] for n in nodes}
        files = self.graph.files
        return [
            gap
            for gap in self.gaps
            if gap.source not in self.unbounded
            or any(map(files[gap.source].may_include, sample_by_extension.values()))
        ]


def external_kinds(graph: Graph) -> dict[str, ExternalKind]:
    """Return the kind of each external header, by its `<name>`.

    If one spelling has different kinds in different files, the kind that hides most counts.
    """
    includes: list[External | Conditional] = [*graph.named_externals]
    includes += [include for include in graph.conditional or () if include.target is None]
    kinds: dict[str, ExternalKind] = {}
    for name, stated in {(include.name, include.kind) for include in includes}:
        kind = stated or ("standard" if name in STANDARD_HEADERS else "foreign")
        node = bracketed(name)
        kinds[node] = max(kind, kinds.get(node, kind), key=_KINDS_BY_SEVERITY.index)
    return kinds


def quoted_externals(graph: Graph) -> set[str]:
    """Return the `<name>` of each external header that some file includes in quotes."""
    includes: list[External | Conditional] = [*graph.named_externals, *(graph.conditional or ())]
    return {bracketed(include.name) for include in includes if include.quoted}


def combined_condition(includes: Iterable[Conditional]) -> str:
    """Return the preprocessor condition under which at least one of `includes` is taken."""
    conditions = list(dict.fromkeys(include.condition for include in includes))
    return conditions[0] if len(conditions) == 1 else " || ".join(f"({c})" for c in conditions)


def _needs_listing(include: Include) -> bool:
    """Whether an include is one that maps and pages might not show."""
    return bool(include.condition) or include.evidence in (("listing",), ("source",))
