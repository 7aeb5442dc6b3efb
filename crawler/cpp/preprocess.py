"""Follows the directives of a library's files, as far as its own text decides them."""

import operator
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, partial
from itertools import islice
from math import inf
from typing import NamedTuple

from crawler.cpp.directives import (
    Branch,
    Detour,
    detour_in,
    include_guards,
    tested_for_absence,
    widest,
    with_branches,
)
from crawler.cpp.lexer import Piece, group_end, pieces, tokens_of, words_of
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.paths import is_source_file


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


MAX_RIVALS = 64
"""How many definitions of one macro are weighed against each other."""
_HEADER_NAME = re.compile(r'["<]([^">]+)')
_TABLES = (".def", ".inc", ".x")
_ONCE = ("#pragma", "once")
_WORD = re.compile(r"\w+")
_SET_BY_THE_PLATFORM = re.compile(
    r"(?:|HAVE|.*_HAVE|PTHREAD|O|SO|AF|IP|IPV6|DT|MAP|CLOCK|S)_.*"
    r"|NDEBUG|WIN32|WIN64|ANDROID|linux|unix|SIG[A-Z]+|PATH_MAX|BYTE_ORDER|(?:BIG|LITTLE)_ENDIAN"
)
_SET_BY_ITS_OWN_BUILD = re.compile(r"HAVE_\w*CONFIG_H|\w+_(?:BUILD|COMPILATION)|_*BUILDING_\w+")


class DefinedMacro(NamedTuple):
    """A macro, and where it is defined."""

    macro: Macro
    line: int
    branch: Branch


@dataclass
class Preprocessed:
    """A file whose directives have been followed."""

    path: str
    text: str
    pieces: list[Piece]
    includes: dict[int, str]
    """The listed file that the `#include` on a line seems to name."""
    bit: int = 0
    """What stands for it in a `reach`."""
    steps: list[tuple[Piece, Branch]] = field(default_factory=list)
    """Each piece with its branch. An `#if` or `#else` has the branch that it opens."""
    macros: dict[str, list[DefinedMacro]] = field(default_factory=dict)
    """Those still defined at its end."""
    maybe_kept: list[DefinedMacro] = field(default_factory=list)
    """Those that it undefines by default, but not under every option."""
    undefines: set[str] = field(default_factory=set)
    guards: set[str] = field(default_factory=set)
    """The macros of its include guards."""
    shortcuts: list[int] = field(default_factory=list)
    """The lines that include a header after defining the macro that skips its `Detour`."""
    reach: int = 0
    """A bit for each file that it includes, directly or not."""
    detour: Detour | None = None

    def defines(self) -> Iterator[tuple[str, str]]:
        """The name and the text of each `#define`."""
        for piece in self.pieces:
            if piece.keyword == "#define" and (name := _WORD.match(piece.text)):
                yield name[0], piece.text

    @cached_property
    def words(self) -> set[str]:
        return words_of(" ".join(piece.text for piece, _ in self.steps))

    @cached_property
    def is_read_once(self) -> bool:
        return bool(self.guards) or any(piece[-2:] == _ONCE for piece, _ in self.steps)

    @cached_property
    def _is_unbalanced(self) -> bool:
        code = "".join(piece.text for piece, _ in self.steps if not piece.keyword)
        return code.count("{") != code.count("}")

    def depends_on_includer(self, macros: set[str]) -> bool:
        """Whether it is a table, or is unguarded and uses one of `macros` or is unbalanced."""
        if self.is_read_once or self.path.endswith(_TABLES):
            return self.path.endswith(_TABLES)
        return self._is_unbalanced or bool(macros and not macros.isdisjoint(self.words))


def likeliest(definitions: list[DefinedMacro]) -> DefinedMacro:
    """The definition that is most likely in force.

    Of equally likely ones it is the last, since an `#else` has the portable form. One that drops
    its arguments, such as `#define CHECK(x)`, would hide what they declare, and comes after those.
    """

    def rank(found: DefinedMacro) -> tuple[int, bool]:
        is_dropping = found.macro.parameters is not None and not found.macro.body
        return found.branch.rank, is_dropping and not found.branch.taken

    return min(reversed(definitions), key=rank)


def defined_in(definitions: list[DefinedMacro]) -> Branch:
    """The branch throughout which a macro is defined."""
    return widest((found.branch for found in definitions), definitions[0].macro.name)


