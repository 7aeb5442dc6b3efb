"""Includes of a header that was removed, moved or deprecated, or that the site does not list."""

from collections.abc import Set

from msgspec.structs import replace

from crawler.analysis.graph.doubts import Doubt
from crawler.cpp.directives import Form
from crawler.cpp.uses import words_of
from crawler.model.findings import Fix
from crawler.model.names import UNNAMED, Deprecation, unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.project.user_files import FORCED, Included, UserFile
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.problem import Cause, Problem


class LostHeaders:
    """Judges one include at a time. `entries` are foreign spellings that lead into the library."""

    def __init__(self, versions: Versions, fixes: Fixes, entries: Set[str]) -> None:
        self._versions = versions
        self._fixes = fixes
        self._entries = entries

    def judge(self, number: int, file: UserFile, included: Included) -> Problem | None:
        header = self._versions.header(included.spelled)
        if header.fate is Fate.UNLISTED or header.spelled in self._entries:
            cause = Cause.HEADER_LEFT_SITE if header.old else Cause.HEADER_NEVER_LISTED
            doubt = Doubt("not_on_site", "", "it")
            return Problem(cause, header.spelled, self._versions.since(), doubt=doubt)
        problem = None
        if header.fate is Fate.KEPT:
            problem = self._deprecated(number, file, included, header)
        elif header.fate in (Fate.MOVED, Fate.REMOVED):
            problem = self._gone(number, file, included, header)
        is_editable = included.directive.line != FORCED and included.directive.spelled in file.text
        return problem._replace(fix=None) if problem and not is_editable else problem

    def _gone(self, number: int, file: UserFile, included: Included, header: Header) -> Problem:
        new, spelled = self._versions.new, included.directive.spelled
        since = self._versions.since(
            lambda release: (
                release.paths_of(header.spelled) in ((), header.new)
                and not release.includes_unlisted(header.spelled)
            )
        )
        if header.fate is Fate.MOVED:
            fix = self._fixes.for_header(number, header.new[0], replaces=spelled)
            cause, other = Cause.HEADER_MOVED, fix.include if fix else header.new[0]
            namesake = header.new[0]
        else:
            fix = self._for_its_names(number, file, header, spelled)
            namesake = other = new.unlisted_namesake(header.spelled) or ""
            cause = Cause.HEADER_REMOVED_FOR_UNLISTED if other else Cause.HEADER_REMOVED
        return Problem(cause, spelled, since, other=other, fix=fix).doubted(
            Doubt("include_path", "") if namesake.endswith(f"/{spelled}") else None,
            Doubt("generated", "") if self._may_be_generated(file, included, header) else None,
        )

    def _used_names(self, file: UserFile, header: Header) -> list[str]:
        words, of = words_of(file.text), self._versions.old.providers.of
        return [
            found.name
            for path in header.old
            for found in of(path).declarations
            if found.kind not in (*UNNAMED, "namespace") and unqualified(found.name) in words
        ]

    def _for_its_names(
        self, number: int, file: UserFile, header: Header, spelled: str
    ) -> Fix | None:
        for name in self._used_names(file, header):
            fix = self._fixes.for_name(number, name, defined=True)
            if fix := fix or self._fixes.for_name(number, name, defined=False):
                return self.in_place_of(spelled, fix, name)
        return None

    def in_place_of(self, spelled: str, fix: Fix, name: str) -> Fix:
        """Turns the include to add for `name` into the replacement of a removed one."""
        old = self._versions.old
        was = old.providers.through(old.paths_of(fix.include)).find(name)
        return replace(fix, replaces=spelled, works_with_old=was.answer == "sure")

    def _may_be_generated(self, file: UserFile, included: Included, header: Header) -> bool:
        """`"config.h"` fits the library's `lib/config.h`, but may be the user's build's own."""
        return (
            included.directive.form is Form.QUOTES
            and "/" not in included.spelled
            and "/" in self._versions.old.spell(header.old[0])
            and not self._used_names(file, header)
        )

    def _deprecated(
        self, number: int, file: UserFile, included: Included, header: Header
    ) -> Problem | None:
        versions, spelled = self._versions, included.directive.spelled
        warning = _warning(versions.new, header.new) if len(header.new) == 1 else None
        earlier = _warning(versions.old, header.old)
        if warning is None or (earlier and earlier.fatal >= warning.fatal):
            return None
        since = versions.since(
            lambda release: (
                bool(_warning(release, release.paths_of(header.spelled))) if release.names else None
            )
        )
        fix = self._successor(number, file, header, warning, spelled)
        cause = Cause.HEADER_REFUSES if warning.fatal else Cause.HEADER_WARNS
        problem = Problem(cause, spelled, since, other=warning.message.rstrip("."), fix=fix)
        if not warning.fatal:
            return problem.doubted(Doubt("note" if warning.is_note else "warning", ""))
        condition = warning.condition
        return problem.doubted(Doubt("compiled_if", "", condition=condition) if condition else None)

    def _successor(
        self, number: int, file: UserFile, header: Header, warning: Deprecation, spelled: str
    ) -> Fix | None:
        """The header that the warning names, or else the only one that this one includes."""
        new, path = self._versions.new, header.new[0]
        index = new.providers.index
        mentioned = [word.strip("<>\"'`,.()") for word in warning.message.split()]
        named = [found for word in mentioned if "." in word for found in new.paths_of(word)]
        choices = {*named} - {path} or set(index.names(index.includes[index.number[path]]))
        if len(choices) != 1:
            return None
        successor = choices.pop()
        keeps = new.providers.through([successor])
        own = (found.name for found in new.providers.of(path).declarations)
        words = words_of(file.text)
        if any(unqualified(name) in words and keeps.find(name).answer == "no" for name in own):
            return None
        return self._fixes.for_header(number, successor, replaces=spelled)


def _warning(release: Release, paths: tuple[str, ...]) -> Deprecation | None:
    warnings = (release.providers.of(path).deprecation for path in paths)
    return next((warning for warning in warnings if warning and warning.taken), None)
