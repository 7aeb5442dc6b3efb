"""Takes the addresses and paths of the machine that built or crawled a site out of its graph."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from crawler.model.graph import Graph
from crawler.model.names import Names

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
