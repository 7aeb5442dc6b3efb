"""The names that a library's own files use. In doubt a name counts as used."""

from msgspec.structs import replace

from crawler.cpp.lookup import Lookup
from crawler.cpp.macros import macros_of, scope_macros, with_scopes_expanded
from crawler.cpp.standard_names import STANDARD_NAMES, standard_headers_of
from crawler.cpp.tokens import pieces
from crawler.cpp.uses import Code, Use, words_of
from crawler.model.names import FileNames, Names, unqualified
from crawler.model.paths import is_source_file


class LibraryUses:
    """Resolves each file's uses among all the names of its version."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._lookup = Lookup(names)
        self._words = set(map(unqualified, (*self._lookup.entities, *STANDARD_NAMES)))
        shared = [
            declaration
            for path, file in names.files.items()
            if not is_source_file(path)
            for declaration in file.declarations
        ]
        self._macro_names = {found.name for found in shared if found.kind == "macro"}
        self._macros = macros_of(shared)
        self._scopes = scope_macros(self._macros)
        self._everywhere = sorted(
            {d.target for d in shared if d.kind == "using_directive" and not d.name and d.target}
        )
        """Namespaces that some header opens for all who include it."""
        self._resolved: dict[tuple[object, ...], str | None] = {}

    def added_to(self, path: str, text: str) -> FileNames:
        file = self._names.files[path]
        own = {found.name for found in file.declarations if found.kind == "macro"}
        words = words_of(
            " ".join(piece.text for piece in pieces(text) if piece.keyword != "include")
        )
        uses = (words & self._macro_names) - own
        needs_definition = set(uses)
        for use in Code(with_scopes_expanded(text, self._scopes)).usage(self._words).uses:
            if name := self._meaning(use):
                uses.add(name)
                if use.needs in ("definition", "perhaps"):
                    needs_definition.add(name)
        return replace(
            file, uses=tuple(sorted(uses)), needs_definition=tuple(sorted(needs_definition))
        )

    def _meaning(self, use: Use) -> str | None:
        key = use.name, use.scope, use.usings
        if key not in self._resolved:
            candidates = [*use.candidates, *(f"{ns}::{use.name}" for ns in self._everywhere)]
            self._resolved[key] = self._lookup.resolve(candidates) or next(
                filter(standard_headers_of, map(_outermost, candidates)), None
            )
        return self._resolved[key]


def _outermost(name: str) -> str:
    """`std::string` for `std::string::npos`."""
    parts = name.split("::")
    prefixes = ("::".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(filter(standard_headers_of, prefixes), name)
