"""Matches the files of two versions that list them under different paths."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Set
from typing import NamedTuple

from msgspec.structs import replace

from crawler.model.graph import Graph
from crawler.model.listed_paths import INCLUDE_FOLDERS, SOURCE_FOLDERS
from crawler.model.names import Names

Prefixes = tuple[str, str]
"""What some paths began with, and what they begin with now."""


class Aligned(NamedTuple):
    """An older version, with its paths as a newer one writes them."""

    graph: Graph
    names: Names | None
    prefixes: tuple[Prefixes, ...]
    renamed: Mapping[str, str]
    """Each path as it is written now, by how it was. Empty if none changed."""


def probable_moves(removed: Collection[str], added: Collection[str]) -> dict[str, str]:
    """Pairs files by a name that only they have; failing that, by folder and name, and so on."""
    moves: dict[str, str] = {}
    old, new = set(removed), set(added)
    for depth in range(1, 6):
        before, after = _unique_tails(old, depth), _unique_tails(new, depth)
        found = {before[tail]: after[tail] for tail in sorted(before.keys() & after.keys())}
        moves |= found
        old, new = old - found.keys(), new - set(found.values())
    return moves


def _unique_tails(paths: set[str], depth: int) -> dict[str, str]:
    tails = {path: "/".join(path.split("/")[-depth:]) for path in paths}
    count = Counter(tails.values())
    return {tail: path for path, tail in tails.items() if count[tail] == 1}


def align(old: Graph, new: Graph, names: Names | None = None) -> Aligned:
    """Undoes a change of the build folder or of STRIP_FROM_PATH. `names` are those of `old`."""
    before, after = {file.path for file in old.files}, {file.path for file in new.files}
    prefixes, renamed = align_paths(before, after)
    if not renamed:
        return Aligned(old, names, (), {})
    if names:
        names = replace(names, files={renamed.get(p, p): file for p, file in names.files.items()})
    return Aligned(_with_paths(old, renamed), names, prefixes, renamed)


def align_paths(before: Set[str], after: Set[str]) -> tuple[tuple[Prefixes, ...], dict[str, str]]:
    """The prefixes that changed, and each old path as it is written now. Both may be empty."""
    groups: defaultdict[Prefixes, dict[str, str]] = defaultdict(dict)
    for source, target in sorted(probable_moves(before - after, after - before).items()):
        groups[_prefixes(source, target)][source] = target
    renamed = {path: path for path in before}
    roots = [now for was, now in groups if not was]
    changed: list[Prefixes] = []
    for was, now in sorted(groups, key=lambda prefixes: -len(groups[prefixes])):
        is_build_folder = not changed and _is_build_folder(was, now, before & after)
        if is_build_folder or _is_stripped_root(was, now, groups[was, now], before, after):
            # Bare names may come from several roots, and then only their namesakes tell which.
            if was or (is_build_folder and len(roots) == 1):
                renamed |= {p: now + p.removeprefix(was) for p in before if p.startswith(was)}
            renamed |= groups[was, now]
            changed.append((was, now))
    if not changed or len(set(renamed.values())) < len(renamed):
        return (), {}
    return tuple(changed), renamed


def _is_build_folder(was: str, now: str, stayed: Set[str]) -> bool:
    """Whether the whole tree has a new prefix. If a file stayed behind, the others moved."""
    are_absolute = _is_absolute(was) and _is_absolute(now)
    return not any(not are_absolute or path.startswith(was) for path in stayed)


def _is_stripped_root(
    was: str, now: str, moves: Mapping[str, str], before: Set[str], after: Set[str]
) -> bool:
    """Whether one version writes a root such as `include/` that the other leaves out throughout."""
    if was and now:
        return False
    root = was or now
    short, bare_side = (moves.values(), after) if was else (moves.keys(), before)
    folder = root.removesuffix("/").rpartition("/")[2].lower()
    is_root = _is_absolute(root) or folder in (*INCLUDE_FOLDERS, *SOURCE_FOLDERS)
    return (
        is_root
        and not any(path.startswith(root) for path in bare_side)
        and set(map(_top_folder, short)).isdisjoint(map(_top_folder, before & after))
    )


def _is_absolute(prefix: str) -> bool:
    return prefix.startswith("/") or prefix[1:3] == ":/"


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else "."


def _prefixes(old: str, new: str) -> Prefixes:
    before, after = old.split("/"), new.split("/")
    while before and after and before[-1] == after[-1]:
        before.pop()
        after.pop()
    return "".join(f"{part}/" for part in before), "".join(f"{part}/" for part in after)


def _with_paths(graph: Graph, renamed: Mapping[str, str]) -> Graph:
    def all_of(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(renamed[path] for path in paths)

    files = (replace(file, path=renamed[file.path]) for file in graph.files)
    externals = tuple(
        replace(e, source=renamed[e.source], candidates=all_of(e.candidates))
        for e in graph.named_externals
    )
    conditional = graph.conditional and tuple(
        replace(
            c,
            source=renamed[c.source],
            target=c.target and renamed[c.target],
            candidates=all_of(c.candidates),
        )
        for c in graph.conditional
    )
    return replace(
        graph,
        files=tuple(sorted(files, key=lambda file: file.path)),
        includes=tuple(
            replace(i, source=renamed[i.source], target=renamed[i.target]) for i in graph.includes
        ),
        reaches=tuple(
            replace(r, source=renamed[r.source], target=renamed[r.target]) for r in graph.reaches
        ),
        externals=None if graph.externals is None else externals,
        externals_so_far=externals if graph.externals is None else (),
        conditional=conditional,
    )
