"""How much of what is cached still holds. Pure decisions, apart from the storage."""

from collections.abc import Mapping

from crawler.discovery.locate import FetchedFileList
from crawler.fetch.dates import http_date
from crawler.store.cache import Entry, Manifest

_FULL_CHECK_SECONDS = 7 * 24 * 3600
_BLIND_RESUME_SECONDS = 3600


def still_holds(manifest: Manifest, found_list: FetchedFileList, now: float) -> bool:
    """Whether the manifest's entries are of the deploy that `found_list` came from."""
    if (manifest.stamp, manifest.file_list) != (found_list.stamp, found_list.name):
        return False
    age = now - manifest.checked_at
    if any(found_list.fetched.validators):
        return 0 <= age < _FULL_CHECK_SECONDS
    # Without validators a new deploy may look the same, so only a recent crawl is resumed.
    return manifest.state != "complete" and 0 <= age < _BLIND_RESUME_SECONDS


def reusable(manifest: Manifest, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """The entries of a manifest that still holds which need no request.

    The absences of a crawl that did not end well may be an outage's, so they are asked again.
    """
    is_sound = manifest.state == "complete"
    return {name: entry for name, entry in entries.items() if is_sound or entry.body is not None}


def revalidatable(
    manifest: Manifest, entries: Mapping[str, Entry], found_list: FetchedFileList
) -> dict[str, Entry]:
    """Older entries, less the dates that a site rolled back in time would wrongly confirm."""
    old_list = entries.get(manifest.list_entry)
    then = http_date(old_list.last_modified if old_list else None)
    now = http_date(found_list.fetched.validators.last_modified)
    if then and now and now < then:
        return {name: entry._replace(last_modified=None) for name, entry in entries.items()}
    return dict(entries)
