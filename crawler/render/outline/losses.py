"""Gathers what a release took away by its cause, so that one edit makes one entry."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crawler.analysis.compare.breaks import HeaderBreak
from crawler.analysis.compare.causes import EditKind, LostPart, NameCause, Successor
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.result import Change, Diff
from crawler.analysis.graph.public import prominence
from crawler.render.outline.parts import Entry, Group, Line
from crawler.text import counted

Dates = Mapping[tuple[Change, tuple[str, ...]], str]
CauseKind = Literal["header_gone", "deprecated"] | EditKind

_HOW_LOST: dict[LostPart, str] = {
    "declaration": "no longer provided",
    "definition": "only forward-declared",
    "forward_declaration": "no longer forward-declared",
}
_VERDICT_OF: dict[Group, str] = {"breaks": "breaks", "other": "breaks", "doubts": "cannot_tell"}


@dataclass
class Edit:
    """One edit to the library, and what its headers lose by it."""

    kind: CauseKind
    file: str
    dropped: str | None = None
    header: HeaderBreak | None = None
    successor: Successor | None = None
    names: list[NameCause] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    unsure_effects: list[Effect] = field(default_factory=list)

    @property
    def group(self) -> Group:
        """A doubt about a public header outranks a certain loss in a private one."""
        sure = [each for each in self.names if each.verdict == "breaks"]
        if self.header:
            return "breaks" if self.header.public else "other"
        if _is_public(sure, self.effects):
            return "breaks"
        if _is_public(self.names, self.unsure_effects) or not (sure or self.effects):
            return "doubts"
        return "other"

    @property
    def lost_names(self) -> list[str]:
        """The names that decide its group: for `breaks`, the public ones that are surely lost."""
        group = self.group
        names = (
            each.name
            for each in self.names
            if (each.verdict, each.public) == (_VERDICT_OF[group], group != "other")
        )
        return sorted(set(names))

    @property
    def losers(self) -> set[str]:
        headers = {header for each in self.names for header in each.headers}
        effects = self.effects + self.unsure_effects
        return headers.union(each.header for effect in effects for each in effect.headers)

    def entry(self, dates: Dates) -> Entry:
        fixes = dict.fromkeys(filter(None, self._fixes())) if self.group != "other" else {}
        paste = tuple(f"#include <{spelled}>" for spelled in fixes)
        return Entry(self._line(), tuple(self._details()), paste, self._since(dates))

    def _line(self) -> Line:
        if self.header and self.kind == "deprecated":
            message = self.header.message
            return Line.of("{}: {}", self.file, message) if message else Line.of("{}", self.file)
        if self.header and self.header.to:
            return Line.of("{} probably moved to {}", self.file, self.header.to)
        if self.successor and self.successor.is_inferred:
            words = "{} was removed; its includers now include {}, which is not listed"
            return Line.of(words, self.file, self.successor.includes)
        if self.header:
            rest = "" if any(self._fixes()) else ", with no known successor"
            return Line.of(f"{{}} was removed{rest}", self.file)
        if self.dropped:
            verb = "may affect" if self.group == "doubts" else "affects"
            reach = f"{verb} {counted(len(self.losers), 'header')}"
            return Line.of(f"{{}} no longer includes {{}}, which {reach}", self.file, self.dropped)
        perhaps = "perhaps " * (self.group == "doubts")
        names = self.lost_names
        named = set(names)
        parts = {each.lost for each in self.names if each.name in named}
        lost = parts.pop() if len(parts) == 1 else "declaration"
        is_gone = self.kind == "deleted" and lost == "declaration"
        how = "gone from" if is_gone else f"{_HOW_LOST[lost]} by"
        homes = dict.fromkeys(e.fix for e in self.names if e.fix and e.name in named)
        if homes and self.kind == "moved":
            return Line.of(f"{{}}: {perhaps}{how} {{}}; now in {{}}", names, self.file, homes)
        return Line.of(f"{{}}: {perhaps}{how} {{}}", names, self.file)

    def _details(self) -> Iterator[Line]:
        if self.successor and self.successor.message:
            yield Line.of("its last release said: {}", self.successor.message)
        aliases = {each.name: each.alias_of for each in self.names if each.alias_of}
        for name, target in sorted(aliases.items()):
            choice = "either apply the fix, or " if any(self._fixes()) else ""
            yield Line.of(f"{choice}write {{}} in place of {{}}", target, name)
        yield from self._name_lines()
        yield from effect_lines(self.effects, "lose", sure=True)
        yield from effect_lines(self.unsure_effects, "lose", sure=False)

    def _name_lines(self) -> Iterator[Line]:
        """Which headers lose which names, without repeating the entry's first line."""
        named_above = [] if self.header or self.dropped else self.lost_names
        for fate, names in _by_fate(self.names).items():
            if names != named_above:
                yield _loss_line(Line.of("{}: ", names), fate)
            elif {*fate.surely, *fate.perhaps} != {self.file}:
                yield _loss_line(Line.of("so "), fate)

    def _fixes(self) -> Iterator[str | None]:
        if self.successor and self.successor.includes:
            yield from self.successor.includes
            return
        yield from (effect.fix for effect in self.effects or self.unsure_effects)
        # Under a certain break, the fix for a merely possible loss would seem to mend the break.
        is_sure = self.group == "breaks"
        yield from (each.fix for each in self.names if each.verdict == "breaks" or not is_sure)

    def _since(self, dates: Dates) -> str | None:
        if self.header:
            change: Change = "header_deprecated" if self.kind == "deprecated" else "file_removed"
            return dates.get((change, (self.file,)))
        if self.dropped:
            return dates.get(("no_longer_brings_in", (self.file, self.dropped)))
        releases = {dates.get(("name_lost", (name,))) for name in self.lost_names}
        return releases.pop() if len(releases) == 1 else None


