"""Runs the user's commands with one release in the library's place, and verifies what they read.

`Swap` is the entry point. It works with three helpers:

- `_Placement` decides which of the release's headers goes where on disk.
- `_Stage` writes those headers, and builds a mirror that holds them.
- `_MissingHeaders` supplies a header that the compiler does not find, so that it can go on.

Nothing is predicted: after each run, the dependency file says what was really read. If that shows
more of the installed copy, or a way out of the mirror, the command runs again in a new mirror.
"""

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
from crawler.upgrading.commands import resolve_parent
from crawler.upgrading.compiler import PreprocessorRun, TranslationUnit
from crawler.upgrading.confine import path_beside
from crawler.upgrading.diagnostics import Diagnostic, Location, parse_diagnostics
from crawler.upgrading.mirror import Mirror, Replacement, reporting_write_errors
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.release import FoundHeader, IncludeRoot, ReleaseComparison
from crawler.upgrading.source import Source

SuccessorFinder = Callable[[str, str, Path], Awaitable[str | None]]
"""Takes a removed header's spelling, its old listed path and its includer. Returns the spelling of
the header to include in its place, if there is one."""

_MAX_ROUNDS = 100
"""How often one command may be preprocessed. Each missing header takes a round."""
_ABSOLUTE_INCLUDE = re.compile(r'(?m)^([ \t]*#[ \t]*include[ \t]*["<])(/[^">\n]*)')
_STANDARD_MACRO = re.compile(rb"#define (?:__cplusplus|__STDC_VERSION__) (\d+)")
_STANDARDS = {
    "c": {199901: "99", 201112: "11"},
    "c++": {201103: "11", 201402: "14", 201703: "17", 202002: "20", 202100: "2b"},
}
"""The name of each standard in `-std=`, by its least `__STDC_VERSION__` or `__cplusplus`."""


