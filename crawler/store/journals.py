"""Journals: what `sync` remembers about a site between runs.

They are JSON files in the cache, so that they outlast the output folder. The field names are a
stored format.
"""

import os
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from crawler.files import write_atomically


class News(msgspec.Struct, frozen=True):
    """A change to a version that has been written to the output, but perhaps not yet reported."""

    status: Literal["new", "changed", "unchanged", "gone"]
    changes: str | None
    """A summary of the change, in words."""
    diff: str | None = None
    """The path of the diff that was written for the change."""

    def followed_by(self, later: "News") -> "News":
        """Merge this unreported change with a later change to the same version."""
        summaries = dict.fromkeys(filter(None, (self.changes, later.changes)))
        is_still_new = self.status == "new" and later.status == "changed"
        status = self.status if is_still_new or later.status == "unchanged" else later.status
        return News(status, "; then ".join(summaries) or None, later.diff or self.diff)


class DiffBase(msgspec.Struct, frozen=True):
    """The earlier release, if any, against which a new release's diff was made."""

    version: str | None
    digest: str | None
    """The base's `CachedSite.digest` at that time. If it changes, the diff is made again."""


class VersionNotes(msgspec.Struct, omit_defaults=True):
    """What `sync` remembers about one version."""

    last_success: float | None = None
    listed: bool = False
    """Whether the site's list of versions has ever named this one."""
    misses: int = 0
    """The number of runs in a row in which the site answered that the version does not exist."""
    gone: bool = False
    """Whether the version counts as removed from the site."""
    news: News | None = None
    diff_base: DiffBase | None = None
    upgrade_told: str | None = None
    """A digest of the last report on what this release breaks in the user's code."""


class Journal(msgspec.Struct):
    """What `sync` remembers about one site."""

    status: Literal["ok", "partial", "failed"] | None = None
    checked_at: float | None = None
    succeeded_at: float | None = None
    """When the status was last `ok`."""
    versions: dict[str, VersionNotes] = {}
    failed: tuple[str, ...] = ()
    """The versions that the last run could not fetch completely."""
    doubts: tuple[str, ...] = ()
    """Why the last list of versions may have been incomplete."""

    def of(self, version: str) -> VersionNotes:
        """Return a version's notes, adding empty ones if it has none."""
        return self.versions.setdefault(version, VersionNotes())


class JournalFile:
    """The journal of the job that writes the graphs of the site at `url` into `output`."""

    def __init__(self, cache_dir: Path, url: str, output: Path) -> None:
        name = sha256(os.fsencode(f"{url}\n{os.path.normpath(output)}")).hexdigest()[:32]
        self._path = cache_dir / "journals" / f"{name}.json"

    def read(self) -> Journal:
        """Return the journal, or an empty one if the file is missing or damaged."""
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=Journal)
        except (OSError, ValueError):
            return Journal()

    def write(self, journal: Journal) -> None:
        write_atomically(self._path, msgspec.json.encode(journal))
