"""A site's cached versions as the tracker sees them: made public, and read only when needed."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256

import msgspec

from crawler.analysis.compare.diff import Comparison, Diff
from crawler.analysis.graph.public import is_header, public_headers
from crawler.cpp.code_lines import without_comments
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.versions import is_numbered
from crawler.release import VERSION
from crawler.snapshots.cached import CachedSite
from crawler.tracker.html.privacy import made_public, public_paths, public_texts

_IN_MEMORY = 3
"""A release, the one before it, and a `latest` between them."""


class TrackedBuild(msgspec.Struct, frozen=True):
    """All that is known of one version."""

    graph: Graph
    names: Names | None
    texts: dict[str, str] | None = None
    """Its public headers without comments. Only a version that moves needs them kept."""


class TrackedBuilds:
    """Each version has a key that depends on what it holds, and on nothing else.

    `known` maps the cache's digests to keys, so that only a version fetched anew is read for it.
    A site that is generated again with new dates has new digests, and the same keys.
    """

    def __init__(self, site: CachedSite, known: Mapping[str, str], *, linked: bool) -> None:
        self._site = site
        self._linked = linked
        self.get = lru_cache(_IN_MEMORY)(self._read)
        self._compared: dict[tuple[str, str], Comparison] = {}
        self._header_texts = lru_cache(2)(self._read_texts)
        self._public_paths: dict[str, dict[str, str]] = {}
        self.digests: dict[str, str] = {}
        self.keys: dict[str, str] = {}
        """By version, oldest first."""
        self.by_digest: dict[str, str] = {}
        for version in site.versions():
            digest = key_of(version, site.manifest(version).state, site.digest(version))
            key = known.get(digest) or key_of(VERSION, self.get(version))
            self.keys[version] = self.by_digest[digest] = key
            self.digests[version] = digest

    def compare(self, old: str, new: str) -> Comparison:
        """The last pair is kept, since the explorer and the release's page both ask for it."""
        if (old, new) not in self._compared:
            self._compared.clear()  # A comparison is large, so two are never held at once.
            before, after = self.get(old), self.get(new)
            names = before.names, after.names
            self._compared[old, new] = Comparison(before.graph, after.graph, names=names)
        return self._compared[old, new]

    def diff(self, old: str, new: str) -> Diff:
        """What `crawl diff OLD NEW --code` gives, or without listings, `crawl diff OLD NEW`."""
        comparison = self.compare(old, new)
        has_code = comparison.pair.has_names
        texts = (self._header_texts(old), self._header_texts(new)) if has_code else None
        return comparison.under(None, texts)

    def _read(self, version: str) -> TrackedBuild:
        graph, names = self._site.graph(version), self._site.names(version)
        self._public_paths[version] = public_paths(graph)
        graph, names = made_public(graph, names, linked=self._linked)
        if is_numbered(version) or names is None:
            return TrackedBuild(graph, names)
        public, texts = public_headers(graph), self._read_texts(version)
        return TrackedBuild(
            graph, names, {p: without_comments(texts[p]) for p in sorted(public & {*texts})}
        )

    def _read_texts(self, version: str) -> dict[str, str]:
        return public_texts(self._site.texts(version, is_header), self._public_paths[version])


def key_of(*values: object) -> str:
    return sha256(msgspec.json.encode(values)).hexdigest()[:32]
