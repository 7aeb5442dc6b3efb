"""A diff as titled lists, from which text, Markdown and web pages are all made."""

from crawler.analysis.compare.diff import Comparison, Diff
from crawler.analysis.compare.result import CodeDiff
from crawler.analysis.compare.warnings import build_warnings
from crawler.render.outline.parts import (
    GROUPS,
    VERDICTS,
    Entry,
    Line,
    Outline,
    ReleaseVerdict,
    Section,
    verdict_of,
)
from crawler.render.outline.sections import sections
from crawler.text import counted

__all__ = [
    "GROUPS",
    "VERDICTS",
    "Entry",
    "Line",
    "Outline",
    "ReleaseVerdict",
    "Section",
    "outline",
    "outlines_by_folder",
]

_IN_HEADLINE = 3


def outline(changes: Diff) -> Outline:
    """All that is said about a diff. Lists are whole; whoever shows them may shorten them."""
    found = tuple(sections(changes))
    compared = {
        "declarations": changes.breaks.names_compared,
        "external headers": changes.externals_added is not None,
    }
    not_compared = tuple(what for what, was_compared in compared.items() if not was_compared)
    verdict = verdict_of(
        breaks=any(section.group == "breaks" for section in found),
        doubts=changes.has_doubts,
        not_compared=bool(not_compared),
    )
    notes = tuple(build_warnings(changes)) if found or changes.inline_namespaces_gone else ()
    return Outline(_headline(found, changes.code), verdict, notes, not_compared, found)


def outlines_by_folder(comparison: Comparison) -> dict[str, Outline]:
    """What `diff --under` shows for each folder, and as "" for the whole library."""
    diffs = comparison.by_folder()
    distinct = {id(changes): changes for changes in diffs.values()}
    outlines = {key: outline(changes) for key, changes in distinct.items()}
    return {folder: outlines[id(changes)] for folder, changes in diffs.items()}


def _headline(found: tuple[Section, ...], code: tuple[CodeDiff, ...] | None) -> str:
    """The first headings with their own counts, so that it cannot disagree with the lists."""
    breaks, others, doubts = ([s.summary for s in found if s.group == group] for group in GROUPS)
    if code and not breaks:
        others.insert(0, f"code changed in {counted(len(code), 'public header')}")
    if not (parts := breaks or others or doubts):
        return "no changes to files or includes" + ("" if code is None else ", nor to public code")
    room = _IN_HEADLINE + 1 if breaks else _IN_HEADLINE - bool(doubts)
    words = ", ".join(parts[:room]) + (", and more" if parts[room:] else "")
    if doubts and not breaks:
        return f"{words}; some changes cannot be told" if others else f"no certain change: {words}"
    return words
