"""Parses `#define`s and expands macros."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crawler.cpp.lexer import KEYWORDS, group_end, looks_like_macro, token_at, tokens_of
from crawler.model.names import Declaration

_DEFINITION = re.compile(r"([\w$]+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_MAX_DEPTH = 64
_MAX_SCOPE_TOKENS = 2000


@dataclass(frozen=True)
class Macro:
    """A `#define`."""

    name: str
    parameters: tuple[str, ...] | None
    """None for an object-like macro."""
    body: str

    @classmethod
    def parse(cls, definition: str) -> "Macro | None":
        """Parse the text after `#define`. Return None if it does not begin with a name."""
        if not (parts := _DEFINITION.match(definition)):
            return None
        name, parameter_list, body = parts.groups()
        parameters = None
        if parameter_list is not None:
            parameters = tuple(parameter_list.replace(",", " ").split())
        return cls(name, parameters, " ".join(body.split()))

    @cached_property
    def tokens(self) -> list[str]:
        return tokens_of(self.body)

    @cached_property
    def is_unbalanced(self) -> bool:
        return self.tokens.count("{") != self.tokens.count("}")

    @cached_property
    def shapes_declarations(self) -> bool:
        """Whether the macro should be expanded in a declaration that mentions it.

        A value (`#define ERROR -1`) or a renaming (`#define deflate z_deflate`) would only hide
        the name that users write.
        """
        if self.parameters is not None or not self.tokens or self.is_unbalanced:
            return True
        first, in_capitals = self.tokens[0], self.name.isupper() or looks_like_macro(self.name)
        if first in KEYWORDS or first.startswith(("[", "__attr", "__declspec", "_Pragma")):
            return True
        return ";" in self.tokens or (in_capitals and first.isidentifier())


class Expander:
    """Expands macros, and gives up after `budget` tokens, as a few lines can ask for billions.

    `find` returns the macro of a name, or None.
    """

    def __init__(self, find: Callable[[str], Macro | None], budget: int) -> None:
        self._find = find
        self._budget = budget
        self.gave_up = False
        """A macro was left unexpanded, since its expansion was too long or too deep."""

    def expand(
        self, tokens: Sequence[str], hidden: frozenset[str] = frozenset(), *, values: bool = True
    ) -> list[str]:
        """Return the tokens with their macros expanded.

        `hidden` names the macros that are being expanded already, and so must not recurse. Without
        `values`, only the macros that shape declarations are expanded.
        """
        expanded: list[str] = []
        position = 0
        while position < len(tokens):
            if self._find(tokens[position]):
                found, position = self.expand_at(tokens, position, hidden, values=values)
                expanded += found
            else:
                expanded.append(tokens[position])
                position += 1
        return expanded

    def expand_at(
        self,
        tokens: Sequence[str],
        position: int,
        hidden: frozenset[str] = frozenset(),
        *,
        values: bool = False,
    ) -> tuple[list[str], int]:
        """Return the expansion of the token at `position`, and the position after its arguments.

        `hidden` and `values` are as in `expand`.
        """
        result, depth = [tokens[position]], len(hidden)
        position += 1
        while result and (macro := self._expandable_macro(result[-1], hidden, values)):
            if macro.parameters is None:
                if len(hidden) > depth:  # Only a function-like macro takes what follows.
                    break
                body = self._substituted(macro, [], hidden)
            elif call := _call_arguments(tokens, position):
                arguments, position = call
                body = self._substituted(macro, arguments, hidden)
            else:
                if token_at(tokens, position) == "(":  # The failed search for `)` took time too.
                    self._budget -= len(tokens) - position
                break
            hidden |= {macro.name}
            self._budget -= len(body) + 1
            result[-1:] = self.expand(body, hidden, values=values)
        return result, position

    def _expandable_macro(self, name: str, hidden: frozenset[str], values: bool) -> Macro | None:
        macro = None if name in hidden else self._find(name)
        if not macro or not (values or macro.shapes_declarations):
            return None
        if len(hidden) > _MAX_DEPTH or self._budget < 0:
            self.gave_up = True
            return None
        return macro

    def _substituted(
        self, macro: Macro, arguments: list[list[str]], hidden: frozenset[str]
    ) -> list[str]:
        """Return a macro's body with the arguments put in, and with `#` and `##` applied."""
        if not arguments and "##" not in macro.body:
            return macro.tokens
        bound = _bind_arguments(macro.parameters or (), arguments)
        # A dummy name makes `F(F(F(...)))` count towards the depth limit.
        deeper = hidden | {str(len(hidden))}
        body, result = macro.tokens, list[str]()
        may_paste_later = any(map(self._takes_arguments, body))
        for position, token in enumerate(body):
            before = body[position - 1] if position else ""
            self.gave_up |= self._budget < 0
            if token == "##" or self._budget < 0:
                continue
            if token not in bound:
                replacement = [token]
            elif before == "#":
                result.pop()
                replacement = ['"' + " ".join(bound[token]).replace('"', "") + '"']
            elif before == "##" or token_at(body, position + 1) == "##":
                replacement = bound[token] or [""]
            else:
                # A lone name keeps the spelling that users write, unless it may yet be pasted.
                values = len(bound[token]) != 1 or may_paste_later
                replacement = self.expand(bound[token], deeper, values=values)
            if before == "##" and result and replacement and result[-1] != ",":
                replacement = [result.pop() + replacement[0], *replacement[1:]]
                self._budget -= len(replacement[0])
            self._budget -= len(replacement)
            result += replacement
        return [token for token in result if token]

    def _takes_arguments(self, token: str) -> bool:
        macro = self._find(token)
        return macro is not None and macro.parameters is not None


