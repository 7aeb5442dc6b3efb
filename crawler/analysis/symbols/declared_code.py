"""The text of a declaration, and the lines of a class that seem to declare a member."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crawler.analysis.graph.public import is_header
from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.model.names import unqualified

_TYPES = ("class", "struct", "union", "enum")
_AFTER_A_DECLARED_NAME = ("(", ";", "=", "{", "[", ",", ":", "final", "")


class DeclaredCode(NamedTuple):
    """Some declarations of one file."""

    text: str
    tokens: tuple[tuple[str, ...], ...]
    """Equal for two excerpts that differ only in comments and layout."""


class Member(NamedTuple):
    """The lines of one class that have a name where a declaration would."""

    name: str
    file: str
    line: int
    excerpt: DeclaredCode


def declarations_at(text: str, name: str, numbers: Iterable[int]) -> DeclaredCode | None:
    """The declarations of `name` that the reader found at these lines of a file."""
    lines, wanted = code_lines(text), set(numbers)
    word = "operator" if unqualified(name).startswith("operator") else unqualified(name)
    starts = [
        n
        for n, line in enumerate(lines)
        if word in line.tokens and not wanted.isdisjoint(range(line.line, line.last_line + 1))
    ]
    # A macro may declare a name that stands nowhere in the text.
    starts = starts or [n for n, line in enumerate(lines) if line.line in wanted]
    return _excerpt(lines, starts) if starts else None


def members(texts: Mapping[str, str], wanted: str) -> Iterator[Member]:
    """Matches of the text only: `Robot::stop` fits `void stop();` inside `class Robot {`."""
    *owners, word = wanted.removeprefix("::").split("::")
    if wanted.startswith("::") and not owners:
        return
    for path in sorted(
        path for path in texts if word.split()[0] in texts[path] and is_header(path)
    ):
        lines, starts = code_lines(texts[path]), dict[str, list[int]]()
        for n, line in enumerate(lines):
            if line.block and line.block.keyword in _TYPES and _declares(line.tokens, word):
                scope = line.scope.split("::")
                is_constructor = word == scope[-1] and owners[-1:] != [word]
                if not is_constructor and _fits(owners, scope):
                    starts.setdefault("::".join([*scope, word]), []).append(n)
        for name, found in starts.items():
            yield Member(name, path, lines[found[0]].line, _excerpt(lines, found))


def _fits(owners: Sequence[str], scope: Sequence[str]) -> bool:
    """A macro may open a namespace, so outer names count only if the text shows one of them."""
    if owners[-1:] not in ([], scope[-1:]):
        return False
    return len(owners) < 2 or len(scope) < 2 or not set(owners[:-1]).isdisjoint(scope[:-1])


def _declares(tokens: Sequence[str], word: str) -> bool:
    """Whether `word` stands as in `int word;`, and not as a type, a parameter or a value."""
    if tokens[0] == "friend" or tokens[0].startswith("#"):
        return False
    if word.startswith("operator") and not word.isidentifier():
        return f"{word.replace(' ', '')}(" in "".join(tokens)
    depth, is_value = 0, False
    for before, token, after in zip(("", *tokens), tokens, (*tokens[1:], ""), strict=False):
        if token in ("(", "{", "[", "<") and before != "operator":
            depth += 1
        elif token in (")", "}", "]", ">") and before != "operator":
            depth = max(depth - 1, 0)
        elif not depth and token in ("=", ",", ":"):
            if token == ":" and before in (")", "noexcept"):
                return False  # The rest is a constructor's initialisers.
            is_value = token == "="
        elif token == word and after == ")" and before == "*" and depth == 1:
            return True  # As in `void (*word)(int);`.
        elif token == word and not (depth or is_value) and after in _AFTER_A_DECLARED_NAME:
            return before != "~"
    return False


def _excerpt(lines: Sequence[CodeLine], starts: Iterable[int]) -> DeclaredCode:
    shown: dict[int, str] = {}
    for start in starts:
        for n, text in _with_body(lines, start):
            shown.setdefault(n, text)
    return DeclaredCode("\n".join(shown.values()), tuple(lines[n].tokens for n in shown))


def _with_body(lines: Sequence[CodeLine], start: int) -> Iterator[tuple[int, str]]:
    """A class or enum comes with its members. The body of a function or namespace is left out."""
    depth, skipping = lines[start].depth, None
    for n in range(start, len(lines)):
        line = lines[n]
        if skipping is None:
            is_skipped = line.opens is not None and line.opens.keyword not in _TYPES
            skipping = line.depth if is_skipped else None
            yield n, line.indented(depth) + " ... }" * is_skipped
        elif line.depth <= skipping:
            skipping = None
        if line.depth <= depth and not line.opens:
            return
