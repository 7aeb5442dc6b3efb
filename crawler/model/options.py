"""The settings of a crawl. The command's flags and the configuration's keys are their fields."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from crawler.errors import UsageError

Pages = Literal["none", "auto", "all"]
PAGE_MODES: tuple[Pages, ...] = get_args(Pages)
"""The values of `--pages`, from the fewest pages to the most."""
Listings = Literal["none", "auto", "headers", "all"]
LISTING_MODES: tuple[Listings, ...] = get_args(Listings)
"""The values of `--listings`, from the fewest listings to the most."""

_MAY_BE_ZERO = ("retries", "retry_wait", "max_wait", "max_redirects", "max_age")


class Depth(NamedTuple):
    """How much a crawl reads besides the maps. A graph is stored for each depth."""

    pages: Pages
    listings: Listings

    @property
    def key(self) -> str:
        """The key of this depth's graph in the cache.

        Without listings it is the page mode alone, as in release 0.1, which read no listings.
        """
        return self.pages if self.listings == "none" else f"{self.pages}+{self.listings}"

    @staticmethod
    def from_key(key: str) -> "Depth | None":
        """Return the depth that has this `key`, or None if the key is not a graph's."""
        depths = (Depth(pages, listings) for pages in PAGE_MODES for listings in LISTING_MODES)
        return next((depth for depth in depths if depth.key == key), None)

    @property
    def rank(self) -> tuple[int, int]:
        """A sort key that puts deeper crawls last."""
        return PAGE_MODES.index(self.pages), LISTING_MODES.index(self.listings)

    @staticmethod
    def covering(depths: Iterable["Depth"]) -> "Depth":
        """Return the shallowest depth that reads everything that any of `depths` reads."""
        pages, listings = zip(*(depth.rank for depth in depths), strict=True)
        return Options(pages=PAGE_MODES[max(pages)], listings=LISTING_MODES[max(listings)]).depth

    def covers(self, other: "Depth") -> bool:
        """Whether a crawl of this depth reads everything that a crawl of `other` does."""
        return all(ours >= theirs for ours, theirs in zip(self.rank, other.rank, strict=True))

    @property
    def flags(self) -> tuple[str, ...]:
        """The fewest command-line flags that ask for this depth."""
        flags: list[str] = []
        if self.pages != Options(listings=self.listings).depth.pages:
            flags += ["--pages", self.pages]
        if self.listings != Options(pages=self.pages).listing_mode:
            flags += ["--listings", self.listings]
        return tuple(flags)

    def applied_to(self, options: "Options") -> "Options":
        """Return a copy of `options` that crawls to this depth."""
        return replace(options, pages=self.pages, listings=self.listings)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Settings of a crawl. The defaults suit a public site."""

    pages: Pages = "auto"
    """Which files' pages to read: `auto` reads a page only where the maps leave doubt."""
    refresh: bool = False
    """Whether to revalidate every resource, even if the file list is unchanged."""
    concurrency: int = 16
    """The most requests in flight."""
    rate: float | None = None
    """The most requests a second, or None for no limit."""
    timeout: float = 30
    """Seconds allowed for a whole response."""
    retries: int = 4
    """How many more attempts follow a transient failure."""
    retry_wait: float = 0.25
    """Seconds before the first retry. The wait then doubles, and has jitter."""
    max_wait: float = 120
    """The run ends if `Crawl-delay`, or a series of pauses, exceeds this many seconds."""
    max_body_mb: float = 32
    """A resource fails if its body is larger than this, as sent or once decompressed."""
    max_files: int = 100_000
    """The run ends if a version has more files than this."""
    max_boxes: int = 50_000
    """A map fails, before it is parsed, if it has more boxes than this."""
    max_redirects: int = 5
    """A resource fails if it is redirected more often than this."""
    ca_bundle: str | None = None
    """A PEM file of certificate authorities to trust in place of the system's."""
    listings: Listings | None = None
    """Which listings to read. The default is `auto`, or `none` if `pages` is `none`."""
    max_age: float = 7
    """Days for which an unchanged file list spares a complete crawl from being revalidated."""

    def __post_init__(self) -> None:
        if self.pages not in PAGE_MODES:
            raise UsageError(f"pages must be auto, all or none, not {self.pages!r}.")
        if self.listings not in (None, *LISTING_MODES):
            raise UsageError(f"listings must be auto, headers, all or none, not {self.listings!r}.")
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            may_be_zero = name in _MAY_BE_ZERO
            if not 0 <= value <= 1e9 or (value == 0 and not may_be_zero):
                bound = "0 or more" if may_be_zero else "more than 0"
                raise UsageError(f"{name} must be {bound} and at most a billion, not {value}.")

    @property
    def listing_mode(self) -> Listings:
        """`listings`, with its default filled in."""
        return self.listings or ("none" if self.pages == "none" else "auto")

    @property
    def depth(self) -> Depth:
        """What a crawl with these options reads. Reading all listings implies all pages."""
        reads_all_pages = self.pages == "auto" and self.listings == "all"
        return Depth("all" if reads_all_pages else self.pages, self.listing_mode)

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 1_000_000)
