"""The user's files: which are checked, with which commands, and which may be edited."""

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
    from_environment,
    is_source,
    place_of,
    read_database,
)
from crawler.upgrading.source import Source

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


MAX_FILE_MB = 20
_DATABASE = "compile_commands.json"


class Project:
    """What `upgrade` or `supports` was given: files, folders and compilation databases."""

    def __init__(self, paths: str | Path | Sequence[str | Path], exclude: Sequence[str]) -> None:
        typed = [paths] if isinstance(paths, str | Path) else paths
        given = (Path(path).expanduser() for path in typed)
        self.arguments = [p / _DATABASE if os.path.isfile(p / _DATABASE) else p for p in given]  # noqa: PTH113
        self.commands: list[CompileCommand] = []
        """One for each entry of a database, and for each other source."""
        self.loose_headers: list[CompileCommand] = []
        """One for each header that was given without a database. Most are read by some source."""
        self.missing: list[Path] = []
        """Named by a database, but not on disk."""
        self.source = cache(self._read)
        """Each file as it was first read, which is what `--fix` edits."""
        self._exclude = exclude
        self._homes: list[Path] = []
        self._databases: dict[Path, set[Path]] = {}
        self.is_excluded = cache(self._is_excluded)
        loose = [file for argument in self.arguments for file in self._add(argument)]
        self._add_loose([file for file in dict.fromkeys(loose) if not self.is_excluded(file)])
        self.commands = [c for c in dict.fromkeys(self.commands) if not self.is_excluded(c.file)]
        if not (self.commands or self.loose_headers):
            where = ", ".join(map(str, self.arguments)) or "no path"
            raise UsageError(
                f"There is no C or C++ file{' that --exclude leaves' * bool(exclude)} in {where}. "
                "Give your source files, their folders, or a compile_commands.json."
            )
        for command in (*self.commands, *self.loose_headers):
            self._require_text(command.file)
        self.ownership = Ownership(self.arguments, self.commands, self._databases)

    def _add(self, argument: Path) -> list[Path]:
        """Returns the files that come without a command."""
        path = absolute(argument)
        if not path.exists():
            raise UsageError(f"{argument} does not exist. Give your source files or folders.")
        if path.is_dir():
            self._homes.append(path)
            return list(self._walk(path))
        if path.suffix.lower() != ".json":
            self._homes.append(path.parent)
            return [path]
        commands = read_database(path)
        present = [command for command in commands if command.file.is_file()]
        if commands and not present:
            raise UsageError(
                f"No file that {path} names is on this disk, such as {commands[0].file}. "
                "Generate it again here, or give the source folders."
            )
        files = {command.file for command in present}
        self._homes.append(Path(os.path.commonpath([path.parent, *files])))
        self._databases[path] = files
        self.commands += present
        gone = {command.file for command in commands} - files
        self.missing += sorted(file for file in gone if not self.is_excluded(file))
        return []

    def _add_loose(self, files: list[Path]) -> None:
        """Without a database, the include path is the given folders and the usual ones nearby."""
        compiled = {command.file for command in self.commands}
        homes = [absolute(path if path.is_dir() else path.parent) for path in self.arguments]
        names = ".", "include", "inc", "src", "../include", "../inc"
        nearby = dict.fromkeys(absolute(home / name) for home in homes for name in names)
        flags = [f"-I{folder}" for folder in nearby if folder.is_dir()]
        is_c = {file.suffix for file in files if is_source(file)} == {".c"}
        for file in files:
            if file not in compiled:
                command = from_environment(file, flags, is_c=is_c or file.suffix == ".c")
                (self.commands if is_source(file) else self.loose_headers).append(command)

    def _walk(self, top: Path) -> Iterator[Path]:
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
                if name[0] != "." and file.suffix.lower() in C_FAMILY_SUFFIXES and file.is_file():
                    yield file

    def _require_text(self, file: Path) -> None:
        if file.stat().st_size > MAX_FILE_MB * 1_000_000:
            raise UsageError(f"{file} is over {MAX_FILE_MB} MB. Leave it out with --exclude.")
        if "\0" in self.source(place_of(file)).text[:100]:
            raise UsageError(
                f"{file} is binary, UTF-16 or UTF-32, which GCC and Clang cannot read. "
                "Save it as UTF-8, or leave it out with --exclude."
            )

    @staticmethod
    def _read(file: Path) -> Source:
        return Source.of(read_file(file))

    def gaps(self) -> Iterator[str]:
        if self.missing:
            yield (
                f"The database names {counted(len(self.missing), 'file')} not on disk, such as "
                f"{self.shown(self.missing[0])}. Generate it again, build the generated sources, "
                "or use --exclude."
            )

    def shown(self, path: Path) -> str:
        """The path as the user's argument leads to it."""
        for argument, home in self._arguments_and_places:
            if path.is_relative_to(home):
                return str(argument / path.relative_to(home))
        is_absolute = any(argument.is_absolute() for argument in self.arguments)
        return str(path) if is_absolute or path.drive != Path.cwd().drive else os.path.relpath(path)

    @cached_property
    def _arguments_and_places(self) -> list[tuple[Path, Path]]:
        ways = absolute, place_of, Path.resolve
        return [(argument, way(argument)) for argument in self.arguments for way in ways]

    def _is_excluded(self, path: Path) -> bool:
        """As in `.gitignore`, a pattern may start in any folder, and covers all below a match."""
        if not self._exclude:
            return False
        homes = (*self._homes, *map(Path.resolve, self._homes))
        below = [path.relative_to(home) for home in homes if path.is_relative_to(home)]
        patterns = [
            f"{start}{pattern.removeprefix('./').rstrip('/')}{end}"
            for pattern in self._exclude
            for start in ("", "**/")
            for end in ("", "/**")
        ]
        # The folders above an absolute argument are not the user's to match by chance.
        relative = [p.as_posix() for p in (Path(self.shown(path)), *below) if not p.is_absolute()]
        whole = [pattern for pattern in patterns if not pattern.startswith("**/")]
        options = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
        return bool(glob.globfilter(relative, patterns, flags=options)) or glob.globmatch(
            path.as_posix(), whole, flags=options
        )
