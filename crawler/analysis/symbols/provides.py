"""Which names some includes provide: surely, perhaps or not at all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from crawler.analysis.graph.doubts import Doubt, Gap, describe
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import is_header, public_headers
from crawler.analysis.graph.walks import Edges, chain_to, reachable, reversed_edges, walk
from crawler.cpp.standard_names import standard_headers_of
from crawler.cpp.uses import Lookup
from crawler.model.external_headers import is_platform_header
from crawler.model.graph import Graph, Version
from crawler.model.names import UNNAMED, Declaration, FileNames, Kind, Names, Unparsed, unqualified
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, is_source_file
from crawler.model.reasons import Reason

_RELEASED_KINDS = {"no_listing": "unread", "declared_if": "conditional"}


class NameDoubt(msgspec.Struct, frozen=True):
    """A `Doubt` with the fields and kinds that were released for it. Nothing reasons with this."""

    kind: str
    file: str
    detail: str = ""
    """The condition, the spelling of the include, or the line."""
    words: str = ""
    """The doubt as a clause."""

    @classmethod
    def of(cls, doubt: Doubt) -> "NameDoubt":
        detail = doubt.condition or (doubt.name or "").strip("<>") or str(doubt.line or "")
        return cls(_RELEASED_KINDS.get(doubt.kind, doubt.kind), doubt.file, detail, describe(doubt))


def unparsed_doubt(file: str, part: Unparsed, version: Version) -> Doubt:
    line = version.real_line(part.line)
    return Doubt("elaborated" if part.elaborated else "unparsed", file, line=line)


_FIRST_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def prefix_of(name: str) -> str:
    """`fmt::` for `fmt::join`, and `xml` for `xmlFree`, `XML_OK` and `LIBXML_VERSION`."""
    namespace, colons, _ = name.partition("::")
    first = _FIRST_WORD.search(name)
    return namespace + colons if colons else bare(first[0] if first else name)


def owner_of(spelled: str) -> str:
    """The library that a name or a header seems to be of: `uv` for `uv_run` and for `uv.h`."""
    return re.split(r"[^a-z0-9]", spelled.lower(), maxsplit=1)[0]


def bare(name: str) -> str:
    """`libFoo-2.1` and `foo` are one name."""
    letters = re.sub(r"[^a-z]", "", name.lower())
    return letters.removeprefix("lib") or letters


def library_words(title: str | None, public_headers: Iterable[str]) -> frozenset[str]:
    """What a library calls itself, in its site's title and in the folders of its headers."""
    folders = {folder for path in public_headers for folder in path.split("/")[:-1]}
    words = {*title_words(title), *map(bare, folders)}
    return frozenset(words).difference(INCLUDE_FOLDERS, SOURCE_FOLDERS, ["", "std"])


def title_words(title: str | None) -> set[str]:
    """Doxygen's default title says nothing about the library."""
    return set() if not title or title == "My Project" else set(map(bare, (title, *title.split())))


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


# Which names some includes provide.
#
# A header provides what it and all that it reaches declare at namespace scope, and their macros.

Place = tuple[str, Declaration]
"""A file, and a declaration in it."""
_MAX_ALIASES = 8
_NAMES_OF_A_PREFIX = 20
"""So many names with one prefix show that it is the library's."""


class Provision(NamedTuple):
    """Whether a name is provided. `perhaps` has a doubt, and a declaration if one is known."""

    answer: Literal["sure", "perhaps", "no"]
    file: str | None = None
    declaration: Declaration | None = None
    doubt: Doubt | None = None


