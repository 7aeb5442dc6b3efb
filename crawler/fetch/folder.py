"""A local folder as a site: Doxygen's output, a folder of sources, or a Git repository."""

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
    checked,
)
from crawler.fetch.source_tree import SourceTree, commit_entries, folder_entries, read_start
from crawler.model.options import Options
from crawler.model.paths import is_safe_name
from crawler.model.site import Site
from crawler.text import printable

T = TypeVar("T")


class FolderBuild:
    """Serves one build of a local folder. A folder does not go down, and costs no request."""

    met_denials = False

    def __init__(self, read: Callable[[str], bytes | None], options: Options) -> None:
        """`read` gives a resource by its name, or None if there is none. It may raise `OSError`."""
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
        return await checked(name, body, parse)


class FolderFetcher:
    """Reads each resource from disk, afresh every time.

    It makes up one more, `SOURCE_LIST`: at the top, that lists the folder's own sources, and below
    the name of a Git revision, those of that commit.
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
        self._files = FolderBuild(self._read_file, options)
        self._trees: dict[str, SourceTree | None] = {}
        """By the folder of their `SOURCE_LIST`. One run sees one state of each."""

    def close(self) -> None:
        if self.git:
            self.git.close()

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> FolderBuild:
        folder = file_list.removesuffix(SOURCE_LIST)
        if tree := self._trees.get(folder):
            return FolderBuild(lambda name: tree.read(name.removeprefix(folder)), self._options)
        return self._files

    async def folders_in(self, folder: str) -> Folders:
        try:
            names = sorted(path.name for path in (self._root / folder).iterdir() if path.is_dir())
        except OSError:
            return Folders()
        return Folders(tuple(n for n in names if is_safe_name(n) and not n.startswith(".")))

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
        # A plain folder's name is often no more than `src` or `old`.
        project = printable(self._root.name.removesuffix(".git")) if self.git else None
        listed = msgspec.structs.replace(tree.file_list, project_name=project or None)
        return await checked(name, msgspec.json.encode(listed), parse, Validators(tree.digest))

    def _tree(self, folder: str) -> SourceTree | None:
        if folder not in self._trees:
            entries = None
            if not folder and not is_bare_repository(self._root):
                entries = folder_entries(self._root)
            elif folder and self.git and (commit := self.git.commit_of(folder.removesuffix("/"))):
                entries = commit_entries(self.git, commit)
            self._trees[folder] = SourceTree(entries, self._options) if entries else None
        return self._trees[folder]

    def _read_file(self, name: str) -> bytes | None:
        """As a web server would: a folder stands for its index, and `.html` may be left out."""
        path = self._root / name
        if not name or name.endswith("/"):
            paths = [path / "index.html", *sorted(path.glob("index.*htm*"))]
        else:
            paths = [path] if path.suffix else [path, path.with_suffix(".html")]
        found = next(filter(Path.is_file, paths), None)
        return read_start(found, self._options.max_body_bytes + 1) if found else None
