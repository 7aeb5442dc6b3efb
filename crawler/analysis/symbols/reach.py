"""What some includes bring in: surely, perhaps, and where the site stops showing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from crawler.model.graph import Conditional, External, Graph, Include
from crawler.model.names import FileNames, Names, Unparsed
from crawler.model.reasons import Reason

NameDoubtKind = Literal[
    "conditional",
    "possible",
    "unlisted",
    "ambiguous",
    "unread",
    "unsettled",
    "unparsed",
    "elaborated",
    "undefined",
    "member",
    "foreign",
    "specialised",
]
_WORDS: dict[NameDoubtKind, str] = {
    "conditional": "{file} has it only if {detail}",
    "possible": "the site does not prove that {file} includes {detail}",
    "unlisted": "{file} includes {detail}, which is not on the site",
    "ambiguous": "{file} includes {detail}, which fits several files",
    "unread": "the listing of {file} was not read",
    "unsettled": "the site does not show all that {file} includes",
    "unparsed": "line {detail} of {file} could not be read",
    "elaborated": "line {detail} of {file} may forward-declare it",
    "undefined": "{file} undefines it",
    "member": "{file} declares {detail}, but members are not read",
    "foreign": "{file} includes {detail}, which may declare it",
    "specialised": "{file} defines it only for some template arguments",
}


class NameDoubt(msgspec.Struct, frozen=True):
    """Why a name is only perhaps provided."""

    kind: NameDoubtKind
    file: str
    detail: str = ""
    """The condition, the spelling of the include, or the line."""

    @classmethod
    def of_unparsed(cls, file: str, part: Unparsed) -> "NameDoubt":
        return cls("elaborated" if part.elaborated else "unparsed", file, str(part.line))

    @property
    def words(self) -> str:
        return _WORDS[self.kind].format(file=self.file, detail=self.detail)


class Reached(NamedTuple):
    """The listed files that some includes bring in."""

    surely: frozenset[str]
    perhaps: Mapping[str, NameDoubt]


class Includes:
    """Each file's includes, by how sure they are."""

    def __init__(self) -> None:
        self.sure: dict[str, list[str]] = defaultdict(list)
        self.doubtful: dict[str, list[tuple[str, NameDoubt]]] = defaultdict(list)
        self.externals: dict[str, list[str]] = defaultdict(list)
        self.conditional_externals: dict[str, list[str]] = defaultdict(list)
        self.blind_spots: dict[str, NameDoubt] = {}
        """Files through which anything may come."""
        self._detours: dict[str, list[str]] = defaultdict(list)
        """What a header includes unless its includer takes a shortcut."""

    @classmethod
    def of(cls, graph: Graph, names: Names) -> "Includes":
        """`names` settle the `#if`s that depend on the library's own macros."""
        includes = cls()
        sure: list[Include | Conditional] = [*graph.proven_includes]
        for file in graph.files:
            is_hook = file.reason_code == Reason.COMPUTED and names.of(file.path).has_only_hooks
            if file.may_include_anything and not is_hook:
                includes.blind_spots[file.path] = NameDoubt("unsettled", file.path)
        for include in graph.includes:
            source, target = include.source, include.target
            if include.certainty != "proven":
                includes.doubtful[source].append((target, NameDoubt("possible", source, target)))
        for reach in graph.reaches:
            includes.sure[reach.source].append(reach.target)
        for branch in graph.conditional or ():
            if branch.target and branch.line in names.of(branch.source).taken_includes:
                sure.append(branch)
            else:
                includes._add_conditional(branch, names.of(branch.source))
        includes._add_sure(sure, names)
        for external in graph.named_externals:
            includes._add_external(external)
        return includes

    def _add_sure(self, includes: Sequence[Include | Conditional], names: Names) -> None:
        for each in includes:
            is_detour = each.line in names.of(each.source).detours
            (self._detours if is_detour else self.sure)[each.source].append(each.target or "")
        for each in includes if self._detours else ():
            if each.line not in names.of(each.source).shortcuts:
                self.sure[each.source] += self._detours.get(each.target or "", ())

    def _add_conditional(self, branch: Conditional, file: FileNames) -> None:
        source, doubt = branch.source, NameDoubt("conditional", branch.source, branch.condition)
        if branch.line in file.taken_includes:
            self._add_external(branch)
        elif branch.target:
            self.doubtful[source].append((branch.target, doubt))
        elif branch.kind == "unlisted" and branch.line in file.optional_includes:
            return  # What only an option includes, and the site lacks, is the user's to supply.
        else:
            self.conditional_externals[source].append(branch.name)
            self.doubtful[source] += [(target, doubt) for target in branch.candidates]
            if branch.kind == "unlisted":
                self.blind_spots.setdefault(source, NameDoubt("unlisted", source, branch.name))

    def _add_external(self, external: External | Conditional) -> None:
        source, name = external.source, external.name
        self.externals[source].append(name)
        self.doubtful[source] += [
            (t, NameDoubt("ambiguous", source, name)) for t in external.candidates
        ]
        if external.kind == "unlisted":
            self.blind_spots[source] = NameDoubt("unlisted", source, name)

    def reached(self, paths: Iterable[str], maybe: Mapping[str, NameDoubt]) -> Reached:
        starts = [each for path in paths for each in (path, *self._detours.get(path, ()))]
        surely = closure(starts, self.sure)
        perhaps: dict[str, NameDoubt] = {}
        pending = list(maybe.items())
        for file in sorted(filter(self.doubtful.get, surely)):
            pending += self.doubtful[file]
        for file, doubt in pending:
            if file not in surely and file not in perhaps:
                perhaps[file] = doubt
                targets = (*self.sure.get(file, ()), *self._detours.get(file, ()))
                pending += [(target, doubt) for target in targets]
                pending += self.doubtful.get(file, ())
        return Reached(surely, perhaps)


def closure(starts: Iterable[str], edges: Mapping[str, list[str]]) -> frozenset[str]:
    found = set(starts)
    frontier = found
    while frontier:
        frontier = {target for file in frontier for target in edges.get(file, ())} - found
        found |= frontier
    return frozenset(found)
