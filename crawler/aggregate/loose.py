"""The graph of maps that come without a file list."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Evidence
from crawler.aggregate.merge import merge
from crawler.aggregate.solver import solve
from crawler.aggregate.verdicts import Verdicts
from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.maps import IncludeMap
from crawler.doxygen.stems import decode_stem, page_stem_of
from crawler.errors import ParseError
from crawler.model.graph import Graph, Version
from crawler.model.reasons import Reason
from crawler.text import printable

_MAP_NAME = re.compile(r"(.+?)(__?dep)?__?incl(?![a-z_8])", re.I)


@dataclass(frozen=True)
class LooseMap:
    version: str
    stem: str
    reverse: bool
    map: IncludeMap

    @classmethod
    def named(cls, version: str, file_name: str, parsed: IncludeMap) -> "LooseMap":
        """Only the file's name tells a map's direction, unless it shows unresolved headers."""
        stems = (page_stem_of(t).rpartition("/")[2] + ".html" if t else t for t in parsed.targets)
        parsed = replace(parsed, targets=tuple(stems))
        if match := _MAP_NAME.match(file_name):
            return cls(version, match[1], bool(match[2]), parsed)
        if parsed.title and None in parsed.targets:
            return cls(version, file_name.removesuffix(".map"), False, parsed)
        raise ParseError(
            "its name does not say which way it points; "
            "name it STEM__incl.map, or STEM__dep__incl.map if it is a reverse map"
        )

    @property
    def stems(self) -> set[str]:
        return {self.stem, *(t.removesuffix(".html") for t in self.map.targets if t)}


def graph_of_loose_maps(maps: Sequence[LooseMap]) -> Graph:
    """Maps of different versions are solved apart, since they need not agree."""
    paths = {stem: decode_stem(stem) for loose in maps for stem in sorted(loose.stems)}
    paths |= {loose.stem: loose.map.title for loose in maps if loose.map.title}
    uses = Counter(paths.values())
    paths = {s: printable(p if uses[p] == 1 else f"{p} ({s})") for s, p in paths.items()}
    by_version: defaultdict[str, list[LooseMap]] = defaultdict(list)
    for loose in maps:
        by_version[loose.version].append(loose)
    return merge(_graph_of_version(name, group, paths) for name, group in by_version.items())


def _graph_of_version(name: str, maps: list[LooseMap], paths: dict[str, str]) -> Graph:
    stems = sorted({stem for loose in maps for stem in loose.stems}, key=paths.__getitem__)
    files = tuple(
        ListedFile(paths[stem], paths[stem].rpartition("/")[2], f"{stem}.html", None)
        for stem in stems
    )
    evidence = Evidence(FileList(files))
    number = {stem: position for position, stem in enumerate(stems)}
    for loose in maps:
        resolved = evidence.draw(
            number[loose.stem], replace(loose.map, title=None), reverse=loose.reverse
        )
        evidence.maps(reverse=loose.reverse)[resolved.root] = resolved
    version = Version(printable(name), None, None, complete=len(evidence.forward) == len(files))
    graph = assemble(Verdicts(evidence, solve(evidence)), None, version, lambda _: None)
    not_given = Reason.MAP_NOT_GIVEN
    reworded = tuple(
        msgspec.structs.replace(file, reason=not_given.words, reason_code=not_given.value)
        if file.reason_code == Reason.NO_GRAPH
        else file
        for file in graph.files
    )
    return msgspec.structs.replace(graph, files=reworded)
