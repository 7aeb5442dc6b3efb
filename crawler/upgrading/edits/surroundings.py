"""What the user's other files, and the library, mean for an edit of one file.

Files go by their numbers, and a set of files is an integer with one bit for each.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial, reduce
from operator import or_

from crawler.analysis.graph.walks import bit_set, closures, members_of, reversed_edges
from crawler.cpp.tokens import looks_like_macro
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.edits.layout import macro_name, read_layout
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import FORCED, Included, UserFile

_FRAGMENT_SUFFIXES = (".def", ".icc", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".txx")


class _FilesThat:
    """The files that pass a test. Each is tested once, and only when it is asked about."""

    def __init__(self, test: Callable[[int], object]) -> None:
        self._test = test
        self._tested = self._passed = 0

    def among(self, files: int) -> int:
        if new := files & ~self._tested:
            self._passed |= bit_set(filter(self._test, members_of(new)))
            self._tested |= new
        return files & self._passed


class Surroundings:
    """The files of one configuration."""

    def __init__(self, files: Sequence[UserFile], versions: Versions) -> None:
        self.files = files
        self.numbers = {file.path: number for number, file in enumerate(files)}
        self.layout = cache(lambda number: read_layout(files[number]))
        self.is_fragment = cache(self._is_fragment)
        self._versions = versions
        edges = [[i.file for i in file.includes if i.file is not None] for file in files]
        self._below, self._above = closures(edges), closures(reversed_edges(edges))
        self._compiled_with = cache(lambda n: _union(self._below, members_of(self._above[n])))
        self._nested = cache(self._nested_includes)
        self._brings = cache(self._library_brings)
        self._nesting = _FilesThat(self._nested)
        self._unbalanced = _FilesThat(lambda number: self.layout(number).left_open)
        self._c_sources = _FilesThat(lambda number: files[number].path.endswith((".c", ".m")))
        self._entering = _FilesThat(lambda n: any(map(self.enters_library, self._outside(n))))
        self._meddling = _FilesThat(self._meddles)
        # Each of these depends on the header that is to be added.
        self._wrapping = cache(lambda header: _FilesThat(partial(self._wraps, header)))
        self._configuring = cache(lambda header: _FilesThat(partial(self._configures, header)))
        self._carrying = cache(lambda *key: _FilesThat(partial(self._carries, *key)))

    def is_at_file_scope(self, number: int, line: int) -> bool:
        """Whether no brace, pragma region or statement is open after the directive on `line`."""
        layout = self.layout(number)
        opened = sum(
            self.layout(unbalanced).left_open
            for each in self.files[number].includes
            if each.file is not None and each.directive.line <= line
            for unbalanced in members_of(self._unbalanced.among(self._below[each.file]))
        )
        if layout.depths.get(line, 0) + opened or line in layout.in_statement:
            return False
        # A statement such as `APP_BEGIN_NAMESPACE` may hide a brace.
        words = {word for word, first in layout.first_words.items() if first < line}
        if not words or any(map(looks_like_macro, words)):
            return not words
        layouts = map(self.layout, members_of(self._below[number]))
        return words.isdisjoint(macro_name(d) for each in layouts for d in each.definitions)

    def _is_fragment(self, number: int) -> bool:
        """Whether a file may be included inside something: `enum E { #include "names.def" };`."""
        above = self._above[number]
        if above == 1 << number:
            return self.files[number].path.lower().endswith(_FRAGMENT_SUFFIXES)
        return any(self._nested(each) & above for each in members_of(self._nesting.among(above)))

    def _nested_includes(self, number: int) -> int:
        """The user's files that this one includes anywhere but at file scope."""
        return bit_set(
            each.file
            for each in self.files[number].includes
            if each.file is not None
            and each.directive.line != FORCED
            and not self.is_at_file_scope(number, each.directive.line)
        )

    def is_compiled_as_c(self, number: int) -> bool:
        return bool(self._c_sources.among(self._above[number]))

    def wrapper_of(self, header: str, number: int) -> str | None:
        """Another file, compiled with this one, that gives `header` a setting of its own."""
        wrappers = self._wrapping(header).among(self._compiled_with(number) & ~(1 << number))
        return next((self.files[each].path for each in members_of(wrappers)), None)

    def _wraps(self, header: str, number: int) -> bool:
        """As `extern "C" { #include <lib/all.h> }` does, or a `#define LIB_OPTION` below it."""
        includes = self.files[number].includes
        for count, included in enumerate(includes, 1):
            if self.brings(included, header) is False:
                continue
            line, definitions = included.directive.line, self.layout(number).definitions
            earlier = {macro_name(each) for each in definitions if each.line < line}
            later = {macro_name(each) for each in definitions if each.line > line}
            later_files = self._below[number] & ~self._reach(includes[:count]) & ~(1 << number)
            if (
                not self.is_at_file_scope(number, line)
                or any(name in earlier or _may_be_option(name, header) for name in later)
                or self._configuring(header).among(later_files)
            ):
                return True
        return False

    def _configures(self, header: str, number: int) -> bool:
        return any(_may_be_option(macro_name(d), header) for d in self.layout(number).definitions)

    def brings(self, included: Included, header: str) -> bool | None:
        """Whether an include brought in `header` with the old version. None if only under `#if`."""
        if included.file is None:
            return self._brings(included.spelled, header)
        if not self._carrying(header, False).among(self._below[included.file]):
            return False
        return bool(self._carrying(header, True).among(self._surely_below[included.file])) or None

    def _carries(self, header: str, surely: bool, number: int) -> bool:
        """Whether a file itself includes a header of the library that brings in `header`."""
        answers = ((self.brings(i, header), i.directive.condition) for i in self._outside(number))
        return any(
            answer and not condition if surely else answer is not False
            for answer, condition in answers
        )

    def _library_brings(self, spelled: str, header: str) -> bool | None:
        old = self._versions.old
        provided, paths = old.providers.through(old.paths_of(spelled)), old.paths_of(header)
        if header in provided.externals or not provided.surely.isdisjoint(paths):
            return True
        if header in provided.possible_externals or not provided.perhaps.isdisjoint(paths):
            return None
        return False

    def is_unguarded(self, header: str) -> bool:
        releases = self._versions.old, self._versions.new
        return any(
            r.providers.of(path).is_unguarded for r in releases for path in r.paths_of(header)
        )

    def enters_library(self, included: Included) -> bool:
        if included.file is not None:
            return bool(self._entering.among(self._below[included.file]))
        header = self._versions.header(included.spelled)
        return bool(header.old or header.new)

    def is_inert(self, included: Included) -> bool:
        """Whether an include can be passed over: it sets no macro that a header might meet."""
        if included.file is not None:
            return not self._meddling.among(self._below[included.file])
        if is_platform_header(included.spelled):
            return not included.spelled.lower().startswith("win")  # <windows.h> defines `max`.
        return self.enters_library(included)

    def _meddles(self, number: int) -> bool:
        layout, outside = self.layout(number), self._outside(number)
        return bool(layout.definitions or layout.left_open) or not all(map(self.is_inert, outside))

    def _outside(self, number: int) -> list[Included]:
        """A file's includes of headers that are not the user's."""
        return [each for each in self.files[number].includes if each.file is None]

    def _reach(self, includes: Sequence[Included]) -> int:
        return _union(self._below, (each.file for each in includes if each.file is not None))

    @cached_property
    def _surely_below(self) -> list[int]:
        return closures(
            [
                [i.file for i in file.includes if i.file is not None and not i.directive.condition]
                for file in self.files
            ]
        )


def _union(sets: Sequence[int], numbers: Iterable[int]) -> int:
    return reduce(or_, (sets[number] for number in numbers), 0)


def _may_be_option(macro: str, header: str) -> bool:
    """Whether a macro is named as the library's are: `FMT_HEADER_ONLY` for `fmt/core.h`."""
    prefix = re.split(r"\W", header)[0].upper() + "_"
    return macro.startswith(prefix) and not is_platform_header(header)
