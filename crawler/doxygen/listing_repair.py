"""Restores a listing's code where Doxygen's settings have altered it. See docs/graph.md."""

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

# Finds the code that Doxygen joins to the line above when it drops a comment.
#
# #define SIZE 4                  is shown as     #define SIZE 4 int count;
# /** How many. */ int count;

FIRST_TO_HIDE_COMMENTS = (1, 13)
"""Earlier Doxygens skip a comment's text. Later ones colour it, and then hide what they wrote."""
_FIRST_TO_END_THE_LINE = (1, 9, 8)
"""From here to 1.12, a line ends before a dropped comment, so that nothing is joined to it."""
_LONGEST_LOOK_BACK = 500
_DIRECTIVE = re.compile(
    r"#\s*+(include(?:_next)?|import|(?:el)?if(?:n?def)?|else|endif|define|undef|pragma|error"
    r"|warning|line)\b"
)
_HEADER = re.compile(r'\s*+(?:"++|<[^>]*+>|\w++(?:\s*+\([^()]*+\))?)')
_OPERANDS = {
    **dict.fromkeys(["include", "include_next", "import"], _HEADER),
    **dict.fromkeys(["ifdef", "ifndef", "elifdef", "elifndef", "undef"], re.compile(r"\s*+\w++")),
    **dict.fromkeys(["else", "endif"], re.compile("")),
    "pragma": re.compile(r"\s*+once\b"),
}
_DIRECTIVE_LINE = re.compile(r"\n[ \t]*+#[^\n]*+")
_BACKSLASH = re.compile(r"\\(?= )")
_TOKEN = re.compile(r"""[\w']++|"++|[-+*/%<>=!&|^?,]++|::|[^\s\\]""")
_MACRO_HEAD = re.compile(r"\s*+\w++(?:\(([^()]*+)\))?")
_WORD = re.compile(r"\w+")
_TYPE_AND_NAME = re.compile(r"\b(?!public|private|protected|const\b)\w++ (?:[*&]++ )?(?!const\b)\w")
_STATEMENT_END = re.compile(r'(?:[;{}]|\btemplate\s*<.*>|[\w)"]\s*,)$')
_SENTENCE_THEN_CODE = re.compile(rf"\w\w\. +(?:{_DIRECTIVE.pattern}|[^.]*[;}}]$)")
_LIST_END = re.compile(r"\s*+}")


def split_by_markup(line: ListingLine) -> list[str]:
    """The source lines in a line, as far as its markup parts them.

    From Doxygen 1.9.8, the code after a dropped comment may stand behind the line's end tag.
    From 1.13, the span of a `//` comment or a directive ends where its line did.
    """
    if parts := line.split_at_end_tag():
        return parts
    if "//" not in line.text and '</span><span class="preprocessor">' not in line.markup:
        return [line.text]
    runs = [run for run in line.runs() if run.text]
    parts = [run.text for run in runs[:1]]
    for above, below in pairwise(runs):
        if _is_seam(above, below):
            parts.append("")
        parts[-1] += below.text
    return [part for part in parts if part.strip()] if len(parts) > 1 else [line.text]


def _is_seam(above: Run, below: Run) -> bool:
    if above.style == "comment":
        return above.text.startswith("//") and "*/" not in above.text
    # A comment that was dropped from within the directive has left a space before it.
    return above.style == below.style == "preprocessor" and (
        not above.text[-1].isspace() and below.text[0].isspace() and bool(below.text.strip(" \\"))
    )


def is_joined_by_markup(
    line: ListingLine, below: ListingLine | None, version: tuple[int, ...]
) -> bool | None:
    """Whether a `//` comment or directive that ends `line` has taken in code, if markup tells."""
    if version >= FIRST_TO_HIDE_COMMENTS and ("//" in line.text or "preprocessor" in line.markup):
        styles = [run.style for run in line.runs() if run.text.strip()]
        return False if styles == ["preprocessor"] or styles[-1:] == ["comment"] else None
    if _FIRST_TO_END_THE_LINE <= version < FIRST_TO_HIDE_COMMENTS:
        return None if line.split_at_end_tag() else False
    ends_in_comment = line.markup.rpartition('<span class="')[2].startswith("comment")
    if not (below and ends_in_comment and () < version < _FIRST_TO_END_THE_LINE):
        return None
    # A comment that runs right up to the dropped lines is closed after them, by an empty span.
    first = next(iter(below.runs()), None)
    if first and first.style == "comment" and not first.text:
        return False if below.number == line.number + 2 else None
    return None if first and first.style == "comment" and first.text[0] != "/" else True


