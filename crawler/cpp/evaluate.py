"""Evaluates the expression of an `#if`: it holds, it does not, or that is not known."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from math import inf

from crawler.cpp.lexer import group_end, token_at, tokens_of
from crawler.cpp.macros import Expander, Macro

_Range = tuple[float, float]
"""The least and the greatest that a value can be."""

_ANY: _Range = (-inf, inf)
_CPP11_OR_LATER: _Range = (201103, inf)
_RANGE_OF_TRUTH: dict[bool | None, _Range] = {True: (1, 1), False: (0, 0), None: (0, 1)}
_PRECEDENCE_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {
    symbol: n for n, level in enumerate(_PRECEDENCE_LEVELS, 1) for symbol in level.split()
}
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
"""Replaces `defined(X)` where the answer is unknown."""
_MAX_TOKENS = 400


class State(Enum):
    """What is known of a macro whose replacement is not."""

    DEFINED = auto()
    UNDEFINED = auto()
    UNKNOWN = auto()


_Meaning = Callable[[str], Macro | State]
"""Says what is known of the macro with a given name."""


def evaluate(expression: str, meaning: _Meaning) -> bool | None:
    """Whether the test of an `#if` holds in C++11 or later; None if `meaning` leaves that open."""

    def value_of_defined(test: re.Match[str]) -> str:
        name = test[1] or test[2]
        state = State.DEFINED if name == "__cplusplus" else meaning(name)
        if state is State.UNKNOWN:
            return _UNKNOWN_NAME
        return "0" if state is State.UNDEFINED else "1"

    def find_macro(name: str) -> Macro | None:
        macro = meaning(name) if name.isidentifier() else None
        if not isinstance(macro, Macro):
            return None
        if "defined" in macro.body:
            return replace(macro, body=_DEFINED.sub(value_of_defined, macro.body))
        return macro

    expander = Expander(find_macro, budget=10 * _MAX_TOKENS)
    expanded = expander.expand(tokens_of(_DEFINED.sub(value_of_defined, expression)))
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
    """Evaluates a constant expression by precedence climbing, and consumes its tokens.

    Values are ranges, so that `__cplusplus >= 201103` can hold though the exact value is unknown.
    """

    def __init__(self, tokens: list[str], meaning: _Meaning) -> None:
        self.tokens = tokens
        self._meaning = meaning

    def expression(self) -> _Range:
        test = self._binary(1)
        if token_at(self.tokens, 0) != "?":
            return test
        self.tokens.pop(0)
        then = self.expression()
        self.tokens.pop(0)
        otherwise = self.expression()
        truth = _truth(test)
        if truth is None:
            return _ANY
        return then if truth else otherwise

    def _binary(self, min_precedence: int) -> _Range:
        left = self._operand()
        while self.tokens and _PRECEDENCE.get(self.tokens[0], 0) >= min_precedence:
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
            is_octal = digits.isdigit() and digits[0] == "0"
            number = int(digits, 8 if is_octal else 0)
            return number, number
        if token_at(self.tokens, 0) == "(":  # Such as `__has_include(...)`.
            del self.tokens[: group_end(self.tokens, 0)]
            return _ANY
        if token in ("true", "false"):
            return _RANGE_OF_TRUTH[token == "true"]
        if token == "__cplusplus":
            return _CPP11_OR_LATER
        is_undefined = _may_be_macro(token) and self._meaning(token) is State.UNDEFINED
        return (0, 0) if is_undefined else _ANY


def _may_be_macro(token: str) -> bool:
    return token.isidentifier() and token != _UNKNOWN_NAME


def _truth(value: _Range) -> bool | None:
    """Whether a value is nonzero. None if its range holds both zero and other numbers."""
    low, high = value
    if value == (0, 0):
        return False
    if low <= 0 and high >= 0:
        return None
    return True


def _apply(symbol: str, left: _Range, right: _Range) -> _Range:
    """Return the range of the results of a binary operator."""
    if symbol in ("&&", "||"):
        decisive = symbol == "||"  # One operand with this truth decides the result.
        truths = {_truth(left), _truth(right)}
        if decisive in truths:
            return _RANGE_OF_TRUTH[decisive]
        if None in truths:
            return _RANGE_OF_TRUTH[None]
        return _RANGE_OF_TRUTH[not decisive]
    left_low, left_high = left
    right_low, right_high = right
    if symbol in _ARITHMETIC:
        if left_low != left_high or right_low != right_high:
            return _ANY
        number = _ARITHMETIC[symbol](int(left_low), int(right_low))
        return number, number
    # A comparison is decided if every order that the operands can be in gives the same result.
    results = set()
    if left_low < right_high:
        results.add(symbol in ("<", "<=", "!="))
    if left_high > right_low:
        results.add(symbol in (">", ">=", "!="))
    if left_low <= right_high and right_low <= left_high:
        results.add(symbol in ("==", "<=", ">="))
    return _RANGE_OF_TRUTH[results.pop() if len(results) == 1 else None]
