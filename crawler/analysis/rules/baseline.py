"""Violations that are accepted for now, so that only new ones fail."""

import msgspec


class Accepted(
    msgspec.Struct,
    frozen=True,
    order=True,
    omit_defaults=True,
    rename={"source": "from", "target": "to"},
):
    """One entry of a baseline."""

    rule: str
    source: str
    target: str
    """A header, a name that is no longer provided, or for a budget `files` or `lines`."""
    size: int = 0
    """For a budget: the file may stay this large, but not grow."""
    undetermined: bool = False
    """The entry accepts a doubt, and not a violation."""
