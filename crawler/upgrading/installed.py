"""Finds the library's installed copy among the files that the compiler has read."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crawler.model.external_headers import is_platform_header
from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS
from crawler.upgrading.commands import is_source, place_of
from crawler.upgrading.project import VENDOR_FOLDER, Project, is_repository
from crawler.upgrading.release import IncludeRoot, Release, folder_of


class Match(NamedTuple):
    """A file on disk that is some release of a listed header."""

    file: Path
    path: str
    """The header's listed path."""
    spelled: str
    """Its path below the include folder that holds it, or else its name."""


class InstalledCopy:
    """A map from the listed folders of one release to folders on disk.

    It covers an added prefix, a flat install and a vendored copy alike, and grows as more is read.
    """

    def __init__(self, project: Project, release: Release, searched: Iterable[Path]) -> None:
        self.release = release
        self.folders: dict[tuple[str, Path], Match] = {}
        """Each listed folder with one that it is installed in, and a header that shows it."""
        self.headers: dict[Path, str] = {}
        """The listed path of each installed header below those folders."""
        self.roots: dict[IncludeRoot, str] = {}
        """If no copy is installed: the include folders that the user's includes need of the
        rebuilt headers, each with a header that is found there."""
        self.served = 0
        """How many of the user's includes those have found."""
        self.matches: list[Match] = []
        self.include_folders: set[Path] = set()
        """The folders that the library's headers are spelled from."""
        self._project = project
        self._searched = frozenset(searched)
        self._seen: set[Path] = set()
        self._homes: set[Path] = set()
        """The folders that hold nothing but the library."""
        self._prefixes: tuple[str, ...] = ()
        """How the spellings of the headers in those folders begin."""
        self._checkouts: set[Path] = set()
        """The folders that hold the library's sources too."""
        self._unlike: set[Path] = set()
        """Files at the place of a public header, which its listing does not show to be that."""
        self._flat: set[Path] = set()
        self._stems = {PurePosixPath(path).stem for path in release.paths}
        self._turn = asyncio.Lock()

    async def locate(self, read: Iterable[Path]) -> None:
        """Map the folder of each file that has the name and the content of a listed header."""
        async with self._turn:
            files = sorted({*read} - self._seen - self.headers.keys())
            self._seen.update(files)
            candidates = [match for file in files for match in self._namesakes(file)]
            await self.release.read(match.path for match in candidates)
            best: dict[Path, Match] = {}
            for match in sorted(filter(self._is_copy, candidates), key=self._closeness):
                best[match.file] = match
            matches = [
                match for match in best.values() if not self._is_bundled(match, best.values())
            ]
            self.matches += matches
            for match in matches:
                self._map(match)
            if matches:
                await self._find_headers()

    async def serve(self, spelled: str) -> None:
        """Let the rebuilt headers serve an include of the user's, if no copy is there for it."""
        if not (found := await self.release.look_up(spelled)):
            return
        path, root = found
        # A copy in a folder of sources, given without a database, is on no include path.
        spellings = {root.spelling_of(match.path) for match in self.folders.values()}
        is_on_the_path = any((f / each).is_file() for f in self._searched for each in spellings)
        if not self.folders or (path in self.release.public and not is_on_the_path):
            await self.release.read_folder_of(path)
            self.roots.setdefault(root, path)
            self.served += 1

    def spelling_of(self, file: Path) -> str:
        folder = next((above for above in file.parents if above in self._searched), file.parent)
        return file.relative_to(folder).as_posix()

    def place_for(self, rest: str, folder: Path) -> Path:
        """Where a header is installed, by its listed path below the folder that `folder` maps."""
        is_flattened = folder in self._flat and not os.path.isdir(folder / folder_of(rest))  # noqa: PTH112
        return place_of(folder / (rest.rpartition("/")[2] if is_flattened else rest))

    def is_at_home(self, file: Path) -> bool:
        """Whether a file lies in a folder that holds nothing but the library."""
        return not self._homes.isdisjoint(file.parents)

    def holds(self, file: Path) -> bool:
        """Whether an upgrade replaces a file: a header of the library, or one of its sources."""
        if file in self.headers or not self._checkouts.isdisjoint(file.parents):
            return True
        if not (self.is_at_home(file) and is_source(file)):
            return self.is_at_home(file)
        return file.stem in self._stems or not self._project.ownership.is_own(file)

    def is_unlisted(self, file: Path, release: Release) -> bool:
        """Whether a file that was read from disk is the library's, though `release` gives no text.

        One that is generated, such as `<lib/config.h>`, may lie far from the other headers.
        """
        if self.holds(file) or (file in self._unlike and not self._project.ownership.is_own(file)):
            return True
        spelled = self.spelling_of(file)
        is_named_so = spelled in release.unlisted or folder_of(spelled).startswith(self._prefixes)
        return (
            is_named_so and not self._project.ownership.is_own(file) and not release.find(spelled)
        )

    def is_same(self, file: Path, path: str) -> bool:
        """Whether an installed header has the code of its listing, as far as there is one."""
        listed = self.release.sources.get(path)
        return listed is None or listed.essence == self._project.source(file).essence

    def _namesakes(self, file: Path) -> Iterator[Match]:
        if paths := self.release.paths.ending_in(file.name):
            spelled = self.spelling_of(file)
            if not is_platform_header(spelled):
                matches = (Match(file, path, spelled) for path in paths)
                yield from (m for m in matches if not self.release.is_example(_root_of(m)))

    def _is_copy(self, match: Match) -> bool:
        file, listed = match.file, self.release.sources.get(match.path)
        has_folder_too = _shared_parts(file.as_posix(), match.path) > 1
        if listed is None or not listed.words:  # Only the path can tell.
            return has_folder_too and self.is_same(file, match.path)
        if self.is_same(file, match.path):
            return True
        # The user's edited copy of a configuration header hides the library's, and stays.
        hides_another = sum((folder / match.spelled).is_file() for folder in self._searched) > 1
        if hides_another and self._project.ownership.is_own(file):
            return False
        # Many an `Assert.h` is like another, so a changed one needs the folder or its neighbours.
        folder = folder_of(match.path)
        names = [path.removeprefix(folder) for path in self.release.headers_below(folder)]
        are_there = [(file.parent / name).is_file() for name in names if "/" not in name]
        is_in_place = has_folder_too or 2 * sum(are_there) > len(are_there)
        return is_in_place and listed.is_like(self._project.source(file))

    def _closeness(self, match: Match) -> tuple[bool, int, bool]:
        shared = _shared_parts(match.file.as_posix(), match.path)
        return self.is_same(match.file, match.path), shared, "include/" in match.path

    def _is_bundled(self, match: Match, others: Iterable[Match]) -> bool:
        """A site's `third_party/fmt` is not the user's fmt, except in the library's tree."""
        if not self.release.is_aside(_root_of(match)):
            return False
        own = (m for m in (*self.matches, *others) if not self.release.is_aside(_root_of(m)))
        return _tree_of(match) not in map(_tree_of, own)

    def _map(self, match: Match) -> None:
        folder, installed = folder_of(match.path), match.file.parent
        above, found, _ = f"/{folder}".rpartition(f"/{installed.name}/")
        if found and "/" in match.spelled and not f"/{folder}".endswith(found):
            # The sources have `lib/audio/track.h`, and the install has `lib/track.h`.
            folder = (above + found)[1:]
            self._flat.add(installed)
        if (folder, installed) not in self.folders:
            self.folders[folder, installed] = match
            self._find_home(match)
            self._find_checkout(match)

    def _find_home(self, match: Match) -> None:
        """The highest folder of a header's spelling that holds nothing but the library.

        `Eigen/Core` lies above `Eigen/src/Core/Matrix.h`. Within the user's own tree, only a
        folder that the listed path has too can be the library's.
        """
        shared = _shared_parts(match.file.as_posix(), match.path)
        spelled = match.file.parents[: match.spelled.count("/")]
        candidates = [
            folder
            for depth, folder in enumerate(spelled)
            if depth < max(shared - 1, 1)
            or not self._project.ownership.is_own(folder / match.file.name)
        ]
        for folder in reversed(candidates or [match.file.parent]):
            if self._is_mostly_listed(folder) and not self._project.ownership.lies_in(folder):
                self._homes.add(folder)
                if spelled and folder == spelled[-1]:
                    self._prefixes += (f"{folder.name}/",)
                return

    def _find_checkout(self, match: Match) -> None:
        """`dep/include/lib/a.h` is a header of the checkout `dep`, which has its sources too."""
        spelled = match.file.parents[: _shared_parts(match.file.as_posix(), match.path) + 1]
        named = (folder for folder in spelled if folder.name.lower() in INCLUDE_FOLDERS)
        checkout = top = next(named, match.file.parents[match.spelled.count("/")])
        self.include_folders.add(top)
        while checkout.name.lower() in (*INCLUDE_FOLDERS, *SOURCE_FOLDERS):
            checkout = checkout.parent
        if is_repository(checkout) or VENDOR_FOLDER.fullmatch(checkout.parent.name):
            is_checkout = self.is_at_home(match.file) and self._is_mostly_listed(top)
            is_checkout |= is_repository(checkout) and top == checkout
        else:
            # An install prefix such as `/usr` has an `include` folder too, but no sources.
            sources = (place_of(command.file) for command in self._project.commands)
            has_sources = any(source.is_relative_to(checkout) for source in sources)
            is_checkout = (
                top.name.lower() in INCLUDE_FOLDERS and has_sources and self._is_mostly_listed(top)
            )
        if is_checkout and not self._project.ownership.lies_in(checkout):
            # FetchContent builds `NAME-src` in `NAME-build`.
            built = checkout.parent / (checkout.name.removesuffix("-src") + "-build")
            self._checkouts |= {checkout, built}

    def _is_mostly_listed(self, folder: Path) -> bool:
        """Whether at least half of the files below a folder are named after listed ones."""
        files = (name for _, _, names in os.walk(folder) for name in names if name[0] != ".")
        names = list(islice(files, 4 * len(self._stems) + 10))
        return 2 * sum(PurePosixPath(name).stem in self._stems for name in names) >= len(names)

    async def _find_headers(self) -> None:
        found = {match.file: match.path for match in self.matches}
        for folder, installed in sorted(self.folders, key=lambda pair: -len(pair[0])):
            for path in self.release.headers_below(folder):
                if os.path.isfile(place := self.place_for(path.removeprefix(folder), installed)):  # noqa: PTH113
                    found.setdefault(place, path)
        await self.release.read_with_includes(found.values(), only_beside=True)
        self.headers = {
            file: path
            for file, path in found.items()
            if self.is_at_home(file) or self._is_copy(Match(file, path, self.spelling_of(file)))
        }
        others = found.keys() - self.headers.keys()
        self._unlike = {file for file in others if found[file] in self.release.public}


def _shared_parts(one: str, other: str) -> int:
    """How many names two paths end in alike."""
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _root_of(match: Match) -> str:
    """The listed folders that the header's spelling leaves out."""
    shared = _shared_parts(match.spelled, match.path)
    return "".join(f"{name}/" for name in match.path.split("/")[:-shared])


def _tree_of(match: Match) -> tuple[Path, tuple[str, ...]]:
    """The two folders, on disk and on the site, below which the header has the same path."""
    shared = _shared_parts(match.file.as_posix(), match.path)
    return match.file.parents[shared - 1], tuple(match.path.split("/")[:-shared])
