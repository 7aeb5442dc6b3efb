"""The user's files: which are checked, with which commands, and which may be edited.

`Project` collects the files and their commands from the paths that the user gives. `Ownership`
tells the user's own files from those of a build folder or a dependency.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from wcmatch import glob

from crawler.errors import UsageError
from crawler.files import read_file
from crawler.text import counted
from crawler.upgrading.commands import (
    C_FAMILY_SUFFIXES,
    CompileCommand,
    absolute,
    command_from_environment,
    is_source,
    read_database,
    resolve_parent,
)
from crawler.upgrading.source import Source

VENDOR_FOLDER = re.compile(
    r"(?i)(?:3rd|third)[-_]?party|_?deps|extern(?:al)?s?|vendor(?:ed)?|subprojects"
)
"""The usual names of a folder that holds copies of other projects."""
_DATABASE = "compile_commands.json"
_MAX_FILE_MB = 20
_USUAL_INCLUDE_FOLDERS = (".", "include", "inc", "src", "../include", "../inc")
"""The include path of a file that has no database, relative to each folder that was given."""


class Project:
    """The files, folders and compilation databases that `upgrade` or `supports` was given."""

    def __init__(self, paths: str | Path | Sequence[str | Path], exclude: Sequence[str]) -> None:
        """`exclude` holds patterns in the style of `.gitignore`."""
        if isinstance(paths, str | Path):
            paths = [paths]
        self.arguments = [_database_or_path(Path(path).expanduser()) for path in paths]
        """The paths as the user gave them, but with a folder's database in place of the folder."""
        self.commands: list[CompileCommand] = []
        """A command for each entry of a database, and for each source that has no entry."""
        self.loose_headers: list[CompileCommand] = []
        """A command for each header given without a database. Most are read by some source."""
        self.source = cache(_read_source)
        """Returns a file's text as it was first read, which is the text that `--fix` edits."""
        self.is_excluded = cache(self._is_excluded)
        self._exclude = exclude
        self._missing_files: list[Path] = []
        """The files that a database names, but that are not on disk."""
        self._top_folders: list[Path] = []
        """The folders that the patterns of `exclude` are relative to."""
        self._databases: dict[Path, set[Path]] = {}
        """The files that each database compiles."""

        loose = [file for argument in self.arguments for file in self._add_argument(argument)]
        self._add_loose_files([file for file in dict.fromkeys(loose) if not self.is_excluded(file)])
        self.commands = [
            command
            for command in dict.fromkeys(self.commands)
            if not self.is_excluded(command.file)
        ]
        if not (self.commands or self.loose_headers):
            where = ", ".join(map(str, self.arguments)) or "no path"
            left = " that --exclude leaves" if exclude else ""
            raise UsageError(
                f"There is no C or C++ file{left} in {where}. "
                "Give your source files, their folders, or a compile_commands.json."
            )
        for command in (*self.commands, *self.loose_headers):
            self._require_text(command.file)
        self.ownership = Ownership(self.arguments, self.commands, self._databases)

    def gap_notes(self) -> Iterator[str]:
        """Yield a note if some files cannot be checked because they are not on disk."""
        if missing := self._missing_files:
            yield (
                f"The database names {counted(len(missing), 'file')} not on disk, such as "
                f"{self.display_path(missing[0])}. Generate it again, build the generated sources, "
                "or use --exclude."
            )

    def display_path(self, path: Path) -> str:
        """Return a path for messages, starting from the user's argument that leads to it."""
        for argument, full_path in self._full_paths_of_arguments:
            if path.is_relative_to(full_path):
                return str(argument / path.relative_to(full_path))
        is_absolute = any(argument.is_absolute() for argument in self.arguments)
        return str(path) if is_absolute or path.drive != Path.cwd().drive else os.path.relpath(path)

    @cached_property
    def _full_paths_of_arguments(self) -> list[tuple[Path, Path]]:
        """Each argument with its absolute path, once for each way of following links."""
        ways = absolute, resolve_parent, Path.resolve
        return [(argument, way(argument)) for argument in self.arguments for way in ways]

    def _add_argument(self, argument: Path) -> list[Path]:
        """Add a file, a folder or a database, and return the files that still need a command."""
        path = absolute(argument)
        if not path.exists():
            raise UsageError(f"{argument} does not exist. Give your source files or folders.")
        if path.is_dir():
            self._top_folders.append(path)
            return list(self._walk(path))
        if path.suffix.lower() != ".json":
            self._top_folders.append(path.parent)
            return [path]
        self._add_database(path)
        return []

    def _add_database(self, path: Path) -> None:
        commands = read_database(path)
        present = [command for command in commands if command.file.is_file()]
        if commands and not present:
            raise UsageError(
                f"No file that {path} names is on this disk, such as {commands[0].file}. "
                "Generate it again here, or give the source folders."
            )
        files = {command.file for command in present}
        self._top_folders.append(Path(os.path.commonpath([path.parent, *files])))
        self._databases[path] = files
        self.commands += present
        missing = {command.file for command in commands} - files
        self._missing_files += sorted(file for file in missing if not self.is_excluded(file))

    def _add_loose_files(self, files: list[Path]) -> None:
        """Make a command from the environment for each file that no database compiles."""
        compiled = {command.file for command in self.commands}
        given = [absolute(_folder_or_parent(path)) for path in self.arguments]
        nearby = [absolute(folder / name) for folder in given for name in _USUAL_INCLUDE_FOLDERS]
        flags = [f"-I{folder}" for folder in dict.fromkeys(nearby) if folder.is_dir()]
        is_all_c = {file.suffix for file in files if is_source(file)} == {".c"}
        for file in files:
            if file in compiled:
                continue
            command = command_from_environment(file, flags, is_c=is_all_c or file.suffix == ".c")
            if is_source(file):
                self.commands.append(command)
            else:
                self.loose_headers.append(command)

    def _walk(self, top: Path) -> Iterator[Path]:
        """Yield the C and C++ files below a folder, without hidden files and excluded folders."""

        def refuse(error: OSError) -> None:
            raise UsageError(
                f"Cannot read {error.filename}: {error.strerror}. Leave it out with --exclude."
            ) from error

        for parent, folders, names in os.walk(top, onerror=refuse):
            folders[:] = [
                name
                for name in sorted(folders)
                if not name.startswith(".")
                and name != "CMakeFiles"  # It holds the programs with which CMake tries a compiler.
                and not self.is_excluded(Path(parent, name))
            ]
            for name in sorted(names):
                file = Path(parent, name)
                is_hidden = name.startswith(".")
                if not is_hidden and file.suffix.lower() in C_FAMILY_SUFFIXES and file.is_file():
                    yield file

    def _require_text(self, file: Path) -> None:
        """Raise `UsageError` if a file is too large, or in an encoding that no compiler reads."""
        if file.stat().st_size > _MAX_FILE_MB * 1_000_000:
            raise UsageError(f"{file} is over {_MAX_FILE_MB} MB. Leave it out with --exclude.")
        if "\0" in self.source(resolve_parent(file)).text[:100]:
            raise UsageError(
                f"{file} is binary, UTF-16 or UTF-32, which GCC and Clang cannot read. "
                "Save it as UTF-8, or leave it out with --exclude."
            )

    def _is_excluded(self, path: Path) -> bool:
        """Return whether a pattern of `--exclude` covers a file or a folder.

        As in `.gitignore`, a pattern may start in any folder, and covers all below a match.
        """
        if not self._exclude:
            return False
        tops = (*self._top_folders, *map(Path.resolve, self._top_folders))
        names = [path.relative_to(top) for top in tops if path.is_relative_to(top)]
        names.append(Path(self.display_path(path)))
        patterns = [
            f"{start}{pattern.removeprefix('./').rstrip('/')}{end}"
            for pattern in self._exclude
            for start in ("", "**/")
            for end in ("", "/**")
        ]
        options = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
        relative = [name.as_posix() for name in names if not name.is_absolute()]
        if glob.globfilter(relative, patterns, flags=options):
            return True
        # An absolute path must match from its start, or a folder above the project could match.
        anchored = [pattern for pattern in patterns if not pattern.startswith("**/")]
        return glob.globmatch(path.as_posix(), anchored, flags=options)


