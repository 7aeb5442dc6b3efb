"""Decides each file's direct includes from three kinds of evidence, each refining the one before.

1. The maps, as the `solver` has read them (`from_maps`).
2. The include list on the file's page, which overrules the maps (`from_maps_and_page`).
3. The file's listing (`_ListingReconciler`). Maps and pages show only the `#if` branches that
   Doxygen took, while a listing shows all of them, with line numbers. But a listing seldom says
   which file an include means, so it never silently overrules a page. Where the two differ, the
   file gets a note, and is partial if a listed file is at stake.

A C++20 `import` counts as an include. Doxygen links and draws the import of a partition, such as
`import :core`, to the wrong file, so the right one is taken from the listings' `module` lines.
Without those listings, the importing file is partial.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap, base_name
from crawler.aggregate.solver import Solution
from crawler.aggregate.spelling_resolver import Resolution, SpellingResolver, spelling_of
from crawler.cpp.directives import Form, IncludeDirective
from crawler.doxygen.filelist import doxygen_version
from crawler.doxygen.listing import Listing
from crawler.doxygen.maps import ROOT_NUMBER
from crawler.doxygen.page import FilePage, IncludeLine
from crawler.model.external_headers import Spelling, is_platform_header
from crawler.model.graph import Status
from crawler.model.paths import is_module_unit, is_source_file, language_with_hidden_imports
from crawler.model.reasons import BOUNDED_REASONS, Reason

_FIRST_TO_SHOW_IMPORTS = (1, 9, 8)
"""The first Doxygen whose pages and maps show C++20 imports."""

_ResolvedDirective = tuple[IncludeDirective, Resolution]


class ExternalInclude(NamedTuple):
    """An include that leads to no listed file, or to one of several."""

    spelling: Spelling
    candidates: tuple[int, ...] = ()
    """The listed files that an ambiguous spelling fits."""
    directive: IncludeDirective | None = None
    """The directive in the includer's listing, if that was read."""


@dataclass
class FileIncludes:
    """One file's direct includes, and how well they are known."""

    status: Status = "known"
    reason: Reason | None = None
    """Why the status is not `known`."""
    proven: set[int] = field(default_factory=set)
    possible: set[int] = field(default_factory=set)
    externals: dict[str, ExternalInclude] = field(default_factory=dict)
    """The external includes, by spelling."""
    on_page: dict[str, Resolution] | None = None
    """What each spelling in the page's include list means. None unless that list was read."""
    in_listing: dict[int, IncludeDirective] | None = None
    """The directive that includes each listed file. None unless the listing was read."""
    conditional: list[_ResolvedDirective] = field(default_factory=list)
    """The includes under an `#if` branch that Doxygen is not known to have taken."""
    includes_itself: bool = False
    """Whether Doxygen has the file include itself, which shows that it mixed up namesakes."""
    notes: list[str] = field(default_factory=list)

    @property
    def knows_externals(self) -> bool:
        """Whether the names of the external includes were read. Maps do not give them."""
        return self.on_page is not None or self.in_listing is not None

    def add(
        self, spelling: Spelling, resolution: Resolution, directive: IncludeDirective | None = None
    ) -> None:
        """Record one include as proven, possible or external, according to its `resolution`."""
        if len(resolution.files) != 1:
            external = ExternalInclude(spelling, resolution.files, directive)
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

    def mark_partial(self, reason: Reason) -> None:
        """Make the file partial for `reason`, unless it already has a reason that is as serious."""
        if self.status == "known" or (
            self.reason in BOUNDED_REASONS and reason not in BOUNDED_REASONS
        ):
            self.status, self.reason = "partial", reason


