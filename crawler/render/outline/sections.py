"""The sections of a diff's outline, in order of harm."""

from collections.abc import Iterable, Iterator, Mapping

from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.result import Change, Diff
from crawler.analysis.graph.typed_paths import bracketed
from crawler.model.graph import Conditional
from crawler.model.known_headers import STANDARD_HEADERS
from crawler.render.outline.declarations import declaration_entry
from crawler.render.outline.losses import CauseKind, edits_of, effect_lines
from crawler.render.outline.parts import Entry, Group, Line, Section
from crawler.text import counted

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
