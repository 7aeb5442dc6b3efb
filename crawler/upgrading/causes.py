"""Says what became of a header or a name, and which include mends the user's file."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.symbols.lost import Loss, lost
from crawler.analysis.symbols.provides import Provided, Providers
from crawler.cpp.lexer import words_of
from crawler.cpp.spellings import Spellings
from crawler.cpp.standard_names import standard_headers_of
from crawler.crawling.releases import Releases
from crawler.model.findings import Finding, Fix, Verdict
from crawler.model.names import UNNAMED, unqualified
from crawler.upgrading.release import Release, ReleaseComparison
from crawler.upgrading.source import Source

Entries = Mapping[str, str]
"""The user's includes of the library: each spelling, with the old release's listed path."""


class Cause(NamedTuple):
    """A finding, less its place and its verdict."""

    kind: str
    name: str
    message: str
    fix: Fix | None = None
    since: str | None = None
    since_is_exact: bool = True

    def at(
        self, file: str, line: int | None, verdict: Verdict, doubt: str | None = None
    ) -> Finding:
        message = f"{self.message.removesuffix('.')}. But {doubt}." if doubt else self.message
        kind, name, _, fix, since, is_exact = self
        return Finding(file, line, verdict, kind, name, since, message, fix, None, is_exact)


class CauseFinder:
    """It reads more of the new release only to find where something went."""

    def __init__(self, comparison: ReleaseComparison, releases: Releases) -> None:
        self._comparison = comparison
        self._old, self._new = comparison.old, comparison.new
        self._releases = releases
        self._between: tuple[list[ReleaseComparison], bool] | None = None
        self._words: tuple[VersionPair, dict[str, list[str]]] | None = None

    @property
    def _pair(self) -> VersionPair:
        return self._comparison.pair(with_names=True)

    async def gone_header(self, spelled: str, path: str, includer: Source) -> Cause:
        """For an include that found `path` in the old release, and finds nothing in the new."""
        await self._new.read_with_includes(self._new.paths.ending_in(path.rpartition("/")[2]))
        if not self._moved_to(path):
            await self._read_further()
        entries = {spelled: path}

        async def is_gone(release: ReleaseComparison) -> bool:
            return release.kept_as(path, spelled) not in release.new.paths

        since = await self._since(is_gone)
        if moved := self._moved_to(path):
            fix = self._fix(moved, entries, replaces=spelled)
            fix = fix if fix and fix.include != spelled else None
            message = f"{spelled} moved to {fix.include if fix else moved}."
            return Cause("header_moved", spelled, message, fix, *since)
        # The best header to include in its place has the first of its names that the file uses.
        declared = self._old.names.of(path).declarations
        used = (d.name for d in declared if d.kind not in (*UNNAMED, "namespace"))
        fixes = (
            self._fix_for(n, entries, spelled) for n in used if unqualified(n) in includer.words
        )
        fix = next(filter(None, fixes), None)
        return Cause("header_removed", spelled, f"{spelled} was removed.", fix, *since)

    async def deprecated_header(
        self, spelled: str, path: str, includer: Source, said: str | None = None
    ) -> Cause | None:
        """If the header now warns against including it, and that is what the compiler `said`."""
        now = self._comparison.aligned(path)
        warning, earlier = self._new.names.of(now).deprecation, self._old.names.of(path).deprecation
        if not (warning and warning.taken) or (earlier and earlier.fatal >= warning.fatal):
            return None
        if said and not words_of(warning.message) <= words_of(said):
            return None
        # Its successor is the header that it names, or else the only one that it includes.
        mentioned = (word.strip("<>\"'`,.()") for word in warning.message.split())
        named = {found[0] for word in mentioned if "." in word and (found := self._new.find(word))}
        choices = named - {now} or set(self._new.included_by(now))
        own = {unqualified(each.name) for each in self._new.names.of(now).declarations}
        fix = None
        if len(choices) == 1 and own.isdisjoint(includer.words):
            fix = self._fix(choices.pop(), {spelled: path}, replaces=spelled)

        async def warns(release: ReleaseComparison) -> bool | None:
            at = release.aligned(path)
            await release.new.read([at] if at in release.new.paths else [])
            return bool(release.new.names.of(at).deprecation) if at in release.new.sources else None

        does = "stops with an error" if warning.fatal else "warns"
        message = f'{spelled} now {does}: "{warning.message.rstrip(".")}".'
        return Cause("header_deprecated", spelled, message, fix, *await self._since(warns))

    def losses(
        self, words: Iterable[str], old: Collection[str], new: Collection[str]
    ) -> list[Loss]:
        """The names that the `old` headers provide and the `new` do not, by their last `words`."""
        was, now = self._provided(old, new)
        names = (name for word in words for name in self._names_by_word.get(word, ()))
        found = filter(None, (lost(was, now, name) for name in names))
        # A declaration under an `#if` of a header that is still read has not gone anywhere.
        moved = (loss for loss in found if loss.only_definition or loss.now.file not in now.surely)
        return [
            loss
            for loss in moved
            if loss.was.declaration and loss.was.declaration.kind != "namespace"
        ]

    async def lost_name(self, loss: Loss, entries: Entries) -> Cause:
        name = loss.name
        carriers = self._carriers(entries, lambda provided: provided.find(name).declaration)
        header = next(iter(carriers), "The library")
        if not self._fix_for(name, entries):
            await self._read_further()

        async def is_lost(release: ReleaseComparison) -> bool | None:
            paths = [release.aligned(path) for path in carriers.values()]
            kept = [path for path in paths if path in release.new.paths]
            await release.new.read_with_includes(kept)
            if not paths or release.new.failures:
                return None
            pair = release.pair(with_names=True)
            return lost(pair.old.through(paths), pair.new.through(kept), name) is not None

        since = await self._since(is_lost)
        now = self._pair.new.anywhere(name, defined=loss.only_definition)
        fix = self._fix_for(name, entries) if now.file else None
        other = self._spelling(now.file or loss.was.file or "", entries)
        if loss.only_definition:
            definer = other if now.file else "no header"
            message = f"{header} now only forward-declares {name}; {definer} defines it."
        elif now.file == loss.was.file:
            message = f"{header} no longer includes {other}, which declares {name}."
        elif now.file:
            message = f"{header} no longer brings in {name}; {other} declares it."
        elif successor := _successor(self._pair, name):
            message = f"{name} is gone: {other} declared it, and {successor} seems to replace it."
        else:
            message = f"{name} is gone: {other} declared it."
        kind = "name_not_included" if now.file else "name_removed"
        return Cause(kind, name, message, fix, *since)

    def lost_external(
        self, name: str, old: Collection[str], new: Collection[str], entries: Entries
    ) -> Cause | None:
        """If the standard's `name` came from a header that the library no longer brings in."""
        if not (headers := standard_headers_of(name)):
            return None
        was, now = self._provided(old, new)
        dropped = next((header for header in headers if header in was.possible_externals), None)
        if dropped is None or not now.externals.isdisjoint(headers):
            return None
        carriers = self._carriers(entries, lambda provided: dropped in provided.possible_externals)
        header = next(iter(carriers), "The library")
        message = f"{header} no longer brings in <{dropped}>, where {name} comes from."
        fix = Fix(headers[0], works_with_old=True)
        return Cause("external_lost", name, message, fix, self._new.version, since_is_exact=False)

    def _carriers(self, entries: Entries, brings: Callable[[Provided], object]) -> Entries:
        """The includes that brought something in with the old release."""
        return {s: path for s, path in entries.items() if brings(self._provided([path], ())[0])}

    def _provided(self, old: Collection[str], new: Collection[str]) -> tuple[Provided, Provided]:
        pair = self._pair
        return pair.old.through(map(self._comparison.aligned, old)), pair.new.through(new)

    @property
    def _names_by_word(self) -> dict[str, list[str]]:
        """The old release's."""
        pair = self._pair
        if self._words is None or self._words[0] is not pair:
            self._words = pair, defaultdict(list)
            for name in sorted(_names_of(pair.old)):
                self._words[1][unqualified(name)].append(name)
        return self._words[1]

    async def _read_further(self) -> None:
        """The new release's public headers, and those that it added anywhere."""
        kept = set(map(self._comparison.aligned, self._old.paths))
        added = (path for path in self._new.headers_below("") if path not in kept)
        await self._new.read([*added, *self._new.public])

    def _moved_to(self, path: str) -> str | None:
        aligned = self._comparison.aligned(path)
        if aligned in self._new.paths:
            return aligned
        move = self._pair.moves.get(aligned)
        return move.new if move else None

    def _fix_for(self, name: str, entries: Entries, replaces: str | None = None) -> Fix | None:
        """The header to include for a name: a public one that declares it, in both releases."""
        pair = self._pair
        declaring = {path for side in (pair.old, pair.new) for path, _ in side.declared(name)}

        def works_with_old(path: str) -> bool:
            is_old = path in pair.old.index.number
            return is_old and pair.old.through([path]).find(name).answer == "sure"

        def rank(path: str) -> tuple[bool, ...]:
            warning = pair.new.of(path).deprecation
            return (
                not (warning and warning.taken),
                path in pair.new.public,
                path in declaring,
                works_with_old(path),
            )

        offered = pair.new.offering(name, defined=True) or pair.new.offering(name)
        for path in sorted(offered, key=rank, reverse=True):
            if fix := self._fix(path, entries, replaces):
                return Fix(fix.include, replaces, works_with_old(path))
        return None

    def _fix(self, path: str, entries: Entries, replaces: str | None) -> Fix | None:
        """A private header is offered only where the user's includes show that it is installed."""
        pair, known = self._pair, [self._comparison.aligned(each) for each in entries.values()]
        is_near = any(path.startswith(each.rpartition("/")[0] + "/") for each in known)
        if self._new.is_aside(path) or not (path in pair.new.public or is_near):
            return None
        spelled = self._spelling(path, entries)
        # The old graph has the new paths, even where a folder that users spell was renamed.
        is_renamed = replaces is not None and self._comparison.aligned(entries[replaces]) == path
        return Fix(spelled, replaces, path in pair.old.index.number and not is_renamed)

    def _spelling(self, path: str, entries: Entries) -> str:
        """From the deepest folder in which one of the user's includes is found."""
        by_root = {}
        for spelled, old in entries.items():
            written, listed = spelled.split("/"), self._comparison.kept_as(old, spelled).split("/")
            while written and listed and written[-1] == listed[-1]:
                del written[-1], listed[-1]
            root = "".join(f"{folder}/" for folder in listed)
            if path.startswith(root):
                by_root[root] = "/".join([*written, path.removeprefix(root)])
        return by_root[max(by_root, key=len)] if by_root else Spellings.spelling_of(path)

    async def _since(
        self, holds: Callable[[ReleaseComparison], Awaitable[bool | None]]
    ) -> tuple[str, bool]:
        """The first release from which on something `holds`, and whether none before it may.

        Only the cached releases between the two are asked. One that cannot tell answers None.
        """
        if self._between is None:
            excerpts, are_all = await self._releases.between(self._old.version, self._new.version)
            self._between = (
                [ReleaseComparison(self._old, Release(each)) for each in excerpts],
                are_all,
            )
        between, are_all = self._between
        first = self._new.version, are_all
        for release in reversed(between):
            if (answer := await holds(release)) is False:
                break
            first = (release.new.version, are_all) if answer else (first[0], False)
        return first


def _names_of(providers: Providers) -> set[str]:
    files = providers.names.files.values()
    return {d.name for file in files for d in file.declarations if d.kind not in UNNAMED}


def _successor(pair: VersionPair, name: str) -> str | None:
    """The name that a moved header has in its place, or the only new one of the same word."""
    renamed = dict(each for move in pair.moves.values() for each in move.renamed)
    added = _names_of(pair.new) - _names_of(pair.old)
    namesakes = [each for each in added if unqualified(each) == unqualified(name)]
    return renamed.get(name) or (namesakes[0] if len(namesakes) == 1 else None)
