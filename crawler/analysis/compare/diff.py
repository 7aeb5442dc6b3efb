"""`diff`: what changed between two versions. What either side does not know is never a change.

`Comparison` runs the other modules of this package once, and assembles a `Diff` for any folder. The
functions after it date each change to a release, choose the titles of the two versions, and word
the warnings.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from crawler.analysis.compare.breaks import Breaks, Causes, NameCause, breaks_between
from crawler.analysis.compare.code import Texts, code_diff
from crawler.analysis.compare.contrast import (
    Contrast,
    ExtraExternals,
    ExtraInclude,
    Pair,
    VersionPair,
)
from crawler.analysis.compare.declarations import headers_not_compared, inline_namespaces_gone
from crawler.analysis.compare.effects import Effects, effects_on
from crawler.analysis.compare.matching import NamesPair, align
from crawler.analysis.compare.result import Change, CodeDiff, Diff, FirstRelease
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_code, public_headers
from crawler.analysis.graph.typed_paths import folders_of, unbracketed, under_folder
from crawler.analysis.graph.walks import reachable
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.versions import ROOT_VERSION, is_release_name
from crawler.text import counted

_PathTest = Callable[[str], bool]
_ChangeKey = tuple[Change, tuple[str, ...]]
"""The kind and the subject of one change, as in `FirstRelease`."""
_MAX_TITLE_LENGTH = 100


def diff(
    old: Graph,
    new: Graph,
    *,
    under: str | None = None,
    names: NamesPair = (None, None),
    between: Iterable[tuple[Graph, Names | None]] = (),
    labels: tuple[str, str] | None = None,
    texts: tuple[Texts, Texts] | None = None,
) -> Diff:
    """Compare two versions. `under` keeps to the files of one folder, and their includes.

    With both versions' `names`, the changed declarations and the lost names are found too. With the
    versions `between`, oldest first, each change gets the first release that has it. With both
    versions' `texts`, from `load_texts`, `code` holds the public headers' changed code. `labels`
    are the files or folders that the graphs came from, and serve as titles if the graphs give none.
    """
    comparison = Comparison(old, new, names=names, labels=labels)
    is_under = under_folder(under, comparison.paths)
    changes = comparison.restricted_to(is_under, texts)
    old_names, _ = names
    start = align(old, new, old_names)

    def changes_up_to(graph: Graph, graph_names: Names | None) -> Diff:
        step = align(graph, new, graph_names)
        partial = Comparison(start.graph, step.graph, names=(start.names, step.names))
        return partial.restricted_to(is_under)

    versions, releases = _first_releases(changes, (changes_up_to(*step) for step in between))
    return replace(changes, between=versions, releases=releases)


class Comparison:
    """Two versions, compared once. Taking one folder's part of the result then costs little.

    The arguments are as in `diff`.
    """

    def __init__(
        self,
        old: Graph,
        new: Graph,
        *,
        names: NamesPair = (None, None),
        labels: tuple[str, str] | None = None,
    ) -> None:
        self.pair = pair = VersionPair(old, new, names)
        old = pair.old.graph  # With aligned paths.
        before, after = pair.old.index, pair.new.index
        self._before, self._after = before, after
        self.paths = sorted({*before.paths, *after.paths})
        """The files of either version."""
        self._titles = titles(old, new, labels)
        self._has_externals = old.externals is not None and new.externals is not None
        self._old_public, self._new_public = pair.old.public, pair.new.public

        # The files and includes that only one version has.
        moves = {move.old: move.new for move in pair.moves.values()}
        only_old = pair.contrast
        only_new = Contrast(after, before, set(moves.values()), is_newer=True)
        self._hidden_files = only_old.hidden_files | only_new.hidden_files
        self._removed_files, self._added_files = only_old.files, only_new.files
        self._moves = {
            source: target
            for source, target in moves.items()
            if self._hidden_files.isdisjoint((source, target))
        }
        self._removed_includes = list(only_old.includes(before.paths))
        self._added_includes = list(only_new.includes(after.paths))
        self._removed_externals = ExtraExternals(only_old, self._removed_includes)
        self._added_externals = ExtraExternals(only_new, self._added_includes)
        self._removed_conditional = list(only_old.conditional(before.paths))
        self._added_conditional = list(only_new.conditional(after.paths))
        self._unsettled = {*before.unsettled_files(), *after.unsettled_files()}

        # What those changes do to the reach of each header.
        unseen = _unsure_includes(self._added_includes), _unsure_includes(self._removed_includes)
        effects = Effects((before, after), unseen, self._moves, self._old_public | self._new_public)
        causes = Causes(pair.old, pair.new, self._moves)
        self._lost = [replace(e, fix=causes.fix_for(e)) for e in effects.lost()]
        self._maybe_lost = [replace(e, fix=causes.fix_for(e)) for e in effects.lost(sure=False)]
        self._gained, self._maybe_gained = effects.gained(), effects.gained(sure=False)
        self._undetermined_headers = effects.undetermined()

        # What users lose, and why.
        self._breaks = breaks_between(pair)
        if not (has_public_listings(old) and has_public_listings(new)):
            self._breaks = replace(self._breaks, names_compared=False)
        self._not_compared = headers_not_compared(pair) if pair.has_names else set()
        self._inline_namespaces_gone = inline_namespaces_gone(pair) if pair.has_names else ()
        self._causes = list(causes.of_names(self._breaks.names, self._lost + self._maybe_lost))
        self._successors = [
            causes.successor(header)
            for header in self._breaks.headers
            if header.public and header.kind != "unlisted"
        ]

    def under(self, folder: str | None = None, texts: tuple[Texts, Texts] | None = None) -> Diff:
        """Return what `diff` gives for a folder or the whole library, without dates of changes."""
        return self.restricted_to(under_folder(folder, self.paths), texts)

    def by_folder(self) -> Mapping[str, Diff]:
        """Return the changes under each folder of either version, and under "" all changes.

        The folders in which nothing changed share one result.
        """
        files: dict[str, set[str]] = {"": set(self.paths)}
        for path in self.paths:
            for folder in folders_of([path]):
                files.setdefault(_folder_key(folder), set()).add(path)
        touched, nothing = set(self._touched_files()), self.restricted_to(lambda _: False)
        diffs = {
            key: nothing if touched.isdisjoint(paths) else self.restricted_to(paths.__contains__)
            for key, paths in files.items()
        }
        return {folder: diffs[_folder_key(folder)] for folder in ("", *folders_of(self.paths))}

    def _touched_files(self) -> Iterator[str]:
        """Yield every path for which `restricted_to` reports anything. Keep the two in step."""
        yield from self._hidden_files
        yield from self._removed_files
        yield from self._added_files
        yield from self._unsettled
        yield from self._undetermined_headers
        yield from self._not_compared
        for include in self._removed_includes + self._added_includes:
            yield include.source
        for conditional in self._removed_conditional + self._added_conditional:
            yield conditional.source
        for effect in (*self._lost, *self._maybe_lost, *self._gained, *self._maybe_gained):
            yield from (affected.header for affected in effect.headers)
        for header_break in self._breaks.headers:
            yield header_break.header
        for declaration in self._breaks.declarations:
            yield declaration.file
        for name_break in self._breaks.names:
            yield from name_break.headers

    def restricted_to(self, is_under: _PathTest, texts: tuple[Texts, Texts] | None = None) -> Diff:
        """Return the changes to the files whose paths pass `is_under`."""

        def kept(paths: Iterable[str]) -> tuple[str, ...]:
            return tuple(sorted(filter(is_under, paths)))

        before, after, has_externals = self._before, self._after, self._has_externals
        removed = [include for include in self._removed_includes if is_under(include.source)]
        added = [include for include in self._added_includes if is_under(include.source)]
        externals_removed, externals_maybe_removed = self._removed_externals.under(is_under)
        externals_added, externals_maybe_added = self._added_externals.under(is_under)
        undetermined_externals = tuple(externals_maybe_removed + externals_maybe_added)
        comparable = (
            include
            for include in removed + added
            if (has_externals or not include.is_external) and not include.is_respelled
        )
        unclear = kept(self._undetermined_headers)
        unlisted = _unlisted_below(before, unclear) | _unlisted_below(after, unclear)
        code, code_unread = self._changed_code(texts, is_under) if texts else (None, ())
        old_generator = before.graph.versions[0].generator
        new_generator = after.graph.versions[0].generator
        changes = Diff(
            old=before.version,
            new=after.version,
            files_added=kept(self._added_files),
            files_removed=kept(self._removed_files),
            files_moved=tuple(m for m in sorted(self._moves.items()) if any(map(is_under, m))),
            includes_added=_sure_includes(added),
            includes_removed=_sure_includes(removed),
            externals_added=tuple(externals_added) if has_externals else None,
            externals_removed=tuple(externals_removed) if has_externals else None,
            no_longer_brings_in=effects_on(self._lost, is_under),
            newly_brings_in=effects_on(self._gained, is_under),
            undetermined=_unsure_includes(comparable),
            undetermined_headers=unclear,
            unsettled=kept(self._unsettled),
            warnings=(),
            titles=self._titles,
            unlisted=tuple(unbracketed(name) for name in sorted(unlisted)),
            breaks=_restricted_breaks(self._breaks, is_under),
            conditional_added=tuple(c for c in self._added_conditional if is_under(c.source)),
            conditional_removed=tuple(c for c in self._removed_conditional if is_under(c.source)),
            may_no_longer_bring_in=effects_on(self._maybe_lost, is_under),
            may_newly_bring_in=effects_on(self._maybe_gained, is_under),
            undetermined_files=kept(self._hidden_files),
            undetermined_externals=undetermined_externals if has_externals else (),
            public_headers_added=kept(self._added_files & self._new_public),
            causes=tuple(self._restricted_causes(is_under)),
            successors=tuple(found for found in self._successors if is_under(found.header)),
            generators=None if old_generator == new_generator else (old_generator, new_generator),
            prefixes=self.pair.prefixes,
            inline_namespaces_gone=self._inline_namespaces_gone,
            code=code,
            code_unread=tuple(sorted({*code_unread, *kept(self._not_compared)})),
        )
        unsettled_counts = len(before.unsettled), len(after.unsettled)
        return replace(changes, warnings=tuple(_warnings(changes, unsettled_counts)))

    def _restricted_causes(self, is_under: _PathTest) -> Iterator[NameCause]:
        for cause in self._causes:
            if headers := tuple(filter(is_under, cause.headers)):
                public = cause.public and not self._old_public.isdisjoint(headers)
                yield replace(cause, headers=headers, public=public)

    def _changed_code(
        self, texts: tuple[Texts, Texts], is_under: _PathTest
    ) -> tuple[tuple[CodeDiff, ...], tuple[str, ...]]:
        """Return the public headers' changed code, and the public headers that lack a text."""
        old_texts, new_texts = texts
        old_texts = {self.pair.renamed.get(path, path): text for path, text in old_texts.items()}
        versions = self._before.graph.versions[0], self._after.graph.versions[0]
        has_lines = all(version.has_line_numbers for version in versions)
        found, unread = [], []
        for paths in self._public_pairs():
            if not any(is_under(path) for path in paths if path):
                continue
            old_path, new_path = paths
            old_text = old_texts.get(old_path) if old_path else ""
            new_text = new_texts.get(new_path) if new_path else ""
            if old_text is None or new_text is None:
                unread.append(new_path or old_path or "")
            elif changed := code_diff(paths, old_text, new_text, is_numbered=has_lines):
                found.append(changed)
        found.sort(key=lambda header: (not header.has_lost_lines, header.file))
        return tuple(found), tuple(sorted(unread))

    def _public_pairs(self) -> Iterator[tuple[str | None, str | None]]:
        """Yield each public header's old and new path, with None where it surely does not exist."""
        public = public_code(self._before.graph) | public_code(self._after.graph)
        move_targets = set(self._moves.values())
        for path in self.paths:
            if path in self._hidden_files or path in move_targets:
                continue
            old_path = None if path in self._added_files else path
            new_path = self._moves.get(path, None if path in self._removed_files else path)
            if path in public or new_path in public:
                yield old_path, new_path


