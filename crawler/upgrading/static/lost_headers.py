"""Includes of a header that was removed, moved or deprecated."""

from msgspec.structs import replace

from crawler.cpp.directives import Form
from crawler.cpp.uses import words_of
from crawler.model.findings import Fix
from crawler.model.names import UNNAMED, Deprecation, unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.project.user_files import FORCED, Included, UserFile
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.loss import Loss


class LostHeaders:
    """Judges one include at a time."""

    def __init__(self, versions: Versions, fixes: Fixes) -> None:
        self._versions = versions
        self._fixes = fixes

    def judge(self, number: int, file: UserFile, included: Included) -> Loss | None:
        header = self._versions.header(included.spelled)
        if header.fate is Fate.KEPT:
            loss = self._deprecated(number, file, included, header)
        elif header.fate is Fate.UNLISTED:
            loss = self._unlisted(header)
        elif header.fate in (Fate.MOVED, Fate.REMOVED):
            loss = self._gone(number, file, included, header)
        else:
            return None
        is_editable = included.directive.line != FORCED and included.directive.spelled in file.text
        return loss if is_editable or loss is None else loss._replace(fix=None)

    def _gone(self, number: int, file: UserFile, included: Included, header: Header) -> Loss:
        new, spelled = self._versions.new, included.directive.spelled
        since = self._versions.since(
            lambda release: (
                release.paths_of(header.spelled) in ((), header.new)
                and not release.includes_unlisted(header.spelled)
            )
        )
        if header.fate is Fate.MOVED:
            fix = self._fixes.for_header(number, header.new[0], replaces=spelled)
            successor = fix.include if fix else header.new[0]
            loss = Loss(
                "breaks", "header_moved", spelled, f"{spelled} moved to {successor}", since, fix
            )
        else:
            fix = self._for_its_names(number, file, header, spelled)
            cause, namesake = f"{spelled} was removed", new.unlisted_namesake(header.spelled)
            if namesake:
                cause += f"; the library now includes {namesake}, which is not on the site"
            loss = Loss("breaks", "header_removed", spelled, cause, since, fix)
            if namesake and namesake.endswith(f"/{spelled}"):
                loss = loss.doubted(_BY_FOLDER)
        if any(path.endswith(f"/{spelled}") for path in header.new):
            loss = loss.doubted(None if header.new[0] in new.providers.public else _BY_FOLDER)
        return loss.doubted(_MAY_BE_OWN if self._may_be_own(file, included, header) else None)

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
                return self._in_place_of(spelled, fix, name)
        return None

    def replaced_for(self, removal: Loss, use: Loss) -> Loss:
        """The removal of a header, with the fix of a name that came with it as its own."""
        return removal._replace(fix=use.fix and self._in_place_of(removal.name, use.fix, use.name))

    def _in_place_of(self, spelled: str, fix: Fix, name: str) -> Fix:
        old = self._versions.old
        was = old.providers.through(old.paths_of(fix.include)).find(name)
        return replace(fix, replaces=spelled, works_with_old=was.answer == "sure")

    def _may_be_own(self, file: UserFile, included: Included, header: Header) -> bool:
        """`"config.h"` may be a file that the user's build generates."""
        directive = included.directive
        return (
            directive.form is Form.QUOTES
            and "/" not in included.spelled
            and "/" in self._versions.old.spell(header.old[0])
            and not self._used_names(file, header)
        )

    def _unlisted(self, header: Header) -> Loss | None:
        new = self._versions.new
        if new.includes_unlisted(header.spelled):
            return None  # The library includes it, so it is there.
        cause = f"{header.spelled} is not on the site of {new.version}"
        loss = Loss("breaks", "header_removed", header.spelled, cause, new.version)
        return loss.doubted("The site leaves out headers like it, so it may exist", "cannot_tell")

    def _deprecated(
        self, number: int, file: UserFile, included: Included, header: Header
    ) -> Loss | None:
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
        verb = "stops with an error" if warning.fatal else "warns"
        cause = f'{spelled} now {verb}: "{warning.message.rstrip(".")}"'
        fix = self._successor(number, file, header, warning, spelled)
        loss = Loss("breaks", "header_deprecated", spelled, cause, since, fix)
        if not warning.fatal:
            return loss.doubted("With -Werror, that stops the build")
        is_first = all(each.directive.line >= included.directive.line for each in file.includes)
        is_sure = not warning.condition or (
            is_first and file.is_source and not file.defines and "define" not in file.text
        )
        return loss.doubted(None if is_sure else f"It does so only if {warning.condition}")

    def _successor(
        self, number: int, file: UserFile, header: Header, warning: Deprecation, spelled: str
    ) -> Fix | None:
        """The header that the warning names, or else the only one that this one forwards to."""
        new, path = self._versions.new, header.new[0]
        mentioned = [word.strip("<>\"'`,.()") for word in warning.message.split()]
        named = [found for word in mentioned if "." in word for found in new.paths_of(word)]
        choices = {*named} - {path} or set(new.providers.includes.sure.get(path, ()))
        if len(choices) != 1:
            return None
        successor = choices.pop()
        keeps = new.providers.through([successor])
        own = (found.name for found in new.providers.of(path).declarations)
        words = words_of(file.text)
        if any(unqualified(name) in words and keeps.find(name).answer == "no" for name in own):
            return None
        return self._fixes.for_header(number, successor, replaces=spelled)


_BY_FOLDER = "It is still found if its new folder is on your include path"
_MAY_BE_OWN = "That matters unless the include means a file that your build generates"


def _warning(release: Release, paths: tuple[str, ...]) -> Deprecation | None:
    warnings = (release.providers.of(path).deprecation for path in paths)
    return next((warning for warning in warnings if warning and warning.taken), None)
