"""Tells which includes are the library's, and finds them in each of its releases."""

import asyncio
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from crawler.errors import SiteError
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.compiler.build import Build
from crawler.upgrading.compiler.confine import stays_inside
from crawler.upgrading.compiler.release import RebuiltRelease
from crawler.upgrading.compiler.source import Source
from crawler.upgrading.compiler.toolchain import IncludePath
from crawler.upgrading.library.fetch import ReleaseFetcher
from crawler.upgrading.library.release import is_example

# The share of their words that a file and a listed namesake must have in common to be one header.
_ALIKE_IN_PROJECT = 0.5
_ALIKE_ELSEWHERE = 0.2


class Library:
    """A header's *name* is how its users spell it, such as `fmt/core.h`."""

    def __init__(self, fetcher: ReleaseFetcher, build: Build, *, reads_whole: bool) -> None:
        """With `reads_whole`, a header is gone only once no header at all includes it."""
        self.reads_whole = reads_whole
        self.releases: dict[str, RebuiltRelease] = {}
        """Oldest first, where that is known."""
        self._fetcher = fetcher
        self._build = build
        self._asked: dict[str, set[str]] = {}
        self._fetching = asyncio.Lock()
        self._whole: set[str] = set()
        self._dropped: set[str] = set()
        """What names have ahead of the listed paths: `fmt/` where `core.h` is listed."""
        self._installed: dict[Path, str] = {}
        """Folders such as `/usr/include/fmt`, which hold its headers alone, with their names."""
        self._vendored: set[Path] = set()
        """Folders such as `build/_deps/fmt-src`."""
        self._homes: set[Path] = set()
        """The folders in which the build finds a listed header."""
        self.is_installed = cache(self._is_installed)
        self._source_of = cache(Source)
        """Most headers are the same in most releases, and are then read once."""
        self.name_of = cache(self._name_of)
        self.path_of = cache(self._path_of)

    async def open(self, versions: Sequence[str], judged: Sequence[str]) -> None:
        """Fetch what the build reaches of the `judged` releases, and the others' file lists."""
        found = self._build.found
        spellings = {spelled for spelled, _ in found}
        # A copy among the user's files may be spelled in any way.
        spellings |= {file.name for _, file in found if file and self._build.is_in_project(file)}
        for version in versions:
            await self.fetch(version, spellings if version in judged else ())
        self.releases = {version: self.releases[version] for version in versions}
        folders = defaultdict(set)
        for spelled, file in sorted(found, key=lambda pair: pair[0]):
            if (name := self._listed_name(spelled, file)) and file:
                self._homes.add(file.parent)
                if file.as_posix().endswith(f"/{name}"):
                    top = name.partition("/")[0]
                    folders[file.parents[name.count("/")], top].add(posixpath.dirname(name))
        for (root, top), below in folders.items():
            if shared := posixpath.commonpath(below):
                self._installed[root / shared] = shared
            home = root.parent if root.name in ("include", "src") else root
            title = rf"(?i)(?:lib)?{re.escape(top.partition('.')[0])}(?:-src|[-_]?v?[\d.]+)?"
            if re.fullmatch(title, home.name) and self._build.is_in_project(home):
                self._vendored.add(home)

    @property
    def is_on_disk(self) -> bool:
        return bool(self._homes)

    def is_its_source(self, file: Path) -> bool:
        """Whether a file belongs to a copy of the library that the project builds."""
        return not self._vendored.isdisjoint(file.parents)

    async def fetch(self, version: str, spellings: Iterable[str], *, whole: bool = False) -> bool:
        """Whether that asked for anything new."""
        async with self._fetching:
            asked = self._asked.setdefault(version, set())
            is_known = version in self.releases and asked.issuperset(spellings) and not whole
            if is_known or version in self._whole:
                return False
            asked.update(spellings)
            if whole:
                self._whole.add(version)
            fetched = await (
                self._fetcher.whole(version) if whole else self._fetcher.reached(version, asked)
            )
            self.releases[version] = RebuiltRelease(fetched, self._source_of)
            return True

    def has_listings(self, version: str) -> bool:
        return self.releases[version].fetched.has_listings

    def is_used_beyond_listed(self) -> bool:
        """Whether the project may include a header of the library that no release here lists."""
        return any(
            not (is_platform_header(spelled) or self._listed_name(spelled, file))
            and (
                not (self._homes or self._build.is_in_project(file))
                or file.parent in self._homes
                or self._name_of(spelled, file)
            )
            for spelled, file in self._build.found_by_project
        )

    def _is_installed(self, file: str, path: IncludePath) -> bool:
        """Whether a file on disk is one of the library's headers."""
        spelled = path.spelling_of(Path(file))
        return not is_platform_header(spelled) and bool(self.name_of(spelled, Path(file)))

    def _name_of(self, spelled: str, found: Path | None) -> str | None:
        """The name of the library's header that an include means, if it means one.

        `found` is the file that the user's command finds for it.
        """
        if name := self._listed_name(spelled, found):
            return name
        for home, folder in self._installed.items():
            if found and found.is_relative_to(home):
                return f"{folder}/{found.relative_to(home).as_posix()}"
        return None

    def _listed_name(self, spelled: str, found: Path | None) -> str | None:
        releases = self.releases.values()
        is_plain = stays_inside(spelled)
        is_listed = is_plain and any(release.fitting(spelled) for release in releases)
        if found is None:
            is_own = is_plain and not is_platform_header(spelled)
            return spelled if is_own and (is_listed or self._drops_folder(spelled)) else None
        is_near = self._build.is_in_project(found)
        if is_listed and "/" in spelled and not is_near:
            return spelled
        namesakes = [
            (release.text(path), path)
            for release in releases
            for path in release.paths.ending_in(found.name)
            if not is_example(path.removesuffix(spelled))
        ]
        own = self._build.source(found)
        texts = [(self._source_of(text), path) for text, path in namesakes if text is not None]
        alike = [(_likeness(own, source), path) for source, path in texts]
        if not alike:
            return spelled if is_listed and not is_near else None
        likeness, path = max(alike)
        if likeness < (_ALIKE_ELSEWHERE if is_listed and not is_near else _ALIKE_IN_PROJECT):
            return None
        name = spelled if is_plain else _shared_tail(path, found.as_posix())
        if dropped := name.removesuffix(_shared_tail(path, name)):
            self._dropped.add(dropped)
        return name

    def _drops_folder(self, spelled: str) -> bool:
        """Whether `<fmt/core.h>`, which is not installed, is the listed `core.h`."""
        folder, _, rest = spelled.partition("/")
        mention = re.compile(rf"(?i)\b{re.escape(folder)}(?:\b|_)")
        for release in self.releases.values() if rest else ():
            texts = (release.text(path) or "" for path in release.fitting(rest))
            if not release.has_folder(folder) and any(map(mention.search, texts)):
                self._dropped.add(f"{folder}/")
                return True
        return False

    def _path_of(self, name: str, version: str) -> str | None:
        """The listed path that a release has for a name."""
        path = self._fitting(name, self.releases[version])
        if path is None or "/" in _shared_tail(path, name):
            return path
        folder = posixpath.dirname(path)
        for other in self.releases.values():
            usual = posixpath.dirname(self._fitting(name, other) or path)
            if usual in self.releases[version].folders and self._is_out_of_reach(folder, usual):
                return None
        return path

    def _is_out_of_reach(self, folder: str, usual: str) -> bool:
        """Whether `#include <a.h>` no longer finds a header that left its usual folder.

        It still fits `detail/a.h` and `include/lib/a.h`, but those are spelled with their folder.
        """
        is_below = folder.startswith(f"{usual}/".lstrip("/"))
        if folder == usual or not (is_below or "/include/" in f"/{folder}"):
            return False
        searched = {each for unit in self._build.units for each in unit.include_path.folders}
        return not any(each.as_posix().endswith(f"/{folder}") for each in searched)

    def _fitting(self, name: str, release: RebuiltRelease) -> str | None:
        tails = [
            name.removeprefix(dropped)
            for dropped in sorted(self._dropped)
            if name.startswith(dropped) and not release.has_folder(dropped.rstrip("/"))
        ]
        return next((path for tail in (name, *tails) for path in release.fitting(tail)), None)

    def is_gone(self, name: str, version: str) -> bool:
        """Whether another release lists a header that this one neither lists nor includes."""
        unlisted = self.releases[version].unlisted if self.reads_whole else ()
        return any(self.path_of(name, other) for other in self.releases) and not any(
            f"/{name}".endswith(f"/{each.lstrip('./')}") for each in unlisted
        )

    def may_be_undocumented(self, name: str, version: str) -> bool:
        """Whether a header left the site with all its kind, as when a Doxyfile drops a folder."""
        order = list(self.releases)
        earlier = (self.path_of(name, other) for other in order[: order.index(version)])
        if not (path := next(filter(None, earlier), None)):
            return False
        stem, suffix = posixpath.splitext(posixpath.basename(path))
        folder = "/" + posixpath.dirname(_shared_tail(path, name))
        return not any(
            posixpath.basename(each).startswith(f"{stem}.")
            or (
                each.endswith(suffix) and f"/{posixpath.dirname(each)}".endswith(folder.rstrip("/"))
            )
            for each in self.releases[version].paths
        )


def no_listings(version: str) -> SiteError:
    return SiteError(
        f"There are no source listings of {version}, so its headers cannot be rebuilt. Doxygen "
        "writes them unless VERBATIM_HEADERS is off. If you gave --offline, leave it out."
    )


def _shared_tail(one: str, other: str) -> str:
    tail = posixpath.commonprefix([one.split("/")[::-1], other.split("/")[::-1]])
    return "/".join(reversed(tail))


def _likeness(one: Source, other: Source) -> float:
    either = one.words | other.words
    return len(one.words & other.words) / len(either) if either else 1
