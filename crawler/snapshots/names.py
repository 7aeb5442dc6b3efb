"""Reads the names of a cached version from its listings."""

from collections.abc import Mapping

from crawler.cpp.library import read_names
from crawler.model.names import Names
from crawler.snapshots.workers import Workers

_CHARACTERS_A_PROCESS = 500_000
"""With less, a process takes longer to start than to do its share."""


def names_of(texts: Mapping[str, str]) -> Names:
    """The names in some or all of a version's files. `texts` holds each file's text by its path."""
    with Workers(sum(map(len, texts.values())) // _CHARACTERS_A_PROCESS) as workers:
        return read_names(texts, workers.spread)
