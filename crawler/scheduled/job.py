"""The scheduled job: keeps the cache, a folder of graphs and a tracker up to date."""

import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from crawler.errors import CrawlError
from crawler.files import write_atomically
from crawler.scheduled.gate import read_gate
from crawler.scheduled.isolation import sync_site_in_subprocess
from crawler.scheduled.site_sync import SiteJob, sync_site
from crawler.scheduled.status import SiteStatus, prometheus_text
from crawler.store.cache import Cache
from crawler.store.locks import sync_lock
from crawler.workspace.config import Config, read_config


async def sync(
    config: str | Path,
    *,
    cache_dir: str | Path | None = None,
    metrics_file: str | Path | None = None,
    site: str | None = None,
    report: Callable[[list[SiteStatus]], None] | None = None,
) -> list[SiteStatus]:
    """Bring the sites of a configuration file up to date, and return a status for each.

    A site that fails is reported in its status, and stops no other. `cache_dir` and `metrics_file`
    override the configuration. `site` keeps the run to the site of that name. `report` gets the
    statuses before they are returned. Until it has, no change counts as announced, and the next run
    reports the change again. Of two runs that overlap, the second waits for the first.
    """
    settings = read_config(Path(config))
    chosen = [settings.site_named(site)] if site else settings.sites
    gates = {
        site_config.name: read_gate(site_config, f"{config}, site {number}")
        for number, site_config in enumerate(settings.sites, 1)
    }
    with Cache(cache_dir or settings.cache_dir, writable=True) as cache:
        cache_folder = cache.folder
    jobs = [SiteJob(s, gates[s.name], cache_folder, settings.output_dir / s.name) for s in chosen]
    # With several sites, one that runs out of memory must not take the others down.
    run_site = sync_site_in_subprocess if len(jobs) > 1 else sync_site

    async with AsyncExitStack() as locks:
        for output in sorted(job.output for job in jobs):
            await locks.enter_async_context(sync_lock(cache_folder, output))
        runs = [_SiteRun(job, await run_site(job)) for job in jobs]
        for job, run in zip(jobs, runs, strict=True):
            if job.config.usage:
                from crawler.scheduled.upgrades import check_upgrades

                await check_upgrades(job, job.config.usage, run.status)
                run.mark_upgrade_news()
        statuses = [run.status for run in runs]
        if settings.publish_dir:
            _publish(settings, settings.publish_dir, cache_folder, runs)
        if metrics := metrics_file or settings.metrics_file:
            _write_metrics(Path(metrics), runs)
        if report:
            report(statuses)
        for run in runs:
            run.mark_reported()
    return statuses


class _SiteRun:
    """A site's status, joined with its journal until the whole run has ended.

    Making one copies the journal's news into the status, and the run's outcome into the journal.
    """

    def __init__(self, job: SiteJob, status: SiteStatus) -> None:
        self.status = status
        self._journal_file = job.journal_file
        self._journal = journal = self._journal_file.read()
        for version in status.versions:
            notes = journal.of(version.name)
            version.last_success = version.last_success or notes.last_success
            if news := notes.news:
                version.tell(news)
        journal.status, journal.checked_at = status.status, time.time()
        journal.failed = tuple(v.name for v in status.versions if v.status in ("failed", "partial"))
        if status.status == "ok":
            journal.succeeded_at = journal.checked_at
        try:
            self._journal_file.write(journal)
        except CrawlError as error:
            self.record_write_failure(str(error))

    def mark_upgrade_news(self) -> None:
        """Mark the upgrade checks whose findings differ from the last that were reported."""
        for version in self.status.versions:
            if (upgrade := version.upgrade) and upgrade.digest:
                upgrade.is_news = upgrade.digest != self._journal.of(version.name).upgrade_told

    def record_write_failure(self, error: str | None) -> None:
        """Put back each version's `last_success`, which advances only if all was written."""
        for version in self.status.versions:
            version.last_success = self._journal.of(version.name).last_success
        if error:
            self.status.add_error(error)

    def mark_reported(self) -> None:
        """Clear the journal's news, now that the user has been told."""
        for version in self.status.versions:
            notes = self._journal.of(version.name)
            notes.last_success, notes.news = version.last_success, None
            if version.upgrade and version.upgrade.digest:
                notes.upgrade_told = version.upgrade.digest
        with suppress(CrawlError):  # At worst, the next run repeats the news.
            self._journal_file.write(self._journal)


def _publish(settings: Config, folder: Path, cache_dir: Path, runs: Sequence[_SiteRun]) -> None:
    """Update the tracker with all sites of the configuration, even if the run was kept to one."""
    from crawler.tracker.job import publish_sites
    from crawler.tracker.sites import configured

    try:
        tracked = configured(settings, settings.sites, cache_dir)
        published = publish_sites(folder, tracked, cache_dir, settings.publish_url)
    except CrawlError as error:
        _fail_all(runs, error)
        return
    errors = {library.name: library.error for library in published.libraries}
    for run in runs:
        if errors[run.status.name]:
            run.record_write_failure(errors[run.status.name])


def _write_metrics(path: Path, runs: Sequence[_SiteRun]) -> None:
    try:
        write_atomically(path, prometheus_text([run.status for run in runs], time.time()).encode())
    except CrawlError as error:
        _fail_all(runs, error)


def _fail_all(runs: Sequence[_SiteRun], error: CrawlError) -> None:
    """Record a failed write for every site. Only the last gets the message, so it shows once."""
    for run in runs:
        run.record_write_failure(str(error) if run is runs[-1] else None)
