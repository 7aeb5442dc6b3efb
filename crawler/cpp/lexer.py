"""Splits C and C++ text into comments, literals, directives and tokens."""

import re
from collections.abc import Iterator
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
