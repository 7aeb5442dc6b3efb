"""The C and C++ files of a folder or of a Git commit."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from crawler.doxygen.filelist import too_many_files
from crawler.doxygen.sources import SourceList
from crawler.errors import SiteError
from crawler.fetch.git import LINK_MODE, SUBMODULE_MODE, Git, is_checkout
from crawler.model.external_headers import is_platform_header
from crawler.model.options import Options
from crawler.model.paths import ListedPaths, has_c_ending, is_safe_name
from crawler.text import printable

_INCLUDE = re.compile(
    rb'#[ \t]*(?:include|include_next|import|define[ \t]+\w+(?=[ \t]+["<][\w/-]+\.(?:def|inc)\b))'
    rb'[ \t]*["<]([^">\n]{1,1000})'
)
_STARTS_LIKE_A_HEADER = re.compile(
    rb"(?s)(?:\s|\xef\xbb\xbf|//[^\n]*+|/\*.*?\*/)*+"
    rb'#(?:if |[ \t]*(?:include[ \t]*["<]|pragma[ \t]|ifn?def[ \t]+\w+[ \t]*[\r\n/]))'
)
_START_BYTES = 1 << 16
_MAX_LINKS_IN_A_ROW = 40

Reader = Callable[[int], bytes]
"""Gives a file's first bytes, as many as asked for. Raises `OSError`."""


class TreeEntry(NamedTuple):
    """A file has `read`, and a symbolic link `target`. What is not checked out has neither."""

    path: str
    read: Reader | None = None
    target: str | None = None


def holds_code(folder: Path) -> bool:
    """A quick look, which needs no Git: whether any file below a folder has a C or C++ ending."""
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if any(map(has_c_ending, names)):
            return True
    return False


def folder_entries(folder: Path) -> Iterator[TreeEntry]:
    """What a folder holds, less what is hidden or ignored by Git. No link is followed."""
    ignored: set[str] = set()
    is_in_a_checkout = any(map(is_checkout, folder.parents))
    pending = [""]
    while pending:
        prefix = pending.pop()
        here = folder / prefix
        try:
            names = [each for each in os.scandir(here) if not each.name.startswith(".")]
        except OSError as error:  # Going on would show its files as removed.
            raise SiteError(f"Cannot list {here}: {error.strerror}. Check its mode.") from error
        if is_checkout(here) or (is_in_a_checkout and not prefix):
            ignored |= {prefix + path for path in Git(here).ignored()}
            absent = (path for path in Git(here).kept_elsewhere() if _is_absent(here / path))
            yield from (
                TreeEntry(prefix + p) for p in absent if _may_be_code(p) or (here / p).is_dir()
            )
        for each in names:
            if (path := prefix + each.name) in ignored:
                continue
            if each.is_symlink():
                yield TreeEntry(path, target=os.path.relpath(os.path.realpath(each), here))
            elif each.is_dir():
                pending.append(f"{path}/")
            elif each.is_file():
                yield TreeEntry(path, partial(read_start, each.path))


def _is_absent(path: Path) -> bool:
    """A submodule that is not checked out leaves an empty folder."""
    return not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir()))


def read_start(path: str | Path, limit: int) -> bytes:
    """A file's first `limit` bytes."""
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(min(limit, os.fstat(file.fileno()).st_size))


