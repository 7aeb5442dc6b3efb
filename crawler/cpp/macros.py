"""Macros, and their expansion."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crawler.cpp.lexer import KEYWORDS, group_end, looks_like_macro, tokens_of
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
        if not (parts := _DEFINITION.match(definition)):
            return None
        listed = None if parts[2] is None else parts[2].replace(",", " ").split()
        parameters = None if listed is None else tuple(listed)
        return cls(parts[1], parameters, " ".join(parts[3].split()))

    @cached_property
    def tokens(self) -> list[str]:
        return tokens_of(self.body)

    @cached_property
    def is_unbalanced(self) -> bool:
        return self.tokens.count("{") != self.tokens.count("}")

    @cached_property
    def shapes_declarations(self) -> bool:
        """Whether a declaration that mentions it is better read with it expanded.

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
    """Expands macros. It gives up after `budget` tokens, as a few lines can ask for billions."""

    def __init__(self, find: Callable[[str], Macro | None], budget: int) -> None:
        self._find = find
        self._budget = budget
        self.gave_up = False
        """A macro was left as it stands, since its expansion was too long or too deep."""

    def expand(
        self, tokens: Sequence[str], hidden: frozenset[str] = frozenset(), *, values: bool = True
    ) -> list[str]:
        """Expand the macros not `hidden`; without `values`, only those that shape declarations."""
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
        """What the token at `position` and its arguments stand for, and the position after."""
        result, position, depth = [tokens[position]], position + 1, len(hidden)
        while result and (macro := self._expandable(result[-1], hidden, values)):
            if macro.parameters is None:
                if len(hidden) > depth:  # Only a function-like macro takes what follows.
                    break
                body = self._substituted(macro, [], hidden)
            elif call := _arguments(tokens, position):
                body, position = self._substituted(macro, call[0], hidden), call[1]
            else:
                if "(" in tokens[position : position + 1]:  # The search for `)` failed.
                    self._budget -= len(tokens) - position
                break
            hidden |= {macro.name}
            self._budget -= len(body) + 1
            result[-1:] = self.expand(body, hidden, values=values)
        return result, position

    def _expandable(self, name: str, hidden: frozenset[str], values: bool) -> Macro | None:
        macro = None if name in hidden else self._find(name)
        if not macro or not (values or macro.shapes_declarations):
            return None
        is_too_much = len(hidden) > _MAX_DEPTH or self._budget < 0
        self.gave_up |= is_too_much
        return None if is_too_much else macro

    def _substituted(
        self, macro: Macro, arguments: list[list[str]], hidden: frozenset[str]
    ) -> list[str]:
        if not arguments and "##" not in macro.body:
            return macro.tokens
        bound = _bind(macro.parameters or (), arguments)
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
                given = [token]
            elif before == "#":
                result.pop()
                given = ['"' + " ".join(bound[token]).replace('"', "") + '"']
            elif before == "##" or body[position + 1 : position + 2] == ["##"]:
                given = bound[token] or [""]
            else:
                # A lone name keeps the spelling that users write, unless it may yet be pasted.
                values = len(bound[token]) != 1 or may_paste_later
                given = self.expand(bound[token], deeper, values=values)
            if before == "##" and result and given and result[-1] != ",":
                given = [result.pop() + given[0], *given[1:]]
                self._budget -= len(given[0])
            self._budget -= len(given)
            result += given
        return [token for token in result if token]

    def _takes_arguments(self, token: str) -> bool:
        macro = self._find(token)
        return macro is not None and macro.parameters is not None


def _arguments(tokens: Sequence[str], position: int) -> tuple[list[list[str]], int] | None:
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
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            arguments.append([])
        elif token != "\n":
            arguments[-1].append(token)
    return arguments, end


def _bind(parameters: Sequence[str], arguments: list[list[str]]) -> dict[str, list[str]]:
    bound = {}
    for position, parameter in enumerate(parameters):
        if parameter.endswith("..."):
            rest = [token for argument in arguments[position:] for token in (",", *argument)]
            bound[parameter.removesuffix("...") or "__VA_ARGS__"] = rest[1:]
        else:
            bound[parameter] = arguments[position] if position < len(arguments) else []
    return bound


def macros_of(declarations: Iterable[Declaration]) -> dict[str, Macro]:
    """The macros among `declarations` whose replacement is known."""
    return {
        found.name: Macro(found.name, found.parameters, found.body)
        for found in sorted(declarations, key=lambda found: found.taken)
        if found.body is not None
    }


def scope_macros(macros: Mapping[str, Macro]) -> dict[str, str]:
    """What each object-like macro that opens, closes or names a namespace stands for."""
    found = {}
    for name, macro in macros.items():
        if macro.parameters is None and macro.tokens and macro.shapes_declarations:
            tokens = Expander(macros.get, _MAX_SCOPE_TOKENS).expand([name])
            is_scope = "namespace" in tokens or tokens.count("{") != tokens.count("}")
            if is_scope or ("NAMESPACE" in name and tokens != [name]):
                found[name] = " ".join(tokens)
    return found


def with_scopes_expanded(text: str, scopes: Mapping[str, str]) -> str:
    """`text`, on the same lines, with the `scope_macros` outside its directives expanded."""
    if not (present := [name for name in scopes if name in text]):
        return text
    names = "|".join(map(re.escape, present))
    pattern = rf"(?m)^[ \t]*#(?:.*\\\r?\n)*.*|\b(?:{names})\b"
    return re.sub(pattern, lambda found: scopes.get(found[0], found[0]), text)
