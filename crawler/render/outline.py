"""Words a diff as an `Outline`: a headline and titled lists, with the most harmful changes first.

The text, the Markdown, the explorer and the tracker are all laid out from it. The tables of words
and the outline's types come first, then the entry points. `_SectionBuilder` puts each change in its
section, and `_Cause` gathers into one entry all that a single edit takes from the library's users.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crawler.analysis.compare.breaks import EditKind, HeaderBreak, LostPart, NameCause, Successor
from crawler.analysis.compare.declarations import Aspect, DeclarationBreak, Difference
from crawler.analysis.compare.diff import Comparison, whole_version_warnings
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.result import Change, CodeDiff, Diff
from crawler.analysis.graph.public import prominence
from crawler.analysis.graph.typed_paths import bracketed
from crawler.model.external_headers import STANDARD_HEADERS
from crawler.model.graph import Conditional
from crawler.text import counted, some_of

Group = Literal["breaks", "other", "doubts"]
ReleaseVerdict = Literal["breaks", "cannot_tell", "none_seen", "none"]
_CauseKind = Literal["header_gone", "deprecated"] | EditKind
_Dates = Mapping[tuple[Change, tuple[str, ...]], str]
"""The first release that has each change, keyed by the kind of change and its subject."""

GROUPS: dict[Group, str] = {
    "breaks": "What may break users",
    "other": "Other changes",
    "doubts": "What the documentation cannot tell",
}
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

# The sections by their codes, in the order shown: the group, the noun counted, and what happened.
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
_SECTION_OF_CAUSE: dict[tuple[Group, _CauseKind], str] = {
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
_SHOWS_DETAILS = ("headers_gone", "names_moved", "public_losses", "headers_deprecated")
_PARTS_IN_HEADLINE = 3
_HOW_LOST: dict[LostPart, str] = {
    "declaration": "no longer provided",
    "definition": "only forward-declared",
    "forward_declaration": "no longer forward-declared",
}
# For each aspect of a declaration: the template if it was changed, lost or gained.
_DIFFERENCE_TEMPLATES: dict[Aspect, tuple[str, str, str]] = {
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
_LONGEST_QUOTE = 60


class Line(NamedTuple):
    """A sentence that keeps the site's names apart from our words, so that they can be quoted."""

    template: str
    """Our words, with `{}` for each list of names."""
    names: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, template: str, *names: str | Iterable[str]) -> "Line":
        return cls(template, tuple((n,) if isinstance(n, str) else tuple(n) for n in names))

    def filled(self, quote: Callable[[str], str] = str, limit: int | None = None) -> str:
        """Return the sentence, with at most `limit` names of each list, marked up by `quote`."""
        lists = (some_of([*map(quote, names)], limit or len(names)) for names in self.names)
        return self.template.format(*lists)


class Entry(NamedTuple):
    """One item of a section: a change, with its consequences as details."""

    line: Line
    details: tuple[Line, ...] = ()
    fix: tuple[str, ...] = ()
    """Lines to paste into code that the change breaks."""
    since: str | None = None
    """The first release that has the change, if the releases in between were compared."""
    hint: str | None = None
    """The library's own advice: a deprecation message."""


class Section(NamedTuple):
    """The list of all changes of one kind."""

    code: str
    title: str
    group: Group
    count: int  # type: ignore[assignment]
    """The number of things that the title names. One entry may hold several."""
    entries: tuple[Entry, ...]
    summary: str
    """The title and the count as a phrase, such as `2 files added`."""
    shows_details: bool
    """Whether details show unasked, because an entry's own line does not say what is at stake."""


class Outline(NamedTuple):
    """A diff in words. Its lists are complete: each output format shortens them as it must."""

    headline: str
    verdict: ReleaseVerdict
    notes: tuple[str, ...]
    not_compared: tuple[str, ...]
    """What could not be compared, as keys of `NOT_COMPARED`."""
    sections: tuple[Section, ...]


