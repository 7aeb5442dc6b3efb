"""Checks the user's code against each release after the one that it is built with."""

from dataclasses import replace
from hashlib import sha256

from crawler.errors import CrawlError
from crawler.fetch.credentials import Credentials
from crawler.files import write_atomically
from crawler.model.versions import is_release_name, version_order
from crawler.render.findings import RENDERERS
from crawler.scheduled.outputs import has_content
from crawler.scheduled.site_sync import SiteJob
from crawler.scheduled.status import SiteStatus, UpgradeStatus
from crawler.upgrading.job import upgrade
from crawler.upgrading.report import as_report, summary
from crawler.workspace.config import Usage


async def check_upgrades(job: SiteJob, usage: Usage, status: SiteStatus) -> None:
    """Check the user's code against each later release, and put the results into `status`.

    A check that cannot run has its error in its own status, and makes the site's `partial`.
    """
    for version in status.versions:
        is_later = version_order(version.name) > version_order(usage.version)
        if is_later and is_release_name(version.name) and version.status not in ("failed", "gone"):
            try:
                version.upgrade = await _check(job, usage, status.site, version.name)
            except CrawlError as error:
                version.upgrade = UpgradeStatus(error=str(error))
                status.settle()


async def _check(job: SiteJob, usage: Usage, site: str, version: str) -> UpgradeStatus:
    """Run one upgrade check, and write its report if that has changed."""
    result = await upgrade(
        usage.version,
        version,
        usage.sources,
        base_url=site,
        cache_dir=job.cache_dir,
        exclude=usage.exclude,
        compile=usage.compile,
        options=replace(job.config.options, refresh=False),  # The sync has just done that.
        # Never None, or `upgrade` would fall back on CRAWL_TOKEN, which is not meant for this site.
        credentials=job.config.credentials() or Credentials(""),
    )
    path = job.output / f"{version}.upgrade.md"
    report = RENDERERS["markdown"](as_report(result)).encode()
    if not has_content(path, report):
        write_atomically(path, report)
    # An edit that only moves a finding to another line is no news.
    causes = sorted(
        {(finding.file, finding.verdict, finding.message) for finding in result.findings}
    )
    return UpgradeStatus(
        breaks=result.count("breaks"),
        cannot_tell=result.count("cannot_tell"),
        summary=summary(result),
        report=str(path),
        digest=sha256(ascii((result.old, result.complete, causes)).encode()).hexdigest(),
    )
