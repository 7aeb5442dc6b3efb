"""The scheduled job: keeps the cache and a folder of graphs up to date with several sites."""

import time
from contextlib import suppress
from pathlib import Path

from crawler.aggregate.merge import in_version_order
from crawler.analysis.compare.diff import diff
from crawler.analysis.rules.baseline import Accepted
from crawler.analysis.rules.check import check
from crawler.analysis.rules.kinds import Rule
from crawler.crawling.cached import CachedSite
from crawler.crawling.online import crawl_version
from crawler.crawling.results import VersionResult
from crawler.discovery.open_site import OpenSite, open_site
from crawler.errors import CrawlError, HostError, ParseError, SiteError, UsageError
from crawler.files import write_atomically
from crawler.model.graph import Graph
from crawler.model.versions import ROOT_VERSION, is_numbered, version_order
from crawler.render.diff import as_markdown, headline
from crawler.scheduled.status import SiteStatus, VersionStatus, prometheus_text
from crawler.store.cache import Cache
from crawler.workspace.baseline_file import read_baseline
from crawler.workspace.catalog import Catalog
from crawler.workspace.config import SiteConfig, read_config
from crawler.workspace.rules_file import read_rules


async def sync(
    config: str | Path,
    *,
    cache_dir: str | Path | None = None,
    metrics_file: str | Path | None = None,
    site: str | None = None,
) -> list[SiteStatus]:
    """Run the job once. A site that fails is reported in its status, and stops no other.

    `site` keeps the run to the site of that name.
    """
    settings = read_config(Path(config))
    sites = [settings.site_named(site)] if site else settings.sites
    rules = {
        each.name: _read_rules(each, f"{config}, site {n}")
        for n, each in enumerate(settings.sites, 1)
    }
    statuses = []
    with Cache(cache_dir or settings.cache_dir, writable=True) as cache:
        for each in sites:
            job = _SiteSync(each, *rules[each.name], cache, settings.output_dir / each.name)
            statuses.append(await job.run())
    if metrics := metrics_file or settings.metrics_file:
        try:
            write_atomically(Path(metrics), prometheus_text(statuses, time.time()).encode())
        except CrawlError as error:  # What the run did must still be reported.
            last = statuses[-1]
            last.error = f"{last.error or ''} {error}".strip()
            last.status = "partial" if last.status == "ok" else last.status
    return statuses


def _read_rules(config: SiteConfig, place: str) -> tuple[list[Rule], set[Accepted]]:
    try:
        return (
            read_rules(config.rules_file) if config.rules_file else [],
            read_baseline(config.baseline_file) if config.baseline_file else set(),
        )
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error