class LineBeforeGap(NamedTuple):
    """A line to which others may be joined. It is `code[start:end]`."""

    code: str
    """The whole text, with spaces for comments and quotes for literals."""
    start: int
    end: int
    number: int
    is_joined: bool | None

    def cuts(self, comment: str) -> list[int]:
        """The offsets at which its source lines meet. `comment` is the one that runs to its end."""
        code, start, end = self.code, self.start, self.end
        if comment and self._may_hide_code(comment):
            raise self._unclear("comment")
        cuts = {found.end() for found in _BACKSLASH.finditer(code, start, end)}
        # Deep inside a long macro, each gap would have the whole of it read again.
        earliest = 0 if code[end] == "\n" else max(start - _LONGEST_LOOK_BACK, 0)
        position = code.rfind("\n", earliest, start) + 1 or end
        while directive := _DIRECTIVE.search(code, position, end):
            if code[position : directive.start()].strip(" \t\f\v\ufeff"):
                cuts.add(directive.start())
            position = self._end_of(directive)
            rest = code[position:end].strip()
            if _WORD.fullmatch(rest):  # An enumerator, or the label of an old `#endif GUARD`.
                raise self._unclear("directive")
            if rest:
                cuts.add(position)
        return sorted(cut for cut in cuts if cut > start)

    def _may_hide_code(self, comment: str) -> bool:
        """Whether code may be joined to the comment that ends the line.

        Comments often show code, so without a sign in the markup that takes a full stop before it.
        Even with such a sign, what is joined may be only a remark.
        """
        ending = comment[-_LONGEST_LOOK_BACK:].rstrip()
        if comment.startswith("//") and not self.is_joined:
            return self.is_joined is None and bool(_SENTENCE_THEN_CODE.search(ending))
        if _STATEMENT_END.search(ending) or _DIRECTIVE.search(ending):
            return True
        # The last item of a list, such as an enumerator, has no sign after it.
        before = self.code[max(self.end - _LONGEST_LOOK_BACK, 0) : self.end].rstrip()
        return before.endswith((",", "{")) and bool(_LIST_END.match(self.code, self.end))

    def _end_of(self, directive: re.Match[str]) -> int:
        code, keyword, start, end = self.code, directive[1], directive.end(), self.end
        if keyword in _OPERANDS and (operand := _OPERANDS[keyword].match(code, start, end)):
            return operand.end()
        if keyword in ("if", "elif"):
            return _end_of_expression(code, start, end)
        parameters: set[str] = set()
        if keyword == "define" and (head := _MACRO_HEAD.match(code, start, end)):
            parameters, start = {"__VA_ARGS__", *_WORD.findall(head[1] or "")}, head.end()
        if keyword not in ("error", "warning"):
            others = _DIRECTIVE.finditer(code, start, end)
            starts = (o.start() for o in others if o[1] not in parameters)
            end = next((offset for offset in starts if code[offset - 1] != "#"), end)
        may_be_joined = end < self.end or self.is_joined is not False
        if may_be_joined and _may_end_in_code(code[start:end].rstrip(), parameters, code):
            raise self._unclear("directive")
        return end

    def _unclear(self, ending: str) -> UnclearListingError:
        cause = f"code from a dropped line may be joined to its {ending}"
        return UnclearListingError(self.number, cause)


def _end_of_expression(code: str, start: int, end: int) -> int:
    """In `#if A && B int n;`, it ends where no operator follows an operand."""
    depth, wants_operand = 0, True
    for token in _TOKEN.finditer(code, start, end):
        text = token[0]
        depth += (text == "(") - (text == ")")
        if depth or text == ")":
            wants_operand = False
        elif text[0] in "-+*/%<>=!&|^?," or text in (":", "and", "or", "bitand", "bitor", "xor"):
            wants_operand = True
        elif wants_operand:
            wants_operand = text in ("defined", "not", "~", "compl")
        else:
            return token.start()
    return end


