"""A diff for people to read: one outline, shown as text, as Markdown and in the report."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from crawler.analysis.compare.diff import Diff, Pair
from crawler.analysis.compare.effects import Effect
from crawler.text import counted

_NAMES_PER_GROUP = 6


class Line(NamedTuple):
    level: int
    template: str
    """Our own words, with `{}` for each name. Names come from a site, and stay apart."""
    names: Sequence[str]


def headline(changes: Diff) -> str:
    parts = [
        f"{counted(len(items), noun)} {verb}"
        for items, noun, verb in (
            (changes.files_added, "file", "added"),
            (changes.files_removed, "file", "removed"),
            (changes.includes_added, "include", "added"),
            (changes.includes_removed, "include", "removed"),
            (changes.externals_added, "external header", "added"),
            (changes.externals_removed, "external header", "removed"),
            (changes.undetermined, "include", "undetermined"),
        )
        if items
    ]
    otherwise = (
        "external includes changed" if changes.has_changes else "no changes to files or includes"
    )
    return ", ".join(parts) or otherwise


def as_text(changes: Diff, *, full: bool = False) -> str:
    lines = [f"{changes.old} -> {changes.new}: {headline(changes)}"]
    lines += [f"warning: {warning}" for warning in changes.warnings]
    for title, items in sections(changes, None if full else _NAMES_PER_GROUP):
        lines += ["", title, *("  " * (item.level + 1) + _filled(item, str) for item in items)]
    return "\n".join(lines) + "\n"


def as_markdown(changes: Diff, *, full: bool = False) -> str:
    lines = [f"# Includes: {_code(changes.old)} to {_code(changes.new)}", ""]
    lines.append(f"{headline(changes).capitalize()}.")
    for warning in changes.warnings:
        lines += ["", "> " + re.sub(r"([\\`*_\[\]<>&!|~@#:])", r"\\\1", warning)]
    for title, items in sections(changes, None if full else _NAMES_PER_GROUP):
        lines += ["", f"## {title}", ""]
        lines += ["  " * item.level + f"- {_filled(item, _code)}" for item in items]
    return "\n".join(lines) + "\n"


def _filled(line: Line, quote: Callable[[str], str]) -> str:
    return line.template.format(*map(quote, line.names))


def _code(name: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    return f"`{name}`" if fence == "`" else f"{fence} {name} {fence}"


def sections(changes: Diff, limit: int | None) -> Iterator[tuple[str, list[Line]]]:
    """Titled lists. Includes that only followed a moved file are counted, not listed."""
    moves = dict(changes.files_moved)
    arrived = set(moves.values())
    after_moves = {(moves.get(a, a), moves.get(b, b)): (a, b) for a, b in changes.includes_removed}
    followed = after_moves.keys() & set(changes.includes_added)
    added = [pair for pair in changes.includes_added if pair not in followed]
    removed = [pair for moved, pair in after_moves.items() if moved not in followed]

    def names(items: Sequence[str] | None) -> list[Line]:
        return [Line(0, "{}", [name]) for name in items or ()]

    def pairs(items: Sequence[Pair]) -> list[Line]:
        return [Line(0, "{} -> {}", pair) for pair in items]

    moved_title = f"Files that probably moved, taking {counted(len(followed), 'include')} along"
    lost = _effects(changes.no_longer_brings_in, "no longer", "lose", limit)
    gained = _effects(changes.newly_brings_in, "now", "gain", limit)
    for title, items in (
        ("No longer brought in by headers", list(lost)),
        ("Newly brought in by headers", list(gained)),
        ("Files added", names([path for path in changes.files_added if path not in arrived])),
        ("Files removed", names([path for path in changes.files_removed if path not in moves])),
        (moved_title, pairs(changes.files_moved)),
        ("Includes added", pairs(added)),
        ("Includes removed", pairs(removed)),
        ("New external headers", names(changes.externals_added)),
        ("External headers no longer used", names(changes.externals_removed)),
        ("Undetermined includes", pairs(changes.undetermined)),
        ("Headers whose reach is undetermined", names(changes.undetermined_headers)),
    ):
        if items:
            yield f"{title} ({sum(item.level == 0 for item in items):,})", items


def _effects(effects: Sequence[Effect], when: str, verb: str, limit: int | None) -> Iterator[Line]:
    def listing(level: int, words: str, names: Sequence[str]) -> Line:
        shown = names[:limit]
        more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
        return Line(level, words + ", ".join(["{}"] * len(shown)) + more, shown)

    for effect in effects:
        affects = counted(len(effect.headers), "header")
        yield Line(0, f"{{}} {when} includes {{}}, which affects {affects}", effect.include)
        alike: dict[tuple[str, ...], list[str]] = {}
        for affected in effect.headers:
            alike.setdefault(affected.files, []).append(affected.header)
        for files, headers in alike.items():
            yield listing(1, "", headers)
            yield listing(2, f"{verb}{'s' if len(headers) == 1 else ''} ", files)
