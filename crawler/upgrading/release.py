"""A release's headers, rebuilt from its listings on demand.

`Release` downloads and indexes the headers of one release, and `ReleaseComparison` pairs the
headers of two.
"""

import asyncio
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from crawler.aggregate.assemble import graph_of_texts
from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.compare.matching import align_paths
from crawler.analysis.graph.public import is_header, public_headers
from crawler.analysis.symbols.provides import library_words
from crawler.cpp.directives import Form
from crawler.cpp.library import read_declarations
from crawler.cpp.spellings import Spellings
from crawler.crawling.excerpt import Excerpt
from crawler.errors import SiteError
from crawler.model.external_headers import is_platform_header
from crawler.model.graph import EXHALE, SOURCES, Graph
from crawler.model.names import Names
from crawler.model.paths import (
    ListedPaths,
    folder_prefix,
    is_c_family,
    is_test_or_example,
    normal_spelling,
)
from crawler.upgrading.confine import (
    find_header_macros,
    path_beside,
    safe_relative_path,
    without_unsafe_directives,
)
from crawler.upgrading.source import Source

T = TypeVar("T")

_GIVE_SOURCES = (
    "The library's sources can settle it: give a Git clone as --base-url, or a folder as NEW of "
    "crawl upgrade."
)
_GIVE_INSTALL = (
    "A header that is generated, or lies in a submodule, is in that release's install: give its "
    "include folder as NEW of crawl upgrade."
)
_BUNDLED_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:(?:3rd|third)[-_]?party|_?deps|extern(?:al)?s?|vendor(?:ed)?)/"
)


class IncludeRoot(NamedTuple):
    """An include folder of the rebuilt headers, in which `<PREFIX/a.h>` finds `FOLDER/a.h`."""

    folder: str
    """A listed folder with its trailing slash, or empty for the top of the file list."""
    prefix: str = ""
    """The folders, with a trailing slash, that users spell but that the file list starts below."""

    def spelling_of(self, path: str) -> str:
        """Return the spelling that finds a listed path from this include folder."""
        return self.prefix + path.removeprefix(self.folder)


class FoundHeader(NamedTuple):
    """The listed header that a spelling names, and the include folder that it is found in."""

    path: str
    root: IncludeRoot


