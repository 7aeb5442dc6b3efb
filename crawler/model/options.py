"""How to crawl. The command's flags and the sync file's keys are these fields."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from crawler.errors import UsageError

Pages = Literal["none", "auto", "all"]
PAGE_MODES: tuple[Pages, ...] = get_args(Pages)
"""From the fewest pages to the most."""
Listings = Literal["none", "auto", "headers", "all"]
LISTING_MODES: tuple[Listings, ...] = get_args(Listings)


class Depth(NamedTuple):
    """How much a crawl reads besides the maps. A graph is stored for each depth."""

    pages: Pages
    listings: Listings

    @property
    def key(self) -> str:
        """Without listings it is the key of release 0.1, which read none."""
        return self.pages if self.listings == "none" else f"{self.pages}+{self.listings}"

    @staticmethod
    def of_key(key: str) -> "Depth | None":
        every = (Depth(pages, listings) for pages in PAGE_MODES for listings in LISTING_MODES)
        return next((depth for depth in every if depth.key == key), None)

    @property
    def rank(self) -> tuple[int, int]:
        return PAGE_MODES.index(self.pages), LISTING_MODES.index(self.listings)

    @staticmethod
    def covering(depths: Iterable["Depth"]) -> "Depth":
        """The shallowest depth that reads all that these do."""
        pages, listings = zip(*(depth.rank for depth in depths), strict=True)
        return Options(pages=PAGE_MODES[max(pages)], listings=LISTING_MODES[max(listings)]).depth

    def covers(self, other: "Depth") -> bool:
        """Whether it reads all that `other` does."""
        return all(ours >= theirs for ours, theirs in zip(self.rank, other.rank, strict=True))

    @property
    def flags(self) -> tuple[str, ...]:
        """The fewest flags that ask for it."""
        implied = Options(listings=self.listings).depth.pages
        pages = () if self.pages == implied else ("--pages", self.pages)
        is_default = self.listings == Options(pages=self.pages).listing_mode
        return pages + (() if is_default else ("--listings", self.listings))

    def applied_to(self, options: "Options") -> "Options":
        return replace(options, pages=self.pages, listings=self.listings)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Settings of a crawl. The defaults suit a public site."""

    pages: Pages = "auto"
    refresh: bool = False
    concurrency: int = 16
    rate: float | None = None
    timeout: float = 30
    retries: int = 4
    retry_wait: float = 0.25
    max_wait: float = 120
    max_body_mb: float = 32
    max_files: int = 100_000
    max_boxes: int = 50_000
    max_redirects: int = 5
    ca_bundle: str | None = None
    listings: Listings | None = None
    """By default `auto`, or `none` where `pages` is."""
    max_age: float = 7
    """Days for which an unchanged file list vouches for the rest of a calm crawl."""

    def __post_init__(self) -> None:
        if self.pages not in PAGE_MODES:
            raise UsageError(f"pages must be auto, all or none, not {self.pages!r}.")
        if self.listings not in (None, *LISTING_MODES):
            raise UsageError(f"listings must be auto, headers, all or none, not {self.listings!r}.")
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            may_be_zero = name in ("retries", "retry_wait", "max_wait", "max_redirects", "max_age")
            if not 0 <= value <= 1e9 or (value == 0 and not may_be_zero):
                bound = "0 or more" if may_be_zero else "more than 0"
                raise UsageError(f"{name} must be {bound} and at most a billion, not {value}.")

    @property
    def listing_mode(self) -> Listings:
        return self.listings or ("none" if self.pages == "none" else "auto")

    @property
    def depth(self) -> Depth:
        reads_all_pages = self.pages == "auto" and self.listings == "all"
        return Depth("all" if reads_all_pages else self.pages, self.listing_mode)

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 1_000_000)
