"""Words the doubts about an answer as notes, one for each kind of doubt."""

from collections.abc import Iterable, Sequence

from crawler.analysis.graph.doubts import Doubt, DoubtKind, describe
from crawler.text import counted, some_of

_ORDER: tuple[DoubtKind, ...] = ("unsettled", "unlisted", "ambiguous", "conditional", "unread")


def doubt_notes(
    doubts: Iterable[Doubt], consequence: str, *, command: str = "", full: bool = False
) -> list[str]:
    """Return a note for each kind of doubt, led by a `consequence` such as "there may be more".

    `command` is the crawl that would read the external includes. `full` names every doubt.
    """
    by_kind: dict[DoubtKind, list[Doubt]] = {kind: [] for kind in _ORDER}
    for doubt in dict.fromkeys(doubts):
        by_kind[doubt.kind].append(doubt)
    groups = filter(None, by_kind.values())
    return [f"{consequence}: {_summarise_kind(group, command, full)}" for group in groups]


def _summarise_kind(doubts: Sequence[Doubt], command: str, full: bool) -> str:
    files = [doubt.file for doubt in doubts]
    if doubts[0].kind == "unsettled":
        named = some_of(files, len(files) if full else 3)
        return f"the includes of {counted(len(files), 'file')} are unsettled ({named})."
    if doubts[0].kind == "unread":
        subject = files[0] if len(files) == 1 else counted(len(files), "file")
        remedy = f"Run: {command}" if command else "Crawl with --pages all."
        return f"the external includes of {subject} were not read. {remedy}"
    if len(doubts) > 1 and not full:
        return f"{describe(doubts[0])} ({len(doubts) - 1:,} more like it; -v lists them)."
    return "; ".join(map(describe, doubts)) + "."
