"""`crawl sync`: runs the scheduled job, and prints its news and errors."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.commands.check import say_violations
from crawler.cli.common import CommonFlags
from crawler.cli.console import Exit, say, say_error, say_json, say_to_stderr, verbosity
from crawler.errors import UsageError
from crawler.text import counted

if TYPE_CHECKING:
    from crawler.scheduled.status import SiteStatus, VersionStatus

_STATUS = {
    Exit.OK: "ok",
    Exit.FAILED: "failed",
    Exit.PARTIAL: "partial",
    Exit.FINDINGS: "violations",
}


@subcommand("sync", example="--config sync.toml")
@click.option(
    "--metrics-file", type=click.Path(), metavar="FILE", help="Write a Prometheus textfile."
)
def sync_command(common: CommonFlags, metrics_file: str | None) -> int:
    """The scheduled job: keep the sites of a configuration up to date."""
    import logging

    from crawler.cli.running import run

    if common.given_url:
        raise UsageError("sync takes its sites from the file. Set base_url there.")
    job = crawler.sync(
        common.config_file,
        cache_dir=common.given_cache_dir,
        site=common.site_name,
        metrics_file=metrics_file,
        report=partial(_report, as_json=common.json),
    )
    return _exit_code(run(job, logging.WARNING))


def _report(sites: list["SiteStatus"], *, as_json: bool) -> None:
    for site in sites:
        if site.error:
            say_error(f"{site.name}: {site.error}")
        for version in site.versions:
            _say_version(f"{site.name} {version.name}", version, quietly=as_json)
    if as_json:
        say_json({"status": _STATUS[_exit_code(sites)], "sites": sites})
    sys.stdout.flush()  # The job forgets its news once this returns.


def _say_version(label: str, version: "VersionStatus", *, quietly: bool) -> None:
    from crawler.cli.summary import say_failures

    if version.error:
        say_error(f"{label}: {version.error}")
    if version.upgrade and version.upgrade.error:
        say_error(f"{label}: your code was not checked. {version.upgrade.error}")
    if version.failures:
        say_failures(label, version.failures)
        say_to_stderr(*version.notes, always=True)
    if quietly:
        return
    if verbosity() > 0 or (verbosity() == 0 and (version.status == "new" or version.changes)):
        line = f"{label}: {version.status}"
        if version.files is not None and version.includes is not None:
            line += f", {counted(version.files, 'file')}, {counted(version.includes, 'include')}"
        line += f"; {version.changes}" if version.changes else ""
        say(line + (f" ({version.diff})" if version.diff else ""))
    upgrade = version.upgrade
    # The job reports a break only once, so even -q must print it.
    is_wanted = upgrade and upgrade.is_news and (upgrade.breaks or verbosity() >= 0)
    if upgrade and upgrade.summary and (is_wanted or verbosity() > 0):
        say(f"{label}: your code, from {upgrade.summary} ({upgrade.report})")
    # A version that failed keeps the check of its last graph, which an earlier run printed.
    if version.check and not version.check.passed and version.status != "failed":
        say(f"{label}: the check of its rules did not pass.")
        say_violations(version.check)


def _exit_code(sites: list["SiteStatus"]) -> Exit:
    if all(site.status == "failed" for site in sites):
        return Exit.FAILED
    if any(site.status != "ok" for site in sites):
        return Exit.PARTIAL
    checks = [version.check for site in sites for version in site.versions if version.check]
    if any(check.violations for check in checks):
        return Exit.FINDINGS
    return Exit.OK if all(check.passed for check in checks) else Exit.PARTIAL
