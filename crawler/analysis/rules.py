"""The rules file of `crawl check`."""

from pathlib import Path
from typing import Annotated

import msgspec

from crawler.config import check_keys, convert, read_toml, tables
from crawler.errors import UsageError, suggestion

Patterns = str | Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
"""Globs over whole paths. One that starts with `!` takes files out again."""


class Forbidden(msgspec.Struct, frozen=True, rename={"sources": "from", "targets": "to"}):
    name: str
    sources: Patterns
    targets: Patterns
    transitive: bool = False


class Layers(msgspec.Struct, frozen=True):
    name: str
    layers: Annotated[tuple[Patterns, ...], msgspec.Meta(min_length=2)]
    """Highest first. No file may include one of a higher layer."""
    transitive: bool = False


class NoCycles(msgspec.Struct, frozen=True):
    name: str
    within: Patterns = "**"


Rule = Forbidden | Layers | NoCycles
_KINDS: dict[str, type[Rule]] = {"forbidden": Forbidden, "layers": Layers, "no-cycles": NoCycles}


def read_rules(path: str | Path) -> list[Rule]:
    path = Path(path)
    document = read_toml(path)
    check_keys(document, ["rule"], str(path))
    rules: list[Rule] = []
    for position, table in enumerate(tables(document, "rule", path), 1):
        place = f"{path}, rule {position}"
        if "kind" not in table:
            keys = {key for kind in _KINDS.values() for key in kind.__struct_encode_fields__}
            check_keys(table, ["kind", *keys], place)
        typed = str(table.pop("kind", ""))
        kind = _KINDS.get(typed.replace("_", "-"))
        if kind is None:
            raise UsageError(
                f"{place}: kind must be one of {', '.join(_KINDS)}.{suggestion(typed, _KINDS)}"
            )
        check_keys(table, kind.__struct_encode_fields__, place)
        rule = convert(table, kind, place)
        if any(other.name == rule.name for other in rules):
            raise UsageError(f"{place}: the name {rule.name!r} is taken. Give each rule its own.")
        rules.append(rule)
    return rules
