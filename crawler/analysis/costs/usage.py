"""What a file uses from its includes, and so what it must add once one of them is cut."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
from operator import or_
from typing import Literal, NamedTuple

import msgspec

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import bracketed
from crawler.analysis.graph.walks import (
    bit_set,
    components,
    members_of,
    reachable,
    updated_closures,
)
from crawler.analysis.symbols.provides import Place, Providers
from crawler.cpp.standard_names import STANDARD_WORDS, standard_headers_of
from crawler.model.names import UNNAMED, Declaration, Names, unqualified
from crawler.model.paths import is_source_file


class Need(NamedTuple):
    """A name that a file uses. The need is met while the file reaches one of `holders`."""

    name: str
    holders: int
    is_sure: bool = True
    """False for an overload, an operator or the like, which the file may well do without."""
    is_standard: bool = False
    is_spelled: bool = True
    """False for an operator, a specialisation or a using-directive, whose use no text shows."""


class Needs:
    """The needs of one version's files."""

    def __init__(self, providers: Providers) -> None:
        self._index, self._providers = providers.index, providers
        self._of_file: dict[int, list[Need]] = {}
        self._of_name: dict[tuple[str, bool], list[Need]] = {}

    def of(self, file: int) -> list[Need]:
        if file not in self._of_file:
            needs = dict.fromkeys(self._needs(self._index.paths[file]))
            self._of_file[file] = [need for need in needs if not need.holders >> file & 1]
        return self._of_file[file]

    def _needs(self, path: str) -> Iterator[Need]:
        names, declared = self._providers.of(path), self._providers.declared
        wanted = dict.fromkeys(names.uses, False) | dict.fromkeys(names.needs_definition, True)
        for found in names.declarations:
            if found.kind in ("members", "specialisation"):
                wanted[found.name] = wanted.get(found.name) or found.kind == "members"
            elif found.kind in ("function", "variable") and len(declared(found.name)) > 1:
                wanted.setdefault(found.name, False)  # A definition goes with its declaration.
        for key in wanted.items():
            if key not in self._of_name:
                self._of_name[key] = list(self._for_name(*key))
            yield from self._of_name[key]
        words = {*map(unqualified, wanted), *(f"{name.rpartition('::')[0]}::" for name in wanted)}
        for word in sorted(words & self._unnamed.keys()):
            yield from (need for others, need in self._unnamed[word] if words.issuperset(others))

    def _for_name(self, name: str, defined: bool) -> Iterator[Need]:
        places = self._providers.declared(name)
        if headers := standard_headers_of(name):
            nodes = (self._index.node_number.get(bracketed(header)) for header in headers)
            holders = bit_set(node for node in nodes if node is not None)
            yield Need(name, holders | self._holders(places), is_standard=True)
            return
        # The definition comes first, as its header makes one with a forward declaration needless.
        definitions = self._definitions(name, places) if defined else []
        classes = [place for place in definitions if place[1].kind == "class"]
        if found := classes or definitions:
            yield Need(found[0][1].name, self._holders(found))
        # After `typedef struct tag tag;`, the name `tag` needs the alias.
        aliases = [place for place in places if place[1].kind == "alias"]
        yield Need(name, self._holders(aliases or places))
        for path, declaration in places:
            if declaration.kind in ("function", "macro"):  # It may be the overload that is called.
                yield Need(name, 1 << self._index.number[path], is_sure=False)

    def _definitions(self, name: str, places: Sequence[Place]) -> list[Place]:
        """For `using Place = Point;`, those of `Point`."""
        if any(found.kind in ("alias", "using") for _, found in places):
            return self._providers.all_headers.places(name, defined=True)
        return [place for place in places if not place[1].forward]

    def _holders(self, places: Iterable[Place]) -> int:
        return bit_set(self._index.number[path] for path, _ in places)

    def _served_by(self, declaration: Declaration) -> list[tuple[str, ...]]:
        """Sets of words. A file that uses all of one set may use the declaration unawares.

        `operator+(Point, Size)` gives `Point` and `Size`; `using namespace a;` gives `a::`.
        """
        if declaration.kind == "using_directive":
            return [(f"{declaration.target}::",)]
        if own := [name for name in declaration.operands if name in self.types]:
            return [(name,) for name in own]
        if declaration.kind != "operator":
            return [(unqualified(declaration.name),)]
        standard = tuple(name for name in declaration.operands if name in STANDARD_WORDS)
        return [standard] if standard else []

    @cached_property
    def types(self) -> dict[str, int]:
        """By unqualified name, the files that define a class, an enum or an alias."""
        types: defaultdict[str, int] = defaultdict(int)
        for path, names in self._providers.names.files.items():
            for found in names.declarations:
                if found.kind in ("class", "enum", "alias") and not found.forward:
                    types[unqualified(found.name)] |= 1 << self._index.number[path]
        return dict(types)

    @cached_property
    def _unnamed(self) -> dict[str, list[tuple[tuple[str, ...], Need]]]:
        """Operators, specialisations and using-directives, by the first word of `_served_by`."""
        holders: defaultdict[tuple[tuple[str, ...], str], int] = defaultdict(int)
        for path, names in self._providers.names.files.items():
            file = 1 << self._index.number[path]
            for found in () if is_source_file(path) else names.declarations:
                is_directive = found.kind == "using_directive"
                label = f"using namespace {found.target}" if is_directive else found.name
                for words in self._served_by(found) if found.kind in UNNAMED else ():
                    if not self.types.get(words[0], 0) & file:
                        holders[words, label] |= file
        needs = defaultdict(list)
        for (words, label), files in holders.items():
            needs[words[0]].append((words, Need(label, files, is_sure=False, is_spelled=False)))
        return dict(needs)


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
