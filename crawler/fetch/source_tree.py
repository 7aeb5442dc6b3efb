"""Finding the C and C++ files of a folder or of a Git commit.

`folder_entries` and `commit_entries` list everything that is not hidden or ignored. `SourceTree`
then picks the sources among those entries, and reads them.
"""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from crawler.doxygen.filelist import too_many_files
from crawler.doxygen.sources import SourceList
from crawler.errors import SiteError
from crawler.fetch.git import LINK_MODE, SUBMODULE_MODE, Git, is_checkout
from crawler.model.external_headers import is_platform_header
from crawler.model.options import Options
from crawler.model.paths import ListedPaths, has_c_extension, is_safe_name
from crawler.text import printable

# An include, or a macro that names a `.def` or `.inc` file to be included.
_INCLUDE = re.compile(
    rb'#[ \t]*(?:include|include_next|import|define[ \t]+\w+(?=[ \t]+["<][\w/-]+\.(?:def|inc)\b))'
    rb'[ \t]*["<]([^">\n]{1,1000})'
)
# A directive that follows nothing but white space, a byte order mark and comments.
_STARTS_LIKE_A_HEADER = re.compile(
    rb"(?s)(?:\s|\xef\xbb\xbf|//[^\n]*+|/\*.*?\*/)*+"
    rb'#(?:if |[ \t]*(?:include[ \t]*["<]|pragma[ \t]|ifn?def[ \t]+\w+[ \t]*[\r\n/]))'
)
_START_BYTES = 1 << 16
_MAX_LINKS_IN_A_ROW = 40

Reader = Callable[[int], bytes]
"""Returns up to the given number of a file's first bytes. Raises `OSError`."""


class TreeEntry(NamedTuple):
    """A file, which has `read`, or a symbolic link, which has `target`.

    An entry with neither is not checked out: it is a submodule, or a sparse checkout leaves it out.
    """

    path: str
    read: Reader | None = None
    target: str | None = None


def contains_c_code(folder: Path) -> bool:
    """Whether any file below a folder has a C or C++ extension. This is quick, and needs no Git."""
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if any(map(has_c_extension, names)):
            return True
    return False


def folder_entries(folder: Path) -> Iterator[TreeEntry]:
    """Yield what a folder holds, except what is hidden or ignored by Git. No link is followed."""
    ignored: set[str] = set()
    is_inside_checkout = any(map(is_checkout, folder.parents))
    pending = [""]
    while pending:
        prefix = pending.pop()
        here = folder / prefix
        try:
            children = [child for child in os.scandir(here) if not child.name.startswith(".")]
        except OSError as error:  # Going on would show the folder's files as removed.
            raise SiteError(f"Cannot list {here}: {error.strerror}. Check its mode.") from error
        if is_checkout(here) or (is_inside_checkout and not prefix):
            git = Git(here)
            ignored |= {prefix + path for path in git.ignored()}
            for path in git.submodules_and_sparse_files():
                if _is_absent(here / path) and (_may_be_code(path) or (here / path).is_dir()):
                    yield TreeEntry(prefix + path)
        for child in children:
            path = prefix + child.name
            if path in ignored:
                continue
            if child.is_symlink():
                yield TreeEntry(path, target=os.path.relpath(os.path.realpath(child), here))
            elif child.is_dir():
                pending.append(f"{path}/")
            elif child.is_file():
                yield TreeEntry(path, partial(read_start, child.path))


def commit_entries(git: Git, commit: str) -> Iterator[TreeEntry]:
    """Yield what a commit holds, except what is hidden."""
    for path, mode, object_id in git.tree(commit):
        if "/." in f"/{path}":
            continue
        if mode == SUBMODULE_MODE:
            yield TreeEntry(path)
        elif mode == LINK_MODE:
            target = "/"  # A link that cannot be read counts as one that leads out.
            with suppress(OSError):
                target = os.fsdecode(git.read(object_id, _START_BYTES))
            yield TreeEntry(path, target=target)
        else:
            yield TreeEntry(path, partial(git.read, object_id))


