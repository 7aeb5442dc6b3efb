"""Resolves files, folders and globs to sets of files.

There are two dialects. `files` and `select` serve questions typed at the prompt, so they forgive a
wrong case and missing leading folders. `PathMatcher` serves rules and `--exclude`, whose patterns
match whole paths exactly. In both, `*` stays within one folder and `**` crosses folders.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import (
    ExternalsNotReadError,
    bracketed,
    folder_of,
    folders_of,
    match_checkout_path,
    normal_path,
    only_candidate,
    paths_ending_in,
    spelling_in,
    unbracketed,
)
from crawler.errors import UsageError, suggestion
from crawler.model.graph import Graph

_LITERAL_START = re.compile(r"[^*?\[]*")
"""The part of a glob before its first wildcard."""


def files(graph: Graph, pattern: str | None = None) -> list[str]:
    """Return the listed files that match a glob, or whose path contains `pattern` in any case."""
    return matching([file.path for file in graph.files], pattern)


def matching(paths: Sequence[str], pattern: str | None) -> list[str]:
    """Return the `paths` that fit `pattern`, in the sense of `files`.

    Without a pattern, all fit.
    """
    if not pattern:
        return list(paths)
    spelling = spelling_in(pattern)
    if _is_glob(spelling) and (globbed := _match_glob(spelling, paths)):
        return globbed
    part = normal_path(spelling).casefold()
    if spelling.endswith(("/", "\\")) and part:
        part = f"/{part}/"
    containing = [path for path in paths if part in f"/{path}".casefold()]
    return containing or match_checkout_path(spelling, paths)


def select(index: Index, typed: Iterable[str]) -> list[int]:
    """Return the sorted nodes that some typed files, external headers, folders or globs mean."""
    nodes = sorted({node for argument in typed for node in _select_one(index, argument)})
    if not nodes:
        raise UsageError("Name at least one file.")
    return nodes


def _select_one(index: Index, typed: str) -> list[int]:
    """Return the nodes for one argument: a single file or header, or else a folder or a glob."""
    spelling = spelling_in(typed)
    in_brackets = bracketed(spelling) in typed
    names_a_file = not spelling.endswith(("/", "\\")) and paths_ending_in(spelling, index.paths)
    names_an_external = in_brackets and bracketed(spelling) in index.kinds
    if names_a_file or names_an_external or typed in index.number:
        return [index.find_node(typed)]

    listed = index.number
    external = {unbracketed(name): index.node_number[name] for name in index.kinds}
    expand = _match_glob if _is_glob(spelling) else _paths_in_folder
    search_order = (external, listed) if in_brackets else (listed, external)
    for numbers in search_order:
        if found := expand(spelling, list(numbers)):
            return [numbers[name] for name in found]
    if not _is_glob(spelling):
        return [index.find_node(typed)]
    cause = f"{typed} matches nothing in {index.title}"
    if in_brackets and index.unread:
        raise ExternalsNotReadError(f"{cause}, whose external includes were not all read.")
    raise UsageError(f"{cause}. `*` stays within a folder, and `**` crosses folders.")


def _is_glob(typed: str) -> bool:
    return not set(typed).isdisjoint("*?[")


def _match_glob(pattern: str, paths: Sequence[str]) -> list[str]:
    """Return the paths that match a glob, which may leave out leading folders.

    A match in exact case is preferred, and then a match of the whole path.
    """
    from wcmatch import glob

    whole = normal_path(pattern)
    if pattern.endswith("/"):
        whole += "/**"
    variants = (whole, f"**/{whole}") if "/" in whole else (f"**/{whole}",)
    for case in (glob.CASE, glob.IGNORECASE):
        flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | case
        for variant in variants:
            compiled = glob.compile(variant, flags=flags)
            if found := [path for path in paths if compiled.match(path.lstrip("/"))]:
                return found
    return []


def _paths_in_folder(typed: str, paths: Sequence[str]) -> list[str]:
    if typed.strip() in (".", "./"):
        return list(paths)
    folders = folders_of(paths)
    fitting = paths_ending_in(typed, folders) or match_checkout_path(typed, folders)
    if not fitting:
        return []
    prefix = only_candidate(fitting, typed, "folder") + "/"
    return [path for path in paths if path.startswith(prefix)]


class PathMatcher:
    """Finds the paths that match a whole-path glob.

    The paths are kept sorted, so that only those with the glob's literal start are tried.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = sorted((path.lstrip("/"), number) for number, path in enumerate(paths))

    def numbers(self, pattern: str) -> list[int]:
        """Return the positions, in the original `paths`, of those that match `pattern`."""
        start = _LITERAL_START.findall(pattern)[0].rstrip("/")
        first = bisect_left(self._paths, (start,))
        last = bisect_left(self._paths, (f"{start}\U0010ffff",))
        matches = compile_glob(pattern)
        return [number for path, number in self._paths[first:last] if matches(path)]

    def hint(self, pattern: str) -> str:
        """Return a sentence of advice about a pattern that matches nothing."""
        folders = {f"{folder_of(path, depth)}/**" for path, _ in self._paths for depth in (1, 2)}
        return suggestion(pattern, sorted(folders)) or " Patterns match whole paths, as in src/**."


def excluded_files(patterns: Iterable[str], paths: Sequence[str]) -> frozenset[int]:
    """Return the positions of the `paths` that the patterns of `--exclude` match.

    As in .gitignore, a folder takes its files with it, and a bare name matches at any depth.
    """
    matcher = PathMatcher(paths)
    found: set[int] = set()
    for typed in patterns:
        trimmed = typed.rstrip("/\\")
        pattern = normal_pattern(trimmed)
        if not re.search(r"[/\\]", trimmed):
            pattern = f"**/{pattern}"
        numbers = matcher.numbers(pattern) + matcher.numbers(f"{pattern}/**")
        if not numbers:
            raise UsageError(f"There is no file like {typed} to exclude.{matcher.hint(typed)}")
        found.update(numbers)
    return frozenset(found)


def normal_pattern(typed: str) -> str:
    """Return a glob with forward slashes and no leading one. A trailing slash becomes `/**`."""
    pattern = typed.replace("\\", "/").removeprefix("./").lstrip("/")
    return f"{pattern}**" if pattern.endswith("/") else pattern


@cache
def compile_glob(pattern: str) -> Callable[[str], bool]:
    """Return a test for whether a whole path matches `pattern`."""
    from wcmatch import glob

    return glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX).match