class Release:
    """The headers of one release, which are downloaded as they are needed.

    Paths are those of the site's file list, made relative by `safe_relative_path`.
    """

    def __init__(self, excerpt: Excerpt) -> None:
        self.version = excerpt.version
        self.sources: dict[str, Source] = {}
        """The files that have been read, by path, as the site gives them."""
        self.failures: dict[str, str] = {}
        """Why each file that was asked for in vain has no text, by path."""
        listed = [file for file in excerpt.file_list.files if is_c_family(file.path)]
        self._files = {path: file for file in listed if (path := safe_relative_path(file.path))}
        self.paths = ListedPaths(self._files)
        self.refused_paths = [file.path for file in listed if not safe_relative_path(file.path)]
        """The listed paths that are left out, since they cannot be written below a folder."""
        self.is_from_sources = excerpt.file_list.generator == SOURCES
        """Whether the headers come from a folder of sources or a Git tag, and not from a site."""
        self.may_be_garbled = excerpt.file_list.generator == EXHALE
        """Whether a listing may have joined a line to the one above, without showing where."""
        self.origin = f"the {'sources' if self.is_from_sources else 'site'} of {self.version}"
        """Where the headers come from, for messages."""
        self.notes = [f"{self.version}: {note}" for note in excerpt.file_list.notes]
        self._excerpt = excerpt
        self._top_folder = folder_prefix(posixpath.commonprefix(list(self._files)))
        self._headers_below: dict[str, list[str]] = {}
        self._read_with_folder: set[str] = set()
        """The paths for which `read_folder_of` has finished."""
        self._reading_names = asyncio.Lock()
        self._derived: dict[str, tuple[int, object]] = {}
        """Values derived from `sources`, each after the number of files that it was made from."""

    async def read(self, paths: Iterable[str]) -> None:
        """Fetch some listed files into `sources` or `failures`, without what they include."""
        wanted = sorted({*paths} - self.sources.keys() - self.failures.keys())
        if wanted:
            await self._excerpt.read(self._files[path] for path in wanted)
        for path in wanted:
            listed = self._files[path].path
            if listed in self._excerpt.texts:
                self.sources.setdefault(path, Source(self._excerpt.texts[listed]))
            else:
                self.failures[path] = self._excerpt.failures[listed]

    async def read_with_includes(
        self, paths: Iterable[str], *, only_relative: bool = False
    ) -> None:
        """Fetch some files, and the listed files that they include under any `#if`.

        With `only_relative`, only the includes that find a file from their own folder are followed.
        The others can be fetched later, if a compiler misses them.
        """
        pending = set(paths)
        reached: set[str] = set()
        while pending:
            await self.read(pending)
            reached |= pending
            included = (self.included_by(path, only_relative=only_relative) for path in pending)
            pending = {target for targets in included for target in targets} - reached

    async def read_folder_of(self, path: str) -> None:
        """Fetch all headers below a file's folder, and the file with all that it includes."""
        if path in self._read_with_folder:
            return
        await self.read_with_includes(self.headers_below(folder_prefix(path)), only_relative=True)
        if path in self.paths:
            await self.read_with_includes([path])
        self._read_with_folder.add(path)

    async def look_up(self, spelled: str) -> FoundHeader | None:
        """Return what `find` does, after fetching the files that may be needed to decide.

        `<fmt/core.h>` is the listed `core.h` only if some text of the release mentions `fmt`.
        """
        if not (self.find(spelled) or is_platform_header(spelled)):
            endings = (spelled[slash.end() :] for slash in re.finditer("/", spelled))
            await self.read(path for path in endings if path in self.paths)
        return self.find(spelled)

    async def read_names(self) -> None:
        """Compute `names` in a thread, since it is slow and the compilers must go on meanwhile."""
        async with self._reading_names:
            if not self._is_current("names"):
                texts = self._texts()
                names = await asyncio.to_thread(read_declarations, texts)
                self._derived["names"] = len(texts), names

    def find(self, spelled: str) -> FoundHeader | None:
        """Return the listed header that a spelling names from some include folder, or None.

        A header below an `include` folder is preferred, and then the one with the shortest path.
        """
        if is_platform_header(spelled):
            return None
        spelled = normal_spelling(spelled)
        roots = {path: path.removesuffix(spelled) for path in self.paths.ending_in(spelled)}
        if paths := [path for path, root in roots.items() if not self.is_auxiliary(root)]:
            path = min(paths, key=lambda path: ("include/" not in path, path.count("/"), path))
            return FoundHeader(path, IncludeRoot(roots[path]))
        for slash in re.finditer("/", spelled):
            prefix, path = spelled[: slash.end()], spelled[slash.end() :]
            if path in self.paths and self._may_be_installed_under(prefix):
                return FoundHeader(path, IncludeRoot("", prefix))
        return None

    def headers_below(self, folder: str) -> list[str]:
        """Return the headers below a listed folder, except tests, examples and bundled ones."""
        if folder not in self._headers_below:
            start = max(folder, self._top_folder, key=len)
            self._headers_below[folder] = [
                path
                for path in self.paths
                if path.startswith(folder)
                and is_header(f"/{path}")
                and not _is_auxiliary(path.removeprefix(start))
            ]
        return self._headers_below[folder]

    def includes_of(self, path: str) -> Iterator[tuple[str, bool]]:
        """Yield `(spelled, is_quoted)` for each header that a file may include, even by a macro.

        A file that has not been read yields nothing.
        """
        if path not in self.sources:
            return
        for include in self.sources[path].directives.includes:
            if include.form is Form.MACRO:
                macro = include.spelled.partition("(")[0].strip()
                for literal in self._header_macros.get(macro) or ():
                    yield literal[1:-1], literal.startswith('"')
            elif include.form is not Form.MODULE:
                yield include.spelled.replace("\\", "/"), include.form is Form.QUOTES

    def included_by(self, path: str, *, only_relative: bool = False) -> Iterator[str]:
        """Yield the listed files that a file includes. See `read_with_includes` for the option."""
        for spelled, is_quoted in self.includes_of(path):
            if is_quoted and path_beside(path, spelled) in self.paths:
                yield path_beside(path, spelled)
            elif not only_relative and (found := self.find(spelled)):
                yield found.path

    def is_example(self, path: str) -> bool:
        """Return whether a listed folder or file belongs to the tests or examples."""
        return is_test_or_example(path.removeprefix(self._top_folder))

    def is_auxiliary(self, path: str) -> bool:
        """Return whether a listed folder or file is of a test, an example or a bundled library.

        Such files are not installed with the library.
        """
        top = self._top_folder
        return len(path) > len(top) and _is_auxiliary(path.removeprefix(top))

    def safe_text(self, path: str, may_climb: Callable[[str], bool]) -> str:
        """Return a file's text as a compiler may be given it.

        `may_climb` says whether to allow a quoted include that has `..`, given its spelling.
        """
        return without_unsafe_directives(
            self.sources[path].text, may_climb, self.is_safe_to_include
        )

    def is_safe_to_include(self, macro: str) -> bool:
        """Return whether the release defines a macro only as a plain path, or not at all."""
        return self._header_macros.get(macro, []) is not None

    def url_of(self, path: str) -> str | None:
        """Return the address of a file's page in the docs, if it has one."""
        return self._excerpt.url_of(self._files[path])

    def describe_failure(self, path: str) -> str:
        """Return the path of a file that has no text, with the cause in parentheses."""
        return f"{path} ({self.failures[path]})"

    @property
    def has_failed_fetches(self) -> bool:
        return self._excerpt.has_failed_fetches

    @property
    def has_listings(self) -> bool:
        """Whether the site gives any source text, as far as the requests so far can tell."""
        is_offered = any(file.source for file in self._files.values())
        return bool(self.sources) or (is_offered and not self.failures)

    @property
    def remedy(self) -> str:
        """A sentence on what the user can do about a header that is missing."""
        if self.is_from_sources:
            return _GIVE_INSTALL
        if self.has_failed_fetches:
            return "Run the command again, and without --offline."
        return _GIVE_SOURCES

    @property
    def unlisted_doubt(self) -> str:
        """A clause on why a header that is no longer listed may still exist, with the remedy."""
        why = "" if self.is_from_sources else ", and only its docs leave it out"
        return f"the release may still have it{why}. {self.remedy.removesuffix('.')}"

    @property
    def graph(self) -> Graph:
        """The include graph of all listed files. One that was not read has the status `unknown`."""
        return self._cached("graph", self._make_graph)

    @property
    def names(self) -> Names:
        """The declarations in the files that have been read."""
        return self._cached("names", lambda: read_declarations(self._texts()))

    @property
    def unlisted(self) -> frozenset[str]:
        """The spellings of the library's own headers that it includes and does not list."""
        graph = self.graph
        return frozenset(
            [external.name for external in graph.named_externals if external.kind == "unlisted"]
            + [include.name for include in graph.conditional or () if include.kind == "unlisted"]
        )

    @cached_property
    def public(self) -> frozenset[str]:
        """The paths of the headers that users are meant to include."""
        return public_headers(self.graph)

    @cached_property
    def library_words(self) -> frozenset[str]:
        """The words that the library calls itself, in its site's title and in its folders."""
        return library_words(self._excerpt.file_list.project_name, self.headers_below(""))

    @property
    def _header_macros(self) -> dict[str, list[str] | None]:
        return self._cached("macros", lambda: find_header_macros(self._texts().values()))

    def _may_be_installed_under(self, prefix: str) -> bool:
        """Return whether users may spell the listed paths with a prefix that the site leaves out.

        A site may list `<fmt/core.h>` as `core.h`, but its `config.h` is not `<zip/config.h>`. So
        the release must mention the prefix's last folder, and must not list such a folder itself.
        """
        folder_name = prefix.split("/")[-2].lower()
        title = self._excerpt.file_list.project_name or ""
        all_text = self._cached("text", lambda: " ".join([title, *self._texts().values()]).lower())
        if folder_name not in all_text:
            return False
        return not any(f"/{prefix}" in f"/{path}" for path in self.paths)

    def _make_graph(self) -> Graph:
        files = [replace(file, path=path) for path, file in self._files.items()]
        directives = {path: source.directives for path, source in self.sources.items()}
        return graph_of_texts(self.version, self._excerpt.file_list.with_files(files), directives)

    def _texts(self) -> dict[str, str]:
        return {path: source.text for path, source in self.sources.items()}

    def _cached(self, key: str, make: Callable[[], T]) -> T:
        """Return the result of `make`, which is called again only after more files were read."""
        if not self._is_current(key):
            self._derived[key] = len(self.sources), make()
        _, value = self._derived[key]
        return cast(T, value)

    def _is_current(self, key: str) -> bool:
        """Return whether a derived value exists, and was made from all the files read so far."""
        file_count, _ = self._derived.get(key, (None, None))
        return file_count == len(self.sources)


