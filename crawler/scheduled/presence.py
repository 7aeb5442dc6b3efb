"""Whether a cached version that the site did not give this time is gone, or only missing."""

from crawler.discovery.versions import Discovery
from crawler.store.journals import VersionNotes

RUNS_TO_AGREE = 3


def note_found(notes: VersionNotes, version: str, discovery: Discovery | None) -> None:
    notes.misses, notes.gone = 0, False
    if discovery is not None:
        notes.listed = notes.listed or discovery.lists(version)


def note_missing(notes: VersionNotes, version: str, discovery: Discovery) -> None:
    """One 404 may be a deploy under way, and calling it gone would take its rules away with it."""
    notes.misses += 1
    # A list that is itself missing, or never had the version, says nothing about it.
    has_whole_list = bool(discovery.listed) and not (discovery.failures or discovery.notes)
    was_dropped = notes.listed and has_whole_list and not discovery.lists(version)
    notes.gone = notes.gone or was_dropped or notes.misses >= RUNS_TO_AGREE


def why_missing(notes: VersionNotes, version: str, discovery: Discovery) -> str:
    though = ", though the site still names it" if discovery.lists(version) else ""
    return (
        f"Its file list is missing{though}. If that lasts for {RUNS_TO_AGREE} runs in a row "
        f"(this is run {notes.misses}), it will count as gone."
    )
