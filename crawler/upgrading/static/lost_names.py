"""Uses of a name that the same includes no longer provide."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

from crawler.analysis.symbols.provides import Provided, Provision
from crawler.cpp.standard_names import standard_headers_of
from crawler.cpp.uses import Use, words_of
from crawler.model.findings import Fix
from crawler.model.known_headers import is_platform_header
from crawler.model.names import UNNAMED, unqualified
from crawler.upgrading.library.versions import Header, Versions
from crawler.upgrading.static.causes import Causes
from crawler.upgrading.static.fixes import Fixes
from crawler.upgrading.static.inclusion import Visible
from crawler.upgrading.static.loss import Loss
from crawler.upgrading.static.places import UserNames, UseSite, prefixes
from crawler.upgrading.static.supply import Supplies, VisibleSymbols

_ADL = "The call may find it through the type of an argument"
_TYPES = ("class", "enum", "alias", "using")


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
        for name in set().union(
            *(mentioned.get(path, ()) for path in before.surely | before.perhaps)
        ):
            if loses(before, after, name):
                suspects[unqualified(name)].add(name)
    for name in {*old.names.inline_namespaces} - {*new.names.inline_namespaces}:
        suspects[unqualified(name)].add(name)
    return dict(suspects)


def loses(before: Provided, after: Provided, name: str) -> bool:
    return any(
        _is_worse(before.find(name, defined=defined), after.find(name, defined=defined))
        for defined in (False, True)
    )


def _is_worse(was: Provision, now: Provision) -> bool:
    """A name that was under a condition is no worse off, unless its header now is under one."""
    if was.declaration is None or now.answer == "sure":
        return False
    if was.doubt is None or now.doubt is None or now.declaration is None:
        return True
    return was.doubt.file == was.file and now.doubt.file != now.file


class LostNames:
    """Judges one use at a time, by all that is included before it."""

    def __init__(
        self, versions: Versions, supplies: Supplies, user: UserNames, fixes: Fixes
    ) -> None:
        self._versions = versions
        self._supplies = supplies
        self._user = user
        self._fixes = fixes
        self._causes = Causes(versions)

    def judge(self, file: int, place: UseSite, visible: Visible) -> Loss | None:
        """`file` is the one to mend."""
        use, supply = place.use, self._supplies.of(visible)
        candidates = self._user.candidates(place, visible)
        if self._user.declares(use, candidates, visible):
            return None
        name = _first_declared(supply.old, candidates, use)
        by_argument = name is None and use.is_call and "::" not in use.name
        if by_argument:
            functions = self._versions.old.functions.get(use.name, ())
            name = next((each for each in functions if supply.old.find(each).declaration), None)
        if name is None or standard_headers_of(name):
            return None
        names = [name, *(each for c in candidates for each in _named_by(supply.new, c, use))]
        needs = "definition" if unqualified(name) != unqualified(use.name) else use.needs
        is_declared = needs == "nothing" or self._user.forward_declares(names, visible)
        for defined in (False, True):
            if is_declared if not defined else needs in ("nothing", "declaration"):
                continue
            was = supply.old.find(name, defined=defined)
            now = max((supply.new.find(each, defined=defined) for each in names), key=_strength)
            if needs == "definition" and now.may_be_forward:
                continue  # That would be no definition, so the next turn gives a surer answer.
            if _is_worse(was, now):
                loss = self._causes.loss(name, supply, defined=defined, now=now)
                is_whole = needs == "definition" and supply.old.find(name, defined=True).file
                loss = loss._replace(fix=self._fix(file, name, needs_all=defined or bool(is_whole)))
                return (
                    loss.doubted(_ADL if by_argument else None)
                    .doubted(_doubt_of_form(use._replace(needs=needs), defined=defined))
                    .doubted(_other_meaning(use, candidates, was))
                    .doubted(self._other_source(name, loss, supply, visible))
                )
        return None

    def _fix(self, file: int, name: str, *, needs_all: bool) -> Fix | None:
        """A pointer is most often followed sooner or later, so the definition is offered first."""
        fix = self._fixes.for_name(file, name, defined=True)
        return fix if fix or needs_all else self._fixes.for_name(file, name, defined=False)

    def _other_source(
        self, name: str, loss: Loss, supply: VisibleSymbols, visible: Visible
    ) -> str | None:
        """A header that we have not read, and that may declare or include the name."""
        is_global = "::" not in name
        unread = self._supplies.unread(visible)
        if unread and (is_global or loss.kind != "name_removed"):
            return f"{unread} was not found, and may bring it in"
        is_its_own = self._versions.old.has_own_prefix(name)
        was = supply.old.find(name).declaration
        if not is_its_own and was and name in words_of(was.condition or ""):
            return "It was a stand-in for a system that lacks it, and yours may not"
        before = supply.old.externals | supply.old.perhaps_externals
        top = name.partition("::")[0].lower()
        for external in sorted(supply.new.externals - before):
            may_have_it = not is_its_own if is_global else top in external.lower().split("/")
            if may_have_it and not is_platform_header(external):
                return f"The library now includes {external}, which may declare it"
        return None


def _other_meaning(use: Use, candidates: Sequence[str], was: Provision) -> str | None:
    standard = [*candidates, *([f"std::{use.name}"] if _is_plain_call(use) else [])]
    if found := next(filter(standard_headers_of, standard), None):
        return f"The code may mean {found}"
    kind = was.declaration.kind if was.declaration else None
    if use.inherits and "::" not in use.name and kind in ("function", "variable"):
        return "The code may mean a member of a base class"
    return None


def _doubt_of_form(use: Use, *, defined: bool) -> str | None:
    if defined and use.needs == "perhaps":
        return "A forward declaration may do here"
    if use.in_template and (defined or _is_plain_call(use)):
        return "It stands in a template, so it fails only if that is instantiated"
    return None


def _is_plain_call(use: Use) -> bool:
    """Such a call is also looked up in the namespaces of its arguments."""
    return use.is_call and "::" not in use.name


def _strength(provision: Provision) -> tuple[bool, bool, bool]:
    answer = provision.answer
    return answer == "sure", provision.declaration is not None, answer == "perhaps"


def _first_declared(provided: Provided, candidates: Sequence[str], use: Use) -> str | None:
    return next((name for each in candidates for name in _named_by(provided, each, use)), None)


def _named_by(provided: Provided, candidate: str, use: Use) -> list[str]:
    """The declared name that a candidate is, or is a member of, if there is one."""
    for name in list(prefixes(candidate))[: use.name.removeprefix("::").count("::") + 1]:
        found = provided.find(name).declaration
        if found is None:
            continue
        if name == candidate:
            is_uncalled = found.parameters is not None and not use.is_call
            return [] if is_uncalled else [name]
        return [name] if found.kind in _TYPES else []
    return []
