"""Decides whether some includes provide a name: surely, perhaps or not at all.

A header provides what it and everything that it reaches declare at namespace scope, and their
macros. An `#if` is judged as it stands while none of the library's options is set, so what only a
platform or an option declares is provided perhaps.

`Providers` is the entry point for one version. Its `through` gives a `Provided` for a set of
included files, whose `find` answers for one name. Behind those, `_ConfiguredEdges` sorts the
includes into sure and doubtful ones, and `_Reached` walks them. The functions at the end guess from
its spelling which library a name belongs to.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import msgspec

from crawler.analysis.graph.doubts import Doubt, Gap, describe
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import is_header, public_headers
from crawler.analysis.graph.typed_paths import unbracketed
from crawler.analysis.graph.walks import (
    Edges,
    breadth_first_parents,
    chain_to,
    copy_edges,
    reachable,
    reversed_edges,
)
from crawler.cpp.standard_names import standard_headers_of
from crawler.cpp.uses import Lookup
from crawler.model.external_headers import is_platform_header
from crawler.model.graph import Graph, Version
from crawler.model.names import (
    UNNAMED_KINDS,
    Declaration,
    Deprecation,
    FileNames,
    Names,
    Unparsed,
    unqualified,
)
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, is_source_file
from crawler.model.reasons import Reason

Place = tuple[str, Declaration]
"""The path of a file, and a declaration in that file."""
_JSON_KINDS = {"no_listing": "unread", "declared_if": "conditional"}
"""The kinds of doubt that `NameDoubt` spells differently from `Doubt`."""
_FIRST_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_ALIAS_DEPTH = 8
"""How many aliases in a row are followed. The limit also ends a cycle of aliases."""
_MIN_NAMES_PER_PREFIX = 20
"""A prefix that this many names share is taken to be the library's own."""


class Provision(NamedTuple):
    """The answer to whether some includes provide a name."""

    answer: Literal["sure", "perhaps", "no"]
    file: str | None = None
    """The file that has `declaration`."""
    declaration: Declaration | None = None
    """None if the answer is `no`, or if no declaration was read and one may only be hidden."""
    doubt: Doubt | None = None
    """Why the answer is `perhaps`. None for the other answers."""


class NameDoubt(msgspec.Struct, frozen=True):
    """A `Doubt` in the form that the JSON of `diff` and `where` has. It is for output only."""

    kind: str
    file: str
    detail: str = ""
    """The condition, the spelling of the include, or the line."""
    words: str = ""
    """The doubt as a clause."""

    @classmethod
    def of(cls, doubt: Doubt) -> "NameDoubt":
        detail = doubt.condition or (doubt.name or "").strip("<>") or str(doubt.line or "")
        return cls(_JSON_KINDS.get(doubt.kind, doubt.kind), doubt.file, detail, describe(doubt))


