"""Sets of files as people name them: a file, a folder or a glob."""

from collections.abc import Iterable, Sequence

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import (
    ExternalsNotReadError,
    bracketed,
    ending_in,
    folders_of,
    in_checkout,
    normal_path,
    one_of,
    spelling_in,
)
from crawler.errors import UsageError
from crawler.model.graph import Graph


def files(graph: Graph, pattern: str | None = None) -> list[str]:
    """The listed files that match a glob, or that hold `pattern` in their path in any case."""
    return matching([file.path for file in graph.files], pattern)


def matching(paths: Sequence[str], pattern: str | None) -> list[str]:
    if not pattern:
        return list(paths)
    spelling = spelling_in(pattern)
    if _is_glob(spelling) and (globbed := _globbed(spelling, paths)):
        return globbed
    part = normal_path(spelling).casefold()
    if spelling.endswith(("/", "\\")) and part:
        part = f"/{part}/"
    return [p for p in paths if part in f"/{p}".casefold()] or in_checkout(spelling, paths)


def select(index: Index, typed: Iterable[str]) -> list[int]:
    """The nodes that some files, external headers, folders and globs stand for."""
    nodes = sorted({node for each in typed for node in _select(index, each)})
    if not nodes:
        raise UsageError("Name at least one file.")
    return nodes


def _select(index: Index, typed: str) -> list[int]:
    spelling = spelling_in(typed)
    in_brackets = bracketed(spelling) in typed
    names_a_file = not spelling.endswith(("/", "\\")) and ending_in(spelling, index.paths)
    names_an_external = in_brackets and bracketed(spelling) in index.kinds
    if names_a_file or names_an_external or typed in index.number:
        return [index.find_node(typed)]

    listed = index.number
    external = {name[1:-1]: index.node_number[name] for name in index.kinds}
    expand = _globbed if _is_glob(spelling) else _in_folder
    for numbers in (external, listed) if in_brackets else (listed, external):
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


def _globbed(pattern: str, paths: Sequence[str]) -> list[str]:
    """Like a file's name, a glob may leave out leading folders. Whole paths and exact case win."""
    from wcmatch import glob

    shape = normal_path(pattern) + ("/**" if pattern.endswith("/") else "")
    shapes = (shape, f"**/{shape}") if "/" in shape else (f"**/{shape}",)
    for case in (glob.CASE, glob.IGNORECASE):
        for each in shapes:
            matcher = glob.compile(each, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | case)
            if found := [path for path in paths if matcher.match(path.lstrip("/"))]:
                return found
    return []


def _in_folder(typed: str, paths: Sequence[str]) -> list[str]:
    if typed.strip() in (".", "./"):
        return list(paths)
    folders = folders_of(paths)
    fitting = ending_in(typed, folders) or in_checkout(typed, folders)
    if not fitting:
        return []
    prefix = one_of(fitting, typed, "folder") + "/"
    return [path for path in paths if path.startswith(prefix)]
