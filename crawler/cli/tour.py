"""What `crawl demo` writes and shows of the sample library after crawling it."""

import asyncio
import json
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import crawler
from crawler.demo import VERSIONS, app_files, tool_source
from crawler.files import write_atomically
from crawler.text import counted
from crawler.upgrading.report import coverage_line, entries, summary
from crawler.workspace.cached import open_cached_site


class Tour:
    """The demo's sample answers and files. The files go into the cache's folder."""

    def __init__(self, url: str, cache: Path) -> None:
        self._url = url
        self._cache = cache
        home = cache.relative_to(Path.cwd()) if cache.is_relative_to(Path.cwd()) else cache
        self._app = home / "demo-app"
        self._tool = home / "demo-tool"
        self._tracker = cache / "demo-tracker"
        self._report = cache / "demo-report.html"
        with open_cached_site(VERSIONS, url, cache) as site:
            self._graphs = [site.graph(version) for version in VERSIONS]
            self._names = {version: site.names(version) for version in VERSIONS}

    def write(self) -> None:
        """Write the sample application, the report and the tracker, replacing an earlier demo's."""
        for name, content in app_files().items():
            write_atomically(self._app / name, content)
        page = crawler.render_report(self._graphs, names=self._names)
        write_atomically(self._report, page.encode())
        # Each demo has a port of its own, so the last one would stay in the tracker.
        shutil.rmtree(self._tracker, ignore_errors=True)
        crawler.publish(self._tracker, base_url=self._url, cache_dir=self._cache)

    def answers(self) -> Iterator[str]:
        old, new = VERSIONS
        graph, names = self._graphs[-1], self._names[new]
        yield from ("", "Why does the public writer.h reach a private header?")
        for chain in crawler.why(graph, "writer.h", "page_layout.h", limit=1).chains:
            yield "  " + " -> ".join(chain)
        yield from ("", "Which include costs most, of those that supply no name?")
        for row in crawler.top(graph, names=names, unit="lines", unused=True, limit=1).includes:
            saving = f"{counted(row.lines or 0, 'line')} over {counted(row.sources, 'source')}"
            yield f"  {row.source}:{row.line} -> {row.target}: {saving}"
        yield from ("", f"Will the upgrade from {old} to {new} break the application {self._app}?")
        result = asyncio.run(
            crawler.upgrade(
                old, new, self._app, base_url=self._url, cache_dir=self._cache, offline=True
            )
        )
        yield from _upgrade_lines(result)
        yield from self._ask_compiler()

    def _ask_compiler(self) -> Iterator[str]:
        """Let a compiler judge the second program. The demo goes on without one that works."""
        compiler = next(filter(shutil.which, ("c++", "g++", "clang++")), None)
        if compiler is None:
            yield from ("", "With GCC or Clang installed, this demo also finds a changed struct.")
            return
        arguments = [compiler, "-std=c++17", "-c", "folder.cpp"]
        database = [{"directory": ".", "file": "folder.cpp", "arguments": arguments}]
        write_atomically(self._tool / "folder.cpp", tool_source())
        write_atomically(self._tool / "compile_commands.json", json.dumps(database).encode())
        yield from ("", f"What does {compiler} find in {self._tool}?")
        try:
            job = crawler.upgrade(
                *VERSIONS,
                self._tool,
                base_url=self._url,
                cache_dir=self._cache,
                offline=True,
                compile=True,  # The database is our own.
            )
            yield from _upgrade_lines(asyncio.run(job))
        except crawler.CrawlError as error:
            yield f"  {error}"

    def next_steps(self, flags: Sequence[str]) -> Iterator[str]:
        yield from ("", "Try next:")
        commands: list[Sequence[str]] = [
            ("deps", "store.cpp", "--tree"),
            ("rdeps", "status.h", "--transitive"),
            ("top", "--unit", "lines"),
            ("diff", *VERSIONS),
            ("headers", VERSIONS[-1], "--output", str(self._app.with_name("demo-headers"))),
        ]
        if self._tool.exists():
            commands.append(("supports", str(self._tool), "--offline"))
        commands.append(("upgrade", *VERSIONS, str(self._app), "--fix"))
        for words in commands:
            yield f"  crawl {shlex.join([*words, *flags])}"
        yield ""

    def pages(self) -> tuple[str, str]:
        return f"Release tracker: {self._tracker / 'index.html'}", f"Report: {self._report}"


def _upgrade_lines(result: crawler.Upgrade) -> Iterator[str]:
    for entry in entries(result.findings):
        yield f"  {entry.place}: {entry.label}: {entry.message}"
        yield from (f"      {line}" for line in entry.details)
    yield from (f"  {summary(result)}", f"  {coverage_line(result)}")
