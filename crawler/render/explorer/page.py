"""Joins the explorer's template, styles, scripts and data into one HTML file."""

import base64
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from string import Template

import msgspec

from crawler.aggregate.merge import in_version_order
from crawler.analysis.compare.diff import Comparison
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.render.explorer.data import Pair, changes_part, compared_pairs, version_part
from crawler.render.outline import GROUPS, NOT_COMPARED, VERDICTS

_STYLES = ("base", "file", "matrix", "changes")
# The scripts share one scope, and are joined in this order: what all views use, the views, and
# `app`, which starts the page.
_SHARED_SCRIPTS = ("dom", "text", "model", "questions", "navigation", "doubts")
_SCRIPTS = (*_SHARED_SCRIPTS, "overview", "cut", "matrix", "search", "file", "changes", "app")
_UNCOMPRESSED_BYTES = 1_000_000
"""Once the parts add up to this size, the remaining ones are compressed."""


def render_report(
    graphs: Graph | Iterable[Graph], *, names: Mapping[str, Names | None] | None = None
) -> str:
    """Return the explorer as one HTML page that loads nothing else. Give a graph for each version.

    `names` maps a version to the names that its listings declare and use. With them the page
    finds a name, ranks cuts by their net saving, and tells which names a release takes away.
    """
    ordered = in_version_order([graphs] if isinstance(graphs, Graph) else graphs)
    if not ordered:
        raise UsageError("A report needs a graph. Give one for each version.")
    graph_of = {graph.versions[0].name: graph for graph in ordered}
    names_of = (names or {}).get
    versions = {name: version_part(graph, names_of(name)) for name, graph in graph_of.items()}
    changes = {
        (old, new): changes_part(
            Comparison(graph_of[old], graph_of[new], names=(names_of(old), names_of(new)))
        )
        for old, new in compared_pairs(versions)
    }
    return assemble(versions, changes)


def assemble(
    versions: Mapping[str, bytes],
    changes: Mapping[Pair, bytes],
    *,
    title: str | None = None,
    home: str | None = None,
    release_pages: Mapping[Pair, str] | None = None,
) -> str:
    """Return the explorer's page, given each `version_part`, oldest first, and each `changes_part`.

    `title` is the project's name, for a site that gives none. `home` is a relative link to a page
    about the project. `release_pages` maps a pair of versions to a page with its changed code.
    """
    contents = {
        "versions": list(versions),
        "pairs": [(*pair, (release_pages or {}).get(pair)) for pair in changes],
        "title": title,
        "home": home,
        "groups": GROUPS,
        "verdicts": VERDICTS,
        "notCompared": NOT_COMPARED,
    }
    parts = {"contents": msgspec.json.encode(contents)}
    # The newest version comes first, so that the opening view is the last to need decompressing.
    parts |= reversed([(f"version-{n}", part) for n, part in enumerate(versions.values())])
    parts |= {f"changes-{n}": part for n, part in enumerate(changes.values())}
    script = "\n".join(_read_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_read_asset("page.html")).substitute(
        style="\n".join(_read_asset(f"{name}.css") for name in _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data="\n".join(_data_elements(parts)),
    )


def _data_elements(parts: Mapping[str, bytes]) -> Iterator[str]:
    size = 0
    for name, part in parts.items():
        size += len(part)
        if size <= _UNCOMPRESSED_BYTES:
            # Without a raw `<`, no name can end the element that holds the data.
            media_type, text = "application/json", part.decode().replace("<", "\\u003c")
        else:
            media_type, text = "application/zlib", base64.b64encode(zlib.compress(part)).decode()
        yield f'<script type="{media_type}" id="part-{name}">{text}</script>'


def _read_asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
