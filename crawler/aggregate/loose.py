"""Builds a graph from loose maps: `.map` files without their site, as `crawl parse` is given.

There is no file list, so one is made up from the maps' names, titles and links. The maps then go
through the same solver as a site's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from posixpath import basename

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
from crawler.model.graph import File, Graph, Version
from crawler.model.reasons import Reason
from crawler.text import printable

_INCLUDE_MAP_NAME = re.compile(r"(.+?)(__?dep)?__?incl(?![a-z_8])", re.I)
"""The groups are the stem of the root's page, and the mark of a reverse map."""
_OTHER_MAP_NAME = re.compile(
    r"(__?(coll|inherit)__?graph|_i?cgraph|^inherit_+graph_+\d+|^dir_\w+_dep|^group__\w+)\.map$"
)
"""The name of a map of classes, calls, folders or groups."""
_OTHER_PAGE_STEM = re.compile(r"(class|struct|union|interface|namespace|group__|dir_)(?!.*_8[a-z])")
"""The stem of a page that is about something other than a file."""


@dataclass(frozen=True)
class LooseMap:
    """An include map without its site."""

    version: str
    stem: str | None
    """The stem of the root's page, if the name of the map's file tells it."""
    reverse: bool
    map: IncludeMap
    """The map, with each link in the form `STEM.html`."""

    @classmethod
    def named(cls, version: str, file_name: str, parsed: IncludeMap) -> "LooseMap":
        """Identify the map in the file called `file_name`.

        Raise `ParseError` if it is no include map, or if its direction cannot be told.
        """
        stems = [basename(page_stem_of(target)) if target else None for target in parsed.targets]
        parsed = replace(parsed, targets=tuple(f"{stem}.html" if stem else stem for stem in stems))
        if match := _INCLUDE_MAP_NAME.match(file_name):
            return cls(version, stem=match[1], reverse=bool(match[2]), map=parsed)
        links_to_other_pages = any(_OTHER_PAGE_STEM.match(stem) for stem in stems if stem)
        if _OTHER_MAP_NAME.search(file_name) or links_to_other_pages:
            raise ParseError("it draws classes, calls or folders, and so is no include map")
        if parsed.title and None in parsed.targets:  # Only a forward map has unresolved headers.
            return cls(version, stem=None, reverse=False, map=parsed)
        raise ParseError(
            "its name does not say which way it points; "
            "name it STEM__incl.map, or STEM__dep__incl.map if it is a reverse map"
        )

    @property
    def linked_stems(self) -> set[str]:
        """The stems of the pages that the map's boxes link to."""
        return {target.removesuffix(".html") for target in self.map.targets if target}


def graph_of_loose_maps(maps: Sequence[LooseMap]) -> Graph:
    """Return the merged graph of the maps. Each version is solved apart: they need not agree."""
    by_version: defaultdict[str, list[LooseMap]] = defaultdict(list)
    for loose in dict.fromkeys(maps):
        by_version[loose.version].append(loose)
    titles = _titles_by_stem((loose.stem, loose) for loose in maps if loose.stem)
    return merge(_graph_of_version(name, group, titles) for name, group in by_version.items())


def _graph_of_version(name: str, maps: list[LooseMap], shared_titles: dict[str, str]) -> Graph:
    """Return the graph of one version. `shared_titles` has the paths that all versions agree on."""
    rooted = list(_with_root_stems(maps))
    stems = {stem for root, loose in rooted for stem in (root, *loose.linked_stems)}
    paths = _unique_paths(stems, shared_titles | _titles_by_stem(rooted))
    ordered = sorted(stems, key=paths.__getitem__)
    files = tuple(
        ListedFile(paths[stem], basename(paths[stem]), page=f"{stem}.html", source=None)
        for stem in ordered
    )
    file_by_stem = {stem: file for file, stem in enumerate(ordered)}

    evidence = Evidence(FileList(files))
    for stem, loose in rooted:
        # The title is not to be checked against a path that was made up here.
        untitled = replace(loose.map, title=None)
        resolved = evidence.resolve_map(file_by_stem[stem], untitled, reverse=loose.reverse)
        evidence.maps(reverse=loose.reverse)[resolved.root] = resolved
    version = Version(printable(name), None, None, complete=len(evidence.forward) == len(files))
    graph = assemble(IncludeResolver(evidence, solve(evidence)), None, version, lambda _: None)
    return msgspec.structs.replace(graph, files=tuple(map(_with_loose_reason, graph.files)))