class Swap:
    """The user's build with the headers of `comparison.new` in place of the installed ones."""

    def __init__(
        self,
        build: Build,
        comparison: ReleaseComparison,
        edits: Mapping[Path, bytes] | None = None,
        find_successor: SuccessorFinder | None = None,
    ) -> None:
        """`edits` gives other contents for some of the user's files, which is how a fix is tried.

        Without `find_successor`, nothing is included in the place of a removed header.
        """
        self._build = build
        self._comparison = comparison
        self._edits = edits or {}
        self._find_successor = find_successor
        self._is_control = False
        self._stages: dict[frozenset[str], _Stage] = {}
        """The mirror in use, by the stand-ins that were emptied in it for not compiling."""
        self._errors_in_every_standard: set[str] = set()
        """The errors in the headers that no newer standard fixes, so that none need be tried."""
        self._system_files: defaultdict[object, dict[str, str]] = defaultdict(dict)
        """The results of `_known_system_files`, by mirror, working folder and search path."""
        self._staging = asyncio.Lock()

    @classmethod
    def control(cls, build: Build, edits: Mapping[Path, bytes] | None = None) -> "Swap":
        """Return the control: the user's own build, with the library as it is installed."""
        release = build.installed.release
        control = cls(build, ReleaseComparison(release, release), edits)
        control._is_control = True
        return control

    async def run_with_retries(
        self, unit: TranslationUnit, *, keep_preprocessed: bool = False
    ) -> CompilerOutcome:
        """Compile a unit, and try again if errors in the headers hide the user's own errors.

        A stand-in that has an error must have changed too, so an empty file takes its place. If the
        release's headers still fail, each newer language standard is tried in turn.
        """
        run = partial(self.run, unit, keep_preprocessed=keep_preprocessed)
        outcome = await run()
        emptied: frozenset[str] = frozenset()
        while failing := _failing_stand_ins(outcome) - emptied:
            emptied |= failing
            outcome = await run(emptied=emptied)
        errors = [error for error in outcome.header_errors if not error.option]
        if not errors or errors[0].message in self._errors_in_every_standard:
            return outcome
        language = unit.command.language
        for number, name in _STANDARDS.get(language, {}).items():
            if number > outcome.standard:
                flag = f"-std=gnu{language.removeprefix('c')}{name}"
                newer = await run((flag,), emptied)
                if not newer.stop_reason and not newer.header_errors:
                    return newer
        self._errors_in_every_standard.add(errors[0].message)
        return outcome

    async def run(
        self,
        unit: TranslationUnit,
        added_flags: tuple[str, ...] = (),
        emptied: frozenset[str] = frozenset(),
        *,
        keep_preprocessed: bool = False,
    ) -> CompilerOutcome:
        """Compile a unit once, with an empty file in place of each `emptied` stand-in.

        A unit that does not read the library, and preprocesses without error, is not compiled.
        """
        build = self._build
        outcome = CompilerOutcome(unit, self._comparison.new, added_flags)
        missing = _MissingHeaders(build, self._comparison, outcome, self._find_successor)
        try:
            stage, preprocessed = await self._preprocess(outcome, missing, emptied)
            self._classify_dependencies(outcome, preprocessed, stage, missing, emptied)
            reads_installed = not build.files_read[unit].isdisjoint(build.installed.headers)
            if outcome.reaches_library or reads_installed or preprocessed.output.code:
                await self._compile(outcome, preprocessed, stage, missing)
            if keep_preprocessed:
                outcome.preprocessed = preprocessed.output.stdout
        except CompilerStoppedError as error:
            outcome.stop_reason = str(error)
        # Clang names a lambda by its file, and the mirror's folder means nothing to the user.
        stage_folder = re.compile(rf"{re.escape(str(build.scratch))}/\w+/(?:disk|headers/)")
        if outcome.stop_reason:
            outcome.stop_reason = stage_folder.sub("", outcome.stop_reason)
        for diagnostic in outcome.diagnostics:
            diagnostic.message = stage_folder.sub("", diagnostic.message)
        return outcome

    async def _preprocess(
        self, outcome: CompilerOutcome, missing: "_MissingHeaders", emptied: frozenset[str]
    ) -> tuple["_Stage", PreprocessorRun]:
        """Preprocess until no header is missing, and the original of no replaced file is read."""
        build, unit = self._build, outcome.unit
        stale = None
        for _ in range(_MAX_ROUNDS):
            stage = await self._current_stage(emptied, stale)
            self._require_safe_macros(unit)
            result = await build.compiler.preprocess(
                unit, stage.mirror, missing.folders(stage), outcome.added_flags
            )
            outcome.identify = partial(stage.identify, unit.command.folder)
            if not result.dependencies:
                header, includer = _missing_header(result, outcome)
                needs_new_stage = await missing.supply(header, includer, stage)
                if needs_new_stage:
                    stale = stage
                continue
            known = self._known_system_files(stage, unit)
            others = [spelled for spelled in result.dependencies if spelled not in known]
            names = (name for name in map(outcome.identify, others) if name.startswith("/"))
            on_disk = {Path(name) for name in names if not build.is_temporary(name)}
            await build.installed.locate(on_disk - {unit.command.file})
            if stage.placement.is_outdated:
                build.files_read[unit] |= build.record_files(on_disk)
                continue
            original = stage.first_original_read(unit.command.folder, others)
            if original is None:
                return stage, result
            if on_disk <= build.files_read[unit]:
                raise CompilerStoppedError(
                    f"it reads {original} by a path that cannot be redirected"
                )
            # Now that the way out of the mirror is known, it can be mirrored too.
            build.files_read[unit] |= build.record_files(on_disk)
            stale = stage
        raise CompilerStoppedError(f"it still lacks headers after {_MAX_ROUNDS} were supplied")

    async def _current_stage(self, emptied: frozenset[str], stale: "_Stage | None") -> "_Stage":
        """Return the stage to run in, making a new one if the last is outdated or is `stale`.

        A stage is never updated, since other compilers may be reading it.
        """
        build = self._build
        async with self._staging:
            stage = self._stages.get(emptied)
            if stage is None or stage is stale or stage.placement.is_outdated:
                placement = _Placement(build, self._comparison)
                await placement.choose_fallback_roots()
                if not self._is_control:
                    await placement.replace_installed_headers()
                edits = {**self._edits, **{Path(file): b"" for file in emptied}}
                home = Path(tempfile.mkdtemp(dir=build.scratch))
                stage = self._stages[emptied] = _Stage(build, placement, home, edits)
            return stage

    def _known_system_files(self, stage: "_Stage", unit: TranslationUnit) -> dict[str, str]:
        """Return the cache of dependencies that are system files, from spelling to absolute path.

        Each command reads hundreds of the same system files, which need classifying only once.
        """
        return self._system_files[stage, unit.command.folder, unit.search]

    def _require_safe_macros(self, unit: TranslationUnit) -> None:
        """Raise if a macro of the site's could choose what an `#include MACRO` on disk reads."""
        build, release = self._build, self._comparison.new
        if self._is_control and not build.installed.fallback_roots:
            return
        for file in build.files_read[unit] - build.installed.headers.keys():
            for macro in build.project.source(file).computed_include_words:
                if not release.is_safe_to_include(macro):
                    raise CompilerStoppedError(
                        f"it includes {macro}, by which the site could name any file"
                    )

    def _classify_dependencies(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: "_Stage",
        missing: "_MissingHeaders",
        emptied: frozenset[str],
    ) -> None:
        """Record each file read as a header, a stand-in, a system file or a file of the user's.

        The language standard in effect is recorded too.
        """
        build, installed = self._build, self._build.installed
        standard = _STANDARD_MACRO.search(preprocessed.output.stdout)
        outcome.standard = int(standard[1]) if standard else 0
        known = self._known_system_files(stage, outcome.unit)
        for spelled in preprocessed.dependencies:
            if spelled in known:
                outcome.system_files.add(known[spelled])
                continue
            name = outcome.identify(spelled)
            file = Path(name)
            if name in stage.empty_paths:
                outcome.stand_ins[name] = StandIn(name, cause=outcome.release.failures.get(name))
            elif not name.startswith("/"):
                outcome.headers.add(name)
            elif name in missing.stand_ins:
                outcome.stand_ins[name] = missing.stand_ins[name]
            elif name in missing.markers:
                continue
            elif self._is_control and file in installed.headers:
                outcome.headers.add(installed.headers[file])
            elif stage.is_unlisted(file):
                outcome.stand_ins[name] = StandIn(
                    installed.spelling_of(file),
                    build.project.source(file),
                    is_empty=name in emptied,
                    was_listed=file in installed.headers,
                )
            elif build.is_system(file, outcome.unit) or build.project.is_excluded(file):
                known[spelled] = name
                outcome.system_files.add(name)
            elif file in self._edits:
                outcome.user_files[name] = Source.from_bytes(self._edits[file])
            else:
                outcome.user_files[name] = build.project.source(file)

    async def _compile(
        self,
        outcome: CompilerOutcome,
        preprocessed: PreprocessorRun,
        stage: "_Stage",
        missing: "_MissingHeaders",
    ) -> None:
        """Compile, and record the diagnostics as the user's own build would give them."""
        compiler, unit = self._build.compiler, outcome.unit
        user_digests = " ".join(source.digest for source in outcome.user_files.values())
        output = await compiler.compile(unit, stage.mirror, preprocessed, user_digests)
        diagnostics = parse_diagnostics(output.stderr, outcome.identify)
        if output.code and not any(diagnostic.is_error for diagnostic in diagnostics):
            raise CompilerStoppedError("the compiler failed, and named no error")
        outcome.was_compiled = True
        promoted = set(unit.promoted_folders)
        files_by_path = {path: file for file, path in stage.placed.items()} if promoted else {}
        for diagnostic in diagnostics:
            name = diagnostic.backtrace[0].file if diagnostic.backtrace else ""
            if spelled := missing.markers.get(name):
                outcome.diagnostics.append(_as_missing_header(diagnostic, spelled))
                continue
            # The user's build gives no warning in a system folder, so a promoted one must not.
            file = files_by_path.get(name, Path(name))
            if not diagnostic.option or promoted.isdisjoint(file.parents):
                outcome.diagnostics.append(diagnostic)


