"""What the page knows of the changes between two versions: the outline that `diff` prints."""

from collections import defaultdict
from itertools import count
from typing import Any

from crawler.analysis.compare.diff import Diff
from crawler.render.diff import headline
from crawler.render.outline import outline as outline_of


def changes_data(changes: Diff) -> dict[str, Any]:
    """A line is its level, its template and its names, each by its position in `texts`."""
    number: defaultdict[str, int] = defaultdict(count().__next__)
    outline = [
        {
            "code": section.code,
            "title": section.title,
            "breaksUsers": section.group == "breaks",
            "lines": [
                (0, number[entry.line.template], *(number[", ".join(n)] for n in entry.line.names))
                for entry in section.entries
            ],
        }
        for section in outline_of(changes).sections
    ]
    return {
        "old": changes.old,
        "new": changes.new,
        "headline": headline(changes),
        "warnings": changes.warnings,
        "externalsCompared": changes.externals_added is not None,
        "namesCompared": changes.breaks.names_compared,
        "hasDoubts": changes.has_doubts,
        "sections": outline,
        "texts": list(number),
    }
