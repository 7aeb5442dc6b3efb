"""The public entry point `upgrade`: from a site and some files to what a new version breaks."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crawler.crawling.results import Progress
from crawler.errors import NotCachedError, UsageError
from crawler.fetch.credentials import Credentials, for_url
from crawler.model.options import Depth, Options
from crawler.model.versions import is_selector
from crawler.snapshots.cached import CachedSite, open_cached_site
from crawler.text import counted, some_of
from crawler.upgrading.edits.project import Project
from crawler.upgrading.library.versions import Side, Versions
from crawler.upgrading.project.find import select
from crawler.upgrading.project.user_files import UserFile
from crawler.upgrading.result import Upgrade
from crawler.workspace.catalog import named_address
from crawler.workspace.demo_address import is_demo_site

log = logging.getLogger(__name__)

_NEEDED = Depth("auto", "headers")


async def upgrade(
    old: str,
    new: str,
    paths: str | Path | Sequence[str | Path],
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    exclude: Sequence[str] = (),
    fix: bool = False,
    patch: bool = False,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
) -> Upgrade:
    """Check files, folders or a `compile_commands.json` against a new version of a library.

    It crawls what the cache lacks of both versions, unless `offline`. `fix` edits the files'
    includes, and `patch` gives those edits as a diff instead.

        result = await upgrade("21.02", "22.02", "src", base_url=URL)
        result.findings
    """
    if fix and patch:
        raise UsageError("--fix edits the files and --patch leaves them alone. Drop one.")
    if is_selector(old) or is_selector(new) or old == new:
        raise UsageError("Give two versions: the one that you use, then the one to upgrade to.")
    selection = select([paths] if isinstance(paths, str | Path) else paths, exclude)
    options = options or Options()
    if offline and options.refresh:
        raise UsageError("--refresh needs the network, which --offline rules out. Drop one.")
    if not offline:
        await _crawl_what_lacks((old, new), base_url, cache_dir, options, credentials, on_progress)

    with open_cached_site((old, new), base_url, cache_dir, tell=log.info) as site:
        old, new = site.manifest(old).version, site.manifest(new).version
        versions = Versions(_side(site, old), _side(site, new), _between(site, old, new))
        project = Project(selection, versions)
        findings = project.findings
        fixed = project.mend() if fix or patch else []
        gaps = list(_gaps(site, versions, project.code.files))
    if fix:
        project.write()
    diff, patch_notes = project.patch() if patch else (None, [])
    return Upgrade(
        old,
        new,
        files_checked=sum(file.is_checked for file in project.code.files),
        findings=tuple(project.findings if fix else findings),
        complete=not gaps,
        notes=(*site.warnings, *gaps, *project.notes(), *_unused(versions, project), *patch_notes),
        fixed=tuple(fixed),
        changed_files=project.changed_files,
        patch=None if diff is None else diff.decode("utf-8", "surrogateescape"),
    )


async def _crawl_what_lacks(
    versions: Sequence[str],
    base_url: str | Path | None,
    cache_dir: str | Path | None,
    options: Options,
    credentials: Credentials | None,
    on_progress: Progress | None,
) -> None:
    lacking: dict[str, list[Depth]] = {version: [] for version in versions}
    try:
        with open_cached_site(versions, base_url, cache_dir) as site:
            lacking = {
                version: depths
                for version in versions
                if (depths := _depths_if_lacking(site, version, options)) is not None
            }
            if lacking and not named_address(base_url):
                base_url = site.site.address
                credentials = credentials or _for_unnamed_site(base_url)
    except NotCachedError:
        pass
    for version, depths in lacking.items():
        from crawler.crawling.crawl import crawl

        # Questions use the deepest graph, which this one must therefore be.
        depth = Depth.covering([_NEEDED, *depths])
        await crawl(
            version,
            base_url=base_url,
            cache_dir=cache_dir,
            options=replace(options, pages=depth.pages, listings=depth.listings),
            credentials=credentials,
            on_progress=on_progress,
        )


def _for_unnamed_site(address: str) -> Credentials:
    """CRAWL_TOKEN is for a site that the user names. netrc names its own hosts."""
    if is_demo_site(address):  # Its port is closed, or another program's by now.
        raise UsageError("The cache holds only the demo's site. Name yours with --base-url.")
    return for_url(address) or Credentials("")


def _depths_if_lacking(site: CachedSite, version: str, options: Options) -> list[Depth] | None:
    """How deep a version was crawled so far, unless that will do."""
    try:
        is_whole, depths = site.manifest(version).state == "complete", site.depths(version)
    except NotCachedError:
        return []
    return None if is_whole and _has_headers(depths) and not options.refresh else depths


def _has_headers(depths: Sequence[Depth]) -> bool:
    return bool(depths) and depths[-1].listings in ("headers", "all")


def _side(site: CachedSite, version: str) -> Side:
    return site.graph(version), site.names(version)


def _between(site: CachedSite, old: str, new: str) -> Iterator[Side]:
    cached = site.versions()
    for version in cached[cached.index(old) + 1 : cached.index(new)]:
        has_names = _has_headers(site.depths(version))
        yield site.graph(version), site.names(version) if has_names else None


def _gaps(site: CachedSite, versions: Versions, files: Sequence[UserFile]) -> Iterator[str]:
    """Says which names went unchecked for want of a listing."""
    headers = versions.headers_in(files)
    for release, paths in (
        (versions.old, [path for header in headers for path in header.old]),
        (versions.new, [path for header in headers for path in header.new]),
    ):
        reached = release.providers.through(paths)
        unread = sorted((reached.surely | reached.perhaps) - release.providers.names.files.keys())
        if not unread:
            continue
        version = release.version
        if not _has_headers(site.depths(version)):
            command = site.command(version, "--listings", "headers")
            yield (
                f"Names were not checked: the cache lacks the source listings of {version}. "
                f"Leave out --offline, or run: {command}"
            )
        elif release.names is None:
            yield (
                f"Names were not checked, only headers: the site gives no source listings for "
                f"{version}. Doxygen writes them unless VERBATIM_HEADERS is off."
            )
        else:
            yield (
                f"The names in {counted(len(unread), 'header')} of {version} were not checked, "
                f"since the site gave no listing: {some_of(unread)}."
            )


def _unused(versions: Versions, project: Project) -> Iterator[str]:
    if not any(header.old or header.new for header in versions.headers_in(project.code.files)):
        yield "No file includes a header that this site lists. Is it the right site?"
