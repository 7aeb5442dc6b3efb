"""The files that put one release in place of the installed one, for one translation unit.

They are laid out below a folder of ours:

    listed/PATH     a rebuilt header, at its listed path
    unlisted/NAME   a stand-in, or an empty file, for a header that the site does not give
    include/NAME    one line that includes either of those; this folder is searched first
    project/PATH    the user's files, if one of them must read otherwise than it does on disk
    forced.h        the command's `-include`s

Includes are followed under every `#if`, so this holds all that the compiler reads, and more.
"""

import posixpath
from collections.abc import Callable, Collection, Mapping
from hashlib import sha256
from pathlib import Path

from crawler.model.known_headers import is_platform_header
from crawler.upgrading.compiler.build import Build, TranslationUnit
from crawler.upgrading.compiler.confine import stays_inside
from crawler.upgrading.compiler.library import Library
from crawler.upgrading.compiler.release import beside
from crawler.upgrading.compiler.source import HAS_INCLUDE, NamedHeader, Source
from crawler.upgrading.compiler.toolchain import file_under

FORCED = "forced.h"
GONE = ".doxycrawl-gone"
"""A header that is gone includes its own name with this ending, which no compiler finds."""


def place_in_project(file: Path) -> str:
    return f"project/{file.relative_to(file.anchor).as_posix()}"


