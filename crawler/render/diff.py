"""A diff for people to read, as text or Markdown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.compare.diff import Diff
from crawler.render.markdown import COMMENT_LIMIT, code, prose
from crawler.render.outline import Line, Section, sections
from crawler.text import counted, printable, some_of


class _Room(NamedTuple):
    """How much of each section is shown. None is all of it."""

    breaking_entries: int | None
    other_entries: int | None
    details: int | None
    """Lines below an entry."""
    names: int | None


_ALL = _Room(None, None, None, None)
_BRIEF = _Room(20, 8, 4, 4)
_EVER_LESS = (
    *(_Room(n, n // 2, 4, 6) for n in (800, 400, 200, 100, 50)),
    _BRIEF,
    _Room(10, 3, 2, 2),
    _Room(3, 0, 0, 1),
    _Room(0, 0, 0, 1),
)
_LONGEST_WARNING = 500
_MOST_WARNINGS = 10


def headline(changes: Diff) -> str:
    lost = {each.name for each in changes.breaks.names if each.verdict == "breaks"}
    deprecated = [each for each in changes.breaks.headers if each.kind == "deprecated"]
    parts = [
        f"{counted(len(items), noun)} {verb}"
        for items, noun, verb in (
            (changes.files_added, "file", "added"),
            (changes.files_removed, "file", "removed"),
            (changes.includes_added, "include", "added"),
            (changes.includes_removed, "include", "removed"),
            (changes.conditional_added, "conditional include", "added"),
            (changes.conditional_removed, "conditional include", "removed"),
            (changes.externals_added, "external header", "added"),
            (changes.externals_removed, "external header", "removed"),
            (lost, "name", "no longer provided"),
            (deprecated, "header", "deprecated"),
        )
        if items
    ]
    if not parts:
        parts = [
            "external includes changed"
            if changes.has_changes
            else "no changes to files or includes"
        ]
    for items, noun in ((changes.undetermined_files, "file"), (changes.undetermined, "include")):
        parts += [f"{counted(len(items), noun)} undetermined"] if items else []
    return ", ".join(parts)


def as_text(changes: Diff, *, full: bool = False) -> str:
    """What may break users, and the rest in brief. `full` gives everything."""
    old, new = changes.titles or (changes.old, changes.new)
    room = _ALL if full else _BRIEF
    lines = [f"{old} -> {new}: {headline(changes)}"]
    lines += [f"warning: {warning}" for warning in changes.warnings]
    for section in sections(changes, room.names):
        lines += ["", f"{section.title} ({section.count:,})"]
        lines += ["  " * (line.level + 1) + line.filled() for line in _shown(section, room)]
    if remarks := list(_remarks(changes, room)):
        lines += ["", *remarks]
    return "\n".join(lines) + "\n"


def as_markdown(changes: Diff, *, full: bool = False) -> str:
    """As `as_text`, but always short enough for a GitHub comment."""
    rooms = (_ALL, *_EVER_LESS) if full else _EVER_LESS[_EVER_LESS.index(_BRIEF) :]
    attempts = (_markdown(changes, room, is_cut=room is not rooms[0]) for room in rooms)
    return next(text for text in attempts if len(text.encode()) <= COMMENT_LIMIT)


def _markdown(changes: Diff, room: _Room, *, is_cut: bool) -> str:
    old, new = (
        code(each[:_LONGEST_WARNING]) for each in changes.titles or (changes.old, changes.new)
    )
    lines = [f"# Includes: {old} to {new}", "", f"{headline(changes).capitalize()}."]
    for warning in changes.warnings[:_MOST_WARNINGS]:
        lines += ["", f"> {prose(warning[:_LONGEST_WARNING])}"]
    for section in sections(changes, room.names):
        lines += ["", f"## {section.title} ({section.count:,})", ""]
        lines += ["  " * line.level + f"- {line.filled(code)}" for line in _shown(section, room)]
    remarks = [*_remarks(changes, _ALL if is_cut else room), *_not_compared(changes)]
    if is_cut:
        remarks.append("Lists were cut to fit a GitHub comment. The text and JSON forms have all.")
    for remark in remarks:
        lines += ["", prose(remark)]
    return printable("\n".join(lines)) + "\n"


def _shown(section: Section, room: _Room) -> Iterator[Line]:
    """A section's first entries, and a line for each place where some are left out."""
    entries = _entries(section.lines)
    shown = entries[: room.breaking_entries if section.breaks_users else room.other_entries]
    limit = room.details if section.breaks_users or room.details is None else 0
    for head, *details in shown:
        yield head
        yield from details[:limit]
        if limit and (rest := sum(line.level == 1 for line in details[limit:])):
            yield Line(1, f"and {counted(rest, 'more group')} of headers", ())
    if rest := len(entries) - len(shown):
        yield Line(0, f"and {rest:,} more" if shown else f"all {rest:,} left out", ())


def _entries(lines: Sequence[Line]) -> list[list[Line]]:
    entries: list[list[Line]] = []
    for line in lines:
        if line.level == 0:
            entries.append([])
        entries[-1].append(line)
    return entries


def _remarks(changes: Diff, room: _Room) -> Iterator[str]:
    if changes.releases:
        versions = some_of(changes.between)
        yield f"Each change names the first release that has it. Cached between: {versions}."
    if room is not _ALL and any(
        list(_shown(brief, room)) != whole.lines
        for brief, whole in zip(sections(changes, room.names), sections(changes, None), strict=True)
    ):
        yield "Some entries and details are left out; -v gives everything."


def _not_compared(changes: Diff) -> Iterator[str]:
    """A terminal gets these as notes, with the command for this cache."""
    if changes.externals_added is None:
        yield "External headers were not compared: crawl both versions with --pages all."
    if changes.has_changes and not changes.breaks.names_compared:
        yield "Names are compared only where both listings were read (--listings headers)."
