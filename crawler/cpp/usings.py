"""What a name may stand for, given the namespaces around it and the `using` lines in force."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crawler.cpp.lookup import outward

MAX_MEANINGS = 80
"""No more are sought for one name, or many directives would cost quadratic time."""
_MAX_STEPS = MAX_MEANINGS + 16  # A step through an alias adds no meaning.
_MAX_TARGETS = 32
_LONGEST_NAME = 1000
_NEARBY = 6
"""So many earlier directives may lead to the target of a later one."""


class _Line(NamedTuple):
    """One `using` line, with each namespace that its target may be."""

    number: int
    targets: tuple[str, ...]
    is_alias: bool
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
        for prefix in reversed(_outwards(scope)) if first else ():
            aliased = (each for line in _lines(outer, prefix, first) for each in line.targets)
            nearby = (line.targets for line in islice(_lines(outer, prefix, ""), _NEARBY))
            targets += [each + colons + rest for each in islice(aliased, _MAX_TARGETS)]
            targets += [prefix + target, *(f"{min(each, key=len)}::{target}" for each in nearby)]
        line = _Line(
            self.count, tuple(dict.fromkeys(targets))[:_MAX_TARGETS], bool(alias), is_conditional
        )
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
    # Each is a namespace, and what is yet to be looked up in it.
    pending = [(prefix, name.removeprefix("::")) for prefix in prefixes]
    seen, found = set(pending), dict[str, None]()
    for namespace, rest in pending:
        is_alias, room = False, _MAX_STEPS - len(seen)
        for line, tail in islice(_bearing_on(namespace, rest, usings), max(room, 0)):
            is_alias |= line.is_alias and not line.is_conditional
            for target in () if surely and line.is_conditional else line.targets:
                if (step := (f"{target}::", tail)) not in seen and len(seen) < _MAX_STEPS:
                    seen.add(step)
                    pending.append(step)
        if not is_alias:
            found[(namespace + rest).removesuffix("::")] = None
    return tuple(found)


def _bearing_on(
    namespace: str, name: str, usings: tuple[Usings, ...]
) -> Iterator[tuple[_Line, str]]:
    """Each line that leads a part of `name` elsewhere, with what remains of the name."""
    while name and len(namespace) < _LONGEST_NAME:
        word, _, rest = name.partition("::")
        yield from ((line, rest) for line in _lines(usings, namespace, word))
        yield from ((line, name) for line in _lines(usings, namespace, ""))
        namespace, name = f"{namespace}{word}::", rest


def _lines(usings: tuple[Usings, ...], namespace: str, alias: str) -> Iterator[_Line]:
    for table, end in usings:
        for line in table.lines.get((namespace, alias), {}).values():
            if line.number >= end:
                break
            yield line


@lru_cache(maxsize=1 << 8)
def _outwards(scope: tuple[str, ...]) -> list[str]:
    return list(outward("::".join(scope)))
