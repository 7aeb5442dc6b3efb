"""Reads a site's cached versions on demand, and strips them of what must not be published."""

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
from crawler.model.versions import is_release_name
from crawler.release import VERSION
from crawler.workspace.cached import CachedSite

_BUILDS_IN_MEMORY = 3  # A release, the one before it, and a `latest` between them.
_ABSOLUTE_ROOT = re.compile(r"(?:[A-Za-z]:)?/+(?:[^/]+/)?")
_ABSOLUTE_INCLUDE = re.compile(r"""(?<=["<])(?:[A-Za-z]:)?/[^">\n]+(?=[">])""")


class TrackedBuild(msgspec.Struct, frozen=True):
    """The graph and names of one version, fit to be published."""

    graph: Graph
    names: Names | None
    texts: dict[str, str] | None = None
    """The public headers without comments. Only a moving version, such as `latest`, has them."""


class TrackedBuilds:
    """A site's cached versions. Each has a key that is a hash of its graph and names.

    `known` is the last run's `by_digest`, so that only a version fetched anew is read for its key.
    A site that is generated again with new dates has new digests in the cache, but the same keys.
    `linked` says whether the pages may link to the site.
    """

    def __init__(self, site: CachedSite, known: Mapping[str, str], *, linked: bool) -> None:
        self._site = site
        self._linked = linked
        self.get = lru_cache(_BUILDS_IN_MEMORY)(self._read)
        """Return the `TrackedBuild` of a version."""
        self._compared: dict[tuple[str, str], Comparison] = {}
        self._header_texts = lru_cache(2)(self._read_texts)
        self._short_paths: dict[str, dict[str, str]] = {}
        self.digests: dict[str, str] = {}
        """The digest of each version in the cache, which changes with any of its resources."""
        self.keys: dict[str, str] = {}
        """The key of each version, oldest first."""
        self.by_digest: dict[str, str] = {}
        """The key for each digest."""
        for version in site.versions():
            digest = key_of(version, site.manifest(version).state, site.digest(version))
            key = known.get(digest) or key_of(VERSION, self.get(version))
            self.keys[version] = self.by_digest[digest] = key
            self.digests[version] = digest

    def compare(self, old: str, new: str) -> Comparison:
        """Compare two versions. The result is kept, as the explorer and a page both need it."""
        if (old, new) not in self._compared:
            self._compared.clear()  # A comparison is large, so two are never held at once.
            before, after = self.get(old), self.get(new)
            names = before.names, after.names
            self._compared[old, new] = Comparison(before.graph, after.graph, names=names)
        return self._compared[old, new]

    def diff(self, old: str, new: str) -> Diff:
        """Return the diff of two versions, with their changed code if both have listings."""
        comparison = self.compare(old, new)
        has_code = comparison.pair.has_names
        texts = (self._header_texts(old), self._header_texts(new)) if has_code else None
        return comparison.under(None, texts)

    def _read(self, version: str) -> TrackedBuild:
        graph, names = self._site.graph(version), self._site.names(version)
        self._short_paths[version] = _shortened_paths(graph)
        graph, names = strip_private_details(graph, names, linked=self._linked)
        if is_release_name(version) or names is None:
            return TrackedBuild(graph, names)
        public, texts = public_headers(graph), self._read_texts(version)
        code = {path: without_comments(texts[path]) for path in sorted(public & texts.keys())}
        return TrackedBuild(graph, names, code)

    def _read_texts(self, version: str) -> dict[str, str]:
        """Return the headers' texts, with absolute paths shortened, also in `#include` lines."""
        texts, short = self._site.texts(version, is_header), self._short_paths[version]
        if not short:
            return texts
        return {
            short.get(path, path): _ABSOLUTE_INCLUDE.sub(lambda m: short.get(m[0], m[0]), text)
            for path, text in texts.items()
        }


def key_of(*values: object) -> str:
    """Hash `values` to a key that can serve as a file name."""
    return sha256(msgspec.json.encode(values)).hexdigest()[:32]


def strip_private_details(
    graph: Graph, names: Names | None, *, linked: bool
) -> tuple[Graph, Names | None]:
    """Shorten a version's absolute paths and, unless `linked`, drop its site's address."""
    if not linked:
        graph = replace(graph, site=None, files=tuple(replace(f, url=None) for f in graph.files))
    if not (short := _shortened_paths(graph)):
        return graph, names
    graph = msgspec.convert(_replace_strings(msgspec.to_builtins(graph), short), Graph)
    files = (replace(f, notes=tuple(_shorten_note(n, short) for n in f.notes)) for f in graph.files)
    if names:
        names = replace(names, files={short.get(p, p): own for p, own in names.files.items()})
    return replace(graph, files=tuple(sorted(files, key=lambda file: file.path))), names


def _shortened_paths(graph: Graph) -> dict[str, str]:
    """Map each absolute path of a file, or spelling of an include, to the one to publish."""
    spellings = [external.name for external in graph.named_externals]
    spellings += [include.name for include in graph.conditional or ()]
    short = {name: name.rpartition("/")[2] for name in spellings if _ABSOLUTE_ROOT.match(name)}
    return short | _relative_paths(file.path for file in graph.files)


def _relative_paths(paths: Iterable[str]) -> dict[str, str]:
    """Map each absolute path to one relative to the deepest folder that holds its whole tree.

    `/home/me/lib` and `/usr/include` are two trees, since their common folder would hide nothing.
    A tree whose paths would clash with others is put into a folder such as `tree-2/`.
    """
    trees: defaultdict[str, list[str]] = defaultdict(list)
    taken: set[str] = set()
    for path in paths:
        if root := _ABSOLUTE_ROOT.match(path):
            trees[root[0]].append(path)
        else:
            taken.add(path)
    relative: dict[str, str] = {}
    for number, tree in enumerate(sorted(trees.values(), key=len, reverse=True), 1):
        start = _common_folder_length(tree)
        prefix = f"tree-{number}/" if any(path[start:] in taken for path in tree) else ""
        relative |= {path: prefix + path[start:] for path in tree}
        taken.update(relative.values())
    return relative


def _common_folder_length(paths: list[str]) -> int:
    first, last = min(paths), max(paths)  # Whatever prefix these two share, all paths share.
    return max(n + 1 for n, c in enumerate(first) if c == "/" and last.startswith(first[: n + 1]))


def _replace_strings(value: object, short: dict[str, str]) -> object:
    """Apply `short` to every string in `value`, so that no field added later can leak a path."""
    match value:
        case str():
            return short.get(value, value)
        case dict():
            return {key: _replace_strings(item, short) for key, item in value.items()}
        case list() | tuple():
            return [_replace_strings(item, short) for item in value]
    return value


def _shorten_note(note: str, short: dict[str, str]) -> str:
    for path in sorted((path for path in short if path in note), key=len, reverse=True):
        note = note.replace(path, short[path])
    return note
