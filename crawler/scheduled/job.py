"""The scheduled job: keeps the cache, a folder of graphs and a tracker up to date."""

import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from crawler.errors import CrawlError
from crawler.files import write_atomically
from crawler.scheduled.gate import read_gate
from crawler.scheduled.isolation import sync_site_apart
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
    """Run the job once. A site that fails is reported in its status, and stops no other.

    `site` keeps the run to the site of that name. `report` gets the statuses before they are
    returned. Until it has, no change counts as announced, and the next run tells of it again.
    """
    settings = read_config(Path(config))
    chosen = [settings.site_named(site)] if site else settings.sites
    gates = {s.name: read_gate(s, f"{config}, site {n}") for n, s in enumerate(settings.sites, 1)}
    with Cache(cache_dir or settings.cache_dir, writable=True) as cache:
        home = cache.folder
    jobs = [SiteJob(s, gates[s.name], home, settings.output_dir / s.name) for s in chosen]
    # A site on its own has no other to harm.
    run_site = sync_site_apart if len(jobs) > 1 else sync_site

    async with AsyncExitStack() as locks:
        for output in sorted(job.output for job in jobs):
            await locks.enter_async_context(sync_lock(home, output))
        runs = [_SiteRun(job, await run_site(job)) for job in jobs]
        for job, run in zip(jobs, runs, strict=True):
            if job.config.usage:
                from crawler.scheduled.upgrades import check_upgrades

                await check_upgrades(job, job.config.usage, run.status)
                run.mark_upgrade_news()
        statuses = [run.status for run in runs]
        if settings.publish_dir:
            _publish(settings, settings.publish_dir, home, runs)
        if metrics := metrics_file or settings.metrics_file:
            _write_metrics(Path(metrics), runs)
        if report:
            report(statuses)
        for run in runs:
            run.close()
    return statuses


class _SiteRun:
    """A site's status, joined with its journal until the whole run has ended."""

    def __init__(self, job: SiteJob, status: SiteStatus) -> None:
        self.status = status
        self._file = job.journal_file
        self._journal = journal = self._file.read()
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
            self._file.write(journal)
        except CrawlError as error:
            self.fail_to_write(str(error))

    def mark_upgrade_news(self) -> None:
        for version in self.status.versions:
            if (upgrade := version.upgrade) and upgrade.digest:
                upgrade.is_news = upgrade.digest != self._journal.of(version.name).upgrade_told

    def fail_to_write(self, error: str | None) -> None:
        """A run is a success only once everything is written."""
        for version in self.status.versions:
            version.last_success = self._journal.of(version.name).last_success
        if error:
            self.status.add_error(error)

    def close(self) -> None:
        for version in self.status.versions:
            notes = self._journal.of(version.name)
            notes.last_success, notes.news = version.last_success, None
            notes.upgrade_told = (version.upgrade and version.upgrade.digest) or notes.upgrade_told
        with suppress(CrawlError):  # At worst, the next run repeats the news.
            self._file.write(self._journal)


def _publish(settings: Config, folder: Path, cache_dir: Path, runs: Sequence[_SiteRun]) -> None:
    """All sites of the configuration, also in a run that was kept to one."""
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
            run.fail_to_write(errors[run.status.name])


def _write_metrics(path: Path, runs: Sequence[_SiteRun]) -> None:
    try:
        write_atomically(path, prometheus_text([run.status for run in runs], time.time()).encode())
    except CrawlError as error:
        _fail_all(runs, error)


def _fail_all(runs: Sequence[_SiteRun], error: CrawlError) -> None:
    """What the run did must still be reported, and the error only once."""
    for run in runs:
        run.fail_to_write(str(error) if run is runs[-1] else None)