class Ownership:
    """Decides which files came with the project, and which of them are the user's own to edit.

    The user's own files are those below a given folder or beside a given file. For a database,
    they are those in and below the folders of its sources, and the rest of their repository if the
    database lies in it. Build folders, vendored dependencies and submodules are left out, unless
    the user names them.
    """

    def __init__(
        self,
        arguments: Sequence[Path],
        commands: Sequence[CompileCommand],
        databases: Mapping[Path, set[Path]],
    ) -> None:
        """`databases` maps the path of each database to the files that it compiles."""
        self._arguments = arguments
        self._commands = commands
        self._databases = databases
        self._is_repository = cache(is_repository)
        self._why_not_own = cache(self._why_folder_is_not_own)

    def is_own(self, file: Path) -> bool:
        return self.why_not_own(file) is None

    def why_not_own(self, file: Path) -> str | None:
        """Return why a file is not the user's to edit, or None if it is.

        Links are followed, so that no link can lead an edit out of the user's folders.
        """
        return self._why_not_own(file.resolve().parent)

    def came_with_project(self, program: Path) -> bool:
        """Return whether a program lies in the project or in its build folder."""
        return not self._project_folders.isdisjoint((*program.parents, *program.resolve().parents))

    def holds_project(self, folder: Path) -> bool:
        """Return whether a folder holds the project as a whole, and so is not a dependency's."""
        if any(path.resolve().is_relative_to(folder) for path in self._arguments):
            return True
        files = (resolve_parent(command.file) for command in self._commands)
        return all(file.is_relative_to(folder) for file in files)

    def add_included_sources(self, compiled: Path, included: set[Path]) -> None:
        """Count the sources that a `compiled` file includes among the files of its database.

        A unity build's database names only generated files, which include the real sources.
        """
        for files in self._databases.values():
            if compiled in files:
                files |= included

    def _why_folder_is_not_own(self, start: Path) -> str | None:
        given = [
            path.resolve() for path in self._arguments if absolute(path) not in self._databases
        ]
        if start in map(_folder_or_parent, given):
            return None
        for folder in (start, *start.parents):
            if _is_build_folder(folder) or folder in self._database_build_folders:
                return "the file lies in a build folder"
            if folder in given:
                return None
            if VENDOR_FOLDER.fullmatch(folder.name) or _is_submodule(folder):
                if self.holds_project(folder):
                    break
                return "the file belongs to a dependency; if it is yours, give its folder too"
        if self._source_trees.isdisjoint((start, *start.parents)):
            return "the file lies outside your paths; if it is yours, give its folder too"
        return None

    @cached_property
    def _project_folders(self) -> set[Path]:
        """Every folder that may belong to the project or its build.

        The set is generous, since a folder too many only makes the user pass `--compile`.
        """
        folders = set(map(_folder_or_parent, self._arguments))
        folders |= {Path.cwd(), *(command.folder for command in self._commands)}
        for database, files in self._databases.items():
            parents = {file.parent for file in files}
            folders |= {Path(os.path.commonpath([database.parent, parent])) for parent in parents}
            folders |= parents
        folders = set(map(Path.resolve, folders))
        ancestors = {above for folder in folders for above in folder.parents}
        folders.update(filter(self._is_repository, ancestors))
        home = Path.home().resolve()
        return folders - {home, *home.parents}

    @cached_property
    def _database_build_folders(self) -> set[Path]:
        """The folders of the databases that lie apart from most of their sources.

        Such a folder is a build folder, whichever tool made it.
        """
        folders = set()
        for database, files in self._databases.items():
            folder = database.parent
            holds_most = 2 * sum(file.is_relative_to(folder) for file in files) > len(files)
            if not (holds_most or (folder / "CMakeLists.txt").exists() or is_repository(folder)):
                folders.add(folder.resolve())
        return folders

    @cached_property
    def _source_trees(self) -> set[Path]:
        """The folders of each database's sources, and the rest of a project that holds it."""
        trees = set()
        for database, files in self._databases.items():
            real_database = database.resolve()
            for folder in {file.parent.resolve() for file in files}:
                trees.add(folder)
                trees.update(self._trees_around(folder, real_database))
        return trees

    def _trees_around(self, source_folder: Path, database: Path) -> Iterator[Path]:
        """Yield a source folder's `src`, `include` and repository, if the database is near them."""
        for above in (source_folder, *source_folder.parents):
            if above == Path.home():  # A repository there holds settings, and no project.
                return
            if self._is_repository(above):
                if database.is_relative_to(above):
                    yield above
                return
            is_near = above.parent in database.parents[:2] and above.parent != Path.home()
            if above.name in ("src", "source") and is_near:
                yield from (above, above.with_name("include"), above.with_name("inc"))


def is_repository(folder: Path) -> bool:
    """Return whether a folder is the top of a Git work tree."""
    return (folder / ".git").exists()


def _is_submodule(folder: Path) -> bool:
    return is_repository(folder) and any(map(is_repository, set(folder.parents) - {Path.home()}))


def _is_build_folder(folder: Path) -> bool:
    """Return whether CMake or Meson builds in a folder, apart from the sources."""
    is_marked = (folder / "CMakeCache.txt").exists() or (folder / "meson-info").exists()
    return is_marked and not (folder / "CMakeLists.txt").exists()


def _database_or_path(path: Path) -> Path:
    """Return the compilation database in a folder if it has one, or else the path itself."""
    database = path / _DATABASE
    return database if os.path.isfile(database) else path  # noqa: PTH113


def _folder_or_parent(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _read_source(file: Path) -> Source:
    return Source.from_bytes(read_file(file))