def _may_end_in_code(body: str, parameters: set[str], code: str) -> bool:
    """Whether the end of a macro's body could as well be a declaration that follows the macro."""
    if not _STATEMENT_END.search(body[-200:]):
        return False
    # What uses a parameter is the macro's, up to the end of the brackets around it.
    depth, uses_parameter = 0, False
    rest: list[str] = []
    for token in _TOKEN.findall(body):
        depth += (token in "({") - (token in ")}")
        if token in parameters or depth < 0:
            depth, uses_parameter, rest = max(depth, 0), uses_parameter or depth >= 0, []
        elif depth == 0 or rest or not uses_parameter:
            rest.append(token)
    is_declaration = (_TYPE_AND_NAME if uses_parameter else _WORD).search(" ".join(rest))
    if not is_declaration or rest[0] == "do":
        return False
    # `#define BEGIN namespace lib {` is whole if the file's own braces match without it.
    return not (body.endswith("{") and _has_matching_braces(code))


@lru_cache(1)
def _has_matching_braces(code: str) -> bool:
    outside = _DIRECTIVE_LINE.sub("", code)
    return outside.count("{") == outside.count("}")


# Undoes the harm of STRIP_CODE_COMMENTS, which drops documentation comments from a listing.
#
# A gap in the line numbers shows where it struck. It drops such lines even inside a plain comment
# or a raw string, and it joins the code after a dropped comment to the line above.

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


# Undoes the harm of CLANG_ASSISTED_PARSING, under which a listing shows tokens only.
#
# The backslashes that continue a directive are no tokens. But each sign in a directive is marked as
# the preprocessor's, as are most names, and that shows which lines belong to it.

_LONE_HASH = re.compile(rb'preprocessor"?>#</span> *<(?:span|a) class=(?!"?comment)')
_LINE_WITHOUT_ANCHOR = b'<div class="line"><span class="lineno">'
_CLANG_DIRECTIVE = re.compile(
    r"\s*+#\s*+(?:(include(?:_next)?|import|(?:el)?if(?:n?def)?|else|endif|define|undef|pragma"
    r"|error|warning|line)\b|$)"
)
_FUNCTION_MACRO_HEAD = re.compile(r"\s*+#\s*+define\s++(\w++)(?:\(([^()]*+)\))?")
_UNFINISHED = re.compile(r"(?:[-+*/%<=!&|^?:,(~]|\b(?:(?:el)?if(?:n?def)?|defined|include))$")
_NUMBER = re.compile(r"\.?\b\d(?:[eEpP][+-]|[\w.'])*+")
_SIGN = re.compile(r'[^\w\s$"]')
_NAME = re.compile(r"\b[^\W\d]\w*")
_PREPROCESSORS = '<span class="preprocessor">'
_INSIDE = "\0"
"""Stands for a line feed inside a comment or a literal."""


class _Kind(Enum):
    """What a line's markup says of it."""

    DIRECTIVE = auto()
    CONTINUATION = auto()
    CODE = auto()
    EITHER = auto()
    """It has nothing but keywords, literals, macro names and comments."""


def is_written_by_clang(body: bytes, lines: list[ListingLine]) -> bool:
    """It drops no lines, marks each `#` by itself, and gives no anchor to a token's later lines."""
    if not lines or lines[-1].number != len(lines):
        return False
    return bool(_LONE_HASH.search(body)) or (_LINE_WITHOUT_ANCHOR in body and b'"l00001"' in body)


def with_continuations(lines: list[ListingLine]) -> list[ListingLine]:
    """The lines with their backslashes back. Raises `UnclearListingError`."""
    codes, is_carried = _masked(lines)
    for line, code, carried in zip(lines, codes, is_carried, strict=True):
        if carried and not line.markup.startswith(_PREPROCESSORS):
            _check_spaces(line, code)
    # A sign right after a backslash loses only the one space after it.
    lines = [
        replace(line, text=line.spaced_text()) if carried else line
        for line, carried in zip(lines, is_carried, strict=True)
    ]
    first = 0
    while first < len(lines):
        last = first
        if _CLANG_DIRECTIVE.match(codes[first]):
            last = _last_line(lines, codes, is_carried, first)
        for position in range(first, last):
            if not is_carried[position + 1]:
                lines[position] = replace(lines[position], text=lines[position].text + " \\")
        first = last + 1
    return lines


