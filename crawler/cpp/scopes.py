"""The braces of a text: which namespace, class or block each position stands in."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from heapq import merge
from typing import Literal

Kind = Literal["namespace", "class", "enum", "block", "list"]

_BRACE = re.compile(r"[{}]")
_DECORATION = re.compile(r"\[\[.*?\]\]|\b(?:__attribute__|__declspec|alignas)\s*\([^{}]*?\)+", re.S)
_ANGLES = re.compile(r"<[^<>]*>")
_NAMESPACE = re.compile(r"\b(inline\s+)?namespace\b\s*((?:\w+\s*::\s*)*\w*)[\w\s]*$")
_LINKAGE = re.compile(r"\b(?:extern|export)[\s\"]*$")
_TYPE = re.compile(
    r"\b(enum(?:\s+(?:class|struct))?|class|struct|union)\b"
    r"(?:\s+[A-Z_0-9]+\s*\([^()]*\)(?=\s*\w))?((?:[\w\s]|::)*+)(:[^=]*)?$"
)
_OUT_OF_LINE = re.compile(r"(?<![\w:])(\w+(?:::\w+)*)::(?:~?\w+|operator\b[^(]*)\s*\(")
_BLOCK = re.compile(r"(?:^|[):]|\b(?:else|do|try))\s*$|\)[^=,(]*$")
# After a brace in a constructor's initialisers, or in a default argument.
_MORE_OF_A_HEAD = re.compile(r"\s*[,{)]")
_TEMPLATE = re.compile(r"\btemplate\s*<\s*[^\s>]|(?:\]|(?<!for)(?<!if)(?<!\s))\s*\([^()]*\bauto\b")
_LONGEST_HEAD = 2000


@dataclass(frozen=True, slots=True)
class Head:
    """What the text before an opening brace makes of it."""

    kind: Kind
    names: tuple[str, ...] = ()
    """What it adds to the qualified names inside it."""
    inherits: bool = False
    """Members that the text does not show may be in scope."""


class Scope:
    """One pair of braces, or the whole text. Its head is read only when it is asked for."""

    def __init__(self, code: str, parent: "Scope | None", head_start: int, start: int) -> None:
        self.parent = parent
        self.head_start = head_start
        self.start = start
        self.end = len(code)
        self._code = code

    @cached_property
    def _head_text(self) -> str:
        text = self._code[max(self.head_start, self.start - _LONGEST_HEAD) : self.start]
        return text.rpartition(";")[2]

    @cached_property
    def head(self) -> Head:
        return read_head(self._head_text) if self.parent else Head("namespace")

    @property
    def kind(self) -> Kind:
        return self.head.kind

    @cached_property
    def chain(self) -> "list[Scope]":
        """This scope and those around it, outermost first."""
        scopes = [self]
        while parent := scopes[-1].parent:
            scopes.append(parent)
        return scopes[::-1]

    @cached_property
    def path(self) -> tuple[str, ...]:
        """The namespaces and classes around it."""
        return tuple(name for scope in self.chain for name in scope.head.names)

    @cached_property
    def inherits(self) -> bool:
        return any(scope.head.inherits for scope in self.chain)

    @cached_property
    def is_template(self) -> bool:
        return any(_TEMPLATE.search(scope._head_text) for scope in self.chain)

    @cached_property
    def is_local(self) -> bool:
        return any(scope.kind in ("block", "list") for scope in self.chain)


def read_head(text: str) -> Head:
    text = _DECORATION.sub(" ", text)
    if namespace := _NAMESPACE.search(text):
        names = () if namespace[1] else tuple(re.findall(r"\w+", namespace[2]))
        return Head("namespace", names)
    if _LINKAGE.search(text):
        return Head("namespace")
    while (shorter := _ANGLES.sub("", text)) != text:
        text = shorter
    if found := _TYPE.search(text):
        words = [word for word in found[2].split() if word != "final"]
        names = tuple(words[-1].strip(":").split("::")) if words else ()
        if found[1] == "enum":
            return Head("enum")  # Its enumerators belong to the scope around it.
        if found[1].startswith("enum"):
            return Head("enum", names)
        return Head("class", names, inherits=bool(found[3]))
    owner = _OUT_OF_LINE.search(text.partition("(")[0] + "(") if "(" in text else None
    if owner and "=" not in text[: owner.start()]:
        return Head("block", tuple(owner[1].split("::")), inherits=True)
    return Head("block" if _BLOCK.search(text) else "list")


class Scopes:
    """The scopes of code from which comments, literals and directives were blanked.

    `branches` gives the position and word of each `#if`, `#else` and `#endif`. Every branch
    starts in the scope of its `#if`, since two branches may each open the same function.
    """

    def __init__(self, code: str, branches: Iterable[tuple[int, str]] = ()) -> None:
        scope = Scope(code, None, 0, 0)
        self._starts = [0]
        self._scopes = [scope]
        at_if: list[Scope] = []
        head_start = 0
        braces = ((brace.start(), brace[0]) for brace in _BRACE.finditer(code))
        for position, word in merge(braces, branches):
            if word == "{":
                scope = Scope(code, scope, head_start, position)
                head_start = position + 1
            elif word == "}" and scope.parent:
                scope.end = position
                goes_on = _MORE_OF_A_HEAD.match(code, position + 1)
                head_start = scope.head_start if goes_on else position + 1
                scope = scope.parent
            elif word == "if":
                at_if.append(scope)
            elif word == "else" and at_if:
                scope = at_if[-1]
            elif word == "endif" and at_if:
                at_if.pop()
            self._starts.append(position + 1)
            self._scopes.append(scope)

    def at(self, position: int) -> Scope:
        return self._scopes[bisect_right(self._starts, position) - 1]
