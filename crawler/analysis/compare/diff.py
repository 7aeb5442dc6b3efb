"""What changed between versions. What either side does not know is never a change."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from crawler.analysis.compare.breaks import Breaks, Causes, breaks_between
from crawler.analysis.compare.code import Texts, code_diff
from crawler.analysis.compare.contrast import Contrast, Extra, ExtraExternals, Pair, VersionPair
from crawler.analysis.compare.declarations import headers_not_compared, inline_namespaces_gone
from crawler.analysis.compare.effects import Effects, effects_on
from crawler.analysis.compare.matching import NamesPair, align
from crawler.analysis.compare.result import Change, CodeDiff, Diff, FirstRelease
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_code, public_headers
from crawler.analysis.graph.typed_paths import folders_of, under_folder
from crawler.analysis.graph.walks import reachable
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.versions import ROOT_VERSION, is_numbered
from crawler.text import counted

_PathTest = Callable[[str], bool]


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

    With both versions' `names`, the changed declarations and the lost names are found too. With
    the versions `between`, oldest first, each change gets the first release that has it.
    `labels` are the files or folders that the graphs came from, for want of better titles.
    With both versions' `texts`, from `load_texts`, `code` holds the public headers' changed code.
    """
    comparison = Comparison(old, new, names=names, labels=labels)
    is_under = under_folder(under, comparison.paths)
    changes = comparison.where(is_under, texts)
    start = align(old, new, names[0])
    steps = (
        Comparison(start.graph, step.graph, names=(start.names, step.names))
        for step in (align(graph, new, its_names) for graph, its_names in between)
    )
    versions, releases = releases_of(changes, (step.where(is_under) for step in steps))
    return replace(changes, between=versions, releases=releases)


