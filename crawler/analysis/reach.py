"""What some includes bring in: surely, perhaps, and where the site stops showing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec

from crawler.model.graph import Graph

DoubtKind = Literal[
    "conditional",
    "possible",
    "unlisted",
    "ambiguous",
    "unread",
    "unsettled",
    "unparsed",
    "undefined",
    "member",
]
_WORDS: dict[DoubtKind, str] = {
    "conditional": "{file} has it only if {detail}",
    "possible": "the site does not prove that {file} includes {detail}",
    "unlisted": "{file} includes {detail}, which is not on the site",
    "ambiguous": "{file} includes {detail}, which fits several files",
    "unread": "the listing of {file} was not read",
    "unsettled": "the site does not show all that {file} includes",
    "unparsed": "line {detail} of {file} could not be read",
    "undefined": "{file} undefines it",
    "member": "{file} declares {detail}, but members are not read",
}


class Doubt(msgspec.Struct, frozen=True):
    """Why a name is only perhaps provided."""

    kind: DoubtKind
    file: str
    detail: str = ""
    """The condition, the spelling of the include, or the line."""

    @property
    def words(self) -> str:
        return _WORDS[self.kind].format(file=self.file, detail=self.detail)


class Reached(NamedTuple):
    """The listed files that some includes bring in."""

    surely: frozenset[str]
    perhaps: Mapping[str, Doubt]


@dataclass(frozen=True)
class Includes:
    """Each file's includes, by how sure they are."""

    sure: Mapping[str, list[str]]
    doubtful: Mapping[str, list[tuple[str, Doubt]]]
    externals: Mapping[str, list[str]]
    conditional_externals: Mapping[str, list[str]]
    blind_spots: Mapping[str, Doubt]
    """Files through which anything may come."""

    @classmethod
    def of(cls, graph: Graph) -> "Includes":
        sure, externals, conditional = (defaultdict[str, list[str]](list) for _ in range(3))
        doubtful: dict[str, list[tuple[str, Doubt]]] = defaultdict(list)
        blind = {f.path: Doubt("unsettled", f.path) for f in graph.files if f.may_include_anything}
        for include in graph.includes:
            source, target = include.source, include.target
            if include.certainty == "proven":
                sure[source].append(target)
            else:
                doubtful[source].append((target, Doubt("possible", source, target)))
        for reach in graph.reaches:
            sure[reach.source].append(reach.target)
        for branch in graph.conditional or ():
            doubt = Doubt("conditional", branch.source, branch.condition)
            targets = (branch.target,) if branch.target else branch.candidates
            doubtful[branch.source] += [(target, doubt) for target in targets]
            if branch.target is None:
                conditional[branch.source].append(branch.name)
                if branch.kind == "unlisted":
                    blind[branch.source] = Doubt("unlisted", branch.source, branch.name)
        for external in graph.named_externals:
            source, name = external.source, external.name
            externals[source].append(name)
            doubtful[source] += [(t, Doubt("ambiguous", source, name)) for t in external.candidates]
            if external.kind == "unlisted":
                blind[source] = Doubt("unlisted", source, name)
        return cls(dict(sure), dict(doubtful), dict(externals), dict(conditional), blind)

    def without(self, source: str, target: str) -> "Includes":
        sure = [other for other in self.sure.get(source, ()) if other != target]
        doubtful = [edge for edge in self.doubtful.get(source, ()) if edge[0] != target]
        return replace(
            self, sure={**self.sure, source: sure}, doubtful={**self.doubtful, source: doubtful}
        )

    def reached(self, paths: Iterable[str], maybe: Mapping[str, Doubt]) -> Reached:
        surely = closure(paths, self.sure)
        perhaps: dict[str, Doubt] = {}
        pending = list(maybe.items())
        for file in sorted(filter(self.doubtful.get, surely)):
            pending += self.doubtful[file]
        for file, doubt in pending:
            if file not in surely and file not in perhaps:
                perhaps[file] = doubt
                pending += [(target, doubt) for target in self.sure.get(file, ())]
                pending += self.doubtful.get(file, ())
        return Reached(surely, perhaps)


def closure(starts: Iterable[str], edges: Mapping[str, list[str]]) -> frozenset[str]:
    found = set(starts)
    frontier = found
    while frontier:
        frontier = {target for file in frontier for target in edges.get(file, ())} - found
        found |= frontier
    return frozenset(found)
