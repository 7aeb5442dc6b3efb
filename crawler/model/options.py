"""How to crawl. The command's flags and the sync file's keys are these fields."""

from dataclasses import dataclass
from typing import Literal, get_args

from crawler.errors import UsageError

Pages = Literal["none", "auto", "all"]
PAGE_MODES: tuple[Pages, ...] = get_args(Pages)
"""From the fewest pages to the most."""
Listings = Literal["none", "auto", "headers", "all"]
LISTING_MODES: tuple[Listings, ...] = get_args(Listings)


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

    def __post_init__(self) -> None:
        if self.pages not in PAGE_MODES:
            raise UsageError(f"pages must be auto, all or none, not {self.pages!r}.")
        if self.listings not in (None, *LISTING_MODES):
            raise UsageError(f"listings must be auto, headers, all or none, not {self.listings!r}.")
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            may_be_zero = name in ("retries", "retry_wait", "max_wait", "max_redirects")
            if not 0 <= value <= 1e9 or (value == 0 and not may_be_zero):
                bound = "0 or more" if may_be_zero else "more than 0"
                raise UsageError(f"{name} must be {bound} and at most a billion, not {value}.")

    @property
    def listing_mode(self) -> Listings:
        return self.listings or ("none" if self.pages == "none" else "auto")

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 1_000_000)
