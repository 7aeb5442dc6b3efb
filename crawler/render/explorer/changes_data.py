"""What the page knows of two versions: the outline that `diff --under` prints, for each folder."""

from typing import Any

from crawler.analysis.compare.diff import Comparison
from crawler.render.outline import outlines_by_folder


def changes_data(comparison: Comparison) -> dict[str, Any]:
    values = _SharedValues()
    outlines = outlines_by_folder(comparison)
    folders = {folder: values.position(outline) for folder, outline in outlines.items()}
    return {"folders": folders, "values": values.table}


class _SharedValues:
    """Stores equal values once, since a folder repeats the entries of the folders below it.

    In `table`, a tuple is a list of positions, and a named tuple an object of positions.
    """

    def __init__(self) -> None:
        self.table: list[object] = []
        self._positions: dict[tuple[type, object], int] = {}

    def position(self, value: object) -> int:
        key = type(value), value
        if (position := self._positions.get(key)) is None:
            if isinstance(value, tuple):
                parts = [*map(self.position, value)]
                fields = getattr(value, "_fields", None)
                value = dict(zip(fields, parts, strict=True)) if fields else parts
            position = self._positions[key] = len(self.table)
            self.table.append(value)
        return position
