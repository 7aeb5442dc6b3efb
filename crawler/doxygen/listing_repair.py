r"""Recovers a file's source code from a listing that Doxygen's settings have altered.

Where a repair would be a guess, `UnclearListingError` is raised instead.

STRIP_CODE_COMMENTS, which is on by default, drops documentation comments. A gap in the line numbers
shows where. `restore_dropped_lines` fills each gap with blank lines, or with continued lines inside
a macro, and deals with these side effects:

- The code after a dropped comment is joined to the line above:

      #define SIZE 4                  is shown as     #define SIZE 4 int count;
      /** How many. */ int count;

  It is cut off again by the markup (`_split_by_markup`), or else by the grammar of the directive
  above (`_LineAboveGap`). Nothing marks the end of a macro's body or of a `//` comment, so the
  listing is unclear if one of those ends like a declaration.
- Lines that look like documentation are dropped inside a plain comment too, such as the `////*/`
  that ends a banner (`_LexedLines._comment_end`). Inside a raw string, the listing is unclear.
- From Doxygen 1.13, the tail of a hidden comment is sometimes shown (`_is_tail_of_comment`).

Some changes leave no trace, and so are not repaired:

- A file that ends in a documentation comment is that much too short.
- Code that shared a line with a dropped comment may stand a few lines early.
- Up to Doxygen 1.9.7, code that is joined to a macro or a `//` comment goes unnoticed if it stops
  in mid-declaration. So does code that is joined to a comment without a full stop, where the markup
  gives no sign: before further dropped lines, or at the end of the file.
- A `///` comment that ends in a backslash no longer hides the next line.
- `\<` in a raw string becomes `<`.

CLANG_ASSISTED_PARSING drops no lines, but shows tokens only, and the backslash that continues a
directive is no token. Each punctuator in a directive is coloured as the preprocessor's, as are most
names, and from that `restore_continuations` tells which lines belong to the directive.

Below come the patterns, the entry points, and then the helpers in three groups: gaps, joined lines
and continuations. A "position" is an index into a list of lines, and an "offset" one into a text.
"""

import re
from bisect import bisect_left
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.lexer import COMMENT_OR_LITERAL, blanked
from crawler.doxygen.listing_markup import ListingLine, Run
from crawler.doxygen.markup import UnclearListingError

_FIRST_DOXYGEN_TO_END_THE_LINE = (1, 9, 8)
"""From this Doxygen to 1.12, a line's div ends before a dropped comment, and so marks a join."""
_FIRST_DOXYGEN_TO_HIDE_COMMENTS = (1, 13)
"""Earlier Doxygens skip a comment's text. From this one, they colour it and then hide it."""
_MAX_LOOK_BACK = 500
"""How many characters before a gap are examined, which keeps the work linear."""
_MAX_COMMENTS_WITH_GAPS = 1000
"""A bound on the work, since each comment with a gap may take a search of the rest of the text."""
_PREPROCESSOR_SPAN = '<span class="preprocessor">'

# Directives. A joined line may have one anywhere, while a clang-assisted listing has each at the
# start of a line, where the keyword may be on a continued line. Hence two patterns of each kind.
_KEYWORD = (
    r"(include(?:_next)?|import|(?:el)?if(?:n?def)?|else|endif|define|undef|pragma|error"
    r"|warning|line)\b"
)
_DIRECTIVE_ANYWHERE = re.compile(rf"#\s*+{_KEYWORD}")
_DIRECTIVE_AT_LINE_START = re.compile(rf"\s*+#\s*+(?:{_KEYWORD}|$)")
_OPTIONAL_PARAMETERS = r"(?:\(([^()]*+)\))?"
_MACRO_HEAD_AFTER_DEFINE = re.compile(rf"\s*+\w++{_OPTIONAL_PARAMETERS}")
"""A macro's name and parameters. The group is the parameters."""
_MACRO_HEAD_AT_LINE_START = re.compile(rf"\s*+#\s*+define\s++(\w++){_OPTIONAL_PARAMETERS}")
"""A `#define` up to its body. The groups are the macro's name and its parameters."""

