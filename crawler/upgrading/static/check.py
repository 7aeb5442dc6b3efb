"""Checks the user's files against an upgrade."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from crawler.analysis.graph.doubts import Doubt
from crawler.cpp.lexer import directives_in
from crawler.cpp.macros import Macro, scope_macros, with_scopes_expanded
from crawler.cpp.uses import Code, Use, words_of
from crawler.model.findings import VERDICTS, Finding
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import FORCED, UserFile
from crawler.upgrading.static.conditions import UserConditions
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.inclusion import Inclusion, Nodes, Visible
from crawler.upgrading.static.lost_externals import LostExternals
from crawler.upgrading.static.lost_headers import LostHeaders
from crawler.upgrading.static.lost_names import LostNames
from crawler.upgrading.static.lost_operators import LostOperators
from crawler.upgrading.static.problem import Cause, Problem
from crawler.upgrading.static.suspects import Suspects
from crawler.upgrading.static.unlisted_entries import unlisted_entries
from crawler.upgrading.static.use_sites import UserNames, UseSite
from crawler.upgrading.static.visible_symbols import Includes
from crawler.upgrading.static.wording import as_finding

_Placed = tuple[int, Problem]
"""A line, and the problem there."""
_SOMETIMES_INCLUDED = Doubt("file_included_if", "")
_SILENT_BRANCH = Doubt("silent_branch", "")


def check_upgrade(versions: Versions, files: Sequence[UserFile]) -> list[Finding]:
    """Gravest first, then by place."""
    findings = _Check(versions, files).findings()
    return sorted(findings, key=lambda f: (VERDICTS.index(f.verdict), f.file, f.line or 0, f.name))


class _Check:
    """Asks the judges of headers, names, externals and operators about each place."""

    def __init__(self, versions: Versions, files: Sequence[UserFile]) -> None:
        self._versions = versions
        self._files = files
        nodes, codes = Nodes(files), _codes(versions, files)
        self._includes = includes = Includes(versions, nodes)
        conditions = UserConditions(versions, nodes, includes, codes)
        self._taken = conditions.taken
        self._inclusion = inclusion = Inclusion(nodes, self._taken)
        suspects = Suspects(versions, inclusion, includes, codes)
        words = [suspects.in_file(number) for number in range(len(files))]
        self._user = user = UserNames(inclusion, codes, words, versions.old)
        fixes = Fixes(versions, files)
        self._headers = LostHeaders(
            versions, fixes, unlisted_entries(versions, inclusion, includes)
        )
        self._names = LostNames(versions, includes, user, fixes, conditions.macros)
        self._externals = LostExternals(versions, includes, user)
        self._operators = LostOperators(versions, fixes)
        self._over_units = lru_cache(maxsize=1 << 12)(self._worst_over_units)
        self._checked = [
            number
            for number, file in enumerate(files)
            if file.is_checked and inclusion.is_compiled(number) is not False
        ]
        self._tests = {
            number: _macro_tests(files[number], words[number]) for number in self._checked
        }
        with_uses = {n for n in self._checked if self._tests[n] or user.uses[n]}
        with_uses |= {s.file for n in with_uses for use in user.uses[n] for s in user.sites(n, use)}
        self._contexts = inclusion.contexts(with_uses, nodes.outside | user.relevant)

    def findings(self) -> Iterator[Finding]:
        for number in self._checked:
            file, told = self._files[number], set[tuple[str, int]]()
            flag = Doubt("unknown_flag", "", file.unknown_flag) if file.unknown_flag else None
            for line, problem in self._of_file(number):
                # One include mends all the uses of an external name, so the first stands for all.
                key = problem.name, 0 if problem.cause is Cause.EXTERNAL_DROPPED else line
                if key not in told:
                    told.add(key)
                    yield as_finding(problem.doubted(flag), file.path, line or None)

    def _of_file(self, number: int) -> Iterator[_Placed]:
        """If the header that declares a lost name can replace a removed include, that is one
        finding and not two."""
        names = sorted(self._of_names(number), key=lambda each: (each[0], -each[1].gravity))
        for line, problem in self._of_includes(number):
            if problem.verdict == "breaks" and line != FORCED:
                below = [each for at, each in names if at > line]
                problem = self._with_replacement(problem, below)
                if fix := problem.fix:
                    mended = {
                        each for each in below if each.fix and each.fix.include == fix.include
                    }
                    names = [(at, each) for at, each in names if at <= line or each not in mended]
            yield line, problem
        yield from names
        yield from self._of_errors(number, names)
        yield from self._of_operators(number)

    def _with_replacement(self, problem: Problem, below: Sequence[Problem]) -> Problem:
        is_removal = problem.cause in (Cause.HEADER_REMOVED, Cause.HEADER_REMOVED_FOR_UNLISTED)
        for use in below if is_removal else ():
            if use.fix and use.cause is not Cause.EXTERNAL_DROPPED:
                return problem._replace(
                    fix=self._headers.in_place_of(problem.name, use.fix, use.name)
                )
        return problem

    def _of_includes(self, number: int) -> Iterator[_Placed]:
        file = self._files[number]
        for included in file.includes:
            line, condition = included.directive.line, included.directive.condition or ""
            taken = self._taken(number, line).new
            is_probed = "__has_include" in condition and included.directive.spelled in condition
            if included.file is not None or (taken is False and not is_probed):
                continue
            problem = self._headers.judge(number, file, included)
            if problem is None or (not taken and _includes_successor(file, problem)):
                continue
            if taken is False:  # The test would have to change too, so there is no fix.
                problem = problem._replace(fix=None).doubted(_SILENT_BRANCH)
            yield line, problem.doubted(self._condition_at(number, line))

    def _of_names(self, number: int) -> Iterator[_Placed]:
        for use in sorted(self._user.uses[number], key=lambda use: use.line):
            sites = list(self._user.sites(number, use))
            problems = (
                self._at(number, site) for site in sites or [UseSite(number, use.line, use)]
            )
            if worst := max(filter(None, problems), key=lambda each: each.gravity, default=None):
                yield use.line, worst.doubted(None if sites else Doubt("never_expanded", ""))
        for use in self._tests[number]:
            if problem := self._of_macro_test(number, use):
                yield use.line, problem

    def _at(self, number: int, site: UseSite) -> Problem | None:
        """The worst that happens to a use, over the units that compile it."""
        lines = [(site.file, site.line), *site.via]
        if any(self._taken(*each).new is False for each in lines):
            return None
        own = self._inclusion.before(site.file, site.line)
        worst = self._over_units(number, UseSite(site.file, 0, site.use._replace(line=0)), own)
        return worst and worst.doubted(*(self._condition_at(*each) for each in lines))

    def _worst_over_units(self, number: int, site: UseSite, own: Visible) -> Problem | None:
        worst = None
        for context, is_sure in self._contexts[site.file]:
            visible = own.plus(context)
            problem = self._names.judge(number, site, visible) if self._versions.has_names else None
            if problem := problem or self._externals.judge(site, visible):
                problem = problem.doubted(None if is_sure else _SOMETIMES_INCLUDED)
                worst = problem if worst is None or problem.gravity > worst.gravity else worst
                if worst.verdict == "breaks" or worst.cause is Cause.EXTERNAL_DROPPED:
                    break
        return worst

    def _condition_at(self, number: int, line: int) -> Doubt | None:
        if self._taken(number, line).new is None:
            region = self._files[number].directives.region_at(line)
            return Doubt("compiled_if", "", condition=region.condition if region else None)
        return None if self._inclusion.is_compiled(number) else _SOMETIMES_INCLUDED

    def _of_macro_test(self, number: int, use: Use) -> Problem | None:
        """A lost macro in an `#if` counts as 0. That fails only if it is called or demanded."""
        if not _is_macro(self._versions.old, use.name):
            return None
        problem = self._at(number, UseSite(number, use.line, use._replace(is_call=True)))
        if problem is None or problem.cause is Cause.EXTERNAL_DROPPED:
            return None
        if not _is_macro(self._versions.new, use.name):
            problem = problem._replace(fix=None)
        if any(use.name in words_of(condition) for _, condition in self._new_errors(number)):
            return problem
        region = self._files[number].directives.region_at(use.line + 1)
        is_guarded = region and re.search(rf"defined\W*{use.name}\b", region.condition or "")
        return problem.doubted(None if use.is_call and not is_guarded else _SILENT_BRANCH)

    def _new_errors(self, number: int) -> Iterator[tuple[int, str]]:
        """The line and the condition of each `#error` that only the new version leads to."""
        file = self._files[number]
        for piece in directives_in(file.text) if file.directives.regions else ():
            if piece.keyword == "#error" and (region := file.directives.region_at(piece.line)):
                taken = self._taken(number, piece.line)
                if taken.new and not taken.old:
                    yield piece.line, region.condition or ""

    def _of_errors(self, number: int, names: Sequence[_Placed]) -> Iterator[_Placed]:
        for line, condition in self._new_errors(number):
            if words_of(condition).isdisjoint(problem.name for _, problem in names):
                doubt = Doubt("compiled_if", "", condition=condition)
                yield (
                    line,
                    Problem(Cause.ERROR_REACHED, "#error", self._versions.since(), doubt=doubt),
                )

    def _of_operators(self, number: int) -> Iterator[_Placed]:
        symbols = self._includes.symbols(self._inclusion.whole(number))
        for line, problem in self._operators.judge(number, self._files[number].text, symbols):
            if self._taken(number, line).new is not False:
                yield line, problem


def _includes_successor(file: UserFile, problem: Problem) -> bool:
    """Whether another branch includes the successor, as code for both versions does."""
    return problem.fix is not None and any(
        each.directive.spelled == problem.fix.include and each.directive.condition
        for each in file.includes
    )


def _macro_tests(file: UserFile, words: set[str]) -> list[Use]:
    """Each of `words` that stands in an `#if`, at the first line that tests it."""
    tests: dict[str, Use] = {}
    for region in file.directives.regions if words else ():
        for word in sorted(words_of(region.condition or "") & words):
            is_call = bool(re.search(rf"\b{word}\s*\(", region.condition or ""))
            tests.setdefault(word, Use(word, region.first - 1, "declaration", is_call=is_call))
    return list(tests.values())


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
