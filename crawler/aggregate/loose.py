"""The graph of maps that come without a file list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Evidence
from crawler.aggregate.merge import merge
from crawler.aggregate.resolver import IncludeResolver
from crawler.aggregate.solver import solve
from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.maps import IncludeMap
from crawler.doxygen.stems import decode_stem, page_stem_of
from crawler.errors import ParseError
from crawler.model.graph import Graph, Version
from crawler.model.reasons import Reason
from crawler.text import printable

_MAP_NAME = re.compile(r"(.+?)(__?dep)?__?incl(?![a-z_8])", re.I)
_OTHER_GRAPH = re.compile(
    r"(__?(coll|inherit)__?graph|_i?cgraph|^inherit_+graph_+\d+|^dir_\w+_dep|^group__\w+)\.map$"
)
_OTHER_PAGE = re.compile(r"(class|struct|union|interface|namespace|group__|dir_)(?!.*_8[a-z])")


@dataclass(frozen=True)
class LooseMap:
    """A map without its site."""

    version: str
    stem: str | None
    """That of its root's page, if the map's name tells it."""
    reverse: bool
    map: IncludeMap

    @classmethod
    def named(cls, version: str, file_name: str, parsed: IncludeMap) -> "LooseMap":
        """Only the file's name tells a map's direction, unless it shows unresolved headers."""
        stems = [page_stem_of(t).rpartition("/")[2] if t else t for t in parsed.targets]
        parsed = replace(parsed, targets=tuple(stem and f"{stem}.html" for stem in stems))
        if match := _MAP_NAME.match(file_name):
            return cls(version, match[1], bool(match[2]), parsed)
        if _OTHER_GRAPH.search(file_name) or any(_OTHER_PAGE.match(s) for s in stems if s):
            raise ParseError("it draws classes, calls or folders, and so is no include map")
        if parsed.title and None in parsed.targets:
            return cls(version, None, False, parsed)
        raise ParseError(
            "its name does not say which way it points; "
            "name it STEM__incl.map, or STEM__dep__incl.map if it is a reverse map"
        )

    @property
    def linked_stems(self) -> set[str]:
        return {target.removesuffix(".html") for target in self.map.targets if target}


def graph_of_loose_maps(maps: Sequence[LooseMap]) -> Graph:
    """Maps of different versions are solved apart, since they need not agree."""
    by_version: defaultdict[str, list[LooseMap]] = defaultdict(list)
    for loose in dict.fromkeys(maps):
        by_version[loose.version].append(loose)
    titles = _titles((loose.stem, loose) for loose in maps if loose.stem)
    return merge(_graph_of_version(name, group, titles) for name, group in by_version.items())


def _titles(rooted: Iterable[tuple[str, LooseMap]]) -> dict[str, str]:
    """The path that maps give each stem's file, where they all agree."""
    titles: defaultdict[str, set[str]] = defaultdict(set)
    for stem, loose in rooted:
        if loose.map.title:
            titles[stem].add(loose.map.title)
    return {stem: min(found) for stem, found in titles.items() if len(found) == 1}


def _rooted(maps: list[LooseMap]) -> Iterator[tuple[str, LooseMap]]:
    """Each map with a stem for its root. Maps that cannot be of one file never share a stem."""
    known = {stem for loose in maps for stem in (*loose.linked_stems, loose.stem) if stem}
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for stem in known:
        by_name[decode_stem(stem).rpartition("/")[2]].append(stem)
    by_stem: defaultdict[str, list[LooseMap]] = defaultdict(list)
    for loose in maps:
        title = loose.map.title or ""
        namesakes = by_name[title.rpartition("/")[2]]
        fitting = [stem for stem in namesakes if f"/{title}".endswith(f"/{decode_stem(stem)}")]
        unnamed = fitting[0] if len(fitting) == 1 else title.replace("/", "_2")
        by_stem[loose.stem or unnamed].append(loose)
    for stem, group in by_stem.items():
        titles = {loose.map.title for loose in group} - {None}
        if len(titles) <= 1 and len({loose.reverse for loose in group}) == len(group):
            yield from ((stem, loose) for loose in group)
            continue
        seen: Counter[tuple[str | None, bool]] = Counter()
        numbers: dict[tuple[str | None, int], int] = {}
        for loose in group:
            seen[loose.map.title, loose.reverse] += 1
            file = loose.map.title, seen[loose.map.title, loose.reverse]
            yield f"{stem}-{numbers.setdefault(file, len(numbers) + 1)}", loose


def _graph_of_version(name: str, maps: list[LooseMap], other_titles: dict[str, str]) -> Graph:
    rooted = list(_rooted(maps))
    titles = other_titles | _titles(rooted)
    stems = {stem for root, loose in rooted for stem in (root, *loose.linked_stems)}
    paths = {stem: titles.get(stem) or decode_stem(stem) for stem in stems}
    uses = Counter(paths.values())
    paths = {s: printable(p if uses[p] == 1 else f"{p} ({s})") for s, p in paths.items()}
    number = {stem: position for position, stem in enumerate(sorted(stems, key=paths.__getitem__))}
    files = tuple(
        ListedFile(paths[stem], paths[stem].rpartition("/")[2], f"{stem}.html", None)
        for stem in number
    )
    evidence = Evidence(FileList(files))
    for stem, loose in rooted:
        untitled = replace(loose.map, title=None)
        resolved = evidence.draw(number[stem], untitled, reverse=loose.reverse)
        evidence.maps(reverse=loose.reverse)[resolved.root] = resolved
    version = Version(printable(name), None, None, complete=len(evidence.forward) == len(files))
    graph = assemble(IncludeResolver(evidence, solve(evidence)), None, version, lambda _: None)
    not_given = Reason.MAP_NOT_GIVEN
    reworded = tuple(
        msgspec.structs.replace(file, reason=not_given.words, reason_code=not_given.value)
        if file.reason_code == Reason.NO_GRAPH
        else file
        for file in graph.files
    )
    return msgspec.structs.replace(graph, files=reworded)
