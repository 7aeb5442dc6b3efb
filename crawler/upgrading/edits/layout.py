"""What stands open at each directive of a file: braces, pragma regions, or a statement."""

import re
from dataclasses import dataclass, field

from crawler.cpp.lexer import Piece, pieces, without_comments_and_literals
from crawler.cpp.macros import Macro
from crawler.upgrading.project.user_files import UserFile

_MODULE = re.compile(r"\s*(?:export\s+)?module\b")
_FIRST_WORD_OF_A_STATEMENT = re.compile(r"(?:^|[;{}])\s*+(\w+)")
_OPENS_REGION = re.compile(r"\b(?:push|begin)|^omp declare target")
_CLOSES_REGION = re.compile(r"\b(?:pop|end)(?:\b|_)")
_SETS_LAYOUT = re.compile(r"(?:pack|ms_struct|scalar_storage_order|options align)\b")
_RESETS_LAYOUT = re.compile(r"\(\s*\)|\b(?:off|default|reset)\b")
_WINDOWS_PACKING = re.compile(r"(?i)[<\"]p(?:(shpack\d+)|oppack)\.h")


@dataclass
class Layout:
    """The shape of one file's own text. What its includes leave open is not counted."""

    opening: list[Piece] = field(default_factory=list)
    """The directives above the first line of code."""
    preamble: int = 0
    """How many of those are the include guard and `#pragma once`."""
    is_module: bool = False
    depths: dict[int, int] = field(default_factory=dict)
    """By a directive's line, the number of braces and pragma regions that are open after it."""
    left_open: int = 0
    """That number at the end. It is negative in a file that closes what another opened."""
    in_statement: set[int] = field(default_factory=set)
    """The lines of the directives that interrupt a statement."""
    first_words: dict[str, int] = field(default_factory=dict)
    """Each word that begins a statement above the last include, with its first line."""
    definitions: list[Piece] = field(default_factory=list)
    """Each `#define` and `#undef`, but for the guard's."""


def read_layout(file: UserFile) -> Layout:
    layout, depth = Layout(), _Depth()
    last_include = max((each.directive.line for each in file.includes), default=0)
    code = ""
    for piece in pieces(file.text):
        if piece.keyword:
            depth.follow(piece)
            layout.depths[piece.line] = depth.total
            if not code:
                layout.opening.append(piece)
            elif code[-1] not in ";}":
                layout.in_statement.add(piece.line)
            if piece.keyword in ("#define", "#undef"):
                layout.definitions.append(piece)
            continue
        if not code and _MODULE.match(piece.text):
            layout.is_module = True
            if piece.text.split() == ["module;"]:  # Its includes follow.
                continue
        code = without_comments_and_literals(piece.text).strip() or "literal"
        depth.braces += code.count("{") - code.count("}")
        if piece.line < last_include:
            for word in _FIRST_WORD_OF_A_STATEMENT.findall(code):
                layout.first_words.setdefault(word, piece.line)
    layout.left_open = depth.total
    layout.preamble = _preamble(layout.opening, file)
    if layout.definitions and layout.definitions[0] in layout.opening[: layout.preamble]:
        del layout.definitions[0]
    return layout


def macro_name(definition: Piece) -> str:
    macro = Macro.parse(definition.text)
    return macro.name if macro else ""


def _preamble(opening: list[Piece], file: UserFile) -> int:
    starts = {region.first for region in file.directives.regions}
    guard = ""
    for count, piece in enumerate(opening):
        is_test = piece.keyword in ("#if", "#ifndef")
        if is_test and not guard and starts.isdisjoint(range(piece.line, piece.last_line + 2)):
            guard = piece.text
        elif not (
            (piece.keyword, piece.text) == ("#pragma", "once")
            or (piece.keyword == "#define" and macro_name(piece) in re.split(r"\W+", guard))
        ):
            return count
    return len(opening)


class _Depth:
    """Counts what is open. Of the branches of an `#if`, the one that leaves most open counts."""

    def __init__(self) -> None:
        self.braces = self._regions = self._is_packed = 0
        self._groups: list[list[tuple[int, int, int]]] = []
        """For each open `#if`: the counts before it, and after each branch that has ended."""

    @property
    def total(self) -> int:
        return self.braces + self._regions + self._is_packed

    def follow(self, directive: Piece) -> None:
        keyword, counts = directive.keyword, (self.braces, self._regions, self._is_packed)
        if keyword.startswith("#if"):
            self._groups.append([counts])
        elif keyword.startswith("#el") and self._groups:
            self._groups[-1].append(counts)
            counts = self._groups[-1][0]
        elif keyword == "#endif" and self._groups:
            counts = max([*self._groups.pop()[1:], counts], key=sum)
        self.braces, self._regions, self._is_packed = counts
        if keyword == "#pragma":
            self._follow_pragma(directive.text.partition('"')[0])
        elif keyword == "#include" and (packing := _WINDOWS_PACKING.match(directive.text)):
            self._regions += 1 if packing[1] else -1

    def _follow_pragma(self, text: str) -> None:
        if text.startswith(("mark", "region", "endregion")):  # Any words may follow these.
            return
        if _CLOSES_REGION.search(text):
            self._regions -= 1
        elif _OPENS_REGION.search(text):
            self._regions += 1
        elif _SETS_LAYOUT.match(text) and not self._regions:  # Else the region's `pop` ends it.
            self._is_packed = not _RESETS_LAYOUT.search(text)
