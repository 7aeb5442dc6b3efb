"""Which branches of the user's `#if`s are compiled, with the old version and with the new."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial

from crawler.analysis.symbols.provides import Provided
from crawler.cpp.evaluate import State, evaluate
from crawler.cpp.macros import Macro
from crawler.cpp.uses import Code
from crawler.upgrading.library.versions import Fate, Versions
from crawler.upgrading.static.inclusion import Nodes, Taken, Visible
from crawler.upgrading.static.visible_symbols import Includes

_HAS_INCLUDE = re.compile(r"__has_include\s*\(\s*[<\"]([^>\"]+)[>\"]\s*\)")


class UserConditions:
    """Evaluates the user's `#if`s.

    A macro is known if the library, a `-D` flag or one plain `#define` of the user's sets it.
    """

    def __init__(
        self, versions: Versions, nodes: Nodes, includes: Includes, codes: Sequence[Code]
    ) -> None:
        self._versions = versions
        self._nodes = nodes
        self._files = nodes.files
        self._includes = includes
        self._reach = nodes.reach(lambda _, included: included.directive.condition is None)
        self._defined: defaultdict[str, list[tuple[int, int, Macro | None]]] = defaultdict(list)
        for number, code in enumerate(codes):
            for name, found in code.macros:
                region = self._files[number].directives.region_at(found.line)
                is_plain = region is None and name not in code.undefined
                macro = Macro(name, found.parameters, found.body.strip()) if is_plain else None
                self._defined[name].append((number, found.line, macro))
        self.macros = frozenset(self._defined).union(*(file.defines for file in self._files))
        """All that the user's code or commands set."""
        self._of_condition = cache(self._evaluate)

    def taken(self, file: int, line: int) -> Taken:
        region = self._files[file].directives.region_at(line)
        if region and region.is_dead:
            return Taken(False, False)
        if region is None or region.condition is None:
            return Taken()
        return self._of_condition(file, region.first, region.condition)

    def _evaluate(self, file: int, line: int, condition: str) -> Taken:
        bits = self._reach[self._nodes.of_file(file)]
        symbols = self._includes.symbols(Visible(bits, bits, bits))
        if self._nodes.may_be_c(file):
            condition = condition.replace("__cplusplus", "__unknown")

        def holds(provided: Provided, exists: Callable[[str], bool | None]) -> bool | None:
            def answer(test: re.Match[str]) -> str:
                return {True: "1", False: "0", None: "__unknown"}[exists(test[1])]

            meaning = partial(self._meaning, file, line, provided, symbols.old)
            return evaluate(_HAS_INCLUDE.sub(answer, condition), meaning)

        return Taken(holds(symbols.old, self._was_there), holds(symbols.new, self._is_there))

    def _was_there(self, spelled: str) -> bool | None:
        return True if self._versions.old.paths_of(spelled) else None

    def _is_there(self, spelled: str) -> bool | None:
        answers = {Fate.KEPT: True, Fate.MOVED: False, Fate.REMOVED: False}
        return answers.get(self._versions.header(spelled).fate)

    def _meaning(
        self, file: int, line: int, provided: Provided, old: Provided, name: str
    ) -> Macro | State:
        flags = self._files[file].defines
        if name in self._defined:
            (definer, at, macro), *others = self._defined[name]
            is_seen = self._reach[self._nodes.of_file(file)] >> self._nodes.of_file(definer) & 1
            is_known = is_seen and not others and (definer != file or at < line)
            return macro if macro and is_known else State.UNKNOWN
        if name in flags:
            body = flags[name]
            return State.UNDEFINED if body is None else Macro(name, None, body)
        answer, _, found, _ = provided.find(name)
        if found and found.kind == "macro" and answer == "sure":
            return (
                State.DEFINED if found.body is None else Macro(name, found.parameters, found.body)
            )
        return (
            State.UNDEFINED
            if answer == "no" and self._is_the_librarys(name, old)
            else State.UNKNOWN
        )

    def _is_the_librarys(self, name: str, old: Provided) -> bool:
        """Whether the library defines a macro, so that no build flag does."""
        found = old.find(name).declaration
        return found is not None and found.kind == "macro"