def state_of(definitions: list[DefinedMacro]) -> Macro | State:
    """What an `#if` can know of a macro with these definitions."""
    if len(definitions) > MAX_RIVALS:
        return State.UNKNOWN
    live = [found for found in definitions if not found.branch.is_off]
    if not live:
        return State.UNDEFINED
    if not defined_in(live).taken:
        return State.UNKNOWN
    is_same = len({found.macro for found in live}) == 1
    if live[-1].branch.taken or (is_same and widest(found.branch for found in live).taken):
        return live[-1].macro
    return State.DEFINED


class Preprocessor:
    """The files of a library. Each header is read once, after those that it includes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.definers: dict[str, int] = defaultdict(int)
        """For each macro, the bits of the shared files that leave it defined."""
        self._texts = texts
        self._namesakes: dict[str, list[str]] = defaultdict(list)
        for path in sorted(texts):
            self._namesakes[posixpath.basename(path)].append(path)
        self.shared = self._included_first(p for p in sorted(texts) if not is_source_file(p))
        """The headers, and the sources that they include. No other file affects another."""
        self._by_bit = list(self.shared.values())
        self._sharers: dict[str, set[str]] = defaultdict(set)
        self._configs: dict[str | None, int] = defaultdict(int)
        for number, file in enumerate(self._by_bit):
            file.bit = 1 << number
            for name, _ in file.defines():
                self._sharers[name].add(file.path)
                if family := _feature_family(name):
                    self._configs[family] |= file.bit
        for file in self._by_bit:
            file.detour = detour_in(file.pieces, partial(self._comes_back, file))
        for file in self._by_bit:
            _DirectiveWalk(self, file)
            for name in file.macros:
                self.definers[name] |= file.bit
        self.structural = structural_macros(self._by_bit)

    def file(self, path: str) -> Preprocessed:
        return self.shared.get(path) or _DirectiveWalk(self, self._split(path)).file

    def included(self, file: Preprocessed, line: int) -> Preprocessed | None:
        return self.shared.get(file.includes.get(line, ""))

    def _split(self, path: str) -> Preprocessed:
        found = list(pieces(self._texts[path]))
        return Preprocessed(path, self._texts[path], found, dict(self._includes(path, found)))

    def _included_first(self, paths: Iterable[str]) -> dict[str, Preprocessed]:
        files, seen = {}, set[str]()
        stack: list[tuple[Preprocessed | None, Iterator[str]]] = [(None, iter(paths))]
        while stack:
            if path := next((path for path in stack[-1][1] if path not in seen), None):
                seen.add(path)
                file = self._split(path)
                stack.append((file, iter(file.includes.values())))
            elif done := stack.pop()[0]:
                files[done.path] = done
        return files

    def _comes_back(self, file: Preprocessed, line: int, macro: str) -> bool:
        other = self.included(file, line)
        if other is None or file.path not in other.includes.values():
            return False
        return not {file.path, other.path}.isdisjoint(self._sharers.get(macro, ()))

    def is_defined_elsewhere(self, name: str, path: str) -> bool:
        return name in self._sharers and path not in self._sharers[name]

    def is_left_out_of_config(self, name: str, file: Preprocessed) -> bool:
        """Whether `name` is a `LIB_HAVE_X`, and `file` reaches a header that sets other such."""
        return bool(self._configs.get(_feature_family(name), 0) & file.reach)

    def inherited(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """A macro's definitions in the files that `file` reaches."""
        return self._definitions(name, file.reach & ~file.bit) if name in self.definers else []

    def elsewhere(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """A macro's definitions in any other header, which a user may have included first."""
        return self._definitions(name, ~file.bit)

    def in_includers(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """A macro's definitions in the headers that reach `file`."""
        includers = (other for other in self._defining(name, ~file.bit) if other.reach & file.bit)
        return [found for other in includers for found in other.macros[name]][:MAX_RIVALS]

    def _definitions(self, name: str, bits: int) -> list[DefinedMacro]:
        found = (each for file in self._defining(name, bits) for each in file.macros[name])
        return list(islice(found, MAX_RIVALS + 1))

    def _defining(self, name: str, bits: int) -> Iterator[Preprocessed]:
        bits &= self.definers.get(name, 0)
        for _ in range(min(bits.bit_count(), MAX_RIVALS + 1)):
            yield (file := self._by_bit[(bits & -bits).bit_length() - 1])
            bits ^= file.bit

    def _includes(self, path: str, found: list[Piece]) -> Iterator[tuple[int, str]]:
        """A guess at the file that each include names. It only decides which macros apply."""
        for piece in found:
            if piece.keyword == "#include" and (name := _HEADER_NAME.match(piece.text)):
                spelled = "/" + posixpath.normpath(name[1]).lstrip("./")
                fitting = [
                    other
                    for other in self._namesakes.get(posixpath.basename(spelled), ())
                    if other != path
                    and (f"/{other}".endswith(spelled) or spelled.endswith(f"/{other}"))
                ]
                if fitting:
                    yield piece.line, max(fitting, key=lambda other: _shared_folders(path, other))


def structural_macros(files: Iterable[Preprocessed], known: Set[str] = frozenset()) -> set[str]:
    """The macros that matter inside a body, and those that use such a macro or a `known` one.

    They open or close a brace, as `#define END };` does, or declare a friend or a nested type.
    """
    found, users = [], defaultdict(list)
    for name, text in (define for file in files for define in file.defines()):
        words, braces = words_of(text), text.count("{")
        is_type = braces and not words.isdisjoint(("struct", "union", "enum"))
        if braces != text.count("}") or is_type or "friend" in words or words & known:
            found.append(name)
        for word in words:
            users[word].append(name)
    for macro in found:
        found += users.pop(macro, ())
    return set(found)


def _feature_family(macro: str) -> str | None:
    prefix, marker, _ = macro.partition("_HAVE_")
    return prefix if marker else None


def _shared_folders(one: str, other: str) -> tuple[int, int]:
    pairs = enumerate(zip(one.split("/"), other.split("/"), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), 0), -len(other)


class _DirectiveWalk:
    """One pass over the directives of a file, which fills in its `Preprocessed`."""

    def __init__(self, library: Preprocessor, file: Preprocessed) -> None:
        found = file.detour.straightened(file.pieces) if file.detour else file.pieces
        self._library, self.file, self._pieces = library, file, found
        self._undefined: set[str] = set()
        guards = include_guards(found, file.text)
        for piece, branch in with_branches(found, guards, self._evaluate):
            if piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                definition = DefinedMacro(macro, piece.line, branch)
                file.macros.setdefault(macro.name, []).append(definition)
            elif piece.keyword == "#undef":
                self._undefine(piece.text, branch)
            elif piece.keyword == "#include" and (other := library.included(file, piece.line)):
                file.reach |= other.bit | other.reach  # In a cycle, as far as that is known yet.
                if other.detour and other.detour.macro in file.macros:
                    file.shortcuts.append(piece.line)
            file.steps.append((piece, branch))
        file.guards = set(guards.values())
        file.undefines -= file.macros.keys()

    def _evaluate(self, test: str, position: int) -> bool | None:
        following = self._pieces[position + 1 : position + 3]
        if len(following) == 2 and following[1].keyword != "#endif":
            # `#ifndef SIZE_DEFINED`, `#define SIZE_DEFINED`, `typedef`: declared now, or earlier.
            flag = following[0].keyword == "#define" and following[0].text.removesuffix(" 1")
            if flag == tested_for_absence(test):
                return True
        is_error = bool(following) and following[0].keyword == "#error"
        return evaluate(test, self._meaning_alone if is_error else self._meaning)

    def _meaning(self, name: str) -> Macro | State:
        """A macro that only an unreached header defines is unknown: that may come first."""
        state = self._meaning_alone(name)
        is_foreign = self._library.is_defined_elsewhere(name, self.file.path)
        if state is State.UNDEFINED and is_foreign and name not in self._undefined:
            return state if self._library.inherited(name, self.file) else State.UNKNOWN
        return state

    def _meaning_alone(self, name: str) -> Macro | State:
        """What a macro is if the file is compiled with nothing ahead of it."""
        inherited = self._library.inherited(name, self.file)
        if own := self.file.macros.get(name):
            return state_of([*inherited, *own[-MAX_RIVALS - 1 :]])
        if name in self._undefined:
            return State.UNDEFINED
        if inherited:
            return state_of(inherited)
        is_for_build = _SET_BY_ITS_OWN_BUILD.fullmatch(name)
        if is_for_build or self._library.is_left_out_of_config(name, self.file):
            return State.UNDEFINED
        if _SET_BY_THE_PLATFORM.fullmatch(name) or standard_headers_of(name):
            return State.UNKNOWN
        return State.UNDEFINED

    def _undefine(self, name: str, branch: Branch) -> None:
        own = self.file.macros.get(name, [])
        while own and (branch.taken or own[-1].branch is branch):
            ended = own.pop()
            if not (ended.branch.condition or "").startswith(branch.condition or ""):
                self.file.maybe_kept.append(ended)
        if not own:
            self.file.macros.pop(name, None)
        if branch.taken:
            self._undefined.add(name)
        if not branch.is_off:
            self.file.undefines.add(name)