class Providers:
    """The names of one version, joined to its graph. Without `names`, nothing is sure."""

    def __init__(self, graph: Graph | Index, names: Names | None) -> None:
        self.index = graph if isinstance(graph, Index) else Index(graph)
        self.graph = self.index.graph
        self.names = names or Names({})
        self.specialisers: dict[str, list[str]] = defaultdict(list)
        """For a template's name, the files that define a specialisation of it."""
        self._places: dict[str, list[Place]] = defaultdict(list)
        for path, file in self.names.files.items():
            for declaration in file.declarations:
                if declaration.kind not in UNNAMED_KINDS:
                    self._places[declaration.name].append((path, declaration))
                elif declaration.kind == "specialisation" and not declaration.forward:
                    self.specialisers[declaration.name].append(path)
        self._provided_by: dict[frozenset[str], Provided] = {}
        self._prefixes: dict[str, Counter[str]] = {}
        self._stands_alone: dict[str, bool] = {}

    @cached_property
    def edges(self) -> "_ConfiguredEdges":
        return _ConfiguredEdges(self.index, self.names)

    @cached_property
    def includers(self) -> Edges:
        """For each node, the files that surely include it."""
        return reversed_edges(self.edges.sure)

    @cached_property
    def lookup(self) -> Lookup:
        """Resolves a name through the version's aliases, inline namespaces and using-directives."""
        return Lookup(self.names)

    @cached_property
    def public(self) -> frozenset[str]:
        """The paths of the public headers."""
        return public_headers(self.graph)

    @cached_property
    def library_words(self) -> frozenset[str]:
        return library_words(self.graph.versions[0].project_name, self.public)

    def of(self, path: str) -> FileNames:
        """Return what a file declares and uses. That is nothing if its listing was not read."""
        return self.names.of(path)

    def deprecation_of(self, path: str) -> Deprecation | None:
        """Return a header's deprecation warning, if it has one in a branch that is taken."""
        warning = self.of(path).deprecation
        return warning if warning and warning.taken else None

    def prefixes_in(self, path: str) -> Counter[str]:
        """Count the names that a file defines by their prefix."""
        if path not in self._prefixes:
            definitions = definitions_in(self.of(path))
            self._prefixes[path] = Counter(prefix_of(found.name) for found in definitions)
        return self._prefixes[path]

    def declared(self, name: str) -> tuple[Place, ...]:
        """Return every place that declares a qualified name, in headers and in sources."""
        return tuple(self._places.get(name, ()))

    def through(self, paths: Iterable[str]) -> "Provided":
        """Return what a file gets by including all of `paths`."""
        key = frozenset(paths)
        if key not in self._provided_by:
            starts = [self.index.number[path] for path in key]
            self._provided_by[key] = Provided(self, _Reached(self.edges, starts))
        return self._provided_by[key]

    def after_cut(self, file: int, target: int) -> "Providers":
        """Return a copy of this version that lacks the include of `target` in `file`."""
        cut = copy(self)
        cut.edges = self.edges.without(file, target)
        cut.lookup = self.lookup  # It is costly to build, and does not depend on the edges.
        # Forget all that was computed from the old edges.
        cut._provided_by = {}
        cut._stands_alone = {}
        for cached in ("includers", "all_headers"):
            vars(cut).pop(cached, None)
        return cut

    def anywhere(self, name: str, *, defined: bool = False) -> Provision:
        """Return whether any header provides `name`. The answer `no` means that none can."""
        return self.all_headers.find(name, defined=defined)

    @cached_property
    def all_headers(self) -> "Provided":
        """What including every header of the library provides."""
        # Files without a listing count only if they are public: a document, say, hides no name.
        read = (path for path in self.names.files if not is_source_file(path))
        return self.through(self.public.union(read))

    def offering(self, name: str, *, defined: bool = False) -> tuple[str, ...]:
        """Return the headers that surely provide `name`, the best one to include first.

        In order of weight, the best header is not deprecated, compiles alone, is public, has the
        definition, and brings in the fewest files.
        """
        places = self.all_headers.places(name, defined=defined)
        declaring = {path for path, declaration in places if declaration.taken}
        defining = {path for path, declaration in places if not declaration.forward}
        above = reachable((self.index.number[path] for path in declaring), self.includers)
        headers = [
            path
            for path in filter(is_header, self.index.names(above))
            if not self.of(path).refuses_alone
            and self.through([path]).find(name, defined=defined).answer == "sure"
        ]

        def rank(path: str) -> tuple[bool, bool, bool, bool, int, str]:
            provided = self.through([path])
            return (
                self.deprecation_of(path) is not None,
                not self.stands_alone(path),
                path not in self.public,
                provided.surely.isdisjoint(defining),
                0 if path in declaring else len(provided.surely),
                path,
            )

        return tuple(sorted(headers, key=rank))

    def stands_alone(self, path: str) -> bool:
        """Whether a header seems to compile alone: it reaches each library name that it uses."""
        if path not in self._stands_alone:
            file, provided = self.of(path), self.through([path])
            self._stands_alone[path] = not file.refuses_alone and not any(
                provided.find(name).answer == "no"
                for name in file.uses
                if any(found.taken for _, found in self.declared(name))
            )
        return self._stands_alone[path]


