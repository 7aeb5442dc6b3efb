"""Decides how much of what is cached for a version may be used without asking the site again.

The file list stands for the whole deploy: while it names the same files and has the same validators
(`ETag` and `Last-Modified`), the other resources are trusted. So a deploy that leaves both alone is
seen only after `max_age`, or with `refresh`.

Most deploys replace files one at a time, so a crawl may see half of each build. A crawl for which
that cannot be ruled out is *provisional*, and the next one revalidates everything.
"""

from collections.abc import Iterable

from crawler.discovery.found import FetchedFileList
from crawler.errors import UsageError
from crawler.fetch.outcomes import http_date
from crawler.model.options import Options
from crawler.model.paths import folder_prefix
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry

_DAY = 24 * 3600
_RESUME_WITHOUT_VALIDATORS_SECONDS = 3600
_DEPLOY_SECONDS = 3600
"""How long a file-by-file deploy, and the caches in front of it, may take."""


def is_fresh(manifest: Manifest, found: FetchedFileList, options: Options, now: float) -> bool:
    """Whether the manifest's entries may be used without asking for them again."""
    if options.refresh or manifest.is_provisional or not is_same_deploy(manifest, found):
        return False
    age = now - manifest.checked_at
    is_within_max_age = age >= 0 and age < options.max_age * _DAY
    has_validators = any(found.validators)
    if manifest.has_ended:
        has_succeeded = manifest.state in ("complete", "excerpt")
        return has_succeeded and has_validators and is_within_max_age
    # Without validators a new deploy may look the same, so only a recent crawl is resumed.
    return is_within_max_age and (has_validators or age < _RESUME_WITHOUT_VALIDATORS_SECONDS)


def is_same_deploy(manifest: Manifest, found: FetchedFileList) -> bool:
    """Whether a manifest is of the deploy that the site has now, as far as the file list tells."""
    return manifest.file_list == found.name and manifest.stamp == stamp_of(found)


def stamp_of(found: FetchedFileList) -> str:
    """Return what identifies a deploy: the digest of the file list, and its validators."""
    etag, modified = found.validators
    return f"{found.digest} {etag or ''} {modified or ''}".strip()


def may_be_mid_deploy(dates: Iterable[str | None], found: FetchedFileList, now: float) -> bool:
    """Whether any of some `Last-Modified` dates is so recent that its deploy may not be over.

    The server's own clock is used if it sent a `Date` with the file list, and otherwise `now`.
    """
    clock = http_date(found.date)
    since = (clock.timestamp() if clock else now) - _DEPLOY_SECONDS
    return any(date.timestamp() > since for date in map(http_date, set(dates)) if date)


def reusable_entries(cache: Cache, manifest: Manifest) -> dict[str, ManifestEntry]:
    """Return the entries of a fresh manifest that need no request.

    Left out are damaged bodies, and the 404s of a stopped crawl, which may be due to an outage.
    """
    damaged = set(cache.damaged_bodies(manifest))
    return {
        name: entry
        for name, entry in cache.entries(manifest).items()
        if name not in damaged and (manifest.has_ended or entry.body is not None)
    }


def entries_to_revalidate(
    cache: Cache, earlier: Iterable[Manifest], found: FetchedFileList
) -> dict[str, ManifestEntry]:
    """Return the entries of `earlier` manifests whose validators can make a request conditional.

    A later manifest overrides an earlier one. Validators belong to a URL, so the entries of another
    folder are of no use.
    """
    folder = folder_prefix(found.name)
    older: dict[str, ManifestEntry] = {}
    was_rolled_back = False
    for manifest in earlier:
        if manifest.folder == folder and cache.has_intact_entries(manifest):
            older |= cache.entries(manifest)
            was_rolled_back |= _is_rolled_back(older.get(manifest.file_list_entry), found)
    if was_rolled_back:  # The site would answer 304 to any date later than its own.
        return {name: entry._replace(last_modified=None) for name, entry in older.items()}
    return older


def _is_rolled_back(cached_list: ManifestEntry | None, found: FetchedFileList) -> bool:
    """Whether the site's file list is older than the cached one."""
    cached_date = http_date(cached_list.last_modified if cached_list else None)
    site_date = http_date(found.validators.last_modified)
    return bool(cached_date and site_date and site_date < cached_date)


def reject_offline_refresh(options: Options, *, offline: bool) -> None:
    if offline and options.refresh:
        raise UsageError("--refresh needs the network, which --offline rules out. Drop one.")
