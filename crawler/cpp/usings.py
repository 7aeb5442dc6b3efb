"""What a name may stand for, given the namespaces around it and the `using` lines in force."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple


class Using(NamedTuple):
    """`using namespace target;`, or `namespace alias = target;`, standing in `scope`."""

    scope: tuple[str, ...]
    target: str
    alias: str | None = None


@lru_cache(maxsize=1 << 14)
def meanings(name: str, scope: tuple[str, ...], usings: tuple[Using, ...]) -> tuple[str, ...]:
    """The qualified names that `name` may mean inside `scope`, nearest first."""
    found = dict.fromkeys(_outwards(name, scope))
    # Aliases come last, since a using-directive may be what makes one visible.
    for using, targets in sorted(_resolved(usings), key=lambda pair: bool(pair[0].alias)):
        prefix = "".join(f"{part}::" for part in (*using.scope, using.alias) if part)
        for candidate in list(found if using.alias else _outwards(name, scope)):
            if f"{candidate}::".startswith(prefix):
                rest = candidate[len(prefix) :]
                found |= dict.fromkeys(f"{each}::{rest}".removesuffix("::") for each in targets)
    return tuple(found)


def _outwards(name: str, scope: tuple[str, ...]) -> Iterator[str]:
    if name.startswith("::"):
        yield name[2:]
        return
    for depth in range(len(scope), -1, -1):
        yield "::".join((*scope[:depth], name))


@lru_cache(maxsize=1 << 10)
def _resolved(usings: tuple[Using, ...]) -> list[tuple[Using, list[str]]]:
    """Each line with the namespaces that its target may be, by the lines before it."""
    resolved: list[tuple[Using, list[str]]] = []
    for using in usings:
        first, colons, rest = using.target.partition("::")
        targets = list(_outwards(using.target, using.scope))
        for earlier, namespaces in resolved if first else ():
            if earlier.alias == first:
                targets += [f"{namespace}{colons}{rest}" for namespace in namespaces]
            elif earlier.alias is None:
                targets.append(f"{earlier.target.removeprefix('::')}::{using.target}")
        resolved.append((using, targets))
    return resolved
