"""The kinds of rule. The docstring of this package lists the steps for adding one.

Each struct is one `[[rule]]` table of a rules file: its fields are the table's keys, and `rename`
gives the keys that are not valid in Python. Every rule has a `name`, which its violations and
baseline entries carry. msgspec checks the types and bounds, and `__post_init__` anything else.
"""

from typing import Annotated

import msgspec

from crawler.errors import UsageError

Patterns = str | Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
"""One glob or several, over whole paths or, in angle brackets, over external headers.

They apply in order, and one that starts with `!` takes its matches out again.
"""
Limit = Annotated[int, msgspec.Meta(ge=0)]


class Forbidden(msgspec.Struct, frozen=True, rename={"sources": "from", "targets": "to"}):
    """No file of `sources` may include one of `targets`; with `transitive`, not even indirectly."""

    name: str
    sources: Patterns
    targets: Patterns
    transitive: bool = False


class Layers(msgspec.Struct, frozen=True):
    """No file may include one of a higher layer. Files that are in no layer are free."""

    name: str
    layers: Annotated[tuple[Patterns, ...], msgspec.Meta(min_length=2)]
    """The files of each layer, the highest layer first."""
    transitive: bool = False


class NoCycles(msgspec.Struct, frozen=True):
    """The files `within` a set may not include each other in a cycle."""

    name: str
    within: Patterns = "**"


class Budget(msgspec.Struct, frozen=True, rename={"sources": "from"}):
    """No file of `sources` may pull in more than a number of files or lines."""

    name: str
    sources: Patterns
    max_files: Limit | None = None
    """The limit on the listed files that a file reaches, not counting itself."""
    max_lines: Limit | None = None
    """The limit on a file's own lines plus those of the files that it reaches."""

    def __post_init__(self) -> None:
        if self.max_files is None and self.max_lines is None:
            raise UsageError("a budget needs max_files, max_lines or both.")


class KeepsProviding(msgspec.Struct, frozen=True, rename={"sources": "from"}):
    """No header of `sources` may go, move or stop providing a name, since an older version.

    Names that are marked as internal are ignored. Signatures and members are not compared.
    """

    name: str
    sources: Patterns


Rule = Forbidden | Layers | NoCycles | Budget | KeepsProviding
"""Any rule. `_check_rule` in `check.py` has a case for each member."""
KINDS: dict[str, type[Rule]] = {
    "forbidden": Forbidden,
    "layers": Layers,
    "no-cycles": NoCycles,
    "budget": Budget,
    "keeps-providing": KeepsProviding,
}
"""The struct for each value of `kind` in a rules file."""
