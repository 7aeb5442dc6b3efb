"""A release's headers, rebuilt from its listings on demand and confined to one folder."""

import asyncio
import posixpath
import re
from collections import defaultdict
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
from crawler.model.paths import ListedPaths, is_c_family, is_test_or_example, normal_spelling
from crawler.upgrading.source import Source

REFUSAL = "#error doxycrawl refused a directive that could read a file outside the library"

# These patterns do not use the lexer, on purpose. They see a directive wherever any compiler in
# any mode might, so that no raw string, digraph or trigraph can hide one from them.
_SPLICE = re.compile(r"(?:\\|\?\?/)[^\S\n]*\n")
_GAP = r"(?:[\s\ufeff\0]|/\*.*?\*/)*+"
_HASH = rf"(?:^|(?<=\*/))[\s\ufeff\0]*+(?:#|%:|\?\?=){_GAP}"
_READS = r"include_next|include|import|embed|line|\d+|pragma.*?\bdependency"
_DIRECTIVE = re.compile(
    rf"(?=(?:{_HASH}(?P<keyword>(?:{_READS})\b|/\*)|(?P<word>^\s*+(?:export\s++)?import(?=\s*[\"<]))"
    rf"|\b(?P<probe>__has_(?:include_next|include|embed)){_GAP}\(){_GAP}"
    r'(?:"(?P<quoted>[^"]*)"|<(?P<bracketed>[^>]*)>|(?P<other>.{0,200})))'
)
_DEFINE = re.compile(rf"(?={_HASH}define{_GAP}(\w+){_GAP}(.{{0,500}}))")
_LITERAL = re.compile(r'"[^"]+"|<[^>]+>')
_MACRO = re.compile(r"([A-Za-z]\w*)\s*(?:/[/*].*)?")
_PLAIN_PATH = re.compile(r'[^\0-\x1f"<>:?\\]{1,1000}')
_LINE_MARKER = re.compile(r"\s*#\s*(?:line\b|\d)")
_MAY_READ = re.compile(r"include|import|embed|#|%:|\?\?=")
_MOST_COMMENTS = 50
"""On one line. More would make the search for a directive between them quadratic."""


def stays_inside(path: str) -> bool:
    """Whether a path is relative, does not climb, and can stand in an `#include`."""
    parts = path.split("/")
    are_names = all(part != ".." and 0 < len(part.encode(errors="replace")) < 256 for part in parts)
    return are_names and bool(_PLAIN_PATH.fullmatch(path))


def place_of(listed: str) -> str | None:
    """Where a listed file goes in our folder. A site may list absolute paths, or `../include`."""
    place = posixpath.normpath(re.sub(r"^(?:[A-Za-z]:)?(?:\.{0,2}/)*", "", listed))
    return place if stays_inside(place) and place != "." else None


def header_macros(texts: Iterable[str]) -> dict[str, list[str] | None]:
    """For `#define CONFIG <lib/config.h>`, what `#include CONFIG` may read.

    A macro has None if one of its definitions is no plain path, and so could name any file.
    """
    bodies = defaultdict(list)
    for text in texts:
        for line, _ in _logical_lines(text):
            if "define" in line and line.count("*/") <= _MOST_COMMENTS:
                for name, body in _DEFINE.findall(line):
                    literal = _LITERAL.match(body)
                    bodies[name].append(literal[0] if literal else "")
    return {
        name: found if all(stays_inside(each[1:-1]) for each in found) else None
        for name, found in bodies.items()
    }


def confined(text: str, may_climb: Callable[[str], bool], is_safe: Callable[[str], bool]) -> str:
    """The text, with an `#error` for each line such as `#include "/etc/passwd"`.

    `may_climb` judges a quoted `../x.h`, and `is_safe` the macro in `#include CONFIG`. Every line
    keeps its number.
    """

    def is_allowed(found: re.Match[str]) -> bool:
        keyword, quoted = found["keyword"] or "", found["quoted"]
        if keyword and not keyword.startswith(("include", "import")):
            # `#line` makes the compiler quote another file, and a comment may hide any keyword.
            return False
        if (spelled := found["bracketed"] if quoted is None else quoted) is None:
            macro = _MACRO.fullmatch(found["other"])
            return bool(found["probe"] or (macro and is_safe(macro[1])))
        rest = re.sub(r"^(?:\.\.?/)+", "", spelled)
        climbs = ".." in spelled.removesuffix(rest)
        return stays_inside(rest.replace("//", "/").replace("\\", "/")) and (
            not climbs or (quoted is not None and may_climb(spelled))
        )

    def kept(line: str, raw: str) -> str:
        if not _MAY_READ.search(line):
            return raw
        instead = REFUSAL
        if line.count("*/") <= _MOST_COMMENTS:
            if all(map(is_allowed, _DIRECTIVE.finditer(line))):
                return raw
            instead = "" if _LINE_MARKER.match(line) else REFUSAL
        # The line may have ended one comment, or begun another.
        opens, closes = line.rfind("/*"), line.rfind("*/")
        instead = "/**/ " * (closes >= 0) + instead + " /*" * (opens > closes)
        return instead + "\n" * raw.count("\n")

    return "\n".join(kept(line, raw) for line, raw in _logical_lines(text))


