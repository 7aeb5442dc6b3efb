"""Globs over the paths of a graph."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from crawler.analysis.graph.typed_paths import folder_of
from crawler.errors import UsageError, suggestion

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
