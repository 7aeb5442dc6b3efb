"""Splits C and C++ text into comments, literals, directives and tokens."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_COMMENT = rf"//(?:[^\n\\]++|\\\r?\n|\\)*+|{_BLOCK_COMMENT}"
_STRING = r'"(?:[^"\\\n]++|\\\r?.)*+"?'
_RAW_STRING = (
    r'"(?:(?<=\bR")|(?<=\b[uUL]R")|(?<=\bu8R"))'
    r'(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
)
_CHARACTER = r"'(?<!\d')(?:[^'\\\n]|\\[^\n]){1,10}'"
COMMENT_OR_LITERAL = re.compile(f"{_COMMENT}|{_RAW_STRING}|{_STRING}|{_CHARACTER}", re.DOTALL)
_LOGICAL_LINE = rf"""(?:[^\n\\/"']++|\\\r?\n|{_COMMENT}|{_STRING}|{_CHARACTER}|[^\n])*+"""
_LINE_START = rf"\n[ \t\f\v\ufeff]*+(?:(?>{_BLOCK_COMMENT})[ \t]*+)*+"
# Comments and literals are matched only to be stepped over.
_DIRECTIVE = re.compile(
    rf"{_LINE_START}(?P<directive>(?:#|(?:export[ \t]+)?(?:import|module)\b){_LOGICAL_LINE})"
    f"|{COMMENT_OR_LITERAL.pattern}",
    re.DOTALL,
)
_COMMENT_IN_DIRECTIVE = re.compile(rf"({_STRING}|{_CHARACTER}|<[\w./+-]*>)|{_COMMENT}", re.DOTALL)
_SPLICE = re.compile(r"\\\r?\n")
_KEYWORD = re.compile(r"#\s*(\w*)\s*(.*)|(?:export\s+)?(\w+)\s*(.*)", re.DOTALL)
_COMMENTS_AND_PRAGMAS = re.compile(rf"(?:[\s\ufeff]++|#\s*pragma[^\n]*+|{_COMMENT})*+", re.DOTALL)
_TOKEN = re.compile(
    rf"\d[\w.]*+(?:'\w++)*+|[\w$]++|\n|::|->|##|&&|\|\||<=>|[<>=!]=|<<|\.\.\.|{_STRING}|{_CHARACTER}"
    r"|[^\s\\\ufeff]"
)
_UP_TO_BRACE = re.compile(rf"""((?:[^{{}}"']++|{_STRING}|{_CHARACTER}|')*+)([{{}}]?)""", re.DOTALL)
_PUNCTUATION = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}


class Piece(NamedTuple):
    """A directive, or the code between two directives."""

    line: int
    """Lines count from 1, and end at a line feed."""
    last_line: int
    start: int
    end: int
    """`start` and `end` are offsets into the text."""
    keyword: str
    """Such as `#include`, or C++20's `import` and `module`. Empty for code."""
    text: str
    """Without comments. For a directive, what follows the keyword, joined into one line."""


def directives_in(text: str, *, modules: bool = False) -> Iterator[Piece]:
    """Each `#` directive. With `modules`, also each line that begins with `import` or `module`."""
    line = position = 0
    text = "\n" + text
    for found in _DIRECTIVE.finditer(text):
        if (raw := found["directive"]) is None or not (modules or raw[0] == "#"):
            continue
        start, end = found.span("directive")
        line += text.count("\n", position, start)
        position = start
        plain = _SPLICE.sub("", raw)
        if "//" in plain or "/*" in plain:
            plain = _COMMENT_IN_DIRECTIVE.sub(lambda part: part[1] or " ", plain)
        if parts := _KEYWORD.match(plain):
            operand = " ".join((parts[2] or parts[4] or "").split())
            keyword = parts[3] or f"#{parts[1]}"
            yield Piece(line, line + raw.count("\n"), start - 1, end - 1, keyword, operand)


def pieces(text: str) -> Iterator[Piece]:
    """The directives and the code between them, in order."""
    line, position = 1, 0
    for directive in directives_in(text):
        yield from _code(text, line, position, directive.start)
        yield directive
        line, position = directive.last_line, directive.end
    yield from _code(text, line, position, len(text))


def _code(text: str, line: int, start: int, end: int) -> Iterator[Piece]:
    code = COMMENT_OR_LITERAL.sub(_without_comment, text[start:end])
    if code.strip(" \t\f\r\n\\\ufeff"):
        yield Piece(line, line + code.count("\n"), start, end, "", code)


def _without_comment(found: re.Match[str]) -> str:
    """A literal that may hold line feeds is emptied, so that each literal is one token."""
    text = found[0]
    if text[0] != "/" and found["fence"] is None and "\n" not in text:
        return text
    return (" " if text[0] == "/" else '""') + "\n" * text.count("\n")


def tokens_of(code: str) -> list[str]:
    """The tokens of a piece's text. A line feed is one; `>>` is two, as it may close templates."""
    return _TOKEN.findall(code)


def cut_at_braces(code: str) -> list[tuple[str, str]]:
    """Each stretch of a piece's text, with the brace that ends it. The last has none."""
    return _UP_TO_BRACE.findall(code)


def words_of(text: str) -> set[str]:
    return set(text.translate(_PUNCTUATION).split())


def has_only_comments_and_pragmas(text: str) -> bool:
    return bool(_COMMENTS_AND_PRAGMAS.fullmatch(text))


def without_comments_and_literals(text: str) -> str:
    """Spaces take their place, so that all else keeps its offset and line."""
    return COMMENT_OR_LITERAL.sub(lambda found: blanked(found[0]), text)


def blanked(text: str) -> str:
    """A space for each character but the line feeds."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS = """alignas alignof asm auto bool case catch char char8_t char16_t char32_t class concept
const consteval constexpr constinit decltype default delete do double else enum explicit export
extern false final float for friend if inline int long mutable namespace new noexcept nullptr
operator override private protected public register requires return short signed sizeof static
static_assert struct switch template this thread_local throw true try typedef typename union
unsigned using virtual void volatile wchar_t while"""
KEYWORDS = frozenset(_KEYWORDS.split())


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def looks_like_macro(token: str) -> bool:
    """Whether a name is in capitals, begins as `YAML_x` does, or is reserved for compilers."""
    head = token.partition("_")[0]
    return token.isidentifier() and (not head or (len(head) > 1 and head.isupper()))


def names_in(tokens: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(is_name, tokens)))


def group_end(tokens: Sequence[str], start: int) -> int:
    """The position after the bracket that closes the one at `start`; past the end if none does."""
    opener, closer, depth = tokens[start], _CLOSERS[tokens[start]], 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] == opener) - (tokens[position] == closer)
        if not depth:
            return position + 1
    return len(tokens) + 1


def angles_end(tokens: Sequence[str], start: int) -> int:
    """The position after the `>` that closes the `<` at `start`.

    `N < 3` cannot be told from `array<3>` without knowing the names. If the brackets do not
    balance, the `>` that leaves the fewest open is taken.
    """
    depth, position, nearest = 0, start, (len(tokens), len(tokens))
    while position < len(tokens):
        token = tokens[position]
        if token in _CLOSERS:
            position = group_end(tokens, position)
            continue
        position += 1
        if token == "<" and (not depth or tokens[position - 2].isidentifier()):
            depth += 1
        elif token == ">":
            depth -= 1
            if not depth:
                return position
            nearest = min(nearest, (depth, position))
    return nearest[1]
