"""The fetcher for a local site: Doxygen's output, a folder of sources, or a Git repository."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from crawler.doxygen.sources import SOURCE_LIST
from crawler.errors import LimitError, UsageError
from crawler.fetch.git import Git, is_bare_repository, is_checkout
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Absent,
    Expect,
    Failed,
    Fault,
    Folders,
    Outcome,
    Parser,
    Unchanged,
    Validators,
    parse_body,
)
from crawler.fetch.source_tree import SourceTree, commit_entries, folder_entries, read_start
from crawler.model.options import Options
from crawler.model.paths import is_safe_name
from crawler.model.site import Site
from crawler.text import printable

T = TypeVar("T")


class FolderFetcher:
    """The `Fetcher` of a local site. It reads each resource from disk every time.

    So that sources can be crawled like a Doxygen build, it generates a file list for them, under
    the name `SOURCE_LIST`. At the root, that lists the folder's own sources. Below the name of a
    Git revision, it lists the sources of that commit.
    """

    traffic = (0, 0)

    def __init__(self, site: Site, options: Options) -> None:
        self._root = root = site.folder
        self._options = options
        if not root.is_dir():
            raise UsageError(
                f"There is no folder {root}. Check the path, or start a URL with https://."
            )
        self.git = Git(root) if is_checkout(root) or is_bare_repository(root) else None
        self._files = _LocalBuildFetcher(self._read_file, options)
        self._trees: dict[str, SourceTree | None] = {}
        """The sources behind each `SOURCE_LIST`, by its folder. Each is scanned once in a run."""

    def close(self) -> None:
        if self.git:
            self.git.close()

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> "_LocalBuildFetcher":
        folder = file_list.removesuffix(SOURCE_LIST)
        if tree := self._trees.get(folder):
            return _LocalBuildFetcher(
                lambda name: tree.read(name.removeprefix(folder)), self._options
            )
        return self._files

    async def folders_in(self, folder: str) -> Folders:
        try:
            names = sorted(path.name for path in (self._root / folder).iterdir() if path.is_dir())
        except OSError:
            return Folders()
        visible = (name for name in names if not name.startswith("."))
        return Folders(tuple(filter(is_safe_name, visible)))

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        if not name.endswith(SOURCE_LIST):
            return await self._files.get(name, parse)
        try:
            tree = self._tree(name.removesuffix(SOURCE_LIST))
        except LimitError as error:
            return Failed.unparsable(error)
        if tree is None or not tree.file_list.files:
            return Absent()
        if validators.etag == tree.digest:
            return Unchanged()
        # Only a repository names the project. A plain folder is often just called `src` or `old`.
        project = printable(self._root.name.removesuffix(".git")) if self.git else None
        listed = msgspec.structs.replace(tree.file_list, project_name=project or None)
        return await parse_body(name, msgspec.json.encode(listed), parse, Validators(tree.digest))

    def _tree(self, folder: str) -> SourceTree | None:
        """Return the sources of the root folder (""), or of a revision ("NAME/"), if it exists."""
        if folder not in self._trees:
            entries = None
            if not folder and not is_bare_repository(self._root):
                entries = folder_entries(self._root)
            elif folder and self.git and (commit := self.git.commit_of(folder.removesuffix("/"))):
                entries = commit_entries(self.git, commit)
            self._trees[folder] = SourceTree(entries, self._options) if entries else None
        return self._trees[folder]

    def _read_file(self, name: str) -> bytes | None:
        """Read as a web server would: a folder means its index, and `.html` may be left out."""
        path = self._root / name
        if not name or name.endswith("/"):
            paths = [path / "index.html", *sorted(path.glob("index.*htm*"))]
        elif path.suffix:
            paths = [path]
        else:
            paths = [path, path.with_suffix(".html")]
        found = next(filter(Path.is_file, paths), None)
        return read_start(found, self._options.max_body_bytes + 1) if found else None


class _LocalBuildFetcher:
    """The `BuildFetcher` of a local site, which needs no retries and makes no requests."""

    met_denials = False

    def __init__(self, read: Callable[[str], bytes | None], options: Options) -> None:
        """`read` returns a resource by name, or None if it is absent. It may raise `OSError`."""
        self.notes: list[str] = []
        self._read = read
        self._options = options

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        try:
            body = self._read(name)
        except OSError as error:
            return Failed(Fault.DENIED, error.strerror or "it cannot be read")
        if body is None:
            return Absent()
        if len(body) > self._options.max_body_bytes:
            return Failed.too_large(self._options.max_body_mb)
        return await parse_body(name, body, parse)