class Provided:
    """The names that some included files, and all that they reach, provide."""

    def __init__(self, providers: Providers, reached: "_Reached") -> None:
        self.providers = providers
        self._reached = reached
        self._found: dict[tuple[str, bool], Provision] = {}
        self._spellings_of: dict[str, list[str]] = {}
        index = providers.index
        self.files = [index.nodes[node] for node in reached.nodes if not index.is_external(node)]
        """The paths of all files that may be reached, the sure ones first."""
        self.surely = frozenset(path for path in self.files if index.number[path] in reached.surely)
        """The paths of the files that are surely reached. `perhaps` holds the rest of `files`."""
        self.perhaps = frozenset(self.files) - self.surely

    @cached_property
    def possible_externals(self) -> dict[str, int]:
        """The node of each external header that may be reached, by its spelling."""
        index = self.providers.index
        externals = filter(index.is_external, self._reached.nodes)
        return {unbracketed(index.nodes[node]): node for node in externals}

    @cached_property
    def externals(self) -> frozenset[str]:
        """The spellings of the external headers that are surely reached."""
        possible = self.possible_externals
        return frozenset(
            spelling for spelling in possible if possible[spelling] in self._reached.surely
        )

    def doubt_about_external(self, spelled: str) -> Doubt:
        """Return the doubt that `spelled`, one of `possible_externals`, may declare a name."""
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

    def is_own(self, name: str) -> bool:
        """Whether a name has the library's namespace or prefix, so that no other library has it."""
        prefix = prefix_of(name)
        count = sum(self.providers.prefixes_in(path)[prefix] for path in self.files)
        if "::" in name:
            return count > 0 and prefix != "std::"
        is_common_prefix = len(prefix) > 2 and count >= _MIN_NAMES_PER_PREFIX
        return is_common_prefix or prefix in self.providers.library_words

    def find(self, name: str, *, defined: bool = False) -> Provision:
        """Return whether the qualified `name` is provided, and by which declaration.

        With `defined`, a forward declaration of the name, or of what it aliases, is not enough.
        """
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
        doubt = next(self._hiding_doubts(name, defined), None)
        return Provision("perhaps", doubt=doubt) if doubt else Provision("no")

    def _hiding_doubts(self, name: str, defined: bool) -> Iterator[Doubt]:
        """Yield each reason why `name` may be declared, although no declaration was read."""
        spellings = self._spellings(name)
        for path, part in self._unparsed:
            if defined and part.elaborated:
                continue
            if any(map(part.may_declare, spellings)):
                yield unparsed_doubt(path, part, self.providers.graph.versions[0])
        if defined:
            for path in self.providers.specialisers.get(name, ()):
                if path in self.surely or path in self.perhaps:
                    yield Doubt("specialised", path)
        yield from (Doubt("no_listing", path) for path in self.unread)
        if self.blind_spot:
            yield self.blind_spot
        for header in (*standard_headers_of(name), self._header_by_library.get(owner_of(name))):
            if header in self.possible_externals:
                yield self.doubt_about_external(header)

    @cached_property
    def _header_by_library(self) -> dict[str, str]:
        """One header of each other library within reach, such as `fmt/os.h` for `fmt`."""
        return {
            owner_of(header): header
            for header in self.possible_externals
            if not is_platform_header(header)
        }

    def places(self, name: str, *, defined: bool = False, depth: int = 0) -> list[Place]:
        """Return the declarations within reach that `name` may mean, definitions first.

        With `defined`, return only definitions. `depth` counts the aliases followed so far.
        """
        declared = self.providers.declared
        places = [place for spelling in self._spellings(name) for place in declared(spelling)]
        if "::" in name:  # A macro knows no namespace.
            namesakes = declared(unqualified(name))
            places += [(path, found) for path, found in namesakes if found.kind == "macro"]
        places = [
            (path, found) for path, found in places if path in self.surely or path in self.perhaps
        ]
        if defined:
            places = [found for place in places for found in self._definitions(place, depth)]
        return sorted(places, key=lambda place: place[1].forward)

    def _definitions(self, place: Place, depth: int) -> list[Place]:
        """Return `place` if it is a definition or, for an alias, its target's definitions."""
        _, found = place
        if found.forward:
            return [place] if found.kind == "enum" else []  # `enum class E : int;` is complete.
        if found.kind not in ("alias", "using") or not found.target or depth > _MAX_ALIAS_DEPTH:
            return [place]
        target_kinds = [
            declaration.kind for _, declaration in self.providers.declared(found.target)
        ]
        if found.target == found.name:  # `typedef struct tag tag;` leaves it to the tag.
            return [] if "class" in target_kinds else [place]
        return self.places(found.target, defined=True, depth=depth + 1) if target_kinds else [place]

    def _spellings(self, name: str) -> list[str]:
        """Return the qualified names that `name` may stand for, given the files within reach."""
        if name not in self._spellings_of:
            self._spellings_of[name] = self.providers.lookup.spellings(
                name, self.surely, self.perhaps
            )
        return self._spellings_of[name]

    def doubt_about_file(self, path: str) -> Doubt | None:
        """Return why one of `files` is only perhaps reached, or None if it surely is."""
        return self._reached.doubt_of(self.providers.index.number[path])

    def _doubt_of(self, path: str, declaration: Declaration) -> Doubt | None:
        """Return why a declaration within reach may not take effect, or None if it surely does."""
        if doubt := self.doubt_about_file(path):
            return doubt
        if not declaration.taken:
            return Doubt("declared_if", path, condition=declaration.condition)
        if declaration.kind == "macro" and (other := self._undefined_in.get(declaration.name)):
            return Doubt("undefined", other)
        return None

    @cached_property
    def _undefined_in(self) -> dict[str, str]:
        """For each macro that a surely reached file ends with `#undef`, that file."""
        names_of = self.providers.of
        return {name: path for path in sorted(self.surely) for name in names_of(path).undefines}

    @cached_property
    def _unparsed(self) -> list[tuple[str, Unparsed]]:
        return [(path, part) for path in self.files for part in self.providers.of(path).unparsed]


