"""Decides each file's direct includes, from its page if that was read and else from the maps."""

import posixpath
from dataclasses import dataclass, field
from functools import cached_property

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap
from crawler.aggregate.solver import Solution
from crawler.doxygen.page import FilePage
from crawler.model.graph import Status
from crawler.model.reasons import Reason


@dataclass
class Verdict:
    status: Status
    reason: Reason | None
    proven: set[int]
    possible: set[int]
    externals: set[str] = field(default_factory=set)
    from_page: bool = False
    includes_itself: bool = False


class Verdicts:
    def __init__(self, evidence: Evidence, solution: Solution) -> None:
        self.evidence = evidence
        self.solution = solution
        self.shows_lists = evidence.shows_lists()
        self.forward = {d.root: d for d in solution.trusted if not d.reverse}
        self.reverse = {d.root: d for d in solution.trusted if d.reverse}
        self._files = evidence.file_list.files

    def verdict(self, file: int) -> Verdict:
        page = self.evidence.page(file)
        return self._from_page(file, page) if page and self.shows_lists else self.from_maps(file)

    def from_maps(self, file: int) -> Verdict:
        own = self.forward.get(file)
        status, reason = self._status_by_maps(file)
        return Verdict(
            status,
            reason,
            self.solution.proven[file],
            self.solution.possible[file],
            includes_itself=own is not None and (1, 1) in own.map.edges,
        )

    def _status_by_maps(self, file: int) -> tuple[Status, Reason | None]:
        evidence, solution = self.evidence, self.solution
        if isinstance(evidence.forward.get(file), ResolvedMap):
            if file in solution.disputed:
                return "partial", Reason.DISPUTED
            return ("partial", Reason.UNPROVEN) if solution.possible[file] else ("known", None)
        if self._files[file].page is None:
            return "unknown", Reason.SOURCE_ONLY if self._files[file].source else Reason.NO_OWN_PAGE
        if Missing.FAILED in (evidence.forward.get(file), evidence.pages.get(file)):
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

    def _from_page(self, file: int, page: FilePage) -> Verdict:
        linked = self.evidence.linked_files(page)
        verdict = Verdict(
            "known", None, linked - {file}, set(), from_page=True, includes_itself=file in linked
        )
        for line in page.lines:
            if self.evidence.file_of[line.target] in (None, UNLISTED):
                proven, possible = self._source_only_targets(file, line.spelled)
                verdict.proven |= proven
                verdict.possible |= possible
                if not (proven or possible):
                    verdict.externals.add(line.spelled)
        verdict.possible -= verdict.proven
        if verdict.possible:
            verdict.status, verdict.reason = "partial", Reason.UNLINKED
        return verdict

    def _source_only_targets(self, file: int, spelled: str) -> tuple[set[int], set[int]]:
        """What an unlinked line includes, and may include. Only maps link source-only files."""
        tail = posixpath.normpath(f"/{spelled}".replace("\\", "/"))
        namesakes = self.evidence.files_named.get(tail.rpartition("/")[2], [])
        unlinkable = {other for other in namesakes if self._files[other].page is None}
        if proven := unlinkable & self.solution.proven[file]:
            return proven, set()
        fitting = {other for other in unlinkable if _may_be(self._files[other].path, tail)}
        if file not in self.forward:
            return set(), fitting
        drawn = fitting & self.solution.possible[file]
        return (drawn, set()) if len(namesakes) == 1 else (set(), drawn)


def _may_be(path: str, tail: str) -> bool:
    """A file list may drop leading folders, so either name may be the longer one."""
    rooted = "/" + path.lstrip("/")
    return rooted.endswith(tail) or tail.endswith(rooted)
