"""Which compiler a command names, and where it looks for headers."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crawler.errors import UsageError
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.compiler.processes import compiler_environment
from crawler.upgrading.project.paths import absolute

_SEARCH_LIST = re.compile(r"(?s)#include <\.\.\.> search starts here:\n(.*)\nEnd of search list")
_PROBE_SECONDS = 30


@dataclass(frozen=True)
class Toolchain:
    """A GCC or Clang."""

    program: str
    is_clang: bool
    folders: tuple[Path, ...]
    """Its default include folders."""
    identity: str
    """Changes when the compiler does."""


def find_toolchain(
    program: str, language: str, target: tuple[str, ...], folder: Path
) -> Toolchain | None:
    """Asks the program what it is. None if it is neither GCC nor Clang."""
    try:
        said = subprocess.run(
            [program, *target, "-E", "-v", "-x", language, "-"],
            input=b"",
            capture_output=True,
            cwd=folder,
            env=compiler_environment(),
            timeout=_PROBE_SECONDS,
        ).stderr.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"Cannot run the compiler {program}: {error}. Check it.") from error
    kind = re.search(r"(gcc|clang) version", said)
    if not kind:
        return None
    listed = _SEARCH_LIST.search(said.replace("\r", ""))
    lines = listed[1].splitlines() if listed else []
    cpath = cpath_folders(folder)
    folders = (absolute(folder / line.strip()) for line in lines)
    status = Path(program).stat()
    identity = f"{program} {status.st_size} {status.st_mtime_ns} {said}"
    return Toolchain(
        program, kind[1] == "clang", tuple(each for each in folders if each not in cpath), identity
    )


def cpath_folders(folder: Path) -> list[Path]:
    """The compiler lists them among its default folders, but they count as `-I`."""
    names = os.environ.get("CPATH", "").split(os.pathsep)
    return [absolute(folder / name) for name in names if name]


class IncludePath:
    """Finds a header on disk as one command does."""

    def __init__(
        self,
        quoted: tuple[Path, ...],
        searched: tuple[Path, ...],
        system: tuple[Path, ...],
        default: tuple[Path, ...],
    ) -> None:
        self.quoted = quoted
        # A folder that is also a system folder is searched only as that.
        self.plain = tuple(each for each in searched if each not in (*system, *default))
        self._system = tuple(each for each in system if each not in default)
        self._default = default
        self.folders = frozenset([*quoted, *searched, *system, *default])
        self.find = cache(self._find)
        self.is_system = cache(self._is_system)

    def _find(self, spelled: str, is_quoted: bool = False) -> Path | None:
        """The platform's own headers are left alone: none of them includes a library."""
        default = () if is_platform_header(spelled) else self._default
        folders = (*self.quoted * is_quoted, *self.plain, *self._system, *default)
        return next(filter(None, (file_under(folder, spelled) for folder in folders)), None)

    def _is_system(self, file: Path) -> bool:
        """Whether the compiler spares a file its warnings."""
        return self._folder_of(file) in (*self._system, *self._default)

    def spelling_of(self, file: Path) -> str:
        return file.relative_to(self._folder_of(file) or file.parent).as_posix()

    def _folder_of(self, file: Path) -> Path | None:
        return next((parent for parent in file.parents if parent in self.folders), None)


def file_under(folder: Path, spelled: str) -> Path | None:
    path = os.path.join(folder, spelled)  # noqa: PTH118
    if not os.path.isfile(path):  # noqa: PTH113 (Path raises on long names)
        return None
    # After a linked folder, `..` does not lead back to where the link is.
    plain = Path(os.path.normpath(path))
    return plain if ".." not in spelled or _is_same(plain, path) else Path(path).resolve()


def _is_same(one: Path, other: str) -> bool:
    return one.is_file() and one.samefile(other)
