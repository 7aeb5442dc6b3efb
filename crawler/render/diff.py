"""Lays out the outline of a diff as plain text or as Markdown."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.analysis.compare.result import Diff
from crawler.render.markdown import COMMENT_LIMIT, MOST_NOTES, NOTE_SIZE, code, code_block, prose
from crawler.render.outline import NOT_COMPARED, Entry, Outline, Section, outline
from crawler.text import counted, printable, some_of


class _Limits(NamedTuple):
    """The most entries per section, details per entry and names per list. None is no limit."""

    breaking_entries: int | None
    other_entries: int | None
    details: int | None
    names: int | None


_UNLIMITED = _Limits(None, None, None, None)
_BRIEF = _Limits(20, 8, 3, 4)
# Markdown tries ever tighter limits until it fits in a comment.
_LOOSER = (_UNLIMITED, *(_Limits(n, n // 2, 4, 6) for n in (800, 400, 200, 100, 50)))
_BRIEF_OR_TIGHTER = (_BRIEF, _Limits(10, 3, 2, 2), _Limits(3, 0, 0, 1), _Limits(0, 0, 0, 1))
_LONGEST_NOTE = 500
_SHORTENED = "Some entries and details are left out; -v gives everything."
_CUT_TO_FIT = "Lists were cut to fit a GitHub comment. The text and JSON of crawl diff have all."


def as_text(changes: Diff, *, full: bool = False) -> str:
    """Return what may break users, and the other changes in brief. `full` shortens no list."""
    old, new = changes.titles or (changes.old, changes.new)
    content, limits = outline(changes), _UNLIMITED if full else _BRIEF
    lines = [f"{old} -> {new}: {content.headline}", *(f"warning: {note}" for note in content.notes)]
    for section in content.sections:
        lines += ["", f"{section.title} ({section.count:,})"]
        lines += ["  " * (depth + 1) + text for depth, text in _section_lines(section, limits, str)]
    remarks = [*_remark_on_dates(changes)]
    if _omits_anything(content, limits):
        remarks.append(_SHORTENED)
    return "\n".join([*lines, "", *remarks] if remarks else lines) + "\n"


def code_as_text(changes: Diff) -> str:
    """Return the headers' changed code. It is never shortened, as a diff viewer may read it."""
    diffs = "".join(f"\n{header.diff}" for header in changes.code or ())
    return f"{_code_title(changes)}\n{diffs}"


def as_markdown(changes: Diff, *, full: bool = False) -> str:
    """Return the lists of `as_text` and any changed code, cut to fit in a GitHub comment."""
    content = outline(changes)
    room = COMMENT_LIMIT * 2 // 3 if changes.code else COMMENT_LIMIT - NOTE_SIZE
    attempts = (_LOOSER + _BRIEF_OR_TIGHTER) if full else _BRIEF_OR_TIGHTER
    for limits in attempts:
        text = _outline_as_markdown(changes, content, limits, full)
        if len(text.encode()) <= room:
            break
    return text + _code_as_markdown(changes, COMMENT_LIMIT - len(text.encode()))


def _outline_as_markdown(changes: Diff, content: Outline, limits: _Limits, full: bool) -> str:
    old, new = (code(name[:_LONGEST_NOTE]) for name in changes.titles or (changes.old, changes.new))
    lines = [f"# Includes: {old} to {new}", "", f"{content.headline.capitalize()}."]
    for note in content.notes[:MOST_NOTES]:
        lines += ["", f"> {prose(note[:_LONGEST_NOTE])}"]
    for section in content.sections:
        lines += ["", f"## {section.title} ({section.count:,})", ""]
        for depth, text in _section_lines(section, limits, code):
            lines.append("  " * depth + f"- {text}")
    remarks = [*_remark_on_dates(changes), *(NOT_COMPARED[what] for what in content.not_compared)]
    if _omits_anything(content, limits):
        remarks.append(_SHORTENED if limits is _BRIEF and not full else _CUT_TO_FIT)
    for remark in remarks:
        lines += ["", prose(remark)]
    return printable("\n".join(lines)) + "\n"


def _code_as_markdown(changes: Diff, room: int) -> str:
    """Return the changed code of as many headers as fit in `room` bytes."""
    if changes.code is None:
        return ""
    text, left_out = f"\n## {_code_title(changes)}\n", 0
    room -= NOTE_SIZE
    for header in changes.code:
        block = f"\n{code_block(header.diff, 'diff')}"
        if len(block.encode()) <= room:
            text, room = text + block, room - len(block.encode())
        else:
            left_out += 1
    note = f"\nLeft out to fit a comment: {counted(left_out, 'header')}. The text form has all.\n"
    return text + note if left_out else text


def _code_title(changes: Diff) -> str:
    unread = f", and {len(changes.code_unread):,} not compared" if changes.code_unread else ""
    return f"Public headers whose code changed ({len(changes.code or ()):,}{unread})"


def _section_lines(
    section: Section, limits: _Limits, quote: Callable[[str], str]
) -> Iterator[tuple[int, str]]:
    """Yield the depth and text of each line of a section. `quote` marks up the site's names."""
    is_breaking = section.group == "breaks"
    shown = section.entries[: limits.breaking_entries if is_breaking else limits.other_entries]
    for entry in shown:
        since = f" (since {quote(entry.since)})" if entry.since else ""
        hint = f" (deprecated: {quote(entry.hint)})" if entry.hint else ""
        yield 0, entry.line.filled(quote, limits.names) + since + hint
        if section.shows_details or limits.details is None:
            yield from ((1, text) for text in _detail_lines(entry, limits, quote))
    if omitted := len(section.entries) - len(shown):
        unit = "" if section.count == len(section.entries) else " of these lines"
        yield 0, f"and {omitted:,} more{unit}" if shown else "all left out"


def _detail_lines(entry: Entry, limits: _Limits, quote: Callable[[str], str]) -> Iterator[str]:
    details, fixes = entry.details[: limits.details], entry.fix[: limits.names]
    yield from (line.filled(quote, limits.names) for line in details)
    if omitted := len(entry.details) - len(details):
        yield f"and {counted(omitted, 'more line')}"
    yield from (f"Fix: {quote(line)}" for line in fixes)
    if omitted := len(entry.fix) - len(fixes):
        yield f"and {counted(omitted, 'more include')}"


def _omits_anything(content: Outline, limits: _Limits) -> bool:
    return limits is not _UNLIMITED and any(
        list(_section_lines(section, limits, str)) != list(_section_lines(section, _UNLIMITED, str))
        for section in content.sections
    )


def _remark_on_dates(changes: Diff) -> Iterator[str]:
    if changes.releases:
        versions = some_of(changes.between)
        yield f"Each change names the first release that has it. Cached between: {versions}."
