"""A diff as titled lists in order of harm, from which text, Markdown and web pages are all made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crawler.analysis.compare.breaks import EditKind, HeaderBreak, LostPart, NameCause, Successor
from crawler.analysis.compare.declarations import Aspect, DeclarationBreak, Difference
from crawler.analysis.compare.diff import Comparison, build_warnings
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.result import Change, CodeDiff, Diff
from crawler.analysis.graph.public import prominence
from crawler.analysis.graph.typed_paths import bracketed
from crawler.model.external_headers import STANDARD_HEADERS
from crawler.model.graph import Conditional
from crawler.text import counted, some_of

Group = Literal["breaks", "other", "doubts"]
GROUPS: dict[Group, str] = {
    "breaks": "What may break users",
    "other": "Other changes",
    "doubts": "What the documentation cannot tell",
}
ReleaseVerdict = Literal["breaks", "cannot_tell", "none_seen", "none"]
VERDICTS: dict[ReleaseVerdict, str] = {
    "breaks": "May break users",
    "cannot_tell": "Breaks cannot be ruled out",
    "none_seen": "No break in what was compared",
    "none": "No break seen",
}
NOT_COMPARED = {
    "declarations": "Declarations are compared only where both versions' listings were read.",
    "external headers": "External headers were not compared: crawl both versions with --pages all.",
}


def verdict_of(*, breaks: bool, doubts: bool, not_compared: bool) -> ReleaseVerdict:
    """The gravest that applies. Only what was compared in full is called clear."""
    if breaks:
        return "breaks"
    return "cannot_tell" if doubts else "none_seen" if not_compared else "none"


class Line(NamedTuple):
    """A sentence whose names come from a site, and so stay apart from our own words."""

    template: str
    """With `{}` for each list of names."""
    names: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, template: str, *names: str | Iterable[str]) -> "Line":
        return cls(template, tuple((n,) if isinstance(n, str) else tuple(n) for n in names))

    def filled(self, quote: Callable[[str], str] = str, limit: int | None = None) -> str:
        """`limit` bounds each list of names."""
        lists = (some_of([*map(quote, names)], limit or len(names)) for names in self.names)
        return self.template.format(*lists)


class Entry(NamedTuple):
    """One cause, with all that follows from it."""

    line: Line
    details: tuple[Line, ...] = ()
    fix: tuple[str, ...] = ()
    """Lines to paste into code that the change breaks."""
    since: str | None = None
    """The first release that has it, if the releases between were compared."""
    hint: str | None = None
    """The library's own advice: a deprecation message."""


class Section(NamedTuple):
    """One kind of change."""

    code: str
    title: str
    group: Group
    count: int  # type: ignore[assignment]
    """How many of what the title names. An entry may hold several."""
    entries: tuple[Entry, ...]
    summary: str
    """The title and the count as a phrase, such as `2 files added`."""
    shows_details: bool
    """An entry's first line does not say what is at stake, so its details should be in view."""


class Outline(NamedTuple):
    """A diff in words, the most harmful first."""

    headline: str
    verdict: ReleaseVerdict
    notes: tuple[str, ...]
    not_compared: tuple[str, ...]
    sections: tuple[Section, ...]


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


# For each aspect: the words if both sides have it, if only the old one has, and if only the new.
_WORDS: dict[Aspect, tuple[str, str, str]] = {
    "kind": ("was {}, is now {}", "", ""),
    "template": ("{} became {}", "no longer {}", "now {}"),
    "type": ("type {} became {}", "lost the type {}", "has the type {}"),
    "parameters": ("takes {} in place of {}", "no longer takes {}", "also takes {}"),
    "optional": ("", "", "may also take {}"),
    "default": ("default {} became {}", "lost the default {}", ""),
    "base": ("", "no longer derives from {}", ""),
    "qualifier": ("", "no longer {}", "now {}"),
    "pure": ("", "", "new pure virtual function {}"),
}
_QUALIFIERS = {"= 0": "pure virtual", "= delete": "deleted", "class": "an enum class"}
_LONGEST_PART = 60


def declaration_entry(each: DeclarationBreak, alias_of: str | None, since: str | None) -> Entry:
    """`alias_of` is what users can write in place of a removed name."""
    said = [_worded(difference) for difference in each.differences]
    if each.overload:
        said.append(Line.of("the overload {}", _shortened(each.overload)))
    if each.may_have_moved and not each.hint:
        said.append(Line.of("gone from {}; a header that was not read may have it", each.file))
    if alias_of:
        said.append(Line.of("write {}", alias_of))
    template = "{}: " + "; ".join(line.template for line in said) if said else "{}"
    line = Line.of(template, each.name, *(names for line in said for names in line.names))
    details = [Line.of("in {}", each.file), Line.of("was {}", each.old)]
    details += [Line.of("now {}", each.new)] if each.new else []
    return Entry(line, tuple(details), since=since, hint=each.hint)