# Gaps.
_SPACE_AND_LINE_COMMENTS = r"(?:\s++|//[^\n]*+)*+"
_NO_CODE = re.compile(_SPACE_AND_LINE_COMMENTS)
_INCLUDE_GUARD = re.compile(
    rf"{_SPACE_AND_LINE_COMMENTS}#\s*"
    rf"(?:pragma\s+once\b|ifndef\s+(\w++){_SPACE_AND_LINE_COMMENTS}#\s*define\s+\1\b)"
)
_STRAY_COMMENT_END = re.compile(r"\*/(?![*/])")
_UNTERMINATED_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+', re.DOTALL)
_BLANK_LINES_IN_A_MACRO = re.compile(r"(?<=\\\n)(?: *+\n)++(?= *+\\\n)")
"""Doxygen 1.12 shows the first line of a dropped comment, empty and without its backslash."""

# Joined lines. These patterns are applied to masked code, in which a literal is a run of quotes.
_INCLUDE_OPERAND = re.compile(r'\s*+(?:"++|<[^>]*+>|\w++(?:\s*+\([^()]*+\))?)')
_FIXED_OPERANDS = {
    **dict.fromkeys(["include", "include_next", "import"], _INCLUDE_OPERAND),
    **dict.fromkeys(["ifdef", "ifndef", "elifdef", "elifndef", "undef"], re.compile(r"\s*+\w++")),
    **dict.fromkeys(["else", "endif"], re.compile("")),
    "pragma": re.compile(r"\s*+once\b"),
}
"""What follows the keyword, for each directive whose end is given by its grammar."""
_DIRECTIVE_LINE = re.compile(r"\n[ \t]*+#[^\n]*+")
_BACKSLASH_IN_MID_LINE = re.compile(r"\\(?= )")
_TOKEN = re.compile(r"""[\w']++|"++|[-+*/%<>=!&|^?,]++|::|[^\s\\]""")
_WORD = re.compile(r"\w+")
_TYPE_AND_NAME = re.compile(r"\b(?!public|private|protected|const\b)\w++ (?:[*&]++ )?(?!const\b)\w")
_STATEMENT_END = re.compile(r'(?:[;{}]|\btemplate\s*<.*>|[\w)"]\s*,)$')
_SENTENCE_THEN_CODE = re.compile(rf"\w\w\. +(?:{_DIRECTIVE_ANYWHERE.pattern}|[^.]*[;}}]$)")
_CLOSING_BRACE = re.compile(r"\s*+}")

# Continuations.
_HASH_IN_ITS_OWN_SPAN = re.compile(rb'preprocessor"?>#</span> *<(?:span|a) class=(?!"?comment)')
_LINE_WITHOUT_ANCHOR = b'<div class="line"><span class="lineno">'
_FIRST_LINE_ANCHOR = b'"l00001"'
_UNFINISHED_END = re.compile(r"(?:[-+*/%<=!&|^?:,(~]|\b(?:(?:el)?if(?:n?def)?|defined|include))$")
"""An operator or keyword at the end of a directive, which needs an operand after it."""
_NUMBER = re.compile(r"\.?\b\d(?:[eEpP][+-]|[\w.'])*+")
_PUNCTUATOR = re.compile(r'[^\w\s$"]')
_IDENTIFIER = re.compile(r"\b[^\W\d]\w*")
_BREAK_IN_TOKEN = "\0"
"""In masked code, this replaces a line feed inside a comment or a literal."""


def restore_dropped_lines(shown: list[ListingLine], version: tuple[int, ...]) -> str:
    """Return the source code, with each line at its own number, or raise `UnclearListingError`.

    `version` is that of the Doxygen that wrote the listing, and is empty if it is not known.
    """
    if not shown:
        return ""
    lines, gaps = _find_gaps(shown, version)
    texts = [line.text for line in lines]
    lexed = _LexedLines(lines, texts, list(gaps))
    for position, gap in gaps.items():
        parts = lexed.split_line_above_gap(position, gap)
        if len(parts) > gap.size + 1 and position < len(lines) - 1:
            cause = "more is joined to it than was dropped below it"
            raise UnclearListingError(lines[position].number, cause)
        # The lines of a comment inside a macro must not end the macro.
        filler = "\\" if parts[-1].endswith("\\") else ""
        texts[position] = "\n".join(parts + [filler] * (gap.size + 1 - len(parts)))
    text = "\n" * (lines[0].number - 1) + "\n".join([*texts, ""])
    return _BLANK_LINES_IN_A_MACRO.sub(lambda found: found[0].replace("\n", "\\\n"), text)


