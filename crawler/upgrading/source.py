"""The text of one C or C++ file, with the lexical views of it that a check needs."""

import re
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import Directives, Form, IncludeDirective, scan_directives
from crawler.cpp.lexer import (
    COMMENT_OR_LITERAL,
    Piece,
    pieces,
    without_comments_and_literals,
    words_of,
)

_HAS_INCLUDE = re.compile(r'(?i)has_include\s*\(\s*["<]([^">\n]+)[">]\s*\)')
_COMPUTED_INCLUDE = re.compile(r"#[ \t]*include(?:_next)?[ \t]+([A-Za-z_].*)")
_DEFINITION = re.compile(r"(\w+)\s*(.*)")
COMMON_WORDS = frozenset(
    """bool char class const define defined double else endif enum extern float if ifdef ifndef
    include inline int long namespace once pragma private public return static std struct template
    typedef typename unsigned using void h hpp""".split()  # noqa: SIM905
)
"""Words that most headers have, and that therefore say nothing about any one header."""


class MacroDefinition(NamedTuple):
    """One `#define`."""

    line: int
    name: str
    body: str
    """All that follows the name, with any parameters."""


class Source:
    """The text of a file of the user's or of the library. Each view is computed once.

    Bytes that are not UTF-8 survive a round trip, so a file may be in any 8-bit code page.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def from_bytes(cls, content: bytes) -> "Source":
        return cls(content.decode("utf-8", "surrogateescape"))

    @property
    def content(self) -> bytes:
        """The text as the bytes of a file."""
        return self.text.encode("utf-8", "surrogateescape")

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    @cached_property
    def normalized(self) -> str:
        """The text without a byte order mark, and with a line feed for each kind of line end."""
        return self.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.normalized.split("\n")

    def line(self, number: int) -> str:
        """Return a line, counting from 1, or an empty string if there is no such line."""
        if number < 1 or number > len(self.lines):
            return ""
        return self.lines[number - 1]

    @cached_property
    def code_lines(self) -> list[CodeLine]:
        """The statements and directives, in the form in which two releases are compared."""
        return code_lines(self.normalized)

    @cached_property
    def pieces(self) -> list[Piece]:
        """The directives, and the stretches of code between them."""
        return list(pieces(self.normalized))

    @cached_property
    def compact_code(self) -> str:
        """The text without comments and white space, which is equal for equal code."""

        def drop_comment(found: re.Match[str]) -> str:
            return "" if found[0].startswith("/") else found[0]

        code = COMMENT_OR_LITERAL.sub(drop_comment, self.normalized)
        return "".join(code.replace("\\\n", "").split())

    @cached_property
    def bare_code(self) -> str:
        """The text with spaces in place of its comments and literals."""
        return without_comments_and_literals(self.normalized)

    @cached_property
    def words(self) -> frozenset[str]:
        """The identifiers in the code, without the `COMMON_WORDS`."""
        return frozenset(filter(str.isidentifier, words_of(self.bare_code))) - COMMON_WORDS

    @cached_property
    def directives(self) -> Directives:
        return scan_directives(self.normalized)

    @cached_property
    def includes(self) -> list[IncludeDirective]:
        """The includes that name a header in quotes or brackets, under any `#if`."""
        forms = Form.QUOTES, Form.BRACKETS
        return [include for include in self.directives.includes if include.form in forms]

    @cached_property
    def computed_include_words(self) -> set[str]:
        """The words in each `#include MACRO`. No lexer is run, so this is cheap for any header."""
        return words_of(" ".join(_COMPUTED_INCLUDE.findall(self.text)))

    @cached_property
    def probed_headers(self) -> list[str]:
        """The headers named in a `__has_include`, or in a call of a macro with a similar name."""
        return _HAS_INCLUDE.findall(self.text)

    @cached_property
    def macro_definitions(self) -> list[MacroDefinition]:
        return [
            MacroDefinition(piece.line, found[1], found[2])
            for piece in self.pieces
            if piece.keyword == "#define" and (found := _DEFINITION.match(piece.text))
        ]

    @property
    def macros(self) -> dict[str, str]:
        """The body of each macro's last definition, by the macro's name."""
        return {name: body for _, name, body in self.macro_definitions}

    @cached_property
    def condition_words(self) -> set[str]:
        """The words in the conditions of `#if`, `#elif` and their relatives."""
        tests = (piece.text for piece in self.pieces if piece.keyword.startswith(("#if", "#el")))
        return words_of(" ".join(tests))

    def condition_at(self, line: int) -> str:
        """Return the conditions of the `#if`s around a line, or an empty string if it has none."""
        region = self.directives.region_at(line)
        if region is None:
            return ""
        return region.condition or ""

    def resembles(self, other: "Source") -> bool:
        """Return whether two texts share half of their words, as two releases of a header do."""
        shared = len(self.words & other.words)
        return shared > 0 and 4 * shared >= len(self.words) + len(other.words)
