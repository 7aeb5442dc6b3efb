"""What changed between versions. What either side does not know is never a change."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.align import Prefixes, align
from crawler.analysis.compare.breaks import Breaks, find_breaks
from crawler.analysis.compare.contrast import Contrast, Extra, Pair
from crawler.analysis.compare.effects import Effect, Effects
from crawler.analysis.compare.externals import externals_only_in
from crawler.analysis.compare.moves import NamesPair, find_moves
from crawler.analysis.compare.releases import FirstRelease, releases_of
from crawler.analysis.compare.titles import titles
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.public import public_headers
from crawler.analysis.graph.typed_paths import under_folder
from crawler.analysis.graph.walks import reachable
from crawler.model.graph import Conditional, Graph
from crawler.model.names import Names
from crawler.text import counted


class Diff(msgspec.Struct, frozen=True, kw_only=True):
    """What changed from `old` to `new`, and what cannot be told."""

    old: str
    new: str
    files_added: tuple[str, ...]
    files_removed: tuple[str, ...]
    files_moved: tuple[Pair, ...]
    """Removed files, each with the added one that seems to replace it. Sites record no moves."""
    includes_added: tuple[Pair, ...]
    includes_removed: tuple[Pair, ...]
    externals_added: tuple[str, ...] | None
    """None unless the external includes of both versions were read."""
    externals_removed: tuple[str, ...] | None
    no_longer_brings_in: tuple[Effect, ...]
    newly_brings_in: tuple[Effect, ...]
    undetermined: tuple[Pair, ...]
    """Includes that one version proves, and the other neither proves nor rules out."""
    undetermined_headers: tuple[str, ...]
    """Headers of which it cannot be told whether they bring in the same files."""
    unsettled: tuple[str, ...]
    """Files whose includes either version leaves unsettled, so that changes may be missed."""
    warnings: tuple[str, ...]
    titles: Pair | None = None
    """What headings call the two versions."""
    breaks: Breaks = Breaks((), (), names_compared=False)
    conditional_added: tuple[Conditional, ...] = ()
    conditional_removed: tuple[Conditional, ...] = ()
    undetermined_files: tuple[str, ...] = ()
    """Files that one site lists, and that the other may only leave out."""
    undetermined_externals: tuple[str, ...] = ()
    may_no_longer_bring_in: tuple[Effect, ...] = ()
    """As `no_longer_brings_in`, but an unlisted header or unsettled file may make up for it."""
    may_newly_bring_in: tuple[Effect, ...] = ()
    between: tuple[str, ...] = ()
    """The versions in between that `releases` is drawn from."""
    releases: tuple[FirstRelease, ...] = ()
    unlisted: tuple[str, ...] = ()
    """As spelled: the headers that are not on the site, and leave a header's reach undetermined."""

    @property
    def has_changes(self) -> bool:
        return any(
            (
                self.files_added,
                self.files_removed,
                self.includes_added,
                self.includes_removed,
                self.conditional_added,
                self.conditional_removed,
                self.externals_added,
                self.externals_removed,
                self.no_longer_brings_in,
                self.newly_brings_in,
                *(each.kind == "deprecated" for each in self.breaks.headers),
                *(each.verdict == "breaks" for each in self.breaks.names),
            )
        )

    @property
    def has_doubts(self) -> bool:
        return any(
            (
                self.unsettled,
                self.undetermined,
                self.undetermined_headers,
                self.undetermined_files,
                self.undetermined_externals,
                *(each.verdict == "cannot_tell" for each in self.breaks.names),
            )
        )


def diff(
    old: Graph,
    new: Graph,
    *,
    under: str | None = None,
    names: NamesPair = (None, None),
    between: Iterable[tuple[Graph, Names | None]] = (),
    labels: tuple[str, str] | None = None,
) -> Diff:
    """Compare two versions. `under` keeps to the files of one folder, and their includes.

    With both versions' `names`, the names that headers no longer provide are found too. With
    the versions `between`, oldest first, each change gets the first release that has it.
    `labels` are the files or folders that the graphs came from, for want of better titles.
    """
    old, old_names, prefixes = align(old, new, names[0])
    is_under = under_folder(under, [file.path for graph in (old, new) for file in graph.files])
    headings = titles(old, new, labels)
    changes = _diff(old, new, (old_names, names[1]), is_under, headings, prefixes)
    steps = (
        _diff(old, step.graph, (old_names, step.names), is_under, headings, ())
        for step in (align(graph, new, its_names) for graph, its_names in between)
    )
    versions, releases = releases_of(changes, steps)
    return replace(changes, between=versions, releases=releases)


