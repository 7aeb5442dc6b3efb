"""Undoes the harm of STRIP_CODE_COMMENTS, which drops documentation comments from a listing.

A gap in the line numbers shows where it struck. It drops such lines even inside a plain comment
or a raw string, and it joins the code after a dropped comment to the line above.
"""

import re
from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import NamedTuple

from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.doxygen.errors import UnclearListingError
from crawler.doxygen.listing_joins import (
    FIRST_TO_HIDE_COMMENTS,
    LineBeforeGap,
    is_joined_by_markup,
    split_by_markup,
)
from crawler.doxygen.listing_markup import ListingLine

_MAX_COMMENTS_WITH_GAPS = 1000
"""Each may take a search of the rest of the text."""
_LINE_COMMENTS = r"(?:\s++|//[^\n]*+)*+"
_NO_CODE = re.compile(_LINE_COMMENTS)
_FILE_START = re.compile(
    rf"{_LINE_COMMENTS}#\s*(?:pragma\s+once\b|ifndef\s+(\w++){_LINE_COMMENTS}#\s*define\s+\1\b)"
)
_STRAY_COMMENT_END = re.compile(r"\*/(?![*/])")
_BLANK_LINES_IN_A_MACRO = re.compile(r"(?<=\\\n)(?: *+\n)++(?= *+\\\n)")
"""Doxygen 1.12 shows the first line of a dropped comment, empty and without its backslash."""
_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+', re.DOTALL)


class _Gap(NamedTuple):
    """The lines that are missing after a line. After the last, no number shows whether any are."""

    size: int
    is_joined: bool | None
    """Whether the line above ends in code from them. None if the markup does not tell."""


def with_dropped_lines(shown: list[ListingLine], generator: str | None) -> str:
    """The text with each line at its number. Raises `UnclearListingError`."""
    if not shown:
        return ""
    version = tuple(map(int, re.findall(r"\d{1,9}", generator or "")))
    lines, gaps = _lines_and_gaps(shown, version)
    texts = [line.text for line in lines]
    lexed = _LexedLines(lines, texts, list(gaps))
    for position, gap in gaps.items():
        parts = lexed.source_lines(position, gap)
        if len(parts) > gap.size + 1 and position < len(lines) - 1:
            cause = "more is joined to it than was dropped below it"
            raise UnclearListingError(lines[position].number, cause)
        # The lines of a comment inside a macro must not end the macro.
        filler = "\\" if parts[-1].endswith("\\") else ""
        texts[position] = "\n".join(parts + [filler] * (gap.size + 1 - len(parts)))
    text = "\n" * (lines[0].number - 1) + "\n".join([*texts, ""])
    return _BLANK_LINES_IN_A_MACRO.sub(lambda found: found[0].replace("\n", "\\\n"), text)


def _lines_and_gaps(
    shown: list[ListingLine], version: tuple[int, ...]
) -> tuple[list[ListingLine], dict[int, _Gap]]:
    """The lines as their markup mends them, and each gap by the position of the line above."""
    numbers = [line.number for line in shown]
    ends = [n for n in range(1, len(shown)) if numbers[n] - numbers[n - 1] > 1]
    lines: list[ListingLine] = []
    gaps = {}
    for start, end in pairwise([0, *ends, len(shown)]):
        stretch = shown[start:end]
        last, below = stretch[-1], shown[end] if end < len(shown) else None
        parts = enumerate(split_by_markup(last), last.number)
        stretch[-1:] = [ListingLine(number, text, last.markup) for number, text in parts]
        if version >= FIRST_TO_HIDE_COMMENTS and stretch[0].number > 1:
            first = next((n for n, line in enumerate(stretch) if line.text.strip()), 0)
            if _is_rest_of_comment(line := stretch[first]):
                stretch[first] = ListingLine(line.number, f"/* {line.text}", line.markup)
        lines += stretch
        size = max(below.number - lines[-1].number - 1, 0) if below else 0
        gaps[len(lines) - 1] = _Gap(size, is_joined_by_markup(last, below, version))
    return lines, gaps


def _is_rest_of_comment(line: ListingLine) -> bool:
    """From 1.13, Doxygen at times stops hiding a comment half way through."""
    return line.markup.startswith('<span class="comment">') and (
        line.runs()[0].text.lstrip()[:2] not in ("", "//", "/*")
    )


