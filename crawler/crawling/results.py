"""What a crawl reports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from crawler.model.graph import Graph
from crawler.model.reasons import Failure
from crawler.store.rows import Derived

Progress = Callable[[str, int, int], None]
"""Called with a version's name, how many resources are done, and how many are known of."""


class BuildStats(msgspec.Struct, frozen=True):
    """How many maps, pages and listings one version's graph was built from, and what failed."""

    maps: int
    pages: int
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    listings: int = 0


@dataclass(frozen=True)
class VersionResult:
    """The crawl of one version."""

    graph: Graph
    details: BuildStats
    up_to_date: bool = False
    """The site was as the cache has it, so nothing but its file list was fetched."""
    checked_at: float | None = None
    """Unix time at which every resource was last asked for."""
    provisional: bool = False
    """The site may have been in mid-deploy, so the next crawl asks for everything again."""

    @classmethod
    def of_stored(cls, stored: Derived) -> "VersionResult":
        details = msgspec.json.decode(stored.details, type=BuildStats)
        return cls(Graph.from_json(stored.content), details)

    def as_stored(self) -> Derived:
        return Derived(self.graph.to_json(), msgspec.json.encode(self.details).decode())

    @property
    def name(self) -> str:
        return self.graph.versions[0].name

    def summary(self) -> dict[str, Any]:
        """Return this version's part of what `crawl --json` prints."""
        return {
            **msgspec.to_builtins(self.graph.versions[0]),
            **counts_of(self.graph),
            **msgspec.to_builtins(self.details),
            "without_listing": _count_without_listing([self]),
            "up_to_date": self.up_to_date,
            "checked_at": self.checked_at,
            "provisional": self.provisional,
        }


@dataclass(frozen=True)
class CrawlResult:
    """The result of `crawl()`: the graph, each version's details, and what the crawl cost."""

    graph: Graph
    """One graph of all the versions."""
    versions: tuple[VersionResult, ...]
    requests: int
    bytes: int
    seconds: float
    cache_dir: Path
    notes: tuple[str, ...] = ()
    """Why `all` or a range may have missed some of the site's versions."""

    def summary(self) -> dict[str, Any]:
        """Return what `crawl --json` prints."""
        includers = Counter(include.target for include in self.graph.proven_includes)
        most_included = sorted(includers.items(), key=lambda item: (-item[1], item[0]))[:5]
        return {
            "site": self.graph.site,
            "complete": self.graph.complete,
            "versions": [version.summary() for version in self.versions],
            **counts_of(self.graph),
            "unsettled": unsettled_of(self.graph),
            "without_listing": _count_without_listing(self.versions),
            "most_included": [{"file": path, "includers": n} for path, n in most_included],
            "requests": self.requests,
            "bytes": self.bytes,
            "seconds": round(self.seconds, 3),
            "cache_dir": str(self.cache_dir),
            "notes": list(self.notes),
        }


def _count_without_listing(versions: Iterable[VersionResult]) -> int:
    return len({f.path for version in versions for f in version.graph.files if f.lacks_listing})


def unsettled_of(graph: Graph) -> list[dict[str, Any]]:
    """Return the paths of a graph's unsettled files, grouped by reason, in the form of the JSON."""
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for file in graph.files:
        if file.reason:
            by_reason[file.reason].append(file.path)
    return [{"reason": reason, "files": by_reason[reason]} for reason in sorted(by_reason)]


def counts_of(graph: Graph) -> dict[str, int | None]:
    """Return a graph's counts of files, includes and external headers, by their JSON keys."""
    proven = len(graph.proven_includes)
    return {
        "files": len(graph.files),
        "includes": proven,
        "possible_includes": len(graph.includes) - proven,
        "externals": None if graph.externals is None else len(graph.externals),
    }
