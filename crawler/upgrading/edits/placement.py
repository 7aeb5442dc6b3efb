"""Finds the place where an include can be added without changing what the code means.

The place is beside the *carrier*: the include that brought the header in with the old version.
There the new line changes nothing with that version, and meets the same macros with the new one.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.lexer import Piece, without_comments_and_literals
from crawler.model.known_headers import STANDARD_HEADERS, is_platform_header
from crawler.upgrading.edits.layout import macro_name
from crawler.upgrading.edits.surroundings import Surroundings
from crawler.upgrading.project.user_files import FORCED, Included


class UnsafeEditError(Exception):
    """An edit is not known to be safe. The message says why, as the end of a sentence."""


class Insertion(NamedTuple):
    """Where a new include goes."""

    after: int
    """A line, or 0 for the start of the file."""
    beside: int
    """The line of a directive in the same branch, or 0."""
    model: IncludeDirective | None = None
    """The include whose style it takes."""
    condition: str | None = None
    """An `#if` to put around it."""


def are_akin(spelled: str, header: str) -> bool:
    """Whether two headers belong in the same group of includes."""
    if is_platform_header(spelled) or is_platform_header(header):
        return is_platform_header(spelled) and is_platform_header(header)
    return _top_folder(spelled) == _top_folder(header)


def _top_folder(spelled: str) -> str:
    return spelled.partition("/")[0] if "/" in spelled else ""


class Placement:
    """The safe places of one file."""

    def __init__(self, surroundings: Surroundings, number: int) -> None:
        self._around = surroundings
        self._number = number
        self._file = surroundings.files[number]
        self._layout = surroundings.layout(number)
        self._includes = {
            each.directive.line: each
            for each in self._file.includes
            if each.directive.line != FORCED
        }
        self._opening = {piece.line: at for at, piece in enumerate(self._layout.opening)}

    def condition_at(self, line: int) -> str | None:
        region = self._file.directives.region_at(line)
        return region.condition if region else None

    def serves(self, line: int, use: int) -> bool:
        """Whether `line` is compiled before the line `use`, and whenever that is."""
        region = self._file.directives.region_at(line)
        return line < use and (
            region is None or use <= region.last or region.condition == self.condition_at(use)
        )

    def place(self, header: str, use: int) -> Insertion:
        """Where to include `header` for the use on the line `use`."""
        for line, each in self._includes.items():
            if each.directive.spelled == header and self.serves(line, use):
                raise UnsafeEditError(f"line {line} includes it already, which may not be enough")
        if self._around.is_unguarded(header):
            raise UnsafeEditError("that header has no include guard, and could be read twice")
        if wrapper := self._around.wrapper_of(header, self._number):
            raise UnsafeEditError(f"{wrapper} wraps that header in braces, pragmas or macros")
        carrier, is_sure = self._carrier(header, use)
        anchor = self._anchor(carrier, use)
        beside = anchor.line if anchor else 0
        condition = self._needed_condition(header, use, is_sure=is_sure)
        window = self._window(anchor, use, upwards=is_platform_header(header))
        last = window[-1] if window else anchor
        after = last.last_line if last else self._top()
        if condition and condition != self.condition_at(beside):
            return self._under(condition, after, beside, use)
        return _among(window, header) if window else Insertion(after, beside)

    def _carrier(self, header: str, use: int) -> tuple[Included | None, bool]:
        """The include to go beside, and whether it surely brought `header` in."""
        includes = self._includes.values()
        answers = {each: self._around.brings(each, header) for each in includes}
        carriers = [each for each in includes if answers[each] is not False]
        # A header that is new to the library has no carrier, and goes with the library's others.
        carriers = carriers or list(filter(self._around.enters_library, includes))
        above = [each for each in carriers if each.directive.line < use]
        if carriers and not above and self._is_in_macro(use):
            raise UnsafeEditError("the use stands in a macro above the library's includes")
        for each in above:
            line = each.directive.line
            if answers[each] and self.serves(line, use):
                self._require_safe(above[: above.index(each) + 1])
                return each, True
        self._require_safe(above)
        return (above[-1] if above else None), False

    def _require_safe(self, carriers: Iterable[Included]) -> None:
        for each in carriers:
            line = each.directive.line
            if not self._around.is_at_file_scope(self._number, line):
                raise UnsafeEditError(f"line {line} may stand inside braces or a pragma region")
            if line not in self._opening:
                raise UnsafeEditError(f"the include on line {line} comes after code")

    def _anchor(self, carrier: Included | None, use: int) -> Piece | None:
        """The carrier, or the `#endif` that ends its condition, or else the include guard."""
        opening, preamble = self._layout.opening, self._layout.preamble
        if carrier is None:
            if self._layout.is_module:
                raise UnsafeEditError("the file is a module unit that includes no library header")
            return opening[preamble - 1] if preamble else None
        first, *rest = opening[self._opening[carrier.directive.line] :]
        unchanged = takewhile(lambda each: each.keyword not in ("#define", "#undef"), rest)
        for piece in (first, *(each for each in unchanged if each.keyword == "#endif")):
            if self.serves(piece.line, use):
                if self._around.is_at_file_scope(self._number, piece.line):
                    return piece
                break
        raise UnsafeEditError(f"no safe line follows the #if around line {first.line}")

    def _needed_condition(self, header: str, use: int, *, is_sure: bool) -> str | None:
        """The use's own condition, if the header may be absent or unusable outside it."""
        condition = self.condition_at(use)
        if condition and "__cplusplus" in condition:
            return condition
        is_cpp_only = header in STANDARD_HEADERS and "." not in header
        is_in_macro = self._is_in_macro(use)
        if (is_cpp_only or is_in_macro) and self._around.is_compiled_as_c(self._number):
            raise UnsafeEditError("the file is also compiled as C")
        if is_sure:
            return None
        if is_in_macro and header not in STANDARD_HEADERS:
            raise UnsafeEditError("the use stands in a macro, which not every includer may expand")
        return condition

    def _is_in_macro(self, line: int) -> bool:
        return any(each.line <= line <= each.last_line for each in self._layout.definitions)

    def _window(self, anchor: Piece | None, use: int, *, upwards: bool) -> list[IncludeDirective]:
        """The includes around the anchor between which it makes no difference where one stands."""

        def is_passable(piece: Piece) -> bool:
            included = self._includes.get(piece.line)
            return included is not None and piece.line < use and self._around.is_inert(included)

        opening, at = self._layout.opening, self._opening[anchor.line] if anchor else -1
        pieces = list(takewhile(is_passable, opening[at + 1 :]))
        if anchor and anchor.line in self._includes:
            above = list(takewhile(is_passable, opening[at::-1]))[::-1] if upwards else []
            pieces = [*(above or [anchor]), *pieces]
        return [self._includes[piece.line].directive for piece in pieces]

    def _under(self, condition: str, after: int, beside: int, use: int) -> Insertion:
        """In the use's own branch if that opens near by, else under a copy of its condition."""
        defined = [each for each in self._layout.definitions if after < each.line < use]
        for piece in self._layout.opening:
            region = self._file.directives.region_at(piece.last_line + 1)
            if (
                piece.keyword.startswith(("#if", "#el"))
                and after < piece.line < min((each.line for each in defined), default=use)
                and region is self._file.directives.region_at(use)
                and not any(after < line < use for line in self._includes)
                and self._around.is_at_file_scope(self._number, piece.line)
            ):
                return Insertion(piece.last_line, piece.last_line + 1)
        if outer := self.condition_at(beside):
            condition = condition.removeprefix(f"{outer} && ").removeprefix(f"({outer}) && ")
        words = set(re.findall(r"\w+", condition)) - {"defined"}
        is_built_in = all(word[0] == "_" or word[0].isdigit() for word in words)
        later = (each for line, each in self._includes.items() if after < line < use)
        may_change = not is_built_in and not all(is_platform_header(i.spelled) for i in later)
        if may_change or condition.endswith("...") or words & set(map(macro_name, defined)):
            raise UnsafeEditError(f"it must stand under #if {condition}")
        return Insertion(after, beside, condition=condition)

    def _top(self) -> int:
        """The line after the opening comments, unless the last of them describes the code."""
        text = self._file.text
        code = without_comments_and_literals(text)
        above = text[: len(code) - len(code.lstrip())].split("\n")
        is_apart = code.lstrip().startswith("#") or not "".join(above[-2:]).strip()
        return len(above) - 1 if is_apart and not above[-1].strip() else 0


def _among(window: Sequence[IncludeDirective], header: str) -> Insertion:
    """After the last of the header's group, or in its place if that group is sorted."""
    forms = (Form.QUOTES, Form.BRACKETS)
    kin = [each for each in window if each.form in forms and are_akin(each.spelled, header)]
    spellings = [each.spelled for each in kin]
    if not kin or spellings != sorted(spellings):
        last = (kin or window)[-1]
        return Insertion(last.last_line, last.line, last)
    if before := [each for each in kin if each.spelled < header]:
        return Insertion(before[-1].last_line, before[-1].line, before[-1])
    # A library's header stays below its carrier, which it may need.
    after = kin[0].line - 1 if is_platform_header(header) else kin[0].last_line
    return Insertion(after, kin[0].line, kin[0])
