"""One version of the library, as the code that uses it sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.graph.public import is_header, is_internal_name
from crawler.analysis.symbols.provides import Providers
from crawler.cpp.macros import Macro, macros_of
from crawler.cpp.spellings import Spellings
from crawler.model.graph import Graph
from crawler.model.known_headers import is_platform_header
from crawler.model.listed_paths import normal_spelling
from crawler.model.names import Names, unqualified

_EXAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|tutorials?|tests?)/")
_NAMES_OF_A_PREFIX = 20


def is_example(path: str) -> bool:
    """Whether a listed file uses the library, and is no part of what it installs."""
    return bool(_EXAMPLES.search(path))


class Example(NamedTuple):
    """A spelling of the user's, and the listed file that it finds."""

    spelled: str
    path: str


class Release:
    """A graph and its names, looked up by the spellings in users' includes."""

    def __init__(self, graph: Graph, names: Names | None) -> None:
        self.graph = graph
        self.names = names
        self.version = graph.versions[0].name
        self.providers = Providers(graph, names)
        self.spellings = Spellings(file.path for file in graph.files)

    def paths_of(self, spelled: str) -> tuple[str, ...]:
        """The listed files that a spelling may mean. A public header goes before its namesakes."""
        if is_platform_header(spelled) or spelled.startswith("../"):
            return ()
        fitting = self.spellings.fitting(spelled)
        if not fitting and (below := self.spellings.below_dropped_folders(spelled)):
            fitting = (below[1],) if all(map(self.is_own_name, below[0].split("/"))) else ()
        public = [path for path in fitting if path in self.providers.public]
        usual = [path for path in public if self.spellings.spelling_of(path) == spelled]
        return tuple(usual or public or fitting)

    def includes_unlisted(self, spelled: str) -> bool:
        """Whether the library includes a header that the site does not list."""
        return any(f"/{spelled}".endswith(f"/{name}") for name in self._unlisted)

    def unlisted_namesake(self, spelled: str) -> str | None:
        name = spelled.rpartition("/")[2]
        return min(
            (each for each in self._unlisted if f"/{each}".endswith(f"/{name}")), default=None
        )

    @cached_property
    def _unlisted(self) -> frozenset[str]:
        externals = self.graph.named_externals
        return frozenset(
            normal_spelling(each.name) for each in externals if each.kind == "unlisted"
        )

    def spell(self, path: str) -> str:
        """How `path` is usually included."""
        return self._own_spellings.get(path) or self.spellings.spelling_of(path)

    def spell_like(self, path: str, examples: Iterable[Example]) -> str | None:
        """How to include `path` from the deepest folder that one of `examples` is found in."""
        roots = {}
        for example in examples:
            spelled, listed = example.spelled.split("/"), example.path.split("/")
            while spelled and listed and spelled[-1] == listed[-1]:
                spelled.pop()
                listed.pop()
            root = "".join(f"{folder}/" for folder in listed)
            if path.startswith(root):
                roots[root] = "/".join([*spelled, path.removeprefix(root)])
        return roots[max(roots, key=len)] if roots else None

    @cached_property
    def _own_spellings(self) -> dict[str, str]:
        """Headers that lie below a folder named for the library are included by that folder."""
        spellings = {}
        for path in self.providers.public:
            parts = self.spellings.spelling_of(path).split("/")
            named = [at for at, part in enumerate(parts[:-1]) if self.is_own_name(part)]
            if named and "/".join(parts) == path:
                spellings[path] = "/".join(parts[named[-1] :])
        return spellings

    def is_own_name(self, folder: str) -> bool:
        """Whether a folder bears the library's name, its namespace or the prefix of its names."""
        return _bare(folder) in self._own_names

    def has_own_prefix(self, name: str) -> bool:
        """Whether a global name starts as the library's do, so that no other would declare it."""
        prefix = _prefix(name)
        is_usual = len(prefix) > 2 and self._prefixes[prefix] >= _NAMES_OF_A_PREFIX
        return is_usual or prefix in self._own_names or prefix in map(_bare, self._public_folders)

    @cached_property
    def _prefixes(self) -> Counter[str]:
        """Of the names in public headers."""
        files = self.providers.names.files
        public = self.providers.public & files.keys()
        return Counter(_prefix(found.name) for path in public for found in files[path].declarations)

    @cached_property
    def _own_names(self) -> frozenset[str]:
        total = self._prefixes.total()
        common = {name for name, count in self._prefixes.items() if count * 10 >= total}
        unlisted = {_bare(name.partition("/")[0]) for name in self._unlisted if "/" in name}
        title = self.graph.versions[0].project_name or ""
        return frozenset(
            {*common, *unlisted, _bare(title), *map(_bare, title.split())} - {"", "std"}
        )

    def has_folder_of(self, spelled: str) -> bool:
        """Whether a spelling starts in a folder of the library's public headers."""
        folder, slash, _ = normal_spelling(spelled).partition("/")
        return bool(slash) and folder in self._public_folders

    @cached_property
    def _public_folders(self) -> frozenset[str]:
        spellings = (self.spell(path) for path in self.providers.public)
        return frozenset(each.partition("/")[0] for each in spellings if "/" in each)

    @cached_property
    def externals(self) -> frozenset[str]:
        """All that the library includes and the site does not list."""
        conditional = (each.name for each in self.graph.conditional or () if each.target is None)
        return frozenset(
            {*(external.name for external in self.graph.named_externals), *conditional}
        )

    @cached_property
    def functions(self) -> dict[str, list[str]]:
        """By word, the functions that a call may find through its arguments' namespace."""
        functions = defaultdict(list)
        for name in sorted(self.providers.lookup.entities):
            places = self.providers.declared(name)
            is_function = any(found.kind == "function" for _, found in places)
            if is_function and "::" in name and not is_internal_name(name):
                functions[unqualified(name)].append(name)
        return functions

    @cached_property
    def macros(self) -> dict[str, Macro]:
        """Those of its headers whose replacement is known."""
        files = self.providers.names.files
        return macros_of(
            found for path in files if is_header(path) for found in files[path].declarations
        )


def _prefix(name: str) -> str:
    return _bare(re.split("::|_", name.lstrip("_"))[0])


def _bare(name: str) -> str:
    """`libFoo-2.1` and `foo` are one name."""
    return re.sub(r"[^a-z]", "", name.lower()).removeprefix("lib")
