"""Resolves a name that a user typed to one file, folder or external header.

A file may be given by any unambiguous ending of its path, in any case and with either slash; by its
path in a checkout; or as a pasted `<a.h>`, `"a.h"` or `#include` line. The small helpers for paths
that all of `analysis` shares are at the end.
"""

import re
from collections.abc import Callable, Collection, Sequence

from crawler.errors import NotCachedError, UsageError, suggestion

_MAX_CANDIDATES = 30
"""How many candidates the error for an ambiguous name lists."""
_PASTED = re.compile(
    r"""(?:\#\s*(?:include(?:_next)?|import)\s*)?(?:<([^<>]+)>|"([^"]+)")\s*(?:/[/*].*)?"""
)


class ExternalsNotReadError(NotCachedError):
    """The answer needs external includes that were not read."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Crawl with --pages all.")
        self.cause = cause
        """The message without its advice, for a caller that can give better advice."""


def resolve_file(typed: str, paths: Sequence[str], place: str) -> str:
    """Return the one listed path that `typed` means. `place` names the graph in errors."""
    return resolve_node(typed, paths, (), place, all_read=None)


def resolve_node(
    typed: str,
    paths: Sequence[str],
    externals: Collection[str],
    place: str,
    *,
    all_read: bool | None,
) -> str:
    """Return the listed path or external `<name>` that `typed` means, or raise `UsageError`.

    A name in angle brackets is looked up among `externals` first, and any other among `paths`
    first. `place` names the graph in errors. `all_read` says whether `externals` is complete, and
    is None if the caller accepts only a listed file.
    """
    if typed in paths:
        return typed
    spelling = spelling_in(typed)
    external = bracketed(spelling)
    in_brackets = external in typed
    if in_brackets and external in externals:
        return external
    candidates = paths_ending_in(spelling, paths)
    if not candidates and external in externals:
        return external
    candidates = candidates or match_checkout_path(spelling, paths)
    if candidates:
        return only_candidate(candidates, typed, "file")
    hint = suggest_path(spelling, paths)
    if not in_brackets or all_read is None:
        raise UsageError(f"There is no file {typed} in {place}.{hint or ' Check the spelling.'}")
    if not all_read:
        raise ExternalsNotReadError(
            f"{external} is no file of {place}, and the external includes were not all read.{hint}"
        )
    hint = suggestion(external, externals) or hint or " `crawl externals` lists them."
    raise UsageError(f"{external} is no file or external header of {place}.{hint}")


def under_folder(typed: str | None, paths: Sequence[str]) -> Callable[[str], bool]:
    """Return a test for whether a path lies in the folder `typed`, ignoring case.

    With no folder, every path passes. Raises `UsageError` if the folder holds none of `paths`.
    """
    prefix = f"{normal_path(typed or '')}/".casefold().lstrip("/")

    def is_under(path: str) -> bool:
        return f"{path}/".lstrip("/").casefold().startswith(prefix)

    if prefix and not any(map(is_under, paths)):
        depth = prefix.count("/")
        folders = sorted({folder_of(path, depth) for path in paths})
        raise UsageError(f"No file lies under {typed}.{suggestion(prefix[:-1], folders)}")
    return is_under


def paths_ending_in(typed: str, paths: Sequence[str]) -> list[str]:
    """Return the paths that end in `typed`, ignoring case.

    If some match in exact case, or as a whole path, only those are returned.
    """
    tail = "/" + normal_path(typed)
    folded = tail.casefold()
    candidates = [path for path in paths if f"/{path}".casefold().endswith(folded)]
    preferences: tuple[Callable[[str], bool], ...] = (
        lambda path: f"/{path}" == tail,
        lambda path: f"/{path}".endswith(tail),
        lambda path: f"/{path}".casefold() == folded,
    )
    for is_preferred in preferences:
        candidates = list(filter(is_preferred, candidates)) or candidates
    return candidates


def match_checkout_path(typed: str, paths: Sequence[str]) -> list[str]:
    """Return a list of the longest path that `typed` ends in, or an empty list.

    So `~/src/lib/include/a.h` finds `include/a.h`. The folder in which the site was built is
    ignored, because the user's checkout lies elsewhere.
    """
    tail, root = "/" + normal_path(typed), _build_folder(paths)
    fitting = [path for path in paths if tail.endswith("/" + path.removeprefix(root).lstrip("/"))]
    fitting.sort(key=len)
    return [fitting[-1]] if fitting else []


def _build_folder(paths: Sequence[str]) -> str:
    """Return the deepest folder that holds all of `paths`, or "" if they are relative."""
    first, last = min(paths, default=""), max(paths, default="")
    if not is_absolute(first):
        return ""
    while first and not last.startswith(first + "/"):
        first = first.rpartition("/")[0]
    return first + "/"


def only_candidate(candidates: Sequence[str], typed: str, noun: str) -> str:
    """Return the single candidate, or raise `UsageError` with a list of all of them.

    `noun` says what the candidates are: "file" or "folder".
    """
    if len(candidates) == 1:
        return candidates[0]
    shown = "".join(f"\n  {path}" for path in candidates[:_MAX_CANDIDATES])
    more = "\n  ..." if len(candidates) > _MAX_CANDIDATES else ""
    raise UsageError(
        f"{typed} is ambiguous: {len(candidates)} {noun}s match. "
        f"Give more of the path:{shown}{more}"
    )


def suggest_path(typed: str, paths: Sequence[str]) -> str:
    """Return a "Did you mean" sentence for a path that is like `typed`, or "" if none is."""
    tail = normal_path(typed)
    depth = tail.count("/") + 1
    tails = {"/".join(path.split("/")[-depth:]) for path in paths}
    if hint := suggestion(tail, sorted(tails)):
        return hint
    same_name = paths_ending_in(base_name(tail), paths)
    return f" Did you mean {same_name[0]}?" if same_name else ""


def spelling_in(typed: str) -> str:
    """Return the name in a pasted `<a.h>`, `"a.h"` or `#include` line, or else `typed` itself."""
    pasted = _PASTED.fullmatch(typed.strip())
    return (pasted[1] or pasted[2]).strip() if pasted else typed


def normal_path(typed: str) -> str:
    """Return a typed path with forward slashes, and without empty, `.` and `..` parts."""
    return "/".join(
        part for part in typed.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")
    )


def bracketed(spelling: str) -> str:
    """Return `<spelling>`: an external header's node name, which no listed path can equal."""
    return f"<{spelling}>"


def unbracketed(name: str) -> str:
    """Return the spelling in an external header's node name: `a.h` for `<a.h>`."""
    return name[1:-1]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def is_absolute(path: str) -> bool:
    """Whether a listed path starts with a slash, or with a Windows drive such as `C:/`."""
    return path.startswith("/") or path.startswith(":/", 1)


def common_prefix_length(one: Sequence[object], other: Sequence[object]) -> int:
    """Count the leading items that two sequences share."""
    for position, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return position
    return min(len(one), len(other))


def folders_of(paths: Sequence[str]) -> list[str]:
    """Return every folder that holds one of `paths` at any depth, sorted."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return sorted(folders)


def folder_of(path: str, depth: int | None = None) -> str:
    """Return the folder of `path`, cut to `depth` levels, or `.` for a file at the top."""
    root = "/" if path.startswith("/") else ""
    folders = path.removeprefix(root).split("/")[:-1]
    return (root + "/".join(folders[:depth])) or "."