def outline(changes: Diff) -> Outline:
    """Word every change of a diff, and judge whether the new version may break its users."""
    sections = tuple(_SectionBuilder(changes).sections())
    compared = {
        "declarations": changes.breaks.names_compared,
        "external headers": changes.externals_added is not None,
    }
    not_compared = tuple(what for what, was_compared in compared.items() if not was_compared)
    verdict = verdict_of(
        breaks=any(section.group == "breaks" for section in sections),
        doubts=changes.has_doubts,
        not_compared=bool(not_compared),
    )
    notes = (
        tuple(whole_version_warnings(changes)) if sections or changes.inline_namespaces_gone else ()
    )
    return Outline(_headline(sections, changes.code), verdict, notes, not_compared, sections)


def outlines_by_folder(comparison: Comparison) -> dict[str, Outline]:
    """Return the outline of `diff --under` for each folder. The key "" is the whole library."""
    diffs = comparison.by_folder()
    distinct = {id(changes): changes for changes in diffs.values()}  # Folders may share a diff.
    outlines = {key: outline(changes) for key, changes in distinct.items()}
    return {folder: outlines[id(changes)] for folder, changes in diffs.items()}


def verdict_of(*, breaks: bool, doubts: bool, not_compared: bool) -> ReleaseVerdict:
    """Return the gravest verdict that applies. Only a complete comparison can give `none`."""
    if breaks:
        return "breaks"
    if doubts:
        return "cannot_tell"
    return "none_seen" if not_compared else "none"


def _headline(sections: tuple[Section, ...], code: tuple[CodeDiff, ...] | None) -> str:
    """Join the first sections' summaries, so that the headline cannot disagree with the lists."""
    breaks, others, doubts = ([s.summary for s in sections if s.group == group] for group in GROUPS)

    def first(parts: list[str], limit: int) -> str:
        return ", ".join(parts[:limit]) + (", and more" if len(parts) > limit else "")

    if breaks:
        return first(breaks, _PARTS_IN_HEADLINE + 1)
    if code:
        others.insert(0, f"code changed in {counted(len(code), 'public header')}")
    if others and doubts:
        return f"{first(others, _PARTS_IN_HEADLINE - 1)}; some changes cannot be told"
    if others:
        return first(others, _PARTS_IN_HEADLINE)
    if doubts:
        return f"no certain change: {first(doubts, _PARTS_IN_HEADLINE - 1)}"
    return "no changes to files or includes" + ("" if code is None else ", nor to public code")


