"""Violations that are accepted for now, so that only new ones fail."""

import msgspec


class Accepted(msgspec.Struct, frozen=True, order=True, rename={"source": "from", "target": "to"}):
    rule: str
    source: str
    target: str
