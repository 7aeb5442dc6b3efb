"""One version's graph, arranged for walking.

A node is a number: first the listed files, in the order of `paths`, then the external headers.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from crawler.analysis.graph.doubts import Doubt, Gap
from crawler.analysis.graph.typed_paths import bracketed, resolve_name, resolve_node
from crawler.analysis.graph.walks import Edges, closures, reachable, reversed_edges
from crawler.errors import UsageError
from crawler.model.external_headers import STANDARD_HEADERS, ExternalKind
from crawler.model.graph import Conditional, External, Graph, Include
from crawler.model.paths import is_source_file
from crawler.model.versions import version_title

_BY_GRAVITY: tuple[ExternalKind, ...] = ("standard", "foreign", "ambiguous", "unlisted")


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
        self.unread = {n for n, file in enumerate(graph.files) if file.unread_externals}
        """Files that may have external includes which the graph does not name."""
        self.shown_to_reach: dict[int, list[int]] = {}
        for reach in graph.reaches:
            source, target = self.number[reach.source], self.number[reach.target]
            self.shown_to_reach.setdefault(source, []).append(target)

        self.kinds = external_kinds(graph)
        """Each external header's kind, by its node's name."""
        self.nodes = [*self.paths, *sorted(self.kinds)]
        self.node_number = {name: position for position, name in enumerate(self.nodes)}

    def find(self, name: str) -> int:
        """The listed file that a user means."""
        return self.number[resolve_name(name, self.paths, self.title)]

    def find_node(self, name: str) -> int:
        """The listed file or external header that a user means."""
        found = resolve_node(name, self.paths, self.kinds, self.title, all_read=not self.unread)
        return self.node_number[found]

    def is_external(self, node: int) -> bool:
        return node >= len(self.paths)

    def names(self, nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.nodes[node] for node in sorted(nodes))

    def chain(self, nodes: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.nodes[node] for node in nodes)

    def unsettled_files(self) -> tuple[str, ...]:
        return self.names(self.unsettled)

    @cached_property
    def reach(self) -> list[int]:
        """Per file, a bit for itself and for each file that it reaches."""
        return closures(self.includes)

    @cached_property
    def reached_by(self) -> list[int]:
        return closures(self.includers)

    @cached_property
    def edges(self) -> Edges:
        """Per node, all that it is proven to include. External headers are leaves."""
        edges = [*map(list, self.includes), *([] for _ in self.kinds)]
        for external in self.graph.named_externals:
            edges[self.number[external.source]].append(self.node_number[bracketed(external.name)])
        return edges

    @cached_property
    def reverse_edges(self) -> Edges:
        return reversed_edges(self.edges)

    @cached_property
    def node_reach(self) -> list[int]:
        """As `reach`, with external headers too."""
        return closures(self.edges)

    @cached_property
    def conditional(self) -> dict[tuple[int, int], list[Conditional]]:
        """The conditional includes between two nodes, where there is no proven one."""
        found: dict[tuple[int, int], list[Conditional]] = {}
        for include in self.graph.conditional or ():
            source = self.number[include.source]
            target = self.node_number[include.target or bracketed(include.name)]
            if target not in self.edges[source]:
                found.setdefault((source, target), []).append(include)
        return found

    @cached_property
    def lines(self) -> dict[tuple[int, int], int]:
        """The line of each proven include whose file's listing was read."""
        number = self.node_number
        return {
            (number[i.source], number[i.target]): i.line for i in self.graph.includes if i.line
        } | {
            (number[e.source], number[bracketed(e.name)]): e.line
            for e in self.graph.named_externals
            if e.line
        }

    @cached_property
    def needing_listing(self) -> set[tuple[int, int]]:
        """The proven includes that a version without listings may have and not show.

        Maps and pages leave out a branch that Doxygen did not take, a `\\cond` section and an
        `#include_next`. An external include does not say whether a page shows it too.
        """
        pairs = [(i.source, i.target) for i in self.graph.includes if _needs_listing(i)]
        pairs += [(e.source, bracketed(e.name)) for e in self.graph.named_externals if e.line]
        return {(self.number[a], self.node_number[b]) for a, b in pairs}

    @cached_property
    def namesakes(self) -> set[int]:
        """Headers that share their name, so that Doxygen may leave an include of one unlinked."""
        names = [path.rpartition("/")[2] for path in self.paths]
        count = Counter(names)
        return {n for n, name in enumerate(names) if count[name] > 1 and not is_source_file(name)}

    @cached_property
    def gaps(self) -> list[Gap]:
        return sorted(self._gaps(), key=lambda gap: gap.source)

    def _gaps(self) -> Iterator[Gap]:
        for file in self.unsettled:
            possible = tuple(self.possible.get(file, ()))
            yield Gap(Doubt("unsettled", self.paths[file]), file, possible, file in self.unbounded)
        for file in self.shown_to_reach.keys() - self.unsettled:
            yield Gap(Doubt("unsettled", self.paths[file]), file)
        for each in self.graph.named_externals:
            if each.kind in ("unlisted", "ambiguous"):
                name, fitting = bracketed(each.name), each.candidates
                doubt = Doubt(each.kind, each.source, name, each.line, candidates=fitting)
                targets = tuple(self.number[path] for path in fitting)
                yield Gap(doubt, self.number[each.source], targets, each.kind == "unlisted")
        for (source, target), includes in self.conditional.items():
            name, line = self.nodes[target], includes[0].line
            condition, fitting = any_condition(includes), includes[0].candidates
            doubt = Doubt("conditional", self.paths[source], name, line, condition, fitting)
            targets = (target, *(self.number[path] for path in fitting))
            yield Gap(doubt, source, targets, any(each.kind == "unlisted" for each in includes))
        for file in self.unread - self.unbounded:
            yield Gap(Doubt("unread", self.paths[file]), file)

    @cached_property
    def hinted_edges(self) -> Edges:
        """`edges`, with each that is possible, conditional, ambiguous or shown by a map."""
        edges = [*map(list, self.edges)]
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
        """Files that may lead anywhere: the unbounded, and those with an unlisted include."""
        return {gap.source for gap in self.gaps if gap.is_open}

    def doubts_in(self, files: Collection[int] | None = None) -> tuple[Doubt, ...]:
        """Every doubt about `files`, or about the whole graph."""
        return tuple(gap.doubt for gap in self.gaps if files is None or gap.source in files)

    def doubts_between(
        self, sources: Iterable[int], targets: Iterable[int], *, transitive: bool
    ) -> tuple[Doubt, ...]:
        """What could hide an include, or a chain, from one of `sources` to one of `targets`."""
        gaps = self.gaps_towards(targets, transitive=transitive)
        starts = reachable(sources, self.hinted_edges) if transitive and gaps else set(sources)
        return tuple(gap.doubt for gap in gaps if gap.source in starts)

    def gaps_towards(self, targets: Iterable[int], *, transitive: bool) -> list[Gap]:
        """The gaps that could hide an include of one of `targets`, or a chain to one."""
        ends = set(targets)
        if not ends or not self.gaps:
            return []
        gaps = self._in_language_of(ends)
        if not transitive:
            may_be_unlinked = any(self.is_external(n) or n in self.namesakes for n in ends)
            return [
                gap
                for gap in gaps
                if not ends.isdisjoint(gap.targets)
                or (gap.doubt.kind == "unsettled" and gap.is_open)
                or (gap.doubt.kind == "unread" and may_be_unlinked)
            ]
        leads = reachable(ends | self.open_ended, self.hinted_reverse_edges)
        shown = {file for file, seen in self.shown_to_reach.items() if not leads.isdisjoint(seen)}
        return [
            gap
            for gap in gaps
            if gap.is_open
            or gap.doubt.kind == "unread"
            or not leads.isdisjoint(gap.targets)
            or (gap.doubt.kind == "unsettled" and gap.source in shown)
        ]

    def _in_language_of(self, nodes: Iterable[int]) -> list[Gap]:
        """Leaves out a Python script's gaps, for one, when the question is about headers."""
        one_of_each = {self.nodes[n].rpartition(".")[2]: self.nodes[n] for n in nodes}.values()
        files = self.graph.files
        return [
            gap
            for gap in self.gaps
            if gap.source not in self.unbounded
            or any(map(files[gap.source].may_include, one_of_each))
        ]


