"""Pairs the files of two versions whose paths differ.

A site does not record why a path changed, so that is inferred in two steps. `align` undoes a
changed prefix, which says only how the site was built. `find_moves` then pairs each removed file
with an added one: by its name, by the declarations that they share, and by where its former
includers went.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.analysis.graph.typed_paths import base_name, is_absolute
from crawler.analysis.symbols.provides import definitions_in
from crawler.model.graph import Graph
from crawler.model.names import Names, unqualified
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, is_source_file

Prefixes = tuple[str, str]
"""The leading folders of some paths in the old version, and in the new."""
NamesPair = tuple[Names | None, Names | None]
"""The names of the old version and of the new. Each is None without listings."""
Evidence = Literal["name", "declarations", "includers"]
"""What suggests that a file has moved."""
_Definitions = Mapping[str, str]
"""The kind of each name that a header defines."""
_MIN_SIMILARITY = 0.6
"""How alike two names must be, from 0 to 1, for one to count as the other renamed."""
_MAX_NAMES_TO_COMPARE = 60
"""Renamed names are not looked for among more than this many, since each pair is compared."""
_MIN_FAMILY_SIZE = 5
"""A word in this many file names of one folder, such as `Workload`, does not tell them apart."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")


class Aligned(NamedTuple):
    """An older version, with its paths written as a newer version writes them."""

    graph: Graph
    names: Names | None
    prefixes: tuple[Prefixes, ...]
    renamed: Mapping[str, str]
    """The aligned path for each original one. Empty if no prefix changed."""


class Move(msgspec.Struct, frozen=True):
    """A removed file, and the added one that seems to take its place."""

    old: str
    new: str
    evidence: tuple[Evidence, ...]
    renamed: tuple[tuple[str, str], ...] = ()
    """The names that seem to be renamed, as pairs of the old name and a similar new one."""


def align(old: Graph, new: Graph, names: Names | None = None) -> Aligned:
    """Rewrite the paths of `old`, and of its `names`, to the prefixes that `new` has.

    This undoes a change of the site's build folder, or of Doxygen's STRIP_FROM_PATH.
    """
    before, after = {file.path for file in old.files}, {file.path for file in new.files}
    prefixes, renamed = align_paths(before, after)
    if not renamed:
        return Aligned(old, names, (), {})
    if names:
        names = replace(names, files={renamed.get(p, p): file for p, file in names.files.items()})
    return Aligned(_with_renamed_paths(old, renamed), names, prefixes, renamed)


def align_paths(before: Set[str], after: Set[str]) -> tuple[tuple[Prefixes, ...], dict[str, str]]:
    """Return the prefixes that changed, and the aligned path for each path in `before`.

    Both are empty if no prefix changed, or if aligning would give two files the same path.
    """
    groups: defaultdict[Prefixes, dict[str, str]] = defaultdict(dict)
    for source, target in sorted(pair_by_name(before - after, after - before).items()):
        groups[_differing_prefixes(source, target)][source] = target
    renamed = {path: path for path in before}
    added_roots = [new for old, new in groups if not old]
    changed: list[Prefixes] = []
    for old, new in sorted(groups, key=lambda prefixes: -len(groups[prefixes])):
        is_build_folder = not changed and _is_build_folder(old, new, before & after)
        if is_build_folder or _is_stripped_root(old, new, groups[old, new], before, after):
            # Bare names may come from several roots, and then only their namesakes tell which.
            if old or (is_build_folder and len(added_roots) == 1):
                renamed |= {p: new + p.removeprefix(old) for p in before if p.startswith(old)}
            renamed |= groups[old, new]
            changed.append((old, new))
    if not changed or len(set(renamed.values())) < len(renamed):
        return (), {}
    return tuple(changed), renamed


def pair_by_name(removed: Collection[str], added: Collection[str]) -> dict[str, str]:
    """Map removed paths to added ones with the same file name, where that name is unique.

    Files that share a name are paired by their folder and name, and so on up to five parts.
    """
    moves: dict[str, str] = {}
    old, new = set(removed), set(added)
    for depth in range(1, 6):
        before, after = _unique_tails(old, depth), _unique_tails(new, depth)
        found = {before[tail]: after[tail] for tail in sorted(before.keys() & after.keys())}
        moves |= found
        old, new = old - found.keys(), new - set(found.values())
    return moves


def _unique_tails(paths: set[str], depth: int) -> dict[str, str]:
    """Map the last `depth` parts of each path to that path, unless another ends alike."""
    tails = {path: "/".join(path.split("/")[-depth:]) for path in paths}
    count = Counter(tails.values())
    return {tail: path for path, tail in tails.items() if count[tail] == 1}


