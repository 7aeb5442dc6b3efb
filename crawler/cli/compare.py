"""`crawl diff` and `history`."""

from argparse import Namespace
from pathlib import Path

import crawler
from crawler.cli.cached import open_catalog
from crawler.cli.console import Exit, on_terminal, say, say_json, verbosity
from crawler.errors import ParseError, UsageError
from crawler.files import read_file
from crawler.model.graph import Graph
from crawler.render.diff import as_markdown, as_text
from crawler.text import counted


def diff(arguments: Namespace) -> int:
    old, new = (_side(arguments, name) for name in (arguments.old, arguments.new))
    changes = crawler.diff(old, new, under=arguments.under)
    if arguments.json or arguments.format == "json":
        say_json(changes)
    else:
        render = as_markdown if arguments.format == "markdown" else as_text
        say(render(changes, full=verbosity() > 0).removesuffix("\n"))
    if not arguments.exit_code:
        return Exit.OK
    if changes.has_changes:
        return Exit.NO
    is_sure = (
        old.complete and new.complete and not (changes.unsettled or changes.undetermined_headers)
    )
    return Exit.OK if is_sure else Exit.PARTIAL


def _side(arguments: Namespace, name: str) -> Graph:
    if name.endswith(".json"):
        try:
            return Graph.from_json(read_file(Path(name)))
        except ParseError as error:
            raise UsageError(f"{name} is {error}. Give a file written by --output.") from error
    with open_catalog(arguments, [name]) as catalog:
        return catalog.graph(catalog.chosen()[0])


def history(arguments: Namespace) -> int:
    with open_catalog(arguments) as catalog:
        manifests = catalog.chosen() if arguments.version else catalog.published()
        found = crawler.history(map(catalog.graph, manifests), arguments.file)
    if arguments.json:
        say_json(found)
        return Exit.OK
    if on_terminal():
        say(found.file)
    for position, row in enumerate(found.rows):
        first = () if position else row.includes
        marks = {" ": first, "+": row.added, "-": row.removed, "?": row.undetermined}
        state = counted(len(row.includes), "include")
        state = {"known": state, "absent": "absent"}.get(row.status, f"{state} or more, unsettled")
        same = (
            ", no change" if position and row.status == "known" and not any(marks.values()) else ""
        )
        say(f"{row.version}: {state}{same}")
        say(*(f"  {mark} {path}" for mark, paths in marks.items() for path in paths))
    return Exit.OK
