"""Which files came with the project, and which of those are the user's own to edit."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from crawler.upgrading.commands import CompileCommand, absolute, place_of

VENDOR_FOLDER = re.compile(
    r"(?i)(?:3rd|third)[-_]?party|_?deps|extern(?:al)?s?|vendor(?:ed)?|subprojects"
)


class Ownership:
    """Judges by the user's arguments, and by where the sources of each database lie."""

    def __init__(
        self,
        arguments: Sequence[Path],
        commands: Sequence[CompileCommand],
        databases: Mapping[Path, set[Path]],
    ) -> None:
        self._arguments = arguments
        self._commands = commands
        self._databases = databases
        self._is_repository = cache(is_repository)
        self._why_not_own = cache(self._judge_folder)

    def supplies(self, program: Path) -> bool:
        """Whether a program lies in the project or its build folder, and so came with it."""
        return not self._extent.isdisjoint((*program.parents, *program.resolve().parents))

    @cached_property
    def _extent(self) -> set[Path]:
        """Generous, since a folder too many only asks the user for `--compile`."""
        folders = {path if path.is_dir() else path.parent for path in self._arguments}
        folders |= {Path.cwd(), *(command.folder for command in self._commands)}
        for database, files in self._databases.items():
            parents = {file.parent for file in files}
            folders |= {Path(os.path.commonpath([database.parent, each])) for each in parents}
            folders |= parents
        folders = set(map(Path.resolve, folders))
        folders |= {above for f in folders for above in f.parents if self._is_repository(above)}
        home = Path.home().resolve()
        return folders - {home, *home.parents}

    def add_sources(self, unit: Path, included: set[Path]) -> None:
        """A unity build's database names only generated files, which include the real sources."""
        for files in self._databases.values():
            if unit in files:
                files |= included

    def lies_in(self, folder: Path) -> bool:
        """Whether a folder holds the project as a whole, and so is no dependency's."""
        given = (path.resolve() for path in self._arguments)
        files = (place_of(command.file) for command in self._commands)
        return any(path.is_relative_to(folder) for path in given) or all(
            file.is_relative_to(folder) for file in files
        )

    def is_own(self, file: Path) -> bool:
        return self.why_not_own(file) is None

    def why_not_own(self, file: Path) -> str | None:
        """Why a file is not the user's to edit. Links are followed, so none leads an edit out."""
        return self._why_not_own(file.resolve().parent)

    def _judge_folder(self, start: Path) -> str | None:
        named = [
            path.resolve() for path in self._arguments if absolute(path) not in self._databases
        ]
        if start in {path if path.is_dir() else path.parent for path in named}:
            return None
        for folder in (start, *start.parents):
            if _is_build_folder(folder) or folder in self._database_folders:
                return "the file lies in a build folder"
            if folder in named:
                return None
            if VENDOR_FOLDER.fullmatch(folder.name) or _is_submodule(folder):
                if self.lies_in(folder):
                    break
                return "the file belongs to a dependency; if it is yours, give its folder too"
        if self._source_trees.isdisjoint((start, *start.parents)):
            return "the file lies outside your paths; if it is yours, give its folder too"
        return None

    @cached_property
    def _database_folders(self) -> set[Path]:
        """Those that lie apart from most sources, and so are build folders whatever made them."""
        return {
            database.parent.resolve()
            for database, files in self._databases.items()
            if 2 * sum(file.is_relative_to(database.parent) for file in files) <= len(files)
            and not (database.parent / "CMakeLists.txt").exists()
            and not is_repository(database.parent)
        }

    @cached_property
    def _source_trees(self) -> set[Path]:
        """The folders of a database's sources, and the rest of their project if it lies there."""
        trees = set()
        for given, files in self._databases.items():
            database = given.resolve()
            for folder in {file.parent.resolve() for file in files}:
                trees.add(folder)
                for above in (folder, *folder.parents):
                    if above == Path.home():  # Its repository holds settings, and no project.
                        break
                    if self._is_repository(above):
                        trees |= {above} if database.is_relative_to(above) else set()
                        break
                    is_near = above.parent in database.parents[:2] and above.parent != Path.home()
                    if above.name in ("src", "source") and is_near:
                        trees |= {above, above.with_name("include"), above.with_name("inc")}
        return trees


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists()


def _is_submodule(folder: Path) -> bool:
    return is_repository(folder) and any(map(is_repository, set(folder.parents) - {Path.home()}))


def _is_build_folder(folder: Path) -> bool:
    """Whether CMake or Meson builds there, apart from the sources."""
    is_marked = (folder / "CMakeCache.txt").exists() or (folder / "meson-info").exists()
    return is_marked and not (folder / "CMakeLists.txt").exists()