def _worded(difference: Difference) -> Line:
    changed, lost, gained = _WORDS[difference.aspect]
    old, new = (
        _QUALIFIERS.get(part, part) if difference.aspect == "qualifier" else _shortened(part)
        for part in (difference.old, difference.new)
    )
    if not (old and new):
        return Line.of(lost, old) if old else Line.of(gained, new)
    return Line.of(changed, *((new, old) if difference.aspect == "parameters" else (old, new)))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_PART else f"{text[: _LONGEST_PART - 4].rstrip()} ..."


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


# Each section's group, the thing that it counts, and what happened to that.
_HEADINGS: dict[str, tuple[Group, str, str]] = {
    "declarations_removed": ("breaks", "declaration", "removed"),
    "no_longer_virtual": ("breaks", "function", "no longer virtual"),
    "declarations_changed": ("breaks", "declaration", "changed"),
    "headers_gone": ("breaks", "public header", "removed or moved"),
    "names_moved": ("breaks", "public name", "to include from elsewhere"),
    "public_losses": ("breaks", "include", "dropped from public headers"),
    "headers_deprecated": ("breaks", "public header", "deprecated"),
    "standard_losses": ("breaks", "standard header", "dropped from public headers"),
    "public_headers_added": ("other", "public header", "added"),
    "files_added": ("other", "other file", "added"),
    "files_removed": ("other", "other file", "removed"),
    "files_moved": ("other", "other file", "probably moved"),
    "includes_added": ("other", "include", "added"),
    "includes_removed": ("other", "include", "removed"),
    "conditional_added": ("other", "conditional include", "added"),
    "conditional_removed": ("other", "conditional include", "removed"),
    "externals_added": ("other", "external header", "added"),
    "externals_removed": ("other", "external header", "no longer used"),
    "internal_names_lost": ("other", "internal name", "lost"),
    "other_headers_deprecated": ("other", "other header", "deprecated"),
    "losses": ("other", "include", "dropped from other headers"),
    "gains": ("other", "include", "bringing more into headers"),
    "undetermined_names": ("doubts", "public name", "perhaps lost"),
    "undetermined_effects": ("doubts", "changed include", "of undetermined effect"),
    "undetermined_files": ("doubts", "file", "that one site may only leave out"),
    "undetermined": ("doubts", "include", "undetermined"),
    "undetermined_externals": ("doubts", "external header", "undetermined"),
    "undetermined_headers": ("doubts", "header", "of undetermined reach"),
    "code_unread": ("doubts", "public header", "whose code was not compared"),
    "unsettled": ("doubts", "file", "whose includes a site does not all show"),
}
_SECTION_OF_EDIT: dict[tuple[Group, CauseKind], str] = {
    ("breaks", "header_gone"): "headers_gone",
    ("breaks", "deleted"): "declarations_removed",
    ("breaks", "moved"): "names_moved",
    ("breaks", "include_dropped"): "public_losses",
    ("breaks", "deprecated"): "headers_deprecated",
    ("other", "deleted"): "internal_names_lost",
    ("other", "moved"): "internal_names_lost",
    ("other", "include_dropped"): "losses",
    ("other", "deprecated"): "other_headers_deprecated",
    ("doubts", "deleted"): "undetermined_names",
    ("doubts", "moved"): "undetermined_names",
    ("doubts", "include_dropped"): "undetermined_effects",
}
_WITH_DETAILS = ("headers_gone", "names_moved", "public_losses", "headers_deprecated")


def sections(changes: Diff) -> Iterator[Section]:
    found = _Sections(changes)
    for code, (group, noun, what) in _HEADINGS.items():
        if entries := tuple(found.entries[code]):
            count = len(found.subjects[code]) or len(entries)
            title = f"{noun}s {what}".capitalize()
            summary = f"{counted(count, noun)} {what}"
            yield Section(code, title, group, count, entries, summary, code in _WITH_DETAILS)