class _LexedLines:
    """The lines as one text, in which each comment ends where it did in the source."""

    def __init__(self, lines: list[ListingLine], texts: list[str], before_gaps: list[int]) -> None:
        self._lines = lines
        self._text = "\n".join(["", *texts, ""])
        self._ends = list(accumulate([len(text) + 1 for text in texts]))
        """The offset of the line feed after each line."""
        self._gap_offsets = [self._ends[position] for position in before_gaps]
        self._comments: dict[int, int] = {}
        """Where each comment starts that runs to the end of a line, by that end."""
        self._comments_with_gaps = 0
        self._code = self._without_comments()
        if (stray := self._code.find("*/")) >= 0 and len(before_gaps) > 1:
            gap = max(self._gaps_between(0, stray), default=0)
            raise self._unclear(gap + 1, "the start of a comment was dropped")

    def source_lines(self, position: int, gap: _Gap) -> list[str]:
        """Those that the line before a gap is made of."""
        line, end = self._lines[position], self._ends[position]
        start = end - len(line.text)
        comment = self._text[self._comments.get(end, end) : end]
        is_joined = not line.text.endswith("\\") and gap.is_joined
        cuts = LineBeforeGap(self._code, start, end, line.number, is_joined).cuts(comment)
        parts = [self._text[a:b] for a, b in zip([start, *cuts], [*cuts, end], strict=True)]
        if comment.startswith("/*"):
            parts[-1] += " */"
        return parts

    def _without_comments(self) -> str:
        """The same length, with quotes for literals and line feeds only where a line ends."""
        text, position = self._text, 0
        parts: list[str] = []
        while found := COMMENT_OR_LITERAL.search(text, position):
            start, end = found.span()
            token = found[0]
            if token.startswith("//"):
                self._comments[end] = start
            elif token.startswith("/*"):
                if "\n" in token and (gaps := self._gaps_between(start, end)):
                    end = self._comment_end(start, end, gaps)
            elif found["fence"] is not None:
                if self._gaps_between(start, end):
                    raise self._unclear(start, "lines were dropped inside a raw string")
            elif text[end] == "\n" and _OPEN_STRING.fullmatch(token) and self._comments_with_gaps:
                raise self._unclear(start, "the end of a string was dropped")
            parts += text[position:start], (" " if token[0] == "/" else '"') * (end - start)
            position = end
        return ("".join(parts) + text[position:]).replace("\\\n", "  ")

    def _gaps_between(self, start: int, end: int) -> list[int]:
        offsets = self._gap_offsets
        return offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]

    def _comment_end(self, start: int, end: int, gaps: list[int]) -> int:
        """Where a comment with gaps ends: at the `*/` that is shown, or at one that was dropped.

            /*/////////         /* Not used:
              Copyright         /// Why.
            /////////*/         */

        Each loses its line of slashes. Only what follows can tell the two apart.
        """
        text, first = self._text, gaps[0]
        self._comments_with_gaps += 1
        if self._comments_with_gaps > _MAX_COMMENTS_WITH_GAPS:
            raise self._unclear(first, "too many comments have lost lines")
        if not (_FILE_START.match(text, first) or self._is_marked_as_code(first, end)):
            has_end = end < len(text)
            rest = COMMENT_OR_LITERAL.sub(_unless_comment, text[first : end + 1])
            is_same_either_way = len(gaps) == 1 and not rest.strip() and text[end - 3] != "/"
            if has_end and (is_same_either_way or _STRAY_COMMENT_END.search(rest)):
                return end
            # A banner of slashes ends in a line of slashes, and holds no other comment.
            if text.startswith("/*//", start):
                other = text.find("/*", first, end)
                gaps = self._gaps_between(start, other if other >= 0 else min(end, len(text) - 1))
                has_end = has_end and other < 0
            if has_end or not _NO_CODE.fullmatch(text, first, max(gaps, default=first)):
                raise self._unclear(first, "a comment may end in the lines dropped below it")
        self._comments[first] = start
        return first

    def _is_marked_as_code(self, start: int, end: int) -> bool:
        """Whether Doxygen itself takes the first text between two offsets for code."""
        for position in range(bisect_left(self._ends, start + 1), bisect_left(self._ends, end)):
            if (line := self._lines[position]).text.strip():
                styles = {run.style for run in line.runs()}
                return bool(styles - {"", "comment", "stringliteral"})
        return False

    def _unclear(self, offset: int, cause: str) -> UnclearListingError:
        return UnclearListingError(self._lines[bisect_left(self._ends, offset)].number, cause)


def _unless_comment(found: re.Match[str]) -> str:
    return " " if found[0].startswith("/") else '""'