def _logical_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its continuations joined, and as it is written."""
    for found in re.finditer(rf"(?m)^(?:{_SPLICE.pattern}|.)*+", text.replace("\r", "")):
        yield _SPLICE.sub("", found[0]), found[0]


T = TypeVar("T")

_BUNDLED = re.compile(
    r"(?i)(?:^|/)(?:(?:3rd|third)[-_]?party|_?deps|extern(?:al)?s?|vendor(?:ed)?)/"
)

_GIVE_SOURCES = (
    "The library's sources can settle it: give a Git clone as --base-url, or a folder as NEW of "
    "crawl upgrade."
)
_GIVE_INSTALL = (
    "A header that is generated, or lies in a submodule, is in that release's install: give its "
    "include folder as NEW of crawl upgrade."
)


class IncludeRoot(NamedTuple):
    """An include folder: `<PREFIX/a.h>` finds the listed `FOLDER/a.h`. Each has its slash."""

    folder: str
    prefix: str = ""
    """Not empty if the file list starts below the folder that users name."""

    def spelling_of(self, path: str) -> str:
        return self.prefix + path.removeprefix(self.folder)


def no_listings(version: str) -> SiteError:
    return SiteError(
        f"There are no source listings of {version}, so its headers cannot be rebuilt. Doxygen "
        "writes them unless VERBATIM_HEADERS is off. If you gave --offline, leave it out. "
        + _GIVE_SOURCES
    )


def folder_of(path: str) -> str:
    """With its slash, so that the top folder is the empty prefix."""
    return path[: path.rfind("/") + 1]


def beside(path: str, spelled: str) -> str:
    """What a quoted include in the file at `path` tries first."""
    return posixpath.normpath(folder_of(path) + spelled.replace("\\", "/"))


class Release:
    """Its paths are those of the site's file list, made relative."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.version = excerpt.version
        self.sources: dict[str, Source] = {}
        """The files that have been read, as the site gives them."""
        self.failures: dict[str, str] = {}
        """For each that was asked for in vain, why it has no text."""
        listed = [file for file in excerpt.file_list.files if is_c_family(file.path)]
        self._files = {path: file for file in listed if (path := place_of(file.path))}
        self.paths = ListedPaths(self._files)
        self.refused_paths = [file.path for file in listed if not place_of(file.path)]
        self.is_from_sources = excerpt.file_list.generator == SOURCES
        self.may_be_garbled = excerpt.file_list.generator == EXHALE
        """Dropping a comment may have joined two lines, and nothing in a listing shows where."""
        self.origin = f"the {'sources' if self.is_from_sources else 'site'} of {self.version}"
        """Where its headers come from, for messages."""
        self.notes = [f"{self.version}: {note}" for note in excerpt.file_list.notes]
        self._excerpt = excerpt
        self._top = folder_of(posixpath.commonprefix(list(self._files)))
        self._below: dict[str, list[str]] = {}
        self._folders_read_for: set[str] = set()
        self._reading_names = asyncio.Lock()
        self._derived: dict[str, tuple[int, object]] = {}

    async def read(self, paths: Iterable[str]) -> None:
        """Fetch some files, without what they include."""
        wanted = sorted({*paths} - self.sources.keys() - self.failures.keys())
        if wanted:
            await self._excerpt.read(self._files[path] for path in wanted)
        for path in wanted:
            listed = self._files[path].path
            if listed in self._excerpt.texts:
                self.sources.setdefault(path, Source(self._excerpt.texts[listed]))
            else:
                self.failures[path] = self._excerpt.failures[listed]

    async def read_with_includes(self, paths: Iterable[str], *, only_beside: bool = False) -> None:
        """Fetch some files, and the listed files that they include under any `#if`.

        With `only_beside`, those that take the include path to find are left until they are missed.
        """
        pending, reached = set(paths), set[str]()
        while pending := pending - reached:
            await self.read(pending)
            reached |= pending
            pending = {each for path in pending for each in self.included_by(path, only_beside)}

    async def read_folder_of(self, path: str) -> None:
        """Fetch a file with what it includes, if it is listed, and all headers below its folder."""
        if path not in self._folders_read_for:
            await self.read_with_includes(self.headers_below(folder_of(path)), only_beside=True)
            await self.read_with_includes([path] if path in self.paths else [])
            self._folders_read_for.add(path)

    def included_by(self, path: str, only_beside: bool = False) -> Iterator[str]:
        for spelled, is_quoted in self.includes_of(path):
            if is_quoted and beside(path, spelled) in self.paths:
                yield beside(path, spelled)
            elif not only_beside and (found := self.find(spelled)):
                yield found[0]

    def headers_below(self, folder: str) -> list[str]:
        """Without the tests, examples and bundled libraries below it."""
        if folder not in self._below:
            below = (p for p in self.paths if p.startswith(folder) and is_header(f"/{p}"))
            start = max(folder, self._top, key=len)
            self._below[folder] = [p for p in below if not _is_aside(p.removeprefix(start))]
        return self._below[folder]

    def is_example(self, folder: str) -> bool:
        return is_test_or_example(folder.removeprefix(self._top))

    def is_aside(self, folder: str) -> bool:
        """Whether a folder holds tests, examples or a bundled library, and so is not installed."""
        return len(folder) > len(self._top) and _is_aside(folder.removeprefix(self._top))

    def find(self, spelled: str) -> tuple[str, IncludeRoot] | None:
        """The header that some include folder would find, a public one first, and that folder."""
        if is_platform_header(spelled):
            return None
        spelled = normal_spelling(spelled)
        roots = {path: path.removesuffix(spelled) for path in self.paths.ending_in(spelled)}
        if own := [path for path, root in roots.items() if not self.is_aside(root)]:
            path = min(own, key=lambda path: ("include/" not in path, path.count("/"), path))
            return path, IncludeRoot(roots[path])
        for slash in re.finditer("/", spelled):
            prefix, path = spelled[: slash.end()], spelled[slash.end() :]
            if path in self.paths and self._may_lie_in(prefix):
                return path, IncludeRoot("", prefix)
        return None

    def _may_lie_in(self, prefix: str) -> bool:
        """A site may list `<fmt/core.h>` as `core.h`. But `<zip/config.h>` is not `config.h`."""
        name, texts = prefix.split("/")[-2].lower(), self.sources.values()
        title = self._excerpt.file_list.project_name or ""
        said = self._cached("said", lambda: " ".join([title, *(s.text for s in texts)]).lower())
        return name in said and not any(f"/{prefix}" in f"/{each}" for each in self.paths)

    async def look_up(self, spelled: str) -> tuple[str, IncludeRoot] | None:
        """As `find`, for an include of the user's, whose namesake may not have been read yet."""
        if not (self.find(spelled) or is_platform_header(spelled)):
            endings = (spelled[slash.end() :] for slash in re.finditer("/", spelled))
            await self.read(path for path in endings if path in self.paths)
        return self.find(spelled)

    def url_of(self, path: str) -> str | None:
        return self._excerpt.url_of(self._files[path])

    def explained(self, path: str) -> str:
        """A path without a text, with the cause."""
        return f"{path} ({self.failures[path]})"

    def safe_text(self, path: str, may_climb: Callable[[str], bool]) -> str:
        """The text that a compiler may be given. `may_climb` judges each `"../x.h"` in it."""
        return confined(self.sources[path].text, may_climb, self.is_safe_to_include)

    def is_safe_to_include(self, macro: str) -> bool:
        """Whether the release leaves `#include MACRO` to the user, or to a plain path."""
        return self._header_macros.get(macro, []) is not None

    @property
    def _header_macros(self) -> dict[str, list[str] | None]:
        return self._cached("macros", lambda: header_macros(s.text for s in self.sources.values()))

    def includes_of(self, path: str) -> Iterator[tuple[str, bool]]:
        """Each header that a file may include, even by a macro, and whether in quotes."""
        for each in self.sources[path].directives.includes if path in self.sources else ():
            if each.form is Form.MACRO:
                literals = self._header_macros.get(each.spelled.partition("(")[0].strip()) or ()
                yield from ((literal[1:-1], literal[0] == '"') for literal in literals)
            elif each.form is not Form.MODULE:
                yield each.spelled.replace("\\", "/"), each.form is Form.QUOTES

    @property
    def has_failed_fetches(self) -> bool:
        return self._excerpt.has_failed_fetches

    @property
    def remedy(self) -> str:
        """What the user can do about a header that is missing."""
        if self.has_failed_fetches and not self.is_from_sources:
            return "Run the command again, and without --offline."
        return _GIVE_INSTALL if self.is_from_sources else _GIVE_SOURCES

    @property
    def may_still_have(self) -> str:
        """Why a header that is no longer listed need not be gone, with the remedy."""
        why = "" if self.is_from_sources else ", and only its docs leave it out"
        return f"the release may still have it{why}. {self.remedy.removesuffix('.')}"

    @property
    def has_listings(self) -> bool:
        """As far as the file list and the files that were asked for tell."""
        is_offered = any(file.source for file in self._files.values())
        return bool(self.sources) or (is_offered and not self.failures)

    @property
    def graph(self) -> Graph:
        """It has every listed file. One that was not read has the status `unknown`."""
        return self._cached("graph", self._graph)

    def _graph(self) -> Graph:
        files = [replace(file, path=path) for path, file in self._files.items()]
        directives = {path: source.directives for path, source in self.sources.items()}
        return graph_of_texts(self.version, self._excerpt.file_list.with_files(files), directives)

    @property
    def names(self) -> Names:
        return self._cached(
            "names", lambda: read_declarations({p: s.text for p, s in self.sources.items()})
        )

    async def read_names(self) -> None:
        """Have `names` ready. That takes a while, in which the compilers must not stand idle."""
        async with self._reading_names:
            if self._derived.get("names", (-1,))[0] != len(self.sources):
                texts = {path: source.text for path, source in self.sources.items()}
                self._derived["names"] = (
                    len(texts),
                    await asyncio.to_thread(read_declarations, texts),
                )

    @property
    def unlisted(self) -> frozenset[str]:
        """The spellings of the library's own headers that it includes and does not list."""
        graph = self.graph
        return frozenset(
            [each.name for each in graph.named_externals if each.kind == "unlisted"]
            + [each.name for each in graph.conditional or () if each.kind == "unlisted"]
        )

    @cached_property
    def public(self) -> frozenset[str]:
        return public_headers(self.graph)

    @cached_property
    def own_words(self) -> frozenset[str]:
        """What the library calls itself, in its site's title and in its folders."""
        return library_words(self._excerpt.file_list.project_name, self.headers_below(""))

    def _cached(self, key: str, make: Callable[[], T]) -> T:
        """Until more files have been read."""
        if self._derived.get(key, (-1,))[0] != len(self.sources):
            self._derived[key] = len(self.sources), make()
        return cast(T, self._derived[key][1])