def is_clang_assisted(body: bytes, lines: list[ListingLine]) -> bool:
    """Whether a listing was written under CLANG_ASSISTED_PARSING.

    Such a listing drops no lines. It colours each `#` apart from its keyword, and gives no anchor
    to the later lines of a token that spans several.
    """
    if not lines or lines[-1].number != len(lines):
        return False
    if _HASH_IN_ITS_OWN_SPAN.search(body):
        return True
    return _LINE_WITHOUT_ANCHOR in body and _FIRST_LINE_ANCHOR in body


def restore_continuations(shown: list[ListingLine]) -> list[ListingLine]:
    """Put the backslashes back into a clang-assisted listing, or raise `UnclearListingError`."""
    codes, starts_in_token = _mask_lines(shown)
    for line, code, is_in_token in zip(shown, codes, starts_in_token, strict=True):
        if is_in_token and not line.markup.startswith(_PREPROCESSOR_SPAN):
            _require_intact_spaces(line, code)
    # A punctuator right after a backslash loses only the one space after it, which tags still show.
    lines = [
        replace(line, text=line.spaced_text()) if is_in_token else line
        for line, is_in_token in zip(shown, starts_in_token, strict=True)
    ]
    first = 0
    while first < len(lines):
        last = first
        if _DIRECTIVE_AT_LINE_START.match(codes[first]):
            last = _last_line_of_directive(lines, codes, starts_in_token, first)
        for position in range(first, last):
            if not starts_in_token[position + 1]:
                lines[position] = replace(lines[position], text=lines[position].text + " \\")
        first = last + 1
    return lines


# Gaps: where lines were dropped, and what that did to the comments and strings around them.


class _Gap(NamedTuple):
    """The lines that are missing below a line.

    The last line always has a gap, of size 0: no number shows whether lines are missing there.
    """

    size: int
    is_joined: bool | None
    """Whether the line above ends in code from the gap, or None if the markup does not tell."""


def _find_gaps(
    shown: list[ListingLine], version: tuple[int, ...]
) -> tuple[list[ListingLine], dict[int, _Gap]]:
    """Find the gaps in the line numbers, and make the repairs for which the markup is enough.

    Return the repaired lines, and each gap by the position of the line above it.
    """
    numbers = [line.number for line in shown]
    after_gaps = [n for n in range(1, len(shown)) if numbers[n] - numbers[n - 1] > 1]
    lines: list[ListingLine] = []
    gaps = {}
    for start, end in pairwise([0, *after_gaps, len(shown)]):
        stretch = shown[start:end]
        above = stretch.pop()
        below = shown[end] if end < len(shown) else None
        for number, text in enumerate(_split_by_markup(above), above.number):
            stretch.append(ListingLine(number, text, above.markup))
        if version >= _FIRST_DOXYGEN_TO_HIDE_COMMENTS and stretch[0].number > 1:
            first = next((n for n, line in enumerate(stretch) if line.text.strip()), 0)
            if _is_tail_of_comment(stretch[first]):
                stretch[first] = replace(stretch[first], text=f"/* {stretch[first].text}")
        lines += stretch
        size = max(below.number - lines[-1].number - 1, 0) if below else 0
        gaps[len(lines) - 1] = _Gap(size, _is_joined_by_markup(above, below, version))
    return lines, gaps


def _is_tail_of_comment(line: ListingLine) -> bool:
    """Whether a line below a gap is coloured as a comment, but does not open one.

    From 1.13, Doxygen at times stops hiding a comment half way through.
    """
    if not line.markup.startswith('<span class="comment">'):
        return False
    text = line.runs()[0].text.lstrip()
    return bool(text) and not text.startswith(("//", "/*"))


