"""The quick look: what can be said of a file that no compiler has judged.

It follows the includes under every `#if`, and sees three things:

- An include of a removed header breaks, or is at risk under an `#if`.
- A name that the file's includes have lost is at risk, if it stands in the file as a word.
- Any other change in the code that the file reaches cannot be told, and is reported once for the
  run. Comments and layout are no change.

So a file that reaches changed code never passes.
"""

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
from crawler.upgrading.commands import CompileCommand, resolve_parent
from crawler.upgrading.installed import InstalledCopy
from crawler.upgrading.project import Project
from crawler.upgrading.reach import CommandReach, LibraryInclude, reach_of
from crawler.upgrading.release import ReleaseComparison
from crawler.upgrading.source import Source


class QuickLook:
    """Checks commands without a compiler. The attributes are filled by `findings`."""

    def __init__(
        self, project: Project, comparison: ReleaseComparison, causes: CauseFinder
    ) -> None:
        self.files: set[Path] = set()
        """The user's files that were looked at."""
        self.library_sources: set[Path] = set()
        """The library's own sources among the commands, which were left out."""
        self.reaches_library = False
        """Whether any file that was looked at includes a listed header."""
        self._project = project
        self._comparison = comparison
        self._causes = causes

    async def findings(self, commands: Sequence[CompileCommand]) -> list[Finding]:
        """Return the findings for some commands, in no particular order and perhaps repeated."""
        comparison = self._comparison
        findings: list[Finding] = []
        changed_by_file: dict[Path, list[str]] = {}
        for command, reach in (await self._reach_of_user_commands(commands)).items():
            if command.is_header and resolve_parent(command.file) in self.files:
                continue
            self.files |= reach.files
            self.reaches_library |= bool(reach.library_includes)
            for include in reach.library_includes:
                await comparison.old.read_folder_of(include.path)
                await comparison.new.read_folder_of(self._new_path(include))
            changed = [*self._changed_headers(reach), *self._unknown_headers(reach)]
            if not changed:
                continue
            changed_by_file.setdefault(command.file, []).extend(changed)
            for include in reach.library_includes:
                if finding := await self._header_finding(include):
                    findings.append(finding)
            findings += [finding async for finding in self._name_findings(reach)]
        if changed_by_file:
            findings.append(self._not_compiled_finding(changed_by_file))
        return findings

    async def _reach_of_user_commands(
        self, commands: Sequence[CompileCommand]
    ) -> dict[CompileCommand, CommandReach]:
        """Return what each command reaches, without those that compile the library's own files."""
        searched = {
            (command.folder / folder).resolve()
            for command in commands
            for folder in command.flags.searched
        }
        installed = InstalledCopy(self._project, self._comparison.old, searched)
        headers = (resolve_parent(command.file) for command in commands if command.is_header)
        await installed.locate(headers)
        reaches = {
            command: await reach_of(command, self._project, installed) for command in commands
        }
        of_library = {
            command for command in commands if installed.contains(resolve_parent(command.file))
        }
        self.library_sources = {command.file for command in of_library if not command.is_header}
        return {command: reach for command, reach in reaches.items() if command not in of_library}

    def _new_path(self, include: LibraryInclude) -> str:
        """Return the path that the new release must list for an include to keep working."""
        return self._comparison.expected_path(include.path, include.directive.spelled)

    def _is_kept(self, include: LibraryInclude) -> bool:
        """Return whether the new release still lists the header that an include names."""
        return self._new_path(include) in self._comparison.new.paths

    def _changed_headers(self, reach: CommandReach) -> Iterator[str]:
        """Yield the reached headers that are not known to have the same code in both releases."""
        old, new = self._comparison.old, self._comparison.new
        includes = reach.library_includes
        yield from (include.path for include in includes if not self._is_kept(include))
        reached = list(dict.fromkeys(include.path for include in includes))
        for path in reached:  # The list grows as it is read.
            new_path = self._comparison.aligned_path(path)
            if new_path in new.failures:
                yield new.describe_failure(new_path)
            elif path in old.failures:
                yield old.describe_failure(path)
            elif (
                new_path not in new.sources
                or old.sources[path].compact_code != new.sources[new_path].compact_code
            ):
                yield path
            else:
                yield from old.unlisted.intersection(name for name, _ in old.includes_of(path))
                for included in old.included_by(path):
                    if included not in reached:
                        reached.append(included)

    def _unknown_headers(self, reach: CommandReach) -> Iterator[str]:
        """Yield the spellings of other headers through which the upgrade may affect a command.

        Those are the headers of a `__has_include` that only one release has, and the headers that
        may be the library's but are not listed. Doxygen leaves out a header such as `<QPainter>`,
        which only forwards to `qpainter.h`.
        """
        old, new = self._comparison.old, self._comparison.new
        yield from reach.unlisted
        sources = map(self._project.source, reach.files)
        probed = {spelled for source in sources for spelled in source.probed_headers}
        yield from (name for name in probed if bool(old.find(name)) != bool(new.find(name)))
        external = [spelled for spelled in reach.external if not is_platform_header(spelled)]
        if not external:
            return
        public = (Path(path.lower()) for path in old.public)
        library_names = {name for path in public for name in (path.stem, path.parent.name)}
        for spelled in external:
            is_unlisted = any(f"/{name}".endswith(f"/{spelled}") for name in old.unlisted)
            has_library_name = spelled.lower().partition("/")[0] in library_names
            if is_unlisted or has_library_name or new.find(spelled):
                yield spelled

    async def _header_finding(self, include: LibraryInclude) -> Finding | None:
        """Return a finding if an included header has been removed or deprecated."""
        path, spelled, line = include.path, include.directive.spelled, include.directive.line
        source, file = self._project.source(include.file), self._project.display_path(include.file)
        if self._is_kept(include):
            warning = await self._causes.deprecated_header(spelled, path, source)
            return warning.at(file, line, "at_risk") if warning else None
        cause = await self._causes.removed_header(spelled, path, source)
        if self._comparison.may_be_unlisted(path):
            return cause.at(file, line, "cannot_tell", self._comparison.new.unlisted_doubt)
        # `"config.h"` fits the library's `lib/config.h`, but may be the build's own.
        may_be_own = include.directive.form is Form.QUOTES and "/" not in spelled and "/" in path
        is_certain = include.is_unconditional and not may_be_own
        return cause.at(file, line, "breaks" if is_certain else "at_risk")

    async def _name_findings(self, reach: CommandReach) -> AsyncIterator[Finding]:
        """Yield a finding for each name that the includes have lost, at its first use in a file."""
        kept = list(filter(self._is_kept, reach.library_includes))
        if not kept:
            return
        includes = {include.directive.spelled: include.path for include in kept}
        old_headers, new_headers = set(includes.values()), set(map(self._new_path, kept))
        for file in sorted(reach.files):
            source = self._project.source(file)
            losses = self._causes.losses(sorted(source.words), old_headers, new_headers)
            causes = [await self._causes.lost_name(loss, includes) for loss in losses]
            for name in sorted(standard_uses(source.bare_code, set(source.words))):
                if not reach.external.isdisjoint(standard_headers_of(name)):
                    continue  # The user's code includes the name's header itself.
                if lost := self._causes.lost_external(name, old_headers, new_headers, includes):
                    causes.append(lost)
            for cause in causes:
                if line := _first_use(unqualified(cause.name), source):
                    yield cause.at(self._project.display_path(file), line, "at_risk")

    def _not_compiled_finding(self, changed_by_file: dict[Path, list[str]]) -> Finding:
        """Return the one finding for all the files that reach changed headers."""
        names = sorted({name for changed in changed_by_file.values() for name in changed})
        message = (
            f"{counted(len(changed_by_file), 'file')} that no compiler judged may reach code that "
            f"has changed, or that is missing from {self._comparison.new.origin}: {some_of(names)}."
        )
        file = self._project.display_path(next(iter(changed_by_file)))
        return Cause("not_compiled", names[0], message).at(file, None, "cannot_tell")


def _first_use(word: str, source: Source) -> int | None:
    """Return the first line that has a word outside comments, literals and includes, or None."""
    code = source.bare_code
    use = re.search(rf"(?m)^(?![ \t]*#[ \t]*include).*\b{re.escape(word)}\b", code)
    return code.count("\n", 0, use.start()) + 1 if use else None
