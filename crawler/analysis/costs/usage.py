"""Finds what a file uses from its includes, and so what it must add once one of them is cut.

`IncludeUsage` judges one include by the names that it supplies. `Repair` cuts one include, and adds
the includes that files then lack. Both work on each file's needs, which `_Needs` collects. Sets of
nodes are bit sets.

"Unused" is only a hint. A listing does not show every type that code uses without naming it, and a
public header may include another for the sake of users whose code is not on the site.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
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
from crawler.model.names import UNNAMED_KINDS, Declaration, Names, unqualified
from crawler.model.paths import is_source_file

_FRAGMENT = re.compile(r"(?i)(?:\.(?:def|in[cl]|[it]pp|tcc|txx)|[-_.]inl\.\w+)$")
"""A file that is text to be pasted in. It may be needed although none of its names is used."""
Needed = Literal["nothing", "declaration", "definition"]
"""What a file needs from an include: nothing, only forward declarations, or a definition."""


class _Need(NamedTuple):
    """A name that a file uses. The need is met as long as the file reaches one of `holders`."""

    name: str
    holders: int
    """The bit set of the nodes that declare the name."""
    is_sure: bool = True
    """False for an overload, an operator or the like, which the file may well do without."""
    is_standard: bool = False
    is_spelled: bool = True
    """False for an operator, a specialisation or a using-directive, whose use no text shows."""


class Supplied(NamedTuple):
    """What one include supplies to the file that has it."""

    uses: tuple[str, ...] | None
    """The names that the file uses from the include, or None if the listings do not tell."""
    forward_declarable: tuple[str, ...] = ()
    """The classes among `uses` that the file uses only by pointer or reference."""
    needs: Needed | None = None
    """What the file needs from the include, or None if that is not known."""

    @property
    def is_unused(self) -> bool:
        return self.needs == "nothing"


class MustAdd(msgspec.Struct, frozen=True):
    """An include that `file` must add for `names`, which reached it only through the cut one."""

    file: str
    include: str
    """A listed file, or an external header in angle brackets."""
    names: tuple[str, ...]
    certain: bool = True
    """False if the file may do without the include.

    That is so if it loses only an overload, an operator or a standard header that it did not ask
    for; if it is a header that relied on what was included before it; or if it reaches an unlisted
    header that may declare the names.
    """


class IncludeUsage:
    """Judges the includes of one version by the names that they supply."""

    def __init__(self, index: Index, names: Names | None) -> None:
        self._index = index
        self.providers = Providers(index, names)
        self.needs = _Needs(self.providers)
        self.standard = bit_set(
            index.node_number[name] for name, kind in index.kinds.items() if kind == "standard"
        )
        """The bit set of the standard headers."""
        self.of = cache(self._supplied_by)
        """`of(file, target)` returns what the include of `target` supplies to `file`."""
        self.left_to_includers = cache(self._left_to_includers)

    def _left_to_includers(self, node: int) -> list[_Need]:
        """Return the needs that a header does not meet by its own includes."""
        if self._index.is_external(node):
            return []
        reach = self._index.node_reach[node]
        return [need for need in self.needs.of(node) if need.is_sure and not need.holders & reach]

    def can_be_included(self, node: int) -> bool:
        """Whether `node` may be suggested as an include: a header that compiles alone."""
        if self._index.is_external(node):
            return True
        path = self._index.paths[node]
        return not is_source_file(path) and self.providers.stands_alone(path)

    def _supplied_by(self, file: int, target: int) -> Supplied:
        """Return what the include of `target` supplies to `file`.

        A name is supplied if `target` declares it, or if it reaches the file by no other way.
        Standard names count only for an include of an external header. An include that supplies no
        name is unused, unless it could matter in a way that the listings do not show.
        """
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
            return self._classify_uses(file, target, sorted(uses), lost)
        if lost and (
            any(map(self.may_hide_names, members_of(lost)))
            or self._may_be_used_unnamed(target, lost)
            or self._completes_a_class(file, target, kept)
        ):
            return Supplied(None)
        return Supplied((), needs="nothing")

    def _classify_uses(self, file: int, target: int, uses: list[str], lost: int) -> Supplied:
        """Decide whether forward declarations could replace an include that supplies `uses`."""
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
        elif len(declarable) < len(uses) or self._may_be_used_unnamed(target, lost):
            needs = None
        return Supplied(tuple(uses), declarable, needs)

    def _kept(self, file: int, target: int) -> int:
        """Return the nodes that `file` still reaches without its include of `target`."""
        reach = self._index.node_reach
        others = [child for child in self._index.edges[file] if child != target]
        if any(reach[child] >> file & 1 for child in others):
            # A cycle leads back to the file, so the stored closures contain the cut include.
            edges = list(self._index.edges)
            edges[file] = others
            return bit_set(reachable([file], edges))
        kept = 1 << file
        for child in others:
            kept |= reach[child]
        return kept

    def _lost(self, target: int, kept: int) -> int:
        """Return the nodes that go with `target`, by conditional and ambiguous includes too."""
        edges = list(self._index.hinted_edges)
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

    def _may_be_used_unnamed(self, target: int, lost: int) -> bool:
        """Whether a header can be in use although none of its names is.

        That holds for a fragment, and for a header with an operator or a specialisation whose
        types are not `lost` with it, such as `operator+(Point, Point)` where `Point` would stay.
        """
        path = self._index.nodes[target]
        if is_source_file(path) or _FRAGMENT.search(path):
            return True
        types = self.needs.types
        for found in self.providers.of(path).declarations:
            if found.kind in ("operator", "specialisation"):
                names = (*found.operands, unqualified(found.name))
                if not any(types.get(name, 0) & lost for name in names):
                    return True
        return False

    def _completes_a_class(self, file: int, target: int, kept: int) -> bool:
        """Whether `target` defines a class that the file may use without naming it.

        In `Make()->Run()`, the header of `Make` may only forward-declare the class. And the file's
        own `template <> struct Of<1> { using Type = Big; };` hands `Big` to any template.
        """
        index, providers = self._index, self.providers
        own = providers.of(index.paths[file]).declarations
        in_use = 0  # The files whose forward declarations may be in use.
        if any(found.kind == "specialisation" for found in own):
            in_use = 1 << file
        for need in self.needs.of(file):
            in_use |= need.holders & kept
        return any(
            other.forward and in_use >> index.number[path] & 1
            for found in providers.of(index.nodes[target]).declarations
            if found.kind == "class" and not found.forward
            for path, other in providers.declared(found.name)
        )


class Repair:
    """The graph without the include of `target` in `file`, and with the includes that replace it.

    `file` is never told to include `target` again. It must forward-declare or move what it uses
    from there, and the net saving assumes that it does.
    """

    def __init__(self, index: Index, usage: IncludeUsage, file: int, target: int) -> None:
        self._index, self._usage = index, usage
        self._cut_file, self._cut_target = file, target
        self._before = index.node_reach
        self._edges = list(index.edges)
        self._edges[file] = [child for child in index.edges[file] if child != target]
        self._added: defaultdict[tuple[int, str], list[_Need]] = defaultdict(list)
        self._best_header = cache(self._lightest_header)
        above = sorted(reachable([file], index.reverse_edges))
        self.reach = updated_closures(self._edges, self._before, above)
        """For each node, the bit set of what it reaches with the cut and the additions so far."""
        self.losers = [node for node in above if self.reach[node] != self._before[node]]
        """The files that reach less without the include."""

    def add_missing_includes(self) -> list[MustAdd]:
        """Add the includes that files need after the cut, update `reach`, and return them.

        Headers are repaired before the files that include them, which then often need nothing. That
        keeps the list short.
        """
        self._repair_order_dependent_headers()
        self._spread_additions()
        for members in components(self._edges, self.losers):
            for file in members:
                self._repair_file(file)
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

    def _repair_file(self, file: int) -> None:
        """Add an include for each name that `file` spells and no longer reaches."""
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
            elif need.holders & lost and not self._loses_only_unusual_header(need, lost):
                best = self._best_header(need.holders & lost)
                self._add(file, need, self._cut_target if best is None else best)
            elif need.is_standard and lost & self._usage.standard:
                # As when `std::string` came with <iostream>, which no implementation promises.
                self._added[file, _usual_header(need)].append(need._replace(is_sure=False))

    def _loses_only_unusual_header(self, need: _Need, lost: int) -> bool:
        """Whether a standard name loses only a header that is not its usual one.

        <algorithm> has a `std::move` too, but hardly the one that the file means.
        """
        if not (need.is_standard and need.name.startswith("std::")):
            return False
        headers = self._index.names(members_of(need.holders & lost))
        return _usual_header(need) not in headers and not need.holders & ~self._usage.standard

    def _repair_order_dependent_headers(self) -> None:
        """Repair each header that uses `Point` and leaves `#include "point.h"` to its includers."""
        lost = reached = 0
        for file in self.losers:
            lost |= self._before[file] & ~self.reach[file]
            reached |= self.reach[file]
        for header in members_of(reached):
            for need in self._usage.left_to_includers(header):
                if need.holders & lost:
                    self._repair_header(header, need._replace(is_sure=False))

    def _repair_header(self, header: int, need: _Need) -> None:
        """Add an include to `header` if a file that still reaches it has lost what it needs."""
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

    def _add(self, file: int, need: _Need, header: int) -> None:
        """Record that `file` includes `header` in order to meet `need`."""
        if file == self._cut_file and header == self._cut_target:
            return  # Its own uses are for the maintainer to forward-declare or move.
        self._added[file, self._index.nodes[header]].append(need)
        self._edges[file] = [*self._edges[file], header]
        self.reach[file] |= self.reach[header]

    def _credit_addition(self, file: int, need: _Need) -> None:
        """List `need` under an include that was added for another name and meets it too."""
        for node in self._edges[file]:
            if node not in self._index.edges[file] and self.reach[node] & need.holders:
                self._added[file, self._index.nodes[node]].append(need)
                return

    def _spread_additions(self) -> None:
        """Extend the `reach` of every includer by what the files below it have added."""
        stale = reachable({file for file, _ in self._added}, self._index.reverse_edges)
        if stale:
            self.reach = updated_closures(self._edges, self.reach, sorted(stale))

    def _lightest_header(self, holders: int) -> int | None:
        """Return the best header to include for one of `holders`, or None if there is none.

        That is the one behind the cut include that reaches a holder, compiles alone, and brings in
        the fewest files.
        """
        behind = members_of(self._before[self._cut_target])
        fitting = [node for node in behind if self._before[node] & holders]
        fitting.sort(key=lambda node: (self._before[node].bit_count(), not holders >> node & 1))
        return next(filter(self._usage.can_be_included, fitting), None)


class _Needs:
    """Collects and caches the needs of one version's files."""

    def __init__(self, providers: Providers) -> None:
        self._index, self._providers = providers.index, providers
        self._of_file: dict[int, list[_Need]] = {}
        self._of_name: dict[tuple[str, bool], list[_Need]] = {}

    def of(self, file: int) -> list[_Need]:
        """Return the needs of a file, except those that the file meets itself."""
        if file not in self._of_file:
            needs = dict.fromkeys(self._collect(self._index.paths[file]))
            self._of_file[file] = [need for need in needs if not need.holders >> file & 1]
        return self._of_file[file]

    def _collect(self, path: str) -> Iterator[_Need]:
        names, declared = self._providers.of(path), self._providers.declared
        # For each name that the file depends on, whether it needs the definition.
        wanted = dict.fromkeys(names.uses, False) | dict.fromkeys(names.needs_definition, True)
        for found in names.declarations:
            if found.kind == "members":
                wanted[found.name] = True
            elif found.kind == "specialisation":
                wanted.setdefault(found.name, False)
            elif found.kind in ("function", "variable") and len(declared(found.name)) > 1:
                wanted.setdefault(found.name, False)  # A definition goes with its declaration.
        for key in wanted.items():
            if key not in self._of_name:
                self._of_name[key] = list(self._needs_for_name(*key))
            yield from self._of_name[key]

        words = {unqualified(name) for name in wanted}
        words |= {f"{name.rpartition('::')[0]}::" for name in wanted}
        for word in sorted(words & self._unnamed_needs.keys()):
            for triggers, need in self._unnamed_needs[word]:
                if words.issuperset(triggers):
                    yield need

    def _needs_for_name(self, name: str, defined: bool) -> Iterator[_Need]:
        """Yield the needs that a use of `name` causes. With `defined`, it needs the definition."""
        places = self._providers.declared(name)
        if headers := standard_headers_of(name):
            nodes = (self._index.node_number.get(bracketed(header)) for header in headers)
            holders = bit_set(node for node in nodes if node is not None)
            yield _Need(name, holders | self._holders(places), is_standard=True)
            return
        # The definition comes first, as its header makes one with a forward declaration needless.
        definitions = self._definitions(name, places) if defined else []
        if definitions:
            classes = [(path, found) for path, found in definitions if found.kind == "class"]
            definitions = classes or definitions
            _, first = definitions[0]
            yield _Need(first.name, self._holders(definitions))
        # After `typedef struct tag tag;`, the name `tag` needs the alias.
        aliases = [(path, found) for path, found in places if found.kind == "alias"]
        yield _Need(name, self._holders(aliases or places))
        for path, declaration in places:
            if declaration.kind in ("function", "macro"):  # It may be the overload that is called.
                yield _Need(name, 1 << self._index.number[path], is_sure=False)

    def _definitions(self, name: str, places: Sequence[Place]) -> list[Place]:
        """Return the definitions among `places`; for `using Pos = Point;`, those of `Point`."""
        if any(found.kind in ("alias", "using") for _, found in places):
            return self._providers.all_headers.places(name, defined=True)
        return [(path, found) for path, found in places if not found.forward]

    def _holders(self, places: Iterable[Place]) -> int:
        return bit_set(self._index.number[path] for path, _ in places)

    def _trigger_words(self, declaration: Declaration) -> list[tuple[str, ...]]:
        """Return sets of words. A file that uses all of one set may use `declaration` unawares.

        `operator+(Point, Size)` gives the two sets `Point` and `Size`, and `using namespace a;`
        gives `a::`.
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
        """The bit set of the files that define a class, enum or alias, by its unqualified name."""
        types: defaultdict[str, int] = defaultdict(int)
        for path, names in self._providers.names.files.items():
            for found in names.declarations:
                if found.kind in ("class", "enum", "alias") and not found.forward:
                    types[unqualified(found.name)] |= 1 << self._index.number[path]
        return dict(types)

    @cached_property
    def _unnamed_needs(self) -> dict[str, list[tuple[tuple[str, ...], _Need]]]:
        """The needs for the headers' operators, specialisations and using-directives.

        Each comes with its `_trigger_words`, and is filed under the first of those.
        """
        holders: defaultdict[tuple[tuple[str, ...], str], int] = defaultdict(int)
        for path, names in self._providers.names.files.items():
            if is_source_file(path):
                continue
            file_bit = 1 << self._index.number[path]
            for found in names.declarations:
                if found.kind not in UNNAMED_KINDS:
                    continue
                is_directive = found.kind == "using_directive"
                label = f"using namespace {found.target}" if is_directive else found.name
                for words in self._trigger_words(found):
                    # In the header that defines its type, it comes and goes with that type.
                    if not self.types.get(words[0], 0) & file_bit:
                        holders[words, label] |= file_bit
        needs = defaultdict(list)
        for (words, label), files in holders.items():
            needs[words[0]].append((words, _Need(label, files, is_sure=False, is_spelled=False)))
        return dict(needs)


def _usual_header(need: _Need) -> str:
    """Return the `<header>` from which a standard name is normally taken."""
    return bracketed(standard_headers_of(need.name)[0])