def has_public_listings(graph: Graph) -> bool:
    """Whether the listing of each public header was read."""
    return public_headers(graph).isdisjoint(f.path for f in graph.files if not f.has_listing)


def _folder_key(folder: str) -> str:
    """Return what identifies a folder for `--under`, which ignores case and a leading slash."""
    return folder.lstrip("/").casefold()


def _sure_includes(extras: Iterable[ExtraInclude]) -> tuple[Pair, ...]:
    """Return the includes of listed files that the other version surely lacks."""
    return tuple(sorted(extra.pair for extra in extras if extra.is_sure and not extra.is_external))


def _unsure_includes(extras: Iterable[ExtraInclude]) -> tuple[Pair, ...]:
    """Return the includes, external ones too, that the other version may have unseen."""
    return tuple(sorted(extra.pair for extra in extras if not extra.is_sure))


def _restricted_breaks(breaks: Breaks, is_under: _PathTest) -> Breaks:
    headers = (found for found in breaks.headers if is_under(found.header))
    names = (
        replace(found, headers=tuple(filter(is_under, found.headers))) for found in breaks.names
    )
    return replace(
        breaks,
        headers=tuple(headers),
        names=tuple(found for found in names if found.headers),
        declarations=tuple(found for found in breaks.declarations if is_under(found.file)),
    )