def _diff(
    old: Graph,
    new: Graph,
    names: NamesPair,
    is_under: Callable[[str], bool],
    headings: Pair,
    prefixes: Sequence[Prefixes],
) -> Diff:
    before, after = Index(old), Index(new)
    paired = {move.old: move.new for move in find_moves(old, new, names=names)}
    back, forth = Contrast(before, after, paired), Contrast(after, before, set(paired.values()))
    hidden = back.hidden_files | forth.hidden_files
    moves = {
        source: target for source, target in paired.items() if hidden.isdisjoint((source, target))
    }
    gone, come = list(back.includes(before.paths)), list(forth.includes(after.paths))
    public = public_headers(old) | public_headers(new)
    effects = Effects((before, after), (_unsure(come), _unsure(gone)), moves, public, is_under)
    gone, come = ([each for each in extras if is_under(each.source)] for extras in (gone, come))

    has_externals = old.externals is not None and new.externals is not None
    dropped, maybe_dropped = externals_only_in(back, gone, is_under)
    taken_up, maybe_taken_up = externals_only_in(forth, come, is_under)
    undetermined = (e for e in gone + come if has_externals or not e.is_external)

    breaks = _narrowed(find_breaks(old, new, names=names), hidden, is_under)
    has_names = breaks.names_compared and has_public_listings(old) and has_public_listings(new)

    unclear = effects.undetermined()
    unlisted = sorted(_unlisted_below(before, unclear) | _unlisted_below(after, unclear))

    def kept(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(filter(is_under, paths)))

    return Diff(
        old=before.version,
        new=after.version,
        files_added=kept(forth.files),
        files_removed=kept(back.files),
        files_moved=tuple(move for move in sorted(moves.items()) if any(map(is_under, move))),
        includes_added=_sure(come),
        includes_removed=_sure(gone),
        externals_added=tuple(taken_up) if has_externals else None,
        externals_removed=tuple(dropped) if has_externals else None,
        no_longer_brings_in=effects.lost(),
        newly_brings_in=effects.gained(),
        undetermined=_unsure(each for each in undetermined if not each.is_respelled),
        undetermined_headers=unclear,
        unsettled=kept({*before.unsettled_files(), *after.unsettled_files()}),
        warnings=tuple(_warnings(before, after, headings, prefixes, unlisted)),
        titles=headings,
        unlisted=tuple(name[1:-1] for name in unlisted),
        breaks=replace(breaks, names_compared=has_names),
        conditional_added=tuple(forth.conditional(kept(after.paths))),
        conditional_removed=tuple(back.conditional(kept(before.paths))),
        may_no_longer_bring_in=effects.lost(sure=False),
        may_newly_bring_in=effects.gained(sure=False),
        undetermined_files=kept(hidden),
        undetermined_externals=tuple(maybe_dropped + maybe_taken_up) if has_externals else (),
    )


def has_public_listings(graph: Graph) -> bool:
    """Whether the listing of each public header was read."""
    return public_headers(graph).isdisjoint(f.path for f in graph.files if f.lines is None)


def _sure(extras: Iterable[Extra]) -> tuple[Pair, ...]:
    return tuple(sorted(each.pair for each in extras if each.is_sure and not each.is_external))


def _unsure(extras: Iterable[Extra]) -> tuple[Pair, ...]:
    return tuple(sorted(each.pair for each in extras if not each.is_sure))


def _narrowed(breaks: Breaks, hidden: Set[str], is_under: Callable[[str], bool]) -> Breaks:
    headers = (
        replace(each, kind="unlisted", to=None, evidence=()) if each.header in hidden else each
        for each in breaks.headers
        if is_under(each.header)
    )
    names = (replace(each, headers=tuple(filter(is_under, each.headers))) for each in breaks.names)
    return replace(breaks, headers=tuple(headers), names=tuple(n for n in names if n.headers))


def _warnings(
    before: Index,
    after: Index,
    headings: Pair,
    prefixes: Sequence[Prefixes],
    unlisted: Sequence[str],
) -> Iterator[str]:
    first, second = before.graph.versions[0], after.graph.versions[0]
    if first.generator != second.generator:
        yield (
            f"The generators differ ({first.generator or 'unknown'}, then "
            f"{second.generator or 'unknown'}), so some changes may be Doxygen's own."
        )
    for pair in prefixes:
        was, now = (prefix or "(none)" for prefix in pair)
        yield f"The path prefix changed from {was} to {now}; paths are shown with the new one."
    for index, heading in zip((before, after), headings, strict=True):
        if index.unsettled:
            count = counted(len(index.unsettled), "file")
            yield f"{heading} leaves {count} unsettled; changes there may be missed."
    if unlisted:
        named = " and ".join(unlisted) if len(unlisted) <= 2 else f"{len(unlisted):,} headers"
        yield f"What comes in through {named}, not on the site, is undetermined."


def _unlisted_below(index: Index, headers: Iterable[str]) -> set[str]:
    starts = (index.number[path] for path in headers if path in index.number)
    reached = reachable(starts, index.hinted_edges)
    gaps = (gap for gap in index.gaps if gap.is_open and gap.source in reached)
    return {gap.doubt.name for gap in gaps if gap.doubt.name}
