"""Which of a library's names a spelling means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import islice

from crawler.model.names import UNNAMED, Names
from crawler.model.paths import is_source_file

_MAX_SPELLINGS = 64
_MAX_OFFERED = 32
REDIRECTS = ("namespace_alias", "using_directive")
NAMESPACES = ("namespace", "namespace_alias")


class Lookup:
    """All the names of a version, as if one program included every file."""

    def __init__(self, names: Names) -> None:
        self.namespaces = {"std"}
        self.entities: set[str] = set()
        self._redirects: dict[str, dict[str, set[str]]] = defaultdict(dict)
        """For a namespace, each other one whose names it offers, and the files that say so."""
        for inline in names.inline_namespaces:  # No file needs to say so.
            self._redirects[inline][inline.rpartition("::")[0]] = set()
        self._doubted = {part.scope for file in names.files.values() for part in file.unparsed}
        for path, file in names.files.items():
            for found in file.declarations:
                if found.kind not in UNNAMED:
                    group = self.namespaces if found.kind in NAMESPACES else self.entities
                    group.add(found.name)
                if found.kind in REDIRECTS and found.target and not is_source_file(path):
                    self._redirects[found.name].setdefault(found.target, set()).add(path)

    def resolve(self, candidates: Iterable[str], *, max_members: int | None = None) -> str | None:
        """The first candidate that the library declares. For `ns::Class::member`, `ns::Class`.

        At most `max_members` parts may follow the declared name. That keeps a plain `x` inside
        `ns::Class`, which has the candidate `ns::Class::x`, from counting as a use of the class.
        """
        for candidate in candidates:
            for spelling in self.spellings(candidate):
                parts = spelling.split("::")
                for count in range(1, len(parts) + 1):
                    name = "::".join(parts[:count])
                    may_end = max_members is None or len(parts) - count <= max_members
                    if name in self.entities and may_end:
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

    def spellings(self, name: str, *within: Set[str]) -> list[str]:
        """`name`, and what inline namespaces, aliases and using-directives make of it.

        Given some sets of files, only the aliases and directives in those count. Without any, only
        the nearest count, since all the uses in a library are looked up so.
        """
        found, seen = [name], {name}
        for spelling in found:
            parts, namespace = spelling.split("::"), ""
            for count, part in enumerate(parts):
                inner = f"{namespace}::{part}" if count else part
                is_redirected = namespace in self._redirects
                offered = self._offered_by(namespace, within) if is_redirected else ()
                for target in islice(offered, None if within else _MAX_OFFERED):
                    step = f"{target}::{part}".removeprefix("::")
                    other = "::".join((step, *parts[count + 1 :]))
                    leads_on = step in self.entities or step in self.namespaces
                    may_hide = within and target in self._doubted and inner not in self.namespaces
                    if (leads_on or may_hide) and other not in seen:
                        seen.add(other)
                        found.append(other)
                namespace = inner
            if len(found) > _MAX_SPELLINGS:
                break
        return found

    def _offered_by(self, namespace: str, within: tuple[Set[str], ...]) -> Iterator[str]:
        """The namespaces whose names can be spelled as if they were in `namespace`."""
        found, seen = [namespace], {namespace}
        for each in found:
            for target, paths in self._redirects.get(each, {}).items():
                is_in_force = not (within and paths and all(map(paths.isdisjoint, within)))
                if is_in_force and target not in seen:
                    seen.add(target)
                    found.append(target)
                    yield target


def outward(scope: str) -> Iterator[str]:
    """`a::b::`, `a::` and the empty prefix, for the scope `a::b`."""
    while scope:
        yield f"{scope}::"
        scope = scope.rpartition("::")[0]
    yield ""
