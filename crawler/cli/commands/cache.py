"""`crawl cache list`, `verify`, `prune` and `export`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.command import positive, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.console import Exit, say, say_json, say_table, say_to_stderr
from crawler.errors import NotCachedError, UsageError
from crawler.model.site import Site
from crawler.text import byte_size, counted

if TYPE_CHECKING:
    from crawler.workspace.upkeep import CachedVersion


@subcommand("list", example="")
@version_option("Repeatable. Default: all.")
def _list(common: CommonFlags, versions: tuple[str, ...]) -> int:
    """List what is cached."""
    from crawler.store.cache import Cache
    from crawler.workspace import upkeep

    with Cache(common.cache_dir) as cache:
        found = [
            upkeep.describe(cache, manifest)
            for manifest in upkeep.select(cache, common.base_url, versions)
        ]
    if common.json:
        say_json({"cache_dir": str(cache.folder), "versions": found})
    else:
        _say_versions(found)
        say_to_stderr(f"{counted(len(found), 'version')} in {cache.folder}")
    return Exit.OK


@subcommand("verify", example="")
@version_option("Repeatable. Default: all.")
def _verify(common: CommonFlags, versions: tuple[str, ...]) -> int:
    """Check every cached body and record against its checksum."""
    from crawler.store.cache import Cache
    from crawler.workspace import upkeep

    with Cache(common.cache_dir) as cache:
        if not cache.folder.is_dir():
            raise NotCachedError(f"There is no cache in {cache.folder}. Check --cache-dir.")
        checked, damage = upkeep.verify(cache, upkeep.select(cache, common.base_url, versions))
    if common.json:
        say_json({"checked": checked, "damaged": damage})
    else:
        for item in damage:
            say(*(f"damaged: {item.version}: {resource}" for resource in item.resources))
            say_to_stderr(f"To fetch them again, run: {item.repair}", always=True)
        say_to_stderr(f"Checked {counted(checked, 'item')}{'' if damage else '; all are sound'}.")
    return Exit.PARTIAL if damage else Exit.OK


@subcommand("prune", example="--keep 3 --dry-run")
@version_option("Remove this version. Repeatable.")
@click.option("--keep", type=positive, metavar="N", help="Keep each site's newest N.")
@click.option(
    "--older-than", type=positive, metavar="DAYS", help="Remove what no crawl has seen since."
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def _prune(
    common: CommonFlags,
    versions: tuple[str, ...],
    keep: int | None,
    older_than: int | None,
    dry_run: bool,
) -> int:
    """Remove versions and free space."""
    from crawler.store.cache import Cache
    from crawler.workspace import upkeep

    with Cache(common.cache_dir, writable=not dry_run) as cache:
        chosen = upkeep.choose_to_prune(
            upkeep.select(cache, common.base_url, versions),
            named=bool(versions),
            keep=keep,
            older_than_days=older_than,
        )
        found = [upkeep.describe(cache, manifest) for manifest in chosen]
        if not dry_run:
            upkeep.prune(cache, chosen)
    if common.json:
        say_json({"dry_run": dry_run, "removed": found})
        return Exit.OK
    _say_versions(found)
    verb = "Would remove" if dry_run else "Removed"
    hint = "" if found else " Choose some with --version, --keep or --older-than."
    say_to_stderr(f"{verb} {counted(len(found), 'version')}.{hint}")
    return Exit.OK


@subcommand("export", example="--version 24.02 --output site")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path())
@click.option(
    "--output", type=click.Path(), metavar="DIR", help="The same as DIR: a new or empty folder."
)
@version_option()
def _export(
    common: CommonFlags, versions: tuple[str, ...], folder: str | None, output: str | None
) -> int:
    """Write a version's files as a folder that can be crawled."""
    from crawler.store.cache import Cache
    from crawler.workspace import upkeep

    folder = output or folder
    if not folder:
        raise UsageError("Give a folder: crawl cache export --version V --output DIR")
    with Cache(common.cache_dir) as cache:
        manifest = upkeep.select_one(cache, common.base_url, versions)
        count = upkeep.export_folder(cache, manifest, Path(folder))
    if common.json:
        say_json({"version": manifest.version, "output": folder, "files": count})
    else:
        say_to_stderr(f"Wrote {counted(count, 'file')} of {manifest.version} to {folder}.")
    return Exit.OK


def _say_versions(versions: list["CachedVersion"]) -> None:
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


cache_command = click.Group(
    "cache", [_list, _verify, _prune, _export], help="List, verify, prune or export what is cached."
)
