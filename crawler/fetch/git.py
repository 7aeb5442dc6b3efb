"""Reads a local Git repository with `git` itself. Nothing is checked out, written or fetched."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.errors import SiteError
from crawler.text import printable

# The modes by which a Git tree marks a symbolic link and a submodule.
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_CHUNK_BYTES = 1 << 16
_HOOK_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)
"""If doxycrawl runs in a Git hook, these would point Git at the hook's repository instead."""


class GitEntry(NamedTuple):
    """A file, a symbolic link or a submodule of a commit."""

    path: str
    mode: str
    object_id: str


def is_checkout(folder: Path) -> bool:
    """Whether a folder is the top of a work tree. In a submodule, `.git` is a file."""
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")  # noqa: PTH113


def is_bare_repository(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))  # noqa: PTH110


class Git:
    """The repository that holds `folder`. Each method raises `SiteError` if `git` fails."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._cat_file: subprocess.Popen[bytes] | None = None
        """The `git cat-file --batch` process that reads all files. It starts on first use."""

    def close(self) -> None:
        if self._cat_file:
            self._cat_file.kill()
            self._cat_file.communicate()
            self._cat_file = None

    def tags(self) -> list[str]:
        listed = self._output("for-each-ref", "--format=%(refname:strip=2)", "refs/tags")
        return os.fsdecode(listed).splitlines()

    def is_shallow(self) -> bool:
        """Whether this is a shallow clone, which may lack tags."""
        return self._output("rev-parse", "--is-shallow-repository").strip() == b"true"

    def commit_of(self, revision: str) -> str | None:
        """Return the id of the commit that a tag, branch or other revision names, or None."""
        command = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        return self._output(*command, may_exit_1=True).decode().strip() or None

    def tree(self, commit: str) -> Iterator[GitEntry]:
        """Yield every entry of a commit. The list is streamed, so the caller may stop early."""
        with self._start("ls-tree", "-r", "-z", commit) as process:
            assert process.stdout
            rest = b""
            try:
                while chunk := process.stdout.read(_CHUNK_BYTES):
                    *rows, rest = (rest + chunk).split(b"\0")
                    for row in rows:
                        metadata, _, path = os.fsdecode(row).partition("\t")
                        mode, _, object_id = metadata.split()
                        yield GitEntry(path, mode, object_id)
                self._finish(process)
            finally:
                process.kill()

    def read(self, object_id: str, limit: int) -> bytes:
        """Return a file's first `limit` bytes. Raises `OSError` if a partial clone lacks it."""
        if self._cat_file is None:
            self._cat_file = self._start("cat-file", "--batch", errors=subprocess.DEVNULL)
        requests, answers = self._cat_file.stdin, self._cat_file.stdout
        assert requests and answers
        os.write(requests.fileno(), f"{object_id}\n".encode())
        header = answers.readline().split()  # "ID TYPE SIZE", or "ID missing"
        if len(header) != 3:
            if not header:  # Some versions of Git exit when they may not fetch an object.
                self.close()
            raise OSError(0, "this clone does not have it; clone again without --filter")
        size = int(header[2])
        content = answers.read(min(size, limit))
        remaining = size - len(content) + 1  # A line feed follows each object.
        while remaining and (skipped := answers.read(min(remaining, _CHUNK_BYTES))):
            remaining -= len(skipped)
        if remaining:
            self.close()
            raise OSError(0, "Git could not read it; run git fsck")
        return content

    def ignored(self) -> set[str]:
        """Return the paths below `folder` that Git ignores, or none if it ignores `folder` too."""
        if not is_checkout(self.folder) and self._output("check-ignore", ".", may_exit_1=True):
            return set()
        flags = "--others", "--ignored", "--exclude-standard", "--directory"
        listed = os.fsdecode(self._output("ls-files", "-z", *flags))
        return {path.removesuffix("/") for path in listed.split("\0")}

    def submodules_and_sparse_files(self) -> set[str]:
        """Return the submodules below `folder`, and the files that a sparse checkout leaves out."""
        paths = set()
        for row in os.fsdecode(self._output("ls-files", "-z", "-t", "--stage")).split("\0"):
            # A row is "TAG MODE ID STAGE\tPATH". The tag S marks a file that is not checked out.
            metadata, _, path = row.partition("\t")
            tag, _, rest = metadata.partition(" ")
            if tag == "S" or rest.startswith(SUBMODULE_MODE):
                paths.add(path)
        return paths

    def _output(self, *arguments: str, may_exit_1: bool = False) -> bytes:
        """Run Git and return its output. With `may_exit_1`, that code means "no", not failure."""
        with self._start(*arguments) as process:
            return self._finish(process, may_exit_1)

    def _finish(self, process: "subprocess.Popen[bytes]", may_exit_1: bool = False) -> bytes:
        output, errors = process.communicate()
        if process.returncode and not (may_exit_1 and process.returncode == 1):
            message = printable(" ".join(errors.decode(errors="replace").split()))
            advice = " Clone it again without --filter." if "promisor" in message else ""
            raise SiteError(f"Git cannot read {self.folder}. It says: {message}{advice}")
        return output

    def _start(self, *arguments: str, errors: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                # A repository's `core.fsmonitor` names a program, which `ls-files` would run.
                ["git", "-C", self.folder, "-c", "core.fsmonitor=", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=_environment(),
            )
        except OSError as error:
            raise SiteError(
                f"{self.folder} is kept in Git, and reading it takes the program git "
                f"({error.strerror}). Install Git, or give a copy of the sources without .git."
            ) from error


def _environment() -> dict[str, str]:
    """Return the environment in which to run Git."""
    kept = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # A partial clone would fetch what it lacks. Allowing no protocol stops that in older versions.
    return kept | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
