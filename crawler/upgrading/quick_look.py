"""What can be said of a file without a compiler: gone headers, lost words, and changed code."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from crawler.cpp.directives import Form
from crawler.cpp.standard_names import standard_headers_of
from crawler.cpp.uses import standard_uses
from crawler.model.external_headers import is_platform_header
from crawler.model.findings import Finding
from crawler.model.names import unqualified
from crawler.text import counted, some_of
from crawler.upgrading.causes import Cause, CauseFinder
from crawler.upgrading.commands import CompileCommand, place_of
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.project import Project
from crawler.upgrading.reach import LibraryInclude, UnitReach, reach_of
from crawler.upgrading.release import ReleaseComparison


class QuickLook:
    """It never passes a file that reaches changed code."""

    def __init__(
        self, project: Project, comparison: ReleaseComparison, causes: CauseFinder
    ) -> None:
        self.files: set[Path] = set()
        """Those that it has looked at."""
        self.library_sources: set[Path] = set()
        self.reaches_library = False
        self._project = project
        self._comparison = comparison
        self._causes = causes

    async def findings(self, commands: Sequence[CompileCommand]) -> list[Finding]:
        comparison, found = self._comparison, list[Finding]()
        changed: dict[Path, list[str]] = {}
        for command, reach in (await self._users_commands(commands)).items():
            if command.is_header and place_of(command.file) in self.files:
                continue
            self.files |= reach.files
            self.reaches_library |= bool(reach.entries)
            for entry in reach.entries:
                await comparison.old.read_folder_of(entry.path)
                await comparison.new.read_folder_of(self._now(entry))
            if names := [*self._changed_headers(reach), *self._unknown_headers(reach)]:
                changed.setdefault(command.file, []).extend(names)
                found += filter(None, [await self._of_header(entry) for entry in reach.entries])
                found += [finding async for finding in self._of_names(reach)]
        if names := sorted({name for each in changed.values() for name in each}):
            message = (
                f"{counted(len(changed), 'file')} that no compiler judged may reach code that has "
                f"changed, or that is missing from {comparison.new.origin}: {some_of(names)}."
            )
            file = self._project.shown(next(iter(changed)))
            found.append(Cause("not_compiled", names[0], message).at(file, None, "cannot_tell"))
        return found

    async def _users_commands(
        self, commands: Sequence[CompileCommand]
    ) -> dict[CompileCommand, UnitReach]:
        """What each reaches, without those that compile the library's own files."""
        searched = {(c.folder / each).resolve() for c in commands for each in c.flags.searched}
        installed = InstalledCopy(self._project, self._comparison.old, searched)
        await installed.locate(place_of(c.file) for c in commands if c.is_header)
        reaches = {each: await reach_of(each, self._project, installed) for each in commands}
        theirs = {each for each in commands if installed.holds(place_of(each.file))}
        self.library_sources = {each.file for each in theirs if not each.is_header}
        return {command: reach for command, reach in reaches.items() if command not in theirs}

    def _now(self, entry: LibraryInclude) -> str:
        """The path that the header would have in the new release."""
        return self._comparison.kept_as(entry.path, entry.include.spelled)

    def _changed_headers(self, reach: UnitReach) -> Iterator[str]:
        """The reached headers that are not known to have the same code in both releases."""
        old, new = self._comparison.old, self._comparison.new
        yield from (entry.path for entry in reach.entries if self._now(entry) not in new.paths)
        reached = list(dict.fromkeys(entry.path for entry in reach.entries))
        for path in reached:
            now = self._comparison.aligned(path)
            if now in new.failures or path in old.failures:
                yield new.explained(now) if now in new.failures else old.explained(path)
            elif now not in new.sources or old.sources[path].essence != new.sources[now].essence:
                yield path
            else:
                yield from old.unlisted.intersection(name for name, _ in old.includes_of(path))
                reached += (each for each in old.included_by(path) if each not in reached)

    def _unknown_headers(self, reach: UnitReach) -> Iterator[str]:
        """Those that come or go with the release, or that may be the library's but are not listed.

        Doxygen leaves out a header such as `<QPainter>`, which only forwards to `qpainter.h`.
        """
        old, new = self._comparison.old, self._comparison.new
        yield from reach.unlisted
        probed = {name for file in reach.files for name in self._project.source(file).probed}
        yield from (name for name in probed if bool(old.find(name)) != bool(new.find(name)))
        if outside := [name for name in reach.outside if not is_platform_header(name)]:
            public = (Path(path.lower()) for path in old.public)
            names = {name for path in public for name in (path.stem, path.parent.name)}
            for spelled in outside:
                is_included = any(f"/{each}".endswith(f"/{spelled}") for each in old.unlisted)
                if is_included or spelled.lower().partition("/")[0] in names or new.find(spelled):
                    yield spelled

    async def _of_header(self, entry: LibraryInclude) -> Finding | None:
        file, include, path, is_sure = entry
        spelled, source = include.spelled, self._project.source(file)
        place = self._project.shown(file), include.line
        if self._now(entry) in self._comparison.new.paths:
            warning = await self._causes.deprecated_header(spelled, path, source)
            return warning.at(*place, "at_risk") if warning else None
        cause = await self._causes.gone_header(spelled, path, source)
        if self._comparison.may_be_unlisted(path):
            return cause.at(*place, "cannot_tell", self._comparison.new.may_still_have)
        # `"config.h"` fits the library's `lib/config.h`, but may be the build's own.
        may_be_own = include.form is Form.QUOTES and "/" not in spelled and "/" in path
        return cause.at(*place, "breaks" if is_sure and not may_be_own else "at_risk")

    async def _of_names(self, reach: UnitReach) -> AsyncIterator[Finding]:
        """Each name that the includes have lost, where it first stands in a file as a word."""
        causes, new = self._causes, self._comparison.new
        kept = [entry for entry in reach.entries if self._now(entry) in new.paths]
        entries = {entry.include.spelled: entry.path for entry in kept}
        was, now = set(entries.values()), set(map(self._now, kept))
        for file in sorted(reach.files) if kept else ():
            source = self._project.source(file)
            losses = causes.losses(sorted(source.words), was, now)
            found = [await causes.lost_name(loss, entries) for loss in losses]
            for name in sorted(standard_uses(source.bare, set(source.words))):
                if reach.outside.isdisjoint(standard_headers_of(name)):
                    found += filter(None, [causes.lost_external(name, was, now, entries)])
            for cause in found:
                word = rf"(?m)^(?![ \t]*#[ \t]*include).*\b{re.escape(unqualified(cause.name))}\b"
                if use := re.search(word, source.bare):
                    line = source.bare.count("\n", 0, use.start()) + 1
                    yield cause.at(self._project.shown(file), line, "at_risk")