class _LexedLines:
    """A listing's lines as one text, lexed so that each comment ends where it did in the source.

    Lexing raises `UnclearListingError` if a gap may have taken part of a comment or a string.
    """

    def __init__(self, lines: list[ListingLine], texts: list[str], above_gaps: list[int]) -> None:
        """`texts` has the text of each line, and `above_gaps` the positions of those above gaps."""
        self._lines = lines
        self._text = "\n".join(["", *texts, ""])
        self._line_ends = list(accumulate([len(text) + 1 for text in texts]))
        """The offset of the line feed after each line."""
        self._gap_offsets = [self._line_ends[position] for position in above_gaps]
        self._comment_start_by_end: dict[int, int] = {}
        """The offsets of each comment that runs to the end of a line."""
        self._comments_with_gaps = 0
        self._code = self._mask_text()
        stray_end = self._code.find("*/")
        if stray_end >= 0 and len(above_gaps) > 1:
            gap = max(self._gaps_between(0, stray_end), default=0)
            raise self._unclear_error(gap + 1, "the start of a comment was dropped")

    def split_line_above_gap(self, position: int, gap: _Gap) -> list[str]:
        """Return the source lines that were joined to make the line at `position`."""
        line, end = self._lines[position], self._line_ends[position]
        start = end - len(line.text)
        comment = self._text[self._comment_start_by_end.get(end, end) : end]
        is_joined = False if line.text.endswith("\\") else gap.is_joined
        cuts = _LineAboveGap(self._code, start, end, line.number, is_joined).find_cuts(comment)
        parts = [self._text[left:right] for left, right in pairwise([start, *cuts, end])]
        if comment.startswith("/*"):  # The comment's own end was dropped.
            parts[-1] += " */"
        return parts

    def _mask_text(self) -> str:
        """Return the text at the same length, with spaces for comments and quotes for literals.

        A line feed remains only where a logical line ends.
        """
        text, offset = self._text, 0
        parts: list[str] = []
        while found := COMMENT_OR_LITERAL.search(text, offset):
            start, end = found.span()
            token = found[0]
            if token.startswith("//"):
                self._comment_start_by_end[end] = start
            elif token.startswith("/*"):
                if "\n" in token and (gaps := self._gaps_between(start, end)):
                    end = self._comment_end(start, end, gaps)
            elif found["fence"] is not None:
                if self._gaps_between(start, end):
                    raise self._unclear_error(start, "lines were dropped inside a raw string")
            elif (
                text.startswith("\n", end)
                and _UNTERMINATED_STRING.fullmatch(token)
                and self._comments_with_gaps
            ):
                raise self._unclear_error(start, "the end of a string was dropped")
            filler = " " if token[0] == "/" else '"'
            parts += [text[offset:start], filler * (end - start)]
            offset = end
        return ("".join(parts) + text[offset:]).replace("\\\n", "  ")

    def _comment_end(self, start: int, end: int, gaps: list[int]) -> int:
        """Return the offset at which a block comment with `gaps` in it really ends.

        That is either `end`, where the lexer ended it, or the first gap, if its `*/` was dropped:

            /*/////////         /* Not used:
              Copyright         /// Why.
            /////////*/         */

        Each of these loses the line that starts with slashes. Only what follows tells them apart:

        1. If an include guard follows the gap, or text that Doxygen colours as code, the comment
           ended in the gap.
        2. If the text below the gap would have a stray `*/` when read as code, or is all comments
           either way, the comment ends where it is shown to.
        3. If no `*/` that is shown can be the comment's own, it ended in a gap. The first gap will
           do, unless there is code between that and a later one.

        Anything else is unclear.
        """
        text, first_gap = self._text, gaps[0]
        self._comments_with_gaps += 1
        if self._comments_with_gaps > _MAX_COMMENTS_WITH_GAPS:
            raise self._unclear_error(first_gap, "too many comments have lost lines")
        if not (_INCLUDE_GUARD.match(text, first_gap) or self._is_coloured_as_code(first_gap, end)):
            has_end = end < len(text)
            as_code = COMMENT_OR_LITERAL.sub(_collapse_token, text[first_gap : end + 1])
            is_same_either_way = len(gaps) == 1 and not as_code.strip() and text[end - 3] != "/"
            if has_end and (is_same_either_way or _STRAY_COMMENT_END.search(as_code)):
                return end
            # A banner of slashes ends in a line of slashes, and holds no other comment.
            if text.startswith("/*//", start):
                next_comment = text.find("/*", first_gap, end)
                if next_comment >= 0:
                    gaps = self._gaps_between(start, next_comment)
                    has_end = False
                else:
                    gaps = self._gaps_between(start, min(end, len(text) - 1))
            if has_end or not _NO_CODE.fullmatch(text, first_gap, max(gaps, default=first_gap)):
                cause = "a comment may end in the lines dropped below it"
                raise self._unclear_error(first_gap, cause)
        self._comment_start_by_end[first_gap] = start
        return first_gap

    def _gaps_between(self, start: int, end: int) -> list[int]:
        """Return the offsets of the gaps from `start` up to, but not including, `end`."""
        offsets = self._gap_offsets
        return offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]

    def _is_coloured_as_code(self, start: int, end: int) -> bool:
        """Whether Doxygen colours the first line with text between two offsets as code."""
        for position in range(self._position_at(start + 1), self._position_at(end)):
            line = self._lines[position]
            if line.text.strip():
                styles = {run.style for run in line.runs()}
                return bool(styles - {"", "comment", "stringliteral"})
        return False

    def _position_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset)

    def _unclear_error(self, offset: int, cause: str) -> UnclearListingError:
        return UnclearListingError(self._lines[self._position_at(offset)].number, cause)


