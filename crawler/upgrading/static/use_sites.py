"""Where the compiler meets each use. For a use in a macro, that is where the macro is expanded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.walks import bit_set
from crawler.cpp.references.callees import Callees
from crawler.cpp.uses import Code, Use, words_of
from crawler.cpp.usings import MAX_MEANINGS, Usings, meanings
from crawler.model.names import unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.static.inclusion import Inclusion, Visible

_MAX_NESTING = 16


class UseSite(NamedTuple):
    """A line at which a use is compiled, with the scope that it has there."""

    file: int
    line: int
    use: Use
    via: tuple[tuple[int, int], ...] = ()
    """The file and line of each macro's body on the way."""


class UserNames:
    """What the user's files do with the words that matter in each of them."""

    def __init__(
        self, inclusion: Inclusion, codes: Sequence[Code], words: Sequence[Set[str]], old: Release
    ) -> None:
        self._inclusion, self._codes, self._old = inclusion, codes, old
        of_file, may_be_c = inclusion.nodes.of_file, inclusion.nodes.may_be_c
        macros = [macro for code in codes for macro in code.own_macros]
        self._callees = Callees([code.text for code in codes], macros, old.macros, old.functions)
        self._usages = [
            code.usage(words[number], self._callees, may_be_c=may_be_c(number))
            for number, code in enumerate(codes)
        ]
        self.uses = [usage.uses for usage in self._usages]
        # For each name, the files that have it.
        self._declared, self._forward, self._members, self._doubtful, self._definers = (
            defaultdict[str, int](int) for _ in range(5)
        )
        self._with_usings = bit_set(of_file(n) for n, code in enumerate(codes) if code.usings)
        self._with_enums = bit_set(of_file(n) for n, code in enumerate(codes) if code.opens_an_enum)
        self.relevant = self._with_usings | self._with_enums
        """The files that can change what a word means in another."""
        for number, usage in enumerate(self._usages):
            defined = dict(codes[number].macros).keys()
            for table, names in (
                (self._declared, usage.declared),
                (self._forward, usage.forward),
                (self._members, usage.members),
                (self._doubtful, usage.doubtful),
                (self._definers, defined),
            ):
                for name in names:
                    table[name] |= 1 << of_file(number)
            if usage.declared or usage.forward or usage.doubtful or defined & words[number]:
                self.relevant |= 1 << of_file(number)
        self._expansions = self._find_expansions()

    def _find_expansions(self) -> dict[str, list[tuple[int, Use]]]:
        """Where each macro that holds a use is named, and so on for the macros that name it."""
        wanted = list({use.macro for uses in self.uses for use in uses if use.macro})
        naming = defaultdict(list)
        for code in self._codes if wanted else ():
            for name, macro in code.macros:
                for word in words_of(macro.body):
                    naming[word].append(name)
        for name in wanted:
            wanted += naming.pop(name, ())
        expansions: dict[str, list[tuple[int, Use]]] = {name: [] for name in wanted}
        for number, code in enumerate(self._codes):
            may_be_c = self._inclusion.nodes.may_be_c(number)
            usage = code.usage(expansions.keys(), self._callees, may_be_c=may_be_c)
            for use in usage.uses:
                expansions.get(use.name, []).append((number, use))
        return expansions

    def sites(self, file: int, use: Use) -> Iterator[UseSite]:
        """Where a use is compiled: nowhere, if it stands in a macro that is never expanded."""
        pending, seen = [UseSite(file, use.line, use)], set()
        for site in pending:
            macro = site.use.macro
            if macro is None:
                yield site
            elif macro not in seen and len(site.via) < _MAX_NESTING:
                seen.add(macro)
                pending += (
                    self._expanded(site, number, call)
                    for number, call in self._expansions[macro]
                    if self._may_expand(number, macro, site.file)
                )

    def _expanded(self, site: UseSite, file: int, call: Use) -> UseSite:
        """A macro's body sees the scope in which it is expanded, and the locals there."""
        is_local = site.use.name.partition("::")[0] in self._usages[file].local
        use = site.use._replace(
            scope=call.scope,
            usings=(*call.usings, *site.use.usings),
            inherits=call.inherits,
            in_template=call.in_template,
            argument_of=site.use.argument_of or call.argument_of,
            macro=call.macro,
            is_parsed=site.use.is_parsed and call.is_parsed and not is_local,
        )
        return UseSite(file, call.line, use, (*site.via, (site.file, site.line)))

    def _may_expand(self, file: int, macro: str, definer: int) -> bool:
        """Whether `macro`, named in `file`, is the one that `definer` defines."""
        seen = self._inclusion.whole(file).maybe & self._definers[macro]
        return bool(seen >> self._inclusion.nodes.of_file(definer) & 1) or (
            not seen and not self._inclusion.nodes.files[file].is_source
        )

    def candidates(self, site: UseSite, visible: Visible) -> tuple[str, ...]:
        """What a use may mean, given the `using` lines of the files before it."""
        found = meanings(site.use.name, site.use.scope, self._usings(site, visible.maybe))
        if len(found) < MAX_MEANINGS:
            return found
        return (*found, *self._library_names.get(unqualified(site.use.name), ()))

    def _usings(self, site: UseSite, files: int) -> tuple[Usings, ...]:
        others = self._inclusion.nodes.files_in(files & self._with_usings)
        usings = [each for file in others if file != site.file for each in self._codes[file].usings]
        return tuple(dict.fromkeys([*usings, *site.use.usings]))

    @cached_property
    def _library_names(self) -> dict[str, list[str]]:
        """By their last word. With too many directives to follow, a use may mean any of them."""
        names = defaultdict(list)
        for name in sorted(self._old.providers.lookup.entities):
            names[unqualified(name)].append(name)
        return names

    def doubts(self, site: UseSite, candidate: str, visible: Visible) -> Iterator[Doubt]:
        """Why a use may not mean `candidate`, by what the user's own files show."""
        use = site.use
        if use.argument_of:
            yield Doubt("macro_argument", "", use.argument_of)
        spellings = (*prefixes(use.name.removeprefix("::")), f"{unqualified(candidate)}::")
        may_be_own = any(self._doubtful.get(name, 0) & visible.maybe for name in spellings)
        # `#define open lib_open` renames the user's own `open` too, in any namespace or class.
        if (word := unqualified(candidate)) in self._old.macros:
            owners = self._doubtful.get(word, 0) | self._members.get(word, 0)
            may_be_own |= bool(owners & visible.maybe)
        others = {name for each in self.candidates(site, visible) for name in prefixes(each)}
        namesakes = [n for n in others - {candidate} if unqualified(n) == word]
        may_be_own |= self.forward_declares(namesakes, visible)
        may_be_own |= "::" not in use.name and bool(self._with_enums & visible.maybe)
        if may_be_own or not use.is_parsed or site.file in self._fragments:
            yield Doubt("not_parsed", "")
        sure = meanings(use.name, use.scope, self._usings(site, visible.sure), surely=True)
        if not any(candidate in prefixes(each) for each in sure):
            yield Doubt("using_if", "")

    @cached_property
    def _fragments(self) -> set[int]:
        """The files that are included between braces, and so see the includer's own names."""
        return {
            included.file
            for file, code in zip(self._inclusion.nodes.files, self._codes, strict=True)
            for included in file.includes
            if included.file is not None
            and included.directive.line > code.first_line
            and not code.is_at_file_scope(included.directive.line)
        }

    def declares(self, site: UseSite, candidates: Sequence[str], visible: Visible) -> bool:
        """Whether the user's own code, or a `-D` flag, may be what a use means."""
        use, flags = site.use, self._inclusion.nodes.files[site.file].defines
        first, *rest = use.name.split("::")
        macros = (self._definers.get(word, 0) & visible.maybe for word in (first, *rest))
        if any(macros) or any(flags.get(word) is not None for word in (first, *rest)):
            return True
        if use.inherits and self._members.get(first, 0) & visible.maybe:
            return True
        return any(
            self._declared.get(name, 0) & visible.maybe
            for candidate in candidates
            for name in list(prefixes(candidate))[: len(rest) + 1]
        )

    def forward_declares(self, candidates: Sequence[str], visible: Visible) -> bool:
        return any(self._forward.get(name, 0) & visible.maybe for name in candidates)


def prefixes(name: str) -> Iterator[str]:
    """`a::b::c`, `a::b` and `a`."""
    while name:
        yield name
        name = name.rpartition("::")[0]