class _SectionBuilder:
    """Words each change of a diff once, with the release that brought it, in its section."""

    def __init__(self, changes: Diff) -> None:
        self._changes = changes
        self._dates = {(dated.change, dated.subject): dated.version for dated in changes.releases}
        self._moves = dict(changes.files_moved)
        self._public_breaks = {broken.header for broken in changes.breaks.headers if broken.public}
        self._entries: dict[str, list[Entry]] = {code: [] for code in _HEADINGS}
        self._counted: dict[str, set[str]] = {code: set() for code in _HEADINGS}
        """The things that a section counts, if one of its entries can hold several."""

    def sections(self) -> Iterator[Section]:
        self._add_declarations()
        self._add_losses()
        self._add_files()
        self._add_includes()
        self._add_conditional_includes()
        self._add_doubts()
        for code, (group, noun, event) in _HEADINGS.items():
            if entries := tuple(self._entries[code]):
                count = len(self._counted[code]) or len(entries)
                title, summary = f"{noun}s {event}".capitalize(), f"{counted(count, noun)} {event}"
                yield Section(code, title, group, count, entries, summary, code in _SHOWS_DETAILS)

    def _add_declarations(self) -> None:
        aliases = {cause.name: cause.alias_of for cause in self._changes.causes}
        for broken in self._changes.breaks.declarations:
            code = "no_longer_virtual" if broken.lost_virtual else f"declarations_{broken.change}"
            since = self._dates.get(("declaration", (broken.name, broken.old)))
            alias_of = None if broken.new else aliases.get(broken.name)
            self._entries[code].append(_declaration_entry(broken, alias_of, since))
            self._counted[code].add(f"{broken.name} {broken.old} {broken.new}")

    def _add_losses(self) -> None:
        """Add an entry for each cause, but only one for all the dropped standard headers."""
        standard = []
        for cause in _causes(self._changes):
            code, dropped = _SECTION_OF_CAUSE[cause.group, cause.kind], cause.dropped or ""
            if code == "public_losses" and dropped[1:-1] in STANDARD_HEADERS:
                standard.append(cause.line())
                self._counted["standard_losses"].add(dropped)
                continue
            self._entries[code].append(cause.entry(self._dates))
            if cause.kind in ("deleted", "moved"):
                self._counted[code].update(cause.lost_names)
        if standard:
            headers = sorted(self._counted["standard_losses"])
            line = Line.of("{}: include those that your code uses", headers)
            self._entries["standard_losses"].append(Entry(line, tuple(standard)))

    def _add_files(self) -> None:
        """Add the added, removed and moved files, except the public ones listed as breaks."""
        changes = self._changes
        public, move_targets = set(changes.public_headers_added), set(self._moves.values())
        for path in changes.files_added:
            if path not in move_targets:
                code = "public_headers_added" if path in public else "files_added"
                self._add(code, Line.of("{}", path), "file_added", path)
        for path in changes.files_removed:
            if path not in self._moves and path not in self._public_breaks:
                self._add("files_removed", Line.of("{}", path), "file_removed", path)
        for old, new in changes.files_moved:
            if old not in self._public_breaks:
                self._add("files_moved", Line.of("{} -> {}", old, new), "file_removed", old)

    def _add_includes(self) -> None:
        """Add the changed includes, except those that only followed a moved file."""
        changes = self._changes
        removed = {self._after_moves(*pair): pair for pair in changes.includes_removed}
        followed = removed.keys() & set(changes.includes_added)
        for pair in changes.includes_added:
            if pair not in followed:
                self._add("includes_added", Line.of("{} -> {}", *pair), "include_added", *pair)
        for moved_pair, pair in removed.items():
            if moved_pair not in followed:
                self._add("includes_removed", Line.of("{} -> {}", *pair), "include_removed", *pair)
        for name in changes.externals_added or ():
            self._add("externals_added", Line.of("{}", bracketed(name)), "external_added", name)
        for name in changes.externals_removed or ():
            self._add("externals_removed", Line.of("{}", bracketed(name)), "external_removed", name)
        for effect in changes.newly_brings_in:
            self._add_gain("gains", effect, certain=True)

    def _add_conditional_includes(self) -> None:
        def ends(include: Conditional) -> tuple[str, str]:
            return include.source, include.target or bracketed(include.name)

        added, removed = self._changes.conditional_added, self._changes.conditional_removed
        followed = {self._after_moves(*ends(include)) for include in added}
        followed &= {self._after_moves(*ends(include)) for include in removed}
        by_change: dict[Change, Iterable[Conditional]]
        by_change = {"conditional_added": added, "conditional_removed": removed}
        for change, includes in by_change.items():
            for include in includes:
                if self._after_moves(*ends(include)) not in followed:
                    line = Line.of("{} -> {} if {}", *ends(include), include.condition)
                    self._add(change, line, change, include.source, include.name)

    def _add_doubts(self) -> None:
        changes, public = self._changes, self._public_breaks
        for effect in changes.may_newly_bring_in:
            self._add_gain("undetermined_effects", effect, certain=False)
        for path in sorted(changes.undetermined_files, key=lambda path: path not in public):
            template = "{}, a public header, is no longer listed" if path in public else "{}"
            self._add("undetermined_files", Line.of(template, path))
        undetermined_files = set(changes.undetermined_files)
        for source, target in changes.undetermined:
            if source not in undetermined_files:  # The doubt about a file covers its includes.
                self._add("undetermined", Line.of("{} -> {}", source, target))
        for name in changes.undetermined_externals:
            self._add("undetermined_externals", Line.of("{}", bracketed(name)))
        if headers := changes.undetermined_headers:
            line = Line.of("{}", headers)
            if changes.unlisted:
                template = "{}: anything may come through {}, not on the site"
                line = Line.of(template, headers, map(bracketed, changes.unlisted))
            self._add("undetermined_headers", line)
            self._counted["undetermined_headers"].update(headers)
        for code, paths in (("code_unread", changes.code_unread), ("unsettled", changes.unsettled)):
            if paths:
                self._add(code, Line.of("{}", paths))
                self._counted[code].update(paths)

    def _add_gain(self, code: str, effect: Effect, *, certain: bool) -> None:
        verb = "affects" if certain else "may affect"
        extent = f"{verb} {counted(len(effect.headers), 'header')}"
        line = Line.of(f"{{}} now includes {{}}, which {extent}", *effect.include)
        details = tuple(_effect_lines([effect], "gain", certain=certain))
        since = self._dates.get(("newly_brings_in", effect.include)) if certain else None
        self._entries[code].append(Entry(line, details, since=since))

    def _add(self, code: str, line: Line, change: Change | None = None, *subject: str) -> None:
        """Add a one-line entry to the section `code`. `change` and `subject` look up its date."""
        since = self._dates.get((change, subject)) if change else None
        self._entries[code].append(Entry(line, since=since))

    def _after_moves(self, source: str, target: str) -> tuple[str, str]:
        return self._moves.get(source, source), self._moves.get(target, target)