def commit_entries(git: Git, commit: str) -> Iterator[TreeEntry]:
    """What a commit holds, less what is hidden."""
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
    """Picks the C and C++ files among some entries. Raises `LimitError` if there are too many.

    A file counts if it has a usual ending, if it has none and starts like a header, or if one that
    counts includes it. A link to something in the tree counts as a copy of that.
    """

    def __init__(self, entries: Iterable[TreeEntry], options: Options) -> None:
        self._options = options
        self._readers: dict[str, Reader] = {}
        self._with_c_ending = 0
        self._digests: dict[str, bytes | None] = {}
        """Of each file that counts. None if it could not be read."""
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
        self._pick_files()
        self.file_list = SourceList(
            files=sorted(filter(is_safe_name, self._digests)),
            not_checked_out=_shown(absent),
            outward_links=_shown(outward_links),
            odd_names=_shown(path for path in self._digests if not is_safe_name(path)),
            templates=_shown(filter(_is_template, self._readers.keys() - self._digests.keys())),
        )

    @property
    def digest(self) -> str:
        """Changes with the content of any file."""
        digests = (self._digests[path] or b"?" for path in self.file_list.files)
        return sha256(b"".join(digests)).hexdigest()

    def read(self, path: str) -> bytes:
        """A listed file, up to one byte past the size limit. Raises `OSError`."""
        content = self._readers[path](self._options.max_body_bytes + 1)
        if sha256(content).digest() != self._digests[path]:
            raise OSError(0, "it changed while the folder was read")
        return content

    def _add(self, path: str, read: Reader) -> None:
        self._readers[path] = read
        self._with_c_ending += has_c_ending(path)
        if self._with_c_ending > self._options.max_files:
            raise too_many_files(self._options.max_files)

    def _copy_links(self, links: dict[str, str]) -> list[str]:
        """Returns the links that lead to nothing in the tree, and may be headers or folders."""
        targets = {link: _without_links(link, links) for link in sorted(links)}
        for link, target in targets.items():
            if target in self._readers:
                self._add(link, self._readers[target])
        paths, outward = sorted(self._readers), []
        for link, target in targets.items():
            folder = f"{target}/"
            # A link to a folder above itself would hold itself.
            if link in self._readers or target == "." or link.startswith(folder):
                continue
            following = (paths[n] for n in range(bisect_left(paths, folder), len(paths)))
            below = list(takewhile(lambda path: path.startswith(folder), following))  # noqa: B023
            for path in below:
                self._add(link + path.removeprefix(target), self._readers[path])
            if not below and _may_be_code(link):
                outward.append(link)
        return outward

    def _pick_files(self) -> None:
        pending = {p for p in self._readers if has_c_ending(p) or self._starts_like_a_header(p)}
        others = ListedPaths(self._readers.keys() - pending)
        while pending:
            spellings = {spelled for path in sorted(pending) for spelled in self._take(path)}
            # A script called `version` is not <version>.
            own = (each for each in map(os.fsdecode, spellings) if not is_platform_header(each))
            pending = {path for each in own for path in others.ending_in(each)}
            pending -= self._digests.keys()

    def _take(self, path: str) -> list[bytes]:
        """Count a file in. Returns all that looks like an include in it, in comments too."""
        try:
            content = self._readers[path](self._options.max_body_bytes + 1)
        except OSError:
            self._digests[path] = None
            return []
        self._digests[path] = sha256(content).digest()
        return _INCLUDE.findall(content)

    def _starts_like_a_header(self, path: str) -> bool:
        try:
            start = b"" if _has_ending(path) else self._readers[path](_START_BYTES)
        except OSError:
            return False
        return bool(_STARTS_LIKE_A_HEADER.match(start))


def _without_links(path: str, links: dict[str, str]) -> str:
    """Where a path leads, worked out from the links' texts alone."""
    for _ in range(_MAX_LINKS_IN_A_ROW):
        starts = (path[: slash.start()] for slash in re.finditer("/|$", path))
        link = next((start for start in starts if start in links), None)
        if link is None:
            break
        target = posixpath.join(posixpath.dirname(link), links[link])
        path = posixpath.normpath(target + path.removeprefix(link))
    return path


def _has_ending(path: str) -> bool:
    return "." in path.rpartition("/")[2]


def _may_be_code(path: str) -> bool:
    """For what cannot be looked into: whether it may be C or C++, or a folder."""
    return has_c_ending(path) or not _has_ending(path)


def _is_template(path: str) -> bool:
    """Whether a build may make a C or C++ file of it, as `config.h` of `config.h.in`."""
    return has_c_ending(path.rpartition(".")[0])


def _shown(paths: Iterable[str]) -> list[str]:
    return sorted(map(printable, paths))
