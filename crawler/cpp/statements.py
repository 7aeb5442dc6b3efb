"""Cuts a file into the statements at namespace scope, with macros expanded and bodies emptied.

Macros and `#if`s wreck a parse of the whole text. A short statement parses well, and where one
does not, nothing else is lost with it.
"""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from crawler.cpp.branches import Branch
from crawler.cpp.guards import FURTHER_ARMS, OPENERS
from crawler.cpp.heads import enum_head, goes_on_after_body, without_attributes
from crawler.cpp.lexer import tokens_of
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.preprocess import (
    MAX_RIVALS,
    Definition,
    Preprocessed,
    Preprocessor,
    likeliest,
)
from crawler.cpp.tokens import is_name, looks_like_macro, names_in

_CARRY_ON = frozenset({",", ";", "{", "catch", ">", "&&", "||", "==", "?", "."})
"""No declaration begins with one of these."""
_TABLES = (".def", ".inc", ".x")
_MAX_INCLUDE_DEPTH = 3
_BUDGET, _BUDGET_PER_CHARACTER = 40_000, 4
"""The tokens that the macros of one file may expand to."""
_MAX_STATEMENT = 2000
_MAX_FRAGMENTS = 200
_MAX_NAMESPACE_DEPTH = 256

Form = Literal[
    "declaration",
    "namespace",
    "inline",  # An inline namespace.
    "enumerator",
    "friend",  # A function that calls may find by their arguments.
    "message",  # The text of a `_Pragma`.
    "fragment",  # The path of a file that is included within braces.
    "call",  # Of macros that are unknown or undecided, and may paste these words into names.
    "lost",  # Words among which anything may be declared.
]


class Statement(NamedTuple):
    """Tokens at namespace scope, each with its line."""

    form: Form
    scope: tuple[str, ...]
    tokens: list[str]
    lines: list[int]
    branch: Branch


@dataclass
class _Position:
    """How far the cutting has come. Each arm of an `#if` starts from the same position."""

    scopes: tuple[tuple[str, ...], ...] = ((),)
    """The namespace inside each open brace of a namespace or `extern "C"`."""
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    depth: int = 0
    """The open braces of a body that is being skipped."""
    parentheses: int = 0
    in_enum: bool = False
    previous: str = ""
    in_friend: bool = False
    may_end: bool = False
    """A function's body has closed, or so it seems until the next token."""

    def copy(self) -> "_Position":
        return replace(self, tokens=self.tokens.copy(), lines=self.lines.copy())


def statements_of(file: Preprocessed, library: Preprocessor) -> list[Statement]:
    cutter = _Cutter(file, library)
    cutter.read(file, None, 0)
    return cutter.finish()