def _needs_listing(include: Include) -> bool:
    return bool(include.condition) or include.evidence in (("listing",), ("source",))


def external_kinds(graph: Graph) -> dict[str, ExternalKind]:
    """By `<name>`. Where a spelling is of several kinds in several files, the gravest counts."""
    outside: list[External | Conditional] = [*graph.named_externals]
    outside += [each for each in graph.conditional or () if each.target is None]
    kinds: dict[str, ExternalKind] = {}
    for name, stated in {(each.name, each.kind) for each in outside}:
        kind = stated or ("standard" if name in STANDARD_HEADERS else "foreign")
        node = bracketed(name)
        kinds[node] = max(kind, kinds.get(node, kind), key=_BY_GRAVITY.index)
    return kinds


def any_condition(includes: Iterable[Conditional]) -> str:
    """The condition under which at least one of `includes` is taken."""
    conditions = list(dict.fromkeys(include.condition for include in includes))
    return conditions[0] if len(conditions) == 1 else " || ".join(f"({c})" for c in conditions)


def quoted_externals(graph: Graph) -> set[str]:
    """By `<name>`, the unlisted headers that the library includes in quotes."""
    spelled: list[External | Conditional] = [*graph.named_externals, *(graph.conditional or ())]
    return {bracketed(each.name) for each in spelled if each.quoted}
