"""Says what became of a header or a name, since when, and which include fixes the user's file."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.symbols.lost import Loss, find_loss
from crawler.analysis.symbols.provides import Provided, Providers
from crawler.cpp.lexer import words_of
from crawler.cpp.spellings import Spellings
from crawler.cpp.standard_names import standard_headers_of
from crawler.crawling.releases import Releases
from crawler.model.findings import Finding, Fix, Verdict
from crawler.model.names import UNNAMED_KINDS, unqualified
from crawler.upgrading.release import Release, ReleaseComparison
from crawler.upgrading.source import Source

LibraryIncludes = Mapping[str, str]
"""The user's includes of the library: the old release's listed path, by spelling."""


class Cause(NamedTuple):
    """A `Finding` without its place and its verdict."""

    kind: str
    name: str
    message: str
    fix: Fix | None = None
    since: str | None = None
    since_is_exact: bool = True

    def at(
        self, file: str, line: int | None, verdict: Verdict, doubt: str | None = None
    ) -> Finding:
        """Return the finding for this cause at a place. `doubt` is a clause to add after "But"."""
        message = f"{self.message.removesuffix('.')}. But {doubt}." if doubt else self.message
        return Finding(
            file,
            line,
            verdict,
            kind=self.kind,
            name=self.name,
            since=self.since,
            message=message,
            fix=self.fix,
            since_is_exact=self.since_is_exact,
        )


class CauseFinder:
    """Explains a removed header or a lost name by comparing the two releases' declarations.

    It fetches more of the new release only when that is needed to find where something went.
    """

    def __init__(self, comparison: ReleaseComparison, releases: Releases) -> None:
        """`releases` gives the cached releases between the two, which date each change."""
        self._comparison = comparison
        self._old, self._new = comparison.old, comparison.new
        self._releases = releases
        self._between: list[ReleaseComparison] | None = None
        """The old release against each cached one before the new. Opened on first use."""
        self._has_all_between = False
        self._indexed_pair: VersionPair | None = None
        """The pair that `_old_names_by_word` was made from."""
        self._old_names_by_word: dict[str, list[str]] = {}

    async def removed_header(self, spelled: str, path: str, includer: Source) -> Cause:
        """Explain an include that found `path` in the old release, and finds nothing in the new.

        `includer` is the user's file, whose words choose the header to include instead.
        """
        await self._new.read_with_includes(self._new.paths.ending_in(path.rpartition("/")[2]))
        if not self._moved_to(path):
            await self._read_public_and_added_headers()
        includes = {spelled: path}

        async def is_removed(comparison: ReleaseComparison) -> bool:
            return comparison.expected_path(path, spelled) not in comparison.new.paths

        since = await self._since(is_removed)
        if new_path := self._moved_to(path):
            fix = self._fix_with_header(new_path, includes, replaces=spelled)
            if fix and fix.include == spelled:
                fix = None
            message = f"{spelled} moved to {fix.include if fix else new_path}."
            return Cause("header_moved", spelled, message, fix, *since)
        # The best header to include in its place has the first of its names that the file uses.
        used = (
            declaration.name
            for declaration in self._old.names.of(path).declarations
            if declaration.kind not in (*UNNAMED_KINDS, "namespace")
            and unqualified(declaration.name) in includer.words
        )
        fixes = (self._fix_for_name(name, includes, replaces=spelled) for name in used)
        fix = next(filter(None, fixes), None)
        return Cause("header_removed", spelled, f"{spelled} was removed.", fix, *since)

    async def deprecated_header(
        self, spelled: str, path: str, includer: Source, compiler_message: str | None = None
    ) -> Cause | None:
        """Explain an include of a header that has begun to warn against its use, or return None.

        `path` is the old listed path. If a `compiler_message` is given, it must be that warning.
        """
        new_path = self._comparison.aligned_path(path)
        warning = self._new.names.of(new_path).deprecation
        old_warning = self._old.names.of(path).deprecation
        if not (warning and warning.taken):
            return None
        if old_warning and (old_warning.fatal or not warning.fatal):  # It is no worse than before.
            return None
        if compiler_message and not words_of(warning.message) <= words_of(compiler_message):
            return None
        # The successor is the header that the warning names, or else the only one included.
        words = (word.strip("<>\"'`,.()") for word in warning.message.split())
        mentioned = (self._new.find(word) for word in words if "." in word)
        successors = {found.path for found in mentioned if found} - {new_path}
        if not successors:
            successors = set(self._new.included_by(new_path))
        declarations = self._new.names.of(new_path).declarations
        own_names = {unqualified(declaration.name) for declaration in declarations}
        fix = None
        if len(successors) == 1 and own_names.isdisjoint(includer.words):
            fix = self._fix_with_header(successors.pop(), {spelled: path}, replaces=spelled)

        async def warns(comparison: ReleaseComparison) -> bool | None:
            release, aligned = comparison.new, comparison.aligned_path(path)
            if aligned in release.paths:
                await release.read([aligned])
            if aligned not in release.sources:
                return None
            return bool(release.names.of(aligned).deprecation)

        effect = "stops with an error" if warning.fatal else "warns"
        message = f'{spelled} now {effect}: "{warning.message.rstrip(".")}".'
        return Cause("header_deprecated", spelled, message, fix, *await self._since(warns))

    def losses(
        self, words: Iterable[str], old_headers: Collection[str], new_headers: Collection[str]
    ) -> list[Loss]:
        """Return the names that `old_headers` provide and `new_headers` do not.

        Only names whose last component is one of `words` are considered.
        """
        old, new = self._provided(old_headers, new_headers)
        losses = []
        for word in words:
            for name in self._old_names_ending_in(word):
                loss = find_loss(old, new, name)
                if loss is None:
                    continue
                # A declaration under an `#if` of a header that is still read has not gone anywhere.
                has_left = loss.only_definition or loss.after.file not in new.surely
                if (
                    has_left
                    and loss.before.declaration
                    and loss.before.declaration.kind != "namespace"
                ):
                    losses.append(loss)
        return losses

    async def lost_name(self, loss: Loss, includes: LibraryIncludes) -> Cause:
        """Explain a name that the user's `includes` no longer provide."""
        name = loss.name
        providing = self._includes_that(includes, lambda provided: provided.find(name).declaration)
        header = next(iter(providing), "The library")
        if not self._fix_for_name(name, includes):
            await self._read_public_and_added_headers()

        async def is_lost(comparison: ReleaseComparison) -> bool | None:
            paths = [comparison.aligned_path(path) for path in providing.values()]
            kept = [path for path in paths if path in comparison.new.paths]
            await comparison.new.read_with_includes(kept)
            if not paths or comparison.new.failures:
                return None
            pair = comparison.pair(with_names=True)
            return find_loss(pair.old.through(paths), pair.new.through(kept), name) is not None

        since = await self._since(is_lost)
        old_file = loss.before.file
        new_file = self._pair.new.anywhere(name, defined=loss.only_definition).file
        fix = self._fix_for_name(name, includes) if new_file else None
        declarer = self._spelling(new_file or old_file or "", includes)
        if loss.only_definition:
            definer = declarer if new_file else "no header"
            message = f"{header} now only forward-declares {name}; {definer} defines it."
        elif new_file == old_file:
            message = f"{header} no longer includes {declarer}, which declares {name}."
        elif new_file:
            message = f"{header} no longer brings in {name}; {declarer} declares it."
        elif successor := _successor_of_name(self._pair, name):
            message = (
                f"{name} is gone: {declarer} declared it, and {successor} seems to replace it."
            )
        else:
            message = f"{name} is gone: {declarer} declared it."
        kind = "name_not_included" if new_file else "name_removed"
        return Cause(kind, name, message, fix, *since)

    def lost_external(
        self,
        name: str,
        old_headers: Collection[str],
        new_headers: Collection[str],
        includes: LibraryIncludes,
    ) -> Cause | None:
        """Explain a standard name whose header the library no longer includes, or return None.

        `old_headers` and `new_headers` are the paths that the user's code reads of each release.
        """
        if not (standard_headers := standard_headers_of(name)):
            return None
        old, new = self._provided(old_headers, new_headers)
        included = (header for header in standard_headers if header in old.possible_externals)
        dropped = next(included, None)
        if dropped is None or not new.externals.isdisjoint(standard_headers):
            return None
        providing = self._includes_that(
            includes, lambda provided: dropped in provided.possible_externals
        )
        header = next(iter(providing), "The library")
        message = f"{header} no longer brings in <{dropped}>, where {name} comes from."
        fix = Fix(standard_headers[0], works_with_old=True)
        return Cause("external_lost", name, message, fix, self._new.version, since_is_exact=False)

    @property
    def _pair(self) -> VersionPair:
        return self._comparison.pair(with_names=True)

    def _provided(
        self, old_headers: Collection[str], new_headers: Collection[str]
    ) -> tuple[Provided, Provided]:
        """Return what some headers provide in the old release, and what others do in the new."""
        pair = self._pair
        aligned = map(self._comparison.aligned_path, old_headers)
        return pair.old.through(aligned), pair.new.through(new_headers)

    def _includes_that(
        self, includes: LibraryIncludes, test: Callable[[Provided], object]
    ) -> LibraryIncludes:
        """Return the includes for which `test` holds of what they provided in the old release."""
        old, aligned = self._pair.old, self._comparison.aligned_path
        return {
            spelled: path
            for spelled, path in includes.items()
            if test(old.through([aligned(path)]))
        }

    def _old_names_ending_in(self, word: str) -> list[str]:
        """Return the old release's qualified names whose last component is a word."""
        pair = self._pair
        if self._indexed_pair is not pair:
            self._indexed_pair = pair
            self._old_names_by_word = defaultdict(list)
            for name in sorted(_declared_names(pair.old)):
                self._old_names_by_word[unqualified(name)].append(name)
        return self._old_names_by_word.get(word, [])

    async def _read_public_and_added_headers(self) -> None:
        """Fetch the new release's headers that something is likely to have moved to."""
        kept = set(map(self._comparison.aligned_path, self._old.paths))
        added = (path for path in self._new.headers_below("") if path not in kept)
        await self._new.read([*added, *self._new.public])

    def _moved_to(self, path: str) -> str | None:
        """Return the new release's path for an old header, or None if none is known."""
        aligned = self._comparison.aligned_path(path)
        if aligned in self._new.paths:
            return aligned
        move = self._pair.moves.get(aligned)
        return move.new if move else None

    def _fix_for_name(
        self, name: str, includes: LibraryIncludes, replaces: str | None = None
    ) -> Fix | None:
        """Return a fix that includes the best header for a name, or None if there is none.

        The best header is not deprecated, is public, declares the name itself, and works with both
        releases, in that order. `replaces` is the spelling of the include that it is to replace.
        """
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
            if fix := self._fix_with_header(path, includes, replaces):
                return Fix(fix.include, replaces, works_with_old(path))
        return None

    def _fix_with_header(
        self, path: str, includes: LibraryIncludes, replaces: str | None
    ) -> Fix | None:
        """Return a fix that includes the new release's `path`, or None if it may not be installed.

        A private header is offered only if the user already includes one from its folder or above.
        """
        pair, aligned = self._pair, self._comparison.aligned_path
        used_folders = [aligned(used).rpartition("/")[0] for used in includes.values()]
        is_near_used = any(path.startswith(f"{folder}/") for folder in used_folders)
        if self._new.is_auxiliary(path) or not (path in pair.new.public or is_near_used):
            return None
        spelled = self._spelling(path, includes)
        # The old graph has the new paths, even where a folder that users spell was renamed.
        is_renamed = replaces is not None and aligned(includes[replaces]) == path
        works_with_old = path in pair.old.index.number and not is_renamed
        return Fix(spelled, replaces, works_with_old)

    def _spelling(self, path: str, includes: LibraryIncludes) -> str:
        """Return how the user would spell a header, going by the includes that they have.

        The header is spelled from the deepest include folder that one of those is found in.
        """
        by_root = {}
        for spelled, old_path in includes.items():
            written = spelled.split("/")
            listed = self._comparison.expected_path(old_path, spelled).split("/")
            while written and listed and written[-1] == listed[-1]:
                del written[-1], listed[-1]
            root = "".join(f"{folder}/" for folder in listed)
            if path.startswith(root):
                by_root[root] = "/".join([*written, path.removeprefix(root)])
        return by_root[max(by_root, key=len)] if by_root else Spellings.spelling_of(path)

    async def _since(
        self, has_change: Callable[[ReleaseComparison], Awaitable[bool | None]]
    ) -> tuple[str, bool]:
        """Return the first release that has a change, and whether no earlier one can have it.

        `has_change` is asked about each cached release between the two, newest first, and answers
        None if it cannot tell. Releases that are not cached are not fetched for this.
        """
        if self._between is None:
            excerpts, self._has_all_between = await self._releases.between(
                self._old.version, self._new.version
            )
            self._between = [ReleaseComparison(self._old, Release(excerpt)) for excerpt in excerpts]
        between, has_all = self._between, self._has_all_between
        version, is_exact = self._new.version, has_all
        for comparison in reversed(between):
            answer = await has_change(comparison)
            if answer is None:
                is_exact = False
            elif answer:
                version, is_exact = comparison.new.version, has_all
            else:
                break
        return version, is_exact


def _declared_names(providers: Providers) -> set[str]:
    return {
        declaration.name
        for file in providers.names.files.values()
        for declaration in file.declarations
        if declaration.kind not in UNNAMED_KINDS
    }


def _successor_of_name(pair: VersionPair, name: str) -> str | None:
    """Return the name that seems to replace a removed one, or None.

    That is the name that a moved header has in its place, or else the only new name that has the
    same last component.
    """
    renamed = dict(rename for move in pair.moves.values() for rename in move.renamed)
    if successor := renamed.get(name):
        return successor
    added = _declared_names(pair.new) - _declared_names(pair.old)
    namesakes = [other for other in added if unqualified(other) == unqualified(name)]
    return namesakes[0] if len(namesakes) == 1 else None
