"""Decides each file's direct includes: by the maps, then its page, then its listing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap
from crawler.aggregate.solver import Solution
from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.spellings import Spellings
from crawler.doxygen.listing import Listing
from crawler.doxygen.page import FilePage, IncludeLine
from crawler.model.external_headers import ExternalKinds, OwnSpelling, Spelling, is_platform_header
from crawler.model.graph import Status
from crawler.model.paths import (
    is_module_unit,
    is_source_file,
    is_test_or_example,
    language_with_hidden_imports,
    normal_spelling,
)
from crawler.model.reasons import BOUNDED, Reason


class Resolution(NamedTuple):
    """The listed files that a spelling fits: none for an external, several if it is ambiguous."""

    files: tuple[int, ...] = ()
    is_certain: bool = False


class _Mention(NamedTuple):
    """An include on a page or in a listing."""

    file: int
    spelling: Spelling
    link: int | None


class Resolver:
    """The site does not give the include path, so it is inferred from all spellings seen."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._paths = [file.path for file in evidence.file_list.files]
        self._number = {path: number for number, path in enumerate(self._paths)}
        self._spellings = Spellings(self._paths)
        self._version = evidence.file_list.as_version("", complete=False)
        self._modules: defaultdict[str, list[int]] = defaultdict(list)
        for file, listing in evidence.read_listings():
            if listing.module:
                self._modules[listing.module].append(file)
        self._own: set[OwnSpelling] = set()
        self._unresolved: set[Spelling] = set()
        below_dropped: set[tuple[_Mention, str, str]] = set()
        for mention in self._mentions():
            spelling = mention.spelling
            if self.beside(mention.file, spelling):
                continue
            fitting = self._spellings.fitting(spelling.text)
            if len(fitting) == 1 and _tells_of_a_root(spelling.text):
                self._own.add(OwnSpelling(spelling, fitting[0]))
            elif not fitting:
                self._unresolved.add(spelling)
                if found := self._spellings.below_dropped_folders(spelling.text):
                    below_dropped.add((mention, *found))
        self._roots: defaultdict[str, set[str]] = defaultdict(set)
        self._folders_spelled_in_full: set[str] = set()
        for spelling, path in self._own:
            root = _root_of(path, spelling.text)
            self._roots[root].add(path)
            below = path.removeprefix(root).split("/")[:-1]
            self._folders_spelled_in_full |= {
                root + "/".join(below[: depth + 1]) + "/" for depth in range(len(below))
            }
        self._dropped = self._dropped_folders(below_dropped)
        self._own |= {
            OwnSpelling(mention.spelling, path)
            for mention, folders, path in below_dropped
            if self._dropped.get(folders)
        }

    def resolve(self, file: int, spelled: str, form: Form) -> Resolution:
        if form is Form.MODULE:
            units = tuple(self._modules.get(spelled, ()))
            return Resolution(units, len(units) == 1)
        spelling = Spelling(spelled, form is Form.QUOTES)
        if beside := self.beside(file, spelling):
            return Resolution((self._number[beside],), is_certain=True)
        # A header that names itself means another one of its name, further down the path.
        fitting = [path for path in self._spellings.fitting(spelled) if path != self._paths[file]]
        if is_platform_header(spelled) and not spelling.is_quoted:
            fitting = [path for path in fitting if self.is_on_include_path(path, spelled)]
        if len(fitting) == 1:
            (path,) = fitting
            is_certain = self._is_certain(spelling, path) and not self._is_a_double(
                file, path, spelled
            )
            return Resolution((self._number[path],), is_certain)
        if fitting:
            return Resolution(tuple(map(self._number.__getitem__, fitting)))
        folders, path = self._spellings.below_dropped_folders(spelled) or ("", "")
        if folders in self._dropped and path != self._paths[file]:
            return Resolution((self._number[path],), self._dropped[folders])
        return Resolution()

    def names_itself(self, file: int, spelled: str) -> bool:
        """Whether a header includes itself, in the way that others include its neighbours."""
        path = self._paths[file]
        return (
            "/" in spelled
            and not is_platform_header(spelled)
            and self._spellings.fitting(spelled) == (path,)
            and len(self._roots.get(_root_of(path, spelled), ())) > 1
        )

    def is_on_include_path(self, path: str, spelled: str) -> bool:
        """Whether other includes are found from the folder in which this spelling finds `path`."""
        return _root_of(path, spelled) in self._roots

    @cached_property
    def knows_all_modules(self) -> bool:
        """Whether every file that may be a module unit has said which one it is."""
        units = [file for file, path in enumerate(self._paths) if is_module_unit(path)]
        sources = (file for file, path in enumerate(self._paths) if is_source_file(path))
        return all(map(self._evidence.listing, units or sources))

    def external_kinds(self) -> ExternalKinds:
        name = self._evidence.file_list.project_name
        return ExternalKinds(self._spellings.paths, name, self._own, self._unresolved)

    def has_page(self, file: int) -> bool:
        return self._evidence.file_list.files[file].page is not None

    def beside(self, file: int, spelling: Spelling) -> str | None:
        """The listed file that a name in quotes finds from its includer's folder."""
        if not spelling.is_quoted:
            return None
        return self._spellings.beside(spelling.text, self._paths[file])

    def _is_certain(self, spelling: Spelling, path: str) -> bool:
        """Whether the only listed file that fits is the one, and not an outsider's namesake."""
        if spelling.text.startswith(("..", "/")):
            return False
        root = _root_of(path, spelling.text)
        if is_platform_header(spelling.text):
            return spelling.is_quoted and root in self._roots
        # `<png.h>` is not `lib/png.h` in a library that otherwise writes `<lib/...>`.
        is_alone = len(self._roots.get(root, ())) <= 1
        return spelling.is_quoted or not (is_alone and root in self._folders_spelled_in_full)

    def _is_a_double(self, includer: int, path: str, spelled: str) -> bool:
        """Whether a file may only stand in for the real one: in tests, or for a generated one."""
        is_for_tests = is_test_or_example(_root_of(path, spelled))
        if is_for_tests and not is_test_or_example(self._paths[includer]):
            return True
        return self._version.may_have_unread(spelled)

    def _dropped_folders(self, found: set[tuple[_Mention, str, str]]) -> dict[str, bool]:
        """The folders that the file list may have dropped from its paths, and whether it has."""
        hits: defaultdict[str, set[str]] = defaultdict(set)
        linked, refuted = set(), set()
        for mention, folders, path in found:
            hits[folders].add(path)
            if mention.link == self._number[path]:
                linked.add(folders)
            if path == self._paths[mention.file] or is_platform_header(mention.spelling.text):
                refuted.add(folders)
        spelled_below: defaultdict[str, set[str]] = defaultdict(set)
        for spelling in self._unresolved:
            spelled_below[spelling.text.partition("/")[0]].add(spelling.text)
        return {
            folders: folders in linked or len(paths) > 1
            for folders, paths in hits.items()
            if folders in linked
            or (
                folders not in refuted
                and 2 * len(paths) >= len(spelled_below[folders.partition("/")[0]])
            )
        }

    def _mentions(self) -> Iterator[_Mention]:
        file_of = self._evidence.file_of
        for file in self._evidence.pages:
            page = self._evidence.page(file)
            for line in page.lines if page else ():
                yield _Mention(file, Spelling(line.spelled, line.is_quoted), file_of[line.target])
        for file, listing in self._evidence.read_listings():
            for include in listing.includes:
                if include.form in (Form.QUOTES, Form.BRACKETS):
                    spelling = Spelling(include.spelled, include.form is Form.QUOTES)
                    yield _Mention(file, spelling, file_of[listing.links.get(include.spelled)])