def _unlisted_below(index: Index, headers: Iterable[str]) -> set[str]:
    """Return the `<name>` of each unlisted header that one of `headers` may reach."""
    if not (starts := [index.number[path] for path in headers if path in index.number]):
        return set()
    reached = reachable(starts, index.hinted_edges)
    gaps = (gap for gap in index.gaps if gap.is_open and gap.source in reached)
    return {gap.doubt.name for gap in gaps if gap.doubt.name}


def _first_releases(
    whole: Diff, steps: Iterable[Diff]
) -> tuple[tuple[str, ...], tuple[FirstRelease, ...]]:
    """Return the versions of `steps`, and the first release of each change in `whole`.

    Each step compares the old version with one release in between, oldest first. A change is left
    undated if the step before its first could not tell whether it was there already.
    """
    first_seen: dict[_ChangeKey, str | None] = {}
    versions: list[str] = []
    previous: Diff | None = None
    for step in steps:
        first_seen = _advance(first_seen, previous, step)
        previous = step
        versions.append(step.new)
    if previous is None:
        return (), ()
    first_seen = _advance(first_seen, previous, whole)
    releases = []
    for key in _change_keys(whole):
        if version := first_seen[_in_old_paths(key, whole)]:
            releases.append(FirstRelease(*key, version))
    return tuple(versions), tuple(dict.fromkeys(releases))