def _collapse_token(found: re.Match[str]) -> str:
    """Return a space for a comment, and an empty string literal for any literal."""
    return " " if found[0].startswith("/") else '""'


# Joined lines: finding the code that Doxygen has appended to the line above a gap.


def _split_by_markup(line: ListingLine) -> list[str]:
    """Split the line above a gap into source lines, as far as its markup shows where they meet.

    From Doxygen 1.9.8, the code after a dropped comment may stand after the line's end tag.
    From 1.13, the span of a `//` comment or a directive ends where its source line did.
    """
    if parts := line.split_at_end_tag():
        return parts
    if "//" not in line.text and f"</span>{_PREPROCESSOR_SPAN}" not in line.markup:
        return [line.text]
    runs = [run for run in line.runs() if run.text]
    if not runs:
        return [line.text]
    parts = [runs[0].text]
    for left, right in pairwise(runs):
        if _is_line_break_between(left, right):
            parts.append("")
        parts[-1] += right.text
    if len(parts) == 1:
        return [line.text]
    return [part for part in parts if part.strip()]


def _is_line_break_between(left: Run, right: Run) -> bool:
    """Whether two adjacent runs come from different source lines."""
    if left.style == "comment":
        return left.text.startswith("//") and "*/" not in left.text
    if left.style != "preprocessor" or right.style != "preprocessor":
        return False
    if left.text[-1].isspace():  # A comment that was dropped within the directive left this space.
        return False
    return right.text[0].isspace() and bool(right.text.strip(" \\"))


def _is_joined_by_markup(
    line: ListingLine, below: ListingLine | None, version: tuple[int, ...]
) -> bool | None:
    """Whether code is joined to the `//` comment or directive that ends the line above a gap.

    `below` is the first line after the gap. Return None if the markup does not tell.
    """
    if version >= _FIRST_DOXYGEN_TO_HIDE_COMMENTS:
        if "//" in line.text or "preprocessor" in line.markup:
            # Joined code would have a span of its own.
            styles = [run.style for run in line.runs() if run.text.strip()]
            if styles == ["preprocessor"] or (styles and styles[-1] == "comment"):
                return False
        return None
    if version >= _FIRST_DOXYGEN_TO_END_THE_LINE:
        return None if line.split_at_end_tag() else False

    ends_in_comment = line.markup.rpartition('<span class="')[2].startswith("comment")
    if not (version and below and ends_in_comment):
        return None
    # A comment that runs right up to the dropped lines is closed after them, by an empty span.
    # Without that span, something else came between the comment and the end of the gap.
    first = next(iter(below.runs()), None)
    if first is None or first.style != "comment":
        return True
    if not first.text:
        return False if below.number == line.number + 2 else None
    return True if first.text.startswith("/") else None