class Comparison:
    """Two versions, compared once. Taking one folder's part of the result costs little."""

    def __init__(
        self,
        old: Graph,
        new: Graph,
        *,
        names: NamesPair = (None, None),
        labels: tuple[str, str] | None = None,
    ) -> None:
        self.pair = pair = VersionPair(old, new, names)
        old = pair.old.graph
        self._before, self._after = before, after = pair.old.index, pair.new.index
        self.paths = sorted({*before.paths, *after.paths})
        self._titles = titles(old, new, labels)
        self._has_externals = old.externals is not None and new.externals is not None
        self._was_public, self._is_public = pair.old.public, pair.new.public

        paired = {move.old: move.new for move in pair.moves.values()}
        back = pair.contrast
        forth = Contrast(after, before, set(paired.values()), is_newer=True)
        self._hidden = hidden = back.hidden_files | forth.hidden_files
        self._removed, self._added = back.files, forth.files
        self._moves = {was: now for was, now in paired.items() if hidden.isdisjoint((was, now))}
        self._gone = list(back.includes(before.paths))
        self._come = list(forth.includes(after.paths))
        self._externals = ExtraExternals(back, self._gone), ExtraExternals(forth, self._come)
        self._conditional_gone = list(back.conditional(before.paths))
        self._conditional_come = list(forth.conditional(after.paths))
        self._unsettled = {*before.unsettled_files(), *after.unsettled_files()}

        unseen = _unsure(self._come), _unsure(self._gone)
        effects = Effects((before, after), unseen, self._moves, self._was_public | self._is_public)
        causes = Causes(pair.old, pair.new, self._moves)
        self._lost, self._maybe_lost = (
            [replace(each, fix=causes.fix_for(each)) for each in effects.lost(sure=sure)]
            for sure in (True, False)
        )
        self._gained, self._maybe_gained = effects.gained(), effects.gained(sure=False)
        self._unclear = effects.undetermined()

        self._breaks = breaks_between(pair)
        if not (has_public_listings(old) and has_public_listings(new)):
            self._breaks = replace(self._breaks, names_compared=False)
        self._not_compared = headers_not_compared(pair) if pair.has_names else set()
        self._inline_namespaces_gone = inline_namespaces_gone(pair) if pair.has_names else ()
        self._causes = list(causes.of_names(self._breaks.names, self._lost + self._maybe_lost))
        replaced = (h for h in self._breaks.headers if h.public and h.kind != "unlisted")
        self._successors = list(map(causes.successor, replaced))

    def under(self, folder: str | None = None, texts: tuple[Texts, Texts] | None = None) -> Diff:
        """What `diff` gives for a folder, or for the whole library, without releases between."""
        return self.where(under_folder(folder, self.paths), texts)

    def by_folder(self) -> Mapping[str, Diff]:
        """`under` for the whole library, as "", and for each folder of either version.

        The folders in which nothing changed share one result.
        """
        files: dict[str, set[str]] = {"": set(self.paths)}
        for path in self.paths:
            for folder in folders_of([path]):
                files.setdefault(_folder_key(folder), set()).add(path)
        touched, nothing = set(self._touched()), self.where(lambda _: False)
        diffs = {
            key: nothing if touched.isdisjoint(paths) else self.where(paths.__contains__)
            for key, paths in files.items()
        }
        return {folder: diffs[_folder_key(folder)] for folder in ("", *folders_of(self.paths))}

    def _touched(self) -> Iterator[str]:
        """Each file by which `where` selects something."""
        yield from (*self._hidden, *self._removed, *self._added, *self._unsettled, *self._unclear)
        yield from (each.source for each in self._gone + self._come)
        yield from (each.source for each in self._conditional_gone + self._conditional_come)
        for effect in (*self._lost, *self._maybe_lost, *self._gained, *self._maybe_gained):
            yield from (each.header for each in effect.headers)
        yield from (each.header for each in self._breaks.headers)
        yield from (*self._not_compared, *(each.file for each in self._breaks.declarations))
        yield from (header for each in self._breaks.names for header in each.headers)

    def where(self, is_under: _PathTest, texts: tuple[Texts, Texts] | None = None) -> Diff:
        """The changes to the files that pass a test."""

        def kept(paths: Iterable[str]) -> tuple[str, ...]:
            return tuple(sorted(filter(is_under, paths)))

        before, after, has_externals = self._before, self._after, self._has_externals
        gone = [each for each in self._gone if is_under(each.source)]
        come = [each for each in self._come if is_under(each.source)]
        (dropped, maybe_dropped), (taken_up, maybe_taken_up) = (
            each.under(is_under) for each in self._externals
        )
        undetermined = (e for e in gone + come if has_externals or not e.is_external)
        unclear = kept(self._unclear)
        unlisted = _unlisted_below(before, unclear) | _unlisted_below(after, unclear)
        public = self._was_public
        causes = (
            replace(each, headers=headers, public=each.public and not public.isdisjoint(headers))
            for each in self._causes
            if (headers := tuple(filter(is_under, each.headers)))
        )
        code, code_unread = self._code(texts, is_under) if texts else (None, ())
        generators = before.graph.versions[0].generator, after.graph.versions[0].generator
        changes = Diff(
            old=before.version,
            new=after.version,
            files_added=kept(self._added),
            files_removed=kept(self._removed),
            files_moved=tuple(m for m in sorted(self._moves.items()) if any(map(is_under, m))),
            includes_added=_sure(come),
            includes_removed=_sure(gone),
            externals_added=tuple(taken_up) if has_externals else None,
            externals_removed=tuple(dropped) if has_externals else None,
            no_longer_brings_in=effects_on(self._lost, is_under),
            newly_brings_in=effects_on(self._gained, is_under),
            undetermined=_unsure(each for each in undetermined if not each.is_respelled),
            undetermined_headers=unclear,
            unsettled=kept(self._unsettled),
            warnings=(),
            titles=self._titles,
            unlisted=tuple(name[1:-1] for name in sorted(unlisted)),
            breaks=_narrowed(self._breaks, is_under),
            conditional_added=tuple(c for c in self._conditional_come if is_under(c.source)),
            conditional_removed=tuple(c for c in self._conditional_gone if is_under(c.source)),
            may_no_longer_bring_in=effects_on(self._maybe_lost, is_under),
            may_newly_bring_in=effects_on(self._maybe_gained, is_under),
            undetermined_files=kept(self._hidden),
            undetermined_externals=tuple(maybe_dropped + maybe_taken_up) if has_externals else (),
            public_headers_added=kept(self._added & self._is_public),
            causes=tuple(causes),
            successors=tuple(each for each in self._successors if is_under(each.header)),
            generators=None if generators[0] == generators[1] else generators,
            prefixes=self.pair.prefixes,
            inline_namespaces_gone=self._inline_namespaces_gone,
            code=code,
            code_unread=tuple(sorted({*code_unread, *kept(self._not_compared)})),
        )
        unsettled = len(before.unsettled), len(after.unsettled)
        return replace(changes, warnings=tuple(warnings_of(changes, unsettled)))

    def _code(
        self, texts: tuple[Texts, Texts], is_under: _PathTest
    ) -> tuple[tuple[CodeDiff, ...], tuple[str, ...]]:
        """The public headers' changed code, and the public headers of which a text is missing."""
        renamed = self.pair.renamed
        old_texts = {renamed.get(path, path): text for path, text in texts[0].items()}
        versions = self._before.graph.versions[0], self._after.graph.versions[0]
        is_numbered = all(version.has_line_numbers for version in versions)
        found, unread = [], []
        for was, now in self._public_pairs():
            if not any(is_under(path) for path in (was, now) if path):
                continue
            old, new = old_texts.get(was) if was else "", texts[1].get(now) if now else ""
            if old is None or new is None:
                unread.append(now or was or "")
            elif changed := code_diff((was, now), old, new, is_numbered=is_numbered):
                found.append(changed)
        found.sort(key=lambda each: (not each.has_lost_lines, each.file))
        return tuple(found), tuple(sorted(unread))

    def _public_pairs(self) -> Iterator[tuple[str | None, str | None]]:
        """Each public header's old and new path. None is where it surely does not exist."""
        public = public_code(self._before.graph) | public_code(self._after.graph)
        arrived = set(self._moves.values())
        for path in self.paths:
            if path in self._hidden or path in arrived:
                continue
            now = self._moves.get(path, None if path in self._removed else path)
            if path in public or now in public:
                yield None if path in self._added else path, now


