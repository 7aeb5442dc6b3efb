"""`crawl export` and `report`."""

from argparse import Namespace
from pathlib import Path

import crawler
from crawler.aggregate.merge import merge
from crawler.cli.cached import open_catalog
from crawler.cli.console import Exit, say_aside, say_json, write_output
from crawler.text import byte_size

_EXTENSIONS = {"": "json", "gv": "dot", "mmd": "mermaid"}


def export(arguments: Namespace) -> int:
    with open_catalog(arguments) as catalog:
        graph = merge(map(catalog.graph, catalog.chosen()))
    extension = Path(arguments.output).suffix[1:].lower()
    content = crawler.export(
        graph,
        (arguments.format or _EXTENSIONS.get(extension, extension)).lower(),
        collapse=arguments.collapse,
        focus=arguments.focus,
        depth=arguments.depth,
    )
    return _deliver(content, arguments)


def report(arguments: Namespace) -> int:
    with open_catalog(arguments) as catalog:
        graphs = [catalog.graph(manifest) for manifest in catalog.chosen()]
    return _deliver(crawler.render_report(graphs).encode(), arguments)


def _deliver(content: bytes, arguments: Namespace) -> int:
    write_output(arguments.output, content)
    if arguments.output != "-" and arguments.json:
        say_json({"output": arguments.output, "bytes": len(content)})
    elif arguments.output != "-":
        say_aside(f"Wrote {arguments.output} ({byte_size(len(content))}).")
    return Exit.OK
