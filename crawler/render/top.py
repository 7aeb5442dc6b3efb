"""The tables of `top`, and what they count."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.costs.top import IncludeCost, Table, Top
from crawler.model.paths import is_source_file
from crawler.render.cost_notes import (
    EXTERNALS_NOT_MEASURED,
    LOWER_BOUND,
    REMEDIES,
    UNUSED_HINT,
    how_to_get_listings,
)
from crawler.text import counted, some_of

_NOTHING = "saves nothing"


class CostTable(NamedTuple):
    """Ready to be printed."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def cost_table(costs: Top, table: Table, *, by_net: bool, piped: bool, full: bool) -> CostTable:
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
                    (r.sources * (r.lines or 0), _known(r.lines), r.sources, r.file)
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
                [(r.total_lines, _known(r.lines), r.reaches, r.file) for r in costs.files],
            )
        case "includes", _:
            return _include_table(costs, by_net, piped, full)
        case _:
            return CostTable(
                f"External headers, by how many of {sources} reach them",
                ("Sources", "Direct includers", "Header"),
                [(row.sources, row.includers, f"<{row.name}>") for row in costs.externals],
            )


def _include_table(costs: Top, by_net: bool, piped: bool, full: bool) -> CostTable:
    """The net has a column where it differs. In a pipe that comes last, so that no other moves."""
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
        columns["To cut it" if by_net else "Uses"] = [_uses(row, by_net, full) for row in rows]
    if by_net or (has_names and net != gross):
        nets: dict[str, Sequence[object]] = {
            f"Net {unit}": net if piped else [n if n > 0 else f"{_NOTHING} ({n:,})" for n in net],
            "To add": [row.additions for row in rows],
        }
        columns = columns | nets if piped and not by_net else nets | columns
        if piped and any(n <= 0 for n in net):
            columns["Note"] = ["" if n > 0 else _NOTHING for n in net]
    title = (
        f"Includes that can be cut, by the {unit} saved after other files add theirs"
        if by_net
        else f"Includes, by the {unit} that cutting one would save, summed over all sources"
    )
    return CostTable(title, [*columns], [*zip(*columns.values(), strict=True)])


def _uses(row: IncludeCost, by_net: bool, full: bool) -> str:
    if row.uses is None:
        return "(cannot tell)"
    names = some_of(row.uses, len(row.uses) if full else 2)
    if by_net:
        return f"{REMEDIES[row.needs]} {names}".strip()
    return f"{names} ({REMEDIES[row.needs]})" if names else "(unused)"


def _known(lines: int | None) -> int | str:
    return "?" if lines is None else lines


def how_to_read(costs: Top) -> Iterator[str]:
    yield (
        f"The unit is {costs.unit}, counted once for each source that reads them. "
        f"{EXTERNALS_NOT_MEASURED}"
    )
    if any(row.additions is None for row in costs.includes):
        yield "A cut may save less once other files add what they need; --net ranks by that."
    elif costs.includes:
        yield f"`crawl cut` lists the includes to add, which are a lower bound. {LOWER_BOUND}"
    if any(row.unused for row in costs.includes):
        yield UNUSED_HINT


def what_was_counted(costs: Top, files: int, command: str) -> list[str]:
    """A note, if some lengths are unknown. `command` reads every listing."""
    if not costs.unmeasured:
        return []
    headers = [path for path in costs.unmeasured if not is_source_file(path)]
    sources = len(costs.unmeasured) - len(headers)
    missing = some_of(headers) + (f" and {counted(sources, 'source file')}" if sources else "")
    rest = f"; {missing} count as 0" if headers else ": every header, but not every source"
    return [
        f"lines are counted for the {files - len(costs.unmeasured):,} of {files:,} files whose "
        f"listings were read{rest}. {how_to_get_listings(command)}"
    ]
