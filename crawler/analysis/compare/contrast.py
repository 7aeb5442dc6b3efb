"""Finds the files and includes that only one of two versions shows, and whether that is certain.

A site can hide what its library still has, for instance after a change to its Doxygen settings. So
this module asks of each difference whether the other version could be hiding it.

`VersionPair` aligns two versions. `Contrast` looks from one of them to the other, and
`ExtraExternals` sums up its external includes by header.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.compare.matching import Move, NamesPair, align, find_moves
from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import is_header
from crawler.analysis.graph.typed_paths import base_name, folders_of, unbracketed
from crawler.analysis.graph.walks import Edges, reachable
from crawler.analysis.symbols.provides import Providers
from crawler.model.graph import Conditional, File, Graph
from crawler.model.paths import is_source_file, normal_spelling
from crawler.model.reasons import Reason

Pair = tuple[str, str]
"""Two paths: the ends of an include, or of a move."""


class ExtraInclude(NamedTuple):
    """An include that one version proves and the other does not."""

    source: str
    target: str
    is_external: bool
    is_sure: bool
    """Whether the other version is known to lack the include."""
    is_respelled: bool = False
    """Whether the target is external here, and may be a listed file in the other version."""

    @property
    def pair(self) -> Pair:
        return self.source, self.target


class VersionPair:
    """Two versions with their names, and with the paths of `old` aligned to those of `new`."""

    def __init__(self, old: Graph, new: Graph, names: NamesPair) -> None:
        old_names, new_names = names
        aligned = align(old, new, old_names)
        self.old = Providers(aligned.graph, aligned.names)
        self.new = Providers(new, new_names)
        self.names: NamesPair = aligned.names, new_names
        self.prefixes, self.renamed = aligned.prefixes, aligned.renamed
        self.has_names = None not in names

    @cached_property
    def moves(self) -> dict[str, Move]:
        """The files that seem to have moved, by their old path."""
        found = find_moves(self.old.graph, self.new.graph, names=self.names)
        return {move.old: move for move in found}

    @cached_property
    def contrast(self) -> "Contrast":
        """What the old version shows and the new one does not."""
        return Contrast(self.old.index, self.new.index, self.moves)

    @property
    def hidden_files(self) -> Set[str]:
        """The old files that the new site may only have stopped listing."""
        return self.contrast.hidden_files


class Contrast:
    """What version `one` shows and `other` does not. Their paths must be aligned."""

    def __init__(
        self, one: Index, other: Index, moved: Collection[str] = (), *, is_newer: bool = False
    ) -> None:
        """`moved` are the files of `one` that have another path in `other`.

        `is_newer` says that `one` is the later version, so that its extra files were added.
        """
        self._is_newer = is_newer
        self.one = one
        self.other = other
        self._moved = moved
        self._absent = one.number.keys() - other.number.keys()

    @property
    def files(self) -> Set[str]:
        """The files of `one` that `other` surely lacks."""
        return self._absent - self.hidden_files

    @cached_property
    def hidden_files(self) -> Set[str]:
        """The files of `one` that `other` may well have, although its site does not list them."""
        unpaired = self._absent.difference(self._moved)
        version = self.other.graph.versions[0]
        if version.is_from_sources:
            return self._still_included | set(filter(version.may_have_unread, unpaired))
        hidden = self._still_included | self._of_unlisted_types(unpaired)
        if _hides_undocumented_sources(self.other.graph.files):
            hidden |= set(filter(is_source_file, unpaired))
        if not self._is_newer:
            hidden |= self._in_vanished_folders(unpaired)
        return hidden

    def _in_vanished_folders(self, paths: Set[str]) -> set[str]:
        """Return the headers among `paths` whose whole folder is gone from `other`.

        One line of EXCLUDE in a Doxyfile would do that, so they may only have left the docs. A
        folder from which a file moved elsewhere was reorganised, and does not count.
        """
        stayed = {"", *folders_of([*self.other.paths, *self._moved])}
        return {p for p in paths if is_header(p) and p.rpartition("/")[0] not in stayed}

    @cached_property
    def _still_included(self) -> set[str]:
        """The absent files that `other` still includes by name, and the absent ones they reach."""
        one = self.one
        externals_named = defaultdict(list)
        for name, kind in self.other.kinds.items():
            if kind == "unlisted" or (kind == "foreign" and name not in one.kinds):
                externals_named[base_name(unbracketed(name))].append(name)
        starts = [
            one.number[path]
            for path in self._absent
            if any(_may_mean(name, path) for name in externals_named[base_name(path)])
        ]
        return set(one.names(reachable(starts, self.edges_to_absent_files)))

    @cached_property
    def edges_to_absent_files(self) -> Edges:
        """The includes of `one` that lead to a file that `other` does not list."""
        absent = {self.one.number[path] for path in self._absent}
        return [[n for n in targets if n in absent] for targets in self.one.includes]

    def _of_unlisted_types(self, paths: Set[str]) -> set[str]:
        """Return the `paths` with an extension, such as `.inl`, that no file of `other` has.

        Doxygen's FILE_PATTERNS may leave those out. An extension is really gone if one of its files
        reappears under another, or is no longer included by a file whose includes are all known.
        """
        one, other = self.one, self.other
        unlisted = set(map(_extension, paths)) - set(map(_extension, other.paths))
        suspects = {path for path in paths if _extension(path) in unlisted}
        stems = {_without_extension(path) for path in other.number.keys() - one.number.keys()}
        fully_read = other.number.keys() - other.names(other.unread | other.unsettled)
        really_gone = {
            _extension(path)
            for path in suspects - self._still_included
            if _without_extension(path) in stems
            or not fully_read.isdisjoint(one.names(one.includers[one.number[path]]))
        }
        return {path for path in suspects if _extension(path) not in really_gone}

    def includes(self, sources: Iterable[str]) -> Iterator[ExtraInclude]:
        """Yield the includes of `sources`, external ones too, that only `one` proves."""
        one, other = self.one, self.other
        for source in sources:
            file, other_file = one.number[source], other.number.get(source)
            kept = (
                set() if other_file is None else {other.nodes[n] for n in other.edges[other_file]}
            )
            for node in one.edges[file]:
                if (target := one.nodes[node]) in kept:
                    continue
                is_external = one.is_external(node)
                if other_file is None:
                    is_sure = source not in self.hidden_files
                    yield ExtraInclude(source, target, is_external, is_sure)
                    continue
                is_respelled = self._is_respelled(file, node, other_file)
                is_sure = not (is_respelled or self._could_hide(file, node, other_file))
                yield ExtraInclude(
                    source, target, is_external, is_sure, is_respelled and is_external
                )

    def _is_respelled(self, file: int, node: int, other_file: int) -> bool:
        """Whether `#include "a.h"` is a listed file in one version and external in the other.

        The include is that of `node` in `file`, both of `one`. `other_file` is `file` in `other`.
        """
        one, other = self.one, self.other
        shared = set(one.names(one.edges[file]))
        target = one.nodes[node]
        others = (n for n in other.hinted_edges[other_file] if other.nodes[n] not in shared)
        if one.is_external(node):
            return any(
                not other.is_external(n) and _may_mean(target, other.nodes[n]) for n in others
            )
        return any(other.is_external(n) and _may_mean(other.nodes[n], target) for n in others)

    def _could_hide(self, file: int, node: int, other_file: int) -> bool:
        """Whether `other_file`, which is `file` in `other`, may include `node` unseen."""
        one, other = self.one, self.other
        target = one.nodes[node]
        counterpart = other.node_number.get(target)
        if other_file in other.unbounded or any(
            counterpart in gap.targets for gap in self._other_gaps[other_file]
        ):
            return True
        if (file, node) in one.shown_only_by_listing and not other.graph.files[
            other_file
        ].has_listing:
            return True
        return other_file in other.unread and (
            one.is_external(node)
            or target in self.hidden_files
            or base_name(target) in self._new_namesakes
            or target in self._unlinkable
        )

    def conditional(self, sources: Iterable[str]) -> Iterator[Conditional]:
        """Yield the conditional includes of `sources` that `other` lacks under any condition."""
        one, other, wanted = self.one, self.other, set(sources)
        for (file, node), includes in one.conditional.items():
            source = one.paths[file]
            if source not in wanted or source in self.hidden_files:
                continue
            other_file = other.number.get(source)
            other_may_have_it = other_file is not None and (
                not other.graph.files[other_file].has_listing
                or other.node_number.get(one.nodes[node]) in other.hinted_edges[other_file]
                or self._is_respelled(file, node, other_file)
                or self._could_hide(file, node, other_file)
            )
            if not other_may_have_it:
                yield includes[0]

    @cached_property
    def _other_gaps(self) -> defaultdict[int, list[Gap]]:
        by_file = defaultdict(list)
        for gap in self.other.gaps:
            by_file[gap.source].append(gap)
        return by_file

    @cached_property
    def _unlinkable(self) -> set[str]:
        """The files of `other` that share a page, as `a.h` and `A.h` may.

        Doxygen links an include to only one of them.
        """
        files = self.other.graph.files
        return {file.path for file in files if file.reason_code == Reason.NO_OWN_PAGE}

    @cached_property
    def _new_namesakes(self) -> set[str]:
        """The file names that `other` has in one more folder. Doxygen may link neither file."""
        namesakes = self.other.names(self.other.namesakes)
        return {base_name(path) for path in namesakes if path not in self.one.number}


class ExtraExternals:
    """The external headers that `contrast.one` includes where `contrast.other` does not."""

    def __init__(self, contrast: Contrast, extras: Iterable[ExtraInclude]) -> None:
        """`extras` are the includes that `contrast.includes` gave."""
        graph = contrast.other.graph
        self._extras = [extra for extra in extras if extra.is_external]
        self._suspects = _files_behind_new_unlisted(contrast)
        self._users: defaultdict[str, list[str]] = defaultdict(list)
        self._conditional_users: defaultdict[str, list[str]] = defaultdict(list)
        for external in graph.named_externals:
            self._users[external.name].append(external.source)
        for include in graph.conditional or ():
            self._conditional_users[include.name].append(include.source)

    def under(self, is_under: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Return the headers that the files passing `is_under` include only in `one`.

        The first list has the spellings that `other` surely lacks, and the second those that it may
        lack.
        """
        includes: defaultdict[str, list[ExtraInclude]] = defaultdict(list)
        for extra in self._extras:
            if is_under(extra.source):
                includes[unbracketed(extra.target)].append(extra)
        unused = {name for name in includes if not any(map(is_under, self._users[name]))}
        sure = {
            name
            for name in unused
            if not any(map(is_under, self._conditional_users[name]))
            and all(
                extra.is_sure and extra.source not in self._suspects for extra in includes[name]
            )
        }
        return sorted(sure), sorted(unused - sure)


