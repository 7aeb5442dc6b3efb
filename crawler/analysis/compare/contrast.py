"""Two versions side by side: what only one of them shows, and whether that is certain."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.compare.matching import Move, NamesPair, align, find_moves
from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import is_header
from crawler.analysis.graph.typed_paths import folders_of
from crawler.analysis.graph.walks import Edges, reachable
from crawler.analysis.symbols.provides import Providers
from crawler.model.graph import Conditional, File, Graph
from crawler.model.paths import is_source_file, normal_spelling
from crawler.model.reasons import Reason

Pair = tuple[str, str]


class Extra(NamedTuple):
    """An include that one version proves and the other does not."""

    source: str
    target: str
    is_external: bool
    is_sure: bool
    """The other version is known to lack it."""
    is_respelled: bool = False
    """It is an external that the other version may show as a listed file."""

    @property
    def pair(self) -> Pair:
        return self.source, self.target


class Contrast:
    """What version `one` shows and `other` does not. Their paths must be aligned."""

    def __init__(
        self, one: Index, other: Index, moved: Collection[str] = (), *, is_newer: bool = False
    ) -> None:
        """`moved` are files of `one` that have another path in `other`.

        `is_newer` says that `one` is the later version, so that its extra files were added.
        """
        self._is_newer = is_newer
        self.one = one
        self.other = other
        self._moved = moved
        self._absent = one.number.keys() - other.number.keys()

    @property
    def files(self) -> Set[str]:
        """Files that `other` lacks."""
        return self._absent - self.hidden_files

    @cached_property
    def hidden_files(self) -> Set[str]:
        """Files that `other` may well have, though its site does not list them."""
        unpaired = self._absent.difference(self._moved)
        if (version := self.other.graph.versions[0]).is_from_sources:
            return self._still_included | set(filter(version.may_have_unread, unpaired))
        hidden = self._still_included | self._of_unlisted_types(unpaired)
        if _hides_undocumented_sources(self.other.graph.files):
            hidden |= set(filter(is_source_file, unpaired))
        return hidden if self._is_newer else hidden | self._left_with_their_folder(unpaired)

    def _left_with_their_folder(self, paths: Set[str]) -> set[str]:
        """Headers of a folder that is gone whole, as one line of EXCLUDE in a Doxyfile would do.

        A folder from which a file moved elsewhere was reorganised, and does not count.
        """
        stayed = {"", *folders_of([*self.other.paths, *self._moved])}
        return {p for p in paths if is_header(p) and p.rpartition("/")[0] not in stayed}

    @cached_property
    def _still_included(self) -> set[str]:
        """Absent files that `other` still includes by name, and the absent files they include."""
        one, spelled = self.one, defaultdict(list)
        for name, kind in self.other.kinds.items():
            if kind == "unlisted" or (kind == "foreign" and name not in one.kinds):
                spelled[_base_name(name[1:-1])].append(name)
        named = [p for p in self._absent if any(_fits(n, p) for n in spelled[_base_name(p)])]
        starts = (one.number[path] for path in named)
        return set(one.names(reachable(starts, self.edges_to_absent_files)))

    @cached_property
    def edges_to_absent_files(self) -> Edges:
        absent = {self.one.number[path] for path in self._absent}
        return [[n for n in targets if n in absent] for targets in self.one.includes]

    def _of_unlisted_types(self, paths: Set[str]) -> set[str]:
        """Files of a type, such as `.inl`, that `other` lacks entirely, as by FILE_PATTERNS."""
        one, other = self.one, self.other
        unlisted = set(map(_extension, paths)) - set(map(_extension, other.paths))
        suspects = {path for path in paths if _extension(path) in unlisted}
        stems = {_stem(path) for path in other.number.keys() - one.number.keys()}
        fully_read = other.number.keys() - other.names(other.unread | other.unsettled)
        really_gone = {
            _extension(path)
            for path in suspects - self._still_included
            if _stem(path) in stems
            or not fully_read.isdisjoint(one.names(one.includers[one.number[path]]))
        }
        return {path for path in suspects if _extension(path) not in really_gone}

    def includes(self, sources: Iterable[str]) -> Iterator[Extra]:
        """The proven includes of `sources`, external ones too, that `other` does not prove."""
        one, other = self.one, self.other
        for source in sources:
            file, twin = one.number[source], other.number.get(source)
            kept = set() if twin is None else {other.nodes[n] for n in other.edges[twin]}
            for node in one.edges[file]:
                if (target := one.nodes[node]) in kept:
                    continue
                is_external = one.is_external(node)
                if twin is None:
                    yield Extra(source, target, is_external, source not in self.hidden_files)
                    continue
                is_respelled = self._is_respelled(file, node, twin)
                is_sure = not (is_respelled or self._could_hide(file, node, twin))
                yield Extra(source, target, is_external, is_sure, is_respelled and is_external)

    def _is_respelled(self, file: int, node: int, twin: int) -> bool:
        """Whether `#include "a.h"` is a listed file in one version and external in the other."""
        one, other = self.one, self.other
        shared = set(one.names(one.edges[file]))
        target = one.nodes[node]
        others = (n for n in other.hinted_edges[twin] if other.nodes[n] not in shared)
        if one.is_external(node):
            return any(not other.is_external(n) and _fits(target, other.nodes[n]) for n in others)
        return any(other.is_external(n) and _fits(other.nodes[n], target) for n in others)

    def _could_hide(self, file: int, node: int, twin: int) -> bool:
        """Whether `twin`, which is `file` in `other`, may include `node` without showing it."""
        one, other = self.one, self.other
        target = one.nodes[node]
        counterpart = other.node_number.get(target)
        if twin in other.unbounded or any(counterpart in gap.targets for gap in self._gaps[twin]):
            return True
        if (file, node) in one.needing_listing and not other.graph.files[twin].has_listing:
            return True
        return twin in other.unread and (
            one.is_external(node)
            or target in self.hidden_files
            or _base_name(target) in self._names_that_other_adds_to
            or target in self._unlinkable
        )

    def conditional(self, sources: Iterable[str]) -> Iterator[Conditional]:
        """The conditional includes of `sources` that `other` lacks, under any condition."""
        one, other, wanted = self.one, self.other, set(sources)
        for (file, node), includes in one.conditional.items():
            if (source := one.paths[file]) not in wanted or source in self.hidden_files:
                continue
            twin = other.number.get(source)
            if twin is None or not (
                not other.graph.files[twin].has_listing
                or other.node_number.get(one.nodes[node]) in other.hinted_edges[twin]
                or self._is_respelled(file, node, twin)
                or self._could_hide(file, node, twin)
            ):
                yield includes[0]

    @cached_property
    def _gaps(self) -> defaultdict[int, list[Gap]]:
        by_file = defaultdict(list)
        for gap in self.other.gaps:
            by_file[gap.source].append(gap)
        return by_file

    @cached_property
    def _unlinkable(self) -> set[str]:
        """Files that share a page, as `a.h` and `A.h` may. Doxygen links an include to only one."""
        files = self.other.graph.files
        return {file.path for file in files if file.reason_code == Reason.NO_OWN_PAGE}

    @cached_property
    def _names_that_other_adds_to(self) -> set[str]:
        """File names that `other` has in one more folder. Doxygen may then link neither file."""
        namesakes = self.other.names(self.other.namesakes)
        return {_base_name(path) for path in namesakes if path not in self.one.number}


def _hides_undocumented_sources(files: Iterable[File]) -> bool:
    """Whether EXTRACT_ALL seems off: undocumented headers have only a listing, sources nothing."""
    pageless = [file.path for file in files if _has_only_a_listing(file)]
    return bool(pageless) and not any(map(is_source_file, pageless))


def _has_only_a_listing(file: File) -> bool:
    page = _stem(file.url or "")
    return file.reason_code == Reason.SOURCE_ONLY or page.endswith(("_source", "-source"))


def _fits(external: str, path: str) -> bool:
    """Whether `<lib/a.h>` may mean `path`, which may be `include/lib/a.h` or just `a.h`."""
    spelled, listed = "/" + normal_spelling(external[1:-1]), "/" + path.lstrip("/")
    return listed.endswith(spelled) or spelled.endswith(listed)


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _extension(path: str) -> str:
    return path.removeprefix(_stem(path)).lower()


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if "." in _base_name(path) else path


class ExtraExternals:
    """The external headers that `contrast.one` includes where `contrast.other` does not."""

    def __init__(self, contrast: Contrast, extras: Iterable[Extra]) -> None:
        """`extras` come from `contrast.includes`."""
        graph = contrast.other.graph
        self._extras = [each for each in extras if each.is_external]
        self._suspects = _behind_new_blind_spots(contrast)
        self._users: defaultdict[str, list[str]] = defaultdict(list)
        self._conditional_users: defaultdict[str, list[str]] = defaultdict(list)
        for external in graph.named_externals:
            self._users[external.name].append(external.source)
        for include in graph.conditional or ():
            self._conditional_users[include.name].append(include.source)

    def under(self, is_under: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """The spellings that some files surely lack in the other version, and perhaps lack."""
        includes: defaultdict[str, list[Extra]] = defaultdict(list)
        for extra in self._extras:
            if is_under(extra.source):
                includes[extra.target[1:-1]].append(extra)
        unused = {name for name in includes if not any(map(is_under, self._users[name]))}
        sure = {
            name
            for name in unused
            if not any(map(is_under, self._conditional_users[name]))
            and all(e.is_sure and e.source not in self._suspects for e in includes[name])
        }
        return sorted(sure), sorted(unused - sure)


def _behind_new_blind_spots(contrast: Contrast) -> set[str]:
    """Files whose includes may have gone into a header that the other site does not list."""
    one, other = contrast.one, contrast.other
    includers = {
        gap.doubt.file
        for gap in other.gaps
        if gap.is_open and gap.doubt.name and gap.doubt.name not in one.kinds
    }
    starts = (one.number[path] for path in includers if path in one.number)
    return set(one.names(reachable(starts, contrast.edges_to_absent_files)))


class VersionPair:
    """`old` has its paths as `new` writes them."""

    def __init__(self, old: Graph, new: Graph, names: NamesPair) -> None:
        aligned = align(old, new, names[0])
        self.old = Providers(aligned.graph, aligned.names)
        self.new = Providers(new, names[1])
        self.names: NamesPair = aligned.names, names[1]
        self.prefixes, self.renamed = aligned.prefixes, aligned.renamed
        self.has_names = None not in names

    @cached_property
    def moves(self) -> dict[str, Move]:
        """By old path."""
        found = find_moves(self.old.graph, self.new.graph, names=self.names)
        return {move.old: move for move in found}

    @cached_property
    def contrast(self) -> Contrast:
        return Contrast(self.old.index, self.new.index, self.moves)

    @property
    def hidden_files(self) -> Set[str]:
        """The old files that the new site may only have stopped listing."""
        return self.contrast.hidden_files