class Providers:
    """The names of one version, joined to its graph. Without names, nothing is sure."""

    def __init__(self, graph: Graph | Index, names: Names | None) -> None:
        self.index = graph if isinstance(graph, Index) else Index(graph)
        self.graph = self.index.graph
        self.names = names or Names({})
        self.specialisers: dict[str, list[str]] = defaultdict(list)
        """For a template, the files that define it for some arguments."""
        self._places: dict[str, list[Place]] = defaultdict(list)
        for path, file in self.names.files.items():
            for declaration in file.declarations:
                if declaration.kind not in UNNAMED:
                    self._places[declaration.name].append((path, declaration))
                elif declaration.kind == "specialisation" and not declaration.forward:
                    self.specialisers[declaration.name].append(path)
        self._views: dict[frozenset[str], Provided] = {}
        self._prefixes: dict[str, Counter[str]] = {}
        self._stands_alone: dict[str, bool] = {}

    @cached_property
    def edges(self) -> ConfiguredEdges:
        return ConfiguredEdges(self.index, self.names)

    @cached_property
    def includers(self) -> Edges:
        return reversed_edges(self.edges.sure)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.names)

    @cached_property
    def public(self) -> frozenset[str]:
        return public_headers(self.graph)

    @cached_property
    def library_words(self) -> frozenset[str]:
        return library_words(self.graph.versions[0].project_name, self.public)

    def of(self, path: str) -> FileNames:
        return self.names.of(path)

    def prefixes_in(self, path: str) -> Counter[str]:
        """How many of the names that a file defines have each prefix."""
        if path not in self._prefixes:
            found = self.of(path).declarations
            defined = (d for d in found if not d.forward and d.kind not in (*UNNAMED, "namespace"))
            self._prefixes[path] = Counter(prefix_of(each.name) for each in defined)
        return self._prefixes[path]

    def declared(self, name: str) -> tuple[Place, ...]:
        """Where the version declares a qualified name, in headers and in sources."""
        return tuple(self._places.get(name, ()))

    def through(self, paths: Iterable[str]) -> "Provided":
        """What including `paths` provides."""
        key = frozenset(paths)
        if key not in self._views:
            starts = [self.index.number[path] for path in key]
            self._views[key] = Provided(self, Reached(self.edges, starts))
        return self._views[key]

    def after_cut(self, file: int, target: int) -> "Providers":
        """The same version without one include."""
        edges, lookup = self.edges.without(file, target), self.lookup
        cut = copy(self)
        for stale in ("includers", "all_headers"):
            vars(cut).pop(stale, None)
        cut.edges, cut.lookup, cut._views, cut._stands_alone = edges, lookup, {}, {}
        return cut

    def anywhere(self, name: str, *, defined: bool = False) -> Provision:
        """Whether any header provides `name`. If `no`, it is gone."""
        return self.all_headers.find(name, defined=defined)

    @cached_property
    def all_headers(self) -> "Provided":
        # A document, say, has no listing and hides no name.
        read = (path for path in self.names.files if not is_source_file(path))
        return self.through(self.public.union(read))

    def offering(self, name: str, *, defined: bool = False) -> tuple[str, ...]:
        """The headers that surely provide `name`, the best to include first.

        The best is not deprecated, compiles alone, is public, and brings in the least.
        """
        places = self.all_headers.places(name, defined=defined)
        declaring = {path for path, declaration in places if declaration.taken}
        defining = {path for path, declaration in places if not declaration.forward}
        above = reachable(map(self.index.number.__getitem__, declaring), self.includers)
        headers = [
            path
            for path in filter(is_header, self.index.names(above))
            if not self.of(path).refuses_alone
            and self.through([path]).find(name, defined=defined).answer == "sure"
        ]

        def rank(path: str) -> tuple[bool, bool, bool, bool, int, str]:
            warning, provided = self.of(path).deprecation, self.through([path])
            return (
                warning is not None and warning.taken,
                not self.stands_alone(path),
                path not in self.public,
                provided.surely.isdisjoint(defining),
                0 if path in declaring else len(provided.surely),
                path,
            )

        return tuple(sorted(headers, key=rank))

    def stands_alone(self, path: str) -> bool:
        """Whether a header compiles by itself, as far as the library's names that it uses tell."""
        if path not in self._stands_alone:
            file, provided = self.of(path), self.through([path])
            self._stands_alone[path] = not file.refuses_alone and not any(
                provided.find(name).answer == "no"
                for name in file.uses
                if any(found.taken for _, found in self.declared(name))
            )
        return self._stands_alone[path]


