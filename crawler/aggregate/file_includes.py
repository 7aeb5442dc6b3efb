"""What is decided about one file's direct includes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.aggregate.resolve import Resolution
from crawler.cpp.directives import IncludeDirective
from crawler.model.external_kinds import Spelling
from crawler.model.graph import Status
from crawler.model.reasons import BOUNDED, Reason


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
