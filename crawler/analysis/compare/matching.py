"""Matches the files of two versions whose paths differ: by a changed prefix, or by a move."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.model.graph import Graph
from crawler.model.names import UNNAMED, Names, unqualified
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, is_source_file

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


Evidence = Literal["name", "declarations", "includers"]
NamesPair = tuple[Names | None, Names | None]
_LIKE = 0.6
"""How alike two names must be for one to pass as the other renamed."""
_MAX_RENAMED = 60
_FAMILY = 5
"""A word in the names of so many files of a folder, such as `Workload`, tells none apart."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")


class Move(msgspec.Struct, frozen=True):
    """A removed file, and the added one that seems to take its place."""

    old: str
    new: str
    evidence: tuple[Evidence, ...]
    renamed: tuple[tuple[str, str], ...] = ()
    """Names that seem renamed: each one of the old file, with a similar one of the new."""


def find_moves(old: Graph, new: Graph, *, names: NamesPair = (None, None)) -> tuple[Move, ...]:
    """The graphs must spell their paths alike; see `align`."""
    before, after = {file.path for file in old.files}, {file.path for file in new.files}
    removed, added = before - after, after - before
    was, now = _declared(names[0], removed), _declared(names[1], added)
    by_name = probable_moves(removed, added)
    removed = {path for path in removed if not is_source_file(path)}
    added = {path for path in added if not is_source_file(path)}
    scores: dict[tuple[str, str], dict[Evidence, float]] = defaultdict(dict)
    for pair, score in _by_declarations(was, now):
        scores[pair]["declarations"] = score
    for pair, score in _by_includers(old, new, removed, added, by_name):
        scores[pair]["includers"] = score
    unrelated = set(_unrelated_sources(old, new, by_name))
    for pair in by_name.items():
        if pair in unrelated:
            continue
        if pair in scores or not _are_strangers(was.get(pair[0]), now.get(pair[1])):
            scores[pair] = {"name": 1, **scores[pair]}

    moves: dict[str, Move] = {}
    for source, target in sorted(scores, key=lambda pair: (-sum(scores[pair].values()), pair)):
        evidence = tuple(scores[source, target])
        # Several headers may merge into one, but includers alone do not show that.
        is_free = evidence != ("includers",) or all(m.new != target for m in moves.values())
        if source not in moves and is_free:
            renamed = _renamed(was.get(source, {}), now.get(target, {}))
            moves[source] = Move(source, target, evidence, renamed)
    return tuple(moves[path] for path in sorted(moves))


def _declared(names: Names | None, paths: Set[str]) -> dict[str, dict[str, str]]:
    """For each header that was read, the kind of each name that it defines."""
    return {
        path: {
            found.name: found.kind
            for found in file.declarations
            if not found.forward and found.kind not in (*UNNAMED, "namespace")
        }
        for path, file in (names.files.items() if names else ())
        if path in paths and not is_source_file(path)
    }


def _by_declarations(
    was: Mapping[str, Mapping[str, str]], now: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[tuple[str, str], float]]:
    """Pairs a header with each added one that has half of its names, in any namespace."""
    declarers = defaultdict(list)
    for path, declared in now.items():
        for name in set(map(unqualified, declared)):
            declarers[name].append(path)
    for path, declared in was.items():
        own = set(map(unqualified, declared))
        for target, count in Counter(t for name in own for t in declarers.get(name, ())).items():
            if 2 * count >= len(own):
                yield (path, target), count / len(own) + count / len(now[target]) / 2


def _by_includers(
    old: Graph, new: Graph, removed: Set[str], added: Set[str], by_name: Mapping[str, str]
) -> Iterator[tuple[tuple[str, str], float]]:
    """Pairs a header with an added one if most includers of each are those of the other."""
    stayed = {file.path for file in new.files} - added | set(by_name.values())
    stayed &= {by_name.get(file.path, file.path) for file in old.files}
    former: dict[str, set[str]] = defaultdict(set)
    for include in old.proven_includes:
        if (
            include.target in removed
            and (now := by_name.get(include.source, include.source)) in stayed
        ):
            former[include.target].add(now)
    gained: dict[str, list[str]] = defaultdict(list)
    for include in new.proven_includes:
        if include.target in added and include.source in stayed:
            gained[include.source].append(include.target)
    totals = Counter(target for targets in gained.values() for target in targets)
    words = Counter(
        (file.path.rpartition("/")[0], word)
        for file in (new.files if former else ())
        for word in set(_WORD.findall(_stem(file.path)))
    )
    for path, includers in former.items():
        for target, count in Counter(t for file in includers for t in gained[file]).items():
            if not (2 * count > len(includers) and 2 * count > totals[target]):
                continue
            likeness = _likeness(*_telling_parts(path, target, words))
            if count >= 3 or likeness >= _LIKE:
                yield (path, target), (count / len(includers) + likeness) / 2


def _telling_parts(old: str, new: str, words: Counter[tuple[str, str]]) -> list[str]:
    """`RefPoolWorkload.h` among other `Ref...Workload.h` gives `Pool`. `words` count by folder."""
    folder, stems = new.rpartition("/")[0], [_stem(old), _stem(new)]
    parts = ["".join(w for w in _WORD.findall(s) if words[folder, w] < _FAMILY) for s in stems]
    return parts if all(parts) else stems


def _unrelated_sources(
    old: Graph, new: Graph, by_name: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Namesakes such as `tf/Concat.cpp` and `onnx/Concat.cpp`, which include different files."""
    was, now = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for graph, included in ((old, was), (new, now)):
        for include in graph.proven_includes if by_name else ():
            included[include.source].add(include.target.rpartition("/")[2])
    for source, target in by_name.items():
        one, other = was[source], now[target]
        if is_source_file(source) and one - other and other - one:
            shared = len(one & other)
            if 2 * shared <= min(len(one), len(other)):
                yield source, target


def _are_strangers(was: Mapping[str, str] | None, now: Mapping[str, str] | None) -> bool:
    """Whether two namesakes both declare names, and none that are even alike."""
    if not was or not now or set(map(unqualified, was)) & set(map(unqualified, now)):
        return False
    return max(len(was), len(now)) <= _MAX_RENAMED and not _renamed(was, now)


def _renamed(was: Mapping[str, str], now: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    lost, come = sorted(was.keys() - now.keys()), sorted(now.keys() - was.keys())
    if max(len(lost), len(come)) > _MAX_RENAMED:
        return ()
    likeness = {
        (old, new): _likeness(unqualified(old), unqualified(new))
        for old in lost
        for new in come
        if was[old] == now[new]
    }
    pairs: dict[str, str] = {}
    for old, new in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[old, new] >= _LIKE and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return tuple(sorted(pairs.items()))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()