def has_public_listings(graph: Graph) -> bool:
    """Whether the listing of each public header was read."""
    return public_headers(graph).isdisjoint(f.path for f in graph.files if not f.has_listing)


def _folder_key(folder: str) -> str:
    """`--under` ignores case and a leading slash."""
    return folder.lstrip("/").casefold()


def _sure(extras: Iterable[Extra]) -> tuple[Pair, ...]:
    return tuple(sorted(each.pair for each in extras if each.is_sure and not each.is_external))


def _unsure(extras: Iterable[Extra]) -> tuple[Pair, ...]:
    return tuple(sorted(each.pair for each in extras if not each.is_sure))


def _narrowed(breaks: Breaks, is_under: _PathTest) -> Breaks:
    headers = (each for each in breaks.headers if is_under(each.header))
    names = (replace(each, headers=tuple(filter(is_under, each.headers))) for each in breaks.names)
    return replace(
        breaks,
        headers=tuple(headers),
        names=tuple(each for each in names if each.headers),
        declarations=tuple(each for each in breaks.declarations if is_under(each.file)),
    )


def _unlisted_below(index: Index, headers: Iterable[str]) -> set[str]:
    if not (starts := [index.number[path] for path in headers if path in index.number]):
        return set()
    reached = reachable(starts, index.hinted_edges)
    gaps = (gap for gap in index.gaps if gap.is_open and gap.source in reached)
    return {gap.doubt.name for gap in gaps if gap.doubt.name}


_Key = tuple[Change, tuple[str, ...]]


def releases_of(
    whole: Diff, steps: Iterable[Diff]
) -> tuple[tuple[str, ...], tuple[FirstRelease, ...]]:
    """The versions of `steps`, and the first release of each change in `whole`.

    Each step compares the old version with one release between. A change is left undated if the
    step before its first could not tell whether it was there already.
    """
    first: dict[_Key, str | None] = {}
    versions: list[str] = []
    before: Diff | None = None
    for step in steps:
        first, before = _advanced(first, before, step), step
        versions.append(step.new)
    if before is None:
        return (), ()
    first = _advanced(first, before, whole)
    dated = ((change, first[_in_old_paths(change, whole)]) for change in _changes(whole))
    releases = dict.fromkeys(FirstRelease(*change, version) for change, version in dated if version)
    return tuple(versions), tuple(releases)


def _advanced(
    first: dict[_Key, str | None], before: Diff | None, step: Diff
) -> dict[_Key, str | None]:
    unseen = _unseen(before) if before else set()
    return {
        key: first.get(key, None if unseen.intersection((key[1], key[1][:1])) else step.new)
        for key in (_in_old_paths(change, step) for change in _changes(step))
    }


