"""What a sync did, for programs and for monitoring."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from crawler.analysis.rules.check import CheckResult
from crawler.model.reasons import Failure
from crawler.store.journals import News


class UpgradeStatus(msgspec.Struct, kw_only=True):
    """What a release does to the code that the configuration names in `sources`."""

    breaks: int | None = None
    """How many places the release breaks. None if the check failed with `error`."""
    cannot_tell: int | None = None
    """How many findings the check could not decide."""
    summary: str | None = None
    report: str | None = None
    """The path of the file with the findings."""
    digest: str | None = None
    """A hash of the findings, without their line numbers."""
    is_news: bool = False
    """No earlier run has reported these findings."""
    error: str | None = None


class VersionStatus(msgspec.Struct, kw_only=True):
    """What a sync did with one version."""

    name: str
    status: Literal["new", "changed", "unchanged", "partial", "failed", "gone"]
    """`gone` means that the site no longer has the version. It stays in the cache."""
    last_success: float | None = None
    """Unix time of the last run that found the version complete, and wrote everything."""
    project_number: str | None = None
    files: int | None = None
    includes: int | None = None
    output: str | None = None
    """The path of the version's graph."""
    changes: str | None = None
    """What changed since the last graph, or for a new release since the one before, in words."""
    diff: str | None = None
    """The path of the file with those changes."""
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    error: str | None = None
    check: CheckResult | None = None
    """The result of the site's rules. Only the newest version has one."""
    upgrade: UpgradeStatus | None = None

    @property
    def succeeded(self) -> bool:
        return self.status not in ("partial", "failed")

    def tell(self, news: News) -> None:
        """Put the journal's news of this version into its status.

        The news may be an earlier run's, and the version may have failed since.
        """
        self.changes, self.diff = news.changes, news.diff
        if self.status == "unchanged" and news.status != "gone":
            self.status = news.status
        elif self.status != news.status:
            self.changes = f"an earlier run found it {news.status}"
            if news.changes:
                self.changes += f": {news.changes}"


class SiteStatus(msgspec.Struct, kw_only=True):
    """What a sync did with one site."""

    name: str
    site: str
    """The site's base URL."""
    status: Literal["ok", "partial", "failed"] = "ok"
    error: str | None = None
    requests: int = 0
    versions: list[VersionStatus] = []

    def add_error(self, error: str) -> None:
        self.error = f"{self.error} {error}" if self.error else error
        self.settle()

    def settle(self) -> None:
        """Derive `status` from the versions and the error."""
        live = [version for version in self.versions if version.status != "gone"]
        if all(version.status == "failed" for version in live):
            self.status = "failed"
        else:
            checks_ran = not any(version.upgrade and version.upgrade.error for version in live)
            is_clean = not self.error and checks_ran and all(version.succeeded for version in live)
            self.status = "ok" if is_clean else "partial"


def prometheus_text(sites: Sequence[SiteStatus], now: float) -> str:
    """Return the statuses as gauges, in the format of node_exporter's textfile collector."""
    versions = [
        (_labels(site=site.name, version=version.name), version)
        for site in sites
        for version in site.versions
        if version.status != "gone"
    ]
    metrics: dict[tuple[str, str], list[tuple[str, float | None]]] = {
        ("last_run_timestamp_seconds", "When the last sync ended."): [("", now)],
        ("site_success", "Whether the last sync of the site was complete."): [
            (_labels(site=site.name), site.status == "ok") for site in sites
        ],
        ("success", "Whether the last sync of the version was complete."): [
            (labels, version.succeeded) for labels, version in versions
        ],
        ("last_success_timestamp_seconds", "When the version was last found complete."): [
            (labels, version.last_success or 0) for labels, version in versions
        ],
        ("files", "Files in the graph."): [(labels, v.files) for labels, v in versions],
        ("includes", "Proven includes."): [(labels, v.includes) for labels, v in versions],
        ("violations", "Violations of the rules that the baseline does not accept."): [
            (labels, len(v.check.violations)) for labels, v in versions if v.check
        ],
        ("upgrade_success", "Whether the check of your code against the release could run."): [
            (labels, not v.upgrade.error) for labels, v in versions if v.upgrade
        ],
        ("upgrade_cannot_tell", "Findings in your code that the check could not settle."): [
            (labels, v.upgrade.cannot_tell) for labels, v in versions if v.upgrade
        ],
        ("upgrade_breaks", "Places in your code that the release breaks."): [
            (labels, v.upgrade.breaks) for labels, v in versions if v.upgrade
        ],
    }
    lines = []
    for (name, meaning), samples in metrics.items():
        lines += [f"# HELP doxycrawl_{name} {meaning}", f"# TYPE doxycrawl_{name} gauge"]
        for labels, value in samples:
            if value is not None:
                lines.append(f"doxycrawl_{name}{labels} {int(value)}")
    return "\n".join(lines) + "\n"


def _labels(**labels: str) -> str:
    # JSON quotes a name as Prometheus does, given that names hold no control characters.
    pairs = (f"{key}={msgspec.json.encode(value).decode()}" for key, value in labels.items())
    return "{" + ",".join(pairs) + "}"
