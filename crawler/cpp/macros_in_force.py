"""The macros that a line of a file sees: the likeliest definition of each, and its rivals."""

from functools import lru_cache

from crawler.cpp.conditions import Branch, tested_for_absence
from crawler.cpp.heads import without_attributes
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.preprocess import (
    MAX_RIVALS,
    DefinedMacro,
    Preprocessed,
    Preprocessor,
    likeliest,
)
from crawler.cpp.tokens import is_name, looks_like_macro

Expansion = tuple[list[str], int]
"""The tokens that a macro stands for, and the position after its arguments."""
_BUDGET, _BUDGET_PER_CHARACTER = 100_000, 8
"""The tokens that the macros of one file may expand to."""


class MacrosInForce:
    """Follows a file's `#define` and `#undef`, starting from the macros of what it includes."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self.own: set[str] = set()
        """Those that the file itself has defined so far, less its include guards."""
        self._file, self._library = file, library
        self._definitions: dict[str, list[DefinedMacro]] = {}
        self._chosen: dict[str, Macro | None] = {}
        self._rivals: dict[str, list[Macro]] = {}
        self._turn = self._turns = 0
        budget = _BUDGET + _BUDGET_PER_CHARACTER * len(file.text)
        self._usual, self._other = Expander(self._likeliest, budget), Expander(self._rival, budget)

    @property
    def gave_up(self) -> bool:
        """Whether an expansion was too long or too deep, and was left unfinished."""
        return self._usual.gave_up or self._other.gave_up

    def has(self, name: str) -> bool:
        if name not in self._rivals:
            if name not in self._library.definers or not is_name(name):
                return False
            found = self._library.inherited(name, self._file)
            if not found and looks_like_macro(name) and name not in self._file.macros:
                found = self._library.elsewhere(name, self._file)
            self._set(name, found, [each.macro for each in found])
        return bool(self._rivals[name])

    def define(self, new: DefinedMacro) -> None:
        name = new.macro.name
        if name not in self._file.guards:
            self.own.add(name)
        if not self.has(name):
            self._set(name, [], [])
        found, rivals = self._definitions[name][-MAX_RIVALS:], self._rivals[name][-MAX_RIVALS:]
        if tested_for_absence(new.branch.sole_test) == name:  # It is only a default.
            rivals += [each.macro for each in self._library.in_includers(name, self._file)]
        self._set(name, [*found, new], [*rivals, new.macro])

    def undefine(self, name: str, branch: Branch) -> None:
        if self.has(name) and not branch.is_off:
            self.own.discard(name)
            self._set(name, [], [] if branch.taken else self._rivals[name])

    def expand_at(self, tokens: list[str], position: int) -> tuple[Expansion, list[Expansion]]:
        """The likeliest expansion of the macro at `position`, and any others.

        Those come from each rival definition in turn, and from the macros that the likeliest
        leaves as they stand, such as `#define deflate z_deflate`.
        """
        self._turn = self._turns = 0
        usual, others = self._usual.expand_at(tokens, position), []
        while self._turn < self._turns:
            others.append(self._other.expand_at(tokens, position, values=True))
            self._turn += 1
        return usual, others

    def _set(self, name: str, found: list[DefinedMacro], rivals: list[Macro]) -> None:
        self._definitions[name], self._rivals[name] = (
            found,
            list({_gist(m): m for m in rivals}.values()),
        )
        self._chosen[name] = None
        if found:
            macro, _, branch = likeliest(found)
            # What only an option renames or wraps keeps its own name by default.
            is_renaming = len(macro.tokens) == 1 and macro.parameters is None
            is_wrapper = macro.parameters is not None and not looks_like_macro(name)
            self._chosen[name] = None if branch.is_off and (is_renaming or is_wrapper) else macro

    def _likeliest(self, name: str) -> Macro | None:
        if not self.has(name):
            return None
        macro = self._chosen[name]
        if not (macro and macro.shapes_declarations and len(self._rivals[name]) == 1):
            self._turns = 1
        return macro

    def _rival(self, name: str) -> Macro | None:
        if not self.has(name):
            return None
        rivals = self._rivals[name]
        self._turns = max(self._turns, len(rivals))
        return rivals[self._turn % len(rivals)]


@lru_cache(maxsize=1 << 12)
def _gist(macro: Macro) -> tuple[object, ...]:
    """Definitions that differ only in attributes, as an export macro's do, are no rivals."""
    return macro.parameters, *without_attributes(macro.tokens)