def _masked(lines: list[ListingLine]) -> tuple[list[str], list[bool]]:
    """Each line without comments and literals, and whether a token carries on into it."""
    masked = COMMENT_OR_LITERAL.sub(_mask, "\n".join(line.text for line in lines))
    parts = re.split(f"([\n{_INSIDE}])", masked)
    codes, breaks = parts[::2], parts[1::2]
    is_carried = [
        end == _INSIDE or code.endswith("\\") for code, end in zip(codes, breaks, strict=False)
    ]
    return codes, [False, *is_carried]


def _mask(found: re.Match[str]) -> str:
    filler = " " if found[0].startswith("/") else '"'
    return blanked(found[0]).replace(" ", filler).replace("\n", _INSIDE)


def _check_spaces(line: ListingLine, code: str) -> None:
    """After a token of several lines, Doxygen miscounts: `*/ Size size;` becomes `*/Sizesize;`."""
    rest = code.lstrip(' "')
    token = line.text[: len(code) - len(rest)]
    if _NAME.search(rest) and not token.endswith(("*/ ", '" ')):
        raise UnclearListingError(line.number, "the spaces between its words are lost")


def _last_line(
    lines: list[ListingLine], codes: list[str], is_carried: list[bool], first: int
) -> int:
    """The last line of the directive that starts in line `first`."""
    last, end, parameters = first, first + 1, _parameters(codes, first)
    while end < len(lines):
        kind = _kind(lines[end], codes[end], parameters)
        if kind is _Kind.CONTINUATION or (last == end - 1 and is_carried[end]):
            last = end
        elif kind is not _Kind.EITHER:
            break
        end += 1
    return _with_unmarked_lines(lines, codes, first, last, end)


def _with_unmarked_lines(
    lines: list[ListingLine], codes: list[str], first: int, last: int, end: int
) -> int:
    """The directive's last line, where those between `last` and `end` are of either kind.

        #define GREETING \\
            "hello"
    """
    # Doxygen moves a token that directly follows a backslash up, so a continued line is indented.
    indented = takewhile(lambda n: _is_indented(lines[n]), range(last + 1, end))
    run = [n for n in indented if codes[n].strip()]
    directive = " ".join(codes[first : last + 1]).rstrip()
    keyword = found[1] if (found := _CLANG_DIRECTIVE.match(directive)) else None
    if keyword in ("include", "import") and directive.endswith(keyword) and last + 1 < len(lines):
        return last + 1
    if not run:
        return last
    is_unfinished = bool(_UNFINISHED.search(directive[-20:]))
    if keyword not in ("define", "pragma", "error", "warning"):
        return run[0] if is_unfinished else last
    # They are the macro's if it lacks a body or an operand, and no code goes on right below them.
    head = _FUNCTION_MACRO_HEAD.fullmatch(directive)
    is_guard = head and first and codes[first - 1].split()[-1:] == [head[1]]
    following = codes[run[-1] + 1] if run[-1] + 1 < len(codes) else ""
    are_strings = all(not codes[n].strip(' "') for n in run)
    is_set_apart = are_strings or not (following.strip() or is_guard) or "#" in following
    wants_more = head or is_unfinished or (are_strings and directive.endswith('"'))
    if is_set_apart and (wants_more or (are_strings and keyword != "define")):
        return run[-1]
    raise UnclearListingError(lines[run[0]].number, "it may or may not continue the macro above")


def _parameters(codes: list[str], first: int) -> list[str]:
    head = _FUNCTION_MACRO_HEAD.match(" ".join(codes[first : first + 20]))
    return _NAME.findall(head[2] or "") if head else []


def _kind(line: ListingLine, code: str, parameters: list[str]) -> _Kind:
    directive = _CLANG_DIRECTIVE.match(code)
    if directive and directive[1] not in parameters:
        return _Kind.DIRECTIVE
    if _PREPROCESSORS in line.markup:
        return _Kind.CONTINUATION
    return _Kind.CODE if _SIGN.search(_NUMBER.sub("", code)) else _Kind.EITHER


def _is_indented(line: ListingLine) -> bool:
    return line.text.startswith(" ") and not line.text.isspace()
