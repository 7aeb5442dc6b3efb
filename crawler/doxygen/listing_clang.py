"""Undoes the harm of CLANG_ASSISTED_PARSING, under which a listing shows tokens only.

The backslashes that continue a directive are no tokens. But each sign in a directive is marked as
the preprocessor's, as are most names, and that shows which lines belong to it.
"""

import re
from enum import Enum, auto
from itertools import takewhile

from msgspec.structs import replace

from crawler.cpp.lexer import COMMENT_OR_LITERAL, blanked
from crawler.doxygen.errors import UnclearListingError
from crawler.doxygen.listing_markup import ListingLine

_LONE_HASH = re.compile(rb'preprocessor"?>#</span> *<(?:span|a) class=(?!"?comment)')
_LINE_WITHOUT_ANCHOR = b'<div class="line"><span class="lineno">'
_DIRECTIVE = re.compile(
    r"\s*+#\s*+(?:(include(?:_next)?|import|(?:el)?if(?:n?def)?|else|endif|define|undef|pragma"
    r"|error|warning|line)\b|$)"
)
_MACRO_HEAD = re.compile(r"\s*+#\s*+define\s++(\w++)(?:\(([^()]*+)\))?")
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
        if _DIRECTIVE.match(codes[first]):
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
    keyword = found[1] if (found := _DIRECTIVE.match(directive)) else None
    if keyword in ("include", "import") and directive.endswith(keyword) and last + 1 < len(lines):
        return last + 1
    if not run:
        return last
    is_unfinished = bool(_UNFINISHED.search(directive[-20:]))
    if keyword not in ("define", "pragma", "error", "warning"):
        return run[0] if is_unfinished else last
    # They are the macro's if it lacks a body or an operand, and no code goes on right below them.
    head = _MACRO_HEAD.fullmatch(directive)
    is_guard = head and first and codes[first - 1].split()[-1:] == [head[1]]
    following = codes[run[-1] + 1] if run[-1] + 1 < len(codes) else ""
    are_strings = all(not codes[n].strip(' "') for n in run)
    is_set_apart = are_strings or not (following.strip() or is_guard) or "#" in following
    wants_more = head or is_unfinished or (are_strings and directive.endswith('"'))
    if is_set_apart and (wants_more or (are_strings and keyword != "define")):
        return run[-1]
    raise UnclearListingError(lines[run[0]].number, "it may or may not continue the macro above")


def _parameters(codes: list[str], first: int) -> list[str]:
    head = _MACRO_HEAD.match(" ".join(codes[first : first + 20]))
    return _NAME.findall(head[2] or "") if head else []


def _kind(line: ListingLine, code: str, parameters: list[str]) -> _Kind:
    directive = _DIRECTIVE.match(code)
    if directive and directive[1] not in parameters:
        return _Kind.DIRECTIVE
    if _PREPROCESSORS in line.markup:
        return _Kind.CONTINUATION
    return _Kind.CODE if _SIGN.search(_NUMBER.sub("", code)) else _Kind.EITHER


def _is_indented(line: ListingLine) -> bool:
    return line.text.startswith(" ") and not line.text.isspace()