class _Placement:
    """Where one release's headers go, given where the old ones are installed."""

    def __init__(self, build: Build, comparison: ReleaseComparison) -> None:
        self.release = comparison.new
        self.placed: dict[Path, str] = {}
        """The listed path of the release's header that takes the place of each file on disk."""
        self.removed: dict[Path, str] = {}
        """The installed headers that the release does not have, with their old listed paths."""
        self.fallback_roots: list[IncludeRoot] = []
        """The release's counterpart of each of `InstalledCopy.fallback_roots`."""
        self._build = build
        self._comparison = comparison
        self._installed_size = self._measure_installed_copy()

    @property
    def is_outdated(self) -> bool:
        """Whether more of the installed copy has been found since the placement was begun."""
        return self._installed_size != self._measure_installed_copy()

    async def choose_fallback_roots(self) -> None:
        """Fetch the headers that serve where no copy is installed, and find their folders."""
        release = self.release
        for root, old_path in list(self._build.installed.fallback_roots.items()):
            spelled = root.spelling_of(old_path)
            path = self._comparison.expected_path(old_path, spelled)
            found = release.find(spelled) if path in release.paths else None
            self.fallback_roots.append(found.root if found else root)
            await release.read_folder_of(path)

    async def replace_installed_headers(self) -> None:
        """Fetch the headers for the installed folders, and fill `placed` and `removed`."""
        release = self.release
        added = dict(self._added_headers())
        installed = dict(self._build.installed.headers)  # More may be located while this waits.
        expected = {file: self._expected_path(file, path) for file, path in installed.items()}
        kept = {file: path for file, path in expected.items() if path in release.paths}
        await release.read_with_includes([*added.values(), *kept.values()], only_relative=True)
        self.placed = {file: path for file, path in added.items() if self._may_place(file, path)}
        self.placed |= kept
        self.removed = {
            file: path
            for file, path in installed.items()
            if file not in self.placed and not self._comparison.may_be_unlisted(path)
        }

    def _measure_installed_copy(self) -> tuple[int, int]:
        return len(self._build.installed.headers), len(self._build.installed.fallback_roots)

    def _expected_path(self, file: Path, old_path: str) -> str:
        return self._comparison.expected_path(old_path, self._build.installed.spelling_of(file))

    def _added_headers(self) -> Iterator[tuple[Path, str]]:
        """Yield the file and the listed path of each header that is new below a mapped folder.

        The deepest folder comes last. An old header that is not installed is private, and is left
        out of the new release too.
        """
        installed = self._build.installed
        for (old_folder, on_disk), match in sorted(installed.folders.items()):
            tail = match.path.removeprefix(old_folder)
            new_folder = self._expected_path(match.file, match.path).removesuffix(tail)
            for path in self.release.headers_below(new_folder):
                relative = path.removeprefix(new_folder)
                if old_folder + relative not in self._comparison.old.paths:
                    yield installed.file_for(relative, on_disk), path

    def _may_place(self, file: Path, path: str) -> bool:
        """Return whether a new header can go at `file` without hiding an unrelated file there."""
        installed = self._build.installed
        if not os.path.isfile(file):  # noqa: PTH113
            return True
        if file in installed.headers or installed.is_in_library_folder(file):
            return True
        source = self.release.sources.get(path)
        return source is not None and source.resembles(self._build.project.source(file))


