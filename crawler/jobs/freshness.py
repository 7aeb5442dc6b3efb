"""How much of what is cached still holds. Pure decisions, apart from the storage."""

from collections.abc import Mapping

from crawler.jobs.locate import Listing
from crawler.net.throttle import http_date
from crawler.store.cache import Entry, Manifest

_FULL_CHECK_SECONDS = 7 * 24 * 3600
_BLIND_RESUME_SECONDS = 3600


def still_holds(manifest: Manifest, listing: Listing, now: float) -> bool:
    """Whether the manifest's entries are of the deploy that `listing` came from."""
    if (manifest.stamp, manifest.file_list) != (listing.stamp, listing.name):
        return False
    age = now - manifest.checked_at
    if any(listing.fetched.validators):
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
    manifest: Manifest, entries: Mapping[str, Entry], listing: Listing
) -> dict[str, Entry]:
    """Older entries, less the dates that a site rolled back in time would wrongly confirm."""
    old_list = entries.get(manifest.list_entry)
    then = http_date(old_list.last_modified if old_list else None)
    now = http_date(listing.fetched.validators.last_modified)
    if then and now and now < then:
        return {name: entry._replace(last_modified=None) for name, entry in entries.items()}
    return dict(entries)