class _LineAboveGap(NamedTuple):
    """A line to which code from the gap below it may be joined. The line is `code[start:end]`."""

    code: str
    """The whole listing, with spaces for comments and quotes for literals."""
    start: int
    end: int
    number: int
    is_joined: bool | None
    """Whether the markup shows a join, or None if it does not tell."""

    def find_cuts(self, comment: str) -> list[int]:
        """Return the offsets at which source lines meet, or raise `UnclearListingError`.

        `comment` is the comment that runs to the end of the line, if any. A line is cut after a
        backslash, before a directive, and after a directive that has more behind it. Plain code
        that is joined to plain code needs no cut, since it means the same.
        """
        code, start, end = self.code, self.start, self.end
        if comment and self._comment_may_hide_code(comment):
            raise self._unclear_error("comment")
        cuts = {found.end() for found in _BACKSLASH_IN_MID_LINE.finditer(code, start, end)}
        # A directive may have begun on an earlier line. But if it also goes on below this one, look
        # back only so far: or else each gap in a long macro would have all of it read again.
        earliest = 0 if code[end] == "\n" else max(start - _MAX_LOOK_BACK, 0)
        previous_line_end = code.rfind("\n", earliest, start)
        offset = previous_line_end + 1 if previous_line_end >= 0 else end
        while directive := _DIRECTIVE_ANYWHERE.search(code, offset, end):
            if code[offset : directive.start()].strip(" \t\f\v\ufeff"):
                cuts.add(directive.start())
            offset = self._end_of_directive(directive)
            rest = code[offset:end].strip()
            if _WORD.fullmatch(rest):  # An enumerator, or the label of an old `#endif GUARD`.
                raise self._unclear_error("directive")
            if rest:
                cuts.add(offset)
        return sorted(cut for cut in cuts if cut > start)

    def _comment_may_hide_code(self, comment: str) -> bool:
        """Whether code may be joined to the comment that ends the line.

        Comments often quote code. So if the markup does not tell, only code after a full stop is
        suspect. If the markup shows a join, what is joined may be just another comment, so the
        text must still end like code.
        """
        tail = comment[-_MAX_LOOK_BACK:].rstrip()
        if comment.startswith("//") and not self.is_joined:
            return self.is_joined is None and bool(_SENTENCE_THEN_CODE.search(tail))
        if _STATEMENT_END.search(tail) or _DIRECTIVE_ANYWHERE.search(tail):
            return True
        # The last item of a list, such as an enumerator, has no punctuation after it.
        before = self.code[max(self.end - _MAX_LOOK_BACK, 0) : self.end].rstrip()
        return before.endswith((",", "{")) and bool(_CLOSING_BRACE.match(self.code, self.end))

    def _end_of_directive(self, directive: re.Match[str]) -> int:
        """Return the offset at which a directive in this line ends, by its keyword's grammar."""
        code, keyword = self.code, directive[1]
        start, end = directive.end(), self.end
        pattern = _FIXED_OPERANDS.get(keyword)
        if pattern and (operand := pattern.match(code, start, end)):
            return operand.end()
        if keyword in ("if", "elif"):
            return _end_of_expression(code, start, end)

        # The body is free text, which ends at the next directive or at the end of the line.
        parameters: set[str] = set()
        if keyword == "define" and (head := _MACRO_HEAD_AFTER_DEFINE.match(code, start, end)):
            parameters = {"__VA_ARGS__", *_WORD.findall(head[1] or "")}
            start = head.end()
        if keyword not in ("error", "warning"):
            for other in _DIRECTIVE_ANYWHERE.finditer(code, start, end):
                # In a macro, `#line` may stringify a parameter, and `##line` pastes tokens.
                if other[1] not in parameters and code[other.start() - 1] != "#":
                    end = other.start()
                    break
        may_be_joined = end < self.end or self.is_joined is not False
        if may_be_joined and _may_end_in_declaration(code[start:end].rstrip(), parameters, code):
            raise self._unclear_error("directive")
        return end

    def _unclear_error(self, joined_to: str) -> UnclearListingError:
        cause = f"code from a dropped line may be joined to its {joined_to}"
        return UnclearListingError(self.number, cause)