class _Stage:
    """A mirror that holds a placement. The rebuilt headers lie beside it, at their listed paths."""

    def __init__(
        self, build: Build, placement: _Placement, home: Path, edits: Mapping[Path, bytes]
    ) -> None:
        """Build the stage in the folder `home`. `edits` gives other contents for files on disk."""
        self.mirror = Mirror(home)
        self.placement = placement
        self.placed = dict(placement.placed)
        """The placement's headers, and those that an include with `..` needs."""
        self.empty_paths = set(placement.release.failures)
        """The listed paths at which an empty file stands, for lack of a text."""
        self.identify = cache(self._identify)
        self.is_unlisted = cache(partial(build.installed.is_unlisted, release=placement.release))
        self._build = build
        self._headers_folder = home / "headers"
        self._written_paths: set[str] = set()
        self._root_folders: dict[IncludeRoot, Path] = {}
        self._locate = cache(self.mirror.locate)
        with reporting_write_errors(home):
            self._write_headers()
        self._replaced: dict[Path, Replacement] = dict.fromkeys(placement.removed)
        self._replaced |= {file: self._headers_folder / path for file, path in self.placed.items()}
        self._replaced |= edits
        self._redirect_absolute_includes(edits)
        self.mirror.build(build.folders, self._replaced)

    def folder_for(self, root: IncludeRoot) -> Path:
        """Return an include folder in which the rebuilt headers are found as `root` spells them."""
        if not root.prefix:
            return self._headers_folder / root.folder
        if root not in self._root_folders:
            folder = self.mirror.home / "roots" / str(len(self._root_folders))
            (folder / root.prefix).parent.mkdir(parents=True)
            (folder / root.prefix).symlink_to(self._headers_folder / root.folder)
            self._root_folders[root] = folder
        return self._root_folders[root]

    def has_header(self, path: str) -> bool:
        """Return whether a listed header had been fetched by the time the stage was built."""
        return path in self._written_paths

    def first_original_read(self, folder: Path, dependencies: Iterable[str]) -> Path | None:
        """Return a replaced file whose original was read, by a path that leaves the mirror.

        `dependencies` are spelled as by a compiler in `folder`. None means that all is well.
        """
        for spelled in dependencies:
            file, is_inside = self._locate(spelled, folder)
            if not is_inside and file in self._replaced:
                return file
        return None

    def _identify(self, folder: Path, spelled: str) -> str:
        """Return the `Location.file` for a path that a compiler in `folder` has printed."""
        file, is_inside = self._locate(spelled, folder)
        if is_inside:
            return self.placed.get(file, str(file))
        return str(file).removeprefix(f"{self._headers_folder}/")

    def _write_headers(self) -> None:
        release = self.placement.release
        files_by_path: dict[str, list[Path]] = {}
        for file, path in self.placed.items():
            files_by_path.setdefault(path, []).append(file)
        texts = {}
        for path in release.sources:
            may_climb = partial(self._allow_climb, path, files_by_path.get(path, []))
            texts[path] = release.safe_text(path, may_climb)
        texts = dict.fromkeys(self.empty_paths, "") | texts
        self._written_paths = set(texts)
        for path, text in texts.items():
            # A site may list one name as a file and as a folder. The compiler will miss that file.
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                (self._headers_folder / path).parent.mkdir(parents=True, exist_ok=True)
                (self._headers_folder / path).write_bytes(Source(text).content)

    def _allow_climb(self, path: str, files: list[Path], spelled: str) -> bool:
        """Return whether an include such as `"../x.h"` stays in the library, and if so secure it.

        The include is in the header `path`, which is placed at `files`. It is made to find a file
        at once, or the compiler would try it from each include folder and so could reach any file.
        """
        installed = self._build.installed
        target_path = path_beside(path, spelled)
        targets = [resolve_parent(Path(os.path.normpath(file.parent / spelled))) for file in files]
        mapped = {folder for _, folder in installed.folders}
        if target_path.startswith(".."):
            return False
        if not all(installed.contains(target) or target.parent in mapped for target in targets):
            return False
        if target_path not in self.placement.release.sources:
            self.empty_paths.add(target_path)
        for target in targets:
            if target in self.placement.removed or not os.path.isfile(target):  # noqa: PTH113
                self.placed.setdefault(target, target_path)
        return True

    def _redirect_absolute_includes(self, edits: Mapping[Path, bytes]) -> None:
        """Rewrite the user's includes of absolute paths, which would lead out of the mirror.

        CMake writes such includes into its unity and precompiled-header files.
        """

        def into_mirror(include: re.Match[str]) -> str:
            return f"{include[1]}{self.mirror.path(Path(include[2]))}"

        for file in self._build.non_system_files():
            if file in edits:
                source = Source.from_bytes(edits[file])
            elif file not in self._replaced:
                source = self._build.project.source(file)
            else:
                continue
            text, count = _ABSOLUTE_INCLUDE.subn(into_mirror, source.text)
            if count:
                self._replaced[file] = Source(text).content


