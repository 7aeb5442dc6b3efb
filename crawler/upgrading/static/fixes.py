"""Chooses the header to include, and spells it as the user spells the library's others."""

from collections.abc import Sequence
from functools import cache, cached_property

from crawler.analysis.symbols.provides import Providers
from crawler.cpp.directives import Form
from crawler.model.findings import Fix
from crawler.upgrading.library.release import Example, is_example
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import Included, UserFile


class Fixes:
    """A private header is offered only to code whose includes show that it can reach it."""

    def __init__(self, versions: Versions, files: Sequence[UserFile]) -> None:
        self._versions = versions
        self._files = files
        self.for_name = cache(self._for_name)
        self._offering = cache(self._ranked)

    def _for_name(self, file: int, name: str, *, defined: bool) -> Fix | None:
        fixes = (self.for_header(file, path) for path in self._offering(name, defined))
        return next(filter(None, fixes), None)

    def for_header(self, file: int, path: str, replaces: str | None = None) -> Fix | None:
        new = self._versions.new
        own = self._examples(self._files[file].includes)
        spelled = new.spell_like(path, own) or new.spell_like(path, self._shared_examples)
        if spelled is None and path not in new.providers.public:
            return None
        return Fix(spelled or new.spell(path), replaces, self._is_in_old(path))

    def _ranked(self, name: str, defined: bool) -> list[str]:
        providers = self._versions.new.providers
        if _is_namespace(providers, name) and not _is_namespace(self._versions.old.providers, name):
            return []
        offered = [
            path for path in providers.offering(name, defined=defined) if not is_example(path)
        ]

        # A header that only passes the name on may work with both versions, but not for long.
        old = self._versions.old.providers
        meant = {path for path, _ in (*providers.declared(name), *old.declared(name))}

        def rank(path: str) -> tuple[bool, ...]:
            warning = providers.of(path).deprecation
            is_fit = providers.stands_alone(path) and not (warning and warning.taken)
            is_for_both = path in meant and self._is_in_old(path)
            return not is_fit, path not in providers.public, not is_for_both

        return sorted(offered, key=rank)

    def _is_in_old(self, path: str) -> bool:
        """A private namesake does not count, since its folder may be on no include path."""
        old, spelled = self._versions.old, self._versions.new.spell(path)
        return path in old.spellings.paths or any(
            old.spell(found) == spelled and found in old.providers.public
            for found in old.paths_of(spelled)
        )

    def _examples(self, includes: Sequence[Included]) -> list[Example]:
        headers = (
            (each, self._versions.header(each.spelled)) for each in includes if each.file is None
        )
        return [
            Example(included.directive.spelled, paths[0])
            for included, header in headers
            if len(paths := header.as_spelled) == 1
        ]

    @cached_property
    def _shared_examples(self) -> list[Example]:
        """A vendored header in quotes may be spelled from its includer's folder, so it is none."""
        includes = {
            each.directive.spelled: each
            for file in self._files
            for each in file.includes
            if not (each.copy_of and each.directive.form is Form.QUOTES)
        }
        return self._examples(list(includes.values()))


def _is_namespace(providers: Providers, name: str) -> bool:
    return any(found.kind == "namespace" for _, found in providers.declared(name))
