"""Which of a library's names a spelling means."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from crawler.model.names import UNNAMED, Names

_MAX_SPELLINGS = 64
_NAMESPACES = ("namespace", "namespace_alias")


class Lookup:
    """All the names of a version, as if one program included every file."""

    def __init__(self, names: Names) -> None:
        self.namespaces = {"std"}
        self.entities: set[str] = set()
        self._inline = set(names.inline_namespaces)
        self._redirects: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """For a namespace, each other one whose names it offers, and the file that says so."""
        for path, file in names.files.items():
            for found in file.declarations:
                if found.kind not in UNNAMED:
                    group = self.namespaces if found.kind in _NAMESPACES else self.entities
                    group.add(found.name)
                if found.kind in ("namespace_alias", "using_directive") and found.target:
                    self._redirects[found.name].append((found.target, path))

    def resolve(self, candidates: Iterable[str]) -> str | None:
        """The first candidate that the library declares. For `ns::Class::member`, `ns::Class`."""
        for candidate in candidates:
            for spelling in self.spellings(candidate):
                parts = spelling.split("::")
                for count in range(1, len(parts) + 1):
                    name = "::".join(parts[:count])
                    if name in self.entities:
                        return name
                    if name not in self.namespaces:
                        break
        return None

    def qualify(self, spelled: str, scope: str) -> str:
        """The full form of a name that is written in `scope`; as spelled, if it is foreign."""
        first = spelled.partition("::")[0]
        for outer in outward(scope) if first else ():
            if outer + first in self.namespaces or outer + first in self.entities:
                return outer + spelled
        return spelled.removeprefix("::")

    def spellings(self, name: str, *within: Container[str]) -> list[str]:
        """`name`, and what inline namespaces, aliases and using-directives make of it.

        Given some sets of files, only the aliases and directives in those count. A directive
        outside any namespace is left to the caller, as it would multiply every name.
        """
        found = [name]
        for spelling in found:
            parts = spelling.split("::")
            for count in range(1, len(parts)):
                prefix = "::".join(parts[:count])
                targets = [prefix.rpartition("::")[0]] if prefix in self._inline else []
                for target, path in self._redirects.get(prefix, ()):
                    is_visible = not within or any(path in files for files in within)
                    if is_visible and not f"{spelling}::".startswith(f"{target}::"):
                        targets.append(target)
                for target in targets:
                    other = "::".join(filter(None, (target, *parts[count:])))
                    if other not in found and len(found) < _MAX_SPELLINGS:
                        found.append(other)
        return found


def outward(scope: str) -> Iterator[str]:
    """`a::b::`, `a::` and the empty prefix, for the scope `a::b`."""
    while scope:
        yield f"{scope}::"
        scope = scope.rpartition("::")[0]
    yield ""
