"""`crawl cache list`, `verify`, `prune` and `export`."""

import time
from argparse import Namespace
from pathlib import Path

from crawler.cli.console import Exit, say, say_aside, say_json, say_table
from crawler.errors import NotCachedError, UsageError
from crawler.model.site import Site
from crawler.model.versions import version_names
from crawler.store.cache import Cache, Manifest
from crawler.text import byte_size, counted
from crawler.workspace import upkeep
from crawler.workspace.catalog import Catalog


def _selected(cache: Cache, arguments: Namespace) -> list[Manifest]:
    return upkeep.select(cache, arguments.base_url, version_names(arguments.version))


def _say_versions(versions: list[upkeep.CachedVersion]) -> None:
    rows = [
        (
            Site(version.site).address,
            version.name,
            "unfinished" if version.state == "pending" else version.state,
            version.resources,
            byte_size(version.bytes),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(version.last_success))
            if version.last_success
            else "never",
        )
        for version in versions
    ]
    if rows:
        say_table(("Site", "Version", "State", "Resources", "Size", "Last success"), rows)


def list_versions(arguments: Namespace) -> int:
    with Cache(arguments.cache_dir) as cache:
        versions = [upkeep.describe(cache, manifest) for manifest in _selected(cache, arguments)]
    if arguments.json:
        say_json({"cache_dir": str(cache.folder), "versions": versions})
    else:
        _say_versions(versions)
        say_aside(f"{counted(len(versions), 'version')} in {cache.folder}")
    return Exit.OK


def verify(arguments: Namespace) -> int:
    with Cache(arguments.cache_dir) as cache:
        if not cache.folder.is_dir():
            raise NotCachedError(f"There is no cache in {cache.folder}. Check --cache-dir.")
        checked, damage = upkeep.verify(cache, _selected(cache, arguments))
    if arguments.json:
        say_json({"checked": checked, "damaged": damage})
    else:
        for item in damage:
            say(*(f"damaged: {item.version}: {resource}" for resource in item.resources))
            say_aside(f"To fetch them again, run: {item.repair}", always=True)
        say_aside(f"Checked {counted(checked, 'item')}{'' if damage else '; all are sound'}.")
    return Exit.PARTIAL if damage else Exit.OK


def prune(arguments: Namespace) -> int:
    with Cache(arguments.cache_dir, writable=not arguments.dry_run) as cache:
        chosen = upkeep.choose_to_prune(
            _selected(cache, arguments),
            named=bool(arguments.version),
            keep=arguments.keep,
            older_than_days=arguments.older_than,
        )
        versions = [upkeep.describe(cache, manifest) for manifest in chosen]
        if not arguments.dry_run:
            upkeep.prune(cache, chosen)
    if arguments.json:
        say_json({"dry_run": arguments.dry_run, "removed": versions})
        return Exit.OK
    _say_versions(versions)
    verb = "Would remove" if arguments.dry_run else "Removed"
    hint = "" if versions else " Choose some with --version, --keep or --older-than."
    say_aside(f"{verb} {counted(len(versions), 'version')}.{hint}")
    return Exit.OK


def export(arguments: Namespace) -> int:
    folder = arguments.output or arguments.folder
    if not folder or len(arguments.version) > 1:
        raise UsageError(
            "Give one version and a folder: crawl cache export --version V --output DIR"
        )
    with Cache(arguments.cache_dir) as cache:
        manifest = Catalog(cache, arguments.base_url, version_names(arguments.version)).chosen()[0]
        count = upkeep.export_folder(cache, manifest, Path(folder))
    if arguments.json:
        say_json({"version": manifest.version, "output": folder, "files": count})
    else:
        say_aside(f"Wrote {counted(count, 'file')} of {manifest.version} to {folder}.")
    return Exit.OK
