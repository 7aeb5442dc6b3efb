"""What the user's other files, and the library, mean for an edit of one file."""

import re
from collections.abc import Sequence
from functools import cache, cached_property

from crawler.analysis.graph.walks import reachable, reversed_edges
from crawler.cpp.tokens import looks_like_macro
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.edits.layout import macro_name, read_layout
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import FORCED, Included, UserFile

_FRAGMENT_SUFFIXES = (".def", ".icc", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".txx")


class Surroundings:
    """The files of one configuration, by number. Only those that an edit concerns are examined."""

    def __init__(self, files: Sequence[UserFile], versions: Versions) -> None:
        self.files = files
        self.numbers = {file.path: number for number, file in enumerate(files)}
        self._versions = versions
        self._edges = [[i.file for i in file.includes if i.file is not None] for file in files]
        self.layout = cache(lambda number: read_layout(files[number]))
        self._reach = cache(lambda number: reachable([number], self._edges))
        self._left_open = cache(self._left_open_by)
        self._nested_includes = cache(self._find_nested_includes)
        self._outside_headers = cache(self._find_outside_headers)
        self._wraps = cache(self._wraps_header)
        self._setters_below = cache(self._find_setters_below)
        self._sets_option = cache(self._defines_option)
        self._brings = cache(self._library_brings)
        self._is_inert = cache(self._defines_nothing)

    @cached_property
    def _includers(self) -> list[list[int]]:
        return reversed_edges(self._edges)

    def is_at_file_scope(self, number: int, line: int) -> bool:
        """Whether the directive on `line` is followed by no open brace, region or statement."""
        layout = self.layout(number)
        above = (each for each in self.files[number].includes if each.directive.line <= line)
        opened = sum(self._left_open(each.file) for each in above if each.file is not None)
        if layout.depths.get(line, 0) + opened or line in layout.in_statement:
            return False
        # A statement such as `APP_BEGIN_NAMESPACE` may hide a brace.
        words = {word for word, first in layout.first_words.items() if first < line}
        definitions = (d for each in self._reach(number) for d in self.layout(each).definitions)
        return not words or not (
            any(map(looks_like_macro, words)) or any(macro_name(d) in words for d in definitions)
        )

    def _left_open_by(self, number: int) -> int:
        return sum(self.layout(each).left_open for each in self._reach(number))

    def is_fragment(self, number: int) -> bool:
        """Whether the file may be included inside something: `enum E { #include "names.def" };`."""
        if not self._includers[number]:
            return self.files[number].path.lower().endswith(_FRAGMENT_SUFFIXES)
        above = reachable([number], self._includers)
        return any(not above.isdisjoint(self._nested_includes(each)) for each in above)

    def _find_nested_includes(self, number: int) -> set[int]:
        """The user's files that this one includes anywhere but at file scope."""
        return {
            each.file
            for each in self.files[number].includes
            if each.file is not None
            and each.directive.line != FORCED
            and not self.is_at_file_scope(number, each.directive.line)
        }

    def is_compiled_as_c(self, number: int) -> bool:
        above = reachable([number], self._includers)
        return any(self.files[each].path.endswith((".c", ".m")) for each in above)

    def wrapper_of(self, header: str, number: int) -> str | None:
        """Another file, compiled with this one, that gives `header` a setting of its own."""
        related = reachable(reachable([number], self._includers), self._edges) - {number}
        return min((self.files[n].path for n in related if self._wraps(n, header)), default=None)

    def _wraps_header(self, number: int, header: str) -> bool:
        """As `extern "C" { #include <lib/all.h> }` does, or a `#define LIB_OPTION` below it."""
        includes = self.files[number].includes
        for at, included in enumerate(includes):
            line = included.directive.line
            if self.brings(included, header) is False:
                continue
            definitions = self.layout(number).definitions
            earlier = {macro_name(each) for each in definitions if each.line < line}
            later = {macro_name(each) for each in definitions if each.line > line}
            if (
                not self.is_at_file_scope(number, line)
                or not earlier.isdisjoint(later)
                or any(_may_be_option(name, header) for name in later)
                or self._setters(includes[at + 1 :], header)
                - self._setters(includes[: at + 1], header)
            ):
                return True
        return False

    def _setters(self, includes: Sequence[Included], header: str) -> set[int]:
        """The files that `includes` reach and that may set an option of the header's library."""
        files = (each.file for each in includes if each.file is not None)
        return set[int]().union(*(self._setters_below(each, header) for each in files))

    def _find_setters_below(self, number: int, header: str) -> set[int]:
        return {each for each in self._reach(number) if self._sets_option(each, header)}

    def _defines_option(self, number: int, header: str) -> bool:
        return any(_may_be_option(macro_name(d), header) for d in self.layout(number).definitions)

    def brings(self, included: Included, header: str) -> bool | None:
        """Whether an include brought in `header` with the old version. None if only under `#if`."""
        answers = {
            self._brings(spelled, header) and (is_sure or None)
            for spelled, is_sure in self._headers_through(included).items()
            if self._brings(spelled, header) is not False
        }
        return True if True in answers else None if answers else False

    def enters_library(self, included: Included) -> bool:
        return any(map(self._is_library, self._headers_through(included)))

    def is_inert(self, included: Included) -> bool:
        """Whether an include can be passed over: it sets no macro that a header might meet."""
        if included.file is not None:
            return self._is_inert(included.file)
        return self._is_well_behaved(included.spelled)

    def _defines_nothing(self, number: int) -> bool:
        layouts = map(self.layout, self._reach(number))
        return not any(layout.definitions or layout.left_open for layout in layouts) and all(
            map(self._is_well_behaved, self._outside_headers(number))
        )

    def _is_well_behaved(self, spelled: str) -> bool:
        is_system = is_platform_header(spelled) and not spelled.lower().startswith("win")
        return is_system or self._is_library(spelled)

    def _is_library(self, spelled: str) -> bool:
        header = self._versions.header(spelled)
        return bool(header.old or header.new)

    def _library_brings(self, spelled: str, header: str) -> bool | None:
        old = self._versions.old
        provided, paths = old.providers.through(old.paths_of(spelled)), old.paths_of(header)
        if header in provided.externals or not provided.surely.isdisjoint(paths):
            return True
        if header in provided.possible_externals or not provided.perhaps.isdisjoint(paths):
            return None
        return False

    def _headers_through(self, included: Included) -> dict[str, bool]:
        if included.file is None:
            return {included.spelled: True}
        return self._outside_headers(included.file)

    def _find_outside_headers(self, number: int) -> dict[str, bool]:
        """The spellings that a file reaches and that are not the user's, and if under no `#if`."""
        sure, found = reachable([number], self._sure_edges), dict[str, bool]()
        for each in self._reach(number):
            for included in self.files[each].includes:
                if included.file is None and not found.get(included.spelled):
                    found[included.spelled] = each in sure and not included.directive.condition
        return found

    @cached_property
    def _sure_edges(self) -> list[list[int]]:
        return [
            [i.file for i in file.includes if i.file is not None and not i.directive.condition]
            for file in self.files
        ]


def _may_be_option(macro: str, header: str) -> bool:
    """Whether a macro is named as the library's are: `FMT_HEADER_ONLY` for `fmt/core.h`."""
    return not is_platform_header(header) and macro.startswith(
        re.split(r"\W", header)[0].upper() + "_"
    )