def _root_of(path: str, spelled: str) -> str:
    return path.removesuffix(normal_spelling(spelled))


def _tells_of_a_root(spelled: str) -> bool:
    return not (spelled.startswith(".") or is_platform_header(spelled))


class Unresolved(NamedTuple):
    """An include of no listed file, or of one among several `candidates`."""

    spelling: Spelling
    candidates: tuple[int, ...] = ()
    directive: IncludeDirective | None = None


@dataclass
class FileIncludes:
    """One file's includes. Other files are known by their position in the file list."""

    status: Status = "known"
    reason: Reason | None = None
    proven: set[int] = field(default_factory=set)
    possible: set[int] = field(default_factory=set)
    externals: dict[str, Unresolved] = field(default_factory=dict)
    on_page: dict[str, Resolution] | None = None
    """What each line of its page's include list names. None unless that list was read."""
    in_listing: dict[int, IncludeDirective] | None = None
    """Where its listing includes each file. None unless that was read."""
    conditional: list[tuple[IncludeDirective, Resolution]] = field(default_factory=list)
    includes_itself: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def names_externals(self) -> bool:
        return self.on_page is not None or self.in_listing is not None

    def add(
        self, spelling: Spelling, resolution: Resolution, directive: IncludeDirective | None = None
    ) -> None:
        """Take in one include."""
        if len(resolution.files) != 1:
            external = Unresolved(spelling, resolution.files, directive)
            self.externals.setdefault(spelling.text, external)
            return
        (target,) = resolution.files
        if resolution.is_certain:
            self.proven.add(target)
            self.possible.discard(target)
        elif target not in self.proven:
            self.possible.add(target)
        if self.in_listing is not None and directive:
            self.in_listing.setdefault(target, directive)

    def doubt(self, reason: Reason) -> None:
        """Make the file partial, unless it has a graver reason already."""
        if self.status == "known" or (self.reason in BOUNDED and reason not in BOUNDED):
            self.status, self.reason = "partial", reason


