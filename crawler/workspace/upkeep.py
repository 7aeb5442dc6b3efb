"""The work of the `crawl cache` commands: listing, verifying, pruning and exporting the cache."""

import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from crawler.errors import CacheError, CrawlError, UsageError
from crawler.model.options import Depth
from crawler.model.paths import is_safe_name
from crawler.model.site import Site
from crawler.model.versions import is_release_name, version_names, version_order
from crawler.store.cache import Cache, stored_depths
from crawler.store.catalog import Catalog, explicit_base_url, find_site
from crawler.store.locks import VersionLock
from crawler.store.rows import Manifest

_DAY = 24 * 3600
_ABANDONED_AFTER = 7 * _DAY


class CachedVersion(msgspec.Struct, frozen=True):
    """A row of `crawl cache list`. The fields are the keys of its JSON."""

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
    """The names of the damaged resources, or phrases such as "its graph"."""
    repair: str
    """The command that repairs the damage."""


def select(cache: Cache, base_url: str | None, versions: Sequence[str]) -> list[Manifest]:
    """Return the manifests of the named site and versions, or else all, in whatever state.

    They are sorted by site, and then oldest first.
    """
    manifests = cache.manifests(with_excerpts=True)
    if explicit_base_url(base_url) or versions:
        site, _ = find_site(cache, base_url, version_names(versions), with_excerpts=True)
        manifests = [manifest for manifest in manifests if manifest.site == site.url]
        if versions:
            catalog = Catalog(cache, site, with_excerpts=True)
            names = {manifest.version for manifest in catalog.chosen(version_names(versions))}
            manifests = [manifest for manifest in manifests if manifest.version in names]
    return sorted(manifests, key=lambda m: (m.site, version_order(m.version, m.project_number)))


def select_one(cache: Cache, base_url: str | None, versions: Sequence[str]) -> Manifest:
    """Return the manifest of the one version to export, by default the newest."""
    site, asked = find_site(cache, base_url, version_names(versions))
    manifest, *others = Catalog(cache, site).chosen(asked)
    if others:
        raise UsageError("Give one version: crawl cache export --version V --output DIR")
    return manifest


def describe(cache: Cache, manifest: Manifest) -> CachedVersion:
    """Return a manifest's row for `crawl cache list`."""
    return CachedVersion(
        site=manifest.site,
        name=manifest.version,
        state=manifest.state,
        project_number=manifest.project_number,
        generator=manifest.generator,
        resources=sum(entry.body is not None for entry in cache.entries(manifest).values()),
        bytes=cache.stored_size(manifest),
        checked_at=manifest.checked_at,
        last_success=manifest.succeeded_at,
    )


def verify(cache: Cache, manifests: Sequence[Manifest]) -> tuple[int, list[Damage]]:
    """Check the rows and bodies of `manifests` against their checksums.

    Return the number of bodies checked, and the damage found. A `manifest` row that is beyond
    repair is always reported, since there is no telling which version it was.
    """
    cache.check_structure()
    damage = []
    with_altered_row = set()
    for row, recovered in cache.manifest_rows():
        if recovered is None:
            _, site, version, *_ = row
            damage.append(Damage(str(site), str(version), ("its record",), "crawl cache prune"))
        elif row != recovered.row:
            with_altered_row.add(recovered)
    is_intact: dict[int, bool] = {}  # By body. Versions share bodies, and each is read once.
    for manifest in manifests:
        bodies = _bodies_by_name(cache, manifest)
        graphs = {_describe_key(key): stored for key, stored in cache.graphs(manifest).items()}
        bodies |= {name: stored.body for name, stored in graphs.items() if stored}
        for body in set(bodies.values()) - is_intact.keys():
            is_intact[body] = cache.bodies.read(body) is not None
        checks = {
            "its record": manifest not in with_altered_row,
            "its checksums": not cache.has_damaged_seal(manifest),
            "its list of resources": cache.has_intact_entries(manifest),
            "its graph": bool(graphs) or not manifest.is_published,
            **{name: False for name, stored in graphs.items() if stored is None},
            **{name: is_intact[body] for name, body in bodies.items()},
        }
        if failed := tuple(name for name, passed in checks.items() if not passed):
            repair = _repair_command(cache, manifest)
            damage.append(Damage(manifest.site, manifest.version, failed, repair))
    return len(is_intact), damage


def _bodies_by_name(cache: Cache, manifest: Manifest) -> dict[str, int]:
    return {name: entry.body for name, entry in cache.entries(manifest).items() if entry.body}


