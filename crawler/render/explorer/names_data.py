"""What the page knows of one version's names: the rows that `where` gives."""

from typing import Any

from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.symbols.where import all_declarations
from crawler.cpp.spellings import Spellings
from crawler.model.names import Names


def names_data(index: Index, names: Names) -> dict[str, Any]:
    real_line = index.graph.versions[0].real_line
    return {
        "places": {
            name: [
                (index.number[path], real_line(d.line), d.kind, d.forward, d.condition)
                for path, d in rows
            ]
            for name, rows in all_declarations(names).items()
        },
        "includeAs": _spellings(index, names),
        "listingsRead": len(names.files),
    }


def _spellings(index: Index, names: Names) -> dict[int, str]:
    """How users include each public header that does not warn them off."""
    spellings = Spellings(index.paths)
    return {
        index.number[path]: spelled
        for path in sorted(public_headers(index.graph))
        if not (names.of(path).refuses_alone or names.of(path).deprecation)
        and not (spelled := spellings.spelling_of(path)).startswith("/")
    }