def _is_partition(line: IncludeLine) -> bool:
    """Doxygen links the import of a partition to its module's primary interface."""
    return line.is_import and not line.is_quoted and ":" in line.spelled


def verdict_by_page(
    file: int, page: FilePage, drawn: set[int], evidence: Evidence, resolver: Resolver
) -> FileIncludes:
    """`drawn` holds what the maps prove of the file. Only they link to source-only files."""
    verdict = FileIncludes()
    verdict.on_page = {}
    for line in page.lines:
        linked = evidence.file_of[line.target]
        if _is_partition(line):
            # Having linked all partitions to one file, Doxygen lists only one of them.
            verdict.doubt(Reason.MODULES)
            resolution = resolver.resolve(file, line.spelled, Form.MODULE)
            if not resolution.files:
                continue
        elif linked is not None and linked != UNLISTED:
            resolution = Resolution((linked,), is_certain=True)
        else:
            resolution = _unlinked(file, line, drawn, evidence, resolver)
        verdict.on_page[line.spelled] = resolution
        if resolution.files == (file,):
            verdict.includes_itself = True
        else:
            verdict.add(Spelling(line.spelled, line.is_quoted), resolution)
    if verdict.possible:
        verdict.doubt(Reason.UNLINKED)
    return verdict


def _unlinked(
    file: int, line: IncludeLine, drawn: set[int], evidence: Evidence, resolver: Resolver
) -> Resolution:
    files = evidence.file_list.files
    namesakes = evidence.files_named.get(line.spelled.replace("\\", "/").rpartition("/")[2], ())
    if line.is_import and not namesakes:
        return resolver.resolve(file, line.spelled, Form.MODULE)
    resolution = resolver.resolve(
        file, line.spelled, Form.QUOTES if line.is_quoted else Form.BRACKETS
    )
    if line.is_documented:
        paged = [other for other in resolution.files or namesakes if files[other].page]
        if len(paged) > 1 and len(drawn.intersection(paged)) == 1:
            paged = list(drawn.intersection(paged))
        return Resolution(tuple(paged), is_certain=len(paged) == 1)
    if len(resolution.files) == 1 and files[resolution.files[0]].page:
        return Resolution()  # Doxygen would have linked it, so it found another file of that name.
    if resolution.is_certain:
        return resolution
    shown = [other for other in resolution.files if other in drawn and not files[other].page]
    return Resolution((shown[0],), is_certain=True) if len(shown) == 1 else resolution


