"""What an include supplies to the file that it stands in."""

import re
from functools import cache, reduce
from operator import or_
from typing import Literal, NamedTuple

from crawler.analysis.costs.needs import Need, Needs
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set, members_of, reachable
from crawler.analysis.symbols.provides import Providers
from crawler.model.names import Names, unqualified
from crawler.model.paths import is_source_file

_FRAGMENT = re.compile(r"(?i)(?:\.(?:def|in[cl]|[it]pp|tcc|txx)|[-_.]inl\.\w+)$")
"""Such a file is text to be pasted in, and may be needed though it declares nothing in use."""


Needed = Literal["nothing", "declaration", "definition"]


class Supplied(NamedTuple):
    """The names that a file uses from one of its includes."""

    uses: tuple[str, ...] | None
    """None if the listings do not tell."""
    forward_declarable: tuple[str, ...] = ()
    """The classes among them that it uses only by pointer or reference."""
    needs: Needed | None = None

    @property
    def is_unused(self) -> bool:
        return self.needs == "nothing"


class IncludeUsage:
    """Judges the includes of one version by the names that they bring."""

    def __init__(self, index: Index, names: Names | None) -> None:
        self._index = index
        self.providers = Providers(index, names)
        self.needs = Needs(self.providers)
        self.standard = bit_set(
            index.node_number[name] for name, kind in index.kinds.items() if kind == "standard"
        )
        self.of = cache(self._judge)
        self.left_to_includers = cache(self._left_to_includers)

    def _left_to_includers(self, node: int) -> list[Need]:
        """The names that a header uses without including what declares them."""
        needs = () if self._index.is_external(node) else self.needs.of(node)
        return [
            need
            for need in needs
            if need.is_sure and not need.holders & self._index.node_reach[node]
        ]

    def can_be_included(self, node: int) -> bool:
        if self._index.is_external(node):
            return True
        path = self._index.paths[node]
        return not is_source_file(path) and self.providers.stands_alone(path)

    def _judge(self, file: int, target: int) -> Supplied:
        """A name is supplied if the included file declares it, or it comes by no other way."""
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
            return self._supplied(file, target, sorted(uses), lost)
        if lost and (
            any(map(self.may_hide_names, members_of(lost)))
            or self._works_unnamed(target, lost)
            or self._completes_a_class(file, target, kept)
        ):
            return Supplied(None)
        return Supplied((), needs="nothing")

    def _supplied(self, file: int, target: int, uses: list[str], lost: int) -> Supplied:
        names = self.providers.of(self._index.paths[file])
        declarable = tuple(
            name
            for name in uses
            if name in names.uses
            and name not in names.needs_definition
            and all(found.kind == "class" for _, found in self.providers.declared(name))
            and not name.startswith("std::")
        )
        unspelled = {need.name for need in self.needs.of(file) if not need.is_spelled}
        needs: Needed | None = "declaration"
        if set(uses) - unspelled - set(declarable):
            needs = "definition"
        elif len(declarable) < len(uses) or self._works_unnamed(target, lost):
            needs = None
        return Supplied(tuple(uses), declarable, needs)

    def _kept(self, file: int, target: int) -> int:
        """What `file` still reaches without its include of `target`."""
        others = [child for child in self._index.edges[file] if child != target]
        if any(
            self._index.node_reach[child] >> file & 1 for child in others
        ):  # A cycle leads back to it.
            edges = [*self._index.edges]
            edges[file] = others
            return bit_set(reachable([file], edges))
        return reduce(or_, (self._index.node_reach[child] for child in others), 1 << file)

    def _lost(self, target: int, kept: int) -> int:
        """What goes with `target`, counting conditional and ambiguous includes too."""
        edges = [*self._index.hinted_edges]
        for node in members_of(kept):
            edges[node] = ()
        return bit_set(reachable([target], edges)) & ~kept

    def may_hide_names(self, node: int) -> bool:
        """Whether a header may declare names that no listing shows, as <zlib.h> does."""
        index, name = self._index, self._index.nodes[node]
        if index.is_external(node):
            return index.kinds[name] != "standard"
        names = self.providers.names.files.get(name)
        return names is None or node in index.unbounded or any(u.pastes for u in names.unparsed)

    def _works_unnamed(self, target: int, lost: int) -> bool:
        """Whether a header can be in use though none of its names is.

        So it is with a fragment, and with `operator+(Point, Point)` where `Point` would stay.
        """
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
        """Whether `target` defines a class that the file may use without naming it.

        In `Make()->Run()`, the header of `Make` may only forward-declare the class. And the file's
        own `template <> struct Of<1> { using Type = Big; };` hands `Big` to any template.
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