class IncludeResolver:
    """Gives the includes of each file of a build. The evidence must not grow while it is in use."""

    def __init__(self, evidence: Evidence, solution: Solution) -> None:
        self.evidence = evidence
        self.solution = solution
        self.has_include_lists = evidence.has_include_lists()
        """Whether the build's pages have include lists."""
        self.forward = {m.root: m for m in solution.trusted if not m.reverse}
        """The trusted forward maps, by file."""
        self.reverse = {m.root: m for m in solution.trusted if m.reverse}
        """The trusted reverse maps, by file."""
        self._files = evidence.file_list.files
        self.paths = [file.path for file in self._files]
        self._module_units = {file for file, path in enumerate(self.paths) if is_module_unit(path)}

    @cached_property
    def spellings(self) -> SpellingResolver:
        return SpellingResolver(self.evidence)

    @cached_property
    def by_file(self) -> list[FileIncludes]:
        """Each file's includes according to all the evidence."""
        return [self._from_all_evidence(file) for file in range(len(self._files))]

    def from_maps(self, file: int) -> FileIncludes:
        """Return a file's includes according to the maps alone."""
        proven, possible = self.solution.proven[file], self.solution.possible[file]
        status, reason = self._status_by_maps(file)
        includes = FileIncludes(status, reason, proven, possible)
        is_module = file in self._module_units
        own_map = self.forward.get(file)
        if own_map is not None and not is_module:
            includes.includes_itself = (ROOT_NUMBER, ROOT_NUMBER) in own_map.map.edges
        # A map draws the import of a partition as one of its module's primary interface.
        imported = proven & self._module_units
        if imported or is_module:
            includes.proven, includes.possible = proven - imported, possible | imported
            includes.mark_partial(Reason.MODULES)
        return includes

    def from_maps_and_page(self, file: int) -> FileIncludes:
        """Return a file's includes according to its page's include list, or else to the maps."""
        page = self.evidence.page(file)
        if page and self.has_include_lists:
            includes = self._includes_from_page(file, page)
        else:
            includes = self.from_maps(file)
        if file in self._module_units or (self._hides_imports and is_source_file(self.paths[file])):
            includes.mark_partial(Reason.MODULES)
        return includes

    def _from_all_evidence(self, file: int) -> FileIncludes:
        includes = self.from_maps_and_page(file)
        if language_with_hidden_imports(self.paths[file]):
            # Doxygen shows no imports for languages such as Python, so finding none means nothing.
            if includes.proven or includes.externals:
                return includes
            return FileIncludes("unknown", Reason.OTHER_LANGUAGE)
        listing = self.evidence.listing(file)
        if listing is None:
            return includes
        if listing.shows_includes:
            return _ListingReconciler(file, includes, self).reconcile(listing)
        # A page shows only the branches that Doxygen took, so it cannot settle the file.
        status: Status = "partial" if includes.status == "known" else includes.status
        return replace(includes, status=status, reason=Reason.LISTING_UNCLEAR)

    @cached_property
    def _hides_imports(self) -> bool:
        """Whether the library has modules, and its Doxygen is too old to show their imports."""
        version = doxygen_version(self.evidence.file_list.generator)
        return bool(self._module_units and version) and version < _FIRST_TO_SHOW_IMPORTS

    def _status_by_maps(self, file: int) -> tuple[Status, Reason | None]:
        evidence, solution = self.evidence, self.solution
        if isinstance(evidence.forward.get(file), ResolvedMap):
            if file in solution.disputed:
                return "partial", Reason.DISPUTED
            if file in solution.unchecked:
                return "partial", Reason.UNCHECKED
            if solution.possible[file]:
                return "partial", Reason.UNPROVEN
            return "known", None

        if evidence.listings.get(file) is Missing.FAILED and evidence.file_list.has_only_texts:
            return "unknown", Reason.FETCH_FAILED
        if self._files[file].page is None:
            reason = Reason.SOURCE_ONLY if self._files[file].source else Reason.NO_OWN_PAGE
            return "unknown", reason
        if evidence.forward.get(file) is Missing.FAILED or evidence.lacks_page(file):
            return "unknown", Reason.FETCH_FAILED
        page = evidence.page(file)
        if page is None:
            return "unknown", Reason.NO_GRAPH
        # A file has no forward graph if it includes nothing, but also if it includes too much.
        has_edges = solution.proven[file] or solution.possible[file]
        if page.forward is None and not has_edges and file in self._small_enough_to_draw:
            return "known", None
        return "unknown", Reason.NO_GRAPH_NO_LIST

    @cached_property
    def _small_enough_to_draw(self) -> set[int]:
        """The files whose includes, if they had any, would appear in the map of an includer.

        That holds for the root's children in a map that is not truncated: one that is smaller than
        the site's largest, on a site whose maps go more than one level deep.
        """
        proven, possible = self.solution.proven, self.solution.possible
        draws_two_levels = any(
            set(resolved.files) - {None} - proven[root] - possible[root]
            for root, resolved in self.forward.items()
        )
        if not draws_two_levels:
            return set()
        largest_map = max(resolved.size for resolved in self.solution.trusted)
        files: set[int] = set()
        for root, resolved in self.forward.items():
            if resolved.map.shows_all_boxes and resolved.size < largest_map:
                files |= proven[root]
        return files

    def _includes_from_page(self, file: int, page: FilePage) -> FileIncludes:
        includes = FileIncludes()
        includes.on_page = {}
        for line in page.lines:
            linked = self.evidence.file_by_link[line.target]
            if _imports_partition(line):
                # Doxygen links all partitions to the primary interface, and so lists only one.
                includes.mark_partial(Reason.MODULES)
                resolution = self.spellings.resolve(file, line.spelled, Form.MODULE)
                if not resolution.files:
                    continue
            elif linked is not None and linked != UNLISTED:
                resolution = Resolution.certain(linked)
            else:
                resolution = self._resolve_unlinked_line(file, line)
            includes.on_page[line.spelled] = resolution
            if resolution.files == (file,):
                includes.includes_itself = True
            else:
                includes.add(Spelling(line.spelled, line.is_quoted), resolution)
        if includes.possible:
            includes.mark_partial(Reason.UNLINKED)
        return includes

    def _resolve_unlinked_line(self, file: int, line: IncludeLine) -> Resolution:
        """Resolve a line of a file's include list that links to no listed file.

        A page does not link to source-only files, but a map does, so the maps can break a tie.
        """
        namesakes = self.evidence.files_by_name.get(base_name(line.spelled), ())
        if line.is_import and not namesakes:
            return self.spellings.resolve(file, line.spelled, Form.MODULE)
        form = Form.QUOTES if line.is_quoted else Form.BRACKETS
        resolution = self.spellings.resolve(file, line.spelled, form)
        drawn = self.solution.proven[file]
        if line.is_documented:
            candidates = resolution.files or namesakes
            with_page = [other for other in candidates if self._files[other].page]
            if len(with_page) > 1 and len(drawn.intersection(with_page)) == 1:
                with_page = list(drawn.intersection(with_page))
            return Resolution(tuple(with_page), is_certain=len(with_page) == 1)
        if len(resolution.files) == 1 and self._files[resolution.files[0]].page:
            return Resolution()  # Doxygen would have linked that file, so it found a namesake.
        if resolution.is_certain:
            return resolution
        source_only = [other for other in resolution.files if not self._files[other].page]
        shown = [other for other in source_only if other in drawn]
        return Resolution.certain(shown[0]) if len(shown) == 1 else resolution