class ListingReader:
    """Decides one file from its listing, and from the verdict that maps and pages gave."""

    def __init__(
        self, file: int, before: FileIncludes, paths: Sequence[str], resolver: Resolver
    ) -> None:
        self._file = file
        self._before = before
        self._paths = paths
        self._resolver = resolver
        self._verdict = FileIncludes(
            on_page=before.on_page, in_listing={}, includes_itself=before.includes_itself
        )

    def verdict(self, listing: Listing) -> FileIncludes:
        verdict = self._verdict
        # An include that stands both inside and outside a branch has the line of the latter.
        includes = sorted(listing.includes, key=lambda include: include.condition is not None)
        resolved = [(include, self._resolve(include)) for include in includes]
        if verdict.on_page is None:
            self._read_beside_maps(resolved)
        else:
            self._read_beside_page(resolved, verdict.on_page)
        verdict.conditional = [
            (include, resolution)
            for include, resolution in sorted(verdict.conditional, key=lambda pair: pair[0].line)
            if include.spelled not in verdict.externals
            and not (len(resolution.files) == 1 and resolution.files[0] in verdict.proven)
        ]
        if verdict.possible:
            verdict.doubt(Reason.UNLINKED)
        return verdict

    def _resolve(self, include: IncludeDirective) -> Resolution:
        if include.form is Form.MACRO:
            return Resolution()
        is_plain = include.keyword != "#include_next"
        if is_plain and self._resolver.names_itself(self._file, include.spelled):
            return Resolution((self._file,), is_certain=True)
        return self._resolver.resolve(self._file, include.spelled, include.form)

    def _read_beside_maps(self, resolved: list[tuple[IncludeDirective, Resolution]]) -> None:
        """The maps say which branches Doxygen took, and which of several namesakes it found."""
        drawn = self._before.proven
        unexplained = drawn.difference(*(r.files for _, r in resolved if r.is_certain))
        by_name: defaultdict[str, list[int]] = defaultdict(list)
        for target in sorted(unexplained):
            by_name[_base_name(self._paths[target])].append(target)
        macros = [include for include, _ in resolved if include.form is Form.MACRO]
        for include, resolution in resolved:
            namesakes = by_name[_base_name(include.spelled)]
            unexplained.difference_update(namesakes, resolution.files)
            if include.form is not Form.MACRO:
                found = self._as_drawn(include, resolution, namesakes)
                self._add(include, found, is_taken=found.is_certain and found.files[0] in drawn)
        if macros:  # What else the map draws is what Doxygen took the macros for.
            self._verdict.proven |= unexplained
            for include in macros if len(macros) > len(unexplained) else ():
                self._add(include, Resolution())
        else:
            for path in (self._paths[target] for target in sorted(unexplained)):
                self._note(f"a map has it include {path}, but its listing does not")

    def _as_drawn(
        self, include: IncludeDirective, resolution: Resolution, namesakes: list[int]
    ) -> Resolution:
        """`namesakes` are the files of that name which a map draws and no spelling proves."""
        shown = [each for each in namesakes if each in resolution.files] or namesakes
        if resolution.is_certain:
            is_denied = self._map_denies(include, resolution.files[0])
            return resolution._replace(is_certain=not is_denied)
        if len(shown) != 1:
            return resolution
        if is_platform_header(include.spelled) and self._before.status != "known":
            return resolution  # A reverse map draws `<time.h>` to any file of that name.
        return self._checked(include, Resolution((shown[0],), is_certain=True))

    def _map_denies(self, include: IncludeDirective, target: int) -> bool:
        """Whether the file's own map lacks a `target` that Doxygen would have drawn.

        Then it may have found another file of that name, such as a generated `config.h`.
        """
        before = self._before
        if include.condition or _is_never_on_pages(include) or before.status == "unknown":
            return False
        if target in before.proven or target in before.possible:
            return False
        spelling = Spelling(include.spelled, include.form is Form.QUOTES)
        return self._resolver.has_page(target) and not self._resolver.beside(self._file, spelling)

    def _read_beside_page(
        self, resolved: list[tuple[IncludeDirective, Resolution]], on_page: dict[str, Resolution]
    ) -> None:
        """The page lists what Doxygen took. Where the two differ otherwise, the file says so."""
        verdict = self._verdict
        only_on_page = self._only_on_page(resolved, on_page)
        macros = sum(include.form is Form.MACRO for include, _ in resolved)
        expands_macros = 0 < macros <= len(only_on_page)
        for include, resolution in resolved:
            if include.form is Form.MACRO and expands_macros:
                continue
            if include.spelled in on_page:
                self._add(include, self._checked(include, on_page[include.spelled]), is_taken=True)
            elif resolution.is_certain and resolution.files[0] in self._before.proven:
                self._add(include, resolution, is_taken=True)
            elif include.condition or _is_never_on_pages(include):
                self._add(include, resolution)
            else:
                self._note(f"its listing includes {include.spelled}, which its page does not list")
                self._add(include, resolution._replace(is_certain=False))
                if len(resolution.files) == 1:
                    verdict.doubt(Reason.LISTING_DIFFERS)
        for spelled in only_on_page:
            if not macros:
                self._note(f"its page lists {spelled}, which its listing does not include")
            external = self._before.externals.get(spelled)
            spelling = external.spelling if external else Spelling(spelled, is_quoted=False)
            verdict.add(spelling, on_page[spelled])

    def _only_on_page(
        self, resolved: list[tuple[IncludeDirective, Resolution]], on_page: dict[str, Resolution]
    ) -> list[str]:
        spellings = {include.spelled for include, _ in resolved}
        files = {(self._file,), *(found.files for _, found in resolved if found.is_certain)}
        return [
            s for s, found in on_page.items() if s not in spellings and found.files not in files
        ]

    def _checked(self, include: IncludeDirective, linked: Resolution) -> Resolution:
        """Doxygen links `<time.h>` to any file of that name, though no compiler would find it."""
        if not (linked.is_certain and include.form is Form.BRACKETS):
            return linked
        (target,), spelled = linked.files, include.spelled
        if not is_platform_header(spelled) or target == self._file:
            return linked
        if self._resolver.is_on_include_path(self._paths[target], spelled):
            return linked
        path = self._paths[target]
        self._note(f"Doxygen links <{spelled}> to {path}, but it may be the system's")
        self._verdict.doubt(Reason.LISTING_DIFFERS)
        return linked._replace(is_certain=False)

    def _add(
        self, include: IncludeDirective, resolution: Resolution, *, is_taken: bool = False
    ) -> None:
        verdict = self._verdict
        if resolution.files == (self._file,):
            return
        if include.condition and not is_taken:
            verdict.conditional.append((include, resolution))
        elif include.form is Form.MACRO:
            verdict.doubt(Reason.COMPUTED)
        elif include.form is Form.MODULE and self._is_unidentified(include, resolution):
            verdict.doubt(Reason.MODULES)
        else:
            spelling = Spelling(include.spelled, include.form is Form.QUOTES)
            verdict.add(spelling, resolution, include)

    def _is_unidentified(self, include: IncludeDirective, resolution: Resolution) -> bool:
        is_missing = not resolution.files and not is_platform_header(include.spelled)
        return is_missing and not self._resolver.knows_all_modules

    def _note(self, note: str) -> None:
        self._verdict.notes.append(note)


