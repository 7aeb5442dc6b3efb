"""What `sync` remembers of a site between runs. It is in the cache, to outlast the output."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from crawler.files import write_atomically


class News(msgspec.Struct, frozen=True):
    """A change that has been written, but perhaps not yet reported."""

    status: Literal["new", "changed", "unchanged", "gone"]
    changes: str | None
    diff: str | None = None

    def followed_by(self, later: "News") -> "News":
        words = dict.fromkeys(filter(None, (self.changes, later.changes)))
        stays = later.status == "unchanged" or (self.status, later.status) == ("new", "changed")
        status = self.status if stays else later.status
        return News(status, "; then ".join(words) or None, later.diff or self.diff)


class DiffBase(msgspec.Struct, frozen=True):
    """The release, if any, against which a release's diff was made, and its state then."""

    version: str | None
    digest: str | None


class VersionNotes(msgspec.Struct, omit_defaults=True):
    """What is remembered of one version."""

    last_success: float | None = None
    listed: bool = False
    """The site named it when it was last found."""
    misses: int = 0
    """Runs in a row in which the site answered that it is not there."""
    gone: bool = False
    news: News | None = None
    diff_base: DiffBase | None = None
    upgrade_told: str | None = None
    """A digest of what the user last heard that this release does to their code."""


class Journal(msgspec.Struct):
    """What is remembered of one site."""

    status: Literal["ok", "partial", "failed"] | None = None
    checked_at: float | None = None
    succeeded_at: float | None = None
    """When the status was last `ok`."""
    versions: dict[str, VersionNotes] = {}
    failed: tuple[str, ...] = ()
    """The versions that the last run could not get whole."""
    doubts: tuple[str, ...] = ()
    """Why the last list of versions may have been incomplete."""

    def of(self, version: str) -> VersionNotes:
        return self.versions.setdefault(version, VersionNotes())


class JournalFile:
    """The journal of the job that writes the graphs of the site at `url` into `output`."""

    def __init__(self, cache_dir: Path, url: str, output: Path) -> None:
        name = sha256(os.fsencode(f"{url}\n{os.path.normpath(output)}")).hexdigest()[:32]
        self._path = cache_dir / "journals" / f"{name}.json"

    def read(self) -> Journal:
        """A journal that is missing or damaged starts anew, as on the first run."""
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=Journal)
        except (OSError, ValueError):
            return Journal()

    def write(self, journal: Journal) -> None:
        write_atomically(self._path, msgspec.json.encode(journal))
