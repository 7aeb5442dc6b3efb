"""One release's headers, rebuilt from its listings."""

import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property

from crawler.model.languages import is_c_family
from crawler.model.listed_paths import ListedPaths
from crawler.upgrading.compiler.confine import confined, header_macros, place_of
from crawler.upgrading.compiler.source import NamedHeader, Source
from crawler.upgrading.library.fetch import FetchedRelease
from crawler.upgrading.library.release import is_example


def beside(path: str, spelled: str) -> str:
    """What a quoted include in the file at `path` tries first."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), spelled))


class RebuiltRelease:
    """Its paths are those of the site's file list, made relative."""

    def __init__(
        self, fetched: FetchedRelease, source_of: Callable[[str], Source] = Source
    ) -> None:
        self.version = fetched.version
        self.fetched = fetched
        listed = [file.path for file in fetched.graph.files if is_c_family(file.path)]
        self._listed = {place: path for path in listed if (place := place_of(path))}
        self.paths = ListedPaths(self._listed)
        self.refused_paths = [path for path in listed if not place_of(path)]
        self._source_of = source_of
        self._sources: dict[str, Source | None] = {}

    def text(self, path: str) -> str | None:
        """As the site gives it. None if the listing was not fetched, or could not be read."""
        return self.fetched.texts.get(self._listed[path])

    def explained(self, path: str) -> str:
        """A path without a text, with the line and the cause if its listing is unclear."""
        note = self.fetched.graph.unclear_listings.get(self._listed[path])
        return f"{path} ({note})" if note else path

    def source(self, path: str) -> Source | None:
        """The text that a compiler may be given, provided that each `"../x.h"` in it is there."""
        if path not in self._sources:
            text = self.text(path)
            if text is not None:
                text = confined(
                    text, lambda spelled: not beside(path, spelled).startswith(".."), self.is_safe
                )
            self._sources[path] = None if text is None else self._source_of(text)
        return self._sources[path]

    def is_safe(self, macro: str) -> bool:
        """Whether the release leaves `#include MACRO` to the user, or to a plain path."""
        return self._header_macros.get(macro, []) is not None

    def includes(self, source: Source) -> Iterator[NamedHeader]:
        """With the release's own definitions for the macro in `#include CONFIG`."""
        yield from source.includes
        for macro in source.computed:
            for literal in self._header_macros.get(macro) or ():
                yield NamedHeader(literal[1:-1], is_quoted=literal[0] == '"')

    @cached_property
    def _header_macros(self) -> dict[str, list[str] | None]:
        return header_macros(self.fetched.texts.values())

    def fitting(self, spelled: str) -> list[str]:
        """The headers that some include folder would find, the shallowest first."""
        paths = self.paths.ending_in(spelled)
        own = (path for path in paths if not is_example(path.removesuffix(spelled)))
        return sorted(own, key=lambda path: ("include/" not in path, path.count("/"), path))

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(map(posixpath.dirname, self.paths))

    def has_folder(self, name: str) -> bool:
        return any(f"/{name}/" in f"/{folder}/" for folder in self.folders)

    @cached_property
    def unlisted(self) -> frozenset[str]:
        """The library's own headers that it includes, and that its site does not list."""
        graph = self.fetched.graph
        return frozenset(
            [each.name for each in graph.named_externals if each.kind == "unlisted"]
            + [each.name for each in graph.conditional or () if each.kind == "unlisted"]
        )
