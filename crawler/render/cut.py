"""A cut in words."""

from collections.abc import Iterator, Sequence

from crawler.analysis.costs.cut import Cut
from crawler.text import counted, some_of

UNUSED_HINT = (
    "Unused is a hint, so compile before you trust it: a listing does not show every use, and a "
    "public header may include another for the sake of its users."
)
_SHOWN = 10


def as_text(cut: Cut, *, full: bool = False) -> list[str]:
    limit = None if full else _SHOWN
    place = f"{cut.source}:{cut.line}" if cut.line else cut.source
    lines = [f"{place} includes {cut.target}", "", saving(cut)]
    if cut.sources:
        lines.append(f"  {some_of(cut.sources, len(cut.sources) if full else 3)}")
    lines += ["", *_uses(cut, limit)]
    if cut.must_add is not None:
        lines += ["", *_additions(cut, limit)]
    return lines


def saving(cut: Cut) -> str:
    if not cut.sources:
        return f"Cutting it saves nothing: no source reaches {cut.target} through it alone."
    helps = f"Cutting it helps {counted(len(cut.sources), 'source')}"
    return (
        f"{helps}, and saves {_amount(cut.saves, cut.lines)} over all."
        if cut.saves
        else f"{helps}."
    )


def cut_notes(cut: Cut, command: str = "") -> list[str]:
    """What the answer leaves out, besides its `doubts`. `command` reads the listings."""
    how = f"Run: {command}" if command else "Crawl with --listings all."
    if cut.must_add is None:
        return [f"lines, names and the includes to add need listings, and none was read. {how}"]
    notes = []
    if cut.opaque:
        notes.append(
            f"more may have to be added: not all names of {some_of(cut.opaque)} are known."
        )
    if cut.unmeasured:
        notes.append(f"no lines are counted for {some_of(cut.unmeasured)}, of unknown length.")
    if cut.unchecked:
        notes.append(
            f"{counted(len(cut.unchecked), 'file')} may also have to add an include, but no "
            f"listing was read ({some_of(cut.unchecked)}). {how}"
        )
    return notes


def _uses(cut: Cut, limit: int | None) -> Iterator[str]:
    if cut.uses is None:
        yield f"The site does not show whether {cut.source} uses anything from it."
        return
    if not cut.uses:
        yield f"{cut.source} uses no name from it."
        return
    yield f"{cut.source} uses {counted(len(cut.uses), 'name')} from it:"
    for name in cut.uses[:limit]:
        yield f"  {name}" + " (a forward declaration might do)" * (name in cut.forward_declarable)
    yield from _rest(cut.uses, limit)
    if cut.uses != cut.forward_declarable:
        yield "Before the include can go, that code must move or get its names elsewhere."


def _additions(cut: Cut, limit: int | None) -> Iterator[str]:
    if not cut.must_add:
        yield (
            "No file that was read must add an include."
            if cut.unchecked
            else "No file must add an include."
        )
        return
    files = len({each.file for each in cut.must_add})
    yield f"{counted(files, 'file')} relied on it:"
    for each in sorted(cut.must_add, key=lambda each: not each.certain)[:limit]:
        verb = "must add" if each.certain else "may need"
        names = some_of(each.names, 3 if limit else len(each.names))
        yield f"  {each.file} {verb} {each.include}, for {names}"
    yield from _rest(cut.must_add, limit)
    if cut.saves and cut.net_saves is not None:
        yield f"With those added, it saves {_amount(cut.net_saves, cut.net_lines)}."


def _amount(files: int, lines: int | None) -> str:
    return counted(files, "file") + ("" if lines is None else f" and {counted(lines, 'line')}")


def _rest(items: Sequence[object], limit: int | None) -> Iterator[str]:
    if rest := len(items) - len(items[:limit]):
        yield f"  and {rest:,} more; -v lists them"
