"""A site's cached versions as the tracker sees them: made public, and read only when needed."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256

import msgspec

from crawler.analysis.compare.diff import Comparison, Diff
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.release import VERSION
from crawler.snapshots.cached import CachedSite
from crawler.tracker.html.privacy import made_public

_IN_MEMORY = 3
"""A release, the one before it, and a `latest` between them."""


class Build(msgspec.Struct, frozen=True):
    """All that is known of one version."""

    graph: Graph
    names: Names | None


class Builds:
    """Each version has a key that depends on what it holds, and on nothing else.

    `known` maps the cache's digests to keys, so that only a version fetched anew is read for it.
    A site that is generated again with new dates has new digests, and the same keys.
    """

    def __init__(self, site: CachedSite, known: Mapping[str, str], *, linked: bool) -> None:
        self._site = site
        self._linked = linked
        self.get = lru_cache(_IN_MEMORY)(self._read)
        self._diffs: dict[tuple[str, str], Diff] = {}
        self.keys: dict[str, str] = {}
        """By version, oldest first."""
        self.by_digest: dict[str, str] = {}
        for version in site.versions():
            digest = key_of(version, site.manifest(version).state, site.digest(version))
            key = known.get(digest) or key_of(VERSION, self.get(version))
            self.keys[version] = self.by_digest[digest] = key

    def compare(self, old: str, new: str) -> Comparison:
        before, after = self.get(old), self.get(new)
        comparison = Comparison(before.graph, after.graph, names=(before.names, after.names))
        self._diffs[old, new] = comparison.under()
        return comparison

    def diff(self, old: str, new: str) -> Diff:
        """A pair that was compared for the explorer is not compared again."""
        return self._diffs.get((old, new)) or self.compare(old, new).under()

    def _read(self, version: str) -> Build:
        graph, names = self._site.graph(version), self._site.names(version)
        return Build(*made_public(graph, names, linked=self._linked))


def key_of(*values: object) -> str:
    return sha256(msgspec.json.encode(values)).hexdigest()[:32]