def _differing_prefixes(old: str, new: str) -> Prefixes:
    """Return what is left of two paths once the ending that they share is taken off."""
    before, after = old.split("/"), new.split("/")
    while before and after and before[-1] == after[-1]:
        before.pop()
        after.pop()
    return "".join(f"{part}/" for part in before), "".join(f"{part}/" for part in after)


def _is_build_folder(old_prefix: str, new_prefix: str, unchanged: Set[str]) -> bool:
    """Whether the whole tree has a new prefix. If a file stayed behind, the others really moved."""
    if is_absolute(old_prefix) and is_absolute(new_prefix):
        return not any(path.startswith(old_prefix) for path in unchanged)
    return not unchanged


def _is_stripped_root(
    old_prefix: str, new_prefix: str, moves: Mapping[str, str], before: Set[str], after: Set[str]
) -> bool:
    """Whether one version writes a root such as `include/` that the other leaves out throughout."""
    if old_prefix and new_prefix:
        return False
    stripped_paths: Collection[str]
    if old_prefix:
        root, stripped_paths, stripped_version = old_prefix, moves.values(), after
    else:
        root, stripped_paths, stripped_version = new_prefix, moves.keys(), before
    folder = base_name(root.removesuffix("/")).lower()
    is_root = is_absolute(root) or folder in (*INCLUDE_FOLDERS, *SOURCE_FOLDERS)
    return (
        is_root
        and not any(path.startswith(root) for path in stripped_version)
        and set(map(_top_folder, stripped_paths)).isdisjoint(map(_top_folder, before & after))
    )


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else "."


