"""The kinds of rule."""

from typing import Annotated

import msgspec

from crawler.errors import UsageError

Patterns = str | Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
"""Globs over whole paths, or in angle brackets over external headers. `!` takes some out again."""
Limit = Annotated[int, msgspec.Meta(ge=0)]


class Forbidden(msgspec.Struct, frozen=True, rename={"sources": "from", "targets": "to"}):
    """No file of one set includes one of another."""

    name: str
    sources: Patterns
    targets: Patterns
    transitive: bool = False


class Layers(msgspec.Struct, frozen=True):
    """No file includes one of a higher layer."""

    name: str
    layers: Annotated[tuple[Patterns, ...], msgspec.Meta(min_length=2)]
    """Highest first."""
    transitive: bool = False


class NoCycles(msgspec.Struct, frozen=True):
    """No files of a set include each other."""

    name: str
    within: Patterns = "**"


class Budget(msgspec.Struct, frozen=True, rename={"sources": "from"}):
    """No file of a set pulls in more than so much."""

    name: str
    sources: Patterns
    max_files: Limit | None = None
    """The files that it reaches."""
    max_lines: Limit | None = None
    """Its own lines and theirs."""

    def __post_init__(self) -> None:
        if self.max_files is None and self.max_lines is None:
            raise UsageError("a budget needs max_files, max_lines or both.")


class KeepsProviding(msgspec.Struct, frozen=True, rename={"sources": "from"}):
    """No header of a set goes, or stops providing a name, since an older version."""

    name: str
    sources: Patterns


Rule = Forbidden | Layers | NoCycles | Budget | KeepsProviding
KINDS: dict[str, type[Rule]] = {
    "forbidden": Forbidden,
    "layers": Layers,
    "no-cycles": NoCycles,
    "budget": Budget,
    "keeps-providing": KeepsProviding,
}
