"""What `crawl demo` shows of the sample library after crawling it."""

from collections.abc import Iterator
from pathlib import Path

import crawler
from crawler.demo import VERSIONS
from crawler.model.graph import Graph
from crawler.render.diff import headline
from crawler.text import counted, some_of


def answers(old: Graph, new: Graph) -> Iterator[str]:
    yield from ("", "Why does the public writer.h reach a private header?")
    for chain in crawler.why(new, "writer.h", "page_layout.h", limit=1).chains:
        yield "  " + " -> ".join(chain)
    yield from ("", "Which include costs most?")
    for row in crawler.top(new, limit=1).includes:
        saving = f"{counted(row.saves, 'file')} over {counted(row.sources, 'source')}"
        yield f"  {row.source} -> {row.target}: cutting it saves {saving}"
    yield from ("", "Are there cycles?")
    yield from ("  " + " -> ".join(cycle.example) for cycle in crawler.cycles(new))
    changes = crawler.diff(old, new, under="include")
    yield from ("", f"What could break a user who upgrades from {changes.old} to {changes.new}?")
    yield f"  In include/: {headline(changes)}."
    for effect in changes.no_longer_brings_in:
        headers = some_of([affected.header.rpartition("/")[2] for affected in effect.headers])
        yield "  {} no longer includes {},".format(*effect.include)
        yield f"    so these bring in less: {headers}"


def next_steps(flags: str, report: Path) -> Iterator[str]:
    yield from ("", "Try next:")
    old, new = VERSIONS
    for command in (
        "deps store.cpp --tree",
        "rdeps status.h --transitive",
        "top",
        f"diff {old} {new}",
    ):
        yield f"  crawl {command} {flags}".rstrip()
    yield from ("", f"Report: {report}")
