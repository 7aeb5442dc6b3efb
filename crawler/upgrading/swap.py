"""Runs the user's commands with one release in the library's place, and verifies what they read."""

import asyncio
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from crawler.model.paths import normal_spelling
from crawler.upgrading.build import Build
from crawler.upgrading.commands import place_of
from crawler.upgrading.compiler import Diagnostic, Location, PreprocessorRun, Unit, read_diagnostics
from crawler.upgrading.mirror import Mirror, Replacement, writing_in
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.release import IncludeRoot, Release, ReleaseComparison, beside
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


Successor = Callable[[str, str, Path], Awaitable[str | None]]
"""Given a gone header's spelling and old path, and its includer: what to include in its place."""


class Supplies:
    """What one command needs at the end of its search path.

    They are the command's own, so that no other command's `__has_include` finds them.
    """

    def __init__(
        self,
        build: Build,
        comparison: ReleaseComparison,
        outcome: CompilerOutcome,
        successor: Successor | None,
    ) -> None:
        self.stand_ins: dict[str, StandIn] = {}
        """The empty files, by their paths."""
        self.markers: dict[str, str] = {}
        """The files that raise an `#error` in a gone header's place, each with its spelling."""
        self._roots: list[IncludeRoot] = []
        self._folders: list[Path] = []
        self._includers_folders: list[Path] = []
        """A successor may be spelled from the folder of the file that it is meant for."""
        self._build = build
        self._comparison = comparison
        self._outcome = outcome
        self._successor = successor

    def folders(self, stage: Stage) -> list[Path]:
        roots = map(stage.folder_for, (*stage.placement.roots, *self._roots))
        return [*roots, *self._folders, *map(stage.mirror.path, self._includers_folders)]

    async def add(self, spelled: str, includer: Location, stage: Stage) -> bool:
        """Supply a header that `includer` did not find. Returns whether `stage` is now stale."""
        build, installed, release = self._build, self._build.installed, self._comparison.new
        file = Path(includer.file)
        is_users = file.is_absolute() and not (
            installed.holds(file) or build.is_temporary(includer.file)
        )
        if is_users:
            await installed.serve(spelled)
        if len(installed.roots) > len(stage.placement.roots):
            return True
        if gone := self._old_path_if_gone(spelled, stage):
            await self._mark_as_gone(spelled, gone, file if is_users else None)
            return False

        listed = installed.release.find(spelled)
        if found := await release.look_up(spelled):
            path, root = found
            # The user's code cannot find an old header that is not installed, or a private one.
            is_hidden = listed or path not in release.public
            is_new_here = root not in self._roots or not stage.has(path)
            # Nor is a private one known to be installed, if only the library includes it.
            is_private = path not in release.public and not release.is_aside(path)
            if is_new_here and not (installed.folders and (is_hidden if is_users else is_private)):
                self._roots += [root] if root not in self._roots else []
                await release.read_folder_of(path)
                return not stage.has(path)
        if is_users and not (listed and listed[1] in installed.roots):
            self._outcome.stopped_at = includer
            raise CompilerStoppedError(f"the compiler does not find {spelled}")
        cause = None if listed or spelled in release.unlisted else "nor is it installed"
        self.stand_ins[self._write(spelled, "")] = StandIn(
            spelled, cause=cause, was_listed=bool(listed)
        )
        return False

    def _old_path_if_gone(self, spelled: str, stage: Stage) -> str | None:
        """The listed path of the header that an include found as long as the release had it."""
        installed, comparison = self._build.installed, self._comparison
        ending = f"/{normal_spelling(spelled)}"
        for file, path in stage.placement.gone.items():
            if str(file).endswith(ending) or ending.endswith(str(file)):
                return path
        if (found := installed.release.find(spelled)) and found[1] in installed.roots:
            is_kept = comparison.kept_as(found[0], spelled) in comparison.new.paths
            return None if is_kept or comparison.may_be_unlisted(found[0]) else found[0]
        return None

    async def _mark_as_gone(self, spelled: str, path: str, includer: Path | None) -> None:
        """An `#error` stops nothing, and the compiler names each line that includes it."""
        successor = includer and self._successor and await self._successor(spelled, path, includer)
        text = "#error gone\n" + (f"#include <{successor}>\n" if successor else "")
        self.markers[self._write(spelled, text)] = spelled
        self._includers_folders += [includer.parent] if includer and successor else []
        self._outcome.gone[spelled] = path
        self._outcome.lacks_a_header |= not successor

    def _write(self, spelled: str, text: str) -> str:
        """Write a file that `spelled` finds, in an include folder of its own. Returns its path."""
        top = self._build.scratch / sha256(os.fsencode(f"{spelled}\n{text}")).hexdigest()[:16]
        folder = top.joinpath(*["below"] * spelled.count("../"))
        file = Path(os.path.normpath(folder / spelled))
        failure = CompilerStoppedError(f"the compiler does not find {spelled}")
        if folder in self._folders or not file.is_relative_to(top):
            raise failure
        try:
            if not file.exists():
                folder.mkdir(parents=True, exist_ok=True)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(Source(text).content)
        except (OSError, ValueError) as error:
            raise failure from error
        self._folders.append(folder)
        return str(file)