def _call_arguments(tokens: Sequence[str], position: int) -> tuple[list[list[str]], int] | None:
    """Return the arguments in the parentheses at `position`, and the position after; or None."""
    while position < len(tokens) and tokens[position] == "\n":
        position += 1
    if position == len(tokens) or tokens[position] != "(":
        return None
    end = group_end(tokens, position)
    if end > len(tokens):
        return None
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in tokens[position + 1 : end - 1]:
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        if token == "," and not depth:
            arguments.append([])
        elif token != "\n":
            arguments[-1].append(token)
    return arguments, end


def _bind_arguments(parameters: Sequence[str], arguments: list[list[str]]) -> dict[str, list[str]]:
    """Return each parameter's tokens. A variadic parameter takes all remaining arguments."""
    bound = {}
    for position, parameter in enumerate(parameters):
        if parameter.endswith("..."):
            rest = [token for argument in arguments[position:] for token in (",", *argument)]
            bound[parameter.removesuffix("...") or "__VA_ARGS__"] = rest[1:]
        else:
            bound[parameter] = arguments[position] if position < len(arguments) else []
    return bound


def macros_among(declarations: Iterable[Declaration]) -> dict[str, Macro]:
    """Return the macros among `declarations` whose replacement is known, by name."""
    return {
        found.name: Macro(found.name, found.parameters, found.body)
        for found in sorted(declarations, key=lambda found: found.taken)
        if found.body is not None
    }


def scope_macros(macros: Mapping[str, Macro]) -> dict[str, str]:
    """Return the expansion of each object-like macro that opens, closes or names a namespace."""
    found = {}
    for name, macro in macros.items():
        if macro.parameters is None and macro.tokens and macro.shapes_declarations:
            tokens = Expander(macros.get, _MAX_SCOPE_TOKENS).expand([name])
            is_scope = "namespace" in tokens or tokens.count("{") != tokens.count("}")
            if is_scope or ("NAMESPACE" in name and tokens != [name]):
                found[name] = " ".join(tokens)
    return found


def with_scopes_expanded(text: str, scopes: Mapping[str, str]) -> str:
    """Expand the macros of `scopes` in a text, except in directives. Lines keep their numbers.

    `scopes` is a result of `scope_macros`.
    """
    if not (present := [name for name in scopes if name in text]):
        return text
    names = "|".join(map(re.escape, present))
    pattern = rf"(?m)^[ \t]*#(?:.*\\\r?\n)*.*|\b(?:{names})\b"
    return re.sub(pattern, lambda found: scopes.get(found[0], found[0]), text)
