"""The remarks that `top`, `cut` and the explorer share."""

from collections.abc import Sequence

from crawler.analysis.graph.doubts import Doubt
from crawler.render.doubts import doubt_notes
from crawler.text import counted

UNUSED_HINT = (
    "Unused is a hint, so compile before you trust it: a listing does not show every use, and a "
    "public header may include another for the sake of its users."
)
EXTERNALS_NOT_MEASURED = "Standard and other external headers are not measured."
LOWER_BOUND = "More may have to be added: code can rely on a type that it never names."
REMEDIES = {
    "nothing": "delete it",
    "declaration": "forward-declare",
    "definition": "needs the definition",
    None: "cannot tell",
}
"""By what a file needs of its include: how to cut that."""


def doubts_in_brief(
    doubts: Sequence[Doubt], consequence: str, command: str = "", *, full: bool = False
) -> list[str]:
    """One line for all that the site leaves open. What a deeper crawl settles has its own."""
    sighted = {doubt for doubt in doubts if doubt.kind != "unread"}
    if full or len({doubt.kind for doubt in sighted}) < 2:
        return doubt_notes(doubts, consequence, command=command, full=full)
    places = counted(len(sighted), "place")
    unread = (doubt for doubt in doubts if doubt not in sighted)
    return [
        f"{consequence}: the site leaves includes open in {places}; -v lists them.",
        *doubt_notes(unread, consequence, command=command),
    ]


def how_to_get_listings(command: str) -> str:
    """`command` is the crawl that reads them. It is empty if that would find no more."""
    return f"Run: {command}" if command else "Doxygen writes all listings if SOURCE_BROWSER is on."
