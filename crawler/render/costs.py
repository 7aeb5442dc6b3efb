"""Words the answers of `top` and `cut`: first the tables, then one cut, then their shared notes.

A `command` is the crawl that would read what is missing. `full` is -v, which shortens no list.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.costs.cut import Cut
from crawler.analysis.costs.top import IncludeCost, Table, Top
from crawler.analysis.graph.doubts import Doubt
from crawler.model.paths import is_source_file
from crawler.render.doubts import doubt_notes
from crawler.text import counted, some_of

UNUSED_HINT = (
    "Unused is a hint, so compile before you trust it: a listing does not show every use, and a "
    "public header may include another for the sake of its users."
)
REMEDIES = {
    "nothing": "delete it",
    "declaration": "forward-declare",
    "definition": "needs the definition",
    None: "cannot tell",
}
"""How to cut an include, keyed by what the including file needs from it."""
_EXTERNALS_NOT_MEASURED = "Standard and other external headers are not measured."
_LOWER_BOUND = "More may have to be added: code can rely on a type that it never names."
_SAVES_NOTHING = "saves nothing"
_ITEMS_SHOWN = 10


class CostTable(NamedTuple):
    """One ranking of `top`, ready to be printed."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def cost_table(costs: Top, table: Table, *, by_net: bool, piped: bool, full: bool) -> CostTable:
    """Return one ranking of `costs`. `by_net` is --net, and `piped` keeps the cells parseable."""
    sources = f"the {counted(costs.sources, 'source file')}"
    match table, costs.unit:
        case "headers", "files":
            return CostTable(
                f"Headers, by how many of {sources} reach them",
                ("Sources", "Direct includers", "Header"),
                [(row.sources, row.includers, row.file) for row in costs.headers],
            )
        case "headers", _:
            return CostTable(
                f"Headers, by their own lines times how many of {sources} reach them",
                ("Lines in all", "Own lines", "Sources", "Header"),
                [
                    (r.sources * (r.lines or 0), _length_cell(r.lines), r.sources, r.file)
                    for r in costs.headers
                ],
            )
        case "files", "files":
            return CostTable(
                "Files, by how many files they pull in",
                ("Files", "Direct includes", "File"),
                [(row.reaches, row.includes, row.file) for row in costs.files],
            )
        case "files", _:
            return CostTable(
                "Files, by their lines with all that they pull in",
                ("Lines in all", "Own lines", "Files", "File"),
                [(r.total_lines, _length_cell(r.lines), r.reaches, r.file) for r in costs.files],
            )
        case "includes", _:
            return _include_table(costs, by_net, piped, full)
        case _:
            return CostTable(
                f"External headers, by how many of {sources} reach them",
                ("Sources", "Direct includers", "Header"),
                [(row.sources, row.includers, f"<{row.name}>") for row in costs.externals],
            )


def top_legend(costs: Top) -> Iterator[str]:
    """Yield the legend that follows the tables of `top`."""
    yield (
        f"The unit is {costs.unit}, counted once for each source that reads them. "
        f"{_EXTERNALS_NOT_MEASURED}"
    )
    if any(row.additions is None for row in costs.includes):
        yield "A cut may save less once other files add what they need; --net ranks by that."
    elif costs.includes:
        yield f"`crawl cut` lists the includes to add, which are a lower bound. {_LOWER_BOUND}"
    if any(row.unused for row in costs.includes):
        yield UNUSED_HINT


def unmeasured_notes(costs: Top, files: int, command: str) -> list[str]:
    """Return a note if some files are of unknown length. `files` is how many the graph has."""
    if not costs.unmeasured:
        return []
    headers = [path for path in costs.unmeasured if not is_source_file(path)]
    sources = len(costs.unmeasured) - len(headers)
    missing = some_of(headers)
    if sources:
        missing += f" and {counted(sources, 'source file')}"
    rest = f"; {missing} count as 0" if headers else ": every header, but not every source"
    return [
        f"lines are counted for the {files - len(costs.unmeasured):,} of {files:,} files whose "
        f"listings were read{rest}. {how_to_get_listings(command)}"
    ]


def _include_table(costs: Top, by_net: bool, piped: bool, full: bool) -> CostTable:
    """Return the ranking of includes. The net saving gets columns if it is wanted or differs."""
    rows, unit = costs.includes, costs.unit
    gross = [(row.lines or 0) if unit == "lines" else row.saves for row in rows]
    net = [(row.net_lines if unit == "lines" else row.net_saves) or 0 for row in rows]
    has_names = any(row.additions is not None for row in rows)
    columns: dict[str, Sequence[object]] = {
        f"{unit.capitalize()} saved": gross,
        "Sources": [row.sources for row in rows],
        "In": [f"{r.source}:{r.line}" if has_names and r.line else r.source for r in rows],
        "Include": [row.target for row in rows],
    }
    if has_names:
        columns["To cut it" if by_net else "Uses"] = [_uses_cell(row, by_net, full) for row in rows]
    if by_net or (has_names and net != gross):
        net_cells = net if piped else [n if n > 0 else f"{_SAVES_NOTHING} ({n:,})" for n in net]
        extra = {f"Net {unit}": net_cells, "To add": [row.additions for row in rows]}
        # In a pipe, columns that were not asked for come last, so that no other column moves.
        columns = {**columns, **extra} if piped and not by_net else {**extra, **columns}
        if piped and any(n <= 0 for n in net):
            columns["Note"] = ["" if n > 0 else _SAVES_NOTHING for n in net]
    title = (
        f"Includes that can be cut, by the {unit} saved after other files add theirs"
        if by_net
        else f"Includes, by the {unit} that cutting one would save, summed over all sources"
    )
    return CostTable(title, [*columns], [*zip(*columns.values(), strict=True)])


