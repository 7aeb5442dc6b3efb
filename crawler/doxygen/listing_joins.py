"""Finds the code that Doxygen joins to the line above when it drops a comment.

#define SIZE 4                  is shown as     #define SIZE 4 int count;
/** How many. */ int count;
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from crawler.doxygen.errors import UnclearListingError
from crawler.doxygen.listing_markup import ListingLine, Run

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