class _Sections:
    """Words each change once, with the release that brought it."""

    def __init__(self, changes: Diff) -> None:
        self._changes = changes
        self._dates = {(each.change, each.subject): each.version for each in changes.releases}
        self.entries: dict[str, list[Entry]] = {code: [] for code in _HEADINGS}
        self.subjects: dict[str, set[str]] = {code: set() for code in _HEADINGS}
        """What a section counts, where an entry holds several."""
        self._add_declarations()
        self._add_losses()
        self._add_files()
        self._add_includes()
        self._add_doubts()

    def _add_declarations(self) -> None:
        aliases = {cause.name: cause.alias_of for cause in self._changes.causes}
        for each in self._changes.breaks.declarations:
            code = "no_longer_virtual" if each.lost_virtual else f"declarations_{each.change}"
            since = self._dates.get(("declaration", (each.name, each.old)))
            alias_of = None if each.new else aliases.get(each.name)
            self.entries[code].append(declaration_entry(each, alias_of, since))
            self.subjects[code].add(f"{each.name} {each.old} {each.new}")

    def _add_losses(self) -> None:
        standard = []
        for edit in edits_of(self._changes):
            code = _SECTION_OF_EDIT[edit.group, edit.kind]
            if code == "public_losses" and (edit.dropped or "")[1:-1] in STANDARD_HEADERS:
                standard.append(edit.entry(self._dates))
                self.subjects["standard_losses"].add(edit.dropped or "")
                continue
            self.entries[code].append(edit.entry(self._dates))
            if edit.kind in ("deleted", "moved"):
                self.subjects[code].update(edit.lost_names)
        if standard:
            headers = sorted(self.subjects["standard_losses"])
            line = Line.of("{}: include those that your code uses", headers)
            self.entries["standard_losses"].append(Entry(line, tuple(e.line for e in standard)))

    def _add_files(self) -> None:
        changes = self._changes
        moves, public = dict(changes.files_moved), set(changes.public_headers_added)
        shown = {each.header for each in changes.breaks.headers if each.public}
        arrived = set(moves.values())
        for path in changes.files_added:
            if path not in arrived:
                code = "public_headers_added" if path in public else "files_added"
                self._add(code, Line.of("{}", path), "file_added", path)
        for path in changes.files_removed:
            if path not in moves and path not in shown:
                self._add("files_removed", Line.of("{}", path), "file_removed", path)
        for was, now in changes.files_moved:
            if was not in shown:
                self._add("files_moved", Line.of("{} -> {}", was, now), "file_removed", was)

    def _add_includes(self) -> None:
        """An include that only followed a moved file is no change of its own."""
        changes, moves = self._changes, dict(self._changes.files_moved)
        removed = {(moves.get(a, a), moves.get(b, b)): (a, b) for a, b in changes.includes_removed}
        followed = removed.keys() & set(changes.includes_added)
        for pair in changes.includes_added:
            if pair not in followed:
                self._add("includes_added", Line.of("{} -> {}", *pair), "include_added", *pair)
        for now, pair in removed.items():
            if now not in followed:
                self._add("includes_removed", Line.of("{} -> {}", *pair), "include_removed", *pair)
        self._add_conditional(moves)
        for name in changes.externals_added or ():
            self._add("externals_added", Line.of("{}", bracketed(name)), "external_added", name)
        for name in changes.externals_removed or ():
            self._add("externals_removed", Line.of("{}", bracketed(name)), "external_removed", name)
        self.entries["gains"] += (self._gain(each, sure=True) for each in changes.newly_brings_in)

    def _add_conditional(self, moves: Mapping[str, str]) -> None:
        def ends(each: Conditional) -> tuple[str, str]:
            target = each.target or bracketed(each.name)
            return moves.get(each.source, each.source), moves.get(target, target)

        added, removed = self._changes.conditional_added, self._changes.conditional_removed
        followed = set(map(ends, added)) & set(map(ends, removed))
        changes: dict[Change, Iterable[Conditional]]
        changes = {"conditional_added": added, "conditional_removed": removed}
        for change, includes in changes.items():
            for each in (each for each in includes if ends(each) not in followed):
                target = each.target or bracketed(each.name)
                line = Line.of("{} -> {} if {}", each.source, target, each.condition)
                self._add(change, line, change, each.source, each.name)

    def _gain(self, effect: Effect, *, sure: bool) -> Entry:
        reach = f"{'affects' if sure else 'may affect'} {counted(len(effect.headers), 'header')}"
        return Entry(
            Line.of(f"{{}} now includes {{}}, which {reach}", *effect.include),
            tuple(effect_lines([effect], "gain", sure=sure)),
            since=self._dates.get(("newly_brings_in", effect.include)) if sure else None,
        )

    def _add_doubts(self) -> None:
        changes = self._changes
        gains = (self._gain(each, sure=False) for each in changes.may_newly_bring_in)
        self.entries["undetermined_effects"] += gains
        public = {each.header for each in changes.breaks.headers if each.public}
        for path in sorted(changes.undetermined_files, key=lambda path: path not in public):
            words = "{}, a public header, is no longer listed" if path in public else "{}"
            self._add("undetermined_files", Line.of(words, path))
        hidden = set(changes.undetermined_files)
        for pair in changes.undetermined:
            if pair[0] not in hidden:  # The doubt about a file covers its includes.
                self._add("undetermined", Line.of("{} -> {}", *pair))
        for name in changes.undetermined_externals:
            self._add("undetermined_externals", Line.of("{}", bracketed(name)))
        if headers := changes.undetermined_headers:
            line = Line.of("{}", headers)
            if unlisted := [bracketed(name) for name in changes.unlisted]:
                line = Line.of(
                    "{}: anything may come through {}, not on the site", headers, unlisted
                )
            self._add("undetermined_headers", line)
            self.subjects["undetermined_headers"].update(headers)
        for code, paths in (("code_unread", changes.code_unread), ("unsettled", changes.unsettled)):
            if paths:
                self._add(code, Line.of("{}", paths))
                self.subjects[code].update(paths)

    def _add(self, code: str, line: Line, change: Change | None = None, *subject: str) -> None:
        since = self._dates.get((change, subject)) if change else None
        self.entries[code].append(Entry(line, since=since))
