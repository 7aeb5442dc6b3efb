"""A C or C++ text, with what a check needs to know of it."""

import re
from functools import cached_property
from hashlib import sha256

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import Directives, Form, IncludeDirective, scan_directives
from crawler.cpp.lexer import COMMENT_OR_LITERAL, Piece, pieces, words_of
from crawler.cpp.lexer import without_comments_and_literals as bare_code

_HAS_INCLUDE = re.compile(r'(?i)has_include\s*\(\s*["<]([^">\n]+)[">]\s*\)')
_COMPUTED_INCLUDE = re.compile(r"#[ \t]*include(?:_next)?[ \t]+([A-Za-z_].*)")
_DEFINITION = re.compile(r"(\w+)\s*(.*)")
COMMON_WORDS = frozenset(
    """bool char class const define defined double else endif enum extern float if ifdef ifndef
    include inline int long namespace once pragma private public return static std struct template
    typedef typename unsigned using void h hpp""".split()  # noqa: SIM905
)


class Source:
    """Each property is worked out once. Bytes that are not UTF-8 survive a round trip."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of(cls, content: bytes) -> "Source":
        return cls(content.decode("utf-8", "surrogateescape"))

    @property
    def content(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    @cached_property
    def plain(self) -> str:
        """With a line feed for each line end, as compilers count lines."""
        return self.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.plain.split("\n")

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    @cached_property
    def code(self) -> list[CodeLine]:
        return code_lines(self.plain)

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(pieces(self.plain))

    @cached_property
    def essence(self) -> str:
        """Equal for two texts that differ only in their comments and layout."""
        code = COMMENT_OR_LITERAL.sub(lambda found: found[0] * (found[0][0] != "/"), self.plain)
        return "".join(code.replace("\\\n", "").split())

    @cached_property
    def directives(self) -> Directives:
        return scan_directives(self.plain)

    @cached_property
    def includes(self) -> list[IncludeDirective]:
        """Those that spell out a header, under whichever `#if`."""
        forms = Form.QUOTES, Form.BRACKETS
        return [each for each in self.directives.includes if each.form in forms]

    @cached_property
    def computed(self) -> set[str]:
        """The words in each `#include MACRO`. This takes no parsing, and so suits any header."""
        return words_of(" ".join(_COMPUTED_INCLUDE.findall(self.text)))

    @cached_property
    def probed(self) -> list[str]:
        """The headers that it asks about with `__has_include`, or with a macro named like that."""
        return _HAS_INCLUDE.findall(self.text)

    @cached_property
    def bare(self) -> str:
        """With spaces in place of its comments and literals."""
        return bare_code(self.plain)

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of its code that tell it from another text."""
        return frozenset(filter(str.isidentifier, words_of(self.bare))) - COMMON_WORDS

    @cached_property
    def definitions(self) -> list[tuple[int, str, str]]:
        """The line, the name and the rest of each `#define`."""
        found = ((p.line, _DEFINITION.match(p.text)) for p in self.pieces if p.keyword == "#define")
        return [(line, each[1], each[2]) for line, each in found if each]

    @property
    def macros(self) -> dict[str, str]:
        return {name: value for _, name, value in self.definitions}

    @cached_property
    def tested_words(self) -> set[str]:
        """Those in its `#if`s."""
        tests = (piece.text for piece in self.pieces if piece.keyword.startswith(("#if", "#el")))
        return words_of(" ".join(tests))

    def condition_at(self, line: int) -> str:
        """The `#if`s around a line. Empty if there is none."""
        region = self.directives.region_at(line)
        return (region and region.condition) or ""

    def is_like(self, other: "Source") -> bool:
        """Whether two texts may be releases of one header: they share half of their words."""
        shared = len(self.words & other.words)
        return shared > 0 and 4 * shared >= len(self.words) + len(other.words)
