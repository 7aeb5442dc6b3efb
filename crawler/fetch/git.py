"""Reads a local Git repository with `git` itself. Nothing is checked out, written or fetched."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.errors import SiteError
from crawler.text import printable

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_CHUNK_BYTES = 1 << 16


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
        self._objects: subprocess.Popen[bytes] | None = None
        """The one `git cat-file` that reads all files."""

    def close(self) -> None:
        if self._objects:
            self._objects.kill()
            self._objects.communicate()
            self._objects = None

    def tags(self) -> list[str]:
        listed = self._output("for-each-ref", "--format=%(refname:strip=2)", "refs/tags")
        return os.fsdecode(listed).splitlines()

    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository").strip() == b"true"

    def commit_of(self, revision: str) -> str | None:
        """The id of the commit that a tag, a branch or any other revision names."""
        words = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        return self._output(*words, may_be_false=True).decode().strip() or None

    def tree(self, commit: str) -> Iterator[GitEntry]:
        """All that a commit holds. The caller may stop early, and so spare a large listing."""
        with self._start("ls-tree", "-r", "-z", commit) as process:
            assert process.stdout
            rest = b""
            try:
                while chunk := process.stdout.read(_CHUNK_BYTES):
                    *rows, rest = (rest + chunk).split(b"\0")
                    for row in rows:
                        facts, _, path = os.fsdecode(row).partition("\t")
                        mode, _, object_id = facts.split()
                        yield GitEntry(path, mode, object_id)
                self._finish(process)
            finally:
                process.kill()

    def read(self, object_id: str, limit: int) -> bytes:
        """A file's first `limit` bytes. Raises `OSError` if the clone does not have it."""
        if self._objects is None:
            self._objects = self._start("cat-file", "--batch", errors=subprocess.DEVNULL)
        requests, answers = self._objects.stdin, self._objects.stdout
        assert requests and answers
        os.write(requests.fileno(), f"{object_id}\n".encode())
        header = answers.readline().split()
        if len(header) != 3:
            if not header:  # Some versions of Git exit when they may not fetch an object.
                self.close()
            raise OSError(0, "this clone does not have it; clone again without --filter")
        size = int(header[2])
        content = answers.read(min(size, limit))
        left = size - len(content) + 1  # A line feed follows each object.
        while left and (skipped := answers.read(min(left, _CHUNK_BYTES))):
            left -= len(skipped)
        if left:
            self.close()
            raise OSError(0, "Git could not read it; run git fsck")
        return content

    def ignored(self) -> set[str]:
        """The ignored files and folders below `folder`. None are if it is ignored itself."""
        if not is_checkout(self.folder) and self._output("check-ignore", ".", may_be_false=True):
            return set()
        flags = "--others", "--ignored", "--exclude-standard", "--directory"
        listed = os.fsdecode(self._output("ls-files", "-z", *flags))
        return {path.removesuffix("/") for path in listed.split("\0")}

    def kept_elsewhere(self) -> set[str]:
        """The submodules below `folder`, and the files that a sparse checkout leaves out."""
        rows = os.fsdecode(self._output("ls-files", "-z", "-t", "--stage")).split("\0")
        return {
            row.partition("\t")[2] for row in rows if row[:1] == "S" or SUBMODULE_MODE in row[:8]
        }

    def _output(self, *words: str, may_be_false: bool = False) -> bytes:
        """With `may_be_false`, the exit code 1 is an answer: it gives no output."""
        with self._start(*words) as process:
            return self._finish(process, may_be_false)

    def _finish(self, process: "subprocess.Popen[bytes]", may_be_false: bool = False) -> bytes:
        output, errors = process.communicate()
        if process.returncode and not (may_be_false and process.returncode == 1):
            said = printable(" ".join(errors.decode(errors="replace").split()))
            advice = " Clone it again without --filter." * ("promisor" in said)
            raise SiteError(f"Git cannot read {self.folder}. It says: {said}{advice}")
        return output

    def _start(self, *words: str, errors: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                # A repository's `core.fsmonitor` names a program, which `ls-files` would run.
                ["git", "-C", self.folder, "-c", "core.fsmonitor=", *words],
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
    """Ours, without the variables by which a Git hook points at its own repository."""
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
    kept = {name: value for name, value in os.environ.items() if name not in own}
    # A partial clone would fetch what it lacks. Allowing no protocol stops that in older versions.
    return kept | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
