"""Files, folders and globs as people type them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from crawler.errors import NotCachedError, UsageError, suggestion

_MAX_CANDIDATES = 30
_PASTED = re.compile(
    r"""(?:\#\s*(?:include(?:_next)?|import)\s*)?(?:<([^<>]+)>|"([^"]+)")\s*(?:/[/*].*)?"""
)


class ExternalsNotReadError(NotCachedError):
    """The answer needs external includes that were not read."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Crawl with --pages all.")
        self.cause = cause


def bracketed(spelling: str) -> str:
    """The name that an external header goes by among files."""
    return f"<{spelling}>"


def normal_path(typed: str) -> str:
    return "/".join(
        part for part in typed.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")
    )


def spelling_in(typed: str) -> str:
    """The name in a pasted `<a.h>`, `"a.h"` or `#include` line."""
    pasted = _PASTED.fullmatch(typed.strip())
    return (pasted[1] or pasted[2]).strip() if pasted else typed


def resolve_name(typed: str, paths: Sequence[str], place: str) -> str:
    """The one path that `typed` is, or ends in. Exact case and whole paths win."""
    return resolve_node(typed, paths, (), place, all_read=None)


def resolve_node(
    typed: str,
    paths: Sequence[str],
    externals: Collection[str],
    place: str,
    *,
    all_read: bool | None,
) -> str:
    """The path or `<name>` that `typed` means. In angle brackets an external header wins.

    `all_read` says whether `externals` holds them all; it is None where only a file will do.
    """
    if typed in paths:
        return typed
    spelling = spelling_in(typed)
    external = bracketed(spelling)
    in_brackets = external in typed
    if in_brackets and external in externals:
        return external
    candidates = ending_in(spelling, paths)
    if not candidates and external in externals:
        return external
    candidates = candidates or in_checkout(spelling, paths)
    if candidates:
        return one_of(candidates, typed, "file")
    hint = nearest(spelling, paths)
    if not in_brackets or all_read is None:
        raise UsageError(f"There is no file {typed} in {place}.{hint or ' Check the spelling.'}")
    if not all_read:
        raise ExternalsNotReadError(
            f"{external} is no file of {place}, and the external includes were not all read.{hint}"
        )
    hint = suggestion(external, externals) or hint or " `crawl externals` lists them."
    raise UsageError(f"{external} is no file or external header of {place}.{hint}")


def one_of(candidates: Sequence[str], typed: str, noun: str) -> str:
    if len(candidates) == 1:
        return candidates[0]
    shown = "".join(f"\n  {path}" for path in candidates[:_MAX_CANDIDATES])
    more = "\n  ..." if len(candidates) > _MAX_CANDIDATES else ""
    raise UsageError(
        f"{typed} is ambiguous: {len(candidates)} {noun}s match. "
        f"Give more of the path:{shown}{more}"
    )


def ending_in(typed: str, paths: Sequence[str]) -> list[str]:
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


def in_checkout(typed: str, paths: Sequence[str]) -> list[str]:
    """The longest path that `typed` ends in, but for the folder in which the site was built."""
    tail, root = "/" + normal_path(typed), _build_folder(paths)
    fitting = [path for path in paths if tail.endswith("/" + path.removeprefix(root).lstrip("/"))]
    return sorted(fitting, key=len)[-1:]


def _build_folder(paths: Sequence[str]) -> str:
    """The folder that holds all of `paths`, if they are absolute."""
    first, last = min(paths, default=""), max(paths, default="")
    if not (first.startswith("/") or first[1:3] == ":/"):
        return ""
    while first and not last.startswith(first + "/"):
        first = first.rpartition("/")[0]
    return first + "/"


def nearest(typed: str, paths: Sequence[str]) -> str:
    """A sentence that suggests a path, if one is near."""
    tail = normal_path(typed)
    tails = {"/".join(path.split("/")[-tail.count("/") - 1 :]) for path in paths}
    same_name = ending_in(tail.rpartition("/")[2], paths)
    return suggestion(tail, sorted(tails)) or "".join(f" Did you mean {p}?" for p in same_name[:1])


def under_folder(typed: str | None, paths: Sequence[str]) -> Callable[[str], bool]:
    """A test for paths in the folder `typed`, which must hold some of `paths`."""
    prefix = f"{normal_path(typed or '')}/".casefold().lstrip("/")

    def is_under(path: str) -> bool:
        return f"{path}/".lstrip("/").casefold().startswith(prefix)

    if prefix and not any(map(is_under, paths)):
        depth = prefix.count("/")
        folders = sorted({folder_of(path, depth) for path in paths})
        raise UsageError(f"No file lies under {typed}.{suggestion(prefix[:-1], folders)}")
    return is_under


def folders_of(paths: Sequence[str]) -> list[str]:
    """Every folder that holds one of `paths`, however deep below it."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return sorted(folders)


def folder_of(path: str, depth: int | None = None) -> str:
    """The folder of `path`, cut to `depth` levels; `.` for the top one."""
    root = "/" if path.startswith("/") else ""
    return root + "/".join(path.removeprefix(root).split("/")[:-1][:depth]) or "."


_LITERAL_START = re.compile(r"[^*?\[]*")


def normal_pattern(typed: str) -> str:
    """With forward slashes, and no leading one. A trailing one stands for all that is below."""
    pattern = typed.replace("\\", "/").removeprefix("./").lstrip("/")
    return f"{pattern}**" if pattern.endswith("/") else pattern


@cache
def matcher(pattern: str) -> Callable[[str], bool]:
    """`*` stays within one folder, and `**` crosses folders."""
    from wcmatch import glob

    return glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX).match


class PathMatcher:
    """Finds the paths that fit a pattern, trying only those that start as it does."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = sorted((path.lstrip("/"), number) for number, path in enumerate(paths))

    def numbers(self, pattern: str) -> list[int]:
        start = _LITERAL_START.findall(pattern)[0].rstrip("/")
        first, last = (bisect_left(self._paths, (key,)) for key in (start, f"{start}\U0010ffff"))
        fits = matcher(pattern)
        return [number for path, number in self._paths[first:last] if fits(path)]

    def hint(self, pattern: str) -> str:
        """A sentence for a pattern that fits nothing."""
        folders = {f"{folder_of(path, depth)}/**" for path, _ in self._paths for depth in (1, 2)}
        return suggestion(pattern, sorted(folders)) or " Patterns match whole paths, as in src/**."


def excluded(patterns: Iterable[str], paths: Sequence[str]) -> frozenset[int]:
    """As in .gitignore, a pattern takes a folder's files too, and a bare name fits at any depth."""
    finder, found = PathMatcher(paths), set()
    for typed in patterns:
        pattern = normal_pattern(typed.rstrip("/\\"))
        if not re.search(r"[/\\]", typed.rstrip("/\\")):
            pattern = f"**/{pattern}"
        numbers = finder.numbers(pattern) + finder.numbers(f"{pattern}/**")
        if not numbers:
            raise UsageError(f"There is no file like {typed} to exclude.{finder.hint(typed)}")
        found.update(numbers)
    return frozenset(found)
