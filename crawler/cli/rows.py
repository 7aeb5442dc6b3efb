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
    """Print `rows` as JSON, with the version, the keys in `more`, and how certain they are.

    `doubts` are the doubts that bear on the rows; by default, all of the graph's. `is_bound` says
    that some figure is only a bound, so that the answer is not exact even without doubts.
    """
    doubts = Index(graph).doubts_in() if doubts is None else doubts
    certainty = {
        "exact": not (doubts or is_bound),
        "unsettled": unsettled_files(doubts),
        "doubts": doubts,
    }
    say_json({"version": graph.versions[0].name, **more, "rows": rows, **certainty})
