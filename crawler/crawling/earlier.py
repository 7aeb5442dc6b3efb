"""What a crawl may take over from the earlier manifests of its version."""

from collections.abc import Iterable

from crawler.crawling import freshness
from crawler.discovery.found import FetchedFileList
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry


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
    is_rolled_back = False
    for manifest in earlier:
        if manifest.folder == folder and cache.has_sound_entries(manifest):
            older |= cache.entries(manifest)
            is_rolled_back |= freshness.is_rolled_back(older.get(manifest.list_entry), found)
    return freshness.without_dates(older) if is_rolled_back else older