class ReleaseComparison:
    """Two releases, and what became of each header of the old one."""

    def __init__(self, old: Release, new: Release) -> None:
        self.old, self.new = old, new
        self._aligned_paths = align_paths(set(old.paths), set(new.paths))[1]
        self._pairs: dict[tuple[int, int, bool], VersionPair] = {}

    def pair(self, *, with_names: bool) -> VersionPair:
        """Return the analysis of the files read so far. Reading their names takes a while."""
        key = len(self.old.sources), len(self.new.sources), with_names
        if key not in self._pairs:
            names = (self.old.names, self.new.names) if with_names else (None, None)
            self._pairs[key] = VersionPair(self.old.graph, self.new.graph, names)
        return self._pairs[key]

    def aligned_path(self, path: str) -> str:
        """Return an old path as the new site would list it, which may be under another prefix."""
        return self._aligned_paths.get(path, path)

    def expected_path(self, path: str, spelled: str) -> str:
        """Return the path that the new release must list for an include to keep working.

        The include found the old `path` as `spelled`. The answer is the aligned path, unless the
        site's new prefix is a real move that changes how users spell the header.
        """
        aligned = self.aligned_path(path)
        if _ends_in(spelled, aligned) or Spellings.spelling_of(aligned) == spelled:
            return aligned
        still_fits = _ends_in(aligned, spelled) or not _ends_in(path, spelled)
        return aligned if still_fits and Spellings.spelling_of(path) != spelled else path

    def may_be_unlisted(self, path: str) -> bool:
        """Return whether the new release may still have an old header that its site does not list.

        It may if it still includes the header, or might in a listing that could not be fetched,
        or if the header's whole folder has left the site. Sources may also have a template for the
        header, or a submodule in its place.
        """
        pair, path = self.pair(with_names=False), self.aligned_path(path)
        is_unpaired = path not in pair.moves and path not in self.new.paths
        return path in pair.hidden_files or (is_unpaired and self.new.has_failed_fetches)


def no_listings_error(version: str) -> SiteError:
    return SiteError(
        f"There are no source listings of {version}, so its headers cannot be rebuilt. Doxygen "
        "writes them unless VERBATIM_HEADERS is off. If you gave --offline, leave it out. "
        + _GIVE_SOURCES
    )


def _ends_in(path: str, tail: str) -> bool:
    """Return whether the last components of a path are those of `tail`."""
    return f"/{path}".endswith(f"/{tail}")


def _is_auxiliary(relative: str) -> bool:
    return is_test_or_example(relative) or bool(_BUNDLED_FOLDER.search(relative))