def _base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _is_never_on_pages(include: IncludeDirective) -> bool:
    """Imports are on pages from Doxygen 1.9.8 on, and the other two forms not at all."""
    return include.keyword in ("import", "#include_next") or include.form is Form.MACRO


_FIRST_TO_SHOW_IMPORTS = (1, 9, 8)


class IncludeResolver:
    """What the evidence at hand says of each file. It must not grow while this is in use."""

    def __init__(self, evidence: Evidence, solution: Solution) -> None:
        self.evidence = evidence
        self.solution = solution
        self.shows_lists = evidence.shows_lists()
        self.forward = {m.root: m for m in solution.trusted if not m.reverse}
        self.reverse = {m.root: m for m in solution.trusted if m.reverse}
        self._files = evidence.file_list.files
        self.paths = [file.path for file in self._files]
        self.module_units = {file for file, path in enumerate(self.paths) if is_module_unit(path)}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.evidence)

    @cached_property
    def by_file(self) -> list[FileIncludes]:
        """Each file's verdict by all the evidence."""
        return [self._final(file) for file in range(len(self._files))]

    def _final(self, file: int) -> FileIncludes:
        verdict = self.without_listing(file)
        if language_with_hidden_imports(self.paths[file]):
            if not (verdict.proven or verdict.externals):
                return FileIncludes("unknown", Reason.OTHER_LANGUAGE)
        elif listing := self.evidence.listing(file):
            if listing.shows_includes:
                return ListingReader(file, verdict, self.paths, self.resolver).verdict(listing)
            # A page shows only the branches that Doxygen took, so it cannot settle the file.
            status: Status = "partial" if verdict.status == "known" else verdict.status
            return replace(verdict, status=status, reason=Reason.LISTING_UNCLEAR)
        return verdict

    def without_listing(self, file: int) -> FileIncludes:
        page = self.evidence.page(file)
        if page and self.shows_lists:
            drawn = self.solution.proven[file]
            verdict = verdict_by_page(file, page, drawn, self.evidence, self.resolver)
        else:
            verdict = self.from_maps(file)
        if file in self.module_units or (self._hides_imports and is_source_file(self.paths[file])):
            verdict.doubt(Reason.MODULES)
        return verdict

    @cached_property
    def _hides_imports(self) -> bool:
        numbers = re.findall(r"\d{1,9}", self.evidence.file_list.generator or "")
        is_old = () < tuple(map(int, numbers)) < _FIRST_TO_SHOW_IMPORTS
        return is_old and bool(self.module_units)

    def from_maps(self, file: int) -> FileIncludes:
        own = self.forward.get(file)
        proven, possible = self.solution.proven[file], self.solution.possible[file]
        verdict = FileIncludes(*self._status_by_maps(file), proven, possible)
        is_unit = file in self.module_units
        verdict.includes_itself = own is not None and (1, 1) in own.map.edges and not is_unit
        # A map draws the import of a partition as one of its module's primary interface.
        if (imported := proven & self.module_units) or is_unit:
            verdict.proven, verdict.possible = proven - imported, possible | imported
            verdict.doubt(Reason.MODULES)
        return verdict

    def _status_by_maps(self, file: int) -> tuple[Status, Reason | None]:
        evidence, solution = self.evidence, self.solution
        if isinstance(evidence.forward.get(file), ResolvedMap):
            if file in solution.disputed:
                return "partial", Reason.DISPUTED
            if file in solution.unchecked:
                return "partial", Reason.UNCHECKED
            return ("partial", Reason.UNPROVEN) if solution.possible[file] else ("known", None)
        if evidence.listings.get(file) is Missing.FAILED and evidence.file_list.has_only_texts:
            return "unknown", Reason.FETCH_FAILED
        if self._files[file].page is None:
            return "unknown", Reason.SOURCE_ONLY if self._files[file].source else Reason.NO_OWN_PAGE
        if evidence.forward.get(file) is Missing.FAILED or evidence.lacks_page(file):
            return "unknown", Reason.FETCH_FAILED
        page = evidence.page(file)
        if page is None:
            return "unknown", Reason.NO_GRAPH
        has_edges = solution.proven[file] or solution.possible[file]
        if page.forward is None and not has_edges and file in self._small_enough_to_draw:
            return "known", None
        return "unknown", Reason.NO_GRAPH_NO_LIST

    @cached_property
    def _small_enough_to_draw(self) -> set[int]:
        """Files whose includes would all stand in a map that is below the site's node limit."""
        proven, possible = self.solution.proven, self.solution.possible
        largest = max((resolved.size for resolved in self.solution.trusted), default=0)
        draws_two_levels = any(
            set(resolved.files) - {None} - proven[root] - possible[root]
            for root, resolved in self.forward.items()
        )
        return {
            child
            for root, resolved in self.forward.items()
            if draws_two_levels and resolved.map.shows_all_boxes and resolved.size < largest
            for child in proven[root]
        }