def _in_old_paths(key: _Key, changes: Diff) -> _Key:
    """The key with the old version's paths, so that it stays the same when a file moves later."""
    change, subject = key
    if change not in ("no_longer_brings_in", "newly_brings_in"):
        return key
    moved_from = {target: source for source, target in changes.files_moved}
    return change, tuple(moved_from.get(path, path) for path in subject)


def _changes(changes: Diff) -> Iterator[_Key]:
    names = (each.name for each in changes.breaks.names if each.verdict == "breaks")
    deprecated = (each.header for each in changes.breaks.headers if each.kind == "deprecated")
    subjects: dict[Change, Iterable[tuple[str, ...]]] = {
        "file_added": zip(changes.files_added),
        "file_removed": zip(changes.files_removed),
        "include_added": changes.includes_added,
        "include_removed": changes.includes_removed,
        "conditional_added": ((c.source, c.name) for c in changes.conditional_added),
        "conditional_removed": ((c.source, c.name) for c in changes.conditional_removed),
        "external_added": zip(changes.externals_added or ()),
        "external_removed": zip(changes.externals_removed or ()),
        "no_longer_brings_in": (effect.include for effect in changes.no_longer_brings_in),
        "newly_brings_in": (effect.include for effect in changes.newly_brings_in),
        "header_deprecated": zip(deprecated),
        "name_lost": zip(names),
        "declaration": ((each.name, each.old) for each in changes.breaks.declarations),
    }
    return ((change, subject) for change in subjects for subject in subjects[change])


def _unseen(changes: Diff) -> set[tuple[str, ...]]:
    """The includes, files, external headers and names that a comparison left undetermined."""
    names = (each.name for each in changes.breaks.names if each.verdict == "cannot_tell")
    singles = (*changes.undetermined_files, *changes.undetermined_externals, *names)
    return {*changes.undetermined, *zip(singles)}


_LONGEST = 100


def title(graph: Graph, label: str | None = None) -> str:
    """`label` is the file or folder that the graph came from."""
    name = graph.versions[0].name
    if name != ROOT_VERSION:
        return name
    return _project(graph) or _tail(label, 1) or graph.versions[0].project_name or "the site"


def titles(old: Graph, new: Graph, labels: tuple[str, str] | None = None) -> tuple[str, str]:
    """Two titles that differ, if anything tells the versions apart."""
    was, now = labels or (None, None)
    plain = title(old, was), title(new, now)
    depths = range(1, max(len((label or "").split("/")) for label in (was, now)) + 1)
    choices = [plain, (_project(old), _project(new))]
    choices += [(_tail(was, depth), _tail(now, depth)) for depth in depths]
    for first, second in choices:
        if first and second and first != second:
            return first, second
    return plain if is_numbered(plain[0]) else (f"{plain[0]} before", f"{plain[1]} now")


def _project(graph: Graph) -> str | None:
    name, number = graph.versions[0].project_name, graph.versions[0].project_number
    return f"{name or ''} {number}".strip()[:_LONGEST] if number else None


def _tail(label: str | None, depth: int) -> str:
    parts = [part for part in (label or "").replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(parts[-depth:])


def warnings_of(changes: Diff, unsettled: tuple[int, int]) -> Iterator[str]:
    """`unsettled` counts each version's unsettled files."""
    yield from build_warnings(changes)
    for count, title in zip(unsettled, changes.titles or (changes.old, changes.new), strict=True):
        if count:
            files = counted(count, "file")
            yield f"{title} leaves {files} unsettled; changes there may be missed."
    if unlisted := [f"<{name}>" for name in changes.unlisted]:
        named = " and ".join(unlisted) if len(unlisted) <= 2 else f"{len(unlisted):,} headers"
        yield f"What comes in through {named}, not on the site, is undetermined."


def build_warnings(changes: Diff) -> Iterator[str]:
    """What differs for a whole version: its inline namespace, or how its site was built."""
    for name in changes.inline_namespaces_gone:
        yield (
            f"The inline namespace {name} is gone. Code that spells it out, as a forward "
            "declaration must, breaks: include the library's header instead."
        )
    if changes.generators:
        was, now = (generator or "unknown" for generator in changes.generators)
        yield f"The generators differ ({was}, then {now}), so some changes may be Doxygen's own."
    for pair in changes.prefixes:
        was, now = (prefix or "(none)" for prefix in pair)
        yield f"The path prefix changed from {was} to {now}; paths are shown with the new one."