class SourceTree:
    """The C and C++ sources among some entries. Raises `LimitError` if there are too many.

    A file is a source if it has a usual extension, if it has none and starts like a header
    (`Eigen/Core`), or if another source includes it (`ops.def`). A link to something in the tree
    counts as a copy of its target. A link that leads out is not followed. `file_list` names the
    sources, and whatever was left out that may hold or become more.
    """

    def __init__(self, entries: Iterable[TreeEntry], options: Options) -> None:
        self._options = options
        self._readers: dict[str, Reader] = {}
        self._c_file_count = 0
        self._digests: dict[str, bytes | None] = {}
        """The SHA-256 of each source, or None if it could not be read."""
        links: dict[str, str] = {}
        absent = []
        for path, read, target in entries:
            if read:
                self._add(path, read)
            elif target:
                links[path] = target
            else:
                absent.append(path)
        outward_links = self._copy_links(links)
        self._pick_sources()
        self.file_list = SourceList(
            files=sorted(filter(is_safe_name, self._digests)),
            not_checked_out=_for_display(absent),
            outward_links=_for_display(outward_links),
            odd_names=_for_display(path for path in self._digests if not is_safe_name(path)),
            templates=_for_display(
                filter(_is_template, self._readers.keys() - self._digests.keys())
            ),
        )

    @property
    def digest(self) -> str:
        """A hash of the content of all sources, which serves as the file list's ETag."""
        digests = (self._digests[path] or b"?" for path in self.file_list.files)
        return sha256(b"".join(digests)).hexdigest()

    def read(self, path: str) -> bytes:
        """Return a source's content, up to one byte past the size limit. Raises `OSError`."""
        content = self._readers[path](self._options.max_body_bytes + 1)
        if sha256(content).digest() != self._digests[path]:
            raise OSError(0, "it changed while the folder was read")
        return content

    def _add(self, path: str, read: Reader) -> None:
        self._readers[path] = read
        self._c_file_count += has_c_extension(path)
        if self._c_file_count > self._options.max_files:
            raise too_many_files(self._options.max_files)

    def _copy_links(self, links: dict[str, str]) -> list[str]:
        """Add each link as a copy of the file or the folder to which it leads.

        Return the links that lead to nothing in the tree, and that may be headers or folders.
        """
        targets = {link: _resolve_links(link, links) for link in sorted(links)}
        for link, target in targets.items():
            if target in self._readers:
                self._add(link, self._readers[target])
        paths = sorted(self._readers)
        outward = []
        for link, target in targets.items():
            would_contain_itself = target == "." or link.startswith(f"{target}/")
            if link in self._readers or would_contain_itself:
                continue
            below = _paths_below(target, paths)
            for path in below:
                self._add(link + path.removeprefix(target), self._readers[path])
            if not below and _may_be_code(link):
                outward.append(link)
        return outward

    def _pick_sources(self) -> None:
        """Pick the files that look like sources, and then any others that those include."""
        pending = {
            path
            for path in self._readers
            if has_c_extension(path) or self._starts_like_a_header(path)
        }
        others = ListedPaths(self._readers.keys() - pending)
        while pending:
            spellings = {spelled for path in sorted(pending) for spelled in self._pick(path)}
            pending = set()
            for spelled in map(os.fsdecode, spellings):
                if not is_platform_header(spelled):  # A script called `version` is not <version>.
                    pending.update(others.ending_in(spelled))
            pending -= self._digests.keys()

    def _pick(self, path: str) -> list[bytes]:
        """Record a file as a source. Return the spellings of its includes, even in comments."""
        try:
            content = self._readers[path](self._options.max_body_bytes + 1)
        except OSError:
            self._digests[path] = None
            return []
        self._digests[path] = sha256(content).digest()
        return _INCLUDE.findall(content)

    def _starts_like_a_header(self, path: str) -> bool:
        """Whether a file has no extension, and starts with a preprocessor directive."""
        if _has_extension(path):
            return False
        try:
            return bool(_STARTS_LIKE_A_HEADER.match(self._readers[path](_START_BYTES)))
        except OSError:
            return False


def read_start(path: str | Path, limit: int) -> bytes:
    """Return a file's first `limit` bytes."""
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(min(limit, os.fstat(file.fileno()).st_size))


def _is_absent(path: Path) -> bool:
    """Whether a path is missing, or is the empty folder of a submodule that is not checked out."""
    return not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir()))


def _resolve_links(path: str, links: dict[str, str]) -> str:
    """Return where a path leads, using only `links`, which maps each link to its target."""
    for _ in range(_MAX_LINKS_IN_A_ROW):
        starts = (path[: slash.start()] for slash in re.finditer("/|$", path))
        link = next((start for start in starts if start in links), None)
        if link is None:
            break
        target = posixpath.join(posixpath.dirname(link), links[link])
        path = posixpath.normpath(target + path.removeprefix(link))
    return path


def _paths_below(folder: str, sorted_paths: list[str]) -> list[str]:
    prefix = f"{folder}/"
    start = end = bisect_left(sorted_paths, prefix)
    while end < len(sorted_paths) and sorted_paths[end].startswith(prefix):
        end += 1
    return sorted_paths[start:end]


def _has_extension(path: str) -> bool:
    return "." in path.rpartition("/")[2]


def _may_be_code(path: str) -> bool:
    """Whether a path whose content cannot be seen may be a C or C++ file, or a folder."""
    return has_c_extension(path) or not _has_extension(path)


def _is_template(path: str) -> bool:
    """Whether a build may generate a C or C++ file from this one, as from `config.h.in`."""
    return has_c_extension(path.rpartition(".")[0])


def _for_display(paths: Iterable[str]) -> list[str]:
    return sorted(map(printable, paths))
