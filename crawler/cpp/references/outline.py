"""The braces, namespaces and statements of a text, as far as counting brackets can find them.

This cuts a file into excerpts, so that only the statements that matter are parsed, and so that a
statement which defeats the parser does not take its neighbours with it.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crawler.cpp.lexer import Piece

MAX_DEPTH = 32
"""Scopes that nest deeper add nothing to a qualified name, and no use in them counts as parsed."""

_BRACE = re.compile(r"[{}]")
_NAMESPACE = re.compile(r"namespace(?<!\wnamespace)\b((?:(?!\bnamespace\b)[^;{}=])*+)\{")
_LINKAGE = re.compile(r'ex(?<!\wex)(?:tern\s*""|port)\s*\{')
_INLINE = re.compile(r"\binline\s+$")
_NAMESPACE_NAME = re.compile(r"\[\[.*?\]\]|\w++\s*\(.*?\)+|inline\s+\w+|(\w+)", re.DOTALL)
_ACCESS = r"\n[ \t]*+(?:public|protected|private|signals|Q_SIGNALS)(?:[ \t]+\w+)?[ \t]*:(?!:)"
_STATEMENT_END = re.compile(rf"[;{{]|{_ACCESS}")
_GOES_ON = re.compile(r"\s*+(?:else|catch|while|and|or)\b")
_NEXT_WORD = re.compile(r"\s*+[\w~]")
_TYPE_HEAD = re.compile(
    r"\b(?:class|enum|struct|union)\b[^()]{0,999}?"
    r"(?:$|\b(?:alignas|decltype|_\w+|[A-Z][A-Z_\d]+)\s*\(|<\s*\()"
)


class Braces(NamedTuple):
    """One pair of braces, or the whole text."""

    start: int
    """The position of the `{`; -1 for the whole text."""
    namespace: tuple[str, ...]
    """The namespace that it is, or stands in. Inline and unnamed ones are left out."""
    is_namespace: bool
    """`extern "C" {` counts as one."""
    outer: "Braces | None" = None

    @property
    def block(self) -> int:
        """Its start, or -1 if what is declared in it outlasts it."""
        return -1 if self.is_namespace else self.start


class CodeExcerpt(NamedTuple):
    """One declaration at namespace scope. Its inner statements that do not matter are blanked."""

    start: int
    text: str
    namespace: tuple[str, ...]
    is_namespace_head: bool


class BraceOutline:
    """Reads code whose comments and directives are blanked, and whose literals are emptied."""

    def __init__(self, code: str, conditionals: Sequence[Piece] = ()) -> None:
        self.code = code = _with_one_opening(code, conditionals)
        self.closing = {-1: len(code)}
        """Where each `{` is closed."""
        self.is_balanced = True
        self._starts = [0]
        self._braces = [Braces(-1, (), is_namespace=True)]
        self._namespaces: dict[int, tuple[str, ...]] = {}
        heads, stack = _namespace_heads(code), self._braces[:]
        for brace in _BRACE.finditer(code):
            position, outer = brace.start(), stack[-1]
            if brace[0] == "{":
                is_namespace = outer.is_namespace and position in heads and len(stack) < MAX_DEPTH
                path = outer.namespace + heads[position] if is_namespace else outer.namespace
                stack.append(Braces(position, path[:MAX_DEPTH], is_namespace, outer))
                self.closing[position] = len(code)
                if is_namespace:
                    self._namespaces[position] = stack[-1].namespace
            elif len(stack) > 1:
                self.closing[stack.pop().start] = position
            else:
                self.is_balanced = False
            self._starts.append(position + 1)
            self._braces.append(stack[-1])
        self.is_balanced &= len(stack) == 1

    def braces_at(self, position: int) -> Braces:
        return self._braces[bisect_right(self._starts, position) - 1]

    def blocks_at(self, position: int) -> Iterator[int]:
        """-1, and the starts of the blocks around a position."""
        yield -1
        braces = self.braces_at(position)
        for _ in range(MAX_DEPTH):
            if braces.is_namespace or not braces.outer:
                return
            yield braces.start
            braces = braces.outer

    def text_by_namespace(self) -> dict[str, str]:
        """The code that stands in each namespace, such as `a::b`, and not in one within it."""
        edges = sorted({0, *self._namespaces, *(self.closing[at] for at in self._namespaces)})
        parts = defaultdict(list)
        for start, end in pairwise([*edges, len(self.code)]):
            parts["::".join(self.braces_at(start + 1).namespace)].append(self.code[start:end])
        return {namespace: " ".join(texts) for namespace, texts in parts.items()}

    def excerpts(self, positions: Sequence[int]) -> Iterator[CodeExcerpt]:
        """The declarations that hold one of `positions`, which are sorted."""
        pending = [-1]
        for opening in pending:
            namespace = self._namespaces.get(opening, ())
            for start, end, inner in self._statements(opening):
                if not _holds(positions, start, end):
                    continue
                if inner and inner[-1] in self._namespaces:
                    pending.append(inner[-1])
                    yield CodeExcerpt(start, self.code[start : inner[-1]], namespace, True)
                else:
                    text = self._pruned(start, end, inner, positions)
                    yield CodeExcerpt(start, text, namespace, False)

    def _pruned(self, start: int, end: int, inner: list[int], positions: Sequence[int]) -> str:
        blanks = []
        for opening in inner:
            if not _holds(positions, opening, self.closing[opening]):
                blanks.append((opening + 1, self.closing[opening]))
                continue
            for first, last, further in self._statements(opening):
                if _holds(positions, first, last):
                    inner += further
                else:
                    blanks.append((first, last))
        return _blanked(self.code, start, end, blanks)

    def _statements(self, opening: int) -> Iterator[tuple[int, int, list[int]]]:
        """The start, the end and the opening braces of each statement between two braces.

        In doubt, two statements stay together: the parser will tell them apart.
        """
        code, end = self.code, self.closing[opening]
        start = position = opening + 1
        inner: list[int] = []
        parentheses = 0
        while found := _STATEMENT_END.search(code, position, end):
            before, position = code[position : found.start()], found.end()
            parentheses += before.count("(") - before.count(")")
            is_end = parentheses <= 0
            if found[0] == "{":
                inner.append(found.start())
                position = min(self.closing[found.start()] + 1, end)
                # In `struct A { } a;` the statement goes on, and after `void f() { }` it does not.
                is_end &= bool(_NEXT_WORD.match(code, position)) and not _TYPE_HEAD.search(before)
                is_end |= found.start() in self._namespaces
            if is_end and not _GOES_ON.match(code, position):
                yield start, position, inner
                start, inner, parentheses = position, [], 0
        yield start, end, inner


def _with_one_opening(code: str, conditionals: Sequence[Piece]) -> str:
    """Where each branch of an `#if` opens or closes the same brace, blanks all but the first."""
    blanks: list[tuple[int, int]] = []
    open_ifs: list[tuple[int, int | None]] = []  # The depth to go on with, and where to blank.
    depth = position = 0
    for each in conditionals:
        depth += code.count("{", position, each.start) - code.count("}", position, each.start)
        position = each.start
        if each.keyword.startswith("#if"):
            open_ifs.append((depth, None))
        elif open_ifs and each.keyword == "#endif":
            kept_depth, start = open_ifs.pop()
            if start is not None:
                while blanks and blanks[-1][0] > start:
                    blanks.pop()
                blanks.append((start, position))
                depth = kept_depth
        elif open_ifs and open_ifs[-1][1] is None and open_ifs[-1][0] != depth:
            open_ifs[-1] = depth, position
    return _blanked(code, 0, len(code), blanks)


def _blanked(code: str, start: int, end: int, blanks: list[tuple[int, int]]) -> str:
    parts = list[str]()
    for first, last in sorted(blanks):
        parts += code[start:first], " " * (last - first)
        start = last
    return "".join(parts) + code[start:end]


def _holds(positions: Sequence[int], start: int, end: int) -> bool:
    return bisect_left(positions, start) < bisect_left(positions, end)


def _namespace_heads(code: str) -> dict[int, tuple[str, ...]]:
    """By the position of its brace, what `namespace a::b {` or `extern "C" {` adds to a name."""
    heads: dict[int, tuple[str, ...]] = {found.end() - 1: () for found in _LINKAGE.finditer(code)}
    for found in _NAMESPACE.finditer(code):
        is_inline = _INLINE.search(code, max(found.start() - 80, 0), found.start())
        names = list(filter(None, _NAMESPACE_NAME.findall(found[1][:999])))
        if "::" not in found[1]:  # Of `namespace EXPORT geo`, one word is a macro.
            names = sorted(names, key=str.isupper)[:1]
        heads[found.end() - 1] = () if is_inline else tuple(names)
    return heads