def _declaration_entry(broken: DeclarationBreak, alias_of: str | None, since: str | None) -> Entry:
    """Word a removed or changed declaration. `alias_of` is what users can write in its place."""
    parts = [_difference_line(difference) for difference in broken.differences]
    if broken.overload:
        parts.append(Line.of("the overload {}", _shorten(broken.overload)))
    if broken.may_have_moved and not broken.hint:
        parts.append(Line.of("gone from {}; a header that was not read may have it", broken.file))
    if alias_of:
        parts.append(Line.of("write {}", alias_of))
    template = "{}: " + "; ".join(part.template for part in parts) if parts else "{}"
    line = Line.of(template, broken.name, *(names for part in parts for names in part.names))
    details = [Line.of("in {}", broken.file), Line.of("was {}", broken.old)]
    if broken.new:
        details.append(Line.of("now {}", broken.new))
    return Entry(line, tuple(details), since=since, hint=broken.hint)


def _difference_line(difference: Difference) -> Line:
    changed, lost, gained = _DIFFERENCE_TEMPLATES[difference.aspect]
    old, new = (
        _QUALIFIERS.get(text, text) if difference.aspect == "qualifier" else _shorten(text)
        for text in (difference.old, difference.new)
    )
    if not (old and new):
        return Line.of(lost, old) if old else Line.of(gained, new)
    if difference.aspect == "parameters":  # This template names the new ones first.
        return Line.of(changed, new, old)
    return Line.of(changed, old, new)


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 4].rstrip()} ..."


