"""The JSON of an answer that is a list of rows."""

from collections.abc import Sequence

from crawler.analysis.graph.doubts import Doubt, unsettled_files
from crawler.analysis.graph.index import Index
from crawler.cli.console import say_json
from crawler.model.graph import Graph


def say_rows(
    graph: Graph,
    rows: Sequence[object],
    doubts: Sequence[Doubt] | None = None,
    *,
    is_bound: bool = False,
    **more: object,
) -> None:
    """`doubts` are those that bear on the rows; by default, all that the graph has.

    `is_bound` says that some figure is only a bound, whatever the doubts.
    """
    doubts = Index(graph).doubts_in() if doubts is None else doubts
    certainty = {
        "exact": not (doubts or is_bound),
        "unsettled": unsettled_files(doubts),
        "doubts": doubts,
    }
    say_json({"version": graph.versions[0].name, **more, "rows": rows, **certainty})
