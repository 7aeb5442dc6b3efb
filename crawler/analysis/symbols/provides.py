"""Who provides a name, and who uses it.

A header provides what it and all that it reaches declare at namespace scope, and their macros.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from crawler.analysis.graph.public import public_headers
from crawler.analysis.symbols.reach import Includes, NameDoubt, Reached, closure
from crawler.cpp.lookup import Lookup
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.graph import Graph
from crawler.model.known_headers import STANDARD_HEADERS, is_platform_header
from crawler.model.names import UNNAMED, Declaration, FileNames, Names, Unparsed, unqualified
from crawler.model.paths import is_source_file

Place = tuple[str, Declaration]
"""A file, and a declaration in it."""
_MAX_ALIASES = 8


class Provision(NamedTuple):
    """Whether a name is provided. `perhaps` has a doubt, and a declaration if one is known."""

    answer: Literal["sure", "perhaps", "no"]
    file: str | None = None
    declaration: Declaration | None = None
    doubt: NameDoubt | None = None

    @property
    def may_be_forward(self) -> bool:
        """Nothing declares it outright, but a `struct Tag *` names it."""
        return self.doubt is not None and self.doubt.kind == "elaborated"


class Providers:
    """The names of one version, joined to its graph. Without names, nothing is sure."""

    def __init__(self, graph: Graph, names: Names | None) -> None:
        self.graph = graph
        self.names = names or Names({})
        self.includes = Includes.of(graph, self.names)
        self.specialisers: dict[str, list[str]] = defaultdict(list)
        self._places: dict[str, list[Place]] = defaultdict(list)
        for path, file in self.names.files.items():
            for declaration in file.declarations:
                if declaration.kind not in UNNAMED:
                    self._places[declaration.name].append((path, declaration))
                elif declaration.kind == "specialisation" and not declaration.forward:
                    self.specialisers[declaration.name].append(path)
        self._views: dict[tuple[frozenset[str], frozenset[str]], Provided] = {}

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.names)

    @cached_property
    def public(self) -> frozenset[str]:
        return public_headers(self.graph)

    def of(self, path: str) -> FileNames:
        return self.names.of(path)

    def declared(self, name: str) -> tuple[Place, ...]:
        """Where the version declares a qualified name, in headers and in sources."""
        return tuple(self._places.get(name, ()))

    def through(self, paths: Iterable[str], maybe: Iterable[str] = ()) -> "Provided":
        """What including `paths` provides. `maybe` are included under an `#if`."""
        key = frozenset(paths), frozenset(maybe)
        if key not in self._views:
            doubts = {
                path: NameDoubt("conditional", path, "it is included") for path in sorted(key[1])
            }
            self._views[key] = Provided(self, self.includes.reached(key[0], doubts))
        return self._views[key]

    def anywhere(self, name: str, *, defined: bool = False) -> Provision:
        """Whether any header provides `name`. If `no`, it is gone."""
        return self._all_headers.find(name, defined=defined)

    @cached_property
    def _all_headers(self) -> "Provided":
        # A document, say, has no listing and hides no name.
        return self.through(
            file.path
            for file in self.graph.files
            if file.path in self.public
            or (file.path in self.names.files and not is_source_file(file.path))
        )

    def offering(self, name: str, *, defined: bool = False) -> tuple[str, ...]:
        """The headers that surely provide `name`, the best to include first.

        That is one that is public, not deprecated, compiles alone, and brings in the least.
        """
        places = self._all_headers.places(name, defined=defined)
        declaring = {path for path, declaration in places if declaration.taken}
        defining = {path for path, declaration in places if not declaration.forward}
        headers = [
            path
            for path in closure(declaring, self.includers)
            if not is_source_file(path)
            and not self.of(path).refuses_alone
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
        """Whether a header includes the types and macros that it uses, by all signs."""
        return self.through([path]).has_all(self.of(path).uses)

    @cached_property
    def includers(self) -> dict[str, list[str]]:
        includers = defaultdict(list)
        for source, targets in self.includes.sure.items():
            for target in targets:
                includers[target].append(source)
        return dict(includers)


class Provided:
    """What some files, and all that they reach, provide."""

    def __init__(self, providers: Providers, reached: Reached) -> None:
        self._providers = providers
        self._doubts = reached.perhaps
        self.surely = reached.surely
        self.perhaps = frozenset(reached.perhaps)
        self._checked: dict[tuple[str, ...], bool] = {}
        self._found: dict[tuple[str, bool], Provision] = {}

    @cached_property
    def externals(self) -> frozenset[str]:
        """The spellings of the external headers that are surely brought in."""
        externals = self._providers.includes.externals
        return frozenset(name for path in self.surely for name in externals.get(path, ()))

    @cached_property
    def perhaps_externals(self) -> frozenset[str]:
        includes = self._providers.includes
        found = {name for path in self.perhaps for name in includes.externals.get(path, ())}
        for path in self.surely | self.perhaps:
            found.update(includes.conditional_externals.get(path, ()))
        return frozenset(found - self.externals)

    @cached_property
    def blind_spot(self) -> NameDoubt | None:
        """A reason why any name at all may be provided, if there is one."""
        spots, read = self._providers.includes.blind_spots, self._providers.names.files
        files = [*sorted(self.surely), *sorted(self.perhaps)]
        unread = (NameDoubt("unread", path) for path in files if path not in read)
        return next(unread, None) or next(filter(None, map(spots.get, files)), None)

    def find(self, name: str, *, defined: bool = False) -> Provision:
        """With `defined`, a forward declaration of the name or of what it aliases will not do."""
        if (name, defined) not in self._found:
            self._found[name, defined] = self._find(name, defined)
        return self._found[name, defined]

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

    def _hiding_places(self, name: str, defined: bool) -> Iterator[NameDoubt]:
        for path, part in self._unparsed:
            if part.may_declare(name) and not (defined and part.elaborated):
                yield NameDoubt.of_unparsed(path, part)
        for path in self._providers.specialisers.get(name, ()) if defined else ():
            if path in self.surely or path in self.perhaps:
                yield NameDoubt("specialised", path)
        if self.blind_spot:
            yield self.blind_spot
        for owner in (*standard_headers_of(name), _owner(name)):
            if doubt := self._foreign.get(owner):
                yield doubt

    @cached_property
    def _foreign(self) -> dict[str, NameDoubt]:
        """The external headers by their owner: a standard one itself, or `fmt` for `fmt/os.h`."""
        includes, found = self._providers.includes, dict[str, NameDoubt]()
        for path in sorted(self.surely | self.perhaps):
            conditional = includes.conditional_externals.get(path, ())
            for header in (*includes.externals.get(path, ()), *conditional):
                is_standard = header in STANDARD_HEADERS
                if is_standard or not is_platform_header(header):
                    owner = header if is_standard else _owner(header)
                    found.setdefault(owner, NameDoubt("foreign", path, header))
        return found

    def places(self, name: str, *, defined: bool = False, depth: int = 0) -> list[Place]:
        """The declarations within reach that `name` may mean, definitions first."""
        places = [
            (path, found)
            for spelling in self._spellings(name)
            for path, found in self._providers.declared(spelling)
            if path in self.surely or path in self.perhaps
        ]
        if "::" in name:  # A macro knows no namespace.
            places += [p for p in self.places(unqualified(name)) if p[1].kind == "macro"]
        if defined:
            places = [place for found in places for place in self._definitions(found, depth)]
        return sorted(places, key=lambda place: place[1].forward)

    def _definitions(self, place: Place, depth: int) -> list[Place]:
        found = place[1]
        if found.forward:
            return [place] if found.kind == "enum" else []
        if found.kind not in ("alias", "using") or not found.target or depth > _MAX_ALIASES:
            return [place]
        classes = [d for _, d in self._providers.declared(found.target) if d.kind == "class"]
        if found.target == found.name:  # `typedef struct tag tag;` leaves it to the tag.
            return [] if classes else [place]
        if not classes and not self._providers.declared(found.target):
            return [place]
        return self.places(found.target, defined=True, depth=depth + 1)

    def _spellings(self, name: str) -> list[str]:
        return self._providers.lookup.spellings(name, self.surely, self.perhaps)

    def _doubt_of(self, path: str, declaration: Declaration) -> NameDoubt | None:
        if path not in self.surely:
            return self._doubts[path]
        if not declaration.taken:
            return NameDoubt("conditional", path, declaration.condition or "")
        if declaration.kind == "macro" and (other := self._undefined.get(declaration.name)):
            return NameDoubt("undefined", other)
        return None

    @cached_property
    def _undefined(self) -> dict[str, str]:
        of = self._providers.of
        return {name: path for path in sorted(self.surely) for name in of(path).undefines}

    @cached_property
    def _unparsed(self) -> list[tuple[str, Unparsed]]:
        of = self._providers.of
        return [
            (path, part)
            for path in sorted(self.surely | self.perhaps)
            for part in of(path).unparsed
        ]

    def has_all(self, names: tuple[str, ...]) -> bool:
        """Whether none of `names` is missing here, of those that the library surely declares."""
        if names not in self._checked:
            self._checked[names] = not any(
                self.find(name).answer == "no"
                for name in names
                if any(found.taken for _, found in self._providers.declared(name))
            )
        return self._checked[names]


def _owner(spelled: str) -> str:
    """The library that a name or a header seems to be of: `uv/` for `uv_run` and for `uv.h`."""
    return re.split(r"[^a-z0-9]", spelled.lower(), maxsplit=1)[0] + "/"
