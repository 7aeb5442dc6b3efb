"""Guesses which headers and names a library's users are meant to use.

A site does not record this, so it is inferred from paths and from naming conventions.
"""

import re

from crawler.analysis.graph.typed_paths import common_prefix_length
from crawler.model.graph import Graph

_HEADER = re.compile(
    r"/(?!readme|license|copying|makefile|doxyfile)[^./]+$|\.(?:h|hh|hp|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tcc|tpp|txx)$"
)
"""A header's extension, or a file without an extension, as in `Eigen/Dense`."""
_INCLUDE_FOLDERS = frozenset({"include", "includes", "inc", "public"})
_SOURCE_FOLDERS = frozenset({"src", "source", "sources"})
_PRIVATE_FOLDER = re.compile(
    r"_*(?:details?|internals?|impl|priv|private|bits|tests?|testing|unit_?tests?|examples?"
    r"|samples?|demos?|bench|benchmarks?|third[-_]?party|3rd[-_]?party|vendor|external)"
)
_PRIVATE_FILE = re.compile(
    r"[-_.](?:inl|impl|internal|priv|private|p)\.\w+$|\.(?:in[cl]|[it]pp|tcc)$"
)
_INTERNAL_NAME = re.compile(
    r"(?i)(?:^|::|_)(?:details?|internal|impl|priv|private)(?:::|_|$)|(?:^|::)_"
)


def public_headers(graph: Graph) -> frozenset[str]:
    """Return the paths of the headers that users are meant to include.

    These are the headers below an `include` folder; failing that, those outside `src`; failing
    that, all. Headers that a folder or a suffix marks as internal are left out, unless that would
    leave none.
    """
    paths = [file.path for file in graph.files]
    shared = _shared_depth(paths)
    folders = {path: path.lower().split("/")[shared:-1] for path in paths if is_header(path)}
    unmarked = [
        path
        for path, above in folders.items()
        if not any(map(_PRIVATE_FOLDER.fullmatch, above)) and not _PRIVATE_FILE.search(path.lower())
    ]
    below_include = [path for path in unmarked if _INCLUDE_FOLDERS.intersection(folders[path])]
    if below_include:
        return frozenset(below_include)
    outside_src = [path for path in unmarked if not _SOURCE_FOLDERS.intersection(folders[path])]
    return frozenset(outside_src or unmarked or folders)


def public_code(graph: Graph) -> frozenset[str]:
    """Return the public headers, and the fragments such as `vector.inl` that they include."""
    public = public_headers(graph)
    included = (include.target for include in graph.includes if include.source in public)
    return public.union(path for path in included if _PRIVATE_FILE.search(path.lower()))


def is_header(path: str) -> bool:
    return bool(_HEADER.search(path.lower()))


def is_internal_name(name: str) -> bool:
    """Whether a namespace such as `detail`, or a leading underscore, marks a name as internal."""
    return bool(_INTERNAL_NAME.search(name))


def prominence(header: str, is_public: bool) -> tuple[bool, int, int]:
    """Return a sort key that puts the headers that users are most likely to include first.

    `include/lib/a.h` comes before `plugin/include/b.h`, and private headers come last.
    """
    return not is_public, header.find("include/"), header.count("/")


def _shared_depth(paths: list[str]) -> int:
    """Count the leading folders that all paths share. They only show where the site was built."""
    first_folders = min(paths, default="").split("/")[:-1]
    last_folders = max(paths, default="").split("/")[:-1]
    return common_prefix_length(first_folders, last_folders)
