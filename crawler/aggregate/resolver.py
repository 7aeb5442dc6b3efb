"""Decides each file's direct includes: by the maps, then its page, then its listing."""

import re
from dataclasses import replace
from functools import cached_property

from crawler.aggregate.evidence import Evidence, Missing, ResolvedMap
from crawler.aggregate.file_includes import FileIncludes
from crawler.aggregate.from_listing import ListingReader
from crawler.aggregate.from_page import verdict_by_page
from crawler.aggregate.resolve import Resolver
from crawler.aggregate.solver import Solution
from crawler.model.graph import Status
from crawler.model.languages import is_module_unit, language_with_hidden_imports
from crawler.model.paths import is_source_file
from crawler.model.reasons import Reason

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
