"""`crawl top`, `cycles` and `externals`."""

from argparse import Namespace
from collections.abc import Sequence

import crawler
from crawler.analysis.index import Index
from crawler.cli.cached import one_graph, open_catalog
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_aside,
    say_heading,
    say_json,
    say_table,
    say_unsettled,
)
from crawler.errors import NotCachedError
from crawler.model.graph import Graph
from crawler.model.versions import version_name
from crawler.text import counted, some_of


def _say_rows(graph: Graph, rows: Sequence[object], **more: object) -> None:
    unsettled = Index(graph).unsettled_files()
    version = graph.versions[0].name
    say_json(
        {"version": version, **more, "rows": rows, "exact": not unsettled, "unsettled": unsettled}
    )


def top(arguments: Namespace) -> int:
    graph = one_graph(arguments)
    costs = crawler.top(graph, limit=arguments.limit)
    kinds = [arguments.by] if arguments.by else ["headers", "files", "includes"]
    if arguments.json:
        rows = [row for kind in kinds for row in getattr(costs, kind)]
        _say_rows(graph, rows, unit="files", sources=costs.sources)
        return Exit.OK
    tables: dict[str, tuple[str, tuple[str, ...], list[tuple[object, ...]]]] = {
        "headers": (
            f"Headers, by how many of the {counted(costs.sources, 'source file')} reach them",
            ("Sources", "Direct includers", "Header"),
            [(row.sources, row.includers, row.file) for row in costs.headers],
        ),
        "files": (
            "Files, by how many files they pull in",
            ("Files", "Direct includes", "File"),
            [(row.reaches, row.includes, row.file) for row in costs.files],
        ),
        "includes": (
            "Includes, by the files that cutting one would save, summed over all sources",
            ("Files saved", "Sources", "In", "Include"),
            [(row.saves, row.sources, row.source, row.target) for row in costs.includes],
        ),
    }
    for kind in kinds:
        title, columns, table = tables[kind]
        if not on_terminal() and len(kinds) > 1:
            say(f"# {title}")
        say_table(columns, table, title)
        say_heading("")
    say_aside("The unit is files, not bytes or build time. External headers are not counted.")
    say_unsettled(Index(graph).unsettled_files(), "the counts may be off")
    return Exit.OK


def cycles(arguments: Namespace) -> int:
    graph = one_graph(arguments)
    dirs = arguments.dirs or bool(arguments.depth)
    found = crawler.cycles(graph, dirs=dirs, depth=arguments.depth)
    if arguments.json:
        _say_rows(graph, found)
        return Exit.OK
    noun = "folder" if dirs else "file"
    for cycle in found:
        say_heading(f"{counted(len(cycle.members), noun)} include each other. A shortest cycle:")
        say(("  " if on_terminal() else "") + " -> ".join(cycle.example))
        for source, target in cycle.includes if dirs else ():
            say_heading(f"    {source} includes {target}")
        if len(cycle.members) >= len(cycle.example):
            say_heading(f"  All of them: {some_of(cycle.members, 20)}")
        say_heading("")
    if not found:
        say_aside(f"No cycle between {noun}s.")
    say_unsettled(Index(graph).unsettled_files(), "there may be more")
    return Exit.OK


def externals(arguments: Namespace) -> int:
    graph = one_graph(arguments)
    with open_catalog(arguments) as catalog:
        since = arguments.new_since
        older = catalog.graph(catalog.find(version_name(since))) if since else None
        lacking = [g.versions[0].name for g in (older, graph) if g and g.externals is None]
        if lacking:
            commands = " && ".join(catalog.command(name, "--pages", "all") for name in lacking)
            raise NotCachedError(
                "Only the include lists on file pages name external headers, and not all of "
                f"those were read. Run: {commands}"
            )
    found = crawler.externals(graph, under=arguments.under, new_since=older)
    if arguments.json:
        _say_rows(graph, found)
        return Exit.OK
    rows = (
        ("standard" if row.standard else "other", len(row.includers), row.name)
        for row in sorted(found, key=lambda row: not row.standard)
    )
    say_table(("Kind", "Includers", "Header"), rows)
    say_unsettled(Index(graph).unsettled_files(), "there may be more")
    return Exit.OK
