"""The graphs and names that were derived from a manifest, as far as this release may use them."""

from crawler.model.options import Depth
from crawler.release import VERSION
from crawler.store.cache import Cache
from crawler.store.rows import Derived, Manifest

NAMES_KEY = "names"


def stored_depths(cache: Cache, manifest: Manifest) -> list[Depth]:
    """How deep the crawls of a manifest went, the deepest last."""
    depths = filter(None, map(Depth.of_key, cache.graphs(manifest)))
    return sorted(depths, key=lambda depth: depth.rank)


def read_derived(cache: Cache, manifest: Manifest, key: str) -> Derived | None:
    """None if it is missing or damaged, or if another release made it."""
    stored = cache.graphs(manifest).get(key)
    if stored is None or stored.made_by != VERSION:
        return None
    content = cache.bodies.read(stored.body)
    return None if content is None else Derived(content, stored.details)


def has_all_listings(cache: Cache, manifest: Manifest) -> bool:
    """Whether another crawl of the same site would find no further listing."""
    depths = stored_depths(cache, manifest)
    has_asked = manifest.reads_listings or any(depth.listings == "all" for depth in depths)
    return has_asked and manifest.state == "complete"