def _repair_command(cache: Cache, manifest: Manifest) -> str:
    if manifest.state == "excerpt":
        return "crawl upgrade or crawl supports as before, with --refresh"
    depths = stored_depths(cache, manifest)
    flags = depths[-1].flags if depths else ()
    return Catalog(cache, Site(manifest.site)).command(manifest.version, *flags)


def _describe_key(key: str) -> str:
    """Return the words for a key of the `graph` table in a damage report."""
    if depth := Depth.from_key(key):
        return f"its graph (--pages {depth.pages} --listings {depth.listings})"
    return f"its {key}"


def choose_to_prune(
    manifests: Sequence[Manifest], *, named: bool, keep: int | None, older_than_days: float | None
) -> list[Manifest]:
    """Return the abandoned crawls, and the manifests that meet every condition given.

    `manifests` must be in the order of `select`. `named` says that the user picked them with
    `--version`, which is a condition that they all meet. `keep` spares that many of each site's
    newest versions.
    """
    now = time.time()
    has_condition = named or keep is not None or older_than_days is not None
    spared = set() if keep is None else _spared_by_keep(manifests, keep)

    def meets_conditions(manifest: Manifest) -> bool:
        if not has_condition or manifest in spared:
            return False
        age = now - (manifest.succeeded_at or manifest.checked_at)
        return older_than_days is None or age > older_than_days * _DAY

    def is_abandoned(manifest: Manifest) -> bool:
        return manifest.state == "pending" and now - manifest.checked_at > _ABANDONED_AFTER

    return [m for m in manifests if meets_conditions(m) or is_abandoned(m)]


def _spared_by_keep(manifests: Sequence[Manifest], keep: int) -> set[Manifest]:
    """Return the pending manifests, and the `keep` newest versions of each site.

    Releases are also counted by themselves, so that `latest` cannot push the newest one out.
    Excerpts are counted apart, so that they cannot push out a whole version.
    """
    spared = {manifest for manifest in manifests if manifest.state == "pending"}
    published = [manifest for manifest in manifests if manifest.is_published]
    excerpts = [manifest for manifest in manifests if manifest.state == "excerpt"]
    for group in (published, excerpts):
        releases = [manifest for manifest in group if is_release_name(manifest.version)]
        spared |= _newest_of_each_site(group, keep) | _newest_of_each_site(releases, keep)
    return spared


def _newest_of_each_site(manifests: Sequence[Manifest], count: int) -> set[Manifest]:
    by_site = groupby(manifests, key=lambda manifest: manifest.site)
    return {manifest for _, versions in by_site for manifest in list(versions)[-count:]}


def prune(cache: Cache, manifests: Sequence[Manifest]) -> None:
    """Delete manifests, repair the remaining rows, and compact the cache.

    Raises `CacheError`, and deletes nothing, if any of the versions is being crawled.
    """
    locks = {(m.site, m.version): VersionLock(cache, m.site, m.version) for m in manifests}
    try:
        for (_, version), lock in locks.items():
            if not lock.try_acquire():
                raise CacheError(f"Version {version} is being crawled. Prune when that has ended.")
        cache.repair_manifests()
        cache.delete(manifests)
    finally:
        for lock in locks.values():
            lock.release()
    cache.compact()


def export_folder(cache: Cache, manifest: Manifest, folder: Path) -> int:
    """Write a complete version's resources as a folder that can be crawled. Return their number."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Choose a new one.")
    bodies = _bodies_by_name(cache, manifest)
    for name in bodies:
        if not is_safe_name(name):
            raise CacheError(f"The cache holds the unsafe name {name!r}. Prune this version.")
    _, damage = verify(cache, [manifest])
    if damage or manifest.state != "complete":
        # In a plain folder, a file that is missing would read as one that the site lacks.
        repair = Catalog(cache, Site(manifest.site)).command(manifest.version)
        state = "damaged" if damage else "incomplete"
        raise CacheError(f"Version {manifest.version} is {state} in the cache. First run: {repair}")
    # The file list goes last, so that an interrupted export cannot pass for a build.
    for name in sorted(bodies, key=lambda name: name == manifest.file_list_entry):
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            # Never overwrite: two names that differ in case alone may be one file on this disk.
            with (folder / name).open("xb") as stream:
                stream.write(cache.bodies.read(bodies[name]) or b"")
        except OSError as error:
            raise CrawlError(
                f"Cannot write {folder / name}: {error.strerror}. Choose another folder."
            ) from error
    return len(bodies)
