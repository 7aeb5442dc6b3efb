"""How much of what is cached for a version still holds."""

from collections.abc import Iterable, Mapping

from crawler.discovery.found import FetchedFileList
from crawler.fetch.outcomes import http_date
from crawler.model.options import Options
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry

_DAY = 24 * 3600
_BLIND_RESUME_SECONDS = 3600
_DEPLOY_SECONDS = 3600
"""How long a file-by-file deploy, and the caches in front of it, may take."""


def stamp_of(found: FetchedFileList) -> str:
    """What the file list says, and its validators."""
    etag, modified = found.validators
    return f"{found.digest} {etag or ''} {modified or ''}".strip()


def is_same_deploy(manifest: Manifest, found: FetchedFileList) -> bool:
    """As far as the file list tells."""
    return manifest.file_list == found.name and manifest.stamp == stamp_of(found)


def still_holds(manifest: Manifest, found: FetchedFileList, options: Options, now: float) -> bool:
    """Whether the manifest's entries may be used without asking for them again."""
    if options.refresh or manifest.is_provisional or not is_same_deploy(manifest, found):
        return False
    age, has_validators = now - manifest.checked_at, any(found.validators)
    if manifest.has_ended:
        has_succeeded = manifest.state in ("complete", "excerpt")
        return has_succeeded and has_validators and 0 <= age < options.max_age * _DAY
    # Without validators a new deploy may look the same, so only a recent crawl is resumed.
    return 0 <= age < options.max_age * _DAY and (has_validators or age < _BLIND_RESUME_SECONDS)


def is_recent(dates: Iterable[str | None], found: FetchedFileList, now: float) -> bool:
    """Whether any Last-Modified is so late that its deploy may not be over."""
    clock = http_date(found.date)
    since = (clock.timestamp() if clock else now) - _DEPLOY_SECONDS
    return any(date.timestamp() > since for date in map(http_date, set(dates)) if date)


def is_rolled_back(old_list: ManifestEntry | None, found: FetchedFileList) -> bool:
    """A site that went back in time would wrongly confirm any later date."""
    then = http_date(old_list.last_modified if old_list else None)
    now = http_date(found.validators.last_modified)
    return bool(then and now and now < then)


def without_dates(entries: Mapping[str, ManifestEntry]) -> dict[str, ManifestEntry]:
    return {name: entry._replace(last_modified=None) for name, entry in entries.items()}


def sound_entries(cache: Cache, manifest: Manifest) -> dict[str, ManifestEntry]:
    """The absences of a stopped crawl may be an outage's, so they are asked for again."""
    damaged = set(cache.damaged_bodies(manifest))
    return {
        name: entry
        for name, entry in cache.entries(manifest).items()
        if name not in damaged and (manifest.has_ended or entry.body is not None)
    }


def older_entries(
    cache: Cache, earlier: Iterable[Manifest], found: FetchedFileList
) -> dict[str, ManifestEntry]:
    """Those to revalidate. Validators belong to a URL, so another folder's are of no use."""
    folder = found.name[: found.name.rfind("/") + 1]
    older: dict[str, ManifestEntry] = {}
    was_rolled_back = False
    for manifest in earlier:
        if manifest.folder == folder and cache.has_sound_entries(manifest):
            older |= cache.entries(manifest)
            was_rolled_back |= is_rolled_back(older.get(manifest.list_entry), found)
    return without_dates(older) if was_rolled_back else older