class _Cutter:
    """One pass over the code of a file."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self._file, self._library = file, library
        self._macros: dict[str, Macro | None] = {}
        self._own: dict[str, list[Definition]] = {}
        self._undecided: set[str] = set()
        """Macros that paste names in some of their rival definitions."""
        self._met_undecided = False
        size = sum(len(piece.text) for piece, _ in file.steps)
        self._expander = Expander(self._macro, _BUDGET + _BUDGET_PER_CHARACTER * size)
        self._reach = file.reach & ~library.bit_of(file.path)
        self._at = _Position()
        self._branch = Branch()
        self._found: list[Statement] = []
        self._is_unbalanced = False
        self._includes_left = _MAX_FRAGMENTS

    def read(self, file: Preprocessed, at_line: int | None, nesting: int) -> None:
        """`at_line` is that of the `#include`, where `file` is part of another's namespace."""
        outer = self._branch
        open_ifs: list[tuple[_Position, list[tuple[Branch, _Position]], Branch]] = []
        for piece, branch in file.steps:
            if piece.keyword in OPENERS:
                self._end_function()
                open_ifs.append((self._at.copy(), [], branch))
            elif piece.keyword in (*FURTHER_ARMS, "#endif"):
                self._end_function()
                start, ends, arm = open_ifs.pop()
                ends.append((arm, self._at))
                if piece.keyword == "#endif":
                    self._at = _likeliest_end(start, ends)
                else:
                    self._at = start.copy()
                    open_ifs.append((start, ends, branch))
            self._branch = branch if outer.taken else outer
            if not piece.keyword:
                self._read_code(tokens_of(piece.text), piece.line, at_line)
            elif piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                own = self._own.setdefault(macro.name, [])
                own.append(Definition(macro, piece.line, branch))
                self._choose(macro.name, own[-MAX_RIVALS:])
            elif piece.keyword == "#undef" and not branch.is_off:
                self._own.pop(piece.text, None)
                self._choose(piece.text, [])
            elif piece.keyword == "#include" and piece.line in file.includes:
                included = self._library.files[file.includes[piece.line]]
                self._include(included, at_line or piece.line, nesting + 1)
        self._branch = outer

    def finish(self) -> list[Statement]:
        at = self._at
        if self._is_unbalanced or at.depth or len(at.scopes) > 1:
            code = [t for piece, _ in self._file.steps for t in names_in(tokens_of(piece.text))]
            self._found.append(Statement("lost", (), code, [1], self._branch))
        self._end_statement()
        return self._found

    def _include(self, included: Preprocessed, line: int, nesting: int) -> None:
        """Read a file in place, if it declares names in the scope that it is included in."""
        at = self._at
        if not (at.depth or at.scopes[-1] or included.path.endswith(_TABLES)):
            return
        if nesting == 1 and (at.depth or at.scopes[-1]):
            self._add("fragment", [included.path], [line])
        self._includes_left -= 1
        if (
            (at.in_enum or not at.depth)
            and nesting <= _MAX_INCLUDE_DEPTH
            and self._includes_left > 0
        ):
            self.read(included, line, nesting)

    def _macro(self, name: str) -> Macro | None:
        if name not in self._macros:
            if name not in self._library.definers:
                return None
            path = self._file.path
            found = self._library.inherited(name, self._reach)
            if not found and looks_like_macro(name) and name not in self._file.macros:
                found = self._library.elsewhere(name, path)
            self._choose(name, found if is_name(name) else [])
        self._met_undecided |= name in self._undecided
        return self._macros[name]

    def _choose(self, name: str, definitions: list[Definition]) -> None:
        self._macros[name] = _in_force(definitions)
        if _may_paste_otherwise(definitions):
            self._undecided.add(name)
        else:
            self._undecided.discard(name)

    def _read_code(self, tokens: list[str], line: int, at_line: int | None) -> None:
        at, stops = self._at, self._library.body_landmarks
        landmarks = [position for position, token in enumerate(tokens) if token in stops]
        landmarks.append(len(tokens))
        position = 0
        while position < len(tokens):
            token, end = tokens[position], position + 1
            if at.depth and not (at.in_enum or at.in_friend or token in stops):
                end = landmarks[bisect_left(landmarks, position)]  # Most of a file is skipped so.
            elif self._macro(token):
                self._met_undecided = False
                expanded, end = self._expander.expand_at(tokens, position)
                if self._met_undecided and not at.depth and ";" in expanded:
                    self._add("call", _declarators(expanded), [at_line or line])
                for token in expanded:
                    self._take(token, at_line or line)
            elif token != "\n":
                self._take(token, at_line or line)
            line += tokens[position:end].count("\n")
            position = end

    def _take(self, token: str, line: int) -> None:
        at = self._at
        if at.depth:
            self._take_in_body(token, line)
            return
        if at.may_end and token not in _CARRY_ON:
            self._end_statement()
        elif len(at.tokens) > _MAX_STATEMENT:
            self._add("call", at.tokens, at.lines)
            at.tokens, at.lines = [], []
        at.may_end = False
        if token == ";":
            self._end_statement()
        elif token == "{":
            self._open(line)
        elif token == "}":
            self._end_statement()
            self._is_unbalanced |= len(at.scopes) == 1
            at.scopes = at.scopes[:-1] or ((),)
        else:
            at.parentheses += (token == "(") - (token == ")")
            at.tokens.append(token)
            at.lines.append(line)
            if token == ")" and at.tokens[-4:-2] == ["_Pragma", "("]:
                self._add("message", [at.tokens[-2]], [line])
                del at.tokens[-4:], at.lines[-4:]

    def _take_in_body(self, token: str, line: int) -> None:
        at = self._at
        at.depth += (token == "{") - (token == "}")
        if not at.depth:
            at.in_enum = at.in_friend = False
            at.tokens += ["{", "}"]
            at.lines += [line, line]
            at.may_end = not at.parentheses and not goes_on_after_body(at.tokens)
        elif at.in_enum:
            at.parentheses += (token == "(") - (token == ")")
            starts_item = at.previous in ("{", ",") and at.depth == 1 and not at.parentheses
            if starts_item and is_name(token):
                self._add("enumerator", [token], [line])
            elif token == "(" and at.parentheses == 1 and self._was_enumerator(at.previous):
                self._found[-1] = self._found[-1]._replace(form="call")
            elif at.parentheses and self._found and self._found[-1].form == "call":
                self._found[-1].tokens.append(token)
        elif token == "friend":
            at.in_friend = True
        elif at.in_friend and token in ("(", ";", "{"):
            at.in_friend = False
            if token == "(" and is_name(at.previous):
                self._add("friend", [at.previous], [line])
        at.previous = token

    def _was_enumerator(self, name: str) -> bool:
        last = self._found[-1] if self._found else None
        return last is not None and last.form == "enumerator" and last.tokens == [name]

    def _open(self, line: int) -> None:
        at = self._at
        tokens = at.tokens
        if "namespace" in tokens and not at.parentheses:
            self._open_namespace(tokens.index("namespace"), line)
        elif (tokens[-2:-1] == ["extern"] and tokens[-1][0] == '"') or tokens[-1:] == ["export"]:
            del tokens[-2:]
            self._end_statement()
            at.scopes += (at.scopes[-1],)
        else:
            at.depth, at.previous = 1, "{"
            at.in_enum = not at.parentheses and enum_head(tokens) == "unscoped"

    def _open_namespace(self, keyword: int, line: int) -> None:
        at = self._at
        is_inline = at.tokens[keyword - 1 : keyword] == ["inline"]
        spelled = without_attributes(at.tokens[keyword + 1 :])
        del at.tokens[keyword - is_inline :]
        self._end_statement()
        scope = at.scopes[-1]
        for part in " ".join(spelled).split("::") if len(scope) < _MAX_NAMESPACE_DEPTH else ():
            words = [word for word in part.split() if is_name(word)]
            # An attribute's macro may stand on either side of the name.
            for name in sorted(words, key=looks_like_macro)[:1]:
                inline = is_inline or "inline" in part.split()
                form: Form = "inline" if inline else "namespace"
                self._found.append(Statement(form, scope, [name], [line], self._branch))
                scope += () if inline else (name,)
        at.scopes += (scope,)

    def _end_function(self) -> None:
        if self._at.may_end:
            self._end_statement()

    def _end_statement(self) -> None:
        at = self._at
        if at.tokens and at.tokens[0] not in _CARRY_ON:
            self._add("declaration", at.tokens, at.lines)
        at.tokens, at.lines, at.parentheses, at.may_end = [], [], 0, False

    def _add(
        self,
        form: Form,
        tokens: list[str],
        lines: list[int],
    ) -> None:
        self._found.append(Statement(form, self._at.scopes[-1], tokens, lines, self._branch))


def _in_force(definitions: list[Definition]) -> Macro | None:
    """The likeliest, unless it is a renaming that only an option asks for."""
    if not definitions:
        return None
    macro, _, where = likeliest(definitions)
    is_renaming = macro.parameters is None and len(macro.tokens) == 1
    return None if where.is_off and is_renaming else macro


def _may_paste_otherwise(definitions: list[Definition]) -> bool:
    """Whether a rival of the likeliest definition may be in force, and pastes names."""
    if len(definitions) < 2 or (chosen := likeliest(definitions)).branch.taken:
        return False
    rivals = (found for found in definitions if found is not chosen and not found.branch.is_off)
    return any("##" in found.macro.tokens for found in rivals)


def _declarators(tokens: list[str]) -> list[str]:
    return [name for name, after in pairwise(tokens) if after in (";", "(", "=", "[", "{")]


def _likeliest_end(start: _Position, ends: list[tuple[Branch, _Position]]) -> _Position:
    """Where to go on after `#endif`: arms may leave different braces open."""
    live = [(arm, end) for arm, end in ends if not arm.is_dead and arm.holds is not False]
    return min(live, key=lambda pair: not pair[0].holds)[1] if live else start
