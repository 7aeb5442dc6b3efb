"""The braces of a text: which namespace, class or block each position stands in."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import merge
from typing import Literal, NamedTuple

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
_OPENS_MORE_THAN_A_BLOCK = re.compile("class|e(?:num|xport|xtern)|namespace|struct|union")
_VALUE = re.compile("[=,(]")
# After a brace in a constructor's initialisers, or in a default argument.
_MORE_OF_A_HEAD = re.compile(r"\s*[,{)]")
_TEMPLATE = re.compile(r"template\s*<\s*[^\s>]|\((?<!for\()(?<!for \()(?<!if \()[^()]*\bauto\b")
_LONGEST_HEAD = 2000


@dataclass(frozen=True, slots=True)
class Head:
    """What the text before an opening brace makes of it."""

    kind: Kind
    names: tuple[str, ...] = ()
    """What it adds to the qualified names inside it."""
    inherits: bool = False
    """Members that the text does not show may be in scope."""


_BLOCK, _LIST = Head("block"), Head("list")


class Surroundings(NamedTuple):
    """What a scope and those around it add up to."""

    kind: Kind = "namespace"
    path: tuple[str, ...] = ()
    """The namespaces and classes around it."""
    inherits: bool = False
    is_local: bool = False
    is_template: bool = False


class Scope:
    """One pair of braces, or the whole text. Its head is read only when it is asked for."""

    __slots__ = ("_code", "_known", "end", "head_start", "parent", "start")

    def __init__(self, code: str, parent: "Scope | None", head_start: int, start: int) -> None:
        self.parent = parent
        self.head_start = head_start
        self.start = start
        self.end = len(code)
        self._code = code
        self._known = None if parent else Surroundings()

    @property
    def around(self) -> Surroundings:
        unread, scope = [], self
        while scope._known is None and scope.parent:
            unread.append(scope)
            scope = scope.parent
        known = scope._known or Surroundings()
        for scope in reversed(unread):
            known = scope._known = scope._within(known)
        return known

    def _within(self, outer: Surroundings) -> Surroundings:
        text = self._code[max(self.head_start, self.start - _LONGEST_HEAD) : self.start]
        text = text.rpartition(";")[2]
        head = read_head(text)
        return Surroundings(
            head.kind,
            outer.path + head.names,
            outer.inherits or head.inherits,
            outer.is_local or head.kind in ("block", "list"),
            outer.is_template or bool(_TEMPLATE.search(text)),
        )


def read_head(text: str) -> Head:
    if not _OPENS_MORE_THAN_A_BLOCK.search(text):
        return _block_head(text)
    text = _DECORATION.sub(" ", text)
    if namespace := _NAMESPACE.search(text):
        names = () if namespace[1] else tuple(re.findall(r"\w+", namespace[2]))
        return Head("namespace", names)
    if _LINKAGE.search(text):
        return Head("namespace")
    if found := _TYPE.search(_without_angles(text)):
        words = [word for word in found[2].split() if word != "final"]
        names = tuple(words[-1].strip(":").split("::")) if words else ()
        if found[1] == "enum":
            return Head("enum")  # Its enumerators belong to the scope around it.
        if found[1].startswith("enum"):
            return Head("enum", names)
        return Head("class", names, inherits=bool(found[3]))
    return _block_head(text)


def _block_head(text: str) -> Head:
    before, parenthesis, _ = text.partition("(")
    if parenthesis and "::" in before and "=" not in before.partition("operator")[0]:
        name = _without_angles(before.partition("operator")[0]).split()[-1:]
        if owner := "".join(name).lstrip("*&:").split("::")[:-1]:
            return Head("block", tuple(owner), inherits=True)
    last = text.rstrip()
    is_block = last[-1:] in "):" or last.endswith(("else", "do", "try"))
    _, parenthesis, after = last.rpartition(")")
    return _BLOCK if is_block or (parenthesis and not _VALUE.search(after)) else _LIST


def _without_angles(text: str) -> str:
    while "<" in text and (shorter := _ANGLES.sub("", text)) != text:
        text = shorter
    return text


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
