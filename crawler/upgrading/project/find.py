"""The files that the user's arguments name."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wcmatch import glob

from crawler.errors import UsageError
from crawler.upgrading.project.compile_commands import CompileCommand, read_compile_commands
from crawler.upgrading.project.paths import absolute, common_folders, relative_if_possible

_SOURCES = ".c .c++ .cc .cp .cpp .cppm .cu .cxx .ino .ixx .m .mm"
_HEADERS = ".cuh .h .h++ .hh .hpp .hxx .icc .inc .inl .ipp .tcc .tpp .txx"
SOURCE_SUFFIXES = frozenset(_SOURCES.split())
_SUFFIXES = SOURCE_SUFFIXES.union(_HEADERS.split())


@dataclass
class Selection:
    """The files to check, by absolute path."""

    arguments: Sequence[Path]
    exclude: Sequence[str]
    files: dict[Path, list[CompileCommand]] = field(default_factory=dict)
    """Each with its commands, if a database names it."""
    homes: list[Path] = field(default_factory=list)
    """The folders of the arguments. That of a database holds all of its files."""
    databases: dict[Path, list[Path]] = field(default_factory=dict)
    """The sources of each compilation database."""
    missing: list[Path] = field(default_factory=list)
    """Named by a database, but not on disk."""

    def shown(self, path: Path) -> str:
        """The path as the user's argument leads to it."""
        for argument in self.arguments:
            if path.is_relative_to(home := absolute(argument)):
                return str(argument / path.relative_to(home))
        if any(argument.is_absolute() for argument in self.arguments):
            return str(path)
        return relative_if_possible(path, Path.cwd())

    def is_excluded(self, path: Path) -> bool:
        """As in `.gitignore`, a pattern may start in any folder, and covers all below a match."""
        if not self.exclude:
            return False
        below = [path.relative_to(home) for home in self.homes if path.is_relative_to(home)]
        names = [Path(self.shown(path)), *below]
        patterns = [
            f"{start}{pattern.removeprefix('./').rstrip('/')}{end}"
            for pattern in self.exclude
            for start in ("", "**/")
            for end in ("", "/**")
        ]
        # The folders above an absolute argument are not the user's to match by chance.
        relative = [name.as_posix() for name in names if not name.is_absolute()]
        whole = [pattern for pattern in patterns if not pattern.startswith("**/")]
        options = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
        return bool(glob.globfilter(relative, patterns, flags=options)) or glob.globmatch(
            path.as_posix(), whole, flags=options
        )

    def is_hidden(self, path: Path) -> bool:
        """Whether it lies in a hidden folder below each argument that holds it."""
        below = [path.relative_to(home) for home in self.homes if path.is_relative_to(home)]
        hidden = [any(part.startswith(".") for part in each.parts[:-1]) for each in below]
        return bool(hidden) and all(hidden)


def select(paths: Sequence[str | Path], exclude: Sequence[str] = ()) -> Selection:
    selection = Selection([Path(path).expanduser() for path in paths], exclude)
    for argument in selection.arguments:
        path = absolute(argument)
        if path.is_dir():
            selection.homes.append(path)
            found: dict[Path, list[CompileCommand]] = {file: [] for file in _walk(path, selection)}
        elif not path.exists():
            raise UsageError(f"{argument} does not exist. Give your source files or folders.")
        elif path.suffix.lower() == ".json":
            found = _compiled(path, selection)
        else:
            selection.homes.append(path.parent)
            found = {path: []}
        for file, commands in found.items():
            if not selection.is_excluded(file):
                selection.files.setdefault(file, []).extend(commands)
    if not selection.files:
        where = ", ".join(map(str, selection.arguments)) or "no path"
        left_out = " that --exclude leaves" if exclude else ""
        raise UsageError(
            f"There is no C or C++ file{left_out} in {where}. "
            "Give your source files, their folders, or a compile_commands.json."
        )
    return selection


def _walk(top: Path, selection: Selection) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(
            f"Cannot read {error.filename}: {error.strerror}. Leave it out with --exclude."
        ) from error

    for parent, folders, names in os.walk(top, onerror=refuse):
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".")
            and name != "CMakeFiles"  # It holds the programs with which CMake tries the compiler.
            and not selection.is_excluded(Path(parent, name))
        ]
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in _SUFFIXES and file.is_file())


def _compiled(database: Path, selection: Selection) -> dict[Path, list[CompileCommand]]:
    commands: dict[Path, list[CompileCommand]] = {}
    for command in read_compile_commands(database):
        if command.file.suffix.lower() in _SUFFIXES:
            commands.setdefault(command.file, []).append(command)
    present = [path for path in commands if path.is_file()]
    if commands and not present:
        raise UsageError(
            f"No file that {database} names is on this disk, such as {next(iter(commands))}. "
            "Generate it again here, or give the source folders."
        )
    selection.missing += sorted(commands.keys() - set(present))
    selection.databases[database] = present
    selection.homes += common_folders([database.parent, *(path.parent for path in present)])
    return {path: commands[path] for path in present if not selection.is_hidden(path)}