def _with_renamed_paths(graph: Graph, renamed: Mapping[str, str]) -> Graph:
    def rename_all(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(renamed[path] for path in paths)

    files = (replace(file, path=renamed[file.path]) for file in graph.files)
    externals = tuple(
        replace(e, source=renamed[e.source], candidates=rename_all(e.candidates))
        for e in graph.named_externals
    )
    conditional = graph.conditional
    if conditional:
        conditional = tuple(
            replace(
                include,
                source=renamed[include.source],
                target=renamed[include.target] if include.target else None,
                candidates=rename_all(include.candidates),
            )
            for include in conditional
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


def find_moves(old: Graph, new: Graph, *, names: NamesPair = (None, None)) -> tuple[Move, ...]:
    """Return the moves from `old` to `new`, sorted by old path. The graphs must be aligned."""
    before, after = {file.path for file in old.files}, {file.path for file in new.files}
    removed, added = before - after, after - before
    old_names, new_names = names
    old_defined = _definitions_by_header(old_names, removed)
    new_defined = _definitions_by_header(new_names, added)
    by_name = pair_by_name(removed, added)
    removed_headers = {path for path in removed if not is_source_file(path)}
    added_headers = {path for path in added if not is_source_file(path)}

    scores: dict[tuple[str, str], dict[Evidence, float]] = defaultdict(dict)
    for pair, score in _scores_by_declarations(old_defined, new_defined):
        scores[pair]["declarations"] = score
    for pair, score in _scores_by_includers(old, new, removed_headers, added_headers, by_name):
        scores[pair]["includers"] = score
    unrelated = set(_unrelated_sources(old, new, by_name))
    for source, target in by_name.items():
        pair = source, target
        if pair in unrelated:
            continue
        defined = old_defined.get(source), new_defined.get(target)
        if pair in scores or not _define_unrelated_names(*defined):
            scores[pair] = {"name": 1, **scores[pair]}

    moves: dict[str, Move] = {}
    for source, target in sorted(scores, key=lambda pair: (-sum(scores[pair].values()), pair)):
        evidence = tuple(scores[source, target])
        # Several headers may merge into one, but includers alone do not show that.
        is_free = evidence != ("includers",) or all(move.new != target for move in moves.values())
        if source not in moves and is_free:
            renamed = _renamed_names(old_defined.get(source, {}), new_defined.get(target, {}))
            moves[source] = Move(source, target, evidence, renamed)
    return tuple(moves[path] for path in sorted(moves))


def _definitions_by_header(names: Names | None, paths: Set[str]) -> dict[str, _Definitions]:
    """Return what each header among `paths` defines, if its listing was read."""
    if names is None:
        return {}
    return {
        path: {found.name: found.kind for found in definitions_in(file)}
        for path, file in names.files.items()
        if path in paths and not is_source_file(path)
    }


def _scores_by_declarations(
    removed: Mapping[str, _Definitions], added: Mapping[str, _Definitions]
) -> Iterator[tuple[tuple[str, str], float]]:
    """Score each removed header with each added one that has half its names, in any namespace."""
    declarers = defaultdict(list)
    for path, defined in added.items():
        for name in set(map(unqualified, defined)):
            declarers[name].append(path)
    for path, defined in removed.items():
        names = set(map(unqualified, defined))
        shared = Counter(target for name in names for target in declarers.get(name, ()))
        for target, count in shared.items():
            if 2 * count >= len(names):
                yield (path, target), count / len(names) + count / len(added[target]) / 2


def _scores_by_includers(
    old: Graph, new: Graph, removed: Set[str], added: Set[str], by_name: Mapping[str, str]
) -> Iterator[tuple[tuple[str, str], float]]:
    """Score each removed header with an added one, if most includers of each are the other's.

    Only includers that both versions have count, under their new paths. Fewer than three are
    evidence only if the two headers also have similar names.
    """
    in_both = ({file.path for file in new.files} - added) | set(by_name.values())
    in_both &= {by_name.get(file.path, file.path) for file in old.files}
    former_includers: dict[str, set[str]] = defaultdict(set)
    for include in old.proven_includes:
        if include.target in removed:
            includer = by_name.get(include.source, include.source)
            if includer in in_both:
                former_includers[include.target].add(includer)
    if not former_includers:
        return
    newly_included: dict[str, list[str]] = defaultdict(list)
    for include in new.proven_includes:
        if include.target in added and include.source in in_both:
            newly_included[include.source].append(include.target)
    totals = Counter(target for targets in newly_included.values() for target in targets)
    word_counts = Counter(
        (file.path.rpartition("/")[0], word)
        for file in new.files
        for word in set(_WORD.findall(_stem(file.path)))
    )
    for path, includers in former_includers.items():
        shared = Counter(target for file in includers for target in newly_included[file])
        for target, count in shared.items():
            if not (2 * count > len(includers) and 2 * count > totals[target]):
                continue
            similarity = _similarity(*_distinctive_parts(path, target, word_counts))
            if count >= 3 or similarity >= _MIN_SIMILARITY:
                yield (path, target), (count / len(includers) + similarity) / 2


def _distinctive_parts(old: str, new: str, word_counts: Counter[tuple[str, str]]) -> list[str]:
    """Return the stems of two paths, without the words that are common in the folder of `new`.

    `RefPoolWorkload.h` among other `Ref...Workload.h` gives `Pool`. `word_counts` counts the file
    names by (folder, word). If nothing would be left of one stem, both are returned whole.
    """
    folder = new.rpartition("/")[0]
    stems = [_stem(old), _stem(new)]
    parts = []
    for stem in stems:
        words = _WORD.findall(stem)
        parts.append("".join(w for w in words if word_counts[folder, w] < _MIN_FAMILY_SIZE))
    return parts if all(parts) else stems


def _unrelated_sources(
    old: Graph, new: Graph, by_name: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield the pairs of `by_name` that are source files with mostly different includes.

    `tf/Concat.cpp` and `onnx/Concat.cpp`, for example, share only their name.
    """
    if not by_name:
        return
    old_included, new_included = _included_names(old), _included_names(new)
    for source, target in by_name.items():
        before, after = old_included[source], new_included[target]
        if is_source_file(source) and before - after and after - before:
            shared = len(before & after)
            if 2 * shared <= min(len(before), len(after)):
                yield source, target


def _included_names(graph: Graph) -> defaultdict[str, set[str]]:
    """Map each path to the file names, without folders, that it is proven to include."""
    included: defaultdict[str, set[str]] = defaultdict(set)
    for include in graph.proven_includes:
        included[include.source].add(base_name(include.target))
    return included


def _define_unrelated_names(old: _Definitions | None, new: _Definitions | None) -> bool:
    """Whether two headers both define names, and none of one is even like one of the other."""
    if not old or not new or set(map(unqualified, old)) & set(map(unqualified, new)):
        return False
    return max(len(old), len(new)) <= _MAX_NAMES_TO_COMPARE and not _renamed_names(old, new)


def _renamed_names(before: _Definitions, after: _Definitions) -> tuple[tuple[str, str], ...]:
    """Pair each removed name with the most similar added name of its kind, if one is similar."""
    removed, added = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    if max(len(removed), len(added)) > _MAX_NAMES_TO_COMPARE:
        return ()
    similarity = {
        (old, new): _similarity(unqualified(old), unqualified(new))
        for old in removed
        for new in added
        if before[old] == after[new]
    }
    pairs: dict[str, str] = {}
    for old, new in sorted(similarity, key=lambda pair: -similarity[pair]):
        is_free = old not in pairs and new not in pairs.values()
        if is_free and similarity[old, new] >= _MIN_SIMILARITY:
            pairs[old] = new
    return tuple(sorted(pairs.items()))


def _stem(path: str) -> str:
    """Return a file's name up to its first dot."""
    return base_name(path).partition(".")[0]


def _similarity(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()