def _imports_partition(line: IncludeLine) -> bool:
    return line.is_import and not line.is_quoted and ":" in line.spelled


class _ListingReconciler:
    """Combines one file's listing with what its page or the maps say about its includes."""

    def __init__(self, file: int, prior: FileIncludes, resolver: IncludeResolver) -> None:
        """`prior` holds the file's includes according to its page, or else to the maps."""
        self._file = file
        self._prior = prior
        self._files = resolver.evidence.file_list.files
        self._spellings = resolver.spellings
        self._result = FileIncludes(
            on_page=prior.on_page, in_listing={}, includes_itself=prior.includes_itself
        )

    def reconcile(self, listing: Listing) -> FileIncludes:
        """Return the file's includes according to all the evidence."""
        result = self._result
        # An include that stands both inside and outside a branch gets the line of the latter.
        includes = sorted(listing.includes, key=lambda include: include.condition is not None)
        resolved = [(include, self._resolve(include)) for include in includes]
        if result.on_page is None:
            self._reconcile_with_maps(resolved)
        else:
            self._reconcile_with_page(resolved, result.on_page)
        result.conditional = [
            (include, resolution)
            for include, resolution in sorted(result.conditional, key=_line_of)
            if not self._is_included_anyway(include, resolution)
        ]
        if result.possible:
            result.mark_partial(Reason.UNLINKED)
        return result

    def _resolve(self, include: IncludeDirective) -> Resolution:
        if include.form is Form.MACRO:
            return Resolution()
        skips_own_folder = include.keyword == "#include_next"
        if not skips_own_folder and self._spellings.is_self_include(self._file, include.spelled):
            return Resolution.certain(self._file)
        return self._spellings.resolve(self._file, include.spelled, include.form)

    def _is_included_anyway(self, include: IncludeDirective, resolution: Resolution) -> bool:
        """Whether the header of a conditional include is also included unconditionally."""
        if include.spelled in self._result.externals:
            return True
        return len(resolution.files) == 1 and resolution.files[0] in self._result.proven

    def _reconcile_with_maps(self, resolved: list[_ResolvedDirective]) -> None:
        """Record the includes of a file whose include list was not read.

        The maps say which branches Doxygen took, and which of several namesakes it found.
        """
        drawn = self._prior.proven
        # Find the files that the maps draw, and that no directive surely accounts for.
        unexplained = set(drawn)
        for _, resolution in resolved:
            if resolution.is_certain:
                unexplained.difference_update(resolution.files)
        unexplained_by_name: defaultdict[str, list[int]] = defaultdict(list)
        for target in sorted(unexplained):
            unexplained_by_name[base_name(self._files[target].path)].append(target)

        macros = []
        for include, resolution in resolved:
            namesakes = unexplained_by_name[base_name(include.spelled)]
            unexplained.difference_update(namesakes, resolution.files)
            if include.form is Form.MACRO:
                macros.append(include)
            else:
                refined = self._refine_by_maps(include, resolution, namesakes)
                is_taken = refined.is_certain and refined.files[0] in drawn
                self._add(include, refined, is_taken=is_taken)

        if not macros:
            for target in sorted(unexplained):
                path = self._files[target].path
                self._note(f"a map has it include {path}, but its listing does not")
            return
        # Whatever else the maps draw is what Doxygen expanded the macros to.
        self._result.proven |= unexplained
        if len(macros) > len(unexplained):
            for include in macros:
                self._add(include, Resolution())

    def _refine_by_maps(
        self, include: IncludeDirective, resolution: Resolution, namesakes: list[int]
    ) -> Resolution:
        """Return a directive's resolution, made more or less certain by what the maps draw.

        `namesakes` are the files of the included name that the maps draw and no spelling proves.
        """
        if resolution.is_certain:
            is_denied = self._map_denies(include, resolution.files[0])
            return resolution._replace(is_certain=not is_denied)
        shown = [file for file in namesakes if file in resolution.files] or namesakes
        if len(shown) != 1:
            return resolution
        if is_platform_header(include.spelled) and self._prior.status != "known":
            return resolution  # A reverse map draws `<time.h>` to any file of that name.
        return self._check_system_header(include, Resolution.certain(shown[0]))

    def _map_denies(self, include: IncludeDirective, target: int) -> bool:
        """Whether the file's own map lacks a `target` that Doxygen would have drawn.

        Doxygen may then have found another file of that name, such as a generated `config.h`,
        unless `target` is beside its includer.
        """
        prior = self._prior
        if include.condition or _may_be_absent_from_page(include) or prior.status == "unknown":
            return False
        if target in prior.proven or target in prior.possible:
            return False
        if self._files[target].page is None:
            return False
        return not self._spellings.find_beside(self._file, spelling_of(include))

    def _reconcile_with_page(
        self, resolved: list[_ResolvedDirective], on_page: dict[str, Resolution]
    ) -> None:
        """Record the includes of a file whose include list was read.

        The page lists the includes in the branches that Doxygen took. Any other difference between
        the page and the listing gets a note.
        """
        only_on_page = self._spellings_only_on_page(resolved, on_page)
        macro_count = sum(include.form is Form.MACRO for include, _ in resolved)
        page_expands_macros = macro_count <= len(only_on_page)
        for include, resolution in resolved:
            if include.form is Form.MACRO and page_expands_macros:
                continue
            if include.spelled in on_page:
                checked = self._check_system_header(include, on_page[include.spelled])
                self._add(include, checked, is_taken=True)
            elif resolution.is_certain and resolution.files[0] in self._prior.proven:
                self._add(include, resolution, is_taken=True)
            elif include.condition or _may_be_absent_from_page(include):
                self._add(include, resolution)
            else:
                self._note(f"its listing includes {include.spelled}, which its page does not list")
                self._add(include, resolution._replace(is_certain=False))
                if len(resolution.files) == 1:
                    self._result.mark_partial(Reason.LISTING_DIFFERS)
        for spelled in only_on_page:
            if not macro_count:
                self._note(f"its page lists {spelled}, which its listing does not include")
            external = self._prior.externals.get(spelled)
            spelling = external.spelling if external else Spelling(spelled, is_quoted=False)
            self._result.add(spelling, on_page[spelled])

    def _spellings_only_on_page(
        self, resolved: list[_ResolvedDirective], on_page: dict[str, Resolution]
    ) -> list[str]:
        """Return the page's spellings that the listing has neither as such nor as the same file."""
        spellings = {include.spelled for include, _ in resolved}
        targets = {resolution.files for _, resolution in resolved if resolution.is_certain}
        targets.add((self._file,))
        return [
            spelled
            for spelled, resolution in on_page.items()
            if spelled not in spellings and resolution.files not in targets
        ]

    def _check_system_header(self, include: IncludeDirective, linked: Resolution) -> Resolution:
        """Return Doxygen's resolution of an include, made uncertain if it may be a system header.

        Doxygen links `<time.h>` to any file of that name, even where no compiler would find it.
        """
        if not linked.is_certain or include.form is not Form.BRACKETS:
            return linked
        (target,) = linked.files
        spelled, path = include.spelled, self._files[target].path
        if not is_platform_header(spelled) or target == self._file:
            return linked
        if self._spellings.is_on_include_path(path, spelled):
            return linked
        self._note(f"Doxygen links <{spelled}> to {path}, but it may be the system's")
        self._result.mark_partial(Reason.LISTING_DIFFERS)
        return linked._replace(is_certain=False)

    def _add(
        self, include: IncludeDirective, resolution: Resolution, *, is_taken: bool = False
    ) -> None:
        """Record one directive. `is_taken` says that Doxygen took the branch in which it stands."""
        result = self._result
        if resolution.files == (self._file,):
            return
        if include.condition and not is_taken:
            result.conditional.append((include, resolution))
        elif include.form is Form.MACRO:
            result.mark_partial(Reason.COMPUTED)
        elif include.form is Form.MODULE and self._may_be_unread_module(include, resolution):
            result.mark_partial(Reason.MODULES)
        else:
            result.add(spelling_of(include), resolution, include)

    def _may_be_unread_module(self, include: IncludeDirective, resolution: Resolution) -> bool:
        """Whether an import may be of a module that a listed file without a listing declares."""
        if resolution.files or is_platform_header(include.spelled):
            return False
        return not self._spellings.knows_all_modules

    def _note(self, note: str) -> None:
        self._result.notes.append(note)


def _line_of(resolved: _ResolvedDirective) -> int:
    include, _resolution = resolved
    return include.line


def _may_be_absent_from_page(include: IncludeDirective) -> bool:
    """Whether pages and maps may omit a directive, even in a branch that Doxygen took.

    They show an import only from Doxygen 1.9.8 on, and never `#include_next` or a macro's name.
    """
    return include.keyword in ("import", "#include_next") or include.form is Form.MACRO