def _end_of_expression(code: str, start: int, end: int) -> int:
    """Return the offset at which the condition of an `#if` ends, searching from `start` to `end`.

    It ends where no operator follows an operand: before the `int` of `#if A && B int n;`.
    """
    depth, wants_operand = 0, True
    for token in _TOKEN.finditer(code, start, end):
        text = token[0]
        if text == "(":
            depth += 1
        elif text == ")":
            depth -= 1
        if depth or text == ")":
            wants_operand = False
        elif text[0] in "-+*/%<>=!&|^?," or text in (":", "and", "or", "bitand", "bitor", "xor"):
            wants_operand = True
        elif wants_operand:
            wants_operand = text in ("defined", "not", "~", "compl")
        else:
            return token.start()
    return end


def _may_end_in_declaration(body: str, parameters: set[str], code: str) -> bool:
    """Whether the end of a macro's `body` could as well be a declaration that follows the macro.

    `parameters` are the macro's, and `code` is the whole masked listing.
    """
    if not _STATEMENT_END.search(body[-200:]):
        return False
    # Whatever uses a parameter belongs to the macro, up to the end of the brackets around it.
    # Only the tokens after that may have been joined.
    depth, uses_parameter = 0, False
    tail: list[str] = []
    for token in _TOKEN.findall(body):
        if token in ("(", "{"):
            depth += 1
        elif token in (")", "}"):
            depth -= 1
        if depth < 0:
            depth, tail = 0, []
        elif token in parameters:
            uses_parameter, tail = True, []
        elif depth == 0 or tail or not uses_parameter:
            tail.append(token)
    declaration = _TYPE_AND_NAME if uses_parameter else _WORD
    if not declaration.search(" ".join(tail)) or tail[0] == "do":
        return False
    # `#define BEGIN namespace lib {` is whole if the file's own braces match without it.
    return not (body.endswith("{") and _has_matching_braces(code))


@lru_cache(1)
def _has_matching_braces(code: str) -> bool:
    """Whether masked code has as many opening braces as closing ones, outside its directives."""
    outside = _DIRECTIVE_LINE.sub("", code)
    return outside.count("{") == outside.count("}")


# Continuations: finding the lines of each directive in a clang-assisted listing. The lists `codes`
# and `starts_in_token` are those that `_mask_lines` returns, and run parallel to `lines`.


class _LineKind(Enum):
    """What the colouring says about a line below a directive."""

    NEW_DIRECTIVE = auto()
    CONTINUATION = auto()
    CODE = auto()
    AMBIGUOUS = auto()
    """The line has only keywords, literals, macro names and comments, which look the same inside
    a directive and outside."""


def _mask_lines(lines: list[ListingLine]) -> tuple[list[str], list[bool]]:
    """Return each line with spaces for comments and quotes for literals, and a flag for each.

    The flag is true if the line starts inside a token, such as a comment, that began further up.
    """
    masked = COMMENT_OR_LITERAL.sub(_mask_token, "\n".join(line.text for line in lines))
    parts = re.split(f"([\n{_BREAK_IN_TOKEN}])", masked)
    codes, breaks = parts[::2], parts[1::2]
    ends_in_token = [
        line_break == _BREAK_IN_TOKEN or code.endswith("\\")
        for code, line_break in zip(codes, breaks, strict=False)
    ]
    return codes, [False, *ends_in_token]


def _mask_token(found: re.Match[str]) -> str:
    filler = " " if found[0].startswith("/") else '"'
    return blanked(found[0]).replace(" ", filler).replace("\n", _BREAK_IN_TOKEN)


