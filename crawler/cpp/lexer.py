"""Splits C and C++ text into comments, literals, directives and tokens.

The functions on text come first, and then those on lists of tokens.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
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
_DIRECTIVE = re.compile(
    rf"{_LINE_START}(?P<directive>(?:#|(?:export[ \t]+)?(?:import|module)\b){_LOGICAL_LINE})"
    f"|{COMMENT_OR_LITERAL.pattern}",
    re.DOTALL,
)
"""Matches a directive's logical line, or else a comment or a literal to step over."""
_COMMENT_IN_DIRECTIVE = re.compile(rf"({_STRING}|{_CHARACTER}|<[\w./+-]*>)|{_COMMENT}", re.DOTALL)
"""Group 1 is a literal or a header's name, in which `//` starts no comment."""
_SPLICE = re.compile(r"\\\r?\n")
_KEYWORD_AND_OPERAND = re.compile(r"#\s*(\w*)\s*(.*)|(?:export\s+)?(\w+)\s*(.*)", re.DOTALL)
_COMMENTS_AND_PRAGMAS = re.compile(rf"(?:[\s\ufeff]++|#\s*pragma[^\n]*+|{_COMMENT})*+", re.DOTALL)
_TOKEN = re.compile(
    rf"\d[\w.]*+(?:'\w++)*+|[\w$]++|\n|::|->|##|&&|\|\||<=>|[<>=!]=|<<|\.\.\.|{_STRING}|{_CHARACTER}"
    r"|[^\s\\\ufeff]"
)
_UP_TO_BRACE = re.compile(rf"""((?:[^{{}}"']++|{_STRING}|{_CHARACTER}|')*+)([{{}}]?)""", re.DOTALL)
_PUNCTUATION_TO_SPACE = {
    code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"
}

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORD_LIST = """alignas alignof asm auto bool case catch char char8_t char16_t char32_t class
concept const consteval constexpr constinit decltype default delete do double else enum explicit
export extern false final float for friend if inline int long mutable namespace new noexcept nullptr
operator override private protected public register requires return short signed sizeof static
static_assert struct switch template this thread_local throw true try typedef typename union
unsigned using virtual void volatile wchar_t while"""
KEYWORDS = frozenset(_KEYWORD_LIST.split())


class Piece(NamedTuple):
    """A directive, or the code between two directives."""

    line: int
    """The first line. Lines count from 1, and end at a line feed."""
    last_line: int
    start: int
    end: int
    """`start` and `end` are offsets into the text."""
    keyword: str
    """Such as `#include`, or C++20's `import` and `module`. Empty for code."""
    text: str
    """The text without comments. For a directive, what follows the keyword, on one line."""


def directives_in(text: str, *, modules: bool = False) -> Iterator[Piece]:
    """Yield each `#` directive; with `modules`, also each `import` or `module` line of C++20."""
    line = position = 0
    text = "\n" + text  # So that the first line, too, follows a line feed.
    for match in _DIRECTIVE.finditer(text):
        if (raw := match["directive"]) is None or not (modules or raw[0] == "#"):
            continue
        start, end = match.span("directive")
        line += text.count("\n", position, start)
        position = start
        plain = _SPLICE.sub("", raw)
        if "//" in plain or "/*" in plain:
            plain = _COMMENT_IN_DIRECTIVE.sub(lambda part: part[1] or " ", plain)
        if parts := _KEYWORD_AND_OPERAND.match(plain):
            directive_name, directive_operand, module_keyword, module_operand = parts.groups()
            keyword = module_keyword or f"#{directive_name}"
            operand = " ".join((directive_operand or module_operand or "").split())
            yield Piece(line, line + raw.count("\n"), start - 1, end - 1, keyword, operand)


def pieces(text: str) -> Iterator[Piece]:
    """Yield a text's directives and the code between them, in order."""
    line, position = 1, 0
    for directive in directives_in(text):
        yield from _code_piece(text, line, position, directive.start)
        yield directive
        line, position = directive.last_line, directive.end
    yield from _code_piece(text, line, position, len(text))


def _code_piece(text: str, line: int, start: int, end: int) -> Iterator[Piece]:
    """Yield `text[start:end]` as one piece, unless it holds only comments and white space."""
    code = COMMENT_OR_LITERAL.sub(_without_comment, text[start:end])
    if code.strip(" \t\f\r\n\\\ufeff"):
        yield Piece(line, line + code.count("\n"), start, end, "", code)


def _without_comment(match: re.Match[str]) -> str:
    """Return what replaces a comment or a literal in a piece's text. Line feeds are kept.

    A literal that may hold line feeds is emptied, so that each literal is one token.
    """
    text = match[0]
    if text[0] == "/":
        return " " + "\n" * text.count("\n")
    if match["fence"] is None and "\n" not in text:
        return text
    return '""' + "\n" * text.count("\n")


def tokens_of(code: str) -> list[str]:
    """Return the tokens of code that has no comments.

    A line feed is a token. `>>` is two tokens, as it may close two templates.
    """
    return _TOKEN.findall(code)


def split_at_braces(code: str) -> list[tuple[str, str]]:
    """Return each stretch of code with the brace that ends it. The last has no brace."""
    return _UP_TO_BRACE.findall(code)


def words_of(text: str) -> set[str]:
    """Return the identifiers, keywords and numbers in a text. Faster than `tokens_of`."""
    return set(text.translate(_PUNCTUATION_TO_SPACE).split())


def has_only_comments_and_pragmas(text: str) -> bool:
    return bool(_COMMENTS_AND_PRAGMAS.fullmatch(text))


def without_comments_and_literals(text: str) -> str:
    """Replace comments and literals by spaces, so that the code keeps its offsets and lines."""
    return COMMENT_OR_LITERAL.sub(lambda found: blanked(found[0]), text)


def blanked(text: str) -> str:
    """Replace each character by a space, except the line feeds."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def is_name(token: str) -> bool:
    """Whether a token is an identifier and not a keyword."""
    return token.isidentifier() and token not in KEYWORDS


def looks_like_macro(token: str) -> bool:
    """Whether a name is in capitals, begins as `YAML_x` does, or is reserved for compilers."""
    prefix = token.partition("_")[0]
    return token.isidentifier() and (not prefix or (len(prefix) > 1 and prefix.isupper()))


def names_in(tokens: Iterable[str]) -> tuple[str, ...]:
    """Return the names among some tokens, each once and in order."""
    return tuple(dict.fromkeys(filter(is_name, tokens)))


def token_at(tokens: Sequence[str], position: int) -> str:
    """Return the token at a position, or the empty string if the list is too short."""
    try:
        return tokens[position]
    except IndexError:
        return ""


def group_end(tokens: Sequence[str], start: int) -> int:
    """Return the position after the bracket that closes the one at `start`.

    If that bracket is never closed, the result is greater than `len(tokens)`.
    """
    opener = tokens[start]
    closer = _CLOSERS[opener]
    depth = 0
    for position in range(start, len(tokens)):
        token = tokens[position]
        if token == opener:
            depth += 1
        elif token == closer:
            depth -= 1
            if not depth:
                return position + 1
    return len(tokens) + 1


def angles_end(tokens: Sequence[str], start: int) -> int:
    """Return the position after the `>` that closes the `<` at `start`.

    `N < 3` cannot be told from `array<3>` without knowing the names. If the brackets do not
    balance, the `>` that leaves the fewest open is taken.
    """
    depth, position = 0, start
    fewest_open = best_end = len(tokens)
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
            if depth < fewest_open:
                fewest_open, best_end = depth, position
    return best_end
