"""C and C++ text as directives and tokens."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_CHARACTER = r"'(?<!\d')(?:[^'\\\n]|\\[^\n]){1,10}'"
_COMMENT_OR_LITERAL = re.compile(
    r"//(?:[^\n\\]++|\\.?)*+|/\*.*?(?:\*/|\Z)"
    r'|R"(?<![^\WuUL8]R")([^\s()\\"]{0,16})\(.*?(?:\)\1"|\Z)'
    f"|{_STRING}|{_CHARACTER}",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"\n[ \t\f\v]*+#[ \t]*+(\w*+)((?:[^\n\\]++|\\.?)*+)", re.DOTALL)
_TOKEN = re.compile(
    rf"\d[\w.]*+(?:'\w++)*+|[\w$]++|\n|::|->|##|&&|\|\||<=>|[<>=!]=|<<|\.\.\.|{_STRING}|{_CHARACTER}"
    r"|[^\s\\]"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS = """alignas alignof asm auto bool case catch char char8_t char16_t char32_t class concept
const consteval constexpr constinit decltype default delete do double else enum explicit export
extern false final float for friend if inline int long mutable namespace new noexcept nullptr
operator override private protected public register requires return short signed sizeof static
static_assert struct switch template this thread_local throw true try typedef typename union
unsigned using virtual void volatile wchar_t while"""
KEYWORDS = frozenset(_KEYWORDS.split())


class Piece(NamedTuple):
    """A directive, or the code between two directives."""

    line: int
    keyword: str | None
    """None for code."""
    text: str


def pieces(text: str) -> Iterator[Piece]:
    """The directives and code of a text, without comments."""
    plain = "\n" + text.removeprefix("\ufeff").replace("\r\n", "\n")
    plain = _COMMENT_OR_LITERAL.sub(_without_comment, plain)
    line = position = 0
    for directive in _DIRECTIVE.finditer(plain):
        code = plain[position : directive.start()]
        if code.strip(" \t\f\n\\"):
            yield Piece(line, None, code)
        line += code.count("\n")
        yield Piece(line + 1, directive[1], directive[2].replace("\\\n", " ").strip())
        line += directive[0].count("\n")
        position = directive.end()
    yield Piece(line, None, plain[position:])


def _without_comment(found: re.Match[str]) -> str:
    # Spliced line ends keep the line numbers, and carry a directive on as the comment did.
    text = found[0]
    if text[0] in "\"'":
        return text
    return ('""' if text[0] == "R" else " ") + "\\\n" * text.count("\n")


def tokens_of(text: str) -> list[str]:
    """Each line end is a token too. `>>` is two, as it may close two templates."""
    return _TOKEN.findall(text)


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

    Only lookup tells `N < 3` from `array<3>`. If the brackets do not balance, the `>` that came
    nearest to it is taken.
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
