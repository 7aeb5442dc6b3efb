"""What choosing a compiler's headers needs to know of a C or C++ text."""

import re
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import Directives, Form, scan_directives
from crawler.cpp.lexer import pieces

HAS_INCLUDE = re.compile(r'\b__has_include\s*\(\s*(?:"([^"\n]+)"|<([^>\n]+)>)\s*\)')
WORD = re.compile(r"[A-Za-z_]\w*")
_PARAMETERS = re.compile(r"\([^()]*\)")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+) ?(?:[(\[{;,=]|:(?!:)|$)")
COMMON_WORDS = frozenset(
    """bool char class const define double endif enum extern float ifndef include inline int long
    namespace once pragma private public return static std struct template typedef typename
    unsigned using void h hpp""".split()  # noqa: SIM905
)


def declares_name(line: CodeLine, name: str) -> bool:
    """Roughly: `int size(Mode mode) const;` declares `size`, and neither `Mode` nor `mode`."""
    if name not in line.tokens or name in COMMON_WORDS:
        return False
    if line.text.startswith("#"):
        return line.tokens[:2] == ("#define", name)
    is_in_body = line.block and not line.block.keyword
    return not is_in_body and name in _DECLARED.findall(_PARAMETERS.sub("(", line.text))


class NamedHeader(NamedTuple):
    """A header that a text names, under whichever `#if`."""

    spelled: str
    is_quoted: bool
    is_optional: bool = True
    """It is not read in every build, as under `#ifdef _WIN32`."""
    is_probe: bool = False
    """It stands in a `__has_include`."""


class Source:
    """A text, of which each property is worked out once."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of(cls, content: bytes) -> "Source":
        return cls(content.decode("utf-8", "surrogateescape"))

    @classmethod
    def read(cls, path: Path) -> "Source":
        """A file that cannot be read is empty here. The compiler will say what is wrong."""
        try:
            return cls.of(path.read_bytes())
        except OSError:
            return cls("")

    @property
    def content(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    @cached_property
    def code(self) -> list[CodeLine]:
        return code_lines(self.text)

    @cached_property
    def code_digest(self) -> str:
        """Equal for texts that differ only in their comments and layout."""
        return sha256(ascii([line.tokens for line in self.code]).encode()).hexdigest()

    @cached_property
    def directives(self) -> Directives:
        return scan_directives(self.text)

    @cached_property
    def includes(self) -> list[NamedHeader]:
        named = [
            NamedHeader(
                each.spelled.replace("\\", "/"), each.form is Form.QUOTES, bool(each.condition)
            )
            for each in self.directives.includes
            if each.form in (Form.QUOTES, Form.BRACKETS)
        ]
        probed = HAS_INCLUDE.findall(self.text) if "__has_include" in self.text else []
        return named + [
            NamedHeader(one or other, bool(one), is_probe=True) for one, other in probed
        ]

    @cached_property
    def computed(self) -> list[str]:
        """The macro of each `#include CONFIG`."""
        operands = (each.spelled for each in self.directives.includes if each.form is Form.MACRO)
        return [operand.partition("(")[0].strip() for operand in operands]

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of its code that tell it from another header."""
        code = " ".join(piece.text for piece in pieces(self.text))
        return frozenset(WORD.findall(code)) - COMMON_WORDS

    @cached_property
    def macros(self) -> frozenset[str]:
        return frozenset(re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)", self.text))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""
