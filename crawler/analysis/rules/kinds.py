"""The kinds of rule."""

from typing import Annotated

import msgspec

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
KINDS: dict[str, type[Rule]] = {"forbidden": Forbidden, "layers": Layers, "no-cycles": NoCycles}
