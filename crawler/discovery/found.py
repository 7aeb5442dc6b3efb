"""The two results of a search for a build: its file list, or a record of what was seen instead."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crawler.doxygen.filelist import FileList
from crawler.doxygen.landing import Landing
from crawler.fetch.outcomes import WRONG_BODIES, Failed, Fault, Fetched, Validators

_DEFINITE_FAULTS = (*WRONG_BODIES, Fault.LEFT_SITE, Fault.DENIED, Fault.ROBOTS)
"""The faults in which the site did answer, though not with what was wanted."""


def is_outage(outcome: object) -> bool:
    """Whether a request's outcome is a failure, such as a timeout, that is no answer at all."""
    return isinstance(outcome, Failed) and outcome.fault not in _DEFINITE_FAULTS


@dataclass(frozen=True)
class FetchedFileList:
    """A build's file list, with the responses that it was read from."""

    name: str
    """The name of the resource that the list starts at, relative to the site."""
    file_list: FileList
    parts: Mapping[str, Fetched[object]]
    """The resources that hold the list, named from the build's folder. It starts at the first."""

    @property
    def digest(self) -> str:
        return self.file_list.digest

    @property
    def validators(self) -> Validators:
        """The HTTP validators of the resource that the list starts at."""
        return self._first_part.validators

    @property
    def date(self) -> str | None:
        """The server's clock when it sent the list, as an HTTP date."""
        return self._first_part.date

    @property
    def _first_part(self) -> Fetched[object]:
        return next(iter(self.parts.values()))


@dataclass
class NoBuild:
    """What was seen during a search that found no build in a folder."""

    failures: dict[str, Failed] = field(default_factory=dict)
    """The failed requests for a file list, by name, in the order in which they were made."""
    landing: Landing | None = None
    """The folder's own index page."""
    leads_to: str | None = None
    """The other folder of the site that the index page redirects to."""
    leads_outside: str | None = None
    """The URL outside the site that the index page redirects to."""
    saw_absence: bool = False
    """Whether some name was a plain 404, so that a wrong page is not the site's catch-all."""
    was_retried: bool = False
    """Whether a wrong page has been requested again, which is done only once."""

    @property
    def outage(self) -> Failed | None:
        """The first failure that is no answer at all, if there was one."""
        return next(filter(is_outage, self.failures.values()), None)

    @property
    def front_end(self) -> str | None:
        """The tool, such as m.css, that has rendered these pages from Doxygen's XML."""
        for failure in self.failures.values():
            if failure.found and failure.found.front_end:
                return failure.found.front_end
        return self.landing.front_end if self.landing else None

    @property
    def made_with(self) -> str | None:
        """The tool other than Doxygen that has made these pages, whether a front end or not."""
        if front_end := self.front_end:
            return front_end
        return self.landing.other_generator if self.landing else None

    @property
    def wrong_pages(self) -> dict[str, Failed]:
        """The failures in which the server claimed success, but sent no whole file list."""
        return {
            name: failure
            for name, failure in self.failures.items()
            if failure.fault in WRONG_BODIES
        }

    @property
    def is_cut_short(self) -> bool:
        """Whether a file list was found, but not all of it."""
        return any(failure.fault is Fault.CUT_SHORT for failure in self.failures.values())

    @property
    def is_catch_all(self) -> bool:
        """Whether the server seems to answer every name with a page."""
        return len(self.wrong_pages) > 1 and not self.saw_absence

    @property
    def unusual_failure(self) -> Failed | None:
        """A wrong page that may be a passing fault, since it is not the site's usual answer."""
        if self.front_end:
            return None
        for failure in self.wrong_pages.values():
            if self.saw_absence or failure.fault is Fault.CUT_SHORT:
                return failure
        return None
