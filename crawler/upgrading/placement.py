"""Decides what a mirror holds in the library's place, and builds it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from crawler.upgrading.build import Build
from crawler.upgrading.commands import place_of
from crawler.upgrading.mirror import Mirror, Replacement, writing_in
from crawler.upgrading.release import IncludeRoot, ReleaseComparison, beside
from crawler.upgrading.source import Source

_ABSOLUTE_INCLUDE = re.compile(r'(?m)^([ \t]*#[ \t]*include[ \t]*["<])(/[^">\n]*)')


class Placement:
    """One release's headers at the places of the installed ones."""

    def __init__(self, build: Build, comparison: ReleaseComparison) -> None:
        self.placed: dict[Path, str] = {}
        """The release's header for each place."""
        self.gone: dict[Path, str] = {}
        """The installed headers that the release does not have, with their old listed paths."""
        self.roots: list[IncludeRoot] = []
        self.release = comparison.new
        self._build = build
        self._comparison = comparison
        self._located = self._how_much_is_located()

    def _how_much_is_located(self) -> tuple[int, int]:
        return len(self._build.installed.headers), len(self._build.installed.roots)

    @property
    def is_outdated(self) -> bool:
        """Whether more of the installed copy has been found since."""
        return self._located != self._how_much_is_located()

    async def fill(self, *, leaves_installed: bool) -> None:
        """Fetch and place the release's headers. A control `leaves_installed` ones as they are."""
        installed, release = self._build.installed, self.release
        for root, path in list(installed.roots.items()):
            now = self._comparison.kept_as(path, root.spelling_of(path))
            found = release.find(root.spelling_of(path)) if now in release.paths else None
            self.roots.append(found[1] if found else root)
            await release.read_folder_of(now)
        if leaves_installed:
            return
        added = dict(self._added())
        headers = dict(installed.headers)
        kept = {file: self.kept_as(file, path) for file, path in headers.items()}
        kept = {file: path for file, path in kept.items() if path in release.paths}
        await release.read_with_includes([*added.values(), *kept.values()], only_beside=True)
        self.placed = {f: path for f, path in added.items() if self._is_free(f, path)} | kept
        self.gone = {
            file: path
            for file, path in headers.items()
            if file not in self.placed and not self._comparison.may_be_unlisted(path)
        }

    def kept_as(self, file: Path, path: str) -> str:
        return self._comparison.kept_as(path, self._build.installed.spelling_of(file))

    def _added(self) -> Iterator[tuple[Path, str]]:
        """The headers that are new below each mapped folder. The deepest folder comes last.

        An old header that is not installed is private, and stays away.
        """
        installed, comparison = self._build.installed, self._comparison
        for (folder, on_disk), match in sorted(installed.folders.items()):
            rest = match.path.removeprefix(folder)
            now = self.kept_as(match.file, match.path).removesuffix(rest)
            for path in self.release.headers_below(now):
                if folder + path.removeprefix(now) not in comparison.old.paths:
                    yield installed.place_for(path.removeprefix(now), on_disk), path

    def _is_free(self, place: Path, path: str) -> bool:
        """A new header must not take the place of another library's, or of the user's."""
        installed, source = self._build.installed, self.release.sources.get(path)
        if not os.path.isfile(place) or place in installed.headers or installed.is_at_home(place):  # noqa: PTH113
            return True
        return source is not None and source.is_like(self._build.project.source(place))


class Stage:
    """A mirror with a placement in it. The rebuilt headers lie beside it, at their listed paths."""

    def __init__(
        self, build: Build, placement: Placement, home: Path, edits: Mapping[Path, bytes]
    ) -> None:
        """`edits` are other contents for some files on disk."""
        self.mirror = Mirror(home)
        self.placement = placement
        self.placed = dict(placement.placed)
        self.empty = set(placement.release.failures)
        """The listed paths at which an empty file stands, for lack of a text."""
        self._build = build
        self._headers = home / "headers"
        self._root_folders: dict[IncludeRoot, Path] = {}
        self._locate = cache(self.mirror.locate)
        self.identify = cache(self._identify)
        self.is_unlisted = cache(partial(build.installed.is_unlisted, release=placement.release))
        with writing_in(home):
            self._write_headers()
        self.replaced: dict[Path, Replacement] = dict.fromkeys(placement.gone)
        self.replaced |= {file: self._headers / path for file, path in self.placed.items()}
        self.replaced |= edits
        self._redirect_absolute_includes(edits)
        self.mirror.build(build.folders, self.replaced)

    def folder_for(self, root: IncludeRoot) -> Path:
        """An include folder in which the rebuilt headers are found as `root` spells them."""
        if not root.prefix:
            return self._headers / root.folder
        if root not in self._root_folders:
            folder = self.mirror.home / "roots" / str(len(self._root_folders))
            (folder / root.prefix).parent.mkdir(parents=True)
            (folder / root.prefix).symlink_to(self._headers / root.folder)
            self._root_folders[root] = folder
        return self._root_folders[root]

    def has(self, path: str) -> bool:
        return path in self._written

    def _identify(self, folder: Path, spelled: str) -> str:
        """The listed path of a header that a compiler in `folder` names, or else its own."""
        file, is_inside = self._locate(spelled, folder)
        if is_inside:
            return self.placed.get(file, str(file))
        return str(file).removeprefix(f"{self._headers}/")

    def escaped(self, folder: Path, read: Iterable[str]) -> Path | None:
        """A replaced file of which a compiler has read the original, by a way out of the mirror."""
        files = (self._locate(spelled, folder) for spelled in read)
        return next((f for f, is_inside in files if not is_inside and f in self.replaced), None)

    def _write_headers(self) -> None:
        release, places = self.placement.release, dict[str, list[Path]]()
        for place, path in self.placed.items():
            places.setdefault(path, []).append(place)
        texts = {
            path: release.safe_text(path, partial(self._may_climb, path, places.get(path, [])))
            for path in release.sources
        }
        self._written = texts.keys() | self.empty
        for path, text in (dict.fromkeys(self.empty, "") | texts).items():
            # A site may list one name as a file and as a folder. The compiler will miss that file.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                (self._headers / path).parent.mkdir(parents=True, exist_ok=True)
                (self._headers / path).write_bytes(Source(text).content)

    def _may_climb(self, path: str, places: list[Path], spelled: str) -> bool:
        """Whether `"../x.h"` stays in the library. If so, it is made to find a file there.

        Else the compiler would try it from each include folder, and so could reach any file.
        """
        installed, target = self._build.installed, beside(path, spelled)
        targets = [place_of(Path(os.path.normpath(place.parent / spelled))) for place in places]
        mapped = {folder for _, folder in installed.folders}
        if target.startswith("..") or not all(
            installed.holds(t) or t.parent in mapped for t in targets
        ):
            return False
        if target not in self.placement.release.sources:
            self.empty.add(target)
        for each in targets:
            if each in self.placement.gone or not os.path.isfile(each):  # noqa: PTH113
                self.placed.setdefault(each, target)
        return True

    def _redirect_absolute_includes(self, edits: Mapping[Path, bytes]) -> None:
        """Those of CMake's unity and precompiled-header files would lead out of the mirror."""
        build = self._build
        for file in build.users_files():
            if file in edits or file not in self.replaced:
                source = Source.of(edits[file]) if file in edits else build.project.source(file)
                inside, count = _ABSOLUTE_INCLUDE.subn(
                    lambda found: f"{found[1]}{self.mirror.path(Path(found[2]))}", source.text
                )
                if count:
                    self.replaced[file] = Source(inside).content
