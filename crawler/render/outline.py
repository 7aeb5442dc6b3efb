"""A diff as titled lists, from which text, Markdown and web pages are all made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, takewhile
from typing import NamedTuple

from crawler.analysis.compare.breaks import HeaderBreak, NameBreak
from crawler.analysis.compare.diff import Diff
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.releases import Change
from crawler.analysis.graph.typed_paths import bracketed
from crawler.model.graph import Conditional
from crawler.text import counted


class Line(NamedTuple):
    """Level 0 begins an entry; deeper lines are its details."""

    level: int
    template: str
    """Our own words, with `{}` for each name. Names come from a site, and stay apart."""
    names: Sequence[str]

    def filled(self, quote: Callable[[str], str] = str) -> str:
        return self.template.format(*map(quote, self.names))


@dataclass(frozen=True)
class Section:
    """One kind of change."""

    code: str
    title: str
    count: int
    """Its entries: the lines of level 0."""
    breaks_users: bool
    lines: list[Line]


def sections(changes: Diff, limit: int | None) -> Iterator[Section]:
    """What may break users comes first. `limit` bounds the names in a line, not the entries."""
    outline = _Outline(changes, limit)
    for breaks_users, parts in ((True, outline.breaking()), (False, outline.others())):
        for code, title, entries in parts:
            if lines := list(entries):
                count = sum(line.level == 0 for line in lines)
                yield Section(code, title, count, breaks_users, lines)


def breaking_sections(changes: Diff, limit: int | None) -> Iterator[Section]:
    return takewhile(lambda section: section.breaks_users, sections(changes, limit))


_Part = tuple[str, str, Iterable[Line]]


class _Outline:
    """Words each change once, with the release that brought it."""

    def __init__(self, changes: Diff, limit: int | None) -> None:
        self._changes = changes
        self._limit = limit
        self._releases = {(each.change, each.subject): each.version for each in changes.releases}
        public = [each for each in changes.breaks.headers if each.public]
        self._gone = [each for each in public if each.kind in ("removed", "moved")]
        self._deprecated = [each for each in public if each.kind == "deprecated"]

    def breaking(self) -> Iterator[_Part]:
        changes = self._changes
        names = (each for each in changes.breaks.names if each.public and each.verdict == "breaks")
        lost = self._effects(filter(_is_public, changes.no_longer_brings_in), "no_longer_brings_in")
        yield "headers_gone", "Public headers removed or moved", map(self._header, self._gone)
        yield "names_lost", "Names no longer provided", self._names(names)
        yield "headers_deprecated", "Public headers deprecated", map(self._header, self._deprecated)
        yield "public_losses", "No longer brought in by public headers", lost

    def others(self) -> Iterator[_Part]:
        changes = self._changes
        sure = (each for each in changes.breaks.names if each.verdict == "breaks")
        internal = self._names(each for each in sure if not each.public)
        lost = self._effects(
            filterfalse(_is_public, changes.no_longer_brings_in), "no_longer_brings_in"
        )
        gained = self._effects(changes.newly_brings_in, "newly_brings_in")
        deprecated = (h for h in changes.breaks.headers if h.kind == "deprecated" and not h.public)
        yield "internal_names_lost", "Internal names no longer provided", internal
        yield "other_headers_deprecated", "Other headers deprecated", map(self._header, deprecated)
        yield "losses", "No longer brought in by other headers", lost
        yield "gains", "Newly brought in by headers", gained
        yield from self._files_and_includes()
        yield (
            "externals_added",
            "New external headers",
            self._plain(changes.externals_added, "external_added"),
        )
        yield (
            "externals_removed",
            "External headers no longer used",
            self._plain(changes.externals_removed, "external_removed"),
        )
        yield from self._undetermined()

    def _files_and_includes(self) -> Iterator[_Part]:
        """Includes that only followed a moved file are counted, not listed."""
        changes = self._changes
        moves, shown = dict(changes.files_moved), {each.header for each in self._gone}
        arrived = set(moves.values())
        removed = {(moves.get(a, a), moves.get(b, b)): (a, b) for a, b in changes.includes_removed}
        followed = removed.keys() & set(changes.includes_added)
        come = (path for path in changes.files_added if path not in arrived)
        left = (path for path in changes.files_removed if path not in moves and path not in shown)
        moved = (
            self._dated("{} -> {}", move, "file_removed", move[0])
            for move in changes.files_moved
            if move[0] not in shown
        )
        other = "Other files" if shown else "Files"
        along = (
            f", with {counted(len(followed), 'include')} following all moves" if followed else ""
        )
        added = (pair for pair in changes.includes_added if pair not in followed)
        dropped = (pair for now, pair in removed.items() if now not in followed)
        yield "files_added", "Files added", self._plain(come, "file_added")
        yield "files_removed", f"{other} removed", self._plain(left, "file_removed")
        yield "files_moved", f"{other} that probably moved{along}", moved
        yield "includes_added", "Includes added", self._pairs(added, "include_added")
        yield "includes_removed", "Includes removed", self._pairs(dropped, "include_removed")
        yield (
            "conditional_added",
            "Conditional includes added",
            self._conditional(changes.conditional_added, "conditional_added"),
        )
        yield (
            "conditional_removed",
            "Conditional includes removed",
            self._conditional(changes.conditional_removed, "conditional_removed"),
        )

    def _undetermined(self) -> Iterator[_Part]:
        changes = self._changes
        public = [each for each in changes.breaks.names if each.public]
        sure = {each.name for each in public if each.verdict == "breaks"}
        names = (each for each in public if each.name not in sure)
        lost = self._effects(changes.may_no_longer_bring_in, "no_longer_brings_in", sure=False)
        gained = self._effects(changes.may_newly_bring_in, "newly_brings_in", sure=False)
        yield "undetermined_effects", "Changed includes of undetermined effect", chain(lost, gained)
        yield "undetermined_names", "Names that may no longer be provided", self._names(names)
        yield (
            "undetermined_files",
            "Files that one site may only leave out",
            self._plain(changes.undetermined_files),
        )
        yield "undetermined", "Undetermined includes", self._pairs(changes.undetermined)
        yield (
            "undetermined_externals",
            "Undetermined external headers",
            self._plain(changes.undetermined_externals),
        )
        yield (
            "undetermined_headers",
            "Headers whose reach is undetermined",
            self._plain(changes.undetermined_headers),
        )
        yield (
            "undetermined_unlisted_externals",
            "Headers that are not on the site, and may hide changes",
            self._plain(changes.unlisted),
        )

    def _header(self, each: HeaderBreak) -> Line:
        if each.kind == "deprecated":
            words = [each.message] if each.message else []
            template = "{}: {}" if words else "{}"
            return self._dated(template, [each.header, *words], "header_deprecated", each.header)
        if each.to:
            template = "{} probably moved to {}"
            return self._dated(template, [each.header, each.to], "file_removed", each.header)
        return self._dated("{} was removed", [each.header], "file_removed", each.header)

    def _names(self, breaks: Iterable[NameBreak]) -> Iterator[Line]:
        """Names that share their fate make one entry, and the widest loss comes first."""
        alike: defaultdict[object, list[NameBreak]] = defaultdict(list)
        for each in breaks:
            release = self._releases.get(("name_lost", (each.name,)))
            alike[each.kind, each.declared_in, each.now_in, each.headers, release].append(each)
        for group in sorted(alike.values(), key=lambda g: (-len(g[0].headers), -len(g))):
            first = group[0]
            line = self._fate(first, self._listing(0, "", [each.name for each in group]))
            change: Change | None = "name_lost" if first.verdict == "breaks" else None
            yield self._dated(line.template, line.names, change, first.name)

    def _fate(self, each: NameBreak, names: Line) -> Line:
        if each.kind == "removed":
            return _joined(names, self._listing(0, ": gone from ", each.declared_in))
        nearest_first = sorted(each.headers, key=lambda header: header not in each.declared_in)
        how = "only forward-declared" if each.kind == "forward_only" else "no longer provided"
        perhaps = "" if each.verdict == "breaks" else "perhaps "
        losers = self._listing(
            0, f": {perhaps}{how} by ", nearest_first, self._limit and (self._limit + 1) // 2
        )
        see = (
            [self._listing(0, "; see ", each.now_in)]
            if each.now_in and each.kind != "forward_only"
            else []
        )
        return _joined(names, losers, *see)

    def _effects(
        self, effects: Iterable[Effect], change: Change, *, sure: bool = True
    ) -> Iterator[Line]:
        when, verb = ("now", "gain") if change == "newly_brings_in" else ("no longer", "lose")
        for effect in effects:
            count = counted(len(effect.headers), "header")
            template = (
                f"{{}} {when} includes {{}}, which {'affects' if sure else 'may affect'} {count}"
            )
            yield self._dated(template, effect.include, change if sure else None, *effect.include)
            alike: dict[tuple[str, ...], list[str]] = {}
            for affected in sorted(effect.headers, key=lambda each: not each.public):
                alike.setdefault(affected.files, []).append(affected.header)
            for files, headers in alike.items():
                yield self._listing(1, "", headers)
                words = f"{verb}{'s' if len(headers) == 1 else ''} " if sure else f"may {verb} "
                yield self._listing(2, words, files)

    def _plain(self, names: Iterable[str] | None, change: Change | None = None) -> Iterator[Line]:
        return (self._dated("{}", [name], change, name) for name in names or ())

    def _pairs(
        self, pairs: Iterable[tuple[str, str]], change: Change | None = None
    ) -> Iterator[Line]:
        return (self._dated("{} -> {}", pair, change, *pair) for pair in pairs)

    def _conditional(self, includes: Iterable[Conditional], change: Change) -> Iterator[Line]:
        for each in includes:
            names = [each.source, each.target or bracketed(each.name), each.condition]
            yield self._dated("{} -> {} if {}", names, change, each.source, each.name)

    def _dated(
        self, template: str, names: Sequence[str], change: Change | None, *subject: str
    ) -> Line:
        release = self._releases.get((change, subject)) if change else None
        return (
            Line(0, f"{template} (since {{}})", [*names, release])
            if release
            else Line(0, template, names)
        )

    def _listing(
        self, level: int, words: str, names: Sequence[str], limit: int | None = None
    ) -> Line:
        shown = names[: limit or self._limit]
        more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
        return Line(level, words + ", ".join(["{}"] * len(shown)) + more, shown)


def _joined(*parts: Line) -> Line:
    return Line(0, "".join(p.template for p in parts), [name for p in parts for name in p.names])


def _is_public(effect: Effect) -> bool:
    return any(affected.public for affected in effect.headers)