def _with_loose_reason(file: File) -> File:
    """Say that a file's map was not given, where a site's graph would say that it has none."""
    if file.reason_code != Reason.NO_GRAPH:
        return file
    reason = Reason.MAP_NOT_GIVEN
    return msgspec.structs.replace(file, reason=reason.words, reason_code=reason.value)


def _titles_by_stem(rooted: Iterable[tuple[str, LooseMap]]) -> dict[str, str]:
    """Return the path that the maps' titles give each root's stem, where they all agree."""
    titles: defaultdict[str, set[str]] = defaultdict(set)
    for stem, loose in rooted:
        if loose.map.title:
            titles[stem].add(loose.map.title)
    return {stem: found.pop() for stem, found in titles.items() if len(found) == 1}


def _unique_paths(stems: set[str], titles: dict[str, str]) -> dict[str, str]:
    """Return a path for each stem. Files that would share one get their stems in brackets."""
    paths = {stem: titles.get(stem) or decode_stem(stem) for stem in stems}
    uses = Counter(paths.values())
    return {
        stem: printable(path if uses[path] == 1 else f"{path} ({stem})")
        for stem, path in paths.items()
    }


def _with_root_stems(maps: list[LooseMap]) -> Iterator[tuple[str, LooseMap]]:
    """Yield (stem of its root, map) for each map. Maps of different files never share a stem."""
    known_stems = {stem for loose in maps for stem in (*loose.linked_stems, loose.stem) if stem}
    stems_by_file_name: defaultdict[str, list[str]] = defaultdict(list)
    for stem in known_stems:
        stems_by_file_name[basename(decode_stem(stem))].append(stem)
    maps_by_stem: defaultdict[str, list[LooseMap]] = defaultdict(list)
    for loose in maps:
        title = loose.map.title or ""
        stem = loose.stem or _stem_for_title(title, stems_by_file_name[basename(title)])
        maps_by_stem[stem].append(loose)

    for stem, group in maps_by_stem.items():
        titles = {loose.map.title for loose in group} - {None}
        directions = {loose.reverse for loose in group}
        if len(titles) <= 1 and len(directions) == len(group):
            yield from ((stem, loose) for loose in group)
        else:
            yield from _with_numbered_stems(stem, group)


def _stem_for_title(title: str, namesake_stems: list[str]) -> str:
    """Return the one known stem that fits a map's title, or else a stem made from the title."""
    fitting = [stem for stem in namesake_stems if f"/{title}".endswith(f"/{decode_stem(stem)}")]
    return fitting[0] if len(fitting) == 1 else title.replace("/", "_2")


def _with_numbered_stems(stem: str, maps: list[LooseMap]) -> Iterator[tuple[str, LooseMap]]:
    """Yield the maps under the stems `STEM-1`, `STEM-2` and so on, one for each distinct file.

    The nth forward map with a title is taken to be of the same file as the nth reverse one.
    """
    occurrences: Counter[tuple[str | None, bool]] = Counter()
    numbers: dict[tuple[str | None, int], int] = {}
    for loose in maps:
        title = loose.map.title
        occurrences[title, loose.reverse] += 1
        file_key = (title, occurrences[title, loose.reverse])
        number = numbers.setdefault(file_key, len(numbers) + 1)
        yield f"{stem}-{number}", loose