def edits_of(changes: Diff) -> list[Edit]:
    """The edit that takes most comes first. A removed public header gathers all that it took."""
    successors = {each.header: each for each in changes.successors}
    gone: dict[str, Edit] = {}
    edits: dict[tuple[CauseKind, str, str | None], Edit] = {}
    for each in changes.breaks.headers:
        kind: CauseKind = "deprecated" if each.kind == "deprecated" else "header_gone"
        if kind == "deprecated" or (each.public and each.kind != "unlisted"):
            edit = Edit(kind, each.header, header=each, successor=successors.get(each.header))
            edits[kind, each.header, None] = edit
            if kind == "header_gone":
                gone[each.header] = edit

    def edit_for(kind: CauseKind, file: str, dropped: str | None) -> Edit:
        return gone.get(dropped or file) or edits.setdefault(
            (kind, file, dropped), Edit(kind, file, dropped)
        )

    for effect in changes.no_longer_brings_in:
        edit_for("include_dropped", *effect.include).effects.append(effect)
    for effect in changes.may_no_longer_bring_in:
        edit_for("include_dropped", *effect.include).unsure_effects.append(effect)
    removed = {each.name for each in changes.breaks.declarations if each.change == "removed"}
    for cause in changes.causes:
        is_listed_above = cause.name in removed and cause.edit == "deleted"
        if (cause.public or cause.verdict == "breaks") and not is_listed_above:
            edit_for(cause.edit, cause.file, cause.dropped).names.append(cause)
    return sorted(edits.values(), key=_harm)


def _harm(edit: Edit) -> tuple[bool, int, int]:
    """A header that was removed outright comes before one that moved."""
    return bool(edit.header and edit.header.to), -len(edit.lost_names), -len(edit.losers)


class _Fate(NamedTuple):
    """How a name was lost, and by which headers."""

    is_internal: bool
    is_still_there: bool
    lost: LostPart
    surely: tuple[str, ...]
    perhaps: tuple[str, ...]


def _by_fate(causes: Sequence[NameCause]) -> dict[_Fate, list[str]]:
    """Public names come first, then the deleted ones, then those that most headers lose."""
    by_name: defaultdict[tuple[str, LostPart], list[NameCause]] = defaultdict(list)
    for each in causes:
        by_name[each.name, each.lost].append(each)
    alike: defaultdict[_Fate, list[str]] = defaultdict(list)
    for (name, lost), own in sorted(by_name.items(), key=lambda item: item[0]):
        surely, perhaps = (
            tuple(header for each in own if each.verdict == verdict for header in each.headers)
            for verdict in ("breaks", "cannot_tell")
        )
        is_public = any(each.public for each in own)
        alike[_Fate(not is_public, own[0].edit != "deleted", lost, surely, perhaps)].append(name)
    order = sorted(alike, key=lambda fate: (*fate[:2], -len(fate.surely), -len(alike[fate])))
    return {fate: alike[fate] for fate in order}


def _loss_line(subject: Line, fate: _Fate) -> Line:
    how = _HOW_LOST[fate.lost]
    if not fate.surely:
        return Line.of(f"{subject.template}perhaps {how} by {{}}", *subject.names, fate.perhaps)
    line = Line.of(f"{subject.template}{how} by {{}}", *subject.names, fate.surely)
    if fate.perhaps:
        return Line.of(f"{line.template}, and perhaps by {{}}", *line.names, fate.perhaps)
    return line


def effect_lines(effects: Iterable[Effect], verb: str, *, sure: bool) -> Iterator[Line]:
    """One line for the headers that lose, or gain, the same files. Public headers come first."""
    affected = (each for effect in effects for each in effect.headers)
    alike: defaultdict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for each in sorted(affected, key=lambda each: prominence(each.header, each.public)):
        alike[each.files][each.header] = None
    for files, headers in alike.items():
        words = f"{verb}{'s' * (len(headers) == 1)}" if sure else f"may {verb}"
        yield Line.of(f"{{}} {words} {{}}", headers, files)


def _is_public(names: Iterable[NameCause], effects: Iterable[Effect]) -> bool:
    return any(each.public for each in names) or any(
        affected.public for effect in effects for affected in effect.headers
    )