def _advance(
    first_seen: dict[_ChangeKey, str | None], previous: Diff | None, step: Diff
) -> dict[_ChangeKey, str | None]:
    """Return the first release of each change of `step`, given those of the `previous` step.

    None stands for a change that cannot be dated. A change that `step` has undone is forgotten.
    """
    undetermined = _undetermined_subjects(previous) if previous else set()
    result = {}
    for change in _change_keys(step):
        key = _in_old_paths(change, step)
        _, subject = key
        if key in first_seen:
            result[key] = first_seen[key]
        elif subject in undetermined or (subject[0],) in undetermined:
            result[key] = None
        else:
            result[key] = step.new
    return result


def _in_old_paths(key: _ChangeKey, changes: Diff) -> _ChangeKey:
    """Return `key` with the old version's paths, so that a later move does not change it."""
    change, subject = key
    if change not in ("no_longer_brings_in", "newly_brings_in"):
        return key
    moved_from = {target: source for source, target in changes.files_moved}
    return change, tuple(moved_from.get(path, path) for path in subject)


def _change_keys(changes: Diff) -> Iterator[_ChangeKey]:
    """Yield the key of each change that can be dated."""
    breaks = changes.breaks
    names = (found.name for found in breaks.names if found.verdict == "breaks")
    deprecated = (found.header for found in breaks.headers if found.kind == "deprecated")
    subjects: dict[Change, Iterable[tuple[str, ...]]] = {
        "file_added": _as_subjects(changes.files_added),
        "file_removed": _as_subjects(changes.files_removed),
        "include_added": changes.includes_added,
        "include_removed": changes.includes_removed,
        "conditional_added": ((c.source, c.name) for c in changes.conditional_added),
        "conditional_removed": ((c.source, c.name) for c in changes.conditional_removed),
        "external_added": _as_subjects(changes.externals_added or ()),
        "external_removed": _as_subjects(changes.externals_removed or ()),
        "no_longer_brings_in": (effect.include for effect in changes.no_longer_brings_in),
        "newly_brings_in": (effect.include for effect in changes.newly_brings_in),
        "header_deprecated": _as_subjects(deprecated),
        "name_lost": _as_subjects(names),
        "declaration": ((found.name, found.old) for found in breaks.declarations),
    }
    return ((change, subject) for change in subjects for subject in subjects[change])