@dataclass
class _Cause:
    """One edit to the library's `file`, with the names and includes that headers lose by it."""

    kind: _CauseKind
    file: str
    dropped: str | None = None
    """The header that `file` no longer includes."""
    header: HeaderBreak | None = None
    """Set if `file` itself was removed, moved or deprecated."""
    successor: Successor | None = None
    names: list[NameCause] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    possible_effects: list[Effect] = field(default_factory=list)

    @property
    def group(self) -> Group:
        """The entry's group. A doubt about a public header outranks a loss in a private one."""
        if self.header:
            return "breaks" if self.header.public else "other"
        certain = [loss for loss in self.names if loss.verdict == "breaks"]
        if _affects_public(certain, self.effects):
            return "breaks"
        if _affects_public(self.names, self.possible_effects) or not (certain or self.effects):
            return "doubts"
        return "other"

    @property
    def lost_names(self) -> list[str]:
        """The names that decide the group: for `breaks`, the public ones that are surely lost."""
        group = self.group
        verdict, public = "cannot_tell" if group == "doubts" else "breaks", group != "other"
        return sorted({n.name for n in self.names if n.verdict == verdict and n.public == public})

    @property
    def affected_headers(self) -> set[str]:
        headers = {header for loss in self.names for header in loss.headers}
        effects = self.effects + self.possible_effects
        return headers.union(affected.header for effect in effects for affected in effect.headers)

    def entry(self, dates: _Dates) -> Entry:
        fixes = self._fixes() if self.group != "other" else []
        includes = tuple(f"#include <{spelling}>" for spelling in fixes)
        return Entry(self.line(), tuple(self._details()), includes, self._since(dates))

    def line(self) -> Line:
        """Return the entry's own line, which says what the edit was."""
        if self.header and self.kind == "deprecated":
            message = self.header.message
            return Line.of("{}: {}", self.file, message) if message else Line.of("{}", self.file)
        if self.header and self.header.to:
            return Line.of("{} probably moved to {}", self.file, self.header.to)
        if self.successor and self.successor.is_inferred:
            template = "{} was removed; its includers now include {}, which is not listed"
            return Line.of(template, self.file, self.successor.includes)
        if self.header:
            remark = "" if self._fixes() else ", with no known successor"
            return Line.of(f"{{}} was removed{remark}", self.file)
        if self.dropped:
            verb = "may affect" if self.group == "doubts" else "affects"
            extent = f"{verb} {counted(len(self.affected_headers), 'header')}"
            return Line.of(f"{{}} no longer includes {{}}, which {extent}", self.file, self.dropped)
        names = self.lost_names
        named = set(names)
        losses = [loss for loss in self.names if loss.name in named]
        parts = {loss.lost for loss in losses}
        part = parts.pop() if len(parts) == 1 else "declaration"
        is_gone = self.kind == "deleted" and part == "declaration"
        how = "gone from" if is_gone else f"{_HOW_LOST[part]} by"
        perhaps = "perhaps " if self.group == "doubts" else ""
        providers = dict.fromkeys(loss.fix for loss in losses if loss.fix)
        if providers and self.kind == "moved":
            return Line.of(f"{{}}: {perhaps}{how} {{}}; now in {{}}", names, self.file, providers)
        return Line.of(f"{{}}: {perhaps}{how} {{}}", names, self.file)

    def _details(self) -> Iterator[Line]:
        """Yield the advice, and which headers lose what, without repeating the entry's line."""
        if self.successor and self.successor.message:
            yield Line.of("its last release said: {}", self.successor.message)
        aliases = {loss.name: loss.alias_of for loss in self.names if loss.alias_of}
        for name, target in sorted(aliases.items()):
            choice = "either apply the fix, or " if self._fixes() else ""
            yield Line.of(f"{choice}write {{}} in place of {{}}", target, name)
        named_above = [] if self.header or self.dropped else self.lost_names
        for loss, names in _names_by_loss(self.names).items():
            if names != named_above:
                yield loss.line("{}: ", names)
            elif {*loss.surely, *loss.perhaps} != {self.file}:
                yield loss.line("so ")
        yield from _effect_lines(self.effects, "lose", certain=True)
        yield from _effect_lines(self.possible_effects, "lose", certain=False)

    def _fixes(self) -> list[str]:
        """Return the headers to include to get back what was lost, as users spell them."""
        if self.successor and self.successor.includes:
            return list(dict.fromkeys(filter(None, self.successor.includes)))
        fixes = [effect.fix for effect in self.effects or self.possible_effects]
        # Under a certain break, the fix for a merely possible loss would seem to repair the break.
        is_certain = self.group == "breaks"
        fixes += [loss.fix for loss in self.names if loss.verdict == "breaks" or not is_certain]
        return list(dict.fromkeys(filter(None, fixes)))

    def _since(self, dates: _Dates) -> str | None:
        if self.header:
            change: Change = "header_deprecated" if self.kind == "deprecated" else "file_removed"
            return dates.get((change, (self.file,)))
        if self.dropped:
            return dates.get(("no_longer_brings_in", (self.file, self.dropped)))
        releases = {dates.get(("name_lost", (name,))) for name in self.lost_names}
        return releases.pop() if len(releases) == 1 else None


