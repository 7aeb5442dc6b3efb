"""Lays out a header's code in one way, so that comments and formatting make no difference.

Each statement becomes one line, which keeps its line numbers in the real header.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.cpp.lexer import COMMENT_OR_LITERAL, Piece, blanked, directives_in, token_at, tokens_of

_PUNCTUATION = re.compile(
    rf"{COMMENT_OR_LITERAL.pattern}|[;{{}}(),]"
    r"|\b(?:public|protected|private|signals)(?:\s+slots)?\s*:(?!:)",
    re.DOTALL,
)
_FLAT_BRACES = re.compile(r"""\{(?:[^;{}"']++|"(?:[^"\\]++|\\.)*+"|'(?:\\.|[^\\])'|')*+\}""")
"""Braces with no statement or further braces between them."""
_CONTINUES = re.compile(r"\s*[;,{)\].(]")
_SPACE = re.compile(
    rf"({COMMENT_OR_LITERAL.pattern})|(?<=[(\[])\s+|\s+(?=[)\],;])|(\s+)", re.DOTALL
)
_TYPE_KEYWORDS = ("class", "struct", "union", "enum")
_BLOCK_KEYWORDS = ("namespace", *_TYPE_KEYWORDS)
_DEEPEST_INDENT = 12


class Block(NamedTuple):
    """A pair of braces around whole lines: `namespace a { ... }`, a class, a function's body."""

    keyword: str
    """`namespace`, `class`, `struct`, `union`, `enum` or `extern`. Empty for any other block."""
    name: str
    outer: "Block | None"
    depth: int

    @property
    def path(self) -> list[str]:
        """The names of the blocks around this one, and its own name, outermost first."""
        names, block = list[str](), self
        while len(names) < _DEEPEST_INDENT:
            names.append(block.name)
            if block.outer is None:
                break
            block = block.outer
        return [name for name in reversed(names) if name]


class CodeLine(NamedTuple):
    """One statement, directive or enumerator, or the head or the end of a block."""

    line: int
    last_line: int
    text: str
    """The code on one line, without comments."""
    tokens: tuple[str, ...]
    """Equal for two lines that differ only in layout."""
    block: Block | None
    """The innermost block around the line. A block's head and end stand outside that block."""
    opens: Block | None = None
    closes: Block | None = None

    @property
    def depth(self) -> int:
        return self.block.depth if self.block else 0

    @property
    def scope(self) -> str:
        return "::".join(self.block.path) if self.block else ""

    def indented(self, margin: int = 0) -> str:
        """Return the text, indented by the line's depth less `margin` levels."""
        return "  " * min(self.depth - margin, _DEEPEST_INDENT) + self.text


def code_lines(text: str) -> list[CodeLine]:
    """Split a text into one line for each statement, directive and enumerator.

    `void f(int a,   // why\\n int b);` gives one line, and `int a; int b;` gives two.
    """
    splitter, line, position = _Splitter(), 1, 0
    for directive in directives_in(text):
        splitter.add_code(text[position : directive.start], line)
        splitter.add_directive(directive)
        line, position = directive.last_line, directive.end
    splitter.add_code(text[position:], line)
    return splitter.lines


def without_comments(text: str) -> str:
    """Replace comments by spaces, so that the code keeps its offsets and lines."""
    return COMMENT_OR_LITERAL.sub(lambda m: blanked(m[0]) if m[0][0] == "/" else m[0], text)


def _directive_line(directive: Piece, block: Block | None) -> CodeLine:
    tokens = (directive.keyword, *tokens_of(directive.text))
    if directive.keyword == "#define" and re.match(r"\w+\(", directive.text):
        tokens += ("()",)  # `#define F(x)` takes an argument, and `#define F (x)` does not.
    text = f"{directive.keyword} {directive.text}".strip()
    return CodeLine(directive.line, directive.last_line, text, tokens, block)


class _Splitter:
    """Collects the lines, and tracks the open block across directives."""

    def __init__(self) -> None:
        self.lines: list[CodeLine] = []
        self.block: Block | None = None
        self._blocks_at_ifs: list[Block | None] = []

    def add_directive(self, directive: Piece) -> None:
        """Add a directive. Each arm of an `#if` starts in the same block, as each may open one."""
        if directive.keyword.startswith("#if"):
            self._blocks_at_ifs.append(self.block)
        elif directive.keyword.startswith("#el") and self._blocks_at_ifs:
            self.block = self._blocks_at_ifs[-1]
        elif directive.keyword == "#endif" and self._blocks_at_ifs:
            self._blocks_at_ifs.pop()
        self.lines.append(_directive_line(directive, self.block))

    def add_code(self, code: str, line: int) -> None:
        """Add the code between two directives, which begins on `line`."""
        code, start = without_comments(code).replace("\ufeff", " "), 0
        for end in (*self._line_ends(code), len(code)):
            part, start = code[start:end], end
            if stripped := part.strip():
                first = line + part.count("\n", 0, part.index(stripped[0]))
                self._add_line(stripped, first, first + stripped.count("\n"))
            line += part.count("\n")

    def _line_ends(self, code: str) -> Iterator[int]:
        """Yield the offsets at which lines end in `code`."""
        blocks = [self.block.keyword] if self.block else []
        parentheses = start = position = 0
        while found := _PUNCTUATION.search(code, position):
            mark, position = found[0], found.end()
            if mark in ("(", ")"):
                parentheses = parentheses + 1 if mark == "(" else max(parentheses - 1, 0)
                continue
            if parentheses or mark[0] in "\"'/":
                continue
            if mark == "," and not (blocks and blocks[-1] == "enum"):
                continue
            if mark == "{":
                keyword, _ = _block_head(tokens_of(code[start:position]))
                if keyword != "enum" and (flat := _FLAT_BRACES.match(code, found.start())):
                    position = flat.end()  # An initialiser or an empty body stays in its line.
                    if _CONTINUES.match(code, position):
                        start = position
                        continue
                else:
                    blocks.append(keyword)
            elif mark == "}":
                yield found.start()
                keyword = blocks.pop() if blocks else ""
                if keyword in _TYPE_KEYWORDS or _CONTINUES.match(code, position):
                    start = position
                    continue  # As in `} Point;`.
            start = position
            yield position

    def _add_line(self, code: str, line: int, last_line: int) -> None:
        closed = self.block if code[0] == "}" else None
        if closed:
            self.block = closed.outer
        tokens = [token for token in tokens_of(code) if token != "\n"]
        block, opened = self.block, None
        if token_at(tokens, -1) == "{":
            keyword, name = _block_head(tokens)
            self.block = opened = Block(keyword, name, block, block.depth + 1 if block else 1)
        elif token_at(tokens, -1) == "," and block and block.keyword == "enum":
            tokens.pop()  # So that a new last enumerator does not change the one before it.
        # Tokens do not tell `++` from `+ +`, nor keep the spaces in a raw string.
        tokens += re.findall(r"\+\+|--", code)
        if 'R"' in code:
            tokens += (literal[0] for literal in COMMENT_OR_LITERAL.finditer(code))
        text = _SPACE.sub(_normalised_space, code)
        self.lines.append(CodeLine(line, last_line, text, tuple(tokens), block, opened, closed))


def _normalised_space(match: re.Match[str]) -> str:
    """Return what replaces a match of `_SPACE`: a literal on one line, one space, or nothing."""
    literal, space_between_words = match[1], match.groups()[-1]
    if literal:
        return literal.replace("\r", "").replace("\n", "\\n")
    return " " if space_between_words else ""


def _block_head(tokens: list[str]) -> tuple[str, str]:
    """Return the keyword and the name in a head like `template <class T> class API Name : B {`."""
    keyword, name, depth, before = "", "", 0, ""
    for token in tokens:
        if token in ("<", "(", "["):
            is_call = token == "(" and not depth and keyword
            if is_call and not (before.isupper() or before.startswith(("__", "alignas"))):
                return "", ""  # `struct Tag *make() {` is a function.
            depth += 1
        elif token in (">", ")", "]"):
            depth = max(depth - 1, 0)
        elif depth or token == "\n":
            continue
        elif token == "=":
            return "", ""
        elif token == ":" and keyword:
            break
        elif token in _BLOCK_KEYWORDS:
            if keyword != "enum":  # `enum class` is an enum.
                keyword = token
            name = ""
        elif keyword and token.isidentifier() and token != "final":
            name = f"{name}::{token}" if before == "::" else token
        elif before == "extern" and token[0] == '"' and tokens[-2] == token:
            return "extern", ""
        before = token
    return keyword, name
