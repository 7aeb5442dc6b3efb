"""Looking after the cache: listing, verifying, pruning and exporting it."""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from crawler.errors import CacheError, CrawlError, UsageError
from crawler.model.options import Depth
from crawler.model.paths import is_safe_name
from crawler.model.site import Site
from crawler.model.versions import is_numbered, version_names, version_order
from crawler.store.cache import Cache, stored_depths
from crawler.store.catalog import Catalog, find_site, named_address
from crawler.store.locks import VersionLock
from crawler.store.rows import Manifest

_DAY = 24 * 3600
_ABANDONED_AFTER = 7 * _DAY


class CachedVersion(msgspec.Struct, frozen=True):
    """A row of `cache list`."""

    site: str
    name: str
    state: str
    project_number: str | None
    generator: str | None
    resources: int
    bytes: int
    checked_at: float
    last_success: float | None


class Damage(msgspec.Struct, frozen=True):
    """What is damaged in one version."""

    site: str
    version: str
    resources: tuple[str, ...]
    repair: str
    """The command that fetches them again."""


def select(cache: Cache, base_url: str | None, versions: Sequence[str]) -> list[Manifest]:
    """The manifests of the site and versions named, in whatever state; else all."""
    manifests = cache.manifests(with_excerpts=True)
    if named_address(base_url) or versions:
        site, _ = find_site(cache, base_url, version_names(versions), with_excerpts=True)
        manifests = [manifest for manifest in manifests if manifest.site == site.url]
        if versions:
            catalog = Catalog(cache, site, with_excerpts=True)
            names = {manifest.version for manifest in catalog.chosen(version_names(versions))}
            manifests = [manifest for manifest in manifests if manifest.version in names]
    return sorted(manifests, key=lambda m: (m.site, version_order(m.version, m.project_number)))


def select_one(cache: Cache, base_url: str | None, versions: Sequence[str]) -> Manifest:
    site, asked = find_site(cache, base_url, version_names(versions))
    manifest, *others = Catalog(cache, site).chosen(asked)
    if others:
        raise UsageError("Give one version: crawl cache export --version V --output DIR")
    return manifest


def describe(cache: Cache, manifest: Manifest) -> CachedVersion:
    return CachedVersion(
        manifest.site,
        manifest.version,
        manifest.state,
        manifest.project_number,
        manifest.generator,
        sum(entry.body is not None for entry in cache.entries(manifest).values()),
        cache.stored_size(manifest),
        manifest.checked_at,
        manifest.succeeded_at,
    )


def verify(cache: Cache, manifests: Sequence[Manifest]) -> tuple[int, list[Damage]]:
    """How many bodies were checked against their SHA-256, and the bodies and rows that failed."""
    cache.check_structure()
    sound: dict[int, bool] = {}
    rows = cache.manifest_rows()
    damage = [
        Damage(str(row[1]), str(row[2]), ("its record",), "crawl cache prune")
        for row, manifest in rows
        if manifest is None
    ]
    altered = {m for row, m in rows if m and row != m.row}
    for manifest in manifests:
        bodies = {name: entry.body for name, entry in cache.entries(manifest).items() if entry.body}
        graphs = {_described(key): stored for key, stored in cache.graphs(manifest).items()}
        bodies |= {name: stored.body for name, stored in graphs.items() if stored}
        for body in set(bodies.values()) - sound.keys():
            sound[body] = cache.bodies.read(body) is not None
        checks = {
            "its record": manifest not in altered,
            "its checksums": not cache.has_damaged_seal(manifest),
            "its list of resources": cache.has_sound_entries(manifest),
            "its graph": bool(graphs) or not manifest.is_published,
            **{name: False for name, stored in graphs.items() if stored is None},
            **{name: sound[body] for name, body in bodies.items()},
        }
        if names := tuple(name for name, holds in checks.items() if not holds):
            flags = [flag for depth in stored_depths(cache, manifest)[-1:] for flag in depth.flags]
            repair = Catalog(cache, Site(manifest.site)).command(manifest.version, *flags)
            if manifest.state == "excerpt":
                repair = "crawl upgrade or crawl supports as before, with --refresh"
            damage.append(Damage(manifest.site, manifest.version, names, repair))
    return len(sound), damage


def _described(key: str) -> str:
    depth = Depth.of_key(key)
    return (
        f"its graph (--pages {depth.pages} --listings {depth.listings})" if depth else f"its {key}"
    )


def choose_to_prune(
    manifests: Sequence[Manifest], *, named: bool, keep: int | None, older_than_days: float | None
) -> list[Manifest]:
    """Abandoned crawls, and the versions that meet every condition given.

    `keep` counts releases, so that `latest` cannot push the newest one out. It counts excerpts
    apart, so that they cannot push out a whole version.
    """
    now = time.time()
    published = [manifest for manifest in manifests if manifest.is_published]
    conditions: list[Callable[[Manifest], bool]] = [lambda _: True] if named else []
    if keep is not None:
        excerpts = [manifest for manifest in manifests if manifest.state == "excerpt"]
        kept = set[Manifest]()
        for group in (published, excerpts):
            kept |= _newest(group, keep) | _newest(
                [m for m in group if is_numbered(m.version)], keep
            )
        conditions.append(lambda m: m.state != "pending" and m not in kept)
    if older_than_days is not None:
        conditions.append(lambda m: now - (m.succeeded_at or m.checked_at) > older_than_days * _DAY)
    return [
        manifest
        for manifest in manifests
        if (conditions and all(holds(manifest) for holds in conditions))
        or (manifest.state == "pending" and now - manifest.checked_at > _ABANDONED_AFTER)
    ]


def _newest(manifests: Sequence[Manifest], count: int) -> set[Manifest]:
    by_site = groupby(manifests, key=lambda manifest: manifest.site)
    return {manifest for _, versions in by_site for manifest in list(versions)[-count:]}


def prune(cache: Cache, manifests: Sequence[Manifest]) -> None:
    locks = {(m.site, m.version): VersionLock(cache, m.site, m.version) for m in manifests}
    try:
        for (_, version), lock in locks.items():
            if not lock.try_acquire():
                raise CacheError(f"Version {version} is being crawled. Prune when that has ended.")
        cache.mend_manifests()
        cache.delete(manifests)
    finally:
        for lock in locks.values():
            lock.release()
    cache.compact()


def export_folder(cache: Cache, manifest: Manifest, folder: Path) -> int:
    """Write a version's resources as a folder that can be crawled. Returns how many."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Choose a new one.")
    bodies = {name: entry.body for name, entry in cache.entries(manifest).items() if entry.body}
    for name in bodies:
        if not is_safe_name(name):
            raise CacheError(f"The cache holds the unsafe name {name!r}. Prune this version.")
    damage = verify(cache, [manifest])[1]
    if damage or manifest.state != "complete":
        # In a plain folder, a file that is missing would read as one that the site lacks.
        repair = Catalog(cache, Site(manifest.site)).command(manifest.version)
        state = "damaged" if damage else "incomplete"
        raise CacheError(f"Version {manifest.version} is {state} in the cache. First run: {repair}")
    # The file list goes last, so that an export that is cut short is no build.
    for name in sorted(bodies, key=lambda name: name == manifest.list_entry):
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as stream:  # Names may differ in case alone.
                stream.write(cache.bodies.read(bodies[name]) or b"")
        except OSError as error:
            raise CrawlError(
                f"Cannot write {folder / name}: {error.strerror}. Choose another folder."
            ) from error
    return len(bodies)