_MOST_ROUNDS = 100
_STANDARD = re.compile(rb"#define (?:__cplusplus|__STDC_VERSION__) (\d+)")
_STANDARDS = {
    "c": {199901: "99", 201112: "11"},
    "c++": {201103: "11", 201402: "14", 201703: "17", 202002: "20", 202100: "2b"},
}
"""By the least value of `__STDC_VERSION__` or `__cplusplus`, what `-std=` calls each."""


class Swap:
    """The build with `comparison.new` in place, and with other contents for the `edits` files."""

    def __init__(
        self,
        build: Build,
        comparison: ReleaseComparison,
        edits: Mapping[Path, bytes] | None = None,
        successor: Successor | None = None,
    ) -> None:
        self._build = build
        self._comparison = comparison
        self._edits = edits or {}
        self._successor = successor
        self._leaves_installed = False
        self._stages: dict[frozenset[str], Stage] = {}
        self._beyond_standards: set[str] = set()
        """Errors in the headers that no newer standard mends, and that need not be tried again."""
        self._system_files: defaultdict[object, dict[str, str]] = defaultdict(dict)
        """Each command reads hundreds of the same, which need be looked at only once."""
        self._turn = asyncio.Lock()

    @classmethod
    def control(cls, build: Build, edits: Mapping[Path, bytes] | None = None) -> "Swap":
        """The user's own build, with the library as it is installed."""
        release: Release = build.installed.release
        control = cls(build, ReleaseComparison(release, release), edits)
        control._leaves_installed = True
        return control

    async def attempt(self, unit: Unit, *, keeps_text: bool = False) -> CompilerOutcome:
        """Compile, and again wherever a stand-in or too old a standard hides the user's errors."""
        run = partial(self.run, unit, keeps_text=keeps_text)
        outcome, emptied = await run(), frozenset[str]()
        while failing := _failing_stand_ins(outcome) - emptied:
            emptied |= failing
            outcome = await run(emptied=emptied)
        failures = [error for error in outcome.header_errors if not error.option]
        if not failures or failures[0].message in self._beyond_standards:
            return outcome
        language = unit.command.language
        for number, name in _STANDARDS.get(language, {}).items():
            if number > outcome.standard:
                newer = await run((f"-std=gnu{language[1:]}{name}",), emptied)
                if not newer.stopped and not newer.header_errors:
                    return newer
        self._beyond_standards.add(failures[0].message)
        return outcome

    async def run(
        self,
        unit: Unit,
        flags: tuple[str, ...] = (),
        emptied: frozenset[str] = frozenset(),
        *,
        keeps_text: bool = False,
    ) -> CompilerOutcome:
        """Compile with some more `flags`, and with empty files in place of the `emptied` ones."""
        build, outcome = self._build, CompilerOutcome(unit, self._comparison.new, flags)
        supplies = Supplies(build, self._comparison, outcome, self._successor)
        try:
            stage, preprocessed = await self._preprocess(outcome, supplies, emptied)
            self._classify(outcome, preprocessed, stage, supplies, emptied)
            reads_installed = not build.read[unit].isdisjoint(build.installed.headers)
            if outcome.reaches_library or reads_installed or preprocessed.output.code:
                await self._compile(outcome, preprocessed, stage, supplies)
            outcome.preprocessed = preprocessed.output.stdout if keeps_text else b""
        except CompilerStoppedError as error:
            outcome.stopped = str(error)
        # Clang names a lambda by its file, and the mirror's folder means nothing to the user.
        stages = re.compile(rf"{re.escape(str(build.scratch))}/\w+/(?:disk|headers/)")
        outcome.stopped = outcome.stopped and stages.sub("", outcome.stopped)
        for each in outcome.diagnostics:
            each.message = stages.sub("", each.message)
        return outcome

    async def _stage(self, emptied: frozenset[str], stale: Stage | None = None) -> Stage:
        """A stage never changes, since compilers may be reading it. A new one replaces it."""
        build = self._build
        async with self._turn:
            stage = self._stages.get(emptied)
            if stage is None or stage is stale or stage.placement.is_outdated:
                placement = Placement(build, self._comparison)
                await placement.fill(leaves_installed=self._leaves_installed)
                edits = {**self._edits, **{Path(file): b"" for file in emptied}}
                home = Path(tempfile.mkdtemp(dir=build.scratch))
                stage = self._stages[emptied] = Stage(build, placement, home, edits)
            return stage

    async def _preprocess(
        self, outcome: CompilerOutcome, supplies: Supplies, emptied: frozenset[str]
    ) -> tuple[Stage, PreprocessorRun]:
        """Go round until no header is missing, and the dependency file names no replaced one."""
        build, unit, stale = self._build, outcome.unit, None
        for _ in range(_MOST_ROUNDS):
            stage = await self._stage(emptied, stale)
            self._require_safe_macros(unit)
            folders = supplies.folders(stage)
            result = await build.compiler.preprocess(unit, stage.mirror, folders, outcome.flags)
            outcome.identify = partial(stage.identify, unit.command.folder)
            if not result.read:
                header, includer = _missing_header(result, outcome)
                stale = stage if await supplies.add(header, includer, stage) else stale
                continue
            unseen = self._unseen(result.read, stage, unit)
            names = (name for name in map(outcome.identify, unseen) if name.startswith("/"))
            on_disk = {Path(name) for name in names if not build.is_temporary(name)}
            await build.installed.locate(on_disk - {unit.command.file})
            if stage.placement.is_outdated:
                build.read[unit] |= build.note_files(on_disk)
                continue
            escaped = stage.escaped(unit.command.folder, unseen)
            if escaped is None:
                return stage, result
            if on_disk <= build.read[unit]:
                raise CompilerStoppedError(
                    f"it reads {escaped} by a path that cannot be redirected"
                )
            # Now that the way out is known, it can be mirrored too.
            build.read[unit] |= build.note_files(on_disk)
            stale = stage
        raise CompilerStoppedError(f"it still lacks headers after {_MOST_ROUNDS} were supplied")

    def _unseen(self, read: list[str], stage: Stage, unit: Unit) -> list[str]:
        known = self._system_files[stage, unit.command.folder, unit.search]
        return [spelled for spelled in read if spelled not in known]

    def _require_safe_macros(self, unit: Unit) -> None:
        """A site's macro must not choose which file an `#include MACRO` on this disk reads."""
        build, release = self._build, self._comparison.new
        if self._leaves_installed and not build.installed.roots:
            return
        for file in build.read[unit] - build.installed.headers.keys():
            for macro in build.project.source(file).computed:
                if not release.is_safe_to_include(macro):
                    raise CompilerStoppedError(
                        f"it includes {macro}, by which the site could name any file"
                    )

    def _classify(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: Stage,
        supplies: Supplies,
        emptied: frozenset[str],
    ) -> None:
        """Say whose each file is that the dependency file names."""
        build, installed = self._build, self._build.installed
        standard = _STANDARD.search(preprocessed.output.stdout)
        outcome.standard = int(standard[1]) if standard else 0
        known = self._system_files[stage, outcome.unit.command.folder, outcome.unit.search]
        outcome.system = {known[each] for each in preprocessed.read if each in known}
        for spelled in self._unseen(preprocessed.read, stage, outcome.unit):
            name = outcome.identify(spelled)
            file = Path(name)
            if name in stage.empty:
                outcome.stand_ins[name] = StandIn(name, cause=outcome.release.failures.get(name))
            elif not name.startswith("/"):
                outcome.headers.add(name)
            elif name in supplies.stand_ins:
                outcome.stand_ins[name] = supplies.stand_ins[name]
            elif name in supplies.markers:
                continue
            elif self._leaves_installed and file in installed.headers:
                outcome.headers.add(installed.headers[file])
            elif stage.is_unlisted(file):
                outcome.stand_ins[name] = StandIn(
                    installed.spelling_of(file),
                    build.project.source(file),
                    is_empty=name in emptied,
                    was_listed=file in installed.headers,
                )
            elif build.is_system(file, outcome.unit) or build.project.is_excluded(file):
                outcome.system.add(known.setdefault(spelled, name))
            elif file in self._edits:
                outcome.users[name] = Source.of(self._edits[file])
            else:
                outcome.users[name] = build.project.source(file)

    async def _compile(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: Stage,
        supplies: Supplies,
    ) -> None:
        compiler, unit = self._build.compiler, outcome.unit
        own_files = " ".join(source.digest for source in outcome.users.values())
        output = await compiler.compile(unit, stage.mirror, preprocessed, own_files)
        diagnostics = read_diagnostics(output.stderr, outcome.identify)
        if output.code and not any(each.is_error for each in diagnostics):
            raise CompilerStoppedError("the compiler failed, and named no error")
        outcome.was_compiled = True
        # The user's build gives no warning in a system folder, so a promoted one must not.
        places = {path: file for file, path in stage.placed.items()} if unit.promoted else {}
        for each in diagnostics:
            file = each.trail[0].file if each.trail else ""
            if spelled := supplies.markers.get(file):
                message = f"{spelled}: No such file or directory"
                outcome.diagnostics.append(
                    Diagnostic(message, "error", each.includers[:1], each.includers[1:])
                )
            elif not each.option or {*unit.promoted}.isdisjoint(
                places.get(file, Path(file)).parents
            ):
                outcome.diagnostics.append(each)


def _missing_header(
    preprocessed: PreprocessorRun, outcome: CompilerOutcome
) -> tuple[str, Location]:
    """The header at which the preprocessor stopped, and the line that includes it."""
    diagnostics = read_diagnostics(preprocessed.output.stderr, outcome.identify)
    error = next((each for each in reversed(diagnostics) if each.is_error), None)
    if error is None or error.missing_header is None:
        raise CompilerStoppedError(error.message if error else "the preprocessor failed")
    includers = (place for place in error.trail if not place.file.endswith(">"))  # `<built-in>`
    return error.missing_header, next(includers, Location(str(outcome.unit.command.file), 0))


def _failing_stand_ins(outcome: CompilerOutcome) -> set[str]:
    """The installed ones that do not fit the release, and so have changed too."""
    installed = {file for file, each in outcome.stand_ins.items() if each.installed}
    return installed.intersection(error.trail[0].file for error in outcome.header_errors)
