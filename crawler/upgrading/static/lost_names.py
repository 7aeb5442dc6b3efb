"""Uses of a name that the same includes no longer provide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.symbols.lost import Loss, Requirement, lost
from crawler.analysis.symbols.provides import Provided
from crawler.cpp.standard_names import standard_headers_of
from crawler.cpp.uses import Use
from crawler.model.names import UNNAMED, unqualified
from crawler.upgrading.library.versions import Header, Versions
from crawler.upgrading.static.causes import LossCauses
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.inclusion import Visible
from crawler.upgrading.static.problem import Cause, Problem
from crawler.upgrading.static.use_sites import UserNames, UseSite, prefixes
from crawler.upgrading.static.visible_symbols import Includes

_TYPES = ("class", "enum", "alias", "using")
_EITHER_NEED = Requirement(needs_definition=False), Requirement(needs_declaration=False)


def suspect_names(
    versions: Versions, headers: Iterable[Header], vocabulary: Set[str]
) -> dict[str, set[str]]:
    """By word, the names that one of `headers` loses. No other name can be lost by any mix."""
    old, new = versions.old.providers, versions.new.providers
    mentioned = {
        path: {
            found.name
            for found in file.declarations
            if found.kind not in UNNAMED and unqualified(found.name) in vocabulary
        }
        for path, file in old.names.files.items()
    }
    suspects = defaultdict(set)
    for header in headers:
        before, after = old.through(header.old), new.through(header.new[:1])
        for name in set().union(*(mentioned.get(path, ()) for path in before.files)):
            if any(lost(before, after, name, need) for need in _EITHER_NEED):
                suspects[unqualified(name)].add(name)
    for name in {*old.names.inline_namespaces} - {*new.names.inline_namespaces}:
        suspects[unqualified(name)].add(name)
    return dict(suspects)


class LostNames:
    """Judges one use at a time, by all that is included before it."""

    def __init__(
        self,
        versions: Versions,
        includes: Includes,
        user: UserNames,
        fixes: Fixes,
        macros: frozenset[str],
    ) -> None:
        self._versions = versions
        self._includes = includes
        self._user = user
        self._fixes = fixes
        self._macros = macros
        self._causes = LossCauses(versions)

    def judge(self, file: int, site: UseSite, visible: Visible) -> Problem | None:
        """`file` is the one to mend."""
        use, symbols = site.use, self._includes.symbols(visible)
        candidates = self._user.candidates(site, visible)
        if self._user.declares(site, candidates, visible):
            return None
        by_argument = self._versions.old.functions_named(use.name, symbols.old)
        in_scope = _meanings(symbols.old, candidates, use)
        name = next(iter(in_scope or by_argument * _is_plain_call(use)), None)
        if name is None or standard_headers_of(name):
            return None
        undeclared = (each for each in candidates if not symbols.new.find(each).declaration)
        others = (*_meanings(symbols.new, candidates, use), *undeclared)
        if unqualified(name) != unqualified(use.name):  # As in `Shape::Kind`.
            use = use._replace(needs="definition")
        is_declared = use.needs == "nothing" or self._user.forward_declares(
            (name, *others), visible
        )
        requirement = Requirement(
            needs_declaration=not is_declared,
            needs_definition=use.needs in ("definition", "perhaps"),
            other_meanings=others,
            in_c=self._includes.nodes.may_be_c(site.file),
            outside_headers=self._includes.outside(visible),
            macros=self._macros,
        )
        if (loss := lost(symbols.old, symbols.new, name, requirement)) is None:
            return None
        problem = self._causes.explain(loss, symbols)
        # A pointer is most often followed sooner or later, so the definition is offered first.
        fix = self._fixes.for_name(file, name, defined=True)
        needs_class = use.needs == "definition" and symbols.old.find(name, defined=True).file
        if not (fix or loss.only_definition or needs_class):
            fix = self._fixes.for_name(file, name, defined=False)
        return problem._replace(fix=fix).doubted(
            symbols.unlisted,
            loss.doubt,
            None if in_scope else Doubt("adl", ""),
            *self._user.doubts(site, name, visible),
            *self._other_meanings(use, candidates, loss, visible),
            *self._unread_sources(problem, visible),
        )

    def _other_meanings(
        self, use: Use, candidates: Sequence[str], loss: Loss, visible: Visible
    ) -> Iterator[Doubt]:
        """Why the code may compile without the library's declaration."""
        symbols, is_plain_call = self._includes.symbols(visible), _is_plain_call(use)
        if loss.only_definition and use.needs == "perhaps":
            yield Doubt("forward_may_do", "")
        if use.in_template and (loss.only_definition or is_plain_call):
            yield Doubt("template", "")
        for name in (*candidates, *[f"std::{use.name}"] * is_plain_call):
            if standard_headers_of(name):
                yield Doubt("other_name", "", name)
        was = loss.was.declaration
        kind = was.kind if was else None
        if was and was.target != was.name and was.target in candidates:
            yield Doubt("other_name", "", was.target)  # The library said `using other::name;`.
        if use.inherits and "::" not in use.name and kind != "macro":
            yield Doubt("inherited", "")
        if is_plain_call and kind in ("function", "using"):
            in_library = self._versions.new.functions_named(use.name, symbols.new)
            in_others = "::" in loss.name and self._includes.not_found(visible)
            if in_library or in_others:
                yield Doubt("adl", "")

    def _unread_sources(self, problem: Problem, visible: Visible) -> Iterator[Doubt]:
        """Another library cannot bring in a name that is gone, but the user's own header can."""
        is_gone = problem.cause in (Cause.NAME_GONE, Cause.DEFINITION_GONE)
        for spelled in self._includes.not_found(visible):
            if not is_gone or self._includes.may_be_the_users(spelled):
                yield Doubt("not_found", "", spelled)


def _is_plain_call(use: Use) -> bool:
    """Such a call is also looked up in the namespaces of its arguments (ADL)."""
    return use.is_call and "::" not in use.name


def _meanings(provided: Provided, candidates: Sequence[str], use: Use) -> list[str]:
    """The library's names that a use may mean, or mean a member of, nearest first."""
    names = []
    for candidate in candidates:
        for name in list(prefixes(candidate))[: use.name.removeprefix("::").count("::") + 1]:
            if found := provided.find(name).declaration:
                is_uncalled_macro = found.parameters is not None and not use.is_call
                if not is_uncalled_macro if name == candidate else found.kind in _TYPES:
                    names.append(name)
                break
    return names