class _MissingHeaders:
    """Supplies the headers that one command does not find, at the end of its search path.

    A missing header stops the compiler, and would hide every later error. Each command has its own
    supply, so that no other command's `__has_include` finds these files.
    """

    def __init__(
        self,
        build: Build,
        comparison: ReleaseComparison,
        outcome: CompilerOutcome,
        find_successor: SuccessorFinder | None,
    ) -> None:
        """Each removed header that the command includes is recorded in `outcome`."""
        self.stand_ins: dict[str, StandIn] = {}
        """The empty files that were supplied, by absolute path."""
        self.markers: dict[str, str] = {}
        """The spelling of each removed header, by the path of the `#error` file in its place."""
        self._roots: list[IncludeRoot] = []
        """The include folders of the rebuilt headers that were supplied."""
        self._written_folders: list[Path] = []
        """An include folder for each stand-in and marker."""
        self._includer_folders: list[Path] = []
        """The folders of the files that get a successor, which may be spelled relative to them."""
        self._build = build
        self._comparison = comparison
        self._outcome = outcome
        self._find_successor = find_successor

    def folders(self, stage: _Stage) -> list[Path]:
        """Return the folders to add to the end of the command's search path."""
        roots = map(stage.folder_for, (*stage.placement.fallback_roots, *self._roots))
        return [*roots, *self._written_folders, *map(stage.mirror.path, self._includer_folders)]

    async def supply(self, spelled: str, includer: Location, stage: _Stage) -> bool:
        """Supply a header that `includer` did not find, and return whether a new stage is needed.

        The supply is a marker if the header was removed, else the release's own header, and else an
        empty stand-in. `CompilerStoppedError` is raised if a file of the user's misses a header
        that is not the release's to supply.
        """
        build, installed, release = self._build, self._build.installed, self._comparison.new
        file = Path(includer.file)
        is_from_user = file.is_absolute() and not (
            installed.contains(file) or build.is_temporary(includer.file)
        )
        if is_from_user:
            await installed.add_fallback(spelled)
        if len(installed.fallback_roots) > len(stage.placement.fallback_roots):
            return True
        if old_path := self._old_path_if_removed(spelled, stage):
            await self._supply_marker(spelled, old_path, file if is_from_user else None)
            return False

        old = installed.release.find(spelled)
        new = await release.look_up(spelled)
        if new and self._would_be_installed(new, is_old=bool(old), is_from_user=is_from_user):
            is_supplied = new.root in self._roots and stage.has_header(new.path)
            if not is_supplied:
                if new.root not in self._roots:
                    self._roots.append(new.root)
                await release.read_folder_of(new.path)
                return not stage.has_header(new.path)
        if is_from_user and not (old and old.root in installed.fallback_roots):
            self._outcome.stopped_at = includer
            raise CompilerStoppedError(f"the compiler does not find {spelled}")
        cause = None if old or spelled in release.unlisted else "nor is it installed"
        stand_in = StandIn(spelled, cause=cause, was_listed=bool(old))
        self.stand_ins[self._write(spelled, "")] = stand_in
        return False

    def _would_be_installed(self, header: FoundHeader, *, is_old: bool, is_from_user: bool) -> bool:
        """Return whether an install of the release can be taken to have a listed header.

        `is_old` says that the old release lists the header too, and `is_from_user` that a file of
        the user's includes it.
        """
        release = self._comparison.new
        is_public = header.path in release.public
        if not self._build.installed.folders:
            return True
        if is_from_user:
            # An old header that the compiler did not find is one that the library does not install.
            return is_public and not is_old
        return is_public or release.is_auxiliary(header.path)

    def _old_path_if_removed(self, spelled: str, stage: _Stage) -> str | None:
        """Return the old listed path of an included header, if the release has removed it."""
        installed, comparison = self._build.installed, self._comparison
        ending = f"/{normal_spelling(spelled)}"
        for file, path in stage.placement.removed.items():
            if str(file).endswith(ending) or ending.endswith(str(file)):
                return path
        old = installed.release.find(spelled)
        if old is None or old.root not in installed.fallback_roots:
            return None
        is_kept = comparison.expected_path(old.path, spelled) in comparison.new.paths
        return None if is_kept or comparison.may_be_unlisted(old.path) else old.path

    async def _supply_marker(self, spelled: str, old_path: str, includer: Path | None) -> None:
        """Put an `#error` in a removed header's place, followed by an include of its successor.

        Unlike a missing header, an `#error` does not stop the compiler, which then names each line
        that includes it. `includer` is None unless the including file is the user's.
        """
        successor = None
        if includer and self._find_successor:
            successor = await self._find_successor(spelled, old_path, includer)
        text = "#error gone\n"
        if successor:
            text += f"#include <{successor}>\n"
        self.markers[self._write(spelled, text)] = spelled
        self._outcome.removed_headers[spelled] = old_path
        if includer and successor:
            self._includer_folders.append(includer.parent)
        else:
            self._outcome.lacks_successor = True

    def _write(self, spelled: str, text: str) -> str:
        """Write a file that `spelled` finds, in an include folder of its own. Return its path."""
        top = self._build.scratch / sha256(os.fsencode(f"{spelled}\n{text}")).hexdigest()[:16]
        # The include folder lies deep enough for each `../` in the spelling to stay below `top`.
        folder = top.joinpath(*["below"] * spelled.count("../"))
        file = Path(os.path.normpath(folder / spelled))
        failure = CompilerStoppedError(f"the compiler does not find {spelled}")
        if folder in self._written_folders or not file.is_relative_to(top):
            raise failure
        try:
            if not file.exists():
                folder.mkdir(parents=True, exist_ok=True)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(Source(text).content)
        except (OSError, ValueError) as error:
            raise failure from error
        self._written_folders.append(folder)
        return str(file)