class Provided:
    """What some files, and all that they reach, provide."""

    def __init__(self, providers: Providers, reached: Reached) -> None:
        self.providers = providers
        self._reached = reached
        self._found: dict[tuple[str, bool], Provision] = {}
        self._spelled: dict[str, list[str]] = {}
        index = providers.index
        self.files = [index.nodes[node] for node in reached.nodes if not index.is_external(node)]
        """All that may be reached, the sure ones first."""
        self.surely = frozenset(path for path in self.files if index.number[path] in reached.surely)
        self.perhaps = frozenset(self.files) - self.surely

    @cached_property
    def possible_externals(self) -> dict[str, int]:
        """The external headers that may be brought in: their spellings, and their nodes."""
        index = self.providers.index
        return {index.nodes[n][1:-1]: n for n in self._reached.nodes if index.is_external(n)}

    @cached_property
    def externals(self) -> frozenset[str]:
        """The spellings of those that are surely brought in."""
        possible = self.possible_externals
        return frozenset(each for each in possible if possible[each] in self._reached.surely)

    def doubt_about_external(self, spelled: str) -> Doubt:
        """That one of `possible_externals` may declare a name."""
        node, nodes = self.possible_externals[spelled], self.providers.index.nodes
        return Doubt("foreign", nodes[self._reached.includer_of(node)], nodes[node])

    @cached_property
    def unread(self) -> list[str]:
        """The files within reach whose listings were not read."""
        return [path for path in self.files if path not in self.providers.names.files]

    @cached_property
    def blind_spot(self) -> Doubt | None:
        """A reason why any header at all may be brought in, if there is one."""
        spots = map(self.providers.edges.blind_spots.get, self._reached.nodes)
        return next(filter(None, spots), None)

    def declarations(self, *kinds: Kind) -> Iterator[Place]:
        of = self.providers.of
        return ((path, d) for path in self.files for d in of(path).declarations if d.kind in kinds)

    def is_own(self, name: str) -> bool:
        """Whether a name is in the library's namespace or has its prefix, so no other has it."""
        prefix = prefix_of(name)
        count = sum(self.providers.prefixes_in(path)[prefix] for path in self.files)
        if "::" in name:
            return count > 0 and prefix != "std::"
        is_usual = len(prefix) > 2 and count >= _NAMES_OF_A_PREFIX
        return is_usual or prefix in self.providers.library_words

    def find(self, name: str, *, defined: bool = False) -> Provision:
        """With `defined`, a forward declaration of the name or of what it aliases will not do."""
        key = name, defined
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def _find(self, name: str, defined: bool) -> Provision:
        doubtful = []
        for path, declaration in self.places(name, defined=defined):
            doubt = self._doubt_of(path, declaration)
            if doubt is None:
                return Provision("sure", path, declaration)
            doubtful.append(Provision("perhaps", path, declaration, doubt))
        if doubtful:
            return doubtful[0]
        doubt = next(self._hiding_places(name, defined), None)
        return Provision("perhaps", doubt=doubt) if doubt else Provision("no")

    def _hiding_places(self, name: str, defined: bool) -> Iterator[Doubt]:
        """Where a name may be declared although no declaration of it was read."""
        spellings = self._spellings(name)
        for path, part in self._unparsed:
            counts = not (defined and part.elaborated)
            if counts and any(map(part.may_declare, spellings)):
                yield unparsed_doubt(path, part, self.providers.graph.versions[0])
        for path in self.providers.specialisers.get(name, ()) if defined else ():
            if path in self.surely or path in self.perhaps:
                yield Doubt("specialised", path)
        yield from (Doubt("no_listing", path) for path in self.unread)
        if self.blind_spot:
            yield self.blind_spot
        for header in (*standard_headers_of(name), self._by_owner.get(owner_of(name))):
            if header in self.possible_externals:
                yield self.doubt_about_external(header)

    @cached_property
    def _by_owner(self) -> dict[str, str]:
        """One header of each other library within reach, such as `fmt/os.h` for `fmt`."""
        return {
            owner_of(each): each for each in self.possible_externals if not is_platform_header(each)
        }

    def places(self, name: str, *, defined: bool = False, depth: int = 0) -> list[Place]:
        """The declarations within reach that `name` may mean, definitions first."""
        declared = self.providers.declared
        places = [place for spelling in self._spellings(name) for place in declared(spelling)]
        if "::" in name:  # A macro knows no namespace.
            places += [place for place in declared(unqualified(name)) if place[1].kind == "macro"]
        places = [place for place in places if place[0] in self.surely or place[0] in self.perhaps]
        if defined:
            places = [place for found in places for place in self._definitions(found, depth)]
        return sorted(places, key=lambda place: place[1].forward)

    def _definitions(self, place: Place, depth: int) -> list[Place]:
        """A declaration if it is a definition. For an alias, the definitions of its target."""
        found = place[1]
        if found.forward:
            return [place] if found.kind == "enum" else []  # `enum class E : int;` is complete.
        if found.kind not in ("alias", "using") or not found.target or depth > _MAX_ALIASES:
            return [place]
        targets = [declaration.kind for _, declaration in self.providers.declared(found.target)]
        if found.target == found.name:  # `typedef struct tag tag;` leaves it to the tag.
            return [] if "class" in targets else [place]
        return self.places(found.target, defined=True, depth=depth + 1) if targets else [place]

    def _spellings(self, name: str) -> list[str]:
        if name not in self._spelled:
            self._spelled[name] = self.providers.lookup.spellings(name, self.surely, self.perhaps)
        return self._spelled[name]

    def doubt_about_file(self, path: str) -> Doubt | None:
        """Why one of `files` is only perhaps reached."""
        return self._reached.doubt_of(self.providers.index.number[path])

    def _doubt_of(self, path: str, declaration: Declaration) -> Doubt | None:
        if doubt := self.doubt_about_file(path):
            return doubt
        if not declaration.taken:
            return Doubt("declared_if", path, condition=declaration.condition)
        if declaration.kind == "macro" and (other := self._undefined.get(declaration.name)):
            return Doubt("undefined", other)
        return None

    @cached_property
    def _undefined(self) -> dict[str, str]:
        of = self.providers.of
        return {name: path for path in sorted(self.surely) for name in of(path).undefines}

    @cached_property
    def _unparsed(self) -> list[tuple[str, Unparsed]]:
        return [(path, part) for path in self.files for part in self.providers.of(path).unparsed]