class _ConfiguredEdges:
    """The edges of an index, once the `#if`s that the library's own macros settle are decided."""

    def __init__(self, index: Index, names: Names) -> None:
        self.index = index
        self._names = names
        self.sure = copy_edges(index.edges)
        self.doubts: dict[tuple[int, int], Doubt] = {}
        """The doubt about each edge that is not sure."""
        self.blind_spots: dict[int, Doubt] = {}
        """The files that may include anything, each with the reason."""
        self._lines = dict(index.lines)
        for source, targets in index.shown_to_reach.items():
            self.sure[source] += targets
        for source, targets in index.possible.items():
            for target in targets:
                doubt = Doubt("possible", index.paths[source], index.paths[target])
                self.doubts[source, target] = doubt
        for gap in index.gaps:
            self._add_gap(gap)
        self.possible = copy_edges(self.sure)
        """The sure edges and the doubtful ones."""
        for source, target in self.doubts:
            self.possible[source].append(target)
        self.detours = self._detach_detours()

    def _add_gap(self, gap: Gap) -> None:
        """Record a gap as a sure edge, as doubtful edges or as a blind spot, or dismiss it."""
        doubt, source, targets, is_open = gap
        file = self._names.of(doubt.file)
        if doubt.kind == "unsettled":
            is_computed = self.index.graph.files[source].reason_code == Reason.COMPUTED
            if is_computed and file.has_only_hooks:  # Only an option of the user's turns it on.
                return
        elif doubt.kind == "conditional":
            lines = {include.line or 0 for include in self.index.conditional[source, targets[0]]}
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
        """Move each detour from its header to that header's includers, and return the detours.

        Some headers first include another, which defines a macro and includes them again. An
        includer that defines the macro itself skips that detour, so only the other includers get
        the edge. The result maps each such header to the targets of its detours.
        """
        detours: dict[int, list[int]] = {}
        names_of, paths = self._names.of, self.index.paths
        for (source, target), line in self._lines.items():
            if line in names_of(paths[source]).detours:
                detours.setdefault(source, []).append(target)
                self.sure[source].remove(target)
                self.possible[source].remove(target)
        if not detours:
            return detours
        for source, path in enumerate(paths):
            for target in detours.keys() & self.possible[source]:
                if self._lines.get((source, target)) not in names_of(path).shortcuts:
                    self.possible[source] += detours[target]
                    if target in self.sure[source]:
                        self.sure[source] += detours[target]
        return detours

    def without(self, source: int, target: int) -> "_ConfiguredEdges":
        """Return a copy that lacks the include of `target` in `source`."""
        cut = copy(self)
        cut.sure, cut.possible = list(self.sure), list(self.possible)
        for edges in (cut.sure, cut.possible):
            edges[source] = [node for node in edges[source] if node != target]
        return cut