def _missing_header(
    preprocessed: PreprocessorRun, outcome: CompilerOutcome
) -> tuple[str, Location]:
    """Return the header at which the preprocessor stopped, and the line that includes it.

    `CompilerStoppedError` is raised if the preprocessor stopped for another reason.
    """
    diagnostics = parse_diagnostics(preprocessed.output.stderr, outcome.identify)
    error = next((diagnostic for diagnostic in reversed(diagnostics) if diagnostic.is_error), None)
    if error is None or error.missing_header is None:
        raise CompilerStoppedError(error.message if error else "the preprocessor failed")
    # A header of `-include` is missed in a pseudo-file, such as `<built-in>`.
    includers = (location for location in error.backtrace if not location.file.endswith(">"))
    return error.missing_header, next(includers, Location(str(outcome.unit.command.file), 0))


def _as_missing_header(marker_error: Diagnostic, spelled: str) -> Diagnostic:
    """Turn a marker's `#error` into the error that a real build gives at the include."""
    includers = marker_error.includers
    message = f"{spelled}: No such file or directory"
    return Diagnostic(message, "error", backtrace=includers[:1], includers=includers[1:])


def _failing_stand_ins(outcome: CompilerOutcome) -> set[str]:
    """Return the installed stand-ins that have errors, and so must have changed in the release."""
    installed = {file for file, stand_in in outcome.stand_ins.items() if stand_in.installed}
    return installed.intersection(error.backtrace[0].file for error in outcome.header_errors)
