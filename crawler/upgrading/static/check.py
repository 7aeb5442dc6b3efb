"""Checks the user's files against an upgrade."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from crawler.cpp.macros import Macro, scope_macros, with_scopes_expanded
from crawler.cpp.uses import Code, Use, words_of
from crawler.model.findings import VERDICTS, Finding
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import FORCED, UserFile
from crawler.upgrading.static.branches import Branches
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.inclusion import Inclusion, Nodes, Visible
from crawler.upgrading.static.loss import Loss
from crawler.upgrading.static.lost_externals import LostExternals
from crawler.upgrading.static.lost_headers import LostHeaders
from crawler.upgrading.static.lost_names import LostNames
from crawler.upgrading.static.places import UserNames, UseSite
from crawler.upgrading.static.supply import Supplies
from crawler.upgrading.static.suspects import Suspects

_ERROR = re.compile(r"^[ \t]*#[ \t]*error\b", re.MULTILINE)


def check_upgrade(versions: Versions, files: Sequence[UserFile]) -> list[Finding]:
    """Gravest first, then by place."""
    findings = _Check(versions, files).findings()
    return sorted(findings, key=lambda f: (VERDICTS.index(f.verdict), f.file, f.line or 0, f.name))


class _Check:
    """Joins the judges of headers, names and externals to the places where each applies."""

    def __init__(self, versions: Versions, files: Sequence[UserFile]) -> None:
        self._versions = versions
        self._files = files
        nodes, codes = Nodes(files), _codes(versions, files)
        supplies, fixes = Supplies(versions, nodes), Fixes(versions, files)
        self._branches = Branches(versions, nodes, supplies, codes)
        self._inclusion = Inclusion(nodes, self._branches.taken)
        self._suspects = Suspects(versions, self._inclusion, supplies, codes)
        words = [self._suspects.in_file(number) for number in range(len(files))]
        self._user = UserNames(self._inclusion, codes, words, versions.new.macros)
        self._headers = LostHeaders(versions, fixes)
        self._names = LostNames(versions, supplies, self._user, fixes)
        self._externals = LostExternals(versions, nodes, supplies, self._user)
        self._over_units = lru_cache(maxsize=1 << 12)(self._worst_over_units)
        self._checked = [
            number
            for number, file in enumerate(files)
            if file.is_checked and self._inclusion.is_compiled(number) is not False
        ]
        self._tests = {number: self._macro_tests(number, words[number]) for number in self._checked}
        meeting = {
            place.file
            for number in self._checked
            for use in self._user.uses[number]
            for place in self._user.places(number, use)
        }
        meeting.update(n for n in self._checked if self._tests[n] or self._user.uses[n])
        self._contexts = self._inclusion.contexts(meeting, nodes.outside | self._user.relevant)

    def findings(self) -> Iterator[Finding]:
        for number in self._checked:
            path, told = self._files[number].path, set[tuple[str, int]]()
            for line, loss in self._of_file(number):
                # One include mends all the uses of an external name, so the first stands for all.
                key = loss.name, 0 if loss.kind == "external_lost" else line
                if key not in told:
                    told.add(key)
                    yield loss.at(path, line or None)

    def _of_file(self, number: int) -> Iterator[tuple[int, Loss]]:
        """A removed header gives way to the one that a use needs, which settles that use."""
        names = list(self._of_names(number))
        for line, loss in self._of_includes(number):
            needed = (
                lost
                for at, lost in names
                if at > line and lost.fix and lost.kind != "external_lost"
            )
            if loss.kind == "header_removed" and loss.verdict == "breaks" and line != FORCED:
                first = next(needed, None)
                loss = self._headers.replaced_for(loss, first) if first else loss
            if loss.fix and loss.verdict == "breaks":
                names = [
                    (at, lost)
                    for at, lost in names
                    if not (at > line and lost.fix and lost.fix.include == loss.fix.include)
                ]
            yield line, loss
        yield from names

    def _of_includes(self, number: int) -> Iterator[tuple[int, Loss]]:
        file = self._files[number]
        for included in file.includes:
            line = included.directive.line
            taken = self._branches.taken(number, line).new
            if included.file is not None or taken is False:
                continue
            loss = self._headers.judge(number, file, included)
            if loss and not (taken is None and self._is_a_fallback(file, loss)):
                yield line, loss.doubted(self._condition_at(number, line))

    def _is_a_fallback(self, file: UserFile, loss: Loss) -> bool:
        """Whether another branch includes the successor, as code for both versions does."""
        return loss.fix is not None and any(
            each.directive.spelled == loss.fix.include and each.directive.condition
            for each in file.includes
        )

    def _of_names(self, number: int) -> Iterator[tuple[int, Loss]]:
        uses = sorted(self._user.uses[number], key=lambda use: use.line)
        for use in uses:
            losses = (self._at_place(number, place) for place in self._user.places(number, use))
            worst = max(filter(None, losses), key=lambda loss: loss.gravity, default=None)
            if use.macro and not any(self._user.places(number, use)):
                worst = self._at_place(number, UseSite(number, use.line, use))
                worst = worst and worst.doubted(
                    "It stands in a macro that these files never expand"
                )
            if worst:
                yield use.line, worst
        for use in self._tests[number]:
            if loss := self._of_test(number, use):
                yield use.line, loss

    def _at_place(self, number: int, place: UseSite) -> Loss | None:
        """The worst that happens to a use, over the units that compile it."""
        lines = [(place.file, place.line), *place.via]
        if any(self._branches.taken(*each).new is False for each in lines):
            return None
        if self._is_no_use(place.use):
            return None
        own = self._inclusion.before(place.file, place.line)
        worst = self._over_units(number, UseSite(place.file, 0, place.use._replace(line=0)), own)
        if worst is None:
            return None
        doubts = [self._condition_at(*each) for each in lines]
        doubts += [
            f"It is an argument of {macro}, which may drop it"
            for macro in place.use.argument_of
            if self._user.may_drop_arguments(macro)
        ]
        return worst.doubted(next(filter(None, doubts), None))

    def _worst_over_units(self, number: int, place: UseSite, own: Visible) -> Loss | None:
        worst = None
        for context, is_sure in self._contexts[place.file]:
            loss = self._judge(number, place, own.plus(context))
            loss = loss and loss.doubted(None if is_sure else _SOMETIMES_INCLUDED)
            if loss and (worst is None or loss.gravity > worst.gravity):
                worst = loss
            if worst and (worst.verdict == "breaks" or worst.kind == "external_lost"):
                break
        return worst

    def _judge(self, number: int, place: UseSite, visible: Visible) -> Loss | None:
        loss = self._names.judge(number, place, visible) if self._versions.has_names else None
        return loss or self._externals.judge(place, visible)

    def _is_no_use(self, use: Use) -> bool:
        """`TEST(Reader, ReadAll)` outside a function declares what it names."""
        call = use.argument_of[-1] if use.argument_of else ""
        is_bare = "::" not in use.name and not use.is_call and not use.is_local
        return is_bare and call.isupper() and not self._user.is_macro(call)

    def _condition_at(self, number: int, line: int) -> str | None:
        if self._branches.taken(number, line).new is None:
            region = self._files[number].directives.region_at(line)
            return f"It is compiled only if {region and region.condition}"
        return None if self._inclusion.is_compiled(number) else _SOMETIMES_INCLUDED

    def _macro_tests(self, number: int, words: set[str]) -> list[Use]:
        """Each suspect word in an `#if`, at the first line that tests it."""
        tests: dict[str, Use] = {}
        for region in self._files[number].directives.regions if words else ():
            for word in sorted(words_of(region.condition or "") & words):
                is_call = bool(re.search(rf"\b{word}\s*\(", region.condition or ""))
                tests.setdefault(word, Use(word, region.first - 1, "declaration", is_call=is_call))
        return list(tests.values())

    def _of_test(self, number: int, use: Use) -> Loss | None:
        """A lost macro in an `#if` counts as 0. It is an error only if called or checked."""
        if not _is_macro(self._versions.old, use.name):
            return None
        loss = self._at_place(number, UseSite(number, use.line, use._replace(is_call=True)))
        if loss is None or loss.kind == "external_lost":
            return None
        if not _is_macro(self._versions.new, use.name):
            loss = loss._replace(fix=None)
        file = self._files[number]
        for error in _ERROR.finditer(file.text):
            line = file.text.count("\n", 0, error.start()) + 1
            region, taken = file.directives.region_at(line), self._branches.taken(number, line)
            if taken.new and region and use.name in words_of(region.condition or ""):
                return loss
        region = file.directives.region_at(use.line + 1)
        is_guarded = region and re.search(rf"defined\W*{use.name}\b", region.condition or "")
        is_error = use.is_call and not is_guarded
        return loss.doubted(None if is_error else "The #if may now take another branch, silently")


_SOMETIMES_INCLUDED = "The file is included only under an #if"


def _is_macro(release: Release, name: str) -> bool:
    return any(found.kind == "macro" for _, found in release.providers.declared(name))


def _codes(versions: Versions, files: Sequence[UserFile]) -> list[Code]:
    """Each file's code, with the library's and the user's namespace macros expanded."""
    codes = [Code(file.text) for file in files]
    own = {
        name: Macro(name, found.parameters, found.body.replace("\\\n", " "))
        for code in codes
        for name, found in code.macros
        if "namespace" in found.body or found.body.count("{") != found.body.count("}")
    }
    scopes = scope_macros(versions.old.macros | own)
    expanded = (with_scopes_expanded(file.text, scopes) for file in files)
    return [
        code if text == file.text else Code(text)
        for file, code, text in zip(files, codes, expanded, strict=True)
    ]
