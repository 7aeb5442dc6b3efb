"""The JSON of an answer that is a list of rows."""

from collections.abc import Sequence

from crawler.analysis.index import Index
from crawler.cli.console import say_json
from crawler.model.graph import Graph


def say_rows(graph: Graph, rows: Sequence[object], **more: object) -> None:
    unsettled = Index(graph).unsettled_files()
    version = graph.versions[0].name
    say_json(
        {"version": version, **more, "rows": rows, "exact": not unsettled, "unsettled": unsettled}
    )
