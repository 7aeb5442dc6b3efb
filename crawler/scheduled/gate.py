"""A site's rules, checked on each run against its newest version."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from crawler.analysis.rules.check import CheckResult, check
from crawler.analysis.rules.kinds import KeepsProviding, Rule
from crawler.analysis.rules.outcome import Accepted
from crawler.errors import NotCachedError, UsageError
from crawler.model.graph import Graph
from crawler.model.versions import is_release_name, version_order
from crawler.scheduled.status import VersionStatus
from crawler.workspace.cached import CachedSite
from crawler.workspace.config import SiteConfig
from crawler.workspace.rule_files import read_baseline, read_rules


@dataclass(frozen=True)
class Gate:
    """Rules, and the violations that are accepted."""

    rules: list[Rule]
    baseline: set[Accepted]


def read_gate(config: SiteConfig, place: str) -> Gate | None:
    """Read a site's rules and baseline, if it has any. `place` names the site in an error."""
    if config.rules_file is None:
        return None
    try:
        baseline = read_baseline(config.baseline_file) if config.baseline_file else set()
        return Gate(read_rules(config.rules_file), baseline)
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error


def check_newest(
    gate: Gate, versions: Sequence[VersionStatus], site: CachedSite, partial: Graph | None
) -> None:
    """Check the rules against the newest of `versions`, and put the result into its status.

    Older releases are left alone, as nobody can fix them any more. `partial` is the newest graph
    that this run got only in part. If the newest version failed or is partial, its last good graph
    is checked too, so that no outage clears a violation.
    """
    cached: list[str] = []
    with suppress(NotCachedError):
        cached = site.versions()

    def release_order(version: VersionStatus) -> tuple[object, ...]:
        number = site.manifest(version.name).project_number if version.name in cached else None
        return version_order(version.name, version.project_number or number)

    newest = max((v for v in versions if v.status != "gone"), key=release_order, default=None)
    if newest is None or newest.name not in cached:
        return
    graphs = [site.graph(newest.name)]
    if partial and partial.versions[0].name == newest.name:
        graphs.insert(0, partial)
    results = [_check(gate, graph, site) for graph in graphs]
    newest.check = max(results, key=lambda result: len(result.violations))


def _check(gate: Gate, graph: Graph, site: CachedSite) -> CheckResult:
    """Check one graph against the rules.

    `keeps-providing` compares it with the release before. The first release is compared with
    itself, and so has lost nothing.
    """
    if not any(isinstance(rule, KeepsProviding) for rule in gate.rules):
        return check(graph, gate.rules, gate.baseline)
    versions, name = site.versions(), graph.versions[0].name
    base = next(filter(is_release_name, reversed(versions[: versions.index(name)])), name)
    names = site.names(base), site.names(name)
    return check(graph, gate.rules, gate.baseline, against=site.graph(base), names=names)
