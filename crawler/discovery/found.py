"""What the search for a build comes back with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from crawler.doxygen.filelist import FileList
from crawler.doxygen.landing import Landing
from crawler.fetch.outcomes import WRONG_BODIES, Failed, Fault, Fetched, Validators

_ANSWERS = (*WRONG_BODIES, Fault.LEFT_SITE, Fault.DENIED, Fault.ROBOTS)


def is_outage(outcome: object) -> bool:
    """Whether it is a failure that leaves open what the site holds under that name."""
    return isinstance(outcome, Failed) and outcome.fault not in _ANSWERS


@dataclass(frozen=True)
class FetchedFileList:
    """A build's file list, as it was served."""

    name: str
    """Where it starts, below the site."""
    file_list: FileList
    parts: Mapping[str, Fetched[object]]
    """The resources that hold it, named from the build's folder. The first is `name`."""

    @property
    def digest(self) -> str:
        return self.file_list.digest

    @property
    def validators(self) -> Validators:
        return next(iter(self.parts.values())).validators

    @property
    def date(self) -> str | None:
        """The server's clock when it sent the list, as an HTTP date."""
        return next(iter(self.parts.values())).date


@dataclass
class NoBuild:
    """What was seen while looking in vain."""

    failures: dict[str, Failed] = field(default_factory=dict)
    landing: Landing | None = None
    """The folder's own index page."""
    leads_to: str | None = None
    """The other folder of the site that the index redirects to."""
    leads_outside: str | None = None
    saw_absence: bool = False
    """Some name was a plain 404, so a wrong page is not just the site's catch-all."""
    was_retried: bool = False

    @property
    def outage(self) -> Failed | None:
        return next(filter(is_outage, self.failures.values()), None)

    @property
    def front_end(self) -> str | None:
        """The tool that has rendered these docs in Doxygen's place."""
        seen: Iterable[str | None] = (f.found.front_end for f in self.failures.values() if f.found)
        return next(filter(None, seen), self.landing.front_end if self.landing else None)

    @property
    def made_with(self) -> str | None:
        """The tool other than Doxygen that has made these pages."""
        return self.front_end or (self.landing.other_generator if self.landing else None)

    @property
    def wrong_pages(self) -> dict[str, Failed]:
        return {name: f for name, f in self.failures.items() if f.fault in WRONG_BODIES}

    @property
    def is_cut_short(self) -> bool:
        """Whether there is a file list, but not all of it."""
        return any(failure.fault is Fault.CUT_SHORT for failure in self.failures.values())

    @property
    def is_catch_all(self) -> bool:
        return len(self.wrong_pages) > 1 and not self.saw_absence

    @property
    def odd_page(self) -> Failed | None:
        """A wrong answer that may be a passing fault, since it is not the site's usual one."""
        wrong = self.wrong_pages.values()
        odd = (failure for failure in wrong if self.saw_absence or failure.fault is Fault.CUT_SHORT)
        return None if self.front_end else next(odd, None)
