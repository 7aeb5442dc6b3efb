"""Where the compiler meets each use. For a use in a macro, that is where the macro is expanded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from crawler.analysis.graph.walks import bit_set
from crawler.cpp.macros import Macro
from crawler.cpp.uses import Code, Use, words_of
from crawler.cpp.usings import meanings
from crawler.model.names import unqualified
from crawler.upgrading.static.inclusion import Inclusion, Visible

_QUOTED_OR_PASTED = re.compile(r"\w*\s*##\s*\w*|#\s*\w+")
_MAX_NESTING = 8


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
        self,
        inclusion: Inclusion,
        codes: Sequence[Code],
        words: Sequence[Set[str]],
        library_macros: Mapping[str, Macro],
    ) -> None:
        self._inclusion = inclusion
        self._codes = codes
        self._declared: defaultdict[str, int] = defaultdict(int)
        self._declared_words: defaultdict[str, int] = defaultdict(int)
        self._forward: defaultdict[str, int] = defaultdict(int)
        self._members: defaultdict[str, int] = defaultdict(int)
        self._definers: defaultdict[str, int] = defaultdict(int)
        self._macros: defaultdict[str, list[Macro]] = defaultdict(list)
        self._library_macros = library_macros
        self.uses: list[list[Use]] = []
        self.relevant = 0
        """The files that can change what a word means in another."""
        of_file = inclusion.nodes.of_file
        for number, (code, wanted) in enumerate(zip(codes, words, strict=True)):
            usage, bit = code.usage(wanted), 1 << of_file(number)
            self.uses.append(usage.uses)
            for name, found in code.macros:
                self._macros[name].append(Macro(name, found.parameters, found.body))
                self._definers[name] |= bit
            tables = (self._declared, self._forward, self._members)
            for table, names in zip(
                tables, (usage.declared, usage.forward, usage.members), strict=True
            ):
                for name in names:
                    table[name] |= bit
            for name in usage.declared:
                self._declared_words[unqualified(name)] |= bit
            if usage.declared or usage.forward or not wanted.isdisjoint(dict(code.macros)):
                self.relevant |= bit
        self._with_usings = bit_set(of_file(n) for n, code in enumerate(codes) if code.usings)
        self.relevant |= self._with_usings
        sources = [file.path for file in inclusion.nodes.files if file.is_source]
        self._has_c = not sources or any(path.endswith(".c") for path in sources)
        self._expansions = self._find_expansions()

    def _find_expansions(self) -> dict[str, list[tuple[int, Use]]]:
        """Where each macro that holds a use is named, and so on for the macros that name it."""
        expansions: dict[str, list[tuple[int, Use]]] = {}
        wanted = {use.macro for uses in self.uses for use in uses if use.macro}
        while wanted:
            expansions |= {name: [] for name in wanted}
            for number, code in enumerate(self._codes):
                for use in code.usage(wanted).uses:
                    if use.name in wanted:
                        expansions[use.name].append((number, use))
            outer = {use.macro for name in wanted for _, use in expansions[name] if use.macro}
            wanted = outer - expansions.keys()
        return expansions

    def sites(self, file: int, use: Use) -> Iterator[UseSite]:
        """Where a use is compiled: nowhere, if it stands in a macro that is never expanded."""
        pending, seen = [UseSite(file, use.line, use)], set()
        for site in pending:
            macro = site.use.macro
            if macro is None:
                yield site
            elif macro not in seen:
                seen.add(macro)
                pending += (
                    _expanded(site, number, call)
                    for number, call in self._expansions[macro]
                    if self._may_expand(number, macro, site.file)
                )

    def _may_expand(self, file: int, macro: str, definer: int) -> bool:
        """Whether `macro`, named in `file`, is the one that `definer` defines."""
        seen = self._inclusion.whole(file).maybe & self._definers[macro]
        return bool(seen >> self._inclusion.nodes.of_file(definer) & 1) or (
            not seen and not self._inclusion.nodes.files[file].is_source
        )

    def candidates(self, site: UseSite, visible: Visible) -> tuple[str, ...]:
        """What a use may mean, given the `using` lines of the files before it."""
        others = self._inclusion.nodes.files_in(visible.maybe & self._with_usings)
        usings = [
            using for file in others if file != site.file for using in self._codes[file].usings
        ]
        use = site.use
        return meanings(use.name, use.scope, tuple(dict.fromkeys([*usings, *use.usings])))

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
            for name in prefixes(candidate)
        )

    def declares_word(self, word: str, visible: Visible) -> bool:
        """Whether the user's code declares a word in any namespace."""
        return bool(self._declared_words.get(word, 0) & visible.maybe)

    def may_be_c(self, file: int) -> bool:
        """A header may be compiled as C if a source is, or if no source tells."""
        own = self._inclusion.nodes.files[file]
        return own.path.endswith(".c") if own.is_source else self._has_c

    def forward_declares(self, candidates: Sequence[str], visible: Visible) -> bool:
        return any(self._forward.get(name, 0) & visible.maybe for name in candidates)

    def is_macro(self, name: str) -> bool:
        return name in self._macros or name in self._library_macros

    def may_drop_arguments(self, name: str, depth: int = 0) -> bool:
        """Whether a macro, by any of its definitions, may leave an argument uncompiled."""
        library = [self._library_macros[name]] if name in self._library_macros else []
        for macro in self._macros.get(name) or library:
            words = words_of(_QUOTED_OR_PASTED.sub(" ", macro.body))
            parameters = {
                each.removesuffix("...") or "__VA_ARGS__" for each in macro.parameters or ()
            }
            inner = words - {name} if depth < _MAX_NESTING else ()
            if not parameters <= words or any(
                self.may_drop_arguments(word, depth + 1) for word in inner if self.is_macro(word)
            ):
                return True
        return False


def prefixes(name: str) -> Iterator[str]:
    """`a::b::c`, `a::b` and `a`."""
    while name:
        yield name
        name = name.rpartition("::")[0]


def _expanded(site: UseSite, file: int, call: Use) -> UseSite:
    use = site.use._replace(
        scope=call.scope,
        usings=(*call.usings, *site.use.usings),
        inherits=call.inherits,
        in_template=call.in_template,
        argument_of=(*call.argument_of, *site.use.argument_of),
        macro=call.macro,
    )
    return UseSite(file, call.line, use, (*site.via, (site.file, site.line)))
