"""Finds the library's installed copy among the files that the compiler has read.

A file is recognized by having the name and the content of a listed header. Each such match maps
one of the site's folders to a folder on disk, and the map then gives the other installed headers.
"""

import asyncio
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crawler.model.external_headers import is_platform_header
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, folder_prefix
from crawler.upgrading.commands import is_source, resolve_parent
from crawler.upgrading.project import VENDOR_FOLDER, Project, is_repository
from crawler.upgrading.release import IncludeRoot, Release


class Match(NamedTuple):
    """A file on disk that is some release of a listed header."""

    file: Path
    path: str
    """The header's listed path."""
    spelled: str
    """The file's path below the include folder that holds it, or else its name."""


class InstalledCopy:
    """A map from the listed folders of one release to folders on disk.

    The map covers an added prefix, a flat install and a vendored copy alike. It grows with each
    call of `locate`.
    """

    def __init__(self, project: Project, release: Release, searched: Iterable[Path]) -> None:
        """`searched` holds the include folders of all the user's commands."""
        self.release = release
        self.matches: list[Match] = []
        """The files that were read, and were recognized as listed headers."""
        self.folders: dict[tuple[str, Path], Match] = {}
        """Each pair of a listed folder and its folder on disk, with the match that shows it."""
        self.headers: dict[Path, str] = {}
        """The listed path of each installed header below the mapped folders."""
        self.include_folders: set[Path] = set()
        """The folders on disk that the library's headers are spelled from."""
        self.fallback_roots: dict[IncludeRoot, str] = {}
        """The include folders of the rebuilt headers that serve where no copy is installed.

        Each has the listed path of a header that the user's code includes from it.
        """
        self.fallback_count = 0
        """How many of the user's includes are found in the `fallback_roots`."""
        self._project = project
        self._searched = frozenset(searched)
        self._examined: set[Path] = set()
        self._library_folders: set[Path] = set()
        """The folders that hold nothing but the library."""
        self._library_prefixes: tuple[str, ...] = ()
        """How the spellings of the headers in the library's folders begin, such as `lib/`."""
        self._checkouts: set[Path] = set()
        """The folders that hold the library's sources too, or its build."""
        self._unrecognized: set[Path] = set()
        """The files that lie where a public header should, but do not resemble its listing."""
        self._flattened_folders: set[Path] = set()
        """The folders into which the headers of several listed folders are installed."""
        self._listed_stems = {PurePosixPath(path).stem for path in release.paths}
        self._lock = asyncio.Lock()

    async def locate(self, files: Iterable[Path]) -> None:
        """Map the folder of each file that has the name and the content of a listed header."""
        async with self._lock:
            new_files = sorted({*files} - self._examined - self.headers.keys())
            self._examined.update(new_files)
            candidates = [match for file in new_files for match in self._candidates_for(file)]
            await self.release.read(match.path for match in candidates)
            best: dict[Path, Match] = {}
            for match in sorted(filter(self._is_copy, candidates), key=self._closeness):
                best[match.file] = match
            matches = [
                match for match in best.values() if not self._is_bundled(match, best.values())
            ]
            self.matches += matches
            for match in matches:
                self._map_folder(match)
            if matches:
                await self._find_headers()

    async def add_fallback(self, spelled: str) -> None:
        """Let the rebuilt headers serve an include of the user's that no installed copy serves."""
        if not (found := await self.release.look_up(spelled)):
            return
        path, root = found
        # A copy in a folder of sources, given without a database, is on no include path.
        spellings = {root.spelling_of(match.path) for match in self.folders.values()}
        is_on_include_path = any(
            (folder / spelling).is_file() for folder in self._searched for spelling in spellings
        )
        if not self.folders or (path in self.release.public and not is_on_include_path):
            await self.release.read_folder_of(path)
            self.fallback_roots.setdefault(root, path)
            self.fallback_count += 1

    def spelling_of(self, file: Path) -> str:
        """Return a file's path below the nearest include folder, or else its name."""
        folder = next((above for above in file.parents if above in self._searched), file.parent)
        return file.relative_to(folder).as_posix()

    def file_for(self, relative: str, folder: Path) -> Path:
        """Return where a header is installed, or would be.

        `folder` is a mapped folder on disk, and `relative` is the header's path below the listed
        folder that maps to it.
        """
        subfolder = folder_prefix(relative)
        if folder in self._flattened_folders and not os.path.isdir(folder / subfolder):  # noqa: PTH112
            relative = relative.rpartition("/")[2]
        return resolve_parent(folder / relative)

    def is_in_library_folder(self, file: Path) -> bool:
        """Return whether a file lies in a folder that holds nothing but the library."""
        return not self._library_folders.isdisjoint(file.parents)

    def contains(self, file: Path) -> bool:
        """Return whether a file is a header or source of the library, which an upgrade replaces."""
        if file in self.headers or not self._checkouts.isdisjoint(file.parents):
            return True
        if not self.is_in_library_folder(file):
            return False
        if not is_source(file):
            return True
        return file.stem in self._listed_stems or not self._project.ownership.is_own(file)

    def is_unlisted(self, file: Path, release: Release) -> bool:
        """Return whether a file that was read from disk, and not from `release`, is the library's.

        A generated header, such as `<lib/config.h>`, may lie far from the other headers.
        """
        is_own = self._project.ownership.is_own
        if self.contains(file) or (file in self._unrecognized and not is_own(file)):
            return True
        spelled = self.spelling_of(file)
        if spelled in release.unlisted or folder_prefix(spelled).startswith(self._library_prefixes):
            return not is_own(file) and not release.find(spelled)
        return False

    def matches_listing(self, file: Path, path: str) -> bool:
        """Return whether a file has the same code as the listing of `path`, or there is none."""
        listed = self.release.sources.get(path)
        return listed is None or listed.compact_code == self._project.source(file).compact_code

    def _candidates_for(self, file: Path) -> list[Match]:
        """Return a match for each listed header with a file's name, except tests and examples."""
        paths = self.release.paths.ending_in(file.name)
        if not paths:
            return []
        spelled = self.spelling_of(file)
        if is_platform_header(spelled):
            return []
        matches = (Match(file, path, spelled) for path in paths)
        return [match for match in matches if not self.release.is_example(_listed_root(match))]

    def _is_copy(self, match: Match) -> bool:
        """Return whether a candidate is the listed header, perhaps from another release."""
        file, listed = match.file, self.release.sources.get(match.path)
        has_same_folder = _common_tail_length(file.as_posix(), match.path) > 1
        if listed is None or not listed.words:  # Only the path can tell.
            return has_same_folder and self.matches_listing(file, match.path)
        if self.matches_listing(file, match.path):
            return True
        # The user's edited copy of a configuration header hides the library's, and must stay.
        hides_another = sum((folder / match.spelled).is_file() for folder in self._searched) > 1
        if hides_another and self._project.ownership.is_own(file):
            return False
        # Many libraries have a similar `Assert.h`, so a changed header needs more evidence: the
        # listed folder's name, or most of the listed folder's other headers beside it.
        folder = folder_prefix(match.path)
        names = [path.removeprefix(folder) for path in self.release.headers_below(folder)]
        are_present = [(file.parent / name).is_file() for name in names if "/" not in name]
        is_in_place = has_same_folder or 2 * sum(are_present) > len(are_present)
        return is_in_place and listed.resembles(self._project.source(file))

    def _closeness(self, match: Match) -> tuple[bool, int, bool]:
        """Return a sort key that is greatest for the best of one file's matches."""
        shared = _common_tail_length(match.file.as_posix(), match.path)
        return self.matches_listing(match.file, match.path), shared, "include/" in match.path

    def _is_bundled(self, match: Match, others: Iterable[Match]) -> bool:
        """Return whether a match is with another library that the site happens to bundle.

        A site's `third_party/fmt` is not the user's fmt, unless that lies in the library's tree.
        """
        if not self.release.is_auxiliary(_listed_root(match)):
            return False
        library_trees = (
            _tree_of(other)
            for other in (*self.matches, *others)
            if not self.release.is_auxiliary(_listed_root(other))
        )
        return _tree_of(match) not in library_trees

    def _map_folder(self, match: Match) -> None:
        """Record that the listed folder of a match is installed in the folder of its file."""
        folder, installed = folder_prefix(match.path), match.file.parent
        above, same_name, _ = f"/{folder}".rpartition(f"/{installed.name}/")
        if same_name and "/" in match.spelled and not f"/{folder}".endswith(same_name):
            # The sources have `lib/audio/track.h`, and the install has `lib/track.h`.
            folder = (above + same_name).removeprefix("/")
            self._flattened_folders.add(installed)
        if (folder, installed) not in self.folders:
            self.folders[folder, installed] = match
            self._find_library_folder(match)
            self._find_checkout(match)

    def _find_library_folder(self, match: Match) -> None:
        """Record the highest folder of a header's spelling that holds nothing but the library.

        The highest is wanted because `Eigen/Core` lies above `Eigen/src/Core/Matrix.h`. Within the
        user's own tree, only a folder that the listed path has too can be the library's.
        """
        ownership = self._project.ownership
        shared = _common_tail_length(match.file.as_posix(), match.path)
        spelled_folders = match.file.parents[: match.spelled.count("/")]
        candidates = [
            folder
            for depth, folder in enumerate(spelled_folders)
            if depth < max(shared - 1, 1) or not ownership.is_own(folder / match.file.name)
        ]
        for folder in reversed(candidates or [match.file.parent]):
            if self._is_mostly_listed(folder) and not ownership.holds_project(folder):
                self._library_folders.add(folder)
                if spelled_folders and folder == spelled_folders[-1]:
                    self._library_prefixes += (f"{folder.name}/",)
                return

    def _find_checkout(self, match: Match) -> None:
        """Record a header's include folder, and the checkout of the library that holds it, if any.

        `dep/include/lib/a.h` is a header of the checkout `dep`, which has the sources too.
        """
        nearby = match.file.parents[: _common_tail_length(match.file.as_posix(), match.path) + 1]
        named_include = (folder for folder in nearby if folder.name.lower() in INCLUDE_FOLDERS)
        top = next(named_include, match.file.parents[match.spelled.count("/")])
        self.include_folders.add(top)
        checkout = top
        while checkout.name.lower() in (*INCLUDE_FOLDERS, *SOURCE_FOLDERS):
            checkout = checkout.parent
        if is_repository(checkout) or VENDOR_FOLDER.fullmatch(checkout.parent.name):
            is_checkout = self.is_in_library_folder(match.file) and self._is_mostly_listed(top)
            is_checkout |= is_repository(checkout) and top == checkout
        else:
            # An install prefix such as `/usr` has an `include` folder too, but no sources.
            sources = (resolve_parent(command.file) for command in self._project.commands)
            has_sources = any(source.is_relative_to(checkout) for source in sources)
            is_checkout = (
                top.name.lower() in INCLUDE_FOLDERS and has_sources and self._is_mostly_listed(top)
            )
        if is_checkout and not self._project.ownership.holds_project(checkout):
            # FetchContent builds `NAME-src` in `NAME-build`.
            build_folder = checkout.parent / (checkout.name.removesuffix("-src") + "-build")
            self._checkouts |= {checkout, build_folder}

    def _is_mostly_listed(self, folder: Path) -> bool:
        """Return whether at least half of the files below a folder are named after listed ones."""
        # The limit saves walking through all of a folder such as `/usr/include`.
        names = list(islice(_visible_file_names(folder), 4 * len(self._listed_stems) + 10))
        listed = sum(PurePosixPath(name).stem in self._listed_stems for name in names)
        return 2 * listed >= len(names)

    async def _find_headers(self) -> None:
        """Fill `headers` from the mapped folders, also with files that nothing has read yet."""
        found = {match.file: match.path for match in self.matches}
        deepest_first = sorted(self.folders, key=lambda pair: -len(pair[0]))
        for folder, installed in deepest_first:
            for path in self.release.headers_below(folder):
                file = self.file_for(path.removeprefix(folder), installed)
                if os.path.isfile(file):  # noqa: PTH113
                    found.setdefault(file, path)
        await self.release.read_with_includes(found.values(), only_relative=True)
        self.headers = {
            file: path
            for file, path in found.items()
            if self.is_in_library_folder(file)
            or self._is_copy(Match(file, path, self.spelling_of(file)))
        }
        others = found.keys() - self.headers.keys()
        self._unrecognized = {file for file in others if found[file] in self.release.public}


def _visible_file_names(folder: Path) -> Iterator[str]:
    for _, _, names in os.walk(folder):
        yield from (name for name in names if not name.startswith("."))


def _common_tail_length(one: str, other: str) -> int:
    """Return how many components two paths have in common at their ends."""
    length = 0
    for left, right in zip(reversed(one.split("/")), reversed(other.split("/")), strict=False):
        if left != right:
            break
        length += 1
    return length


def _listed_root(match: Match) -> str:
    """Return the start of a match's listed path that its spelling leaves out, as `include/`."""
    shared = _common_tail_length(match.spelled, match.path)
    return "".join(f"{name}/" for name in match.path.split("/")[:-shared])


def _tree_of(match: Match) -> tuple[Path, tuple[str, ...]]:
    """Return the two folders, on disk and on the site, below which a header has the same path."""
    shared = _common_tail_length(match.file.as_posix(), match.path)
    return match.file.parents[shared - 1], tuple(match.path.split("/")[:-shared])
