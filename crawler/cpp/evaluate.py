"""Works out whether an `#if` holds: yes, no, or not known."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from math import inf

from crawler.cpp.lexer import tokens_of
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.tokens import group_end


class State(Enum):
    """What is known of a macro whose replacement is not."""

    DEFINED = auto()
    UNDEFINED = auto()
    UNKNOWN = auto()


Meaning = Callable[[str], Macro | State]
_Range = tuple[float, float]
"""The least and the greatest that a value can be."""

_ANY: _Range = (-inf, inf)
_CPP11_OR_LATER: _Range = (201103, inf)
_OF_TRUTH: dict[bool | None, _Range] = {True: (1, 1), False: (0, 0), None: (0, 1)}
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {symbol: n for n, level in enumerate(_LEVELS, 1) for symbol in level.split()}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "<<": lambda value, count: value << min(count, 64),
    ">>": operator.rshift,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda dividend, divisor: int(dividend / divisor),
    "%": operator.mod,
}
_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_UNKNOWN_NAME = "__unknown"
_MAX_TOKENS = 400


def evaluate(expression: str, meaning: Meaning) -> bool | None:
    """Whether the test of an `#if` holds in C++11 or later; None if `meaning` leaves that open."""

    def defined(test: re.Match[str]) -> str:
        name = test[1] or test[2]
        state = State.DEFINED if name == "__cplusplus" else meaning(name)
        return _UNKNOWN_NAME if state is State.UNKNOWN else str(int(state is not State.UNDEFINED))

    def macro(name: str) -> Macro | None:
        found = meaning(name) if name.isidentifier() else None
        if not isinstance(found, Macro):
            return None
        has_test = "defined" in found.body
        return replace(found, body=_DEFINED.sub(defined, found.body)) if has_test else found

    expander = Expander(macro, budget=10 * _MAX_TOKENS)
    expanded = expander.expand(tokens_of(_DEFINED.sub(defined, expression)))
    tokens = " ".join(expanded).replace("> >", ">>").split()
    if len(tokens) > _MAX_TOKENS:
        return None
    reader = _ExpressionReader(tokens, meaning)
    try:
        value = reader.expression()
    except (IndexError, ValueError, ArithmeticError):
        return None
    return None if reader.tokens else _truth(value)


class _ExpressionReader:
    """Reads a constant expression by precedence climbing."""

    def __init__(self, tokens: list[str], meaning: Meaning) -> None:
        self.tokens = tokens
        self._meaning = meaning

    def expression(self) -> _Range:
        test = self._binary(1)
        if self.tokens[:1] != ["?"]:
            return test
        self.tokens.pop(0)
        then = self.expression()
        self.tokens.pop(0)
        otherwise = self.expression()
        return {True: then, False: otherwise, None: _ANY}[_truth(test)]

    def _binary(self, least: int) -> _Range:
        left = self._operand()
        while self.tokens and _PRECEDENCE.get(self.tokens[0], 0) >= least:
            symbol = self.tokens.pop(0)
            left = _apply(symbol, left, self._binary(_PRECEDENCE[symbol] + 1))
        return left

    def _operand(self) -> _Range:
        token = self.tokens.pop(0)
        if token == "(":
            value = self.expression()
            self.tokens.pop(0)
            return value
        if token == "!":
            return _apply("==", self._operand(), (0, 0))
        if token in ("+", "-"):
            return _apply(token, (0, 0), self._operand())
        if token == "~":  # Its value depends on the width of an int.
            self._operand()
            return _ANY
        if token[0].isdigit():
            digits = token.replace("'", "").rstrip("uUlL")
            number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
            return number, number
        if self.tokens[:1] == ["("]:  # Such as `__has_include(...)`.
            del self.tokens[: group_end(self.tokens, 0)]
            return _ANY
        if token in ("true", "false"):
            return _OF_TRUTH[token == "true"]
        if token == "__cplusplus":
            return _CPP11_OR_LATER
        is_undefined = _may_be_macro(token) and self._meaning(token) is State.UNDEFINED
        return (0, 0) if is_undefined else _ANY


def _may_be_macro(token: str) -> bool:
    return token.isidentifier() and token != _UNKNOWN_NAME


def _truth(value: _Range) -> bool | None:
    return False if value == (0, 0) else None if value[0] <= 0 <= value[1] else True


def _apply(symbol: str, left: _Range, right: _Range) -> _Range:
    if symbol in ("&&", "||"):
        decisive, truths = symbol == "||", {_truth(left), _truth(right)}
        return _OF_TRUTH[
            decisive if decisive in truths else None if None in truths else not decisive
        ]
    if symbol in _ARITHMETIC:
        if left[0] != left[1] or right[0] != right[1]:
            return _ANY
        number = _ARITHMETIC[symbol](int(left[0]), int(right[0]))
        return number, number
    signs = {
        "<": left[0] < right[1],
        ">": left[1] > right[0],
        "=": left[0] <= right[1] and right[0] <= left[1],
    }
    accepted = "<>" if symbol == "!=" else symbol
    outcomes = {sign in accepted for sign, is_possible in signs.items() if is_possible}
    return _OF_TRUTH[outcomes.pop() if len(outcomes) == 1 else None]
