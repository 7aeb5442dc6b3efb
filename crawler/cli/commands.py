"""Every command: its flags, its help, and the function that runs it."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import NamedTuple

from crawler.cli.flags import add_fetching, add_network, add_version, positive
from crawler.release import VERSION

_FILE = "any unambiguous ending of its path"


def add_crawl_flags(parser: ArgumentParser) -> None:
    add_version(parser, "a folder under the base URL; repeat it to aggregate several")
    parser.add_argument("--offline", action="store_true", help="rebuild from the cache alone")
    add_fetching(parser)
    parser.add_argument("--output", metavar="FILE", help="write the graph JSON (- for stdout)")
    parser.add_argument("-V", action="version", version=f"doxycrawl {VERSION}")
    add_network(parser)


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="also write the graph JSON")


def _versions(parser: ArgumentParser) -> None:
    parser.add_argument("--pattern", help="also try these names; takes {yy} {yyyy} {mm} {m}")
    add_network(parser)


def _sync(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", required=True, metavar="FILE", help="sites and versions, in TOML"
    )
    parser.add_argument("--metrics-file", metavar="FILE", help="write a Prometheus textfile")


def _parse(parser: ArgumentParser) -> None:
    parser.add_argument("maps", nargs="+", metavar="FILE", help="a *_incl.map, or a folder of them")
    parser.add_argument("--output", metavar="FILE", help="write the graph JSON (- for stdout)")


def _related(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_FILE)
    parser.add_argument("--transitive", action="store_true", help="follow chains of any length")
    parser.add_argument("--depth", type=positive, metavar="N", help="follow chains up to N long")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--tree", action="store_true", help="draw the chains; implies --transitive")
    shape.add_argument("--by-dir", action="store_true", help="count the files by folder")
    add_version(parser)


def _why(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FROM", help=_FILE)
    parser.add_argument("target", metavar="TO", help=_FILE)
    parser.add_argument(
        "--limit", type=positive, default=5, metavar="N", help="chains (default: 5)"
    )
    add_version(parser)


def _top(parser: ArgumentParser) -> None:
    parser.add_argument("--by", choices=("headers", "files", "includes"), help="one table only")
    parser.add_argument(
        "--limit", type=positive, default=10, metavar="N", help="rows (default: 10)"
    )
    add_version(parser)


def _cycles(parser: ArgumentParser) -> None:
    parser.add_argument("--dirs", action="store_true", help="between folders")
    parser.add_argument("--depth", type=positive, metavar="N", help="folders cut to N levels")
    add_version(parser)


def _externals(parser: ArgumentParser) -> None:
    parser.add_argument("--under", metavar="DIR", help="only those included from this folder")
    parser.add_argument("--new-since", metavar="V", help="only those that this version lacks")
    add_version(parser)


def _diff(parser: ArgumentParser) -> None:
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), help="a cached version, or a graph's .json")
    parser.add_argument("--under", metavar="DIR", help="only the files of this folder")
    parser.add_argument("--exit-code", action="store_true", help="exit with 4 if anything changed")
    parser.add_argument("--format", choices=("text", "json", "markdown"), default="text")


def _history(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_FILE)
    add_version(parser, "repeatable (default: all cached)")


def _check(parser: ArgumentParser) -> None:
    parser.add_argument("--rules", required=True, metavar="FILE", help="the rules, in TOML")
    parser.add_argument("--baseline", metavar="FILE", help="violations that are accepted")
    parser.add_argument(
        "--update-baseline", action="store_true", help="accept all of today's violations"
    )
    add_version(parser)


def _export(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        help="json, csv, dot, graphml, mermaid or svg (default: by --output's extension)",
    )
    parser.add_argument("--output", metavar="FILE", default="-", help="default: standard output")
    parser.add_argument("--collapse", type=positive, metavar="N", help="fold to folders N deep")
    parser.add_argument("--focus", metavar="FILE", help="keep this file's neighbourhood")
    parser.add_argument("--depth", type=positive, default=1, metavar="N", help="its radius")
    add_version(parser, "repeatable (default: the newest cached)")


def _report(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FILE", default="report.html", help="default: %(default)s"
    )
    add_version(parser, "repeatable, to compare versions (default: the newest cached)")


def _cache_select(parser: ArgumentParser) -> None:
    add_version(parser, "repeatable (default: all)")


def _cache_prune(parser: ArgumentParser) -> None:
    add_version(parser, "remove this version; repeatable")
    parser.add_argument("--keep", type=positive, metavar="N", help="keep each site's newest N")
    parser.add_argument(
        "--older-than", type=positive, metavar="DAYS", help="remove what no crawl has seen since"
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")


def _cache_export(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="a new or empty folder")
    parser.add_argument("--output", metavar="DIR", help="the same as DIR")
    add_version(parser)


class Command(NamedTuple):
    handler: str
    """`module.function` in this package. The module is loaded only when the command runs."""
    configure: Callable[[ArgumentParser], None]
    summary: str
    example: str


COMMANDS = {
    "demo": Command("demo.demo", _demo, "crawl a bundled sample site, with no network", ""),
    "versions": Command(
        "fetch.versions",
        _versions,
        "list the versions that a site publishes",
        "--pattern '{yy}.{mm}'",
    ),
    "sync": Command(
        "sync.sync", _sync, "the scheduled job: keep several sites up to date", "--config sync.toml"
    ),
    "parse": Command(
        "fetch.parse",
        _parse,
        "the graph of loose .map files",
        "maps/*_incl.map --output graph.json",
    ),
    "deps": Command("query.deps", _related, "what a file includes", "Layer.hpp --tree --depth 2"),
    "rdeps": Command(
        "query.rdeps", _related, "what includes a file", "armnn/Types.hpp --transitive --by-dir"
    ),
    "why": Command(
        "query.why", _why, "the shortest chains from one file to another", "Layer.cpp Half.hpp"
    ),
    "top": Command(
        "overview.top", _top, "the most reached headers and the costliest includes", "--by includes"
    ),
    "cycles": Command(
        "overview.cycles", _cycles, "include cycles between files or folders", "--dirs"
    ),
    "externals": Command(
        "overview.externals",
        _externals,
        "headers from outside the library",
        "--under include --new-since 23.11",
    ),
    "diff": Command(
        "compare.diff", _diff, "what changed between two versions", "23.11 24.02 --under include"
    ),
    "history": Command(
        "compare.history", _history, "a file's includes over all cached versions", "armnn/Types.hpp"
    ),
    "check": Command(
        "check.check", _check, "hold the graph to layering rules", "--rules rules.toml"
    ),
    "export": Command(
        "export.export",
        _export,
        "the graph as JSON, CSV, DOT, GraphML, Mermaid or SVG",
        "--collapse 2 --output folders.svg",
    ),
    "report": Command(
        "export.report",
        _report,
        "one offline HTML page to explore the graph",
        "--version 23.11 --version 24.02",
    ),
    "cache list": Command("cache.list_versions", _cache_select, "what is cached", ""),
    "cache verify": Command(
        "cache.verify", _cache_select, "check every cached body's checksum", ""
    ),
    "cache prune": Command(
        "cache.prune", _cache_prune, "remove versions and free space", "--keep 3 --dry-run"
    ),
    "cache export": Command(
        "cache.export",
        _cache_export,
        "a version's files as a folder that can be crawled",
        "--version 24.02 --output site",
    ),
}
