"""Which headers a library's users are meant to include. A site does not say; its paths hint."""

import re

from crawler.model.graph import Graph

_HEADER = re.compile(
    r"/(?!readme|license|copying|makefile|doxyfile)[^./]+$|\.(?:h|hh|hp|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tcc|tpp|txx)$"
)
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


def is_header(path: str) -> bool:
    return bool(_HEADER.search(path.lower()))


def is_internal_name(name: str) -> bool:
    """Whether a namespace such as `detail`, or a leading underscore, warns users off a name."""
    return bool(_INTERNAL_NAME.search(name))


def prominence(header: str, is_public: bool) -> tuple[bool, int, int]:
    """A sort key that puts `include/lib/a.h` before `plugin/include/b.h` and private headers."""
    return not is_public, header.find("include/"), header.count("/")


def public_headers(graph: Graph) -> frozenset[str]:
    """The headers below an `include` folder; without one, those outside `src`, or else all.

    Those that a folder or a suffix marks as internal are left out, unless that leaves none.
    """
    paths = [file.path for file in graph.files]
    shared = _shared_depth(paths)
    folders = {path: path.lower().split("/")[shared:-1] for path in paths if is_header(path)}
    open_ = [
        path
        for path, above in folders.items()
        if not any(map(_PRIVATE_FOLDER.fullmatch, above)) and not _PRIVATE_FILE.search(path.lower())
    ]
    return frozenset(
        [path for path in open_ if _INCLUDE_FOLDERS.intersection(folders[path])]
        or [path for path in open_ if not _SOURCE_FOLDERS.intersection(folders[path])]
        or open_
        or folders
    )


def public_code(graph: Graph) -> frozenset[str]:
    """The public headers, and files such as `vector.inl`, which are parts of them."""
    public = public_headers(graph)
    included = (include.target for include in graph.includes if include.source in public)
    return public.union(path for path in included if _PRIVATE_FILE.search(path.lower()))


def _shared_depth(paths: list[str]) -> int:
    """How many leading folders all paths share. They tell where the site was built, no more."""
    first, last = (pick(paths, default="").split("/")[:-1] for pick in (min, max))
    pairs = enumerate(zip(first, last, strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(first), len(last)))
