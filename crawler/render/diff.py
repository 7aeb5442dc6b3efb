"""A diff for people to read, as text or Markdown."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.analysis.compare.result import Diff
from crawler.render.markdown import COMMENT_LIMIT, code, fenced, prose
from crawler.render.outline import NOT_COMPARED, Entry, Outline, Section, outline
from crawler.text import counted, printable, some_of


class _Room(NamedTuple):
    """How much of each section is shown. None is all of it."""

    breaking_entries: int | None
    other_entries: int | None
    details: int | None
    """Lines below an entry."""
    names: int | None


_ALL = _Room(None, None, None, None)
_BRIEF = _Room(20, 8, 3, 4)
_EVER_LESS = (
    _ALL,
    *(_Room(n, n // 2, 4, 6) for n in (800, 400, 200, 100, 50)),
    _BRIEF,
    _Room(10, 3, 2, 2),
    _Room(3, 0, 0, 1),
    _Room(0, 0, 0, 1),
)
_LONGEST_NOTE = 500
_MOST_NOTES = 10
_ROOM_FOR_OMISSIONS = 200
_SHORTENED = "Some entries and details are left out; -v gives everything."
_CUT_TO_FIT = "Lists were cut to fit a GitHub comment. The text and JSON of crawl diff have all."


def as_text(changes: Diff, *, full: bool = False) -> str:
    """What may break users, and the rest in brief. `full` gives everything."""
    old, new = changes.titles or (changes.old, changes.new)
    said, room = outline(changes), _ALL if full else _BRIEF
    lines = [f"{old} -> {new}: {said.headline}", *(f"warning: {note}" for note in said.notes)]
    for section in said.sections:
        lines += ["", f"{section.title} ({section.count:,})"]
        lines += ["  " * (depth + 1) + text for depth, text in _shown(section, room, str)]
    remarks = [*_dating(changes)]
    if _is_cut(said, room):
        remarks.append(_SHORTENED)
    return "\n".join([*lines, "", *remarks] if remarks else lines) + "\n"


def code_as_text(changes: Diff) -> str:
    """Never shortened or folded, as it was asked for and may be piped to a viewer of diffs."""
    return "".join(
        [f"{_code_title(changes)}\n", *(f"\n{each.diff}" for each in changes.code or ())]
    )


def _code_title(changes: Diff) -> str:
    unread = f", and {len(changes.code_unread):,} not compared" if changes.code_unread else ""
    return f"Public headers whose code changed ({len(changes.code or ()):,}{unread})"


def as_markdown(changes: Diff, *, full: bool = False) -> str:
    """As `as_text`, with any changed code, but always short enough for a GitHub comment."""
    said = outline(changes)
    limit = COMMENT_LIMIT * 2 // 3 if changes.code else COMMENT_LIMIT - _ROOM_FOR_OMISSIONS
    for room in _EVER_LESS[0 if full else _EVER_LESS.index(_BRIEF) :]:
        remark = _SHORTENED if room is _BRIEF and not full else _CUT_TO_FIT
        text = _markdown(changes, said, room, [remark] if _is_cut(said, room) else [])
        if len(text.encode()) <= limit:
            break
    return text + _code_as_markdown(changes, COMMENT_LIMIT - len(text.encode()))


def _markdown(changes: Diff, said: Outline, room: _Room, remarks: list[str]) -> str:
    old, new = (code(each[:_LONGEST_NOTE]) for each in changes.titles or (changes.old, changes.new))
    lines = [f"# Includes: {old} to {new}", "", f"{said.headline.capitalize()}."]
    for note in said.notes[:_MOST_NOTES]:
        lines += ["", f"> {prose(note[:_LONGEST_NOTE])}"]
    for section in said.sections:
        lines += ["", f"## {section.title} ({section.count:,})", ""]
        lines += ["  " * depth + f"- {text}" for depth, text in _shown(section, room, code)]
    for remark in (
        *_dating(changes),
        *(NOT_COMPARED[what] for what in said.not_compared),
        *remarks,
    ):
        lines += ["", prose(remark)]
    return printable("\n".join(lines)) + "\n"


def _code_as_markdown(changes: Diff, room: int) -> str:
    if changes.code is None:
        return ""
    text, left_out = f"\n## {_code_title(changes)}\n", 0
    room -= _ROOM_FOR_OMISSIONS
    for each in changes.code:
        block = f"\n{fenced(each.diff, 'diff')}"
        if len(block.encode()) <= room:
            text, room = text + block, room - len(block.encode())
        else:
            left_out += 1
    rest = f"\nLeft out to fit a comment: {counted(left_out, 'header')}. The text form has all.\n"
    return text + (rest if left_out else "")


def _shown(section: Section, room: _Room, quote: Callable[[str], str]) -> Iterator[tuple[int, str]]:
    """A section's first entries as lines with their depth, saying where some are left out."""
    is_breaking = section.group == "breaks"
    shown = section.entries[: room.breaking_entries if is_breaking else room.other_entries]
    for entry in shown:
        since = f" (since {quote(entry.since)})" if entry.since else ""
        hint = f" (deprecated: {quote(entry.hint)})" if entry.hint else ""
        yield 0, entry.line.filled(quote, room.names) + since + hint
        if section.shows_details or room.details is None:
            yield from ((1, text) for text in _below(entry, room, quote))
    if rest := len(section.entries) - len(shown):
        unit = "" if section.count == len(section.entries) else " of these lines"
        yield 0, f"and {rest:,} more{unit}" if shown else "all left out"


def _below(entry: Entry, room: _Room, quote: Callable[[str], str]) -> Iterator[str]:
    details, fixes = entry.details[: room.details], entry.fix[: room.names]
    yield from (line.filled(quote, room.names) for line in details)
    if rest := len(entry.details) - len(details):
        yield f"and {counted(rest, 'more line')}"
    yield from (f"Fix: {quote(line)}" for line in fixes)
    if rest := len(entry.fix) - len(fixes):
        yield f"and {counted(rest, 'more include')}"


def _is_cut(said: Outline, room: _Room) -> bool:
    return room is not _ALL and any(
        list(_shown(section, room, str)) != list(_shown(section, _ALL, str))
        for section in said.sections
    )


def _dating(changes: Diff) -> Iterator[str]:
    if changes.releases:
        versions = some_of(changes.between)
        yield f"Each change names the first release that has it. Cached between: {versions}."
