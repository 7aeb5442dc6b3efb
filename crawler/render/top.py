"""The tables of `top`, and what they count."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.analysis.costs.top import IncludeCost, Table, Top
from crawler.model.paths import is_source_file
from crawler.text import counted, some_of


class CostTable(NamedTuple):
    """Ready to be printed."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def cost_table(costs: Top, table: Table, *, with_names: bool, full: bool) -> CostTable:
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
            return _include_table(costs, with_names, full)
        case _:
            return CostTable(
                f"External headers, by how many of {sources} reach them",
                ("Sources", "Direct includers", "Header"),
                [(row.sources, row.includers, f"<{row.name}>") for row in costs.externals],
            )


def _include_table(costs: Top, with_names: bool, full: bool) -> CostTable:
    title = f"Includes, by the {costs.unit} that cutting one would save, summed over all sources"
    columns = (f"{costs.unit.capitalize()} saved", "Sources", "In", "Include")
    if not with_names:
        rows = [(row.saves, row.sources, row.source, row.target) for row in costs.includes]
        return CostTable(title, columns, rows)
    return CostTable(
        title,
        (*columns, "Uses"),
        [
            (
                row.lines if costs.unit == "lines" else row.saves,
                row.sources,
                f"{row.source}:{row.line}" if row.line else row.source,
                row.target,
                _uses(row, full),
            )
            for row in costs.includes
        ],
    )


def _uses(row: IncludeCost, full: bool) -> str:
    if row.uses is None:
        return "(cannot tell)"
    return some_of(row.uses, len(row.uses) if full else 2) or "(unused)"


def _known(lines: int | None) -> int | str:
    return "?" if lines is None else lines


def what_was_counted(costs: Top, files: int, command: str) -> str | None:
    """Where some lengths are unknown. `command` reads every listing."""
    if not costs.unmeasured:
        return None
    headers = [path for path in costs.unmeasured if not is_source_file(path)]
    known = f"lines are counted for the {files - len(costs.unmeasured):,} of {files:,} files"
    if headers:
        missing = f"{some_of(headers)} and {len(costs.unmeasured) - len(headers):,} source files"
        missing = some_of(headers) if len(headers) == len(costs.unmeasured) else missing
        return f"{known} whose listings were read; {missing} count as 0. Run: {command}"
    return f"{known} whose listings were read: every header, but not every source. Run: {command}"
