"""What a name may stand for, given the namespaces around it and the `using` lines in force."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

MAX_MEANINGS = 256
"""No more are sought for one name, or many directives would cost quadratic time."""
_NEARBY = 6
"""So many earlier directives may lead to the target of a later one."""


class _Line(NamedTuple):
    number: int
    targets: tuple[str, ...]
    is_conditional: bool


class UsingTable:
    """The lines `using namespace target;` and `namespace alias = target;` of a text or a block."""

    def __init__(self) -> None:
        self.count = 0
        self.lines: dict[tuple[str, str], dict[tuple[str, bool], _Line]] = {}
        """By the namespace that they stand in, as `a::b::`, and by their alias."""

    def add(
        self,
        scope: tuple[str, ...],
        alias: str,
        target: str,
        outer: tuple["Usings", ...],
        *,
        is_conditional: bool,
    ) -> None:
        """`outer` are the lines in force before this one."""
        first, colons, rest = target.partition("::")
        targets = [target[2:]] if not first else []
        for prefix in _outwards(scope) if first else ():
            aliased = (each for line in _lines(outer, prefix, first) for each in line.targets)
            nearby = (line.targets for line in islice(_lines(outer, prefix, ""), _NEARBY))
            targets += [each + colons + rest for each in islice(aliased, MAX_MEANINGS)]
            targets += [prefix + target, *(f"{min(each, key=len)}::{target}" for each in nearby)]
        line = _Line(self.count, tuple(dict.fromkeys(targets))[:MAX_MEANINGS], is_conditional)
        lines = self.lines.setdefault((_outwards(scope)[0], alias), {})
        lines.setdefault((target, is_conditional), line)
        self.count += 1


class Usings(NamedTuple):
    """The lines of a table that stand before some place."""

    table: UsingTable
    end: int


@lru_cache(maxsize=1 << 10)
def meanings(
    name: str, scope: tuple[str, ...], usings: tuple[Usings, ...], *, surely: bool = False
) -> tuple[str, ...]:
    """The qualified names that `name` may mean inside `scope`, nearest first.

    With `surely`, the lines under an `#if` are left out.
    """
    prefixes = [""] if name.startswith("::") else _outwards(scope)
    name = name.removeprefix("::")
    found: dict[str, None] = {}
    # `using namespace a; void B::f() {` may define `a::B::f`, so the scope is looked up as well.
    direct, indirect = [(each, name) for each in prefixes], [("", each + name) for each in prefixes]
    for starts in (direct, indirect):
        limit = 2 * MAX_MEANINGS if starts is direct else MAX_MEANINGS - len(found) - 1
        pending, seen = list(starts), set(starts)
        for settled, rest in pending:
            is_alias = False
            for prefix, word, after in _splits(settled, rest):
                for alias, tail in ((word, after), ("", word + after)):
                    for line in _lines(usings, prefix, alias):
                        if len(seen) >= limit:
                            break
                        is_alias |= bool(alias) and not line.is_conditional
                        for target in () if surely and line.is_conditional else line.targets:
                            step = f"{target}::", tail.removeprefix("::")
                            if step not in seen and len(seen) < limit:
                                seen.add(step)
                                pending.append(step)
            if not is_alias:
                found[(settled + rest).removesuffix("::")] = None
    return tuple(found)


def _lines(usings: tuple[Usings, ...], prefix: str, alias: str) -> Iterator[_Line]:
    for table, end in usings:
        if lines := table.lines.get((prefix, alias)):
            yield from takewhile(lambda line, end=end: line.number < end, lines.values())  # type: ignore[misc]


def _outwards(scope: tuple[str, ...]) -> list[str]:
    """`a::b::`, `a::` and the empty prefix."""
    return ["".join(f"{part}::" for part in scope[:depth]) for depth in range(len(scope), -1, -1)]


def _splits(prefix: str, rest: str) -> Iterator[tuple[str, str, str]]:
    """Each word of `rest`, with all that stands before it and after it."""
    while rest:
        word, colons, rest = rest.partition("::")
        yield prefix, word, colons + rest
        prefix += word + colons
