"""A site's cached versions as the tracker sees them: made public, and read only when needed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import Comparison
from crawler.analysis.compare.result import Diff
from crawler.analysis.graph.public import is_header, public_headers
from crawler.cpp.code_lines import without_comments
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.versions import is_numbered
from crawler.release import VERSION
from crawler.workspace.cached import CachedSite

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


_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?/+(?:[^/]+/)?")
_SPELLING = re.compile(r"""(?<=["<])(?:[A-Za-z]:)?/[^">\n]+(?=[">])""")


def made_public(graph: Graph, names: Names | None, *, linked: bool) -> tuple[Graph, Names | None]:
    """With relative paths only and, unless `linked`, without the site's address."""
    if not linked:
        graph = replace(graph, site=None, files=tuple(replace(f, url=None) for f in graph.files))
    if not (short := public_paths(graph)):
        return graph, names
    graph = msgspec.convert(_renamed(msgspec.to_builtins(graph), short), Graph)
    files = (replace(f, notes=tuple(_reworded(n, short) for n in f.notes)) for f in graph.files)
    return (
        replace(graph, files=tuple(sorted(files, key=lambda file: file.path))),
        names and replace(names, files={short.get(p, p): own for p, own in names.files.items()}),
    )


def public_paths(graph: Graph) -> dict[str, str]:
    """What to show for each absolute path of a file, and each absolute spelling of an include."""
    spellings = [external.name for external in graph.named_externals]
    spellings += [include.name for include in graph.conditional or ()]
    short = {name: name.rpartition("/")[2] for name in spellings if _ABSOLUTE.match(name)}
    return short | _relative_paths(file.path for file in graph.files)


def public_texts(texts: dict[str, str], short: dict[str, str]) -> dict[str, str]:
    """Files' texts under their `public_paths`, which also stand for any `#include "/abs/a.h"`."""

    def shortened(include: re.Match[str]) -> str:
        return short.get(include[0], include[0])

    return {short.get(p, p): _SPELLING.sub(shortened, t) if short else t for p, t in texts.items()}


def _relative_paths(paths: Iterable[str]) -> dict[str, str]:
    """Each absolute path, from the deepest folder that holds all of its tree.

    `/home/me/lib` and `/usr/include` are two trees, since their common folder would hide nothing.
    """
    trees: defaultdict[str, list[str]] = defaultdict(list)
    taken: set[str] = set()
    for path in paths:
        if root := _ABSOLUTE.match(path):
            trees[root[0]].append(path)
        else:
            taken.add(path)
    relative: dict[str, str] = {}
    for number, tree in enumerate(sorted(trees.values(), key=len, reverse=True), 1):
        start = _common_folder_length(tree)
        apart = f"tree-{number}/" if any(path[start:] in taken for path in tree) else ""
        relative |= {path: apart + path[start:] for path in tree}
        taken.update(relative.values())
    return relative


def _common_folder_length(paths: list[str]) -> int:
    first, last = min(paths), max(paths)
    return max(n + 1 for n, c in enumerate(first) if c == "/" and last.startswith(first[: n + 1]))


def _renamed(value: object, short: dict[str, str]) -> object:
    """Visits every field, so that one that the graph gains later is not missed."""
    match value:
        case str():
            return short.get(value, value)
        case dict():
            return {key: _renamed(item, short) for key, item in value.items()}
        case list() | tuple():
            return [_renamed(item, short) for item in value]
    return value


def _reworded(note: str, short: dict[str, str]) -> str:
    for path in sorted((path for path in short if path in note), key=len, reverse=True):
        note = note.replace(path, short[path])
    return note
