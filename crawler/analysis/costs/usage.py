"""What an include supplies to the file that it stands in."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.graph.dominators import reverse_postorder
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import Edges, bit_set, members_of, reachable
from crawler.analysis.symbols.needs import Needs
from crawler.analysis.symbols.provides import Providers
from crawler.model.names import Names, unqualified
from crawler.model.paths import is_source_file

_FRAGMENT = re.compile(r"(?i)(?:\.(?:def|in[cl]|[it]pp|tcc|txx)|[-_.]inl\.\w+)$")
"""Such a file is text to be pasted in, and may be needed though it declares nothing in use."""


class Supplied(NamedTuple):
    """The names that a file uses from one of its includes."""

    uses: tuple[str, ...] | None
    """None if the listings do not tell."""
    is_unused: bool = False


class IncludeUsage:
    """Judges the includes of one version by the names that they bring."""

    def __init__(self, index: Index, names: Names | None) -> None:
        self._index = index
        self.providers = Providers(index.graph, names)
        self.needs = Needs(index, self.providers)
        self._judged: dict[tuple[int, int], Supplied] = {}

    @cached_property
    def upwards(self) -> list[int]:
        """Each node after those that it includes, as far as cycles allow."""
        nodes = range(len(self._index.nodes))
        return reverse_postorder(len(nodes), [*self._index.edges, nodes])[:0:-1]

    @cached_property
    def reach(self) -> list[int]:
        """Per node, itself and all that it is proven to reach."""
        return transitive_closure(self.upwards, self._index.edges, [0] * len(self._index.nodes))

    def of(self, file: int, target: int) -> Supplied:
        if (file, target) not in self._judged:
            self._judged[file, target] = self._judge(file, target)
        return self._judged[file, target]

    def _judge(self, file: int, target: int) -> Supplied:
        """A name counts if the included file declares it, or if it comes by no other way."""
        index = self._index
        if index.paths[file] not in self.providers.names.files:
            return Supplied(None)
        kept = self._kept(file, target)
        lost = self._lost(target, kept)
        uses = {
            need.name
            for need in self.needs.of(file)
            if (index.is_external(target) or not need.is_standard)
            and (need.holders >> target & 1 or (need.holders & lost and not need.holders & kept))
        }
        if uses:
            return Supplied(tuple(sorted(uses)))
        if lost and (
            any(map(self.may_hide_names, members_of(lost)))
            or self._works_unnamed(target, lost)
            or self._completes_a_class(file, target, kept)
        ):
            return Supplied(None)
        return Supplied((), is_unused=True)

    def _kept(self, file: int, target: int) -> int:
        others = [child for child in self._index.edges[file] if child != target]
        if any(self.reach[child] >> file & 1 for child in others):
            edges = [*self._index.edges]
            edges[file] = others
            return bit_set(reachable([file], edges))
        kept = 1 << file
        for child in others:
            kept |= self.reach[child]
        return kept

    def _lost(self, target: int, kept: int) -> int:
        """With what the lost files may include, under a condition or by an ambiguous spelling."""
        lost, waiting = 0, [target]
        for node in waiting:
            if not (kept | lost) >> node & 1:
                lost |= 1 << node
                waiting += self._index.hinted_edges[node]
        return lost

    def may_hide_names(self, node: int) -> bool:
        """Whether it may declare what the listings do not show, as a foreign header does."""
        index, name = self._index, self._index.nodes[node]
        if index.is_external(node):
            return index.kinds[name] != "standard"
        names = self.providers.names.files.get(name)
        return names is None or node in index.unbounded or any(u.pastes for u in names.unparsed)

    def _works_unnamed(self, target: int, lost: int) -> bool:
        """Whether it is a fragment, or has operators and the like for types that would stay."""
        path = self._index.nodes[target]
        if is_source_file(path) or _FRAGMENT.search(path):
            return True
        types = self.needs.types
        return any(
            not any(
                types.get(name, 0) & lost for name in (*found.operands, unqualified(found.name))
            )
            for found in self.providers.of(path).declarations
            if found.kind in ("operator", "specialisation")
        )

    def _completes_a_class(self, file: int, target: int, kept: int) -> bool:
        """As in `Make()->Run()`, where the header of `Make` only forward-declares the class.

        A file's own specialisations hand the classes that it forward-declares to templates.
        """
        index, providers = self._index, self.providers
        own = providers.of(index.paths[file]).declarations
        in_use = any(found.kind == "specialisation" for found in own) << file
        for need in self.needs.of(file):
            in_use |= need.holders & kept
        return any(
            other.forward and in_use >> index.number[path] & 1
            for found in providers.of(index.nodes[target]).declarations
            if found.kind == "class" and not found.forward
            for path, other in providers.declared(found.name)
        )


def transitive_closure(upwards: Sequence[int], edges: Edges, reach: Sequence[int]) -> list[int]:
    """`reach`, with that of the nodes in `upwards` worked out afresh."""
    found = list(reach)
    for node in upwards:
        found[node] = 1 << node
    has_grown = True
    while has_grown:
        has_grown = False
        for node in upwards:
            before = found[node]
            for child in edges[node]:
                found[node] |= found[child]
            has_grown |= found[node] != before
    return found
