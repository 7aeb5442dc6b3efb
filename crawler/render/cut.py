"""A cut in words."""

from collections.abc import Iterator, Sequence

from crawler.analysis.costs.cut import Cut
from crawler.render.cost_notes import EXTERNALS_NOT_MEASURED, LOWER_BOUND, how_to_get_listings
from crawler.text import counted, some_of

_SHOWN = 10


def as_text(cut: Cut, *, full: bool = False) -> list[str]:
    limit = None if full else _SHOWN
    place = f"{cut.source}:{cut.line}" if cut.line else cut.source
    lines = [f"{place} includes {cut.target}", "", headline(cut)]
    if cut.sources:
        lines += [explanation(cut), f"  {some_of(cut.sources, len(cut.sources) if full else 3)}"]
    lines += ["", *_uses(cut, limit)]
    if cut.must_add is not None:
        lines += ["", *_additions(cut, limit)]
    return lines


def headline(cut: Cut) -> str:
    """The net saving where it is known, in one sentence."""
    if not cut.sources:
        return f"Cutting it saves nothing: no source reaches {cut.target} through it alone."
    if not cut.saves:
        return f"Not measured: only the library's own files count, and {cut.target} is not one."
    in_lines = cut.lines is not None
    gross, net = (cut.lines, cut.net_lines) if in_lines else (cut.saves, cut.net_saves)
    unit = "line" if in_lines else "file read"
    if net is None or net == gross:
        return f"Cutting it saves at most {counted(gross or 0, unit)}, summed over all sources."
    after = f"after the {counted(len(cut.must_add or ()), 'include')} to add"
    if net <= 0:
        return f"Cutting it saves nothing: {after}, the net is {counted(net, unit)}."
    return f"Cutting it saves about {counted(net, unit)} {after}, summed over all sources."


def explanation(cut: Cut) -> str:
    """How the saving comes about, for a cut that helps some source. Their list follows it."""
    sources = len(cut.sources)
    if not cut.saves:
        return f"{counted(sources, 'source')} would lose it, or what it includes:"
    files = round(cut.saves / sources)
    each = "" if sources == 1 else " each" if files * sources == cut.saves else " each on average"
    lines = "" if cut.lines is None else f", {counted(cut.lines, 'line')} in all"
    start = "Before additions, " if cut.must_add and cut.net_saves != cut.saves else ""
    return (
        f"{EXTERNALS_NOT_MEASURED} {start}{counted(sources, 'source')} would read "
        f"{counted(files, 'file')} fewer{each}{lines}:"
    )


def cut_notes(cut: Cut, command: str, *, full: bool = False) -> Iterator[str]:
    """What the answer leaves out, besides its `doubts`. `command` reads the listings."""
    how = how_to_get_listings(command)

    def some(paths: Sequence[str]) -> str:
        return some_of(paths, len(paths) if full else 3)

    if cut.must_add is None:
        yield f"names and the includes to add need listings, and none was read. {how}"
        return
    if cut.opaque:
        yield f"more may have to be added: not all names of {some(cut.opaque)} are known."
    if cut.unmeasured:
        yield f"no lines are counted for {some(cut.unmeasured)}, of unknown length."
    if cut.unchecked:
        yield (
            f"{counted(len(cut.unchecked), 'file')} may also have to add an include, but no "
            f"listing was read ({some(cut.unchecked)}). {how}"
        )


def _uses(cut: Cut, limit: int | None) -> Iterator[str]:
    if cut.uses is None:
        yield f"The site does not show whether {cut.source} uses anything from it."
        return
    if not cut.uses:
        yield f"{cut.source} uses no name from it, so delete the include."
        return
    yield f"{cut.source} uses {counted(len(cut.uses), 'name')} from it:"
    for name in cut.uses[:limit]:
        yield f"  {name}" + " (only by pointer or reference)" * (name in cut.forward_declarable)
    yield from _rest(cut.uses, limit)
    yield advice(cut)


def advice(cut: Cut) -> str:
    """For an include of which its file uses some names."""
    if cut.needs == "declaration":
        return "Replace the include with a forward declaration of each."
    if cut.needs == "definition":
        return "It needs a definition, so the include cannot go unless that code moves."
    return "Whether a forward declaration would do cannot be told."


def _additions(cut: Cut, limit: int | None) -> Iterator[str]:
    if not cut.must_add:
        yield f"No file is known to need another include. {LOWER_BOUND}"
        return
    files = len({each.file for each in cut.must_add})
    yield f"At least {counted(files, 'file')} relied on it:"
    for each in sorted(cut.must_add, key=lambda each: not each.certain)[:limit]:
        verb = "must add" if each.certain else "may need"
        names = some_of(each.names, 3 if limit else len(each.names))
        yield f"  {each.file} {verb} {each.include}, for {names}"
    yield from _rest(cut.must_add, limit)
    yield LOWER_BOUND


def _rest(items: Sequence[object], limit: int | None) -> Iterator[str]:
    if rest := len(items) - len(items[:limit]):
        yield f"  and {rest:,} more; -v lists them"