def _require_intact_spaces(line: ListingLine, code: str) -> None:
    """Raise `UnclearListingError` if a line that starts inside a token may have lost its spaces.

    After a token of several lines, Doxygen miscounts: `*/ Size size;` becomes `*/Sizesize;`.
    """
    after_token = code.lstrip(' "')
    token = line.text[: len(code) - len(after_token)]
    if _IDENTIFIER.search(after_token) and not token.endswith(("*/ ", '" ')):
        raise UnclearListingError(line.number, "the spaces between its words are lost")


def _last_line_of_directive(
    lines: list[ListingLine], codes: list[str], starts_in_token: list[bool], first: int
) -> int:
    """Return the position of the last line of the directive that starts at position `first`."""
    parameters = _macro_parameters(codes, first)
    last, end = first, first + 1
    while end < len(lines):
        kind = _line_kind(lines[end], codes[end], parameters)
        if kind is _LineKind.CONTINUATION or (last == end - 1 and starts_in_token[end]):
            last = end
        elif kind is not _LineKind.AMBIGUOUS:
            break
        end += 1
    return _extend_over_ambiguous_lines(lines, codes, first, last, end)


def _extend_over_ambiguous_lines(
    lines: list[ListingLine], codes: list[str], first: int, last: int, end: int
) -> int:
    r"""Return the position of a directive's last line, or raise `UnclearListingError`.

    The lines from `first` to `last` surely belong to the directive, and the line at `end` does not.
    The colouring leaves open those in between, such as the second line here:

        #define GREETING \
            "hello"
    """
    # Doxygen moves up a token that directly follows a backslash, so a continued line is indented.
    indented = takewhile(lambda n: _is_indented(lines[n]), range(last + 1, end))
    candidates = [n for n in indented if codes[n].strip()]
    directive = " ".join(codes[first : last + 1]).rstrip()
    match = _DIRECTIVE_AT_LINE_START.match(directive)
    keyword = match[1] if match else None
    if keyword in ("include", "import") and directive.endswith(keyword) and last + 1 < len(lines):
        return last + 1
    if not candidates:
        return last
    lacks_operand = bool(_UNFINISHED_END.search(directive[-20:]))
    if keyword not in ("define", "pragma", "error", "warning"):
        return candidates[0] if lacks_operand else last

    # The candidates belong to the directive if it needs more, and no code goes on right below them.
    empty_macro = _MACRO_HEAD_AT_LINE_START.fullmatch(directive)
    words_above = codes[first - 1].split() if first else []
    is_include_guard = empty_macro and words_above and words_above[-1] == empty_macro[1]
    below = candidates[-1] + 1
    code_below = codes[below] if below < len(codes) else ""
    are_strings = all(not codes[n].strip(' "') for n in candidates)
    is_set_apart = are_strings or "#" in code_below or not (code_below.strip() or is_include_guard)
    takes_strings = directive.endswith('"') or keyword != "define"
    if is_set_apart and (empty_macro or lacks_operand or (are_strings and takes_strings)):
        return candidates[-1]
    cause = "it may or may not continue the macro above"
    raise UnclearListingError(lines[candidates[0]].number, cause)


def _macro_parameters(codes: list[str], first: int) -> list[str]:
    """Return the parameters of the macro that is defined at position `first`, if one is."""
    head = _MACRO_HEAD_AT_LINE_START.match(" ".join(codes[first : first + 20]))
    return _IDENTIFIER.findall(head[2] or "") if head else []


def _line_kind(line: ListingLine, code: str, parameters: list[str]) -> _LineKind:
    """Classify a line below a directive. In a macro, `#name` stringifies one of `parameters`."""
    directive = _DIRECTIVE_AT_LINE_START.match(code)
    if directive and directive[1] not in parameters:
        return _LineKind.NEW_DIRECTIVE
    if _PREPROCESSOR_SPAN in line.markup:
        return _LineKind.CONTINUATION
    return _LineKind.CODE if _PUNCTUATOR.search(_NUMBER.sub("", code)) else _LineKind.AMBIGUOUS


def _is_indented(line: ListingLine) -> bool:
    return line.text.startswith(" ") and not line.text.isspace()
