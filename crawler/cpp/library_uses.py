"""The names that a library's own files use. In doubt a name counts as used."""

import re

from msgspec.structs import replace

from crawler.cpp.directives import without_comments_and_literals
from crawler.cpp.lookup import Lookup, outward
from crawler.cpp.macros import macros_of, scope_macros, with_scopes_expanded
from crawler.cpp.standard_names import STANDARD_NAMES
from crawler.cpp.uses import Code, Use, words_of
from crawler.model.names import UNNAMED, FileNames, Names, unqualified
from crawler.model.paths import is_source_file

_INCLUDE = re.compile(r"#[ \t]*include.*")
_IN_STD = re.compile(r"(std(?<!\wstd)::\w+)(::\w+)?")
_USING_STD = re.compile(r"using\s+namespace\s+std\b")
_USING_NAMESPACE = re.compile(r"using\s+namespace\s+([\w:]+)")
_NAMESPACE_ALIAS = re.compile(r"namespace\s+(\w+)\s*=\s*([\w:]+)")
# A member is matched with its dot or arrow, so that it is stepped over.
_NAME = re.compile(r"(?:\.|->)\w++|((?:::)?+\w++(?:::\w++)*+)")
_GLOBAL_STANDARD = frozenset(name for name in STANDARD_NAMES if "::" not in name)


class LibraryUses:
    """Resolves each file's uses among the names of its version's headers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        headers = {path: file for path, file in names.files.items() if not is_source_file(path)}
        self._lookup = Lookup(replace(names, files=headers))
        shared = [found for file in headers.values() for found in file.declarations]
        self._macro_names = {found.name for found in shared if found.kind == "macro"}
        self._words = {
            unqualified(found.name)
            for found in shared
            if found.kind not in (*UNNAMED, "macro", "namespace", "namespace_alias")
        }
        self._macros = macros_of(shared)
        self._scopes = scope_macros(self._macros)
        self._resolved: dict[tuple[str, int], str | None] = {}

    def added_to(self, path: str, text: str) -> FileNames:
        file = self._names.files[path]
        code = _INCLUDE.sub("", without_comments_and_literals(text))
        words = words_of(code)
        own = {found.name for found in file.declarations if found.kind == "macro"}
        macros = (words & self._macro_names) - own
        uses = macros | self._through_macros(macros) | _standard_uses(code, words)
        if is_source_file(path):
            needed = uses = uses | self._spelled_in(code, file)
        else:
            needed = set(uses)
            for use in Code(with_scopes_expanded(text, self._scopes)).usage(self._words).uses:
                if name := self._meaning(use):
                    uses.add(name)
                    if use.needs in ("definition", "perhaps"):
                        needed.add(name)
        return replace(file, uses=tuple(sorted(uses)), needs_definition=tuple(sorted(needed)))

    def _spelled_in(self, code: str, file: FileNames) -> set[str]:
        """The names that a source spells, in any namespace that it opens or uses.

        Sources are most of a library's text, and reading each statement would treble the time.
        No one includes them, so a local that passes for a use costs at most one needless include.
        """
        found = file.declarations
        opened = {d.name for d in found if d.kind == "namespace"}
        opened |= {d.name.rpartition("::")[0] for d in found if d.kind == "members"}
        used = set(_USING_NAMESPACE.findall(code))
        opened |= {
            self._lookup.qualify(name, scope) for name in used for scope in ("", *opened, *used)
        }
        prefixes = {prefix for scope in ("", *opened) for prefix in outward(scope)}
        aliases = dict(_NAMESPACE_ALIAS.findall(code))
        meanings: set[str | None] = set()
        for spelled in set(_NAME.findall(code)):
            parts = spelled.split("::")
            if not self._words.isdisjoint(parts):
                name = "::".join((aliases.get(parts[0], parts[0]), *parts[1:]))
                candidates = [name[2:]] if name.startswith("::") else [p + name for p in prefixes]
                meanings.update(self._resolve(candidate, name) for candidate in candidates)
        return set(filter(None, meanings))

    def _through_macros(self, used: set[str]) -> set[str]:
        """The macros that others expand to: they must be defined where those are used."""
        found, pending = set(used), list(used)
        for name in pending:
            if macro := self._macros.get(name):
                further = self._macro_names.intersection(macro.tokens) - found
                found |= further
                pending += further
        return found

    def _meaning(self, use: Use) -> str | None:
        return next(filter(None, (self._resolve(each, use.name) for each in use.candidates)), None)

    def _resolve(self, candidate: str, spelled: str) -> str | None:
        key = candidate, spelled.removeprefix("::").count("::")
        if key not in self._resolved:
            self._resolved[key] = self._lookup.resolve([candidate], max_members=key[1])
        return self._resolved[key]


def _standard_uses(code: str, words: set[str]) -> set[str]:
    """By their spelling alone. So many statements hold one that reading each would be slow."""
    found = {name for outer, inner in set(_IN_STD.findall(code)) for name in (outer, outer + inner)}
    if _USING_STD.search(code):
        found |= {f"std::{word}" for word in words}
    for word in words & _GLOBAL_STANDARD:
        # `time` and `log` name many a variable, and `remove` many a member.
        is_plain_word = word.isalpha() and word.islower() and not word.startswith(("std", "errno"))
        if not is_plain_word or re.search(rf"{word}(?<![\w.>:]{word})\s*\(", code):
            found.add(word)
    return {name for name in found if name in STANDARD_NAMES}
