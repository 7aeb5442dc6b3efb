"""The declarations that a header offers its users, members included, each as a `Signature`.

This reads the statements of `code_lines` as text. It knows no types, and expands only the macros
that open and close namespaces.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import scan_directives
from crawler.cpp.lexer import words_of
from crawler.cpp.macros import with_scopes_expanded
from crawler.cpp.signatures import Context, SignatureReader
from crawler.model.names import Signature

_ACCESS = re.compile(
    r"(?:\w++(?:\([^()]*+\))? )*?"  # Macros such as Q_OBJECT need no semicolon.
    r"(public|protected|private|signals|Q_SIGNALS)(?: (?:slots|Q_SLOTS))? ?:(?!:) ?"
)
_LONGEST_STATEMENT = 4000
_LONGEST_SCOPE = 500


@dataclass
class _Scope:
    """A namespace, a class or an enum, while its statements are read."""

    context: Context = field(default_factory=Context)
    is_private: bool = False
    """The statements that come next stand in a private section."""
    is_enum: bool = False


def read_interface(text: str, scopes: Mapping[str, str]) -> tuple[Signature, ...] | None:
    """None if its braces do not balance. `scopes` are the library's `scope_macros`."""
    used = {name: scopes[name] for name in words_of(text) & scopes.keys()}
    lines = code_lines(with_scopes_expanded(_without_dead_code(text), used))
    if lines and (lines[-1].block or lines[-1].opens):
        return None
    return tuple(dict.fromkeys(_signatures(lines)))


def _without_dead_code(text: str) -> str:
    lines = text.split("\n")
    for region in scan_directives(text).regions:
        if region.is_dead:
            lines[region.first - 1 : region.last] = [""] * (region.last - region.first + 1)
    return "\n".join(lines)


def _signatures(lines: list[CodeLine]) -> Iterator[Signature]:
    endings = {id(line.closes): line.text for line in lines if line.closes}
    # By the id of its block. A body, and a class that users cannot name, have none.
    open_scopes = {id(None): _Scope()}
    start = ""
    """Of a statement that a directive interrupts."""
    for line in lines:
        scope = open_scopes.get(id(line.block))
        if scope is None or line.text[0] == "#":
            continue
        text, start = f"{start} {line.text}".lstrip(), ""
        if label := _ACCESS.match(text):
            scope.is_private, text = label[1] == "private", text[label.end() :]
        if line.closes or not text or len(text) > _LONGEST_STATEMENT:
            continue
        if not (scope.is_enum or text.endswith((";", "{", "}"))):
            start = text
            continue
        statement = SignatureReader(text, scope.context, endings.get(id(line.opens), ""))
        found = list(statement.enumerators() if scope.is_enum else statement.signatures())
        # A user's class must override a pure virtual function even if that is private.
        yield from (each for each in found if not scope.is_private or "= 0" in each.qualifiers)
        inner = statement.inner
        if line.opens and inner and not scope.is_private and len(inner.prefix) < _LONGEST_SCOPE:
            is_private, is_enum = statement.keyword == "class", statement.keyword == "enum"
            open_scopes[id(line.opens)] = _Scope(inner, is_private, is_enum)