def _is_aside(relative: str) -> bool:
    return is_test_or_example(relative) or bool(_BUNDLED.search(relative))


class ReleaseComparison:
    """Two releases: what became of each header of the old one."""

    def __init__(self, old: Release, new: Release) -> None:
        self.old, self.new = old, new
        self._renamed = align_paths(set(old.paths), set(new.paths))[1]
        self._pairs: dict[tuple[int, int, bool], VersionPair] = {}

    def pair(self, *, with_names: bool) -> VersionPair:
        """Of the files that have been read. Reading their names takes a while."""
        key = len(self.old.sources), len(self.new.sources), with_names
        if key not in self._pairs:
            names = (self.old.names, self.new.names) if with_names else (None, None)
            self._pairs[key] = VersionPair(self.old.graph, self.new.graph, names)
        return self._pairs[key]

    def aligned(self, path: str) -> str:
        """An old path as the new site would write it, which may have another prefix."""
        return self._renamed.get(path, path)

    def kept_as(self, path: str, spelled: str) -> str:
        """As `aligned`, unless the new prefix is a real move that changes how users spell it."""
        now, usual = self.aligned(path), Spellings.spelling_of
        if f"/{spelled}".endswith(f"/{now}") or usual(now) == spelled:
            return now
        still_fits = f"/{now}".endswith(f"/{spelled}") or not f"/{path}".endswith(f"/{spelled}")
        return now if still_fits and usual(path) != spelled else path

    def may_be_unlisted(self, path: str) -> bool:
        """Whether the new release may still have an old header that its site does not list.

        It may if it still includes the header, or might in a listing that could not be fetched,
        or if the header's whole folder has left the site. Sources may also have a template for it,
        or a submodule in its place.
        """
        pair, path = self.pair(with_names=False), self.aligned(path)
        is_unpaired = path not in pair.moves and path not in self.new.paths
        return path in pair.hidden_files or (is_unpaired and self.new.has_failed_fetches)
