"""Words for the doubts about an answer: one short line for each kind."""

from collections.abc import Iterable, Sequence

from crawler.analysis.graph.doubts import Doubt, DoubtKind, describe
from crawler.text import counted, some_of

_ORDER: tuple[DoubtKind, ...] = ("unsettled", "unlisted", "ambiguous", "conditional", "unread")


def doubt_notes(
    doubts: Iterable[Doubt], consequence: str, *, command: str = "", full: bool = False
) -> list[str]:
    """Lines such as "there may be more: ...". `command` is the one that reads the externals."""
    by_kind: dict[DoubtKind, list[Doubt]] = {kind: [] for kind in _ORDER}
    for doubt in dict.fromkeys(doubts):
        by_kind[doubt.kind].append(doubt)
    return [
        f"{consequence}: {_summary(alike, command, full)}" for alike in by_kind.values() if alike
    ]


def _summary(doubts: Sequence[Doubt], command: str, full: bool) -> str:
    files = [doubt.file for doubt in doubts]
    limit = len(doubts) if full else 3
    match doubts[0].kind:
        case "unsettled":
            count = counted(len(files), "file")
            return f"the includes of {count} are unsettled ({some_of(files, limit)})."
        case "unread":
            whose = files[0] if len(files) == 1 else counted(len(files), "file")
            how = f"Run: {command}" if command else "Crawl with --pages all."
            return f"the external includes of {whose} were not read. {how}"
        case _:
            shown = doubts if full else doubts[:1]
            rest = len(doubts) - len(shown)
            more = f" ({rest:,} more like it; -v lists them)" if rest else ""
            return "; ".join(map(describe, shown)) + f"{more}."