def _uses_cell(row: IncludeCost, by_net: bool, full: bool) -> str:
    if row.uses is None:
        return "(cannot tell)"
    names = some_of(row.uses, len(row.uses) if full else 2)
    if by_net:
        return f"{REMEDIES[row.needs]} {names}".strip()
    return f"{names} ({REMEDIES[row.needs]})" if names else "(unused)"


def _length_cell(lines: int | None) -> int | str:
    return "?" if lines is None else lines


def as_text(cut: Cut, *, full: bool = False) -> list[str]:
    """Return the lines that `crawl cut` prints."""
    limit = None if full else _ITEMS_SHOWN
    place = f"{cut.source}:{cut.line}" if cut.line else cut.source
    lines = [f"{place} includes {cut.target}", "", headline(cut)]
    if cut.sources:
        lines += [explanation(cut), f"  {some_of(cut.sources, len(cut.sources) if full else 3)}"]
    lines += ["", *_lines_on_uses(cut, limit)]
    if cut.must_add is not None:
        lines += ["", *_lines_on_additions(cut, limit)]
    return lines


def headline(cut: Cut) -> str:
    """Say in one sentence what a cut saves: the net saving if it is known, else the gross."""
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
    """Say how a cut's saving comes about, in a sentence that introduces the sources helped."""
    sources = len(cut.sources)
    if not cut.saves:
        return f"{counted(sources, 'source')} would lose it, or what it includes:"
    files = round(cut.saves / sources)
    per_source = ""
    if sources > 1:
        per_source = " each" if files * sources == cut.saves else " each on average"
    lines = "" if cut.lines is None else f", {counted(cut.lines, 'line')} in all"
    start = "Before additions, " if cut.must_add and cut.net_saves != cut.saves else ""
    return (
        f"{_EXTERNALS_NOT_MEASURED} {start}{counted(sources, 'source')} would read "
        f"{counted(files, 'file')} fewer{per_source}{lines}:"
    )


def advice(cut: Cut) -> str:
    """Say whether a forward declaration can replace an include whose names are in use."""
    if cut.needs == "declaration":
        return "Replace the include with a forward declaration of each."
    if cut.needs == "definition":
        return "It needs a definition, so the include cannot go unless that code moves."
    return "Whether a forward declaration would do cannot be told."


def cut_notes(cut: Cut, command: str, *, full: bool = False) -> Iterator[str]:
    """Yield notes on what is unknown about a cut, apart from its `doubts`."""
    remedy = how_to_get_listings(command)

    def some(paths: Sequence[str]) -> str:
        return some_of(paths, len(paths) if full else 3)

    if cut.must_add is None:
        yield f"names and the includes to add need listings, and none was read. {remedy}"
        return
    if cut.opaque:
        yield f"more may have to be added: not all names of {some(cut.opaque)} are known."
    if cut.unmeasured:
        yield f"no lines are counted for {some(cut.unmeasured)}, of unknown length."
    if cut.unchecked:
        yield (
            f"{counted(len(cut.unchecked), 'file')} may also have to add an include, but no "
            f"listing was read ({some(cut.unchecked)}). {remedy}"
        )


def _lines_on_uses(cut: Cut, limit: int | None) -> Iterator[str]:
    if cut.uses is None:
        yield f"The site does not show whether {cut.source} uses anything from it."
        return
    if not cut.uses:
        yield f"{cut.source} uses no name from it, so delete the include."
        return
    yield f"{cut.source} uses {counted(len(cut.uses), 'name')} from it:"
    for name in cut.uses[:limit]:
        remark = " (only by pointer or reference)" if name in cut.forward_declarable else ""
        yield f"  {name}{remark}"
    yield from _omission_line(cut.uses, limit)
    yield advice(cut)


def _lines_on_additions(cut: Cut, limit: int | None) -> Iterator[str]:
    if not cut.must_add:
        yield f"No file is known to need another include. {_LOWER_BOUND}"
        return
    files = len({addition.file for addition in cut.must_add})
    yield f"At least {counted(files, 'file')} relied on it:"
    for addition in sorted(cut.must_add, key=lambda addition: not addition.certain)[:limit]:
        verb = "must add" if addition.certain else "may need"
        names = some_of(addition.names, 3 if limit else len(addition.names))
        yield f"  {addition.file} {verb} {addition.include}, for {names}"
    yield from _omission_line(cut.must_add, limit)
    yield _LOWER_BOUND


def _omission_line(items: Sequence[object], limit: int | None) -> Iterator[str]:
    if limit is not None and len(items) > limit:
        yield f"  and {len(items) - limit:,} more; -v lists them"


def doubts_in_brief(
    doubts: Sequence[Doubt], consequence: str, command: str = "", *, full: bool = False
) -> list[str]:
    """Like `doubt_notes`, but join into one note the kinds that no deeper crawl can settle."""
    lasting = {doubt for doubt in doubts if doubt.kind != "unread"}
    if full or len({doubt.kind for doubt in lasting}) < 2:
        return doubt_notes(doubts, consequence, command=command, full=full)
    places = counted(len(lasting), "place")
    unread = (doubt for doubt in doubts if doubt not in lasting)
    return [
        f"{consequence}: the site leaves includes open in {places}; -v lists them.",
        *doubt_notes(unread, consequence, command=command),
    ]


def how_to_get_listings(command: str) -> str:
    """Say how to get more listings. `command` is empty if another crawl would find none."""
    return f"Run: {command}" if command else "Doxygen writes all listings if SOURCE_BROWSER is on."
