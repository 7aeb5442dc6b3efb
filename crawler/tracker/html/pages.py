"""The tracker's pages. Each is one file that loads nothing and runs no script."""

from collections.abc import Collection, Sequence

from crawler.analysis.compare.diff import Diff
from crawler.render.outline import outline
from crawler.tracker.html.charts import header_charts, size_charts, third_party_usage
from crawler.tracker.html.records import Changes, Checked, LibraryRecord
from crawler.tracker.html.summaries import brief_line
from crawler.tracker.html.templating import render

_NAMES_PER_GROUP = 40


def index_page(checked: Sequence[Checked]) -> str:
    by_title = sorted(checked, key=lambda each: each.library.title.casefold())
    usage = third_party_usage([each.library for each in by_title])
    return render("index.html", checked=by_title, usage=usage)


def library_page(library: LibraryRecord, gone: Collection[str]) -> str:
    """It says nothing of the last check, so that an idle run leaves it as it is."""
    sizes, headers = size_charts(library), header_charts(library)
    return render("library.html", library=library, gone=gone, sizes=sizes, headers=headers)


def changes_page(
    library: LibraryRecord, title: str, found: Diff, brief: Changes, explorer: str | None
) -> str:
    return render(
        "changes.html",
        library=library,
        title=title,
        changes=brief,
        notes=found.warnings,
        sections=[
            (each, [(brief_line(e.line), [*map(brief_line, e.details)]) for e in each.entries])
            for each in outline(found).sections
        ],
        explorer=explorer,
    )