class _SiteSync:
    def __init__(
        self,
        config: SiteConfig,
        rules: list[Rule],
        baseline: set[Accepted],
        cache: Cache,
        output_dir: Path,
    ) -> None:
        self._config = config
        self._rules, self._baseline = rules, baseline
        self._cache = cache
        self._site = config.site
        self._cached = cache.published_versions(config.site.url)
        self._output_dir = output_dir
        self._status = SiteStatus(name=config.name, site=config.site.url)
        self._newest: tuple[Graph, VersionStatus] | None = None

    async def run(self) -> SiteStatus:
        config, status = self._config, self._status
        wanted = sorted(config.versions or self._cached, key=version_order)
        try:
            asked, credentials = config.versions or ["all"], config.credentials()
            async with open_site(
                config.site, asked, config.options, credentials, self._cache.published_versions
            ) as opened:
                self._site, status.site = opened.site, opened.site.url
                self._cached = self._cache.published_versions(opened.site.url)
                try:
                    if config.versions is None:
                        wanted = await self._discover(opened)
                    for name in wanted:
                        status.versions.append(await self._sync_version(opened, name))
                finally:
                    status.requests = opened.traffic[0]
        except CrawlError as error:
            status.error = str(error)
            done = {version.name for version in status.versions}
            status.versions += [
                VersionStatus(name=n, status="failed") for n in wanted if n not in done
            ]

        self._check_newest()
        for version in status.versions:
            manifest = self._cache.published(self._site.url, version.name)
            version.last_success = manifest.succeeded_at if manifest else None
        live = [version for version in status.versions if version.status != "gone"]
        if all(version.status == "failed" for version in live):
            status.status = "failed"
        elif status.error or any(v.error or not v.succeeded for v in live):
            status.status = "partial"
        return status

    async def _discover(self, opened: OpenSite) -> list[str]:
        discovery = await opened.discover(self._cached, self._config.pattern)
        names = [version.name for version in discovery.versions]
        if discovery.failures:
            first = discovery.failures[0]
            self._status.error = (
                f"Versions may be missing: cannot check {first.resource} ({first.cause})."
            )
        unchecked = {failure.resource for failure in discovery.failures}
        for name in self._cached:
            if name not in names:
                state = VersionStatus(name=name, status="failed" if name in unchecked else "gone")
                self._status.versions.append(state)
                if state.status == "gone" and not self._path(name, "gone").exists():
                    state.changes = "the site no longer has it, but the cache keeps it"
                    write_atomically(self._path(name, "gone"), b"")  # So that it is said once.
        return names

    async def _sync_version(self, opened: OpenSite, name: str) -> VersionStatus:
        try:
            result = await crawl_version(opened, self._cache, name)
        except HostError:
            raise
        except SiteError as error:
            return VersionStatus(name=name, status="failed", error=str(error))
        graph = result.graph
        status = VersionStatus(
            name=name,
            status="unchanged" if graph.complete else "partial",
            project_number=graph.versions[0].project_number,
            files=len(graph.files),
            includes=len(graph.proven_includes),
            failures=result.details.failures,
            notes=result.details.notes,
        )
        self._write_outputs(result, status)
        self._keep_if_newest(graph, status)
        return status

    def _keep_if_newest(self, graph: Graph, status: VersionStatus) -> None:
        if self._newest is None or in_version_order([self._newest[0], graph])[-1] is graph:
            self._newest = graph, status

    def _check_newest(self) -> None:
        """Older releases are left alone: nobody can mend them any more."""
        if self._rules and self._newest:
            graph, status = self._newest
            rank = version_order(status.name, status.project_number)
            failed = (
                version.name for version in self._status.versions if version.status == "failed"
            )
            if any(version_order(name) > rank for name in failed):
                return
            try:
                status.check = check(graph, self._rules, self._baseline)
            except CrawlError as error:
                status.error = str(error)

    def _path(self, version: str, extension: str) -> Path:
        return self._output_dir / f"{'root' if version == ROOT_VERSION else version}.{extension}"

    def _write_outputs(self, result: VersionResult, status: VersionStatus) -> None:
        graph = result.graph
        path = self._path(result.name, "json")
        status.output = str(path)
        before = None
        with suppress(OSError, ParseError):
            self._path(result.name, "gone").unlink(missing_ok=True)
            before = Graph.from_json(path.read_bytes())
        had_good_graph = before is not None and before.complete
        if graph == before or (had_good_graph and not graph.complete):
            return
        if graph.complete:
            status.status = "changed" if had_good_graph else "new"
            base = before if had_good_graph else self._release_before(result.name)
            # The diff goes first: if we die in between, the next run still sees a change.
            if base is not None and len(base.versions) == 1:
                self._write_diff(base, graph, status)
        write_atomically(path, graph.to_json())

    def _write_diff(self, base: Graph, graph: Graph, status: VersionStatus) -> None:
        changes = diff(base, graph)
        old, new = base.versions[0], graph.versions[0]
        since = old.name if old.name != new.name else old.project_number
        is_same = old.name == new.name and old.project_number == new.project_number
        status.changes = headline(changes) + (f" since {since}" if since and not is_same else "")
        if changes.has_changes or not is_same:
            path = self._path(new.name, "diff.md")
            write_atomically(path, as_markdown(changes).encode())
            status.diff = str(path)

    def _release_before(self, name: str) -> Graph | None:
        catalog = Catalog(self._cache, self._site)
        earlier = [
            manifest
            for manifest in catalog.manifests
            if manifest.state != "pending"
            and is_numbered(manifest.version)
            and version_order(manifest.version) < version_order(name)
        ]
        with suppress(CrawlError):
            return (
                CachedSite(self._cache, catalog).graph(earlier[-1].version)
                if earlier and is_numbered(name)
                else None
            )
        return None
