"""Tells a copy of a library's file from a user's own file of the same name."""

from collections.abc import Set
from functools import cache

from crawler.cpp.macros import scope_macros, with_scopes_expanded
from crawler.cpp.uses import Code
from crawler.model.names import UNNAMED, unqualified
from crawler.upgrading.library.release import Release, is_example
from crawler.upgrading.library.versions import Versions

_MOST = 0.6
_FEWEST_SIBLINGS = 3


class Copies:
    """A copy declares most of the original's names, or lies among most of its siblings."""

    def __init__(self, versions: Versions) -> None:
        self._releases = (versions.old, versions.new)
        self._scopes = cache(lambda release: scope_macros(release.macros))

    def has_namesake(self, name: str) -> bool:
        return any(release.spellings.fitting(name) for release in self._releases)

    def is_named_for_library(self, folder: str) -> bool:
        """Such as `fmt`, `libfmt-10.2` or CMake's `fmt-src`."""
        return self._releases[0].is_own_name(folder.removesuffix("-src"))

    def original_of(self, path: str, text: str, siblings: Set[str]) -> str | None:
        """The listed path that a file is a copy of. `siblings` are the names in its folder."""
        for release in self._releases:
            namesakes = release.spellings.fitting(path.rpartition("/")[2])
            for listed in sorted(namesakes, key=lambda listed: -_shared_tail(listed, path)):
                if not is_example(listed) and (
                    _has_its_siblings(release, listed, path, siblings)
                    or self._has_its_names(release, listed, text)
                ):
                    return listed
        return None

    def _has_its_names(self, release: Release, listed: str, text: str) -> bool:
        names = {
            found.name
            for found in release.providers.of(listed).declarations
            if found.kind not in (*UNNAMED, "namespace") and not found.forward
        }
        code = Code(with_scopes_expanded(text, self._scopes(release)))
        declared = code.usage(set(map(unqualified, names))).declared
        return len(names & {*declared, *dict(code.macros)}) > _MOST * len(names)


def _has_its_siblings(release: Release, listed: str, path: str, siblings: Set[str]) -> bool:
    folder = listed.rpartition("/")[0]
    places = (each.rpartition("/") for each in release.spellings.paths)
    names = {name for parent, _, name in places if parent == folder}
    shared = len(names & siblings)
    is_alike = not folder or _shared_tail(listed, path) > 1
    return is_alike and shared >= _FEWEST_SIBLINGS and shared > _MOST * len(names)


def _shared_tail(one: str, other: str) -> int:
    pairs = list(zip(one.split("/")[::-1], other.split("/")[::-1], strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
