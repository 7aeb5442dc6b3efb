"""What each file needs from the headers that it reaches, as bit sets of nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.graph.typed_paths import bracketed
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.symbols.provides import Place, Providers
from crawler.cpp.standard_names import STANDARD_WORDS, standard_headers_of
from crawler.model.names import UNNAMED, Declaration, unqualified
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
