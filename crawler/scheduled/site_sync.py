"""Brings one site's versions, and their files in the output folder, up to date."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from crawler.crawling.online import crawl_version
from crawler.discovery.site import OpenSite, open_site
from crawler.discovery.versions import Discovery
from crawler.errors import CrawlError, HostError, unencodable_name_message
from crawler.model.graph import Graph
from crawler.model.versions import select_versions, version_order
from crawler.scheduled.gate import Gate, check_newest
from crawler.scheduled.outputs import Outputs
from crawler.scheduled.status import SiteStatus, VersionStatus
from crawler.store.cache import Cache
from crawler.store.journals import JournalFile, VersionNotes
from crawler.workspace.cached import CachedSite, open_cached_site
from crawler.workspace.config import SiteConfig

log = logging.getLogger(__name__)

_NO_MEMORY = "It ran out of memory. Give the job more, or lower its concurrency or max_boxes."
_MISSES_UNTIL_GONE = 3
"""A version counts as gone once this many runs in a row have found it missing."""


@dataclass(frozen=True)
class SiteJob:
    """All that the sync of one site needs, in a form that another process can be sent."""

    config: SiteConfig
    gate: Gate | None
    cache_dir: Path
    output: Path
    """The site's own folder below the configuration's `output_dir`."""

    @property
    def journal_file(self) -> JournalFile:
        return JournalFile(self.cache_dir, self.config.site.url, self.output)


async def sync_site(job: SiteJob) -> SiteStatus:
    """Sync one site, and return its status. An error is reported there, and not raised.

    The changes that were found stay in the journal. `job.sync` moves them into the status.
    """
    try:
        with Cache(job.cache_dir, writable=True) as cache:
            return await _SiteSync(job, cache).run()
    except CrawlError as error:
        reason = str(error)
    except UnicodeEncodeError as error:
        reason = unencodable_name_message(error)
    except MemoryError:
        reason = _NO_MEMORY
    return failed_status(job, reason)  # Out here, the exception no longer holds on to the memory.


def failed_status(job: SiteJob, error: str) -> SiteStatus:
    """Return the status of a sync that broke off, with the versions that its journal knows."""
    config, known = job.config, job.journal_file.read().versions
    versions = [
        VersionStatus(name=name, status="gone" if name in known and known[name].gone else "failed")
        for name in _wanted_versions(config, dict.fromkeys(known))
    ]
    return SiteStatus(
        name=config.name, site=config.site.url, status="failed", error=error, versions=versions
    )


def _wanted_versions(config: SiteConfig, numbers: Mapping[str, str | None]) -> list[str]:
    """Return the versions that the configuration names, and those of `numbers` that it selects.

    `numbers` has the project number of each known version. The oldest version comes first, so that
    the base of a release's diff is done before that release.
    """
    chosen = (name for selector in config.selectors for name in select_versions(selector, numbers))
    names = {*config.named_versions, *chosen}
    return sorted(names, key=lambda name: version_order(name, numbers.get(name)))


class _SiteSync:
    """One run on one site. A version that fails stops no other, unless the host is down."""

    def __init__(self, job: SiteJob, cache: Cache) -> None:
        self._job = job
        self._cache = cache
        self._journal = job.journal_file.read()
        self._outputs = Outputs(job.output, self._journal, job.journal_file, self._cached_site)
        self._status = SiteStatus(name=job.config.name, site=job.config.site.url)
        self._newest_partial: Graph | None = None

    async def run(self) -> SiteStatus:
        config, status = self._job.config, self._status
        with self._cached_site() as cached:
            status.site = cached.site.url  # Its root, if the URL was a version's.
        self._adopt_earlier_output()
        wanted = _wanted_versions(config, self._cached_versions())
        with self._reporting_errors():
            asked, known = config.versions or ["all"], self._cache.published_versions
            async with open_site(
                config.site, asked, config.options, config.credentials(), known
            ) as opened:
                status.site = opened.site.url
                try:
                    if config.selectors:
                        wanted = await self._discover(opened)
                    for name in wanted:
                        status.versions.append(await self._sync_version(opened, name))
                finally:
                    status.requests, _ = opened.traffic
        done = {version.name for version in status.versions}
        status.versions += [self._status_of_unchecked(name) for name in wanted if name not in done]
        if self._job.gate:
            with self._reporting_errors(), self._cached_site() as cached:
                check_newest(self._job.gate, status.versions, cached, self._newest_partial)
        with self._reporting_errors():
            self._job.journal_file.write(self._journal)
        status.settle()
        return status

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """Put a `CrawlError` from the block into the site's status, and go on."""
        try:
            yield
        except CrawlError as error:
            self._status.add_error(str(error))

    def _cached_site(self) -> AbstractContextManager[CachedSite]:
        return open_cached_site(
            self._job.config.versions or (), self._status.site, self._cache.folder
        )

    def _cached_versions(self) -> dict[str, None]:
        """Return the cached versions, in the form that `_wanted_versions` takes."""
        return dict.fromkeys(self._cache.published_versions(self._status.site))

    def _adopt_earlier_output(self) -> None:
        """Fill a new journal from the files that the output folder already has.

        They were written before there was a journal, or before the folder was moved.
        """
        if self._journal.status:
            return
        for name in self._cached_versions():
            manifest = self._cache.published(self._status.site, name)
            if manifest and name not in self._journal.versions and self._outputs.has(name, "json"):
                notes = self._journal.of(name)
                notes.last_success = manifest.succeeded_at
                notes.gone = self._outputs.has(name, "gone")

    async def _discover(self, opened: OpenSite) -> list[str]:
        """Return the site's versions to sync, and add a status for each cached one it now lacks."""
        cached = self._cached_versions()
        discovery = await opened.discover(cached, self._job.config.pattern)
        if discovery.failures:
            first = discovery.failures[0]
            self._status.add_error(
                f"Versions may be missing: cannot check {first.resource} ({first.cause})."
            )
        for doubt in discovery.notes:  # Some hold for good, and a daily job must not nag.
            level = logging.INFO if doubt in self._journal.doubts else logging.WARNING
            log.log(level, "%s: %s", self._status.name, doubt)
        self._journal.doubts = discovery.notes
        found = {version.name: version.project_number for version in discovery.versions}
        for name in found:
            _note_found(self._journal.of(name), name, discovery)
        wanted = _wanted_versions(self._job.config, found)
        absent = (name for name in _wanted_versions(self._job.config, cached) if name not in wanted)
        self._status.versions += [self._status_of_absent(name, discovery) for name in absent]
        return wanted

    def _status_of_absent(self, name: str, discovery: Discovery) -> VersionStatus:
        """Return the status of a cached version that discovery did not find: failed, or gone."""
        if any(failure.resource == name for failure in discovery.failures):
            return self._status_of_unchecked(name)
        notes = self._journal.of(name)
        _note_missing(notes, name, discovery)
        if not notes.gone:
            error = _why_missing(notes, name, discovery)
            return VersionStatus(name=name, status="failed", error=error)
        with self._reporting_errors():
            self._outputs.mark_gone(name)
        return VersionStatus(name=name, status="gone")

    def _status_of_unchecked(self, name: str) -> VersionStatus:
        """Return the status of a version about which this run learned nothing."""
        is_gone = self._journal.of(name).gone and name not in self._job.config.named_versions
        return VersionStatus(name=name, status="gone" if is_gone else "failed")

    async def _sync_version(self, opened: OpenSite, name: str) -> VersionStatus:
        """Crawl a version and write its files. Only a `HostError` is raised."""
        try:
            result = await crawl_version(opened, self._cache, name)
            _note_found(self._journal.of(name), name, None)
            self._outputs.write_graph(result.graph)
        except HostError:
            raise
        except CrawlError as error:
            return VersionStatus(name=name, status="failed", error=str(error))
        graph = result.graph
        if not graph.complete:
            self._newest_partial = graph
        return VersionStatus(
            name=name,
            status="unchanged" if graph.complete else "partial",
            last_success=time.time() if graph.complete else None,
            project_number=graph.versions[0].project_number,
            files=len(graph.files),
            includes=len(graph.proven_includes),
            output=str(self._outputs.path(name, "json")),
            failures=result.details.failures,
            notes=result.details.notes,
        )


def _note_found(notes: VersionNotes, version: str, discovery: Discovery | None) -> None:
    """Record that the site has a version, and whether the site's list of versions names it."""
    notes.misses, notes.gone = 0, False
    if discovery is not None:
        notes.listed = notes.listed or discovery.lists(version)


def _note_missing(notes: VersionNotes, version: str, discovery: Discovery) -> None:
    """Record that a version is missing, and decide whether it is gone.

    It is gone once the site's list of versions drops it, or after several misses. One 404 may be a
    deploy under way, and calling the version gone would end the check of its rules.
    """
    notes.misses += 1
    # A list that is itself missing, or never had the version, says nothing about it.
    has_whole_list = bool(discovery.listed) and not (discovery.failures or discovery.notes)
    was_dropped = notes.listed and has_whole_list and not discovery.lists(version)
    notes.gone = notes.gone or was_dropped or notes.misses >= _MISSES_UNTIL_GONE


def _why_missing(notes: VersionNotes, version: str, discovery: Discovery) -> str:
    though = ", though the site still names it" if discovery.lists(version) else ""
    return (
        f"Its file list is missing{though}. If that lasts for {_MISSES_UNTIL_GONE} runs in a row "
        f"(this is run {notes.misses}), it will count as gone."
    )
