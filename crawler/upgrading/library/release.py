"""One version of the library, as the code that uses it sees it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.graph.public import is_header
from crawler.analysis.symbols.prefixes import bare, prefix_of, title_words
from crawler.analysis.symbols.provides import Provided, Providers
from crawler.cpp.macros import Macro, macros_of
from crawler.cpp.spellings import Spellings
from crawler.model.known_headers import is_platform_header
from crawler.model.listed_paths import normal_spelling
from crawler.model.names import unqualified

_EXAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|tutorials?|tests?)/")


def is_example(path: str) -> bool:
    """Whether a listed file uses the library, and is no part of what it installs."""
    return bool(_EXAMPLES.search(path))


class Example(NamedTuple):
    """A spelling of the user's, and the listed file that it finds."""

    spelled: str
    path: str


class Release:
    """A graph and its names, looked up by the spellings in users' includes."""

    def __init__(self, providers: Providers) -> None:
        self.providers = providers
        self.graph = providers.graph
        self.names = providers.names if providers.names.files else None
        self.version = providers.index.version
        self.spellings = Spellings(providers.index.paths)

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
        """Whether the public headers bring in one that the site does not list."""
        return any(f"/{spelled}".endswith(f"/{name}") for name in self._unlisted)

    def may_have_unlisted(self, spelled: str) -> bool:
        """Whether a spelling that fits no listed file looks like a header of this library.

        Doxygen leaves out files without an extension, such as `<QPainter>` for `qpainter.h`.
        """
        return (
            self.has_folder_of(spelled)
            or self.includes_unlisted(spelled)
            or self.is_own_name(prefix_of(spelled))
            or spelled.rpartition("/")[2].lower() in self._public_stems
        )

    @cached_property
    def _public_stems(self) -> frozenset[str]:
        return frozenset(
            p.rpartition("/")[2].partition(".")[0].lower() for p in self.providers.public
        )

    def unlisted_namesake(self, spelled: str) -> str | None:
        name = spelled.rpartition("/")[2]
        return min(
            (each for each in self._unlisted if f"/{each}".endswith(f"/{name}")), default=None
        )

    @cached_property
    def _unlisted(self) -> frozenset[str]:
        kinds = self.providers.index.kinds
        externals = self.providers.through(self.providers.public).possible_externals
        return frozenset(normal_spelling(s) for s in externals if kinds[f"<{s}>"] == "unlisted")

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

    def is_own_name(self, word: str) -> bool:
        """Whether a folder or a prefix is the library's name, namespace or commonest prefix."""
        return bare(word) in self._own_names

    @cached_property
    def _own_names(self) -> frozenset[str]:
        prefixes = Counter[str]()
        for path in self.providers.public:
            prefixes.update(self.providers.prefixes_in(path))
        total = prefixes.total()
        common = {bare(prefix) for prefix, count in prefixes.items() if count * 10 >= total}
        unlisted = {bare(name.partition("/")[0]) for name in self._unlisted if "/" in name}
        title = title_words(self.graph.versions[0].project_name)
        return frozenset({*common, *unlisted, *title} - {"", "std"})

    def has_folder_of(self, spelled: str) -> bool:
        """Whether a spelling starts in a folder of the library's public headers."""
        folder, slash, _ = normal_spelling(spelled).partition("/")
        return bool(slash) and folder in self._public_folders

    @cached_property
    def _public_folders(self) -> frozenset[str]:
        spellings = (self.spell(path) for path in self.providers.public)
        return frozenset(each.partition("/")[0] for each in spellings if "/" in each)

    def functions_named(self, word: str, provided: Provided) -> list[str]:
        """The functions within reach that a call may find in its arguments' namespaces (ADL)."""
        return [name for name in self.functions.get(word, ()) if provided.find(name).declaration]

    @cached_property
    def functions(self) -> dict[str, list[str]]:
        """By their last word."""
        functions = defaultdict(list)
        for name in sorted(self.providers.lookup.entities):
            if any(found.kind == "function" for _, found in self.providers.declared(name)):
                functions[unqualified(name)].append(name)
        return functions

    @cached_property
    def macros(self) -> dict[str, Macro]:
        """Those of its headers whose replacement is known."""
        files = self.providers.names.files
        return macros_of(
            found for path in files if is_header(path) for found in files[path].declarations
        )