def _files_behind_new_unlisted(contrast: Contrast) -> set[str]:
    """Return the files whose includes may have moved to a header that `other` does not list."""
    one, other = contrast.one, contrast.other
    includers = {
        gap.doubt.file
        for gap in other.gaps
        if gap.is_open and gap.doubt.name and gap.doubt.name not in one.kinds
    }
    starts = (one.number[path] for path in includers if path in one.number)
    return set(one.names(reachable(starts, contrast.edges_to_absent_files)))


def _hides_undocumented_sources(files: Iterable[File]) -> bool:
    """Whether Doxygen's EXTRACT_ALL seems to be off.

    An undocumented header then has only a listing, and an undocumented source file has nothing.
    """
    pageless = [file.path for file in files if _has_only_a_listing(file)]
    return bool(pageless) and not any(map(is_source_file, pageless))


def _has_only_a_listing(file: File) -> bool:
    page = _without_extension(file.url or "")
    return file.reason_code == Reason.SOURCE_ONLY or page.endswith(("_source", "-source"))


def _may_mean(external: str, path: str) -> bool:
    """Whether `<lib/a.h>` may mean `path`, which may be `include/lib/a.h` or just `a.h`."""
    spelled, listed = "/" + normal_spelling(unbracketed(external)), "/" + path.lstrip("/")
    return listed.endswith(spelled) or spelled.endswith(listed)


def _extension(path: str) -> str:
    return path.removeprefix(_without_extension(path)).lower()


def _without_extension(path: str) -> str:
    return path.rpartition(".")[0] if "." in base_name(path) else path