class Overlay:
    """`version` None stands for the installed release, which is read where it is."""

    def __init__(
        self,
        build: Build,
        library: Library,
        unit: TranslationUnit,
        version: str | None,
        edits: Mapping[Path, Source],
        emptied: Collection[str] = (),
        also: Collection[Path] = (),
    ) -> None:
        """`emptied` names stand-ins to leave empty. `also` are headers that a macro includes."""
        self.unit, self.version = unit, version
        self.files: dict[str, Source] = {}
        """By their place below our folder."""
        self.on_disk: dict[Path, Source] = {}
        """The user's files, and other libraries' headers."""
        self.installed: dict[str, Source] = {}
        """The installed headers, by the place of the rebuilt ones that replace them."""
        self.stand_ins: dict[str, str] = {}
        self.empty: dict[str, str] = {}
        self.unread: dict[str, str] = {}
        """Listed, but without a text. These three and `gone` give the name for a place."""
        self.gone: dict[str, str] = {}
        self.is_system = True
        """The command finds the library among the system's headers, which are spared warnings."""
        self.may_reach_more = False
        """An include is computed, or finds no file. Only the compiler can tell what is reached."""
        self.refused: str | None = None
        """A macro by which the release could make one of the user's files include anything."""
        self._build, self._library, self._emptied = build, library, emptied
        self._release = library.releases[version] if version else None
        self._edits = edits
        self._rewritten: dict[Path, Source] = {}
        self._to_read: list[Path] = [unit.file]
        self._to_follow: list[tuple[str, str, Path | None]] = []

        forced = [self._force(spelled) for spelled in unit.forced]
        for file in also:
            self._include(NamedHeader(unit.include_path.spelling_of(file), False), file)
        while self._to_read or self._to_follow:
            if self._to_follow:
                self._follow(*self._to_follow.pop())
            elif (file := self._to_read.pop()) not in self.on_disk:
                self._read(file)
        self._copy_project()
        self.files[FORCED] = Source("".join(map(self._forcing, forced)))

    @property
    def reaches_library(self) -> bool:
        return any(place.startswith(("listed/", "unlisted/")) for place in self.files)

    def digest(self, code_digest: Callable[[Source], str]) -> str:
        """Equal for releases in which the unit reaches the same code."""
        own = sorted(
            (place, source.digest if place.startswith("project/") else code_digest(source))
            for place, source in self.files.items()
        )
        others = sorted((str(file), source.digest) for file, source in self.on_disk.items())
        return sha256(ascii((own, others, self.is_system)).encode()).hexdigest()

    def _force(self, spelled: str) -> Path | str:
        found = self._build.find_forced(spelled, self.unit)
        self._include(NamedHeader(spelled, is_quoted=True), found)
        return found or spelled

    def _forcing(self, header: Path | str) -> str:
        if isinstance(header, str):
            return f"#include <{header}>\n"
        if name := self._release and self._library.name_of(self._spelling(header), header):
            self._provide(name, header, at=f"include/{name}")
            return f"#include <{name}>\n"
        place = place_in_project(header)
        return f'#include "{place if place in self.files else header.as_posix()}"\n'

    def _spelling(self, file: Path) -> str:
        return self.unit.include_path.spelling_of(file)

    def _read(self, file: Path) -> None:
        source = self.on_disk[file] = self._edits.get(file) or self._build.source(file)
        if file in self._edits:
            self._rewritten[file] = source
        is_own = not self.unit.include_path.is_system(file)
        for macro in source.computed:
            # Those of another library, such as Boost's, are taken to stay within it.
            self.may_reach_more |= is_own
            if self._release and not self._release.is_safe(macro):
                self.refused = macro
        for include in self._release.includes(source) if self._release else source.includes:
            self._include(include, self._build.find(include, file, self.unit), is_own)

    def _include(self, include: NamedHeader, found: Path | None, is_own: bool = True) -> None:
        """An include in a file on disk."""
        name = self._release and self._library.name_of(include.spelled, found)
        if not name:
            if found:
                self._to_read.append(found)
            elif not (include.is_optional or is_platform_header(include.spelled)):
                self.may_reach_more |= is_own
            return
        searched = self.unit.include_path.find(include.spelled, include.is_quoted)
        if found and (found != searched or not stays_inside(include.spelled)):
            # No include folder of ours can go ahead of a copy beside the file, or of `../a.h`.
            place = self._provide(name, found, at=None)
            self._rewritten[found] = forwarder(place_in_project(found), place)
        else:
            self._provide(name, found, at=f"include/{posixpath.normpath(include.spelled)}")

    def _follow(self, place: str, name: str, installed: Path | None) -> None:
        """The includes of one of the library's headers."""
        assert self._release
        source = self.files[place]
        self.may_reach_more |= bool(source.computed)
        # What the release's own text includes is not gone, though its site may not list it.
        is_rebuilt = place not in self.stand_ins
        probed = {each.spelled for each in source.includes if each.is_probe}
        for spelled, is_quoted, *_ in self._release.includes(source):
            near, near_name = beside(place, spelled), beside(name, spelled)
            exists = is_rebuilt and spelled not in probed
            if is_quoted and self._follow_sibling(near, near_name, installed, spelled, exists):
                continue
            found = self.unit.include_path.find(spelled, is_quoted)
            if not stays_inside(spelled):
                # Something must be there, or the compiler would climb out of the include folders.
                self._put_empty(near, near_name)
            elif own := self._library.name_of(spelled, found):
                self._provide(
                    own, found, at=f"include/{spelled}", is_probe=spelled in probed, exists=exists
                )
            elif found and (self._build.is_in_project(found) or not self._is_unlisted(spelled)):
                self._to_read.append(found)
            elif found:
                self._provide(spelled, found, at=f"include/{spelled}")
            elif spelled not in probed and not is_platform_header(spelled):
                in_own_folder = spelled.partition("/")[0] == name.partition("/")[0]
                if is_quoted or in_own_folder or self._is_unlisted(spelled):
                    self._put_empty(f"include/{spelled}", spelled)

    def _follow_sibling(
        self, place: str, name: str, includer: Path | None, spelled: str, exists: bool
    ) -> bool:
        """Whether `#include "x.h"` finds a listed or an installed header beside its includer."""
        assert self._release
        found = None
        if stays_inside(name):
            found = includer and file_under(includer.parent, spelled)
            found = found or (self.unit.include_path.find(name) if "/" in name else None)
        if place.startswith("listed/") and (path := place[len("listed/") :]) in self._release.paths:
            self._put_listed(path, name, found)
        elif found or (stays_inside(name) and "/" in name and self._path_of(name)):
            self._provide(name, found, at=place, exists=exists)
        else:
            return False
        return True

    def _provide(
        self,
        name: str,
        found: Path | None,
        at: str | None,
        *,
        is_probe: bool = False,
        exists: bool = False,
    ) -> str:
        """Put in the library's header of a name, and a line `at` some place that leads to it."""
        assert self._release
        if found and not self.unit.include_path.is_system(found):
            self.is_system = False
        place = f"unlisted/{name}"
        if path := self._path_of(name):
            place = self._put_listed(path, name, found)
        elif exists and place in self.gone:
            del self.gone[place], self.files[place]
            self._put_stand_in(place, name, found)
        elif place in self.files:
            pass
        elif self._library.is_gone(name, self._release.version) and not exists:
            self.gone[place] = name
            self.files[place] = Source(f"#include <{name}{GONE}>\n")
        elif found or not is_probe:
            self._put_stand_in(place, name, found)
        if at and at != place and place in self.files:
            self._put(at, forwarder(at, place))
        return place

    def explained(self, path: str) -> str:
        """An `unread` path, with the line and the cause if its listing is unclear."""
        return self._release.explained(path) if self._release else path

    def _put_listed(self, path: str, name: str, found: Path | None) -> str:
        assert self._release
        place = f"listed/{path}"
        if place not in self.files:
            if source := self._release.source(path):
                self.files[place] = source
                self.installed |= {place: self._build.source(found)} if found else {}
                self._to_follow.append((place, name, found))
            else:
                self.unread[place] = path
                self._put_stand_in(place, name, found)
        return place

    def _put_stand_in(self, place: str, name: str, found: Path | None) -> None:
        if found is None or name in self._emptied:
            self._put_empty(place, name)
        else:
            self.files[place] = self._build.source(found)
            self.stand_ins[place] = name
            self._to_follow.append((place, name, found))

    def _put_empty(self, place: str, name: str) -> None:
        if self._put(place, Source("")):
            self.empty[place] = name

    def _put(self, place: str, source: Source) -> bool:
        return stays_inside(place) and self.files.setdefault(place, source) is source

    def _path_of(self, name: str) -> str | None:
        return self._library.path_of(name, self._release.version) if self._release else None

    def _is_unlisted(self, spelled: str) -> bool:
        return self._release is not None and spelled in self._release.unlisted

    def _copy_project(self) -> None:
        """`__has_include` would find a header that is gone, so 0 takes its place."""
        if self.gone:
            for place, source in self.files.items():
                self.files[place] = self._without_probes(source)
            for file, source in self.on_disk.items():
                if (plain := self._without_probes(source)) is not source:
                    self._rewritten[file] = plain
        if self._rewritten:
            is_system = self.unit.include_path.is_system
            own = {file: source for file, source in self.on_disk.items() if not is_system(file)}
            copies = own | self._rewritten
            self.files |= {place_in_project(file): source for file, source in copies.items()}

    def _without_probes(self, source: Source) -> Source:
        names = {*self.gone.values(), *map(posixpath.basename, self.gone.values())}
        if not any(each.is_probe and each.spelled in names for each in source.includes):
            return source
        return Source(
            HAS_INCLUDE.sub(lambda it: "0" if (it[1] or it[2]) in names else it[0], source.text)
        )


def forwarder(at: str, place: str) -> Source:
    return Source(f'#include "{posixpath.relpath(f"/{place}", posixpath.dirname(f"/{at}"))}"\n')