def _undetermined_subjects(changes: Diff) -> set[tuple[str, ...]]:
    """Return the includes, files, external headers and names that `changes` leaves undetermined."""
    names = (found.name for found in changes.breaks.names if found.verdict == "cannot_tell")
    singles = (*changes.undetermined_files, *changes.undetermined_externals, *names)
    return {*changes.undetermined, *_as_subjects(singles)}


def _as_subjects(names: Iterable[str]) -> list[tuple[str]]:
    return [(name,) for name in names]


def title(graph: Graph, label: str | None = None) -> str:
    """Return what headings call a version. `label` is the file or folder that `graph` came from."""
    name = graph.versions[0].name
    if name != ROOT_VERSION:
        return name
    return (
        _project_title(graph)
        or _label_tail(label, 1)
        or graph.versions[0].project_name
        or "the site"
    )


def titles(old: Graph, new: Graph, labels: tuple[str, str] | None = None) -> tuple[str, str]:
    """Return titles for two versions. They differ if anything tells the versions apart."""
    old_label, new_label = labels or ("", "")
    old_title, new_title = title(old, old_label), title(new, new_label)
    choices = [(old_title, new_title), (_project_title(old), _project_title(new))]
    deepest = max(len((label or "").split("/")) for label in (old_label, new_label))
    for depth in range(1, deepest + 1):
        choices.append((_label_tail(old_label, depth), _label_tail(new_label, depth)))
    for first, second in choices:
        if first and second and first != second:
            return first, second
    if is_release_name(old_title):
        return old_title, new_title
    return f"{old_title} before", f"{new_title} now"


def _project_title(graph: Graph) -> str | None:
    """Return the project's name and number as its site gives them, or None without a number."""
    name, number = graph.versions[0].project_name, graph.versions[0].project_number
    return f"{name or ''} {number}".strip()[:_MAX_TITLE_LENGTH] if number else None


def _label_tail(label: str | None, depth: int) -> str:
    """Return the last `depth` parts of the path `label`."""
    parts = [part for part in (label or "").replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(parts[-depth:])


def _warnings(changes: Diff, unsettled: tuple[int, int]) -> Iterator[str]:
    """Yield all warnings about `changes`. `unsettled` counts each version's unsettled files."""
    yield from whole_version_warnings(changes)
    for count, version_title in zip(
        unsettled, changes.titles or (changes.old, changes.new), strict=True
    ):
        if count:
            files = counted(count, "file")
            yield f"{version_title} leaves {files} unsettled; changes there may be missed."
    if unlisted := [f"<{name}>" for name in changes.unlisted]:
        named = " and ".join(unlisted) if len(unlisted) <= 2 else f"{len(unlisted):,} headers"
        yield f"What comes in through {named}, not on the site, is undetermined."


def whole_version_warnings(changes: Diff) -> Iterator[str]:
    """Yield the warnings about a whole version: its inline namespace, or how its site was built."""
    for name in changes.inline_namespaces_gone:
        yield (
            f"The inline namespace {name} is gone. Code that spells it out, as a forward "
            "declaration must, breaks: include the library's header instead."
        )
    if changes.generators:
        old, new = (generator or "unknown" for generator in changes.generators)
        yield f"The generators differ ({old}, then {new}), so some changes may be Doxygen's own."
    for pair in changes.prefixes:
        old, new = (prefix or "(none)" for prefix in pair)
        yield f"The path prefix changed from {old} to {new}; paths are shown with the new one."
