"""The exact include graph of a C or C++ library, read from its published Doxygen site.

The names in `__all__` are the public API; the modules behind them may change.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crawler.analysis.baseline import read_baseline as read_baseline
    from crawler.analysis.check import check as check
    from crawler.analysis.costs import top as top
    from crawler.analysis.cycles import cycles as cycles
    from crawler.analysis.diff import diff as diff
    from crawler.analysis.diff import history as history
    from crawler.analysis.export import export as export
    from crawler.analysis.externals import externals as externals
    from crawler.analysis.queries import deps as deps
    from crawler.analysis.queries import rdeps as rdeps
    from crawler.analysis.queries import why as why
    from crawler.analysis.rules import read_rules as read_rules
    from crawler.errors import CacheError as CacheError
    from crawler.errors import CrawlError as CrawlError
    from crawler.errors import NotCachedError as NotCachedError
    from crawler.errors import ParseError as ParseError
    from crawler.errors import SiteError as SiteError
    from crawler.errors import UsageError as UsageError
    from crawler.graph import Graph as Graph
    from crawler.jobs.catalog import load as load
    from crawler.jobs.crawl import crawl as crawl
    from crawler.jobs.crawl import find_versions as find_versions
    from crawler.jobs.loose import parse_maps as parse_maps
    from crawler.jobs.results import CrawlResult as CrawlResult
    from crawler.jobs.sync import sync as sync
    from crawler.net.credentials import Credentials as Credentials
    from crawler.options import Options as Options
    from crawler.report.render import render_report as render_report

# Loaded on first use, so that a command pays only for what it needs.
_MODULES = {
    "analysis.baseline": "read_baseline",
    "analysis.check": "check",
    "analysis.costs": "top",
    "analysis.cycles": "cycles",
    "analysis.diff": "diff history",
    "analysis.export": "export",
    "analysis.externals": "externals",
    "analysis.queries": "deps rdeps why",
    "analysis.rules": "read_rules",
    "errors": "CacheError CrawlError NotCachedError ParseError SiteError UsageError",
    "graph": "Graph",
    "jobs.catalog": "load",
    "jobs.crawl": "crawl find_versions",
    "jobs.loose": "parse_maps",
    "jobs.results": "CrawlResult",
    "jobs.sync": "sync",
    "net.credentials": "Credentials",
    "options": "Options",
    "report.render": "render_report",
}
_HOME = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME)

    def __getattr__(name: str) -> object:
        if name not in _HOME:
            raise AttributeError(f"module 'crawler' has no attribute {name!r}")
        return getattr(import_module(f"crawler.{_HOME[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
