"""Matches the files of two versions that list them under different paths."""

from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from crawler.model.graph import Graph


def probable_moves(removed: Collection[str], added: Collection[str]) -> dict[str, str]:
    """Pairs that alone share a file name, or else a last folder and name, and so on."""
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


def aligned(old: Graph, new: Graph) -> tuple[Graph, tuple[str, str] | None]:
    """`old` with the path prefix of `new`, and the two prefixes, if the build folder changed."""
    before, after = {file.path for file in old.files}, {file.path for file in new.files}
    moves = probable_moves(before - after, after - before)
    votes = Counter(_prefixes(*move) for move in sorted(moves.items()))
    if not votes:
        return old, None
    (was, now), _ = votes.most_common(1)[0]
    is_absolute = all(prefix.startswith("/") or prefix[1:3] == ":/" for prefix in (was, now))
    # Were any file still under the old prefix, this would be files that moved.
    stayed = any(not is_absolute or path.startswith(was) for path in before & after)
    renamed = {p: now + p.removeprefix(was) if p.startswith(was) else p for p in before}
    if stayed or len(set(renamed.values())) < len(renamed):
        return old, None

    externals = old.externals and tuple(replace(e, source=renamed[e.source]) for e in old.externals)
    files = (replace(file, path=renamed[file.path]) for file in old.files)
    return replace(
        old,
        files=tuple(sorted(files, key=lambda file: file.path)),
        includes=tuple(
            replace(i, source=renamed[i.source], target=renamed[i.target]) for i in old.includes
        ),
        reaches=tuple(
            replace(r, source=renamed[r.source], target=renamed[r.target]) for r in old.reaches
        ),
        externals=externals,
    ), (was, now)


def _prefixes(old: str, new: str) -> tuple[str, str]:
    before, after = old.split("/"), new.split("/")
    while before and after and before[-1] == after[-1]:
        before.pop()
        after.pop()
    return "".join(f"{part}/" for part in before), "".join(f"{part}/" for part in after)