def _causes(changes: Diff) -> list[_Cause]:
    """Group the losses by cause. A public header that is gone gathers all that went with it."""
    successors = {successor.header: successor for successor in changes.successors}
    gone: dict[str, _Cause] = {}
    causes: dict[tuple[_CauseKind, str, str | None], _Cause] = {}
    for broken in changes.breaks.headers:
        kind: _CauseKind = "deprecated" if broken.kind == "deprecated" else "header_gone"
        if kind == "deprecated" or (broken.public and broken.kind != "unlisted"):
            path = broken.header
            causes[kind, path, None] = _Cause(kind, path, None, broken, successors.get(path))
            if kind == "header_gone":
                gone[path] = causes[kind, path, None]

    def cause_of(kind: _CauseKind, file: str, dropped: str | None) -> _Cause:
        new = _Cause(kind, file, dropped)
        return gone.get(dropped or file) or causes.setdefault((kind, file, dropped), new)

    def most_harmful_first(cause: _Cause) -> tuple[bool, int, int]:
        has_only_moved = bool(cause.header and cause.header.to)
        return has_only_moved, -len(cause.lost_names), -len(cause.affected_headers)

    for effect in changes.no_longer_brings_in:
        cause_of("include_dropped", *effect.include).effects.append(effect)
    for effect in changes.may_no_longer_bring_in:
        cause_of("include_dropped", *effect.include).possible_effects.append(effect)
    removed = {name for broken in changes.breaks.declarations for name in broken.removed_names}
    for loss in changes.causes:
        has_own_entry = loss.name in removed and loss.edit == "deleted"
        if (loss.public or loss.verdict == "breaks") and not has_own_entry:
            cause_of(loss.edit, loss.file, loss.dropped).names.append(loss)
    return sorted(causes.values(), key=most_harmful_first)


class _NameLoss(NamedTuple):
    """How a name was lost, and by which headers. Names that agree in all this share a line."""

    is_internal: bool
    still_exists: bool
    part: LostPart
    surely: tuple[str, ...]
    perhaps: tuple[str, ...]

    def line(self, subject: str, *names: Sequence[str]) -> Line:
        """Word the loss after the template `subject`, which `names` fill."""
        how = _HOW_LOST[self.part]
        if not self.surely:
            return Line.of(f"{subject}perhaps {how} by {{}}", *names, self.perhaps)
        if not self.perhaps:
            return Line.of(f"{subject}{how} by {{}}", *names, self.surely)
        template = f"{subject}{how} by {{}}, and perhaps by {{}}"
        return Line.of(template, *names, self.surely, self.perhaps)


def _names_by_loss(causes: Sequence[NameCause]) -> dict[_NameLoss, list[str]]:
    """Group names by their loss: public ones first, then deleted ones, then the widest losses."""
    by_name: defaultdict[tuple[str, LostPart], list[NameCause]] = defaultdict(list)
    for cause in causes:
        by_name[cause.name, cause.lost].append(cause)
    groups: defaultdict[_NameLoss, list[str]] = defaultdict(list)
    for (name, part), own in sorted(by_name.items()):
        surely = tuple(h for cause in own if cause.verdict == "breaks" for h in cause.headers)
        perhaps = tuple(h for cause in own if cause.verdict != "breaks" for h in cause.headers)
        is_internal = not any(cause.public for cause in own)
        groups[_NameLoss(is_internal, own[0].edit != "deleted", part, surely, perhaps)].append(name)

    def rank(loss: _NameLoss) -> tuple[bool, bool, int, int]:
        return loss.is_internal, loss.still_exists, -len(loss.surely), -len(groups[loss])

    return {loss: groups[loss] for loss in sorted(groups, key=rank)}


def _effect_lines(effects: Iterable[Effect], verb: str, *, certain: bool) -> Iterator[Line]:
    """Yield a line for each set of headers that lose or gain the same files, public ones first."""
    all_affected = (affected for effect in effects for affected in effect.headers)
    headers_by_files: defaultdict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for affected in sorted(all_affected, key=lambda a: prominence(a.header, a.public)):
        headers_by_files[affected.files][affected.header] = None
    for files, headers in headers_by_files.items():
        inflected = f"{verb}s" if len(headers) == 1 else verb
        predicate = inflected if certain else f"may {verb}"
        yield Line.of(f"{{}} {predicate} {{}}", headers, files)


def _affects_public(names: Iterable[NameCause], effects: Iterable[Effect]) -> bool:
    return any(name.public for name in names) or any(
        affected.public for effect in effects for affected in effect.headers
    )
