"""`crawl demo`: the main job, on a bundled sample site."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import crawler
from crawler.cli.console import say, say_aside, verbosity
from crawler.cli.fetch import present
from crawler.cli.running import run
from crawler.demo import VERSIONS, serve_demo_site
from crawler.errors import UsageError
from crawler.files import write_atomically
from crawler.model.graph import Graph
from crawler.render.diff import headline
from crawler.store.cache import Cache
from crawler.store.location import cache_folder
from crawler.text import counted, some_of
from crawler.workspace.demo_address import is_demo_site


def demo(arguments: Namespace) -> int:
    if arguments.base_url:
        raise UsageError("The demo serves its own site. Drop --base-url, or drop `demo`.")
    os.environ["no_proxy"] = "*"
    with Cache(arguments.cache_dir, writable=True) as cache:
        cache.delete([manifest for manifest in cache.manifests() if is_demo_site(manifest.site)])
        is_alone = not cache.manifests()
    with serve_demo_site() as url:
        options = crawler.Options(pages="all")  # So that there are external headers to ask about.
        result = run(crawler.crawl(VERSIONS, base_url=url, cache_dir=cache.folder, options=options))
    code = present(result, arguments, offline=False)

    old, new = (version.graph for version in result.versions)
    report = cache.folder / "demo-report.html"
    write_atomically(report, crawler.render_report([old, new]).encode())
    flags = [] if is_alone else ["--base-url", url]
    flags += [] if cache.folder == cache_folder() else ["--cache-dir", str(cache.folder)]
    if arguments.json or arguments.output == "-":
        say_aside(f"Report: {report}")
    elif verbosity() >= 0:
        say(*_answers(old, new), *_next_steps(shlex.join(flags), report))
    return code


def _answers(old: Graph, new: Graph) -> Iterator[str]:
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


def _next_steps(flags: str, report: Path) -> Iterator[str]:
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
