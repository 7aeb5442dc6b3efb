"""The exact include graph of a C or C++ library, read from its published Doxygen site.

The names in `__all__` are the public API; the modules behind them may change.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crawler.analysis.compare.diff import diff as diff
    from crawler.analysis.compare.history import History as History
    from crawler.analysis.compare.history import history as history
    from crawler.analysis.compare.result import Diff as Diff
    from crawler.analysis.costs.cut import Cut as Cut
    from crawler.analysis.costs.cut import cut as cut
    from crawler.analysis.costs.top import Top as Top
    from crawler.analysis.costs.top import top as top
    from crawler.analysis.rules.check import CheckResult as CheckResult
    from crawler.analysis.rules.check import check as check
    from crawler.analysis.rules.kinds import Budget as Budget
    from crawler.analysis.rules.kinds import Forbidden as Forbidden
    from crawler.analysis.rules.kinds import KeepsProviding as KeepsProviding
    from crawler.analysis.rules.kinds import Layers as Layers
    from crawler.analysis.rules.kinds import NoCycles as NoCycles
    from crawler.analysis.rules.outcome import Accepted as Accepted
    from crawler.analysis.rules.outcome import Violation as Violation
    from crawler.analysis.structure.cycles import Cycle as Cycle
    from crawler.analysis.structure.cycles import cycles as cycles
    from crawler.analysis.structure.externals import ExternalHeader as ExternalHeader
    from crawler.analysis.structure.externals import externals as externals
    from crawler.analysis.structure.relations import Related as Related
    from crawler.analysis.structure.relations import Why as Why
    from crawler.analysis.structure.relations import deps as deps
    from crawler.analysis.structure.relations import rdeps as rdeps
    from crawler.analysis.structure.relations import why as why
    from crawler.analysis.symbols.where import Where as Where
    from crawler.analysis.symbols.where import where as where
    from crawler.crawling.crawl import crawl as crawl
    from crawler.crawling.crawl import find_versions as find_versions
    from crawler.crawling.loose import parse_maps as parse_maps
    from crawler.crawling.results import CrawlResult as CrawlResult
    from crawler.discovery.versions import Discovery as Discovery
    from crawler.errors import CacheError as CacheError
    from crawler.errors import CrawlError as CrawlError
    from crawler.errors import NotCachedError as NotCachedError
    from crawler.errors import ParseError as ParseError
    from crawler.errors import SiteError as SiteError
    from crawler.errors import StaleGraphWarning as StaleGraphWarning
    from crawler.errors import UsageError as UsageError
    from crawler.fetch.credentials import Credentials as Credentials
    from crawler.model.findings import Finding as Finding
    from crawler.model.graph import Graph as Graph
    from crawler.model.names import Names as Names
    from crawler.model.options import Options as Options
    from crawler.render.explorer.page import render_report as render_report
    from crawler.render.export import export as export
    from crawler.scheduled.job import sync as sync
    from crawler.scheduled.status import SiteStatus as SiteStatus
    from crawler.tracker.job import Published as Published
    from crawler.tracker.job import publish as publish
    from crawler.upgrading.headers import headers as headers
    from crawler.upgrading.job import upgrade as upgrade
    from crawler.upgrading.result import Headers as Headers
    from crawler.upgrading.result import Supports as Supports
    from crawler.upgrading.result import Upgrade as Upgrade
    from crawler.upgrading.supports import supports as supports
    from crawler.workspace.cached import load as load
    from crawler.workspace.cached import load_names as load_names
    from crawler.workspace.cached import load_texts as load_texts
    from crawler.workspace.rule_files import read_baseline as read_baseline
    from crawler.workspace.rule_files import read_rules as read_rules

# Loaded on first use, so that a command pays only for what it needs. A test holds the two alike.
_EXPORTS = {
    "analysis.compare.diff": ("diff",),
    "analysis.compare.result": ("Diff",),
    "analysis.compare.history": ("History", "history"),
    "analysis.costs.top": ("Top", "top"),
    "analysis.costs.cut": ("Cut", "cut"),
    "analysis.structure.cycles": ("Cycle", "cycles"),
    "analysis.structure.externals": ("ExternalHeader", "externals"),
    "model.findings": ("Finding",),
    "analysis.structure.relations": ("Related", "Why", "deps", "rdeps", "why"),
    "analysis.rules.check": ("CheckResult", "check"),
    "analysis.rules.kinds": ("Budget", "Forbidden", "KeepsProviding", "Layers", "NoCycles"),
    "analysis.rules.outcome": ("Accepted", "Violation"),
    "upgrading.result": ("Headers", "Supports", "Upgrade"),
    "analysis.symbols.where": ("Where", "where"),
    "workspace.cached": ("load", "load_names", "load_texts"),
    "crawling.crawl": ("crawl", "find_versions"),
    "crawling.loose": ("parse_maps",),
    "crawling.results": ("CrawlResult",),
    "upgrading.headers": ("headers",),
    "upgrading.job": ("upgrade",),
    "upgrading.supports": ("supports",),
    "discovery.versions": ("Discovery",),
    "errors": (
        "CacheError",
        "CrawlError",
        "NotCachedError",
        "ParseError",
        "SiteError",
        "StaleGraphWarning",
        "UsageError",
    ),
    "fetch.credentials": ("Credentials",),
    "model.graph": ("Graph",),
    "model.names": ("Names",),
    "model.options": ("Options",),
    "render.explorer.page": ("render_report",),
    "render.export": ("export",),
    "scheduled.job": ("sync",),
    "scheduled.status": ("SiteStatus",),
    "tracker.job": ("Published", "publish"),
    "workspace.rule_files": ("read_baseline", "read_rules"),
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME)

    def __getattr__(name: str) -> object:
        if name not in _HOME:
            raise AttributeError(f"module 'crawler' has no attribute {name!r}")
        return getattr(import_module(f"crawler.{_HOME[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