class _Reached:
    """The nodes that including `starts` surely or perhaps brings in."""

    def __init__(self, edges: _ConfiguredEdges, starts: Iterable[int]) -> None:
        roots = []
        for start in starts:
            roots += [start, *edges.detours.get(start, ())]
        self._edges = edges
        self.surely = reachable(sorted(roots), edges.sure)
        self._parents = breadth_first_parents(sorted(self.surely), edges.possible)
        self.nodes = list(self._parents)
        """Every node that may be reached, the sure ones first."""

    def doubt_of(self, node: int) -> Doubt | None:
        """Return the doubt of the last doubtful include on the way to `node`. None if sure."""
        if node in self.surely:
            return None
        includes = list(pairwise(chain_to(node, self._parents)))
        doubts = self._edges.doubts
        return next(doubts[include] for include in reversed(includes) if include in doubts)

    def includer_of(self, node: int) -> int:
        """Return the first reached file that may include `node` directly."""
        return next(source for source in self.nodes if node in self._edges.possible[source])


def unparsed_doubt(file: str, part: Unparsed, version: Version) -> Doubt:
    """Return the doubt that `part`, some text of `file` that was not parsed, may declare a name."""
    line = version.real_line(part.line)
    return Doubt("elaborated" if part.elaborated else "unparsed", file, line=line)


def definitions_in(file: FileNames) -> Iterator[Declaration]:
    """Yield the named things that a file defines, without namespaces or forward declarations."""
    for declaration in file.declarations:
        kind = declaration.kind
        if not declaration.forward and kind not in UNNAMED_KINDS and kind != "namespace":
            yield declaration


def prefix_of(name: str) -> str:
    """Return a name's outermost namespace or, if it has none, its first word.

    That is `fmt::` for `fmt::join`, and `xml` for `xmlFree`, `XML_OK` and `LIBXML_VERSION`.
    """
    namespace, colons, _ = name.partition("::")
    if colons:
        return namespace + colons
    first_word = _FIRST_WORD.search(name)
    return _bare_word(first_word[0] if first_word else name)


def owner_of(spelled: str) -> str:
    """Guess the library of a name or a header from its spelling: `uv` for `uv_run` and `uv.h`."""
    return re.split(r"[^a-z0-9]", spelled.lower(), maxsplit=1)[0]


def library_words(title: str | None, public_headers: Iterable[str]) -> frozenset[str]:
    """Return the words that a library calls itself by, in its site's title and header folders."""
    folders = {folder for path in public_headers for folder in path.split("/")[:-1]}
    words = {*_title_words(title), *map(_bare_word, folders)}
    return frozenset(words).difference(INCLUDE_FOLDERS, SOURCE_FOLDERS, ["", "std"])


def _title_words(title: str | None) -> set[str]:
    if not title or title == "My Project":  # Doxygen's default says nothing about the library.
        return set()
    return {_bare_word(word) for word in (title, *title.split())}


def _bare_word(name: str) -> str:
    """Reduce a name to lower-case letters without a leading `lib`: `foo` for `libFoo-2.1`."""
    letters = re.sub(r"[^a-z]", "", name.lower())
    return letters.removeprefix("lib") or letters
