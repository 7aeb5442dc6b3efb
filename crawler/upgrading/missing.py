"""A missing header stops the compiler. This supplies one, so that it can go on."""

import os
from collections.abc import Awaitable, Callable
from hashlib import sha256
from pathlib import Path

from crawler.model.listed_paths import normal_spelling
from crawler.upgrading.build import Build
from crawler.upgrading.diagnostics import Location
from crawler.upgrading.outcome import CompilerOutcome, StandIn
from crawler.upgrading.placement import Stage
from crawler.upgrading.processes import CompilerStoppedError
from crawler.upgrading.release import IncludeRoot, ReleaseComparison
from crawler.upgrading.source import Source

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
